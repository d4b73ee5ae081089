//! The loops that can take a reduction of what they compute, although `--fuse` does not follow all that they do.

use crate::analysis::memory::{self, Memory};
use crate::analysis::poly::{Atom, Poly};
use crate::analysis::sweep::{Element, Sweep};
use crate::ir::{Op, Value, arith, fir, hpf};

/// The outer loops of `nest` that go through the box of a reduction, if each of their iterations is the
/// last to set the elements that the reduction reads there.
pub(super) fn loops(memory: &Memory, nest: Op, reduction: &Sweep) -> Option<Vec<Op>> {
    let mut loops = vec![Some(nest).filter(|op| op.is(fir::DoLoop))?];
    while loops.len() < reduction.loops.len() {
        let ops = loops[loops.len() - 1].body().ops();
        let mut busy = ops
            .filter(|op| !op.is_terminator() && (!op.regions().is_empty() || !op.is_effect_free()));
        loops.push(
            busy.next()
                .filter(|op| op.is(fir::DoLoop) && busy.next().is_none())?,
        );
    }
    let mut trips = Vec::new();
    for (each, length) in loops.iter().zip(&reduction.lengths) {
        let [first, last, step] = each.loop_bounds().map(Poly::of);
        let is_alike = first.is_invariant_in(nest) && (last - &first + 1).unclamped() == *length;
        (is_alike && step.is(1) && each.results().is_empty()).then_some(())?;
        trips.push((Atom::Value(each.loop_index()), first));
    }
    let counted = |index: &Value| {
        let variable = |atom: &Atom| {
            let number = trips.iter().position(|own| own.0 == *atom)?;
            Some(Poly::variable(number) + &trips[number].1)
        };
        Poly::of(*index).rewrite(&variable)
    };
    let is_plain =
        |op: Op| !memory::runs_code(op) && (op.is(hpf::Element) || !memory::involves_ranks(op));
    // A sum of reals keeps its order, and so would keep a simple loop from being vectorised.
    let sums = reduction.loops[0].all::<arith::Addf>().any(|op| {
        op.result()
            .users()
            .any(|own| own.cast::<fir::Write>().is_some())
    });
    let has_inner = loops[loops.len() - 1].all::<fir::DoLoop>().len() > 1;
    let only_reads = reduction.references.iter().all(|own| !own.touch.writes);
    (only_reads && (has_inner || !sums) && nest.walk().all(is_plain)).then_some(())?;

    let (footprint, mut feeds) = (memory.footprint(nest), false);
    let owners = |own: &Element| own.layout.owners(&own.subscripts);
    for element in nest
        .all::<hpf::Element>()
        .filter(|op| footprint.touch(memory, op.array()).writes)
    {
        let subscripts = Vec::from_iter(element.indices().iter().map(counted));
        let pins = |number| {
            subscripts
                .iter()
                .any(|own| (own - Poly::variable(number)).variables().is_empty())
        };
        let first = nest
            .all::<hpf::Element>()
            .find(|op| op.array() == element.array())?;
        let is_own =
            (0..loops.len()).all(pins) && subscripts.iter().all(|own| own.is_invariant_in(nest));
        (is_own
            && first
                .indices()
                .iter()
                .map(counted)
                .eq(subscripts.iter().cloned()))
        .then_some(())?;
        for read in reduction
            .references
            .iter()
            .filter(|own| memory.may_alias(own.array, element.array()))
        {
            let is_together = reduction
                .references
                .iter()
                .all(|other| owners(other) == owners(read));
            (read.array == element.array() && read.subscripts == subscripts && is_together)
                .then_some(())?;
            feeds = true;
        }
    }
    feeds.then_some(loops)
}
