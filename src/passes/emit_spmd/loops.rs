//! Parallel regions, as a test of ownership around counted loops.
//!
//! Each run of owned values is a loop that counts from 0 in steps of 1. Both the index and, in
//! `address`, the slots of the elements that follow the home are linear in that counter.

use super::address::{Addresses, Run};
use super::ownership::{Home, Owned, gcd, hold, opaque};
use super::products;
use crate::analysis::poly::Poly;
use crate::analysis::section::Range;
use crate::ir::{Builder, Compare, Result, Type, arith, fir, hpf};
use crate::passes::runtime::Runtime;
use ccopt_runtime::abi;
use std::collections::HashMap;

pub(super) fn lower(runtime: &Runtime, region: hpf::Parallel) -> Result<()> {
    let b = Builder::before(region);
    let mut home = Home::of(runtime, region)?;
    let b = b.when(home.is_here(b));
    let ranges = region.ranges().read().into_iter().enumerate();
    let mut axes = Vec::from_iter(ranges.map(|(axis, range)| home.owned(b, axis, range)));
    let has_point = |owned: &Owned| {
        if !owned.is_tested() {
            return owned.any;
        }
        let found = b.local(Type::integer(1));
        b.store(b.boolean(false), found);
        let (inside, _) = visit(b, &home, owned, &owned.range, &1.into());
        inside.store(inside.boolean(true), found);
        b.load(found)
    };
    let has_points = (axes.iter().map(has_point)).reduce(|x, y| b.binary(arith::Andi, x, y));
    let mut b = has_points.map_or(b, |condition| b.when(condition));
    if region.has(hpf::Parallel::MARGINS) {
        b = interior_first(runtime, b, &mut axes, &region.margins());
    }
    for store in region.all::<fir::Store>().filter(|op| op.has(hpf::PRODUCT)) {
        products::replace(runtime, *region, store, &axes);
    }
    let (loops, elements) = (region.all::<hpf::For>(), region.all::<hpf::Element>());
    b.take_all(region.body());
    region.erase();

    let mut runs = HashMap::new();
    let mut indices = Vec::new();
    for op in loops {
        let owned = &axes[op.axis() as usize];
        let [lower, upper, step] = op.loop_bounds().map(Poly::of);
        let range = Range::new(lower, upper);
        let (inside, mut run) = visit(Builder::before(op), &home, owned, &range, &step);
        let index = op.loop_index();
        indices.push((index, run.value().build(inside)));
        run.index = opaque(index);
        op.get(hpf::USUAL_TRIPS)
            .inspect(|&trips| run.op.set(hpf::USUAL_TRIPS, trips));
        run.op.put(hpf::COST, op.get(hpf::COST));
        runs.insert(run.op, run);
        inside.take_all(op.body());
        op.erase();
    }
    let mut addresses = Addresses::new(b.block(), runs);
    for element in elements {
        addresses.lower(runtime, element);
    }
    // Until now each index was one unknown, by which subscripts were matched with their home.
    for (index, value) in indices {
        index.replace_with(value);
    }
    Ok(())
}

/// Gives a loop a copy for its usual number of trips, which LLVM can unroll.
pub(super) fn specialise(each: fir::DoLoop) {
    let Some(trips) = each.get(hpf::USUAL_TRIPS) else {
        return;
    };
    each.remove(hpf::USUAL_TRIPS);
    let b = Builder::before(each);
    let last = b.binary(arith::Addi, each.lower_bound(), b.index(trips - 1));
    let (_, usual, other) = b.branch(b.compare(Compare::Eq, each.upper_bound(), last), &[]);
    usual.copy(each).upper_bound_use().set(last);
    other.take(each);
}

