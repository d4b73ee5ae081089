//! What ccopt found out about a program, and what its run measured.
//!
//! These structures are the JSON report, which `docs/reports.md` describes.

mod text;
mod workload;

use crate::analysis::{concrete, program};
use crate::ir::{Op, Result};
use ccopt_network::sim::{BaselineTime, Time};
use ccopt_network::{Network, Parameter, Pattern, Picoseconds, Rank};
use ccopt_runtime::{PhaseRun, Slots, Traffic};
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::Path;

/// Raised when a key is removed or changes its meaning.
const FORMAT: u32 = 1;

/// The `network` of a program that runs over MPI.
const MPI: &str = "mpi";

#[derive(Clone, Copy)]
pub(crate) enum Format {
    Json,
    Text,
}

impl Format {
    pub(crate) fn of(path: &Path) -> std::result::Result<Self, &'static str> {
        match path
            .extension()
            .unwrap_or_default()
            .to_ascii_lowercase()
            .to_str()
        {
            Some("json") => Ok(Self::Json),
            Some("txt") => Ok(Self::Text),
            _ => Err("a report's format follows its extension, which is .json or .txt"),
        }
    }
}

#[derive(Serialize)]
pub(crate) struct Report {
    format: u32,
    ranks: u32,
    network: String,
    parameters: BTreeMap<&'static str, Parameter>,
    sites: Vec<Site>,
    phases: Vec<Phase>,
    remarks: Vec<Remark>,
    #[serde(skip_serializing_if = "Option::is_none")]
    run: Option<Run>,
}

type Connections = Vec<(Rank, Rank)>;

#[derive(Serialize)]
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
}

#[derive(Serialize)]
struct Phase {
    location: String,
    class: &'static str,
    degree: u32,
    lower_bound: u32,
    connections: Connections,
    #[serde(skip_serializing_if = "Option::is_none")]
    run: Option<Visits>,
}

/// A phase's share of a run.
#[derive(Serialize)]
struct Visits {
    setups: u64,
    reconfigurations: u64,
    slots: u64,
    time_ps: Split,
    used: Connections,
}

#[derive(Serialize)]
struct Remark {
    location: String,
    kind: &'static str,
    message: &'static str,
}

#[derive(Serialize)]
struct Run {
    traffic: Vec<Traffic>,
    #[serde(flatten)]
    simulated: Option<Simulated>,
    plans: u64,
    peak_rss: Vec<u64>,
}

/// What a run over MPI does not have.
#[derive(Serialize)]
struct Simulated {
    reconfigurations: u64,
    slots: Slots,
    time_ps: Split,
    baselines: Vec<BaselineTime>,
    schedules: u64,
}

#[derive(Serialize)]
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

impl Report {
    fn new(ranks: u32, network: &Network) -> Self {
        Self {
            format: FORMAT,
            ranks,
            network: network.name(),
            parameters: network.parameters(),
            sites: Vec::new(),
            phases: Vec::new(),
            remarks: Vec::new(),
            run: None,
        }
    }

    /// Describes a module that has been scheduled.
    pub(crate) fn of(module: Op) -> Result<Self> {
        let summary = program::summary(module)?;
        let sites = summary.sites.into_iter().map(|site| Site {
            location: site.location,
            kind: site.kind,
            class: site.class,
            connections: pairs(&site.connections),
            algorithm: site.algorithm,
            phase: site.phase,
            traffic: None,
            seconds: Vec::new(),
        });
        let phases = summary.phases.into_iter().map(|phase| Phase {
            location: phase.location,
            class: phase.class,
            degree: phase.degree,
            lower_bound: phase.lower_bound,
            connections: pairs(&phase.connections),
            run: None,
        });
        let mut remarks = module.body().ops();
        remarks.retain(|op| op.is("hpf.remark"));
        remarks.sort_by_key(|op| op.location().source());
        let remarks = remarks.into_iter().map(|op| Remark {
            location: op.location().label(),
            kind: op.text("kind").unwrap_or_default(),
            message: op.text("message").unwrap_or_default(),
        });
        let mut report = Self::new(concrete::ranks(module)?, &program::network(module)?);
        if module.has("comm.mpi") {
            (report.network, report.parameters) = (MPI.to_owned(), BTreeMap::new());
        }
        Ok(Self {
            sites: sites.collect(),
            phases: phases.collect(),
            remarks: remarks.collect(),
            ..report
        })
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
        for (phase, measured) in self.phases.iter_mut().zip(run.phases) {
            phase.add_run(measured);
        }
        let simulated = (self.network != MPI).then(|| Simulated {
            reconfigurations: run.reconfigurations,
            slots: run.slots,
            time_ps: run.time.into(),
            baselines: run.baselines,
            schedules: run.schedules,
        });
        self.run = Some(Run {
            traffic: run.traffic,
            simulated,
            plans: run.plans,
            peak_rss: run.peak_rss,
        });
    }

    pub(crate) fn render(&self, format: Format) -> String {
        match format {
            Format::Json => serde_json::to_string(self).expect("every key is text") + "\n",
            Format::Text => self.in_full(),
        }
    }
}

impl Phase {
    fn add_run(&mut self, measured: PhaseRun) {
        if self.class != "static" && measured.setups > 0 {
            self.connections = measured.connections;
            self.degree = measured.degree;
            self.lower_bound = measured.lower_bound;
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
