//! Tries the distributions of one group of arrays after another, and keeps the quickest.

use super::alignment::{Axis, Group};
use super::arrays::Arrays;
use super::choice::{Choice, Mapping, Remap, Target};
use super::estimate::Estimate;
use super::reach::{Part, Reach};
use super::trial::Trials;
use crate::analysis::mapping::Format;
use crate::analysis::memory;
use crate::analysis::share::{Share, is_io};

use crate::ir::{Op, hlfir};
use crate::passes::import::families::components;
use indexmap::IndexMap;

/// The axes of a group that are tried.
const MOST_AXES: usize = 3;
/// The groups whose searches may take trials of the whole program.
const MOST_GROUPS: usize = 6;
/// Where trials are slow, a group with less than this share of the uses has none.
const MINOR: f64 = 0.02;
const MANY_RANKS: u32 = 8;
/// A group is left alone if it has less than `MARGIN` of the uses and no array with so many elements…
const SMALL: i64 = 10_000;
/// …or if it has no array with so many, and another group is not small.
const TINY: i64 = 100;
/// A later choice must gain this share of the work, since the earlier ones are the simpler.
const MARGIN: f64 = 0.002;
/// The share of its ideal gain that a choice must have. Estimates are too rough to count on less.
const LEAST_GAIN: f64 = 0.25;
/// The share of it that is enough where trials are slow, and where CYCLIC might even out the work.
const MOST: f64 = 0.6;
const NEARLY_ALL: f64 = 0.98;
/// A short program may lose so many picoseconds, and is still shared out. Its user asked for that.
const TOLERATED: f64 = 1e9;
/// It may lose so many more to the overhead of sites, which only small arrays do not repay.
const TOLERATED_OVERHEAD: f64 = 3e10;

/// Past that, a choice must still gain if its sites that are no shifts and no reductions take so many times their overhead
/// more. Such sites are that frequent where ranks take turns, and each then waits for the one before.
const DOUBT: f64 = 3.0;

/// The least shares of the work and of the memory that are worth distributing.
const LEAST_WORK: f64 = 1.0 / 3.0;
const LEAST_MEMORY: f64 = 0.02;
/// The greatest share of the work that may stay serial although it uses mapped arrays, which slows it.
const MOST_HAMPERED: f64 = 1.0 / 3.0;

/// The axes that are distributed.
type Layout<'a> = Vec<(&'a Axis, Format)>;
type Mappings = IndexMap<usize, Mapping>;

pub(super) struct Search<'a> {
    arrays: &'a Arrays,
    trials: Trials<'a>,
    pub choice: Choice,
    /// The trial of `choice`.
    pub best: Option<(Op, Estimate)>,
    /// The modules of the other trials.
    pub rejected: Vec<Op>,
    /// The first choice that was rejected, if its trial left some loops out.
    closest: Option<Choice>,
}

fn layouts(group: &Group, ranks: u32) -> Vec<Layout<'_>> {
    let axes = &group.axes[..group.axes.len().min(MOST_AXES)];
    let mut sets: Vec<_> = axes.iter().map(|axis| vec![axis]).collect();
    let has_grid = !ccopt_mapping::default_grid(ranks, 2).contains(&1);
    for (at, axis) in axes.iter().enumerate().filter(|_| has_grid) {
        for other in &axes[..at] {
            let mut pair = vec![axis, other];
            let both = axis
                .members
                .keys()
                .find(|array| other.members.contains_key(*array));
            if let Some(array) = both {
                pair.sort_by_key(|axis| axis.members[array].0);
                sets.push(pair);
            }
        }
    }
    // With so many ranks, blocks have shorter edges than slabs.
    if ranks >= MANY_RANKS {
        sets.sort_by_key(|set| set.len() == 1);
    }
    let dealt = |format| move |set: &Vec<_>| set.iter().map(|&axis| (axis, format)).collect();
    let uneven = sets
        .iter()
        .filter(|set| set.iter().all(|axis| axis.is_uneven));
    sets.iter()
        .map(dealt(Format::Block))
        .chain(uneven.map(dealt(Format::Cyclic)))
        .collect()
}

