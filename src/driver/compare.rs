//! `ccopt compare`: one program or pattern on several machines.

use super::compiled::Goal;
use super::error::tell;
use super::flags::Flags;
use super::flang::Flang;
use super::frontend::{Inputs, is_program};
use super::mpi_program::{self, Recorder, Recording, Subject};
use super::output::{self, Mode, Outputs};
use super::patterns::{Job, ranks_of};
use super::progress::Meter;
use super::reports::{Dynamic, Reports};
use super::session::Session;
use super::settings::{Machine, Settings, Tuning};
use super::{fairness, measure, pipeline};
use crate::report::{Comparison, Report};
use anyhow::{Context, Result, bail, ensure};
use ccopt_network::{MAX_NODES, Network};
use ccopt_runtime::Request;
use clap::{Args, value_parser};
use std::collections::btree_map::{BTreeMap, Entry};
use std::ffi::OsString;
use std::fs::File;
use std::path::PathBuf;
use std::process::Stdio;

const MOST_ROWS: usize = 256;

#[derive(Args)]
pub(super) struct Compare {
    /// The files of a program, the executable or the trace of an MPI program, or a pattern
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// A network. May be repeated. A kind with no shape, as in mesh or ocs,planes=2, is made to
    /// fit the ranks. Ports, rate and speeds that it leaves out follow the other kinds [default: torus]
    #[arg(long = "net", value_name = "NET")]
    nets: Vec<String>,
    /// Numbers of ranks, each tried on every network
    #[arg(short = 'n', long, value_name = "4,16,64", value_delimiter = ',',
          value_parser = value_parser!(u32).range(1..=i64::from(MAX_NODES)))]
    ranks: Vec<u32>,
    /// Values of one of the networks' keys, as in reconfig=1us,1ms. May be repeated
    #[arg(long, value_name = "KEY=VALUE,…", value_parser = variants)]
    vary: Vec<Variants>,
    /// The standard input of each run
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    #[command(flatten)]
    tuning: Tuning,
    #[command(flatten)]
    dynamic: Dynamic,
    #[command(flatten)]
    reports: Reports,
    /// The program's arguments
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<OsString>,
}

/// `key=value` for each value.
#[derive(Clone)]
struct Variants(Vec<String>);

fn variants(text: &str) -> Result<Variants, &'static str> {
    let (key, values) = text
        .split_once('=')
        .ok_or("expected KEY=VALUE,…, as in degree=2,4,8")?;
    let settings = values
        .split(',')
        .map(|value| format!("{}={}", key.trim(), value.trim()));
    Ok(Variants(settings.collect()))
}

impl Compare {
    pub(super) fn execute(self, flags: Flags) -> Result<()> {
        let is_program = self
            .files
            .iter()
            .any(|file| is_program(file) || mpi_program::is_whole(file));
        let named = self
            .nets
            .iter()
            .map(PathBuf::from)
            .chain(self.input.clone());
        let inputs: Vec<_> = self.files.iter().cloned().chain(named).collect();
        let mut comparison = Comparison::new();
        (self.reports).check(&inputs, |format| comparison.writer(format).map(drop))?;
        let pattern_ranks = (!is_program).then(|| ranks_of(&self.files)).transpose()?;
        let session = Session::start()?;
        let flang = is_program.then(|| self.tuning.dialect.flang(&session, flags));
        let (flang, mut meter) = (flang.transpose()?, Meter::new());
        let subject = flang
            .as_ref()
            .map(|own| Subject::find(own, &self.files))
            .transpose()?
            .flatten();
        let settings =
            |machine: &Machine| Settings::simulated(machine.clone(), self.tuning.clone());
        let (any, mut recordings) = (
            settings(&Machine {
                ranks: None,
                net: None,
            }),
            BTreeMap::new(),
        );
        if let (Some(flang), Some(Subject::Trace(directory))) = (&flang, &subject) {
            let recording = Recording::read(flang, directory, None, &any)?;
            ensure!(
                self.ranks.iter().all(|&own| own == recording.ranks()),
                "the trace is of a run on {} ranks",
                recording.ranks()
            );
            recordings.insert(recording.ranks(), recording);
        }
        let traced_ranks = recordings.keys().next().copied();
        let machines = self.machines(pattern_ranks.or(traced_ranks))?;
        let ranks =
            |machine: &Machine| anyhow::Ok(traced_ranks.or(machine.resolve()?.1).unwrap_or(1));
        let most = machines
            .iter()
            .filter_map(|own| ranks(own).ok())
            .fold(1, u32::max);
        let runs = flang
            .as_ref()
            .zip(subject.as_ref())
            .filter(|_| traced_ranks.is_none());
        let recorder = runs
            .map(|(flang, subject)| Recorder::new(flang, subject, &any, &Default::default(), most))
            .transpose()?;
        for (done, machine) in (0..).zip(&machines) {
            let net = machine.net.as_deref().unwrap_or_default();
            meter.show(net, done, machines.len() as u64);
            let report = match &flang {
                // An MPI program runs once for each number of ranks.
                Some(flang) if subject.is_some() => {
                    let recording = match recordings.entry(ranks(machine)?) {
                        Entry::Occupied(known) => known.into_mut(),
                        Entry::Vacant(new) => {
                            let recorder = recorder.as_ref().expect("a trace has its recording");
                            let recording = recorder.record_quietly(
                                *new.key(),
                                &self.arguments,
                                self.standard_input()?,
                            )?;
                            new.insert(recording)
                        }
                    };
                    recording.report(flang, &settings(machine), &self.request())
                }
                Some(flang) => self.run(flang, machine),
                None => self.simulate(net, done == 0),
            };
            let line = comparison.add(
                net,
                report.with_context(|| format!("on {net}"))?,
                pattern_ranks,
            );
            if machines.len() > 1 {
                meter = Meter::new();
                self.reports.show(&line);
            }
        }
        drop(meter);
        let mut outputs = Outputs::default();
        for (path, format) in &self.reports.files {
            outputs.add(path, Mode::Data, comparison.writer(*format)?);
        }
        outputs.write()?;
        match self.reports.quiet {
            true => Ok(()),
            false => output::print(comparison.text()),
        }
    }

