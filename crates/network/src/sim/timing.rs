//! The result of timing a workload. The times of the phases add up to the whole.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::PhaseId;
use crate::Picoseconds;

/// A time, split by what its critical path was spent on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Time {
    pub transfer: Picoseconds,
    pub barrier: Picoseconds,
    pub reconfiguration: Picoseconds,
    #[serde(default)]
    pub computing: Picoseconds,
}

impl Time {
    pub fn total(&self) -> Picoseconds {
        self.communication() + self.computing
    }

    pub fn communication(&self) -> Picoseconds {
        self.transfer + self.halted()
    }

    /// The time that changes of configuration take.
    pub fn halted(&self) -> Picoseconds {
        self.barrier + self.reconfiguration
    }

    pub(super) fn parts(&mut self) -> [&mut Picoseconds; 4] {
        [
            &mut self.transfer,
            &mut self.barrier,
            &mut self.reconfiguration,
            &mut self.computing,
        ]
    }
}

/// One phase's share, over all its visits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PhaseTiming {
    /// The communication in `time`, in slots, rounded up.
    pub slots: u64,
    pub time: Time,
    pub reconfigurations: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Timing {
    /// The communication in `time`, in slots, rounded up.
    pub slots: u64,
    pub time: Time,
    pub reconfigurations: u64,
    pub phases: BTreeMap<PhaseId, PhaseTiming>,
}
