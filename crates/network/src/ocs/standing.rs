//! One topology that stands while several patterns are sent.
//!
//! Without forwarding, each connection has circuits of its own. With it, the patterns are also gathered
//! into bundles. Each bundle gets some of the planes, and on those a topology for each of its groups.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::flow::Flow;
use super::forwarding::Share;
use super::groups::Groups;
use super::layout::Layout;
use super::links::{Links, Load};
use super::switch::Crosspoint;
use super::{MOST_FORWARDED, bound, overlay};
use crate::{Network, OcsParameters, Pattern, Rank};

/// The links that flows may look at and their passes, to rate a topology and to route over the chosen one.
const RATING: (u64, u32) = (1 << 18, 8);
const ROUTING: (u64, u32) = (1 << 24, 60);
/// Once some topology serves, bundles are tried only if the ranks of their groups are at most so many.
const MOST_JOINED: usize = 256;
/// A bundle's planes are counted in about so many steps.
const STEPS: u32 = 12;
/// Forwarding must save this part of the time.
const LEAST_GAIN: f64 = 0.03;

/// A pattern, and the exchanges that make it up.
pub(super) struct Need<'a> {
    pub pattern: &'a Pattern,
    pub loads: Vec<Load<'a>>,
}

pub(super) struct Standing {
    pub links: Links,
    /// The likely picoseconds of all exchanges.
    pub time: f64,
    /// For each need, the groups within which it may be forwarded. Empty if none may.
    groups: Vec<Rc<Groups>>,
}

/// The loads of one group, each with the bits of its runs.
type Shape = Vec<(Pattern, u64)>;
type Rated = Option<(Rc<Links>, f64)>;

pub(super) struct Designer<'a> {
    ocs: &'a OcsParameters,
    /// Picoseconds for a byte, and for a hop.
    byte: f64,
    hop: f64,
    shapes: indexmap::IndexSet<Shape, rustc_hash::FxBuildHasher>,
    overlays: FxHashMap<(usize, u32), Rated>,
    /// The connections and links that it has looked at.
    pub effort: u64,
}

impl<'a> Designer<'a> {
    pub fn new(network: &Network, ocs: &'a OcsParameters) -> Self {
        Self {
            ocs,
            byte: 8e12 / ocs.rate.0 as f64,
            hop: crate::sim::hop_time(network).0 as f64,
            shapes: Default::default(),
            overlays: FxHashMap::default(),
            effort: 0,
        }
    }

    /// `None` if the ports are too few.
    pub fn design(&mut self, needs: &[&Need], planes: u32) -> Option<Standing> {
        let loads = Vec::from_iter(needs.iter().flat_map(|own| own.loads.iter().copied()));
        let mut best = self.direct(&loads, planes).map(|(links, time)| Standing {
            links,
            time,
            groups: Vec::new(),
        });
        let connections: usize = needs.iter().map(|own| own.pattern.len()).sum();
        if !self.ocs.forward || connections > MOST_FORWARDED {
            return best;
        }
        let least: f64 = loads
            .iter()
            .map(|own| {
                own.1 * (bound::busiest_port(own.0) * self.byte / f64::from(planes) + self.hop)
            })
            .sum();
        for bundles in bundlings(needs, planes) {
            let limit = best
                .as_ref()
                .map_or(f64::INFINITY, |own| own.time * (1.0 - LEAST_GAIN));
            let joined = bundles
                .iter()
                .map(|own| Groups::joined_by(own.iter().map(|&need| needs[need].pattern)));
            let is_large = joined
                .flat_map(|own| own.members)
                .any(|own| own.len() > MOST_JOINED);
            if least < limit && (best.is_none() || !is_large) {
                best = self
                    .bundled(needs, &bundles, planes)
                    .filter(|own| own.time < limit)
                    .or(best);
            }
        }
        best
    }

    fn direct(&mut self, loads: &[Load], planes: u32) -> Option<(Links, f64)> {
        self.effort += loads.iter().map(|own| own.0.len() as u64).sum::<u64>();
        let (links, busiest) = Links::new(self.ocs, planes).direct(loads)?;
        self.effort += links
            .counts
            .values()
            .map(|&own| 8 * u64::from(own))
            .sum::<u64>();
        let times = loads.iter().zip(busiest).filter(|own| !own.0.0.is_empty());
        Some((
            links,
            times
                .map(|(load, bytes)| load.1 * (bytes * self.byte + self.hop))
                .sum(),
        ))
    }

