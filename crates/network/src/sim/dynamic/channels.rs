//! The state of a network under dynamic control: which channels of its ports and links are locked
//! by requests or held by circuits. A channel is a slot of a TDM frame, or a plane of an OCS.

use rustc_hash::FxHashMap;
use slab::Slab;

use crate::routing::{Link, Router};
use crate::{Node, Picoseconds, Rank};

/// A set of channels, a bit each.
pub(super) type Set = u128;

/// A port or a link.
#[derive(Clone, Copy, Debug)]
pub(super) struct Resource(usize);

/// The numbers of resources of which any one will do.
pub(super) type Choice = std::ops::Range<usize>;

pub(super) fn members(mut set: Set) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(lowest)
    })
}

#[derive(Clone, Copy, Default)]
struct State {
    locked: Set,
    held: Set,
    /// Those of `held` whose circuits have messages to send. The others may be evicted.
    busy: Set,
}

struct Circuit {
    pair: (Rank, Rank),
    channel: usize,
    path: Vec<Resource>,
    /// When it has sent all that it was given.
    until: Picoseconds,
    messages: u64,
}

pub(super) struct Channels {
    count: usize,
    nodes: usize,
    /// The ports of a node, and the resources that one link stands for.
    ports: usize,
    lanes: usize,
    states: Vec<State>,
    /// The circuit of each held channel of each resource.
    holders: Vec<u32>,
    circuits: Slab<Circuit>,
    /// The circuits that stay when they fall idle.
    kept: FxHashMap<(Rank, Rank), usize>,
}

impl Channels {
    pub fn new(router: &Router, count: u32, ports: u32) -> Self {
        let (nodes, count, ports) = (router.nodes() as usize, count as usize, ports as usize);
        let lanes = if router.is_switch() { ports } else { 1 };
        let resources = 2 * nodes * ports + router.links() * lanes;
        Self {
            count,
            nodes,
            ports,
            lanes,
            states: vec![State::default(); resources],
            holders: vec![0; resources * count],
            circuits: Slab::new(),
            kept: FxHashMap::default(),
        }
    }

    pub fn all(&self) -> Set {
        Set::MAX >> (Set::BITS as usize - self.count)
    }

    pub fn injection(&self, rank: Rank) -> Choice {
        rank.index() * self.ports..(rank.index() + 1) * self.ports
    }

    pub fn ejection(&self, rank: Rank) -> Choice {
        self.injection(Rank(self.nodes as u32 + rank.0))
    }

    pub fn link(&self, link: Link) -> Choice {
        let first = 2 * self.nodes * self.ports + link.index() * self.lanes;
        first..first + self.lanes
    }

    /// The resource on which most of `set` is available, with the least eviction.
    pub fn best(&self, choice: Choice, set: Set) -> Resource {
        let room = |&own: &Resource| {
            let available = set & self.available(own);
            (
                available != 0,
                (available & self.vacant(own)).count_ones(),
                available.count_ones(),
            )
        };
        choice
            .map(Resource)
            .max_by_key(room)
            .expect("a node has a port")
    }

    /// The channels that a request may lock.
    pub fn available(&self, resource: Resource) -> Set {
        self.not_busy(resource) & !self.states[resource.0].locked
    }

    pub fn not_busy(&self, resource: Resource) -> Set {
        self.all() & !self.states[resource.0].busy
    }

    /// The channels that can be had without evicting a circuit.
    pub fn vacant(&self, resource: Resource) -> Set {
        self.all() & !self.states[resource.0].held
    }

    pub fn lock(&mut self, resource: Resource, set: Set) {
        self.states[resource.0].locked |= set;
    }

    pub fn unlock(&mut self, resource: Resource, set: Set) {
        self.states[resource.0].locked &= !set;
    }

    fn holder(&self, resource: Resource, channel: usize) -> Option<usize> {
        let held = self.states[resource.0].held >> channel & 1 == 1;
        held.then(|| self.holders[resource.0 * self.count + channel] as usize)
    }

    fn busy_until(&self, resource: Resource, channel: usize) -> Picoseconds {
        let holder = self.holder(resource, channel);
        holder.map_or(Picoseconds(0), |circuit| self.circuits[circuit].until)
    }

