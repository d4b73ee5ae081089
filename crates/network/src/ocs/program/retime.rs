//! Times the workload of a switch program, with no code from the planner or the timer.
//!
//! It unrolls every loop, and knows nothing of moves. A transfer takes the earliest time in which the events
//! leave its circuit connected, after the transfers of earlier steps on that circuit. Transfers that pass
//! bytes on within a stage need their circuits all at once.

use std::collections::BTreeMap;
use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::uptime::{Span, Uptime};
use super::{Instruction, Program, ProgramError};
use crate::ocs::{Crosspoint, Schedule};
use crate::sim::DELIVERY_SLOTS;
use crate::{Network, OcsParameters, Picoseconds, Rank, Rate, Way};

pub const MAX_TRANSFERS: u64 = 1 << 32;

type Result<T> = std::result::Result<T, ProgramError>;
type Sent = (Rank, Rank, u64);

/// Transfers, each with the position of its circuit and its picoseconds. With more than one hop they run together.
#[derive(Default)]
struct Bundle {
    transfers: Vec<(usize, u64)>,
    senders: Vec<Rank>,
    hops: u64,
}

#[derive(Default)]
struct Exchange {
    /// What crosses a domain, with whether it ends there; and what takes the packet network.
    local: Vec<(Sent, bool)>,
    packets: Vec<Sent>,
    stages: Vec<Vec<Bundle>>,
    receivers: Vec<Rank>,
}

struct Machine<'a> {
    network: &'a Network,
    ocs: &'a OcsParameters,
    phases: &'a [&'a Schedule],
    program: &'a Program,
    uptime: &'a Uptime,
    /// Each with its spans, and when it is next free.
    circuits: IndexMap<Crosspoint, (&'a [Span], u64), FxBuildHasher>,
    /// When the ports of the domains and of the packet network are next free, by rank and side.
    ports: [Vec<[u64; 2]>; 2],
    exchanges: FxHashMap<(usize, usize), Rc<Exchange>>,
    phase: usize,
    clocks: Vec<u64>,
    tickets: FxHashMap<(Rank, u32), u64>,
    /// For each node, within an exchange: when it has what it is to send, and when its bytes arrive.
    ready: Vec<u64>,
    arrived: Vec<u64>,
    end: u64,
}

/// The time of `program`, which is refused if that is more than it states. Its `phases` have been checked.
pub fn retime(
    network: &Network,
    ocs: &OcsParameters,
    phases: &[&Schedule],
    program: &Program,
) -> Result<Picoseconds> {
    let (uptime, nodes) = (
        Uptime::new(network, ocs, &program.events)?,
        network.nodes() as usize,
    );
    let senders = program
        .messages
        .iter()
        .flatten()
        .map(|own| own.0.max(own.1));
    let named = senders.chain(
        program
            .computing
            .iter()
            .flat_map(|own| own.iter().map(|own| own.0)),
    );
    let highest = named
        .chain(
            program
                .tickets
                .iter()
                .flat_map(|own| own.iter().map(|own| own.0)),
        )
        .max();
    highest
        .filter(|own| own.index() >= nodes)
        .map_or(Ok(()), |own| Err(ProgramError::Lacks("rank", own.index())))?;
    if size(program, &program.steps) > MAX_TRANSFERS {
        return Err(ProgramError::TooLong);
    }
    let mut machine = Machine {
        network,
        ocs,
        phases,
        program,
        uptime: &uptime,
        circuits: IndexMap::default(),
        ports: [vec![[0; 2]; nodes], vec![[0; 2]; nodes]],
        exchanges: FxHashMap::default(),
        phase: 0,
        clocks: vec![0; nodes],
        tickets: FxHashMap::default(),
        ready: vec![0; nodes],
        arrived: vec![0; nodes],
        end: 0,
    };
    machine.run(&program.steps)?;
    match (Picoseconds(machine.end), program.time) {
        (retimed, stated) if retimed > stated => Err(ProgramError::Late { retimed, stated }),
        (retimed, _) => Ok(retimed),
    }
}

fn size(program: &Program, steps: &[Instruction]) -> u64 {
    let of = |step: &Instruction| match step {
        Instruction::Exchange { messages, .. } => {
            1 + program.messages.get(*messages).map_or(0, Vec::len) as u64
        }
        Instruction::Compute(spells) => {
            1 + program.computing.get(*spells).map_or(0, |own| own.len()) as u64
        }
        Instruction::Repeat { times, body } => times.saturating_mul(size(program, body).max(1)),
        Instruction::Background { body, .. } => size(program, body),
        _ => 1,
    };
    steps.iter().map(of).fold(0, u64::saturating_add)
}

fn picoseconds(rate: Rate, bytes: u64) -> u64 {
    (u128::from(bytes) * 8_000_000_000_000)
        .div_ceil(rate.0.into())
        .try_into()
        .unwrap_or(u64::MAX)
}

