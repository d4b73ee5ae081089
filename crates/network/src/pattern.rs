//! Who sends how much to whom.
//!
//! A pattern's connections are sorted by source and then destination, no pair stands twice, and no
//! rank is connected to itself.

use serde::{Deserialize, Serialize};

use crate::Rank;

/// The most connections that a pattern may have when it is scheduled.
pub const MAX_CONNECTIONS: usize = 20_000_000;

/// Data that one rank sends to another. A connection of no bytes still needs its circuit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Connection {
    pub src: Rank,
    pub dst: Rank,
    pub bytes: u64,
}

impl Connection {
    pub fn new(src: Rank, dst: Rank, bytes: u64) -> Self {
        Self { src, dst, bytes }
    }
}

impl From<(Rank, Rank, u64)> for Connection {
    fn from((src, dst, bytes): (Rank, Rank, u64)) -> Self {
        Self { src, dst, bytes }
    }
}

/// A set of connections. Collect one from `Connection`s or `(src, dst, bytes)` triples.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "Vec<Connection>")]
pub struct Pattern(Vec<Connection>);

impl Pattern {
    pub fn connections(&self) -> &[Connection] {
        &self.0
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Where the connection from `src` to `dst` stands in [`Self::connections`].
    pub fn position(&self, src: Rank, dst: Rank) -> Option<usize> {
        self.0
            .binary_search_by_key(&(src, dst), |c| (c.src, c.dst))
            .ok()
    }

    /// One more than the highest rank that takes part.
    pub fn ranks(&self) -> u32 {
        let highest = self.0.iter().map(|c| c.src.max(c.dst)).max();
        highest.map_or(0, |rank| rank.0.saturating_add(1))
    }

    /// The connections of both patterns; the bytes of a pair that both have add up.
    pub fn union(&self, other: &Self) -> Self {
        self.0.iter().chain(&other.0).copied().collect()
    }
}

impl From<Vec<Connection>> for Pattern {
    fn from(mut connections: Vec<Connection>) -> Self {
        connections.retain(|c| c.src != c.dst);
        connections.sort_unstable_by_key(|c| (c.src, c.dst));
        connections.dedup_by(|next, kept| {
            let same = (next.src, next.dst) == (kept.src, kept.dst);
            if same {
                kept.bytes = kept.bytes.saturating_add(next.bytes);
            }
            same
        });
        Self(connections)
    }
}

impl<C: Into<Connection>> FromIterator<C> for Pattern {
    fn from_iter<I: IntoIterator<Item = C>>(connections: I) -> Self {
        Self::from(connections.into_iter().map(C::into).collect::<Vec<_>>())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pattern(triples: &[(u32, u32, u64)]) -> Pattern {
        triples
            .iter()
            .map(|t| (Rank(t.0), Rank(t.1), t.2))
            .collect()
    }

    #[test]
    fn duplicates_add_up_and_self_pairs_go() {
        let both = pattern(&[(2, 1, 5), (3, 3, 9), (0, 1, 0)]).union(&pattern(&[(2, 1, 7)]));
        assert_eq!(
            both.connections(),
            [
                Connection::new(Rank(0), Rank(1), 0),
                Connection::new(Rank(2), Rank(1), 12)
            ]
        );
        assert_eq!(both.ranks(), 3);
    }
}
