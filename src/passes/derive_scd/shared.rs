//! The arrays that one region uses through shared memory.

use super::region::effects;
use crate::analysis::memory::{self, Memory};
use crate::analysis::usage;
use crate::ir::{Attr, Builder, Op};

/// Gives the accesses of each array one set of copies, and puts the region's barrier around it.
pub(super) fn derive(memory: &Memory, region: Op, accesses: &[Op], block: i64) {
    let (b, mut left) = (Builder::before(region), accesses.to_vec());
    while let Some(&first) = left.first() {
        let array = first.operand(0);
        let own = left.extract_if(.., |access| usage::is_same(access.operand(0), array));
        let own: Vec<_> = own.collect();
        let mut stores = false;
        for element in own.iter().flat_map(|access| access.result().users()) {
            if effects(memory, element).1 {
                element.set_attr("marks", Attr::unit());
                stores = true;
            }
        }
        let writes_in_place = |op: &Op| {
            op.operand(0).def_named("hpf.access").is_none()
                && usage::is_same(memory::root(op.result()), array)
                && effects(memory, *op).1
        };
        let mut draft = (b.located(first.location()).op("comm.share"))
            .attr("block", Attr::i64(block))
            .flag("stores", stores)
            .flag(
                "snapshot",
                region.find("hpf.element").iter().any(writes_in_place),
            );
        if let Some(operator) = own.iter().find_map(|access| access.attr("op")) {
            draft = draft.attr("op", operator);
        }
        let shared = draft.operands(&[array]).value(array.ty());
        for access in own {
            access.replace_with(&[shared]);
        }
    }
    if let Some(first) = accesses.first() {
        let draft = b.located(first.location()).op("comm.cached");
        let op = draft.operands(&[region.operand(0)]).regions(1).build();
        Builder::at_end(op.regions()[0].add_block(&[]), b.location()).take(region);
    }
}
