//! Follows calls, branches and jumps.

use super::Interpreter;
use super::values::Known;
use crate::analysis::cfg::Graph;
use crate::analysis::memory::calls::Callee;
use crate::analysis::site::is_site;
use crate::analysis::{trips, work};
use crate::ir::{Block, Dialect, Is, Op, Region, Value, cf, comm, fir, func, hpf};
use anyhow::Result;
use indexmap::IndexSet;
use std::collections::HashMap;
use std::rc::Rc;

/// The iterations of a loop that ends when its data say so.
pub(super) const LIKELY_TRIPS: i64 = 100;
/// A loop of jumps is left after so many iterations, and after fewer if it sends nothing.
const MOST_JUMPS: [i64; 2] = [200, 20_000];
/// Deeper calls are left out. A recursion that the data end gets no further than the second.
const MOST_DEPTH: [usize; 2] = [64, 10];

type Blocks = Rc<IndexSet<Block>>;

/// The blocks that only some of the ways of a jump lead to, before it comes round again.
fn arms(jump: Op) -> Blocks {
    let reached = |first: Block| {
        let mut all = IndexSet::from([jump.block(), first]);
        let mut next = 1;
        while let Some(block) = all.get_index(next) {
            all.extend(
                block
                    .terminator()
                    .into_iter()
                    .flat_map(|end| end.successors()),
            );
            next += 1;
        }
        all
    };
    let ways = Vec::from_iter(jump.successors().into_iter().map(reached));
    let blocks = ways.iter().flatten().copied();
    Rc::new(
        blocks
            .filter(|own| !ways.iter().all(|way| way.contains(own)))
            .collect(),
    )
}

#[derive(Default)]
pub(super) struct Flow {
    pub has_stopped: bool,
    /// For each test that is guessed, the share of a run that its first way is owed.
    owed: HashMap<Op, f64>,
    cycles: HashMap<Block, Rc<[IndexSet<Block>]>>,
    arms: HashMap<Op, Blocks>,
    /// What an op and those in it may set.
    writes: HashMap<Op, Rc<[Value]>>,
    callees: HashMap<Op, Option<Op>>,
    /// The tests under way that were guessed.
    guessed: usize,
}

