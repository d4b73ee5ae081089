//! Branches such as `IF (debug) PRINT`, which alone keep a nest serial, and which a flag turns off.

use super::survey::obstacle;
use crate::analysis::memory::{self, Footprint, Memory};
use crate::ir::{Block, Builder, Dialect, Flag, Is, Op, Value, arith, fir, hlfir};
use crate::passes::build;
use indexmap::IndexMap;

/// The arms of a nest that hold all its obstacles, each with a flag and the value at which the arm may run.
pub(super) struct Guards {
    root: Op,
    arms: IndexMap<Block, (Value, bool)>,
}

struct Flags<'a> {
    memory: &'a Memory,
    root: Op,
    /// That of the nest without its obstacles.
    footprint: Footprint,
}

impl Guards {
    /// `None` if some obstacle has no such arm.
    pub(super) fn of(memory: &Memory, root: Op) -> Option<Self> {
        let mut others = Vec::new();
        let mut obstacles = Vec::new();
        for op in root.walk() {
            match obstacle(memory, root, op) {
                Some(_)
                    if !op
                        .enclosing::<fir::If>()
                        .is_some_and(|op| root.contains(op)) =>
                {
                    return None;
                }
                Some(_) => obstacles.push(op),
                None => others.push(op),
            }
        }
        let mut arms = IndexMap::new();
        if !obstacles.is_empty() {
            let footprint = memory.footprint_of(&others);
            let flags = Flags {
                memory,
                root,
                footprint,
            };
            for op in obstacles {
                let around = op.outwards().take_while(|&op| op != root).map(Op::block);
                let guarded = |arm: Block| {
                    let branch = arm
                        .parent()
                        .cast::<fir::If>()
                        .filter(|op| op.results().is_empty())?;
                    Some((arm, flags.find(branch.condition(), arm == branch.body())?))
                };
                arms.extend([around.into_iter().find_map(guarded)?]);
            }
        }
        Some(Self { root, arms })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.arms.is_empty()
    }

    pub(super) fn are_outside(&self, scope: Op) -> bool {
        self.arms.keys().all(|arm| !scope.contains(arm.parent()))
    }

    /// The first op of the first arm.
    pub(super) fn first(&self) -> Option<Op> {
        self.arms.keys().next()?.first()
    }

    /// Empties the arms in a copy of the nest.
    pub(super) fn drop_from(&self, twin: &dyn Fn(Op) -> Op) {
        let ops = self.arms.keys().flat_map(|arm| arm.ops());
        let ops = Vec::from_iter(ops.filter(|op| !op.is_terminator()).map(twin));
        ops.into_iter()
            .rev()
            .filter(|op| !op.is_erased())
            .for_each(Op::erase);
    }

    /// Builds the condition that none of the arms will run.
    pub(super) fn are_off(&self, b: Builder) -> Value {
        let is_off = |&(flag, runs): &(Value, bool)| match self.evaluate(b, flag) {
            flag if runs => build::negate(b, flag),
            flag => flag,
        };
        let all = self.arms.values().map(is_off);
        all.fold(b.boolean(true), |all, own| b.binary(arith::Andi, all, own))
    }

    fn evaluate(&self, b: Builder, value: Value) -> Value {
        let Some(op) = value.def().filter(|&op| self.root.contains(op)) else {
            return value;
        };
        let operands = op.operands().into_iter().map(|own| self.evaluate(b, own));
        build::copy_with(b, op, operands.collect()).result()
    }
}

impl Flags<'_> {
    /// A part of a condition that the nest leaves alone, and the value that it has if the condition is `holds`.
    fn find(&self, condition: Value, holds: bool) -> Option<(Value, bool)> {
        let uncast = |value: &Value| Some(value.def_as::<fir::Convert>()?.value());
        std::iter::successors(Some(condition), uncast)
            .all(|own| own.constant().is_none())
            .then_some(())?;
        if condition.ty().integer_bits() == Some(1) && self.is_fixed(condition) {
            return Some((condition, holds));
        }
        let op = condition.def()?;
        match (op.view(), holds) {
            (Is::FirConvert(op), _) => self.find(op.value(), holds),
            (Is::ArithAndi(_), true) | (Is::ArithOri(_), false) => {
                (op.operands().into_iter()).find_map(|side| self.find(side, holds))
            }
            _ => None,
        }
    }

    /// Whether a value can be computed before the nest, without a trap.
    fn is_fixed(&self, value: Value) -> bool {
        if !value.is_defined_in(self.root) {
            return true;
        }
        let Some(op) = value.def() else { return false };
        let can_move = match op.view() {
            Is::FirLoad(op) => {
                let (root, unsure) = (
                    memory::root(op.memref()),
                    [Flag::Optional, Flag::Pointer, Flag::FortranVolatile],
                );
                value.ty().is_trivial()
                    && root.is_from(hlfir::Declare)
                    && !root.ty().is_descriptor()
                    && !memory::declared_with(root, &unsure)
                    && !self.footprint.touch(self.memory, root).writes
            }
            Is::HlfirDesignate(_) => op.operands().len() == 1,
            Is::FirConvert(_) => true,
            Is::ArithDivsi(_) | Is::ArithRemsi(_) | Is::ArithCmpf(_) => false,
            _ => op.dialect() == Dialect::Arith && value.ty().integer_bits().is_some(),
        };
        can_move && op.operands().into_iter().all(|own| self.is_fixed(own))
    }
}
