//! Splits a pattern's routes over standing links, so that the busiest circuit has the fewest bytes.
//!
//! This is a concurrent multicommodity flow with a commodity for each destination. As a linear program,
//! an all-to-all of 256 nodes has 400,000 variables, so it is approximated: each destination in turn moves
//! part of its flow to its cheapest tree, where a link costs a high power of its load (Frank and Wolfe).

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::forwarding::{self, Share};
use crate::{Connection, Pattern, Rank};

/// A first pass that looks at more links than this is given up.
const MOST_LOOKS: u64 = 1 << 26;
/// The cost of an idle link, which keeps routes short. That of the busiest is 1.
const HOP: f64 = 1e-3;
/// A node sends no smaller part than this of its bytes for one destination over a link.
const LEAST_PART: f64 = 0.01;

/// Links, by their positions, each with its bytes.
type Amounts = Vec<(u32, f64)>;

pub(super) struct Flow<'a> {
    /// The `bytes` of each are the number of its circuits.
    links: &'a [Connection],
    /// Sorted by destination.
    demand: Vec<Connection>,
    /// For each destination in turn.
    amounts: Vec<Amounts>,
    loads: Vec<f64>,
    /// The most links between the ends of a connection, on its first route.
    pub hops: u32,
    pub looks: u64,
}

/// The price of a link: its load over `scale`, squared so many times.
#[derive(Clone, Copy)]
struct Tariff {
    scale: f64,
    squarings: u32,
}

impl Tariff {
    fn cost(self, load: f64, link: &Connection) -> f64 {
        let circuits = link.bytes as f64;
        let height = (load / (circuits * self.scale)).min(4.0);
        match self.squarings {
            0 => 1.0 + height,
            squarings => HOP + (0..squarings).fold(height, |own, _| own * own) / circuits,
        }
    }
}

/// Dijkstra's search backwards from a destination, which stops once it has every source.
struct Search {
    incoming: Vec<Vec<(u32, Rank)>>,
    costs: Vec<f64>,
    /// For each node: its distance, its first link, its hops and the bytes that pass it.
    nodes: Vec<(f64, u32, u32, f64)>,
}

const UNSEEN: (f64, u32, u32, f64) = (f64::INFINITY, 0, 0, 0.0);

impl Search {
    fn tree(&mut self, sent: &[Connection], flow: &mut Flow) -> Option<(Amounts, u32)> {
        let dst = sent[0].dst;
        sent.iter()
            .for_each(|own| self.nodes[own.src.index()].3 = own.bytes.max(1) as f64);
        self.nodes[dst.index()].0 = 0.0;
        let (mut heap, mut settled) = (BinaryHeap::from([Reverse((0, dst))]), Vec::new());
        let (mut missing, mut hops) = (sent.len(), 0);
        while missing > 0 {
            let Reverse((bits, node)) = heap.pop()?;
            let (distance, _, own_hops, bytes) = self.nodes[node.index()];
            if distance.to_bits() != bits {
                continue;
            }
            settled.push(node);
            if bytes > 0.0 {
                (missing, hops) = (missing - 1, hops.max(own_hops));
            }
            flow.looks += self.incoming[node.index()].len() as u64;
            for &(link, from) in &self.incoming[node.index()] {
                let (further, other) = (
                    distance + self.costs[link as usize],
                    &mut self.nodes[from.index()],
                );
                if further < other.0 {
                    *other = (further, link, own_hops + 1, other.3);
                    heap.push(Reverse((further.to_bits(), from)));
                }
            }
        }
        let mut tree = Vec::new();
        for node in settled[1..].iter().rev() {
            let (_, link, _, bytes) = self.nodes[node.index()];
            if bytes > 0.0 {
                self.nodes[flow.links[link as usize].dst.index()].3 += bytes;
                tree.push((link, bytes));
            }
        }
        let seen = settled
            .into_iter()
            .chain(heap.into_iter().map(|own| own.0.1));
        seen.for_each(|node| self.nodes[node.index()] = UNSEEN);
        Some((tree, hops))
    }
}

impl<'a> Flow<'a> {
    /// Improves the routes until it has looked at `effort` links, or passed over all destinations so often.
    /// `None` if a connection has no route.
    pub fn new(
        links: &'a Pattern,
        demand: &Pattern,
        (effort, most_passes): (u64, u32),
    ) -> Option<Self> {
        let nodes = links.ranks().max(demand.ranks()) as usize;
        let (links, mut demand) = (links.connections(), demand.connections().to_vec());
        demand.sort_unstable_by_key(|own| (own.dst, own.src));
        let mut search = Search {
            incoming: vec![Vec::new(); nodes],
            costs: Vec::new(),
            nodes: vec![UNSEEN; nodes],
        };
        (0..)
            .zip(links)
            .for_each(|(at, own)| search.incoming[own.dst.index()].push((at, own.src)));
        let mut flow = Self {
            links,
            demand: Vec::new(),
            amounts: Vec::new(),
            loads: vec![0.0; links.len()],
            hops: 0,
            looks: 0,
        };
        let total: f64 = demand.iter().map(|own| own.bytes.max(1) as f64).sum();
        let mut tariff = Tariff {
            scale: total / links.iter().map(|own| own.bytes as f64).sum::<f64>() * 4.0,
            squarings: 0,
        };
        let (mut passes, mut pass, mut changes) = (1, 0, vec![0.0; links.len()]);
        while pass < passes {
            search.costs = links
                .iter()
                .zip(&flow.loads)
                .map(|(link, &load)| tariff.cost(load, link))
                .collect();
            for (number, sent) in demand.chunk_by(|a, b| a.dst == b.dst).enumerate() {
                let (tree, hops) = search.tree(sent, &mut flow)?;
                if pass == 0 {
                    tree.iter()
                        .for_each(|own| flow.loads[own.0 as usize] += own.1);
                    flow.hops = flow.hops.max(hops);
                    flow.amounts.push(tree);
                    (flow.looks <= MOST_LOOKS).then_some(())?;
                } else {
                    flow.shift(number, &tree, tariff, &mut changes);
                }
                for &(link, _) in &flow.amounts[number] {
                    search.costs[link as usize] =
                        tariff.cost(flow.loads[link as usize], &links[link as usize]);
                }
            }
            if pass == 0 {
                passes = (effort / flow.looks.max(1)).min(most_passes.into()) as u32;
            }
            pass += 1;
            tariff = Tariff {
                scale: flow.busiest(),
                squarings: 3 + 4 * pass / passes.max(8),
            };
        }
        Some(Self { demand, ..flow })
    }

