//! What a workload asks of a switch: its distinct patterns, their exchanges, and the changes between them.

use std::borrow::Cow;
use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use crate::ocs::standing::Need;
use crate::sim::{Computing, Message, Messages, Step};
use crate::{Network, Pattern};

/// The phases that have one pattern on the fabric are of one kind.
pub(super) struct Kind<'a> {
    pub pattern: Cow<'a, Pattern>,
    /// Its exchanges, each with its runs. `None` is the whole pattern.
    loads: Vec<(Option<Pattern>, f64)>,
    /// Its circuits are known only at run time, so it shares with no other.
    pub is_late: bool,
}

/// How often one phase follows another, and the picoseconds of `reconfig` that computing does not hide then.
#[derive(Clone, Copy, Default)]
pub(super) struct Change {
    pub times: f64,
    pub exposed: f64,
}

pub(super) struct Demand<'a> {
    pub kinds: Vec<Kind<'a>>,
    /// For each phase: its kind, and the runs of its most frequent exchange.
    pub phases: Vec<(usize, f64)>,
    /// From a phase, or from the start.
    pub changes: BTreeMap<(Option<usize>, usize), Change>,
    /// The bytes of the whole run, unless they are only guessed.
    pub traffic: Pattern,
}

/// The first and the last phase that send in some steps, and the computing before and after those.
#[derive(Clone, Copy, Default)]
struct Ends {
    phases: Option<(usize, usize)>,
    before: f64,
    after: f64,
}

struct Walk {
    reconfig: f64,
    phase: usize,
    is_late: Vec<bool>,
    exchanges: IndexMap<(usize, *const Message), (Messages, f64), FxBuildHasher>,
    changes: BTreeMap<(Option<usize>, usize), Change>,
}

impl Walk {
    fn change(&mut self, from: Option<usize>, to: usize, times: f64, computing: f64) {
        if from != Some(to) && times > 0.0 {
            let own = self.changes.entry((from, to)).or_default();
            (own.times, own.exposed) = (
                own.times + times,
                own.exposed + times * (self.reconfig - computing).max(0.0),
            );
        }
    }

    fn list(&mut self, steps: &[Step], runs: f64) -> Ends {
        let mut ends = Ends::default();
        for step in steps {
            let next = self.step(step, runs);
            ends = match (ends.phases, next.phases) {
                (None, _) => Ends {
                    before: ends.before + next.before,
                    ..next
                },
                (_, None) => Ends {
                    after: ends.after + next.before,
                    ..ends
                },
                (Some((first, from)), Some((to, last))) => {
                    self.change(Some(from), to, runs, ends.after + next.before);
                    Ends {
                        phases: Some((first, last)),
                        before: ends.before,
                        after: next.after,
                    }
                }
            };
        }
        ends
    }

    fn step(&mut self, step: &Step, runs: f64) -> Ends {
        let longest =
            |spells: &Computing| spells.iter().map(|own| own.1.0).max().unwrap_or(0) as f64;
        match step {
            Step::Compute(spells) => {
                return Ends {
                    before: longest(spells),
                    ..Ends::default()
                };
            }
            Step::Setup { phase, is_late, .. } => {
                self.phase = phase.0 as usize;
                self.is_late[self.phase] |= is_late;
            }
            Step::Exchange {
                messages,
                meanwhile,
                ..
            } => {
                self.exchanges
                    .entry((self.phase, messages.as_ptr()))
                    .or_insert((messages.clone(), 0.0))
                    .1 += runs;
                return Ends {
                    phases: Some((self.phase, self.phase)),
                    before: 0.0,
                    after: meanwhile.as_ref().map_or(0.0, longest),
                };
            }
            Step::Background { body, .. } => return self.list(body, runs),
            Step::Repeat(times @ 1.., body) => {
                let (times, ends) = (*times as f64, self.list(body, runs * *times as f64));
                let Some((first, last)) = ends.phases else {
                    return Ends {
                        before: ends.before * times,
                        ..ends
                    };
                };
                self.change(
                    Some(last),
                    first,
                    runs * (times - 1.0),
                    ends.after + ends.before,
                );
                return ends;
            }
            Step::Repeat(..) | Step::Await(_) | Step::Unplanned { .. } => {}
        }
        Ends::default()
    }
}

