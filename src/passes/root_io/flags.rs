//! IEEE exception flags. Each rank raises its own, so a flag is signalling if it is on any rank.

use crate::analysis::concrete;
use crate::analysis::memory::calls::entry_name;
use crate::analysis::section::Range;
use crate::ir::{Builder, Op, Value, comm, hpf};
use crate::passes::build;

/// Whether a call is that of IEEE_GET_FLAG.
pub(super) fn is_test(call: Op) -> bool {
    entry_name(call) == Some("fetestexcept")
}

/// Gives the users of such a call the flags of all ranks.
pub(super) fn combine(call: Op) {
    let uses = call.result().uses();
    let all = of_any_rank(Builder::after(call), call.result());
    uses.into_iter().for_each(|at| at.set(all));
}

/// The bits that are set in an integer on any rank.
pub(super) fn of_any_rank(b: Builder, own: Value) -> Value {
    let everyone = build::spread_evenly(
        b,
        "ranks",
        &[Range::new(1, concrete::rank_count(b.module()))],
    );
    let flags = b.local(own.ty());
    b.store(own, flags);
    (b.op::<comm::Reduce>().op(hpf::Operator::Or))
        .values(flags)
        .count(b.index(1))
        .home(everyone)
        .build();
    b.load(flags)
}
