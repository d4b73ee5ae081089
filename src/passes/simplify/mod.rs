//! Rewrites that keep a function's meaning and make it easier to analyse.

mod allocations;
mod columns;
mod components;
mod dead;
mod induction;
mod loops;
mod quotients;
mod scalars;
mod tables;
mod unrolling;
mod vectors;

pub(super) use allocations::forward_bounds;
pub(super) use columns::{Loops, keep_to_columns, may_keep_to_columns, presume_columns};
pub(super) use dead::{sweep, sweep_stores};
pub(super) use induction::substitute_counters;
pub(super) use loops::{raise_concurrent, raise_loops};
pub(super) use quotients::unroll_quotients;
pub(super) use scalars::{forward_scalars, forward_some};

pub(super) use tables::fold_tables;
pub(super) use unrolling::{trips, unroll};
