//! Stands in for flang in a build, and compiles the communication when it links.

mod launch;

fn main() -> std::process::ExitCode {
    launch::ccopt_as("ccopt-fc")
}
