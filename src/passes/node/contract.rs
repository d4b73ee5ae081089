//! `--contract`: an element that an iteration writes and then reads stays in a register.

use super::{release_if_unread, sweeps};
use crate::analysis::memory;
use crate::analysis::sweep::{Element, Sweep};
use crate::analysis::usage::Usage;
use crate::ir::{Op, Value, fir, hpf};
use crate::passes::simplify;
use crate::remark::optimised;
use indexmap::IndexSet;

pub(in crate::passes) fn run(function: Op) -> bool {
    let usage = Usage::default();
    let nests = sweeps(&usage, function);
    let mut forwarded = Vec::new();
    for sweep in nests
        .into_iter()
        .filter_map(|nest| Sweep::of(&usage.memory, nest))
    {
        let arrays: IndexSet<_> = forward(&sweep).into_iter().map(|r| r.array).collect();
        forwarded.extend(arrays.into_iter().map(|array| (sweep.loops[0], array)));
    }
    if forwarded.is_empty() {
        return false;
    }
    simplify::sweep(function);
    let mut homes = IndexSet::new();
    for &(nest, array) in &forwarded {
        let Some(sweep) = Sweep::of(&usage.memory, nest) else {
            continue;
        };
        let own = Vec::from_iter(sweep.references.iter().filter(|r| r.array == array));
        // Without a write, the nest would have no home.
        let has_other = sweep.references.iter().any(|r| r.array != array);
        homes.extend((!has_other).then_some(array));
        let section = sweep
            .box_of(own[0])
            .filter(|_| own.iter().all(|r| r.subscripts == own[0].subscripts));
        if has_other
            && own.iter().all(|r| !r.touch.reads)
            && usage.is_dead_after(
                nest,
                array,
                section.as_ref().unwrap_or(&own[0].layout.bounds),
            )
        {
            let message = format!("'{}' is kept in registers", memory::name(array));
            optimised(own[0].op, "contract", &message);
            own.iter().for_each(|write| write.op.erase());
        }
    }
    simplify::sweep(function);
    let arrays: IndexSet<_> = forwarded.into_iter().map(|(_, array)| array).collect();
    for array in arrays
        .into_iter()
        .filter(|array| array.is_used() && !homes.contains(array))
    {
        release_if_unread(&usage, function, array);
    }
    true
}

/// Gives each load the value that its iteration has stored in the element. Returns those loads.
fn forward(sweep: &Sweep) -> Vec<&Element> {
    let mut forwarded = Vec::new();
    for (position, read) in sweep.references.iter().enumerate() {
        let mut earlier = sweep.references[..position].iter();
        let is_element = |address: Value| address.is_from(hpf::Element);
        if let Some(write) = earlier.rfind(|r| r.array == read.array && r.touch.writes)
            && let Some(store) = write.op.cast::<fir::Write>()
            && let Some(load) = read.op.cast::<fir::Load>()
            && is_element(store.target())
            && is_element(load.memref())
            && write.subscripts == read.subscripts
            && store.value().ty() == read.op.result().ty()
            && read
                .op
                .outwards()
                .any(|op| op.parent() == write.op.parent() && op.block() == write.op.block())
        {
            read.op.replace_with(&[store.value()]);
            forwarded.push(read);
        }
    }
    forwarded
}
