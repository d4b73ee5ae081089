//! `--parallelize`: puts loop nests and single assignments into `hpf.parallel` regions.
//!
//! Nests are tried from the outside in. One that cannot be a region, whole or split, keeps its
//! outermost loop serial. Whatever is left outside all regions takes the slow path.

mod choices;
mod copies;
mod fission;
mod groups;
mod guards;
mod hoist;
mod home;
mod irregular;
mod plan;
mod privatisation;
mod recurrence;
mod reductions;
mod region;
mod rehearsal;
mod remarks;
mod speculation;
mod staging;
mod statement;
mod summary;
mod survey;
mod variables;

use super::simplify;
use crate::analysis::concrete;
use crate::analysis::memory::Memory;
use crate::analysis::poly::{Atom, Function, Poly};
use crate::ir::{Op, Result, fir, func, hpf};
use crate::remark;
use home::Home;
use plan::Plan;
use std::cell::Cell;
use std::collections::HashMap;
use survey::{Survey, Use};

/// A result, or why a loop stays serial: a clause that follows "because".
type Verdict<T> = std::result::Result<T, String>;

const UNFOLLOWED: &str = "ON HOME is not followed, because the loop cannot be shared out that way";

const MOST_LEVELS: i64 = 4;

struct Parallelizer {
    memory: Memory,
    ranks: i64,
    /// Why each loop that stays serial does.
    reasons: HashMap<Op, String>,
    /// The number of the next test at run time.
    tests: Cell<i64>,
}

pub(super) fn run(module: Op) -> Result<()> {
    if !has_elements(module) {
        return Ok(());
    }
    let mut pass = Parallelizer {
        memory: Memory::default(),
        ranks: concrete::ranks(module)?.into(),
        reasons: HashMap::new(),
        tests: Cell::new(0),
    };
    // The procedures that the pass adds come last.
    let mut next = module.body().first();
    while let Some(function) = next {
        if function.is(func::Func) && has_elements(function) {
            pass.function(function);
        }
        next = function.next();
    }
    Ok(())
}

impl Parallelizer {
    fn function(&mut self, function: Op) {
        self.enter(function);
        for hint in function.walk().filter(|op| op.has(hpf::ON_HOME)) {
            if hint.enclosing::<fir::DoLoop>().is_some() {
                remark::tell(hint, remark::Kind::Hint, UNFOLLOWED);
            }
            hint.erase();
        }
        simplify::sweep(function);
        copies::make(self, &remarks::Loops::of(function), function);
        remarks::on_serial_loops(self, function);
        statement::place_all(self, function);
        simplify::sweep(function);
    }
    fn enter(&mut self, op: Op) {
        for inner in op.blocks().flat_map(|block| block.ops()) {
            match inner.code() {
                hpf::Parallel => {}
                fir::DoLoop if has_elements(inner) && !inner.has(hpf::PANELS) => self.nest(inner),
                _ => self.enter(inner),
            }
        }
    }

    fn nest(&mut self, root: Op) {
        let comes_first = speculation::comes_first(self, root);
        if comes_first && speculation::attempt(self, root) {
            return;
        }
        let mut may_help = false;
        let placed = self.survey(root).and_then(|survey| {
            let placed = self.place(&survey);
            may_help = placed.is_err() && !comes_first && speculation::may_help(&survey);
            placed
        });
        match placed {
            Err(_) if may_help && speculation::attempt(self, root) => {}
            Ok(parts) => parts
                .into_iter()
                .filter(|&part| has_elements(part))
                .for_each(|part| self.nest(part)),
            Err(reason) => {
                let staged = staging::stage(root, self.ranks, &reason);
                self.reasons.insert(root, reason);
                match staged {
                    Some(copies) => copies.into_iter().for_each(|copy| self.nest(copy)),
                    None if copies::is_tangled(self, root) => {}
                    None => self.enter(root),
                }
            }
        }
    }

    /// Makes a nest one region, or splits it and returns the parts.
    fn place(&self, survey: &Survey) -> Verdict<Vec<Op>> {
        let mut parts = None;
        let plan = self.choose(survey, &mut || {
            parts = fission::split(survey);
            parts.is_some()
        })?;
        if let Some(plan) = plan {
            region::build(survey, plan);
        }
        Ok(parts.unwrap_or_default())
    }

