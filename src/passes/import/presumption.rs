//! Facts that only the run can confirm, and without which few loops are parallel.
//!
//! A subscript is a simple expression if its presumption is 1, and if that is 0, one that is right
//! in any case. Each nest gets a version with the first kind, for when all its presumptions hold.

use crate::analysis::poly::{self, Poly};
use crate::ir::{Builder, Compare, Op, Type, Value, arith, fir, hpf};
use indexmap::IndexMap;
use std::collections::HashMap;

/// 1 if `room` is not negative, which is likely, and otherwise 0.
pub(super) fn that(b: Builder, room: &Poly) -> Value {
    let holds = b.compare(Compare::Ge, room.build(b), b.index(0));
    let draft = b.op::<arith::IndexCastui>().in_(holds);
    draft.with(hpf::PRESUMED, Some(())).result(Type::index())
}

/// Runs a nest if `condition` holds, and otherwise a copy of it, which is returned.
pub(super) fn version(nest: Op, condition: Value) -> Op {
    let (_, usual, otherwise) = Builder::before(nest).branch(condition, &[]);
    let copy = otherwise.copy(usual.take(nest));
    copy.mark_unlikely();
    copy
}

pub(super) fn specialise(function: Op) {
    let presumed = function
        .all::<arith::IndexCastui>()
        .only(|op| op.has(hpf::PRESUMED));
    if presumed.is_empty() {
        return;
    }
    let mut nests = IndexMap::<Op, Vec<Value>>::new();
    for &op in presumed.iter() {
        let is_nest = |each: &Op| {
            each.is(fir::DoLoop) && each.results().is_empty() && op.result().dominates(*each)
        };
        for user in op.result_users() {
            if let Some(nest) = user.ancestors().filter(is_nest).last() {
                nests.entry(nest).or_default().push(op.result());
            }
        }
    }
    // A nest that lies in another gets its versions first, since only the original is known here.
    nests.sort_by_cached_key(|nest, _| std::cmp::Reverse(nest.ancestors().count()));
    for (nest, mut facts) in nests {
        facts.dedup();
        let b = Builder::before(nest);
        let one = b.index(1);
        let holds = |fact: &Value| {
            fact.def_as::<arith::IndexCastui>()
                .expect("it is presumed")
                .in_()
        };
        let all = (facts.iter().map(holds))
            .fold(b.boolean(true), |all, own| b.binary(arith::Andi, all, own));
        version(nest, all);
        facts.iter().for_each(|fact| fact.replace_in(nest, one));
    }
    for op in presumed {
        op.replace_with(&[Builder::before(op).index(0)]);
    }
    poly::reset();
    for element in function.all::<hpf::Element>() {
        let (b, mut built) = (Builder::before(element), HashMap::new());
        for at in element.indices_use() {
            at.set(Poly::of(at.value()).build_sharing(b, &mut built));
        }
    }
}
