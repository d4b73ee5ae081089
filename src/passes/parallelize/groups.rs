//! Which references of a nest share a summary.
//!
//! A reference is *local* if the ranks that make it own its element. Those keep their serial order.
//! The others are fetched before the region and stored after it, so what one of them takes from
//! an earlier write must have been written on the same rank, into the same buffer.

use super::home::Home;
use super::summary::Summary;
use super::survey::{Survey, Use};
use super::{Verdict, reductions};
use crate::analysis::dependence::{common_loops, may_depend};
use crate::analysis::memory;
use crate::ir::{Value, hpf};
use indexmap::{IndexMap, IndexSet};

/// The references that must see each other's writes, and so share a summary.
pub(super) struct Groups<'a> {
    uses: &'a [&'a Use],
    /// For each reference, the first of its group.
    leaders: Vec<usize>,
    is_local: Vec<bool>,
    /// The arrays with indirect writes, each with its operator if the nest only accumulates into it.
    scattered: IndexMap<Value, Option<hpf::Operator>>,
}

impl<'a> Groups<'a> {
    /// Gives each reference a group of its own.
    pub(super) fn apart(survey: &Survey, home: &Home, uses: &'a [&'a Use]) -> Self {
        Self {
            uses,
            leaders: (0..uses.len()).collect(),
            is_local: uses.iter().map(|used| home.holds(survey, used)).collect(),
            scattered: IndexMap::new(),
        }
    }

    fn find_scattered(&mut self, survey: &Survey) {
        for (used, is_local) in self.uses.iter().zip(&self.is_local) {
            let (array, reference) = (used.array, &used.reference);
            let is_total = !reference.loops.iter().any(|&number| used.follows(number));
            let is_scattered = used.is_indirect(&survey.nest) || reference.op.has(hpf::REDUCTION);
            if !reference.touch.writes || *is_local || !array.is_mapped() {
                continue;
            }
            if (is_scattered || is_total) && !self.scattered.contains_key(&array) {
                let own = self.uses.iter().filter(|other| other.array == array);
                let references: Vec<_> = own.map(|other| other.reference.clone()).collect();
                let operator = reductions::operator(survey, &references);
                if is_scattered || operator.is_some() {
                    self.scattered.insert(array, operator);
                }
            }
        }
        // A rank adds to a share of its own, so it must not read the old value in place.
        for (used, is_local) in self.uses.iter().zip(&mut self.is_local) {
            *is_local &= !self.scattered.get(&used.array).is_some_and(Option::is_some);
        }
    }

    pub(super) fn of(survey: &Survey, home: &Home, uses: &'a [&'a Use]) -> Verdict<Self> {
        let mut groups = Self::apart(survey, home, uses);
        if home.follows_root {
            groups.find_scattered(survey);
        }
        let mut untested = IndexSet::new();
        for (first, one) in uses.iter().enumerate() {
            for (later, other) in uses
                .iter()
                .enumerate()
                .filter(|(_, other)| other.array == one.array)
            {
                if one.element == other.element {
                    groups.join(first, later);
                }
                let accumulates = groups
                    .scattered
                    .get(&one.array)
                    .is_some_and(Option::is_some);
                if one.reference.touch.writes && !accumulates {
                    untested.insert((first, later));
                }
            }
        }
        loop {
            let is_due = |&(a, b): &(usize, usize)| !groups.is_local[a] || !groups.is_local[b];
            let due: Vec<_> = untested.extract_if(.., is_due).collect();
            if due.is_empty() {
                return Ok(groups);
            }
            for (first, later) in due {
                let (write, other) = (&uses[first].reference, &uses[later].reference);
                let depths = 0..=common_loops(write, other);
                for depth in depths {
                    // A group that is one already, and stays on one rank, has nothing to learn.
                    if groups.leaders[first] == groups.leaders[later]
                        && home.keeps_together(write, other, depth)
                        || !may_depend(&survey.nest, write, other, depth)
                    {
                        continue;
                    }
                    // Owners take scattered stores in the order of the ranks.
                    let is_ordered = groups.scattered.contains_key(&uses[first].array)
                        && [write, other].iter().all(|r| r.is_entire && !r.touch.reads)
                        && home.runs_in_order();
                    if !is_ordered && !home.keeps_together(write, other, depth) {
                        let name = memory::quoted(uses[first].array);
                        return Err(format!(
                            "an iteration may use an element of {name} that an earlier one set"
                        ));
                    }
                    groups.join(first, later);
                }
            }
        }
    }

    /// The summaries of the groups, and whether owners make all writes to mapped arrays.
    pub(super) fn summaries(
        &self,
        survey: &Survey,
        home: &Home,
        carried: &[&Use],
    ) -> Verdict<(Vec<Summary>, bool)> {
        let is_written_in_place = |number| {
            let mut local = self
                .members()
                .into_iter()
                .filter(|(is_local, _)| *is_local)
                .flat_map(|(_, members)| members);
            local.any(|used| used.reference.touch.writes && used.follows(number))
        };
        let mut summaries: Vec<Summary> = Vec::new();
        let mut is_owner_computes = true;
        // All irregular references to an array go through one set of copies.
        let mut irregular: IndexMap<Value, Vec<&Use>> = IndexMap::new();
        for (is_local, members) in self.members() {
            let is_mapped = members[0].array.is_mapped();
            if !is_local && self.scattered.contains_key(&members[0].array) {
                irregular
                    .entry(members[0].array)
                    .or_default()
                    .extend(members);
                continue;
            }
            for used in members.iter().filter(|_| !is_local) {
                let writes = used.reference.touch.writes;
                is_owner_computes &= !(is_mapped && writes);
                // Such a loop would bring a whole distributed dimension together.
                let gathers = |&number: &usize| match home.axes.is_empty() {
                    true => writes || !is_written_in_place(number),
                    false => number == 0 && !home.follows_root,
                };
                if survey.ranks != 1 && used.spread_variables().iter().any(gathers) {
                    return Err(format!(
                        "one rank would need all of '{}'",
                        memory::name(used.array)
                    ));
                }
            }
            if is_mapped || !is_local {
                let mut summary = Summary::of(survey, home, &members, is_local)?;
                if summary.is_irregular {
                    irregular.entry(summary.array).or_default().extend(members);
                    continue;
                }
                summary.is_carried = carried
                    .iter()
                    .any(|read| read.element == members[0].element);
                match summaries
                    .iter_mut()
                    .find(|other| other.can_absorb(&summary))
                {
                    Some(other) => other.elements.extend(summary.elements),
                    None => summaries.push(summary),
                }
            }
        }
        for (array, uses) in irregular {
            let operator = self.scattered.get(&array).copied().flatten();
            summaries.push(Summary::irregular(survey, home, &uses, operator));
        }
        Ok((summaries, is_owner_computes))
    }

    fn join(&mut self, one: usize, other: usize) {
        if self.leaders[one] == self.leaders[other] {
            return;
        }
        let leaders = [self.leaders[one], self.leaders[other]];
        let is_local = self.is_local[one] && self.is_local[other];
        for (leader, local) in self.leaders.iter_mut().zip(&mut self.is_local) {
            if leaders.contains(leader) {
                (*leader, *local) = (leaders[0].min(leaders[1]), is_local);
            }
        }
    }

    /// Each group, and whether it is local.
    fn members(&self) -> Vec<(bool, Vec<&'a Use>)> {
        let mut groups: IndexMap<_, Vec<_>> = IndexMap::new();
        for (&leader, &used) in self.leaders.iter().zip(self.uses) {
            groups.entry(leader).or_default().push(used);
        }
        groups
            .into_iter()
            .map(|(leader, members)| (self.is_local[leader], members))
            .collect()
    }
}
