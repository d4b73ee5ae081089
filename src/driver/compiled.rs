//! What compiling an HPF program gives.

use super::flang::Flang;
use super::settings::Given;
use crate::analysis::program;
use crate::forecast::forecast;
use crate::ir::Op;

use anyhow::{Result, ensure};
use ccopt_runtime::Request;

use crate::report::Report;

use std::path::PathBuf;

/// What a program is compiled for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Goal {
    Analyze,
    Build,
    Run,
}

/// A program, and what is needed to link it.
pub(super) struct Compiled {
    /// The code of one rank.
    pub module: Op,
    pub ranks: u32,
    pub report: Report,
    /// The report of a likely run, if one was asked for.
    pub estimate: Option<Report>,
    pub c_objects: Vec<PathBuf>,
    /// Those of the main program's object.
    pub flags: Vec<String>,
}

/// The report of a scheduled module and, with a `request`, that of a likely run. `values` are for the
/// variables that an HPF program reads.
pub(super) fn reports(
    module: Op,
    title: String,
    values: &[Given],
    request: Option<&Request>,
) -> Result<(Report, Option<Report>)> {
    let network = program::network(module)?;
    let summary = program::summary(module, &network)?;
    let mut report = Report::of(module, &network, &summary)?;
    report.title = title;
    let program = summary.program(module, network)?;
    let Some(request) = request.filter(|_| program.ranks > 0) else {
        return Ok((report, None));
    };
    let request = Request {
        computes: program.network.speed().is_given(),
        ..request.clone()
    };
    let given = Vec::from_iter(
        values
            .iter()
            .filter_map(|own| Some((own.name.clone(), *own.numbers.first()? as i64))),
    );
    let forecast = tracing::info_span!("forecast")
        .in_scope(|| forecast(module, &program, &given, &request))?;
    for (name, _) in given {
        let inputs = if forecast.inputs.is_empty() {
            "none".to_owned()
        } else {
            forecast.inputs.join(", ")
        };
        ensure!(
            forecast
                .inputs
                .iter()
                .any(|own| own.eq_ignore_ascii_case(&name)),
            "--value {name}: the program reads no integer or logical of that name; it reads: {inputs}"
        );
    }
    let estimate = report.estimate(forecast);
    Ok((report, Some(estimate)))
}

/// A module as `--emit` prints it.
pub(super) fn text(flang: &Flang, module: Op) -> String {
    match flang.joined("-debug-info-kind=") {
        Some(_) => module.print_with_locations(),
        None => module.to_string(),
    }
}
