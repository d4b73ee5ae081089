//! The table of passes. `dialects/Passes.td` has their names, options and descriptions.

mod auto;
pub(crate) mod build;
mod check;
mod comm;
mod derive_scd;
mod directives;
mod emit_spmd;
mod import;
mod inspection;
mod lower_scd;
mod node;
mod parallelize;
pub(crate) mod pipeline;
mod reproducible;
mod root_io;
mod runtime;
mod schedule;
mod sharing;
mod simplify;
mod tile_time;
mod transfer;

pub(crate) mod definitions {
    use crate::ir::Definition;

    include!(concat!(env!("OUT_DIR"), "/passes.rs"));
}

pub(crate) use sharing::BLOCKS;

use crate::ir::{Op, Result, hpf};
use definitions::*;
use pipeline::Body::{Function, Import, Module, Plain};
use pipeline::When::{Alone, Always, Asked, If, Optimisation, Optional};
use pipeline::{Body, Pass};
use schedule::Switching::{Ocs, Tdm};

/// Options, as pairs of name and value. In a pipeline, each pass is given all of them.
pub(crate) type Options<'a> = &'a [(&'a str, &'a str)];

/// The value of an option, if it was given.
fn option<'a>(options: Options<'a>, name: &str) -> Option<&'a str> {
    let found = options.iter().find(|(key, _)| *key == name);
    found.map(|(_, value)| *value)
}

/// The bytes of cache that one rank has.
fn cache(module: Op, options: Options) -> Result<i64> {
    let bytes = option(options, "cache").map_or(Ok(2 << 20), str::parse);
    let bytes = bytes.ok().filter(|&bytes| bytes > 0);
    bytes.ok_or_else(|| module.error("`cache` must be a positive number of bytes"))
}

/// The passes that the option `disable` names.
fn disabled(options: Options<'_>) -> impl Iterator<Item = &str> {
    option(options, "disable")
        .unwrap_or_default()
        .split_terminator(',')
}

/// Every pass, in the order of the pipeline.
#[rustfmt::skip]
static PASSES: &[Pass] = &[
    Pass(CHECK_INDEPENDENT, Asked("check"), Plain(check::run)),
    Pass(SPLIT_OBJECTS, Always, Module(import::objects::run)),
    Pass(CHOOSE_MAPPINGS, Asked("auto"), Module(auto::run)),
    Pass(READ_DIRECTIVES, Always, Import(|module, _, _| directives::read(module))),
    Pass(NORMALISE, Always, Import(|module, options, _| import::normalise::run(module, options))),
    Pass(FIND_MAPPED, Always, Import(|module, _, _| import::census::run(module))),
    Pass(COPY_PROCEDURES, Always, Import(import::procedures::run)),
    Pass(MARK_LOOPS, Always, Import(|module, _, _| import::mark_loops::run(module))),
    Pass(BIND_STORAGE, Always, Import(import::storage::run)),
    Pass(EXPAND_INTRINSICS, Always, Import(|module, _, _| import::intrinsics::run(module))),
    Pass(LOWER_STATEMENTS, Always, Import(|module, _, s| import::statements::run(module, s))),
    Pass(FORWARD_SCALARS, Optional, Import(|module, _, _| import::tidy::forward_scalars(module))),
    Pass(SIMPLIFY_SUBSCRIPTS, Always, Import(|module, _, _| import::subscripts::run(module))),
    Pass(DROP_DEAD_STORES, Optional, Import(|module, _, _| import::tidy::drop_dead_stores(module))),
    Pass(PRESUME_MAPPINGS, Always, Import(|module, _, _| import::presume::run(module))),
    Pass(IMPORT_HPF, Always, Body::Imports),
    Pass(FIND_SUMS, If(|module| module.has(hpf::REPRODUCIBLE)), Plain(reproducible::find::run)),
    Pass(FOLD_ARRAYS, Optimisation, Plain(node::fold_arrays::run)),
    Pass(INTERCHANGE, Optimisation, Function(node::interchange::run)),
    Pass(OFFSET_ARRAYS, Optimisation, Function(node::offset_arrays::run)),
    Pass(RELOCATE, Optimisation, Function(node::relocate::run)),
    Pass(FUSE, Optimisation, Function(node::fuse::run)),
    Pass(CONTRACT, Optimisation, Function(node::contract::run)),
    Pass(SWAP_COPIES, Optimisation, Function(node::swap_copies::run)),
    Pass(PARALLELIZE, Always, Plain(parallelize::run)),
    Pass(TILE_TIME, Optimisation, Module(tile_time::run)),
    Pass(DERIVE_SCD, Always, Module(derive_scd::run)),
    Pass(RECOGNISE, Optimisation, Function(comm::recognise::run)),
    Pass(HOIST, Optimisation, Function(comm::hoist::run)),
    Pass(DROP_REDUNDANT, Optimisation, Function(comm::drop_redundant::run)),
    Pass(COMBINE, Optimisation, Function(comm::combine::run)),
    Pass(CORNERS, Optimisation, Function(comm::corners::run)),
    Pass(PIPELINE, Optimisation, Function(comm::pipeline::run)),
    Pass(STRIPS, Optimisation, Function(node::strips::run)),
    Pass(BLOCK_SWEEPS, Optimisation, Module(node::blocks::run)),
    Pass(INTERLEAVE, Optimisation, Function(node::interleave::run)),
    Pass(OVERLAP, Optimisation, Function(comm::overlap::run)),
    Pass(SPLIT_LOOPS, Optimisation, Function(node::split_loops::run)),
    Pass(SUM_EXACTLY, If(|module| module.has(hpf::REPRODUCIBLE)), Plain(reproducible::exact::run)),
    Pass(ROOT_IO, Always, Plain(root_io::run)),
    Pass(LOWER_SCD, Always, Module(lower_scd::run)),
    Pass(PLACE_RANKS, Asked("place"), Module(schedule::ranks::place)),
    Pass(SCHEDULE_TDM, If(|module| schedule::is_for(module, Tdm)), Module(|m, o| schedule::run(m, o, Tdm))),
    Pass(SCHEDULE_OCS, If(|module| schedule::is_for(module, Ocs)), Module(|m, o| schedule::run(m, o, Ocs))),
    Pass(EMIT_SPMD, Always, Plain(emit_spmd::run)),
    Pass(MERGE_PHASES, Alone, Module(schedule::edit::merge)),
    Pass(FILTER_PHASE, Alone, Module(schedule::edit::filter)),
    Pass(UNWRAP_PHASE, Alone, Module(schedule::edit::unwrap)),
    Pass(COLLECTIVES_TO_P2P, Alone, Module(schedule::edit::collectives_to_p2p)),
    Pass(HPF_PIPELINE, Alone, Module(pipeline::run_all)),
];
