//! The runtime that compiled programs link: the functions of [`abi`].
//!
//! The compiler gives it a [`Program`], and gets a [`Run`] back.

pub mod abi;
mod array;
mod cache;
mod calls;
mod check;
mod collective;
mod exact;
mod fault;
mod irregular;
mod loans;
mod mpi;
mod operator;
mod part;
mod plan;
mod program;
mod rehearsal;
mod rim;
mod run;
mod runtime;
mod shards;
mod sim;
mod spare;
mod stream;
mod transport;
mod walk;
mod words;

// Its functions are a part of the static library.
extern crate ccopt_records;

pub use program::{Phase, Program, Site};
pub use run::{
    DYNAMIC_VARIABLE, PhaseRun, RUN_REPORT_VARIABLE, Request, Run, SiteRun, Slots, Traffic,
};
pub use sim::{MAX_RANKS, Replay};

/// The C file that a program links to run over MPI. Its cluster's `mpicc` compiles it.
pub const MPI_SOURCE: &str = include_str!("mpi/ccopt_mpi.c");
