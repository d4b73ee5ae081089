//! Runs a compiled HPF program, and collects what it measured.

use super::compiled::Compiled;
use super::flang::Flang;
use super::link;
use super::mpi::Launcher;
use super::session::Session;
use super::settings::Settings;
use anyhow::{Context, Result};
use ccopt_runtime::{RUN_REPORT_VARIABLE, Request, Run};
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output};

/// Links a program, and gives the command that starts its ranks.
pub(super) fn command(
    flang: &Flang,
    compiled: &Compiled,
    settings: &Settings,
    launcher: &Launcher,
) -> Result<Command> {
    let executable = link::program(flang, compiled, settings)?;
    match settings.over_mpi() {
        None => Ok(Command::new(executable)),
        Some(mpi) => mpi.launch(launcher, compiled.ranks, &executable),
    }
}

/// A program that fails measures nothing.
pub(super) fn take(
    session: &Session,
    request: &Request,
    command: &mut Command,
) -> Result<(Output, Option<Run>)> {
    let file = session.file("run.json", b"")?;
    command
        .env(RUN_REPORT_VARIABLE, &file)
        .envs(request.variables());
    let ended = tracing::info_span!("run").in_scope(|| session.run(command));
    let ended =
        ended.with_context(|| format!("cannot start {}", command.get_program().display()))?;
    let json = fs::read(file)?;
    let has_report = ended.status.signal().is_none() && !json.is_empty();
    let run = has_report
        .then(|| serde_json::from_slice(&json))
        .transpose();
    Ok((ended, run.context("cannot read what the run measured")?))
}
