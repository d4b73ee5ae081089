//! Takes a program from its files through ccopt's passes, and settles the ranks and the network.

use super::error::{Rendered, tell};
use super::flang::Flang;
use super::frontend::{self, Inputs, Part, Ranks};
use super::mpi_program::{self, Traced};
use super::settings::{Fallback, Phases, Settings, Stage, spelling};
use super::{foreign, link, merge, modules};
use crate::analysis::concrete;
use crate::analysis::poly::WRAPS;
use crate::analysis::symbol::MAIN;
use crate::ir::{Attr, Diagnostic, Op};
use crate::passes::{self, Forecast};
use crate::report::Report;
use anyhow::{Result, ensure};
use ccopt_network::{MAX_NODES, Network};
use ccopt_runtime::MAX_RANKS;
use clap::ValueEnum;
use std::ops::ControlFlow::{self, Break, Continue};
use std::path::{Path, PathBuf};

/// What a program is compiled for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Goal {
    Analyze,
    Build,
    Run,
}

/// The code of one rank.
pub(super) enum Code {
    Hlfir(Op),
    Traced(Box<Traced>),
}

/// A program, and what is needed to link it.
pub(super) struct Compiled {
    pub code: Code,
    pub ranks: u32,
    pub report: Report,
    pub forecast: Option<Vec<Forecast>>,
    pub c_objects: Vec<PathBuf>,
    /// Those of the main program's object.
    pub flags: Vec<String>,
}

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
    let main = parts.iter().find(is_main).or(parts.first());
    let title = main.and_then(|part| Path::new(&part.interface.source).file_name());
    let title = title.unwrap_or_default().display().to_string();
    let parts = modules::order(parts, |part| &part.interface)?;
    let module = merge::modules(&parts.iter().map(|part| part.module).collect::<Vec<_>>())?;
    let has_body = |procedure: &Op| !procedure.blocks().is_empty();
    ensure!(
        module.find("func.func").iter().any(has_body),
        "the Fortran has no program and no procedure"
    );
    foreign::survey(flang, module, c, is_whole)?;
    let wraps = |flags: &[String]| flags.iter().any(|flag| flag == "-fwrapv");
    if parts.iter().any(|part| wraps(&part.interface.flags)) {
        module.set_attr(WRAPS, Attr::unit());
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

/// Runs every pass. `Break` holds the text that `--emit` asked for.
pub(super) fn compile(
    flang: &Flang,
    inputs: &Inputs,
    settings: &Settings,
    goal: Goal,
    forecasts: bool,
) -> Result<ControlFlow<String, Compiled>> {
    let uses = mpi_program::uses(flang, inputs)?;
    if !uses.is_empty() {
        return mpi_program::compile(flang, inputs, settings, (goal, forecasts), &uses);
    }
    ensure!(
        settings.tuning.values.is_empty(),
        "--value is for MPI programs; an HPF program derives its patterns when it runs"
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
    if settings.emit == Some(Stage::Hlfir) {
        return emitted(loaded.module);
    }
    let Continue(ranks) = import(&loaded, settings, goal)? else {
        return emitted(loaded.module);
    };
    if loaded.assumed.is_some_and(|assumed| assumed != ranks) {
        loaded = load(flang, inputs, &c_objects, Some(ranks), is_whole)?;
        _ = import(&loaded, settings, goal)?;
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
        module.set_attr("phase.network", Attr::string(&network.name()));
    }
    if settings.emit == Some(Stage::ImportHpf) {
        return emitted(module);
    }

    let phases = spelling(settings.tuning.phases.unwrap_or(Phases::Cost));
    let comm = spelling(settings.tuning.comm);
    let block = (settings.tuning.block.as_deref()).map(|bytes| ("block", bytes));
    let stages = Stage::value_variants().iter().copied();
    for stage in stages.filter(|stage| (Stage::Interchange..Stage::EmitSpmd).contains(stage)) {
        let options = match stage {
            Stage::Schedule => vec![("phases", &*phases)],
            Stage::DeriveScd => [("comm", &*comm)].into_iter().chain(block).collect(),
            _ => Vec::new(),
        };
        let pass = stage.pass(&network);
        if settings.runs(stage) {
            passes::run(&pass, module, &options)?;
        }
        if settings.emit == Some(stage) {
            return emitted(module);
        }
        // The pass after an optimisation finds any fault of it.
        if !stage.is_optimisation() {
            verify(module, &pass)?;
        }
    }
    if settings.tuning.fallback == Fallback::Error {
        forbid_fallbacks(module)?;
    }
    let mut report = Report::of(module)?;
    report.title = title;
    let forecast = (forecasts && ranks > 0).then(|| passes::forecast(module));
    let forecast = forecast.transpose()?;
    passes::run("emit-spmd", module, &[])?;
    if settings.emit == Some(Stage::EmitSpmd) {
        return emitted(module);
    }
    verify(module, "emit-spmd")?;
    Ok(Continue(Compiled {
        code: Code::Hlfir(module),
        ranks,
        report,
        forecast,
        c_objects,
        flags,
    }))
}

/// A module as `--emit` prints it.
pub(super) fn text(flang: &Flang, module: Op) -> String {
    match flang.joined("-debug-info-kind=") {
        Some(_) => module.print_with_locations(),
        None => module.to_string(),
    }
}

/// Runs the passes up to `import-hpf`, and gives the number of ranks, unless `--emit` stops before.
fn import(loaded: &Loaded, settings: &Settings, goal: Goal) -> Result<ControlFlow<(), u32>> {
    let (module, is_mpi) = (loaded.module, settings.over_mpi().is_some());
    if let Some(net) = &settings.machine.net {
        module.set_attr("phase.network", Attr::string(net));
    }
    for (name, is_set) in [("comm.mpi", is_mpi), ("comm.profile", settings.mpi.profile)] {
        if is_set {
            module.set_attr(name, Attr::unit());
        }
    }
    let takes_any = is_mpi && goal == Goal::Build && loaded.assumed.is_none();
    let text = loaded.ranks.map(|ranks| ranks.to_string());
    let text = text.as_deref().or(takes_any.then_some("any"));
    let options = text.map(|text| ("ranks", text));
    for stage in [Stage::CheckIndependent, Stage::ChooseMappings] {
        if settings.runs(stage) {
            passes::run(&spelling(stage), module, options.as_slice())?;
        }
        if settings.emit == Some(stage) {
            return Ok(Break(()));
        }
    }
    passes::run("import-hpf", module, options.as_slice())?;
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

/// IR that a pass has broken is our fault, not the user's.
pub(super) fn internal(stage: &str, fault: Diagnostic) -> Diagnostic {
    let message = format!("internal error in {stage}: {}", fault.message);
    fault.location.error(message)
}

pub(super) fn verify(module: Op, pass: &str) -> Result<(), Diagnostic> {
    let _span = tracing::debug_span!("verify").entered();
    module.verify().map_err(|fault| internal(pass, fault))
}

fn forbid_fallbacks(module: Op) -> Result<(), Rendered> {
    let is_fallback =
        |op: &Op| op.is("hpf.remark") && matches!(op.text("kind"), Some("fallback" | "replicated"));
    let error = |op: Op| {
        let reason = op.text("message").unwrap_or_default();
        Rendered::from(op.error(format!("{reason} [--fallback=error]"))).0
    };
    let remarks = module.body().ops().into_iter().filter(is_fallback);
    let errors: String = remarks.map(error).collect();
    if errors.is_empty() {
        Ok(())
    } else {
        Err(Rendered(errors))
    }
}
