//! Gives a nest a parallel version, which runs if a test at run time confirms what could not be proved.
//!
//! That version may presume that flags turn off its [guarded](super::guards) input and output, that
//! subscripts keep to their dimensions, and that work arrays are private. A [rehearsal](super::rehearsal)
//! tests the last two. If anything fails, the nest runs as it was.

use super::guards::Guards;
use super::rehearsal::{self, Claims, Rehearsal};
use super::survey::{self, Survey, Use, is_made_in};
use super::{Parallelizer, copies, region};
use crate::analysis::dependence::Reference;
use crate::analysis::memory;
use crate::analysis::poly::{Atom, Poly};
use crate::ir::{Builder, Op, arith, hpf};
use crate::passes::{build, simplify};
use crate::remark::{self, Kind};
use std::collections::HashMap;

/// Whether a nest has guarded obstacles or doubtful subscripts. Without speculation it is then serial, or slow.
pub(super) fn comes_first(pass: &Parallelizer, root: Op) -> bool {
    runs_over_array(root)
        && Guards::of(&pass.memory, root).is_some_and(|guards| {
            !guards.is_empty()
                || root
                    .all::<hpf::Element>()
                    .any(simplify::may_keep_to_columns)
        })
}

/// Whether a nest that has no plan sets variables for which a test may make a difference.
pub(super) fn may_help(survey: &Survey) -> bool {
    let root = survey.nest.root;
    let lasts =
        |own| !is_made_in(own, root) && (own.ty().rank() > 0 || memory::global(own).is_some());
    runs_over_array(root) && survey.written.keys().copied().any(lasts)
}

fn runs_over_array(root: Op) -> bool {
    let index = Atom::Value(root.loop_index());
    let mut subscripts = root.all::<hpf::Element>().flat_map(|op| op.indices());
    root.results().is_empty()
        && !root.location().is_unlikely()
        && subscripts.any(|subscript| Poly::of(subscript).uses(&index))
}

/// Tells whether the nest has got a parallel version.
pub(super) fn attempt(pass: &mut Parallelizer, root: Op) -> bool {
    let Some(guards) = Guards::of(&pass.memory, root) else {
        return false;
    };
    let hopeful = Builder::before(root).copy(root);
    let twins: HashMap<_, _> = root.walk().zip(hopeful.walk()).collect();
    let originals = twins
        .iter()
        .map(|(&original, &twin)| (twin, original))
        .collect();
    guards.drop_from(&|op| twins[&op]);
    let presumed = hopeful
        .all::<hpf::Element>()
        .flat_map(simplify::presume_columns);
    let claims = Claims(presumed.collect());
    if version(pass, hopeful, &originals, &guards, &claims).is_none() {
        hopeful.erase();
        return false;
    }
    let guarded = guards.first().and_then(|first| {
        let mut arm = first.block().ops().flat_map(Op::walk);
        arm.find_map(|op| Some((op, survey::obstacle(&pass.memory, root, op)?)))
    });
    if let Some((op, reason)) = &guarded {
        let message = format!(
            "the loop around this statement is parallel only while the statement is turned off, because {reason}"
        );
        remark::tell(*op, Kind::Serial, &message);
    }
    root.mark_unlikely();
    if !copies::use_throughout(pass, root) {
        pass.enter(root);
    }
    true
}

fn version(
    pass: &Parallelizer,
    hopeful: Op,
    originals: &HashMap<Op, Op>,
    guards: &Guards,
    claims: &Claims,
) -> Option<()> {
    let mut survey = pass.survey(hopeful).ok()?;
    survey.is_speculative = true;
    let mut plan = pass.choose(&survey, &mut || false).ok()??;
    // Otherwise every rank would repeat what the outer loop does with its work arrays.
    let is_repeated = |own: &Reference| {
        own.touch.writes && own.element.is_some() && !plan.home.scope.contains(own.op)
    };
    let is_fetched = |used: &Use| used.follows(0) && !plan.home.scope.contains(used.reference.op);
    let repeats =
        survey.written.values().flatten().any(is_repeated) && survey.uses.iter().any(is_fetched);
    if (repeats || !plan.variables.shared.is_empty()) && !plan.home.axes.contains_key(&0) {
        plan = pass.dealt_out(&survey).unwrap_or(plan);
    }
    // The inner nests are parallel as they are, unless the outer loop is one that ranks share.
    let is_idle = pass.ranks == 1
        || !plan.home.axes.contains_key(&0) && guards.are_outside(originals[&plan.home.scope]);
    (guards.is_empty() || !claims.0.is_empty() || !is_idle).then_some(())?;
    let rehearsal = Rehearsal::of(&survey, &plan.home, &plan.variables.tested, claims)?;
    let b = Builder::before(hopeful);
    let (holds, are_off) = (
        rehearsal.build(b, pass.tests.replace(pass.tests.get() + 1)),
        guards.are_off(b),
    );
    if let Some(first) = guards.first() {
        let cause = format!("the statement at {} is turned on", first.location().label());
        rehearsal::warn(b.when(build::negate(b, are_off)), &cause);
    }
    let (_, usual, otherwise) = b.branch(b.binary(arith::Andi, are_off, holds), &[]);
    usual.take(hopeful);
    otherwise.take(originals[&hopeful]);
    region::build(&survey, plan);
    Some(())
}
