//! Whether the iterations of a loop in a parallel region may run in any order.

use super::liveness::Liveness;
use super::memory::{self, Memory};
use super::poly::{Atom, Poly};
use crate::ir::{Op, Value, hpf};

/// The index of an element in one dimension.
pub(crate) fn index(element: Op, dimension: usize) -> Poly {
    Poly::of(element.to::<hpf::Element>().indices()[dimension])
}

/// Whether a loop makes all the writes of its region, and no two of its iterations share what they
/// write.
pub(crate) fn reorders_freely(memory: &Memory, region: Op, each: Op) -> bool {
    let mut written = Vec::new();
    for op in region.walk() {
        if memory::runs_code(op) && !memory.summary(op).uses_only_arguments() {
            return false;
        }
        for access in memory.accesses(op).iter().filter(|a| a.touch.writes) {
            if !each.contains(op) {
                return false;
            }
            written.push(memory::root(access.address));
        }
    }
    written.dedup();
    written.into_iter().all(|root| match root.ty().as_mapped() {
        Some((rank, _)) => is_pinned(region, each, root, rank),
        None => is_private(memory, each, root),
    })
}

/// Whether some dimension has one subscript throughout, which differs in each iteration.
fn is_pinned(region: Op, each: Op, array: Value, rank: usize) -> bool {
    let elements = array.users().only(|&op| region.contains(op));
    let variable = Atom::Value(each.loop_index());
    let pins = |dimension| {
        let first = index(elements[0], dimension);
        let is_own = |(stride, rest): (Poly, Poly)| {
            stride.constant().is_some_and(|stride| stride != 0) && rest.is_invariant_in(region)
        };
        first.linear_in(&variable).is_some_and(is_own)
            && elements.iter().all(|&op| index(op, dimension) == first)
    };
    !elements.is_empty() && elements.iter().all(|op| op.is(hpf::Element)) && (0..rank).any(pins)
}

/// Whether no value of an ordinary variable outlives the iteration that sets it.
pub(crate) fn is_private(memory: &Memory, each: Op, variable: Value) -> bool {
    let function = each.function().expect("code is in a function");
    let liveness = Liveness::new(memory, variable, function);
    !memory.is_aliased(variable)
        && !liveness.is_exposed_in(each)
        && !liveness.is_read_after(each, None)
}
