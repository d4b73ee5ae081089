//! An allocatable or a pointer that is passed to an OPTIONAL dummy is absent unless it has storage.
//!
//! The call gets a version for each case, so that each version knows its arrays.

use crate::ir::{Builder, Op, Value, fir, hlfir};
use crate::passes::import::mapped;
use indexmap::IndexSet;

/// Each such argument doubles the calls.
const MOST_ARGUMENTS: usize = 4;

/// The branches that give a call a mapped array, or an absent argument.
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
    all.first()?;
    let mut ops = IndexSet::from([*call]);
    ops.extend(all.iter().flat_map(|op| op.result_users()));
    let mut calls = Vec::new();
    let results = versions(Builder::before(call), &all, &ops, &[], &mut calls);
    call.replace_with(&results);
    let old = ops.into_iter().skip(1).chain(all.into_iter().map(Op::from));
    old.for_each(Op::erase);
    Some(calls)
}

/// Copies `ops`, which are a call and what ends its arguments, for each outcome of the choices.
/// `taken` has what the results of earlier choices stand for. Gives the call's results.
fn versions(
    b: Builder,
    choices: &[fir::If],
    ops: &IndexSet<Op>,
    taken: &[(Value, Value)],
    calls: &mut Vec<Op>,
) -> Vec<Value> {
    let Some((&choice, others)) = choices.split_first() else {
        let copies = Vec::from_iter(ops.iter().map(|&op| b.copy(op)));
        for &copy in &copies {
            taken
                .iter()
                .for_each(|&(old, new)| old.replace_in(copy, new));
        }
        calls.push(copies[0]);
        return copies[0].results();
    };
    let model = b.copy(choice);
    let (both, present, absent) = b.branch(choice.condition(), &ops[0].result_types());
    for (b, arm) in [present, absent].into_iter().zip(model.blocks()) {
        b.take_body(arm);
        let own = choice.results().into_iter().zip(arm.given());
        let taken = Vec::from_iter(taken.iter().copied().chain(own));
        b.give(&versions(b, others, ops, &taken, calls));
    }
    model.erase();
    both.results()
}
