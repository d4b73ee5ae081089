//! The parts of ccopt's JSON report that are checked.

use std::collections::BTreeSet;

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
}

#[derive(Debug, Deserialize)]
pub struct Phase {
    pub location: String,
    pub degree: u32,
    pub connections: BTreeSet<Connection>,
}

#[derive(Debug, Deserialize)]
pub struct Remark {
    pub location: String,
    pub kind: String,
    pub message: String,
}

#[derive(Debug, Deserialize)]
pub struct Run {
    pub traffic: Vec<Traffic>,
    pub reconfigurations: u64,
    /// In bytes, for each rank.
    pub peak_rss: Vec<u64>,
}

#[derive(Debug, Deserialize)]
pub struct Traffic {
    pub src: u32,
    pub dst: u32,
    pub messages: u64,
    pub bytes: u64,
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

    /// The connections of all phases.
    pub fn scheduled(&self) -> BTreeSet<Connection> {
        self.phases
            .iter()
            .flat_map(|phase| &phase.connections)
            .copied()
            .collect()
    }

    /// The connections that carried a payload.
    pub fn used(&self) -> BTreeSet<Connection> {
        self.run
            .traffic
            .iter()
            .map(|traffic| (traffic.src, traffic.dst))
            .collect()
    }

    pub fn fallbacks(&self) -> impl Iterator<Item = &Remark> {
        self.remarks
            .iter()
            .filter(|remark| remark.kind == "fallback")
    }
}