    /// One for each row. A fault in any is found before the first is tried.
    fn machines(&self, pattern_ranks: Option<u32>) -> Result<Vec<Machine>> {
        let nets = match &self.nets[..] {
            [] => &["torus".to_owned()],
            nets => nets,
        };
        let ranks = match &self.ranks[..] {
            [] => vec![None],
            ranks => ranks.iter().copied().map(Some).collect(),
        };
        let admit = |rows: usize| {
            ensure!(
                rows <= MOST_ROWS,
                "a comparison has at most {MOST_ROWS} rows, not {rows}"
            );
            Ok(())
        };
        let varied = Vec::from_iter(self.vary.iter().map(|key| key.0.clone()));
        admit(
            varied
                .iter()
                .map(Vec::len)
                .fold(nets.len() * ranks.len(), usize::saturating_mul),
        )?;
        let nets = fairness::fit(fairness::vary(nets, &varied)?)?;
        admit(nets.iter().flatten().count() * ranks.len())?;
        let mut machines = Vec::new();
        for variants in &nets {
            for (&ranks, net) in ranks
                .iter()
                .flat_map(|ranks| variants.iter().map(move |net| (ranks, net)))
            {
                let size = ranks
                    .or(pattern_ranks)
                    .or((!Network::is_shapeless(net)).then_some(1));
                let size = size.context("give -n, or a --net with a shape, as in torus:8x8")?;
                machines.push(Machine {
                    ranks,
                    net: Some(Network::fitted(net, size)?),
                });
            }
        }
        machines
            .iter()
            .try_for_each(|machine| machine.resolve().map(drop))?;
        Ok(machines)
    }

    fn standard_input(&self) -> Result<Stdio> {
        let open = |path: &PathBuf| {
            File::open(path).with_context(|| format!("cannot read {}", path.display()))
        };
        Ok(self
            .input
            .as_ref()
            .map(open)
            .transpose()?
            .map_or_else(Stdio::null, Stdio::from))
    }

    fn request(&self) -> Request {
        Request {
            degrees: self.dynamic.degrees.clone(),
            ..Request::default()
        }
    }

    fn simulate(&self, net: &str, is_first: bool) -> Result<Report> {
        let mut job = Job::load(&self.files, Network::load(net)?)?;
        if is_first {
            job.show_warnings();
        }
        job.admit()?;
        let configurations = job.configure(Default::default(), self.tuning.place)?;
        job.simulate(configurations, self.request())
    }

    fn run(&self, flang: &Flang, machine: &Machine) -> Result<Report> {
        let settings = Settings::simulated(machine.clone(), self.tuning.clone());
        let inputs = Inputs::sort(&self.files)?;
        let compiled = pipeline::compile(flang, &inputs, &settings, Goal::Run, None)?;
        let compiled = compiled.continue_value().expect("no --emit stops it");
        let flang = &flang.with_defaults(&compiled.flags)?;
        let mut command = measure::command(flang, &compiled, &settings, &Default::default())?;
        command.args(&self.arguments).stdin(self.standard_input()?);
        command.stdout(Stdio::null()).stderr(Stdio::piped());
        let measured = measure::take(flang.session, &self.request(), &mut command)?;
        let mut report = compiled.report;
        match measured {
            (ended, Some(run)) if ended.status.success() => report.add_run(run),
            (ended, _) => {
                tell(&String::from_utf8_lossy(&ended.stderr));
                bail!("the program did not reach its end ({})", ended.status);
            }
        }
        Ok(report)
    }
}
