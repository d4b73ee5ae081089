//! Takes the bounds of an allocatable array from its only ALLOCATE, so that subscripts into it can
//! be compared.

use crate::analysis::memory::{self, Memory};
use crate::ir::{Flag, Op};

pub(in crate::passes) fn forward_bounds(function: Op) {
    let memory = Memory::default();
    for declare in function.find("hlfir.declare") {
        forward(&memory, function, declare);
    }
}

fn forward(memory: &Memory, function: Op, declare: Op) -> Option<()> {
    let root = declare.result();
    (memory::declared_with(root, &[Flag::Allocatable]) && memory::root(root) == root)
        .then_some(())?;
    let users = declare.result_users().into_iter();
    let (loads, others): (Vec<_>, Vec<_>) = users.partition(|op| op.is("fir.load"));
    let mut allocations = others
        .into_iter()
        .filter(|&op| !stores(op, "fir.zero_bits"));
    let store = allocations
        .next()
        .filter(|&op| stores(op, "fir.allocmem"))?;
    let descriptor = store.operand(0);
    let is_only = allocations.next().is_none()
        && store.previous() == descriptor.def()
        && !memory.is_aliased(root)
        && (memory.hidden_uses(function, root).iter()).all(|(_, touch)| !touch.writes);
    is_only.then_some(())?;
    let later = loads.into_iter().filter(|&load| descriptor.dominates(load));
    for user in later.flat_map(Op::result_users) {
        if user.is("fir.box_dims") {
            user.set_operand(0, descriptor);
        }
    }
    Some(())
}

/// Whether `op` stores a descriptor of the address that an op named `source` gives.
fn stores(op: Op, source: &str) -> bool {
    op.is("fir.store")
        && (op.operand(0).def_named("fir.embox"))
            .is_some_and(|embox| embox.operand(0).def_named(source).is_some())
}
