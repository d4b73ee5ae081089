//! Follows an object through a function, to its allocatable arrays and to the calls that take it.

use crate::analysis::memory::calls::entry_name;
use crate::analysis::symbol::Symbol;
use crate::ir::{Flag, Form, Is, Op, Trait, Type, Use, Value, arith, fir, hlfir};
use crate::passes::import::families::components;
use crate::passes::import::variables::is_inquiry;
use std::collections::HashMap;

/// The components that lead from an object to a part of it. Parent components are left out.
pub(super) type Path = Vec<&'static str>;

/// An object, or a component of one at any depth.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Part {
    pub path: Path,
    /// The type that declares each component of the path.
    pub owners: Vec<Type>,
    /// Its dynamic type, if that is known. As a parent component, it lacks those of the extension.
    exact: Option<Type>,
}

/// What a function does with a part of an object.
pub(super) enum Step {
    /// It picks an allocatable array.
    Array(hlfir::Designate),
    /// It passes the part to a procedure that has a body.
    Call(Use),
    /// It deallocates all the arrays of the part.
    Destroy(Op),
    /// It uses the part in any other way, which may involve its arrays.
    Whole,
}

/// The type that each type extends.
pub(super) struct Parents(HashMap<Type, Type>);

impl Parents {
    pub(super) fn of(module: Op) -> Self {
        let types = module.body().all::<fir::TypeInfo>();
        Self(
            types
                .filter_map(|op| Some((op.type_(), op.parent_type()?)))
                .collect(),
        )
    }

    fn is_picked_by(&self, op: hlfir::Designate) -> bool {
        let parent = self
            .0
            .get(&op.memref().ty().element())
            .and_then(|ty| ty.record_name());
        parent.is_some_and(|name| Some(Symbol::of(name).name) == op.component())
    }

    /// Whether one part lies in another.
    pub(super) fn holds(&self, outer: &Part, inner: &Part) -> bool {
        let declares = |ty: &Type, owner: &Type| {
            std::iter::successors(Some(*ty), |ty| self.0.get(ty).copied()).any(|ty| ty == *owner)
        };
        let mut both = outer.exact.iter().zip(inner.owners.get(outer.path.len()));
        inner.path.starts_with(&outer.path) && both.all(|(ty, owner)| declares(ty, owner))
    }

    /// The uses of `object`, which is that part, and those of its own parts.
    pub(super) fn steps(&self, object: Value, part: &Part) -> Vec<(Part, Step)> {
        let (mut found, mut pending) = (Vec::new(), vec![(object, part.clone())]);
        while let Some((value, mut part)) = pending.pop() {
            let ty = value.ty();
            if ty.element().form() == Form::Record && !ty.has(Trait::Polymorphic) {
                part.exact = Some(ty.element());
            }
            for at in value.uses() {
                let op = at.op;
                let step = match op.view() {
                    Is::HlfirDesignate(pick) if self.is_picked_by(pick) => None,
                    Is::HlfirDesignate(pick) if let Some(name) = pick.component() => {
                        let mut inner = Part {
                            exact: None,
                            ..part.clone()
                        };
                        inner.path.push(name);
                        inner.owners.push(ty.element());
                        if components::is_array(pick) && pick.has_flag(Flag::Allocatable) {
                            found.push((inner, Step::Array(pick)));
                        } else if is_object(pick.result().ty()) && pick.operands().len() == 1 {
                            pending.push((pick.result(), inner));
                        }
                        continue;
                    }
                    // A pointer may reach the arrays of a TARGET.
                    Is::HlfirDeclare(_)
                        if [
                            Flag::Target,
                            Flag::Pointer,
                            Flag::FortranVolatile,
                            Flag::Asynchronous,
                        ]
                        .iter()
                        .any(|&flag| op.has_flag(flag)) =>
                    {
                        Some(Step::Whole)
                    }
                    Is::HlfirDeclare(_)
                    | Is::FirLoad(_)
                    | Is::FirEmbox(_)
                    | Is::FirRebox(_)
                    | Is::FirBoxAddr(_)
                    | Is::FirConvert(_)
                        if op.result().ty().is_address() && op.result().ty().rank() == 0 =>
                    {
                        None
                    }
                    Is::FirCall(_)
                        if matches!(
                            entry_name(op),
                            Some(
                                "Destroy"
                                    | "AllocatableDeallocate"
                                    | "AllocatableDeallocatePolymorphic"
                            )
                        ) =>
                    {
                        Some(Step::Destroy(op))
                    }
                    Is::FirCall(_)
                        if op
                            .called()
                            .is_some_and(|callee| !callee.blocks().is_empty()) =>
                    {
                        Some(Step::Call(at))
                    }

                    // ALLOCATED compares its address with zero.
                    Is::FirConvert(_) if op.result().users().all(|user| user.is(arith::Cmpi)) => {
                        continue;
                    }
                    _ if is_inquiry(op)
                        || matches!(op.code(), fir::BoxTdesc | fir::SelectType)
                        || initialises(at) =>
                    {
                        continue;
                    }
                    _ => Some(Step::Whole),
                };
                match step {
                    Some(step) => found.push((part.clone(), step)),
                    None => pending.extend(op.results().into_iter().map(|own| (own, part.clone()))),
                }
            }
        }
        found
    }
}

/// Whether a reference is to a scalar of a derived type, which may be allocatable.
pub(super) fn is_object(ty: Type) -> bool {
    ty.rank() == 0
        && ty.element().form() == Form::Record
        && ty.loaded().is_some_and(|ty| !ty.has(Trait::Pointer))
}

/// Whether an op gives an object its default value, which it does only when no array of that is allocated.
fn initialises(at: Use) -> bool {
    let default = |op: fir::Copy| op.source().def_as::<fir::AddressOf>();
    matches!(
        entry_name(at.op),
        Some("Initialize" | "AllocatableInitDerivedForAllocate" | "AllocatableAllocate")
    ) || at
        .op
        .cast()
        .and_then(default)
        .is_some_and(|op| op.symbol().ends_with(".DerivedInit"))
}
