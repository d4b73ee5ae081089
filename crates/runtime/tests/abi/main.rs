//! Programs in C and Fortran that drive the ABI, and what their runs must give.

mod endings;
mod harness;
mod results;