/// Each weight in turn gets its part of what is left, rounded up, while any is left.
fn in_proportion(mut bytes: u64, weights: &[u64]) -> Vec<u64> {
    let mut parts = Vec::new();
    while parts.is_empty() || bytes > 0 {
        let rest = &weights[parts.len()..];
        let all: u128 = rest.iter().copied().map(u128::from).sum();
        parts.push(if all == rest[0].into() {
            bytes
        } else {
            (u128::from(bytes) * u128::from(rest[0])).div_ceil(all) as u64
        });
        bytes -= parts[parts.len() - 1];
    }
    parts
}

/// For each stage and link: its bytes, the most hops that they have made, and whether any start there.
type Loads = BTreeMap<(u32, Rank, Rank), (u64, u64, bool)>;

/// Follows a forwarding table, or gives a connection that it lacks. `sent` is by destination and source.
fn follow(
    schedule: &Schedule,
    sent: &BTreeMap<(Rank, Rank), u64>,
) -> std::result::Result<Loads, (Rank, Rank)> {
    let table = &schedule.forwarding;
    if table.is_empty() {
        return Ok(sent
            .iter()
            .map(|(&(dst, src), &bytes)| ((0, src, dst), (bytes, 1, true)))
            .collect());
    }
    let (mut loads, mut heights) = (Loads::new(), FxHashMap::<(Rank, Rank), u32>::default());
    let entries = |dst, node| {
        let rest = &table[table.partition_point(|own| (own.dst, own.node) < (dst, node))..];
        &rest[..rest
            .iter()
            .take_while(|own| (own.dst, own.node) == (dst, node))
            .count()]
    };
    // A node's height is its longest way to the destination. The highest send first.
    let mut unsettled = Vec::from_iter(sent.keys().copied());
    while let Some(&(dst, node)) = unsettled.last() {
        let onward = entries(dst, node).iter().map(|own| (dst, own.next));
        match onward.clone().find(|own| !heights.contains_key(own)) {
            Some(next) => unsettled.push(next),
            None => {
                _ = heights.insert(
                    unsettled.pop().unwrap_or_default(),
                    onward.map(|own| heights[&own] + 1).max().unwrap_or(0),
                )
            }
        }
    }
    let mut held = BTreeMap::from_iter(
        sent.iter()
            .map(|(&own, &bytes)| ((heights[&own], own), (bytes, (0, 0)))),
    );
    while let Some(((_, (dst, node)), (bytes, arrival))) = held.pop_last() {
        let own = entries(dst, node);
        own.first().ok_or((node, dst))?;
        for (entry, part) in own.iter().zip(in_proportion(
            bytes,
            &Vec::from_iter(own.iter().map(|own| own.bytes)),
        )) {
            let hops = 1 + if arrival.0 == entry.stage {
                arrival.1
            } else {
                0
            };
            let load = loads.entry((entry.stage, node, entry.next)).or_default();
            *load = (
                load.0.saturating_add(part),
                load.1.max(hops),
                load.2 || entry.stage > 0 || sent.contains_key(&(dst, node)),
            );
            if entry.next != dst {
                let next = held
                    .entry((heights[&(dst, entry.next)], (dst, entry.next)))
                    .or_default();
                *next = (next.0.saturating_add(part), next.1.max((entry.stage, hops)));
            }
        }
    }
    Ok(loads)
}

/// For each node of some links, the least node that a chain of them reaches.
fn leaders(links: impl Iterator<Item = (Rank, Rank)>) -> FxHashMap<Rank, Rank> {
    let (mut neighbours, mut leaders) = (BTreeMap::<Rank, Vec<Rank>>::new(), FxHashMap::default());
    links
        .flat_map(|(a, b)| [(a, b), (b, a)])
        .for_each(|(a, b)| neighbours.entry(a).or_default().push(b));
    for &leader in neighbours.keys() {
        let mut open = vec![leader];
        while let Some(node) = open.pop() {
            if let std::collections::hash_map::Entry::Vacant(entry) = leaders.entry(node) {
                entry.insert(leader);
                open.extend(&neighbours[&node]);
            }
        }
    }
    leaders
}

