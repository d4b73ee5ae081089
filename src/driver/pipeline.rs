//! Takes a program from its files through ccopt's passes, and settles the ranks and the network.

use super::error::{Rendered, tell};
use super::flang::Flang;
use super::frontend::{self, Inputs, Ranks};
use super::{link, merge, modules};
use crate::ir::{Attr, Diagnostic, Op};
use crate::passes;
use crate::report::Report;
use anyhow::{Context, Result, ensure};
use ccopt_network::{MAX_NODES, Network};
use clap::{Args, ValueEnum, value_parser};
use std::ops::ControlFlow::{self, Break, Continue};
use std::path::PathBuf;

/// How the source is read.
#[derive(Args)]
pub(super) struct Dialect {
    /// Also read Fortran D's directives, which have no sentinel
    #[arg(long)]
    pub fortran_d: bool,
}

/// What the program is compiled for.
#[derive(Args)]
pub(super) struct Machine {
    /// The number of ranks [default: the network's nodes, else the largest PROCESSORS, else 4]
    #[arg(short = 'n', long, allow_negative_numbers = true,
          value_parser = value_parser!(u32).range(1..=i64::from(MAX_NODES)))]
    pub ranks: Option<u32>,
    /// KIND:SHAPE[,key=value…] or a TOML file, as in torus:8x8, mesh:4x4x4, hypercube:6,
    /// crossbar:64 or ocs:64 [default: the squarest 2-D torus]
    #[arg(long, value_name = "NET")]
    net: Option<String>,
}

