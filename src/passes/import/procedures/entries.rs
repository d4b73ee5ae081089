//! Entries: the procedures that take mapped arrays by their handles, and so serve many calls.
//!
//! After the usual arguments, an entry takes the values of the integers that give its arrays their
//! shapes. For each mapped array there follow a handle, and the lower and the upper bound of each dimension.

use crate::analysis::memory::{self, Memory, variable_behind};
use crate::analysis::poly::Poly;
use crate::analysis::section::Range;
use crate::ir::{Builder, Flag, Op, Type, Value, fir, func, hlfir, hpf};
use crate::passes::build;
use crate::passes::import::variables::{pass, unused};
use indexmap::IndexMap;

/// How a call passes its mapped arrays.
pub(super) struct Passing {
    /// By position, each array's type and the first position that has the same array.
    arrays: IndexMap<usize, (Type, usize)>,
}

/// The array that an argument is all of, under any number of dummies.
fn whole(argument: Value) -> Option<Value> {
    let is_part = |op: Op| op.is(hlfir::Designate) || op.is(hlfir::Associate);
    let steps = memory::steps(argument).take_while(|op| !op.has(hpf::COMPONENT));
    let is_whole =
        !steps.into_iter().any(is_part) && !memory::root(argument).is_from(hlfir::Associate);
    let component = memory::steps(argument).find(|op| op.has(hpf::COMPONENT));
    is_whole.then(|| component.map_or(memory::root(argument), Op::result))
}

impl Passing {
    /// `None` unless the mapped arguments are arrays, and the result is at most a number.
    pub(super) fn of(call: Op, mapped: &[bool]) -> Option<Self> {
        call.result_types()
            .iter()
            .all(|ty| ty.is_trivial())
            .then_some(())?;
        let (actuals, mut arrays) = (call.operands(), IndexMap::<_, (Type, usize)>::new());
        for position in (0..mapped.len()).filter(|&position| mapped[position]) {
            let variable = variable_behind(actuals[position]);
            (variable.ty().rank() > 0 && !variable.ty().is_descriptor()).then_some(())?;
            let is_same = |&&other: &&usize| {
                let other = variable_behind(actuals[other]);
                let loaded = |own: Value| own.def_as::<fir::Load>().map_or(own, |op| op.memref());
                loaded(other) == loaded(variable)
                    || whole(other).is_some()
                        && whole(other) == whole(variable)
                        && other.ty() == variable.ty()
            };
            let first = arrays.keys().find(is_same).copied().unwrap_or(position);
            arrays.insert(position, (variable.ty(), first));
        }
        Some(Self { arrays })
    }

    /// Whether each array goes as it is. A section goes as a copy.
    pub(super) fn copies_nothing(&self, call: Op) -> bool {
        self.arrays
            .keys()
            .all(|&position| whole(call.operands()[position]).is_some())
    }

    /// Whether two arguments that the entry would take for different arrays lie in one.
    pub(super) fn hides_overlap(&self, call: Op) -> bool {
        let array = |position: usize| {
            let actual = call.operands()[position];
            whole(actual).unwrap_or_else(|| memory::root(actual))
        };
        let mut pairs = self
            .arrays
            .iter()
            .flat_map(|own| self.arrays.iter().map(move |other| (own, other)));
        pairs.any(|((&a, one), (&b, other))| one.1 != other.1 && array(a) == array(b))
    }

    /// Redirects the call to the entry for these arrays, which is added to `entries` if it is new.
    pub(super) fn redirect(
        self,
        memory: &Memory,
        call: Op,
        callee: Op,
        entries: &mut IndexMap<String, Op>,
    ) {
        let (b, mut actuals) = (Builder::before(call), call.operands());
        let sizes = sizes(memory, call, callee);
        let mut name = callee.symbol_name().unwrap_or_default().to_owned();
        for (&position, &(ty, first)) in &self.arrays {
            name += &format!(".{position}r{}a{first}", ty.rank());
            if first != position {
                actuals[position] = unused(b, actuals[position].ty());
            }
        }
        for &position in &sizes {
            name += &format!(".{position}v");
            actuals.push(b.convert(b.load(actuals[position]), Type::index()));
        }
        let new = b.call(&name, &actuals, &call.result_types());
        let firsts = self
            .arrays
            .iter()
            .filter(|(position, own)| **position == own.1);
        new.set(
            hpf::HANDLES,
            &Vec::from_iter(firsts.map(|own| *own.0 as i64)),
        );
        call.replace_with(&new.results());
        (entries.entry(name)).or_insert_with(|| self.entry(new, callee, &sizes));
    }