    /// Makes a circuit that can send from `ready`, on the lowest channel of `set` that is vacant
    /// along `path`, or else on the one that has been idle longest.
    pub fn open(
        &mut self,
        pair: (Rank, Rank),
        path: Vec<Resource>,
        set: Set,
        ready: Picoseconds,
    ) -> Option<usize> {
        let last_use = |&channel: &usize| path.iter().map(|&r| self.busy_until(r, channel)).max();
        let channel = members(set).min_by_key(last_use)?;
        for &resource in &path {
            if let Some(idle) = self.holder(resource, channel) {
                self.close(idle);
            }
        }
        let circuit = self.circuits.vacant_key();
        for resource in &path {
            self.states[resource.0].held |= 1 << channel;
            self.holders[resource.0 * self.count + channel] = circuit as u32;
        }
        Some(self.circuits.insert(Circuit {
            pair,
            channel,
            path,
            until: ready,
            messages: 0,
        }))
    }

    /// Leaves a circuit standing until another evicts it.
    pub fn keep(&mut self, circuit: usize) {
        self.kept.insert(self.circuits[circuit].pair, circuit);
    }

    pub fn kept(&self, pair: (Rank, Rank)) -> Option<usize> {
        self.kept.get(&pair).copied()
    }

    /// Queues a message on a circuit, and gives the time to call [`Self::finish`].
    pub fn send(&mut self, circuit: usize, now: Picoseconds, length: Picoseconds) -> Picoseconds {
        let circuit = &mut self.circuits[circuit];
        for resource in &circuit.path {
            self.states[resource.0].busy |= 1 << circuit.channel;
        }
        circuit.messages += 1;
        circuit.until = circuit.until.max(now) + length;
        circuit.until
    }

    pub fn finish(&mut self, number: usize) {
        let circuit = &mut self.circuits[number];
        circuit.messages -= 1;
        if circuit.messages > 0 {
            return;
        }
        for resource in &circuit.path {
            self.states[resource.0].busy &= !(1 << circuit.channel);
        }
        if !self.kept.contains_key(&circuit.pair) {
            self.close(number);
        }
    }

    fn close(&mut self, circuit: usize) {
        let circuit = self.circuits.remove(circuit);
        self.kept.remove(&circuit.pair);
        for resource in circuit.path {
            self.states[resource.0].held &= !(1 << circuit.channel);
        }
    }

    /// Until this time, circuits take that channel of every resource.
    fn all_busy_until(&self, choice: Choice, channel: usize) -> Picoseconds {
        choice
            .map(|own| self.busy_until(Resource(own), channel))
            .min()
            .unwrap_or_default()
    }

    /// If circuits take every channel of every resource, the time until which they do.
    pub fn full_until(&self, choice: Choice) -> Option<Picoseconds> {
        choice
            .clone()
            .all(|own| self.not_busy(Resource(own)) == 0)
            .then_some(())?;
        (0..self.count)
            .map(|channel| self.all_busy_until(choice.clone(), channel))
            .min()
    }

    /// Until this time, circuits block every channel of every allowed path from `src` to `dst`.
    pub fn blocked_until(&self, router: &mut Router, src: Rank, dst: Rank) -> Picoseconds {
        let ports = [self.injection(src), self.ejection(dst)];
        let at_ports = |channel| ports.clone().map(|port| self.all_busy_until(port, channel));
        let start: Vec<_> = (0..self.count)
            .map(at_ports)
            .map(|t| t[0].max(t[1]))
            .collect();
        // For each node at one distance from `src`: when each channel is first clear up to it.
        let mut reached = FxHashMap::<Node, _>::from_iter([(src.node(), start)]);
        let mut hops = Vec::new();
        while !reached.contains_key(&dst.node()) {
            for (node, clear) in std::mem::take(&mut reached) {
                router.next_hops(node, dst.node(), &mut hops);
                for hop in &hops {
                    let never = || vec![Picoseconds(u64::MAX); self.count];
                    let next = reached.entry(hop.to).or_insert_with(never);
                    for (channel, next) in next.iter_mut().enumerate() {
                        let link = self.all_busy_until(self.link(hop.link), channel);
                        *next = link.max(clear[channel]).min(*next);
                    }
                }
            }
        }
        let earliest = reached[&dst.node()].iter().min();
        earliest.copied().unwrap_or_default()
    }
}
