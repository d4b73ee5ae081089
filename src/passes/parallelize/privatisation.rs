//! Proves that each iteration of a loop sets the elements of a work array before it reads them.

use crate::analysis::bounds::Bounds;
use crate::analysis::dependence::{Reference, base_of, common_loops};
use crate::analysis::memory;
use crate::analysis::nest::Nest;
use crate::analysis::poly::{Atom, Poly};
use crate::analysis::section::Range;
use crate::ir::{Builder, Form, Op, Value, fir};
use crate::passes::build;

/// A range of indices in each dimension.
type Section = Vec<Range>;

/// Whether no read of an array, all of whose references these are, gets what an earlier iteration of
/// loop `number` left.
pub(super) fn is_covered(nest: &Nest, references: &[Reference], number: usize) -> bool {
    let is_set = |read: &Reference, (base, wanted): (Value, Section)| {
        let sections = stores(references, base).flat_map(|write| {
            let sure = statements(nest, references, write);
            let earlier = in_earlier_trips(nest, (write, &sure), read, number);
            in_this_trip(nest, (write, &sure), read)
                .into_iter()
                .chain(earlier)
        });
        Prover::at(nest, read.op).fills(&Vec::from_iter(sections), &wanted)
    };
    let is_safe = |read: &Reference| {
        let element = read.subscripts.iter().map(|at| Range::new(at, at));
        (read.element).is_some_and(|op| is_set(read, (base_of(op), element.collect())))
            || whole(nest, read).is_some_and(|all| is_set(read, all))
    };
    let is_inside = |reference: &Reference| reference.loops.contains(&number);
    let mut reads = references.iter().filter(|read| read.touch.reads);
    references.iter().all(is_inside) && reads.all(is_safe)
}

/// Whether every iteration sets the same elements, so that the last leaves all their values.
pub(super) fn sets_alike(nest: &Nest, references: &[Reference], number: usize) -> bool {
    let is_fixed = |write: &Reference| {
        let mut inner = write.loops.iter().filter(|&&inner| inner > number);
        write.is_certain(nest)
            && write.ignores(nest, number)
            && inner.all(|&inner| {
                let Range { lower, upper } = &nest.levels[inner].bounds;
                nest.is_fixed(lower) && nest.is_fixed(upper)
            })
    };
    let sets_all = |(root, all): (Value, Section)| {
        let certain = stores(references, root).filter(|write| write.is_certain(nest));
        let sections = certain.filter_map(|write| {
            let outer = write.loops.iter().position(|&each| each == number)?;
            swept(nest, write, &write.loops[outer + 1..], None)
        });
        Prover::at(nest, nest.levels[number].op).fills(&Vec::from_iter(sections), &all)
    };
    references.iter().filter(|r| r.touch.writes).all(is_fixed)
        || whole(nest, &references[0]).is_some_and(sets_all)
}

