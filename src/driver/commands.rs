//! The commands that compile: `run`, `build`, `analyze` and `preprocess`.

use super::codegen;
use super::error::tell;
use super::flang::Flang;
use super::frontend::{self, Inputs};
use super::pipeline::{self, Compiled, Dialect, Machine, Settings, Stage};
use super::session::{self, Mode, Session};
use anyhow::{Context, Result, ensure};
use ccopt_directives::Options;
use clap::Args;
use signal_hook::consts::{SIGINT, SIGPIPE};
use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::ops::ControlFlow::{Break, Continue};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode, ExitStatus};

#[derive(Args)]
struct Program {
    /// Fortran sources in any order, flang's .mlir output, and C files, objects and libraries
    #[arg(required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Args)]
pub(super) struct Run {
    #[command(flatten)]
    program: Program,
    /// The program's arguments
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<OsString>,
}

#[derive(Args)]
pub(super) struct Build {
    #[command(flatten)]
    program: Program,
    /// The executable
    #[arg(short, long, value_name = "EXE", default_value = "a.out")]
    output: PathBuf,
}

#[derive(Args)]
pub(super) struct Analyze {
    #[command(flatten)]
    program: Program,
}

#[derive(Args)]
pub(super) struct Preprocess {
    /// Fortran sources of one form. Each module is printed before its users
    #[arg(required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    machine: Machine,
    #[command(flatten)]
    dialect: Dialect,
    /// Write to a file, not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Program {
    /// Compiles the program and hands it to `finish`, unless `--emit` stops short of that.
    fn compile(
        &self,
        flags: Vec<OsString>,
        finish: impl FnOnce(&Flang, &Inputs, Compiled) -> Result<ExitCode>,
    ) -> Result<ExitCode> {
        let inputs = Inputs::sort(&self.files)?;
        let session = Session::start()?;
        let flang = Flang::new(&session, flags)?;
        match pipeline::compile(&flang, &inputs, &self.settings)? {
            Break(text) => print(text.as_bytes()),
            Continue(compiled) if self.settings.emit == Some(Stage::Llvm) => {
                print(codegen::llvm_ir(&flang, compiled.module)?.as_bytes())
            }
            Continue(compiled) => finish(&flang, &inputs, compiled),
        }
    }
}

impl Run {
    pub(super) fn execute(self, flags: Vec<OsString>) -> Result<ExitCode> {
        self.program.compile(flags, |flang, inputs, compiled| {
            let mut command = Command::new(codegen::executable(flang, compiled.module, inputs)?);
            command.args(&self.arguments);
            let ended = tracing::info_span!("run").in_scope(|| flang.session.run(&mut command));
            let status = ended.context("cannot start the program")?.status;
            Ok(exit_code(status))
        })
    }
}

/// The program's status, as a shell would give it.
fn exit_code(status: ExitStatus) -> ExitCode {
    let Some(signal) = status.signal() else {
        return ExitCode::from(status.code().unwrap_or(1) as u8);
    };
    if ![SIGINT, SIGPIPE].contains(&signal) {
        tell(&format!("error: the program died of {status}\n"));
    }
    ExitCode::from(128 + signal as u8)
}

impl Build {
    pub(super) fn execute(self, flags: Vec<OsString>) -> Result<ExitCode> {
        session::check_output(&self.output, &self.program.files)?;
        self.program.compile(flags, |flang, inputs, compiled| {
            let executable = codegen::executable(flang, compiled.module, inputs)?;
            session::replace(&self.output, &fs::read(executable)?, Mode::Executable)?;
            Ok(ExitCode::SUCCESS)
        })
    }
}

impl Analyze {
    pub(super) fn execute(self, flags: Vec<OsString>) -> Result<ExitCode> {
        self.program.compile(flags, |_, _, _| Ok(ExitCode::SUCCESS))
    }
}

impl Preprocess {
    pub(super) fn execute(self, flags: Vec<OsString>) -> Result<ExitCode> {
        let inputs = Inputs::sort(&self.files)?;
        ensure!(
            inputs.fortran.len() == self.files.len(),
            "only Fortran sources can be preprocessed"
        );
        let options = Options {
            ranks: self.machine.resolve()?.1,
            fortran_d: self.dialect.fortran_d,
            ..Flang::new(&Session::start()?, flags)?.source
        };
        let units = frontend::rewrite(&inputs.fortran, &options)?;
        ensure!(
            (units.windows(2)).all(|pair| pair[0].rewritten.form == pair[1].rewritten.form),
            "fixed-form and free-form sources cannot be printed as one text"
        );
        let text: Vec<_> = (units.into_iter().flat_map(|unit| unit.rewritten.text)).collect();
        let Some(output) = self.output else {
            return print(&text);
        };
        session::check_output(&output, &self.files)?;
        session::replace(&output, &text, Mode::Data)?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Writes to standard output. A reader that has seen enough, such as `head`, is no error.
fn print(text: &[u8]) -> Result<ExitCode> {
    let mut output = io::stdout();
    match output.write_all(text).and_then(|()| output.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(error).context("cannot write to standard output")
        }
        _ => Ok(ExitCode::SUCCESS),
    }
}
