//! The class of a site that has no SCD.

use crate::analysis::outline::Outline;
use crate::analysis::site::{self, Class};
use crate::analysis::usage::Usage;
use crate::ir::{Op, Value};

/// An inspection is persistent if the loop around it leaves its key alone.
pub(super) fn class(outline: &Outline, site: Op) -> Class {
    let inspection = match site.name() {
        "comm.inspect" => Some(site),
        "comm.cached" => None,
        _ => site.operand(1).def(),
    };
    let Some(lists) = inspection.map(Op::segments) else {
        return Class::Dynamic;
    };
    // A scalar variable is loaded for each key.
    let varies = |&value: &Value| match value.def_named("fir.load") {
        Some(load) => is_written(outline, site, load.operand(0)),
        None => outline.varies_at(value, site),
    };
    let values = lists[2].iter().map(|&value| {
        let bits = value.def_named("fir.convert").map(|op| op.operand(0));
        let real = bits.and_then(|bits| bits.def_named("arith.bitcast"));
        real.map_or(value, |op| op.operand(0))
    });
    let (reals, others): (Vec<_>, Vec<_>) = values.partition(|v| v.ty().real_bits().is_some());
    let changes = site::inputs(&others).iter().chain(&reals).any(varies)
        || lists[3].iter().any(|&v| is_written(outline, site, v));
    match changes {
        true => Class::Dynamic,
        false => Class::Persistent,
    }
}

/// Whether the innermost loop around a site may write an array or a variable.
fn is_written(outline: &Outline, site: Op, variable: Value) -> bool {
    let usage = Usage::default();
    let global = |address: Value| address.def_named("fir.address_of")?.text("symbol");
    let writes = |op: Op| match variable.ty().as_mapped() {
        Some(_) => op.regions().is_empty() && usage.may_write(op, variable),
        None => usage.memory.accesses(op).iter().any(|access| {
            let is_same = access.address == variable
                || global(variable).is_some() && global(access.address) == global(variable);
            access.touch.writes && is_same && !op.is("comm.inspect")
        }),
    };
    let function = site.enclosing("func.func").unwrap_or(site);
    let mut ops = function.walk().into_iter();
    ops.any(|op| outline.repeats_with(op, site) && writes(op))
}
