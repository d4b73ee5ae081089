//! Impure elemental functions, which must be called once for each element, in order and in place.

use super::elementals::{build_all, inline};
use crate::analysis::memory::{self, Memory};
use crate::ir::{Builder, Dialect, Op, hlfir};
use crate::passes::build::{self, Loops, element_at, from_one, value_of};
use crate::passes::import::view::Views;

/// Whether an `hlfir.elemental` calls a procedure that does more than compute a value.
pub(in crate::passes::import) fn has_effects(elemental: Op) -> bool {
    let acts = |call: Op| {
        let (memory, is_own) = (Memory::default(), |access: &memory::Access| {
            memory::root(access.address).is_defined_in(elemental)
        });
        let summary = memory.summary(call);
        summary.collective.is_some()
            || summary.has_side_effects()
            || memory
                .accesses(call)
                .iter()
                .any(|access| access.touch.writes && !is_own(access))
    };
    !elemental.has(hlfir::Elemental::UNORDERED)
        && elemental
            .walk()
            .any(|op| memory::is_call(op) && !op.is_pure() && acts(op))
}

/// Makes each such expression loops that fill an ordinary array, where that can hold its values.
pub(in crate::passes::import) fn evaluate_in_place(function: Op) {
    for elemental in function.all::<hlfir::Elemental>() {
        let ty = elemental.result().ty();
        let in_construct = elemental.block().parent().dialect() == Dialect::Hlfir;
        let is_plain = ty.element().is_trivial() || ty.element().as_character().is_some();
        let end = super::elementals::end_of(*elemental)
            .filter(|_| is_plain && !in_construct && has_effects(*elemental));
        let Some(end) = end else { continue };
        let b = Builder::before(elemental);
        let bounds = from_one(&Views::default().extents(b, elemental.result()));
        let array = build::plain_array(b, ty.element(), &bounds, elemental.typeparams().pop());
        let Loops { body, indices, .. } = Loops::new(b, &bounds);
        let value = value_of(body, inline(body, *elemental, &build_all(body, &indices)));
        body.assign(value, element_at(body, array, &indices));
        elemental.replace_with(&[b.op::<hlfir::AsExpr>().var(array).result(ty)]);
        build::release(Builder::after(end), array);
    }
}
