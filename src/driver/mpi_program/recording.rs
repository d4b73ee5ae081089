//! Runs an MPI program once, and makes reports of its trace for any network.

use super::Subject;
use super::executable::{self, Objects};
use super::prediction::{self, Predicted, RealInput};
use super::schedule::{self, Schedule};
use super::sources::Program;
use super::virtual_ranks::{self, Smpi};
use crate::driver::error::{tell, warn};
use crate::driver::flang::Flang;
use crate::driver::llvm;
use crate::driver::mpi::Launcher;
use crate::driver::output::{Mode, Outputs};
use crate::driver::settings::{Machine, Settings};
use crate::ir::llvm::Unit;
use crate::mpi::instrument;
use crate::mpi::mark::RANKS_PER_NODE;
use crate::report::Report;
use anyhow::{Context, Result, bail};
use ccopt_mpi::trace::{self, Trace, TraceError};
use ccopt_mpi::tracer;
use ccopt_network::Network;
use ccopt_runtime::Request;
use std::ffi::OsString;
use std::path::{self, Path, PathBuf};
use std::process::{Command, Output, Stdio};
use tracing::info_span;

/// A run is held to a prediction on at most so many ranks, since the analysis takes longer than the run. As many ranks
/// may be real ones, where virtual ones do not serve.
const FEW_RANKS: u32 = 128;

enum Start {
    /// With the image.
    Virtual(PathBuf),
    /// With the executable, and a tracer to preload into it.
    Real(PathBuf, Option<PathBuf>),
}

/// A program that is ready to run.
pub(in crate::driver) struct Recorder<'a> {
    flang: Flang<'a>,
    settings: &'a Settings,
    program: Option<Program>,
    start: Start,
    /// The name that it is given as its first argument.
    name: PathBuf,
}

/// The trace of a run.
pub(in crate::driver) struct Recording {
    title: String,
    trace: Trace,
    /// Unless it has turned out wrong.
    predicted: std::cell::RefCell<Option<Predicted>>,
}

fn title_of(file: &Path) -> String {
    let file = path::absolute(file).unwrap_or_default();
    file.file_name().unwrap_or_default().display().to_string()
}

fn load<'a>(
    flang: &Flang<'a>,
    sources: &super::Sources,
    settings: &Settings,
) -> Result<(Flang<'a>, Program)> {
    let program = sources
        .load(flang, settings)?
        .continue_value()
        .context("--emit stops before any trace")?;
    Ok((flang.with_defaults(&program.flags)?, program))
}

impl<'a> Recorder<'a> {
    /// `most_ranks` is the most that it will run on.
    pub(in crate::driver) fn new(
        flang: &Flang<'a>,
        subject: &Subject,
        settings: &'a Settings,
        launcher: &Launcher,
        most_ranks: u32,
    ) -> Result<Self> {
        let is_virtual = settings.has_virtual_ranks(launcher);
        let or_real = |image: Result<PathBuf>| match image {
            Ok(image) => Ok(Some(Start::Virtual(image))),
            Err(cause) if is_virtual.is_none() && most_ranks <= FEW_RANKS => {
                tracing::info!("the program gets real ranks, and no virtual ones: {cause:#}");
                Ok(None)
            }
            Err(cause) => bail!(
                "the program cannot run on virtual ranks: {cause:#}; --backend mpi starts a process for each rank"
            ),
        };
        let (flang, program, start, name) = match subject {
            Subject::Sources(sources) => {
                let (flang, program) = load(flang, sources, settings)?;
                let module = program.module.clone();
                instrument::run(Unit::of(&module), &program.names, &Default::default());
                let objects = Objects::new(&flang, &program, module)?;
                let start = (is_virtual != Some(false))
                    .then(|| or_real(virtual_ranks::image(&flang, &objects)))
                    .transpose()?;
                let real = || {
                    objects
                        .link(&flang, &settings.mpi, None)
                        .map(|own| Start::Real(own, None))
                };
                let (start, name) = (
                    start.flatten().map_or_else(real, Ok)?,
                    Path::new(&program.title).with_extension(""),
                );
                (flang, Some(program), start, name)
            }
            Subject::Executable(file) => {
                let image = executable::image_in(flang, file);
                let is_ours = image.is_some();
                let image = image.unwrap_or_else(|| {
                    bail!("it was not linked by ccopt-cc, ccopt-cxx or ccopt-fc")
                });
                let start = (is_virtual != Some(false))
                    .then(|| or_real(image.and_then(|own| Smpi::find().map(|_| own))))
                    .transpose()?;
                let real = || {
                    anyhow::Ok(Start::Real(
                        path::absolute(file)?,
                        (!is_ours)
                            .then(|| executable::preloaded_tracer(flang, &settings.mpi))
                            .transpose()?,
                    ))
                };
                (
                    flang.clone(),
                    None,
                    start.flatten().map_or_else(real, Ok)?,
                    file.clone(),
                )
            }
            Subject::Trace(file) => bail!(
                "{} holds a trace, which `ccopt simulate` times",
                file.display()
            ),
        };
        Ok(Self {
            flang,
            settings,
            program,
            start,
            name,
        })
    }

