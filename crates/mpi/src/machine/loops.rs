//! Decides, at the start of each iteration, how to go on with a loop.
//!
//! A loop is run iteration by iteration while that tells something. Once an iteration changes
//! nothing but counters, the rest are skipped. A loop that is too long, or that ends on an unknown
//! condition, is summarised: its start is joined with its end until nothing more changes.

use super::Machine;
use super::control::Frame;
use super::path::{Arrival, Series};
use crate::operator::Operator;
use crate::program::BlockId;
use crate::slice::Loop;
use crate::value::{Cause, Reason, Value};
use std::ops::Range;

/// The iterations that are taken for a loop whose end is unknown.
const LIKELY_TRIPS: f64 = 100.0;
/// The most that are run of a counted loop that may also end early.
const MOST_DOUBTFUL_TRIPS: u64 = 32;
/// The steps, of all ranks together, that a loop which sends may take however many iterations it has.
const CHEAP: u64 = 1 << 21;
/// The passes of a summary in which ranges may still grow.
const GROWING_PASSES: u32 = 3;

pub(super) struct Active<'a> {
    blocks: Range<BlockId>,
    about: &'a Loop,
    /// The machine's steps and weight, and the path's decisions, when the loop began.
    steps: u64,
    weight: f64,
    decisions: usize,
    iterations: u64,
    trips: f64,
    /// Whether this iteration may have left the loop, and whether it met a known test that can.
    is_left: bool,
    is_counted: bool,
    /// The operands of the counter's test in this iteration.
    test: Option<[Value; 2]>,
    /// The start of this iteration and the machine's waits then, if they were kept.
    start: Option<(Arrival, u64)>,
    summary: Option<Summary>,
}

struct Summary {
    start: Arrival,
    reason: Reason,
    passes: u32,
}

impl Active<'_> {
    pub(super) fn is_summary(&self) -> bool {
        self.summary.is_some()
    }

    pub(super) fn header(&self) -> BlockId {
        self.blocks.start
    }

    pub(super) fn talks(&self) -> bool {
        self.about.talks
    }

    pub(super) fn note_edge(&mut self, to: BlockId) {
        self.is_left |= !self.blocks.contains(&to);
    }

    /// Whether nothing but its counters differs between two starts.
    fn only_counts(&self, before: &[Value], now: &[Value]) -> bool {
        let mut phis = before.iter().zip(now).zip(&self.about.counters.counts);
        phis.all(|((a, b), counts)| a == b || *counts && a.known().is_some() && b.known().is_some())
    }

    /// How many more iterations go like the last, if counters go from `before` to `now` in each.
    fn remaining(&self, before: &[Value], now: &[Value]) -> Option<i64> {
        let test = self.about.counters.test.as_ref()?;
        let step = i128::from(now[test.phi].known()?) - i128::from(before[test.phi].known()?);
        let [a, b] = self.test?.map(Value::known);
        let operands = [a?, b?];
        let (counter, limit) = (
            i128::from(operands[test.side]),
            i128::from(operands[1 - test.side]),
        );
        let outcome = |more: i128| {
            let mut operands = operands;
            operands[test.side] = i64::try_from(counter + more * step).ok()?;
            let is_whole = test.ty.wrap(operands[test.side]) == operands[test.side];
            test.operator
                .apply(test.ty, operands[0], operands[1])
                .filter(|_| is_whole)
        };
        let is_unsigned = matches!(
            test.operator,
            Operator::UnsignedLess | Operator::UnsignedLessOrEqual
        );
        if step == 0 || is_unsigned && counter.min(limit) < 0 {
            return None;
        }
        // The outcome can change only next to the limit.
        let near = (limit - counter) / step;
        let first = (near.max(1)..=near + 1).find(|&more| outcome(more) != outcome(0))?;
        i64::try_from(first - 1)
            .ok()
            .filter(|_| outcome(first).is_some())
    }
}

impl<'a> Machine<'a> {
    pub(super) fn leave_loops(&mut self, frame: &mut Frame, block: BlockId) {
        while let Some(active) = frame.loops.pop_if(|active| !active.blocks.contains(&block)) {
            self.weight = active.weight;
            self.summarising -= u32::from(active.is_summary());
            if active.talks() {
                self.talking -= 1;
                let mut findings = self.shared.findings.borrow_mut();
                let trips = findings
                    .trips
                    .entry((frame.id, active.blocks.start))
                    .or_default();
                *trips = trips.max(active.trips);
            }
        }
    }

    /// Notes a branch whose outcome is known.
    pub(super) fn note_test(&self, frame: &mut Frame, block: BlockId, targets: [BlockId; 2]) {
        let Some(active) = frame.loops.last() else {
            return;
        };
        let exits = !targets.iter().all(|to| active.blocks.contains(to));
        let test = active
            .about
            .counters
            .test
            .as_ref()
            .filter(|test| test.block == block);
        let test = test.map(|test| test.operands.map(|operand| self.operand(frame, operand)));
        if let Some(active) = frame.loops.last_mut() {
            active.is_counted |= exits;
            active.test = test.or(active.test);
        }
    }

