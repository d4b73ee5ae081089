//! The commands that compile: `run`, `build`, `analyze` and `preprocess`.

use super::compiled::{Code, Compiled, Goal};
use super::flags::Flags;
use super::flang::Flang;
use super::frontend::{self, Inputs, Ranks, Unit};
use super::mpi::Launcher;
use super::output::{self, Mode, Outputs, print, print_to};
use super::reports::{Dynamic, Reports};
use super::session::Session;
use super::settings::{Dialect, LLVM, Machine, Settings};
use super::{codegen, link, measure, pipeline};
use crate::report::Report;
use anyhow::{Result, ensure};
use clap::Args;
use std::ffi::OsString;
use std::fs;
use std::ops::ControlFlow::{Break, Continue};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{ExitCode, ExitStatus};

#[derive(Args)]
pub(super) struct Program {
    /// Fortran and C sources in any order, flang's .mlir output, objects and libraries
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
    /// Check and time the trace that an MPI program left in the directory that CCOPT_TRACE named
    #[arg(long, value_name = "DIR")]
    trace: Option<PathBuf>,
    #[command(flatten)]
    dynamic: Dynamic,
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
    fn compile<T: Default>(
        &self,
        flang: &Flang,
        goal: Goal,
        finish: impl FnOnce(&Flang, Compiled) -> Result<T>,
    ) -> Result<T> {
        let (inputs, settings) = (Inputs::sort(&self.files)?, &self.settings);
        let (network, runs) = (settings.machine.resolve()?.0, goal == Goal::Run);
        let is_mpi = settings.over_mpi().is_some();
        (self.reports).check(&self.files, |format| {
            format.suit(network.as_ref(), runs, is_mpi)
        })?;
        let request = self.reports.request(&Dynamic::default());
        let forecasts =
            (goal == Goal::Analyze || !runs && self.reports.shows_traffic()).then_some(&request);
        let compiled = match pipeline::compile(flang, &inputs, settings, goal, forecasts)? {
            Break(text) => return print(text).map(|()| T::default()),
            Continue(compiled) => compiled,
        };
        let flang = &flang.with_defaults(&compiled.flags)?;
        if settings.emits(LLVM) {
            return print(codegen::llvm_ir(flang, &compiled.code)?).map(|()| T::default());
        }
        finish(flang, compiled)
    }

    /// Writes the executable and the reports, and shows what `summary` makes of the report.
    pub(super) fn build(
        &self,
        flang: &Flang,
        path: &Path,
        summary: fn(&Report) -> String,
    ) -> Result<()> {
        output::check(path, &self.files)?;
        self.compile(flang, Goal::Build, |flang, compiled| {
            let executable = fs::read(link::program(flang, &compiled, &self.settings)?)?;
            let mut outputs = Outputs::default();
            outputs.add(
                path,
                Mode::Executable,
                Box::new(|to| to.write_all(&executable)),
            );
            (self.reports).write(&compiled.report, compiled.estimate.as_ref(), outputs)?;
            self.reports.show(&summary(&compiled.report));
            Ok(())
        })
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
        let flang = settings.tuning.dialect.flang(&session, flags)?;
        (self.program).compile(&flang, Goal::Run, |flang, compiled| {
            self.run(flang, compiled)
        })
    }

    fn run(&self, flang: &Flang, mut compiled: Compiled) -> Result<ExitCode> {
        let Program {
            reports, settings, ..
        } = &self.program;
        let mut command = measure::command(flang, &compiled, settings, &self.launcher)?;
        let request = reports.request(&self.dynamic);
        let (ended, run) = measure::take(
            flang.session,
            &compiled,
            &request,
            command.args(&self.arguments),
        )?;
        if let Some(run) = run {
            compiled.report.add_run(run);
            reports.write(&compiled.report, None, Outputs::default())?;
            reports.show(&compiled.report.summary());
        } else if ended.status.success() {
            reports.show("the program ended without END or STOP, so there is no report\n");
        }
        Ok(exit_code(ended.status))
    }
}

/// The program's status, as a shell would give it. The runtime has named any signal.
fn exit_code(status: ExitStatus) -> ExitCode {
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    ExitCode::from(code.unwrap_or(1) as u8)
}

impl Build {
    pub(super) fn execute(self, flags: Flags) -> Result<()> {
        let session = Session::start()?;
        let flang = self
            .program
            .settings
            .tuning
            .dialect
            .flang(&session, flags)?;
        self.program.build(&flang, &self.output, Report::summary)
    }
}

impl Analyze {
    pub(super) fn execute(self, flags: Flags) -> Result<()> {
        let Program {
            settings, reports, ..
        } = &self.program;
        let session = Session::start()?;
        let flang = settings.tuning.dialect.flang(&session, flags)?;
        ensure!(
            self.trace.is_some() || self.dynamic.degrees.is_empty(),
            "--dynamic times a run, so it needs --trace, or `ccopt run`"
        );
        let goal = if self.trace.is_some() {
            Goal::Run
        } else {
            Goal::Analyze
        };
        self.program.compile(&flang, goal, |_, mut compiled| {
            match (&self.trace, &compiled.code) {
                (Some(trace), Code::Traced(traced)) => {
                    let (run, fault) = traced
                        .expected
                        .replay(trace, &reports.request(&self.dynamic))?;
                    fault.into_iter().for_each(super::error::warn);
                    compiled.report.add_run(run);
                }
                (trace, _) => ensure!(
                    trace.is_none(),
                    "--trace is for programs that are written with MPI"
                ),
            }
            reports.write(
                &compiled.report,
                compiled.estimate.as_ref(),
                Outputs::default(),
            )?;
            reports.show(&compiled.report.summary());
            Ok(())
        })
    }
}

impl Preprocess {
    pub(super) fn execute(self, flags: Flags) -> Result<()> {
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
    pub(super) fn execute(self) -> Result<()> {
        print_to(Some(&self.output), &[], link::RUNTIME)
    }
}
