//! The source pre-pass: turns HPF into Fortran that a stock flang compiles.

mod marker;

pub use marker::*;
