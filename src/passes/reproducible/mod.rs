//! `--reproducible`: a real result has the same bits under every mapping and on any number of ranks.
//!
//! A long sum into a scalar is exact, so ranks may share it out. Every other accumulation of reals keeps
//! its serial order.

pub(super) mod exact;
pub(super) mod find;
