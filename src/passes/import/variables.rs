//! Declarations that stand for mapped arrays, and the check that nothing uses their old storage.
//!
//! A mapped variable keeps its declaration, with a null address, so that inquiries about its shape
//! still work.

use crate::analysis::memory;
use crate::analysis::memory::calls::{entry_name, io_step};
use crate::analysis::section::Range;
use crate::analysis::symbol::Symbol;
use crate::ir::{Builder, Dialect, Form, Op, Result, Trait, Type, Value, fir, hlfir, hpf};
use crate::passes::build;

/// Puts off the default initialisation of a variable until its directive has given it storage.
pub(super) fn initialise_at(directive: Op, declare: hlfir::Declare) {
    for (user, _) in memory::terminal_uses(declare.result()) {
        if entry_name(user) == Some("Initialize")
            && user.block() == directive.block()
            && user.is_before(directive)
        {
            Builder::before(directive).take(user);
        }
    }
}

/// A declaration without memory, which can stand for a mapped array.
pub(super) fn stand_in(b: Builder, ty: Type, bounds: &[Range]) -> hlfir::Declare {
    let nowhere = b.zero(ty.sequence(&vec![None; bounds.len()]).reference());
    let length = ty.as_character().and_then(|(_, n)| n).map(|n| b.index(n));
    let variable = b.declare(nowhere, ".tmp.ccopt", &build::extents(b, bounds), length);
    variable.def_as().expect("it was just built")
}

/// The elements of a variable as they are now, which may have been declared in another procedure
/// if it is static.
pub(super) fn contents(b: Builder, declare: hlfir::Declare) -> Value {
    let function = |op: Op| op.function().unwrap_or(op);
    let is_here = function(*declare) == function(b.block().parent());
    match is_here {
        true => loaded(b, declare.result()),
        false => loaded(b, build::rebuild(b, declare.result())),
    }
}

/// What an allocatable variable holds, or any other itself.
pub(super) fn loaded(b: Builder, variable: Value) -> Value {
    match variable.ty().loaded() {
        Some(ty) if ty.form() == Form::Box => b.load(variable),
        _ => variable,
    }
}

/// Takes a lowered variable's memory away, if all that is left of its uses are inquiries.
pub(super) fn retire(op: Op) -> Result<()> {
    let uses = op
        .results()
        .into_iter()
        .take(if op.is(hlfir::Declare) { 1 } else { 2 });
    let mut users = uses.flat_map(memory::terminal_uses).map(|(user, _)| user);
    // The host's list of its variables does no harm once no call takes it.
    let is_idle = |op: Op| {
        let list = op
            .cast::<fir::Store>()
            .and_then(|op| memory::captured_at(op.memref()));
        list.is_some_and(|(list, _)| list.users().all(|user| user.is(fir::CoordinateOf)))
    };
    if let Some(user) = users.find(|&user| !is_inquiry(user) && !is_idle(user)) {
        return Err(user.error(format!("it is {}; use a copy of it there", purpose(user))));
    }
    let b = Builder::before(op);
    if let Some(associate) = op.cast::<hlfir::Associate>() {
        let address = b.zero(associate.original_base().ty());
        let (variable, ty) = (op.result(), op.result().ty());
        let length = ty.element().as_character().map(|_| b.length(variable));
        let declared = b.declare(address, ".tmp.ccopt", &b.extents(variable), length);
        let described = if ty.form() == Form::Box {
            b.boxed(declared)
        } else {
            b.address(declared)
        };
        op.replace_with(&[b.convert(described, ty), address]);
    } else if op.result_users().is_empty() {
        op.erase();
    } else if !op.has(hpf::OWN) {
        let memory = op.to::<hlfir::Declare>().memref_use();
        memory.set(b.zero(memory.value().ty()));
    }
    Ok(())
}

/// Whether an op asks only about the shape or the type of an array.
pub(super) fn is_inquiry(op: Op) -> bool {
    matches!(
        op.code(),
        fir::BoxDims
            | fir::BoxElesize
            | fir::BoxRank
            | fir::IsPresent
            | fir::IsContiguousBox
            | fir::BoxTotalElements
            | fir::IsAssumedSize
    ) || matches!(
        entry_name(op),
        Some(
            "Size"
                | "SizeDim"
                | "Shape"
                | "Lbound"
                | "LboundDim"
                | "Ubound"
                | "IsContiguous"
                | "IsContiguousUpTo"
                | "IsAssumedSize"
                | "AllocatableApplyMold"
                | "PointerApplyMold"
                | "SameTypeAs"
                | "ExtendsTypeOf"
        )
    )
}

/// How an op uses an array, in the user's terms.
pub(super) fn purpose(op: Op) -> String {
    // An elemental is only a step on the way.
    if let Some(elemental) = op
        .enclosing::<hlfir::Elemental>()
        .map(Op::from)
        .or(Some(op).filter(|op| op.is(hlfir::Associate) || op.is(hlfir::AsExpr)))
    {
        let is_use = |user: &Op| {
            !matches!(
                user.code(),
                hlfir::Destroy | hlfir::EndAssociate | hlfir::ShapeOf
            )
        };
        let users = memory::terminal_uses(elemental.result())
            .into_iter()
            .map(|(user, _)| user);
        if let Some(user) = users.into_iter().find(is_use) {
            return purpose(user);
        }
    }
    match (
        op.callee(),
        (op.dialect() == Dialect::Hlfir).then(|| op.mnemonic()),
    ) {
        _ if io_step(op).is_some() => "used in this I/O statement".to_owned(),
        (Some(name), _) => match entry_name(op) {
            Some(entry) if entry.contains("ArrayConstructor") => {
                "used in an array constructor".to_owned()
            }
            Some(entry) => format!("an argument of {}", entry.to_uppercase()),
            None => format!("passed to '{}'", Symbol::of(name).name),
        },
        (None, Some(intrinsic)) => format!("an argument of {}", intrinsic.to_uppercase()),
        (None, None) if memory::is_capture(op) => {
            "shared with an internal procedure that is recursive or an argument".to_owned()
        }
        (None, None) if memory::is_call(op) => {
            "passed to a procedure that is chosen at run time".to_owned()
        }
        (None, None) => "used in a way that has no parallel form".to_owned(),
    }
}

/// An argument of that type, for a procedure that does not use it.
pub(super) fn unused(b: Builder, ty: Type) -> Value {
    match ty.form() {
        Form::Box => b.op::<fir::Absent>().result(ty),
        _ => b.op::<fir::Undefined>().result(ty),
    }
}

/// A variable, as an argument of that type.
pub(super) fn pass(b: Builder, variable: Value, ty: Type) -> Value {
    match ty.form() {
        _ if variable.ty() == ty => variable,
        Form::Box if ty.has(Trait::Polymorphic) && ty.rank() == variable.ty().rank() => {
            b.op::<fir::Rebox>().box_(b.boxed(variable)).result(ty)
        }
        Form::Box => b.convert(b.boxed(variable), ty),
        Form::BoxChar => {
            let address = b.convert(b.address(variable), ty.element().reference());
            let draft = b.op::<fir::Emboxchar>().memref(address);
            draft.len(b.length(variable)).result(ty)
        }
        _ => b.convert(b.address(variable), ty),
    }
}
