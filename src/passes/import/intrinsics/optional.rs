//! The arguments of intrinsics. An optional one may be an absent dummy or an unallocated array.

use crate::analysis::memory;
use crate::analysis::poly::Poly;
use crate::ir::{Builder, Is, Op, Type, Value, arith, fir, hlfir};
use crate::passes::build::{element_at, truth};

/// Whether an argument is never there.
pub(super) fn is_absent(argument: Value) -> bool {
    memory::origin(argument).is_from(fir::Absent)
}

/// Whether only the run tells if an argument is there.
pub(super) fn may_be_absent(argument: Value) -> bool {
    let is_chosen = |op: crate::ir::Op| op.is(fir::If) || op.is(arith::Select);
    let is_optional = memory::declared_with(memory::root(argument), &[crate::ir::Flag::Optional])
        && argument.def_as::<hlfir::Designate>().is_none();
    argument.ty().is_address()
        && (memory::origin(argument).def().is_some_and(is_chosen) || is_optional)
}

/// Where an argument is there.
pub(super) fn if_present(b: Builder, argument: Value) -> Builder {
    match may_be_absent(argument) {
        true => b.when(
            b.op::<fir::IsPresent>()
                .val(argument)
                .result(Type::integer(1)),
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

/// The Fortran variable or expression that a descriptor describes.
pub(super) fn argument(mut value: Value) -> Value {
    while let Some(op) = value.def() {
        match op.view() {
            Is::FirConvert(op) => value = op.value(),
            Is::FirEmbox(op) => value = op.memref(),
            Is::HlfirAssociate(op) => {
                let copy = op
                    .source()
                    .def_as::<hlfir::AsExpr>()
                    .filter(|copy| copy.var().ty().loaded().is_some_and(Type::is_trivial));
                return copy.map_or(op.source(), |copy| copy.var());
            }
            Is::HlfirDeclare(_) => return op.result(),
            _ => break,
        }
    }
    value
}

/// Erases the storage that expressions were given only to be arguments of an erased call.
pub(super) fn dissolve(arguments: &[Value]) {
    for &argument in arguments {
        let mut value = argument;
        while let Some(op) = value.def().filter(|op| op.is_dead())
            && let [source, ..] = op.operands()[..]
        {
            value = source;
            op.erase();
        }
        if let Some(associate) = value.def_as::<hlfir::Associate>() {
            let users = associate.result_users();
            if users.iter().all(|user| user.is(hlfir::EndAssociate)) {
                users.into_iter().for_each(Op::erase);
                associate.erase();
            }
        }
    }
}

/// The `hlfir.as_expr` of the array that a call allocates in its first argument.
pub(super) fn result_of(call: Op) -> Option<Op> {
    let [descriptor] = call.arguments().map(memory::origin);
    let is_it = |op: hlfir::AsExpr| memory::origin(op.var()) == descriptor;
    call.later().find(|op| op.cast().is_some_and(is_it))
}
