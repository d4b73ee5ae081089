//! What a simulated run measured.

use std::collections::BTreeMap;

use ccopt_network::Rank;
use ccopt_network::sim::{Baseline, BaselineTime, Time};
use serde::{Deserialize, Serialize};

/// Names the file to which a run that ends normally, or by STOP, writes its [`Run`] as JSON.
pub const RUN_REPORT_VARIABLE: &str = "CCOPT_RUN_REPORT";
/// Lists degrees, as in `1,2,5`, at which a run also times its messages under dynamic control.
pub const DYNAMIC_VARIABLE: &str = "CCOPT_DYNAMIC";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    /// Every payload, by source and destination.
    pub traffic: Vec<Traffic>,
    pub reconfigurations: u64,
    /// The communication time in slots. On an OCS, a slot is the time of 64 bytes.
    pub slots: Slots,
    /// The communication time in picoseconds.
    pub time: Time,
    /// The time under every other control, if dynamic degrees were asked for.
    pub baselines: Vec<BaselineTime>,
    /// The number of schedules that were computed during the run.
    pub schedules: u64,
    /// The most plans of exchanges that one rank derived.
    pub plans: u64,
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
    /// Under path reservation, by degree.
    pub dynamic: BTreeMap<u32, u64>,
}

impl Slots {
    pub fn new(compiled: u64, baselines: &[BaselineTime]) -> Self {
        let reserved = |time: &BaselineTime| match time.baseline {
            Baseline::Reservation { degree } => Some((degree, time.slots)),
            _ => None,
        };
        let dynamic = baselines.iter().filter_map(reserved).collect();
        Self { compiled, dynamic }
    }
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
