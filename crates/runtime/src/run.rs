//! What a simulated run measured.

use std::collections::BTreeMap;

use ccopt_network::Rank;
use ccopt_network::sim::Time;
use serde::{Deserialize, Serialize};

/// Names the file to which a run that ends normally, or by STOP, writes its [`Run`] as JSON.
pub const RUN_REPORT_VARIABLE: &str = "CCOPT_RUN_REPORT";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    /// Every payload, by source and destination.
    pub traffic: Vec<Traffic>,
    pub reconfigurations: u64,
    /// The communication time on a TDM network.
    pub slots: Slots,
    /// The communication time in picoseconds.
    pub time: Time,
    /// The number of schedules that were computed during the run.
    pub schedules: u64,
    /// The greatest resident memory of each rank, in bytes.
    pub peak_rss: Vec<u64>,
    /// One for each site of the program.
    pub sites: Vec<SiteRun>,
    /// One for each phase of the program.
    pub phases: Vec<PhaseRun>,
}

/// All that one rank sent to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traffic {
    pub src: Rank,
    pub dst: Rank,
    pub messages: u64,
    pub bytes: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Slots {
    pub compiled: u64,
    /// Under dynamic control, by degree.
    pub dynamic: BTreeMap<u32, u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SiteRun {
    /// The connections that the site used, by source and destination.
    pub traffic: Vec<Traffic>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PhaseRun {
    /// The calls of `ccopt_setup`, including those that changed nothing.
    pub setups: u64,
    pub reconfigurations: u64,
    /// `time` in slots.
    pub slots: u64,
    pub time: Time,
    /// Every connection of any of its set-ups, sorted.
    pub connections: Vec<(Rank, Rank)>,
    /// Those that carried a message.
    pub used: Vec<(Rank, Rank)>,
    /// The greatest over its set-ups.
    pub degree: u32,
    /// The greatest over its set-ups.
    pub lower_bound: u32,
}
