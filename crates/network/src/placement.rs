//! Searches for nodes on which ranks that exchange much are close together.
//!
//! The cost of a placement is the sum over all connections of bytes times hops. Growing a placement
//! outwards from one rank finds a lattice that the network contains, however its ranks are
//! numbered. Annealing improves on that for any other pattern.

use std::cmp::Reverse;

use fastrand::Rng;

use crate::routing::Router;
use crate::{Network, Node, Pattern, Topology};

/// The search keeps the distance between every two nodes.
pub const MAX_NODES: u32 = 4096;
/// Of a rank's partners, so many of the heaviest count.
const PARTNERS: usize = 48;
/// The distance of a node that cannot be reached.
const FAR: u16 = u16::MAX / 2;
/// The distances that each of the two methods may look up.
const EFFORT: usize = 1_000_000_000;
const MOST_STARTS: usize = 200;
const SWAPS_PER_RANK: usize = 8000;
/// A rank that has no node yet, or a node that has no rank.
const NONE: usize = usize::MAX;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("ranks are placed on at most {MAX_NODES} nodes, and {0} has more")]
pub struct TooManyNodes(String);

/// The network with the first `ranks` placed for `traffic`, if that shortens their paths.
pub fn search(
    network: &Network,
    ranks: u32,
    traffic: &Pattern,
) -> Result<Option<Network>, TooManyNodes> {
    if matches!(network.topology(), Topology::Crossbar(_)) || traffic.is_empty() {
        return Ok(None);
    }
    if network.hosts() > MAX_NODES {
        return Err(TooManyNodes(network.name()));
    }
    let problem = Problem::new(network, ranks as usize, traffic);
    let rng = &mut Rng::with_seed(0);
    let hosts = hosts(network);
    let position = |node: Node| hosts.partition_point(|&host| host < node);
    let given = (0..ranks).map(|rank| position(network.node_of(crate::Rank(rank))));
    let given: Vec<_> = given.collect();
    let mut best = (problem.excess(&given), given);
    let before = best.0;
    for _ in 0..(EFFORT / (problem.nodes * problem.ends())).clamp(1, MOST_STARTS) {
        best = problem.grow(best.0, rng).unwrap_or(best);
    }
    // A cool run keeps the shape of its start, and a hot one forgets it.
    for heat in [0.15, 1.0] {
        if best.0 > 0.0 {
            let nodes = problem.anneal(best.1.clone(), heat, rng);
            let excess = problem.excess(&nodes);
            if excess < best.0 {
                best = (excess, nodes);
            }
        }
    }
    let nodes: Vec<_> = best.1.into_iter().map(|node| hosts[node]).collect();
    let placed = || network.placed(&nodes).expect("no node has two ranks");
    Ok((best.0 < before).then(placed))
}

/// The nodes that can hold a rank. The search knows a node by its position among these.
fn hosts(network: &Network) -> Vec<Node> {
    let is_host = |node: &Node| network.topology().switches().binary_search(node).is_err();
    (0..network.nodes()).map(Node).filter(is_host).collect()
}

/// What a search came to, for the user.
pub fn outcome(given: &Network, placed: Option<&Network>, traffic: &Pattern) -> String {
    let before = mean_hops(given, traffic);
    match placed.map(|placed| mean_hops(placed, traffic)) {
        Some(after) => format!("a byte travels {after:.2} hops on average, down from {before:.2}"),
        None => {
            format!("the ranks stay where they are; a byte travels {before:.2} hops on average")
        }
    }
}

fn mean_hops(network: &Network, traffic: &Pattern) -> f64 {
    let (mut router, mut hops, mut bytes) = (Router::new(network), 0.0, 0.0);
    for c in traffic.connections() {
        let distance = router.distance(network.node_of(c.src), network.node_of(c.dst));
        hops += f64::from(distance.unwrap_or(0)) * c.bytes.max(1) as f64;
        bytes += c.bytes.max(1) as f64;
    }
    hops / f64::max(bytes, 1.0)
}

struct Problem {
    nodes: usize,
    /// The hops there and back, for every two nodes.
    distances: Vec<u16>,
    /// For each rank, its partners and the bytes between them.
    partners: Vec<Vec<(usize, f64)>>,
}

impl Problem {
    fn new(network: &Network, ranks: usize, traffic: &Pattern) -> Self {
        let hosts = hosts(network);
        let (nodes, mut router) = (hosts.len(), Router::new(network));
        let mut distances = vec![0; nodes * nodes];
        for dst in 0..nodes {
            for src in 0..nodes {
                let hops = router.distance(hosts[src], hosts[dst]);
                let hops = hops.map_or(FAR, |hops| hops as u16);
                distances[src * nodes + dst] += hops;
                distances[dst * nodes + src] += hops;
            }
        }
        let both_ways = traffic.connections().iter().flat_map(|c| {
            let bytes = c.bytes.max(1);
            [(c.src, c.dst, bytes), (c.dst, c.src, bytes)]
        });
        let both_ways: Pattern = both_ways.collect();
        let mut pairs = Vec::new();
        for own in both_ways.connections().chunk_by(|a, b| a.src == b.src) {
            let mut own = own.to_vec();
            // Among equals, a rank keeps those that follow it, so that no rank is everyone's.
            own.sort_by_key(|c| (Reverse(c.bytes), c.dst < c.src));
            let heaviest = own.iter().take(PARTNERS);
            pairs.extend(heaviest.map(|c| (c.src.min(c.dst), c.src.max(c.dst), c.bytes)));
        }
        pairs.sort_unstable();
        pairs.dedup();
        let mut partners = vec![Vec::new(); ranks];
        for (a, b, bytes) in pairs {
            partners[a.index()].push((b.index(), bytes as f64));
            partners[b.index()].push((a.index(), bytes as f64));
        }
        Self {
            nodes,
            distances,
            partners,
        }
    }

