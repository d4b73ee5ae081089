//! The commands that compile: `run`, `build`, `analyze` and `preprocess`.

use super::flags::Flags;
use super::flang::Flang;
use super::frontend::{self, Inputs, Ranks, Unit};
use super::mpi::Launcher;
use super::pipeline::{self, Compiled, Goal};
use super::reports::{Dynamic, Reports};
use super::session::{self, Mode, Session};
use super::settings::{Dialect, Machine, Settings, Stage};
use super::{codegen, link, merge};
use crate::report::Report;
use anyhow::{Context, Result, ensure};
use ccopt_runtime::{DYNAMIC_VARIABLE, RUN_REPORT_VARIABLE};
use clap::Args;
use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::ops::ControlFlow::{Break, Continue};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};

#[derive(Args)]
pub(super) struct Program {
    /// Fortran sources in any order, flang's .mlir output, and C files, objects and libraries
    #[arg(required = true)]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub settings: Settings,
    #[command(flatten)]
    pub reports: Reports,
}

#[derive(Args)]
pub(super) struct Run {
    #[command(flatten)]
    program: Program,
    #[command(flatten)]
    dynamic: Dynamic,
    #[command(flatten)]
    launcher: Launcher,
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

#[derive(Args)]
pub(super) struct Runtime {
    /// The archive
    #[arg(short, long, value_name = "FILE", default_value = "libccopt_runtime.a")]
    output: PathBuf,
}

impl Dialect {
    pub(super) fn flang<'a>(&self, session: &'a Session, flags: Flags) -> Result<Flang<'a>> {
        let mut flang = Flang::new(session, flags)?;
        flang.source.fortran_d = self.fortran_d;
        Ok(flang)
    }
}

impl Program {
    /// Compiles the program and hands it to `finish`, unless `--emit` stops short of that.
    fn compile(
        &self,
        flang: &Flang,
        goal: Goal,
        finish: impl FnOnce(&Flang, Compiled) -> Result<ExitCode>,
    ) -> Result<ExitCode> {
        let inputs = Inputs::sort(&self.files)?;
        self.reports.check(&self.files)?;
        let compiled = match pipeline::compile(flang, &inputs, &self.settings, goal)? {
            Break(text) => return print(text.as_bytes()),
            Continue(compiled) => compiled,
        };
        let flang = match &compiled.flags[..] {
            [] => flang,
            flags => &flang.with_defaults(flags)?,
        };
        if self.settings.emit == Some(Stage::Llvm) {
            return print(codegen::llvm_ir(flang, compiled.module)?.as_bytes());
        }
        finish(flang, compiled)
    }

    /// Writes the executable and the reports, and shows what `summary` makes of the report.
    pub(super) fn build(
        &self,
        flang: &Flang,
        output: &Path,
        summary: fn(&Report) -> String,
    ) -> Result<ExitCode> {
        session::check_output(output, &self.files)?;
        self.compile(flang, Goal::Build, |flang, compiled| {
            let executable = self.executable(flang, &compiled)?;
            session::replace(output, &fs::read(executable)?, Mode::Executable)?;
            self.reports.write(&compiled.report)?;
            self.reports.show(&summary(&compiled.report));
            Ok(ExitCode::SUCCESS)
        })
    }

    fn executable(&self, flang: &Flang, compiled: &Compiled) -> Result<PathBuf> {
        ensure!(
            compiled.module.lookup(merge::MAIN).is_some(),
            "none of the Fortran that ccopt compiled has a main program"
        );
        let code = codegen::object(flang, compiled.module)?;
        link::executable(flang, &code, &compiled.c_objects, self.settings.over_mpi())
    }
}

impl Run {
    pub(super) fn execute(self, flags: Flags) -> Result<ExitCode> {
        let settings = &self.program.settings;
        ensure!(
            settings.over_mpi().is_none() || self.dynamic.degrees.is_empty(),
            "--dynamic times a simulated network, so it needs --backend sim"
        );
        let session = Session::start()?;
        let flang = settings.dialect.flang(&session, flags)?;
        (self.program).compile(&flang, Goal::Run, |flang, compiled| {
            self.run(flang, compiled)
        })
    }