impl Interpreter<'_> {
    pub(super) fn call(&mut self, function: Op, arguments: Vec<Known>) -> Result<Vec<Known>> {
        let is_doubtful = self.flow.guessed > 0 || self.loops.is_spent(self.effort);
        if self.state.frames.len() >= MOST_DEPTH[usize::from(is_doubtful)] {
            let assumed = || "the recursion is taken to end here".to_owned();
            self.guess(function, assumed, None, self.outline.is_relevant(function));
            return Ok(Vec::new());
        }
        self.state.frames.push(HashMap::from_iter(
            function.body().arguments().into_iter().zip(arguments),
        ));
        let results = self.region(function.region());
        self.state.frames.pop();
        results
    }

    /// Gives what the region yields or returns.
    pub(super) fn region(&mut self, region: Region) -> Result<Vec<Known>> {
        let (mut next, mut visits) = (region.entry(), HashMap::new());
        // The arms of the guessed jumps whose ways have not met again.
        let mut open = Vec::<Blocks>::new();
        while let Some(block) = next {
            while let Some(arms) = open.pop_if(|arms| !arms.contains(&block)) {
                self.forget_blocks(&arms);
                self.bind(block.arguments(), Vec::new());
            }
            for op in block.ops() {
                if self.flow.has_stopped {
                    return Ok(Vec::new());
                }
                self.effort += 1;
                self.op(op)?;
            }
            let Some(end) = block.terminator() else { break };
            let known = |state: &super::values::State, values: Vec<Value>| {
                Vec::from_iter(values.into_iter().map(|own| state.get(own)))
            };
            let successors = end.successors();
            if successors.is_empty() {
                return Ok(known(&self.state, end.operands()));
            }
            let way = if successors.len() == 1 {
                0
            } else {
                self.jump(end, visits.entry(end).or_insert(0), &mut open)
            };
            let passed = match end.view() {
                Is::CfBr(op) => op.dest_operands(),
                Is::CfCondBr(op) if way == 0 => op.true_dest_operands(),
                Is::CfCondBr(op) => op.false_dest_operands(),
                _ => Vec::new(),
            };
            self.bind(successors[way].arguments(), known(&self.state, passed));
            next = Some(successors[way]);
        }
        Ok(Vec::new())
    }

    pub(super) fn bind(&mut self, values: Vec<Value>, known: Vec<Known>) {
        let known = known.into_iter().chain(std::iter::repeat(Known::NOT));
        values
            .into_iter()
            .zip(known)
            .for_each(|(value, known)| self.state.set(value, known));
    }

    fn op(&mut self, op: Op) -> Result<()> {
        if is_site(op) || op.dialect() == Dialect::Phase || op.is(comm::Wait) {
            return self.site(op);
        }
        let results = match op.code() {
            fir::Call | func::Call => return self.call_at(op),
            _ if op.regions().is_empty() => {
                if !self.state.follow(op) {
                    self.forget_writes(op);
                }
                return Ok(());
            }
            _ if let Some(branch) = op.cast::<fir::Branch>() => self.branch(branch)?,
            _ if op.cast::<fir::Loop>().is_some() && self.outline.is_relevant(op) => {
                self.iterate(op)?
            }
            _ if work::is_loop(op) => self.summarise(op).map(|()| Vec::new())?,
            hpf::Parallel if self.work.is_none() => {
                self.forget_writes(op);
                Vec::new()
            }
            _ => self.region(op.region())?,
        };
        if op.is(hpf::Parallel) && op.has(hpf::Parallel::MARGINS) {
            self.flush();
        }
        self.bind(op.results(), results);
        Ok(())
    }

    fn call_at(&mut self, op: Op) -> Result<()> {
        let called = || {
            op.called()
                .or_else(|| op.lookup(op.cast::<func::Call>()?.callee()))
        };
        let defined = || called().filter(|own| !own.blocks().is_empty());
        if let Some(callee) = *self.flow.callees.entry(op).or_insert_with(defined) {
            let arguments = op
                .operands()
                .into_iter()
                .map(|own| self.state.get(own))
                .collect();
            let results = self.call(callee, arguments)?;
            self.bind(op.results(), results);
            return Ok(());
        }
        self.flow.has_stopped = Callee::of(op) == Some(Callee::Stop)
            && self.state.written.is_none()
            && self.flow.guessed == 0;
        if op
            .callee()
            .is_some_and(|name| name.ends_with("InputNamelist"))
        {
            self.state.read_namelist();
        }
        self.forget_writes(op);
        self.bind(op.results(), Vec::new());
        Ok(())
    }

    /// Notes all that an op may set, without following it. What a call sets counts as input.
    pub(super) fn forget_writes(&mut self, op: Op) {
        let writes = || {
            let accesses = op.walk().flat_map(|own| self.memory.accesses(own));
            let scalars = accesses.filter(|own| own.touch.writes && !own.address.is_mapped());
            IndexSet::<_>::from_iter(scalars.map(|own| own.address))
                .into_iter()
                .collect()
        };
        for &address in self.flow.writes.entry(op).or_insert_with(writes).iter() {
            if let Known::Address(variable) = self.state.get(address) {
                self.state.forget(variable, op.is(fir::Call));
            }
        }
    }

    /// Follows code that may run any number of times, and afterwards doubts what it has set.
    pub(super) fn perhaps(&mut self, body: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let outer = self.state.written.replace(Vec::new());
        body(self)?;
        let own = std::mem::replace(&mut self.state.written, outer).unwrap_or_default();
        own.iter().for_each(|&variable| self.state.doubt(variable));
        self.state
            .written
            .iter_mut()
            .for_each(|written| written.extend(IndexSet::<_>::from_iter(&own)));
        Ok(())
    }

    /// Whether a guessed test goes its first way this time, as it does with that chance.
    fn takes_first(&mut self, test: Op, chance: f64) -> bool {
        let owed = self.flow.owed.entry(test).or_default();
        let is_taken = *owed + chance >= 0.5;
        *owed += chance - f64::from(is_taken);
        is_taken
    }

    fn branch(&mut self, op: fir::Branch) -> Result<Vec<Known>> {
        let (arms, condition) = (Vec::from_iter(op.regions()), self.state.get(op.condition()));
        if let Known::Number(truth) = condition {
            return self.region(arms[usize::from(truth == 0)]);
        }
        let chance = trips::blocks(*op).first().map_or(0.5, |own| own.1.min(1.0));
        self.flow.guessed += 1;
        let mut results = Vec::new();
        if self.outline.is_relevant(*op) {
            if 0.0 < chance && chance < 1.0 {
                let assumed = || {
                    format!(
                        "the branch is taken to run {:.0}% of the time",
                        100.0 * chance
                    )
                };
                self.guess(*op, assumed, condition.input(), true);
            }
            let arm = arms[usize::from(!self.takes_first(*op, chance))];
            results = self.region(arm)?;
        } else {
            self.perhaps(|own| {
                let shares = arms
                    .into_iter()
                    .zip([chance, 1.0 - chance])
                    .filter(|arm| arm.1 > 0.0);
                let yielded = shares.map(|(arm, share)| own.weighed(share, |own| own.region(arm)));
                if let [only] = &yielded.collect::<Result<Vec<_>>>()?[..] {
                    results.clone_from(only);
                }
                Ok(())
            })?;
        }
        self.flow.guessed -= 1;
        Ok(results)
    }

    /// Forgets the numbers that some blocks have set or worked out, since a guess led through them.
    fn forget_blocks(&mut self, blocks: &IndexSet<Block>) {
        for block in blocks {
            block.ops().for_each(|op| self.forget_writes(op));
            let results = block.ops().flat_map(|op| op.results());
            for value in results.chain(block.arguments()) {
                if value.constant().is_none() && self.state.get(value).number().is_some() {
                    self.state.set(value, Known::NOT);
                }
            }
        }
    }

    /// The successor that a jump takes, which has stayed in its loop for so many visits.
    fn jump(&mut self, end: Op, visits: &mut i64, open: &mut Vec<Blocks>) -> usize {
        let (block, successors) = (end.block(), end.successors());
        let cycles = self
            .flow
            .cycles
            .entry(block.region().entry().unwrap_or(block));
        let cycles = cycles
            .or_insert_with(|| Graph::of(block.region()).loops().into())
            .clone();
        let cycle = cycles
            .iter()
            .filter(|own| own.contains(&block))
            .min_by_key(|own| own.len());
        let position = |wanted: &dyn Fn(&Block) -> bool| successors.iter().position(wanted);
        let exit = cycle.and_then(|cycle| position(&|own| !cycle.contains(own)));
        let sends = |block: &Block| block.ops().any(|op| self.outline.is_relevant(op));
        // A loop around other loops takes time enough to be followed.
        let has_loops = |block: &Block| block.ops().flat_map(Op::walk).any(work::is_loop);
        let is_timed = self.work.is_some() && cycle.is_some_and(|own| own.iter().any(has_loops));
        let is_relevant = cycle.is_some_and(|own| own.iter().any(sends));
        let condition = end
            .cast::<cf::CondBr>()
            .map_or(Known::NOT, |op| self.state.get(op.condition()));
        let is_doomed = |own: &Block| {
            own.terminator()
                .is_some_and(|last| last.is(fir::Unreachable))
        };
        let most = match (condition, exit) {
            (Known::Number(truth), None) => return usize::from(truth == 0),
            (Known::Number(truth), Some(exit)) if exit == usize::from(truth == 0) => 0,
            (Known::Number(_), _) if self.loops.is_spent(self.effort) => LIKELY_TRIPS,
            (Known::Number(_), _) => MOST_JUMPS[usize::from(is_relevant)],
            _ if let Some(doomed) = position(&is_doomed) => return usize::from(doomed == 0),
            (_, Some(_)) if is_relevant || is_timed => LIKELY_TRIPS,
            (_, Some(_)) => 1,
            (_, None) => {
                let arms = self
                    .flow
                    .arms
                    .entry(end)
                    .or_insert_with(|| arms(end))
                    .clone();
                let is_relevant = arms.iter().any(sends);
                open.extend((!is_relevant).then_some(arms));
                self.guess(
                    end,
                    || "the jump is taken half the time".to_owned(),
                    condition.input(),
                    is_relevant,
                );
                return usize::from(!self.takes_first(end, 0.5));
            }
        };
        let exit = exit.unwrap_or(0);
        if condition.number().is_none() && (is_relevant || is_timed) || most > 0 && *visits >= most
        {
            self.guess(
                end,
                || format!("the loop is taken to end within {most} iterations"),
                condition.input(),
                is_relevant,
            );
        }
        if *visits < most {
            *visits += 1;
            return usize::from(exit == 0);
        }
        *visits = 0;
        if let Some(cycle) = cycle.filter(|_| most > 0 && !is_relevant) {
            self.forget_blocks(cycle);
        }
        exit
    }
}
