//! Takes out the branches to where a program fails.
//!
//! A rank that goes on sends no less than one that fails, and the test for a failure often depends
//! on data that nothing else needs. A plain test outside loops stays, since it may refuse the
//! number of ranks.

use crate::program::{Action, Block, End, Function, Instruction, Operand};
use rustc_hash::FxHashMap;

/// The deepest expression that is a plain test.
const MOST_DEPTH: u32 = 8;

/// What is certain to come of a block, if that is a failure.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Doom {
    Fault,
    Abort,
    None,
}

/// For each block, whether it is certain to fail before it calls or sends.
pub(crate) fn doomed(function: &Function) -> Vec<bool> {
    dooms(function)
        .into_iter()
        .map(|doom| doom != Doom::None)
        .collect()
}

fn dooms(function: &Function) -> Vec<Doom> {
    let mut dooms = vec![Doom::None; function.blocks.len()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (at, block) in function.blocks.iter().enumerate().rev() {
            let doom = doom(block, &dooms);
            changed |= std::mem::replace(&mut dooms[at], doom) != doom;
        }
    }
    dooms
}

pub(crate) fn skip(function: &mut Function, is_looped: &[bool]) {
    let dooms = dooms(function);
    let instructions = function
        .instructions()
        .filter(|own| !own.results.is_empty());
    let definitions: FxHashMap<_, _> = instructions.map(|own| (own.results.start, own)).collect();
    let plain = Plain {
        definitions,
        parameters: function.parameters,
    };
    let end = |(block, &is_looped): (&Block, &bool)| {
        let End::Branch(condition, mut targets) = block.end else {
            return None;
        };
        targets.sort_by_key(|&target| dooms[target]);
        match targets.map(|target| dooms[target]) {
            [Doom::Fault, _] => Some(End::Jump(targets[1])),
            [Doom::Abort, Doom::None] if is_looped || !plain.is(condition, 0) => {
                Some(End::Jump(targets[1]))
            }
            _ => None,
        }
    };
    let ends: Vec<_> = function.blocks.iter().zip(is_looped).map(end).collect();
    for (block, end) in function.blocks.iter_mut().zip(ends) {
        block.end = end.unwrap_or(block.end.clone());
    }
}

fn doom(block: &Block, dooms: &[Doom]) -> Doom {
    // A call may send, or end the rank in good order.
    let matters = |own: &Instruction| matches!(own.action, Action::Call) || own.site().is_some();
    match &block.end {
        _ if block.instructions.iter().any(matters) => Doom::None,
        End::Fault => Doom::Fault,
        End::Abort => Doom::Abort,
        end => end
            .targets()
            .iter()
            .map(|&to| dooms[to])
            .max()
            .unwrap_or(Doom::None),
    }
}

struct Plain<'a> {
    definitions: FxHashMap<u32, &'a Instruction>,
    parameters: u32,
}

impl Plain<'_> {
    /// Whether a value is computed from scalar variables alone, with no loop or call.
    fn is(&self, value: Operand, depth: u32) -> bool {
        let Operand::Register(register) = value else {
            return true;
        };
        let Some(instruction) = self
            .definitions
            .get(&register)
            .filter(|_| depth < MOST_DEPTH)
        else {
            return register < self.parameters;
        };
        match instruction.action {
            Action::Load(ty) if ty.is_real() => false,
            Action::Compute(..) | Action::Select | Action::Load(_) | Action::Allocate { .. } => {
                instruction
                    .operands
                    .iter()
                    .all(|&operand| self.is(operand, depth + 1))
            }
            _ => false,
        }
    }
}
