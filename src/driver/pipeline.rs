//! Takes a program from its files through ccopt's passes, and settles the ranks and the network.

use super::compiled::{self, Compiled, Goal, text};
use super::error::{Rendered, tell};
use super::flang::Flang;
use super::frontend::{self, Inputs, Part, Ranks};
use super::settings::{Fallback, HLFIR, Phases, Settings};
use super::{foreign, link, merge, modules};
use crate::analysis::concrete;
use crate::analysis::symbol::MAIN;
use crate::ir::{Op, comm, hpf, phase};
use crate::passes;
use crate::passes::definitions::{EMIT_SPMD, IMPORT_HPF, SCHEDULE_OCS};
use crate::passes::pipeline::Pipeline;
use crate::remark::{self, Kind};

use anyhow::{Result, ensure};
use ccopt_network::{MAX_NODES, Network};
use ccopt_runtime::{MAX_RANKS, Request};

use std::ops::ControlFlow::{self, Break, Continue};
use std::path::{Path, PathBuf};

/// A whole program, as flang sees it.
struct Loaded {
    module: Op,
    /// As the command line or an object fixes them.
    ranks: Option<u32>,
    /// The number of ranks that some source was compiled for.
    assumed: Option<u32>,
    flags: Vec<String>,
    /// The file of the main program.
    title: String,
    warnings: String,
}

/// `is_whole` says that no code will be linked with the program but what the command line has.
fn load(
    flang: &Flang,
    inputs: &Inputs,
    c: &[PathBuf],
    mut ranks: Option<u32>,
    is_whole: bool,
) -> Result<Loaded> {
    let (sources, warnings) = frontend::load(flang, inputs, Ranks::new(ranks))?;
    let assumed = sources.iter().find_map(|part| part.interface.ranks);
    let mut parts = link::survey(flang, &sources, c)?;
    for interface in parts.iter().map(|part| &part.interface) {
        if let Some(fixed) = interface.ranks {
            let (source, wanted) = (&interface.source, *ranks.get_or_insert(fixed));
            ensure!(
                wanted == fixed,
                "{source} needs NUMBER_OF_PROCESSORS() as a constant, and was compiled for \
                 {fixed} ranks; compile it with -n {wanted}"
            );
        }
    }
    let is_main = |part: &&Part| part.module.lookup(MAIN).is_some();
    let flags = (parts.iter().find(is_main))
        .map(|part| part.interface.flags.clone())
        .unwrap_or_default();
    parts.extend(sources);
    parts.extend(super::openmp::library(flang, &parts)?);
    let main = parts.iter().find(is_main).or(parts.first());
    let title = main.and_then(|part| Path::new(&part.interface.source).file_name());
    let title = title.unwrap_or_default().display().to_string();
    let parts = modules::order(parts, |part| &part.interface)?;
    let module = merge::modules(&parts.iter().map(|part| part.module).collect::<Vec<_>>())?;
    ensure!(
        !module.functions().is_empty(),
        "the Fortran has no program and no procedure"
    );
    foreign::survey(flang, module, c, is_whole)?;
    let wraps = |flags: &[String]| flags.iter().any(|flag| flag == "-fwrapv");
    if parts.iter().any(|part| wraps(&part.interface.flags)) {
        module.mark(hpf::WRAPS);
    }
    Ok(Loaded {
        module,
        ranks,
        assumed,
        flags,
        title,
        warnings,
    })
}

