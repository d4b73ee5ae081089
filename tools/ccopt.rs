//! Compiles, runs and analyses HPF programs.

fn main() -> std::process::ExitCode {
    ccopt::main()
}
