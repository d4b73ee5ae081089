//! The commands that take a pattern file or a training step: `schedule` and `simulate`.

use super::error::{tell, warn};
use super::flang::Flang;
use super::mpi_program::{self, Recording};
use super::output::{self, Mode, Outputs};
use super::progress::Meter;
use super::reports::{Dynamic, Reports};
use super::session::Session;
use super::settings::{Machine, Settings, Tuning};
use crate::report::{NamedSchedule, Report, Writer, write_schedules};
use anyhow::{Context, Result, anyhow, ensure};
use ccopt_network::sim::{Detail, Step, Timer};
use ccopt_network::tdm::Algorithm;
use ccopt_network::workload::{self, Workload};
use ccopt_network::{
    Configuration, MAX_NODES, Network, PatternFile, Picoseconds, Speed, placement,
};
use ccopt_runtime::{Phase, Program, Replay, Request, Site};
use clap::Args;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Args)]
struct Input {
    /// CSV with the columns src,dst[,bytes] and, under a header, phase, repeat and compute; Matrix
    /// Market; the monitoring files of a run under Open MPI; compiled XLA HLO (.hlo, .hlo.txt); a Chakra
    /// trace (.et); a description of a model (.toml); or, for `simulate`, the directory of an MPI trace
    #[arg(required = true)]
    pattern: Vec<PathBuf>,
    /// KIND:SHAPE[,key=value…] or a TOML file, as in torus:8x8, fattree:64 or ocs:64,planes=2. A kind
    /// with no shape is made to fit the ranks
    #[arg(long)]
    net: String,
    /// The scheduler: best, or the baselines first-fit and colouring
    #[arg(long, default_value_t)]
    algorithm: Algorithm,
    /// Put ranks that exchange much on nodes that are close together
    #[arg(long)]
    place: bool,
    #[command(flatten)]
    reports: Reports,
}

#[derive(Args)]
pub(super) struct Schedule {
    #[command(flatten)]
    input: Input,
    /// Write the circuits as JSON; - is standard output
    #[arg(short, long, value_name = "FILE.json")]
    output: Option<PathBuf>,
}

#[derive(Args)]
pub(super) struct Simulate {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    dynamic: Dynamic,
}

/// A workload on a network.
pub(super) struct Job {
    file: PathBuf,
    network: Network,
    workload: Workload,
    /// What `--place` came to.
    placement: Option<String>,
}

fn title(file: &Path) -> String {
    file.file_name().unwrap_or_default().display().to_string()
}

/// The number of ranks that a workload names.
pub(super) fn ranks_of(files: &[PathBuf]) -> Result<u32> {
    Ok(match ccopt_training::Format::of(&files[0]) {
        Some(format) => format.load(&files[0], Speed::default())?.ranks,
        None => load(files, &Network::load(&format!("crossbar:{MAX_NODES}"))?)?.ranks,
    })
}

pub(super) fn load(files: &[PathBuf], network: &Network) -> Result<Workload> {
    let (first, title) = (&files[0], title(&files[0]));
    let Some(format) = ccopt_training::Format::of(first) else {
        return Ok(PatternFile::load(files, network)?.into_workload(&title));
    };
    let trace = |file| ccopt_training::chakra::file_of(file, 0);
    let is_one = files.iter().all(|own| {
        own == first || format == ccopt_training::Format::Chakra && trace(own) == trace(first)
    });
    ensure!(
        is_one,
        "{title} is a whole workload, and takes no other file"
    );
    Ok(format
        .load(first, network.speed())?
        .workload(network, &title)?)
}

impl Job {
    pub(super) fn load(files: &[PathBuf], network: Network) -> Result<Self> {
        Ok(Self {
            file: files[0].clone(),
            workload: load(files, &network)?,
            network,
            placement: None,
        })
    }

