//! PACK and UNPACK. A scan numbers the true elements of the mask, and those numbers are subscripts.

use super::scan;
use super::temporary::Temporary;
use crate::analysis::memory;
use crate::analysis::poly::Poly;
use crate::analysis::section::Range;
use crate::ir::{Builder, Op, Trait, Type, Value, fir};
use crate::passes::build::{Loops, element_at, from_one, truth, value_of};
use crate::passes::import::intrinsics::elementals;
use crate::passes::import::intrinsics::optional::{
    argument, dissolve, is_absent, may_be_absent, result_of,
};
use crate::passes::import::intrinsics::reductions::{Kind, fold};
use crate::passes::import::view::Views;

/// Expands a call of flang's `Pack (result, array, mask, vector)` or `Unpack (result, vector, mask,
/// field)`.
pub(in super::super) fn expand(call: Op, packs: bool, views: &Views) -> Option<()> {
    let (b, operands) = (Builder::before(call), call.operands());
    let result = result_of(call)?;
    let end = elementals::end_of(result)?;
    let [descriptor, source, mask, other] = call.arguments();
    let [source, mask, other] = [source, mask, other].map(argument);
    let ty = elementals::sized_type(b, source);
    let is_optional = !is_absent(other) && may_be_absent(other);
    let is_plain = ty.bytes(call.module()).is_some()
        && !ty.holds_addresses()
        && !source.ty().has(Trait::Polymorphic);
    (is_plain && !is_optional).then_some(())?;

    let extents = views.extents(b, if packs { source } else { mask });
    let is_true = |b: Builder, at: &[Poly]| truth(b, element_at(b, mask, at));
    let numbers = scan::count_prefix(b, &extents, end, &is_true);
    let copy = |b: Builder, from: Value, at: &[Poly], to: Value| {
        b.assign(value_of(b, element_at(b, from, at)), to);
    };
    let (shape, elements);
    if packs {
        let count = |b, at: &[Poly]| (b, is_true(b, at));
        let count = Poly::of(fold(b, &extents, Kind::Count, Type::integer(64), &count));
        shape = match is_absent(other) {
            true => vec![count.clone()],
            false => views.extents(b, other),
        };
        elements = Temporary::mapped(b, ty, &shape, end);
        let loops = Loops::new(b, &from_one(&extents)).independent();
        let (inner, at) = (loops.body, &loops.indices);
        let inner = inner.when(is_true(inner, at));
        let number = Poly::of(inner.load(numbers.at(inner, at)));
        copy(inner, source, at, elements.at(inner, &[number]));
        if !is_absent(other) {
            let rest = Loops::new(b, &[Range::new(count + 1, &shape[0])]).independent();
            let to = elements.at(rest.body, &rest.indices);
            copy(rest.body, other, &rest.indices, to);
        }
    } else {
        shape = extents;
        elements = Temporary::mapped(b, ty, &shape, end);
        let loops = Loops::new(b, &from_one(&shape)).independent();
        let (inner, at) = (loops.body, &loops.indices);
        let to = elements.at(inner, at);
        let (_, chosen, left) = inner.branch(is_true(inner, at), &[]);
        let number = Poly::of(chosen.load(numbers.at(chosen, at)));
        copy(chosen, source, &[number], to);
        copy(left, other, at, to);
    }
    for (inquiry, _) in memory::terminal_uses(memory::origin(descriptor)) {
        if let Some(inquiry) = inquiry.cast::<fir::BoxDims>()
            && let Some(dimension) = inquiry.dim().constant()
        {
            inquiry
                .extent()
                .replace_with(shape[dimension as usize].maximum(0).build(b));
        }
    }
    let sample = elements.at(b, &vec![1.into(); shape.len()]);
    elementals::replace(result, &shape, sample, |b, at| elements.at(b, at));
    call.erase();
    dissolve(&operands);
    Some(())
}
