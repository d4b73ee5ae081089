//! The points of a parallel region that this rank owns, as runs of each axis.

use super::mappings::{Linear, linear_subscripts};
use crate::analysis::mapping::{self, Axis, Mapping};
use crate::analysis::poly::{Atom, Poly};
use crate::analysis::section::Range;
use crate::ir::{Builder, Compare, Result, Value, arith, hpf};
use crate::passes::runtime::{Runtime, field, scratch, words};
use ccopt_runtime::abi;
use ccopt_runtime::abi::{membership, runs};

/// Builds an expression once, so that those made from it stay small.
pub(super) fn hold(b: Builder, poly: Poly) -> Poly {
    match poly.constant() {
        Some(_) => poly,
        None => opaque(poly.build(b)),
    }
}

pub(super) fn opaque(value: Value) -> Poly {
    Atom::Value(value).into()
}

pub(super) fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

/// A dimension of the home whose owner varies with an axis of the region.
struct Constraint {
    dimension: usize,
    subscript: Linear,
    /// Its axis of the grid, with the cell of `d0`, and its bounds. `None` if not in sight.
    known: Option<(Axis, Range)>,
}

/// The blocks of a CYCLIC(k) dimension, in the words of `ccopt_runs`.
pub(super) struct Blocks {
    pub count: Poly,
    pub pitch: Poly,
    pub width: Poly,
    pub divisor: Poly,
}

/// The values that this rank owns along one axis of a region.
pub(super) struct Owned {
    /// None lies outside.
    pub range: Range,
    /// They are those `base` plus a multiple of `step`…
    pub base: Poly,
    pub step: Poly,
    /// …in these blocks, if there can be more than one…
    pub blocks: Option<Blocks>,
    /// …whose subscripts are owned in these dimensions too.
    tested: Vec<Constraint>,
    /// The cyclic axis of the grid that gives the runs, with the cell of `d0`.
    pub dealt: Option<Axis>,
    /// Whether there is a value, leaving `tested` aside.
    pub any: Value,
}

/// The home of a region.
pub(super) struct Home<'a> {
    runtime: &'a Runtime,
    mapping: Value,
    constraints: Vec<Constraint>,
}

impl<'a> Home<'a> {
    pub(super) fn of(runtime: &'a Runtime, region: hpf::Parallel) -> Result<Self> {
        let mapping = region.home();
        let in_sight = Mapping::of(mapping);
        let axes = region.ranges().read().len();
        let mut constraints = Vec::new();
        for (dimension, subscript) in linear_subscripts(*region, region.subscripts().read(), axes)?
            .into_iter()
            .enumerate()
        {
            let known = match &in_sight {
                None => None,
                Some(home) => {
                    let Some(axis) = home.axis_of(dimension) else {
                        continue;
                    };
                    let index = &subscript.stride * Poly::variable(0) + &subscript.offset;
                    let bounds = home.bounds[dimension].clone();
                    Some((along(axis, dimension, &index), bounds))
                }
            };
            constraints.push(Constraint {
                dimension,
                subscript,
                known,
            });
        }
        if region.has(hpf::BOUNDED) {
            constraints.clear();
        }
        Ok(Self {
            runtime,
            mapping,
            constraints,
        })
    }

    /// Whether this rank is a member, and owns the subscripts that have no axis.
    pub(super) fn is_here(&mut self, b: Builder) -> Value {
        let membership = (self.runtime).ask(b, abi::MEMBERSHIP, &words![self.mapping]);
        let is_member = b.compare(Compare::Ne, membership, b.index(membership::OUTSIDE));
        let fixed = self.take(None);
        self.owns_all(b, &fixed, &0.into(), is_member)
    }

    fn take(&mut self, axis: Option<usize>) -> Vec<Constraint> {
        let along = |constraint: &mut Constraint| constraint.subscript.variable == axis;
        self.constraints.extract_if(.., along).collect()
    }

    fn owns_all(&self, b: Builder, all: &[Constraint], value: &Poly, so_far: Value) -> Value {
        all.iter().fold(so_far, |so_far, constraint| {
            let index = &constraint.subscript.stride * value + &constraint.subscript.offset;
            let arguments = words![self.mapping, constraint.dimension as i64, index];
            let owns = self.runtime.ask(b, abi::OWNS_INDEX, &arguments);
            let owns = b.compare(Compare::Ne, owns, b.index(0));
            b.binary(arith::Andi, so_far, owns)
        })
    }

    /// Whether a value in the runs of `owned` is owned, if some may not be.
    pub(super) fn test(&self, b: Builder, owned: &Owned, value: &Poly) -> Option<Value> {
        (owned.is_tested()).then(|| self.owns_all(b, &owned.tested, value, b.boolean(true)))
    }

