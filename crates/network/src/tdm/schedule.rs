//! The result of scheduling: a route and slots for each connection.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Path;
use crate::{Network, Rank, Slot};

/// The version of the JSON form.
const FORMAT: u32 = 1;

/// One slot that a connection holds, on both its ports and every link of its path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Circuit {
    pub src: Rank,
    pub dst: Rank,
    pub slot: Slot,
    /// The nodes from source to destination, both included.
    pub path: Path,
}

/// Circuits in rounds. Each round is a configuration of the network; all but the last have
/// `slots_per_round` slots, and a connection's slots all lie in one of them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Schedule {
    pub format: u32,
    /// The network's name.
    pub network: String,
    /// The slots of all rounds together.
    pub degree: u32,
    /// No schedule of the pattern has a smaller degree than this.
    pub lower_bound: u32,
    /// Whether `degree` is proved to be the least possible.
    pub optimal: bool,
    /// The network's limit on the degree of one configuration.
    pub slots_per_round: u32,
    /// Sorted by source, destination and slot.
    pub circuits: Vec<Circuit>,
}

impl Schedule {
    /// The schedule that has these circuits, unchecked, with as many slots as they reach.
    pub fn new(network: &Network, mut circuits: Vec<Circuit>, lower_bound: u32) -> Self {
        circuits.sort_unstable_by_key(|c| (c.src, c.dst, c.slot));
        let last = circuits.iter().map(|c| c.slot).max();
        let degree = last.map_or(0, |slot| slot.0.saturating_add(1));
        Self {
            format: FORMAT,
            network: network.name(),
            degree,
            lower_bound,
            optimal: degree == lower_bound,
            slots_per_round: network.tdm().map_or(1, |tdm| tdm.degree),
            circuits,
        }
    }

    /// The number of configurations; 0 for an empty schedule.
    pub fn rounds(&self) -> u32 {
        self.degree.div_ceil(self.slots_per_round)
    }

    pub fn round_of(&self, slot: Slot) -> u32 {
        slot.0 / self.slots_per_round
    }

    /// The slot numbers of a round. Their count is the length of its frame.
    pub fn round_slots(&self, round: u32) -> Range<u32> {
        let start = |round: u32| round.saturating_mul(self.slots_per_round).min(self.degree);
        start(round)..start(round + 1)
    }

    /// The circuits from `src` to `dst`, one for each slot held.
    pub fn circuits_between(&self, src: Rank, dst: Rank) -> &[Circuit] {
        self.locate(src, dst).1
    }

    /// The same, after the position of the first.
    pub(crate) fn locate(&self, src: Rank, dst: Rank) -> (usize, &[Circuit]) {
        let start = self
            .circuits
            .partition_point(|c| (c.src, c.dst) < (src, dst));
        let rest = &self.circuits[start..];
        let held = rest.iter().take_while(|c| (c.src, c.dst) == (src, dst));
        (start, &rest[..held.count()])
    }
}
