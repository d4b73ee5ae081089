//! Carries out the steps of an all-reduce or a broadcast over a transport.

use ccopt_mapping::Rank;
use ccopt_network::collective::{Algorithm, Group, Operation, Step};

use crate::cache::{Cache, Footprint};
use crate::fault::{Result, fault};
use crate::shards::Shards;
use crate::transport::{Envelope, Payloads, Transfer, Transport};

/// Room for operands is kept between calls up to this size.
const KEPT_BYTES: usize = 64 << 10;

/// Replaces its left operand with the combination of both.
pub type Combine<'a> = &'a dyn Fn(&mut [u8], &[u8]);

struct Steps(Vec<Step>);

impl Footprint for Steps {
    fn footprint(&self) -> usize {
        let ranks = |step: &Step| step.sends.footprint() + step.operands.footprint();
        size_of_val(&self.0[..]) + self.0.iter().map(ranks).sum::<usize>()
    }
}

pub struct Collectives {
    rank: ccopt_network::Rank,
    ranks: Rank,
    steps: Cache<Steps>,
    shards: Shards,
    sends: Vec<Envelope>,
    receives: Vec<Envelope>,
    /// The place among the operands of each of `receives`.
    places: Vec<usize>,
    operands: Vec<u8>,
}

/// One value goes to every peer. What arrives goes among the operands, or else replaces the value.
struct Values<'a> {
    value: &'a mut [u8],
    operands: Option<(&'a mut [u8], &'a [usize])>,
}

impl Payloads for Values<'_> {
    fn pack(&mut self, _: usize, offset: usize, out: &mut [u8]) {
        out.copy_from_slice(&self.value[offset..][..out.len()]);
    }

    fn unpack(&mut self, receive: usize, offset: usize, bytes: &[u8]) {
        let value = match &mut self.operands {
            Some((operands, places)) => &mut operands[places[receive] * self.value.len()..],
            None => &mut *self.value,
        };
        value[offset..][..bytes.len()].copy_from_slice(bytes);
    }
}

impl Collectives {
    pub fn new(rank: Rank, group: Group) -> Self {
        Self {
            rank: ccopt_network::Rank(rank),
            ranks: group.ranks,
            shards: Shards::new(ccopt_network::Rank(rank), group),
            steps: Cache::default(),
            sends: Vec::new(),
            receives: Vec::new(),
            places: Vec::new(),
            operands: Vec::new(),
        }
    }

    /// `value` may be cut between elements of `element_bytes`.
    pub fn all_reduce(
        &mut self,
        transport: &mut dyn Transport,
        site: usize,
        algorithm: Algorithm,
        value: &mut [u8],
        element_bytes: usize,
        combine: Combine,
    ) -> Result<()> {
        if algorithm.is_split() {
            return (self.shards).run(
                transport,
                site,
                (algorithm, Operation::AllReduce),
                value,
                element_bytes,
                combine,
            );
        }
        let derive = || Ok(Steps(algorithm.all_reduce_steps(self.ranks, self.rank)));
        let steps = self.steps.get(&[algorithm as i64], derive)?;
        self.run(transport, site, &steps.0, value, combine)
    }

    pub fn broadcast(
        &mut self,
        transport: &mut dyn Transport,
        site: usize,
        algorithm: Algorithm,
        root: Rank,
        value: &mut [u8],
    ) -> Result<()> {
        if algorithm.is_split() {
            let way = (algorithm, Operation::Broadcast(ccopt_network::Rank(root)));
            return self.shards.run(transport, site, way, value, 1, &|_, _| {});
        }
        let steps = self.steps.get(&[algorithm as i64, root.into()], || {
            let root = ccopt_network::Rank(root);
            let steps = algorithm.broadcast_steps(self.ranks, root, self.rank);
            Ok(Steps(steps))
        })?;
        self.run(transport, site, &steps.0, value, &|_, _| {})
    }

    /// Carries out a transfer in which every rank sends all the others the same message.
    fn gather(
        &mut self,
        transport: &mut dyn Transport,
        transfer: Transfer,
        algorithm: Algorithm,
        payloads: &mut dyn Payloads,
    ) -> Result<()> {
        let own = transfer.sends[0].bytes;
        let shard = transfer
            .receives
            .iter()
            .map(|from| from.bytes)
            .fold(own, usize::max);
        let mut whole = Vec::new();
        whole.try_reserve_exact(shard * self.ranks as usize)?;
        whole.resize(shard * self.ranks as usize, 0);
        payloads.pack(0, 0, &mut whole[self.rank.0 as usize * shard..][..own]);
        let way = (algorithm, Operation::AllGather);
        self.shards
            .run(transport, transfer.site, way, &mut whole, 1, &|_, _| {})?;
        for (receive, from) in transfer.receives.iter().enumerate() {
            payloads.unpack(
                receive,
                0,
                &whole[from.peer as usize * shard..][..from.bytes],
            );
        }
        Ok(())
    }

