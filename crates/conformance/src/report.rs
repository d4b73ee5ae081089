//! The parts of ccopt's JSON report that are checked.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

/// A source rank and a destination rank.
pub type Connection = (u32, u32);

#[derive(Debug, Deserialize)]
pub struct Report {
    pub sites: Vec<Site>,
    pub phases: Vec<Phase>,
    pub remarks: Vec<Remark>,
    pub run: Run,
}

#[derive(Debug, Deserialize)]
pub struct Site {
    pub location: String,
    pub kind: String,
    pub class: String,
    pub connections: BTreeSet<Connection>,
    /// Its index among the phases, unless it sends nothing.
    pub phase: Option<usize>,
    pub traffic: Vec<Traffic>,
}

#[derive(Debug, Deserialize)]
pub struct Phase {
    pub location: String,
    pub degree: u32,
    pub connections: BTreeSet<Connection>,
    pub run: Visits,
}

/// A phase's share of a run.
#[derive(Debug, Deserialize)]
pub struct Visits {
    pub setups: u64,
    pub used: BTreeSet<Connection>,
}

#[derive(Debug, Deserialize)]
pub struct Remark {
    pub location: String,
    pub kind: String,
    pub message: String,
}

/// A run over MPI has no reconfigurations, schedules or slots.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Run {
    pub traffic: Vec<Traffic>,
    pub reconfigurations: u64,
    /// How many schedules were computed at run time.
    pub schedules: u64,
    pub inspections: u64,
    pub slots: Slots,
    /// In bytes, for each rank.
    pub peak_rss: Vec<u64>,
}

#[derive(Debug, Default, Deserialize)]
pub struct Slots {
    pub compiled: u64,
    /// By degree.
    pub dynamic: BTreeMap<u32, u64>,
}

#[derive(Debug, PartialEq, Deserialize)]
pub struct Traffic {
    pub src: u32,
    pub dst: u32,
    pub messages: u64,
    pub bytes: u64,
}

fn connections(traffic: &[Traffic]) -> BTreeSet<Connection> {
    traffic.iter().map(|sent| (sent.src, sent.dst)).collect()
}

impl Site {
    /// The connections that carried a payload.
    pub fn used(&self) -> BTreeSet<Connection> {
        connections(&self.traffic)
    }
}

impl Report {
    /// The connections of all sites, unless some are known only at run time.
    pub fn predicted(&self) -> Option<BTreeSet<Connection>> {
        let known = self.sites.iter().all(|site| site.class == "static");
        known.then(|| {
            self.sites
                .iter()
                .flat_map(|site| &site.connections)
                .copied()
                .collect()
        })
    }

    /// The connections that carried a payload.
    pub fn used(&self) -> BTreeSet<Connection> {
        connections(&self.run.traffic)
    }

    pub fn remarks_of(&self, kind: &'static str) -> impl Iterator<Item = &Remark> {
        self.remarks
            .iter()
            .filter(move |remark| remark.kind == kind)
    }

    /// The remarks that `--fallback=error` forbids.
    pub fn fallbacks(&self) -> impl Iterator<Item = &Remark> {
        self.remarks_of("fallback")
            .chain(self.remarks_of("replicated"))
    }
}
