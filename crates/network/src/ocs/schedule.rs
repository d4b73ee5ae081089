//! The result of scheduling on an OCS: when, and on which plane, each connection has a circuit.

use super::forwarding::{Share, entries};
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::switch::{Crosspoint, Switch};
use crate::{Connection, Pattern, Picoseconds, Rank};

/// The version of the JSON form.
pub const FORMAT: u32 = 1;

/// Data flows from `start` to `end`. Unless the circuit already stood, its ports spent the
/// reconfiguration delay before `start` on moving.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Circuit {
    pub src: Rank,
    pub dst: Rank,
    pub plane: u32,
    #[serde(rename = "start_ps")]
    pub start: Picoseconds,
    #[serde(rename = "end_ps")]
    pub end: Picoseconds,
    pub bytes: u64,
    /// Where the schedule has a forwarding table: the stage whose entries it serves.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub stage: u32,
}

pub(super) fn is_zero(number: &u32) -> bool {
    *number == 0
}

impl Circuit {
    pub fn crosspoint(&self) -> Crosspoint {
        let &Self {
            src, dst, plane, ..
        } = self;
        Crosspoint { src, dst, plane }
    }
}

/// A timetable that carries a pattern once.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Schedule {
    pub format: u32,
    /// The network's name.
    pub network: String,
    /// The most circuits that one port of one plane takes in turn. At 1, all stand together.
    pub degree: u32,
    /// No schedule that gives circuits to the same connections has a smaller degree than this.
    pub lower_bound: u32,
    /// When the last byte has been sent.
    #[serde(rename = "time_ps")]
    pub time: Picoseconds,
    /// No schedule of the pattern that starts from `standing` ends before this.
    #[serde(rename = "lower_bound_ps")]
    pub time_bound: Picoseconds,
    /// Whether `time` is proved to be the least possible.
    pub optimal: bool,
    /// The circuits that the timetable expects the phase before it to have left.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub standing: Vec<Crosspoint>,
    /// Sorted by source, destination, start and plane. A connection may have several.
    pub circuits: Vec<Circuit>,
    /// The connections that go over the packet network, sorted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub packet_switched: Vec<Connection>,
    /// Sorted. If there is any, it says how all other connections go, and a circuit carries the bytes of
    /// its entries.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub forwarding: Vec<Share>,
}

impl Schedule {
    /// The circuits from `src` to `dst`.
    pub fn circuits_between(&self, src: Rank, dst: Rank) -> &[Circuit] {
        let before = |c: &Circuit| (c.src, c.dst) < (src, dst);
        let rest = &self.circuits[self.circuits.partition_point(before)..];
        &rest[..rest.partition_point(|c| (c.src, c.dst) == (src, dst))]
    }

    /// Whether circuits lead from `src` to `dst`.
    pub fn routes(&self, src: Rank, dst: Rank) -> bool {
        match self.forwarding.is_empty() {
            true => !self.circuits_between(src, dst).is_empty(),
            false => !entries(&self.forwarding, src, dst).is_empty(),
        }
    }

    pub fn stages(&self) -> u32 {
        self.circuits
            .iter()
            .map(|own| own.stage.saturating_add(1))
            .max()
            .unwrap_or(0)
    }

    /// The connections that it carries, with their bytes.
    pub fn carried(&self) -> Pattern {
        let mut sent = BTreeMap::<_, i128>::new();
        for own in &self.forwarding {
            *sent.entry((own.node, own.dst)).or_default() += i128::from(own.bytes);
            *sent.entry((own.next, own.dst)).or_default() -= i128::from(own.bytes);
        }
        let forwarded = sent.into_iter().filter_map(|((src, dst), bytes)| {
            Some((src, dst, u64::try_from(bytes).ok().filter(|&own| own > 0)?))
        });
        let direct = self
            .circuits
            .iter()
            .filter(|_| self.forwarding.is_empty())
            .map(|own| (own.src, own.dst, own.bytes));
        let packets = self
            .packet_switched
            .iter()
            .map(|own| (own.src, own.dst, own.bytes));
        forwarded.chain(direct).chain(packets).collect()
    }

    pub fn is_packet_switched(&self, src: Rank, dst: Rank) -> bool {
        self.packet_switched
            .binary_search_by_key(&(src, dst), |c| (c.src, c.dst))
            .is_ok()
    }

    /// The circuits that stand when the timetable ends.
    pub fn left_standing(&self) -> Vec<Crosspoint> {
        let mut circuits = self.circuits.clone();
        circuits.sort_by_key(|c| (c.start, c.end));
        let moves = circuits.iter().map(Circuit::crosspoint);
        Switch::holding(self.standing.iter().copied().chain(moves)).crosspoints()
    }
}