impl Machine<'_> {
    fn run(&mut self, steps: &[Instruction]) -> Result<()> {
        let program = self.program;
        let tickets = |at: usize| {
            program
                .tickets
                .get(at)
                .ok_or(ProgramError::Lacks("list of tickets", at))
        };
        for step in steps {
            match step {
                Instruction::Phase(phase) => self.phase = *phase,
                Instruction::Compute(spells) => self.compute(*spells)?,
                Instruction::Exchange {
                    messages,
                    meanwhile,
                } => {
                    let exchange = self.exchange(*messages)?;
                    let arrivals = self.send(&exchange)?;
                    meanwhile.map_or(Ok(()), |own| self.compute(own))?;
                    for (rank, time) in arrivals {
                        self.clocks[rank.index()] = time.max(self.clocks[rank.index()]);
                        self.end = self.end.max(time);
                    }
                }
                Instruction::Repeat { times, body } => {
                    (0..*times).try_for_each(|_| self.run(body))?
                }
                Instruction::Background { tickets: own, body } => {
                    let before = Vec::from_iter(
                        tickets(*own)?
                            .iter()
                            .map(|&own| (own, self.clocks[own.0.index()])),
                    );
                    self.run(body)?;
                    for (ticket, clock) in before {
                        self.tickets.insert(
                            ticket,
                            std::mem::replace(&mut self.clocks[ticket.0.index()], clock),
                        );
                    }
                }
                Instruction::Await(own) => {
                    for ticket in tickets(*own)?.iter() {
                        let clock = &mut self.clocks[ticket.0.index()];
                        *clock = self
                            .tickets
                            .get(ticket)
                            .map_or(*clock, |&time| time.max(*clock));
                    }
                }
            }
        }
        Ok(())
    }

    fn compute(&mut self, spells: usize) -> Result<()> {
        for &(rank, length) in self
            .program
            .computing
            .get(spells)
            .ok_or(ProgramError::Lacks("list of computing", spells))?
            .iter()
        {
            self.clocks[rank.index()] = self.clocks[rank.index()].saturating_add(length.0);
            self.end = self.end.max(self.clocks[rank.index()]);
        }
        Ok(())
    }

    fn exchange(&mut self, messages: usize) -> Result<Rc<Exchange>> {
        let phase = self.phase;
        if let Some(known) = self.exchanges.get(&(phase, messages)) {
            return Ok(known.clone());
        }
        let schedule = *self
            .phases
            .get(phase)
            .ok_or(ProgramError::Lacks("phase", phase))?;
        let listed = self
            .program
            .messages
            .get(messages)
            .ok_or(ProgramError::Lacks("list of messages", messages))?;
        let (mut exchange, mut sent) = (Exchange::default(), BTreeMap::<_, u64>::new());
        let light = FxHashSet::from_iter(
            schedule
                .packet_switched
                .iter()
                .map(|own| (own.src, own.dst)),
        );
        for own in crate::Pattern::from_iter(listed.iter().copied()).connections() {
            let (src, dst, bytes) = (own.src, own.dst, own.bytes);
            match self.network.way(src, dst) {
                Way::Domain => exchange.local.push(((src, dst, bytes), true)),
                Way::Packets if self.ocs.packet_rate.is_none() => {
                    return Err(ProgramError::Unrouted { phase, src, dst });
                }
                Way::Packets => exchange.packets.push((src, dst, bytes)),
                Way::Fabric(via) => {
                    exchange
                        .local
                        .extend((via != src).then_some(((src, via, bytes), false)));
                    match light.contains(&(via, dst)) {
                        true => exchange.packets.push((via, dst, bytes)),
                        false => {
                            _ = sent
                                .entry((dst, via))
                                .and_modify(|own| *own = own.saturating_add(bytes))
                                .or_insert(bytes)
                        }
                    }
                }
            }
        }
        exchange.receivers = sent.keys().map(|own| own.0).collect();
        exchange.receivers.dedup();
        let loads = follow(schedule, &sent).map_err(|(src, dst)| ProgramError::Unrouted {
            phase,
            src,
            dst,
        })?;
        for loads in Vec::from_iter(loads).chunk_by(|a, b| a.0.0 == b.0.0) {
            let is_fluid = loads.iter().any(|own| own.1.1 > 1);
            let leaders = leaders(
                loads
                    .iter()
                    .filter(|_| is_fluid)
                    .map(|own| (own.0.1, own.0.2)),
            );
            let mut bundles = BTreeMap::<Option<Rank>, Bundle>::new();
            for &((stage, src, dst), (bytes, hops, starts)) in loads {
                let circuits = Vec::from_iter(
                    schedule
                        .circuits_between(src, dst)
                        .iter()
                        .filter(|own| own.stage == stage),
                );
                circuits
                    .first()
                    .ok_or(ProgramError::Unrouted { phase, src, dst })?;
                let bundle = bundles.entry(leaders.get(&src).copied()).or_default();
                bundle.hops = bundle.hops.max(hops);
                bundle.senders.extend(starts.then_some(src));
                for (circuit, part) in circuits.iter().zip(in_proportion(
                    bytes,
                    &Vec::from_iter(circuits.iter().map(|own| own.bytes)),
                )) {
                    let entry = self.circuits.entry(circuit.crosspoint());
                    bundle
                        .transfers
                        .push((entry.index(), picoseconds(self.ocs.rate, part)));
                    entry.or_insert_with_key(|key| {
                        (self.uptime.spans.get(key).map_or(&[], Vec::as_slice), 0)
                    });
                }
            }
            exchange.stages.push(bundles.into_values().collect());
        }
        Ok(self
            .exchanges
            .entry((phase, messages))
            .or_insert(exchange.into())
            .clone())
    }

    /// When a message has passed both its ports, each of which serves messages in turn.
    fn through_ports(
        &mut self,
        network: usize,
        rate: Rate,
        (src, dst, bytes): Sent,
        start: u64,
    ) -> u64 {
        let ends = [src, dst].into_iter().enumerate().map(|(side, rank)| {
            let free = &mut self.ports[network][rank.index()][side];
            *free = start.max(*free).saturating_add(picoseconds(rate, bytes));
            *free
        });
        ends.max().unwrap_or(start)
    }

    /// Each arrival, with its rank.
    fn send(&mut self, exchange: &Exchange) -> Result<Vec<(Rank, u64)>> {
        let latency = self.network.latency().0;
        let hop = picoseconds(self.ocs.rate, 64) * DELIVERY_SLOTS + latency;
        let (mut arrivals, mut touched) = (Vec::new(), Vec::new());
        for &(sent, ends_here) in &exchange.local {
            let time = self
                .through_ports(
                    0,
                    self.network.domain().rate,
                    sent,
                    self.clocks[sent.0.index()],
                )
                .saturating_add(latency);
            if ends_here {
                &mut arrivals
            } else {
                &mut touched
            }
            .push((sent.1, time));
        }
        touched.iter().for_each(|&(node, time)| {
            self.ready[node.index()] = time.max(self.ready[node.index()])
        });
        let mut packets = exchange.packets.clone();
        packets.sort_by_key(|own| self.start(own.0));
        for (sent, rate) in packets
            .into_iter()
            .zip(self.ocs.packet_rate.into_iter().cycle())
        {
            arrivals.push((
                sent.1,
                self.through_ports(1, rate, sent, self.start(sent.0))
                    .saturating_add(hop),
            ));
        }
        for stage in &exchange.stages {
            let first = touched.len();
            for bundle in stage {
                let together = (bundle.hops > 1)
                    .then(|| self.together(bundle))
                    .transpose()?;
                for &(circuit, length) in &bundle.transfers {
                    let end = together.map_or_else(|| self.alone(circuit, length), Ok)?;
                    self.circuits[circuit].1 = end;
                    touched.push((
                        self.circuits.keys()[circuit].dst,
                        end.saturating_add(hop * bundle.hops),
                    ));
                }
            }
            for &(node, time) in &touched[first..] {
                self.ready[node.index()] = time.max(self.ready[node.index()]);
                self.arrived[node.index()] = time.max(self.arrived[node.index()]);
            }
        }
        arrivals.extend(
            exchange
                .receivers
                .iter()
                .map(|&own| (own, self.arrived[own.index()])),
        );
        touched
            .into_iter()
            .for_each(|(node, _)| (self.ready[node.index()], self.arrived[node.index()]) = (0, 0));
        Ok(arrivals)
    }

    fn start(&self, node: Rank) -> u64 {
        self.clocks[node.index()].max(self.ready[node.index()])
    }

    fn window(&self, circuit: usize, time: u64, length: u64) -> Result<Span> {
        self.uptime
            .next(self.circuits[circuit].0, time, length)
            .ok_or_else(|| {
                let Crosspoint { src, dst, plane } = self.circuits.keys()[circuit];
                ProgramError::Starved {
                    phase: self.phase,
                    src,
                    dst,
                    plane,
                    time: Picoseconds(time),
                }
            })
    }

    /// The end of a transfer, which may pause.
    fn alone(&self, circuit: usize, mut length: u64) -> Result<u64> {
        let mut time = self.circuits[circuit]
            .1
            .max(self.start(self.circuits.keys()[circuit].src));
        loop {
            let (from, until) = self.window(circuit, time, length.min(1))?;
            if length <= until - from {
                return Ok(from + length);
            }
            (time, length) = (until, length - (until - from));
        }
    }

    /// The end of the first stretch in which all the circuits of a bundle are connected for long enough.
    fn together(&self, bundle: &Bundle) -> Result<u64> {
        let length = bundle.transfers.iter().map(|own| own.1).max().unwrap_or(0);
        let free = bundle.transfers.iter().map(|own| self.circuits[own.0].1);
        let mut time = bundle
            .senders
            .iter()
            .map(|&own| self.start(own))
            .chain(free)
            .max()
            .unwrap_or(0);
        loop {
            let before = time;
            for &(circuit, _) in &bundle.transfers {
                time = self.window(circuit, time, length)?.0;
            }
            if time == before {
                return Ok(time + length);
            }
        }
    }
}
