//! Schedules as JSON, with all that `ccopt check` needs to retrace them.

use crate::report::{Report, Writer};
use ccopt_network::ocs::program::{Program, ProgramError};
use ccopt_network::{Configuration, Network, Parameter};
use serde::Serialize;
use std::collections::BTreeMap;
use std::io::{self, Write};

#[derive(Serialize)]
pub(crate) struct NamedSchedule<'a> {
    pub name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeat: Option<u64>,
    #[serde(flatten)]
    pub schedule: &'a Configuration,
}

#[derive(Serialize)]
struct File<'a> {
    #[serde(flatten)]
    contents: Contents<'a>,
    parameters: BTreeMap<&'static str, Parameter>,
    #[serde(skip_serializing_if = "Option::is_none")]
    program: Option<&'a Program>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Contents<'a> {
    One(&'a Configuration),
    /// The degree and the bound are the greatest of the phases'.
    Several {
        format: u32,
        network: String,
        degree: u32,
        lower_bound: u32,
        phases: &'a [NamedSchedule<'a>],
    },
}

pub(crate) fn write(
    network: &Network,
    phases: &[NamedSchedule],
    program: Option<&Program>,
    to: &mut dyn Write,
) -> io::Result<()> {
    let most =
        |of: fn(&Configuration) -> u32| phases.iter().map(|p| of(p.schedule)).fold(0, u32::max);
    let contents = match phases {
        [only] => Contents::One(only.schedule),
        _ => Contents::Several {
            format: 1,
            network: network.name(),
            degree: most(Configuration::degree),
            lower_bound: most(Configuration::lower_bound),
            phases,
        },
    };
    let parameters = network.parameters();
    serde_json::to_writer(
        &mut *to,
        &File {
            contents,
            parameters,
            program,
        },
    )?;
    writeln!(to)
}

impl Report {
    /// The schedules of its phases, with the switch program of its steps.
    pub(crate) fn switch_program(&self) -> Result<Writer<'_>, ProgramError> {
        let program = Program::new(&self.machine, &self.steps)?;
        Ok(Box::new(move |to| of_report(self, Some(&program), to)))
    }
}

pub(in crate::report) fn of_report(
    report: &Report,
    program: Option<&Program>,
    to: &mut dyn Write,
) -> io::Result<()> {
    let phases = report.phases.iter().map(|phase| NamedSchedule {
        name: (phase.listed.as_ref())
            .map_or(Some(&phase.location), |l| l.0.as_ref())
            .map(String::as_str),
        repeat: phase.listed.as_ref().and_then(|listed| listed.1),
        schedule: &phase.schedule,
    });
    write(&report.machine, &phases.collect::<Vec<_>>(), program, to)
}