/// Whether an array may be private although that is not proved: no read starts or ends at an element
/// that seems to be set only later in the iteration.
pub(super) fn seems_covered(nest: &Nest, references: &[Reference], number: usize) -> bool {
    // A call may leave elements as they were, so it counts as a read.
    let sets = |own: &Reference| own.touch.writes && !own.touch.reads && !memory::is_call(own.op);
    let writes = Vec::from_iter(
        references
            .iter()
            .enumerate()
            .filter(|own| own.1.touch.writes),
    );
    let range = |write: &Reference| {
        let known = nest.bounds(write.op);
        Vec::from_iter(write.subscripts.iter().map(|at| known.range(at)))
    };
    let ranges = Vec::from_iter(writes.iter().map(|own| range(own.1)));
    // A bound that only the run knows is likely to be above a constant.
    let is_below = |low: &Poly, high: &Poly| match (high - low).constant() {
        Some(gap) => gap > 0,
        None => low.constant().is_some() && high.variables().is_empty(),
    };
    let is_plausible = |(at, read): (usize, &Reference), is_last: bool| {
        let inner = read.loops.iter().rev().take_while(|&&inner| inner > number);
        let end = |subscript: &Poly| {
            inner.clone().fold(subscript.clone(), |subscript, &inner| {
                let Range { lower, upper } = &nest.levels[inner].bounds;
                subscript.substitute(&Atom::Variable(inner), if is_last { upper } else { lower })
            })
        };
        let corner = Vec::from_iter(read.subscripts.iter().map(end));
        let may_set = |(own, ranges): &(&(usize, &Reference), &Vec<Option<Range>>)| {
            let misses = |(index, range): (&Poly, &Option<Range>)| {
                range.as_ref().is_some_and(|range| {
                    is_below(&range.upper, index)
                        || range.lower.constant().is_some() && is_below(index, &range.lower)
                        || range.lower == range.upper && is_below(index, &range.lower)
                })
            };
            own.1.element.map(base_of) != read.element.map(base_of)
                || !corner.iter().zip(*ranges).any(misses)
        };
        let is_earlier = |&(other, write): &(usize, &Reference)| {
            let is_in_one_loop = write.loops[..common_loops(write, read)].last() > Some(&number);
            sets(write)
                && (other < at || is_last && is_in_one_loop && write.subscripts != read.subscripts)
        };
        let mut setters = writes.iter().zip(&ranges).filter(may_set).peekable();
        setters.peek().is_none() || setters.any(|own| is_earlier(own.0))
    };
    let mut reads = references.iter().enumerate().filter(|own| !sets(own.1));
    reads.all(|read| is_plausible(read, false) && is_plausible(read, true))
}

/// The references that set an entire element under the name `base`.
fn stores(references: &[Reference], base: Value) -> impl Iterator<Item = &Reference> {
    (references.iter())
        .filter(move |write| write.overwrites && write.element.map(base_of) == Some(base))
}

/// The array that a reference lies in, and all its indices.
fn whole(nest: &Nest, reference: &Reference) -> Option<(Value, Section)> {
    let root = memory::root(reference.address);
    let has_shape = root.ty().rank() > 0
        && root.ty().loaded().is_none_or(|ty| ty.form() != Form::Box)
        && !root.may_be_absent()
        && !memory::is_assumed_size(root);
    (has_shape && !root.is_defined_in(nest.root))
        .then(|| (root, build::bounds(Builder::before(nest.root), root)))
}

/// An op, and those of the nest around it.
fn line(nest: &Nest, op: Op) -> impl Iterator<Item = Op> {
    let outwards = op.outwards();
    outwards.take_while(|&op| op != nest.root)
}

/// A store, and the ops of the nest around it that are sure to set its element: loops in which no
/// condition guards it, and branches that set the element in every arm.
fn statements(nest: &Nest, references: &[Reference], write: &Reference) -> Vec<Op> {
    fn sets(op: Op, alike: &[Op]) -> bool {
        alike.contains(&op)
            || op.is(fir::If) && op.regions().all(|arm| arm.ops().any(|op| sets(op, alike)))
    }
    let is_sure = |&op: &Op| {
        op == write.op
            || op.is(fir::DoLoop)
            || op.is(fir::If) && {
                let is_alike = |own: &&Reference| {
                    own.subscripts == write.subscripts && own.loops == write.loops
                };
                let alike = stores(references, base_of(write.element.expect("it is a store")))
                    .filter(is_alike);
                write.subscripts.iter().all(|own| own.is_invariant_in(op))
                    && sets(op, &Vec::from_iter(alike.map(|own| own.op)))
            }
    };
    line(nest, write.op).take_while(is_sure).collect()
}

/// What `write` has set before `read`, in one iteration of the loops around both.
fn in_this_trip(
    nest: &Nest,
    (write, sure): (&Reference, &[Op]),
    read: &Reference,
) -> Option<Section> {
    let is_earlier = |first: Op| {
        let later = line(nest, read.op).find(|op| op.block() == first.block());
        later.is_some_and(|later| first != later && first.is_before(later))
    };
    sure.iter().copied().any(is_earlier).then_some(())?;
    swept(nest, write, &write.loops[common_loops(write, read)..], None)
}