impl<'a> Demand<'a> {
    pub fn new(network: &Network, patterns: &[&'a Pattern], steps: &[Step]) -> Self {
        let mut walk = Walk {
            reconfig: network.switching().reconfig().0 as f64,
            phase: 0,
            is_late: vec![false; patterns.len()],
            exchanges: IndexMap::default(),
            changes: BTreeMap::new(),
        };
        let ends = walk.list(steps, 1.0);
        ends.phases
            .into_iter()
            .for_each(|own| walk.change(None, own.0, 1.0, ends.before));
        let mut kinds = IndexSet::<_, FxBuildHasher>::default();
        let kind = |(pattern, is_late): (&&'a Pattern, bool)| {
            (
                kinds.insert_full((network.on_fabric(pattern), is_late)).0,
                0.0f64,
            )
        };
        let mut phases = Vec::from_iter(patterns.iter().zip(walk.is_late).map(kind));
        let mut loads = vec![IndexMap::<Pattern, f64, FxBuildHasher>::default(); kinds.len()];
        for ((phase, _), (messages, runs)) in walk.exchanges {
            let sent = network.on_fabric(&messages.to_vec().into()).into_owned();
            *loads[phases[phase].0].entry(sent).or_default() += runs;
            phases[phase].1 = phases[phase].1.max(runs);
        }
        let sent = loads.iter().flatten().flat_map(|(own, runs)| {
            own.connections()
                .iter()
                .map(move |c| (c.src, c.dst, (c.bytes as f64 * runs) as u64))
        });
        let traffic = sent.collect();
        let kinds = kinds
            .into_iter()
            .zip(loads)
            .map(|((pattern, is_late), loads)| Kind {
                loads: folded(&pattern, loads),
                pattern,
                is_late,
            });
        Self {
            kinds: kinds.collect(),
            phases,
            changes: walk.changes,
            traffic,
        }
    }

    /// For each phase, the likeliest earlier phase before it, the likeliest phase after it, and its entries.
    pub fn neighbours(&self) -> Vec<(Option<usize>, Option<usize>, f64)> {
        let (mut all, mut changes) = (
            vec![(None, None, 0.0); self.phases.len()],
            Vec::from_iter(&self.changes),
        );
        changes.sort_by(|a, b| a.1.times.total_cmp(&b.1.times));
        for (&(from, to), change) in changes {
            (all[to].0, all[to].2) = (
                from.filter(|&own| own < to).or(all[to].0),
                all[to].2 + change.times,
            );
            from.into_iter().for_each(|from| all[from].1 = Some(to));
        }
        all
    }
}

/// An exchange among some of the connections of another counts as runs of that, since the same circuits
/// speed both up. Connections that no exchange uses come with no runs.
fn folded(
    pattern: &Pattern,
    loads: impl IntoIterator<Item = (Pattern, f64)>,
) -> Vec<(Option<Pattern>, f64)> {
    let (mut loads, mut kept) = (Vec::from_iter(loads), Vec::<(Pattern, f64)>::new());
    loads.sort_by_key(|own| std::cmp::Reverse(own.0.len()));
    let covers = |whole: &Pattern, part: &Pattern| {
        part.connections()
            .iter()
            .all(|own| whole.position(own.src, own.dst).is_some())
    };
    let largest = |own: &Pattern| {
        own.connections()
            .iter()
            .map(|own| own.bytes)
            .fold(1, u64::max) as f64
    };
    for (load, runs) in loads
        .into_iter()
        .filter(|own| !own.0.is_empty() && covers(pattern, &own.0))
    {
        match kept.iter_mut().find(|own| covers(&own.0, &load)) {
            Some(own) => own.1 += runs * largest(&load) / largest(&own.0),
            None => kept.push((load, runs)),
        }
    }
    let used: Pattern = kept
        .iter()
        .flat_map(|own| own.0.connections())
        .copied()
        .collect();
    let unused = (used.len() < pattern.len()).then_some((None, 0.0));
    kept.into_iter()
        .map(|(own, runs)| ((own != *pattern).then_some(own), runs))
        .chain(unused)
        .collect()
}

impl Kind<'_> {
    pub fn need(&self) -> Need<'_> {
        let loads = self
            .loads
            .iter()
            .map(|(own, runs)| (own.as_ref().unwrap_or(&self.pattern), *runs));
        Need {
            pattern: &self.pattern,
            loads: loads.collect(),
        }
    }
}