    /// BLOCK dimensions narrow the range, the first other one gives the runs, and any more (the
    /// diagonal of a cyclic array) are tested at each value.
    pub(super) fn owned(&mut self, b: Builder, axis: usize, mut range: Range) -> Owned {
        let is_one_run = |constraint: &Constraint| {
            (constraint.known.as_ref())
                .is_some_and(|(axis, _)| !axis.cyclic || axis.processors.is(1))
        };
        let (narrowing, mut tested): (Vec<_>, Vec<_>) =
            self.take(Some(axis)).into_iter().partition(is_one_run);
        for constraint in narrowing {
            range = match &constraint.known {
                Some((axis, _)) if axis.processors.is(1) => constraint.in_bounds(b, range),
                _ => self.runs(b, &constraint, &range).as_range(),
            };
        }
        let (mut base, mut step) = (range.lower.clone(), 1.into());
        let (mut blocks, mut dealt) = (None, None);
        let mut length = range.length();
        if !tested.is_empty() {
            // A block may reach out of bounds, so without the bounds each value is tested too.
            let first = &tested[0];
            range = first.in_bounds(b, range);
            let runs = self.runs(b, first, &range);
            dealt = first.known.as_ref().map(|(axis, _)| axis.clone());
            step = (dealt.as_ref().and_then(known_step)).unwrap_or(runs.step.clone());
            (base, length) = (runs.base.clone(), runs.blocks.width.clone());
            if dealt.as_ref().is_some_and(|axis| axis.block.is(1)) {
                range = runs.as_range();
            } else {
                blocks = Some(runs.blocks);
            }
            if dealt.is_some() {
                tested.remove(0);
            }
        }
        Owned {
            range,
            base,
            step,
            blocks,
            tested,
            dealt,
            any: b.compare(Compare::Gt, length.build(b), b.index(0)),
        }
    }

    fn runs(&self, b: Builder, constraint: &Constraint, range: &Range) -> Runs {
        let out = scratch(b, runs::WORDS as usize);
        let (Range { lower, upper }, dimension) = (range.clone(), constraint.dimension as i64);
        let subscript = &constraint.subscript;
        let (stride, offset) = (subscript.stride.clone(), subscript.offset.clone());
        let arguments = words![self.mapping, dimension, lower, upper, stride, offset, out];
        self.runtime.call(b, abi::OWNED_RUNS, &arguments);
        let [count, base, pitch, width, divisor, step] = [
            runs::RUNS,
            runs::BASE,
            runs::PITCH,
            runs::WIDTH,
            runs::DIVISOR,
            runs::STEP,
        ]
        .map(|position| opaque(field(b, out, position)));
        let is_unit = (constraint.known.as_ref())
            .and_then(|(axis, _)| cell_stride(axis).constant())
            .is_some_and(|stride| stride.abs() == 1);
        let divisor = if is_unit { 1.into() } else { divisor };
        Runs {
            base,
            step,
            blocks: Blocks {
                count,
                pitch,
                width,
                divisor,
            },
        }
    }
}

/// What `ccopt_owned_runs` gave.
struct Runs {
    base: Poly,
    step: Poly,
    blocks: Blocks,
}

impl Runs {
    /// The ends of the only run.
    fn as_range(&self) -> Range {
        Range::new(&self.base, &self.base + &self.blocks.width - 1)
    }
}

impl Owned {
    pub(super) fn is_tested(&self) -> bool {
        !self.tested.is_empty()
    }
}

impl Constraint {
    /// The part of `range` whose subscripts are in bounds, where those are known.
    fn in_bounds(&self, b: Builder, range: Range) -> Range {
        let Some((_, bounds)) = &self.known else {
            return range;
        };
        let Linear { stride, offset, .. } = &self.subscript;
        let (low, high) = (&bounds.lower - offset, &bounds.upper - offset);
        let between = |from: &Poly, to: &Poly| {
            let lower = range.lower.maximum(from.ceil_divide(stride));
            Range::new(lower, range.upper.minimum(to.floor_divide(stride)))
        };
        let (rising, falling) = (between(&low, &high), between(&high, &low));
        let is_out = low.maximum(-&high).maximum(0).minimum(1);
        let level = Range::new(
            &range.lower,
            &range.upper - is_out * range.length().maximum(0),
        );
        let pick = |end: fn(&Range) -> &Poly| match stride.constant() {
            Some(stride) => hold(b, end(if stride > 0 { &rising } else { &falling }).clone()),
            None => {
                let sign = |predicate| b.compare(predicate, stride.build(b), b.index(0));
                let [rising, falling, level] = [&rising, &falling, &level].map(|r| end(r).build(b));
                let other = b.select(sign(Compare::Lt), falling, level);
                opaque(b.select(sign(Compare::Gt), rising, other))
            }
        };
        Range::new(pick(|range| &range.lower), pick(|range| &range.upper))
    }
}

/// The axis of `dimension`, with the cell of `index` in place of that of the dimension's variable.
pub(super) fn along(axis: &Axis, dimension: usize, index: &Poly) -> Axis {
    let subscripts = vec![index.clone(); dimension + 1];
    Axis {
        cell: (axis.cell.as_ref()).map(|cell| mapping::at(cell, &subscripts)),
        ..axis.clone()
    }
}

/// The cell of `index`, on an axis that has the cell of `d0`.
pub(super) fn cell(axis: &Axis, index: &Poly) -> Poly {
    along(axis, 0, index).cell.unwrap_or_default()
}

/// The cells between one value of `d0` and the next.
pub(super) fn cell_stride(axis: &Axis) -> Poly {
    cell(axis, &1.into()) - cell(axis, &0.into())
}

/// The step within a run of a cyclic axis, where it does not depend on the run.
fn known_step(axis: &Axis) -> Option<Poly> {
    if axis.block.constant()? > 1 {
        return Some(1.into());
    }
    match (cell_stride(axis).constant()?, axis.processors.constant()) {
        (1 | -1, _) => Some(axis.processors.clone()),
        (stride, processors) => Some(processors?.checked_div(gcd(stride, processors?))?.into()),
    }
}
