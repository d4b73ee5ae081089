//! Takes a program from its files through ccopt's passes, and settles the ranks and the network.

use super::error::Rendered;
use super::flang::Flang;
use super::frontend::{self, Inputs, Loaded};
use crate::ir::{Attr, Diagnostic, Op};
use crate::passes;
use anyhow::{Context, Result, ensure};
use ccopt_directives::Options;
use ccopt_network::{MAX_NODES, Network};
use clap::{Args, ValueEnum, value_parser};
use std::ops::ControlFlow::{self, Break, Continue};

/// The ranks of a program that says nothing about them.
const DEFAULT_RANKS: u32 = 4;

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

impl Stage {
    fn pass(self, network: &Network) -> String {
        match self {
            Self::Schedule if network.ocs().is_some() => "schedule-ocs".to_owned(),
            Self::Schedule => "schedule-tdm".to_owned(),
            _ => self
                .to_possible_value()
                .expect("no stage is hidden")
                .get_name()
                .to_owned(),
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

/// The code of one rank, as HLFIR.
pub(super) struct Compiled {
    pub module: Op,
}

/// Runs every pass. `Break` holds the text that `--emit` asked for.
pub(super) fn compile(
    flang: &Flang,
    inputs: &Inputs,
    settings: &Settings,
) -> Result<ControlFlow<String, Compiled>> {
    let (network, given) = settings.machine.resolve()?;
    let rewrite = |ranks| {
        let options = Options {
            ranks,
            fortran_d: settings.dialect.fortran_d,
            ..flang.source.clone()
        };
        frontend::rewrite(&inputs.fortran, &options)
    };
    let load = |ranks: Option<u32>| {
        // NUMBER_OF_PROCESSORS() in a constant expression needs some value from the start.
        let units = rewrite(ranks).or_else(|_| rewrite(ranks.or(Some(DEFAULT_RANKS))))?;
        frontend::load(flang, &units, &inputs.hlfir)
    };
    let emitted = |module: Op| {
        Ok(Break(if flang.joined("-debug-info-kind=").is_some() {
            module.print_with_locations()
        } else {
            module.to_string()
        }))
    };

    let mut loaded = load(given)?;
    if settings.emit == Some(Stage::Hlfir) {
        return emitted(loaded.keep());
    }
    let ranks = import(&loaded, given, &settings.machine)?;
    if given.is_none() && loaded.depends_on_ranks {
        loaded = load(Some(ranks))?;
        import(&loaded, Some(ranks), &settings.machine)?;
    }
    let module = loaded.keep();
    let network = network.unwrap_or_else(|| Network::default_for(ranks));
    if settings.machine.net.is_none() {
        module.set_attr("phase.network", Attr::string(&network.name()));
    }
    if settings.emit == Some(Stage::ImportHpf) {
        return emitted(module);
    }
    verify(module, "import-hpf")?;

    for stage in ANALYSES.into_iter().chain([Stage::EmitSpmd]) {
        if stage == Stage::EmitSpmd && settings.fallback == Fallback::Error {
            forbid_fallbacks(module)?;
        }
        let pass = stage.pass(&network);
        passes::run(&pass, module, &[])?;
        if settings.emit == Some(stage) {
            return emitted(module);
        }
        verify(module, &pass)?;
    }
    Ok(Continue(Compiled { module }))
}

/// Runs `import-hpf`, and gives the number of ranks.
fn import(loaded: &Loaded, ranks: Option<u32>, machine: &Machine) -> Result<u32> {
    let module = loaded.module;
    if let Some(net) = &machine.net {
        module.set_attr("phase.network", Attr::string(net));
    }
    let text = ranks.map(|ranks| ranks.to_string());
    let option = text.as_deref().map(|text| ("ranks", text));
    passes::run("import-hpf", module, option.as_slice())?;
    let ranks = module
        .integer("hpf.ranks")
        .context("import-hpf set no hpf.ranks")?;
    let allowed = u32::try_from(ranks)
        .ok()
        .filter(|&ranks| ranks <= MAX_NODES);
    allowed
        .with_context(|| format!("the program asks for {ranks} ranks, and the most is {MAX_NODES}"))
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
