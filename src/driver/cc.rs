//! `ccopt-cc` and `ccopt-cxx`: they stand in for an MPI's compilers of C and C++.
//!
//! Their objects have machine code, as any other, and LLVM's IR beside it. If the program calls MPI_Init, the link takes
//! the IR. Whatever else a build asks of a compiler goes to clang.

use super::commands::Program;
use super::flags::{self, Flags};
use super::mpi_program::Subject;
use super::output::{self, Mode};
use super::session::Session;
use super::{clang, exit, llvm, object, start_tracing};
use anyhow::{Context, Result, ensure};
use clap::{CommandFactory, Parser};
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

/// The flags whose value is the next word.
const WITH_VALUE: [&str; 10] = [
    "-isystem",
    "-iquote",
    "-idirafter",
    "-include",
    "-MF",
    "-MT",
    "-MQ",
    "-Xclang",
    "-Xpreprocessor",
    "-z",
];
/// The flags that ask for neither an object nor a program.
const OTHER_GOALS: [&str; 7] = ["-E", "-M", "-MM", "-S", "-shared", "-r", "-fsyntax-only"];

const HELP: &str = "\
All other flags mean what they mean to clang, but -fopenmp gives one thread.

Example:
  ccopt-cc -O2 -c halo.c && ccopt-cc halo.o -o halo && ccopt run ./halo -n 64";

/// Stands in for mpicc or mpicxx in a build, and links programs that `ccopt run` can start on virtual ranks.
#[derive(Parser)]
#[command(name = "ccopt-cc", after_help = HELP, args_override_self = true, mut_arg("files", |own| own.required(false)))]
struct Cli {
    #[command(flatten)]
    program: Program,
    /// The executable, or the object of -c
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Show each pass and tool with its time
    #[arg(long)]
    verbose: bool,
}

/// A command line, by who takes each word.
#[derive(Default)]
struct Words {
    ours: Vec<OsString>,
    flags: Flags,
    /// All that clang would take, but for `-fopenmp`.
    clang: Vec<OsString>,
}

fn sort(words: Vec<OsString>) -> Words {
    let (mut sorted, mut words, cli) = (Words::default(), words.into_iter(), Cli::command());
    sorted.ours.extend(words.next());
    while let Some(word) = words.next() {
        let text = word.to_string_lossy().into_owned();
        let long = text
            .strip_prefix("--")
            .and_then(|own| own.split('=').next());
        let option = cli.get_arguments().find(|own| {
            long.is_some() && own.get_long() == long || text == "-n" && own.get_short() == Some('n')
        });
        let has_value = option.map_or_else(
            || {
                text == "-o"
                    || WITH_VALUE
                        .iter()
                        .chain(&flags::WITH_VALUE)
                        .any(|own| *own == text)
            },
            |own| own.get_action().takes_values() && !text.contains('='),
        );
        let group = Vec::from_iter(
            [word]
                .into_iter()
                .chain(has_value.then(|| words.next()).flatten()),
        );
        if option.is_some() || text == "--help" {
            sorted.ours.extend(group);
            continue;
        }
        let starts = |prefixes: &[&str]| prefixes.iter().any(|own| text.starts_with(own));
        sorted
            .clang
            .extend(group.iter().filter(|_| !starts(&["-fopenmp"])).cloned());
        match () {
            _ if text == "-c" => {}
            _ if starts(&["-o"]) || !starts(&["-"]) => {
                sorted.flags.link.extend(
                    flags::is_linked(&group[0])
                        .then(|| flags::operand(&group[0]))
                        .filter(|_| !starts(&["-o"])),
                );
                sorted.ours.extend(group);
            }
            _ if starts(&["-l", "-L", "-Wl,", "-Xlinker", "-static", "-fuse-ld="])
                || text == "-pthread" =>
            {
                sorted.flags.link.extend(group)
            }
            // gcc takes any level.
            _ if text
                .strip_prefix("-O")
                .is_some_and(|own| own.parse().is_ok_and(|level: u32| level > 3)) =>
            {
                sorted.flags.compile.push("-O3".into())
            }
            _ if starts(&["-fopenmp"]) && text != "-fopenmp-simd" => {
                sorted.flags.compile.push("-fopenmp".into())
            }
            _ if starts(&["-march=", "-mcpu=", "-mtune=", "-mcmodel="])
                || matches!(&*text, "-O0" | "-O1" | "-O2" | "-O3" | "-g") =>
            {
                sorted.flags.compile.extend(group)
            }
            // The system's headers may be temporary ones.
            _ if text == "-MD" => sorted.flags.c.push("-MMD".into()),
            _ => sorted.flags.c.extend(group),
        }
    }
    sorted
}

pub(crate) fn main(is_cxx: bool) -> ExitCode {
    exit(execute(is_cxx))
}

fn execute(is_cxx: bool) -> Result<ExitCode> {
    let Words {
        ours,
        flags,
        clang: words,
    } = sort(flags::read_responses(env::args_os())?);
    let cli = Cli::parse_from(ours);
    start_tracing(cli.verbose);
    let Program {
        files, settings, ..
    } = &cli.program;
    let session = Session::start()?;
    let flang = settings.tuning.dialect.flang(&session, flags)?;
    let has = |flag: &str| words.iter().any(|own| own == flag);
    let includes = settings.mpi.include_directories(&flang)?;
    let is_known = |own: &PathBuf| clang::is_source(own) || flags::is_linked(own.as_os_str());
    let is_ours =
        !files.is_empty() && files.iter().all(is_known) && !OTHER_GOALS.into_iter().any(has);
    if is_ours && has("-c") {
        ensure!(
            cli.output.is_none() || files.len() == 1,
            "-o cannot name the objects of several sources"
        );
        for source in files.iter().filter(|own| clang::is_source(own)) {
            let named = Path::new(source.file_name().unwrap_or_default()).with_extension("o");
            let (output, mut flang) = (cli.output.as_ref().unwrap_or(&named), flang.clone());
            output::check(output, files)?;
            // These would be named after a temporary file.
            for (flag, name) in [("-MF", output.with_extension("d")), ("-MT", output.clone())] {
                let lacks =
                    (has("-MD") || has("-MMD")) && !has(flag) && !(flag == "-MT" && has("-MQ"));
                flang
                    .c_flags
                    .extend([flag.into(), name.into()].into_iter().filter(|_| lacks));
            }
            output::replace(
                output,
                &object::write_c(&flang, source, &includes)?,
                Mode::Data,
            )?;
        }
    } else if let Some(subject) = is_ours
        .then(|| Subject::find(&flang, files))
        .transpose()?
        .flatten()
    {
        cli.program.link_mpi(
            &flang,
            &subject,
            cli.output.as_deref().unwrap_or(Path::new("a.out")),
            None,
        )?;
    } else {
        let mut command = Command::new(llvm::tool(if is_cxx { "clang++" } else { "clang" }));
        command
            .args(clang::LIKE_MPICC)
            .args(&words)
            .args(flang.source.openmp.then_some("-D_OPENMP=201107"));
        includes
            .iter()
            .for_each(|own| _ = command.arg("-isystem").arg(own));
        clang::one_thread(&flang, &mut command)?;
        command.args(if files.is_empty() {
            Vec::new()
        } else {
            settings.mpi.libraries(&flang)?
        });
        let ended = session
            .run(&mut command)
            .context("cannot run clang; install clang 22")?;
        return Ok(ExitCode::from(ended.status.code().unwrap_or(1) as u8));
    }
    Ok(ExitCode::SUCCESS)
}
