//! An allocatable or a pointer that is passed to an OPTIONAL dummy is absent unless it has storage.
//!
//! The call gets a version for each case, so that each version knows its arrays.

use crate::ir::{Block, Builder, Op, fir, hlfir};
use crate::passes::import::mapped;

/// Each such argument doubles the calls.
const MOST_ARGUMENTS: usize = 4;

/// The branch that gives a call a mapped array, or an absent argument.
fn choices(call: fir::Call) -> Vec<fir::If> {
    let is_choice = |op: &fir::If| {
        let arms = Vec::from_iter(op.blocks().map(|arm| arm.given()[0]));
        let is_own =
            |user: Op| (user == *call || user.is(hlfir::CopyOut)) && user.block() == call.block();
        arms[0].ty().rank() > 0
            && mapped::reaches(arms[0])
            && arms[1].is_from(fir::Absent)
            && op.result_users().into_iter().all(is_own)
    };
    let branches = call.args().into_iter().filter_map(|own| own.def_as());
    branches.filter(is_choice).collect()
}

/// Replaces a call that has such an argument. Returns its versions.
pub(super) fn split(call: fir::Call) -> Option<Vec<Op>> {
    let (all, types) = (choices(call), call.result_types());
    (all.len() <= MOST_ARGUMENTS && types.iter().all(|ty| ty.is_trivial())).then_some(())?;
    let choice = *all.first()?;
    let mut ends = Vec::from_iter(choice.result_users());
    ends.retain(|op| op.is(hlfir::CopyOut));
    ends.dedup();
    let (both, present, absent) = Builder::before(call).branch(choice.condition(), &types);
    let version = |(b, arm): (Builder, Block)| {
        b.take_body(arm);
        let copy = |op: Op| {
            let copy = b.copy(op);
            let results = choice.results().into_iter().zip(arm.given());
            results.for_each(|(result, given)| result.replace_in(copy, given));
            copy
        };
        let own = copy(*call);
        ends.iter().for_each(|&op| _ = copy(op));
        b.give(&own.results());
        own
    };
    let versions = Vec::from_iter(
        [present, absent]
            .into_iter()
            .zip(choice.blocks())
            .map(version),
    );
    call.replace_with(&both.results());
    ends.into_iter().chain([*choice]).for_each(Op::erase);
    Some(versions)
}