impl<'a> Search<'a> {
    pub(super) fn new(arrays: &'a Arrays, mut trials: Trials<'a>) -> Self {
        Self {
            best: trials.run(arrays, &Choice::default()),
            arrays,
            trials,
            choice: Choice::default(),
            rejected: Vec::new(),
            closest: None,
        }
    }

    /// Drops mappings that leave nearly all the work, or the data, on every rank. Ranks would then
    /// exchange whole arrays for the sake of a few small ones, on the strength of guessed sizes.
    ///
    /// If no array is mapped in the end, gives the trial that came closest.
    pub(super) fn keep_if_worthwhile(&mut self) -> Option<Op> {
        let mut all = self.arrays.all.iter();
        all.all(|array| array.directive.is_none()).then_some(())?;
        if self.choice.mappings.is_empty() {
            return match &self.closest {
                Some(choice) => Some(self.trials.run(self.arrays, choice)?.0),
                None => self.rejected.first().copied(),
            };
        }
        let trial = self.best.as_ref()?.0;
        let share = Share::of(trial)?;
        let part = |is_counted: &dyn Fn(Op) -> bool| {
            let counted = share.serial.iter().filter(|own| is_counted(own.0));
            counted.map(|own| own.1).sum::<f64>()
        };

        let hampered = part(&|nest| !is_io(nest) && nest.walk().any(memory::involves_ranks));
        let is_poor = share.work < LEAST_WORK * (1.0 - part(&is_io)) || share.memory < LEAST_MEMORY;
        (is_poor || hampered > MOST_HAMPERED).then_some(())?;
        self.choice = Choice::default();
        let plain = self.trials.run(self.arrays, &self.choice);
        self.rejected
            .extend(std::mem::replace(&mut self.best, plain).map(|old| old.0));
        Some(trial)
    }

    pub(super) fn distribute_all(&mut self, groups: &[Group], reach: &Reach) {
        let uses = |group: &Group| {
            group
                .axes
                .iter()
                .map(|axis| axis.weight)
                .fold(0.0, f64::max)
        };
        let most = groups.iter().map(uses).fold(0.0, f64::max);
        let has_large = groups.iter().any(|group| group.largest >= SMALL);
        // Each of many objects may have such a component.
        let is_component =
            |&number: &usize| components::owner(self.arrays.all[number].declares[0]).is_some();
        let rank = |group: &Group| group.arrays.iter().map(|&n| self.arrays.all[n].rank).max();
        let has_grid = groups
            .iter()
            .any(|group| group.largest >= SMALL && rank(group) > Some(1));
        let matters = |group: &&Group| match group.largest {
            // Beside a grid, vectors of unknown size that are hardly used are likely to be tables.
            i64::MAX if has_grid && rank(group) == Some(1) => uses(group) >= MARGIN * most,
            ..TINY if has_large || group.arrays.iter().any(is_component) => false,
            ..SMALL => uses(group) >= MARGIN * most,
            _ => true,
        };
        let is_used = |group: &&Group| {
            let mut declares = group
                .arrays
                .iter()
                .flat_map(|&n| &self.arrays.all[n].declares);
            declares.any(|op| {
                op.function()
                    .is_none_or(|op| !self.trials.unused.contains(&op))
            })
        };
        let mut groups = Vec::from_iter(groups.iter().filter(matters).filter(is_used))
            .into_iter()
            .peekable();
        let (mut wholes, mut is_stale) = (0, false);
        while let Some(group) = groups.peek().filter(|_| !self.trials.is_exhausted()) {
            match reach.part(self.trials.original, group) {
                Some(part) => is_stale |= self.distribute_within(part, group),
                None if wholes == MOST_GROUPS
                    || self.trials.are_slow() && uses(group) < MINOR * most =>
                {
                    break;
                }
                None => {
                    self.refresh(std::mem::take(&mut is_stale));
                    self.distribute(group);
                    wholes += 1;
                }
            }
            groups.next();
        }
        self.refresh(is_stale);
        // The groups that are left get their likeliest layouts, in one trial.
        let first = |group| Some(self.mappings(group, layouts(group, self.trials.ranks).first()?));
        let rest: Mappings = groups.filter_map(first).flatten().collect();
        if let Some((module, estimate)) = Some(&rest)
            .filter(|own| !own.is_empty())
            .and_then(|own| self.try_with(own))
        {
            self.adopt(rest, module, estimate);
        }
    }

