//! Gives a region that checks subscripts from data a copy without the checks, for when it has run
//! with the same subscripts before.

use super::tables;
use crate::analysis::memory::Memory;
use crate::analysis::slice::Slice;
use crate::ir::{Builder, Compare, Op, Value, fir, hpf};
use crate::passes::inspection::key::Key;
use crate::passes::runtime::{Runtime, list, words};
use ccopt_runtime::abi;

/// A larger region spends too little of its time on checks to repay a copy.
const MOST_OPS: usize = 1000;

/// Returns the copy. `number` tells its test from all others.
pub(super) fn spare(runtime: &Runtime, memory: &Memory, region: Op, number: i64) -> Option<Op> {
    let is_repeated = |op: &Op| {
        op.enclosing::<fir::DoLoop>()
            .is_some_and(|each| region.contains(each))
    };
    let tests = |scope: Op| {
        let failures = scope.all::<hpf::Require>().filter(|op| op.fails());
        Vec::from_iter(failures.filter_map(|op| op.parent()?.cast::<fir::If>()))
    };
    let mapped = tests(region).into_iter().map(|op| (*op, op.condition()));
    let indices = |(user, element): (Op, hpf::Pick)| {
        element.indices().into_iter().map(move |own| (user, own))
    };
    let checks = Vec::from_iter(
        mapped.chain(
            tables::indirect(memory, region)
                .into_iter()
                .flat_map(indices),
        ),
    );
    (checks.iter().any(|own| is_repeated(&own.0)) && region.walk().len() <= MOST_OPS)
        .then_some(())?;
    let slice = Slice::with(memory, region, checks.into_iter());
    let key = Key::of_slice(memory, region, &slice, None).lasting(memory, region)?;

    let b = Builder::before(region);
    let [values, versions] = key.build(memory, b);
    let words = Vec::from_iter(
        values
            .into_iter()
            .chain(versions.into_iter().map(|own| version(runtime, b, own))),
    );
    let verdict = runtime.ask(
        b,
        abi::TEST_BEGIN,
        &words![-1 - number, words.len() as i64, list(b, words)],
    );
    let (_, again, first) = b.branch(b.compare(Compare::Gt, verdict, b.index(0)), &[]);
    let copy = again.copy(region);
    for test in tests(copy) {
        test.condition_use()
            .set(Builder::before(test).boolean(false));
    }
    // A check that fails ends the run.
    runtime.ask(first, abi::TEST_END, &words![true]);
    first.take(region);
    Some(copy)
}

/// A word that changes whenever a mapped array, or a counter, does.
pub(super) fn version(runtime: &Runtime, b: Builder, value: Value) -> Value {
    match value.ty().as_mapped() {
        Some(_) => runtime.ask(b, abi::VERSION, &words![value]),
        None => b.load(value),
    }
}
