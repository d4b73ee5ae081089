//! The options that say how a program is compiled.

use super::mpi::Mpi;
use crate::passes::BLOCKS;
use anyhow::{Result, ensure};
use ccopt_network::{MAX_NODES, Network};
use clap::builder::PossibleValuesParser;
use clap::{Args, ValueEnum, value_parser};

/// For `--disable`: every optimisation.
const ALL: &str = "all";

/// How the source is read.
#[derive(Args, Clone)]
pub(super) struct Dialect {
    /// Also read Fortran D's directives, which have no sentinel
    #[arg(long)]
    pub fortran_d: bool,
}

/// What the program is compiled for.
#[derive(Args, Clone)]
pub(super) struct Machine {
    /// The number of ranks [default: the network's nodes, else the largest PROCESSORS, else 4]
    #[arg(short = 'n', long, allow_negative_numbers = true,
          value_parser = value_parser!(u32).range(1..=i64::from(MAX_NODES)))]
    pub ranks: Option<u32>,
    /// KIND:SHAPE[,key=value…] or a TOML file, as in torus:8x8, mesh:4x4x4, hypercube:6,
    /// crossbar:64 or ocs:64 [default: the squarest 2-D torus]
    #[arg(long, value_name = "NET")]
    pub net: Option<String>,
}

/// What holds for any machine.
#[derive(Args, Clone)]
pub(super) struct Tuning {
    /// What to do about a statement that can only run in serial order, or an array that cannot be mapped
    #[arg(long, value_enum, default_value_t = Fallback::Remark)]
    pub fallback: Fallback,
    /// How the program is cut into phases [default: cost, and loops for an MPI program]
    #[arg(long, value_enum)]
    pub phases: Option<Phases>,
    /// What an MPI program reads into a variable, or a list for successive reads. May be repeated
    #[arg(long = "value", value_name = "NAME=N,…", value_parser = given)]
    pub values: Vec<Given>,
    /// Choose mappings for the arrays that have none, and print them as directives
    #[arg(long)]
    pub auto: bool,
    /// Run the serial program on each rank, and stop where an INDEPENDENT loop is not
    #[arg(long, conflicts_with = "auto")]
    pub check: bool,
    /// How loops get the elements of other ranks
    #[arg(long, value_enum, default_value_t = Comm::Auto)]
    pub comm: Comm,
    /// The size of a block of shared memory [default: 128]
    #[arg(long, value_name = "BYTES", value_parser = BLOCKS)]
    pub block: Option<String>,
    /// Leave out these optimisations
    #[arg(long, value_name = "PASS,…", value_delimiter = ',', value_parser = switches())]
    disable: Vec<String>,
    /// Put ranks that exchange much on nodes that are close together
    #[arg(long)]
    pub place: bool,
    #[command(flatten)]
    pub dialect: Dialect,
}

#[derive(Args)]
pub(super) struct Settings {
    #[command(flatten)]
    pub machine: Machine,
    /// What carries the messages
    #[arg(long, value_enum, default_value_t = Backend::Sim)]
    backend: Backend,
    #[command(flatten)]
    pub tuning: Tuning,
    #[command(flatten)]
    pub mpi: Mpi,
    /// Print the IR after a stage, and stop. With -g it has source locations
    #[arg(long, value_enum, value_name = "STAGE")]
    pub emit: Option<Stage>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Backend {
    /// A simulated network, with a process for each rank
    Sim,
    /// The MPI of --mpicc. Built without -n, the program takes any number of ranks
    Mpi,
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Phases {
    /// Weigh reconfigurations against longer frames
    Cost,
    /// Fill each phase as far as the network allows
    Greedy,
    /// Give each outermost loop a phase, and merge those that are alike
    Loops,
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Comm {
    /// Compiled messages where they can, else an inspector, else shared memory
    Auto,
    /// Fine-grain shared memory
    Dsm,
}

#[derive(Clone)]
pub(super) struct Given {
    pub name: String,
    pub numbers: Vec<f64>,
}

fn given(text: &str) -> Result<Given, String> {
    let (name, list) = text.split_once('=').ok_or("expected NAME=N, as in nx=64")?;
    let number = |word: &str| match word.trim().trim_matches('.').to_lowercase().as_str() {
        "t" | "true" => Ok(1.0),
        "f" | "false" => Ok(0.0),
        _ => (word
            .trim()
            .replace(['d', 'D'], "e")
            .parse()
            .ok()
            .filter(|own: &f64| own.is_finite()))
        .ok_or(format!("`{word}` is not a number")),
    };
    Ok(Given {
        name: name.trim().to_owned(),
        numbers: list.split(',').map(number).collect::<Result<_, _>>()?,
    })
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Fallback {
    Remark,
    Error,
}

/// In the order in which they run.
#[derive(Clone, Copy, PartialEq, PartialOrd, ValueEnum)]
pub(super) enum Stage {
    Hlfir,
    CheckIndependent,
    ChooseMappings,
    ImportHpf,
    Interchange,
    OffsetArrays,
    Relocate,
    Fuse,
    Contract,
    SwapCopies,
    Parallelize,
    DeriveScd,
    Recognise,
    Hoist,
    DropRedundant,
    Combine,
    Corners,
    Pipeline,
    Strips,
    Interleave,
    Overlap,
    SplitLoops,
    RootIo,
    LowerScd,
    PlaceRanks,
    #[value(aliases = ["schedule-tdm", "schedule-ocs"])]
    Schedule,
    EmitSpmd,
    Llvm,
}

/// A value as the command line spells it.
pub(super) fn spelling(value: impl ValueEnum) -> String {
    let value = value.to_possible_value().expect("no value is hidden");
    value.get_name().to_owned()
}

impl Stage {
    pub(super) fn is_optimisation(self) -> bool {
        (Self::Interchange..=Self::SwapCopies).contains(&self)
            || (Self::Recognise..=Self::SplitLoops).contains(&self)
    }

    pub(super) fn pass(self, network: &Network) -> String {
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

/// What `--disable` takes.
fn switches() -> PossibleValuesParser {
    let passes = Stage::value_variants()
        .iter()
        .filter(|stage| stage.is_optimisation());
    let names = passes.filter_map(ValueEnum::to_possible_value);
    PossibleValuesParser::new(names.chain([ALL.into()]))
}

impl Settings {
    pub(super) fn simulated(machine: Machine, tuning: Tuning) -> Self {
        Self {
            machine,
            backend: Backend::Sim,
            tuning,
            mpi: Mpi::default(),
            emit: None,
        }
    }

    pub(super) fn over_mpi(&self) -> Option<&Mpi> {
        (self.backend == Backend::Mpi).then_some(&self.mpi)
    }

    /// Whether the pass of a stage runs.
    pub(super) fn runs(&self, stage: Stage) -> bool {
        let names = |name: &String| name == ALL || *name == spelling(stage);
        match stage {
            Stage::CheckIndependent => self.tuning.check,
            Stage::ChooseMappings => self.tuning.auto,
            Stage::PlaceRanks => self.tuning.place,
            Stage::Schedule => self.backend == Backend::Sim,
            _ => !stage.is_optimisation() || !self.tuning.disable.iter().any(names),
        }
    }
}
