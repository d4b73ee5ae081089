//! ON HOME: leaves a marked load of the element where its subscripts have their values.

use super::census::Census;
use super::markers::Directive;
use crate::analysis::nest::ON_HOME;
use crate::ir::{Attr, Builder, Form, Op, Result, Type, Value};
use ccopt_directives::Arg;

pub(super) fn mark(directive: &Directive, element: Arg, census: &Census) -> Result<()> {
    let argument = super::wrappers::variable_behind(directive.argument(element)?);
    let Some(home) = argument.def_named("hlfir.designate") else {
        return Ok(());
    };
    let (array, lists) = (home.operand(0), home.segments());
    let ty = array.ty().element();
    if !census.reaches(array) || home.has("component") || ty.bytes(home.module()).is_none() {
        return Ok(());
    }
    let mut variables = Vec::new();
    lists[2]
        .iter()
        .for_each(|&index| loaded(index, &mut variables));
    // As a clause of INDEPENDENT, it stands before the loops that set its subscripts.
    let sets = |op: Op| {
        op.body()
            .ops()
            .into_iter()
            .find(|op| op.is("fir.store") && variables.contains(&op.operand(1)))
    };
    let is_inside = directive
        .call
        .ancestors()
        .filter(|op| op.is("fir.do_loop"))
        .filter_map(sets)
        .count();
    let inner = |op: &Op| op.body().ops().into_iter().find(|op| op.is("fir.do_loop"));
    let loops = std::iter::successors(directive.next_loop(), inner);
    let setter = loops
        .filter_map(sets)
        .take(variables.len() - is_inside.min(variables.len()))
        .last();
    let b = Builder::after(setter.unwrap_or(directive.call)).located(directive.call.location());

    let mut given = lists[2].iter();
    let mut index = |is_triplet: i64| match given.nth(2 * is_triplet as usize) {
        Some(&index) if is_triplet == 0 => again(b, index),
        // A home is one element, so a triplet can only stand in a dimension that is not distributed.
        _ => b.op("fir.undefined").value(Type::index()),
    };
    let indices: Vec<_> = home
        .integers("is_triplet")
        .into_iter()
        .map(&mut index)
        .collect();
    let lengths = Vec::from_iter(ty.as_character().and_then(|(_, n)| n).map(|n| b.index(n)));
    let element = (b.op("hlfir.designate"))
        .segments(&[&[again(b, array)], &[], &indices, &[], &[], &lengths])
        .attr("is_triplet", Attr::booleans(&vec![false; indices.len()]))
        .value(ty.reference());
    b.load(element)
        .def()
        .inspect(|load| load.set_attr(ON_HOME, Attr::unit()));
    Ok(())
}

/// The op that computes a value from variables, if it can be built again elsewhere.
fn step(value: Value) -> Option<Op> {
    let op = value
        .def()
        .filter(|op| op.results().len() == 1 && op.regions().is_empty())?;
    let is_step = op.is("fir.load")
        || op.is("hlfir.no_reassoc")
        || op.is_effect_free() && value.ty().form() != Form::Box;
    is_step.then_some(op)
}

/// Collects the variables from which a value is computed.
fn loaded(value: Value, variables: &mut Vec<Value>) {
    if let Some(op) = step(value) {
        if op.is("fir.load") && !variables.contains(&op.operand(0)) {
            variables.push(op.operand(0));
        }
        op.operands()
            .into_iter()
            .for_each(|operand| loaded(operand, variables));
    }
}

/// Computes a value from what its variables hold here.
fn again(b: Builder, value: Value) -> Value {
    let Some(op) = step(value) else { return value };
    let operands: Vec<_> = op.operands().into_iter().map(|v| again(b, v)).collect();
    let copy = b.copy(op);
    (0..)
        .zip(operands)
        .for_each(|(position, operand)| copy.set_operand(position, operand));
    copy.result()
}
