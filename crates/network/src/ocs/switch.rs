//! The circuits that an OCS holds. On each plane they form a matching.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::Rank;

/// A one-way circuit on one plane, without a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Crosspoint {
    pub src: Rank,
    pub dst: Rank,
    pub plane: u32,
}

/// One of the two ports that a rank has on each plane: twice the rank to send, one more to receive.
pub(crate) type Port = usize;

pub(crate) fn ports(src: Rank, dst: Rank) -> [Port; 2] {
    [2 * src.index(), 2 * dst.index() + 1]
}

impl Crosspoint {
    pub fn reversed(self) -> Self {
        Self {
            src: self.dst,
            dst: self.src,
            ..self
        }
    }

    /// Its two ports, each with the plane.
    pub(crate) fn ends(self) -> [(Port, u32); 2] {
        ports(self.src, self.dst).map(|port| (port, self.plane))
    }
}

/// Remembers the last circuit of every port. A circuit stands while it is the last of both.
#[derive(Clone, Debug, Default)]
pub(crate) struct Switch(FxHashMap<(Port, u32), Crosspoint>);

impl Switch {
    /// The switch after making these circuits in turn.
    pub fn holding(crosspoints: impl IntoIterator<Item = Crosspoint>) -> Self {
        let mut switch = Self::default();
        for crosspoint in crosspoints {
            switch.connect(crosspoint);
        }
        switch
    }

    pub fn holds(&self, crosspoint: Crosspoint) -> bool {
        let is_last = |end| self.0.get(end) == Some(&crosspoint);
        crosspoint.ends().iter().all(is_last)
    }

    /// Makes a circuit, and says whether that took a move.
    pub fn connect(&mut self, crosspoint: Crosspoint) -> bool {
        let before = crosspoint.ends().map(|end| self.0.insert(end, crosspoint));
        before != [Some(crosspoint); 2]
    }

    /// The circuits that stand in the way of another.
    pub fn displaced_by(&self, crosspoint: Crosspoint) -> impl Iterator<Item = Crosspoint> {
        let last = crosspoint
            .ends()
            .into_iter()
            .filter_map(|end| self.0.get(&end).copied());
        last.filter(move |&own| own != crosspoint && self.holds(own))
    }

    /// The circuits that stand, sorted.
    pub fn crosspoints(&self) -> Vec<Crosspoint> {
        let standing = self.0.values().filter(|&&c| self.holds(c));
        let mut standing: Vec<_> = standing.copied().collect();
        standing.sort_unstable();
        standing.dedup();
        standing
    }
}
