//! The runtime that compiled programs link: the C ABI of `include/ccopt.h`.
//!
//! The compiler gives it a [`Program`], and gets a [`Run`] back.

mod program;
mod run;

pub use program::{Phase, Program, Site};
pub use run::{PhaseRun, RUN_REPORT_VARIABLE, Run, SiteRun, Slots, Traffic};
