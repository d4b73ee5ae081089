//! The passes, by the names that `dialects/Passes.td` gives them.

mod build;
mod derive_scd;
mod emit_spmd;
mod import;
mod lower_scd;
mod parallelize;
mod root_io;
mod schedule;
mod simplify;

use crate::analysis::poly;
use crate::ir::{Attr, Builder, Location, Op, Result};

/// A pass's options, as pairs of name and value.
pub(crate) type Options<'a> = &'a [(&'a str, &'a str)];

/// Runs the pass of that name on a module.
pub(crate) fn run(name: &str, module: Op, options: Options) -> Result<()> {
    let _span = tracing::info_span!("pass", name).entered();
    poly::reset();
    match name {
        "import-hpf" => import::run(module, options),
        "parallelize" => parallelize::run(module),
        "derive-scd" => derive_scd::run(module),
        "root-io" => root_io::run(module),
        "emit-spmd" => emit_spmd::run(module),
        "lower-scd" => lower_scd::run(module, options),
        "schedule-tdm" => schedule::run(module, options, schedule::Switching::Tdm),
        "schedule-ocs" => schedule::run(module, options, schedule::Switching::Ocs),
        "merge-phases" => schedule::edit::merge(module, options),
        "filter-phase" => schedule::edit::filter(module, options),
        "unwrap-phase" => schedule::edit::unwrap(module, options),
        "collectives-to-p2p" => schedule::edit::collectives_to_p2p(module, options),
        _ => Err(module.error(format!("there is no pass named {name}"))),
    }
}

/// The value of an option, if it was given.
fn option<'a>(options: Options<'a>, name: &str) -> Option<&'a str> {
    let found = options.iter().find(|(key, _)| *key == name);
    found.map(|(_, value)| *value)
}

/// Tells the user something about a place, once.
fn remark(module: Op, location: Location, kind: &str, message: &str) {
    let repeats = |op: Op| {
        op.is("hpf.remark")
            && op.text("message") == Some(message)
            && op.location().label() == location.label()
    };
    if !module.body().ops().into_iter().any(repeats) {
        Builder::at_end(module.body(), location)
            .op("hpf.remark")
            .attr("kind", Attr::string(kind))
            .attr("message", Attr::string(message))
            .build();
    }
}
