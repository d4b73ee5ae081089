//! Unrolls a short loop whose subscripts come from a constant table, as in `f(i - cx(q), j - cy(q), q)`.
//!
//! Each copy of the body then has constant offsets, which need a halo and no inspector.

use super::{trips, unroll, vectors};
use crate::analysis::memory::{self, storage};
use crate::analysis::poly::{Atom, Poly};
use crate::ir::{Builder, Op, Value, fir, hlfir, hpf};
use crate::passes::build;
use indexmap::IndexSet;

/// The most copies of one body, and the most ops in them all.
const MOST_COPIES: i64 = 27;
const MOST_OPS: usize = 12_000;

pub(in crate::passes) fn fold_tables(function: Op) {
    let is_short = |each: fir::DoLoop| {
        trips(each).is_some_and(|trips| {
            trips <= MOST_COPIES && each.walk().len() * trips as usize <= MOST_OPS
        })
    };
    let mut blocks = IndexSet::new();
    for each in function.all::<fir::DoLoop>().rev() {
        let index = Atom::Value(each.loop_index());
        let is_offset = |value: Value| {
            let element = value.def_as().and_then(entry).map(|own| own.0);
            element.is_some_and(|op| op.indices().iter().any(|&own| Poly::of(own).uses(&index)))
        };
        if is_short(each) && subscript_values(*each).any(is_offset) {
            blocks.insert((each.block(), trips(each)));
            unroll(each);
        }
    }
    // The other loops over the same directions go too, so that one point's values can stay in registers.
    for (block, count) in blocks.into_iter().filter(|own| !own.0.parent().is_erased()) {
        let is_alike = |each: &fir::DoLoop| {
            trips(*each) == count && is_short(*each) && each.all::<fir::DoLoop>().len() == 1
        };
        block.all::<fir::DoLoop>().filter(is_alike).for_each(unroll);
        let picks = block.ops().flat_map(|op| op.all::<hlfir::Designate>());
        let arrays = IndexSet::<_>::from_iter(picks.map(|op| op.memref()));
        arrays
            .into_iter()
            .for_each(|array| _ = vectors::split(array));
    }
    for load in subscript_values(function).filter_map(Value::def_as::<fir::Load>) {
        if let Some(number) = Some(load).filter(|op| !op.is_erased()).and_then(number) {
            load.replace_with(&[Builder::before(load).integer(load.result().ty(), number)]);
        }
    }
}

fn subscript_values(scope: Op) -> std::vec::IntoIter<Value> {
    let indices = scope.all::<hpf::Element>().flat_map(|op| op.indices());
    Vec::from_iter(indices.flat_map(|index| Poly::of(index).values())).into_iter()
}

/// The element that an op loads, if it is in a table that keeps its first values.
fn entry(load: fir::Load) -> Option<(hlfir::Designate, fir::Global)> {
    let element = load.memref().def_as::<hlfir::Designate>()?;
    let root = memory::root(element.memref());
    let is_whole = !element.picks_part() && element.memref().def() == root.def();
    let is_direct = root
        .def_as::<hlfir::Declare>()?
        .memref()
        .is_from(fir::AddressOf);
    let name = memory::global(root).filter(|_| is_whole && is_direct)?;
    let global = load.lookup(name)?.cast::<fir::Global>()?;
    global.init_val()?;
    let is_only_loaded = || {
        let named = load.module().get(hpf::NAMED);
        let mut addresses = load
            .module()
            .walk()
            .filter(|op| op.mentioned() == Some(name));
        let loads = |op: Op| {
            memory::terminal_uses(op.result())
                .iter()
                .all(|own| own.0.is(fir::Load))
        };
        named.is_some_and(|named| named.split(' ').all(|own| own != name))
            && addresses.all(|op| op.is(fir::AddressOf) && op.function().is_some() && loads(op))
    };
    (storage::is_constant(root) || is_only_loaded()).then_some((element, global))
}

fn number(load: fir::Load) -> Option<i64> {
    let (element, global) = entry(load)?;
    let bounds = build::bounds(Builder::before(load), element.memref());
    let mut position = 0;
    for (index, range) in element.indices().into_iter().zip(bounds).rev() {
        let (offset, length) = (
            (Poly::of(index) - &range.lower).constant()?,
            range.length().constant()?,
        );
        position = position * length + Some(offset).filter(|own| (0..length).contains(own))?;
    }
    global.init_val()?.integer_at(position)
}
