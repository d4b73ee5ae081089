//! Timetables as time slices, for controllers that step through whole matchings.

use rustc_hash::{FxHashMap, FxHashSet};

use super::switch::Switch;
use super::{Crosspoint, Schedule};
use crate::Rank;

impl Schedule {
    /// The circuits of each slice. In the order of their starts, each takes the first slice of its stage in
    /// which its ports are free.
    pub fn slices(&self) -> Vec<Vec<Crosspoint>> {
        let (mut circuits, mut all) = (self.circuits.clone(), Vec::new());
        circuits.sort_by_key(|c| (c.stage, c.start, c.end));
        for stage in circuits.chunk_by(|a, b| a.stage == b.stage) {
            let (mut slices, mut seen) = (Vec::<Vec<_>>::new(), FxHashSet::default());
            // A bit for each slice in which a port is taken.
            let mut taken = FxHashMap::<_, Vec<u64>>::default();
            for point in stage
                .iter()
                .map(|own| own.crosspoint())
                .filter(|&own| seen.insert(own))
            {
                let [from, to] = point
                    .ends()
                    .map(|port| taken.get(&port).map_or(&[][..], |bits| bits));
                let word = |at: usize| from.get(at).unwrap_or(&0) | to.get(at).unwrap_or(&0);
                let at = (0..).take_while(|&at| word(at) == u64::MAX).count();
                let bit = word(at).trailing_ones() as usize;
                for port in point.ends() {
                    let bits = taken.entry(port).or_default();
                    bits.resize(bits.len().max(at + 1), 0);
                    bits[at] |= 1 << bit;
                }
                slices.resize(slices.len().max(64 * at + bit + 1), Vec::new());
                slices[64 * at + bit].push(point);
            }
            all.append(&mut slices);
        }
        all
    }
}

/// The slices of some phases in turn. Neighbours whose circuits can stand together are one.
pub fn of_phases<'a>(phases: impl IntoIterator<Item = &'a Schedule>) -> Vec<Vec<Crosspoint>> {
    let (mut all, mut switch) = (Vec::new(), Switch::default());
    for slice in phases.into_iter().flat_map(Schedule::slices) {
        if slice
            .iter()
            .any(|&own| switch.displaced_by(own).next().is_some())
        {
            all.push(std::mem::take(&mut switch).crosspoints());
        }
        slice.into_iter().for_each(|own| _ = switch.connect(own));
    }
    all.extend(Some(switch.crosspoints()).filter(|own| !own.is_empty()));
    all
}

/// A circuit that carries light both ways, between two nodes, each with a port. The lower node is first.
pub type Duplex = [(Rank, u32); 2];

/// A slice as duplex circuits, one for each pair, among nodes that have so many ports. A node's port is the
/// plane on which it sends to its partner, if it does. What finds no free port goes into further slices.
pub fn in_duplex(slice: &[Crosspoint], ports: u32) -> Vec<Vec<Duplex>> {
    let mut pairs = std::collections::BTreeMap::<_, [Option<u32>; 2]>::new();
    for own in slice {
        let planes = pairs
            .entry((own.src.min(own.dst), own.src.max(own.dst)))
            .or_default();
        planes[usize::from(own.dst < own.src)].get_or_insert(own.plane);
    }
    let (mut left, mut all) = (Vec::from_iter(pairs), Vec::new());
    left.sort_by_key(|(_, planes)| planes.contains(&None));
    while !left.is_empty() {
        let (mut taken, mut circuits) = (FxHashSet::default(), Vec::new());
        left.retain(|&((low, high), planes)| {
            let port = |node: Rank, plane: Option<u32>| {
                plane
                    .into_iter()
                    .chain(0..ports)
                    .map(|own| (node, own))
                    .find(|own| !taken.contains(own))
            };
            let ends = port(low, planes[0])
                .zip(port(high, planes[1]))
                .map(Duplex::from);
            taken.extend(ends.into_iter().flatten());
            circuits.extend(ends);
            ends.is_none()
        });
        circuits.sort_unstable_by_key(|own| (own[0].0, own[1].0));
        all.push(circuits);
    }
    all
}
