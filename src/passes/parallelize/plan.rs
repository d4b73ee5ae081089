//! Whether a nest may run under a home, and what it then moves.

use super::groups::Groups;
use super::home::Home;
use super::summary::Summary;
use super::survey::{Survey, Use};
use super::variables::Variables;
use super::{Verdict, recurrence};

/// Nests rarely have more kinds of reference, and each costs a round of dependence tests.
const MOST_HOMES: usize = 12;

pub(super) struct Plan {
    pub home: Home,
    pub variables: Variables,
    pub summaries: Vec<Summary>,
    /// Whether owners make all writes to mapped arrays.
    pub is_owner_computes: bool,
    /// The loop in whose ranges a recurrence across ranks may run.
    pub tile: Option<usize>,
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
        let variables = Self::variables(survey, &home)?;
        let uses: Vec<_> = survey.uses.iter().chain(&variables.shared).collect();
        let groups = Groups::of(survey, &home, &uses)?;
        let (summaries, is_owner_computes) = groups.summaries(survey, &home, &[])?;
        Ok(Self {
            cost: summaries.iter().map(|summary| summary.cost).sum(),
            home,
            variables,
            summaries,
            is_owner_computes,
            tile: None,
        })
    }

    /// A plan in which each rank waits for the ranks before it, if the nest is such a recurrence.
    pub(super) fn of_recurrence(survey: &Survey) -> Option<Self> {
        let first = survey
            .uses
            .iter()
            .find(|used| used.reference.touch.writes)?;
        let home = Home::of(survey, first).ok()?;
        let carried = recurrence::carried_reads(survey, &home)?;
        let variables = Self::variables(survey, &home).ok()?;
        variables.shared.is_empty().then_some(())?;
        let uses: Vec<_> = survey.uses.iter().collect();
        let groups = Groups::apart(survey, &home, &uses);
        let (summaries, is_owner_computes) = groups.summaries(survey, &home, &carried).ok()?;
        // Both an inspector and shared memory need all ranks in the loop at once.
        (!summaries.iter().any(|summary| summary.is_irregular)).then_some(())?;
        Some(Self {
            tile: recurrence::tile(survey, &home, &variables, &carried),
            cost: 0.0,
            home,
            variables,
            summaries,
            is_owner_computes,
        })
    }

    fn variables(survey: &Survey, home: &Home) -> Verdict<Variables> {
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
        match survey.is_replicated() {
            true => Ok(Variables::default()),
            false => Variables::of(survey, home),
        }
    }
}
