//! What each register may point to, whatever the order of instructions and the caller.
//!
//! Offsets are kept, so the members of a COMMON block or a structure stay apart, and so do the pointers that are stored at
//! fixed places in one object.

use crate::operator::{Operator, Type};
use crate::program::{Action, End, Foreign, FunctionId, Instruction, Operand, Program};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// A global, a function, the outside world, or all that one instruction allocates.
pub(crate) type Origin = u32;

/// Past so many offsets into one object, a pointer may be anywhere in it.
const MOST_OFFSETS: usize = 48;
/// The most places in one object whose pointers are told apart.
const MOST_PLACES: usize = 256;
pub(crate) const ENDLESS: i64 = i64::MAX / 4;

/// A pointer to `start` if there is no `end`, and else to anywhere between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Target {
    pub origin: Origin,
    start: i64,
    end: Option<i64>,
}

/// With the time at which it last grew.
#[derive(Clone, Default)]
struct Targets(BTreeSet<Target>, u64);

/// The pointers in an origin, by their offsets. Those under `None` may be anywhere.
#[derive(Clone, Default)]
struct Contents(BTreeMap<Option<i64>, Targets>, u64);

pub(crate) struct PointsTo<'a> {
    program: &'a Program,
    registers: Vec<Vec<Targets>>,
    returned: Vec<Targets>,
    contents: Vec<Contents>,
    /// The addresses that calls without a model have been given, and those that MPI keeps for its receives.
    kept: [Targets; 2],
    /// By function and register.
    pub allocations: FxHashMap<(FunctionId, u32), Origin>,
    /// Of each origin, where it is a constant.
    pub sizes: Vec<Option<i64>>,
    /// Counts the times that some set has grown.
    time: u64,
}

impl Target {
    fn at(origin: Origin, start: i64) -> Self {
        let end = None;
        Self { origin, start, end }
    }

    fn anywhere(origin: Origin) -> Self {
        let (start, end) = (0, Some(ENDLESS));
        Self { origin, start, end }
    }

    pub(crate) fn is_exact(self) -> bool {
        self.end.is_none()
    }

    /// What an access of so many bytes may touch.
    pub(crate) fn touches(self, bytes: i64) -> Range<i64> {
        self.start..self.end.unwrap_or(self.start.saturating_add(bytes))
    }
}

impl Targets {
    fn include(&mut self, more: impl IntoIterator<Item = Target>, time: &mut u64) {
        for target in more {
            let all = Target::anywhere(target.origin);
            if !self.0.contains(&all) && self.0.insert(target) {
                *time += 1;
                self.1 = *time;
                let own =
                    Target::at(target.origin, i64::MIN)..Target::at(target.origin + 1, i64::MIN);
                if target == all || self.0.range(own.clone()).count() > MOST_OFFSETS {
                    self.0.extract_if(own, |_| true).for_each(drop);
                    self.0.insert(all);
                }
            }
        }
    }
}

impl Contents {
    /// The pointers that start in some bytes.
    fn within(&self, bytes: Range<i64>) -> impl Iterator<Item = Target> {
        let placed = self
            .0
            .range(Some(bytes.start)..Some(bytes.end.max(bytes.start)))
            .map(|own| own.1);
        placed
            .chain(self.0.get(&None))
            .flat_map(|own| own.0.iter().copied())
    }
}

