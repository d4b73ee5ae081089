//! `--forward-scalars` and `--drop-dead-stores`, which tidy the functions that have mapped arrays.

use super::mapped;
use crate::analysis::memory::Memory;
use crate::analysis::sweep::Sweep;
use crate::analysis::usage::Usage;
use crate::ir::{Op, Result, fir, hpf};
use crate::passes::simplify;

pub(in crate::passes) fn forward_scalars(module: Op) -> Result<()> {
    let memory = Memory::default();
    for function in mapped::functions(module) {
        simplify::forward_scalars(&memory, function);
        simplify::substitute_counters(function);
    }
    Ok(())
}

pub(in crate::passes) fn drop_dead_stores(module: Op) -> Result<()> {
    let memory = Memory::default();
    for function in mapped::functions(module) {
        simplify::sweep_stores(&memory, function);
        drop_dead_copies(function);
    }
    Ok(())
}

/// Erases the copies of arrays that loops overwrite before they are read.
fn drop_dead_copies(function: Op) {
    let usage = Usage::default();
    let copies = function.all::<fir::DoLoop>().only(|op| op.has(hpf::REMAP));
    for &op in copies.iter().rev() {
        op.remove(hpf::REMAP);
        if let Some(sweep) = Sweep::of(&usage.memory, *op)
            && let Some(write) = sweep.references.iter().find(|r| r.touch.writes)
            && usage.is_dead_after(*op, write.array, &write.layout.bounds)
        {
            op.erase();
        }
    }
    if !copies.is_empty() {
        simplify::sweep(function);
    }
}
