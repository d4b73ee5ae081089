//! Programs that are written with MPI.
//!
//! Fortran and C meet in one LLVM module. A copy of it is [`mark`]ed, simplified and [`translate`]d
//! for `ccopt-mpi`, whose prediction becomes a [`skeleton`] in the `comm` dialect. The usual passes
//! schedule that. The module itself is [`instrument`]ed, and the trace of its run is [`replay`]ed.

mod calls;
mod foreign;
pub(crate) mod headers;
pub(crate) mod instrument;
pub(crate) mod mark;
pub(crate) mod names;
pub(crate) mod replay;
pub(crate) mod skeleton;
pub(crate) mod translate;

/// The C file that is linked into the copy.
pub(crate) fn prelude() -> String {
    let constant = |name: String| {
        format!("#ifdef {name}\nconst intptr_t ccopt_constant_{name} = (intptr_t){name};\n#endif\n")
    };
    let constants: String = ccopt_mpi::constant_names()
        .into_iter()
        .map(constant)
        .collect();
    include_str!("prelude.c").to_owned() + &constants
}
