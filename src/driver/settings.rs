//! The options that say how a program is compiled.

use super::mpi::{Launcher, Mpi};
use crate::passes::definitions::{SCHEDULE_OCS, SCHEDULE_TDM};
use crate::passes::{BLOCKS, pipeline};
use anyhow::{Result, ensure};
use ccopt_network::{MAX_NODES, Network};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, FromArgMatches, ValueEnum, value_parser};

/// The stages of `--emit` before and after the passes.
pub(super) const HLFIR: &str = "hlfir";
pub(super) const LLVM: &str = "llvm";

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
    /// fattree:64 or ocs:64. A kind with no shape is made to fit the ranks [default: torus]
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
    /// What a program reads into a variable, for `analyze` and for MPI programs. An MPI program takes a
    /// list for successive reads. May be repeated
    #[arg(long = "value", value_name = "NAME=N,…", value_parser = given)]
    pub values: Vec<Given>,
    /// Procedures of an MPI program that have no source here, send nothing, and assign only their arguments. A name
    /// may end in *, as in nc_*
    #[arg(long, value_name = "NAME,…", value_delimiter = ',')]
    pub local: Vec<String>,
    /// Choose mappings for the arrays that have none, and print them as directives
    #[arg(long)]
    pub auto: bool,
    /// Run the serial program on each rank, and stop where an INDEPENDENT loop is not
    #[arg(long, conflicts_with = "auto")]
    pub check: bool,
    /// Give sums of reals the same bits on any number of ranks, and under any mapping
    #[arg(long)]
    reproducible: bool,
    /// The bytes of cache that a rank has, for which time loops are tiled [default: 2097152]
    #[arg(long, value_name = "BYTES", value_parser = value_parser!(i64).range(1..1 << 40))]
    cache: Option<i64>,
    /// How loops get the elements of other ranks
    #[arg(long, value_enum, default_value_t = Comm::Auto)]
    pub comm: Comm,
    /// The size of a block of shared memory [default: 128]
    #[arg(long, value_name = "BYTES", value_parser = BLOCKS)]
    pub block: Option<String>,
    /// Leave out these passes. `all` is every one but forward-scalars and drop-dead-stores
    #[arg(long, value_name = "PASS,…", value_delimiter = ',', value_parser = PossibleValuesParser::new(pipeline::switches()))]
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
    /// What carries the messages [default: sim, and mpi for an MPI program with --mpicc or --mpirun]
    #[arg(long, value_enum)]
    backend: Option<Backend>,
    #[command(flatten)]
    pub tuning: Tuning,
    #[command(flatten)]
    pub mpi: Mpi,
    /// Print the IR after a stage, and stop. With -g it has source locations
    #[arg(long, value_name = "STAGE", value_parser = stages())]
    pub emit: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Backend {
    /// A simulated network. An HPF program has a process for each rank, and an MPI program has virtual ranks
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

/// What `--emit` takes. Whichever scheduler runs, `schedule` stops after both.
fn stages() -> impl TypedValueParser<Value = &'static str> {
    let schedulers = [SCHEDULE_TDM.name, SCHEDULE_OCS.name];
    let all = || [HLFIR].into_iter().chain(pipeline::stages()).chain([LLVM]);
    let shown = |name| match schedulers.contains(&name) {
        true => PossibleValue::new("schedule").aliases(schedulers),
        false => PossibleValue::new(name),
    };
    let names = all().filter(|&name| name != SCHEDULE_TDM.name).map(shown);
    PossibleValuesParser::new(names).map(move |given| {
        let stage = all().find(|&name| name == given && name != SCHEDULE_TDM.name);
        stage.unwrap_or(SCHEDULE_OCS.name)
    })
}

/// A value as the command line spells it.
fn spelling(value: impl ValueEnum) -> String {
    let value = value.to_possible_value().expect("no value is hidden");
    value.get_name().to_owned()
}

impl Machine {
    /// A number of nodes that every kind of network can have.
    pub(super) const ANY_SIZE: u32 = 16;

    /// The network and the ranks, as far as the command line gives them.
    pub(super) fn resolve(&self) -> Result<(Option<Network>, Option<u32>)> {
        let fitted = |spec: &str| {
            Network::load(&Network::fitted(
                spec,
                self.ranks.unwrap_or(Self::ANY_SIZE),
            )?)
        };
        let network = self.net.as_deref().map(fitted).transpose()?;
        // A kind without a shape waits for the ranks. It has been read, so that its faults show now.
        let waits = self.ranks.is_none() && self.net.as_deref().is_some_and(Network::is_shapeless);
        if waits {
            return Ok((network, None));
        }
        if let Some((network, ranks)) = network.as_ref().zip(self.ranks) {
            let (name, nodes) = (network.name(), network.hosts());
            ensure!(
                ranks <= nodes,
                "{ranks} ranks do not fit on {name}, which has {nodes} nodes"
            );
        }
        let ranks = self.ranks.or(network.as_ref().map(Network::hosts));
        Ok((network, ranks))
    }
}

impl Tuning {
    /// The defaults, but for `--place`.
    pub(super) fn placing(place: bool) -> Self {
        let matches = Self::augment_args(clap::Command::new("ccopt")).get_matches_from(["ccopt"]);
        Self {
            place,
            ..Self::from_arg_matches(&matches).expect("each option has a default")
        }
    }
}

impl Settings {
    pub(super) fn simulated(machine: Machine, tuning: Tuning) -> Self {
        Self {
            machine,
            backend: None,
            tuning,
            mpi: Mpi::default(),
            emit: None,
        }
    }

    pub(super) fn over_mpi(&self) -> Option<&Mpi> {
        (self.backend == Some(Backend::Mpi)).then_some(&self.mpi)
    }

    /// Whether an MPI program is to run on virtual ranks, if the command line says.
    pub(super) fn has_virtual_ranks(&self, launcher: &Launcher) -> Option<bool> {
        let names_mpi = self.mpi.mpicc.is_some() || launcher.mpirun.is_some();
        self.backend
            .map(|own| own == Backend::Sim)
            .or(names_mpi.then_some(false))
    }

    pub(super) fn emits(&self, stage: &str) -> bool {
        self.emit == Some(stage)
    }

    /// The options of the passes. `phases` holds unless the command line chooses.
    pub(super) fn options(&self, phases: Phases) -> Vec<(&'static str, String)> {
        let tuning = &self.tuning;
        let mut options = vec![
            ("check", tuning.check.to_string()),
            ("auto", tuning.auto.to_string()),
            ("place", tuning.place.to_string()),
            ("reproducible", tuning.reproducible.to_string()),
            ("disable", tuning.disable.join(",")),
            ("comm", spelling(tuning.comm)),
            ("phases", spelling(tuning.phases.unwrap_or(phases))),
        ];
        options.extend(tuning.block.clone().map(|bytes| ("block", bytes)));
        options.extend(tuning.cache.map(|bytes| ("cache", bytes.to_string())));
        options.extend(self.emit.map(|stage| ("until", stage.to_owned())));
        options
    }
}
