//! What compiling a program gives, whether it is written with HPF or with MPI.

use super::flang::Flang;
use crate::ir::Op;
use crate::mpi::replay::Expected;
use crate::passes::Forecast;
use crate::report::Report;
use inkwell::module::Module;
use std::path::PathBuf;

/// What a program is compiled for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Goal {
    Analyze,
    Build,
    Run,
}

/// The code of one rank.
pub(super) enum Code {
    Hlfir(Op),
    Traced(Box<Traced>),
}

/// An instrumented program.
pub(super) struct Traced {
    pub module: Module<'static>,
    pub has_fortran: bool,
    pub expected: Expected,
}

/// A program, and what is needed to link it.
pub(super) struct Compiled {
    pub code: Code,
    pub ranks: u32,
    pub report: Report,
    pub forecast: Option<Vec<Forecast>>,
    pub c_objects: Vec<PathBuf>,
    /// Those of the main program's object.
    pub flags: Vec<String>,
}

/// A module as `--emit` prints it.
pub(super) fn text(flang: &Flang, module: Op) -> String {
    match flang.joined("-debug-info-kind=") {
        Some(_) => module.print_with_locations(),
        None => module.to_string(),
    }
}
