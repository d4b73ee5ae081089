//! Loads through a path before the loop that holds the load, where the program might never have
//! followed that path. Each step is tested first, and the result is 0 if there is nothing to load.

use crate::analysis::memory;
use crate::analysis::poly::Poly;
use crate::ir::{Builder, Compare, Flag, Form, Op, Trait, Type, Value, arith, fir, hlfir};
use crate::passes::build;
use std::collections::HashSet;

/// The ops in a scope by which a load gets its value, the last of which is the load.
pub(super) struct Chain {
    scope: Op,
    steps: Vec<fir::Derivation>,
}

impl Chain {
    /// `None` unless the address is the same throughout `scope`, given that `steady` loads are.
    pub(super) fn of(load: fir::Load, scope: Op, steady: &HashSet<fir::Load>) -> Option<Self> {
        let inside = memory::steps(load.memref()).take_while(|&op| scope.contains(op));
        let mut steps = Vec::from_iter(
            [*load]
                .into_iter()
                .chain(inside)
                .map(Op::to::<fir::Derivation>),
        );
        steps.reverse();
        let is_fixed = |step: &fir::Derivation| {
            let mut others = step
                .operands()
                .into_iter()
                .filter(|&own| own != step.source());
            others.all(|own| is_available(own, scope))
                && step
                    .cast::<fir::Load>()
                    .is_none_or(|op| op == load || steady.contains(&op))
                && !step.is(hlfir::CopyIn)
        };
        (!steps[0].source().is_defined_in(scope) && steps.iter().all(is_fixed))
            .then_some(Self { scope, steps })
    }

    /// What `finish` makes of the loaded value, before the scope. `None` if no test makes that safe.
    pub(super) fn evaluate(&self, finish: &dyn Fn(Builder, Value) -> Value) -> Option<Value> {
        let load = self.steps.last()?.to::<fir::Load>();
        let is_optional = |op: Op| op.is(hlfir::Declare) && op.has_flag(Flag::Optional);
        (!memory::steps(load.memref()).any(is_optional)).then_some(())?;
        let outer = Builder::before(self.scope).located(load.location());
        let ty = match load.result().ty() {
            ty if ty.form() == Form::Box => Type::integer(64),
            ty => ty,
        };
        let (mut b, mut branches) = (outer, Vec::new());
        let mut require = |b: Builder, condition: Value| {
            let (branch, then, otherwise) = b.branch(condition, &[ty]);
            otherwise.give(&[otherwise.integer(ty, 0)]);
            branches.push((branch, then));
            then
        };
        // A pointer on the way may be undefined, so the loop must be sure to follow it.
        let is_pointer = |op: Op| op.is(fir::Load) && op.result().ty().has(Trait::Pointer);
        if memory::steps(load.memref()).any(is_pointer) {
            let around = load.ancestors().take_while(|&op| self.scope.contains(op));
            let spans: Vec<_> = around.map(|each| self.span(each)).collect::<Option<_>>()?;
            let least = spans
                .into_iter()
                .fold(Poly::from(0), |least, span| least.minimum(span));
            b = require(b, b.compare(Compare::Ge, least.build(b), b.index(0)));
        }
        let mut value = self.steps[0].source();
        for (at, &step) in self.steps.iter().enumerate() {
            let operand = |own: Value| {
                if own == step.source() {
                    value
                } else {
                    available(b, own, self.scope)
                }
            };
            let operands = Vec::from_iter(step.operands().into_iter().map(operand));
            if let Some(exists) = step.cast().and_then(|pick| exists(b, pick, value)) {
                b = require(b, exists);
            }
            let copy = build::copy_with(b, *step, operands);
            let next = self.steps.get(at + 1).map(|next| next.source());
            value = copy.results()[step
                .results()
                .iter()
                .position(|&own| Some(own) == next)
                .unwrap_or(0)];
        }
        let innermost = finish(b, value);
        Some(
            branches
                .into_iter()
                .rfold(innermost, |value, (branch, then)| {
                    then.give(&[value]);
                    branch.result()
                }),
        )
    }

    /// What is not negative if a loop runs at all.
    fn span(&self, each: Op) -> Option<Poly> {
        let [first, last, step] = each.cast::<fir::DoLoop>()?.loop_bounds().map(Poly::of);
        Some((last - first) * step.constant()?.signum())
            .filter(|span| span.is_invariant_in(self.scope))
    }
}

/// Whether `object` has what an op picks from it, unless that is certain.
fn exists(b: Builder, pick: hlfir::Designate, object: Value) -> Option<Value> {
    let last = memory::steps(object).find(|op| op.is(fir::Load) || op.is(hlfir::Designate));
    let mut tests = Vec::new();
    if last.is_some_and(|op| op.is(fir::Load)) {
        tests.push(b.compare(
            Compare::Ne,
            b.convert(b.address(object), Type::index()),
            b.index(0),
        ));
    }
    let indices = Poly::each(&pick.indices());
    if !indices.is_empty() {
        let bounds = match pick.component_shape() {
            Some(shape) => build::shape_bounds(shape),
            None => build::bounds(b, object),
        };
        let is_inside = |(index, range)| build::negate(b, build::is_outside(b, index, range));
        tests.extend(indices.iter().zip(&bounds).map(is_inside));
    }
    tests
        .into_iter()
        .reduce(|one, other| b.binary(arith::Andi, one, other))
}

fn is_available(value: Value, scope: Op) -> bool {
    let is_shape = |op: Op| matches!(op.code(), fir::Shape | fir::ShapeShift | fir::Shift);
    match value.def() {
        _ if !value.is_defined_in(scope) => true,
        Some(op) if is_shape(op) => op
            .operands()
            .into_iter()
            .all(|own| is_available(own, scope)),
        _ => value.ty().integer_bits().is_some() && Poly::of(value).is_invariant_in(scope),
    }
}

fn available(b: Builder, value: Value, scope: Op) -> Value {
    match value.def() {
        _ if !value.is_defined_in(scope) => value,
        Some(op) if value.ty().integer_bits().is_none() => {
            let operands = op
                .operands()
                .into_iter()
                .map(|own| available(b, own, scope));
            build::copy_with(b, op, operands.collect()).result()
        }
        _ => b.convert(Poly::of(value).build(b), value.ty()),
    }
}
