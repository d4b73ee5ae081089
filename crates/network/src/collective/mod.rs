//! The messages of collectives, for any number of ranks.
//!
//! Every algorithm but the ring and the torus combines values in the order of [`combine`]: adjacent
//! ranks, then adjacent pairs, and so on, the lower ranks always on the left. A choice among those
//! therefore never changes a result, even in floating point.

mod shards;
mod torus;
mod traffic;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Network, Rank, Topology};
pub use shards::{Move, Piece};
pub use traffic::Stage;

/// The torus algorithm weighs every set of dimensions, so it takes no more than these.
const MOST_DIMENSIONS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    AllReduce,
    /// From that root.
    Broadcast(Rank),
    /// To that root.
    Reduce(Rank),
    AllGather,
    ReduceScatter,
}

/// The ranks of a collective, which count from 0.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Group {
    pub ranks: u32,
    /// Those of the torus that they fill, if there is one and its nodes have several ports.
    sides: Vec<u32>,
}

impl Group {
    /// Ranks that lie anywhere.
    pub fn any(ranks: u32) -> Self {
        Self {
            ranks,
            sides: Vec::new(),
        }
    }

    /// The first ranks of a network.
    pub fn on(network: &Network, ranks: u32) -> Self {
        let suits = matches!(
            network.topology(),
            Topology::Torus(_) | Topology::Hypercube(_)
        ) && network.nodes() == ranks
            && network.switching().ports() > 1;
        let sides = network
            .topology()
            .sides()
            .filter(|own| suits && own.len() <= MOST_DIMENSIONS);
        Self {
            ranks,
            sides: sides.unwrap_or_default(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Algorithm {
    /// One rank talks to all the others.
    Flat,
    /// Values climb a binary tree and flood back. Broadcasts from all roots flood that same tree,
    /// in which a rank has at most three neighbours; an all-reduce adds at most one more.
    Tree,
    /// Recursive doubling. A broadcast uses some of the all-reduce's connections.
    Butterfly,
    /// Shards go round the ranks, each rank sending only to the next.
    Ring,
    /// Recursive halving of the shards, and then recursive doubling.
    Halving,
    /// Shards spread over all the links of a torus at once.
    Torus,
}

/// What one rank does in one step: it sends its value, then receives, then replaces its value.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Step {
    /// The ranks that get the value which this rank holds when the step starts.
    pub sends: Vec<Rank>,
    /// The new value is [`combine`] of these ranks' values, in this order. The rank's own number
    /// stands for the value it holds, and any other for a message. If empty, the value stays.
    pub operands: Vec<Rank>,
}

impl Step {
    fn new(sends: impl IntoIterator<Item = u32>, operands: impl IntoIterator<Item = u32>) -> Self {
        Self {
            sends: sends.into_iter().map(Rank).collect(),
            operands: operands.into_iter().map(Rank).collect(),
        }
    }

    /// The ranks that `rank`, whose step this is, receives from.
    pub fn receives(&self, rank: Rank) -> impl Iterator<Item = Rank> {
        self.operands.iter().copied().filter(move |&r| r != rank)
    }
}

/// Combines adjacent values, then adjacent results, until one is left; an odd one out waits.
pub fn combine<T>(mut values: Vec<T>, mut operation: impl FnMut(T, T) -> T) -> Option<T> {
    while values.len() > 1 {
        let mut rest = std::mem::take(&mut values).into_iter();
        while let Some(left) = rest.next() {
            values.push(match rest.next() {
                Some(right) => operation(left, right),
                None => left,
            });
        }
    }
    values.pop()
}

impl Algorithm {
    pub const ALL: [Self; 6] = [
        Self::Flat,
        Self::Tree,
        Self::Butterfly,
        Self::Ring,
        Self::Halving,
        Self::Torus,
    ];

    /// Whether it cuts a value into shards, and so has [`Self::moves`]. Where such an algorithm is asked
    /// for the steps of a whole value, it gives the butterfly's.
    pub fn is_split(self) -> bool {
        matches!(self, Self::Ring | Self::Halving | Self::Torus)
    }

    /// The `(src, dst)` of every message in each step of an all-reduce.
    pub fn all_reduce(self, ranks: u32) -> Vec<Vec<(Rank, Rank)>> {
        messages(ranks, |rank| self.all_reduce_steps(ranks, rank))
    }

    /// The `(src, dst)` of every message in each step of a broadcast.
    pub fn broadcast(self, ranks: u32, root: Rank) -> Vec<Vec<(Rank, Rank)>> {
        messages(ranks, |rank| self.broadcast_steps(ranks, root, rank))
    }

    /// The part of `rank` in each step of [`Self::all_reduce`], idle steps included.
    pub fn all_reduce_steps(self, ranks: u32, rank: Rank) -> Vec<Step> {
        if ranks < 2 {
            return Vec::new();
        }
        let (mut steps, root) = match self {
            Self::Flat if rank.0 == 0 => (vec![Step::new(None, 0..ranks)], 0),
            Self::Flat => (vec![Step::new([0], None)], 0),
            Self::Tree => (Tree(ranks).climb(rank.0), Tree(ranks).top()),
            _ => {
                return spans(ranks).map(|span| swap(ranks, span, rank.0)).collect();
            }
        };
        steps.extend(self.broadcast_steps(ranks, Rank(root), rank));
        steps
    }

    /// The part of `rank` in each step of [`Self::broadcast`], idle steps included.
    pub fn broadcast_steps(self, ranks: u32, root: Rank, rank: Rank) -> Vec<Step> {
        let (root, rank) = (root.0, rank.0);
        match self {
            _ if ranks < 2 => Vec::new(),
            Self::Flat if rank == root => vec![Step::new((0..ranks).filter(|&r| r != root), None)],
            Self::Flat => vec![Step::new(None, [root])],
            Self::Tree => Tree(ranks).flood(root, rank),
            _ => spans(ranks)
                .filter(|span| (root / span) ^ 1 < ranks.div_ceil(*span))
                .map(|span| {
                    let mut step = swap(ranks, span, rank);
                    let holds = |r: u32| r / span == root / span;
                    step.sends.retain(|_| holds(rank));
                    step.operands.retain(|r| holds(r.0) && !holds(rank));
                    step
                })
                .collect(),
        }
    }
}

fn messages(ranks: u32, steps_of: impl Fn(Rank) -> Vec<Step>) -> Vec<Vec<(Rank, Rank)>> {
    let mut all = Vec::new();
    for src in (0..ranks).map(Rank) {
        let steps = steps_of(src);
        all.resize(steps.len(), Vec::new());
        for (messages, step) in all.iter_mut().zip(steps) {
            messages.extend(step.sends.into_iter().map(|dst| (src, dst)));
        }
    }
    all
}

/// The powers of two below `ranks`.
fn spans(ranks: u32) -> impl Iterator<Item = u32> {
    (0..=(ranks - 1).ilog2()).map(|level| 1 << level)
}

/// Two adjacent blocks of `span` ranks swap values. If the upper block is short, its ranks take
/// turns to serve the lower one.
fn swap(ranks: u32, span: u32, rank: u32) -> Step {
    let lower = rank / span / 2 * 2 * span;
    let upper = lower + span;
    let present = ranks.saturating_sub(upper).min(span);
    if present == 0 {
        Step::default()
    } else if rank < upper {
        let partner = Some(rank + span).filter(|&r| r < ranks);
        Step::new(partner, [rank, upper + (rank - lower) % present])
    } else {
        let served = (rank - span..upper).step_by(present as usize);
        Step::new(served, [rank - span, rank])
    }
}

/// The binary search tree over this many ranks, at least two, in which a rank's height is the
/// number of its trailing zeros, and rank 0 hangs below rank 1. Each rank but 0 combines the block
/// of values that ends just before it with the block that it starts.
#[derive(Clone, Copy)]
struct Tree(u32);

impl Tree {
    fn top(self) -> u32 {
        1 << (self.0 - 1).ilog2()
    }

    fn parent(self, rank: u32) -> Option<u32> {
        if rank == 0 {
            return Some(1);
        }
        (rank.trailing_zeros() + 1..=self.top().ilog2())
            .map(|height| (rank >> height | 1) << height)
            .find(|&above| above < self.0)
    }

    fn children(self, rank: u32) -> [Option<u32>; 2] {
        if rank == 0 {
            return [None, None];
        }
        let mut spans = (0..rank.trailing_zeros()).rev().map(|height| 1 << height);
        let left = spans.clone().next().map(|span| rank - span);
        let right = spans
            .find(|span| rank + span < self.0)
            .map(|span| rank + span);
        [left.or((rank == 1).then_some(0)), right]
    }

    fn climb(self, rank: u32) -> Vec<Step> {
        let mut steps = vec![Step::default(); self.top().ilog2() as usize + 1];
        if rank.is_multiple_of(2) && rank + 1 < self.0 {
            steps[0].sends.push(Rank(rank + 1));
        }
        if rank > 0 {
            let [left, right] = self.children(rank);
            let operands = [left.unwrap_or(rank - 1), right.unwrap_or(rank)];
            steps[rank.trailing_zeros() as usize].operands = operands.map(Rank).into();
            if let Some(parent) = self.parent(rank) {
                steps[parent.trailing_zeros() as usize]
                    .sends
                    .push(Rank(parent));
            }
        }
        steps
    }

    fn distance(self, a: u32, b: u32) -> usize {
        let line = |rank| std::iter::successors(Some(rank), |&r| self.parent(r)).collect();
        let (a, b): (Vec<u32>, Vec<u32>) = (line(a), line(b));
        let shared = a.iter().rev().zip(b.iter().rev()).filter(|(a, b)| a == b);
        a.len() + b.len() - 2 * shared.count()
    }

    fn flood(self, root: u32, rank: u32) -> Vec<Step> {
        // The ends of the tree's longest path are among these, and one is farthest from any root.
        let ends = [0, self.top() - 1, (self.top() + 1).min(self.0 - 1)];
        let depth = ends.into_iter().map(|end| self.distance(root, end)).max();
        let mut steps = vec![Step::default(); depth.unwrap_or(0)];
        let reached = self.distance(root, rank);
        let [left, right] = self.children(rank);
        for neighbour in [left, right, self.parent(rank)].into_iter().flatten() {
            if self.distance(root, neighbour) < reached {
                steps[reached - 1].operands.push(Rank(neighbour));
            } else {
                steps[reached].sends.push(Rank(neighbour));
            }
        }
        steps
    }
}

impl fmt::Display for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Flat => "flat",
            Self::Tree => "tree",
            Self::Butterfly => "butterfly",
            Self::Ring => "ring",
            Self::Halving => "halving",
            Self::Torus => "torus",
        })
    }
}

impl FromStr for Algorithm {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let named = |algorithm: &Self| algorithm.to_string().eq_ignore_ascii_case(name);
        Self::ALL.into_iter().find(named).ok_or_else(|| {
            format!("unknown collective algorithm `{name}`; expected flat, tree, butterfly, ring, halving or torus")
        })
    }
}
