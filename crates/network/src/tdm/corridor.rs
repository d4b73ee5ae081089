//! The choice of routes: each connection's allowed paths, as one acyclic graph.
//!
//! A corridor's stations are numbered by distance from the source, which is 0; the destination is
//! last. Its edges are sorted by the station that they leave, and first reach the stations in order.

use std::ops::Add;

use super::problem::{Problem, routing_order};
use crate::Node;
use crate::routing::Router;

/// The edges that all corridors together should have. Beyond that they narrow to two paths.
const EDGE_BUDGET: usize = 1 << 24;
const MOST_STATIONS: usize = u16::MAX as usize;
const SAMPLES: usize = 64;

#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    pub from: u16,
    pub to: u16,
    pub link: u32,
}

pub(super) struct Corridors {
    edges: Vec<Edge>,
    spans: Vec<[u32; 2]>,
    /// Whether every allowed path is here. Only then can a proof rest on the corridors.
    pub complete: bool,
}

impl Corridors {
    /// `None` if even narrow corridors would be too large.
    pub fn new(problem: &mut Problem) -> Option<Self> {
        if problem.hops > EDGE_BUDGET as u64 {
            return None;
        }
        let (ends, mut builder) = (&problem.ends, Builder::new(&mut problem.router));
        let mut edges = Vec::new();
        // An odd stride keeps the sample from following the period of a regular pattern.
        let stride = (ends.len() / SAMPLES) | 1;
        let wide = ends.iter().step_by(stride).all(|&ends| {
            builder.build(ends, true, &mut edges) && edges.len() * stride <= EDGE_BUDGET
        });
        edges.clear();
        let (mut spans, mut complete) = (vec![[0, 0]; ends.len()], true);
        for connection in routing_order(builder.router, ends) {
            let start = edges.len();
            let room = wide && start < 2 * EDGE_BUDGET;
            if !(room && builder.build(ends[connection], true, &mut edges)) {
                edges.truncate(start);
                complete = false;
                builder
                    .build(ends[connection], false, &mut edges)
                    .then_some(())?;
            }
            spans[connection] = [start as u32, edges.len() as u32];
        }
        Some(Self {
            edges,
            spans,
            complete,
        })
    }

    pub fn of(&self, connection: usize) -> &[Edge] {
        let [start, end] = self.spans[connection];
        &self.edges[start as usize..end as usize]
    }

    /// The edges of all corridors together.
    pub fn size(&self) -> u64 {
        self.edges.len() as u64
    }
}

pub(super) fn stations(corridor: &[Edge]) -> usize {
    corridor.last().map_or(1, |edge| usize::from(edge.to) + 1)
}

/// Finds cheapest paths, and keeps its tables between calls.
#[derive(Default)]
pub(super) struct Pathfinder<Cost> {
    /// The cost of reaching each station, and the edge that it is reached by.
    reached: Vec<(Cost, Edge)>,
}

impl<Cost: Copy + Default + PartialOrd + Add<Output = Cost>> Pathfinder<Cost> {
    /// The cost of the cheapest path, given the price of an edge after the link before it.
    pub fn search(
        &mut self,
        corridor: &[Edge],
        mut price: impl FnMut(Option<u32>, Edge) -> Cost,
    ) -> Cost {
        self.reached.clear();
        self.reached.push((Cost::default(), corridor[0]));
        for &edge in corridor {
            let (so_far, before) = self.reached[usize::from(edge.from)];
            let cost = so_far + price((edge.from > 0).then_some(before.link), edge);
            match self.reached.get_mut(usize::from(edge.to)) {
                Some(best) if cost < best.0 => *best = (cost, edge),
                Some(_) => {}
                None => self.reached.push((cost, edge)),
            }
        }
        self.reached[self.reached.len() - 1].0
    }

    /// The links of the path last found, from the destination backwards.
    pub fn links_backwards(&self) -> impl Iterator<Item = u32> {
        let mut at = self.reached.len() - 1;
        std::iter::from_fn(move || {
            let edge = (at > 0).then(|| self.reached[at].1)?;
            at = edge.from.into();
            Some(edge.link)
        })
    }
}

/// A station lies on the path that always takes the first choice, the last choice, or both.
const FIRST: u8 = 1;
const LAST: u8 = 2;

struct Builder<'a> {
    router: &'a mut Router,
    stations: Vec<(Node, u8)>,
    /// Each node's place in `stations`, if it stands there.
    place: Vec<u16>,
    hops: Vec<crate::routing::Hop>,
}

impl<'a> Builder<'a> {
    fn new(router: &'a mut Router) -> Self {
        Self {
            place: vec![0; router.nodes() as usize],
            router,
            stations: Vec::new(),
            hops: Vec::new(),
        }
    }

    /// Appends a corridor's edges, unless it has too many stations.
    fn build(&mut self, (src, dst): (Node, Node), wide: bool, edges: &mut Vec<Edge>) -> bool {
        self.stations.clear();
        self.stations.push((src, FIRST | LAST));
        let mut from = 0;
        while let Some(&(at, on)) = self.stations.get(usize::from(from)) {
            self.router.next_hops(at, dst, &mut self.hops);
            for (choice, hop) in self.hops.iter().enumerate() {
                let first = if choice == 0 { FIRST } else { 0 };
                let last = if choice + 1 == self.hops.len() {
                    LAST
                } else {
                    0
                };
                let on = on & (first | last);
                if !wide && on == 0 {
                    continue;
                }
                let place = &mut self.place[hop.to.index()];
                match self.stations.get_mut(usize::from(*place)) {
                    Some(station) if station.0 == hop.to => station.1 |= on,
                    _ => {
                        if self.stations.len() == MOST_STATIONS {
                            return false;
                        }
                        *place = self.stations.len() as u16;
                        self.stations.push((hop.to, on));
                    }
                }
                let (to, link) = (*place, hop.link.0);
                edges.push(Edge { from, to, link });
            }
            from += 1;
        }
        true
    }
}
