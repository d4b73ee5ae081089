//! What a pass learns that an earlier one should have known.

use crate::analysis::memory;
use crate::ir::hpf::Reshaping;
use crate::ir::{Diagnostic, Location, Op, Result, hlfir, hpf};
use crate::remark::{self, Kind};
use indexmap::IndexMap;
use std::collections::HashMap;

/// The names that the user gave some arrays, by their `hpf.mapped`.
type Arrays = IndexMap<&'static str, &'static str>;

#[derive(Default)]
pub(in crate::passes) struct Setbacks {
    /// The arrays that must stay on every rank. A cause follows "because", and ends with the cure.
    replicated: IndexMap<&'static str, (&'static str, Diagnostic)>,
    /// The assignments that must allow for more.
    reshaped: Vec<(Location, Reshaping)>,
    /// The mapped arrays that each line uses, and those of each procedure.
    lines: HashMap<String, Arrays>,
    functions: IndexMap<Option<Op>, Arrays>,
}

fn names(declare: hlfir::Declare) -> Option<(&'static str, &'static str)> {
    let key = declare
        .get(hpf::MAPPED)
        .filter(|_| !declare.has(hpf::REPLICATED))?;
    Some((key, memory::name(declare.result())))
}

impl Setbacks {
    pub(super) fn is_empty(&self) -> bool {
        self.replicated.is_empty() && self.reshaped.is_empty()
    }

    pub(super) fn replicate(&mut self, declare: hlfir::Declare, cause: Diagnostic) {
        if let Some((key, name)) = names(declare) {
            self.replicated.entry(key).or_insert((name, cause));
        }
    }

    pub(super) fn allow(&mut self, assignment: Location, needed: Reshaping) {
        self.reshaped.push((assignment, needed));
    }

    /// Notes that the statements of some ops use a mapped array.
    pub(super) fn note(&mut self, declare: hlfir::Declare, users: impl Iterator<Item = Op>) {
        let array = names(declare);
        self.functions
            .entry(declare.function())
            .or_default()
            .extend(array);
        for user in users {
            self.lines
                .entry(user.location().label())
                .or_default()
                .extend(array);
        }
    }

    /// Leaves on every rank the arrays of a statement that could not be translated. If its line
    /// names none, they are those of its procedure, or else of the program.
    pub(super) fn blame(&mut self, fault: Diagnostic, function: Option<Op>) -> Result<()> {
        let nearest = (self.lines.get(&fault.location.label())).or(self.functions.get(&function));
        let arrays =
            nearest.map_or_else(|| Vec::from_iter(self.functions.values()), |own| vec![own]);
        for (&key, &name) in arrays.into_iter().flatten() {
            self.replicated.entry(key).or_insert((name, fault.clone()));
        }
        if self.is_empty() { Err(fault) } else { Ok(()) }
    }

    /// Marks them on the program as it was before its procedures were copied.
    pub(super) fn record(self, module: Op) {
        for op in module.walk() {
            // A function's result is mapped only in the copies of the function, under its own name.
            let key = op
                .get(hpf::MAPPED)
                .or(op.cast().map(hlfir::Declare::uniq_name));
            if key.is_some_and(|key| self.replicated.contains_key(key)) {
                op.mark(hpf::REPLICATED);
            } else if op.is(hlfir::Assign) {
                let own = self.reshaped.iter().filter(|(at, _)| *at == op.location());
                op.put(
                    hpf::RESHAPES,
                    own.map(|own| own.1).chain(op.get(hpf::RESHAPES)).max(),
                );
            }
        }
        for (key, (name, cause)) in self.replicated {
            let message = format!("'{name}' stays on every rank, because {}", cause.message);
            let told = remark::tell_at(module, cause.location, Kind::Replicated, &message);
            told.inspect(|op| op.set(hpf::MAPPED, key));
        }
    }

    /// The error of a pass that runs alone, and so cannot have the earlier ones run again.
    pub(in crate::passes) fn refuse(self) -> Result<()> {
        let replicated = self.replicated.into_values().map(|(name, cause)| {
            let need = format!(
                "'{name}' must stay on every rank, because {}",
                cause.message
            );
            (cause.location, need)
        });
        let reshaped = (self.reshaped.into_iter()).map(|(at, _)| {
            (
                at,
                "this assignment may change its array's shape".to_owned(),
            )
        });
        replicated.chain(reshaped).try_for_each(|(at, need)| {
            Err(at.error(format!(
                "{need}. Only --import-hpf as a whole can go back for that"
            )))
        })
    }
}
