//! The node optimiser: passes that make one rank's own work quicker.
//!
//! None erases a statement merely because its result is unused, so a program that prints nothing
//! still has its communication.

pub(super) mod blocks;
pub(super) mod contract;
mod feeders;
pub(super) mod fold_arrays;
pub(super) mod fuse;
pub(super) mod interchange;
pub(super) mod interleave;
pub(super) mod offset_arrays;
pub(super) mod relocate;
pub(super) mod split_loops;
pub(super) mod strips;
pub(super) mod swap_copies;

use crate::analysis::memory::{Footprint, Memory};
use crate::analysis::sweep::Sweep;
use crate::analysis::symbol::MAIN;
use crate::analysis::usage::Usage;
use crate::ir::{Op, Value, arith, fir, hpf};

/// The outermost sweeps of a function, in order.
fn sweeps(usage: &Usage, function: Op) -> Vec<Op> {
    let mut found: Vec<Op> = Vec::new();
    let loops = function
        .all::<hpf::Element>()
        .filter_map(|op| op.enclosing::<fir::DoLoop>());
    for innermost in loops.map(Op::from) {
        if found.last().is_none_or(|last| !last.contains(innermost)) {
            let around = Vec::from_iter(innermost.outwards().take_while(|op| op.is(fir::DoLoop)));
            let is_sweep = |&op: &Op| Sweep::of(&usage.memory, op).is_some();
            found.extend(around.into_iter().rfind(is_sweep));
        }
    }
    found
}

/// Whether the order of two pieces of code matters, as far as the chosen variables go.
fn conflict(
    memory: &Memory,
    one: &Footprint,
    other: &Footprint,
    chosen: fn(Value) -> bool,
) -> bool {
    let meets = |own: &Footprint, theirs: &Footprint| {
        own.roots
            .iter()
            .filter(|(root, _)| chosen(**root))
            .any(|(&root, touch)| {
                let other = theirs.touch(memory, root);
                touch.writes && other.any() || other.writes
            })
    };
    meets(one, other) || meets(other, one)
}

fn is_loop(op: Op) -> bool {
    op.is(fir::DoLoop) || op.is(hpf::For)
}

/// Erases an array of which nothing is read any more, with the stores to it that send nothing.
fn release_if_unread(usage: &Usage, function: Op, array: Value) {
    let users = array.users();
    let is_shared = array.def().is_none_or(|op| !op.is(hpf::Allocate))
        || !usage.hidden_readers(function, array).is_empty()
        || array.def().is_some_and(|op| op.has(hpf::Allocate::KEY))
            && function.symbol_name() != Some(MAIN);
    let is_kept = |&op: &Op| op.is(hpf::Handle) || usage.touch(op, array).reads;
    if is_shared || users.iter().any(is_kept) {
        return;
    }
    for element in users.iter().filter(|op| op.is(hpf::Element)) {
        let stores = element.result().users_as::<fir::Write>();
        stores
            .filter(|op| op.value().is_from(arith::Constant))
            .for_each(|op| op.erase());
    }
    crate::passes::simplify::sweep(function);
    if array.users().all(|op| op.is(hpf::Free)) {
        array.users().for_each(Op::erase);
    }
}
