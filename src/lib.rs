//! The ccopt compiler. The tools in `tools/` are thin mains over it.

mod analysis;
mod driver;
mod forecast;
mod ir;
mod mpi;
mod passes;
mod remark;
mod report;

use passes::pipeline;
use std::env;
use std::path::PathBuf;
use std::process::ExitCode;

/// The main function of each tool, by the name under which it was started.
#[doc(hidden)]
pub fn main() -> ExitCode {
    let started = PathBuf::from(env::args_os().next().unwrap_or_default());
    match started.file_name().and_then(|name| name.to_str()) {
        Some("ccopt-fc") => driver::fc::main(),
        Some("ccopt-cc") => driver::cc::main(false),
        Some("ccopt-cxx") => driver::cc::main(true),
        Some("ccopt-opt") => {
            let status = ir::opt_main(env::args_os(), pipeline::definitions(), pipeline::run_one);
            ExitCode::from(status as u8)
        }
        _ => driver::main(),
    }
}
