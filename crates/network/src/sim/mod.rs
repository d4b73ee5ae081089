//! Communication time: a trace of messages, replayed under some control of the network.
//!
//! Each rank has a clock, and computing takes no time. The time of a trace is the latest clock.

mod compiled;
mod timing;
pub mod trace;

pub use compiled::{CompiledTdm, SimError};
pub use timing::{PhaseTiming, Time, Timing};
pub use trace::{Message, PhaseId, Step};
