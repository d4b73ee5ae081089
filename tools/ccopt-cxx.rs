//! Stands in for mpicxx in a build.

mod launch;

fn main() -> std::process::ExitCode {
    launch::ccopt_as("ccopt-cxx")
}
