//! Keeps an operation on reals under its mask or its IF, where a program can tell.
//!
//! LLVM takes such operations to have no effects, and so performs them for masked-out elements too.
//! That would raise IEEE flags, or halt.

use crate::analysis::memory::calls::entry_name;
use crate::ir::{Builder, Dialect, Op, Type, complex, fir, func, hlfir, llvmir};

pub(super) fn keep_guarded(module: Op) {
    let can_tell = |&call: &Op| matches!(entry_name(call), Some("fetestexcept" | "feenableexcept"));
    if !module.all::<fir::Call>().any(|call| can_tell(&call)) {
        return;
    }
    for op in module
        .functions()
        .flat_map(Op::walk)
        .filter(|&op| may_raise(op) && is_guarded(op))
    {
        // What depends on a volatile load cannot run before it.
        let at = op.operand_uses().next().expect("it computes from a real");
        let (b, operand) = (Builder::before(op), at.value());
        let part = operand
            .ty()
            .complex_part()
            .map(|ty| b.op::<complex::Re>().complex(operand).result(ty));
        let real = part.unwrap_or(operand);
        let copy = b.local(real.ty());
        b.store(real, copy);
        let load = b
            .op::<llvmir::Load>()
            .addr(b.convert(copy, Type::raw_pointer()));
        let mut held = load.volatile(true).result(real.ty());
        if part.is_some() {
            let imaginary = b.op::<complex::Im>().complex(operand).result(real.ty());
            held = b.complex(held, imaginary);
        }
        at.set(held);
    }
}

fn may_raise(op: Op) -> bool {
    let computes = matches!(
        op.dialect(),
        Dialect::Arith | Dialect::Math | Dialect::Complex
    ) || matches!(
        op.code(),
        fir::Convert | fir::Addc | fir::Subc | fir::Mulc | fir::Divc
    );
    let is_real = |ty: Type| ty.complex_part().unwrap_or(ty).real_bits().is_some();
    computes
        && op
            .operands()
            .first()
            .is_some_and(|operand| is_real(operand.ty()))
}

fn is_guarded(op: Op) -> bool {
    let mut line = op.outwards().take_while(|op| !op.is(func::Func));
    line.any(|op| {
        matches!(op.code(), fir::If | hlfir::Where)
            || op.block().region().entry() != Some(op.block())
    })
}
