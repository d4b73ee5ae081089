//! Calls and branches.
//!
//! Blocks run in their order, so all paths to a block have arrived, and been merged, before it runs.

use super::Machine;
use super::loops::Active;
use super::path::{Arrival, Path};
use crate::memory::Memory;
use crate::program::{Action, BlockId, End, Function, FunctionId, Instruction, Operand};
use crate::value::{Cause, ObjectId, Reason, Value};
use std::cmp::Reverse;

/// The deepest calls, and the most that one function nests under unknown conditions.
const MOST_DEPTH: usize = 100;
const MOST_DOUBTFUL_DEPTH: usize = 2;

/// Stands for the caller among the blocks.
const CALLER: BlockId = BlockId::MAX;

/// When an arrival is taken up: whether it can last, after which block, whether it goes back, and
/// where to. An edge back to a header waits for the end of its loop. A path that can only fail goes
/// first, so that the others are rid of the doubt that it casts.
type Turn = (bool, BlockId, bool, Reverse<BlockId>);

pub(super) struct Frame<'a> {
    pub id: FunctionId,
    pub function: &'a Function,
    pub registers: Vec<Value>,
    pub objects: Vec<ObjectId>,
    /// Outermost first.
    pub loops: Vec<Active<'a>>,
    /// The next is last.
    pending: Vec<(Turn, Arrival)>,
}

impl<'a> Machine<'a> {
    /// `None` if the function does not return.
    pub(super) async fn call(
        &mut self,
        id: FunctionId,
        mut registers: Vec<Value>,
        path: Path,
    ) -> Option<Arrival> {
        let function = &self.shared.slice.functions[id];
        registers.truncate(function.parameters as usize);
        registers.resize(function.registers as usize, Value::Undefined);
        self.steps += u64::from(function.registers) / 64;
        let (decisions, values) = (path.guard.len(), Vec::new());
        let mut frame = Frame {
            id,
            function,
            registers,
            objects: Vec::new(),
            loops: Vec::new(),
            pending: vec![((true, 0, false, Reverse(0)), Arrival { path, values })],
        };
        self.stack.push((id, decisions));
        self.shared.findings.borrow_mut().entered.insert(id);
        let mut returned = None;
        while let Some(((_, _, is_back, Reverse(block)), mut arrival)) = frame.pending.pop() {
            self.leave_loops(&mut frame, block);
            // All other paths have ended, so a rank that gets here takes this one.
            if frame.pending.is_empty() && !frame.loops.iter().any(Active::is_summary) {
                arrival.path.guard.truncate(decisions);
            }
            if block == CALLER {
                returned = Some(arrival);
            } else if let Some(arrival) = self.enter(&mut frame, block, is_back, arrival) {
                self.block(&mut frame, block, arrival).await;
            }
            if self.is_spent() && returned.is_none() {
                self.give_up(&frame, block);
                break;
            }
        }
        self.leave_loops(&mut frame, CALLER);
        self.stack.pop();
        if let Some(arrival) = &mut returned {
            frame
                .objects
                .iter()
                .for_each(|&object| arrival.path.memory.set(object, None));
        }
        self.spare.extend(frame.objects.iter().rev());
        returned
    }

    /// Allows for all that may follow a block, since the rank has no steps left.
    fn give_up(&mut self, frame: &Frame, block: BlockId) {
        let (shared, blocks) = (self.shared, &frame.function.blocks);
        let header = frame.loops.first().map(Active::header);
        let line = *self
            .spent_at
            .get_or_insert(blocks[header.unwrap_or(block)].line);
        let pending = frame.pending.iter().map(|own| own.0.3.0);
        let first = pending.chain(header).fold(block, BlockId::min);
        let calls = blocks[first..]
            .iter()
            .flat_map(|own| &own.instructions)
            .filter(|own| matches!(own.action, Action::Call));
        let callees = calls
            .flat_map(|call| shared.pointers.functions(frame.id, call.operands[0]))
            .collect();
        if shared.slice.talks[frame.id] {
            let reason = Reason::new(Cause::Budget, line);
            self.widen_from(frame.id, first, reason);
            self.widen(&shared.slice.reach(callees), reason);
        }
    }

