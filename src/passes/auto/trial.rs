//! Compiles copies of the program, each with other mappings.

use super::arrays::Arrays;
use super::choice::{Choice, Mapping};
use super::estimate::{self, Estimate};
use super::phases;
use super::reach::{self, Part};
use crate::analysis::concrete;
use crate::analysis::mapping::{ANY_RANKS, Format};

use crate::analysis::symbol::{MAIN, Symbol};
use crate::analysis::variable::identity;
use crate::ir::{Op, Result, fir, func, hpf, phase};
use crate::passes::definitions::{CHOOSE_MAPPINGS, IMPORT_HPF, LOWER_SCD, TILE_TIME};
use crate::passes::pipeline::Pipeline;
use crate::passes::{Options, disabled};
use crate::remark;
use indexmap::IndexSet;
use std::collections::{HashMap, HashSet};

/// The search stops when its copies have had so many ops in all, or are so many…
const MOST_OPS: usize = 300_000;
const MOST_TRIALS: usize = 100;
/// …but not before it has made these.
const FEWEST_TRIALS: usize = 4;
/// Past so many ops, a good trial ends the search of its group.
const MANY_OPS: usize = 30_000;
/// What a program that takes any number of ranks is tuned for.
const LIKELY_RANKS: u32 = 16;

pub(super) struct Trials<'a> {
    /// Those of the pipeline, which does not stop early in a trial.
    options: Vec<(&'a str, &'a str)>,
    pub original: Op,
    /// What trials cover, if not the whole program.
    pub part: Option<Part>,
    pub ranks: u32,
    /// The places between the phases of each time loop.
    pub loops: Vec<Vec<Op>>,
    /// The arrays that stay on every rank although the user maps them.
    replicated: Replicated,
    /// The procedures that the program never calls, which its trials leave out.
    pub unused: HashSet<Op>,
    count: usize,
    ops: usize,
}

/// The arrays that stay on every rank in an imported module, each with its remark.
type Replicated = HashMap<&'static str, hpf::Remark>;

impl<'a> Trials<'a> {
    pub(super) fn new(original: Op, arrays: &Arrays, options: Options<'a>) -> Result<Self> {
        let mut trials = Self {
            original,
            part: None,
            ranks: 0,
            loops: phases::time_loops(original),
            replicated: Replicated::new(),
            options: options
                .iter()
                .copied()
                .filter(|own| own.0 != "until")
                .collect(),
            unused: unused(original),
            count: 0,
            ops: 0,
        };
        let plain;
        (plain, trials.replicated) = trials.import(arrays, &Choice::default(), &HashSet::new())?;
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

    pub(super) fn are_slow(&self) -> bool {
        self.ops >= MANY_OPS
    }

    fn copy(&self, arrays: &Arrays, choice: &Choice, unused: &HashSet<Op>) -> Op {
        let (original, module) = (self.original, self.original.copy_module());
        let twins: HashMap<_, _> = original.walk().zip(module.walk()).collect();
        let mut numbered = Choice {
            is_numbered: true,
            ..choice.clone()
        };
        if let Some(Part { arrays, .. }) = &self.part {
            numbered
                .mappings
                .retain(|number, _| arrays.contains(number));
            numbered
                .remaps
                .retain(|remap| arrays.contains(&remap.array));
        }
        numbered.write(arrays, &|op| twins[&op]);
        phases::mark(module, self.loops.iter().flatten().map(|op| twins[op]));
        let left_out = self.part.iter().flat_map(|part| &part.left_out);
        left_out.for_each(|each| reach::empty(twins[&**each]));
        unused.iter().for_each(|op| twins[op].erase());
        module
    }

    /// Also gives the arrays of the choice that stay on every rank.
    fn import(
        &self,
        arrays: &Arrays,
        choice: &Choice,
        unused: &HashSet<Op>,
    ) -> Result<(Op, Replicated)> {
        let (module, ranks) = (self.copy(arrays, choice, unused), self.ranks.to_string());
        let ranks = (self.ranks > 0).then_some(("ranks", &*ranks));
        let options = Vec::from_iter(ranks.into_iter().chain(self.options.iter().copied()));
        _ = Pipeline::new(&options)
            .after(CHOOSE_MAPPINGS)
            .run_through(module, IMPORT_HPF)?;
        let all = remark::all(module).filter_map(|op| Some((op.get(hpf::MAPPED)?, op)));
        let new = all.filter(|(name, _)| !self.replicated.contains_key(name));
        Ok((module, new.collect()))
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
            choice
                .mappings
                .insert(number, Mapping::Distribute(vec![Format::Block; array.rank]));
        }
        let (module, replicated) = self.import(arrays, &choice, &HashSet::new())?;
        let refusal = |&number: &usize| {
            let cause = replicated.get(&*identity(arrays.all[number].declares[0]))?;
            Some((
                number,
                format!("at {} {}", cause.location().label(), cause.reason()?),
            ))
        };
        Ok((module, choice.mappings.keys().filter_map(refusal).collect()))
    }

    /// `None` if the program cannot be compiled that way.
    pub(super) fn run(&mut self, arrays: &Arrays, choice: &Choice) -> Option<(Op, Estimate)> {
        let _span = tracing::info_span!("trial").entered();
        self.count += 1;
        let (module, _) = self
            .import(arrays, choice, &self.unused)
            .ok()
            .filter(|(_, replicated)| replicated.is_empty())?;
        self.ops += module.walk().len();
        // The network may have one node, where a trial has two ranks.
        if self.ranks == 2 && crate::analysis::program::network(module).is_err() {
            module.remove(phase::NETWORK);
        }
        // The trips of tiles are hard to estimate, so trials leave time loops as they are.
        let disabled = Vec::from_iter(disabled(&self.options).chain([TILE_TIME.name])).join(",");
        let options = [&[("disable", &*disabled)], &self.options[..]].concat();
        let mut pipeline = Pipeline::new(&options).after(IMPORT_HPF);
        pipeline.verifies = false;
        _ = pipeline.run_through(module, LOWER_SCD).ok()?;
        Some((module, estimate::of(module, arrays).ok()?))
    }
}

fn unused(module: Op) -> HashSet<Op> {
    let is_root = |op: &Op| {
        !op.is(func::Func)
            || op.has(fir::BINDC_NAME)
            || matches!(op.symbol_name(), Some(MAIN | "main"))
            || ccopt_directives::is_generated(Symbol::of_op(*op).name)
    };
    let mut used = IndexSet::<_>::from_iter(module.body().ops().filter(is_root));
    let mut done = 0;
    while let Some(&op) = used.get_index(done) {
        used.extend(op.walk().filter_map(|op| module.lookup(op.mentioned()?)));
        done += 1;
    }
    let all = module.functions().filter(|_| module.lookup(MAIN).is_some());
    all.filter(|op| !used.contains(op)).collect()
}
