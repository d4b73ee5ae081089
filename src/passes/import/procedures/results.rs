//! Puts the array that a copied function returns where its statement needs it.

use crate::analysis::memory::{self, variable_behind};
use crate::analysis::poly::Poly;
use crate::ir::{Builder, Flag, Op, Value, hlfir, hpf};
use crate::passes::directives;
use crate::passes::import::mapped;

/// The mapped array of the result's rank that the statement of a call assigns or, failing that,
/// that the call takes. It is a whole variable, and is there before the call.
pub(super) fn partner(call: Op) -> Option<hlfir::Declare> {
    let rank = call.results().pop()?.ty().rank();
    let statement = call.parent().filter(|op| op.is(hlfir::EvalInMem))?;
    let assignment = statement.later().find_map(Op::cast::<hlfir::Assign>);
    // An assignment may yet have to allocate its array.
    let assigned = assignment.filter(|op| !op.realloc()).map(|op| op.lhs());
    let fits = |array: Value| {
        let declare = directives::whole_variable(variable_behind(array))?;
        let variable = declare.result();
        let is_there = variable.dominates(statement) && !memory::is_assumed_size(variable);
        (variable.ty().rank() == rank && mapped::reaches(variable) && is_there).then_some(declare)
    };
    assigned.into_iter().chain(call.operands()).find_map(fits)
}

/// Aligns the result with its partner, unless a directive maps it already.
pub(super) fn align(result: Op, partner: hlfir::Declare) {
    let Some(result) = result.cast::<hlfir::Declare>() else {
        return;
    };
    let (variable, ty) = (result.result(), result.result().ty());
    let flags = [Flag::Allocatable, Flag::Pointer, Flag::Target];
    if result.has(hpf::MAPPED)
        || mapped::is_replicated(result)
        || !ty.element().is_trivial()
        || memory::declared_with(variable, &flags)
    {
        return;
    }
    result.set(hpf::MAPPED, result.uniq_name());
    let along = Vec::from_iter((0..ty.rank()).map(|at| Some(Poly::variable(at))));
    let (b, all) = (Builder::after(result), Vec::from_iter(0..ty.rank() as i64));
    let draft = directives::align(b, memory::name(variable), ty.rank(), &along);
    let draft = draft.variable(variable).triplets(&all[..]).open(&all[..]);
    let target = partner.result();
    draft
        .target(target)
        .target_name(memory::name(target))
        .build();
}
