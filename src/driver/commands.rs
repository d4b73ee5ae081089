//! The commands that compile: `run`, `build`, `analyze`, `preprocess`, `runtime` and `tracer`.

use super::compiled::{Compiled, Goal};
use super::flags::Flags;
use super::flang::Flang;
use super::frontend::{self, Inputs, Ranks, Unit};
use super::mpi::{Launcher, Mpi};
use super::mpi_program::{self, RealInput, Recorder, Recording, Subject};
use super::output::{self, Mode, Outputs, print, print_to};
use super::progress::by_steps;
use super::reports::{Dynamic, Reports};
use super::session::Session;
use super::settings::{Dialect, LLVM, Machine, Settings};
use super::{codegen, link, measure, pipeline};
use crate::report::Report;
use anyhow::{Context, Result, ensure};
use clap::Args;
use std::ffi::OsString;
use std::fs;
use std::ops::ControlFlow::{Break, Continue};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{ExitCode, ExitStatus};

#[derive(Args)]
pub(super) struct Program {
    /// Fortran, C and C++ sources in any order, flang's .mlir output, objects and libraries. `run` also takes the
    /// executable of an MPI program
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
    /// The standard input of an MPI program
    #[arg(long, value_name = "FILE", conflicts_with = "trace")]
    input: Option<PathBuf>,
    /// The arguments of an MPI program
    #[arg(last = true, value_name = "ARGS", conflicts_with = "trace")]
    arguments: Vec<OsString>,
}

#[derive(Args)]
pub(super) struct Tracer {
    /// The C compiler of the executable's MPI [default: mpicc]
    #[arg(long, value_name = "PROGRAM")]
    mpicc: Option<PathBuf>,
    /// The library. A name that ends in .c gets its source, for a machine without ccopt
    #[arg(short, long, value_name = "FILE", default_value = "libccopt_trace.so")]
    output: PathBuf,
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
    /// Refuses reports that cannot be written of an MPI program.
    fn check_mpi(&self, runs: bool) -> Result<()> {
        let network = self.settings.machine.resolve()?.0;
        (self.reports).check(&self.files, |format| {
            format.suit(network.as_ref(), runs, false)
        })
    }

    /// Compiles an MPI program, and writes any `executable` and the reports. It shows any `summary` of the report.
    fn compile_mpi(
        &self,
        flang: &Flang,
        subject: &Subject,
        real: &RealInput,
        executable: Option<&Path>,
        summary: Option<fn(&Report) -> String>,
    ) -> Result<()> {
        let Self {
            settings, reports, ..
        } = self;
        self.check_mpi(false)?;
        // Set-ups are for one machine, and a wrapper need not be told of any.
        let has_machine = settings.machine.ranks.is_some() || settings.machine.net.is_some();
        let analyses = summary.is_some()
            || has_machine
            || !reports.files.is_empty()
            || settings.emit.is_some();
        let request = reports.request(&Dynamic::default());
        let forecasts = (executable.is_none() || reports.shows_traffic()).then_some(&request);
        let goal = mpi_program::Goal {
            analyses: analyses.then_some(real),
            forecasts,
            links: executable.is_some(),
        };
        let compiled = match subject.compile(flang, settings, goal)? {
            Break(text) => return print(text),
            Continue(compiled) => compiled,
        };
        let mut outputs = Outputs::default();
        if let Some((path, made)) = executable.zip(compiled.executable) {
            outputs.add(
                path,
                Mode::Executable,
                Box::new(move |to| to.write_all(&fs::read(made)?)),
            );
        }
        let Some(report) = compiled.report else {
            return outputs.write();
        };
        reports.write(&report, compiled.estimate.as_ref(), outputs)?;
        summary.inspect(|summary| reports.show(&summary(&report)));
        Ok(())
    }

    pub(super) fn link_mpi(
        &self,
        flang: &Flang,
        subject: &Subject,
        path: &Path,
        summary: Option<fn(&Report) -> String>,
    ) -> Result<()> {
        output::check(path, &self.files)?;
        self.compile_mpi(flang, subject, &RealInput::default(), Some(path), summary)
    }

