//! `--interleave`: runs a few columns side by side, where each is a recurrence or is walked across.
//!
//! The region runs once for each strip of the independent loop, which goes innermost.

use super::is_loop;
use crate::analysis::independence::{index, is_private, reorders_freely};
use crate::analysis::memory::{self, Memory};
use crate::analysis::poly::{Atom, Poly};
use crate::analysis::section::Range;
use crate::analysis::usage::Usage;
use crate::ir::{Builder, Op, Value, comm, fir, hpf};
use crate::passes::{build, simplify};
use crate::remark::optimised;

/// The columns of a strip: enough to hide the latency of a division.
const WIDTH: i64 = 8;

pub(in crate::passes) fn run(function: Op) -> bool {
    let usage = Usage::default();
    let regions = function.all::<hpf::Parallel>();
    regions
        .filter_map(|region| interleave(&usage, region))
        .count()
        > 0
}

fn follows(element: Op, dimension: usize, each: Op) -> bool {
    index(element, dimension).uses(&Atom::Value(each.loop_index()))
}

/// The loops directly in a block's op.
fn loops_in(op: Op) -> Vec<Op> {
    op.body().ops().filter(|&op| is_loop(op)).collect()
}

fn interleave(usage: &Usage, region: hpf::Parallel) -> Option<()> {
    region
        .parent()
        .filter(|op| !op.is(comm::Pipeline) && !region.has(hpf::BOUNDED))?;
    let is_written = |op: &hpf::Element| usage.touch(**op, op.array()).writes;
    let writes = region.all::<hpf::Element>().rev().filter(is_written);
    let write = writes.max_by_key(|op| op.ancestors().count())?;
    let mut around = write
        .ancestors()
        .take_while(|&op| op != *region)
        .filter(|&op| is_loop(op));
    let (inner, outer) = (around.next()?, around.next()?);
    let is_recurrence = |read: &hpf::Element| {
        read.array() == write.array()
            && follows(**read, 0, inner)
            && index(**read, 0) != index(*write, 0)
    };
    let (across, is_inside) = match (follows(*write, 0, inner), follows(*write, 0, outer)) {
        (true, false)
            if inner.is(fir::DoLoop)
                && !inner.has(hpf::INDEPENDENT)
                && inner.all::<hpf::Element>().iter().any(is_recurrence) =>
        {
            (outer, false)
        }
        (false, true) if outer.is(fir::DoLoop) => (inner, true),
        // A transpose reads whole lines of the cache.
        (true, false)
            if inner.is(fir::DoLoop)
                && inner.all().any(|read: hpf::Element| {
                    follows(*read, 0, outer)
                        && read.indices().len() > 1
                        && (1..read.indices().len()).any(|at| follows(*read, at, inner))
                }) =>
        {
            (outer, false)
        }
        _ => return None,
    };
    let [lower, upper, step] = across.loop_bounds().map(Poly::of);
    let whole = Range::new(lower, upper);
    let is_fit = step.is(1)
        && whole.length().constant().is_none_or(|trips| trips > WIDTH)
        && [&whole.lower, &whole.upper]
            .iter()
            .all(|end| end.is_invariant_in(*region))
        && (is_inside || can_sink(&usage.memory, across))
        && reorders_freely(&usage.memory, *region, across);
    is_fit.then_some(())?;

    let b = Builder::before(region);
    let (_, first, b) = b.do_loop(whole.lower.build(b), whole.upper.build(b), b.index(WIDTH));
    let strip = Range::new(
        Poly::of(first),
        (Poly::of(first) + (WIDTH - 1)).minimum(&whole.upper),
    );
    let mut ranges = region.ranges().read();
    if let Some(axis) = across.get(hpf::For::AXIS) {
        ranges[axis as usize] = strip.clone();
    }
    let new = build::parallel(b, region.home(), &region.subscripts().read(), &ranges);
    Builder::at_end(new.body(), b.location()).take_all(region.body());
    region.erase();
    across.set(hpf::USUAL_TRIPS, WIDTH);
    let [lower, upper, _] = across.loop_uses();
    lower.set(first);
    upper.set(strip.upper.build(Builder::before(new)));
    optimised(
        across,
        "interleave",
        &format!("{WIDTH} columns run side by side"),
    );
    if !is_inside {
        sink(&usage.memory, across);
    }
    Some(())
}

/// The ops directly in a loop that write, each of which can have a copy of the loop to itself.
fn statements(memory: &Memory, each: Op) -> Vec<Op> {
    let ops = each.body().ops().only(|&op| {
        memory
            .footprint(op)
            .roots
            .values()
            .any(|touch| touch.writes)
    });
    ops.collect()
}

/// Whether no value passes from one statement of a loop to another, except in mapped arrays, and
/// whether its inner loops are the same in each iteration.
fn can_sink(memory: &Memory, each: Op) -> bool {
    let (statements, footprint) = (statements(memory, each), memory.footprint(each));
    let is_steady = |inner: Op| {
        inner.is(fir::DoLoop)
            && inner.results().is_empty()
            && inner
                .operands()
                .into_iter()
                .all(|end| Poly::of(end).is_invariant_in(each))
    };
    let is_own = |(&root, touch): (&Value, &memory::Touch)| {
        let holder = |inner: &Op| {
            memory::terminal_uses(root)
                .iter()
                .all(|&(op, _)| inner.contains(op) || !each.contains(op))
        };
        !touch.writes
            || root.is_mapped()
            || loops_in(each)
                .into_iter()
                .filter(holder)
                .any(|inner| is_private(memory, inner, root))
    };
    // What is loaded before one statement must not be used after it.
    let is_used_at_once = |op: Op| {
        let reads = memory.footprint(op).roots;
        let is_changing = reads
            .keys()
            .any(|&root| footprint.touch(memory, root).writes);
        let next = statements
            .iter()
            .find(|next| op.is_before(**next))
            .filter(|next| !is_loop(**next));
        statements.contains(&op) || !is_changing || next.is_some_and(|&next| feeds_only(op, next))
    };
    loops_in(each).into_iter().all(is_steady)
        && statements.iter().all(|op| op.results().is_empty())
        && footprint.roots.iter().all(is_own)
        && each.body().ops().all(is_used_at_once)
}

fn feeds_only(op: Op, statement: Op) -> bool {
    let is_on_the_way = |user: Op| !user.results().is_empty() && feeds_only(user, statement);
    op.result_users()
        .into_iter()
        .all(|user| statement.contains(user) || is_on_the_way(user))
}

/// Gives each statement of a loop a copy of it, inside the statement if that is a loop itself.
fn sink(memory: &Memory, each: Op) {
    let (ops, statements) = (each.body().ops(), statements(memory, each));
    for kept in &statements {
        let copy = Builder::before(each).copy(each);
        for (op, twin) in ops.iter().zip(copy.body().ops()) {
            if op != kept && statements.contains(op) {
                twin.erase();
            }
        }
        simplify::sweep(copy);
        if let [inner] = loops_in(copy)[..]
            && is_loop(*kept)
        {
            let b = Builder::before(copy);
            let [first, last, step] = inner.loop_bounds().map(|bound| Poly::of(bound).build(b));
            let (_, index, body) = b.do_loop(first, last, step);
            body.take(copy);
            inner.loop_index().replace_with(index);
            Builder::before(inner).take_body(inner.body());
            inner.erase();
        }
    }
    each.erase();
}
