//! `--expand-intrinsics`: rewrites array intrinsics and library functions as elementals and loops.

pub(super) mod elementals;
mod library;
mod optional;
pub(super) mod ordered;
mod panels;
mod products;
mod reductions;
mod runtime_calls;

use super::view::Views;
use crate::analysis::concrete;
use crate::ir::{Op, Result, fir, hlfir, hpf};
use crate::passes::simplify;
use reductions::Reduction;

pub(in crate::passes) fn run(module: Op) -> Result<()> {
    for function in module.functions() {
        forward_indices(function);
        let views = Views::of(function)?;
        (function.walk()).try_for_each(|op| expand(op, &views))?;
        check_mappings(function)?;
        if !super::mapped::is_in(function) {
            simplify::sweep(function);
        }
    }
    Ok(())
}

/// Finds the faults of the mappings that are constant, whether or not anything uses them.
pub(super) fn check_mappings(function: Op) -> Result<()> {
    let is_mapping = |op: &Op| op.is(hpf::Distribute) || op.is(hpf::Align);
    let mut mappings = function.walk().filter(is_mapping);
    mappings.try_for_each(|op| concrete::mapping(op.result()).map(drop))
}

/// Replaces the loads of FORALL indices by the indices.
pub(super) fn forward_indices(function: Op) {
    for name in function.all::<hlfir::ForallIndex>() {
        let loads = name.result().users().filter(|user| user.is(fir::Load));
        loads.for_each(|load| load.replace_with(&[name.index()]));
    }
}

/// Replaces an array intrinsic by elementals and loops.
fn expand(op: Op, views: &Views) -> Result<()> {
    match op.code() {
        _ if op.is_erased() => {}
        hlfir::ShapeOf | hlfir::GetLength => drop(elementals::fold_inquiry(op)),
        hlfir::Cshift | hlfir::Eoshift => elementals::expand_shift(op, views),
        fir::Call if let Some(function) = library::Function::called_by(op) => {
            function.expand(op, views)?;
        }
        fir::Call => runtime_calls::expand(op, views),
        hlfir::Transpose if views.is_used_in(op) => elementals::expand_transpose(op, views),
        hlfir::DotProduct if views.is_used_in(op) || reductions::is_own_sum(op) => {
            products::expand_dot_product(op.to(), views)
        }
        hlfir::Matmul if views.is_used_in(op) || reductions::is_own_sum(op) => {
            panels::expand(op.to(), views)
                .or_else(|| products::expand_by_columns(op.to(), views))
                .unwrap_or_else(|| products::expand_matmul(op.to(), views))
        }
        _ => {
            if let Some(reduction) =
                Reduction::of(op).filter(|_| views.is_used_in(op) || reductions::is_own_sum(op))
            {
                reduction.expand(op, views);
            }
        }
    }
    Ok(())
}
