//! The bounds in an array descriptor that was made in sight.

use crate::ir::{Form, Is, Op, Value, fir, hlfir};

/// A bound: a constant, or a value of the program.
#[derive(Clone, Copy)]
pub(super) enum Bound {
    Constant(i64),
    Value(Value),
}

/// What a result of a `fir.box_dims` is, if the descriptor's history tells.
pub(super) fn answer(inquiry: fir::BoxDims, result: Value) -> Option<Bound> {
    let dimension = usize::try_from(inquiry.dim().constant()?).ok()?;
    match inquiry
        .results()
        .iter()
        .position(|&other| other == result)?
    {
        0 => lower(inquiry.val(), dimension),
        1 => extent(inquiry.val(), dimension),
        _ => None,
    }
}

/// The op that made a descriptor from all of another array, or from a section.
fn maker(array: Value) -> Option<fir::Described> {
    let op = array.def()?;
    if matches!(op.code(), fir::Convert | hlfir::CopyIn) {
        let source = op.to::<fir::Derivation>().source();
        return maker(Some(source).filter(|source| source.ty().form() == Form::Box)?);
    }
    op.cast::<fir::Described>()
        .filter(|op| op.slice().is_none())
}

fn lower(array: Value, dimension: usize) -> Option<Bound> {
    let op = maker(array).filter(|op| {
        !op.is(hlfir::Declare) || op.result() == array || op.source().ty().form() != Form::Box
    })?;
    match op.shape()?.def()?.view() {
        Is::FirShift(shape) => shape.origins().get(dimension).copied().map(Bound::Value),
        Is::FirShapeShift(shape) => shape.pairs().get(2 * dimension).copied().map(Bound::Value),
        Is::FirShape(_) => Some(Bound::Constant(1)),
        _ => None,
    }
}

fn extent(array: Value, dimension: usize) -> Option<Bound> {
    if let Some(extent) = *array.ty().extents().get(dimension)? {
        return Some(Bound::Constant(extent));
    }
    let op = maker(array)?;
    match op.shape().and_then(Value::def).map(Op::view) {
        Some(Is::FirShape(shape)) => Some(Bound::Value(shape.extents()[dimension])),
        Some(Is::FirShapeShift(shape)) => Some(Bound::Value(shape.pairs()[2 * dimension + 1])),
        _ if op.is(hlfir::Designate) || op.is(hlfir::Associate) => None,
        _ => extent(op.source(), dimension),
    }
}