#[derive(Args)]
pub(super) struct Settings {
    #[command(flatten)]
    pub machine: Machine,
    /// What carries the messages
    #[arg(long, value_enum, default_value_t = Backend::Sim)]
    backend: Backend,
    /// What to do about a statement that can only run in serial order
    #[arg(long, value_enum, default_value_t = Fallback::Remark)]
    fallback: Fallback,
    /// How the program is cut into phases
    #[arg(long, value_enum, default_value_t = Phases::Cost)]
    phases: Phases,
    #[command(flatten)]
    pub dialect: Dialect,
    /// Print the IR after a stage, and stop. With -g it has source locations
    #[arg(long, value_enum, value_name = "STAGE")]
    pub emit: Option<Stage>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Backend {
    /// A simulated network, with a process for each rank
    Sim,
}

#[derive(Clone, Copy, ValueEnum)]
enum Phases {
    /// Weigh reconfigurations against longer frames
    Cost,
    /// Fill each phase as far as the network allows
    Greedy,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Fallback {
    Remark,
    Error,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Stage {
    Hlfir,
    ImportHpf,
    Parallelize,
    DeriveScd,
    RootIo,
    LowerScd,
    #[value(aliases = ["schedule-tdm", "schedule-ocs"])]
    Schedule,
    EmitSpmd,
    Llvm,
}

/// The passes between the import and the code of one rank.
const ANALYSES: [Stage; 5] = [
    Stage::Parallelize,
    Stage::DeriveScd,
    Stage::RootIo,
    Stage::LowerScd,
    Stage::Schedule,
];

/// A value as the command line spells it.
fn spelling(value: impl ValueEnum) -> String {
    let value = value.to_possible_value().expect("no value is hidden");
    value.get_name().to_owned()
}

impl Stage {
    fn pass(self, network: &Network) -> String {
        match self {
            Self::Schedule if network.ocs().is_some() => "schedule-ocs".to_owned(),
            Self::Schedule => "schedule-tdm".to_owned(),
            _ => spelling(self),
        }
    }
}

impl Machine {
    /// The network and the ranks, as far as the command line gives them.
    pub(super) fn resolve(&self) -> Result<(Option<Network>, Option<u32>)> {
        let network = self.net.as_deref().map(Network::load).transpose()?;
        if let Some((network, ranks)) = network.as_ref().zip(self.ranks) {
            let (name, nodes) = (network.name(), network.nodes());
            ensure!(
                ranks <= nodes,
                "{ranks} ranks do not fit on {name}, which has {nodes} nodes"
            );
        }
        let ranks = self.ranks.or(network.as_ref().map(Network::nodes));
        Ok((network, ranks))
    }
}

/// The code of one rank, as HLFIR, and what is needed to link it.
pub(super) struct Compiled {
    pub module: Op,
    pub report: Report,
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
    warnings: String,
}

fn load(flang: &Flang, inputs: &Inputs, c: &[PathBuf], mut ranks: Option<u32>) -> Result<Loaded> {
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
    let main = parts
        .iter()
        .find(|part| part.module.lookup(merge::MAIN).is_some());
    let flags = main
        .map(|part| part.interface.flags.clone())
        .unwrap_or_default();
    parts.extend(sources);
    let parts = modules::order(parts, |part| &part.interface)?;
    let module = merge::modules(&parts.iter().map(|part| part.module).collect::<Vec<_>>())?;
    let has_body = |procedure: &Op| !procedure.blocks().is_empty();
    ensure!(
        module.find("func.func").iter().any(has_body),
        "the Fortran has no program and no procedure"
    );
    Ok(Loaded {
        module,
        ranks,
        assumed,
        flags,
        warnings,
    })
}

/// Runs every pass. `Break` holds the text that `--emit` asked for.
pub(super) fn compile(
    flang: &Flang,
    inputs: &Inputs,
    settings: &Settings,
    most_ranks: u32,
) -> Result<ControlFlow<String, Compiled>> {
    let emitted = |module: Op| {
        Ok(Break(if flang.joined("-debug-info-kind=").is_some() {
            module.print_with_locations()
        } else {
            module.to_string()
        }))
    };
    let (network, given) = settings.machine.resolve()?;
    let c_objects = link::compile_c(flang, inputs)?;
    let mut loaded = load(flang, inputs, &c_objects, given)?;
    tell(&loaded.warnings);
    if settings.emit == Some(Stage::Hlfir) {
        return emitted(loaded.module);
    }
    let ranks = import(&loaded, &settings.machine, most_ranks)?;
    if loaded.assumed.is_some_and(|assumed| assumed != ranks) {
        loaded = load(flang, inputs, &c_objects, Some(ranks))?;
        import(&loaded, &settings.machine, most_ranks)?;
    }
    let Loaded { module, flags, .. } = loaded;
    let network = network.unwrap_or_else(|| Network::default_for(ranks));
    if settings.machine.net.is_none() {
        module.set_attr("phase.network", Attr::string(&network.name()));
    }
    if settings.emit == Some(Stage::ImportHpf) {
        return emitted(module);
    }
    verify(module, "import-hpf")?;

    let phases = spelling(settings.phases);
    for stage in ANALYSES {
        let option = (stage == Stage::Schedule).then_some(("phases", &*phases));
        let pass = stage.pass(&network);
        passes::run(&pass, module, option.as_slice())?;
        if settings.emit == Some(stage) {
            return emitted(module);
        }
        verify(module, &pass)?;
    }
    if settings.fallback == Fallback::Error {
        forbid_fallbacks(module)?;
    }
    let report = Report::of(module)?;
    passes::run("emit-spmd", module, &[])?;
    if settings.emit == Some(Stage::EmitSpmd) {
        return emitted(module);
    }
    verify(module, "emit-spmd")?;
    Ok(Continue(Compiled {
        module,
        report,
        c_objects,
        flags,
    }))
}

/// Runs `import-hpf`, and gives the number of ranks.
fn import(loaded: &Loaded, machine: &Machine, most: u32) -> Result<u32> {
    let module = loaded.module;
    if let Some(net) = &machine.net {
        module.set_attr("phase.network", Attr::string(net));
    }
    let text = loaded.ranks.map(|ranks| ranks.to_string());
    let option = text.as_deref().map(|text| ("ranks", text));
    passes::run("import-hpf", module, option.as_slice())?;
    let ranks = module
        .integer("hpf.ranks")
        .context("import-hpf set no hpf.ranks")?;
    let allowed = u32::try_from(ranks).ok().filter(|&ranks| ranks <= most);
    allowed.with_context(|| format!("{ranks} ranks are too many: this command takes {most}"))
}

/// IR that a pass has broken is our fault, not the user's.
pub(super) fn internal(stage: &str, fault: Diagnostic) -> Diagnostic {
    let message = format!("internal error in {stage}: {}", fault.message);
    fault.location.error(message)
}

fn verify(module: Op, pass: &str) -> Result<(), Diagnostic> {
    let _span = tracing::debug_span!("verify").entered();
    module.verify().map_err(|fault| internal(pass, fault))
}

fn forbid_fallbacks(module: Op) -> Result<(), Rendered> {
    let is_fallback = |op: &Op| op.is("hpf.remark") && op.text("kind") == Some("fallback");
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
