//! Keeps an operation on reals under its mask or its IF, where a program can tell.
//!
//! LLVM takes such operations to have no effects, and so performs them for masked-out elements too.
//! That would raise IEEE flags, or halt.

use crate::analysis::memory::calls::entry_name;
use crate::ir::{Builder, Op, Type};

pub(super) fn keep_guarded(module: Op) {
    let can_tell = |&call: &Op| matches!(entry_name(call), Some("fetestexcept" | "feenableexcept"));
    if !module.find("fir.call").iter().any(can_tell) {
        return;
    }
    for op in module
        .functions()
        .into_iter()
        .flat_map(Op::walk)
        .filter(|&op| may_raise(op) && is_guarded(op))
    {
        // What depends on a volatile load cannot run before it.
        let (b, operand) = (Builder::before(op), op.operand(0));
        let part = operand
            .ty()
            .complex_part()
            .map(|ty| b.op("complex.re").operands(&[operand]).value(ty));
        let real = part.unwrap_or(operand);
        let copy = b.local(real.ty());
        b.store(real, copy);
        let load = b
            .op("llvm.load")
            .operands(&[b.convert(copy, Type::raw_pointer())]);
        let mut held = load.flag("volatile_", true).value(real.ty());
        if part.is_some() {
            let imaginary = b.op("complex.im").operands(&[operand]).value(real.ty());
            held = b
                .op("complex.create")
                .operands(&[held, imaginary])
                .value(operand.ty());
        }
        op.set_operand(0, held);
    }
}

fn may_raise(op: Op) -> bool {
    let computes = matches!(
        op.name().split('.').next(),
        Some("arith" | "math" | "complex")
    ) || matches!(
        op.name(),
        "fir.convert" | "fir.addc" | "fir.subc" | "fir.mulc" | "fir.divc"
    );
    let is_real = |ty: Type| ty.complex_part().unwrap_or(ty).real_bits().is_some();
    computes
        && op
            .operands()
            .first()
            .is_some_and(|operand| is_real(operand.ty()))
}

fn is_guarded(op: Op) -> bool {
    let mut line = std::iter::once(op)
        .chain(op.ancestors())
        .take_while(|op| !op.is("func.func"));
    line.any(|op| {
        matches!(op.name(), "fir.if" | "hlfir.where")
            || op.block().region().entry() != Some(op.block())
    })
}
