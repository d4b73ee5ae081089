//! `ccopt-fc`: flang's command line, with the work on the whole program done at the link.

use super::commands::Program;
use super::error::tell;
use super::flang::Flang;
use super::frontend::{self, Inputs, Ranks};
use super::mpi::Mpi;
use super::mpi_program::{self, Subject};
use super::output::{self, Mode, print_to};
use super::session::Session;
use super::{exit, flags, help, object, start_tracing};
use crate::report::Report;
use anyhow::{Result, ensure};
use clap::Parser;
use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Stands in for flang in a build, and compiles the communication when it links.
#[derive(Parser)]
#[command(name = "ccopt-fc", version, after_help = help::compiling(help::FC), args_override_self = true)]
struct Cli {
    #[command(flatten)]
    program: Program,
    /// Compile each source to an object, and do not link
    #[arg(short = 'c')]
    separately: bool,
    /// Print the sources with their includes read and their conditionals decided
    #[arg(short = 'E')]
    expand: bool,
    /// The executable, or the output of -c or -E
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Show each pass and tool with its time
    #[arg(short, long)]
    verbose: bool,
}

pub(crate) fn main() -> ExitCode {
    exit(execute().map(|()| ExitCode::SUCCESS))
}

fn execute() -> Result<()> {
    let (mut flags, arguments) = flags::split(flags::read_responses(env::args_os())?)?;
    let only_checks = flags
        .compile
        .extract_if(.., |flag| flag == "-fsyntax-only")
        .count()
        > 0;
    let cli = Cli::parse_from(arguments);
    start_tracing(cli.verbose);
    let Program {
        files, settings, ..
    } = &cli.program;
    let inputs = Inputs::sort(files)?;
    let session = Session::start()?;
    let mut flang = settings.tuning.dialect.flang(&session, flags)?;
    flang.keep_modules()?;
    let output = cli.output.as_deref();
    if cli.expand {
        return print_to(output, files, &frontend::expand(&flang, &inputs.fortran)?);
    }
    if !cli.separately && !only_checks {
        let output = output.unwrap_or(Path::new("a.out"));
        return match Subject::find(&flang, files)? {
            Some(subject) => cli.program.link_mpi(&flang, &subject, output, None),
            None => cli.program.build(&flang, output, Report::fallbacks),
        };
    }

    let sources = inputs.fortran.len() + inputs.c.len();
    ensure!(
        sources == files.len(),
        "-c takes only Fortran, C and C++ sources"
    );
    ensure!(
        output.is_none() || sources == 1,
        "-o cannot name the objects of several sources"
    );
    let keep = |source: &Path, object: &[u8]| {
        if only_checks {
            return Ok(());
        }
        let named = Path::new(source.file_name().unwrap_or_default()).with_extension("o");
        let output = output.unwrap_or(&named);
        output::check(output, files)?;
        output::replace(output, object, Mode::Data)
    };
    let ranks = Ranks::Assumed(settings.machine.resolve()?.1.unwrap_or(Ranks::DEFAULT));
    compile(&flang, &settings.mpi, &inputs, ranks, keep)
}

/// Gives `keep` each source with its object.
fn compile(
    flang: &Flang,
    mpi: &Mpi,
    inputs: &Inputs,
    ranks: Ranks,
    keep: impl Fn(&Path, &[u8]) -> Result<()>,
) -> Result<()> {
    let uses = mpi_program::uses(flang, inputs)?;
    let with_mpi = (!uses.is_empty() && !inputs.fortran.is_empty())
        .then(|| mpi_program::provide_modules(flang, mpi, &uses));
    let with_mpi = with_mpi.transpose()?;
    let flang = with_mpi.as_ref().unwrap_or(flang);
    let units = frontend::rewrite(flang, &inputs.fortran, ranks)?;
    frontend::provide_library(flang, &units)?;
    for unit in units {
        let (part, warnings) = unit.compile(flang)?;
        tell(&warnings);
        keep(&unit.path, &object::write(flang, part)?)?;
    }
    for source in &inputs.c {
        // C that has no use for MPI needs none to be installed.
        let includes = mpi.include_directories(flang).or_else(|cause| {
            if uses.is_empty() {
                Ok(Vec::new())
            } else {
                Err(cause)
            }
        })?;
        keep(source, &object::write_c(flang, source, &includes)?)?;
    }
    Ok(())
}
