//! The independent checker.
//!
//! A schedule is valid when its circuits are exactly the pattern's connections, each on a path that
//! the routing allows and within one round, and in no slot is a link held twice, or a node on more
//! circuits than it has ports. This file
//! works from the network's description alone: it uses neither the schedulers nor their router.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Circuit, Schedule};
use crate::{Network, Node, Pattern, Rank, Routing, Slot, Topology};

/// The first rule that a schedule breaks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CheckError {
    #[error("{0} is not a TDM network")]
    NotTdm(String),
    #[error("the schedule's {0}")]
    Header(String),
    #[error("connection {0} -> {1} has no circuit")]
    Missing(Rank, Rank),
    #[error("circuit {src} -> {dst} in slot {slot} {cause}")]
    Circuit {
        src: Rank,
        dst: Rank,
        slot: Slot,
        cause: String,
    },
}

pub fn check(network: &Network, pattern: &Pattern, schedule: &Schedule) -> Result<(), CheckError> {
    let tdm = network
        .tdm()
        .ok_or_else(|| CheckError::NotTdm(network.name()))?;
    check_header(schedule, tdm.degree).map_err(CheckError::Header)?;
    check_connections(pattern, schedule)?;
    let mut circuits: Vec<&Circuit> = schedule.circuits.iter().collect();
    let mut map = Map::new(network, tdm.routing);
    circuits.sort_by_key(|circuit| circuit.dst);
    for circuit in &circuits {
        map.check_path(circuit)
            .map_err(|cause| fault(circuit, cause))?;
    }
    circuits.sort_by_key(|circuit| circuit.slot);
    circuits
        .chunk_by(|a, b| a.slot == b.slot)
        .try_for_each(|slot| check_slot(network, slot, tdm.ports))
}

fn fault(circuit: &Circuit, cause: impl Into<String>) -> CheckError {
    CheckError::Circuit {
        src: circuit.src,
        dst: circuit.dst,
        slot: circuit.slot,
        cause: cause.into(),
    }
}

fn check_header(schedule: &Schedule, allowed: u32) -> Result<(), String> {
    let &Schedule {
        degree,
        lower_bound,
        slots_per_round,
        ..
    } = schedule;
    if !(1..=allowed).contains(&slots_per_round) {
        Err(format!(
            "rounds have {slots_per_round} slots, but the network allows 1 to {allowed}"
        ))
    } else if lower_bound > degree {
        Err(format!(
            "lower bound {lower_bound} is above its degree {degree}"
        ))
    } else if schedule.optimal && lower_bound < degree {
        Err(format!(
            "degree {degree} is called optimal, but its lower bound is {lower_bound}"
        ))
    } else {
        Ok(())
    }
}

fn check_connections(pattern: &Pattern, schedule: &Schedule) -> Result<(), CheckError> {
    let key = |circuit: &Circuit| (circuit.src, circuit.dst);
    if let Some(pair) = schedule
        .circuits
        .windows(2)
        .find(|w| key(&w[0]) > key(&w[1]))
    {
        return Err(fault(&pair[1], "is out of order"));
    }
    let mut wanted = pattern.connections().iter().map(|c| (c.src, c.dst));
    for held in schedule.circuits.chunk_by(|a, b| key(a) == key(b)) {
        match wanted.next() {
            Some(pair) if pair == key(&held[0]) => {}
            Some(pair) if pair < key(&held[0]) => return Err(CheckError::Missing(pair.0, pair.1)),
            _ => return Err(fault(&held[0], "is not in the pattern")),
        }
        let round = |circuit: &Circuit| circuit.slot.0 / schedule.slots_per_round;
        for circuit in held {
            if circuit.slot.0 >= schedule.degree {
                return Err(fault(
                    circuit,
                    format!("is beyond the degree {}", schedule.degree),
                ));
            }
            if round(circuit) != round(&held[0]) {
                let cause = format!("is in another round than its slot {}", held[0].slot);
                return Err(fault(circuit, cause));
            }
        }
    }
    wanted
        .next()
        .map_or(Ok(()), |(src, dst)| Err(CheckError::Missing(src, dst)))
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Resource {
    Injection(Rank),
    Ejection(Rank),
    Link(Node, Node),
}

fn check_slot(network: &Network, circuits: &[&Circuit], most: u32) -> Result<(), CheckError> {
    let has_links = !matches!(network.topology(), Topology::Crossbar(_));
    let mut holders = FxHashMap::default();
    holders.reserve(circuits.iter().map(|c| c.path.len() + 1).sum());
    for circuit in circuits {
        let ports = [
            Resource::Injection(circuit.src),
            Resource::Ejection(circuit.dst),
        ];
        let path = circuit.path.to_vec();
        let links = path.windows(2).map(|ends| Resource::Link(ends[0], ends[1]));
        for resource in ports.into_iter().chain(links.filter(|_| has_links)) {
            let (src, dst, held) = holders
                .entry(resource)
                .or_insert((circuit.src, circuit.dst, 0));
            *held += 1;
            if *held
                > if let Resource::Link(..) = resource {
                    1
                } else {
                    most
                }
            {
                let shared = match resource {
                    Resource::Injection(rank) if most > 1 => {
                        format!("one of the {most} injection ports of rank {rank}")
                    }
                    Resource::Ejection(rank) if most > 1 => {
                        format!("one of the {most} ejection ports of rank {rank}")
                    }
                    Resource::Injection(rank) => format!("the injection port of rank {rank}"),
                    Resource::Ejection(rank) => format!("the ejection port of rank {rank}"),
                    Resource::Link(from, to) => format!("the link {from} -> {to}"),
                };
                return Err(fault(
                    circuit,
                    format!("shares {shared} with {src} -> {dst}"),
                ));
            }
        }
    }
    Ok(())
}

/// Which nodes are neighbours, and how far apart the others are.
struct Map<'a> {
    network: &'a Network,
    routing: Routing,
    sides: Option<Vec<u32>>,
    listed: Option<Cow<'a, [(Node, Node)]>>,
    /// The nodes that have a working link to each node; filled on first use.
    feeders: Vec<Vec<Node>>,
    /// The last destination searched from, and the nodes 0, 1, 2… hops before it.
    shells: Vec<Vec<Node>>,
    shell_of: FxHashMap<Node, usize>,
}

