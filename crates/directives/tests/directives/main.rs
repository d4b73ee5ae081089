//! The pre-pass as a user meets it: sources go in, and flang compiles what comes out.

mod errors;
mod forms;
mod harness;
mod mutations;
mod placement;
mod spellings;