    fn run(&self, flang: &Flang, mut compiled: Compiled) -> Result<ExitCode> {
        let (program, session) = (&self.program, flang.session);
        let executable = program.executable(flang, &compiled)?;
        let mut command = match program.settings.over_mpi() {
            Some(mpi) => mpi.launch(&self.launcher, compiled.ranks, &executable)?,
            None => Command::new(executable),
        };
        let measured = session.directory().join("run.json");
        let degrees: Vec<_> = self.dynamic.degrees.iter().map(u32::to_string).collect();
        command.args(&self.arguments);
        (command.env(RUN_REPORT_VARIABLE, &measured)).env(DYNAMIC_VARIABLE, degrees.join(","));
        let ended = tracing::info_span!("run").in_scope(|| session.run(&mut command));
        let cause = || format!("cannot start {}", command.get_program().display());
        let (status, reports) = (ended.with_context(cause)?.status, &program.reports);
        // A run that fails measures nothing, and earlier reports stay.
        if status.signal().is_none()
            && let Ok(json) = fs::read(measured)
        {
            let run = serde_json::from_slice(&json).context("cannot read what the run measured")?;
            compiled.report.add_run(run);
            reports.write(&compiled.report)?;
            reports.show(&compiled.report.summary());
        } else if status.success() {
            reports.show("the program ended without END or STOP, so there is no report\n");
        }
        Ok(exit_code(status))
    }
}

/// The program's status, as a shell would give it. The runtime has named any signal.
fn exit_code(status: ExitStatus) -> ExitCode {
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    ExitCode::from(code.unwrap_or(1) as u8)
}

impl Build {
    pub(super) fn execute(self, flags: Flags) -> Result<ExitCode> {
        let session = Session::start()?;
        let flang = self.program.settings.dialect.flang(&session, flags)?;
        self.program.build(&flang, &self.output, Report::summary)
    }
}

impl Analyze {
    pub(super) fn execute(self, flags: Flags) -> Result<ExitCode> {
        let Program {
            settings, reports, ..
        } = &self.program;
        let session = Session::start()?;
        let flang = settings.dialect.flang(&session, flags)?;
        self.program
            .compile(&flang, Goal::Analyze, |_, Compiled { report, .. }| {
                reports.write(&report)?;
                reports.show(&report.summary());
                Ok(ExitCode::SUCCESS)
            })
    }
}

impl Preprocess {
    pub(super) fn execute(self, flags: Flags) -> Result<ExitCode> {
        let inputs = Inputs::sort(&self.files)?;
        ensure!(
            inputs.fortran.len() == self.files.len(),
            "only Fortran sources can be preprocessed"
        );
        let session = Session::start()?;
        let flang = self.dialect.flang(&session, flags)?;
        let given = self.machine.resolve()?.1;
        let units = frontend::rewrite(&flang, &inputs.fortran, Ranks::new(given))?;
        if let Some(Unit { interface, .. }) =
            units.iter().find(|unit| unit.interface.ranks.is_some())
        {
            let source = &interface.source;
            ensure!(
                given.is_some(),
                "{source} needs NUMBER_OF_PROCESSORS() as a constant; give -n"
            );
        }
        ensure!(
            (units.windows(2)).all(|pair| pair[0].rewritten.form == pair[1].rewritten.form),
            "fixed-form and free-form sources cannot be printed as one text"
        );
        let library = frontend::library(&units).into_iter();
        let sources = library.chain(units.into_iter().map(|unit| unit.rewritten));
        let text: Vec<_> = sources.flat_map(|source| source.text).collect();
        print_to(self.output.as_deref(), &self.files, &text)
    }
}

impl Runtime {
    pub(super) fn execute(self) -> Result<ExitCode> {
        print_to(Some(&self.output), &[], link::RUNTIME)
    }
}

pub(super) fn print_to(output: Option<&Path>, inputs: &[PathBuf], text: &[u8]) -> Result<ExitCode> {
    let Some(output) = output.filter(|&output| output != "-") else {
        return print(text);
    };
    session::check_output(output, inputs)?;
    session::replace(output, text, Mode::Data)?;
    Ok(ExitCode::SUCCESS)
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
