//! A timetable as time slices, for controllers that step through whole matchings.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Crosspoint, Schedule};

/// Whether a circuit carries light one way, or takes both sides of both its ports.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Duplex {
    No,
    Yes,
}

impl Schedule {
    /// The circuits of each slice. In the order of their starts, each takes the first slice in
    /// which its ports are free. A duplex circuit stands once, with its lower rank first.
    pub fn slices(&self, duplex: Duplex) -> Vec<Vec<Crosspoint>> {
        let mut circuits = self.circuits.clone();
        circuits.sort_by_key(|c| (c.start, c.end));
        let (mut slices, mut seen) = (Vec::<Vec<_>>::new(), FxHashSet::default());
        // A bit for each slice in which a port is taken.
        let mut taken = FxHashMap::<_, Vec<u64>>::default();
        for mut point in circuits.iter().map(|circuit| circuit.crosspoint()) {
            if duplex == Duplex::Yes && point.dst < point.src {
                (point.src, point.dst) = (point.dst, point.src);
            }
            if !seen.insert((point.src, point.dst, point.plane)) {
                continue;
            }
            let ports = [
                (point.src, point.plane, false),
                (point.dst, point.plane, duplex == Duplex::No),
            ];
            let [from, to] = ports.map(|port| taken.get(&port).map_or(&[][..], |bits| bits));
            let word = |at: usize| from.get(at).unwrap_or(&0) | to.get(at).unwrap_or(&0);
            let at = (0..).take_while(|&at| word(at) == u64::MAX).count();
            let bit = word(at).trailing_ones() as usize;
            for port in ports {
                let bits = taken.entry(port).or_default();
                bits.resize(bits.len().max(at + 1), 0);
                bits[at] |= 1 << bit;
            }
            slices.resize(slices.len().max(64 * at + bit + 1), Vec::new());
            slices[64 * at + bit].push(point);
        }
        slices
    }
}
