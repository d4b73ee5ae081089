//! The commands that take a pattern file: `schedule` and `simulate`.

use super::error::{tell, warn};
use super::output::{self, Mode, Outputs};
use super::progress::Meter;
use super::reports::{Dynamic, Reports};
use super::session::Session;
use crate::report::{NamedSchedule, Report, Writer, write_schedules};
use anyhow::{Context, Result};
use ccopt_network::sim::{Baseline, Detail, Trace, USUAL_DEGREES, USUAL_MESSAGES};
use ccopt_network::tdm::Algorithm;
use ccopt_network::{Configuration, Network, Workload, WorkloadPhase, placement};
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
struct Input {
    /// CSV with the columns src,dst[,bytes] and, under a header, phase and repeat; Matrix Market;
    /// or the monitoring files of a run under Open MPI
    #[arg(required = true)]
    pattern: Vec<PathBuf>,
    /// KIND:SHAPE[,key=value…] or a TOML file, as in torus:8x8, crossbar:64 or ocs:64,planes=2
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

/// A pattern on a network.
pub(super) struct Job {
    file: PathBuf,
    network: Network,
    workload: Workload,
    /// What `--place` came to.
    placement: Option<String>,
}

/// The controls to set against the compiled one, and the messages that they carry.
#[derive(Default)]
pub(super) struct Rivals(Vec<Baseline>, Trace);

impl Job {
    pub(super) fn load(files: &[PathBuf], network: Network) -> Result<Self> {
        Ok(Self {
            file: files[0].clone(),
            workload: Workload::load(files, &network)?,
            network,
            placement: None,
        })
    }

    pub(super) fn configure(
        &mut self,
        algorithm: Algorithm,
        place: bool,
    ) -> Result<Vec<Configuration>> {
        let mut configurations = self.configure_on(&self.network, algorithm)?;
        if place {
            let (given, traffic) = (&self.network, self.workload.traffic());
            let mut placed = placement::search(given, given.nodes(), &traffic)?;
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

    fn configure_on(&self, network: &Network, algorithm: Algorithm) -> Result<Vec<Configuration>> {
        let mut meter = Meter::new();
        let configurations = self
            .workload
            .configure(network, algorithm, &mut |phase, step| {
                let label = format_args!("phase {phase}: {}", step.stage);
                meter.show(label, step.done, step.total);
            });
        configurations.with_context(|| format!("cannot schedule {}", self.file.display()))
    }

    /// In picoseconds.
    fn cost(&self, network: &Network, configurations: &[Configuration]) -> Result<f64> {
        let phases = self.workload.phases.iter().zip(configurations);
        let costs = phases.map(|(phase, configuration)| {
            let cost =
                configuration.cost(network, network.nodes(), &[phase.pattern.connections()])?;
            Ok(cost.setup.0 as f64 + cost.body.0 as f64 * phase.repeat as f64)
        });
        costs.sum()
    }

    fn failure(&self) -> String {
        format!("cannot simulate {}", self.file.display())
    }

    /// Refuses what is too much to time, so it comes before the search for schedules. With no
    /// `degrees`, `or_usual` takes the usual ones if that is quick.
    pub(super) fn rivals(&self, degrees: &[u32], or_usual: bool) -> Result<Rivals> {
        let messages = self.workload.messages().with_context(|| self.failure())?;
        let degrees = match degrees {
            [] if or_usual && messages <= USUAL_MESSAGES => &USUAL_DEGREES,
            [] => return Ok(Rivals::default()),
            given => given,
        };
        let trace = self.workload.trace().with_context(|| self.failure())?;
        Ok(Rivals(Baseline::all(&self.network, degrees), trace))
    }

    pub(super) fn simulate(
        &self,
        configurations: Vec<Configuration>,
        Rivals(baselines, trace): Rivals,
        detail: Detail,
    ) -> Result<Report> {
        let (network, workload) = (&self.network, &self.workload);
        let (mut meter, mut done, messages) = (Meter::new(), 0, workload.messages()?);
        let timing = workload.time(network, &configurations, detail, &mut |sent| {
            done += sent;
            meter.show("compiled control", done, messages);
        });
        let timing = timing.with_context(|| self.failure())?;
        let times = baselines.into_iter().map(|baseline| {
            let progress = &mut |arrived| meter.show(baseline, arrived, messages);
            baseline.time(network, network.nodes(), &trace, progress)
        });
        let times = times
            .collect::<Result<_, _>>()
            .with_context(|| self.failure())?;
        let placement = self.placement.clone();
        let mut report =
            Report::of_workload(&self.file, network, workload, configurations, placement);
        report.add_replay(workload, timing, times);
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
        let network = Network::load(&self.net)?;
        self.reports.check_run(&files, &network)?;
        Job::load(&self.pattern, network).inspect(Job::show_warnings)
    }
}

/// One line on how good a phase's schedule is.
fn verdict(network: &Network, phase: &WorkloadPhase, configuration: &Configuration) -> String {
    let (result, bound, optimal) = match configuration {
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
            let result = format!("{packets}degree {}, time {:.2}", ocs.degree, ocs.time);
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
        let rivals = (!reports.files.is_empty()).then(|| job.rivals(&[], reports.has_page()));
        let rivals = rivals.transpose()?;
        let configurations = job.configure(input.algorithm, input.place)?;

        let phases = || job.workload.phases.iter().zip(&configurations);
        let named = phases().map(|(phase, schedule)| NamedSchedule {
            name: phase.name.as_deref(),
            repeat: Some(phase.repeat),
            schedule,
        });
        let json: Writer = Box::new(|to| write_schedules(&job.network, &Vec::from_iter(named), to));
        let mut outputs = Outputs::default();
        match file {
            Some(file) => outputs.add(file, Mode::Data, json),
            None if self.output.is_some() => output::print_with(json)?,
            None => {}
        }
        match rivals.map(|rivals| job.simulate(configurations.clone(), rivals, reports.detail())) {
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
        let _session = Session::start()?;
        let (input, reports) = (&self.input, &self.input.reports);
        let mut job = input.load(None)?;
        let rivals = job.rivals(&self.dynamic.degrees, reports.has_page())?;
        let configurations = job.configure(input.algorithm, input.place)?;
        let report = job.simulate(configurations, rivals, reports.detail())?;
        reports.write(&report, None, Outputs::default())?;
        reports.show(&report.summary());
        Ok(())
    }
}
