//! mlir-opt, with FIR, HLFIR, and ccopt's dialects and passes.

mod launch;

fn main() -> std::process::ExitCode {
    launch::ccopt_as("ccopt-opt")
}
