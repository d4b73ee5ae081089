//! The ccopt compiler. The tools in `tools/` are thin mains over it.

mod analysis;
mod driver;
mod ir;
mod mpi;
mod passes;
mod report;

/// The main function of `ccopt-opt`. Returns the exit status.
#[doc(hidden)]
pub fn opt_main() -> i32 {
    ir::opt_main(std::env::args_os(), passes::run)
}

/// The main function of `ccopt`.
#[doc(hidden)]
pub fn main() -> std::process::ExitCode {
    driver::main()
}

/// The main function of `ccopt-fc`.
#[doc(hidden)]
pub fn fc_main() -> std::process::ExitCode {
    driver::fc::main()
}
