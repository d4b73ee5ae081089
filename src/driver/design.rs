//! `ccopt design`: the best plan for a workload on an OCS, beside a fat-tree and a torus with the same ports.

use super::compiled::Goal;
use super::error::warn;
use super::flags::Flags;
use super::flang::Flang;
use super::frontend::{Inputs, is_program};
use super::mpi_program::{self, Recorder, Recording};
use super::output::{self, Mode, Outputs};
use super::patterns::{Job, ranks_of};
use super::pipeline;
use super::progress::Meter;
use super::reports::Reports;
use super::session::Session;
use super::settings::{Machine, Settings, Tuning};
use crate::report::{self, Prices, Report};
use anyhow::{Context, Result, ensure};
use ccopt_network::{MAX_NODES, Network, Picoseconds, Rate};
use ccopt_runtime::Request;
use clap::{Args, value_parser};
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Stdio;

/// The keys that the three fabrics share.
const SHARED: [&str; 5] = ["latency", "flops", "memory", "domain", "domain_rate"];
/// The page plots the time at these, and at the values that were given.
const RECONFIGS: [u64; 5] = [
    1_000_000,
    10_000_000,
    100_000_000,
    1_000_000_000,
    25_000_000_000,
];

#[derive(Args)]
pub(super) struct Design {
    /// A pattern file, compiled XLA HLO, a Chakra trace, a description of a model, the files of a program, or the executable
    /// or the trace of an MPI program
    #[arg(required = true, value_name = "WORKLOAD")]
    files: Vec<PathBuf>,
    /// The ports of a node
    #[arg(long, value_parser = value_parser!(u32).range(1..=128))]
    ports: u32,
    /// The rate of one port
    #[arg(long, default_value = "100Gbps")]
    rate: Rate,
    /// The time to move a circuit [default: 10us, or that of a preset]
    #[arg(long)]
    reconfig: Option<Picoseconds>,
    /// More keys of the networks, as in flops=400T,domain=8,rails=8,duplex=true. May be repeated
    #[arg(long, value_name = "KEY=VALUE,…", value_delimiter = ',')]
    with: Vec<String>,
    /// The number of nodes [default: the ranks of the workload; a program needs it]
    #[arg(short = 'n', long, value_parser = value_parser!(u32).range(1..=i64::from(MAX_NODES)))]
    ranks: Option<u32>,
    /// The ports of a packet switch, for counting those of the fat-tree
    #[arg(long, default_value_t = 64, value_parser = value_parser!(u32).range(4..))]
    radix: u32,
    /// What one of each part costs: port, transceiver, ocs-port and packet-port
    #[arg(long, value_name = "PART=PRICE,…")]
    prices: Option<Prices>,
    /// Write the switch program as JSON; - is standard output
    #[arg(short, long, value_name = "FILE.json")]
    output: Option<PathBuf>,
    #[command(flatten)]
    tuning: Tuning,
    #[command(flatten)]
    reports: Reports,
    /// The arguments of an MPI program, which is run once
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<OsString>,
}

/// What is being timed, on networks of so many nodes.
struct Subject<'a> {
    design: &'a Design,
    flang: Option<Flang<'a>>,
    /// Of an MPI program.
    recording: Option<Recording>,
    ranks: u32,
}

fn key(setting: &str) -> String {
    setting
        .split('=')
        .next()
        .unwrap_or_default()
        .trim()
        .to_ascii_lowercase()
}

impl Subject<'_> {
    /// The OCS, the fat-tree and the torus.
    fn networks(&self, ports: u32, reconfig: Option<Picoseconds>) -> Result<[String; 3]> {
        let Design { rate, with, .. } = self.design;
        let keys = |is_wanted: &dyn Fn(&str) -> bool| {
            String::from_iter(
                with.iter()
                    .filter(|own| is_wanted(&key(own)))
                    .map(|own| format!(",{}", own.trim())),
            )
        };
        let (shared, reconfig) = (
            keys(&|key| SHARED.contains(&key)),
            reconfig.map(|own| format!(",reconfig={own}")),
        );
        let forward = if keys(&|key| key == "forward").is_empty() {
            ",forward=true"
        } else {
            ""
        };
        let specs = [
            format!(
                "ocs,planes={ports},rate={rate}{}{forward}{}",
                reconfig.unwrap_or_default(),
                keys(&|_| true)
            ),
            format!("fattree,ports={ports},rate={rate}{shared}"),
            // Too few ports for two dimensions make a ring.
            format!(
                "torus{},ports={ports},rate={rate},switching=packet{shared}",
                if ports < 4 {
                    format!(":{}", self.ranks)
                } else {
                    String::new()
                }
            ),
        ];
        let [ocs, tree, torus] = specs.map(|own| Network::fitted(&own, self.ranks));
        Ok([ocs?, tree?, torus?])
    }

    fn report(&self, net: &str, warns: bool) -> Result<Report> {
        let Design { files, tuning, .. } = self.design;
        let Some(flang) = &self.flang else {
            let mut job = Job::load(files, Network::load(net)?)?;
            warns.then(|| job.show_warnings());
            job.admit()?;
            let configurations = job.configure(Default::default(), tuning.place)?;
            return job.simulate(configurations, Request::default());
        };
        let settings = Settings::simulated(
            Machine {
                ranks: Some(self.ranks),
                net: Some(net.into()),
            },
            tuning.clone(),
        );
        if let Some(recording) = &self.recording {
            return recording.report(flang, &settings, &Request::default());
        }
        let compiled = pipeline::compile(
            flang,
            &Inputs::sort(files)?,
            &settings,
            Goal::Analyze,
            Some(&Request::default()),
        )?;
        let estimate = compiled
            .continue_value()
            .and_then(|own| own.estimate)
            .context("the program has no estimate")?;
        estimate.guesses().filter(|_| warns).for_each(warn);
        Ok(estimate)
    }
}

