//! `--hoist`: moves a fetch out of the loops that do not change what it brings.

use super::earlier;
use crate::analysis::cfg::Graph;
use crate::analysis::mapping::Mapping;
use crate::analysis::poly::Poly;
use crate::analysis::usage::Usage;
use crate::ir::{Builder, Compare, Op, Value, cf, comm, fir, func, hpf};
use crate::passes::build::rebuild;
use crate::passes::transfer::{self, Transfer};
use crate::remark::optimised;
use ccopt_mapping::Landing;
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

fn hoist(usage: &Usage, op: comm::Exchange, calls: usize) -> bool {
    let mut groups: IndexMap<_, Vec<_>> = IndexMap::new();
    let (transfers, mut staying) = (Transfer::fetches(*op), Vec::new());
    for &transfer in &transfers {
        let target = target(usage, *op, &transfer, &Vec::from_iter(transfer.inputs()));
        if let Some(callers) = callers(usage, &target, &transfer, calls) {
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
            let message = format!("'{}' is fetched once, before the loop", transfer.name());
            optimised(transfer.scd, "hoist", &message);
        }
        let build = |b: Builder, group: &[Transfer]| {
            let new = transfer::exchange(b, group).expect("something moves");
            new.set_broadcast(op.broadcast());
            new
        };
        for &call in &callers {
            let b = Builder::before(call);
            let array = rebuild(b.at_entry(), group[0].array);
            let moved = |t: &Transfer| {
                let array = if t.array == group[0].array {
                    array
                } else {
                    rebuild(b.at_entry(), t.array)
                };
                Transfer::new(rebuild(b, t.scd.result()), array, array)
            };
            let transfers: Vec<_> = group.iter().map(moved).collect();
            hoist(usage, build(b, &transfers), calls - 1);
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

/// The calls of the function, if a halo can be fetched before each and so leave some loop.
fn callers(usage: &Usage, at: &Target, transfer: &Transfer, depth: usize) -> Option<Vec<Op>> {
    let function = at.before.parent().filter(|op| op.is(func::Func))?;
    let allocation = transfer.array.def_as::<hpf::Allocate>()?;
    let can_leave = depth > 0
        && at.spans.is_empty()
        && allocation.has(hpf::Allocate::KEY)
        && transfer.lands_in(Landing::Halo)
        && transfer.inputs().len() == 1
        && at.before.block() == function.body()
        && earlier(at.before)
            .last()
            .is_none_or(|op| op.previous().is_none())
        && !earlier(at.before).any(|op| usage.may_write(op, transfer.array));
    let name = function.symbol_name().filter(|_| can_leave)?;
    let is_named = |op: &Op| op.mentioned() == Some(name);
    let calls: Vec<_> = function.module().walk().filter(is_named).collect();
    let gains = |&call: &Op| {
        let target = target(usage, call, transfer, &[]);
        target.before != call || callers(usage, &target, transfer, depth - 1).is_some()
    };
    let is_direct = |call: &Op| call.is(fir::Call) && !function.contains(*call);
    // Code that ccopt does not see cannot call a procedure that uses a mapped array.
    (calls.iter().all(is_direct) && calls.iter().any(gains)).then_some(calls)
}
