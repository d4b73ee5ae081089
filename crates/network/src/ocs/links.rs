//! A topology: how many circuits stand between each two ranks, within the ports that the ranks have.

use std::collections::BinaryHeap;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::switch::{Port, ports};
use crate::{Connection, OcsParameters, Pattern, Rank};

/// An exchange, and how often it happens.
pub(super) type Load<'a> = (&'a Pattern, f64);

#[derive(Clone)]
pub(super) struct Links {
    pub planes: u32,
    parallel: u32,
    pub is_duplex: bool,
    /// A duplex link stands once, with its lower rank first.
    pub counts: IndexMap<(Rank, Rank), u32, FxBuildHasher>,
    used: Vec<u32>,
}

impl Links {
    pub fn new(ocs: &OcsParameters, planes: u32) -> Self {
        let parallel = ocs.parallel.unwrap_or(u32::MAX);
        Self {
            planes,
            parallel,
            is_duplex: ocs.duplex,
            counts: IndexMap::default(),
            used: Vec::new(),
        }
    }

    pub fn pair(&self, src: Rank, dst: Rank) -> (Rank, Rank) {
        if self.is_duplex && dst < src {
            (dst, src)
        } else {
            (src, dst)
        }
    }

    /// The two sides of a duplex port count as one.
    pub fn ends(&self, (src, dst): (Rank, Rank)) -> [Port; 2] {
        ports(src, dst).map(|port| port & !usize::from(self.is_duplex))
    }

    pub fn count(&self, src: Rank, dst: Rank) -> u32 {
        self.counts.get(&self.pair(src, dst)).copied().unwrap_or(0)
    }

    /// Adds a circuit, if there is room for it.
    pub fn add(&mut self, src: Rank, dst: Rank) -> bool {
        let (pair, ends) = (self.pair(src, dst), self.ends((src, dst)));
        self.used
            .resize(self.used.len().max(ends[0].max(ends[1]) + 1), 0);
        let fits = src != dst
            && ends.iter().all(|&end| self.used[end] < self.planes)
            && self.count(src, dst) < self.parallel;
        if fits {
            ends.iter().for_each(|&end| self.used[end] += 1);
            *self.counts.entry(pair).or_default() += 1;
        }
        fits
    }

    /// Each direction of each link, with its number of circuits for bytes.
    pub fn directed(&self) -> Pattern {
        let both = self.counts.iter().flat_map(|(&(a, b), &count)| {
            let back = self.is_duplex.then_some((b, a, u64::from(count)));
            [(a, b, count.into())].into_iter().chain(back)
        });
        both.collect()
    }

    /// A circuit for every connection, and more for those that take longest. With the bytes on the
    /// busiest circuit of each load. `None` if the ports are too few.
    pub fn direct(mut self, loads: &[Load]) -> Option<(Self, Vec<f64>)> {
        let mut sizes = Vec::new();
        for (pattern, _) in loads {
            let mut own = Vec::new();
            for &Connection { src, dst, bytes } in pattern.connections() {
                (self.count(src, dst) > 0 || self.add(src, dst)).then_some(())?;
                own.push((
                    self.counts.get_index_of(&self.pair(src, dst))?,
                    bytes as f64,
                ));
            }
            sizes.push(own);
        }
        let mut best = BinaryHeap::from_iter((0..loads.len()).map(|load| (u64::MAX, load)));
        while let Some((_, load)) = best.pop() {
            let Some((gain, links)) = self.widening(&sizes[load]) else {
                continue;
            };
            let worth = (gain * loads[load].1).to_bits();
            if best.peek().is_none_or(|other| other.0 <= worth) {
                for link in links {
                    let (src, dst) = self.counts.keys()[link];
                    self.add(src, dst);
                }
            }
            best.push((worth, load));
        }
        let busiest = sizes.iter().map(|own| self.busiest(own, &[])).collect();
        Some((self, busiest))
    }

    /// `widened` links, which are sorted, count with one more circuit.
    fn busiest(&self, sizes: &[(usize, f64)], widened: &[usize]) -> f64 {
        let circuits =
            |link: usize| self.counts[link] + u32::from(widened.binary_search(&link).is_ok());
        sizes
            .iter()
            .map(|&(link, bytes)| bytes / f64::from(circuits(link)))
            .fold(0.0, f64::max)
    }

    /// The links that must each get a circuit to speed a load up, and the bytes saved for each plane.
    fn widening(&self, sizes: &[(usize, f64)]) -> Option<(f64, Vec<usize>)> {
        let height = |&(link, bytes): &(usize, f64)| bytes / f64::from(self.counts[link]);
        let worst = sizes
            .iter()
            .max_by(|a, b| height(a).total_cmp(&height(b)))?;
        let (now, then) = (height(worst), worst.1 / f64::from(self.counts[worst.0] + 1));
        [0.0, 0.5, 0.9, 0.999].into_iter().find_map(|part| {
            let above = sizes
                .iter()
                .filter(|own| height(own) > then + part * (now - then));
            let mut links = Vec::from_iter(above.map(|own| own.0));
            links.sort_unstable();
            links.dedup();
            let mut added = FxHashMap::<Port, u32>::default();
            for &link in &links {
                (self.counts[link] < self.parallel).then_some(())?;
                for end in self.ends(self.counts.keys()[link]) {
                    *added.entry(end).or_default() += 1;
                    (self.used[end] + added[&end] <= self.planes).then_some(())?;
                }
            }
            let planes = added.into_values().max()?;
            Some((
                (now - self.busiest(sizes, &links)) / f64::from(planes),
                links,
            ))
        })
    }
}
