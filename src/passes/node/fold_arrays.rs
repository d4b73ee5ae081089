//! `--fold-arrays`: gives a vector that is subscripted as `i + n * j` the dimensions that it stands for.
//!
//! An element keeps its place in array element order, so any folding is right. One is chosen if the
//! bounds of the loops then rid all subscripts of their divisions.

use crate::analysis::mapping::{Format, Mapping, WIDEST_HALO, at};
use crate::analysis::memory;
use crate::analysis::poly::{Atom, Function, Poly};
use crate::analysis::section::Range;
use crate::ir::{Builder, Compare, Op, Result, Value, fir, hpf};
use crate::passes::build::{self, Loops};
use crate::passes::simplify;
use crate::remark::optimised;
use indexmap::{IndexMap, IndexSet};

/// A dimension of at most this extent is taken to count fields or directions, and is not distributed.
const FEW: i64 = 32;

/// The most fields that one vector is taken to hold, one after another.
const MOST_FIELDS: i64 = 8;

const NEGATIVE: &str = "the size of this mapped array is a product of negative extents";

/// Vectors that have one length, and lie in the same blocks.
struct Group {
    length: Poly,
    processors: Poly,
    block: Poly,
    vectors: Vec<hpf::Allocate>,
}

struct Folding {
    extents: Vec<Poly>,
    distributed: usize,
}

pub(in crate::passes) fn run(module: Op) -> Result<()> {
    // A group that is folded leaves the list.
    for number in (0..groups(module).len()).rev() {
        let group = groups(module).swap_remove(number);
        let foldings = group.foldings();
        let suits = |&choice: &usize| {
            let trial = module.copy_module();
            let group = groups(trial).swap_remove(number);
            group.fold(&group.foldings()[choice])
        };
        if let Some(choice) = (0..foldings.len()).find(suits) {
            group.fold(&foldings[choice]);
        }
    }
    Ok(())
}

/// Those that have an element with several loop indices, and no use that needs them as they are.
fn groups(module: Op) -> Vec<Group> {
    let mut groups = IndexMap::new();
    for vector in module.all::<hpf::Allocate>() {
        if let Some(layout) = Mapping::of(vector.mapping()).filter(is_in_even_blocks) {
            let (length, axis) = (layout.bounds[0].length().unclamped(), &layout.axes[0]);
            let new = || Group {
                length: length.clone(),
                processors: axis.processors.clone(),
                block: axis.block.clone(),
                vectors: Vec::new(),
            };
            let key = (length.clone(), axis.processors.clone());
            groups.entry(key).or_insert_with(new).vectors.push(vector);
        }
    }
    let is_free = |group: &Group| {
        let is_folded = |op: Op| {
            matches!(
                op.code(),
                hpf::Element | hpf::Stream | hpf::Free | hpf::HasStorage
            )
        };
        let is_partner = |op: hpf::Element| {
            let mut axes = Mapping::of_array(op.array())
                .into_iter()
                .flat_map(|own| own.axes);
            !group.has(op.array()) && axes.any(|axis| axis.block == group.block)
        };
        group
            .users()
            .any(|op| op.cast().is_some_and(|op| strides(op).len() > 1))
            && group.users().all(is_folded)
            && !module.all().any(is_partner)
    };
    groups.into_values().filter(is_free).collect()
}

fn is_in_even_blocks(layout: &Mapping) -> bool {
    let ([bounds], [axis]) = (&layout.bounds[..], &layout.axes[..]) else {
        return false;
    };
    let even = bounds.length().unclamped().ceil_divide(&axis.processors);
    !axis.cyclic
        && !axis.processors.is(1)
        && axis.block == even.maximum(1)
        && axis.cell == Some(Poly::variable(0) - &bounds.lower)
}

/// The place of an element of a vector, from 0.
fn offset(element: hpf::Element) -> Poly {
    let layout = Mapping::of_array(element.array()).expect("a vector's mapping is in sight");
    Poly::of(element.indices()[0]) - &layout.bounds[0].lower
}

fn indices_around(op: Op) -> impl Iterator<Item = Atom> {
    let loops = op.ancestors().filter(|op| op.is(fir::DoLoop));
    loops.map(|each| Atom::Value(each.loop_index()))
}