    pub(super) fn configure(
        &mut self,
        algorithm: Algorithm,
        place: bool,
    ) -> Result<Vec<Arc<Configuration>>> {
        let mut configurations = self.configure_on(&self.network, algorithm)?;
        if place {
            let (given, traffic) = (&self.network, Step::traffic(&self.workload.steps));
            let mut placed = placement::search(given, given.hosts(), &traffic)?;
            if let Some(network) = &placed {
                let other = self.configure_on(network, algorithm)?;
                if self.cost(network, &other)? <= self.cost(given, &configurations)? {
                    configurations = other;
                } else {
                    placed = None;
                }
            }
            self.placement = Some(placement::outcome(given, placed.as_ref(), &traffic));
            if let Some(network) = placed {
                self.network = network;
            }
        }
        Ok(configurations)
    }

    fn configure_on(
        &self,
        network: &Network,
        algorithm: Algorithm,
    ) -> Result<Vec<Arc<Configuration>>> {
        let mut meter = Meter::new();
        let configurations = self
            .workload
            .configure(network, algorithm, &mut |phase, step| {
                let label = format_args!("phase {phase}: {}", step.stage);
                meter.show(label, step.done, step.total);
            });
        configurations.with_context(|| format!("cannot schedule {}", self.file.display()))
    }

    fn cost(
        &self,
        network: &Network,
        configurations: &[Arc<Configuration>],
    ) -> Result<Picoseconds> {
        let mut timer = Timer::new(network, network.hosts(), Detail::Totals);
        timer.play(&Step::configured(&self.workload.steps, configurations))?;
        Ok(timer.elapsed()?)
    }

    fn failure(&self) -> String {
        format!("cannot simulate {}", self.file.display())
    }

    /// Refuses what is too much to time, so it comes before the search for schedules.
    pub(super) fn admit(&self) -> Result<()> {
        self.workload.admit().with_context(|| self.failure())
    }

    pub(super) fn simulate(
        &self,
        configurations: Vec<Arc<Configuration>>,
        request: Request,
    ) -> Result<Report> {
        let (network, workload) = (&self.network, &self.workload);
        let phase = Phase {
            location: String::new(),
            connections: Default::default(),
            schedule: None,
        };
        let program = Program {
            ranks: network.hosts(),
            network: network.clone(),
            sites: vec![
                Site {
                    location: String::new()
                };
                workload.sites.len()
            ],
            phases: vec![phase; workload.phases.len()],
            profile: false,
        };
        let (steps, mut computes) = (Step::configured(&workload.steps, &configurations), false);
        Step::each(&steps, 1, &mut |step, _| {
            computes |= matches!(step, Step::Compute(_))
        });
        let (mut replay, mut meter) = (
            Replay::new(
                &program,
                &Request {
                    computes: computes && request.computes,
                    ..request
                },
            ),
            Meter::new(),
        );
        let run = replay
            .play(&steps)
            .and_then(|()| replay.finish(&mut |what, done, all| meter.show(what, done, all)));
        let run = run
            .map_err(|cause| anyhow!("{cause}"))
            .with_context(|| self.failure())?;
        let mut report = Report::of_workload(
            title(&self.file),
            network,
            workload,
            (configurations, steps),
            self.placement.clone(),
        );
        report.add_run(run);
        Ok(report)
    }

    pub(super) fn show_warnings(&self) {
        self.workload.warnings.iter().for_each(warn);
    }
}

impl Input {
    /// Also refuses reports and an `output` that cannot be written.
    fn load(&self, output: Option<&PathBuf>) -> Result<Job> {
        let files = [&self.pattern[..], &[self.net.clone().into()]].concat();
        output.map_or(Ok(()), |output| output::check(output, &files))?;
        let ranks = Network::is_shapeless(&self.net)
            .then(|| ranks_of(&self.pattern))
            .transpose()?;
        let network = Network::load(&Network::fitted(&self.net, ranks.unwrap_or(1))?)?;
        self.reports.check_run(&files, &network)?;
        Job::load(&self.pattern, network).inspect(Job::show_warnings)
    }
}

