//! The result of a replay. The times of the phases add up to the whole.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::PhaseId;
use crate::Picoseconds;

/// A time, split by what the network was doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Time {
    pub transfer: Picoseconds,
    pub barrier: Picoseconds,
    pub reconfiguration: Picoseconds,
}

impl Time {
    pub fn total(&self) -> Picoseconds {
        self.transfer + self.barrier + self.reconfiguration
    }
}

/// How far one phase moved the latest clock, over all its visits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PhaseTiming {
    /// `time` in slots, rounded up.
    pub slots: u64,
    pub time: Time,
    pub reconfigurations: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Timing {
    /// `time` in slots, rounded up.
    pub slots: u64,
    pub time: Time,
    pub reconfigurations: u64,
    pub phases: BTreeMap<PhaseId, PhaseTiming>,
}
