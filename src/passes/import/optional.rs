//! The optional arguments of intrinsics, whose actuals may be absent dummies or unallocated arrays.

use crate::analysis::memory;
use crate::analysis::poly::Poly;
use crate::ir::{Builder, Type, Value};
use crate::passes::build::{element_at, truth};

/// Whether an argument is never there.
pub(super) fn is_absent(argument: Value) -> bool {
    memory::origin(argument).def_named("fir.absent").is_some()
}

/// Whether only the run tells if an argument is there.
pub(super) fn may_be_absent(argument: Value) -> bool {
    let is_chosen = |op: crate::ir::Op| op.is("fir.if") || op.is("arith.select");
    let is_optional = memory::declared_with(memory::root(argument), &[crate::ir::Flag::Optional])
        && argument.def_named("hlfir.designate").is_none();
    argument.ty().is_address()
        && (memory::origin(argument).def().is_some_and(is_chosen) || is_optional)
}

/// Where an argument is there.
pub(super) fn if_present(b: Builder, argument: Value) -> Builder {
    match may_be_absent(argument) {
        true => b.when(
            b.op("fir.is_present")
                .operands(&[argument])
                .value(Type::integer(1)),
        ),
        false => b,
    }
}

/// An element of a logical argument as an `i1`, or `otherwise` if the argument is not there.
pub(super) fn flag(b: Builder, argument: Value, positions: &[Poly], otherwise: bool) -> Value {
    if is_absent(argument) {
        return b.boolean(otherwise);
    } else if !may_be_absent(argument) {
        return truth(b, element_at(b, argument, positions));
    }
    let found = b.local(Type::integer(1));
    b.store(b.boolean(otherwise), found);
    let inside = if_present(b, argument);
    inside.store(
        truth(inside, element_at(inside, argument, positions)),
        found,
    );
    b.load(found)
}