impl<'a> Map<'a> {
    fn new(network: &'a Network, routing: Routing) -> Self {
        Self {
            network,
            routing,
            sides: network.topology().sides(),
            listed: network.topology().listed_links(),
            feeders: Vec::new(),
            shells: Vec::new(),
            shell_of: FxHashMap::default(),
        }
    }

    fn check_path(&mut self, circuit: &Circuit) -> Result<(), String> {
        let (path, src, dst) = (
            circuit.path.to_vec(),
            self.network.node_of(circuit.src),
            self.network.node_of(circuit.dst),
        );
        if path.first() != Some(&src) || path.last() != Some(&dst) {
            return Err("has a path that does not run from its source to its destination".into());
        }
        let nodes = self.network.nodes();
        if let Some(node) = path.iter().find(|node| node.0 >= nodes) {
            return Err(format!("passes node {node}, which the network lacks"));
        }
        if let Some(ends) = path.windows(2).find(|ends| !self.joined(ends[0], ends[1])) {
            return Err(format!("needs a working link {} -> {}", ends[0], ends[1]));
        }
        let hops = path.len() - 1;
        let shortest = match self.network.topology() {
            Topology::Crossbar(_) => hops == 1,
            _ if self.sides.is_some() && self.gaps(src, dst).sum::<u32>() as usize == hops => true,
            _ => self.routing == Routing::Shortest && !self.within(src, dst, hops - 1),
        };
        if !shortest {
            return Err("does not take a shortest path".into());
        }
        let dimension = |ends: &[Node]| self.gaps(ends[0], ends[1]).position(|gap| gap > 0);
        if self.routing == Routing::Xy && !path.windows(2).map(dimension).is_sorted() {
            return Err("does not take the dimensions in order".into());
        }
        Ok(())
    }

    /// How far apart two nodes of a grid are in each dimension.
    fn gaps(&self, Node(mut a): Node, Node(mut b): Node) -> impl Iterator<Item = u32> {
        let torus = matches!(self.network.topology(), Topology::Torus(_));
        self.sides.iter().flatten().map(move |side| {
            let gap = (a % side).abs_diff(b % side);
            (a, b) = (a / side, b / side);
            if torus { gap.min(side - gap) } else { gap }
        })
    }

    fn joined(&self, from: Node, to: Node) -> bool {
        let built = match self.network.topology() {
            Topology::Crossbar(_) => true,
            _ if let Some(links) = &self.listed => links.binary_search(&(from, to)).is_ok(),
            _ => self.gaps(from, to).sum::<u32>() == 1,
        };
        built
            && self
                .network
                .failed_links()
                .binary_search(&(from, to))
                .is_err()
    }

    fn find_feeders(&self) -> Vec<Vec<Node>> {
        let mut candidates = self.listed.as_deref().unwrap_or_default().to_vec();
        let (nodes, mut stride) = (self.network.nodes(), 1);
        for side in self.sides.iter().flatten() {
            for node in 0..nodes {
                let block = node - node % (stride * side);
                let next = block + (node + stride) % (stride * side);
                candidates.extend([(Node(node), Node(next)), (Node(next), Node(node))]);
            }
            stride *= side;
        }
        let mut feeders = vec![Vec::new(); nodes as usize];
        for (from, to) in candidates.into_iter().filter(|l| self.joined(l.0, l.1)) {
            feeders[to.index()].push(from);
        }
        feeders
    }

    /// Whether some path from `src` to `dst` has at most `hops` links.
    fn within(&mut self, src: Node, dst: Node, hops: usize) -> bool {
        if self.feeders.is_empty() {
            self.feeders = self.find_feeders();
        }
        if self.shells.first().is_none_or(|centre| centre[0] != dst) {
            self.shells = vec![vec![dst]];
            self.shell_of = FxHashMap::from_iter([(dst, 0)]);
        }
        for radius in self.shells.len()..=hops {
            let feeders = self.shells[radius - 1]
                .iter()
                .flat_map(|n| &self.feeders[n.index()]);
            let shell: FxHashSet<Node> = feeders
                .filter(|n| !self.shell_of.contains_key(n))
                .copied()
                .collect();
            self.shell_of
                .extend(shell.iter().map(|&node| (node, radius)));
            self.shells.push(shell.into_iter().collect());
        }
        self.shell_of
            .get(&src)
            .is_some_and(|&radius| radius <= hops)
    }
}
