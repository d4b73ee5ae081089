//! Collectives that cut a long value into one shard for each rank, so that a rank sends little more
//! than the value's size, however many ranks there are.
//!
//! An all-reduce is a reduce-scatter, after which rank r has shard r combined, and then an all-gather.

use std::ops::Range;

use super::{Algorithm, Group, Operation, spans, torus};
use crate::Rank;

/// A shard has so many parts, whatever its size.
pub(super) const PARTS: u32 = 1 << 20;

/// A stretch of a shard that goes to a peer, or comes from it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    pub peer: Rank,
    pub shard: u32,
    pub(super) parts: Range<u32>,
}

impl Piece {
    fn whole(peer: u32, shard: u32) -> Self {
        Self {
            peer: Rank(peer),
            shard,
            parts: 0..PARTS,
        }
    }

    /// Its elements in a value of so many, which is cut evenly for so many ranks.
    pub fn elements(&self, count: u64, ranks: u32) -> Range<u64> {
        let edge = |shard: u32| (u128::from(count) * u128::from(shard) / u128::from(ranks)) as u64;
        let (first, size) = (edge(self.shard), edge(self.shard + 1) - edge(self.shard));
        let at =
            |part: u32| first + (u128::from(size) * u128::from(part) / u128::from(PARTS)) as u64;
        at(self.parts.start)..at(self.parts.end)
    }
}

/// What one rank does in one step. The pieces for one peer form one message, and stand together.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Move {
    pub sends: Vec<Piece>,
    pub receives: Vec<Piece>,
    /// Whether what arrives is combined with the rank's own, the lower rank on the left. Otherwise it
    /// replaces that.
    pub combines: bool,
}

impl Algorithm {
    /// The part of `rank` in each step of an algorithm that [`Self::is_split`]. A reduction to one rank
    /// has none.
    pub fn moves(self, operation: Operation, group: &Group, rank: Rank) -> Vec<Move> {
        let (ranks, rank) = (group.ranks, rank.0);
        let ring = |ahead: u32, combines| {
            let shard = |step: u32| (rank + 2 * ranks - step - ahead) % ranks;
            Vec::from_iter((0..ranks - 1).map(|step| Move {
                sends: vec![Piece::whole((rank + 1) % ranks, shard(step))],
                receives: vec![Piece::whole((rank + ranks - 1) % ranks, shard(step + 1))],
                combines,
            }))
        };
        let mut moves = match (self, operation) {
            _ if ranks < 2 => Vec::new(),
            (_, Operation::AllReduce) => {
                let halves = [Operation::ReduceScatter, Operation::AllGather];
                return halves
                    .map(|half| self.moves(half, group, Rank(rank)))
                    .concat();
            }
            (_, Operation::Reduce(_)) => Vec::new(),
            (_, Operation::Broadcast(root)) => chain(ranks, root.0, rank),
            (Self::Halving, Operation::ReduceScatter) => halving(ranks, rank),
            (Self::Halving, Operation::AllGather) => backwards(halving(ranks, rank)),
            (Self::Torus, Operation::AllGather) => torus::gather(&group.sides, rank),
            (Self::Torus, Operation::ReduceScatter) => backwards(torus::gather(&group.sides, rank)),
            (_, Operation::ReduceScatter) => ring(1, true),
            (_, Operation::AllGather) => ring(0, false),
        };
        let lists = moves
            .iter_mut()
            .flat_map(|own| [&mut own.sends, &mut own.receives]);
        lists.for_each(|pieces| pieces.sort_by_key(|own| (own.peer, own.shard, own.parts.start)));
        moves
    }
}

/// An all-gather run backwards is a reduce-scatter, and the other way round.
fn backwards(moves: Vec<Move>) -> Vec<Move> {
    let turned = |own: Move| Move {
        sends: own.receives,
        receives: own.sends,
        combines: !own.combines,
    };
    moves.into_iter().rev().map(turned).collect()
}

/// The shards follow each other round the ring, from the root.
fn chain(ranks: u32, root: u32, rank: u32) -> Vec<Move> {
    let place = (rank + ranks - root) % ranks;
    let piece = |step: u32, sender: Option<u32>, peer: u32| {
        let shard = step.checked_sub(sender.filter(|&own| own + 1 < ranks)?)?;
        (shard < ranks).then(|| Piece::whole(peer % ranks, shard))
    };
    let step = |step: u32| Move {
        sends: Vec::from_iter(piece(step, Some(place), rank + 1)),
        receives: Vec::from_iter(piece(step, place.checked_sub(1), rank + ranks - 1)),
        combines: false,
    };
    (0..2 * ranks - 2).map(step).collect()
}

/// Who sends a shard to whom when the block of `span` ranks at `lower` joins the block above it.
pub(super) fn handover(ranks: u32, span: u32, lower: u32, shard: u32) -> Option<(u32, u32)> {
    let above = ranks
        .checked_sub(lower + span)
        .filter(|&above| above > 0)?
        .min(span);
    let mut holder = shard % span;
    let goes_up = shard & span != 0 && holder < above;
    // In a short block, the shards of a missing rank lie with the rank that lacks its highest bit.
    while holder >= above {
        holder ^= 1 << holder.ilog2();
    }
    let (low, high) = (lower + shard % span, lower + span + holder);
    Some(if goes_up { (low, high) } else { (high, low) })
}

/// Adjacent ranks come first, so that values are combined in the order of [`super::combine`].
fn halving(ranks: u32, rank: u32) -> Vec<Move> {
    let step = |span: u32| {
        let mut own = Move {
            combines: true,
            ..Move::default()
        };
        for shard in 0..ranks {
            match handover(ranks, span, rank / span / 2 * 2 * span, shard) {
                Some((from, to)) if from == rank => own.sends.push(Piece::whole(to, shard)),
                Some((from, to)) if to == rank => own.receives.push(Piece::whole(from, shard)),
                _ => {}
            }
        }
        own
    };
    spans(ranks).map(step).collect()
}