    /// `prepare` sets the streams of the command. A program that fails before MPI_Finalize leaves no recording.
    pub(in crate::driver) fn record(
        &self,
        launcher: &Launcher,
        ranks: u32,
        arguments: &[OsString],
        prepare: impl FnOnce(&mut Command),
    ) -> Result<(Output, Option<Recording>)> {
        let (flang, tuning) = (&self.flang, &self.settings.tuning);
        let program = self
            .program
            .as_ref()
            .filter(|_| ranks <= FEW_RANKS || !tuning.values.is_empty());
        let predicted = program
            .map(|own| prediction::predict(flang, own, tuning, ranks, &RealInput::default()))
            .transpose()?;
        let mut command = match &self.start {
            Start::Virtual(image) => {
                let per_node = tuning
                    .values
                    .iter()
                    .rfind(|own| own.name == RANKS_PER_NODE)
                    .map_or(ranks, |own| own.numbers[0].max(1.0) as u32);
                Smpi::find()?.command(
                    flang,
                    image,
                    [ranks, per_node],
                    &[&[self.name.clone().into()], arguments].concat(),
                )?
            }
            Start::Real(executable, tracer) => {
                let mut command = self.settings.mpi.launch(
                    launcher,
                    ranks,
                    tracer.as_ref().map_or(executable, |_| Path::new("env")),
                )?;
                if let Some(tracer) = tracer {
                    command
                        .arg(OsString::from_iter([
                            "LD_PRELOAD=".as_ref(),
                            tracer.as_os_str(),
                        ]))
                        .arg(executable);
                }
                command.args(arguments);
                command
            }
        };
        // Files of an earlier run must not pass for this one's, nor be lost if it fails.
        let directory = tempfile::tempdir_in(flang.session.directory())?;
        prepare(command.env(tracer::VARIABLE, directory.path()));
        let ended = info_span!("run").in_scope(|| flang.session.run(&mut command));
        let ended =
            ended.with_context(|| format!("cannot start {}", command.get_program().display()))?;

        let mut trace = match info_span!("read")
            .in_scope(|| trace::read(directory.path(), Some(ranks), None))
        {
            Err(_) if !ended.status.success() => return Ok((ended, None)),
            Err(TraceError::Short(_)) => bail!(
                "the ranks did not all come to MPI_Finalize: they are in a deadlock, or one has ended early"
            ),
            Err(TraceError::Unreadable(..)) => bail!(
                "the program left no trace: it did not call MPI_Init, or its MPI is not that of --mpicc"
            ),
            other => other?,
        };
        if let Some(kept) = std::env::var_os(tracer::VARIABLE).filter(|own| !own.is_empty()) {
            let mut outputs = Outputs::default();
            for name in (0..ranks).map(|rank| format!("{rank}.trace")) {
                let file = directory.path().join(&name);
                outputs.add(
                    Path::new(&kept).join(name),
                    Mode::Data,
                    Box::new(move |to| to.write_all(&std::fs::read(file)?)),
                );
            }
            outputs
                .write()
                .unwrap_or_else(|cause| warn(format_args!("the trace is not kept: {cause:#}")));
        }
        locate(flang, &mut trace);
        let title = self
            .program
            .as_ref()
            .map_or_else(|| title_of(&self.name), |own| own.title.clone());
        Ok((
            ended,
            Some(Recording {
                title,
                trace,
                predicted: predicted.into(),
            }),
        ))
    }

    /// The same for a run whose output nobody sees, unless it fails.
    pub(in crate::driver) fn record_quietly(
        &self,
        ranks: u32,
        arguments: &[OsString],
        input: Stdio,
    ) -> Result<Recording> {
        let prepare = |command: &mut Command| {
            _ = command
                .stdin(input)
                .stdout(Stdio::null())
                .stderr(Stdio::piped())
        };
        let (ended, recording) = self.record(&Launcher::default(), ranks, arguments, prepare)?;
        recording.with_context(|| {
            tell(&String::from_utf8_lossy(&ended.stderr));
            format!("the program did not reach its end ({})", ended.status)
        })
    }
}

