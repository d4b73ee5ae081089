//! Carries out the collectives that cut a long value into shards.

use std::ops::Range;

use ccopt_network::Rank;
use ccopt_network::collective::{Algorithm, Group, Move, Operation, Piece};

use crate::cache::{Cache, Footprint};
use crate::collective::Combine;
use crate::fault::Result;
use crate::transport::{Envelope, Payloads, Transfer, Transport};

struct Moves(Vec<Move>);

impl Footprint for Moves {
    fn footprint(&self) -> usize {
        let pieces = |own: &Move| size_of_val(&own.sends[..]) + size_of_val(&own.receives[..]);
        size_of_val(&self.0[..]) + self.0.iter().map(pieces).sum::<usize>()
    }
}

/// Messages that stand one after another in memory.
#[derive(Default)]
struct Bundle {
    envelopes: Vec<Envelope>,
    starts: Vec<usize>,
    /// The bytes of the value that they hold, in order, each with its peer.
    stretches: Vec<(Rank, Range<usize>)>,
    bytes: Vec<u8>,
}

impl Bundle {
    fn lay_out(
        &mut self,
        pieces: &[Piece],
        stretch: impl Fn(&Piece) -> Range<usize>,
    ) -> Result<()> {
        let filled = pieces
            .iter()
            .map(|own| (own.peer, stretch(own)))
            .filter(|own| !own.1.is_empty());
        self.stretches = filled.collect();
        let mut total = 0;
        (self.envelopes, self.starts) = Default::default();
        for message in self.stretches.chunk_by(|a, b| a.0 == b.0) {
            let bytes = message.iter().map(|own| own.1.len()).sum();
            self.envelopes.push(Envelope {
                peer: message[0].0.0,
                bytes,
            });
            self.starts.push(total);
            total += bytes;
        }
        self.bytes.clear();
        self.bytes.try_reserve(total)?;
        Ok(())
    }
}

struct Staged<'a> {
    sent: &'a Bundle,
    starts: &'a [usize],
    arrived: &'a mut [u8],
}

impl Payloads for Staged<'_> {
    fn pack(&mut self, send: usize, offset: usize, out: &mut [u8]) {
        out.copy_from_slice(&self.sent.bytes[self.sent.starts[send] + offset..][..out.len()]);
    }

    fn unpack(&mut self, receive: usize, offset: usize, bytes: &[u8]) {
        self.arrived[self.starts[receive] + offset..][..bytes.len()].copy_from_slice(bytes);
    }
}

pub struct Shards {
    rank: Rank,
    group: Group,
    moves: Cache<Moves>,
}

impl Shards {
    pub fn new(rank: Rank, group: Group) -> Self {
        Self {
            rank,
            group,
            moves: Cache::default(),
        }
    }

    pub fn run(
        &mut self,
        transport: &mut dyn Transport,
        site: usize,
        (algorithm, operation): (Algorithm, Operation),
        value: &mut [u8],
        element_bytes: usize,
        combine: Combine,
    ) -> Result<()> {
        let key = match operation {
            Operation::AllReduce => [0, 0],
            Operation::AllGather => [1, 0],
            Operation::ReduceScatter => [2, 0],
            Operation::Broadcast(root) => [3, root.0.into()],
            Operation::Reduce(root) => [4, root.0.into()],
        };
        let derive = || Ok(Moves(algorithm.moves(operation, &self.group, self.rank)));
        let moves = self
            .moves
            .get(&[algorithm as i64, key[0], key[1]], derive)?;
        let count = (value.len() / element_bytes.max(1)) as u64;
        let stretch = |piece: &Piece| {
            let elements = piece.elements(count, self.group.ranks);
            elements.start as usize * element_bytes..elements.end as usize * element_bytes
        };
        let (mut sent, mut received) = (Bundle::default(), Bundle::default());
        for step in moves.0.iter().filter(|_| count > 0) {
            sent.lay_out(&step.sends, stretch)?;
            (sent.stretches.iter())
                .for_each(|own| sent.bytes.extend_from_slice(&value[own.1.clone()]));
            received.lay_out(&step.receives, stretch)?;
            (received.bytes).resize(received.envelopes.iter().map(|own| own.bytes).sum(), 0);
            let transfer = Transfer {
                site,
                sends: &sent.envelopes,
                receives: &received.envelopes,
            };
            transport.transfer(
                transfer,
                &mut Staged {
                    sent: &sent,
                    starts: &received.starts,
                    arrived: &mut received.bytes,
                },
            )?;
            let mut rest = &mut received.bytes[..];
            for (peer, stretch) in &received.stretches {
                let (own, arrived);
                (own, (arrived, rest)) = (
                    &mut value[stretch.clone()],
                    rest.split_at_mut(stretch.len()),
                );
                if step.combines && *peer > self.rank {
                    combine(own, arrived);
                    continue;
                } else if step.combines {
                    combine(arrived, own);
                }
                own.copy_from_slice(arrived);
            }
        }
        Ok(())
    }
}