    fn show(&self, flang: &Flang, recording: &Recording, dynamic: &Dynamic) -> Result<()> {
        let report = recording.report(flang, &self.settings, &self.reports.request(dynamic))?;
        self.reports.write(&report, None, Outputs::default())?;
        self.reports.show(&report.summary());
        Ok(())
    }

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
        let compiled =
            match by_steps(|| pipeline::compile(flang, &inputs, settings, goal, forecasts))? {
                Break(text) => return print(text).map(|()| T::default()),
                Continue(compiled) => compiled,
            };
        let flang = &flang.with_defaults(&compiled.flags)?;
        if settings.emits(LLVM) {
            return print(codegen::llvm_ir(
                flang,
                codegen::lower(flang, compiled.module, codegen::context(), false)?,
            )?)
            .map(|()| T::default());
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
            let executable = fs::read(by_steps(|| {
                link::program(flang, &compiled, &self.settings)
            })?)?;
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
        let session = Session::start()?;
        let flang = settings.tuning.dialect.flang(&session, flags)?;
        if let Some(subject) = Subject::find(&flang, &self.program.files)? {
            return self.run_mpi(&flang, &subject);
        }
        ensure!(
            settings.over_mpi().is_none() || self.dynamic.degrees.is_empty(),
            "--dynamic times a simulated network, so it needs --backend sim"
        );
        (self.program).compile(&flang, Goal::Run, |flang, compiled| {
            self.run(flang, compiled)
        })
    }

    fn run_mpi(&self, flang: &Flang, subject: &Subject) -> Result<ExitCode> {
        let (program, settings) = (&self.program, &self.program.settings);
        if settings.emit.is_some() {
            return program
                .compile_mpi(flang, subject, &RealInput::default(), None, None)
                .map(|()| ExitCode::SUCCESS);
        }
        program.check_mpi(true)?;
        let ranks = settings.machine.resolve()?.1.unwrap_or(Ranks::DEFAULT);
        let recorder = Recorder::new(flang, subject, settings, &self.launcher, ranks)?;
        let (ended, recording) = recorder.record(&self.launcher, ranks, &self.arguments, |_| ())?;
        recording
            .map(|own| program.show(flang, &own, &self.dynamic))
            .transpose()?;
        Ok(exit_code(ended.status))
    }

    fn run(&self, flang: &Flang, mut compiled: Compiled) -> Result<ExitCode> {
        let Program {
            reports, settings, ..
        } = &self.program;
        let mut command =
            by_steps(|| measure::command(flang, &compiled, settings, &self.launcher))?;
        let request = reports.request(&self.dynamic);
        let (ended, run) = measure::take(flang.session, &request, command.args(&self.arguments))?;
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
        match Subject::find(&flang, &self.program.files)? {
            Some(subject) => {
                self.program
                    .link_mpi(&flang, &subject, &self.output, Some(Report::summary))
            }
            None => self.program.build(&flang, &self.output, Report::summary),
        }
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
        let (files, program) = (&self.program.files, &self.program);
        let subject = (!files.is_empty())
            .then(|| Subject::find(&flang, files))
            .transpose()?
            .flatten();
        if let Some(trace) = &self.trace {
            ensure!(
                subject.is_some() || files.is_empty(),
                "--trace is for programs that are written with MPI"
            );
            program.check_mpi(true)?;
            return program.show(
                &flang,
                &Recording::read(&flang, trace, subject.as_ref(), settings)?,
                &self.dynamic,
            );
        }
        if let Some(subject) = subject {
            if let Some(input) = &self.input {
                fs::File::open(input)
                    .with_context(|| format!("cannot read {}", input.display()))?;
            }
            let real = RealInput {
                files: true,
                input: self.input,
                arguments: self.arguments,
            };
            return program.compile_mpi(&flang, &subject, &real, None, Some(Report::summary));
        }
        ensure!(
            self.input.is_none() && self.arguments.is_empty(),
            "--input and arguments are for MPI programs; give an HPF program --value"
        );
        program.compile(&flang, Goal::Analyze, |_, compiled| {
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

impl Tracer {
    pub(super) fn execute(self) -> Result<()> {
        output::check(&self.output, &[])?;
        let session = Session::start()?;
        if self.output.extension().is_some_and(|own| own == "c") {
            return output::replace(
                &self.output,
                ccopt_mpi::tracer::preloaded().as_bytes(),
                Mode::Data,
            );
        }
        let mpi = Mpi {
            mpicc: self.mpicc,
            profile: false,
        };
        let library =
            mpi_program::preloaded_tracer(&Flang::new(&session, Flags::default())?, &mpi)?;
        output::replace(&self.output, &fs::read(library)?, Mode::Executable)
    }
}

impl Runtime {
    pub(super) fn execute(self) -> Result<()> {
        print_to(Some(&self.output), &[], link::RUNTIME)
    }
}
