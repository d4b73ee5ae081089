//! As much of Fortran as placing markers needs: the scoping units, their parts, and their names.
//! Whatever is not understood is passed on for flang to judge.

mod extensions;
pub mod names;
pub mod outline;
pub mod scan;
pub mod scope;
mod statement;
