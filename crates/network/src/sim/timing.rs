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

impl Timing {
    /// Adds up phases whose `slots` are not yet filled in.
    pub(super) fn of_phases(phases: BTreeMap<PhaseId, PhaseTiming>, slot: Picoseconds) -> Self {
        let mut timing = Self {
            phases,
            ..Self::default()
        };
        for phase in timing.phases.values_mut() {
            phase.slots = phase.time.total().0.div_ceil(slot.0);
            timing.time.transfer += phase.time.transfer;
            timing.time.barrier += phase.time.barrier;
            timing.time.reconfiguration += phase.time.reconfiguration;
            timing.reconfigurations += phase.reconfigurations;
        }
        timing.slots = timing.time.total().0.div_ceil(slot.0);
        timing
    }
}
