//! The subscripts that a parallel region gives to arrays without a mapping.

use crate::analysis::dependence::element_of;
use crate::analysis::memory::{self, Memory};
use crate::analysis::poly::Poly;
use crate::analysis::section::Range;
use crate::ir::{Builder, Op, Value, fir, hlfir, hpf};
use crate::passes::build;
use crate::passes::runtime::{Runtime, list, words};
use ccopt_runtime::abi;
use std::collections::HashSet;

/// Lets `x(i + 1)` take the index of its loop whole. LLVM cannot step an address that has passed
/// through a 32-bit variable.
pub(super) fn widen(region: Op) {
    for element in region.all::<hlfir::Designate>() {
        for at in element.indices_use() {
            let index = at.value();
            let (b, subscript) = (Builder::before(element), Poly::of(index));
            let is_index = |each: Op| {
                let distance = || &subscript - Poly::of(each.loop_index());
                each.is(hpf::For) && distance().constant().is_some()
            };
            if index.ty().integer_bits() == Some(64) && element.ancestors().any(is_index) {
                at.set(b.convert(subscript.build(b), index.ty()));
            }
        }
    }
}

/// The elements that have an indirect one, each with the op that uses it. An address may have been
/// moved above the branch that guards its use.
pub(super) fn indirect(memory: &Memory, region: Op) -> Vec<(Op, hpf::Pick)> {
    let accesses = region.walk().flat_map(|op| memory.accesses(op));
    let elements = accesses
        .filter(|own| !memory::is_call(own.op))
        .filter_map(|own| Some((own.op, element_of(own.address)?)));
    let has_indirect = |op: hpf::Pick| {
        op.is(hlfir::Designate) && op.indices().into_iter().any(|own| is_indirect(region, own))
    };
    elements.filter(|own| has_indirect(own.1)).collect()
}

/// Tests the indirect ones against their bounds.
pub(super) fn check(runtime: &Runtime, memory: &Memory, region: Op) {
    for (user, element) in indirect(memory, region) {
        check_element(runtime, region, user, element);
    }
}

fn check_element(runtime: &Runtime, region: Op, user: Op, element: hpf::Pick) {
    let (array, at) = (element.array(), element.indices());
    let mut tested: Vec<_> = at.iter().map(|&i| is_indirect(region, i)).collect();

    let b = Builder::before(user);
    let bounds = build::bounds(b, array);
    // Old programs declare `x(1)` for `x(*)`.
    if memory::is_assumed_size(array) || array.ty().extents().last() == Some(&Some(1)) {
        tested.pop();
    }
    for (dimension, _) in tested.iter().enumerate().filter(|(_, tested)| **tested) {
        let (index, Range { lower, upper }) = (Poly::of(at[dimension]), &bounds[dimension]);
        let outside = b.when(build::is_outside(b, &index, &bounds[dimension]));
        let limits = [index, lower.clone(), upper.clone()];
        let name = runtime.text(outside, memory::name(memory::root(array)));
        let arguments = words![runtime.place(outside), name, list(outside, limits)];
        runtime.end(outside, abi::OUTSIDE, &arguments);
    }
}

/// Whether an index comes from an array element that the region reads.
fn is_indirect(region: Op, index: Value) -> bool {
    let (mut pending, mut seen) = (vec![index], HashSet::new());
    while let Some(value) = pending.pop() {
        if let Some(op) = value.def().filter(|&op| region.contains(op))
            && seen.insert(op)
        {
            if op
                .cast::<fir::Load>()
                .is_some_and(|op| element_of(op.memref()).is_some())
            {
                return true;
            }
            pending.extend(op.operands());
        }
    }
    false
}
