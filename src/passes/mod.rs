//! The passes, by the names that `dialects/Passes.td` gives them.

mod auto;
pub(crate) mod build;
mod check;
mod comm;
mod derive_scd;
mod emit_spmd;
mod import;
mod lower_scd;
mod node;
mod parallelize;
mod root_io;
mod runtime;
mod schedule;
mod simplify;
mod transfer;

pub(crate) use derive_scd::BLOCKS;
pub(crate) use schedule::forecast::{Forecast, forecast};

use crate::analysis::memory::exposure;
use crate::analysis::poly;
use crate::ir::{Attr, Builder, Location, Op, Result};

/// A pass's options, as pairs of name and value.
pub(crate) type Options<'a> = &'a [(&'a str, &'a str)];

/// Runs the pass of that name on a module.
pub(crate) fn run(name: &str, module: Op, options: Options) -> Result<()> {
    let _span = tracing::info_span!("pass", name).entered();
    poly::reset();
    exposure::reset();
    match name {
        "check-independent" => check::run(module),
        "choose-mappings" => auto::run(module, options),
        "import-hpf" => import::run(module, options),
        "parallelize" => parallelize::run(module),
        "derive-scd" => derive_scd::run(module, options),
        "interchange" => each_function(module, node::interchange::run),
        "offset-arrays" => each_function(module, node::offset_arrays::run),
        "relocate" => each_function(module, node::relocate::run),
        "fuse" => each_function(module, node::fuse::run),
        "contract" => each_function(module, node::contract::run),
        "swap-copies" => each_function(module, node::swap_copies::run),
        "recognise" => each_function(module, comm::recognise::run),
        "hoist" => each_function(module, comm::hoist::run),
        "drop-redundant" => each_function(module, comm::drop_redundant::run),
        "combine" => each_function(module, comm::combine::run),
        "corners" => each_function(module, comm::corners::run),
        "pipeline" => each_function(module, comm::pipeline::run),
        "strips" => each_function(module, node::strips::run),
        "interleave" => each_function(module, node::interleave::run),
        "overlap" => each_function(module, comm::overlap::run),
        "split-loops" => each_function(module, node::split_loops::run),
        "root-io" => root_io::run(module),
        "emit-spmd" => emit_spmd::run(module),
        "lower-scd" => lower_scd::run(module, options),
        "place-ranks" => schedule::ranks::place(module, options),
        "schedule-tdm" => schedule::run(module, options, schedule::Switching::Tdm),
        "schedule-ocs" => schedule::run(module, options, schedule::Switching::Ocs),
        "merge-phases" => schedule::edit::merge(module, options),
        "filter-phase" => schedule::edit::filter(module, options),
        "unwrap-phase" => schedule::edit::unwrap(module, options),
        "collectives-to-p2p" => schedule::edit::collectives_to_p2p(module, options),
        _ => Err(module.error(format!("there is no pass named {name}"))),
    }
}

/// Runs an optimisation, which tells whether it changed the function.
fn each_function(module: Op, optimise: fn(Op) -> bool) -> Result<()> {
    for function in module.functions() {
        if optimise(function) {
            simplify::sweep(function);
        }
    }
    Ok(())
}

/// Tells the user what an optimisation did at an op.
fn optimised(op: Op, pass: &str, message: &str) {
    remark(
        op.module(),
        op.location(),
        "optimised",
        &format!("{message} [{pass}]"),
    );
}

/// The value of an option, if it was given.
fn option<'a>(options: Options<'a>, name: &str) -> Option<&'a str> {
    let found = options.iter().find(|(key, _)| *key == name);
    found.map(|(_, value)| *value)
}

/// Tells the user something about a place, once, unless its code hardly ever runs.
fn remark(module: Op, location: Location, kind: &str, message: &str) {
    let repeats = |op: Op| {
        op.is("hpf.remark")
            && op.text("message") == Some(message)
            && op.location().label() == location.label()
    };
    if !location.is_unlikely() && !module.body().ops().into_iter().any(repeats) {
        Builder::at_end(module.body(), location)
            .op("hpf.remark")
            .attr("kind", Attr::string(kind))
            .attr("message", Attr::string(message))
            .build();
    }
}
