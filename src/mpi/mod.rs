//! Programs that are written with MPI.
//!
//! Fortran, C and C++ meet in one LLVM module. A copy of it is [`mark`]ed, simplified and [`translate`]d
//! for `ccopt-mpi`, whose prediction becomes a [`skeleton`] in the `comm` dialect. The usual passes
//! schedule that. The module itself is [`instrument`]ed, and the trace of its run is [`replay`]ed. A trace can also
//! stand in for the prediction.

mod calls;
mod foreign;
mod handlers;
pub(crate) mod headers;
pub(crate) mod instrument;
pub(crate) mod mark;
pub(crate) mod models;
pub(crate) mod names;
pub(crate) mod replay;
pub(crate) mod skeleton;
pub(crate) mod translate;