    /// Carries out a transfer in which one rank, or each, sends all the others the same message, or none does.
    pub fn spread(
        &mut self,
        transport: &mut dyn Transport,
        transfer: Transfer,
        algorithm: Algorithm,
        payloads: &mut dyn Payloads,
    ) -> Result<()> {
        let (root, bytes) = match (transfer.sends, transfer.receives) {
            ([], []) => return Ok(()),
            (to, from)
                if algorithm.is_split()
                    && [to, from]
                        .iter()
                        .all(|own| own.len() + 1 == self.ranks as usize) =>
            {
                return self.gather(transport, transfer, algorithm, payloads);
            }
            ([], [from]) => (from.peer, from.bytes),
            (all @ [first, ..], []) if all.len() + 1 == self.ranks as usize => {
                (self.rank.0, first.bytes)
            }
            _ => fault!("the sections of a broadcast do not go from one rank to all the others"),
        };
        let mut message = Vec::new();
        message.try_reserve_exact(bytes)?;
        message.resize(bytes, 0);
        if root == self.rank.0 {
            payloads.pack(0, 0, &mut message);
        }
        self.broadcast(transport, transfer.site, algorithm, root, &mut message)?;
        if root != self.rank.0 {
            payloads.unpack(0, 0, &message);
        }
        Ok(())
    }

    /// Gives rank 0 the value of `from`.
    pub fn collect(
        &mut self,
        transport: &mut dyn Transport,
        site: usize,
        from: Rank,
        value: &mut [u8],
    ) -> Result<()> {
        let mut step = Step::default();
        match self.rank.0 {
            _ if from == 0 => return Ok(()),
            0 => step.operands.push(ccopt_network::Rank(from)),
            rank if rank == from => step.sends.push(ccopt_network::Rank(0)),
            _ => {}
        }
        self.run(transport, site, &[step], value, &|_, _| {})
    }

    fn run(
        &mut self,
        transport: &mut dyn Transport,
        site: usize,
        steps: &[Step],
        value: &mut [u8],
        combine: Combine,
    ) -> Result<()> {
        let bytes = value.len();
        for step in steps.iter().filter(|_| bytes > 0) {
            self.address(step, bytes);
            let count = step.operands.len();
            let combines = count > 1 || count == 1 && !step.sends.is_empty();
            if combines {
                self.operands.clear();
                self.operands.try_reserve(count * bytes)?;
                self.operands.resize(count * bytes, 0);
            }
            let operands = combines.then_some((&mut self.operands[..], &self.places[..]));
            let values = &mut Values { value, operands };
            let transfer = Transfer {
                site,
                sends: &self.sends,
                receives: &self.receives,
            };
            transport.transfer(transfer, values)?;
            if !combines {
                continue;
            }
            if let Some(own) = step.operands.iter().position(|&rank| rank == self.rank) {
                self.operands[own * bytes..][..bytes].copy_from_slice(value);
            }
            // Adjacent pairs, then pairs of pairs, in place.
            for span in (0..count.next_power_of_two().ilog2()).map(|level| 1 << level) {
                for left in (0..count - span).step_by(2 * span) {
                    let (left, right) = self.operands[left * bytes..].split_at_mut(span * bytes);
                    combine(&mut left[..bytes], &right[..bytes]);
                }
            }
            value.copy_from_slice(&self.operands[..bytes]);
        }
        if self.operands.capacity() > KEPT_BYTES {
            self.operands = Vec::new();
        }
        Ok(())
    }

    fn address(&mut self, step: &Step, bytes: usize) {
        let envelope = |peer: ccopt_network::Rank| Envelope {
            peer: peer.0,
            bytes,
        };
        self.sends.clear();
        self.sends.extend(step.sends.iter().copied().map(envelope));
        self.sends.sort_unstable_by_key(|send| send.peer);
        self.places.clear();
        let others = (0..step.operands.len()).filter(|&at| step.operands[at] != self.rank);
        self.places.extend(others);
        self.places.sort_unstable_by_key(|&at| step.operands[at]);
        self.receives.clear();
        let senders = self.places.iter().map(|&at| step.operands[at]);
        self.receives.extend(senders.map(envelope));
    }
}