/// Gives a line to each site that has only an address, if its file is here and has debug information.
fn locate(flang: &Flang, trace: &mut Trace) {
    let mut unplaced = Vec::from_iter(
        trace
            .origins
            .iter_mut()
            .map(|own| &mut own.place)
            .filter(|own| own.1 == 0),
    );
    let asked = |place: &trace::Place| {
        place
            .0
            .to_str()?
            .rsplit_once('+')
            .map(|(file, address)| format!("\"{file}\" {address}"))
    };
    unplaced.retain(|own| asked(own).is_some());
    let mut command = Command::new(llvm::tool("llvm-symbolizer"));
    command.args([
        "--no-debuginfod",
        "--no-inlines",
        "--functions=none",
        "--output-style=GNU",
    ]);
    command
        .args(unplaced.iter().filter_map(|own| asked(own)))
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let answer = (!unplaced.is_empty())
        .then(|| flang.session.run(&mut command).ok())
        .flatten();
    let answer = answer
        .map(|own| String::from_utf8_lossy(&own.stdout).into_owned())
        .unwrap_or_default();
    for (place, line) in unplaced.into_iter().zip(answer.lines()) {
        let line = line
            .split(" (discriminator")
            .next()
            .and_then(|own| own.rsplit_once(':'));
        if let Some((file, Ok(line @ 1..))) = line.map(|(file, line)| (file, line.parse())) {
            *place = (file.into(), line);
        }
    }
}

impl Recording {
    /// Reads the trace in a directory. With the program's sources, it is held to their prediction.
    pub(in crate::driver) fn read(
        flang: &Flang,
        directory: &Path,
        subject: Option<&Subject>,
        settings: &Settings,
    ) -> Result<Self> {
        let Some(Subject::Sources(sources)) = subject else {
            let mut trace = trace::read(directory, settings.machine.ranks, None)?;
            locate(flang, &mut trace);
            return Ok(Self {
                title: title_of(directory),
                trace,
                predicted: None.into(),
            });
        };
        let ((flang, program), ranks) =
            (load(flang, sources, settings)?, schedule::ranks(settings)?);
        let calls = instrument::tagged(Unit::of(&program.module), &program.names);
        let mut trace = trace::read(
            directory,
            Some(ranks),
            Some(&|tag| calls.get(&tag).cloned()),
        )?;
        locate(&flang, &mut trace);
        let predicted = prediction::predict(
            &flang,
            &program,
            &settings.tuning,
            ranks,
            &RealInput::default(),
        )?;
        Ok(Self {
            title: program.title,
            trace,
            predicted: Some(predicted).into(),
        })
    }

    pub(in crate::driver) fn ranks(&self) -> u32 {
        self.trace.ranks()
    }

    /// The run on the network of `settings`.
    pub(in crate::driver) fn report(
        &self,
        flang: &Flang,
        settings: &Settings,
        request: &Request,
    ) -> Result<Report> {
        let (trace, ranks) = (&self.trace, self.ranks());
        let net = settings
            .machine
            .net
            .as_deref()
            .map(|own| Network::fitted(own, ranks))
            .transpose()?;
        let machine = Machine {
            ranks: Some(ranks),
            net,
        };
        machine.resolve()?;
        let settings = Settings::simulated(machine, settings.tuning.clone());
        let replay = |predicted: &Predicted, tags: Vec<Option<u32>>| {
            let schedule = Schedule::new(flang, predicted, &settings)?
                .continue_value()
                .expect("no --emit stops it");
            schedule.replay(trace, &tags, request)
        };
        let held =
            |own: &Predicted| replay(own, trace.origins.iter().map(|origin| origin.tag).collect());
        // Code without source has sites that no prediction could name, and so may a handler of an exception.
        let is_compiled = trace.origins.iter().all(|own| own.tag.is_some());
        let outcome = self
            .predicted
            .borrow()
            .as_ref()
            .filter(|own| is_compiled && !own.prediction.may_catch())
            .map(held)
            .transpose()?;
        let mut report = match outcome {
            Some(Ok(report)) => report,
            fault => {
                if let Some(Err(fault)) = fault {
                    let blame = if settings.tuning.values.is_empty() {
                        "That"
                    } else {
                        "Unless a --value was wrong, that"
                    };
                    warn(format_args!(
                        "{fault}. {blame} is a fault of ccopt. The report is made from the trace alone"
                    ));
                    self.predicted.take();
                }
                let (prediction, lines, numbers) =
                    info_span!("observe").in_scope(|| trace.observed());
                let numbers = numbers.into_iter().map(|own| Some(own as u32)).collect();
                let mut report = replay(
                    &Predicted {
                        prediction,
                        lines,
                        ranks,
                    },
                    numbers,
                )?
                .map_err(anyhow::Error::msg)?;
                report.mark_traced();
                report
            }
        };
        report.title.clone_from(&self.title);
        Ok(report)
    }
}
