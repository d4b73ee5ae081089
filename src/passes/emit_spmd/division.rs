//! Floor division and its remainder, from the division that rounds towards zero.

use crate::ir::{Builder, Compare, Op, arith, hpf};

pub(super) fn expand(module: Op) {
    let all = module.all::<arith::Binary>();
    for op in all.filter(|op| matches!(op.code(), hpf::FloorDivide | hpf::Modulo)) {
        let (b, left, mut right) = (Builder::before(op), op.lhs(), op.rhs());
        let zero = b.index(0);
        if right.constant().is_none_or(|divisor| divisor == 0) {
            right = b.select(b.compare(Compare::Eq, right, zero), b.index(1), right);
        }
        let remainder = b.binary(arith::Remsi, left, right);
        let opposed = b.compare(Compare::Lt, b.binary(arith::Xori, remainder, right), zero);
        let is_inexact = b.compare(Compare::Ne, remainder, zero);
        let down = b.binary(arith::Andi, opposed, is_inexact);
        let (truncated, correction) = match op.code() {
            hpf::Modulo => (remainder, right),
            _ => (b.binary(arith::Divsi, left, right), b.index(-1)),
        };
        let corrected = b.binary(arith::Addi, truncated, correction);
        op.replace_with(&[b.select(down, corrected, truncated)]);
    }
}
