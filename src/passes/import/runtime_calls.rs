//! The array intrinsics that flang turns into calls of its runtime at once.

use super::elementals::{self, Dimension};
use super::library;
use super::reductions::{Kind, Reduction, equal, fold, real, widened};
use super::view::Views;
use crate::analysis::memory;
use crate::analysis::memory::calls::entry_name;
use crate::analysis::poly::Poly;
use crate::ir::{Builder, Op, Type, Value};
use crate::passes::build::{element_at, negate, value_of};

/// Expands the call, if it is one of those that can be.
pub(super) fn expand(call: Op, views: &Views) {
    let Some(entry) = entry_name(call) else {
        return;
    };
    if entry == "Spread" {
        return expand_spread(call, views);
    }
    if !views.is_used_in(call) {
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
    // (array, file, line, dim, mask), or (result, array, dim, file, line, mask).
    let operands = call.operands();
    let Some(replaced) = (if along { result_of(call) } else { Some(call) }) else {
        return;
    };
    let arguments: Vec<_> = operands.iter().map(|&operand| argument(operand)).collect();
    let reduction = Reduction {
        kind,
        array: arguments[usize::from(along)],
        dim: along.then(|| operands[2]),
        mask: (arguments.get(4 + usize::from(along)).copied())
            .filter(|mask| !super::optional::is_absent(*mask)),
        back: None,
    };
    reduction.expand(replaced, views);
    if along {
        call.erase();
    }
    dissolve(&operands);
}

/// The Fortran variable or expression that a descriptor describes.
pub(super) fn argument(mut value: Value) -> Value {
    while let Some(op) = value.def() {
        match op.name() {
            "fir.convert" | "fir.embox" => value = op.operand(0),
            "hlfir.associate" => {
                let copy = op
                    .operand(0)
                    .def_named("hlfir.as_expr")
                    .filter(|copy| copy.operand(0).ty().loaded().is_some_and(Type::is_trivial));
                return copy.unwrap_or(op).operand(0);
            }
            "hlfir.declare" => return op.result(),
            _ => break,
        }
    }
    value
}

/// Erases the storage that expressions were given only to be arguments of an erased call.
pub(super) fn dissolve(arguments: &[Value]) {
    for &argument in arguments {
        let mut value = argument;
        while let Some(op) = value
            .def()
            .filter(|op| op.is_dead() && !op.operands().is_empty())
        {
            value = op.operand(0);
            op.erase();
        }
        if let Some(associate) = value.def_named("hlfir.associate") {
            let users = associate.result_users();
            if users.iter().all(|user| user.is("hlfir.end_associate")) {
                users.into_iter().for_each(Op::erase);
                associate.erase();
            }
        }
    }
}

/// The `hlfir.as_expr` of the array that a call allocates in its first argument.
pub(super) fn result_of(call: Op) -> Option<Op> {
    let descriptor = memory::origin(call.operand(0));
    let mut later = std::iter::successors(call.next(), |op| op.next());
    later.find(|op| op.is("hlfir.as_expr") && memory::origin(op.operand(0)) == descriptor)
}

/// Keeps the expression that `source` is alive for as long as `op`'s result.
fn outlive(source: Value, op: Op) -> bool {
    let destroyed = |value: Value| value.users().into_iter().find(|op| op.is("hlfir.destroy"));
    match (destroyed(source), destroyed(op.result())) {
        _ if source.ty().is_address() => memory::origin(source).def_named("fir.allocmem").is_none(),
        (Some(early), Some(late)) => Builder::after(late).take(early) == early,
        (early, _) => early.is_none(),
    }
}

fn expand_spread(call: Op, views: &Views) {
    let operands = call.operands();
    let source = argument(operands[1]);
    let ty = source.ty().element();
    let is_variable = source.ty().is_address() && views.is_distributed(source);
    let fits = |op: &Op| {
        (ty.is_trivial() || ty.as_character().is_some()) && (is_variable || outlive(source, *op))
    };
    let Some(result) = result_of(call).filter(fits) else {
        return;
    };
    let b = Builder::before(result);
    let dim = Dimension::of(b, Some(&operands[2]));
    let rank = source.ty().rank() + 1;
    let extents = dim.inserter(b, rank)(&views.extents(b, source), &Poly::of(operands[3]));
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
        .def_named("hlfir.elemental")
        .map(Op::walk)
        .unwrap_or_default();
    let is_costly =
        |op: Op| op.is("fir.do_loop") || op.is("hlfir.apply") && has_loops(op.operand(0));
    ops.into_iter().any(is_costly)
}

/// NORM2, with the elements scaled by the largest so that no square overflows.
fn expand_norm(call: Op, views: &Views) {
    let b = Builder::before(call);
    let (operands, ty) = (call.operands(), widened(Kind::Sum, call.result().ty()));
    let array = argument(operands[0]);
    let extents = views.extents(b, array);
    let unary = |b: Builder, name, value: Value| b.op(name).operands(&[value]).value(ty);
    let size = |b: Builder, at: &[Poly]| {
        unary(
            b,
            "math.absf",
            b.convert(value_of(b, element_at(b, array, at)), ty),
        )
    };
    let [zero, one, infinity] = [0.0, 1.0, f64::INFINITY].map(|value| real(b, ty, value));
    let largest = fold(b, &extents, Kind::Max, ty, &|b, at| (b, size(b, at)));
    let largest = b.binary("arith.maxnumf", largest, zero);
    let scale = b.select(equal(b, largest, zero), one, largest);
    let squares = fold(b, &extents, Kind::Sum, ty, &|b, at| {
        // Infinity is not divided by itself.
        let size = size(b, at);
        let is_largest = equal(b, size, scale);
        let scaled = b.binary(
            "arith.divf",
            b.select(is_largest, one, size),
            b.select(is_largest, one, scale),
        );
        (b, b.binary("arith.mulf", scaled, scaled))
    });
    let norm = b.binary("arith.mulf", scale, unary(b, "math.sqrt", squares));
    // flang's runtime does divide one infinity by another.
    let has_two = b.binary(
        "arith.andi",
        equal(b, scale, infinity),
        negate(b, equal(b, squares, one)),
    );
    let norm = b.select(has_two, real(b, ty, f64::NAN), norm);
    call.replace_with(&[b.convert(norm, call.result().ty())]);
    dissolve(&operands);
}