    fn entry(&self, call: fir::Call, callee: Op, sizes: &[usize]) -> Op {
        let mut inputs = Vec::from_iter(call.operands().into_iter().map(Value::ty));
        for (_, (ty, _)) in self
            .arrays
            .iter()
            .filter(|(position, own)| **position == own.1)
        {
            inputs.push(Type::integer(64));
            inputs.extend(vec![Type::index(); 2 * ty.rank()]);
        }
        let results = call.result_types();
        let entry = (Builder::before(callee).op::<func::Func>())
            .sym_name(call.callee().unwrap_or_default())
            .function_type(Type::function(&inputs, &results))
            .with(hpf::ENTRY, Some(()))
            .build();
        let body = entry.region().add_block(&inputs);
        let b = Builder::at_end(body, callee.location());
        let mut actuals = body.arguments();
        let mut extras = actuals
            .split_off(callee.body().arguments().len())
            .into_iter();
        for (&position, value) in sizes.iter().zip(extras.by_ref()) {
            let ty = actuals[position].ty().element();
            actuals[position] = b.local(ty);
            b.store(b.convert(value, ty), actuals[position]);
        }
        let mut variables = IndexMap::new();
        for (&position, &(ty, first)) in &self.arrays {
            let variable = *variables.entry(first).or_insert_with(|| {
                let handle = inputs.len() - extras.len();
                let ends =
                    Poly::each(&Vec::from_iter(extras.by_ref().take(1 + 2 * ty.rank()))[1..]);
                let bounds =
                    Vec::from_iter(ends.chunks(2).map(|ends| Range::new(&ends[0], &ends[1])));
                let nowhere = b.zero(ty.element().sequence(&vec![None; ty.rank()]).reference());
                let length = (ty.element().as_character()).and_then(|(_, n)| Some(b.index(n?)));
                let dummy = memory::declaration(callee.body().arguments()[position]);
                let name = dummy.map_or("an argument", memory::name);
                let variable = b.declare(nowhere, name, &build::extents(b, &bounds), length);
                variable
                    .def()
                    .inspect(|op| op.set(hpf::GIVEN, handle as i64));
                variable
            });
            actuals[position] = pass(b, variable, actuals[position].ty());
        }
        let inner = b.call(callee.symbol_name().unwrap_or_default(), &actuals, &results);
        inner.mark(hpf::ENTERS);
        b.op::<func::Return>().operands(&inner.results()).build();
        *entry
    }
}

/// The positions of the integer arguments that the procedure reads as it declares its arrays, and
/// never sets.
fn sizes(memory: &Memory, call: Op, callee: Op) -> Vec<usize> {
    let is_array = |op: &hlfir::Declare| op.result().ty().rank() > 0;
    let last = callee.body().all::<hlfir::Declare>().rfind(is_array);
    let is_size = |(position, (argument, actual)): (usize, (Value, Value))| {
        actual.ty().loaded()?.integer_bits()?;
        let dummy = memory::declaration(argument).filter(|own| own.ty() == actual.ty())?;
        let is_early = |op: Op| {
            op.is(fir::Load)
                && last.is_some_and(|last| op.block() == last.block() && op.is_before(last))
        };
        let is_set = || {
            memory
                .accesses(call)
                .iter()
                .any(|own| own.address == actual && own.touch.writes)
        };
        let is_plain = !memory::declared_with(
            dummy,
            &[Flag::Optional, Flag::Target, Flag::FortranVolatile],
        );
        (is_plain
            && dummy.users().any(is_early)
            && (memory::declared_with(dummy, &[Flag::IntentIn]) || !is_set()))
        .then_some(position)
    };
    let pairs = callee.body().arguments().into_iter().zip(call.operands());
    pairs.enumerate().filter_map(is_size).collect()
}
