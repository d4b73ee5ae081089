//! What every scheduler takes and gives: connections as numbers, and a slot and route for each.
//!
//! Links, injection ports and ejection ports are all *resources*, numbered in that order. A pair of
//! nodes may stand several times in a problem, once for each slot that it is to hold.

use std::rc::Rc;

use super::ports::Ports;
use super::runs::{self, Run};
use super::{Circuit, MAX_HOPS, Progress, Report, ScheduleError, Stage};
use crate::routing::{Grid, Router};
use crate::{Network, Node, Rank, Slot};

/// Connections between reports of progress.
pub(super) const REPORT_EVERY: usize = 1 << 15;

/// The links of one path for each connection.
#[derive(Debug)]
pub(super) struct Routes {
    runs: Vec<Run>,
    spans: Vec<[u32; 2]>,
}

impl Routes {
    pub fn new(connections: usize) -> Self {
        Self {
            runs: Vec::with_capacity(connections),
            spans: vec![[0, 0]; connections],
        }
    }

    pub fn set(&mut self, connection: usize, links: impl Iterator<Item = u32>) {
        let start = self.runs.len() as u32;
        runs::encode(links, &mut self.runs);
        self.spans[connection] = [start, self.runs.len() as u32];
    }

    fn runs(&self, connection: usize) -> &[Run] {
        let [start, end] = self.spans[connection];
        &self.runs[start as usize..end as usize]
    }

    pub fn links(&self, connection: usize) -> impl Iterator<Item = u32> + Clone {
        runs::decode(self.runs(connection))
    }

    pub fn hops(&self, connection: usize) -> u32 {
        runs::length(self.runs(connection))
    }
}

/// A conflict-free slot and route for every connection of a problem.
#[derive(Clone, Debug)]
pub(super) struct Plan {
    pub slots: Vec<u32>,
    pub routes: Rc<Routes>,
    pub degree: u32,
}

impl Plan {
    /// Renumbers the slots so that none is empty.
    pub fn new(mut slots: Vec<u32>, routes: Rc<Routes>) -> Self {
        let degree = close_gaps(&mut slots);
        Self {
            slots,
            routes,
            degree,
        }
    }

    pub fn keep_better(&mut self, other: Self) {
        if other.degree < self.degree {
            *self = other;
        }
    }
}

/// Renumbers `slots` from 0, in the same order and with no gaps, and counts them.
pub(super) fn close_gaps(slots: &mut [u32]) -> u32 {
    let mut number = vec![0; slots.iter().max().map_or(0, |&last| last as usize + 1)];
    slots.iter().for_each(|&slot| number[slot as usize] = 1);
    let mut used = 0;
    for entry in &mut number {
        (*entry, used) = (used, used + *entry);
    }
    slots.iter_mut().for_each(|s| *s = number[*s as usize]);
    used
}

pub(super) struct Problem<'a> {
    pub network: &'a Network,
    pub router: Router,
    /// The source and destination of each connection.
    pub ends: Vec<(Node, Node)>,
    /// The router's fixed routes. Every other allowed route is as long.
    pub fixed: Rc<Routes>,
    /// The hops of all connections together.
    pub hops: u64,
    pub ports: Ports,
}

impl<'a> Problem<'a> {
    pub fn new(
        network: &'a Network,
        ends: Vec<(Node, Node)>,
        report: Report,
    ) -> Result<Self, ScheduleError> {
        let far = ends.len() as u64 * u64::from(network.nodes()) > MAX_HOPS;
        if far && let Some(grid) = Grid::of(network.topology()) {
            let hops = ends.iter().map(|e| u64::from(grid.distance(e.0, e.1)));
            if hops.sum::<u64>() > MAX_HOPS {
                return Err(ScheduleError::TooManyHops);
            }
        }
        let mut router = Router::new(network);
        let (mut fixed, mut hops) = (Routes::new(ends.len()), 0);
        let (mut path, total) = (Vec::new(), ends.len() as u64);
        for (done, connection) in routing_order(&router, &ends).enumerate() {
            let (src, dst) = ends[connection];
            if !router.trace(src, dst, &mut path) {
                let (src, dst) = (Rank(src.0), Rank(dst.0));
                return Err(ScheduleError::Unreachable { src, dst });
            }
            hops += path.len() as u64;
            if hops > MAX_HOPS {
                return Err(ScheduleError::TooManyHops);
            }
            fixed.set(connection, path.iter().map(|hop| hop.link.0));
            if (done + 1) % REPORT_EVERY == 0 {
                let (stage, done) = (Stage::Routing, done as u64);
                report(Progress { stage, done, total });
            }
        }
        Ok(Self {
            ports: Ports::deal(network, &ends),
            network,
            router,
            ends,
            fixed: Rc::new(fixed),
            hops,
        })
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn resources(&self) -> usize {
        self.router.links() + 2 * self.ports.count()
    }

    /// The injection and ejection ports of a connection.
    pub fn ports(&self, connection: usize) -> [u32; 2] {
        let (links, [out, into]) = (
            self.router.links() as u32,
            self.ports.of(connection, self.ends[connection]),
        );
        [links + out, links + self.ports.count() as u32 + into]
    }

    /// The resources that a connection holds when it follows `routes`, ports first.
    pub fn held(&self, routes: &Routes, connection: usize) -> impl Iterator<Item = usize> + Clone {
        let ports = self.ports(connection).into_iter();
        let has_links = !self.router.is_switch();
        ports
            .chain(routes.links(connection).filter(move |_| has_links))
            .map(|r| r as usize)
    }

    /// How many of `connections` hold each resource on their fixed routes.
    pub fn loads(&self, connections: impl Iterator<Item = usize>) -> Vec<u32> {
        let mut loads = vec![0; self.resources()];
        for connection in connections {
            self.held(&self.fixed, connection)
                .for_each(|resource| loads[resource] += 1);
        }
        loads
    }

    /// A circuit for each `(connection, slot)`.
    pub fn circuits(
        &self,
        routes: &Routes,
        held: impl Iterator<Item = (usize, u32)>,
    ) -> Vec<Circuit> {
        let heads = self.router.heads();
        let circuit = |(connection, slot): (usize, u32)| {
            let (src, dst) = self.ends[connection];
            let rest = routes.links(connection).map(|link| heads[link as usize]);
            Circuit {
                src: Rank(src.0),
                dst: Rank(dst.0),
                slot: Slot(slot),
                path: [src].into_iter().chain(rest).collect(),
            }
        };
        held.map(circuit).collect()
    }

    pub fn circuits_of(&self, plan: &Plan) -> Vec<Circuit> {
        self.circuits(&plan.routes, plan.slots.iter().copied().enumerate())
    }
}

/// The connections in the order that is cheapest to route: a graph is searched from each
/// destination, and only some searches are kept.
pub(super) fn routing_order(
    router: &Router,
    ends: &[(Node, Node)],
) -> impl Iterator<Item = usize> + use<> {
    let mut order: Vec<u32> = (0..ends.len() as u32).collect();
    if router.searches() {
        order.sort_by_key(|&connection| ends[connection as usize].1);
    }
    order.into_iter().map(|connection| connection as usize)
}
