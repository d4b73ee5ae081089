//! Ways to share the planes among the phases of a workload, each with its likely time.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::demand::Demand;
use crate::ocs::staged::Relay;
use crate::ocs::standing::{Designer, Need, Standing};
use crate::ocs::{MOST_FORWARDED, bound};
use crate::{OcsParameters, Stop};

/// After so much effort, no more kinds are merged.
const MERGING: u64 = 1 << 26;

/// Where the circuits of one phase go.
#[derive(Clone)]
pub(super) enum Place {
    /// It has these planes to itself.
    Alone(Range<u32>),
    /// It is that need of a topology.
    Shared(Rc<Standing>, usize),
}

pub(super) struct Sketch {
    pub places: Vec<Place>,
    /// In picoseconds, without computing.
    pub time: f64,
}

pub(super) struct Sketcher<'a> {
    ocs: &'a OcsParameters,
    demand: &'a Demand<'a>,
    needs: Vec<Need<'a>>,
    /// The exposed picoseconds of the changes to one kind from another, or from the start.
    changes: BTreeMap<(usize, Option<usize>), f64>,
    pub designer: Designer<'a>,
    designs: FxHashMap<(Vec<usize>, u32), Option<Rc<Standing>>>,
}

impl<'a> Sketcher<'a> {
    pub fn new(ocs: &'a OcsParameters, demand: &'a Demand<'a>, designer: Designer<'a>) -> Self {
        let (mut changes, kind) = (BTreeMap::new(), |phase: usize| demand.phases[phase].0);
        for (&(from, to), change) in &demand.changes {
            *changes.entry((kind(to), from.map(kind))).or_default() += change.exposed;
        }
        let needs = demand.kinds.iter().map(|own| own.need()).collect();
        Self {
            ocs,
            demand,
            needs,
            changes,
            designer,
            designs: FxHashMap::default(),
        }
    }

    /// The kinds that have circuits, and may share them.
    fn sharers(&self) -> Vec<usize> {
        let may_share = |&kind: &usize| {
            !self.needs[kind].pattern.is_empty() && !self.demand.kinds[kind].is_late
        };
        (0..self.needs.len()).filter(may_share).collect()
    }

    fn design(&mut self, kinds: &[usize], planes: u32) -> Option<Rc<Standing>> {
        let design = || {
            let needs = Vec::from_iter(kinds.iter().map(|&own| &self.needs[own]));
            self.designer.design(&needs, planes).map(Rc::new)
        };
        self.designs
            .entry((kinds.to_vec(), planes))
            .or_insert_with(design)
            .clone()
    }

    /// The reconfiguration on entering any of some kinds, which are sorted, from elsewhere.
    fn entering(&self, kinds: &[usize]) -> f64 {
        let into = kinds
            .iter()
            .flat_map(|&own| self.changes.range((own, None)..(own + 1, None)));
        // A kind that sends nothing over the fabric moves nothing.
        let moves = |from: Option<usize>| {
            from.is_none_or(|own| {
                kinds.binary_search(&own).is_err() && !self.needs[own].pattern.is_empty()
            })
        };
        into.filter(|own| moves(own.0.1)).map(|own| own.1).sum()
    }

    /// The time of a kind on so many planes of its own, without the set-ups that enter it.
    fn alone(&mut self, kind: usize, planes: u32) -> f64 {
        let standing = self
            .design(&[kind], planes)
            .map_or(f64::INFINITY, |own| own.time);
        let ocs = OcsParameters {
            planes,
            ..self.ocs.clone()
        };
        self.designer.effort +=
            (1 + 32 * u64::from(ocs.forward)) * self.needs[kind].pattern.len() as u64;
        let moving = self.needs[kind].loads.iter().map(|&(pattern, runs)| {
            let relay = (ocs.forward && pattern.len() <= MOST_FORWARDED)
                .then(|| Relay::best(&ocs, pattern))
                .flatten();
            runs * relay
                .into_iter()
                .map(|own| own.floor)
                .fold(bound::direct(&ocs, pattern, &[]), Ord::min)
                .0 as f64
        });
        standing.min((moving.sum::<f64>() - self.entering(&[kind])).max(0.0))
    }

    fn time(&mut self, kinds: &[usize], planes: u32) -> f64 {
        self.entering(kinds)
            + match kinds {
                [kind] => self.alone(*kind, planes),
                _ => self
                    .design(kinds, planes)
                    .map_or(f64::INFINITY, |own| own.time),
            }
    }

