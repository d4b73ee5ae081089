//! What the marks of `--find-mapped` say of a variable.

use crate::analysis::memory;
use crate::ir::{Form, Op, Value, hlfir, hpf};

/// Whether any variable has a mapping directive.
pub(super) fn is_marked_in(module: Op) -> bool {
    module.all::<hlfir::Declare>().any(|op| op.has(hpf::MAPPED))
}

/// Removes the marks that no pass needs once statements are lowered.
pub(super) fn unmark(op: Op) {
    op.remove(hpf::REMAPPED);
    op.remove(hpf::ALLOCATED);
    op.remove(hpf::REPLICATED);
    op.remove(hpf::GIVEN);
    op.remove(hpf::HOLLOW);
    op.remove(hpf::INSTANCE);
    op.remove(hpf::MAPPED);
    if op.is(hlfir::Declare) {
        op.remove(hpf::FAMILY);
    }
}

/// Whether a function has mapped arrays, once their storage is bound.
pub(super) fn is_in(function: Op) -> bool {
    (function.walk().iter())
        .any(|op| matches!(op.code(), hpf::Allocate | hpf::Bind | hpf::Attached))
}

pub(super) fn functions(module: Op) -> impl Iterator<Item = Op> {
    module.functions().filter(|&op| is_in(op))
}

pub(super) fn maps(declare: hlfir::Declare) -> bool {
    declare.has(hpf::MAPPED)
        && !declare.has(hpf::PLAIN)
        && !is_replicated(declare)
        && declare.result().ty().rank() > 0
}

/// Whether a variable stays in ordinary memory, whatever its directives say.
pub(super) fn is_replicated(declare: hlfir::Declare) -> bool {
    declare.has(hpf::REPLICATED)
}

pub(super) fn remaps(declare: hlfir::Declare) -> bool {
    declare.has(hpf::REMAPPED)
}

/// Whether a variable is a descriptor that leads to a mapped array by the address that it holds.
pub(super) fn is_attached(declare: hlfir::Declare) -> bool {
    declare.has(hpf::FAMILY) && maps(declare) && declare.result().ty().is_descriptor()
}

/// The variable whose descriptor, or whose elements, an address lies in. It may be a component.
pub(super) fn holder(address: Value) -> Option<hlfir::Declare> {
    let component = memory::steps(address).find(|op| op.has(hpf::COMPONENT));
    component.or(memory::root(address).def())?.cast()
}

/// Whether a variable lies in an array that its procedure is given by its handle.
pub(super) fn is_given(variable: Value) -> bool {
    memory::root(variable)
        .def()
        .is_some_and(|op| op.has(hpf::GIVEN))
}

/// Whether anything but a directive uses a variable.
pub(super) fn is_used(declare: hlfir::Declare) -> bool {
    let uses = memory::terminal_uses(declare.result());
    uses.iter().any(|&(user, _)| !memory::is_declarative(user))
}

/// Whether an array lies in a mapped variable, or is computed from one.
pub(super) fn reaches(array: Value) -> bool {
    let Some(op) = array.def() else { return false };
    if op.cast().is_some_and(maps) || op.has(hpf::GIVEN) {
        return true;
    }
    let any_operand = |op: Op| {
        let mut operands = op.walk().flat_map(Op::operands);
        operands.any(|value| {
            value != array && value.ty().rank() > 0 && !value.is_defined_in(op) && reaches(value)
        })
    };
    match memory::derived_from(op) {
        Some(from) => reaches(from),
        None => {
            (op.is(hlfir::Associate) || array.ty().form() == Form::Expression) && any_operand(op)
        }
    }
}
