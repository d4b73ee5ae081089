//! Checks ccopt from the outside.
//!
//! A program must print what it prints when `flang -O0` compiles it serially, fall back only where
//! its text allows, and use only connections that the report predicts. Nothing here links the compiler.

mod aliases;
mod case;
mod check;
mod examples;
mod map_all;
mod mpi_programs;
mod output;
mod random;
mod report;
mod serial;
mod time_loops;

pub use aliases::aliases;
pub use case::{Case, Fallback};
pub use check::{Checker, Fault, LOCAL_MPI};
pub use examples::{IRREGULAR_EXAMPLES, shortened};
pub use mpi_programs::MpiProgram;
pub use output::difference;
pub use random::{Feature, OPTIMISATIONS, Program};
pub use report::Report;

pub use time_loops::time_loop;
