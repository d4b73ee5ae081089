//! HPF_LOCAL procedures that do I/O or call the system. Each rank does so for itself.

use super::flags;
use crate::analysis::concrete;
use crate::analysis::memory::calls::{self, Callee};
use crate::analysis::memory::{self, Memory};
use crate::ir::{Builder, Compare, Op, Type, fir, hpf};
use crate::passes::runtime::Runtime;
use crate::remark;
use ccopt_runtime::abi;
use indexmap::IndexSet;

/// Lets each rank act as rank 0 within such a call. If it may print, the ranks take turns.
pub(super) fn isolate(runtime: &Runtime, module: Op) {
    let memory = Memory::default();
    let is_loud =
        |&call: &fir::Call| call.has(hpf::LOCAL) && memory.summary(*call).collective.is_some();
    for call in Vec::from_iter(module.all::<fir::Call>().filter(is_loud)) {
        let mut b = Builder::before(call);
        if does_io(*call) {
            let last = (concrete::rank_count(module) - 1).build(b);
            let (_, turn, inside) = b.do_loop(b.index(0), last, b.index(1));
            let rank = inside.op::<hpf::Rank>().result(Type::index());
            b = inside.when(inside.compare(Compare::Eq, rank, turn));
            // No rank goes on until all have come this far.
            flags::of_any_rank(inside, inside.integer(Type::integer(8), 0));
            remark::tell(
                call,
                remark::Kind::Serial,
                "ranks take turns in this HPF_LOCAL procedure, because it may do input or output",
            );
            b.take(call);
        }
        runtime.call(Builder::before(call), abi::ENTER_LOCAL, &[]);
        runtime.call(Builder::after(call), abi::LEAVE_LOCAL, &[]);
    }
}

fn does_io(call: Op) -> bool {
    let (mut calls, mut next) = (IndexSet::from([call]), 0);
    while let Some(&call) = calls.get_index(next) {
        if matches!(Callee::of(call), Some(Callee::ExternalIo)) || call.callee().is_none() {
            return true;
        }
        let inner = calls::procedure(call).into_iter().flat_map(Op::walk);
        calls.extend(inner.filter(|&op| memory::is_call(op)));
        next += 1;
    }
    false
}
