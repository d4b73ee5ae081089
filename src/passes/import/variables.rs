//! Gives mapped variables their distributed storage, and checks that nothing uses the old.
//!
//! A mapped variable keeps its declaration, with a null address, so that inquiries about its shape
//! still work.

use super::placement::Placement;
use super::statics;
use super::view::{View, Views};
use crate::analysis::calls::RUNTIME;
use crate::analysis::mapping::Mapping;
use crate::analysis::memory;
use crate::ir::{Attr, Builder, Form, Op, Result, Value};
use crate::passes::build;

/// Allocates a mapped variable at `b`, for as long as it lives.
pub(super) fn allocate(b: Builder, declare: Op, placement: &Placement) -> Result<Value> {
    let (variable, name) = (declare.result(), &placement.name);
    let ty = variable.ty().element();
    let refusal = if declare.operand(0).ty().form() == Form::Pointer {
        Some("is in an EQUIVALENCE")
    } else if ty.bytes(declare.module()).is_none() {
        Some("has elements whose size is not a constant")
    } else if ty.holds_addresses() {
        Some("has pointer or allocatable components")
    } else if memory::origin(variable).def().is_none() {
        Some("is a dummy argument")
    } else {
        None
    };
    if let Some(reason) = refusal {
        return Err(placement
            .location
            .error(format!("'{name}' {reason}, so it cannot be mapped")));
    }
    let b = b.located(placement.location);
    let array = build::allocate(b, placement.build(b), ty.mapped(placement.bounds.len()));
    let (op, function) = (
        array.def().expect("it was just built"),
        declare.enclosing("func.func"),
    );
    match statics::key(declare) {
        Some(key) => op.set_attr("key", Attr::string(&key)),
        None => {
            op.set_attr("zeroed", Attr::unit());
            let returns = function
                .into_iter()
                .flat_map(|function| function.find("func.return"));
            returns
                .filter(|&end| array.dominates(end))
                .for_each(|end| build::free(Builder::before(end), array));
        }
    }
    Ok(array)
}

/// Makes a declaration stand for a mapped array.
pub(super) fn bind(views: &mut Views, declare: Op, array: Value) {
    let mapping = array.def().and_then(|op| Mapping::of(op.operand(0)));
    let whole = View::whole(array, mapping.expect("the array was allocated here").bounds);
    let bounds = build::bounds(Builder::after(declare), declare.result());
    views.bind(declare, View { bounds, ..whole });
}

/// Lets a loop work on an ordinary copy of a mapped array, which is NEW or a REDUCTION in it.
pub(super) fn replicate_in(op: Op, declare: Op, keeps_value: bool) {
    if !declare.result_users().iter().any(|&user| op.contains(user)) {
        return;
    }
    let (b, variable) = (Builder::before(op), declare.result());
    let copy = build::plain_array(
        b,
        variable.ty().element(),
        &build::bounds(b, variable),
        None,
    );
    if let (Some(op), Some(name)) = (copy.def(), declare.attr("uniq_name")) {
        op.set_attr("uniq_name", name);
    }
    let address = declare.results()[1];
    address.replace_in(op, b.convert(b.address(copy), address.ty()));
    let is_box = variable.ty().form() == Form::Box;
    variable.replace_in(
        op,
        b.convert(if is_box { copy } else { b.address(copy) }, variable.ty()),
    );
    let after = Builder::after(op);
    if keeps_value {
        b.assign(variable, copy);
        after.assign(copy, variable);
    }
    build::release(after, copy);
}

/// Takes a lowered variable's memory away, if all that is left of its uses are inquiries.
pub(super) fn retire(op: Op, name: &str) -> Result<()> {
    let uses = op
        .results()
        .into_iter()
        .take(if op.is("hlfir.declare") { 1 } else { 2 });
    for (user, _) in uses.flat_map(memory::terminal_uses) {
        if !is_inquiry(user) {
            return Err(user.error(format!("{name} is mapped, and cannot be {}", purpose(user))));
        }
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
    } else {
        let nowhere = b.op("fir.zero_bits").value(op.operand(0).ty());
        op.set_operand(0, nowhere);
    }
    Ok(())
}

fn is_inquiry(op: Op) -> bool {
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
fn purpose(op: Op) -> String {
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
        (None, None) => "used in this way".to_owned(),
    }
}