    /// Searches with trials of a part of the program. Tells whether the choice has grown past `best`.
    fn distribute_within(&mut self, part: Part, group: &Group) -> bool {
        let count = self.choice.mappings.len();
        self.trials.part = Some(part);
        let before = self.trials.run(self.arrays, &self.choice);
        let whole = std::mem::replace(&mut self.best, before);
        self.distribute(group);
        (self.trials.part, self.best) = (None, whole);
        self.choice.mappings.len() > count
    }

    fn refresh(&mut self, is_stale: bool) {
        if is_stale {
            self.best = self.trials.run(self.arrays, &self.choice);
        }
    }

    fn distribute(&mut self, group: &Group) {
        let users = group
            .arrays
            .iter()
            .filter(|&&n| self.arrays.all[n].directive.is_some());
        let beside = users
            .take(MOST_AXES)
            .map(|&target| self.beside(group, target, &group.arrays));
        let own = layouts(group, self.trials.ranks);
        let all: Vec<_> = beside
            .chain(own.iter().map(|layout| self.mappings(group, layout)))
            .collect();
        let mut tried: Vec<(Mappings, Op, Estimate)> = Vec::new();
        for mappings in all {
            self.attempt(mappings, &mut tried);
            let is_even = group.axes.iter().all(|axis| !axis.is_uneven);
            let is_enough = |trial: &Estimate| {
                self.is_settled(trial) && (is_even || trial.gains(NEARLY_ALL, self.trials.ranks))
            };
            if tried.last().is_some_and(|trial| is_enough(&trial.2)) {
                break;
            }
        }
        // Work arrays and tables may do better on every rank.
        let greatest = group.arrays.iter().map(|&n| self.arrays.all[n].rank).max();
        if let Some(at) = quickest(&tried).filter(|&at| !self.is_settled(&tried[at].2)) {
            let (mappings, _, estimate) = &tried[at];
            let is_lesser = |number: &usize| Some(self.arrays.all[*number].rank) < greatest;
            let is_slow =
                |number: &usize| estimate.slow.get(number) > Some(&(MARGIN * estimate.shared_work));
            for fewer in [without(mappings, &is_lesser), without(mappings, &is_slow)] {
                self.attempt(fewer, &mut tried);
            }
        }
        let Some(at) = quickest(&tried) else { return };
        let (mappings, module, estimate) = tried.remove(at);
        if self.adopt(mappings, module, estimate) {
            tried
                .iter()
                .for_each(|(other, _, estimate)| self.remap(other, estimate));
        }
        self.rejected.extend(tried.into_iter().map(|trial| trial.1));
    }

    /// Adds some mappings to the choice if their trial is good enough, and tells whether it has.
    fn adopt(&mut self, mappings: Mappings, module: Op, estimate: Estimate) -> bool {
        let before = self
            .best
            .as_ref()
            .map(|(_, best)| (best.time, best.shared_work));
        let (time, work) = before.unwrap_or_default();
        let earlier = self.best.as_ref().map_or(0.0, |best| best.1.overhead);
        let tolerated = TOLERATED + (estimate.overhead - earlier).clamp(0.0, TOLERATED_OVERHEAD);
        let ideal =
            (estimate.shared_work - work).max(0.0) * (1.0 - 1.0 / f64::from(self.trials.ranks));
        let tolerated = if estimate.shared_work > work {
            tolerated
        } else {
            0.0
        };
        let far =
            estimate.far_overhead - self.best.as_ref().map_or(0.0, |best| best.1.far_overhead);
        let doubt = DOUBT * (far - TOLERATED_OVERHEAD).max(0.0);
        let is_good = estimate.time + doubt < time - LEAST_GAIN * ideal + tolerated;
        if is_good {
            self.choice.mappings.extend(mappings);
            self.rejected
                .extend(self.best.replace((module, estimate)).map(|old| old.0));
        } else {
            if self.rejected.is_empty() && self.trials.part.is_some() {
                let closest = self.closest.insert(self.choice.clone());
                closest.mappings.extend(mappings);
            }
            self.rejected.push(module);
        }
        is_good
    }

