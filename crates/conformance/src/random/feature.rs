//! The parts of the language that a program may use beyond one main program's statements.

use clap::ValueEnum;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Feature {
    /// Subroutines and functions with mapped dummies, recursion, and pure calls in loops
    Procedures,
    /// HPF_LOCAL and HPF_SERIAL subroutines
    Extrinsics,
    /// Mapped arrays in COMMON and modules, saved and allocatable ones, and derived types
    Storage,
    /// DYNAMIC, REDISTRIBUTE and REALIGN
    Remapping,
    /// SHADOW, ON HOME, DO CONCURRENT and PROCESSORS_SHAPE
    Hints,
    /// TRANSPOSE, SPREAD, MATMUL, MAXLOC, MINLOC and reductions along a dimension
    Intrinsics,
    /// HPF_LIBRARY's prefix and scatter functions
    Library,
    /// Mapped arrays in files, and RANDOM_NUMBER
    Io,
    /// Several source files, INCLUDE and the preprocessor
    Sources,
    /// Fortran D's directives
    FortranD,
    /// NAMELIST input, finalisers, defined assignment and output, and IMPURE ELEMENTAL functions
    Effects,
    /// STAT=, default initialisation, reallocation on assignment, ASSOCIATE and absent arguments
    Lifetimes,
    /// Calls into a library that plain flang compiles
    Foreign,
    /// Mapped pointers and components, MOVE_ALLOC, assignment of objects, and type-bound procedures
    Objects,
}

impl Feature {
    pub fn all() -> &'static [Feature] {
        Feature::value_variants()
    }
}