/// Builds a loop over the interior of this rank's points, and then, once the early exchange has
/// ended, over the slabs at both ends of each axis. Narrows the axes to the piece at hand.
fn interior_first(runtime: &Runtime, b: Builder, axes: &mut [Owned], margins: &[i64]) -> Builder {
    let cut: Vec<_> = (axes.iter_mut().zip(margins))
        .filter(|(_, margin)| **margin > 0)
        .collect();
    let (_, piece, b) = b.do_loop(b.index(0), b.index(2 * cut.len() as i64), b.index(1));
    let compare = |predicate, number| b.compare(predicate, piece, b.index(number));
    runtime.call(b.when(compare(Compare::Eq, 1)), abi::COMPLETE, &[]);
    for (low, (owned, &margin)) in (1..).step_by(2).zip(cut) {
        let Range { lower, upper } = &owned.range;
        let first = hold(b, (lower + margin).minimum(upper + 1));
        let last = hold(b, (upper - margin).maximum(&first - 1));
        // The slabs of later axes leave out those of this one.
        let is_whole = b.binary(
            arith::Andi,
            compare(Compare::Gt, 0),
            compare(Compare::Lt, low),
        );
        let pick = |inner: &Poly, whole: &Poly, slabs: [&Poly; 2]| {
            let mut end = b.select(is_whole, whole.build(b), inner.build(b));
            for (number, slab) in (low..).zip(slabs) {
                end = b.select(compare(Compare::Eq, number), slab.build(b), end);
            }
            opaque(end)
        };
        owned.range = Range::new(
            pick(&first, lower, [lower, &(&last + 1)]),
            pick(&last, upper, [&(&first - 1), upper]),
        );
    }
    b
}

/// Builds loops over the owned ones among every `step`-th value of `range`. Returns the place of
/// their body.
fn visit(b: Builder, home: &Home, owned: &Owned, range: &Range, step: &Poly) -> (Builder, Run) {
    let mut b = b;
    let mut from = hold(b, range.lower.maximum(&owned.range.lower));
    let mut to = hold(b, range.upper.minimum(&owned.range.upper));
    if let Some(blocks) = &owned.blocks {
        // A single run has no pitch.
        let pitch = hold(b, blocks.pitch.maximum(&blocks.width).maximum(1));
        let number = |value: &Poly| (value * &blocks.divisor - &owned.base).floor_divide(&pitch);
        let first = number(&from).maximum(0).build(b);
        let last = number(&to).minimum(&blocks.count - 1).build(b);
        let (_, number, inside) = b.do_loop(first, last, b.index(1));
        b = inside;
        let start = hold(b, &owned.base + opaque(number) * pitch);
        let end = &start + &blocks.width - 1;
        from = hold(b, from.maximum(start.ceil_divide(&blocks.divisor)));
        to = hold(b, to.minimum(end.floor_divide(&blocks.divisor)));
    }
    let next = |origin: &Poly, step: &Poly| hold(b, &from + (origin - &from).modulo(step));
    let (first, step) = if step.is(1) {
        (next(&owned.base, &owned.step), owned.step.clone())
    } else if owned.step.is(1) {
        (next(&range.lower, step), hold(b, step.clone()))
    } else {
        common_values(b, owned, &next(&range.lower, step), step, &to)
    };
    let last = (to - &first).floor_divide(&step).build(b);
    let (op, counter, inside) = b.do_loop(b.index(0), last, b.index(1));
    let run = Run {
        op,
        counter: opaque(counter),
        index: Poly::default(),
        first,
        step,
        dealt: owned.dealt.clone(),
    };
    let test = home.test(inside, owned, &run.value());
    (test.map_or(inside, |owns| inside.when(owns)), run)
}

/// The first of `start`, `start + step`, … that is a step of `owned` too, or a value above `to`,
/// and the distance to the next. The search is no longer than the step of `owned`, which is at
/// most the number of processors.
fn common_values(b: Builder, owned: &Owned, start: &Poly, step: &Poly, to: &Poly) -> (Poly, Poly) {
    let least = |from: i64, origin: &Poly, otherwise: Poly| {
        let found = b.local(Type::index());
        b.store(otherwise.build(b), found);
        let top = (&owned.step + (from - 1)).build(b);
        let (_, count, inside) = b.do_loop(top, b.index(from), b.index(-1));
        let distance = hold(inside, opaque(count) * step);
        let remainder = (origin + &distance).modulo(&owned.step).build(inside);
        let hit = inside.when(inside.compare(Compare::Eq, remainder, inside.index(0)));
        hit.store(distance.build(hit), found);
        opaque(b.load(found))
    };
    let period = match (step.constant(), owned.step.constant()) {
        (Some(x), Some(y)) if x > 0 => Poly::from(x / gcd(x, y)) * y,
        _ => least(1, &0.into(), 1.into()),
    };
    let distance = least(0, &(start - &owned.base), (to - start + 1).maximum(0));
    (hold(b, start + distance), period)
}