    /// Whether a trial shares out so much more than the best so far, and so well, that the search of its
    /// group can end.
    fn is_settled(&self, trial: &Estimate) -> bool {
        let before = self.best.as_ref().map_or(0.0, |best| best.1.shared_work);
        let ranks = self.trials.ranks;
        trial.shared_work > 2.0 * before
            && (trial.is_stencil(ranks) || self.trials.are_slow() && trial.gains(MOST, ranks))
    }

    fn attempt(&mut self, mappings: Mappings, tried: &mut Vec<(Mappings, Op, Estimate)>) {
        if mappings.is_empty()
            || self.trials.is_exhausted()
            || tried.iter().any(|old| old.0 == mappings)
        {
            return;
        }
        if let Some((module, estimate)) = self.try_with(&mappings) {
            tried.push((mappings, module, estimate));
        }
    }

    fn try_with(&mut self, mappings: &Mappings) -> Option<(Op, Estimate)> {
        let mut choice = self.choice.clone();
        choice.mappings.extend(mappings.clone());
        let (module, estimate) = self.trials.run(self.arrays, &choice)?;
        tracing::debug!(
            picoseconds = estimate.time,
            work = estimate.shared_work,
            ?mappings
        );
        Some((module, estimate))
    }

    /// Gives the arrays other distributions for the stretch of a time loop that gains most by them.
    fn remap(&mut self, other: &Mappings, estimate: &Estimate) {
        let mut first = 0;
        for places in self.trials.loops.clone() {
            let numbers = first..first + places.len() as i64 - 1;
            first += places.len() as i64;
            let Some((_, best)) = &self.best else { return };
            let time =
                |estimate: &Estimate, phase| estimate.phases.get(&phase).map_or(0.0, |own| own.0);
            let gains = Vec::from_iter(numbers.clone().map(|n| time(best, n) - time(estimate, n)));
            let stretches =
                (0..gains.len()).flat_map(|from| (from + 1..=gains.len()).map(move |to| from..to));
            let gain =
                |stretch: &std::ops::Range<usize>| gains[stretch.clone()].iter().sum::<f64>();
            let stretch = stretches.max_by(|a, b| gain(a).total_cmp(&gain(b)));
            let mut remaps = self.choice.remaps.iter();
            let is_new = remaps.all(|remap| !places.contains(&remap.before));
            let least = MARGIN * best.shared_work;
            let Some(stretch) = stretch.filter(|own| gain(own) > least && is_new) else {
                continue;
            };
            let used = stretch
                .clone()
                .filter_map(|at| best.phases.get(&(numbers.start + at as i64)));
            let used: indexmap::IndexSet<_> = used.flat_map(|phase| &phase.1).copied().collect();
            let mut choice = self.choice.clone();
            for array in used {
                let both = (choice.mappings.get(&array), other.get(&array));
                if let (Some(Mapping::Distribute(usual)), Some(Mapping::Distribute(formats))) = both
                    && usual != formats
                    && self.arrays.all[array].declared_beside(places[0]).is_some()
                {
                    let moves = [
                        (stretch.start, formats.clone()),
                        (stretch.end, usual.clone()),
                    ];
                    choice.remaps.extend(moves.map(|(at, formats)| Remap {
                        before: places[at],
                        array,
                        formats,
                    }));
                }
            }
            // Whole arrays should not move only to save a few sites.
            let (limit, overhead) = (best.time - least, best.overhead);
            if choice.remaps.len() > self.choice.remaps.len()
                && !self.trials.is_exhausted()
                && let Some(trial) = self.trials.run(self.arrays, &choice)
                && trial.1.time + (overhead - trial.1.overhead).max(0.0) < limit
            {
                (self.choice, self.best) = (choice, Some(trial));
            }
        }
    }

