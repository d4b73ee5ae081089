//! Removes what nothing uses.

use crate::analysis::liveness::Liveness;
use crate::analysis::memory::{self, Memory};
use crate::ir::{Op, fir, hlfir, hpf};
use std::collections::HashMap;

/// Erases the ops in `scope` whose results are unused and which write nothing.
pub(in crate::passes) fn sweep(scope: Op) {
    for op in scope.walk().skip(1).rev() {
        // The last of an expression's users comes later in the walk, or is its `hlfir.destroy`.
        let is_copy = op.is(hlfir::AsExpr) && op.operands().len() == 1;
        if is_copy || (op.is(hlfir::Elemental) && op.has(hlfir::Elemental::UNORDERED)) {
            let users = op.result().users();
            if users.iter().all(|user| user.is(hlfir::Destroy)) {
                users.into_iter().for_each(Op::erase);
                op.erase();
            }
        } else if op.is(fir::Allocmem) && op.result().users().all(|user| user.is(fir::Freemem))
            || op.has(hpf::Allocate::ZEROED) && op.result().users().all(|user| user.is(hpf::Free))
        {
            op.result().users().chain([op]).for_each(Op::erase);
        } else if op.is_dead() && !op.has(hpf::ON_HOME)
            || op.is(fir::DummyScope) && !op.result().is_used()
        {
            op.erase();
        }
    }
}

/// Erases the stores to integer variables that nothing reads, such as most DO variables.
pub(in crate::passes) fn sweep_stores(memory: &Memory, function: Op) {
    let mut variables = HashMap::new();
    for op in function.all::<fir::Write>() {
        if op.value().ty().integer_bits().is_none() {
            continue;
        }
        let root = memory::root(op.target());
        if root.ty().loaded() == Some(op.value().ty()) && !memory.is_aliased(root) {
            let liveness = variables.entry(root);
            let liveness = liveness.or_insert_with(|| Liveness::new(memory, root, function));
            if !liveness.is_read_after(*op, None) {
                op.erase();
            }
        }
    }
    sweep(function);
}
