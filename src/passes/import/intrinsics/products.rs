//! Rewrites DOT_PRODUCT and MATMUL of mapped arrays as loops around an accumulator.

use super::elementals;
use super::reductions::{Kind, combine, fold, real, widened};
use crate::analysis::poly::Poly;
use crate::ir::{Builder, Type, Value, complex, hlfir};
use crate::passes::build::{element_at, truth, value_of};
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