    /// Aligns with `target` those of some arrays that it holds, and that are in its scope.
    fn beside<'b>(
        &self,
        group: &Group,
        target: usize,
        members: impl IntoIterator<Item = &'b usize>,
    ) -> Mappings {
        let theirs = &self.arrays.all[target];
        let align = |&number: &usize| {
            let array = &self.arrays.all[number];
            let sees = |&declare: &hlfir::Declare| {
                theirs
                    .declared_beside(*declare)
                    .is_some_and(|op| op.block() == declare.block())
            };
            (array.is_free()
                && components::owner(array.declares[0]) == components::owner(theirs.declares[0])
                && group.holds.contains(&(target, number))
                && array.declares.iter().all(sees))
            .then_some(())?;
            let mut along = vec![None; theirs.rank];
            for axis in &group.axes {
                if let (Some(&(at, there)), Some(&(own, here))) =
                    (axis.members.get(&target), axis.members.get(&number))
                {
                    along[at] = Some((own, here - there));
                }
            }
            let is_aligned = along.iter().any(Option::is_some);
            is_aligned.then_some((number, Mapping::Align(Target::Array(target), along)))
        };
        members.into_iter().filter_map(align).collect()
    }

    fn mappings(&self, group: &Group, layout: &Layout) -> Mappings {
        let all = &self.arrays.all;
        let has_any = |number: &usize| {
            layout
                .iter()
                .any(|(axis, _)| axis.members.contains_key(number))
        };
        let mut members = group.arrays.clone();
        let stays = |number: &usize| {
            layout
                .iter()
                .any(|(axis, _)| axis.unmapped.contains(number))
        };
        members.retain(|n| all[*n].is_free() && has_any(n) && !stays(n));
        let along = |number: usize| -> Vec<_> {
            layout
                .iter()
                .map(|(axis, _)| axis.members.get(&number).copied())
                .collect()
        };
        // The cells of an array along each axis, if they are constants.
        let cells = |number: usize| -> Vec<_> {
            let bounds = all[number].bounds.as_ref();
            let range = |(own, offset): (usize, i64)| Some(bounds?[own].map(|end| end + offset));
            along(number)
                .into_iter()
                .map(|place| place.and_then(range))
                .collect()
        };
        let hull = |at: usize| {
            let ranges = members.iter().filter_map(|&number| cells(number)[at]);
            ranges.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
        };
        let hulls: Vec<_> = (0..layout.len()).map(hull).collect();
        let distributed = |number: usize| {
            let dimensions: Vec<_> = along(number)
                .into_iter()
                .map(|at| Some(at?.0))
                .collect::<Option<_>>()?;
            let mut formats = vec![Format::Collapsed; all[number].rank];
            dimensions
                .iter()
                .zip(layout)
                .for_each(|(&own, (_, format))| formats[own] = *format);
            dimensions
                .is_sorted()
                .then_some((number, Mapping::Distribute(formats)))
        };
        let (fixed, open): (Vec<_>, Vec<_>) =
            members.iter().partition(|&&n| all[n].bounds.is_some());
        let on_template = |number: usize| {
            let formats = layout.iter().map(|(_, format)| *format);
            let template = hulls
                .iter()
                .zip(formats)
                .map(|(hull, format)| Some(((*hull)?, format)));
            let target = Target::Template(template.collect::<Option<_>>()?);
            Some((number, Mapping::Align(target, along(number))))
        };
        let place = |number| {
            distributed(number)
                .filter(|_| cells(number) == hulls)
                .or_else(|| on_template(number))
        };
        let mut mappings: Mappings = fixed.into_iter().filter_map(place).collect();

        // Bounds that only the run knows give no template, so the widest array stands for one.
        let held = |&&target: &&usize| self.beside(group, target, &open).len();
        let targets = open.iter().rev().filter(|&&n| distributed(n).is_some());
        if let Some(&target) = targets.max_by_key(held) {
            mappings.extend(distributed(target));
            mappings.extend(self.beside(group, target, &open));
        }
        for number in open {
            if !mappings.contains_key(&number) {
                mappings.extend(distributed(number));
            }
        }
        mappings
    }
}

fn quickest(tried: &[(Mappings, Op, Estimate)]) -> Option<usize> {
    let work = tried
        .iter()
        .map(|trial| trial.2.shared_work)
        .fold(0.0, f64::max);
    let beats = |at: usize, best: usize| tried[at].2.time < tried[best].2.time - MARGIN * work;
    (0..tried.len()).reduce(|best, at| if beats(at, best) { at } else { best })
}

/// The mappings, less those of some arrays and of all that are aligned with them.
fn without(mappings: &Mappings, goes: &dyn Fn(&usize) -> bool) -> Mappings {
    let mut kept = mappings.clone();
    kept.retain(|number, mapping| match mapping {
        Mapping::Align(Target::Array(target), _)
            if mappings.contains_key(target) && goes(target) =>
        {
            false
        }
        _ => !goes(number),
    });
    kept
}
