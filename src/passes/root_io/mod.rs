//! `--root-io`: rank 0 alone does I/O and calls what could differ between ranks.
//!
//! The calls are gathered into *stretches* of ops that do not communicate. Rank 0 runs a stretch
//! and logs what each call returns or sets. The log is broadcast, and the other ranks run a copy of
//! the stretch in which each call is replayed from the log. So every rank takes the same branches
//! and ends with the same variables, at the cost of one log for a stretch, and none for a PRINT.

mod callbacks;
mod flags;
mod log;
mod outputs;
mod records;
mod replay;
mod stretch;

use crate::analysis::calls::{ALONE, Callee, io_statement};
use crate::ir::{Op, Result};
use outputs::Effects;
use std::collections::{HashMap, HashSet};

/// The calls that rank 0 makes alone, and what each sets.
type RootCalls = HashMap<Op, Effects>;

pub(super) fn run(module: Op) -> Result<()> {
    callbacks::isolate(module)?;
    for function in module.functions().into_iter().filter(|f| !f.has(ALONE)) {
        let calls = root_calls(function)?;
        let streamed = records::find(function, &calls);
        for stretch in stretch::all(function, &calls) {
            replay::rewrite(&stretch, &calls);
        }
        streamed.into_iter().for_each(records::divert);
    }
    Ok(())
}

fn root_calls(function: Op) -> Result<RootCalls> {
    let on_root = internal_on_root(function);
    let mut calls = RootCalls::new();
    for call in function.find("fir.call") {
        let is_root = match Callee::of(call) {
            Some(Callee::ExternalIo | Callee::RootOnly) => true,
            Some(Callee::InternalIo) => io_statement(call).is_some_and(|s| on_root.contains(&s)),
            _ => false,
        };
        if !is_root {
            continue;
        }
        if call.enclosing("hpf.parallel").is_some() {
            return Err(call.error("this runs on rank 0 alone, so it cannot be in a parallel loop"));
        }
        if call.callee() == Some(flags::TEST) {
            flags::combine(call);
            continue;
        }
        // A chunk has its data on rank 0 alone, and the stream delivers what is read into it.
        let effects = match call.enclosing("comm.stream") {
            Some(_) => Effects::default(),
            None => Effects::of(call)?,
        };
        calls.insert(call, effects);
    }
    Ok(calls)
}

/// The internal I/O statements with an item that only rank 0 has.
fn internal_on_root(function: Op) -> HashSet<Op> {
    let (mut open, mut found) = (Vec::new(), HashSet::new());
    for op in function.walk() {
        if op.is("comm.stream") || (op.is("comm.element") && op.text("mode") == Some("collect")) {
            found.extend(open.last());
        } else if io_statement(op) == Some(op) {
            open.push(op);
        } else if op.callee() == Some("_FortranAioEndIoStatement") {
            open.pop();
        }
    }
    found
}