/// How far an element moves in an iteration of each loop around it.
fn strides(element: hpf::Element) -> IndexSet<Poly> {
    let offset = offset(element);
    let stride = |index: Atom| Some(offset.linear_in(&index)?.0).filter(|own| !own.is(0));
    indices_around(*element).filter_map(stride).collect()
}

fn exact_quotient(dividend: &Poly, divisor: &Poly) -> Option<Poly> {
    let quotient = match divisor.constant() {
        Some(divisor) => dividend.exactly_divided(divisor)?,
        None => {
            let atom = divisor.atoms().pop()?;
            exact_quotient(&dividend.split(&atom)?.0, &divisor.split(&atom)?.0)?
        }
    };
    (&quotient * divisor == *dividend).then_some(quotient)
}

impl Group {
    fn has(&self, array: Value) -> bool {
        self.vectors.iter().any(|own| own.result() == array)
    }

    fn users(&self) -> impl Iterator<Item = Op> {
        self.vectors.iter().flat_map(|own| own.result().users())
    }

    /// The extents that give the dimensions those strides, if each divides the next.
    fn extents(&self, mut strides: IndexSet<Poly>) -> Option<Vec<Poly>> {
        strides.extend([Poly::from(1), self.length.clone()]);
        let divisors = |own: &Poly| {
            strides
                .iter()
                .filter_map(|by| exact_quotient(own, by))
                .count()
        };
        let mut strides = Vec::from_iter(strides.iter().map(|own| (divisors(own), own)));
        strides.sort();
        let extent = |pair: &[(usize, &Poly)]| {
            exact_quotient(pair[1].1, pair[0].1).filter(|own| own.constant().is_none_or(|n| n > 0))
        };
        (strides.last()?.1 == &self.length).then_some(())?;
        strides.windows(2).map(extent).collect()
    }

    fn foldings(&self) -> Vec<Folding> {
        let elements = self.users().filter_map(Op::cast);
        let deepest = elements.map(strides).max_by_key(IndexSet::len);
        let Some(plain) = deepest.and_then(|strides| self.extents(strides)) else {
            return Vec::new();
        };
        let folding = |extents: Vec<Poly>, dimensions: usize| {
            let is_long = |own: &Poly| own.constant().is_none_or(|n| n > FEW);
            Folding {
                distributed: (extents[..dimensions].iter().rposition(is_long))
                    .unwrap_or(dimensions - 1),
                extents,
            }
        };
        let (last, inner) = plain.split_last().expect("a vector has an extent");
        let in_fields =
            |count: i64| Some([inner, &[last.exactly_divided(count)?, count.into()]].concat());
        let all = std::iter::once(plain.clone()).chain((2..=MOST_FIELDS).filter_map(in_fields));
        all.map(|extents| folding(extents, plain.len())).collect()
    }

    /// Tells whether the loops can then be shared out with halos.
    fn fold(&self, folding: &Folding) -> bool {
        let (mut elements, mut streams) = (Vec::new(), Vec::new());
        let functions =
            IndexSet::<_>::from_iter(self.vectors.iter().filter_map(|op| op.function()));
        for &vector in &self.vectors {
            let array = self.allocate(vector, folding);
            let lower = &Mapping::of(vector.mapping())
                .expect("it is in sight")
                .bounds[0]
                .lower;
            for user in vector.result().users() {
                let element = |b, index: &Poly| {
                    let subscripts = folding.subscripts(index - lower);
                    build::element(b, array, &subscripts)
                        .def_as::<hpf::Element>()
                        .expect("it is one")
                };
                let b = Builder::before(user);
                if let Some(old) = user.cast::<hpf::Element>() {
                    elements.push(element(b, &Poly::of(old.indices()[0])));
                    elements[elements.len() - 1].copy_marks(user);
                    old.replace_with(&[elements[elements.len() - 1].result()]);
                } else if let Some(stream) = user.cast::<hpf::Stream>() {
                    // Loops over its section show what the subscripts come to.
                    let Loops { body, indices, .. } = Loops::new(b, &stream.ranges().read());
                    let index = at(&stream.subscripts().read()[0], &indices);
                    streams.push((stream, element(body, &index)));
                }
            }
            vector.result().replace_with(array);
            vector.erase();
        }
        functions
            .iter()
            .for_each(|&op| simplify::keep_to_columns(op));
        let mut suits = folding.keeps_near(&elements);
        for (stream, element) in streams {
            suits &= restate(stream, element);
        }
        functions.into_iter().for_each(simplify::sweep);
        suits
    }