/// What it has set in the earlier iterations of the innermost of them, if that is inside `number`.
fn in_earlier_trips(
    nest: &Nest,
    (write, sure): (&Reference, &[Op]),
    read: &Reference,
    number: usize,
) -> Option<Section> {
    let own = &write.loops[common_loops(write, read).checked_sub(1)?..];
    let is_sure = sure.contains(&nest.levels[own[0]].op);
    let is_steady = |range: &Range| {
        range.lower.is_invariant_in(nest.root) && range.upper.is_invariant_in(nest.root)
    };
    (own[0] > number && is_sure).then_some(())?;
    swept(nest, write, own, Some(own[0])).filter(|section| section.iter().all(is_steady))
}

/// The elements that `write` sets in the loops `own`. One of them may have stopped before the
/// present value of its variable.
fn swept(nest: &Nest, write: &Reference, own: &[usize], stopped: Option<usize>) -> Option<Section> {
    let varies = |poly: &Poly| own.iter().any(|&n| poly.uses(&Atom::Variable(n)));
    let mut unused = own.to_vec();
    let range = |subscript: &Poly| {
        let Some(at) = (unused.iter()).position(|&n| subscript.uses(&Atom::Variable(n))) else {
            return (!varies(subscript)).then(|| Range::new(subscript, subscript));
        };
        let number = unused.remove(at);
        let (stride, rest) = subscript.linear_in(&Atom::Variable(number))?;
        let level = &nest.levels[number];
        let Range { lower, upper } = &level.bounds;
        (level.step == 1 && ![&rest, lower, upper].into_iter().any(varies)).then_some(())?;
        let last = match stopped == Some(number) {
            true => Poly::variable(number) - 1,
            false => upper.clone(),
        };
        match stride.constant()? {
            1 => Some(Range::new(&rest + lower, rest + last)),
            -1 => Some(Range::new(&rest - last, rest - lower)),
            _ => None,
        }
    };
    let section = write.subscripts.iter().map(range).collect::<Option<_>>()?;
    unused.is_empty().then_some(section)
}

/// Compares indices at one place of a nest.
struct Prover {
    known: Bounds,
    scope: Op,
}

impl Prover {
    fn at(nest: &Nest, op: Op) -> Self {
        let (known, scope) = (nest.bounds(op), nest.root);
        Self { known, scope }
    }

    fn is_at_most(&self, low: &Poly, high: &Poly) -> bool {
        let room = high - low;
        room.is_invariant_in(self.scope) && self.known.is_never_negative(&room)
    }

    fn holds(&self, outer: &Range, inner: &Range) -> bool {
        self.is_at_most(&outer.lower, &inner.lower) && self.is_at_most(&inner.upper, &outer.upper)
    }

    /// Whether one section holds `wanted`, or several that lie end to end in one dimension.
    fn fills(&self, sections: &[Section], wanted: &Section) -> bool {
        (0..wanted.len()).any(|along| {
            let holds_others = |section: &&Section| {
                (0..wanted.len()).all(|at| at == along || self.holds(&section[at], &wanted[at]))
            };
            let parts = sections.iter().filter(holds_others);
            self.joins(parts.map(|part| &part[along]).collect(), &wanted[along])
        })
    }

    fn joins(&self, mut parts: Vec<&Range>, wanted: &Range) -> bool {
        // All that is wanted before each of these is set.
        let mut reached = vec![wanted.lower.clone()];
        while let Some(next) = reached.pop() {
            for part in parts.extract_if(.., |part| self.is_at_most(&part.lower, &next)) {
                if self.is_at_most(&wanted.upper, &part.upper) {
                    return true;
                }
                reached.push(&part.upper + 1);
            }
        }
        false
    }
}