    fn bundled(
        &mut self,
        needs: &[&Need],
        bundles: &[Vec<usize>],
        planes: u32,
    ) -> Option<Standing> {
        let unit = (planes / STEPS.max(bundles.len() as u32)).max(1);
        let spare = (planes / unit).checked_sub(bundles.len() as u32)?;
        // For each number of spare units, the least time of the bundles so far, and the planes of each.
        let (mut best, mut parts) = (vec![(0.0, Vec::new()); spare as usize + 1], Vec::new());
        for bundle in bundles {
            let groups = Rc::new(Groups::joined_by(
                bundle.iter().map(|&own| needs[own].pattern),
            ));
            let shapes = self.shapes(&groups, bundle.iter().flat_map(|&own| &needs[own].loads));
            let mut next = vec![(f64::INFINITY, Vec::new()); best.len()];
            for extra in (0..=spare).filter(|&own| bundles.len() > 1 || own == spare) {
                let own = if bundles.len() == 1 {
                    planes
                } else {
                    unit * (extra + 1)
                };
                let times = shapes
                    .iter()
                    .map(|&shape| self.overlay(shape, own).map_or(f64::INFINITY, |own| own.1));
                let time = times.fold(0.0, f64::max);
                for (before, after) in best.iter().zip(&mut next[extra as usize..]) {
                    if before.0 + time < after.0 {
                        *after = (before.0 + time, [&before.1[..], &[own]].concat());
                    }
                }
            }
            best = next;
            parts.push((groups, shapes));
        }
        let (time, shares) = best.pop().filter(|own| own.0.is_finite())?;
        let (mut links, mut of_need) = (Links::new(self.ocs, planes), Vec::new());
        for (((groups, shapes), planes), bundle) in parts.into_iter().zip(shares).zip(bundles) {
            for (members, shape) in groups.members.iter().zip(shapes) {
                for (&(src, dst), &count) in &self.overlay(shape, planes)?.0.counts {
                    (0..count)
                        .for_each(|_| _ = links.add(members[src.index()], members[dst.index()]));
                }
            }
            of_need.extend(bundle.iter().map(|&need| (need, groups.clone())));
        }
        of_need.sort_by_key(|own| own.0);
        Some(Standing {
            links,
            time,
            groups: of_need.into_iter().map(|own| own.1).collect(),
        })
    }

