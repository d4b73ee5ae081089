//! Programs that are written with MPI: from their files to an analysis, an executable, or the report of a run.

mod executable;
mod prediction;
mod recording;
mod schedule;
mod sources;
mod virtual_ranks;

pub(super) use executable::preloaded_tracer;
pub(super) use prediction::RealInput;
pub(super) use recording::{Recorder, Recording};
pub(super) use sources::{Sources, provide_modules, uses};
pub(super) use virtual_ranks::Smpi;

use super::flang::Flang;
use super::frontend::Inputs;
use super::settings::{HLFIR, LLVM, Settings};
use super::{codegen, flags, object};
use crate::ir::llvm::Unit;
use crate::mpi::instrument::{self, Setups};
use crate::mpi::skeleton;
use crate::passes::definitions::{LOWER_SCD, PLACE_RANKS, SCHEDULE_OCS};
use crate::report::Report;
use anyhow::{Result, bail, ensure};
use ccopt_runtime::Request;
use std::ops::ControlFlow::{self, Break, Continue};
use std::path::{Path, PathBuf};

/// What a command line has of an MPI program.
pub(super) enum Subject {
    Sources(Sources),
    Executable(PathBuf),
    /// A directory.
    Trace(PathBuf),
}

/// A program after the compiler, before any run.
pub(super) struct Compiled {
    /// If the program was analysed.
    pub report: Option<Report>,
    pub estimate: Option<Report>,
    pub executable: Option<PathBuf>,
}

/// What to do with a program's sources.
pub(super) struct Goal<'a> {
    pub analyses: Option<&'a RealInput>,
    pub forecasts: Option<&'a Request>,
    pub links: bool,
}

/// Whether a file stands for a whole run of an MPI program: its executable, or the directory of its trace.
pub(super) fn is_whole(file: &Path) -> bool {
    file.join("0.trace").is_file() || object::is_elf(file) && !flags::is_linked(file.as_os_str())
}

impl Subject {
    /// `None` if the files are not of an MPI program.
    pub(super) fn find(flang: &Flang, files: &[PathBuf]) -> Result<Option<Self>> {
        if let Some(file) = files.iter().find(|own| is_whole(own)) {
            ensure!(
                files.len() == 1,
                "{} takes no other file; give a program's arguments after --",
                file.display()
            );
            let subject = if file.is_dir() {
                Self::Trace
            } else {
                Self::Executable
            };
            return Ok(Some(subject(file.clone())));
        }
        let inputs = Inputs::sort(files)?;
        let uses = uses(flang, &inputs)?;
        let is_one = !uses.is_empty() || files.iter().any(|own| object::starts_mpi(own));
        Ok(is_one.then_some(Self::Sources(Sources { inputs, uses })))
    }

    /// `Break` holds the text that `--emit` asked for.
    pub(super) fn compile(
        &self,
        flang: &Flang,
        settings: &Settings,
        goal: Goal,
    ) -> Result<ControlFlow<String, Compiled>> {
        let sources = match self {
            Self::Sources(sources) => sources,
            Self::Executable(file) => bail!(
                "{} is an executable; give the program's sources or objects, or use `ccopt run`",
                file.display()
            ),
            Self::Trace(file) => bail!(
                "{} holds a trace, which `ccopt simulate` times",
                file.display()
            ),
        };
        let stages = [
            HLFIR,
            LOWER_SCD.name,
            PLACE_RANKS.name,
            SCHEDULE_OCS.name,
            LLVM,
        ];
        let wrong_stage = "the stages of an MPI program are hlfir (for Fortran), lower-scd, place-ranks, schedule and llvm";
        ensure!(
            settings.emit.is_none_or(|stage| stages.contains(&stage)),
            wrong_stage
        );
        let program = match sources.load(flang, settings)? {
            Break(text) => return Ok(Break(text)),
            Continue(program) => program,
        };
        ensure!(!settings.emits(HLFIR), wrong_stage);
        let flang = &flang.with_defaults(&program.flags)?;
        let (mut compiled, mut setups) = (
            Compiled {
                report: None,
                estimate: None,
                executable: None,
            },
            Setups::default(),
        );
        if let Some(input) = goal.analyses {
            let predicted = prediction::predict(
                flang,
                &program,
                &settings.tuning,
                schedule::ranks(settings)?,
                input,
            )?;
            let scheduled = match schedule::Schedule::new(flang, &predicted, settings)? {
                Break(text) => return Ok(Break(text)),
                Continue(scheduled) => scheduled,
            };
            let (report, estimate) =
                scheduled.reports(&program.title, &predicted.lines, goal.forecasts)?;
            (compiled.report, compiled.estimate) = (Some(report), estimate);
            setups = skeleton::setups(
                scheduled.skeleton,
                &predicted.prediction.outline,
                &scheduled.sites,
            );
        }
        if goal.links || settings.emits(LLVM) {
            let module = program.module.clone();
            instrument::run(Unit::of(&module), &program.names, &setups);
            if settings.emits(LLVM) {
                return Ok(Break(codegen::llvm_ir(flang, module)?));
            }
            let objects = executable::Objects::new(flang, &program, module)?;
            let image = match settings.over_mpi() {
                Some(_) => Err(anyhow::anyhow!("it was built with --backend mpi")),
                None => virtual_ranks::image(flang, &objects),
            };
            compiled.executable = Some(objects.link(flang, &settings.mpi, Some(image))?);
        }
        Ok(Continue(compiled))
    }
}