    /// The best plan, or `None` if there is no good one and `split` has split the nest.
    fn choose(&self, survey: &Survey, split: &mut dyn FnMut() -> bool) -> Verdict<Option<Plan>> {
        // On one rank any loop is a region, but the later passes do more for its inner nests.
        let is_time_loop =
            (survey.uses.iter()).all(|used| !used.follows(0) || is_level(survey, used));
        if self.ranks == 1
            && is_time_loop
            && survey
                .uses
                .iter()
                .any(|used| used.reference.loops.len() > 1)
            && !survey.uses.iter().any(|used| {
                used.reference.loops.len() == 1
                    && !used
                        .reference
                        .subscripts
                        .iter()
                        .all(|own| own.is_invariant_in(survey.nest.root))
            })
        {
            return Err("each step uses the whole of its arrays".to_owned());
        }
        let hinted = survey
            .hints
            .iter()
            .filter_map(|hint| Home::of(survey, hint).ok());
        let mut hinted = hinted.filter(|home| home.follows_root);
        if let Some(plan) = hinted.find_map(|home| Plan::of(survey, home).ok()) {
            return Ok(Some(plan));
        }
        let (mut plans, reason) = Plan::all(survey);
        let plan = match plans.iter().position(|plan| plan.is_owner_computes) {
            Some(position) => plans.swap_remove(position),
            None => match Plan::of_recurrence(survey) {
                Some(tiled @ Plan { tile: Some(_), .. }) => tiled,
                in_turns => {
                    if split() {
                        return Ok(None);
                    }
                    let follows_root = |plan: &Plan| plan.home.follows_root;
                    (plans.into_iter().find(follows_root))
                        .or_else(|| self.dealt_out(survey))
                        .or(in_turns)
                        .or_else(|| Self::repeated(survey))
                        .ok_or(reason)?
                }
            },
        };
        Ok(Some(plan))
    }

    fn survey(&self, root: Op) -> Verdict<Survey<'_>> {
        if let Some(reason) = root
            .walk()
            .find_map(|op| survey::obstacle(&self.memory, root, op))
        {
            return Err(reason);
        }
        hoist::invariants(&self.memory, root);
        Survey::of(&self.memory, self.ranks, root)
    }

    /// A plan in which every rank runs a single loop, if that sets only what all of them have.
    fn repeated(survey: &Survey) -> Option<Plan> {
        let mut writes = (survey.uses.iter()).filter(|used| used.reference.touch.writes);
        let is_everywhere = writes
            .clone()
            .all(|used| used.owners.is_everyone(survey.ranks));
        (survey.nest.levels.len() == 1 && is_everywhere && writes.next().is_some()).then_some(())?;
        Plan::of(survey, Home::everywhere(survey).ok()?).ok()
    }

    /// A plan that deals the outermost loop out in blocks, unless inner loops would move less.
    fn dealt_out(&self, survey: &Survey) -> Option<Plan> {
        let mut spread = survey
            .uses
            .iter()
            .filter(|used| !used.owners.is_everyone(self.ranks));
        let is_promised = survey.nest.root.has(hpf::INDEPENDENT);
        let gains =
            |used: &Use| used.follows_root(survey) || is_promised && used.is_indirect(&survey.nest);
        if !spread.clone().any(gains) {
            return None;
        }
        let has_axes = |inner: Op| {
            let plans = Survey::of(&self.memory, self.ranks, inner).map(|s| Plan::all(&s).0);
            plans.is_ok_and(|plans| plans.iter().any(|plan| !plan.home.axes.is_empty()))
        };
        let mut inner = survey.nest.levels[1..].iter().map(|level| level.op);
        if !spread.all(|used| used.follows_root(survey)) && inner.any(has_axes) {
            return None;
        }
        let plan = Plan::of(survey, Home::across(survey).ok()?).ok()?;
        remarks::on_flat_subscripts(survey);
        Some(plan)
    }
}

/// Whether an element follows the outermost loop only as the time level `mod(step, 3)` does.
fn is_level(survey: &Survey, used: &Use) -> bool {
    let is_short = |atom: Atom| match atom {
        Atom::Apply(Function::Modulo | Function::Remainder, _, levels) => {
            levels.constant().is_some_and(|n| n <= MOST_LEVELS)
        }
        other => !Poly::from(other).uses(&Atom::Variable(0)),
    };
    let mut subscripts = used.reference.subscripts.iter();
    subscripts
        .all(|own| own.is_invariant_in(survey.nest.root) && own.atoms().into_iter().all(is_short))
}

fn has_elements(op: Op) -> bool {
    op.walk().any(|op| op.is(hpf::Element))
}
