//! The class of a site that has no SCD.

use crate::analysis::outline::Outline;
use crate::analysis::site;
use crate::analysis::usage::Usage;
use crate::ir::comm::Class;
use crate::ir::{Op, Value, arith, comm, fir};

/// An inspection is persistent if the loop around it leaves its key alone.
pub(super) fn class(outline: &Outline, site: Op) -> Class {
    let planned = || site.cast::<comm::Executor>()?.buffer().def_as();
    let Some(inspection) = site.cast::<comm::Inspect>().or_else(planned) else {
        return Class::Dynamic;
    };
    // A scalar variable is loaded for each key.
    let varies = |&value: &Value| match value.def_as::<fir::Load>() {
        Some(load) => is_written(outline, site, load.memref()),
        None => outline.varies_at(value, site),
    };
    let values = inspection.values().into_iter().map(|value| {
        let bits = value.def_as::<fir::Convert>().map(|op| op.value());
        let real = bits.and_then(|bits| bits.def_as::<arith::Bitcast>());
        real.map_or(value, |op| op.in_())
    });
    let (reals, others): (Vec<_>, Vec<_>) = values.partition(|v| v.ty().real_bits().is_some());
    let changes = site::inputs(&others).iter().chain(&reals).any(varies)
        || inspection
            .versions()
            .iter()
            .any(|&v| is_written(outline, site, v));
    match changes {
        true => Class::Dynamic,
        false => Class::Persistent,
    }
}

/// Whether the innermost loop around a site may write an array or a variable.
fn is_written(outline: &Outline, site: Op, variable: Value) -> bool {
    let usage = Usage::default();
    let global = |address: Value| address.def_as::<fir::AddressOf>().map(|op| op.symbol());
    let writes = |op: Op| match variable.ty().as_mapped() {
        Some(_) => op.regions().is_empty() && usage.may_write(op, variable),
        None => usage.memory.accesses(op).iter().any(|access| {
            let is_same = access.address == variable
                || global(variable).is_some() && global(access.address) == global(variable);
            access.touch.writes && is_same && !op.is(comm::Inspect)
        }),
    };
    let scope = site
        .ancestors()
        .find(|op| op.is(fir::DoLoop))
        .or(site.function());
    let mut ops = scope.unwrap_or(site).walk();
    ops.any(|op| outline.repeats_with(op, site) && writes(op))
}