    /// Calls a function that sends nothing. If it takes much of the rank's budget, only what it computes is lost.
    async fn call_within(
        &mut self,
        id: FunctionId,
        arguments: Vec<Value>,
        path: &Path,
    ) -> Result<Option<Arrival>, Cause> {
        let (shared, start) = (self.shared, self.steps);
        if shared.long.borrow().contains(&(id, 0)) {
            return Err(Cause::Budget);
        }
        self.limit = shared.budget.min(start + shared.budget / 4);
        let arrival = self.call(id, arguments, path.clone()).await;
        let is_cut = arrival.is_none() && self.is_spent();
        self.limit = shared.budget;
        if is_cut && !self.is_spent() {
            self.spent_at = None;
            shared.long.borrow_mut().insert((id, 0));
            return Err(Cause::Budget);
        }
        Ok(arrival)
    }

    pub(super) fn operand(&self, frame: &Frame, operand: Operand) -> Value {
        match operand {
            Operand::Register(register) => frame.registers[register as usize],
            other => (self.shared.constant(other))
                .unwrap_or_else(|| self.unknown(Cause::Data, frame.function.blocks[0].line)),
        }
    }

    pub(super) fn operands(&self, frame: &Frame, operands: &[Operand]) -> Vec<Value> {
        operands
            .iter()
            .map(|&operand| self.operand(frame, operand))
            .collect()
    }

    async fn block(
        &mut self,
        frame: &mut Frame<'a>,
        number: BlockId,
        arrival: Arrival,
    ) -> Option<()> {
        let (block, mut path) = (&frame.function.blocks[number], arrival.path);
        for (phi, value) in block.phis.iter().zip(arrival.values) {
            frame.registers[phi.result as usize] = value;
        }
        self.steps += 1 + block.instructions.len() as u64;
        for instruction in &block.instructions {
            match instruction.action {
                Action::Call => path = Box::pin(self.invoke(frame, instruction, path)).await?,
                Action::Mpi(..) => Box::pin(self.mpi(frame, instruction, &mut path)).await,
                _ => self.execute(frame, instruction, &mut path),
            }
        }
        match block.end {
            End::Jump(to) => self.go(frame, number, to, path),
            End::Branch(condition, targets) => self.branch(frame, number, condition, targets, path),
            End::Return(ref results) => {
                let values = self.operands(frame, results);
                self.queue(frame, number, CALLER, Arrival { path, values });
            }
            End::Stop => self.shared.findings.borrow_mut().finishes = true,
            End::Abort if path.guard.is_empty() => {
                self.shared
                    .findings
                    .borrow_mut()
                    .abort
                    .get_or_insert(block.line);
            }
            End::Abort | End::Fault => {}
        }
        Some(())
    }

    fn branch(
        &mut self,
        frame: &mut Frame<'a>,
        from: BlockId,
        condition: Operand,
        targets: [BlockId; 2],
        path: Path,
    ) {
        let condition = match self.operand(frame, condition) {
            Value::Undefined => self.unknown(Cause::Opaque, frame.function.blocks[from].line),
            other => other,
        };
        let decided = || {
            let earlier = path.guard.iter().find(|decision| decision.0 == condition)?;
            self.values().is_exact(condition).then_some(earlier.1)
        };
        let outcome = condition.known().map(|truth| truth != 0).or_else(decided);
        if self.may_send(frame) {
            let mut findings = self.shared.findings.borrow_mut();
            let taken = findings.taken.entry((frame.id, from)).or_default();
            taken[0] |= outcome != Some(false);
            taken[1] |= outcome != Some(true);
        }
        if let Some(holds) = outcome {
            self.note_test(frame, from, targets);
            return self.go(frame, from, targets[usize::from(!holds)], path);
        }
        let place = &self.shared.program.lines[frame.function.blocks[from].line as usize];
        tracing::trace!(self.rank, self.steps, frame.function.name, place, reason = ?self.values().reason(&[condition]), "both arms run");
        for (to, holds) in targets.into_iter().zip([true, false]) {
            let mut path = path.clone();
            path.guard.push((condition, holds));
            self.go(frame, from, to, path);
        }
    }

    /// Whether the branches here can show in the communication sequence.
    fn may_send(&self, frame: &Frame) -> bool {
        self.shared.slice.talks[frame.id] && frame.loops.last().is_none_or(Active::talks)
    }

