//! The communication optimiser: passes on the exchanges that `--derive-scd` leaves.
//!
//! A place in a halo always stands for the same element, so what was fetched there stays valid
//! until its array is written.

mod calls;
pub(super) mod combine;
pub(super) mod corners;
pub(super) mod drop_redundant;
pub(super) mod hoist;
pub(super) mod overlap;
pub(super) mod pipeline;
pub(super) mod recognise;

use crate::ir::Op;

/// A search for an earlier op gives up after so many.
const REACH: usize = 2000;

/// The ops before one in its block, nearest first.
fn earlier(op: Op) -> impl Iterator<Item = Op> {
    op.earlier().take(REACH)
}
