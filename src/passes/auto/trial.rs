//! Compiles copies of the program, each with other mappings.

use super::arrays::Arrays;
use super::choice::{Choice, Mapping, NUMBER};
use super::estimate::{self, Estimate};
use super::phases;
use crate::analysis::concrete::{self, ANY_RANKS};
use crate::analysis::mapping::mapping_of;
use crate::analysis::poly::Poly;
use crate::ir::{Builder, Compare, Op, Result, Value};
use crate::passes::import::PRESUMED;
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
    /// The shapes that the user's own mappings leave to the run to test.
    presumed: usize,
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

/// The tests of shapes that may fail in a program that is right without mappings.
fn presumed(module: Op) -> usize {
    let may_fail = |op: &Op| {
        let lead = Poly::of(op.operand(0)) - Poly::of(op.operand(1));
        match Compare::of(*op) {
            Some(Compare::Ge) => lead.constant().is_none_or(|lead| lead < 0),
            _ => !lead.is(0),
        }
    };
    let tests = module.walk().into_iter().filter(|op| op.has(PRESUMED));
    tests.filter(may_fail).count()
}

impl Trials {
    pub(super) fn new(original: Op, arrays: &Arrays, options: Options) -> Result<Self> {
        let mut trials = Self {
            original,
            ranks: 0,
            loops: phases::time_loops(original),
            presumed: 0,
            count: 0,
            ops: 0,
        };
        let plain = trials.copy(arrays, &Choice::default());
        passes::run("import-hpf", plain, options)?;
        trials.presumed = presumed(plain);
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
        let (original, module) = (self.original, Op::new_module(self.original.location()));
        for name in original.attr_names() {
            original
                .attr(name)
                .inspect(|&value| module.set_attr(name, value));
        }
        let b = Builder::at_end(module.body(), module.location());
        original
            .body()
            .ops()
            .into_iter()
            .for_each(|op| _ = b.copy(op));
        let twins: HashMap<_, _> = original.walk().into_iter().zip(module.walk()).collect();
        let numbered = Choice {
            is_numbered: true,
            ..choice.clone()
        };
        numbered.write(module, arrays, &|op| twins[&op]);
        phases::mark(module, self.loops.iter().flatten().map(|op| twins[op]));
        module
    }

    fn import(&self, arrays: &Arrays, choice: &Choice) -> std::result::Result<Op, String> {
        let module = self.copy(arrays, choice);
        let ranks = self.ranks.to_string();
        let imported = passes::run("import-hpf", module, &[("ranks", &ranks)]);
        imported
            .and_then(|()| module.verify())
            .map_err(|fault| format!("of its use at {}", fault.location.label()))?;
        match presumed(module) > self.presumed {
            true => Err("an assignment or a call may give it another shape".into()),
            false => Ok(module),
        }
    }

    /// The program with as many arrays mapped as can be, and why each of the others cannot.
    pub(super) fn survey(&self, arrays: &Arrays) -> (Op, Vec<(usize, String)>) {
        let free = (0..arrays.all.len()).filter(|&number| arrays.all[number].is_free());
        let (mut pending, mut refused) = (vec![Vec::from_iter(free)], Vec::new());
        let (mut choice, mut module) = (Choice::default(), None);
        while let Some(mut numbers) = pending.pop() {
            let mut wider = choice.clone();
            for &number in &numbers {
                let formats = vec![Format::Block(None); arrays.all[number].rank];
                wider.mappings.insert(number, Mapping::Distribute(formats));
            }
            match (self.import(arrays, &wider), &numbers[..]) {
                (Ok(imported), _) => (choice, module) = (wider, Some(imported)),
                (Err(_), []) => {}
                (Err(reason), &[only]) => refused.push((only, reason)),
                (Err(_), _) => {
                    pending.push(numbers.split_off(numbers.len() / 2));
                    pending.push(numbers);
                }
            }
        }
        let module = module.unwrap_or_else(|| Op::new_module(self.original.location()));
        (module, refused)
    }

    /// `None` if the program cannot be compiled that way.
    pub(super) fn run(&mut self, arrays: &Arrays, choice: &Choice) -> Option<(Op, Estimate)> {
        let _span = tracing::info_span!("trial").entered();
        self.count += 1;
        let module = self.import(arrays, choice).ok()?;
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
