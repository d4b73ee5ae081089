//! The messages of a rank's part in a collective.

use super::{Part, Trace};
use ccopt_network::Rank;
use ccopt_network::collective::{Algorithm, Group, Operation};
use std::collections::BTreeMap;

/// How a collective splits its value.
pub type Split = (Algorithm, Operation, Group);
/// By origin.
pub type Splits = BTreeMap<u32, Split>;

/// With ranks of the world.
pub(super) enum Move {
    /// With no bytes it is not sent, but is still waited for.
    Send(u32, Option<u64>),
    Receive(u32),
}

impl Trace {
    pub(super) fn moves(&self, part: &Part, splits: &Splits) -> Vec<Move> {
        let (call, members) = (
            self.origins[part.origin as usize].call,
            &self.groups[part.group as usize],
        );
        let (size, mut moves) = (members.len() as u32, Vec::new());
        if let Some(split) = splits
            .get(&part.origin)
            .filter(|own| own.2.ranks == size && !call.varies())
        {
            return in_shards(split, members, part);
        }
        let Some(kind) = call.collective() else {
            return moves;
        };
        for step in kind.steps(
            size,
            (part.root, part.me),
            (!call.varies()).then_some(part.bytes),
        ) {
            for to in step.sends {
                let own = part.parts.binary_search_by_key(&to, |own| own.0);
                let bytes = own.map_or(part.bytes, |at| part.parts[at].1) * step.blocks;
                moves.push(Move::Send(
                    members[to as usize],
                    (bytes > 0 || kind.doubles()).then_some(bytes),
                ));
            }
            moves.extend(
                step.receives
                    .into_iter()
                    .map(|from| Move::Receive(members[from as usize])),
            );
        }
        moves
    }
}

fn in_shards((algorithm, operation, group): &Split, members: &[u32], part: &Part) -> Vec<Move> {
    let is_share = matches!(operation, Operation::AllGather | Operation::ReduceScatter);
    let (whole, mut moves) = (
        part.bytes * if is_share { group.ranks.into() } else { 1 },
        Vec::new(),
    );
    for step in algorithm.moves(*operation, group, Rank(part.me)) {
        for pieces in step.sends.chunk_by(|a, b| a.peer == b.peer) {
            let bytes = pieces
                .iter()
                .map(|own| own.elements(whole, group.ranks).count() as u64)
                .sum();
            moves.push(Move::Send(
                members[pieces[0].peer.index()],
                (bytes > 0).then_some(bytes),
            ));
        }
        let sources = step.receives.chunk_by(|a, b| a.peer == b.peer);
        moves.extend(sources.map(|own| Move::Receive(members[own[0].peer.index()])));
    }
    moves
}