    pub fn all(&mut self, planes: u32) -> Vec<Sketch> {
        let sharers = self.sharers();
        let singles = Vec::from_iter(
            sharers
                .iter()
                .map(|&own| (vec![own], self.time(&[own], planes))),
        );
        let alone = Sketch {
            places: vec![Place::Alone(0..planes); self.demand.phases.len()],
            time: singles.iter().map(|own| own.1).sum(),
        };
        let merged = self.merged(singles, planes);
        let mut all = vec![alone, self.of_sets(&merged, planes)];
        if merged.len() > 1 && self.designer.effort < MERGING {
            let whole = [(sharers.clone(), self.time(&sharers, planes))];
            all.push(self.of_sets(&whole, planes));
        }
        let mut turns = vec![2, 3, 4, planes];
        turns.retain(|&own| {
            (2..=planes.min(sharers.len() as u32)).contains(&own) && self.ocs.stop == Stop::Ports
        });
        turns.dedup();
        all.extend(
            turns
                .into_iter()
                .filter_map(|own| self.in_turns(own, planes)),
        );
        all.retain(|own| own.time.is_finite());
        all
    }

    /// Merges the kinds that follow each other, the costliest changes first, wherever that saves time.
    fn merged(&mut self, mut sets: Vec<(Vec<usize>, f64)>, planes: u32) -> Vec<(Vec<usize>, f64)> {
        let mut changes = Vec::from_iter(
            self.changes
                .iter()
                .filter_map(|(&(to, from), &time)| Some(([to, from?], time))),
        );
        changes.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut set_of =
            FxHashMap::from_iter(sets.iter().enumerate().map(|(at, own)| (own.0[0], at)));
        for (kinds, _) in changes {
            let [Some(a), Some(b)] = kinds.map(|own| set_of.get(&own).copied()) else {
                continue;
            };
            if a == b || self.designer.effort > MERGING {
                continue;
            }
            let mut both = [&sets[a].0[..], &sets[b].0].concat();
            both.sort_unstable();
            let time = self.time(&both, planes);
            if time < sets[a].1 + sets[b].1 {
                set_of.extend(both.iter().map(|&own| (own, a)));
                (sets[a], sets[b]) = ((both, time), Default::default());
            }
        }
        sets.retain(|own| !own.0.is_empty());
        sets
    }

    fn of_sets(&mut self, sets: &[(Vec<usize>, f64)], planes: u32) -> Sketch {
        let mut places = vec![Place::Alone(0..planes); self.needs.len()];
        for (kinds, _) in sets {
            // One pattern finds its own topology, but only the plan knows its separate exchanges.
            let is_one = kinds.len() == 1 && self.needs[kinds[0]].loads.len() < 2;
            if let Some(standing) = self.design(kinds, planes).filter(|_| !is_one) {
                kinds
                    .iter()
                    .enumerate()
                    .for_each(|(need, &kind)| places[kind] = Place::Shared(standing.clone(), need));
            }
        }
        let places = self
            .demand
            .phases
            .iter()
            .map(|own| places[own.0].clone())
            .collect();
        Sketch {
            places,
            time: sets.iter().map(|own| own.1).sum(),
        }
    }

    /// The phases take turns on so many shares of the planes, and a share moves while the others send.
    fn in_turns(&mut self, turns: u32, planes: u32) -> Option<Sketch> {
        (self.designer.effort < MERGING).then_some(())?;
        let (width, sharers) = (planes / turns, self.sharers());
        let sending: f64 = sharers.iter().map(|&own| self.alone(own, width)).sum();
        let moving: f64 = sharers.iter().map(|&own| self.entering(&[own])).sum();
        let (mut turn, mut last) = (turns - 1, None);
        let places = self.demand.phases.iter().map(|&(kind, _)| {
            if !self.needs[kind].pattern.is_empty() && last.replace(kind) != Some(kind) {
                turn = (turn + 1) % turns;
            }
            Place::Alone(if self.demand.kinds[kind].is_late {
                0..planes
            } else {
                turn * width..(turn + 1) * width
            })
        });
        let first = moving.min(self.ocs.reconfig.0 as f64);
        Some(Sketch {
            places: places.collect(),
            time: first + sending.max((sending + moving - first) / f64::from(turns)),
        })
    }
}
