//! mlir-opt, with FIR, HLFIR, and ccopt's dialects and passes.

fn main() {
    std::process::exit(ccopt::opt_main());
}
