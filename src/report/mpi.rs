//! What a report says only of a program that is written with MPI, in the terms of Shao, Jones and
//! Melhem.

use super::{Connections, Line, Report};
use crate::ir::{Op, comm};
use ccopt_network::sim::Step;
use indexmap::IndexSet;
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Clone, Serialize)]
pub(super) struct Program {
    sequence: String,
    c_enumeration: Vec<String>,
}

#[derive(Clone, Serialize)]
pub(super) struct Site {
    pub call: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    communicator: Option<&'static str>,
    pub formulas: Vec<&'static str>,
    to_self: Vec<i64>,
    /// If its procedure sends for several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub callers: Vec<Caller>,
}

#[derive(Clone, Serialize)]
pub(super) struct Caller {
    pub location: String,
    pub messages: u64,
    pub bytes: u64,
    #[serde(skip)]
    pub line: Line,
}

#[derive(Clone, Serialize)]
pub(super) struct Phase {
    c_vector: Vec<u8>,
    p_matrix: Connections,
}

impl Report {
    /// Adds what the skeleton of an MPI program says. Any other module says nothing.
    pub(super) fn add_calls(&mut self, module: Op) {
        let Some(sequence) = module.get(comm::SEQUENCE) else {
            return;
        };
        // The advice is about directives. These remarks say themselves what to do.
        for remark in &mut self.remarks {
            remark.advice = None;
        }
        let mut names = vec![None; self.sites.len()];
        for op in module.all::<comm::Call>() {
            let number = op.site().unwrap_or(0) as usize;
            let (symbol, communicator) = (op.symbol(), op.communicator());
            let name = communicator.map_or(symbol.to_owned(), |own| format!("({symbol}, {own})"));
            names[number] = op.algorithm().is_some().then_some(name);
            self.sites[number].mpi = Some(Site {
                call: op.function_(),
                communicator,
                formulas: op
                    .formulas()
                    .map(|own| own.split("; ").collect())
                    .unwrap_or_default(),
                to_self: op.to_self(),
                callers: Vec::new(),
            });
        }
        let mut enumeration: IndexSet<_> = names.iter().flatten().collect();
        let first = |name: &str| {
            let symbol = name.trim_start_matches('(').split(',').next();
            sequence.split(' ').position(|word| Some(word) == symbol)
        };
        enumeration.sort_by_cached_key(|name| first(name));
        for (number, phase) in self.phases.iter_mut().enumerate() {
            let sites = || {
                self.sites
                    .iter()
                    .zip(&names)
                    .filter(|own| own.0.phase == Some(number))
            };
            let has = |name: &&String| sites().any(|own| own.1.as_ref() == Some(name)).into();
            let direct = sites().filter(|own| own.1.is_none());
            let mut p_matrix: Vec<_> = direct.flat_map(|own| &own.0.connections).copied().collect();
            p_matrix.sort_unstable();
            p_matrix.dedup();
            let c_vector = enumeration.iter().map(has).collect();
            phase.mpi = Some(Phase { c_vector, p_matrix });
        }
        self.mpi = Some(Program {
            sequence: sequence.to_owned(),
            c_enumeration: enumeration.into_iter().cloned().collect(),
        });
    }

    /// Gives each site its messages and bytes, by the line that calls its procedure.
    pub(crate) fn add_callers(&mut self, callers: BTreeMap<(usize, Line), [u64; 2]>) {
        for ((site, line), [messages, bytes]) in callers {
            let location = format!(
                "{}:{}",
                line.0.file_name().unwrap_or_default().display(),
                line.1
            );
            let callers = self.sites[site].mpi.iter_mut().map(|own| &mut own.callers);
            callers.for_each(|own| {
                own.push(Caller {
                    location: location.clone(),
                    messages,
                    bytes,
                    line: line.clone(),
                })
            });
        }
        for site in self.sites.iter_mut().filter_map(|own| own.mpi.as_mut()) {
            site.callers.truncate(if site.callers.len() > 1 {
                usize::MAX
            } else {
                0
            });
        }
    }

    /// Keeps the workload of a trace.
    pub(crate) fn add_steps(&mut self, steps: Vec<Step>) {
        self.steps = steps.into();
    }

    /// Says that the sites and the phases come from a trace, and hold for that run alone.
    pub(crate) fn mark_traced(&mut self) {
        let sites = self.sites.iter_mut().map(|own| &mut own.class);
        sites
            .chain(self.phases.iter_mut().map(|own| &mut own.class))
            .for_each(|own| *own = "traced");
    }

    /// The sequence, the c-vectors and p-matrices, and the formulas, in at most `most` lines each.
    pub(super) fn calls(&self, most: usize) -> String {
        let Some(program) = &self.mpi else {
            return String::new();
        };
        let mut sequence = program.sequence.clone();
        if sequence.len() / 40 > most {
            sequence.replace_range(40 * most.., " ...");
        }
        let mut text = format!(
            "sequence: {sequence}\nc-enumeration: {{{}}}\n",
            program.c_enumeration.join(", ")
        );
        for (number, phase) in self.phases.iter().enumerate().take(most) {
            let Some(Phase { c_vector, p_matrix }) = &phase.mpi else {
                continue;
            };
            let c_vector = Vec::from_iter(c_vector.iter().map(u8::to_string)).join(", ");
            let p_matrix = match p_matrix.len() {
                0 => "NULL".to_owned(),
                count => format!("of {}", super::text::counted(count as u64, "connection")),
            };
            text += &format!("phase {number}: c-vector <{c_vector}>, p-matrix {p_matrix}\n");
        }
        let formulas = self.sites.iter().filter_map(|site| {
            let Site { call, formulas, .. } =
                site.mpi.as_ref().filter(|own| !own.formulas.is_empty())?;
            Some(format!(
                "{}: {call} to {}\n",
                site.location,
                formulas.join(", or ")
            ))
        });
        text + &formulas.take(most).collect::<String>()
    }
}
