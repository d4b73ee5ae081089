//! Facts that only the run can confirm, and without which few loops are parallel.
//!
//! A subscript that depends on one is right whether it holds or not. Each nest then gets a version
//! for when all its presumptions hold, in which the subscripts are simple.

use crate::analysis::poly::{self, Poly};
use crate::ir::{Attr, Builder, Compare, Op, Type, Value};
use indexmap::IndexMap;

/// The unit attribute of the op that gives a presumption, until the nests have their versions.
const PRESUMED: &str = "hpf.presumed";

/// 1 if `room` is not negative, which is likely, and otherwise 0.
pub(super) fn that(b: Builder, room: &Poly) -> Value {
    let holds = b.compare(Compare::Ge, room.build(b), b.index(0));
    let draft = b.op("arith.index_castui").operands(&[holds]);
    draft.attr(PRESUMED, Attr::unit()).value(Type::index())
}

/// Runs a nest if `condition` holds, and otherwise a copy of it, which is returned.
pub(super) fn version(nest: Op, condition: Value) -> Op {
    let (_, usual, otherwise) = Builder::before(nest).branch(condition, &[]);
    let copy = otherwise.copy(usual.take(nest));
    copy.mark_unlikely();
    copy
}

pub(super) fn specialise(function: Op) {
    let mut presumed = function.find("arith.index_castui");
    presumed.retain(|op| op.has(PRESUMED));
    let mut nests = IndexMap::<Op, Vec<Value>>::new();
    for op in presumed {
        op.remove_attr(PRESUMED);
        let is_nest = |each: &Op| {
            each.is("fir.do_loop") && each.results().is_empty() && op.result().dominates(*each)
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
        let all = (facts.iter()).fold(one, |all, &fact| b.binary("arith.andi", all, fact));
        version(nest, b.compare(Compare::Eq, all, one));
        facts.iter().for_each(|fact| fact.replace_in(nest, one));
        poly::reset();
        for element in nest.find("hpf.element") {
            for (position, subscript) in element.operands().into_iter().enumerate().skip(1) {
                element.set_operand(
                    position,
                    Poly::of(subscript).build(Builder::before(element)),
                );
            }
        }
    }
}
