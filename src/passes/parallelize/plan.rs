//! Whether a nest may run under a home, and what it then moves.
//!
//! A reference is *local* if the ranks that make it own its element. Those keep their serial order.
//! The others are fetched before the region and stored after it, so what one of them takes from
//! an earlier write must have been written on the same rank, into the same buffer.

use super::Verdict;
use super::home::Home;
use super::summary::Summary;
use super::survey::{Survey, Use};
use super::variables::Variables;
use crate::analysis::dependence::{common_loops, may_depend};
use crate::analysis::memory;
use indexmap::{IndexMap, IndexSet};

/// Nests rarely have more kinds of reference, and each costs a round of dependence tests.
const MOST_HOMES: usize = 12;

pub(super) struct Plan {
    pub home: Home,
    pub variables: Variables,
    pub summaries: Vec<Summary>,
    /// Whether owners make all writes to mapped arrays.
    pub is_owner_computes: bool,
    cost: f64,
}

impl Plan {
    /// The plans with one of the nest's references as their home, cheapest first, and why the
    /// likeliest of the other references cannot be one.
    pub(super) fn all(survey: &Survey) -> (Vec<Self>, String) {
        let mut candidates: Vec<&Use> = Vec::new();
        let writes = survey
            .uses
            .iter()
            .filter(|used| used.reference.touch.writes);
        for used in writes
            .chain(&survey.uses)
            .filter(|used| !used.owners.is_everyone(survey.ranks))
        {
            if !candidates.iter().any(|other| {
                other.owners == used.owners && other.layout.bounds == used.layout.bounds
            }) {
                candidates.push(used);
            }
        }
        let mut homes: Vec<_> = candidates
            .iter()
            .take(MOST_HOMES)
            .map(|used| Home::of(survey, used))
            .collect();
        if homes.is_empty() {
            homes.push(Home::everywhere(survey));
        }
        let (mut plans, mut reason) = (Vec::new(), None);
        for home in homes {
            match home.and_then(|home| Self::of(survey, home)) {
                Ok(plan) => plans.push(plan),
                Err(why) => reason = reason.or(Some(why)),
            }
        }
        plans.sort_by(|a, b| {
            a.cost
                .total_cmp(&b.cost)
                .then(b.home.axes.len().cmp(&a.home.axes.len()))
        });
        (
            plans,
            reason.unwrap_or_else(|| "its statements belong on different ranks".into()),
        )
    }

    pub(super) fn of(survey: &Survey, home: Home) -> Verdict<Self> {
        for used in survey
            .uses
            .iter()
            .filter(|used| used.reference.touch.writes)
        {
            let op = used.reference.op;
            if !home.scope.contains(op) || !home.reaches(survey, op) {
                return Err("its statements belong on different ranks".into());
            }
        }
        let variables = match survey.is_replicated() {
            true => Variables::default(),
            false => Variables::of(survey, &home)?,
        };
        let uses: Vec<_> = survey.uses.iter().chain(&variables.shared).collect();
        let groups = Groups::of(survey, &home, &uses)?;
        let is_written_in_place = |number| {
            let mut local = groups
                .members()
                .into_iter()
                .filter(|(is_local, _)| *is_local)
                .flat_map(|(_, members)| members);
            local.any(|used| used.reference.touch.writes && used.follows(number))
        };
        let mut summaries: Vec<Summary> = Vec::new();
        let mut is_owner_computes = true;
        for (is_local, members) in groups.members() {
            let is_mapped = members[0].array.ty().as_mapped().is_some();
            for used in members.iter().filter(|_| !is_local) {
                let writes = used.reference.touch.writes;
                is_owner_computes &= !(is_mapped && writes);
                // Such a loop would bring a whole distributed dimension together.
                let gathers = |&number: &usize| match home.axes.is_empty() {
                    true => writes || !is_written_in_place(number),
                    false => number == 0 && !home.follows_root,
                };
                if survey.ranks > 1 && used.spread_variables().iter().any(gathers) {
                    return Err(format!(
                        "one rank would need all of '{}'",
                        memory::name(used.array)
                    ));
                }
            }
            if is_mapped || !is_local {
                let summary = Summary::of(survey, &home, &members, is_local)?;
                match summaries
                    .iter_mut()
                    .find(|other| other.can_absorb(&summary))
                {
                    Some(other) => other.elements.extend(summary.elements),
                    None => summaries.push(summary),
                }
            }
        }
        let cost = summaries.iter().map(|summary| summary.cost).sum();
        Ok(Self {
            home,
            variables,
            summaries,
            is_owner_computes,
            cost,
        })
    }
}

/// The references that must see each other's writes, and so share a summary.
struct Groups<'a> {
    uses: &'a [&'a Use],
    /// For each reference, the first of its group.
    leaders: Vec<usize>,
    is_local: Vec<bool>,
}

impl<'a> Groups<'a> {
    fn of(survey: &Survey, home: &Home, uses: &'a [&'a Use]) -> Verdict<Self> {
        let is_local = |used: &&Use| {
            used.owners.covers(&home.owners, survey.ranks)
                && (!used.reference.touch.writes || home.owners.covers(&used.owners, survey.ranks))
        };
        let mut groups = Self {
            uses,
            leaders: (0..uses.len()).collect(),
            is_local: uses.iter().map(is_local).collect(),
        };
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
                if one.reference.touch.writes {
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
                for depth in depths.filter(|&depth| may_depend(&survey.nest, write, other, depth)) {
                    if !home.keeps_together(write, other, depth) {
                        let name = memory::name(uses[first].array);
                        return Err(format!(
                            "an iteration may use an element of '{name}' that an earlier one set"
                        ));
                    }
                    groups.join(first, later);
                }
            }
        }
    }

    fn join(&mut self, one: usize, other: usize) {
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