/// Runs every pass. `Break` holds the text that `--emit` asked for. `forecasts` asks for the report of a
/// likely run.
pub(super) fn compile(
    flang: &Flang,
    inputs: &Inputs,
    settings: &Settings,
    goal: Goal,
    forecasts: Option<&Request>,
) -> Result<ControlFlow<String, Compiled>> {
    ensure!(
        settings.tuning.values.is_empty() || goal == Goal::Analyze,
        "--value is for MPI programs and for `analyze`; an HPF program derives its patterns when it runs"
    );
    let emitted = |module: Op| Ok(Break(text(flang, module)));
    let (network, given) = settings.machine.resolve()?;
    ensure!(
        settings.over_mpi().is_some() || !settings.mpi.profile,
        "--profile measures a run over MPI, so it needs --backend mpi"
    );
    let c_objects = link::compile_c(flang, inputs)?;
    let is_whole = settings.emit.is_none();
    let mut loaded = load(flang, inputs, &c_objects, given, is_whole)?;
    tell(&loaded.warnings);
    if settings.emits(HLFIR) {
        return emitted(loaded.module);
    }
    let options = settings.options(Phases::Cost);
    let options = Vec::from_iter(options.iter().map(|(name, value)| (*name, &**value)));
    let Continue(ranks) = import(&loaded, settings, &options, goal)? else {
        return emitted(loaded.module);
    };
    if loaded.assumed.is_some_and(|assumed| assumed != ranks) {
        loaded = load(flang, inputs, &c_objects, Some(ranks), is_whole)?;
        _ = import(&loaded, settings, &options, goal)?;
    }
    let Loaded {
        module,
        flags,
        title,
        ..
    } = loaded;
    ensure!(
        ranks > 0 || !settings.tuning.place,
        "--place needs the number of ranks; give -n"
    );
    let network = network.unwrap_or_else(|| Network::default_for(ranks.max(1)));
    if settings.machine.net.is_none() && settings.over_mpi().is_none() {
        module.set(phase::NETWORK, &network.name());
    }
    let mut pipeline = Pipeline::new(&options).after(IMPORT_HPF);
    if settings.emits(IMPORT_HPF.name) || pipeline.run_through(module, SCHEDULE_OCS)?.is_break() {
        return emitted(module);
    }
    if settings.tuning.fallback == Fallback::Error {
        forbid_fallbacks(module)?;
    }
    let (report, estimate) = compiled::reports(
        module,
        title,
        &settings.tuning.values,
        forecasts.filter(|_| settings.emit.is_none()),
    )?;
    let needs_code = goal != Goal::Analyze || settings.emit.is_some();
    if needs_code && pipeline.run_through(module, EMIT_SPMD)?.is_break() {
        return emitted(module);
    }
    Ok(Continue(Compiled {
        module,
        ranks,
        report,
        estimate,
        c_objects,
        flags,
    }))
}

/// Runs the passes up to `import-hpf`, and gives the number of ranks, unless `--emit` stops before.
fn import(
    loaded: &Loaded,
    settings: &Settings,
    options: passes::Options,
    goal: Goal,
) -> Result<ControlFlow<(), u32>> {
    let (module, is_mpi) = (loaded.module, settings.over_mpi().is_some());
    if let Some(net) = &settings.machine.net {
        module.set(phase::NETWORK, net);
    }
    module.put(comm::MPI, is_mpi.then_some(()));
    module.put(comm::PROFILE, settings.mpi.profile.then_some(()));
    module.put(hpf::RANKS, loaded.ranks.map(i64::from));
    let takes_any = is_mpi && goal == Goal::Build && loaded.assumed.is_none();
    let text = loaded.ranks.map(|ranks| ranks.to_string());
    let text = text.as_deref().or(takes_any.then_some("any"));
    let options = [text.map(|text| ("ranks", text)).as_slice(), options].concat();
    if Pipeline::new(&options)
        .run_through(module, IMPORT_HPF)?
        .is_break()
        && !settings.emits(IMPORT_HPF.name)
    {
        return Ok(Break(()));
    }
    let ranks = concrete::ranks(module)?;
    let most = if is_mpi || goal == Goal::Analyze {
        MAX_NODES
    } else {
        MAX_RANKS
    };
    ensure!(
        ranks <= most,
        "{ranks} ranks are too many: this command takes {most}"
    );
    Ok(Continue(ranks))
}

fn forbid_fallbacks(module: Op) -> Result<(), Rendered> {
    let is_fallback = |op: &hpf::Remark| matches!(op.kind(), Kind::Fallback | Kind::Replicated);
    let error = |op: hpf::Remark| {
        Rendered::from(op.error(format!("{} [--fallback=error]", op.message()))).0
    };
    let remarks = remark::all(module).filter(is_fallback);
    let errors: String = remarks.map(error).collect();
    if errors.is_empty() {
        Ok(())
    } else {
        Err(Rendered(errors))
    }
}