    /// Moves as much of a destination's flow to `tree` as lowers the cost. `changes` is scratch of zeros.
    fn shift(&mut self, number: usize, tree: &Amounts, tariff: Tariff, changes: &mut [f64]) {
        tree.iter().for_each(|own| changes[own.0 as usize] = own.1);
        let old = self.amounts[number].iter().copied();
        let mut all = Vec::from_iter(old.map(|(link, bytes)| {
            (
                link,
                bytes,
                std::mem::take(&mut changes[link as usize]) - bytes,
            )
        }));
        let new = tree
            .iter()
            .map(|own| (own.0, 0.0, std::mem::take(&mut changes[own.0 as usize])));
        all.extend(new.filter(|own| own.2 > 0.0));
        let slope = |step: f64| -> f64 {
            let of = |&(link, _, change): &(u32, f64, f64)| {
                change
                    * tariff.cost(
                        self.loads[link as usize] + step * change,
                        &self.links[link as usize],
                    )
            };
            all.iter().map(of).sum()
        };
        let steps = std::iter::successors(Some(1.0), |own| Some(own * 0.6));
        let Some(step) = steps.take(14).find(|&step| slope(step) < 0.0) else {
            return;
        };
        all.iter()
            .for_each(|own| self.loads[own.0 as usize] += step * own.2);
        let kept = all
            .into_iter()
            .map(|(link, bytes, change)| (link, bytes + step * change));
        self.amounts[number] = kept.filter(|own| own.1 > 0.0).collect();
    }

    /// The bytes of the busiest circuit.
    pub fn busiest(&self) -> f64 {
        let heights = self
            .loads
            .iter()
            .zip(self.links)
            .map(|(load, link)| load / link.bytes as f64);
        heights.fold(0.0, f64::max)
    }

    /// The routes in whole bytes, sorted.
    pub fn table(self) -> Vec<Share> {
        let mut table = Vec::new();
        for (sent, mut amounts) in self
            .demand
            .chunk_by(|a, b| a.dst == b.dst)
            .zip(self.amounts)
        {
            amounts.sort_unstable_by_key(|own| own.0);
            cancel_cycles(self.links, &mut amounts);
            let node = |own: &(u32, f64)| self.links[own.0 as usize].src;
            for own in amounts.chunk_by(|a, b| node(a) == node(b)) {
                let all: f64 = own.iter().map(|own| own.1).sum();
                let least = own.iter().map(|own| own.1).fold(0.0, f64::max) * LEAST_PART;
                table.extend(
                    own.iter()
                        .filter(|own| own.1 > least)
                        .map(|&(link, bytes)| {
                            let Connection {
                                src: node,
                                dst: next,
                                ..
                            } = self.links[link as usize];
                            Share {
                                dst: sent[0].dst,
                                node,
                                next,
                                stage: 0,
                                bytes: (bytes / all * 1e9) as u64,
                            }
                        }),
                );
            }
        }
        let used =
            forwarding::spread(&table, &self.demand.into()).expect("each source has a route");
        let mut table = Vec::from_iter(used.into_iter().map(|own| own.0));
        table.sort_unstable();
        table
    }
}

/// Takes off what only goes round. `amounts` is sorted.
fn cancel_cycles(links: &[Connection], amounts: &mut [(u32, f64)]) {
    let link = |own: (u32, f64)| links[own.0 as usize];
    // For each node that may still be on a cycle, its first link that may be, and whether it is on the path.
    let mut open = FxHashMap::default();
    for (at, &own) in amounts.iter().enumerate().rev() {
        open.insert(link(own).src, (at, false));
    }
    for start in 0..amounts.len() {
        let mut path =
            Vec::from_iter(Some(link(amounts[start]).src).filter(|node| open.contains_key(node)));
        while let Some(&node) = path.last() {
            let leaves = |&at: &usize| amounts.get(at).is_some_and(|&own| link(own).src == node);
            let mut onward = (open[&node].0..).take_while(leaves);
            let Some(at) =
                onward.find(|&at| amounts[at].1 > 0.0 && open.contains_key(&link(amounts[at]).dst))
            else {
                open.remove(&node);
                path.pop();
                continue;
            };
            open.insert(node, (at, true));
            let next = link(amounts[at]).dst;
            if open[&next].1 {
                let cycle = path.split_off(path.iter().rposition(|&own| own == next).unwrap_or(0));
                let least = cycle
                    .iter()
                    .map(|own| amounts[open[own].0].1)
                    .fold(f64::MAX, f64::min);
                for own in &cycle {
                    open.entry(*own).and_modify(|own| {
                        (amounts[own.0].1, own.1) = (amounts[own.0].1 - least, false)
                    });
                }
            }
            path.push(next);
        }
    }
}
