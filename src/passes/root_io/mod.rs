//! `--root-io`: rank 0 alone does I/O and calls what could differ between ranks.
//!
//! The calls are gathered into *stretches* of ops that do not communicate. Rank 0 runs a stretch
//! and logs what each call returns or sets. The log is broadcast, and the other ranks run a copy of
//! the stretch in which each call is replayed from the log. So every rank takes the same branches
//! and ends with the same variables, at the cost of one log for a stretch, and none for a PRINT.
//!
//! If rank 0 would be left with something that it cannot give the others, such as an address, it
//! runs the whole program alone. `--import-hpf` asks first, and then maps no array.

mod flags;
mod foreign;
mod local;
mod log;
mod outputs;
mod records;
mod replay;
mod stretch;

use super::runtime::Runtime;
use crate::analysis::memory::calls::{Callee, io_statement, io_step};
use crate::analysis::memory::exposure;
use crate::analysis::symbol::MAIN;
use crate::ir::{Builder, Diagnostic, Dialect, Op, Result, comm, hpf};
use ccopt_runtime::abi;
use foreign::Outside;
use indexmap::IndexSet;
use outputs::Effects;
use std::collections::{HashMap, HashSet};

/// The calls that rank 0 makes alone, and what each sets.
type RootCalls = HashMap<Op, Effects>;

/// What rank 0 does alone that bears on which arrays can be mapped.
pub(super) struct Survey {
    /// Why it must run the whole program alone: a clause that follows "because".
    pub obstacle: Option<Diagnostic>,
    /// The procedures that it may run alone.
    pub alone: IndexSet<Op>,
}

pub(super) fn survey(module: Op) -> Survey {
    let mut outside = Outside::of(module);
    Survey {
        obstacle: obstacle(module, &mut outside),
        alone: outside.alone,
    }
}

fn obstacle(module: Op, outside: &mut Outside) -> Option<Diagnostic> {
    let mut functions = module.functions();
    (outside.loans.obstacle.take())
        .or_else(|| functions.find_map(|function| root_calls(function, true).err()))
}

pub(super) fn run(module: Op) -> Result<()> {
    let (runtime, mut outside) = (&Runtime::new(module), Outside::of(module));
    let is_shared_out =
        |op: &Op| op.dialect() == Dialect::Comm || op.is(hpf::Allocate) || op.is(hpf::Parallel);
    // Where `--auto` has found nothing to share, other ranks would only repeat rank 0's work.
    let is_serial = module.has(hpf::AUTO)
        && !module
            .walk()
            .any(|op| is_shared_out(&op) || op.has(hpf::LOCAL));
    match obstacle(module, &mut outside) {
        Some(obstacle) if module.walk().iter().any(is_shared_out) => return Err(obstacle),
        None if !is_serial => {}
        _ => {
            if let Some(main) = module.lookup(MAIN) {
                runtime.call(
                    Builder::at_start(main.body(), main.location()),
                    abi::LEAVE_TO_ROOT,
                    &[],
                );
            }
            return Ok(());
        }
    }
    if let Some(op) = outside
        .alone
        .iter()
        .flat_map(|function| function.walk())
        .find(is_shared_out)
    {
        return Err(op.error("defined I/O or foreign code runs this on rank 0 alone, so it cannot use a mapped array"));
    }
    outside.lend(runtime, module);
    local::isolate(runtime, module);
    for function in module.functions() {
        let mut calls = root_calls(function, outside.is_watched())?;
        for test in function.walk().filter(|&call| flags::is_test(call)) {
            calls.remove(&test);
            flags::combine(test);
        }
        let streamed = records::find(function, &calls);
        for stretch in stretch::all(function, &calls) {
            replay::rewrite(runtime, &stretch, &calls);
        }
        streamed.into_iter().for_each(records::divert);
    }
    Ok(())
}

/// `is_watched` says that the runtime must know when rank 0 runs code alone.
fn root_calls(function: Op, is_watched: bool) -> Result<RootCalls> {
    let on_root = internal_on_root(function);
    let mut calls = RootCalls::new();
    for call in function.walk() {
        let is_root = match Callee::of(call) {
            Some(Callee::ExternalIo | Callee::RootOnly | Callee::Foreign) => true,
            Some(Callee::InternalIo) => io_statement(call).is_some_and(|s| on_root.contains(&s)),
            _ => false,
        };
        if !is_root {
            continue;
        }
        if call.enclosing::<hpf::Parallel>().is_some() {
            return Err(call.error("this runs on rank 0 alone, so it cannot be in a parallel loop"));
        }

        // A chunk has its data on rank 0 alone, and the stream delivers what is read into it.
        let effects = match call.enclosing::<comm::Stream>() {
            Some(_) => Effects::default(),
            None => Effects::of(call, is_watched)?,
        };
        calls.insert(call, effects);
    }
    Ok(calls)
}

/// The internal I/O statements with an item that only rank 0 has, or that has defined I/O.
fn internal_on_root(function: Op) -> HashSet<Op> {
    let (mut open, mut found) = (Vec::new(), HashSet::new());
    for op in function.walk() {
        if op.is(comm::Stream)
            || op
                .cast::<comm::Element>()
                .is_some_and(|op| op.mode() == comm::Audience::Collect)
            || io_step(op).is_some() && !exposure::callbacks(op).is_empty()
        {
            found.extend(open.last());
        } else if io_statement(op) == Some(op) {
            open.push(op);
        } else if io_step(op) == Some("EndIoStatement") {
            open.pop();
        }
    }
    found
}
