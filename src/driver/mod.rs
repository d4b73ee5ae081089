//! The `ccopt` command: from the command line to flang, the passes, the linker and the run.
//!
//! Standard output belongs to the user's program, or to the text that was asked for. Everything
//! else goes to standard error.

mod codegen;
mod commands;
mod error;
pub(crate) mod fc;
mod flags;
mod flang;
mod frontend;
mod link;
mod merge;
mod modules;
mod mpi;
mod object;
mod patterns;
mod pipeline;
mod progress;
mod reports;
mod session;
mod settings;

use anyhow::Result;
use clap::{Parser, Subcommand};
use std::io;
use std::process::ExitCode;
use tracing_subscriber::EnvFilter;
use tracing_subscriber::fmt::format::FmtSpan;

/// Compiles HPF programs for circuit-switched networks.
#[derive(Parser)]
#[command(name = "ccopt", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Show each pass and tool with its time. RUST_LOG gives finer control
    #[arg(short, long, global = true)]
    verbose: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Compile a program and run it on a simulated network or over MPI
    #[command(after_help = flags::HELP)]
    Run(commands::Run),
    /// Compile a program to an executable
    #[command(after_help = flags::HELP)]
    Build(commands::Build),
    /// Compile a program and report its communication, without running it
    #[command(after_help = flags::HELP)]
    Analyze(commands::Analyze),
    /// Give each connection of a pattern file its circuits
    Schedule(patterns::Schedule),
    /// Time a pattern file under compiled control, and under the baselines
    Simulate(patterns::Simulate),
    /// Print a source as plain Fortran, with its directives turned into marker calls
    #[command(after_help = flags::HELP)]
    Preprocess(commands::Preprocess),
    /// Write the runtime library, for linking the output of ccopt-opt
    Runtime(commands::Runtime),
}

/// The commands that take flang's flags.
const COMPILING: [&str; 4] = ["run", "build", "analyze", "preprocess"];

pub(crate) fn main() -> ExitCode {
    exit(execute())
}

fn execute() -> Result<ExitCode> {
    let arguments: Vec<_> = std::env::args_os().collect();
    let command = (arguments.iter().skip(1)).find(|word| !flags::is_flag(word));
    let (flags, arguments) = if command.is_some_and(|word| COMPILING.iter().any(|c| word == c)) {
        flags::split(arguments)?
    } else {
        (flags::Flags::default(), arguments)
    };
    let cli = Cli::parse_from(arguments);
    start_tracing(cli.verbose);
    match cli.command {
        Command::Run(run) => run.execute(flags),
        Command::Build(build) => build.execute(flags),
        Command::Analyze(analyze) => analyze.execute(flags),
        Command::Schedule(schedule) => schedule.execute(),
        Command::Simulate(simulate) => simulate.execute(),
        Command::Preprocess(preprocess) => preprocess.execute(flags),
        Command::Runtime(runtime) => runtime.execute(),
    }
}

fn exit(result: Result<ExitCode>) -> ExitCode {
    result.unwrap_or_else(|failure| {
        error::show(&failure);
        ExitCode::FAILURE
    })
}

fn start_tracing(verbose: bool) {
    let default = if verbose { "info" } else { "warn" };
    tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::try_from_default_env().unwrap_or_else(|_| default.into()))
        .with_span_events(FmtSpan::CLOSE)
        .with_target(false)
        .with_timer(tracing_subscriber::fmt::time::uptime())
        .with_writer(io::stderr)
        .init();
}
