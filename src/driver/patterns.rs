//! The commands that take a pattern file: `schedule` and `simulate`.

use super::error::tell;
use super::progress::Meter;
use super::reports::{Dynamic, Reports};
use super::session::{self, Mode, Session};
use crate::report::Report;
use anyhow::{Context, Result};
use ccopt_network::sim::Baseline;
use ccopt_network::tdm::Algorithm;
use ccopt_network::{Configuration, Network, Workload, WorkloadPhase};
use clap::Args;
use serde::Serialize;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(Args)]
struct Input {
    /// CSV with the columns src,dst[,bytes] and, under a header, phase and repeat; or Matrix Market
    pattern: PathBuf,
    /// KIND:SHAPE[,key=value…] or a TOML file, as in torus:8x8, crossbar:64 or ocs:64,planes=2
    #[arg(long)]
    net: String,
    /// The scheduler: best, or the baselines first-fit and colouring
    #[arg(long, default_value_t)]
    algorithm: Algorithm,
}

#[derive(Args)]
pub(super) struct Schedule {
    #[command(flatten)]
    input: Input,
    /// Write the circuits as JSON; - is standard output
    #[arg(short, long, value_name = "FILE.json")]
    output: Option<PathBuf>,
    /// Show no summary
    #[arg(short, long)]
    quiet: bool,
}

#[derive(Args)]
pub(super) struct Simulate {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    reports: Reports,
    #[command(flatten)]
    dynamic: Dynamic,
}

impl Input {
    /// What no output may replace.
    fn files(&self) -> [PathBuf; 2] {
        [self.pattern.clone(), self.net.clone().into()]
    }

    fn load(&self) -> Result<(Network, Workload)> {
        let network = Network::load(&self.net)?;
        let workload = Workload::load(&self.pattern, &network)?;
        for warning in &workload.warnings {
            tell(&format!("warning: {warning}\n"));
        }
        Ok((network, workload))
    }

    fn configure(&self, network: &Network, workload: &Workload) -> Result<Vec<Configuration>> {
        let mut meter = Meter::new();
        let configurations = workload.configure(network, self.algorithm, &mut |phase, step| {
            let label = format_args!("phase {phase}: {}", step.stage);
            meter.show(label, step.done, step.total);
        });
        configurations.with_context(|| format!("cannot schedule {}", self.pattern.display()))
    }
}

/// The JSON of a file that has several phases. Its degree and bound are the greatest of theirs.
#[derive(Serialize)]
struct Phases<'a> {
    format: u32,
    network: String,
    degree: Option<u32>,
    lower_bound: Option<u32>,
    phases: Vec<Phase<'a>>,
}

#[derive(Serialize)]
struct Phase<'a> {
    name: Option<&'a str>,
    repeat: u64,
    #[serde(flatten)]
    schedule: &'a Configuration,
}

fn write_json(
    output: &mut dyn Write,
    network: &Network,
    workload: &Workload,
    configurations: &[Configuration],
) -> io::Result<()> {
    let mut output = BufWriter::new(output);
    if let [only] = configurations {
        serde_json::to_writer(&mut output, only)?;
    } else {
        let phases = workload.phases.iter().zip(configurations);
        let phases = phases.map(|(phase, schedule)| Phase {
            name: phase.name.as_deref(),
            repeat: phase.repeat,
            schedule,
        });
        let all = Phases {
            format: 1,
            network: network.name(),
            degree: configurations.iter().map(Configuration::degree).max(),
            lower_bound: configurations.iter().map(Configuration::lower_bound).max(),
            phases: phases.collect(),
        };
        serde_json::to_writer(&mut output, &all)?;
    }
    writeln!(output)?;
    output.flush()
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
    pub(super) fn execute(self) -> Result<ExitCode> {
        let _session = Session::start()?;
        let file = self.output.as_ref().filter(|&output| output != "-");
        if let Some(file) = file {
            session::check_output(file, &self.input.files())?;
        }
        let (network, workload) = self.input.load()?;
        let configurations = self.input.configure(&network, &workload)?;
        let json = |to: &mut dyn Write| write_json(to, &network, &workload, &configurations);
        if let Some(file) = file {
            session::replace_with(file, Mode::Data, json)?;
        } else if self.output.is_some()
            && let Err(error) = json(&mut io::stdout())
            && error.kind() != io::ErrorKind::BrokenPipe
        {
            return Err(error).context("cannot write to standard output");
        }
        if !self.quiet {
            for (phase, configuration) in workload.phases.iter().zip(&configurations) {
                tell(&verdict(&network, phase, configuration));
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Simulate {
    pub(super) fn execute(self) -> Result<ExitCode> {
        let _session = Session::start()?;
        self.reports.check(&self.input.files())?;
        let report = self.simulate()?;
        self.reports.write(&report)?;
        self.reports.show(&report.summary());
        Ok(ExitCode::SUCCESS)
    }

    fn simulate(&self) -> Result<Report> {
        let (network, workload) = self.input.load()?;
        let file = &self.input.pattern;
        let failure = || format!("cannot simulate {}", file.display());
        // What is past a limit is refused before the search for schedules.
        let messages = workload.messages().with_context(failure)?;
        let baselines = Baseline::all(&network, &self.dynamic.degrees);
        let trace = (!baselines.is_empty()).then(|| workload.trace());
        let trace = trace.transpose().with_context(failure)?.unwrap_or_default();

        let configurations = self.input.configure(&network, &workload)?;
        let (mut meter, mut done) = (Meter::new(), 0);
        let timing = workload.time(&network, &configurations, &mut |sent| {
            done += sent;
            meter.show("compiled control", done, messages);
        });
        let timing = timing.with_context(failure)?;
        let times = baselines.into_iter().map(|baseline| {
            let progress = &mut |arrived| meter.show(baseline, arrived, messages);
            baseline.time(&network, network.nodes(), &trace, progress)
        });
        let times = times.collect::<Result<_, _>>().with_context(failure)?;
        let mut report = Report::of_workload(file, &network, &workload, &configurations);
        report.add_replay(&workload, timing, times);
        Ok(report)
    }
}
