//! ON HOME: leaves a marked load of the element where its subscripts have their values.

use super::mapped;
use crate::ir::{Builder, Form, Op, Type, Value, fir, hlfir, hpf};
use crate::passes::build;

pub(super) fn mark(directive: hpf::DirectiveOnHome) {
    let Some(home) =
        crate::analysis::memory::variable_behind(directive.element()).def_as::<hlfir::Designate>()
    else {
        return;
    };
    let (array, indices) = (home.memref(), home.indices());
    let ty = array.ty().element();
    if !mapped::reaches(array) || home.component().is_some() || ty.bytes(home.module()).is_none() {
        return;
    }
    let mut variables = Vec::new();
    indices
        .iter()
        .for_each(|&index| loaded(index, &mut variables));
    // As a clause of INDEPENDENT, it stands before the loops that set its subscripts.
    let sets = |op: fir::DoLoop| {
        let mut stores = op.body().all::<fir::Store>();
        stores.find(|op| variables.contains(&op.memref()))
    };
    let is_inside = directive
        .ancestors()
        .filter_map(Op::cast)
        .filter_map(sets)
        .count();
    let setters = directive.to::<hpf::Directive>().loops().filter_map(sets);
    let setter = setters
        .take(variables.len() - is_inside.min(variables.len()))
        .last();
    let b = Builder::after(setter.map_or(*directive, Op::from)).located(directive.location());

    let mut given = indices.iter();
    let mut index = |is_triplet: bool| match given.nth(2 * usize::from(is_triplet)) {
        Some(&index) if !is_triplet => again(b, index),
        // A home is one element, so a triplet can only stand in a dimension that is not distributed.
        _ => b.op::<fir::Undefined>().result(Type::index()),
    };
    let indices: Vec<_> = home.is_triplet().into_iter().map(&mut index).collect();
    let lengths = Vec::from_iter(ty.as_character().and_then(|(_, n)| n).map(|n| b.index(n)));
    let element = (b.op::<hlfir::Designate>())
        .memref(again(b, array))
        .indices(&indices)
        .typeparams(&lengths)
        .is_triplet(&vec![false; indices.len()])
        .result(ty.reference());
    b.load(element)
        .def()
        .inspect(|load| load.mark(hpf::ON_HOME));
}

/// The op that computes a value from variables, if it can be built again elsewhere.
fn step(value: Value) -> Option<Op> {
    let op = value
        .def()
        .filter(|op| op.results().len() == 1 && op.regions().is_empty())?;
    let is_step = op.is(fir::Load)
        || op.is(hlfir::NoReassoc)
        || op.is_effect_free() && value.ty().form() != Form::Box;
    is_step.then_some(op)
}

/// Collects the variables from which a value is computed.
fn loaded(value: Value, variables: &mut Vec<Value>) {
    if let Some(op) = step(value) {
        if let Some(load) = op.cast::<fir::Load>()
            && !variables.contains(&load.memref())
        {
            variables.push(load.memref());
        }
        op.operands()
            .into_iter()
            .for_each(|operand| loaded(operand, variables));
    }
}

/// Computes a value from what its variables hold here.
fn again(b: Builder, value: Value) -> Value {
    let Some(op) = step(value) else { return value };
    let operands = op.operands().into_iter().map(|v| again(b, v)).collect();
    build::copy_with(b, op, operands).result()
}