    fn go(&mut self, frame: &mut Frame<'a>, from: BlockId, to: BlockId, path: Path) {
        let value = |phi: &crate::program::Phi| {
            let incoming = phi.incoming.iter().find(|incoming| incoming.0 == from);
            incoming.map_or(Value::Undefined, |incoming| self.operand(frame, incoming.1))
        };
        let values = frame.function.blocks[to].phis.iter().map(value).collect();
        self.queue(frame, from, to, Arrival { path, values });
    }

    fn queue(&mut self, frame: &mut Frame<'a>, from: BlockId, to: BlockId, arrival: Arrival) {
        frame
            .loops
            .iter_mut()
            .for_each(|active| active.note_edge(to));
        let back = (to <= from)
            .then(|| self.shared.flows[frame.id].loops[to].as_ref())
            .flatten();
        let lasts = |block| self.shared.flows[frame.id].lasts.get(block) != Some(&false);
        let turn = (
            lasts(to) || frame.loops.iter().any(|active| lasts(active.header())),
            back.map_or(to, |blocks| blocks.end - 1),
            back.is_some(),
            Reverse(to),
        );
        match frame.pending.binary_search_by(|other| turn.cmp(&other.0)) {
            Ok(at) => self.merge(
                &mut frame.pending[at].1,
                arrival,
                frame.function.blocks[from].line,
            ),
            Err(at) => frame.pending.insert(at, (turn, arrival)),
        }
    }

    async fn invoke(
        &mut self,
        frame: &mut Frame<'a>,
        call: &Instruction,
        mut path: Path,
    ) -> Option<Path> {
        let (shared, line) = (self.shared, call.line);
        let mut arguments = self.operands(frame, &call.operands);
        let callee = match arguments.remove(0) {
            Value::Pointer(address, 0) => {
                (address as usize).checked_sub(shared.program.globals.len())
            }
            _ => None,
        };
        let callee = callee.filter(|&id| id < shared.program.functions.len());
        let doubtful = |id| {
            let is_outer =
                |outer: &&(FunctionId, usize)| outer.0 == id && outer.1 < path.guard.len();
            self.stack.iter().filter(is_outer).count()
        };
        let follows =
            |&id: &FunctionId| self.stack.len() < MOST_DEPTH && doubtful(id) < MOST_DOUBTFUL_DEPTH;
        let followed = callee.filter(follows);
        let is_outermost = |id: FunctionId| {
            !shared.slice.talks[id] && shared.slice.talks[frame.id] && shared.slice.recurs[id]
        };
        self.callers.push(line);
        let outcome = match followed {
            Some(id) if is_outermost(id) => self.call_within(id, arguments, &path).await,
            Some(id) => Ok(self
                .call(
                    id,
                    arguments,
                    std::mem::replace(&mut path, Path::new(Memory::default())),
                )
                .await),
            None if callee.is_some() => Err(Cause::Recursion),
            None => Err(Cause::Indirect),
        };
        self.callers.pop();
        let results = match outcome {
            Ok(arrival) => {
                let arrival = arrival?;
                path = arrival.path;
                arrival.values
            }
            Err(cause) => {
                let any = || shared.pointers.functions(frame.id, call.operands[0]);
                let reason = Reason::new(cause, line);
                self.skip(callee.map_or_else(any, |id| vec![id]), reason, &mut path);
                vec![self.values().unknown(reason); call.results.len()]
            }
        };
        for (register, value) in call.results.clone().zip(results) {
            frame.registers[register as usize] = value;
        }
        Some(path)
    }

    /// Allows for all that a call of one of these functions could do.
    fn skip(&mut self, callees: Vec<FunctionId>, reason: Reason, path: &mut Path) {
        let slice = self.shared.slice;
        let functions = slice.reach(callees);
        self.widen(&functions, reason);
        let mut findings = self.shared.findings.borrow_mut();
        if functions.iter().any(|&id| slice.talks[id]) {
            findings.skipped.insert(reason);
        }
        drop(findings);
        for id in functions {
            for instruction in slice.functions[id].instructions() {
                self.steps += 1;
                self.forget_writes(id, instruction, reason, path);
                if let Action::Mpi(call, ..) = instruction.action {
                    path.turns
                        .insert((None, &call.name), self.values().unknown(reason));
                }
            }
        }
    }
}
