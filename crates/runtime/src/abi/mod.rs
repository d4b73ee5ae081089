//! The ABI as one table, from which `include/ccopt.h`, the compiler's calls and the layouts follow.
//!
//! A function is a constant such as [`ALLOCATE`]. A group of constants is a module such as
//! [`landing`]. So is a structure, such as [`dimension`], with the position of each word.

mod header;
mod model;
mod table;

pub use header::header;
pub use model::{Function, Type};
pub use table::*;