    fn allocate(&self, vector: hpf::Allocate, folding: &Folding) -> Value {
        let (b, extents) = (Builder::before(vector), &folding.extents);
        if extents
            .iter()
            .filter(|own| own.constant().is_none())
            .count()
            > 1
        {
            let least = extents.iter().cloned().reduce(|a, b| a.minimum(b));
            let room = least.unwrap_or_default().maximum(-&self.length);
            build::require(
                b,
                b.compare(Compare::Ge, room.build(b), b.index(0)),
                NEGATIVE,
            );
        }
        let mut formats = vec![(Format::Collapsed, Poly::from(1)); extents.len()];
        formats[folding.distributed].0 = Format::Block;
        let old = vector
            .mapping()
            .def_as::<hpf::Placement>()
            .expect("it is in sight");
        let (name, grid) = (old.name(), [self.processors.clone()]);
        let mapping = build::distribute(
            b.located(old.location()),
            name,
            &build::from_one(extents),
            &formats,
            &grid,
        );
        let (_, element) = vector.result().ty().as_mapped().expect("it is mapped");
        let (name, rank) = (memory::name(vector.result()), extents.len());
        optimised(
            vector,
            "fold-arrays",
            &format!("'{name}' is stored with {rank} dimensions"),
        );
        b.like(vector).mapping(mapping).result(element.mapped(rank))
    }
}

impl Folding {
    fn subscripts(&self, mut offset: Poly) -> Vec<Poly> {
        let mut subscripts = Vec::new();
        for extent in &self.extents[..self.extents.len() - 1] {
            subscripts.push(offset.modulo(extent) + 1);
            offset = offset.floor_divide(extent);
        }
        subscripts.push(offset + 1);
        subscripts
    }

    /// Whether no loop's index is divided, and the elements of each statement lie within a halo.
    fn keeps_near(&self, elements: &[hpf::Element]) -> bool {
        let mut firsts = IndexMap::new();
        elements.iter().all(|&element| {
            let subscripts = Poly::each(&element.indices());
            let own = &subscripts[self.distributed];
            let distance = own - &*firsts.entry(element.block()).or_insert_with(|| own.clone());
            let is_far = !own
                .is_invariant_in(element.block().parent().parent().unwrap_or(*element))
                && distance.constant().is_some_and(|n| n.abs() > WIDEST_HALO);
            !is_far && (is_plain(element) || simplify::may_keep_to_columns(element))
        })
    }
}

fn is_plain(element: hpf::Element) -> bool {
    let mut atoms = element
        .indices()
        .into_iter()
        .flat_map(|at| Poly::of(at).atoms());
    let innermost = element
        .enclosing::<fir::DoLoop>()
        .filter(|op| op.all::<fir::DoLoop>().len() == 1);
    !atoms.any(|atom| {
        let is_division = matches!(
            atom,
            Atom::Apply(Function::FloorDivide | Function::Modulo, ..)
        );
        let own = Poly::from(atom);
        is_division
            && (indices_around(*element).any(|index| own.uses(&index))
                || innermost.is_some_and(|each| !own.is_invariant_in(*each)))
    })
}

/// Gives a stream the section that the loops before it take an element through, if that is one.
fn restate(stream: hpf::Stream, element: hpf::Element) -> bool {
    let own = element.outwards().take_while(|op| !op.contains(stream));
    let ops = Vec::from_iter(own);
    let variable = |atom: &Atom| {
        let mut indices = ops[1..].iter().map(|each| Atom::Value(each.loop_index()));
        indices.position(|index| index == *atom).map(Poly::variable)
    };
    let range = |each: &Op| {
        let [first, last, _] = each.loop_bounds().map(Poly::of);
        Range::new(first, last)
    };
    let ranges = Vec::from_iter(ops[1..].iter().map(range));
    let subscripts = Vec::from_iter(
        Poly::each(&element.indices())
            .iter()
            .map(|own| own.rewrite(&variable)),
    );
    if subscripts.iter().any(|own| own.variables().len() > 1) || !is_plain(element) {
        return false;
    }
    let b = Builder::before(stream);
    let draft = build::section(b, hpf::Stream, element.array(), &subscripts, &ranges, b);
    stream
        .body()
        .move_to(draft.mode(stream.mode()).build().region());
    stream.erase();
    ops[ops.len() - 1].erase();
    true
}
