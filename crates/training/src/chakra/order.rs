//! Puts the graph of a trace in one order, in which every node starts as soon as what it needs has ended.
//!
//! The order is that of a run on a nominal network. Nodes that start together in it become one step, so that
//! they share links. Each step awaits the tickets of the nodes that it needs, and leaves its own.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use ccopt_network::{Picoseconds, Rank};
use rustc_hash::FxHashMap;

use super::graph::{Graph, Joint, Work};
use crate::{Collective, Error, Node, Operation, Traffic, Training};

/// The picoseconds of a byte on the nominal network.
const BYTE: u64 = 20;

/// The operation, its bytes, its members and their stride.
type SiteKey = (Option<Operation>, u64, usize, i64);

#[derive(Clone, Default)]
struct Holder {
    /// For each ticket, how many nodes have yet to await it.
    awaited: Vec<u32>,
    free: Vec<u32>,
    /// For the accelerator and for the host: when it is free, and the ticket of its last node.
    lanes: [(u64, Option<u32>); 2],
    /// The waves in which it has a node.
    waves: usize,
}

struct Order<'a> {
    graph: &'a Graph,
    users: Vec<Vec<u32>>,
    /// For each node: the needs that are not placed, the latest end of the others, and its ticket.
    state: Vec<(usize, u64, u32)>,
    /// For each joint, the members that are not ready and the time of the others.
    joints: Vec<(usize, u64)>,
    /// By start, with joints last.
    ready: BinaryHeap<Reverse<(u64, bool, u32)>>,
    holders: Vec<Holder>,
    /// Nodes that send nothing, at most one of each rank in a wave.
    waves: Vec<Vec<u32>>,
    sites: FxHashMap<SiteKey, usize>,
    training: Training,
}

pub(super) fn linear(graph: &Graph) -> Result<Training, Error> {
    let mut users = vec![Vec::new(); graph.nodes.len()];
    (0..).zip(&graph.nodes).for_each(|(at, own)| {
        own.needs
            .iter()
            .for_each(|&need| users[need as usize].push(at))
    });
    let mut order = Order {
        graph,
        users,
        state: graph
            .nodes
            .iter()
            .map(|own| (own.needs.len(), 0, 0))
            .collect(),
        joints: graph
            .joints
            .iter()
            .map(|own| (own.members.len(), 0))
            .collect(),
        ready: BinaryHeap::new(),
        holders: vec![Holder::default(); graph.files.len()],
        waves: Vec::new(),
        sites: FxHashMap::default(),
        training: Training {
            ranks: graph.files.len() as u32,
            warnings: graph.warnings.clone(),
            ..Training::default()
        },
    };
    (0..)
        .zip(&graph.nodes)
        .filter(|own| own.1.needs.is_empty())
        .for_each(|own| order.offer(own.0));
    while let Some(&Reverse((start, is_joint, at))) = order.ready.peek() {
        if is_joint {
            order.communicate(start);
        } else {
            order.ready.pop();
            order.compute(start, at);
        }
    }
    order.flush();
    match order.cycle() {
        Some(node) => Err(graph.error(node, "its dependences form a cycle, within its trace or through other ranks' collectives and messages")),
        None => Ok(order.training),
    }
}

