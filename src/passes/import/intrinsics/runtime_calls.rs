//! The array intrinsics that flang turns into calls of its runtime at once.

use super::elementals::{self, Dimension};
use super::library;
use super::optional::{argument, dissolve, is_absent, result_of};
use super::reductions::{Kind, Reduction, equal, fold, real, widened};
use crate::analysis::memory;
use crate::analysis::memory::calls::entry_name;
use crate::analysis::poly::Poly;
use crate::ir::hpf;
use crate::ir::{Builder, Op, Value, arith, fir, hlfir, math};
use crate::passes::build::{element_at, negate, value_of};
use crate::passes::import::view::Views;

/// Expands the call, if it is one of those that can be.
pub(super) fn expand(call: Op, views: &Views) {
    let Some(entry) = entry_name(call) else {
        return;
    };
    if entry == "Spread" {
        return expand_spread(call, views);
    }
    let is_own_norm = entry.starts_with("Norm2_") && call.module().has(hpf::REPRODUCIBLE);
    if !views.is_used_in(call) && !is_own_norm {
        return;
    }
    let (name, along) = match entry.strip_suffix("Dim") {
        Some(name) => (name, true),
        None => (entry.trim_end_matches(|c: char| c.is_ascii_digit()), false),
    };
    let kind = match name {
        "IAll" => Kind::BitAnd,
        "IAny" => Kind::BitOr,
        "IParity" => Kind::BitXor,
        "Parity" => Kind::Parity,
        "Pack" | "Unpack" => {
            library::pack::expand(call, name == "Pack", views);
            return;
        }
        "Norm2_" => return expand_norm(call, views),
        _ => return,
    };
    let operands = call.operands();
    let Some(replaced) = (if along { result_of(call) } else { Some(call) }) else {
        return;
    };
    let (array, dim, mask) = match operands[..] {
        [_result, array, dim, _file, _line, ref rest @ ..] if along => {
            (array, Some(dim), rest.first())
        }
        [array, _file, _line, _dim, ref rest @ ..] => (array, None, rest.first()),
        _ => return,
    };
    let reduction = Reduction {
        kind,
        array: argument(array),
        dim,
        mask: mask
            .map(|&mask| argument(mask))
            .filter(|&mask| !is_absent(mask)),
        back: None,
    };
    reduction.expand(replaced, views);
    if along {
        call.erase();
    }
    dissolve(&operands);
}

/// Keeps the expression that `source` is alive for as long as `op`'s result.
fn outlive(source: Value, op: Op) -> bool {
    let destroyed = |value: Value| value.users().find(|op| op.is(hlfir::Destroy));
    match (destroyed(source), destroyed(op.result())) {
        _ if source.ty().is_address() => memory::origin(source).def_as::<fir::Allocmem>().is_none(),
        (Some(early), Some(late)) => Builder::after(late).take(early) == early,
        (early, _) => early.is_none(),
    }
}

fn expand_spread(call: Op, views: &Views) {
    let operands = call.operands();
    let [_, source, dim, copies] = call.arguments();
    let source = argument(source);
    let ty = source.ty().element();
    let is_variable = source.ty().is_address() && views.is_distributed(source);
    let fits = |op: &Op| {
        (ty.is_trivial() || ty.as_character().is_some()) && (is_variable || outlive(source, *op))
    };
    let Some(result) = result_of(call).filter(fits) else {
        return;
    };
    let b = Builder::before(result);
    let dim = Dimension::of(b, Some(&dim));
    let rank = source.ty().rank() + 1;
    let extents = dim.inserter(b, rank)(&views.extents(b, source), &Poly::of(copies));
    let across = dim.remover(b, rank);
    let source = match rank {
        1 => value_of(b, source),
        _ if has_loops(source) => elementals::computed(result, source),
        _ => source,
    };
    elementals::replace(result, &extents, source, |b, at| {
        element_at(b, source, &across(at))
    });
    call.erase();
    dissolve(&operands);
}

/// Whether computing one element of an expression takes a loop.
fn has_loops(expression: Value) -> bool {
    let ops = expression
        .def_as::<hlfir::Elemental>()
        .map(|op| op.walk())
        .unwrap_or_default();
    let is_costly = |op: Op| {
        op.is(fir::DoLoop)
            || op
                .cast::<hlfir::Apply>()
                .is_some_and(|op| has_loops(op.expr()))
    };
    ops.into_iter().any(is_costly)
}

/// NORM2, with the elements scaled by the largest so that no square overflows.
fn expand_norm(call: Op, views: &Views) {
    let b = Builder::before(call);
    let (operands, ty) = (call.operands(), widened(Kind::Sum, call.result().ty()));
    let [array] = call.arguments().map(argument);
    let extents = views.extents(b, array);

    let size = |b: Builder, at: &[Poly]| {
        let element = b.convert(value_of(b, element_at(b, array, at)), ty);
        b.op::<math::Absf>().operand(element).result(ty)
    };
    let [zero, one, infinity] = [0.0, 1.0, f64::INFINITY].map(|value| real(b, ty, value));
    let largest = fold(b, &extents, Kind::Max, ty, &|b, at| (b, size(b, at)));
    let largest = b.binary(arith::Maxnumf, largest, zero);
    let scale = b.select(equal(b, largest, zero), one, largest);
    let squares = fold(b, &extents, Kind::Sum, ty, &|b, at| {
        // Infinity is not divided by itself.
        let size = size(b, at);
        let is_largest = equal(b, size, scale);
        let [dividend, divisor] = [size, scale].map(|own| b.select(is_largest, one, own));
        let scaled = b.binary(arith::Divf, dividend, divisor);
        (b, b.binary(arith::Mulf, scaled, scaled))
    });
    let root = b.op::<math::Sqrt>().operand(squares).result(ty);
    let norm = b.binary(arith::Mulf, scale, root);
    // flang's runtime does divide one infinity by another.
    let is_infinite = equal(b, scale, infinity);
    let has_two = b.binary(arith::Andi, is_infinite, negate(b, equal(b, squares, one)));
    let norm = b.select(has_two, real(b, ty, f64::NAN), norm);
    call.replace_with(&[b.convert(norm, call.result().ty())]);
    dissolve(&operands);
}
