//! Replaces a pointer that is only another name for a mapped array, or for a section of one.
//!
//! If each use of a pointer has one pointer assignment that reaches it, the pointer is like an
//! ASSOCIATE name.

use crate::analysis::memory::{self, calls::entry_name};
use crate::ir::{Builder, Form, Op, Trait, Type, Value, fir, hlfir, hpf};
use crate::passes::build;
use crate::passes::import::families::whole;
use crate::passes::import::mapped;
use std::collections::HashMap;

pub(super) fn forward(module: Op) {
    let mut mentions = HashMap::<_, usize>::new();
    for op in module.all::<fir::AddressOf>() {
        *mentions.entry(op.symbol()).or_default() += usize::from(is_used(op.result()));
    }
    let is_alone = |op: &Op| match op.cast::<fir::AddressOf>() {
        Some(address) => mentions[address.symbol()] == 1,
        None => op.is(fir::Alloca),
    };
    for function in module.functions() {
        let mut pointers = Vec::from_iter(function.walk().filter(is_alone).map(Op::result));
        pointers.retain(|own| {
            let ty = own.ty();
            ty.is_descriptor()
                && ty.rank() > 0
                && ty.loaded().is_some_and(|ty| ty.has(Trait::Pointer))
        });
        // One pointer may be the target of another.
        while pointers
            .extract_if(.., |own| replace(*own).is_some())
            .count()
            > 0
        {}
    }
}

fn is_used(address: Value) -> bool {
    !users(address).is_empty()
}

/// The ops that use a descriptor, under any declaration.
fn users(descriptor: Value) -> Vec<Op> {
    let own = |op: Op| match op.is(hlfir::Declare) {
        true => op.results().into_iter().flat_map(users).collect(),
        false => Vec::from_iter(Some(op).filter(|&op| !memory::is_declarative(op))),
    };
    descriptor.users().flat_map(own).collect()
}

fn is_null(store: fir::Store) -> bool {
    memory::origin(store.value()).is_from(fir::ZeroBits)
}

fn replace(pointer: Value) -> Option<()> {
    let (loads, others): (Vec<_>, Vec<_>) =
        users(pointer).into_iter().partition(|op| op.is(fir::Load));
    let sets = |op: Op| {
        op.cast::<fir::Store>()
            .filter(|op| op.value().ty().form() == Form::Box)
    };
    let stores: Vec<_> = others.into_iter().map(sets).collect::<Option<_>>()?;
    let assignments = Vec::from_iter(stores.iter().copied().filter(|&op| !is_null(op)));
    let is_steady = |op: &fir::Store| {
        mapped::reaches(op.value()) && !mapped::holder(op.value()).is_some_and(mapped::remaps)
    };
    let asks_status = |(user, _): (Op, Value)| {
        user.is(fir::Convert) || entry_name(user).is_some_and(|name| name.starts_with("Pointer"))
    };
    let is_only_name = |load: &Op| {
        !memory::terminal_uses(load.result())
            .into_iter()
            .any(asks_status)
    };
    (!assignments.is_empty()
        && assignments.iter().all(is_steady)
        && loads.iter().all(is_only_name))
    .then_some(())?;
    // A saved pointer may come from an earlier call.
    let is_local = pointer.is_from(fir::Alloca);
    let source = |&load: &Op| {
        last_before(load, &stores).or_else(|| {
            let [only] = assignments[..] else { return None };
            let is_copied = load.result().users().any(|user| user.is(fir::Store));
            let anchor = Builder::after(only).anchor().result();
            (anchor.dominates(load) && (is_local || stores.len() == 1) && !is_copied)
                .then_some(only)
        })
    };
    let sources: Vec<_> = loads.iter().map(source).collect::<Option<_>>()?;
    let mut names = HashMap::new();
    for (load, store) in loads.into_iter().zip(sources) {
        load.replace_with(&[*names.entry(store).or_insert_with(|| name(store))]);
    }
    stores.into_iter().for_each(|op| op.erase());
    Some(())
}

/// The store that is sure to be the last before an op.
fn last_before(op: Op, stores: &[fir::Store]) -> Option<fir::Store> {
    let holds_store = |op: Op| stores.iter().any(|&store| op.contains(store));
    for inner in op.outwards() {
        if let Some(earlier) = inner.earlier().find(|&op| holds_store(op)) {
            return earlier.cast();
        }
        let (block, outer) = (inner.block(), inner.parent()?);
        let is_first = block.region().entry() == Some(block);
        (outer.function().is_some() && (is_first && outer.is(fir::If) || !holds_store(outer)))
            .then_some(())?;
    }
    None
}

/// What a pointer assignment stores, as a variable with the pointer's bounds.
fn name(store: fir::Store) -> Value {
    let (b, descriptor) = (Builder::before(store), store.value());
    let made = descriptor.def_as::<fir::Described>();
    let Some(made) = made.filter(|_| whole::source(descriptor).is_none() && !is_null(store)) else {
        return descriptor;
    };
    let declared = mapped::holder(store.memref()).map_or(".tmp.ccopt", |op| op.uniq_name());
    let (ty, shape) = (descriptor.ty(), made.shape());
    let sequence = ty.element().sequence(&vec![None; ty.rank()]);
    let variable = if let Some(shape) = shape.filter(|own| !own.is_from(fir::Shift)) {
        let first = b.convert(b.address(made.source()), sequence.reference());
        b.declare(
            first,
            declared,
            &build::extents(b, &build::shape_bounds(shape)),
            None,
        )
    } else {
        let draft = b
            .op::<hlfir::Declare>()
            .memref(b.convert(made.source(), sequence.boxed()));
        let draft = draft.shape(shape).uniq_name(declared);
        draft.results(&[Type::boxed(sequence); 2]).build().result()
    };
    variable.def().inspect(|op| op.mark(hpf::DUMMY));
    b.convert(variable, ty)
}