impl Order<'_> {
    fn offer(&mut self, node: u32) {
        let time = self.state[node as usize].1;
        match self.graph.nodes[node as usize].work {
            Work::Joint(joint) => {
                let own = &mut self.joints[joint];
                *own = (own.0 - 1, own.1.max(time));
                self.ready
                    .extend((own.0 == 0).then_some(Reverse((own.1, true, joint as u32))));
            }
            _ => self.ready.push(Reverse((time, false, node))),
        }
    }

    fn end(&mut self, node: u32, time: u64) {
        for at in 0..self.users[node as usize].len() {
            let user = self.users[node as usize][at];
            let own = &mut self.state[user as usize];
            (own.0, own.1) = (own.0 - 1, own.1.max(time));
            if own.0 == 0 {
                self.offer(user);
            }
        }
    }

    fn compute(&mut self, mut time: u64, node: u32) {
        let own = &self.graph.nodes[node as usize];
        let holder = &mut self.holders[own.rank.index()];
        if let Work::Compute(length, is_host) = own.work {
            time = time
                .max(holder.lanes[usize::from(is_host)].0)
                .saturating_add(length.0);
            holder.lanes[usize::from(is_host)].0 = time;
        }
        self.waves
            .resize(self.waves.len().max(holder.waves + 1), Vec::new());
        self.waves[holder.waves].push(node);
        holder.waves += 1;
        self.end(node, time);
    }

    fn flush(&mut self) {
        for wave in std::mem::take(&mut self.waves) {
            let spell = |&node: &u32| match &self.graph.nodes[node as usize] {
                super::graph::Node {
                    rank,
                    work: Work::Compute(length, _),
                    ..
                } => Some((*rank, *length)),
                _ => None,
            };
            let spells: Vec<(Rank, Picoseconds)> = wave.iter().filter_map(spell).collect();
            wave.iter().for_each(|&node| {
                self.holders[self.graph.nodes[node as usize].rank.index()].waves = 0
            });
            self.place(
                &wave,
                (!spells.is_empty()).then(|| Node::Compute(spells.into())),
            );
        }
    }

    /// Places the joints that start at that time.
    fn communicate(&mut self, start: u64) {
        self.flush();
        let (graph, mut batches) = (self.graph, BTreeMap::<SiteKey, Vec<&Joint>>::new());
        let rank = |node: &u32| graph.nodes[*node as usize].rank;
        while let Some(&Reverse((_, _, at))) = self
            .ready
            .peek()
            .filter(|own| (own.0.0, own.0.1) == (start, true))
        {
            self.ready.pop();
            let own = &graph.joints[at as usize];
            let stride = own.members.get(1).map_or(0, |second| {
                i64::from(rank(second).0) - i64::from(rank(&own.members[0]).0)
            });
            // Messages of one size that start together are one exchange, wherever they go.
            let key = match own.operation {
                Some(_) => (own.operation, own.bytes, own.members.len(), stride),
                None => (None, own.bytes, 2, 0),
            };
            batches.entry(key).or_default().push(own);
        }
        for (mut key, joints) in batches {
            let (first, groups) = (
                &graph.nodes[joints[0].members[0] as usize],
                joints
                    .iter()
                    .map(|own| Vec::from_iter(own.members.iter().map(rank))),
            );
            let traffic = match key.0 {
                Some(operation) => Traffic::Collective(Collective {
                    operation,
                    groups: groups.collect(),
                    bytes: key.1,
                }),
                None => {
                    key.3 = i64::from(rank(&joints[0].members[1]).0) - i64::from(first.rank.0);
                    Traffic::Sends(groups.map(|own| (own[0], own[1], key.1)).collect())
                }
            };
            let site = *self.sites.entry(key).or_insert_with(|| {
                self.training.add_site(
                    &graph.files[first.rank.index()],
                    first.id,
                    &graph.names[joints[0].name],
                )
            });
            let (node, members) = (
                self.training.send(site, traffic),
                Vec::from_iter(joints.iter().flat_map(|own| &own.members).copied()),
            );
            self.place(&members, Some(node));
            members
                .into_iter()
                .for_each(|own| self.end(own, start.saturating_add(key.1.saturating_mul(BYTE))));
        }
    }

    /// Makes one step of some nodes. Those of one rank share a ticket.
    fn place(&mut self, nodes: &[u32], work: Option<Node>) {
        let mut ranks = BTreeMap::<Rank, Vec<u32>>::new();
        nodes.iter().for_each(|&own| {
            ranks
                .entry(self.graph.nodes[own as usize].rank)
                .or_default()
                .push(own)
        });
        let (mut awaits, mut tickets) = (Vec::<Vec<_>>::new(), Vec::new());
        for (rank, nodes) in ranks {
            let (holder, own) = (
                &mut self.holders[rank.index()],
                nodes.iter().map(|&own| &self.graph.nodes[own as usize]),
            );
            let lane = own.clone().find_map(|own| {
                if let Work::Compute(_, is_host) = own.work {
                    Some(usize::from(is_host))
                } else {
                    None
                }
            });
            let mut needed = Vec::from_iter(
                own.flat_map(|own| &own.needs)
                    .map(|&need| self.state[need as usize].2)
                    .chain(lane.and_then(|own| holder.lanes[own].1)),
            );
            for &ticket in &needed {
                holder.awaited[ticket as usize] -= 1;
                holder
                    .free
                    .extend((holder.awaited[ticket as usize] == 0).then_some(ticket));
            }
            needed.sort_unstable();
            needed.dedup();
            awaits.resize(awaits.len().max(needed.len()), Vec::new());
            awaits
                .iter_mut()
                .zip(needed)
                .for_each(|(all, ticket)| all.push((rank, ticket)));
            let ticket = holder.free.pop().unwrap_or(holder.awaited.len() as u32);
            holder
                .awaited
                .resize(holder.awaited.len().max(ticket as usize + 1), 0);
            let users = nodes
                .iter()
                .map(|&own| self.users[own as usize].len() as u32)
                .sum::<u32>()
                + u32::from(lane.is_some());
            holder.awaited[ticket as usize] = users;
            holder.free.extend((users == 0).then_some(ticket));
            lane.into_iter()
                .for_each(|own| holder.lanes[own].1 = Some(ticket));
            nodes
                .iter()
                .for_each(|&own| self.state[own as usize].2 = ticket);
            tickets.push((rank, ticket));
        }
        let body = awaits
            .into_iter()
            .map(|own| Node::Await(own.into()))
            .chain(work);
        self.training
            .body
            .push(Node::Start(tickets.into(), body.collect()));
    }

    /// A node on a cycle, if any node could not be placed.
    fn cycle(&self) -> Option<u32> {
        let is_stuck = |&node: &u32| self.state[node as usize].0 > 0;
        let blocker = |node: u32| match self.graph.nodes[node as usize].work {
            Work::Joint(joint) => self.graph.joints[joint]
                .members
                .iter()
                .copied()
                .find(is_stuck),
            _ => Some(node).filter(is_stuck),
        };
        let (mut node, mut seen) = (
            (0..self.state.len() as u32).find(is_stuck)?,
            rustc_hash::FxHashSet::default(),
        );
        while seen.insert(node) {
            node = self.graph.nodes[node as usize]
                .needs
                .iter()
                .find_map(|&own| blocker(own))
                .unwrap_or(node);
        }
        Some(node)
    }
}
