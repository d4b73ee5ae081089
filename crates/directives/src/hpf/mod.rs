//! The directives: their syntax, their checks, and the markers that they become.

mod align;
mod expression;
pub mod fortran_d;
pub mod grammar;
pub mod lower;
pub mod place;
mod rank;
pub mod syntax;
mod tokens;
