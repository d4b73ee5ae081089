//! The phis of a loop that only count.
//!
//! Inside the loop, a counter only has other values added to it, and at most one counter is
//! compared, to decide whether the loop ends. So if all else is the same at the start of two
//! iterations, the remaining ones do just what the last did.

use crate::operator::{Operator, Type};
use crate::program::{Action, Block, BlockId, End, Function, Instruction, Operand, Register};
use rustc_hash::FxHashSet;
use std::ops::Range;

#[derive(Default)]
pub(crate) struct Counters {
    /// For each phi of the header.
    pub counts: Vec<bool>,
    pub test: Option<Test>,
}

/// The comparison of a counter that ends the loop.
pub(crate) struct Test {
    /// The number of the counter's phi.
    pub phi: usize,
    pub block: BlockId,
    pub operator: Operator,
    pub ty: Type,
    pub operands: [Operand; 2],
    /// Which of them is the counter.
    pub side: usize,
}

impl Counters {
    pub(super) fn of(function: &Function, range: &Range<BlockId>) -> Self {
        let blocks = &function.blocks[range.clone()];
        let families: Vec<_> = blocks[0]
            .phis
            .iter()
            .map(|phi| family(blocks, phi.result))
            .collect();
        let mut found = Self::default();
        for (phi, own) in families.iter().enumerate() {
            let mut others = families.iter().enumerate().filter(|other| other.0 != phi);
            let is_alone = others.all(|(_, other)| other.is_disjoint(own));
            let tests = is_alone.then(|| tests(blocks, range, phi, own)).flatten();
            let tests = tests.filter(|tests| tests.len() + usize::from(found.test.is_some()) <= 1);
            found.counts.push(tests.is_some());
            found.test = found.test.or(tests.and_then(|mut tests| tests.pop()));
        }
        // A loop that also uses its counter is never skipped, but its test still tells its length.
        let exit = |(phi, own): (usize, &FxHashSet<Register>)| {
            let mut numbered = range.clone().zip(blocks);
            numbered.find_map(|(number, block)| {
                let mut instructions = block.instructions.iter();
                instructions.find_map(|one| test(range, (number, block), one, (phi, own)))
            })
        };
        let used = families
            .iter()
            .enumerate()
            .filter(|own| !found.counts[own.0]);
        found.test = found.test.or(used.filter_map(exit).next());
        found
    }
}

/// The instruction as a test, if it compares a member of a phi's family and so may end the loop.
fn test(
    range: &Range<BlockId>,
    (number, block): (BlockId, &Block),
    instruction: &Instruction,
    (phi, family): (usize, &FxHashSet<Register>),
) -> Option<Test> {
    let (&Action::Compute(operator, ty), &[a, b]) =
        (&instruction.action, &instruction.operands[..])
    else {
        return None;
    };
    let result = Operand::Register(instruction.results.start);
    let ends = matches!(block.end, End::Branch(condition, targets)
        if condition == result && !targets.iter().all(|to| range.contains(to)));
    (ends && operator.is_comparison() && is_in(family, &a) != is_in(family, &b)).then(|| Test {
        phi,
        block: number,
        operator,
        ty,
        operands: [a, b],
        side: usize::from(is_in(family, &b)),
    })
}

fn is_in(family: &FxHashSet<Register>, operand: &Operand) -> bool {
    operand
        .register()
        .is_some_and(|register| family.contains(&register))
}

fn passes_on(instruction: &Instruction) -> bool {
    use Operator::{Add, Convert, Subtract};
    matches!(
        instruction.action,
        Action::Compute(
            Add | Subtract | Convert(Type::Integer(32 | 64)),
            Type::Integer(32 | 64)
        )
    )
}

/// The registers that are sums with `phi` in them.
fn family(blocks: &[Block], phi: Register) -> FxHashSet<Register> {
    let mut family = FxHashSet::from_iter([phi]);
    let mut size = 0;
    while std::mem::replace(&mut size, family.len()) < family.len() {
        for block in blocks {
            for phi in &block.phis {
                if phi.incoming.iter().any(|(_, value)| is_in(&family, value)) {
                    family.insert(phi.result);
                }
            }
            for instruction in block.instructions.iter().filter(|i| passes_on(i)) {
                if instruction
                    .operands
                    .iter()
                    .any(|value| is_in(&family, value))
                {
                    family.insert(instruction.results.start);
                }
            }
        }
    }
    family
}

/// The exits that compare the family, if it is put to no use but these and its own sums.
fn tests(
    blocks: &[Block],
    range: &Range<BlockId>,
    phi: usize,
    family: &FxHashSet<Register>,
) -> Option<Vec<Test>> {
    let mut tests = Vec::new();
    for (number, block) in range.clone().zip(blocks) {
        for own in block.phis.iter().filter(|phi| family.contains(&phi.result)) {
            let mut inner = own.incoming.iter().filter(|(from, _)| range.contains(from));
            inner.all(|(_, value)| is_in(family, value)).then_some(())?;
        }
        (!block
            .end
            .operands()
            .iter()
            .any(|value| is_in(family, value)))
        .then_some(())?;
        for instruction in &block.instructions {
            let operands = &instruction.operands;
            let used: Vec<_> = (0..operands.len())
                .filter(|&at| is_in(family, &operands[at]))
                .collect();
            match (&used[..], &instruction.action) {
                ([], _) => {}
                ([1], Action::Compute(Operator::Subtract, _)) => return None,
                ([_], _) if passes_on(instruction) => {}
                _ => {
                    tests.push(test(range, (number, block), instruction, (phi, family))?);
                    (uses(blocks, Operand::Register(instruction.results.start)) == 1)
                        .then_some(())?;
                }
            }
        }
    }
    Some(tests)
}

fn uses(blocks: &[Block], value: Operand) -> usize {
    let count = |block: &Block| {
        let incoming = block
            .phis
            .iter()
            .flat_map(|phi| &phi.incoming)
            .map(|from| &from.1);
        let operands = block.instructions.iter().flat_map(|i| &i.operands);
        let all = incoming.chain(operands).chain(block.end.operands());
        all.filter(|&&operand| operand == value).count()
    };
    blocks.iter().map(count).sum()
}
