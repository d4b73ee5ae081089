//! Rewrites DOT_PRODUCT and MATMUL of mapped arrays as loops around an accumulator.

use super::reductions::{Kind, add_to, combine, fold, real, widened};
use super::{elementals, panels};
use crate::analysis::poly::Poly;
use crate::ir::{Builder, Type, Value, complex, hlfir, hpf};
use crate::passes::build::{self, Loops, element_at, from_one, truth, value_of};
use crate::passes::import::view::Views;

/// The sum of so many products, or for logicals whether any pair is true.
fn inner_product(
    b: Builder,
    length: &Poly,
    ty: Type,
    factors: &dyn Fn(Builder, &Poly) -> [Value; 2],
) -> Value {
    let is_logical = ty.form() == crate::ir::Form::Logical || ty == Type::integer(1);
    let (sum, product) = if is_logical {
        (Kind::Any, Kind::All)
    } else {
        (Kind::Sum, Kind::Product)
    };
    fold(b, std::slice::from_ref(length), sum, ty, &|b, at| {
        let [left, right] = factors(b, &at[0]).map(|factor| match ty.complex_part() {
            _ if is_logical => truth(b, factor),
            Some(part) if factor.ty().complex_part().is_none() => {
                b.complex(b.convert(factor, part), real(b, part, 0.0))
            }
            _ => b.convert(factor, ty),
        });
        (b, combine(b, product, left, right))
    })
}

pub(super) fn expand_dot_product(op: hlfir::DotProduct, views: &Views) {
    let b = Builder::before(op);
    let length = &views.extents(b, op.lhs())[0];
    let total = inner_product(b, length, widened(Kind::Sum, op.result().ty()), &|b, at| {
        let at = std::slice::from_ref(at);
        let [mut left, right] =
            [op.lhs(), op.rhs()].map(|side| value_of(b, element_at(b, side, at)));
        if left.ty().complex_part().is_some() {
            left = b.op::<complex::Conj>().complex(left).result(left.ty());
        }
        [left, right]
    });
    op.replace_with(&[b.convert(total, op.result().ty())]);
}

/// A matrix times a vector, as a sum of columns, so that the matrix is read in the order of its memory.
pub(super) fn expand_by_columns(op: hlfir::Matmul, views: &Views) -> Option<()> {
    let (b, ty) = (Builder::before(op), op.result().ty().element());
    let is_alike = |side: Value| side.ty().element() == ty;
    let suits = op.rhs().ty().rank() == 1
        && matches!(ty.real_bits(), Some(32 | 64))
        && is_alike(op.lhs())
        && is_alike(op.rhs())
        && !op.module().has(hpf::REPRODUCIBLE);
    let layout = panels::layout(views, op.lhs()).filter(|own| suits && own.bounds.len() == 2)?;
    let (end, extents) = (elementals::end_of(*op)?, views.extents(b, op.lhs()));
    let rows = from_one(&extents[..1]);
    let totals = match (layout.axis_of(0), layout.axis_of(1)) {
        (None, _) => {
            let totals = build::plain_array(b, ty, &rows, None);
            build::release(Builder::after(end), totals);
            totals
        }
        (Some(axis), None) if !axis.cyclic => {
            let mapping = build::spread_evenly(b, "a temporary", &rows);
            let totals = build::allocate(b, mapping, ty.mapped(1));
            build::free(Builder::after(end), totals);
            totals
        }
        _ => return None,
    };
    let total = |b, at: &[Poly]| match totals.is_mapped() {
        true => build::element(b, totals, at),
        false => element_at(b, totals, at),
    };
    let vector = elementals::computed(*op, op.rhs());
    let Loops { body, indices, .. } = Loops::new(b, &rows).independent();
    body.store(body.zero(ty), total(body, &indices));
    let Loops { body, indices, .. } = Loops::new(b, &from_one(&extents));
    let factors = [(op.lhs(), &indices[..]), (vector, &indices[1..])];
    let [left, right] = factors.map(|(side, at)| value_of(body, element_at(body, side, at)));
    let term = combine(body, Kind::Product, left, right);
    add_to(body, Kind::Sum, total(body, &indices[..1]), term);
    elementals::replace(*op, &extents[..1], op.lhs(), total);
    Some(())
}

pub(super) fn expand_matmul(op: hlfir::Matmul, views: &Views) {
    let b = Builder::before(op);
    let [left, right] = [op.lhs(), op.rhs()].map(|side| views.extents(b, side));
    let operands @ [model, _] = [op.lhs(), op.rhs()].map(|side| elementals::computed(*op, side));
    let rows = left.len() - 1;
    let extents = [&left[..rows], &right[1..]].concat();
    let ty = op.result().ty().element();
    elementals::replace(*op, &extents, model, |b, positions| {
        inner_product(b, &right[0], ty, &|b, k| {
            let (row, column) = positions.split_at(rows);
            let k = std::slice::from_ref(k);
            [(0, [row, k]), (1, [k, column])]
                .map(|(side, at)| value_of(b, element_at(b, operands[side], &at.concat())))
        })
    });
}
