//! Gives mapped variables their distributed storage, and checks that nothing uses the old.
//!
//! A mapped variable keeps its declaration, with a null address, so that inquiries about its shape
//! still work.

use super::placement::Placement;
use super::view::{View, Views};
use crate::analysis::calls::RUNTIME;
use crate::analysis::mapping::{Mapping, mapping_of};
use crate::analysis::memory;
use crate::analysis::section::Range;
use crate::ir::{Builder, Diagnostic, Form, Op, Result, Type, Value};
use crate::passes::build;

/// Allocates storage for a mapped variable.
pub(super) fn allocate(b: Builder, declare: Op, placement: &Placement) -> Result<Value> {
    let (ty, name) = (declare.result().ty().element(), &placement.name);
    let refusal = if declare.operand(0).ty().form() == Form::Pointer {
        Some("is in an EQUIVALENCE")
    } else if ty.bytes(declare.module()).is_none() {
        Some("has elements whose size is not a constant")
    } else {
        ty.holds_addresses()
            .then_some("has pointer or allocatable components")
    };
    if let Some(reason) = refusal {
        return Err(placement
            .location
            .error(format!("'{name}' {reason}, so it cannot be mapped")));
    }
    let b = b.located(placement.location);
    Ok(build::allocate(
        b,
        placement.build(b),
        ty.mapped(placement.bounds.len()),
    ))
}

/// A declaration without memory, which can stand for a mapped array.
pub(super) fn stand_in(b: Builder, ty: Type, bounds: &[Range]) -> Op {
    let nowhere = b
        .op("fir.zero_bits")
        .value(ty.sequence(&vec![None; bounds.len()]).reference());
    let length = ty.as_character().and_then(|(_, n)| n).map(|n| b.index(n));
    let variable = b.declare(nowhere, ".tmp.ccopt", &build::extents(b, bounds), length);
    variable.def().expect("it was just built")
}

/// The elements of a variable as they are now, which may have been declared in another procedure
/// if it is static.
pub(super) fn contents(b: Builder, declare: Op) -> Value {
    let function = |op: Op| op.enclosing("func.func").unwrap_or(op);
    let is_here = function(declare) == function(b.block().parent());
    loaded(
        b,
        if is_here {
            declare.result()
        } else {
            build::rebuild(b, declare.result())
        },
    )
}

/// What an allocatable variable holds, or any other itself.
pub(super) fn loaded(b: Builder, variable: Value) -> Value {
    match variable.ty().loaded() {
        Some(ty) if ty.form() == Form::Box => b.load(variable),
        _ => variable,
    }
}

/// Makes a declaration stand for a mapped array.
pub(super) fn bind(views: &mut Views, declare: Op, array: Value) {
    let mapping = mapping_of(array).and_then(Mapping::of);
    let whole = View::whole(array, mapping.expect("the array was allocated here").bounds);
    let bounds = build::bounds(Builder::after(declare), declare.result());
    views.bind(declare, View { bounds, ..whole });
}

pub(super) fn refusal(user: Op, variable: Op) -> Diagnostic {
    let what = match variable.is("hlfir.declare") {
        true => format!(
            "'{}' of {}",
            memory::name(variable.result()),
            variable.location().label()
        ),
        false => "this expression".to_owned(),
    };
    user.error(format!("{what} is mapped, and cannot be {}", purpose(user)))
}

/// Takes a lowered variable's memory away, if all that is left of its uses are inquiries.
pub(super) fn retire(op: Op) -> Result<()> {
    let uses = op
        .results()
        .into_iter()
        .take(if op.is("hlfir.declare") { 1 } else { 2 });
    let mut users = uses.flat_map(memory::terminal_uses).map(|(user, _)| user);
    // The host's list of its variables does no harm once no call takes it.
    let is_idle = |op: Op| {
        let list = op
            .is("fir.store")
            .then(|| memory::captured_at(op.operand(1)))
            .flatten();
        list.is_some_and(|(list, _)| list.users().iter().all(|user| user.is("fir.coordinate_of")))
    };
    if let Some(user) = users.find(|&user| !is_inquiry(user) && !is_idle(user)) {
        return Err(refusal(user, op));
    }
    let b = Builder::before(op);
    if op.is("hlfir.associate") {
        let address = b.op("fir.zero_bits").value(op.results()[1].ty());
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
    } else if !op.has(memory::OWN_ATTRIBUTE) {
        let nowhere = b.op("fir.zero_bits").value(op.operand(0).ty());
        op.set_operand(0, nowhere);
    }
    Ok(())
}

pub(super) fn is_inquiry(op: Op) -> bool {
    let entry = op.callee().and_then(|name| name.strip_prefix(RUNTIME));
    matches!(
        op.name(),
        "fir.box_dims" | "fir.box_elesize" | "fir.box_rank" | "fir.is_present"
    ) || matches!(
        entry,
        Some("Size" | "SizeDim" | "Shape" | "Lbound" | "LboundDim" | "Ubound")
    )
}

/// How an op uses an array, in the user's terms.
pub(super) fn purpose(op: Op) -> String {
    // An elemental is only a step on the way.
    if let Some(elemental) = op
        .enclosing("hlfir.elemental")
        .or(Some(op).filter(|op| op.is("hlfir.associate") || op.is("hlfir.as_expr")))
    {
        let is_use = |user: &Op| {
            !matches!(
                user.name(),
                "hlfir.destroy" | "hlfir.end_associate" | "hlfir.shape_of"
            )
        };
        let users = memory::terminal_uses(elemental.result())
            .into_iter()
            .map(|(user, _)| user);
        if let Some(user) = users.into_iter().find(is_use) {
            return purpose(user);
        }
    }
    let user_name = |name: &str| {
        name.rsplit(char::is_uppercase)
            .next()
            .unwrap_or(name)
            .to_owned()
    };
    match (op.callee(), op.name().strip_prefix("hlfir.")) {
        (Some(name), _) if name.starts_with("_FortranAio") => {
            "used in this I/O statement".to_owned()
        }
        (Some(name), _) if name.contains("ArrayConstructor") => {
            "used in an array constructor".to_owned()
        }
        (Some(name), _) => match name.strip_prefix(RUNTIME) {
            Some(entry) => format!("an argument of {}", entry.to_uppercase()),
            None => format!("passed to '{}'", user_name(name)),
        },
        (None, Some(intrinsic)) => format!("an argument of {}", intrinsic.to_uppercase()),
        (None, None) if memory::is_capture(op) => {
            "shared with an internal procedure that is recursive or an argument".to_owned()
        }
        (None, None) if op.is("fir.store") => {
            "the target of a pointer, or in a NAMELIST".to_owned()
        }
        (None, None) => "used in this way".to_owned(),
    }
}