    /// Gives what the block is to be run with, unless it has been run with that already.
    pub(super) fn enter(
        &mut self,
        frame: &mut Frame<'a>,
        block: BlockId,
        is_back: bool,
        mut arrival: Arrival,
    ) -> Option<Arrival> {
        let Some(blocks) = self.shared.flows[frame.id].loops[block].clone() else {
            return Some(arrival);
        };
        let Some(active) = frame.loops.last_mut().filter(|_| is_back) else {
            let about = &self.shared.slice.loops[&(frame.id, block)];
            self.talking += u32::from(about.talks);
            frame.loops.push(Active {
                blocks,
                about,
                steps: self.steps,
                weight: self.weight,
                decisions: arrival.path.guard.len(),
                iterations: 0,
                trips: 0.0,
                is_left: false,
                is_counted: false,
                test: None,
                start: None,
                summary: None,
            });
            return Some(arrival);
        };
        if active.is_summary() {
            return self.pass_again(active, &arrival);
        }
        let header = &frame.function.blocks[block];
        let before: Vec<_> = (header.phis.iter())
            .map(|phi| frame.registers[phi.result as usize])
            .collect();
        let only_counts = active.only_counts(&before, &arrival.values);
        let remaining = active.remaining(&before, &arrival.values);
        active.iterations += 1;
        active.trips += 1.0;
        self.weight = active.weight;

        let gives_up = !active.is_counted || only_counts || active.iterations > MOST_DOUBTFUL_TRIPS;
        let doubt = (active.is_left && gives_up)
            .then(|| arrival.path.doubt(active.decisions, &self.values()));
        let long = Reason::new(Cause::Long, header.line);
        let reason = doubt.map(|doubt| doubt.unwrap_or(long));
        if let Some(reason) = reason.or(self.is_long(frame.id, active).then_some(long)) {
            let trips = remaining.map_or(LIKELY_TRIPS, |remaining| remaining as f64);
            return Some(self.summarise(active, arrival, reason, trips));
        }
        let remaining = remaining.filter(|&remaining| only_counts && remaining > 2);
        let is_steady = |(start, waits): &(Arrival, u64)| {
            *waits == self.waits && start.path.memory.is_like(&arrival.path.memory)
        };
        match (remaining, active.start.take().filter(is_steady)) {
            (Some(remaining), Some((start, _))) if advance(&mut arrival, &start, remaining - 1) => {
                self.weight *= remaining as f64;
                active.trips += (remaining - 1) as f64;
            }
            (Some(_), _) if active.iterations.is_power_of_two() => {
                active.start = Some((arrival.clone(), self.waits));
            }
            _ => {}
        }
        (active.is_left, active.is_counted, active.test) = (false, false, None);
        Some(arrival)
    }

    /// A loop that sets up a table, or sends to each rank, takes steps in proportion to the ranks.
    fn is_long(&self, function: usize, active: &Active) -> bool {
        let (ranks, budget) = (u64::from(self.shared.ranks), self.shared.budget);
        // A loop that reads a file ends with it, and a parser may take long over one line.
        if !active.talks() && self.fed > 0 && self.steps - self.fed < budget / 8 {
            return false;
        }
        let steps = self.steps - active.steps.max(self.fed);
        if active.talks() {
            return active.iterations > 256 + 4 * ranks && steps > CHEAP / ranks
                || steps > budget / 4;
        }
        let key = (function, active.blocks.start);
        if steps > (100_000 + 400 * ranks).min(budget / 2) {
            self.shared.long.borrow_mut().insert(key);
        }
        steps > 1000 && self.shared.long.borrow().contains(&key)
    }

    fn summarise(
        &mut self,
        active: &mut Active,
        mut start: Arrival,
        reason: Reason,
        trips: f64,
    ) -> Arrival {
        tracing::debug!(self.rank, self.steps, ?reason.cause, place = self.shared.program.lines[reason.line as usize], "a loop is summarised");
        start.path.guard.truncate(active.decisions);
        start.path.guard.push((self.values().unknown(reason), true));
        self.summarising += 1;
        self.weight = active.weight * trips.max(1.0);
        active.trips += trips;
        active.summary = Some(Summary {
            start: start.clone(),
            reason,
            passes: 0,
        });
        start
    }

    fn pass_again(&mut self, active: &mut Active, end: &Arrival) -> Option<Arrival> {
        let summary = active.summary.as_mut()?;
        summary.passes += 1;
        self.weight = 0.0;
        // How often the loop runs decides its values too.
        let doubt = end
            .path
            .doubt(active.decisions, &self.values())
            .filter(|_| active.is_left);
        let reason = doubt.map_or(summary.reason, |doubt| doubt.and(summary.reason));
        let widens = summary.passes > GROWING_PASSES;
        let join =
            |values: &mut crate::value::Values, old, new| values.join(old, new, reason, widens);
        self.combine(&mut summary.start, end, join)
            .then(|| summary.start.clone())
    }
}

/// Adds so many times what each counter has gained since `start`. Returns whether that can be done.
fn advance(now: &mut Arrival, start: &Arrival, times: i64) -> bool {
    let moved = |now: Value, before: Value| match (now.known(), before.known()) {
        _ if now == before => Some(now),
        (Some(now), Some(before)) => Some(Value::number(
            now.checked_add(now.checked_sub(before)?.checked_mul(times)?)?,
        )),
        _ => None,
    };
    let values = now
        .values
        .iter()
        .zip(&start.values)
        .map(|(&now, &before)| moved(now, before));
    let turn = |(series, &now): (&Series, &Value)| {
        Some((*series, moved(now, *start.path.turns.get(series)?)?))
    };
    match (values.collect(), now.path.turns.iter().map(turn).collect()) {
        (Some(values), Some(turns)) => (now.values, now.path.turns) = (values, turns),
        _ => return false,
    }
    true
}