impl<'a> PointsTo<'a> {
    pub(crate) fn new(program: &'a Program) -> Self {
        let functions = &program.functions;
        let mut sizes: Vec<_> = program.globals.iter().map(|g| Some(g.bytes)).collect();
        sizes.resize(sizes.len() + functions.len() + 1, None);
        let mut allocations = FxHashMap::default();
        for (id, function) in functions.iter().enumerate() {
            for instruction in function.instructions() {
                if let Action::Allocate { .. } = instruction.action {
                    allocations.insert((id, instruction.results.start), sizes.len() as Origin);
                    sizes.push(number(instruction.operands[0]));
                }
            }
        }
        let registers = functions
            .iter()
            .map(|f| vec![Targets::default(); f.registers as usize]);
        let mut solved = Self {
            program,
            registers: registers.collect(),
            returned: vec![Targets::default(); functions.len()],
            contents: vec![Contents::default(); sizes.len()],
            kept: Default::default(),
            allocations,
            sizes,
            time: 1,
        };
        for (origin, global) in program.globals.iter().enumerate() {
            for &(offset, _, value) in global.contents.iter().flatten() {
                solved.store(
                    &[Target::at(origin as Origin, offset)],
                    &solved.of(0, value),
                );
            }
        }
        // When each function was last looked at. An instruction whose inputs are older has nothing new to give.
        let (mut seen, mut last) = (vec![0; functions.len()], 0);
        while std::mem::replace(&mut last, solved.time) != solved.time {
            for (function, seen) in seen.iter_mut().enumerate() {
                let since = std::mem::replace(seen, solved.time);
                solved.function(function, since);
            }
        }
        solved
    }

    pub(crate) fn of(&self, function: FunctionId, operand: Operand) -> Vec<Target> {
        match operand {
            Operand::Register(register) => Vec::from_iter(
                self.registers[function][register as usize]
                    .0
                    .iter()
                    .copied(),
            ),
            Operand::Global(global, offset) => vec![Target::at(global, offset)],
            Operand::Function(id) => vec![Target::at(self.program.globals.len() as u32 + id, 0)],
            _ => Vec::new(),
        }
    }

    pub(crate) fn functions(&self, function: FunctionId, operand: Operand) -> Vec<FunctionId> {
        let first = self.program.globals.len();
        let targets = self.of(function, operand).into_iter();
        let ids = targets.filter_map(|target| (target.origin as usize).checked_sub(first));
        ids.filter(|&id| id < self.program.functions.len())
            .collect()
    }

    /// Widens a pointer to the rest of its variable.
    pub(crate) fn onwards(&self, target: Target) -> Target {
        let end = target.end.or(self.variable(target).end);
        Target { end, ..target }
    }

    /// All that a foreign call may write.
    pub(crate) fn written(&self, function: FunctionId, call: &Instruction) -> Vec<Target> {
        let given = call
            .operands
            .iter()
            .flat_map(|&pointer| self.of(function, pointer));
        let mut pending: Vec<_> = given.map(|target| self.onwards(target)).collect();
        match call.action {
            Action::Foreign(Foreign::Keeps) => return Vec::new(),
            Action::Foreign(Foreign::Fills) => {
                return self.kept[1]
                    .0
                    .iter()
                    .map(|&own| self.onwards(own))
                    .collect();
            }
            Action::Foreign(Foreign::Missing(..) | Foreign::Unmodelled(..)) => {
                pending.extend(self.kept[0].0.iter().map(|&own| self.onwards(own)))
            }
            _ => {}
        }
        if let Action::Foreign(Foreign::Missing(..)) = call.action {
            let globals = (0..).zip(&self.program.globals);
            let exposed = globals.filter(|(_, global)| global.is_exposed);
            pending.extend(exposed.map(|(origin, _)| Target::anywhere(origin)));
        }
        let mut found = BTreeSet::new();
        while let Some(target) = pending.pop() {
            if found.insert(target) {
                let held = self.contents[target.origin as usize].within(target.touches(ENDLESS));
                pending.extend(held.map(|inner| self.variable(inner)));
            }
        }
        found.into_iter().collect()
    }

    fn outside(&self) -> Target {
        Target::anywhere((self.program.globals.len() + self.program.functions.len()) as Origin)
    }

    /// Anywhere in the variable that a pointer is in.
    fn variable(&self, target: Target) -> Target {
        let global = self.program.globals.get(target.origin as usize);
        let mut members = global.iter().flat_map(|global| &global.members);
        match members.find(|member| member.contains(&target.start)) {
            _ if !target.is_exact() => target,
            Some(member) => Target {
                start: member.start,
                end: Some(member.end),
                ..target
            },
            None => Target::anywhere(target.origin),
        }
    }

