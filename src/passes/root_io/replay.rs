//! Makes of a stretch the code of rank 0, the broadcasts, and the code of the other ranks.

use super::RootCalls;
use super::log::{self, Log, Side};
use super::outputs::{self, Effects, Output};
use crate::analysis::poly::{Atom, Poly};
use crate::ir::{Builder, Compare, Op, Type, Value, fir, hpf};
use crate::passes::runtime::{Runtime, words};
use ccopt_runtime::abi;
use std::collections::HashMap;

/// A log of at most so many bytes is on the stack.
const MOST_ON_STACK: i64 = 1 << 16;

pub(super) fn rewrite(runtime: &Runtime, stretch: &[Op], calls: &RootCalls) {
    let before = Builder::before(stretch[0]);
    let rank = before.op::<hpf::Rank>().result(Type::index());
    let is_root = before.compare(Compare::Eq, rank, before.index(0));
    let is_other = before.compare(Compare::Ne, rank, before.index(0));
    let root = before.when(is_root);
    let guard = root.block().parent();
    let last = stretch[stretch.len() - 1];
    let saved = last
        .callee()
        .and_then(|_| outputs::saved_result(last).map(Op::from));
    for &op in stretch.iter().chain(&saved) {
        root.take(op);
    }
    let after = Builder::after(guard);
    for result in stretch.iter().flat_map(|op| op.results()) {
        pass_out(result, guard, root, after);
    }

    let between = Builder::after(guard);
    let replica = between.copy(guard);
    replica.to::<fir::If>().condition_use().set(is_other);
    let twins: Vec<_> = guard.walk().zip(replica.walk()).collect();
    let mut copies = HashMap::new();
    for &(op, twin) in &twins {
        copies.extend(defined(op).into_iter().zip(defined(twin)));
    }
    let made: Vec<_> = (twins.iter())
        .filter_map(|&(call, twin)| Some((call, twin, calls.get(&call)?)))
        .collect();

    let bound = made.iter().try_fold(0, |sum, &(call, _, effects)| {
        Some(sum + logged_bytes(call, effects, guard)?).filter(|&sum| sum <= MOST_ON_STACK)
    });
    let log = (bound != Some(0)).then(|| Log::new(Builder::before(guard), bound));
    let sharing = Builder::before(replica);
    for (call, twin, effects) in made {
        let mut result = None;
        if let Some(log) = &log {
            transfer(runtime, log, Side::Record, call, effects, &HashMap::new());
            result = transfer(runtime, log, Side::Replay, twin, effects, &copies);
        }
        for variable in effects.outputs.iter().filter_map(Output::bulk) {
            let (address, bytes) = log::memory(sharing, variable);
            log::broadcast(sharing, address, bytes);
        }
        remove_call(twin, result);
    }
    if let Some(log) = log {
        log.share(sharing);
        log.release(between);
    }
    for op in replica.walk().rev() {
        if op.is_dead() {
            op.erase();
        }
    }
}

/// The results of an op, and the arguments of its blocks.
fn defined(op: Op) -> Vec<Value> {
    let arguments = op.blocks().flat_map(|block| block.arguments());
    op.results().into_iter().chain(arguments).collect()
}

/// Gives a value of the stretch to its users outside `guard`, through a variable.
fn pass_out(value: Value, guard: Op, inside: Builder, after: Builder) {
    let mut uses = value.uses();
    uses.retain(|at| !guard.contains(at.op));
    if uses.is_empty() {
        return;
    }
    // The handle of an I/O statement is a reference, which memory cannot hold.
    let stored = match value.ty().is_address() {
        true => Type::integer(64),
        false => value.ty(),
    };
    let variable = inside.local(stored);
    inside.store(inside.convert(value, stored), variable);
    let loaded = after.convert(after.load(variable), value.ty());
    uses.into_iter().for_each(|at| at.set(loaded));
}

/// The most that a call adds to the log of the stretch in `guard`, if that is a constant.
fn logged_bytes(call: Op, effects: &Effects, guard: Op) -> Option<i64> {
    let module = call.module();
    let mut bytes = match effects.result {
        true => call.result().ty().bytes(module)?,
        false => 0,
    };
    for output in effects.outputs.iter().filter(|o| o.bulk().is_none()) {
        bytes += output.bytes(module)?;
    }
    let mut around = call.ancestors().take_while(|&op| op != guard);
    (bytes == 0 || around.all(|op| op.is(fir::If))).then_some(bytes)
}

/// Logs or replays the effects of a call, with `copies` in place of the values that they name.
/// Returns the result.
fn transfer(
    runtime: &Runtime,
    log: &Log,
    side: Side,
    call: Op,
    effects: &Effects,
    copies: &HashMap<Value, Value>,
) -> Option<Value> {
    let b = Builder::after(outputs::saved_result(call).map_or(call, Op::from));
    let here = |value: Value| copies.get(&value).copied().unwrap_or(value);
    for output in effects.outputs.iter().filter(|o| o.bulk().is_none()) {
        match output {
            Output::Bytes(address, bytes) => {
                let bytes = bytes.rewrite(&|atom| match atom {
                    Atom::Value(value) => Some(Poly::of(here(*value))),
                    _ => None,
                });
                log.bytes(b, side, here(*address), bytes.build(b));
            }
            Output::Changes => {
                let size = b.local(Type::index());
                if side == Side::Record {
                    runtime.call(Builder::before(call), abi::LEAVE, &[]);
                    b.store(runtime.ask(b, abi::RETURN, &[]), size);
                }
                log.variable(b, side, size);
                let size = b.load(size);
                log.bytes(b, side, runtime.ask(b, abi::CHANGES, &words![size]), size);
                if side == Side::Replay {
                    runtime.call(b, abi::FOLLOW, &[]);
                }
            }
            Output::Variable(variable) => log.variable(b, side, here(*variable)),
            Output::Global(name, ty) => log.variable(b, side, b.address_of(name, *ty)),
        }
    }
    effects.result.then(|| {
        let variable = b.local(call.result().ty());
        if side == Side::Record {
            b.store(call.result(), variable);
        }
        log.variable(b, side, variable);
        b.load(variable)
    })
}

/// Erases a call that this rank does not make. A result that was not logged is of no consequence.
fn remove_call(call: Op, result: Option<Value>) {
    if let Some(saved) = outputs::saved_result(call) {
        saved.erase();
    }
    let b = Builder::before(call);
    let nothing = |value: Value| b.zero(value.ty());
    let results = call.results().into_iter().filter(|value| value.is_used());
    let values: Vec<_> = results
        .map(|value| result.unwrap_or_else(|| nothing(value)))
        .collect();
    call.replace_with(&values);
}
