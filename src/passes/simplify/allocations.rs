//! Takes the bounds of an allocatable array from its only ALLOCATE, so that subscripts into it can
//! be compared.

use crate::analysis::memory::{self, Memory};
use crate::ir::{Code, Flag, Op, fir, hlfir};

pub(in crate::passes) fn forward_bounds(function: Op) {
    let memory = Memory::default();
    for declare in function.all::<hlfir::Declare>() {
        forward(&memory, function, declare);
    }
}

fn forward(memory: &Memory, function: Op, declare: hlfir::Declare) -> Option<()> {
    let root = declare.result();
    (memory::declared_with(root, &[Flag::Allocatable]) && memory::root(root) == root)
        .then_some(())?;
    let users = declare.result_users().into_iter();
    let (loads, others): (Vec<_>, Vec<_>) = users.partition(|op| op.is(fir::Load));
    let mut allocations = others.into_iter().filter(|&op| !stores(op, fir::ZeroBits));
    let store = allocations
        .next()
        .filter(|&op| stores(op, fir::Allocmem))?
        .to::<fir::Store>();
    let descriptor = store.value();
    let is_only = allocations.next().is_none()
        && store.previous() == descriptor.def()
        && !memory.is_aliased(root)
        && (memory.hidden_uses(function, root).iter()).all(|(_, touch)| !touch.writes);
    is_only.then_some(())?;
    let later = loads.into_iter().filter(|&load| descriptor.dominates(load));
    for user in later.flat_map(|load| load.result().users_as::<fir::BoxDims>()) {
        user.val_use().set(descriptor);
    }
    Some(())
}

/// Whether `op` stores a descriptor of the address that an op named `source` gives.
fn stores(op: Op, source: Code) -> bool {
    let embox = op
        .cast::<fir::Store>()
        .and_then(|op| op.value().def_as::<fir::Embox>());
    embox.is_some_and(|embox| embox.memref().is_from(source))
}
