//! Compiles copies of the program, each with other mappings.

use super::arrays::Arrays;
use super::choice::{Choice, Mapping, NUMBER};
use super::estimate::{self, Estimate};
use super::phases;
use crate::analysis::concrete::{self, ANY_RANKS};
use crate::analysis::mapping::mapping_of;
use indexmap::IndexMap;

use crate::ir::{Op, Result, Value};
use crate::passes::import::{Name, Replicated, import};
use crate::passes::{self, Options};
use ccopt_directives::Format;
use std::collections::HashMap;

/// The search stops when its copies have had so many ops in all, or are so many…
const MOST_OPS: usize = 1_500_000;
const MOST_TRIALS: usize = 100;
/// …but not before it has made these.
const FEWEST_TRIALS: usize = 4;
/// What a program that takes any number of ranks is tuned for.
const LIKELY_RANKS: u32 = 16;
/// The passes that decide what is sent.
const PASSES: [&str; 8] = [
    "relocate",
    "parallelize",
    "derive-scd",
    "recognise",
    "hoist",
    "drop-redundant",
    "combine",
    "lower-scd",
];

pub(super) struct Trials {
    original: Op,
    pub ranks: u32,
    /// The places between the phases of each time loop.
    pub loops: Vec<Vec<Op>>,
    /// The arrays that stay on every rank although the user maps them.
    replicated: Vec<Name>,
    count: usize,
    ops: usize,
}

/// The array of the program that a mapped value is, in a trial.
pub(super) fn number_of(arrays: &Arrays, array: Value) -> Option<usize> {
    let mapping = mapping_of(array)?.def()?;
    let name = mapping.text("name")?;
    let is_users = |array: &super::arrays::Array| {
        array.name() == name && array.directive.map(Op::location) == Some(mapping.location())
    };
    let number = name
        .split_once(NUMBER)
        .and_then(|(_, number)| number.parse().ok());
    number.or_else(|| arrays.all.iter().position(is_users))
}

impl Trials {
    pub(super) fn new(original: Op, arrays: &Arrays, options: Options) -> Result<Self> {
        let mut trials = Self {
            original,
            ranks: 0,
            loops: phases::time_loops(original),
            replicated: Vec::new(),
            count: 0,
            ops: 0,
        };
        let plain = trials.copy(arrays, &Choice::default());
        trials.replicated = import(plain, options)?.into_keys().collect();
        trials.ranks = match concrete::ranks(plain)? {
            ANY_RANKS => LIKELY_RANKS,
            // On one rank all mappings are alike, but mapped arrays get the node optimiser.
            ranks => ranks.max(2),
        };
        Ok(trials)
    }

    pub(super) fn is_exhausted(&self) -> bool {
        self.count >= MOST_TRIALS || self.count >= FEWEST_TRIALS && self.ops >= MOST_OPS
    }

    fn copy(&self, arrays: &Arrays, choice: &Choice) -> Op {
        let (original, module) = (self.original, self.original.copy_module());
        let twins: HashMap<_, _> = original.walk().into_iter().zip(module.walk()).collect();
        let numbered = Choice {
            is_numbered: true,
            ..choice.clone()
        };
        numbered.write(module, arrays, &|op| twins[&op]);
        phases::mark(module, self.loops.iter().flatten().map(|op| twins[op]));
        module
    }

    /// Also gives the arrays of the choice that stay on every rank.
    fn import(&self, arrays: &Arrays, choice: &Choice) -> Result<(Op, IndexMap<Name, Replicated>)> {
        let module = self.copy(arrays, choice);
        let mut replicated = import(module, &[("ranks", &self.ranks.to_string())])?;
        replicated.retain(|name, _| !self.replicated.contains(name));
        Ok((module, replicated))
    }

    /// The program with as many arrays mapped as can be, and why each of the others cannot.
    pub(super) fn survey(&self, arrays: &Arrays) -> Result<(Op, Vec<(usize, String)>)> {
        let mut choice = Choice::default();
        for (number, array) in arrays
            .all
            .iter()
            .enumerate()
            .filter(|(_, array)| array.is_free())
        {
            choice.mappings.insert(
                number,
                Mapping::Distribute(vec![Format::Block(None); array.rank]),
            );
        }
        let (module, replicated) = self.import(arrays, &choice)?;
        let refusal = |&number: &usize| {
            let cause = &replicated
                .get(&Name::of(arrays.all[number].declares[0]))?
                .cause;
            Some((
                number,
                format!("at {} {}", cause.location.label(), cause.message),
            ))
        };
        Ok((module, choice.mappings.keys().filter_map(refusal).collect()))
    }

    /// `None` if the program cannot be compiled that way.
    pub(super) fn run(&mut self, arrays: &Arrays, choice: &Choice) -> Option<(Op, Estimate)> {
        let _span = tracing::info_span!("trial").entered();
        self.count += 1;
        let (module, _) = self
            .import(arrays, choice)
            .ok()
            .filter(|(_, replicated)| replicated.is_empty())?;
        self.ops += module.walk().len();
        // The network may have one node, where a trial has two ranks.
        if self.ranks == 2 && crate::analysis::program::network(module).is_err() {
            module.remove_attr("phase.network");
        }
        for pass in PASSES {
            passes::run(pass, module, &[]).ok()?;
        }
        Some((module, estimate::of(module, arrays).ok()?))
    }
}
