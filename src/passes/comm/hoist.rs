//! `--hoist`: moves a fetch out of the loops that do not change what it brings.

use super::calls;
use crate::analysis::cfg::Graph;
use crate::analysis::mapping::Mapping;
use crate::analysis::poly::Poly;
use crate::analysis::usage::{self, Usage};
use crate::ir::{Builder, Compare, Op, Value, cf, comm, fir, hpf};
use crate::passes::transfer::{self, Transfer};
use crate::remark::optimised;

use indexmap::IndexMap;

/// A fetch moves through at most so many calls.
const MOST_CALLS: usize = 8;

/// Where a fetch may go.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Target {
    /// A counted loop, the branch into a DO WHILE, or the op itself if it leaves no loop.
    before: Op,
    /// What is not negative if the loops that it leaves run at all.
    spans: Vec<Poly>,
}

pub(in crate::passes) fn run(function: Op) -> bool {
    let usage = Usage::default();
    let exchanges = function.all::<comm::Exchange>();
    exchanges
        .filter(|&op| hoist(&usage, op, MOST_CALLS))
        .count()
        > 0
}

fn hoist(usage: &Usage, op: comm::Exchange, depth: usize) -> bool {
    let mut groups: IndexMap<_, Vec<_>> = IndexMap::new();
    let (transfers, mut staying) = (Transfer::fetches(*op), Vec::new());
    for &transfer in &transfers {
        let target = target(usage, *op, &transfer, &Vec::from_iter(transfer.inputs()));
        if let Some(callers) = callers(usage, &target, &transfer, depth) {
            groups.entry((target, callers)).or_default().push(transfer);
        } else if target.before != *op {
            groups
                .entry((target, Vec::new()))
                .or_default()
                .push(transfer);
        } else {
            staying.push(transfer);
        }
    }
    for ((Target { before, spans }, callers), group) in groups {
        for transfer in &group {
            let place = if callers.is_empty() {
                "once, before the loop"
            } else {
                "by the caller"
            };
            let message = format!("'{}' is fetched {place}", transfer.name());
            optimised(transfer.scd, "hoist", &message);
        }
        let build = |b: Builder, group: &[Transfer]| {
            let new = transfer::exchange(b, group).expect("something moves");
            new.set_broadcast(op.broadcast());
            new
        };
        for &call in &callers {
            let mut statics = Vec::new();
            let transfers =
                Vec::from_iter(group.iter().map(|t| calls::restate(call, t, &mut statics)));
            hoist(usage, build(Builder::before(call), &transfers), depth - 1);
        }
        for alike in group
            .chunk_by(|a, b| a.array == b.array)
            .filter(|_| !callers.is_empty())
        {
            if let Some(b) = calls::if_copied(Builder::before(before), &alike[0]) {
                build(
                    b,
                    &Vec::from_iter(alike.iter().map(|t| t.before(b.block().parent()))),
                );
                b.block().ops().for_each(Op::mark_unlikely);
            }
        }
        if callers.is_empty() {
            let moved: Vec<_> = group.iter().map(|t| t.before(before)).collect();
            let mut b = Builder::before(before);
            if let Some(least) = spans.into_iter().reduce(|a, b| a.minimum(b)) {
                b = b.when(b.compare(Compare::Ge, least.build(b), b.index(0)));
            }
            build(b, &moved);
            if !before.is_terminator() {
                moved.iter().for_each(|t| t.free_at(Builder::after(before)));
            }
        }
    }
    let changes = staying.len() < transfers.len();
    if changes {
        transfer::replace(op, &staying);
    }
    changes
}

/// The outermost place for a transfer that stands at `op`, and needs those values.
fn target(usage: &Usage, op: Op, transfer: &Transfer, inputs: &[Value]) -> Target {
    let mut target = Target {
        before: op,
        spans: Vec::new(),
    };
    // A buffer is made even if the loop does not run, so it needs a mapping that is surely there.
    let layout = Mapping::of_array(transfer.array);
    let is_halo = transfer.place == transfer.array;
    while let Some(outer) = target.before.parent().filter(|op| op.is(fir::DoLoop)) {
        let [first, last, step] = outer.loop_bounds().map(Poly::of);
        let span = match step.constant() {
            Some(step) => (last - first) * step.signum(),
            None => break,
        };
        if span.constant().is_some_and(|span| span < 0)
            || inputs.iter().any(|input| input.is_defined_in(outer))
            || !target.spans.iter().all(|span| span.is_invariant_in(outer))
            || !is_halo && layout.as_ref().is_none_or(|layout| layout.is_opaque)
            || usage.may_write(outer, transfer.array)
        {
            break;
        }
        target.before = outer;
        target
            .spans
            .extend(span.constant().is_none().then_some(span));
    }
    let values = |span: &Poly| span.values();
    let mut needed: Vec<_> = target.spans.iter().flat_map(values).collect();
    needed.extend(inputs);
    while is_halo
        && transfer.array.is_from(hpf::Allocate)
        && let Some(entry) = entry_of_cycle(usage, target.before, transfer.array)
        && needed.iter().all(|value| value.dominates(entry))
    {
        target.before = entry;
    }
    target
}

/// The one branch into the innermost loop of blocks around `op`, if each iteration runs `op` and
/// none writes the array.
fn entry_of_cycle(usage: &Usage, op: Op, array: Value) -> Option<Op> {
    let (block, graph) = (op.block(), Graph::of(op.block().region()));
    let loops = graph
        .loops()
        .into_iter()
        .filter(|body| body.contains(&block));
    let body = loops.min_by_key(|body| body.len())?;
    let (latches, entries): (Vec<_>, Vec<_>) =
        (graph.predecessors(body[0]).iter().copied()).partition(|from| body.contains(from));
    let passes_block = |&latch| graph.dominates(block, latch);
    let mut ops = body.iter().flat_map(|block| block.ops());
    let is_steady = latches.iter().all(passes_block) && !ops.any(|op| usage.may_write(op, array));
    let [entry] = entries[..] else { return None };
    entry
        .terminator()
        .filter(|branch| is_steady && branch.is(cf::Br))
}

/// The calls of the function, if a halo can be fetched before each, and so leave some loop or be dropped.
fn callers(usage: &Usage, at: &Target, transfer: &Transfer, depth: usize) -> Option<Vec<Op>> {
    (depth > 0 && at.spans.is_empty()).then_some(())?;
    let calls = calls::able_to_make(usage, at.before, transfer)?;
    let gains = |&call: &Op| {
        let actual = calls::actual(call, transfer);
        let array = actual.unwrap_or(transfer.array);
        let theirs = Transfer {
            array,
            place: array,
            ..*transfer
        };
        let target = target(usage, call, &theirs, actual.as_slice());
        target.before != call
            || actual.is_some_and(|array| calls::may_share(usage, call, array))
            || actual.is_none() && callers(usage, &target, transfer, depth - 1).is_some()
            // The caller's own callers may gain.
            || actual.and_then(usage::argument).is_some()
    };
    calls.iter().any(gains).then_some(calls)
}