    /// The number of each group's shape.
    fn shapes<'b>(
        &mut self,
        groups: &Groups,
        loads: impl Iterator<Item = &'b Load<'b>>,
    ) -> Vec<usize> {
        let mut shapes = vec![Shape::new(); groups.members.len()];
        for &(pattern, runs) in loads {
            self.effort += 4 * pattern.len() as u64;
            let parts = shapes
                .iter_mut()
                .zip(groups.split(pattern))
                .filter(|own| !own.1.is_empty());
            parts.for_each(|(shape, part)| shape.push((part, runs.to_bits())));
        }
        shapes
            .into_iter()
            .map(|own| self.shapes.insert_full(own).0)
            .collect()
    }

    /// The best topology for one group, with its time.
    fn overlay(&mut self, shape: usize, planes: u32) -> Rated {
        if let Some(known) = self.overlays.get(&(shape, planes)) {
            return known.clone();
        }
        let own = self.shapes[shape].clone();
        let loads = Vec::from_iter(
            own.iter()
                .map(|(pattern, runs)| (pattern, f64::from_bits(*runs))),
        );
        let weighted = loads.iter().flat_map(|&(pattern, runs)| {
            pattern
                .connections()
                .iter()
                .map(move |own| (own.src, own.dst, (own.bytes as f64 * runs) as u64))
        });
        let mut best = self.direct(&loads, planes);
        let mut candidates =
            overlay::candidates(&Links::new(self.ocs, planes), planes, &weighted.collect());
        candidates.extend(best.as_ref().map(|own| own.0.clone()));
        for links in candidates {
            let directed = links.directed();
            let times = loads.iter().map(|&(pattern, runs)| {
                let flow = Flow::new(
                    &directed,
                    pattern,
                    (RATING.0 / loads.len() as u64, RATING.1),
                )?;
                self.effort += flow.looks;
                Some(runs * (flow.busiest() * self.byte + f64::from(flow.hops) * self.hop))
            });
            let time: Option<f64> = times.sum();
            if let Some(time) = time.filter(|&time| best.as_ref().is_none_or(|own| time < own.1)) {
                best = Some((links, time));
            }
        }
        let best = best.map(|(links, time)| (Rc::new(links), time));
        self.overlays.entry((shape, planes)).or_insert(best).clone()
    }

    /// How the pattern of a need goes over `circuits`, which are those of `standing`, sorted.
    pub fn lay_out(
        &mut self,
        standing: &Standing,
        circuits: &[Crosspoint],
        need: usize,
        pattern: &Pattern,
    ) -> Option<Layout> {
        let links: Pattern = circuits.iter().map(|own| (own.src, own.dst, 1)).collect();
        let mut direct = pattern.connections().iter().map(|own| {
            Some(
                own.bytes as f64
                    / links.connections()[links.position(own.src, own.dst)?].bytes as f64,
            )
        });
        let direct = direct.try_fold(0.0, |most: f64, own| Some(most.max(own?)));
        let limit = direct.map_or(f64::INFINITY, |bytes| {
            (bytes * self.byte + self.hop) * (1.0 - LEAST_GAIN)
        });
        let routed = standing
            .groups
            .get(need)
            .and_then(|groups| self.route(groups, &links, pattern));
        let table = match routed.filter(|own| own.1 < limit) {
            Some((table, _)) => table,
            None => direct.map(|_| Vec::new())?,
        };
        Some(Layout::standing(self.ocs, circuits, pattern, table))
    }

    /// The forwarding table, and the picoseconds of its slowest group.
    fn route(
        &mut self,
        groups: &Groups,
        links: &Pattern,
        pattern: &Pattern,
    ) -> Option<(Vec<Share>, f64)> {
        let (mut table, mut time, mut known) = (Vec::new(), 0.0f64, FxHashMap::default());
        let parts = Vec::from_iter(groups.split(links).into_iter().zip(groups.split(pattern)));
        let distinct = rustc_hash::FxHashSet::from_iter(&parts).len() as u64;
        for (members, part) in groups
            .members
            .iter()
            .zip(&parts)
            .filter(|own| !own.1.1.is_empty())
        {
            if !known.contains_key(part) {
                let flow = Flow::new(&part.0, &part.1, (ROUTING.0 / distinct, ROUTING.1))?;
                self.effort += flow.looks;
                time = time.max(flow.busiest() * self.byte + f64::from(flow.hops) * self.hop);
                known.insert(part, flow.table());
            }
            let rank = |own: Rank| members[own.index()];
            table.extend(known[part].iter().map(|own| Share {
                dst: rank(own.dst),
                node: rank(own.node),
                next: rank(own.next),
                ..*own
            }));
        }
        table.sort_unstable();
        Some((table, time))
    }
}

/// Ways to gather needs into bundles: those whose groups nest, each alone, and all together.
fn bundlings(needs: &[&Need], planes: u32) -> Vec<Vec<Vec<usize>>> {
    let groups = Vec::from_iter(needs.iter().map(|own| Groups::joined_by([own.pattern])));
    let mut order = Vec::from_iter(0..needs.len());
    order.sort_by_key(|&own| std::cmp::Reverse(groups[own].members.iter().map(Vec::len).max()));
    let mut nested = Vec::<Vec<usize>>::new();
    for &need in &order {
        match nested
            .iter_mut()
            .find(|own| groups[own[0]].hold(needs[need].pattern))
        {
            Some(bundle) => bundle.push(need),
            None => nested.push(vec![need]),
        }
    }
    let mut all = vec![nested.clone(), order.iter().map(|&own| vec![own]).collect()];
    // With few planes, the lightest bundles share theirs.
    let weight = |bundle: &Vec<usize>| -> f64 {
        let loads = bundle.iter().flat_map(|&own| &needs[own].loads);
        loads.map(|own| own.1 * bound::busiest_port(own.0)).sum()
    };
    nested.sort_by_cached_key(|own| std::cmp::Reverse(weight(own) as u64));
    let rest = nested
        .split_off(nested.len().min((planes as usize / 2).max(1)) - 1)
        .concat();
    all.push([nested, vec![rest]].concat());
    all.retain(|own| own.len() <= planes as usize);
    for bundles in &mut all {
        bundles.iter_mut().for_each(|own| own.sort_unstable());
        bundles.sort_unstable();
    }
    // Those with the smallest groups come first.
    all.sort_unstable_by(|a, b| (b.len(), a).cmp(&(a.len(), b)));
    all.dedup();
    all
}