    fn assign(&mut self, function: FunctionId, register: u32, targets: Vec<Target>) {
        self.registers[function][register as usize].include(targets, &mut self.time);
    }

    fn store(&mut self, places: &[Target], values: &[Target]) {
        let places = places.iter().filter(|_| !values.is_empty());
        for (origin, offset) in
            BTreeSet::from_iter(places.map(|own| (own.origin, own.is_exact().then_some(own.start))))
        {
            let contents = &mut self.contents[origin as usize];
            // An array of pointers has one set for its later elements.
            let offset = offset
                .filter(|_| contents.0.len() < MOST_PLACES || contents.0.contains_key(&offset));
            let held = contents.0.entry(offset).or_default();
            held.include(values.iter().copied(), &mut self.time);
            contents.1 = contents.1.max(held.1);
        }
    }

    fn load(&self, places: &[Target], bytes: i64) -> Vec<Target> {
        let held = places
            .iter()
            .flat_map(|place| self.contents[place.origin as usize].within(place.touches(bytes)));
        Vec::from_iter(BTreeSet::from_iter(held))
    }

    fn copy(&mut self, to: &[Target], from: &[Target], bytes: Option<i64>) {
        let is_exact =
            |all: &[Target]| all.len() <= MOST_OFFSETS && all.iter().all(|own| own.is_exact());
        let blurred = Vec::from_iter(to.iter().map(|own| Target::anywhere(own.origin)));
        let Some(bytes) = bytes.filter(|_| is_exact(to) && is_exact(from)) else {
            return self.store(&blurred, &self.load(from, bytes.unwrap_or(ENDLESS)));
        };
        for source in from {
            let held = self.contents[source.origin as usize].0.iter();
            let held =
                held.filter(|own| own.0.is_none_or(|at| source.touches(bytes).contains(&at)));
            for (offset, values) in Vec::from_iter(
                held.map(|(&offset, own)| (offset, Vec::from_iter(own.0.iter().copied()))),
            ) {
                let moved = offset.map(|at| {
                    Vec::from_iter(
                        to.iter()
                            .map(|own| Target::at(own.origin, own.start + at - source.start)),
                    )
                });
                self.store(moved.as_ref().unwrap_or(&blurred), &values);
            }
        }
    }

    fn has_grown(&self, id: FunctionId, operand: Operand, since: u64) -> bool {
        since == 0
            || operand
                .register()
                .is_some_and(|own| self.registers[id][own as usize].1 > since)
    }

    fn has_news(&self, id: FunctionId, instruction: &Instruction, since: u64) -> bool {
        let operands = &instruction.operands;
        let holds_news = |at: usize| {
            self.of(id, operands[at])
                .iter()
                .any(|own| self.contents[own.origin as usize].1 > since)
        };
        since == 0
            || operands.iter().any(|&own| self.has_grown(id, own, since))
            || match instruction.action {
                Action::Load(ty) => is_wide(ty) && holds_news(0),
                Action::Copy => holds_news(1),
                Action::Call => self
                    .functions(id, operands[0])
                    .iter()
                    .any(|&own| self.returned[own].1 > since),
                Action::Foreign(_) => true,
                _ => false,
            }
    }

    fn function(&mut self, id: FunctionId, since: u64) {
        for block in &self.program.functions[id].blocks {
            for phi in &block.phis {
                for &(_, value) in &phi.incoming {
                    if self.has_grown(id, value, since) {
                        self.assign(id, phi.result, self.of(id, value));
                    }
                }
            }
            for instruction in &block.instructions {
                if !self.has_news(id, instruction, since) {
                    continue;
                }
                let targets = self.instruction(id, instruction);
                for result in instruction.results.clone().filter(|_| !targets.is_empty()) {
                    self.assign(id, result, targets.clone());
                }
            }
            if let End::Return(values) = &block.end {
                let targets: Vec<_> = values.iter().flat_map(|&v| self.of(id, v)).collect();
                self.returned[id].include(targets, &mut self.time);
            }
        }
    }

