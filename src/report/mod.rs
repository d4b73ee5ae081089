//! What ccopt found out about a program, and what its run measured.
//!
//! These structures are the JSON report, which `docs/reports.md` describes.

mod advice;
mod comparison;
mod design;
mod estimate;
mod export;
mod format;
mod mpi;
mod page;
mod share;
mod text;
mod workload;

pub(crate) use comparison::Comparison;
pub(crate) use design::{Design, Prices};
pub(crate) use export::schedule::{NamedSchedule, write as write_schedules};
pub(crate) use format::{Format, Writer};

use crate::analysis::concrete;
use crate::analysis::program::Summary;
use crate::ir::{Keyword, Location, Op, Result, comm};
use crate::remark;
use ccopt_network::sim::{Baseline, BaselineTime, Journal, Step, Time};
use ccopt_network::{Configuration, Network, Parameter, Pattern, Picoseconds, Rank};
use ccopt_runtime::{PhaseRun, Slots, Traffic};
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

/// Raised when a key is removed or changes its meaning.
const FORMAT: u32 = 1;

/// The `network` of a program that runs over MPI.
const MPI: &str = "mpi";

#[derive(Clone, Serialize)]
pub(crate) struct Report {
    format: u32,
    ranks: u32,
    network: String,
    parameters: BTreeMap<&'static str, Parameter>,
    #[serde(skip_serializing_if = "Option::is_none")]
    distributed: Option<share::Distributed>,
    sites: Vec<Site>,
    phases: Vec<Phase>,
    remarks: Vec<Remark>,
    #[serde(flatten)]
    mpi: Option<mpi::Program>,
    #[serde(skip_serializing_if = "Option::is_none")]
    run: Option<Run>,
    #[serde(skip_serializing_if = "Option::is_none")]
    estimate: Option<estimate::Estimate>,
    /// The name of the program or the pattern.
    #[serde(skip)]
    pub title: String,
    #[serde(skip)]
    machine: Network,
    #[serde(skip)]
    journal: Journal,
    /// The workload, unless a run made it as it went.
    #[serde(skip)]
    steps: Arc<[Step]>,
    /// Whether `run` is a forecast. No JSON is written of one.
    #[serde(skip)]
    is_estimate: bool,
}

/// A source file and a line of it.
type Line = (PathBuf, u32);

type Connections = Vec<(Rank, Rank)>;

#[derive(Clone, Serialize)]
struct Site {
    location: String,
    kind: &'static str,
    class: &'static str,
    connections: Connections,
    #[serde(skip_serializing_if = "Option::is_none")]
    algorithm: Option<&'static str>,
    phase: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    traffic: Option<Vec<Traffic>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    seconds: Vec<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    time_ps: Option<Picoseconds>,
    #[serde(flatten)]
    mpi: Option<mpi::Site>,
    #[serde(skip)]
    line: Option<Line>,
}

#[derive(Clone, Serialize)]
struct Phase {
    location: String,
    class: &'static str,
    degree: u32,
    lower_bound: u32,
    connections: Connections,
    #[serde(skip_serializing_if = "Option::is_none")]
    run: Option<Visits>,
    #[serde(flatten)]
    mpi: Option<mpi::Phase>,
    #[serde(skip)]
    schedule: Arc<Configuration>,
    /// The name and the repeats that a pattern file gives it.
    #[serde(skip)]
    listed: Option<(Option<String>, Option<u64>)>,
}

/// A phase's share of a run.
#[derive(Clone, Serialize)]
struct Visits {
    setups: u64,
    reconfigurations: u64,
    slots: u64,
    time_ps: Split,
    used: Connections,
}

#[derive(Clone, Serialize)]
struct Remark {
    location: String,
    kind: &'static str,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    advice: Option<&'static str>,
    #[serde(skip)]
    line: Option<Line>,
}

#[derive(Clone, Serialize)]
struct Run {
    traffic: Vec<Traffic>,
    #[serde(flatten)]
    simulated: Option<Simulated>,
    plans: u64,
    inspections: u64,
    peak_rss: Vec<u64>,
}

/// What a run over MPI does not have.
#[derive(Clone, Serialize)]
struct Simulated {
    reconfigurations: u64,
    slots: Slots,
    time_ps: Split,
    /// The part of the time that is the first set-up, if the circuits never change.
    setup_ps: Picoseconds,
    lower_bound_ps: Picoseconds,
    #[serde(skip_serializing_if = "Option::is_none")]
    break_even_reconfig_ps: Option<Picoseconds>,
    baselines: Vec<BaselineTime>,
    schedules: u64,
}

#[derive(Clone, Serialize)]
struct Split {
    #[serde(flatten)]
    parts: Time,
    total: Picoseconds,
}

impl From<Time> for Split {
    fn from(parts: Time) -> Self {
        let total = parts.total();
        Self { parts, total }
    }
}

fn pairs(pattern: &Pattern) -> Connections {
    let connections = pattern.connections().iter();
    connections
        .map(|connection| (connection.src, connection.dst))
        .collect()
}

