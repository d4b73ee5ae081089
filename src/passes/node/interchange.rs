//! `--interchange`: orders the loops of a sweep as its elements lie in memory.

use super::sweeps;
use crate::analysis::dependence::{Reference, is_carried};
use crate::analysis::memory::{self, Memory};
use crate::analysis::nest::Nest;
use crate::analysis::poly::{Atom, Poly};
use crate::analysis::section::Range;
use crate::analysis::sweep::Sweep;
use crate::analysis::usage::Usage;
use crate::ir::{Builder, Op, fir, hpf};
use crate::passes::build::Loops;
use crate::remark::optimised;

pub(in crate::passes) fn run(function: Op) -> bool {
    let usage = Usage::default();
    let nests = sweeps(&usage, function).into_iter();
    nests
        .filter_map(|nest| interchange(&usage.memory, nest))
        .count()
        > 0
}

fn interchange(memory: &Memory, root: Op) -> Option<()> {
    let sweep = Sweep::of(memory, root).filter(|sweep| sweep.scalars.is_empty())?;
    let write = sweep.references.iter().find(|r| r.touch.writes)?;
    let dimension = |&number: &usize| {
        let mut subscripts = write.subscripts.iter();
        subscripts.position(|subscript| subscript.uses(&Atom::Variable(number)))
    };
    // Innermost first.
    let mut order: Vec<_> = (0..sweep.loops.len()).rev().collect();
    let is_plain = |op: &Op| !op.has(hpf::NEW) && !op.has(hpf::REDUCTION);
    (order.iter().all(|number| dimension(number).is_some())
        && !order.is_sorted_by_key(dimension)
        && sweep.loops.iter().all(is_plain)
        && runs_in_any_order(memory, root))
    .then_some(())?;
    order.sort_by_key(dimension);

    let range = |&number: &usize| {
        let [first, last, _] = sweep.loops[number].loop_bounds().map(Poly::of);
        Range::new(first, last)
    };
    let ranges: Vec<_> = order.iter().map(range).collect();
    let new = Loops::new(Builder::before(root), &ranges).independent();
    for (&number, each) in order.iter().zip(new.ops.iter().rev()) {
        sweep.loops[number]
            .loop_index()
            .replace_with(each.loop_index());
    }
    for op in sweep.loops.iter().flat_map(|each| each.body().ops()) {
        if !op.is_terminator() && !op.is(fir::DoLoop) {
            new.body.take(op);
        }
    }
    let name = memory::name(write.array);
    optimised(
        root,
        "interchange",
        &format!("the loops run down the columns of '{name}'"),
    );
    root.erase();
    Some(())
}

fn runs_in_any_order(memory: &Memory, root: Op) -> bool {
    let nest = Nest::new(root);
    let accesses = root.walk().flat_map(|op| memory.accesses(op));
    let references: Vec<_> = accesses
        .filter(|access| memory::root(access.address).is_mapped())
        .map(|access| Reference::new(&nest, access))
        .collect();
    let mut writes = references.iter().filter(|r| r.touch.writes);
    writes.all(|write| {
        let is_same =
            |other: &&Reference| memory::root(other.address) == memory::root(write.address);
        (references.iter().filter(is_same)).all(|other| !is_carried(&nest, write, other))
    })
}
