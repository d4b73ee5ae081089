//! Pointers, components and the arguments of MOVE_ALLOC, which find their arrays by the addresses in
//! their descriptors.

use super::families::Families;
use super::paths;
use super::slots::declare_again;
use crate::analysis::mapping::mapping_of;
use crate::analysis::memory::{self, calls::entry_name};
use crate::ir::{Builder, Op, Use, Value, fir, hlfir, hpf};
use crate::passes::build;
use crate::passes::import::setbacks::Setbacks;
use crate::passes::import::{families, mapped, variables};
use indexmap::IndexMap;
use std::collections::HashMap;

/// Whether an op uses a descriptor itself, and not the elements that it describes.
fn is_about_descriptor(&(op, used): &(Op, Value)) -> bool {
    matches!(op.code(), fir::Freemem | fir::Convert)
        || op.cast::<fir::Store>().is_some_and(|op| op.value() == used)
        || matches!(
            entry_name(op),
            Some("PointerIsAssociated" | "PointerIsAssociatedWith")
        )
}

/// The uses of elements through the descriptors of a function, with their handles.
#[derive(Default)]
pub(super) struct Attached {
    uses: Vec<(Value, hlfir::Declare, Use)>,
    /// For each handle, its array and the place where that is declared.
    arrays: HashMap<Value, (Value, Op)>,
    stand_ins: HashMap<Value, hlfir::Declare>,
}

impl Attached {
    /// `arrays` has those of the variables that pointers may point at.
    pub(super) fn of(
        function: Op,
        arrays: &IndexMap<hlfir::Declare, Value>,
        setbacks: &mut Setbacks,
    ) -> Self {
        let mut loads = IndexMap::new();
        for declare in function
            .all::<hlfir::Declare>()
            .filter(|&op| op.has(hpf::FAMILY) && mapped::maps(op))
        {
            if !mapped::is_attached(declare) {
                point_at(declare, arrays.get(&declare).copied(), setbacks);
            }
        }
        for load in function.all::<fir::Load>() {
            let declare = families::place(load.memref()).filter(|&op| mapped::is_attached(op));
            if let Some(declare) = declare.filter(|_| keeps_to_elements(load)) {
                loads.insert(load, (declare, load.result().uses()));
            }
        }
        let mut found = Self::default();
        if loads.is_empty() {
            return found;
        }
        let handles = paths::handles(function, &|load| loads.contains_key(&load));
        for (load, (declare, uses)) in loads {
            let reason = "each element of this statement may be in another of its arrays; write it as a DO loop";
            match handles.get(&load) {
                Some(&handle) => found
                    .uses
                    .extend(uses.into_iter().map(|at| (handle, declare, at))),
                None => setbacks.replicate(declare, load.error(reason)),
            }
        }
        found
    }

    fn array(
        &mut self,
        families: &Families,
        handle: Value,
        declare: hlfir::Declare,
    ) -> (Value, Op) {
        *self.arrays.entry(handle).or_insert_with(|| {
            let at = Builder::after(handle.def().expect("a handle is looked up")).anchor();
            let family = declare.get(hpf::FAMILY).unwrap_or_default();
            (
                families.array(Builder::before(at), handle, declare, family),
                at,
            )
        })
    }

    /// Gives the arrays that are aligned with these their targets.
    pub(super) fn resolve_alignments(&mut self, families: &Families) {
        for (handle, declare, at) in
            Vec::from_iter(self.uses.extract_if(.., |own| own.2.op.is(hpf::Beside)))
        {
            if !at.op.is_erased() {
                let (array, _) = self.array(families, handle, declare);
                at.op.replace_with(mapping_of(array).as_slice());
            }
        }
    }

    /// Gives each use the declaration of its handle. Returns those, with their arrays.
    pub(super) fn resolve(mut self, families: &Families) -> IndexMap<hlfir::Declare, Value> {
        let mut arrays = IndexMap::new();
        for (handle, declare, operand) in std::mem::take(&mut self.uses) {
            if !operand.op.is_erased() {
                let (array, at) = self.array(families, handle, declare);
                let b = Builder::before(at);
                let own = *self
                    .stand_ins
                    .entry(handle)
                    .or_insert_with(|| declare_again(b, declare, array));
                arrays.insert(own, array);
                operand.set(b.convert(own.result(), operand.value().ty()));
            }
        }
        arrays
    }
}

/// Gives the ops that are about a loaded descriptor a load of their own. Returns whether others remain.
fn keeps_to_elements(load: fir::Load) -> bool {
    let (own, others): (Vec<_>, Vec<_>) = memory::terminal_uses(load.result())
        .into_iter()
        .partition(is_about_descriptor);
    if others
        .iter()
        .all(|&(op, _)| !own.is_empty() && variables::is_inquiry(op))
    {
        return false;
    }
    for (user, used) in own {
        let steps = Vec::from_iter(memory::steps(used).take_while(|&op| op != *load));
        let copy = |source: Value, step: Op| {
            let copy = Builder::before(user).copy(step);
            copy.to::<fir::Derivation>().source_use().set(source);
            copy.result()
        };
        used.replace_in(
            user,
            steps
                .into_iter()
                .rfold(Builder::after(load).copy(load).result(), copy),
        );
    }
    true
}

/// Puts the handle of a TARGET in the place of its address, in the descriptors for pointers.
fn point_at(declare: hlfir::Declare, array: Option<Value>, setbacks: &mut Setbacks) {
    let uses = memory::terminal_uses(declare.result()).into_iter();
    for (user, used) in uses.filter(|own| is_about_descriptor(own) && !memory::is_capture(own.0)) {
        let (b, ty) = (Builder::before(user), declare.result().ty());
        let Some(array) = array else {
            let reason =
                "a pointer may reach it, and no directive distributes it; give it a DISTRIBUTE";
            return setbacks.replicate(declare, user.error(reason));
        };
        if user.is(fir::Store) || user.is(fir::Call) {
            let handle = build::handle(b, array);
            b.op::<hpf::Attach>().handle(handle).address(handle).build();
            let sequence = ty.element().sequence(&vec![None; ty.rank()]);
            let own = if user.is(fir::Store) {
                used.ty()
            } else {
                sequence.boxed()
            };
            let bounds = build::bounds(b, declare.result());
            let new = build::descriptor(b, own, b.convert(handle, sequence.reference()), &bounds);
            used.replace_in(user, b.convert(new, used.ty()));
        }
    }
}
