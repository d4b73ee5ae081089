//! The messages of all ranks in each step of a collective, and the algorithms that are worth weighing.

use super::shards::{Piece, handover};
use super::{Algorithm, Group, Operation, spans, torus};
use crate::{Connection, Pattern, Rank};

/// A value is split only if it has so many bytes, and so many for each rank.
const LEAST_SPLIT: u64 = 16 << 10;
const LEAST_SHARD: u64 = 256;
/// Reals go round the ring if a shard has so many bytes.
const RING_SHARD: u64 = 16 << 10;
/// The steps of a chain all differ, so their messages grow with the square of the ranks.
const MOST_CHAINED: u32 = 256;

/// An exchange, and how often it happens in a row.
pub type Stage = (Pattern, u64);

impl Algorithm {
    /// Whether an all-reduce of reals must go round the ring. That adds in another order than
    /// [`super::combine`], so the choice is made by size alone, and is the same on every network.
    pub fn rings_reals(ranks: u32, bytes: u64) -> bool {
        ranks > 2 && bytes / u64::from(ranks) >= RING_SHARD
    }

    /// Those that split a value of so many bytes, if it is long enough to gain.
    pub fn splitting(operation: Operation, group: &Group, bytes: u64) -> Vec<Self> {
        let is_long =
            group.ranks > 2 && bytes >= LEAST_SPLIT.max(LEAST_SHARD * u64::from(group.ranks));
        match operation {
            Operation::Broadcast(_) if is_long && group.ranks <= MOST_CHAINED => vec![Self::Ring],
            Operation::AllReduce | Operation::AllGather | Operation::ReduceScatter if is_long => {
                let torus = (!group.sides.is_empty()).then_some(Self::Torus);
                [Self::Ring, Self::Halving]
                    .into_iter()
                    .chain(torus)
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    /// `bytes` is the size of the whole value: for an all-gather, that of the result. Shards are taken
    /// to be equal.
    pub fn stages(self, operation: Operation, group: &Group, bytes: u64) -> Vec<Stage> {
        let (ranks, shard) = (group.ranks, bytes.div_ceil(group.ranks.into()));
        let sized = |pairs: Vec<(Rank, Rank)>| {
            (
                pairs
                    .into_iter()
                    .map(|(src, dst)| (src, dst, bytes))
                    .collect(),
                1,
            )
        };
        let once = |patterns: Vec<Pattern>| patterns.into_iter().map(|own| (own, 1)).collect();
        let shifts = |distances: std::ops::Range<u32>| {
            let from = |src: u32| {
                distances
                    .clone()
                    .map(move |ahead| (Rank(src), Rank((src + ahead) % ranks), shard))
            };
            (0..ranks).flat_map(from).collect()
        };
        match (self, operation) {
            _ if ranks < 2 => Vec::new(),
            (_, Operation::Reduce(root)) => {
                backwards(Self::Butterfly.stages(Operation::Broadcast(root), group, bytes))
            }
            (_, Operation::Broadcast(_)) if self.is_split() => {
                let mut steps = vec![Vec::new(); 2 * ranks as usize - 2];
                for src in (0..ranks).map(Rank) {
                    for (step, own) in steps.iter_mut().zip(self.moves(operation, group, src)) {
                        step.extend(
                            own.sends
                                .iter()
                                .map(|piece| Connection::new(src, piece.peer, shard)),
                        );
                    }
                }
                once(steps.into_iter().map(Pattern::from).collect())
            }
            (_, Operation::Broadcast(root)) => {
                self.broadcast(ranks, root).into_iter().map(sized).collect()
            }
            (Self::Ring, Operation::AllReduce) => vec![(shifts(1..2), 2 * u64::from(ranks - 1))],
            (Self::Ring, _) => vec![(shifts(1..2), (ranks - 1).into())],
            (Self::Halving | Self::Torus, Operation::AllReduce) => {
                let gather = self.stages(Operation::AllGather, group, bytes);
                [backwards(gather.clone()), gather].concat()
            }
            (Self::Halving, Operation::ReduceScatter) => once(
                spans(ranks)
                    .map(|span| halving(ranks, span, shard))
                    .collect(),
            ),
            (Self::Halving, _) => backwards(self.stages(Operation::ReduceScatter, group, bytes)),
            (Self::Torus, _) => {
                let steps = self.moves(operation, group, Rank(0)).into_iter();
                once(
                    steps
                        .map(|own| everywhere(group, &own.sends, bytes))
                        .collect(),
                )
            }
            (_, Operation::AllReduce) => self.all_reduce(ranks).into_iter().map(sized).collect(),
            _ => vec![(shifts(1..ranks), 1)],
        }
    }
}

fn backwards(stages: Vec<Stage>) -> Vec<Stage> {
    let turned = |own: &Pattern| {
        own.connections()
            .iter()
            .map(|c| (c.dst, c.src, c.bytes))
            .collect()
    };
    stages
        .iter()
        .rev()
        .map(|(own, repeats)| (turned(own), *repeats))
        .collect()
}

fn halving(ranks: u32, span: u32, shard_bytes: u64) -> Pattern {
    let block = |lower: u32| {
        (0..ranks.min(2 * span)).filter_map(move |shard| {
            let ((src, dst), alike) = (
                handover(ranks, span, lower, shard)?,
                (ranks - shard).div_ceil(2 * span),
            );
            Some((Rank(src), Rank(dst), shard_bytes * u64::from(alike)))
        })
    };
    (0..ranks)
        .step_by(2 * span as usize)
        .flat_map(block)
        .collect()
}

/// What all ranks of a torus send, if rank 0 sends these pieces.
fn everywhere(group: &Group, sends: &[Piece], bytes: u64) -> Pattern {
    let size = |piece: &Piece| {
        (
            Rank(0),
            piece.peer,
            piece.elements(bytes, group.ranks).count() as u64,
        )
    };
    let first: Pattern = sends.iter().map(size).collect();
    let from = |src: u32| {
        let own = first.connections().iter();
        own.map(move |c| {
            (
                Rank(src),
                Rank(torus::shifted(&group.sides, src, c.dst.0)),
                c.bytes,
            )
        })
    };
    (0..group.ranks).flat_map(from).collect()
}