fn line_of(location: Location) -> Option<Line> {
    location.source().map(|(file, line, _)| (file.into(), line))
}

/// Messages and bytes.
fn totals(traffic: &[Traffic]) -> [u64; 2] {
    let sum = |of: fn(&Traffic) -> u64| traffic.iter().map(of).fold(0, u64::saturating_add);
    [sum(|sent| sent.messages), sum(|sent| sent.bytes)]
}

impl Report {
    fn new(ranks: u32, network: &Network) -> Self {
        Self {
            format: FORMAT,
            ranks,
            network: network.name(),
            parameters: network.parameters(),
            distributed: None,
            sites: Vec::new(),
            phases: Vec::new(),
            remarks: Vec::new(),
            mpi: None,
            run: None,
            estimate: None,
            title: String::new(),
            machine: network.clone(),
            journal: Journal::default(),
            steps: Arc::default(),
            is_estimate: false,
        }
    }

    /// Describes a module that has been scheduled.
    pub(crate) fn of(module: Op, network: &Network, summary: &Summary) -> Result<Self> {
        let sites = summary.sites.iter().map(|site| Site {
            location: site.location.label(),
            kind: site.kind,
            class: site.class,
            connections: pairs(&site.connections),
            algorithm: site.algorithm,
            phase: site.phase,
            traffic: None,
            seconds: Vec::new(),
            time_ps: None,
            mpi: None,
            line: line_of(site.location),
        });
        let phases = summary.phases.iter().map(|phase| Phase {
            location: phase.location.clone(),
            class: phase.class,
            degree: phase.schedule.degree(),
            lower_bound: phase.schedule.lower_bound(),
            connections: pairs(&phase.connections),
            run: None,
            mpi: None,
            schedule: phase.schedule.clone(),
            listed: None,
        });
        let mut remarks = remark::all(module);
        remarks.sort_by_key(|op| op.location().source());
        let remarks = remarks.map(|op| {
            let (kind, message) = (op.kind().word(), op.message());
            Remark {
                location: op.location().label(),
                kind,
                message: message.to_owned(),
                advice: advice::on(kind, message),
                line: line_of(op.location()),
            }
        });
        let mut report = Self::new(concrete::ranks(module)?, network);
        if module.has(comm::MPI) {
            (report.network, report.parameters) = (MPI.to_owned(), BTreeMap::new());
        }
        (report.sites, report.phases) = (sites.collect(), phases.collect());
        report.remarks = remarks.collect();
        report.distributed = share::Distributed::of(module);
        report.add_calls(module);
        Ok(report)
    }

    /// Adds the measurements, and the connections that were known only at run time.
    pub(crate) fn add_run(&mut self, run: ccopt_runtime::Run) {
        for (site, measured) in self.sites.iter_mut().zip(run.sites) {
            if site.class != "static" {
                let used = measured.traffic.iter().map(|sent| (sent.src, sent.dst));
                site.connections.extend(used);
                site.connections.sort_unstable();
                site.connections.dedup();
            }
            site.traffic = Some(measured.traffic);
            site.seconds = measured.seconds;
        }
        for (site, &time) in self.sites.iter_mut().zip(&run.journal.sites) {
            site.time_ps = Some(time);
        }
        self.journal = run.journal;
        for (phase, measured) in self.phases.iter_mut().zip(run.phases) {
            phase.add_run(measured);
        }
        let simulated = (self.network != MPI).then(|| Simulated {
            reconfigurations: run.reconfigurations,
            slots: run.slots,
            time_ps: run.time.into(),
            setup_ps: run.time.halted() * (run.reconfigurations == 1).into(),
            lower_bound_ps: run.lower_bound,
            break_even_reconfig_ps: run.break_even,
            baselines: run.baselines,
            schedules: run.schedules,
        });
        self.run = Some(Run {
            traffic: run.traffic,
            simulated,
            plans: run.plans,
            inspections: run.inspections,
            peak_rss: run.peak_rss,
        });
    }

    fn traffic(&self) -> &[Traffic] {
        self.run.as_ref().map_or(&[], |run| &run.traffic)
    }

    fn simulated(&self) -> Option<&Simulated> {
        self.run.as_ref()?.simulated.as_ref()
    }
}

impl Simulated {
    /// The quickest way to run the same circuits without knowing the pattern.
    fn best_dynamic(&self) -> Option<&BaselineTime> {
        let circuits = (self.baselines.iter()).filter(|other| other.baseline != Baseline::Packet);
        circuits.min_by_key(|other| other.time)
    }
}

impl Phase {
    fn add_run(&mut self, measured: PhaseRun) {
        if self.class != "static" && measured.setups > 0 {
            self.connections = measured.connections;
            self.degree = measured.degree;
            self.lower_bound = measured.lower_bound;
        }
        if let Some(schedule) = measured.schedule {
            self.schedule = schedule;
        }
        self.run = Some(Visits {
            setups: measured.setups,
            reconfigurations: measured.reconfigurations,
            slots: measured.slots,
            time_ps: measured.time.into(),
            used: measured.used,
        });
    }
}
