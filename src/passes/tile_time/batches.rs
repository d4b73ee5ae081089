//! Builds the loops over batches and tiles, and confines each region to its part of a tile.

use super::directions::Direction;
use super::plan::Plan;
use super::preparation::is_foreseeable;
use super::step::{Place, Step};
use crate::analysis::memory::Memory;
use crate::analysis::poly::{Atom, Poly};
use crate::analysis::section::Range;
use crate::ir::{Builder, Compare, Op, Type, Use, Value, arith, fir, hpf};
use crate::passes::build;

/// Builds an expression once, so that those made from it stay small.
fn hold(b: Builder, poly: Poly) -> Poly {
    poly.constant()
        .map_or_else(|| Atom::Value(poly.build(b)).into(), Poly::from)
}

pub(super) fn build(step: &Step, plan: &Plan) {
    let (b, trips) = (Builder::before(step.each), step.trips());
    plan.halos.open(b, step);
    let (is_active, block) = own_block(b, step);
    let batch = |b: Builder, first: &Poly, count: Poly| {
        plan.halos.renew(b, step);
        let batch = Batch {
            step,
            plan,
            block: &block,
            count: hold(b, count),
        };
        batch.build(b, is_active, first);
    };
    let last = (&trips - 1).build(b);
    if step.interludes.is_empty() {
        let (_, first, b) = b.do_loop(b.index(0), last, b.index(plan.depth));
        let first = Poly::of(first);
        batch(b, &first, (&trips - &first).minimum(plan.depth));
    } else {
        // Steps are put off until a batch is full, or an interlude needs their results.
        let start = b.local(Type::index());
        b.store(b.index(0), start);
        let (_, number, b) = b.do_loop(b.index(0), last, b.index(1));

        let first = Poly::of(b.load(start));
        let count = Poly::of(number) - &first + 1;
        let is_full = b.compare(Compare::Eq, count.build(b), b.index(plan.depth));
        let mut ends = b.binary(arith::Ori, is_full, b.compare(Compare::Eq, number, last));
        let index = index_of(step, &Poly::of(number)).build(b);

        for &interlude in &step.interludes {
            let condition = interlude.to::<fir::If>().condition();
            ends = b.binary(arith::Ori, ends, foresee(b, step, condition, index));
        }
        let inside = b.when(ends);
        let place = inside.anchor();
        take_interludes(inside, step, index);
        batch(Builder::before(place), &first, count);
        inside.store((Poly::of(number) + 1).build(inside), start);
    }
    step.each.erase();
}

/// Moves the interludes to the end of a batch, whose last step has that index.
fn take_interludes(b: Builder, step: &Step, index: Value) {
    let memory = Memory::default();
    let passed = |&interlude: &Op| {
        let is_passed =
            |at: &Use| at.value().is_defined_in(step.each) && !at.value().is_defined_in(interlude);
        let uses = interlude
            .walk()
            .flat_map(Op::operand_uses)
            .filter(is_passed);
        Vec::from_iter(uses.map(|at| (at, is_foreseeable(&memory, step.each, at.value()))))
    };
    let passed = Vec::from_iter(step.interludes.iter().map(passed));
    for (&interlude, uses) in step.interludes.iter().zip(passed) {
        for (at, is_foreseen) in uses {
            at.set(if is_foreseen {
                foresee(b, step, at.value(), index)
            } else {
                keep(b, at.value())
            });
        }
        b.take(interlude);
    }
}

fn index_of(step: &Step, number: &Poly) -> Poly {
    let [first, _, stride] = step.each.loop_bounds().map(Poly::of);
    first + stride * number
}

/// Computes again a value of the step that has this index.
fn foresee(b: Builder, step: &Step, value: Value, index: Value) -> Value {
    build::recompute(b, value, *step.each, &[(step.each.loop_index(), index)])
}

/// Loads what a value was in the last step that has run.
fn keep(b: Builder, value: Value) -> Value {
    let variable = b.local(value.ty());
    Builder::after(value.def().expect("the step computes it")).store(value, variable);
    b.load(variable)
}

/// Whether this rank has elements, and its cells along each axis.
fn own_block(b: Builder, step: &Step) -> (Value, Vec<Range>) {
    let mut rest = Poly::of(b.op::<hpf::Rank>().result(Type::index()));
    let (mut room, mut block) = (Poly::default(), Vec::new());
    for (number, axis) in step.axes.iter().enumerate() {
        let coordinate = hold(b, rest.modulo(&axis.processors));
        rest = rest.floor_divide(&axis.processors);
        let [first, last] = step.ranks_along(number).expect("the plan has tested it");
        room = room
            .minimum(&coordinate - first)
            .minimum(last - &coordinate);
        let lower = hold(b, coordinate * &axis.block);
        block.push(Range::new(&lower, hold(b, &lower + &axis.block - 1)));
    }
    (b.compare(Compare::Ge, room.build(b), b.index(0)), block)
}

struct Batch<'a> {
    step: &'a Step,
    plan: &'a Plan,
    block: &'a [Range],
    /// Its steps.
    count: Poly,
}

