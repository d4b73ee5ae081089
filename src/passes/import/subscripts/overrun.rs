//! Subscripts that run past their dimension into the next one, as in programs for vector machines.
//!
//! Such an element is found by its offset in array element order. That is right for any element,
//! but few loops over it are parallel. So it is kept for the loops that look like such a sweep.

use crate::analysis::mapping::Mapping;
use crate::analysis::poly::{Atom, Poly};
use crate::analysis::section::Range;
use crate::ir::{Builder, Compare, Op, fir, hpf};
use crate::passes::import::presumption;
use crate::passes::simplify::Loops;

use indexmap::IndexMap;

/// An element whose subscript in one dimension has so much room at one end, or less than none.
struct Doubt {
    element: hpf::Element,
    dimension: usize,
    room: Poly,
}

pub(super) fn follow(function: Op) {
    let mut nests = IndexMap::<Op, Vec<Doubt>>::new();
    for element in function.all::<hpf::Element>() {
        for (nest, doubt) in doubts(element) {
            let shrinks = |(c, factors): &(i64, Vec<Atom>)| *c < 0 && factors.len() > 1;
            let is_likely =
                doubt.room.constant().is_some() || doubt.room.terms().iter().any(shrinks);
            if is_likely {
                flatten(element, doubt.dimension);
                break;
            } else if function.module().has(hpf::AUTO) && nest.results().is_empty() {
                nests.entry(widest(nest, &doubt)).or_default().push(doubt);
            }
        }
    }
    // A nest that lies in another gets its versions first, since only the original is known here.
    nests.sort_by_cached_key(|nest, _| std::cmp::Reverse(nest.ancestors().count()));
    for (nest, doubts) in nests {
        branch(nest, &doubts);
    }
}

/// The outermost loop over the element's array that one test can serve. A test inside would keep it serial.
fn widest(nest: Op, doubt: &Doubt) -> Op {
    let subscripts = Poly::each(&doubt.element.indices());
    let is_served = |each: &Op| {
        each.is(fir::DoLoop)
            && each.results().is_empty()
            && doubt.room.is_invariant_in(*each)
            && subscripts
                .iter()
                .any(|own| own.uses(&Atom::Value(each.loop_index())))
    };
    nest.ancestors()
        .take_while(is_served)
        .last()
        .unwrap_or(nest)
}

fn bounds(element: hpf::Element) -> Vec<Range> {
    let layout = Mapping::of_array(element.array());
    layout.map(|layout| layout.bounds).unwrap_or_default()
}

/// Each with the outermost loop that moves the subscript. One that only the run can decide counts
/// if the next subscript is a constant, as in `a(i, 1)`, and so are all before it.
fn doubts(element: hpf::Element) -> Vec<(Op, Doubt)> {
    let (subscripts, mut found) = (
        Vec::from_iter(element.indices().into_iter().map(Poly::of)),
        Vec::new(),
    );
    for (dimension, (pair, whole)) in subscripts.windows(2).zip(bounds(element)).enumerate() {
        let Some((nest, used)) = range(element, &pair[0]) else {
            continue;
        };
        for room in [&used.lower - &whole.lower, &whole.upper - &used.upper] {
            let is_doubtful = room.constant().map_or_else(
                || {
                    subscripts[..dimension]
                        .iter()
                        .chain([&pair[1]])
                        .all(|own| own.constant().is_some())
                        && room.is_invariant_in(nest)
                        && !Loops::around(*element).is_never_negative(&room)
                },
                |room| room < 0,
            );
            found.extend(is_doubtful.then_some((
                nest,
                Doubt {
                    element,
                    dimension,
                    room,
                },
            )));
        }
    }
    found
}

/// The least and the greatest value of a subscript in the loops directly around its element, if it
/// takes both.
fn range(element: hpf::Element, subscript: &Poly) -> Option<(Op, Range)> {
    let (mut range, mut nest, mut limits) =
        (Range::new(subscript, subscript), None, Vec::<Poly>::new());
    for each in element.ancestors().take_while(|op| op.is(fir::DoLoop)) {
        let [first, last, step] = each.loop_bounds().map(Poly::of);
        let index = Atom::Value(each.loop_index());
        let factor = range
            .lower
            .linear_in(&index)
            .and_then(|(factor, _)| factor.constant());
        let is_box = limits.iter().all(|limit| limit.is_invariant_in(each));
        let (Some(factor), Some(step @ (1 | -1)), true) = (factor, step.constant(), is_box) else {
            break;
        };
        let [low, high] = if factor * step > 0 {
            [&first, &last]
        } else {
            [&last, &first]
        };
        if factor != 0 {
            range = Range::new(
                range.lower.substitute(&index, low),
                range.upper.substitute(&index, high),
            );
            nest = Some(each);
        }
        limits.extend([first, last]);
    }
    Some((nest?, range))
}

/// Carries what a subscript has too much or too little into those after it.
fn flatten(element: hpf::Element, dimension: usize) {
    let (b, bounds, mut carry) = (Builder::before(element), bounds(element), Poly::default());
    let indices = element.indices_use().into_iter().zip(&bounds);
    for (position, (index, range)) in indices.enumerate().skip(dimension) {
        let offset = Poly::of(index.value()) - &range.lower + carry;
        carry = offset.floor_divide(range.length());
        let offset = if position + 1 < bounds.len() {
            offset.modulo(range.length())
        } else {
            offset
        };
        index.set((offset + &range.lower).build(b));
    }
}

/// Runs a nest as it is if its subscripts keep to their dimensions, and else a copy by offsets.
fn branch(nest: Op, doubts: &[Doubt]) {
    let b = Builder::before(nest);
    let room = doubts
        .iter()
        .map(|doubt| doubt.room.clone())
        .reduce(|a, b| a.minimum(b));
    let fits = b.compare(Compare::Ge, room.unwrap_or_default().build(b), b.index(0));
    let copy = presumption::version(nest, fits);
    for (op, twin) in nest.all::<hpf::Element>().zip(copy.all()) {
        let own = doubts.iter().filter(|doubt| doubt.element == op);
        own.map(|doubt| doubt.dimension)
            .min()
            .inspect(|&dimension| flatten(twin, dimension));
    }
}
