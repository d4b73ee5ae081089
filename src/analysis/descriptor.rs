//! The bounds in an array descriptor that was made in sight.

use crate::ir::{Form, Op, Value};

/// A bound: a constant, or a value of the program.
#[derive(Clone, Copy)]
pub(super) enum Bound {
    Constant(i64),
    Value(Value),
}

/// What a result of a `fir.box_dims` is, if the descriptor's history tells.
pub(super) fn answer(inquiry: Op, result: Value) -> Option<Bound> {
    let dimension = usize::try_from(inquiry.operand(1).constant()?).ok()?;
    match inquiry
        .results()
        .iter()
        .position(|&other| other == result)?
    {
        0 => lower(inquiry.operand(0), dimension),
        1 => extent(inquiry.operand(0), dimension),
        _ => None,
    }
}

/// The `fir.shape`, `fir.shape_shift` or `fir.shift` with which an op describes its result.
fn shape(op: Op) -> Option<Op> {
    let operands = match op.name() {
        "hlfir.designate" => op.segments().swap_remove(4),
        _ => op.operands().split_off(1),
    };
    let mut ops = operands.into_iter().filter_map(Value::def);
    ops.find(|op| matches!(op.name(), "fir.shape" | "fir.shape_shift" | "fir.shift"))
}

/// The op that made a descriptor from all of another array, or from a section.
fn maker(array: Value) -> Option<Op> {
    let op = array.def()?;
    let is_sliced = op
        .operands()
        .iter()
        .any(|value| value.def_named("fir.slice").is_some());
    match op.name() {
        "fir.convert" | "hlfir.copy_in" if op.operand(0).ty().form() == Form::Box => {
            maker(op.operand(0))
        }
        "hlfir.declare" | "hlfir.designate" | "hlfir.associate" | "fir.embox" | "fir.rebox"
            if !is_sliced =>
        {
            Some(op)
        }
        _ => None,
    }
}

fn lower(array: Value, dimension: usize) -> Option<Bound> {
    let op = maker(array).filter(|op| {
        !op.is("hlfir.declare") || op.result() == array || op.operand(0).ty().form() != Form::Box
    })?;
    match shape(op) {
        Some(shape) if shape.is("fir.shift") => {
            shape.operands().get(dimension).copied().map(Bound::Value)
        }
        Some(shape) if shape.is("fir.shape_shift") => shape
            .operands()
            .get(2 * dimension)
            .copied()
            .map(Bound::Value),
        Some(_) => Some(Bound::Constant(1)),
        None => None,
    }
}

fn extent(array: Value, dimension: usize) -> Option<Bound> {
    if let Some(extent) = *array.ty().extents().get(dimension)? {
        return Some(Bound::Constant(extent));
    }
    let op = maker(array)?;
    match shape(op) {
        Some(shape) if shape.is("fir.shape") => Some(Bound::Value(shape.operand(dimension))),
        Some(shape) if shape.is("fir.shape_shift") => {
            Some(Bound::Value(shape.operand(2 * dimension + 1)))
        }
        _ if op.is("hlfir.designate") || op.is("hlfir.associate") => None,
        _ => extent(op.operand(0), dimension),
    }
}
