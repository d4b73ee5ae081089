//! The `ccopt` command: from the command line to flang, the passes, the linker and the run.
//!
//! Standard output belongs to the user's program, or to the text that was asked for. Everything
//! else goes to standard error.

pub(crate) mod cc;
mod check;
mod clang;
mod codegen;
mod commands;
mod compare;
mod compiled;
mod design;
mod doctor;
mod error;
mod fairness;
pub(crate) mod fc;
mod flags;
mod flang;
mod foreign;
mod frontend;
mod help;
mod import;
mod link;
mod llvm;
mod measure;
mod merge;
mod modules;
mod mpi;
mod mpi_program;
mod object;
mod openmp;
mod outline;
mod output;
mod patterns;
mod pieces;
mod pipeline;
mod progress;
mod reports;
mod session;
mod settings;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use std::io;
use std::io::IsTerminal;
use std::process::ExitCode;
use tracing_subscriber::EnvFilter;
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::{filter::LevelFilter, prelude::*};

/// Compiles HPF and MPI programs for circuit-switched networks.
#[derive(Parser)]
#[command(name = "ccopt", version, after_help = help::CCOPT)]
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
    #[command(after_help = help::compiling(help::RUN))]
    Run(commands::Run),
    /// Compile a program to an executable
    #[command(after_help = help::compiling(help::BUILD))]
    Build(commands::Build),
    /// Compile a program and report its communication, without running it
    #[command(after_help = help::compiling(help::ANALYZE), mut_args(|own| match own.get_id() == "files" {
        true => own.required(false).required_unless_present("trace"),
        false => own,
    }))]
    Analyze(commands::Analyze),
    /// Time a program or a pattern on several networks or numbers of ranks
    #[command(after_help = help::compiling(help::COMPARE), mut_arg("reports", |reports| {
        reports.help("Write the comparison, as .html, .csv, .json or .txt").long_help(None)
    }))]
    Compare(compare::Compare),
    /// Plan an optical fabric for a workload, beside a fat-tree and a torus with the same ports
    #[command(after_help = help::compiling(help::DESIGN), mut_arg("reports", |reports| {
        reports.help("Write the design, as .html, .json or .txt").long_help(None)
    }))]
    Design(design::Design),
    /// Give each connection of a pattern file its circuits
    #[command(after_help = help::SCHEDULE)]
    Schedule(patterns::Schedule),
    /// Time a pattern file, a training step or an MPI trace under compiled control, and under the baselines
    #[command(after_help = help::SIMULATE)]
    Simulate(patterns::Simulate),
    /// Print a training step in the comm dialect, for ccopt-opt
    #[command(after_help = help::IMPORT)]
    Import(import::Import),
    /// Retrace a saved schedule, switch table or switch program on its network
    #[command(after_help = help::CHECK)]
    Check(check::Check),
    /// Print a source as plain Fortran, with its directives turned into marker calls
    #[command(after_help = help::compiling(help::PREPROCESS))]
    Preprocess(commands::Preprocess),
    /// Write the runtime library, for linking the output of ccopt-opt
    Runtime(commands::Runtime),
    /// Build the library that traces an MPI executable when it is preloaded
    #[command(after_help = help::TRACER)]
    Tracer(commands::Tracer),
    /// Say what this machine lacks, and how to get it
    Doctor(doctor::Doctor),
    /// Print the script that completes ccopt's commands in a shell
    #[command(after_help = help::COMPLETIONS)]
    Completions { shell: Shell },
}

/// The commands that take flang's flags.
const COMPILING: [&str; 6] = ["run", "build", "analyze", "compare", "design", "preprocess"];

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
        Command::Run(run) => return run.execute(flags),
        Command::Doctor(doctor) => return doctor.execute(),
        Command::Build(build) => build.execute(flags),
        Command::Analyze(analyze) => analyze.execute(flags),
        Command::Compare(compare) => compare.execute(flags),
        Command::Design(design) => design.execute(flags),
        Command::Import(import) => import.execute(),
        Command::Schedule(schedule) => schedule.execute(),
        Command::Simulate(simulate) => simulate.execute(),
        Command::Check(check) => check.execute(),
        Command::Preprocess(preprocess) => preprocess.execute(flags),
        Command::Runtime(runtime) => runtime.execute(),
        Command::Tracer(tracer) => tracer.execute(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "ccopt", &mut script);
            output::print(script)
        }
    }?;
    Ok(ExitCode::SUCCESS)
}

fn exit(result: Result<ExitCode>) -> ExitCode {
    result.unwrap_or_else(|failure| {
        error::show(&failure);
        ExitCode::FAILURE
    })
}

fn start_tracing(verbose: bool) {
    let default = if verbose { "info" } else { "warn" };
    let log = tracing_subscriber::fmt::layer()
        .with_span_events(FmtSpan::CLOSE)
        .with_target(false)
        .with_timer(tracing_subscriber::fmt::time::uptime())
        .with_writer(io::stderr)
        .with_filter(EnvFilter::try_from_default_env().unwrap_or_else(|_| default.into()));
    let steps = (!verbose && io::stderr().is_terminal())
        .then(|| progress::Steps.with_filter(LevelFilter::INFO));
    tracing_subscriber::registry().with(log).with(steps).init();
}