impl Design {
    pub(super) fn execute(self, flags: Flags) -> Result<()> {
        for (own, option) in [
            ("planes", "--ports"),
            ("ports", "--ports"),
            ("rate", "--rate"),
            ("reconfig", "--reconfig"),
        ] {
            ensure!(
                !self.with.iter().any(|setting| key(setting) == own),
                "give `{own}` as {option}, and not in --with"
            );
        }
        let file = self.output.as_ref().filter(|&own| own != "-");
        file.map_or(Ok(()), |own| output::check(own, &self.files))?;
        self.reports.check(&self.files, report::Design::suits)?;
        let (session, is_program) = (
            Session::start()?,
            self.files
                .iter()
                .any(|own| is_program(own) || mpi_program::is_whole(own)),
        );
        ensure!(
            !is_program || self.ranks.is_some() || self.files[0].is_dir(),
            "give -n, the number of ranks of the program"
        );
        let flang = is_program
            .then(|| self.tuning.dialect.flang(&session, flags))
            .transpose()?;
        let recording = flang
            .as_ref()
            .map(|own| self.record(own))
            .transpose()?
            .flatten();
        ensure!(
            recording.is_some() || self.arguments.is_empty(),
            "only an MPI program is run, and so takes arguments"
        );
        let ranks = self
            .ranks
            .or(recording.as_ref().map(Recording::ranks))
            .map_or_else(|| ranks_of(&self.files), Ok)?;
        let subject = Subject {
            design: &self,
            flang,
            recording,
            ranks,
        };
        let [ocs, others @ ..] = subject.networks(self.ports, self.reconfig)?;
        let plan = subject.report(&ocs, true)?;

        let program = self
            .output
            .as_ref()
            .map(|_| plan.switch_program())
            .transpose()
            .context("cannot make a switch program")?;
        let mut design = report::Design::new(&ocs, &plan, self.radix, self.prices);
        for net in others {
            match subject.report(&net, false) {
                Ok(report) => design.add(&net, &report),
                Err(cause) => warn(format_args!("{net} is left out: {cause:#}")),
            }
        }
        if self.reports.has_page() {
            self.sweep(&subject, &mut design)?;
        }
        let mut outputs = Outputs::default();
        for (path, format) in &self.reports.files {
            outputs.add(path, Mode::Data, design.writer(*format));
        }
        match (program, file) {
            (Some(program), Some(file)) => outputs.add(file, Mode::Data, program),
            (Some(program), None) => output::print_with(program)?,
            (None, _) => {}
        }
        outputs.write()?;
        match self.output.is_some() && file.is_none() || self.reports.quiet {
            true => self.reports.show(&design.text()),
            false => output::print(design.text())?,
        }
        Ok(())
    }

    /// The trace, if the workload is an MPI program.
    fn record(&self, flang: &Flang) -> Result<Option<Recording>> {
        let settings = Settings::simulated(
            Machine {
                ranks: self.ranks,
                net: None,
            },
            self.tuning.clone(),
        );
        let (subject, ranks) = (
            mpi_program::Subject::find(flang, &self.files)?,
            self.ranks.unwrap_or(1),
        );
        let record = |subject| match subject {
            mpi_program::Subject::Trace(directory) => {
                Recording::read(flang, &directory, None, &settings)
            }
            _ => Recorder::new(flang, &subject, &settings, &Default::default(), ranks)?
                .record_quietly(ranks, &self.arguments, Stdio::inherit()),
        };
        subject.map(record).transpose()
    }

    /// Times the workload at other delays and with other ports. A point that cannot be timed is left out.
    fn sweep(&self, subject: &Subject, design: &mut report::Design) -> Result<()> {
        let mut points = Vec::new();
        for reconfig in RECONFIGS
            .map(Picoseconds)
            .into_iter()
            .filter(|&own| own != design.reconfig())
        {
            points.extend(
                subject
                    .networks(self.ports, Some(reconfig))?
                    .into_iter()
                    .take(1),
            );
        }
        for ports in BTreeSet::from([self.ports / 4, self.ports / 2, self.ports * 2])
            .into_iter()
            .filter(|own| (1..=128).contains(own))
        {
            points.extend(subject.networks(ports, self.reconfig)?);
        }
        let mut meter = Meter::new();
        for (done, net) in (0..).zip(&points) {
            meter.show(net, done, points.len() as u64);
            subject
                .report(net, false)
                .iter()
                .for_each(|report| design.add_point(report));
        }
        Ok(())
    }
}