    fn ends(&self) -> usize {
        self.partners.iter().map(Vec::len).sum()
    }

    /// What a rank would cost on `node`, beyond one hop each way to each partner that has a node.
    fn cost(&self, rank: usize, node: usize, nodes: &[usize]) -> f64 {
        let distances = &self.distances[node * self.nodes..][..self.nodes];
        let cost = |&(partner, bytes): &(usize, f64)| {
            let distance = distances.get(nodes[partner])?;
            Some(bytes * f64::from(distance.saturating_sub(2)))
        };
        self.partners[rank].iter().filter_map(cost).sum()
    }

    /// The cost beyond that of a placement in which all partners are neighbours.
    fn excess(&self, nodes: &[usize]) -> f64 {
        let costs = (0..nodes.len()).map(|rank| self.cost(rank, nodes[rank], nodes));
        costs.sum::<f64>() / 2.0
    }

    /// Gives each rank in turn its cheapest free node. Gives up when the excess reaches `bound`.
    fn grow(&self, bound: f64, rng: &mut Rng) -> Option<(f64, Vec<usize>)> {
        let mut nodes = vec![NONE; self.partners.len()];
        let mut waiting: Vec<_> = (0..nodes.len()).collect();
        let mut free: Vec<_> = (0..self.nodes).collect();
        rng.shuffle(&mut waiting);
        rng.shuffle(&mut free);
        // A rank with few partners belongs at an edge, as does a node far from the others.
        waiting.sort_by_cached_key(|&rank| (self.partners[rank].len().wrapping_sub(1), rng.bool()));
        if rng.bool() {
            let row = |&node: &usize| &self.distances[node * self.nodes..][..self.nodes];
            free.sort_by_cached_key(|node| Reverse(row(node).iter().max().copied()));
        }
        let mut attached = vec![0.0; nodes.len()];
        let mut open: Vec<_> = self.partners.iter().map(Vec::len).collect();
        let mut excess = 0.0;
        while !waiting.is_empty() && excess < bound {
            // The partner of a rank that is nearly surrounded has the fewest nodes to choose from.
            let choices = |rank: usize| {
                let placed = self.partners[rank].iter().filter(|p| nodes[p.0] != NONE);
                placed.map(|p| open[p.0]).min()
            };
            let most = waiting.iter().map(|&r| attached[r]).fold(0.0, f64::max);
            let next = (0..waiting.len()).filter(|&at| attached[waiting[at]] == most);
            let rank = waiting.remove(next.min_by_key(|&at| choices(waiting[at]))?);
            let costs = free.iter().map(|&node| self.cost(rank, node, &nodes));
            let (at, cost) = costs.enumerate().min_by(|a, b| a.1.total_cmp(&b.1))?;
            nodes[rank] = free.remove(at);
            excess += cost;
            for &(partner, bytes) in &self.partners[rank] {
                attached[partner] += bytes;
                open[partner] -= 1;
            }
        }
        (excess < bound).then_some((excess, nodes))
    }

    /// Moves ranks next to the partners of their partners, uphill too while it is warm.
    fn anneal(&self, mut nodes: Vec<usize>, heat: f64, rng: &mut Rng) -> Vec<usize> {
        let ranks = nodes.len();
        let mut occupants = vec![NONE; self.nodes];
        for (rank, &node) in nodes.iter().enumerate() {
            occupants[node] = rank;
        }
        let bytes: f64 = self.partners.iter().flatten().map(|p| p.1).sum();
        let hottest = heat * 2.0 * bytes / ranks as f64;
        let swaps = (SWAPS_PER_RANK * ranks).min(EFFORT / 8 / self.ends().div_ceil(ranks));
        let near: Vec<_> = (0..self.nodes).map(|node| self.nearest(node)).collect();
        for swap in 0..swaps {
            let cooled = 1.0 - swap as f64 / swaps as f64;
            let rank = rng.usize(..ranks);
            let Some(&(partner, _)) = rng.choice(&self.partners[rank]) else {
                continue;
            };
            let (from, near) = (nodes[rank], &near[nodes[partner]]);
            let to = near[rng.usize(..near.len())];
            let other = occupants[to];
            let cost = |nodes: &[usize]| {
                let moved = [rank, other].into_iter().filter(|&rank| rank != NONE);
                moved.map(|r| self.cost(r, nodes[r], nodes)).sum::<f64>()
            };
            let put = |nodes: &mut [usize], ours, theirs| {
                if let Some(node) = nodes.get_mut(other) {
                    *node = theirs;
                }
                nodes[rank] = ours;
            };
            let before = cost(&nodes);
            put(&mut nodes, to, from);
            // A threshold in place of a chance needs no `exp`, whose last bit differs by machine.
            if cost(&nodes) - before <= hottest * cooled * cooled * rng.f64() {
                (occupants[from], occupants[to]) = (other, rank);
            } else {
                put(&mut nodes, from, to);
            }
        }
        nodes
    }

    /// A node and some of those that are closest to it.
    fn nearest(&self, node: usize) -> Vec<usize> {
        let mut all: Vec<_> = (0..self.nodes).collect();
        all.sort_by_key(|&other| self.distances[node * self.nodes + other]);
        all.iter().copied().take(25).collect()
    }
}
