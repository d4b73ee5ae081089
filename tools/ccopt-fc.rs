//! Stands in for flang in a build, and compiles the communication when it links.

fn main() -> std::process::ExitCode {
    ccopt::fc_main()
}
