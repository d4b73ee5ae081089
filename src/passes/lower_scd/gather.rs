//! Finds the exchanges that are long all-gathers, which may then pass their shards from rank to rank.

use crate::analysis::concrete::Bindings;
use crate::analysis::cost::largest_message;
use crate::ir::comm;
use crate::passes::transfer::Transfer;
use ccopt_mapping::Direction;
use ccopt_network::Pattern;
use ccopt_network::collective::{Algorithm, Group, Operation};

/// The bytes of the whole value, if in every run each rank sends all the others the same message. Each
/// shard is as long as the longest message, so the messages must be nearly equal.
pub(super) fn bytes(op: comm::Exchange, pattern: &Pattern, ranks: u32) -> Option<u64> {
    let (pairs, shard) = (
        u64::from(ranks) * u64::from(ranks - 1),
        largest_message(pattern),
    );
    let total: u128 = pattern
        .connections()
        .iter()
        .map(|own| u128::from(own.bytes))
        .sum();
    let whole = shard.checked_mul(ranks.into())?;
    let is_same_for_all = |transfer: &Transfer| {
        let goes_to_all = match transfer.scd.direction() {
            Direction::Store => transfer
                .owners()
                .is_some_and(|own| own.is_everyone(ranks.into())),
            Direction::Fetch => transfer.users().is_some_and(|own| own.everyone),
        };
        // Where an element has several senders, some pair has no connection.
        let is_complete = || {
            let scd = Bindings::default().scd(transfer.scd).ok().flatten();
            scd.is_some_and(|scd| scd.connections().is_ok_and(|all| all.len() as u64 == pairs))
        };
        goes_to_all && is_complete()
    };
    let transfers = Transfer::all(*op);
    (!op.early()
        && pattern.len() as u64 == pairs
        && total * 20 >= u128::from(shard) * u128::from(pairs) * 19
        && !Algorithm::splitting(Operation::AllGather, &Group::any(ranks), whole).is_empty()
        && transfers.len() == op.scds().len()
        && transfers.iter().all(is_same_for_all))
    .then_some(whole)
}
