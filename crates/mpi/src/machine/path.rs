//! The state of a rank on some of its paths.

use super::Machine;
use crate::memory::Memory;
use crate::operator::{Operator, Type};
use crate::program::Line;
use crate::value::{Cause, Reason, Value, Values};
use std::collections::BTreeMap;

/// An unknown condition, and whether it holds.
pub(super) type Decision = (Value, bool);

/// A communicator, if it is known, and the name of a collective.
pub(super) type Series = (Option<u32>, &'static str);

#[derive(Clone)]
pub(super) struct Path {
    pub memory: Memory,
    /// The run takes these paths if all of this is so.
    pub guard: Vec<Decision>,
    /// The number of calls so far in each series of meetings.
    pub turns: BTreeMap<Series, Value>,
    /// The inputs with a given value that may have been read.
    pub read: Vec<u32>,
}

/// A path on its way to a block, with the values of that block's phis, or to the caller.
#[derive(Clone)]
pub(super) struct Arrival {
    pub path: Path,
    pub values: Vec<Value>,
}

impl Path {
    pub(super) fn new(memory: Memory) -> Self {
        Self {
            memory,
            guard: Vec::new(),
            turns: BTreeMap::new(),
            read: Vec::new(),
        }
    }

    /// Why it is unknown whether the run takes this path, after its first decisions.
    pub(super) fn doubt(&self, after: usize, values: &Values) -> Option<Reason> {
        let conditions = self.guard.iter().skip(after).map(|decision| decision.0);
        values.reason(&Vec::from_iter(conditions))
    }
}

/// The condition that all of some decisions are taken.
fn conjunction(decisions: &[Decision], values: &mut Values, line: Line) -> Value {
    let mut apply = |operator, a, b| values.apply(operator, Type::Integer(1), [a, b], line);
    let truth = |all: Option<Value>, &(condition, holds): &Decision| {
        let own = if holds {
            condition
        } else {
            apply(Operator::Xor, condition, Value::number(1))
        };
        Some(all.map_or(own, |all| apply(Operator::And, all, own)))
    };
    let all = decisions.iter().fold(None, truth);
    all.unwrap_or_else(|| values.unknown(Reason::new(Cause::Opaque, line)))
}

impl Machine<'_> {
    /// Makes one of two arrivals that exclude each other.
    pub(super) fn merge(&mut self, own: &mut Arrival, other: Arrival, line: Line) {
        let (first, second) = (&own.path.guard, &other.path.guard);
        let common = first.iter().zip(second).take_while(|(a, b)| a == b).count();
        let mut values = self.values();
        let (condition, holds, rest) = match (&first[common..], &second[common..]) {
            (&[(a, holds)], &[(b, _)]) if a == b => (a, holds, None),
            (first, second) => {
                let both = [first, second].map(|own| conjunction(own, &mut values, line));
                let either = values.apply(Operator::Or, Type::Integer(1), both, line);
                (both[0], true, Some((either, true)))
            }
        };
        drop(values);
        own.path.guard.truncate(common);
        own.path.guard.extend(rest);
        self.combine(own, &other, |values, a, b| match holds {
            true => values.select(condition, a, b, line),
            false => values.select(condition, b, a, line),
        });
    }

    /// Replaces each value by what `merge` makes of it and the other's. Returns whether any changed.
    pub(super) fn combine(
        &mut self,
        own: &mut Arrival,
        other: &Arrival,
        mut merge: impl FnMut(&mut Values, Value, Value) -> Value,
    ) -> bool {
        // The user has said what the program reads into a variable, so a path that has not read it yet has no say on it.
        let inputs = &self.shared.program.inputs;
        let only = |a: &Path, b: &Path| {
            Vec::from_iter(
                a.read
                    .iter()
                    .filter(|own| !b.read.contains(own))
                    .map(|&own| &*inputs[own as usize]),
            )
        };
        let (ours, theirs) = (only(&own.path, &other.path), only(&other.path, &own.path));
        let mut merge = |values: &mut Values, a, b| match () {
            _ if !ours.is_empty() && values.is_named(a, &ours) => a,
            _ if !theirs.is_empty() && values.is_named(b, &theirs) => b,
            _ => merge(values, a, b),
        };
        own.path.read.extend(&other.path.read);
        own.path.read.sort_unstable();
        own.path.read.dedup();
        let values = &mut *self.values();
        let (mut changed, work) = own
            .path
            .memory
            .merge(&other.path.memory, values, &mut merge);
        self.steps += work as u64;
        let none = Value::number(0);
        for &series in other.path.turns.keys() {
            own.path.turns.entry(series).or_insert(none);
        }
        let theirs = |series| other.path.turns.get(series).copied().unwrap_or(none);
        let turns = own
            .path
            .turns
            .iter_mut()
            .map(|(series, turn)| (turn, theirs(series)));
        own.values
            .resize(own.values.len().max(other.values.len()), Value::Undefined);
        for (old, new) in own
            .values
            .iter_mut()
            .zip(other.values.iter().copied())
            .chain(turns)
        {
            let merged = merge(values, *old, new);
            changed |= std::mem::replace(old, merged) != merged;
        }
        changed
    }
}