    /// Gives what its results may point to.
    fn instruction(&mut self, id: FunctionId, instruction: &Instruction) -> Vec<Target> {
        let operands = &instruction.operands;
        if let Action::Foreign(
            kind @ (Foreign::Keeps | Foreign::Missing(..) | Foreign::Unmodelled(..)),
        ) = &instruction.action
        {
            let given = Vec::from_iter(operands.iter().flat_map(|&pointer| self.of(id, pointer)));
            self.kept[usize::from(matches!(kind, Foreign::Keeps))].include(given, &mut self.time);
        }
        let of = |at: usize| self.of(id, operands[at]);

        match instruction.action {
            Action::Allocate { .. } => {
                return vec![Target::at(
                    self.allocations[&(id, instruction.results.start)],
                    0,
                )];
            }
            Action::Select => return [of(1), of(2)].concat(),
            Action::Compute(Operator::Convert(to) | Operator::UnsignedConvert(to), ty) => {
                return if is_wide(ty) && is_wide(to) {
                    of(0)
                } else {
                    Vec::new()
                };
            }
            Action::Compute(
                Operator::Add | Operator::Subtract | Operator::And | Operator::Or,
                ty,
            ) if is_wide(ty) => {
                let targets = (0..operands.len()).flat_map(of);
                return targets.map(|target| self.variable(target)).collect();
            }
            Action::Offset { stride, within } => {
                let moved = |target: Target| match (number(operands[1]), within) {
                    _ if !target.is_exact() => target,
                    (Some(index), _) => {
                        let start = target.start.saturating_add(index.saturating_mul(stride));
                        Target::at(target.origin, start.clamp(-ENDLESS, ENDLESS))
                    }
                    (None, Some(bytes)) => Target {
                        end: Some(target.start + bytes),
                        ..target
                    },
                    (None, None) => self.variable(target),
                };
                return of(0).into_iter().map(moved).collect();
            }
            Action::Load(ty) if is_wide(ty) => return self.load(&of(0), 1),
            Action::Store(ty) if is_wide(ty) => self.store(&of(0), &of(1)),
            Action::Copy => self.copy(&of(0), &of(1), number(operands[2])),
            Action::Call => {
                let mut results = Vec::new();
                for callee in self.functions(id, operands[0]) {
                    let parameters = 0..self.program.functions[callee].parameters;
                    for (parameter, &argument) in parameters.zip(&operands[1..]) {
                        self.assign(callee, parameter, self.of(id, argument));
                    }
                    results.extend(&self.returned[callee].0);
                }
                return results;
            }
            Action::Foreign(Foreign::Library { links: true } | Foreign::Missing(..)) => {
                // It is taken to store a pointer only where an argument points, as into a handle or a descriptor.
                let given =
                    Vec::from_iter(operands.iter().flat_map(|&pointer| self.of(id, pointer)));
                let held = Vec::from_iter(
                    self.load(&given, ENDLESS)
                        .into_iter()
                        .chain(given.iter().copied())
                        .map(|own| self.variable(own)),
                );
                self.store(
                    &Vec::from_iter(given.iter().filter(|own| own.is_exact()).copied()),
                    &[&held[..], &[self.outside()]].concat(),
                );
                let written = if instruction.results.is_empty() {
                    Vec::new()
                } else {
                    self.written(id, instruction)
                };
                return [written, vec![self.outside()]].concat();
            }
            _ => {}
        }
        Vec::new()
    }
}

/// Whether a value can hold an address.
fn is_wide(ty: Type) -> bool {
    matches!(ty, Type::Pointer | Type::Integer(64))
}

fn number(operand: Operand) -> Option<i64> {
    match operand {
        Operand::Number(number) => Some(number),
        _ => None,
    }
}
