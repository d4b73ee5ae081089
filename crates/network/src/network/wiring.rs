//! Which part of a machine carries a message: a fast domain, the fabric, or the packet network beside it.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::Network;
use crate::{Connection, Pattern, Rank, Rate};

/// Consecutive ranks that share a packet switch of their own, such as the accelerators of one server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Domain {
    pub ranks: u32,
    /// Of one rank's port.
    pub rate: Rate,
}

impl Default for Domain {
    fn default() -> Self {
        Self {
            ranks: 1,
            rate: Rate(3_600_000_000_000),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Domain,
    /// From this rank. If that is not the source, the message first crosses their domain.
    Fabric(Rank),
    /// Its ends are on different switches, so it needs the packet network beside them.
    Packets,
}

impl Network {
    pub fn domain(&self) -> Domain {
        self.domain
    }

    /// The switches of each plane of an OCS, and the ports of the largest.
    pub fn switches(&self) -> (u32, u32) {
        let (rails, pods) = self.ocs().map_or((1, 1), |ocs| (ocs.rails, ocs.pods));
        (
            rails.saturating_mul(pods),
            self.nodes().div_ceil(pods).div_ceil(rails),
        )
    }

    /// Whether two ranks have ports on the same switches.
    pub fn share_switches(&self, a: Rank, b: Rank) -> bool {
        self.ocs().is_none_or(|ocs| {
            let pod = self.nodes().div_ceil(ocs.pods);
            (a.0 % ocs.rails, a.0 / pod) == (b.0 % ocs.rails, b.0 / pod)
        })
    }

    /// Whether the fabric carries every message from end to end.
    pub(crate) fn is_plain(&self) -> bool {
        self.domain.ranks == 1 && self.switches().0 == 1
    }

    pub fn way(&self, src: Rank, dst: Rank) -> Way {
        let first = src.0 - src.0 % self.domain.ranks;
        let domain = first..self.hosts().min(first + self.domain.ranks);
        if domain.contains(&dst.0) {
            return Way::Domain;
        }
        let mut senders = [src].into_iter().chain(domain.map(Rank));
        senders
            .find(|&own| self.share_switches(own, dst))
            .map_or(Way::Packets, Way::Fabric)
    }

    /// The part of a pattern that the fabric carries.
    pub fn on_fabric<'a>(&self, pattern: &'a Pattern) -> Cow<'a, Pattern> {
        let carried = |own: &Connection| match self.way(own.src, own.dst) {
            Way::Fabric(src) => Some(Connection { src, ..*own }),
            _ => None,
        };
        match self.is_plain() {
            true => Cow::Borrowed(pattern),
            false => Cow::Owned(pattern.connections().iter().filter_map(carried).collect()),
        }
    }

    /// A connection that nothing can carry.
    pub(crate) fn stranded(&self, pattern: &Pattern) -> Option<Connection> {
        self.ocs()
            .filter(|ocs| ocs.packet_rate.is_none() && !self.is_plain())?;
        let mut all = pattern.connections().iter().copied();
        all.find(|own| self.way(own.src, own.dst) == Way::Packets)
    }
}
