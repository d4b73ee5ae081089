//! IEEE exception flags. Each rank raises its own, so a flag is signalling if it is on any rank.

use crate::analysis::concrete;
use crate::analysis::section::Range;
use crate::ir::{Attr, Builder, Op};
use crate::passes::build;

/// What IEEE_GET_FLAG calls.
pub(super) const TEST: &str = "_FortranAfetestexcept";

/// Gives the users of a call of [`TEST`] the flags of all ranks.
pub(super) fn combine(call: Op) {
    let (b, ranks) = (Builder::after(call), concrete::rank_count(call));
    let (own, uses) = (call.result(), call.result().uses());
    let everyone = build::spread_evenly(b, "ranks", &[Range::new(1, ranks)]);
    let flags = b.local(own.ty());
    b.store(own, flags);
    (b.op("comm.reduce").attr("op", Attr::string("or")))
        .operands(&[flags, b.index(1), everyone])
        .build();
    let all = b.load(flags);
    for (user, position) in uses {
        user.set_operand(position, all);
    }
}
