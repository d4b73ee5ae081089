//! The phases of time loops, between which arrays may be remapped.

use crate::analysis::memory::calls::Callee;
use crate::ir::{Builder, Is, Op, fir, func};
use crate::passes::runtime::{Runtime, words};
use ccopt_runtime::abi;

/// A call that does nothing, and tells a trial which phase follows.
const MARK: abi::Function<1> = abi::Function {
    name: "ccopt_phase",
    parameters: [abi::Type::Word],
    result: None,
};

/// Whether a statement that ends with this op may work on whole arrays.
fn is_phase(op: Op) -> bool {
    match op.view() {
        Is::FirDoLoop(_) | Is::HlfirForall(_) | Is::HlfirWhere(_) => true,
        Is::HlfirAssign(op) => op.lhs().ty().rank() > 0,
        Is::FirCall(_) => {
            op.results().is_empty() && op.callee().is_some() && Callee::of(op).is_none()
        }
        _ => false,
    }
}

/// For each outermost loop with several phases, the ops before which they start and the last ends.
pub(super) fn time_loops(module: Op) -> Vec<Vec<Op>> {
    let places = |each: fir::DoLoop| {
        let ops = each.body().ops();
        let ends = ops
            .iter()
            .filter(|&&op| is_phase(op))
            .filter_map(|op| op.next());
        // The loop sets its variable first.
        Vec::from_iter(ops.get(1).copied().into_iter().chain(ends))
    };
    let loops = module
        .all::<fir::DoLoop>()
        .only(|op| op.parent().is_some_and(|op| op.is(func::Func)));
    loops.map(places).filter(|own| own.len() > 2).collect()
}

/// Numbers some places of a trial, from 0.
pub(super) fn mark(module: Op, places: impl Iterator<Item = Op>) {
    let runtime = Runtime::new(module);
    for (number, place) in (0..).zip(places) {
        runtime.call(Builder::before(place), MARK, &words![number]);
    }
}

pub(super) fn number(call: Op) -> Option<i64> {
    let [number] = (call.callee() == Some(MARK.name)).then(|| call.arguments())?;
    number.constant()
}