impl Batch<'_> {
    /// A rank without elements runs one empty tile, for the sake of the scalars.
    fn build(&self, b: Builder, is_active: Value, first: &Poly) {
        let Self {
            step, plan, count, ..
        } = self;
        let scalars = Vec::from_iter(step.scalars.iter().map(|&own| (own, b.load(own))));
        let (mut inner, mut windows) = (b, Vec::new());
        let (after, b) = (b, Builder::before(b.anchor()));
        for (direction, width) in plan.directions.iter().rev() {
            let (Range { lower, upper }, width) = (self.extent(direction), hold(b, width.clone()));
            let upper = (upper + direction.lags.most(plan.depth))
                .maximum(&lower)
                .build(b);
            let [lower, stride] = [&lower, &width].map(|own| own.build(b));
            let start;
            (_, start, inner) = inner.do_loop(lower, b.select(is_active, upper, lower), stride);
            windows.insert(0, Range::new(Poly::of(start), Poly::of(start) + width - 1));
        }
        scalars
            .into_iter()
            .for_each(|(variable, value)| _ = inner.store(value, variable));
        let (_, number, body) =
            inner.do_loop(inner.index(0), (count - 1).build(inner), inner.index(1));
        let index = index_of(step, &(first + Poly::of(number))).build(body);
        // Each tile starts with the storages as they were.
        let cycle = step.cycle();
        self.swap_again(inner, (-count).modulo(cycle));
        self.swap_again(after, count.modulo(cycle));
        for at in 0..step.members.len() {
            self.confine(at, is_active, &windows, &Poly::of(number));
        }
        step.each.loop_index().replace_with(index);
        body.take_body(step.each.body());
    }

    fn swap_again(&self, b: Builder, steps: Poly) {
        if !steps.is(0) {
            let (_, _, b) = b.do_loop(b.index(1), steps.build(b), b.index(1));
            for swap in &self.step.swaps {
                let operand = |own: Value| {
                    if own.is_mapped() {
                        own
                    } else {
                        Poly::of(own).build(b)
                    }
                };
                build::copy_with(
                    b,
                    *swap.op,
                    swap.op.operands().into_iter().map(operand).collect(),
                );
            }
        }
    }

    /// The positions along a direction at which this rank may have points.
    fn extent(&self, direction: &Direction) -> Range {
        let extent = |(array, &dimension): (&Value, &usize)| {
            let array = &self.step.arrays[array];
            let mut range = array.layout.bounds[dimension].clone();
            for (axis, along) in array.along.iter().enumerate() {
                if let Some((_, origin)) = along.as_ref().filter(|own| own.0 == dimension) {
                    let (own, [below, above]) = (&self.block[axis], self.plan.halos.whole[axis]);
                    range = range.intersection(&Range::new(
                        &own.lower - origin - below,
                        &own.upper - origin + above,
                    ));
                }
            }
            range
        };
        let extents = indexmap::IndexSet::<_>::from_iter(direction.dimensions.iter().map(extent));
        let hull = extents
            .into_iter()
            .reduce(|a, b| a.hull(&b))
            .expect("a step writes an array");
        Range::new(
            hull.lower - direction.radius(),
            hull.upper + direction.radius(),
        )
    }

    /// Leaves a member the points that this rank runs in one tile and one step of the batch.
    fn confine(&self, at: usize, is_active: Value, windows: &[Range], number: &Poly) {
        let member = &self.step.members[at];
        let b = Builder::before(member.region);
        let mut limits = Vec::new();
        for (axis, place) in member.home.iter().enumerate() {
            let [below, above] = [0, 1].map(|side| match &self.plan.reach[axis][side] {
                // So a rim that never changes stays right throughout the halo.
                _ if member.is_rim => self.plan.halos.whole[axis][side].into(),
                reach => (&self.count - 1 - number) * reach.period + reach.members[at],
            });
            limits.push((
                place,
                Range::new(
                    &self.block[axis].lower - below,
                    &self.block[axis].upper + above,
                ),
            ));
        }
        for ((direction, _), window) in self.plan.directions.iter().zip(windows) {
            let lag = number * direction.lags.period + direction.lags.members[at];
            limits.push((
                &direction.places[at],
                Range::new(&window.lower - &lag, &window.upper - &lag),
            ));
        }
        let mut runs = is_active;
        for (Place { loops, base }, range) in limits {
            let range = Range::new(range.lower - base, range.upper - base);
            if loops.is_empty() {
                let room = range.upper.minimum(-&range.lower);
                runs = b.binary(
                    arith::Andi,
                    runs,
                    b.compare(Compare::Ge, room.build(b), b.index(0)),
                );
            }
            loops.iter().for_each(|&each| narrow(each, &range));
        }
        member.region.mark(hpf::BOUNDED);
        b.when(runs).take(member.region);
    }
}

fn narrow(each: Op, range: &Range) {
    let (b, [first, last, stride]) = (Builder::before(each), each.loop_bounds().map(Poly::of));
    let start = match stride.is(1) {
        true => first.maximum(&range.lower),
        false => (&range.lower - &first).maximum(0).ceil_divide(&stride) * &stride + &first,
    };
    let [lower, upper, _] = each.loop_uses();
    lower.set(start.build(b));
    upper.set(last.minimum(&range.upper).build(b));
}