/// One line on how good a phase's schedule is.
fn verdict(network: &Network, phase: &workload::Phase, configuration: &Configuration) -> String {
    let (result, bound, optimal) = match configuration {
        Configuration::Packet(packet) => (
            "packets need no circuits".to_owned(),
            format!("{:.2}", packet.time_bound),
            false,
        ),
        Configuration::Tdm(tdm) => {
            let rounds = match tdm.rounds() {
                0 | 1 => String::new(),
                rounds => format!(" in {rounds} rounds"),
            };
            let result = format!("degree {}{rounds}", tdm.degree);
            (result, tdm.lower_bound.to_string(), tdm.optimal)
        }
        Configuration::Ocs(ocs) => {
            let packets = match ocs.packet_switched.len() {
                0 => String::new(),
                packets => format!("{packets} as packets, "),
            };
            let route = match ocs.stages() {
                _ if ocs.forwarding.is_empty() => String::new(),
                1 => "forwarded, ".to_owned(),
                stages => format!("{stages} stages, "),
            };
            let result = format!(
                "{packets}{route}degree {}, time {:.2}",
                ocs.degree, ocs.time
            );
            (result, format!("{:.2}", ocs.time_bound), ocs.optimal)
        }
    };
    let name = phase.name.as_ref().map(|name| format!("phase {name:?}: "));
    let connections = phase.pattern.len();
    format!(
        "{}{connections} connection{} on {}: {result}, lower bound {bound}{}\n",
        name.unwrap_or_default(),
        if connections == 1 { "" } else { "s" },
        network.name(),
        if optimal { ", proved optimal" } else { "" },
    )
}

impl Schedule {
    pub(super) fn execute(self) -> Result<()> {
        let _session = Session::start()?;
        let (input, reports) = (&self.input, &self.input.reports);
        let file = self.output.as_ref().filter(|&output| output != "-");
        let mut job = input.load(file)?;
        let is_timed = !reports.files.is_empty();
        is_timed.then(|| job.admit()).transpose()?;
        let configurations = job.configure(input.algorithm, input.place)?;

        let phases = || job.workload.phases.iter().zip(&configurations);
        let named = phases().map(|(phase, schedule)| NamedSchedule {
            name: phase.name.as_deref(),
            repeat: phase.repeat,
            schedule,
        });
        let json: Writer =
            Box::new(|to| write_schedules(&job.network, &Vec::from_iter(named), None, to));
        let mut outputs = Outputs::default();
        match file {
            Some(file) => outputs.add(file, Mode::Data, json),
            None if self.output.is_some() => output::print_with(json)?,
            None => {}
        }
        match is_timed
            .then(|| job.simulate(configurations.clone(), reports.request(&Dynamic::default())))
        {
            Some(report) => reports.write(&report?, None, outputs)?,
            None => outputs.write()?,
        }
        if !reports.quiet {
            (job.placement.iter()).for_each(|outcome| tell(&format!("placement: {outcome}\n")));
            phases().for_each(|(phase, schedule)| tell(&verdict(&job.network, phase, schedule)));
        }
        Ok(())
    }
}

impl Simulate {
    pub(super) fn execute(self) -> Result<()> {
        let session = Session::start()?;
        let (input, reports) = (&self.input, &self.input.reports);
        let request = reports.request(&self.dynamic);
        let report = match &input.pattern[..] {
            [directory] if directory.is_dir() && mpi_program::is_whole(directory) => {
                let machine = Machine {
                    ranks: None,
                    net: Some(input.net.clone()),
                };
                reports.check_run(&input.pattern, &machine.resolve()?.0.expect("it is given"))?;
                let (flang, settings) = (
                    Flang::new(&session, Default::default())?,
                    Settings::simulated(machine, Tuning::placing(input.place)),
                );
                Recording::read(&flang, directory, None, &settings)?
                    .report(&flang, &settings, &request)?
            }
            _ => {
                let mut job = input.load(None)?;
                job.admit()?;
                let configurations = job.configure(input.algorithm, input.place)?;
                job.simulate(configurations, request)?
            }
        };
        reports.write(&report, None, Outputs::default())?;
        reports.show(&report.summary());
        Ok(())
    }
}
