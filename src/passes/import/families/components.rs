//! Declares each use of an array component as a variable, until its storage is bound.
//!
//! One global stands for the component in all objects, and has its directives.

use crate::analysis::symbol::Symbol;
use crate::ir::{Builder, Flag, Op, Trait, hlfir, hpf};

const PREFIX: &str = "_QMccopt_type";

/// Whether an op picks an allocatable or pointer array of numbers or logicals.
pub(in crate::passes::import) fn is_array(pick: hlfir::Designate) -> bool {
    let ty = pick.result().ty();
    (pick.has_flag(Flag::Allocatable) || pick.has_flag(Flag::Pointer))
        && ty.is_descriptor()
        && ty.rank() > 0
        && ty.element().is_trivial()
        && !ty.has(Trait::Volatile)
}

/// The symbol of the global that stands for a component. Its name is `type%component`.
pub(in crate::passes::import) fn symbol(pick: hlfir::Designate) -> String {
    let record = pick
        .memref()
        .ty()
        .element()
        .record_name()
        .unwrap_or_default();
    let (scope, name) = (
        record.to_lowercase().replace('.', "_"),
        Symbol::of(record).name,
    );
    format!(
        "{PREFIX}{scope}E{}%{}",
        name.to_lowercase(),
        pick.component().unwrap_or_default()
    )
}

/// If a variable stands for a component, what it has in common with the others of that type.
pub(in crate::passes) fn owner(declare: hlfir::Declare) -> Option<&'static str> {
    Some(declare.uniq_name().strip_prefix(PREFIX)?.split_once('%')?.0)
}

pub(in crate::passes) fn declare_all(module: Op) {
    for pick in module.functions().flat_map(Op::all::<hlfir::Designate>) {
        if is_array(pick) {
            declare(pick);
        }
    }
}

fn declare(pick: hlfir::Designate) {
    let (symbol, uses) = (symbol(pick), pick.result().uses());
    let draft = Builder::after(pick)
        .op::<hlfir::Declare>()
        .memref(pick.result());
    let declare = (draft.uniq_name(&symbol).fortran_attrs(pick.fortran_attrs()))
        .with(hpf::COMPONENT, Some(&symbol))
        .results(&[pick.result().ty(); 2])
        .build();
    uses.into_iter().for_each(|at| at.set(declare.result()));
}

/// Declares the component that `model` stands for, in the object of another component.
pub(in crate::passes::import) fn sibling(
    b: Builder,
    own: hlfir::Declare,
    model: hlfir::Declare,
) -> Option<hlfir::Declare> {
    let pick = own
        .memref()
        .def_as::<hlfir::Designate>()
        .filter(|_| owner(own).is_some() && owner(own) == owner(model))?;
    let (_, name) = model.uniq_name().split_once('%')?;
    let draft = b
        .like(pick)
        .component(name)
        .fortran_attrs(model.fortran_attrs());
    let draft = b.like(model).memref(draft.result(model.result().ty()));
    Some(draft.with(hpf::COMPONENT, Some(model.uniq_name())).build())
}

/// Takes some of those declarations out again.
pub(in crate::passes) fn undeclare(module: Op, goes: impl Fn(hlfir::Declare) -> bool) {
    for declare in module.all::<hlfir::Declare>() {
        if declare.has(hpf::COMPONENT) && goes(declare) {
            declare.replace_with(&[declare.memref(); 2]);
        }
    }
}
