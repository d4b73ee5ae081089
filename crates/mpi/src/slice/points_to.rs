//! What each register may point to, whatever the order of instructions and the caller.
//!
//! Offsets are kept, so the members of a COMMON block or a structure stay apart. The pointers that
//! are stored in one object are not told apart.

use crate::operator::{Operator, Type};
use crate::program::{Action, End, Foreign, FunctionId, Instruction, Operand, Program};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::ops::Range;

/// A global, a function, the outside world, or all that one instruction allocates.
pub(crate) type Origin = u32;

/// Past so many offsets into one object, a pointer may be anywhere in it.
const MOST_OFFSETS: usize = 48;
pub(crate) const ENDLESS: i64 = i64::MAX / 4;

/// A pointer to `start` if there is no `end`, and else to anywhere between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Target {
    pub origin: Origin,
    start: i64,
    end: Option<i64>,
}

type Targets = BTreeSet<Target>;

pub(crate) struct PointsTo<'a> {
    program: &'a Program,
    registers: Vec<Vec<Targets>>,
    returned: Vec<Targets>,
    contents: Vec<Targets>,
    /// The addresses that calls without a model have been given, and those that MPI keeps for its receives.
    kept: [Targets; 2],
    /// By function and register.
    pub allocations: FxHashMap<(FunctionId, u32), Origin>,
    /// Of each origin, where it is a constant.
    pub sizes: Vec<Option<i64>>,
    changed: bool,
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

/// Adds to a set, and returns whether it grew.
fn include(set: &mut Targets, more: impl IntoIterator<Item = Target>) -> bool {
    let mut grew = false;
    for target in more {
        let all = Target::anywhere(target.origin);
        if !set.contains(&all) && set.insert(target) {
            grew = true;
            let own = set.iter().filter(|other| other.origin == target.origin);
            if target == all || own.count() > MOST_OFFSETS {
                set.retain(|other| other.origin != target.origin);
                set.insert(all);
            }
        }
    }
    grew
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
            .map(|f| vec![Targets::new(); f.registers as usize]);
        let mut solved = Self {
            program,
            registers: registers.collect(),
            returned: vec![Targets::new(); functions.len()],
            contents: vec![Targets::new(); sizes.len()],
            kept: Default::default(),
            allocations,
            sizes,
            changed: true,
        };
        for (origin, global) in program.globals.iter().enumerate() {
            for &(_, _, value) in global.contents.iter().flatten() {
                let held = solved.of(0, value);
                include(&mut solved.contents[origin], held);
            }
        }
        while std::mem::take(&mut solved.changed) {
            (0..functions.len()).for_each(|function| solved.function(function));
        }
        solved
    }

    pub(crate) fn of(&self, function: FunctionId, operand: Operand) -> Vec<Target> {
        match operand {
            Operand::Register(register) => {
                Vec::from_iter(self.registers[function][register as usize].iter().copied())
            }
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
                return self.kept[1].iter().map(|&own| self.onwards(own)).collect();
            }
            Action::Foreign(Foreign::Missing(..) | Foreign::Unmodelled(..)) => {
                pending.extend(self.kept[0].iter().map(|&own| self.onwards(own)))
            }
            _ => {}
        }
        if let Action::Foreign(Foreign::Missing(..)) = call.action {
            let globals = (0..).zip(&self.program.globals);
            let exposed = globals.filter(|(_, global)| global.is_exposed);
            pending.extend(exposed.map(|(origin, _)| Target::anywhere(origin)));
        }
        let mut found = Targets::new();
        while let Some(target) = pending.pop() {
            if found.insert(target) {
                let held = self.contents[target.origin as usize].iter();
                pending.extend(held.map(|&inner| self.variable(inner)));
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
        self.changed |= include(&mut self.registers[function][register as usize], targets);
    }

    fn store(&mut self, places: Vec<Target>, values: &[Target]) {
        for place in places {
            let contents = &mut self.contents[place.origin as usize];
            self.changed |= include(contents, values.iter().copied());
        }
    }

    fn load(&self, places: Vec<Target>) -> Vec<Target> {
        let held = places
            .into_iter()
            .flat_map(|place| &self.contents[place.origin as usize]);
        held.copied().collect()
    }

    fn function(&mut self, id: FunctionId) {
        for block in &self.program.functions[id].blocks {
            for phi in &block.phis {
                for &(_, value) in &phi.incoming {
                    self.assign(id, phi.result, self.of(id, value));
                }
            }
            for instruction in &block.instructions {
                let targets = self.instruction(id, instruction);
                for result in instruction.results.clone().filter(|_| !targets.is_empty()) {
                    self.assign(id, result, targets.clone());
                }
            }
            if let End::Return(values) = &block.end {
                let targets: Vec<_> = values.iter().flat_map(|&v| self.of(id, v)).collect();
                self.changed |= include(&mut self.returned[id], targets);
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
            self.changed |= include(
                &mut self.kept[usize::from(matches!(kind, Foreign::Keeps))],
                given,
            );
        }
        let of = |at: usize| self.of(id, operands[at]);
        let is_wide = |ty: Type| matches!(ty, Type::Pointer | Type::Integer(64));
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
            Action::Load(ty) if is_wide(ty) => return self.load(of(0)),
            Action::Store(ty) if is_wide(ty) => self.store(of(0), &of(1)),
            Action::Copy => self.store(of(0), &self.load(of(1))),
            Action::Call => {
                let mut results = Vec::new();
                for callee in self.functions(id, operands[0]) {
                    let parameters = 0..self.program.functions[callee].parameters;
                    for (parameter, &argument) in parameters.zip(&operands[1..]) {
                        self.assign(callee, parameter, self.of(id, argument));
                    }
                    results.extend(&self.returned[callee]);
                }
                return results;
            }
            Action::Foreign(Foreign::Library { links: true } | Foreign::Missing(..)) => {
                let written = self.written(id, instruction);
                let given = operands.iter().flat_map(|&pointer| self.of(id, pointer));
                self.store(given.collect(), &written);
                return [written, vec![self.outside()]].concat();
            }
            _ => {}
        }
        Vec::new()
    }
}

fn number(operand: Operand) -> Option<i64> {
    match operand {
        Operand::Number(number) => Some(number),
        _ => None,
    }
}
