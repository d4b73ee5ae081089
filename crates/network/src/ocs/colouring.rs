//! Gives the circuits of a topology their planes. No port may have a colour twice.
//!
//! One-way circuits form a bipartite graph, so they always fit (König). Duplex ones may not, round a
//! cycle of odd length.

use rustc_hash::FxHashMap;

use super::links::Links;
use super::switch::{Crosspoint, Port};
use crate::Rank;

/// So many pairs of colours are swapped to make room for one duplex circuit.
const TRIES: usize = 8;

pub(super) struct Colouring<'a> {
    links: &'a Links,
    colours: u32,
    circuits: Vec<Crosspoint>,
    /// The circuit that has each colour of each port.
    owners: FxHashMap<(Port, u32), usize>,
    /// No lower colour of a port is free.
    lowest: FxHashMap<Port, u32>,
}

impl<'a> Colouring<'a> {
    pub fn new(links: &'a Links, colours: u32) -> Self {
        Self {
            links,
            colours,
            circuits: Vec::new(),
            owners: FxHashMap::default(),
            lowest: FxHashMap::default(),
        }
    }

    /// All the circuits of `links` that fit. Those that are `standing` mostly keep their planes.
    pub fn whole(links: &'a Links, planes: u32, standing: &[Crosspoint]) -> Vec<Crosspoint> {
        let (mut colouring, mut left) = (Self::new(links, planes), links.counts.clone());
        for &circuit in standing.iter().filter(|own| own.plane < planes) {
            if let Some(count @ 1..) = left.get_mut(&(circuit.src, circuit.dst)) {
                *count -= 1;
                colouring.push(circuit);
            }
        }
        // A link's first circuit matters most.
        for layer in 0..planes {
            for ((&pair, &left), &all) in left.iter().zip(links.counts.values()) {
                if (all - left..all).contains(&layer) {
                    colouring.insert(pair);
                }
            }
        }
        colouring.finish()
    }

    /// Sorted, with both directions of a duplex circuit.
    pub fn finish(mut self) -> Vec<Crosspoint> {
        if self.links.is_duplex {
            let back = Vec::from_iter(self.circuits.iter().map(|own| own.reversed()));
            self.circuits.extend(back);
        }
        self.circuits.sort_unstable();
        self.circuits
    }

    fn ends(&self, circuit: usize) -> [Port; 2] {
        self.links
            .ends((self.circuits[circuit].src, self.circuits[circuit].dst))
    }

    fn push(&mut self, circuit: Crosspoint) {
        self.circuits.push(circuit);
        self.paint(self.circuits.len() - 1, circuit.plane);
    }

    fn paint(&mut self, circuit: usize, colour: u32) {
        self.circuits[circuit].plane = colour;
        for port in self.ends(circuit) {
            self.owners.insert((port, colour), circuit);
            let lowest = self.lowest.entry(port).or_default();
            while self.owners.contains_key(&(port, *lowest)) {
                *lowest += 1;
            }
        }
    }

    fn free(&self, ports: [Port; 2]) -> impl Iterator<Item = u32> {
        let [a, b] = ports.map(|port| self.lowest.get(&port).copied().unwrap_or(0));
        (a.max(b)..self.colours).filter(move |&own| {
            ports
                .iter()
                .all(|&port| !self.owners.contains_key(&(port, own)))
        })
    }

    /// Says whether the circuit found a colour.
    pub fn insert(&mut self, (src, dst): (Rank, Rank)) -> bool {
        let [from, to] = self.links.ends((src, dst));
        let common = self.free([from, to]).next();
        let plane = common.or_else(|| {
            let swaps = self
                .free([from; 2])
                .flat_map(|a| self.free([to; 2]).map(move |b| [a, b]));
            let mut swaps = Vec::from_iter(swaps.take(TRIES)).into_iter();
            swaps
                .find(|&colours| self.swap(to, from, colours))
                .map(|own| own[0])
        });
        plane
            .map(|plane| self.push(Crosspoint { src, dst, plane }))
            .is_some()
    }

    /// Frees the first colour at `port` by swapping two along a path, unless that leads to `spared`.
    fn swap(&mut self, mut port: Port, spared: Port, colours: [u32; 2]) -> bool {
        let mut path = Vec::new();
        while let Some(&circuit) = self.owners.get(&(port, colours[path.len() % 2])) {
            port = self.ends(circuit).iter().sum::<Port>() - port;
            path.push(circuit);
        }
        if port == spared {
            return false;
        }
        for &circuit in &path {
            let colour = self.circuits[circuit].plane;
            for port in self.ends(circuit) {
                self.owners.remove(&(port, colour));
                self.lowest
                    .entry(port)
                    .and_modify(|own| *own = colour.min(*own));
            }
        }
        path.into_iter()
            .enumerate()
            .for_each(|(step, circuit)| self.paint(circuit, colours[(step + 1) % 2]));
        true
    }
}
