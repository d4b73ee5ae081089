//! Cuts a function into the stretches that rank 0 runs ahead of the others.

use super::RootCalls;
use crate::analysis::memory;
use crate::analysis::memory::calls::{Callee, io_statement};
use crate::ir::{Block, Builder, Is, Op, fir};
use ccopt_runtime::abi;
use std::collections::HashSet;

/// Consecutive ops of a block, of which the first and the last hold a call for rank 0.
///
/// Only the results of those that hold such a call are used outside it, and they can be stored.
pub(super) type Stretch = Vec<Op>;

pub(super) fn all(function: Op, calls: &RootCalls) -> Vec<Stretch> {
    let around = |&call: &Op| call.ancestors().chain([call]);
    let mut cutter = Cutter {
        calls,
        holders: calls.keys().flat_map(around).collect(),
        found: Vec::new(),
    };
    cutter.cut_regions(function);
    cutter.found
}

struct Cutter<'a> {
    calls: &'a RootCalls,
    /// The calls, and the ops around them.
    holders: HashSet<Op>,
    found: Vec<Stretch>,
}

fn is_loop(op: Op) -> bool {
    op.is(fir::DoLoop) || op.is(fir::IterateWhile)
}

impl Cutter<'_> {
    fn cut_regions(&mut self, op: Op) {
        if self.holders.contains(&op) {
            op.blocks().for_each(|block| self.cut(block));
        }
    }

    /// Goes backwards, so that the users of an op have been placed when it is reached.
    fn cut(&mut self, block: Block) {
        let (mut open, mut constants) = (Vec::new(), Vec::new());
        for op in block.ops().rev() {
            let holds = self.holders.contains(&op);
            if self.calls.get(&op).is_some_and(|sets| sets.is_bulky()) {
                self.close(&mut open);
                self.found.push(vec![op]);
            } else if holds && self.is_quiet(op) && (op.is(fir::Call) || can_store_results(op)) {
                open.push(op);
            } else if holds {
                self.close(&mut open);
                self.cut_regions(op);
            } else if open.is_empty() {
                continue;
            } else if op.operands().is_empty() && op.regions().is_empty() && op.is_effect_free() {
                // A constant stays one that later passes can see.
                constants.push(op);
            } else if self.is_quiet(op) && is_used_only_by(op, &open) {
                open.push(op);
            } else {
                self.close(&mut open);
            }
        }
        self.close(&mut open);
        for constant in constants {
            Builder::at_start(block, constant.location()).take(constant);
        }
    }

    fn close(&mut self, open: &mut Vec<Op>) {
        while open.pop_if(|op| !self.holders.contains(op)).is_some() {}
        if !open.is_empty() {
            self.found.push(open.drain(..).rev().collect());
        }
    }

    /// Whether rank 0 can run the op before the others do, without keeping them waiting for long.
    fn is_quiet(&self, op: Op) -> bool {
        let is_quiet_here = |inner: Op| match inner.view() {
            Is::FirCall(_) => match self.calls.get(&inner) {
                // An array is broadcast from where it is, unless a loop reads it in pieces.
                Some(sets) => !sets.is_bulky(),
                None => {
                    matches!(Callee::of(inner), Some(Callee::Pure | Callee::InternalIo))
                        && !memory::enters_program(inner)
                        && inner.callee() != Some(abi::ENTER_LOCAL.name)
                        && inner.callee() != Some(abi::LEAVE_LOCAL.name)
                }
            },
            Is::FirDispatch(_) | Is::FuncCall(_) | Is::ScfExecuteRegion(_) => false,
            _ if memory::runs_code(inner) => false,
            Is::HlfirAssign(inner) => inner.lhs().ty().rank() == 0,
            _ if is_loop(inner) => self.holders.contains(&inner) && self.has_bounded_log(inner),
            _ => !memory::involves_ranks(inner),
        };
        op.walk().all(is_quiet_here)
    }

    /// Whether a loop logs no more than one statement transfers, or than arrays hold. A loop that
    /// reads a file of any length into one scalar must not be logged whole.
    fn has_bounded_log(&self, repeated: Op) -> bool {
        let calls = repeated.walk();
        let is_implied = |&call: &Op| io_statement(call).is_some_and(|s| !repeated.contains(s));
        let effects = || calls.iter().filter_map(|call| self.calls.get(call));
        calls.iter().any(is_implied)
            || effects().all(|sets| sets.is_empty())
            || effects().any(|sets| sets.fills_array_in(repeated))
    }
}

fn can_store_results(op: Op) -> bool {
    op.results().iter().all(|result| result.ty().is_trivial())
}

/// Whether all users of the op lie in `stretch`, which follows it and is listed backwards.
fn is_used_only_by(op: Op, stretch: &[Op]) -> bool {
    let last = stretch[0];
    let is_within = |user: Op| {
        let mut around = user.outwards();
        let here = around.find(|outer| outer.parent().is_some() && outer.block() == op.block());
        here.is_some_and(|here| !last.is_before(here))
    };
    let users = op.results().into_iter().flat_map(|result| result.users());
    users.into_iter().all(is_within)
}
