//! Gives an entry one copy for each set of mappings and sizes with which it is called.

use super::likely::{Along, Likely, Sources};
use crate::analysis::mapping::{WIDEST_HALO, mapping_of};
use crate::analysis::memory::calls;
use crate::analysis::poly::Poly;
use crate::ir::{Builder, Op, Type, Value, fir, func, hpf};
use indexmap::{IndexMap, IndexSet};

/// An entry has at most so many copies for particular sizes, and as many for particular lower bounds.
const MOST_COPIES: usize = 3;

/// What a copy knows of an argument.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Known {
    Nothing,
    Array(Likely),
    Constant(i64),
    /// It is the argument at that position, plus a constant.
    Like(usize, i64),
}

struct Entry {
    is_recursive: bool,
    copies: IndexMap<Vec<Known>, Op>,
}

pub(super) struct Entries(IndexMap<Op, Entry>);

impl Entries {
    pub(super) fn of(module: Op) -> Self {
        let entry = |function: Op| {
            let (mut reached, mut done) = (IndexSet::<_>::from_iter(callees(function)), 0);
            while let Some(&next) = reached.get_index(done) {
                reached.extend(callees(next));
                done += 1;
            }
            let is_recursive = reached.contains(&function);
            (
                function,
                Entry {
                    is_recursive,
                    copies: IndexMap::new(),
                },
            )
        };
        Self(
            module
                .functions()
                .filter(|op| op.has(hpf::ENTRY))
                .map(entry)
                .collect(),
        )
    }

    /// Redirects the calls in a function. Returns the copies that are new.
    pub(super) fn specialise_calls(&mut self, function: Op, sources: &mut Sources) -> Vec<Op> {
        let mut made = Vec::new();
        for call in function
            .all::<fir::Call>()
            .filter(|_| !self.0.is_empty())
            .collect::<Vec<_>>()
        {
            let Some((original, entry)) =
                calls::procedure(*call).and_then(|op| Some((op, self.0.get_mut(&op)?)))
            else {
                continue;
            };
            let mut known = signature(call, sources);
            let is_new = |known: &Vec<Known>| !entry.copies.contains_key(known);
            let count = entry.copies.len();
            if is_new(&known) && (entry.is_recursive || count >= MOST_COPIES) {
                known = known.into_iter().map(Known::without_sizes).collect();
            }
            if is_new(&known) && count >= 2 * MOST_COPIES {
                known
                    .iter_mut()
                    .filter(|own| !matches!(own, Known::Array(_)))
                    .for_each(|own| *own = Known::Nothing);
            }
            let copy = *entry.copies.entry(known).or_insert_with_key(|known| {
                made.push(copy(original, count, known, sources));
                made[made.len() - 1]
            });
            call.set(fir::Call::CALLEE, copy.symbol_name().unwrap_or_default());
        }
        made
    }

    pub(super) fn erase_originals(self) {
        self.0.into_keys().for_each(Op::erase);
    }
}

fn callees(function: Op) -> impl Iterator<Item = Op> {
    function
        .all::<fir::Call>()
        .filter_map(|call| calls::procedure(*call))
}

impl Known {
    fn without_sizes(self) -> Self {
        match self {
            Self::Array(likely) => Self::Array(likely.into_iter().map(Along::in_general).collect()),
            Self::Constant(value) if !(-WIDEST_HALO..=1).contains(&value) => Self::Nothing,
            other => other,
        }
    }
}

fn signature(call: fir::Call, sources: &Sources) -> Vec<Known> {
    let arguments = call.operands();
    let integer = |value: Value| (value.ty() == Type::index()).then(|| Poly::of(value));
    let integers = Vec::from_iter(arguments.iter().copied().map(integer));
    let known = |(at, argument): (usize, &Value)| {
        let Some(own) = &integers[at] else {
            let array = argument.def_as::<hpf::Handle>()?.array();
            return Some(Known::Array(sources.of_mapping(mapping_of(array)?)?));
        };
        let like = |(earlier, other): (usize, &Option<Poly>)| {
            Some(Known::Like(earlier, (own - other.as_ref()?).constant()?))
        };
        (own.constant().map(Known::Constant))
            .or_else(|| integers[..at].iter().enumerate().find_map(like))
    };
    arguments
        .iter()
        .enumerate()
        .map(|own| known(own).unwrap_or(Known::Nothing))
        .collect()
}

fn copy(original: Op, number: usize, known: &[Known], sources: &mut Sources) -> Op {
    let copy = Builder::before(original).copy(original);
    copy.set(
        func::Func::SYM_NAME,
        &format!("{}.{number}", original.symbol_name().unwrap_or_default()),
    );
    copy.remove(hpf::ENTRY);
    let (b, arguments) = (
        Builder::at_start(copy.body(), copy.location()),
        copy.body().arguments(),
    );
    for (&argument, known) in arguments.iter().zip(known) {
        match *known {
            Known::Nothing => {}
            Known::Array(ref likely) => _ = sources.arguments.insert(argument, likely.clone()),
            Known::Constant(value) => argument.replace_with(b.index(value)),
            Known::Like(other, offset) => {
                argument.replace_with((Poly::of(arguments[other]) + offset).build(b))
            }
        }
    }
    copy
}
