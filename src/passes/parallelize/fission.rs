//! Splits a nest into several, in an order that keeps every dependence.
//!
//! Each part is a copy of the nest with some of its stores, and with all that they need. A scalar
//! that each iteration sets before it reads is computed again in every part that uses it.

use super::survey::Survey;
use super::survey::is_made_in;
use crate::analysis::dependence::{Reference, common_loops, may_depend};
use crate::analysis::liveness::Liveness;
use crate::analysis::mapping::Owners;
use crate::analysis::memory;
use crate::analysis::nest::is_new_in;
use crate::analysis::slice::is_clean_up;
use crate::ir::{Builder, Op, Value, fir, hlfir};
use indexmap::{IndexMap, IndexSet};
use std::collections::HashSet;
use std::rc::Rc;

/// Nests with more stores than this are left whole, because every pair is tested.
const MOST_UNITS: usize = 200;

/// Statements that stay together, with all that they need.
struct Unit {
    slice: HashSet<Op>,
    /// The owners of the mapped element that it sets.
    owners: Option<Owners>,
    /// The recomputed variables whose final values it leaves.
    leaves: Vec<Value>,
}

struct Splitter<'a> {
    survey: &'a Survey<'a>,
    /// The variables that carry nothing from one iteration of the root to the next.
    recomputed: IndexMap<Value, Rc<Liveness>>,
}

/// Replaces a nest by two or more, if it can be split.
pub(super) fn split(survey: &Survey) -> Option<Vec<Op>> {
    let root = survey.nest.root;
    if !root.results().is_empty() || !survey.uses.iter().any(|used| used.follows(0)) {
        return None;
    }
    let splitter = Splitter::new(survey)?;
    let units = Some(splitter.units()).filter(|units| (2..=MOST_UNITS).contains(&units.len()))?;
    let cycles = in_order(splitter.precedence(&units));
    let mut parts: Vec<Vec<usize>> = Vec::new();
    let owners = |members: &[usize]| members.iter().find_map(|&unit| units[unit].owners.clone());
    for cycle in &cycles {
        match parts.last_mut() {
            Some(last) if owners(last) == owners(cycle) => last.extend(cycle),
            _ => parts.push(cycle.clone()),
        }
    }
    // Statements with one home failed together, so a dependence between them needs a message.
    let parts = [parts, cycles].into_iter().find(|parts| parts.len() > 1)?;
    let size = |members: &[usize]| {
        members
            .iter()
            .flat_map(|&unit| &units[unit].slice)
            .collect::<HashSet<_>>()
            .len()
    };
    if parts.iter().any(|part| size(part) == size(&parts.concat())) {
        return None;
    }
    let originals = root.walk();
    let copy = |members: Vec<usize>| {
        let copy = Builder::before(root).copy(root);
        for (&original, op) in originals.iter().zip(copy.walk()).skip(1).rev() {
            let is_kept = |&unit: &usize| units[unit].slice.contains(&splitter.statement(original));
            if !op.is_terminator() && !members.iter().any(is_kept) {
                op.erase();
            }
        }
        copy
    };
    let copies = parts.into_iter().map(copy).collect();
    root.erase();
    Some(copies)
}

/// The cycles of a graph, each before those that it precedes.
fn in_order(mut precedes: Vec<Vec<bool>>) -> Vec<Vec<usize>> {
    let count = precedes.len();
    for via in 0..count {
        let onward = precedes[via].clone();
        for row in precedes.iter_mut().filter(|row| row[via]) {
            row.iter_mut()
                .zip(&onward)
                .for_each(|(own, other)| *own |= other);
        }
    }
    let mut left: IndexSet<_> = (0..count).collect();
    let mut cycles = Vec::new();
    let is_ready = |unit: usize, left: &IndexSet<usize>| {
        left.iter()
            .all(|&other| !precedes[other][unit] || precedes[unit][other])
    };
    while let Some(&next) = left.iter().find(|&&unit| is_ready(unit, &left)) {
        cycles.push(
            left.extract_if(.., |&unit| unit == next || precedes[unit][next])
                .collect(),
        );
    }
    cycles
}

impl<'a> Splitter<'a> {
    fn new(survey: &'a Survey) -> Option<Self> {
        let root = survey.nest.root;

        let mut recomputed = IndexMap::new();
        for (&variable, references) in &survey.written {
            let is_made_here = is_made_in(variable, root);
            if !survey.memory.hidden_uses(root, variable).is_empty()
                || variable.is_defined_in(root) != is_made_here
            {
                return None;
            }
            let liveness = survey.liveness(variable);
            let is_set_whole = references.iter().any(|r| liveness.is_overwritten_by(r.op));
            // Neither loads of a descriptor, nor the uses of a function's result, which is declared
            // after its call, are references to the variable. So no dependence would order them.
            let is_declared_later =
                variable.is_from(fir::Alloca) && memory::declaration(variable).is_some();
            if is_made_here || (is_set_whole && !liveness.is_exposed_in(root)) {
                recomputed.insert(variable, liveness);
            } else if is_declared_later || survey.reshapes(variable) {
                return None;
            }
        }
        Some(Self { survey, recomputed })
    }

    /// The op, or the outermost one around it whose regions cannot be thinned out.
    fn statement(&self, op: Op) -> Op {
        let around = op.ancestors().take_while(|&op| op != self.survey.nest.root);
        around
            .filter(|op| !matches!(op.code(), fir::DoLoop | fir::If))
            .last()
            .unwrap_or(op)
    }

    fn units(&self) -> Vec<Unit> {
        let (survey, root) = (self.survey, self.survey.nest.root);
        let mut stores = IndexMap::new();
        for used in survey
            .uses
            .iter()
            .filter(|used| used.reference.touch.writes)
        {
            stores.insert(self.statement(used.reference.op), Some(used.owners.clone()));
        }
        let mut last = Vec::new();
        for (&variable, references) in &survey.written {
            let writes = references
                .iter()
                .filter(|r| r.touch.writes)
                .map(|r| self.statement(r.op));
            match self.recomputed.get(&variable) {
                None => writes.for_each(|op| _ = stores.entry(op).or_insert(None)),
                Some(liveness)
                    if !variable.is_defined_in(root) && liveness.is_read_after(root, None) =>
                {
                    last.push((variable, writes.collect::<Vec<_>>()));
                }
                Some(_) => {}
            }
        }
        let in_order = root
            .walk()
            .filter_map(|op| Some((op, stores.get(&op)?.clone())));
        let unit = |(op, owners)| Unit {
            slice: self.slice(vec![op]),
            owners,
            leaves: Vec::new(),
        };
        let mut units: Vec<_> = in_order.map(unit).collect();
        for (variable, writes) in last {
            // Otherwise a part that makes all the writes would shed them again and again.
            match units
                .iter_mut()
                .rfind(|unit| writes.iter().all(|op| unit.slice.contains(op)))
            {
                Some(unit) => unit.leaves.push(variable),
                None => units.push(Unit {
                    slice: self.slice(writes),
                    owners: None,
                    leaves: vec![variable],
                }),
            }
        }
        units
    }

    /// Some statements, and all in the nest that decide whether they run and with what values.
    fn slice(&self, mut pending: Vec<Op>) -> HashSet<Op> {
        let root = self.survey.nest.root;
        let mut slice = HashSet::new();
        while let Some(op) = pending.pop() {
            let op = self.statement(op);
            if op == root || !root.contains(op) || !slice.insert(op) {
                continue;
            }
            pending.extend(op.parent());
            let parts = match op.code() {
                fir::DoLoop | fir::If => op
                    .blocks()
                    .filter_map(|block| block.terminator())
                    .chain([op])
                    .collect(),
                _ => op.walk(),
            };
            for part in parts {
                pending.extend(part.operands().into_iter().filter_map(Value::def));
                // Loading a descriptor or declaring a temporary touches no data, but needs whatever
                // filled it.
                if let fir::Load | hlfir::Declare = part.code() {
                    let variable = memory::root(part.to::<fir::Derivation>().source());
                    pending.extend(self.reaching(variable, op));
                }
                pending.extend(
                    part.result_users()
                        .into_iter()
                        .filter(|&user| is_clean_up(user)),
                );
                for access in self
                    .survey
                    .memory
                    .accesses(part)
                    .iter()
                    .filter(|access| access.touch.reads)
                {
                    pending.extend(self.reaching(memory::root(access.address), op));
                }
            }
        }
        slice
    }

    /// The writes of a recomputed variable whose values a statement may read.
    fn reaching(&self, variable: Value, reader: Op) -> Vec<Op> {
        let Some(liveness) = self.recomputed.get(&variable) else {
            return Vec::new();
        };
        let writes = self.survey.written[&variable]
            .iter()
            .filter(|r| r.touch.writes)
            .map(|r| r.op);
        let within = |scope: Op| writes.clone().filter(move |&write| scope.contains(write));
        let (mut found, mut op) = (Vec::new(), reader);
        while op != self.survey.nest.root {
            for earlier in op.earlier() {
                found.extend(within(earlier));
                if liveness.is_overwritten_by(earlier) {
                    return found;
                }
            }
            op = op.block().parent();
            if op.is(fir::DoLoop) && op != self.survey.nest.root {
                found.extend(within(op));
            }
        }
        found
    }

    /// Whether each unit must come before each other.
    fn precedence(&self, units: &[Unit]) -> Vec<Vec<bool>> {
        let (survey, nest) = (self.survey, &self.survey.nest);
        let mut arrays: IndexMap<_, Vec<&Reference>> = IndexMap::new();
        survey
            .uses
            .iter()
            .for_each(|used| arrays.entry(used.array).or_default().push(&used.reference));
        arrays.extend(
            survey
                .written
                .iter()
                .map(|(&variable, references)| (variable, references.iter().collect())),
        );
        let mut precedes = vec![vec![false; units.len()]; units.len()];
        for (variable, references) in arrays {
            let holders = |reference: &Reference| -> Vec<_> {
                let statement = self.statement(reference.op);
                (0..units.len())
                    .filter(|&unit| units[unit].slice.contains(&statement))
                    .collect()
            };
            let holders = Vec::from_iter(references.iter().map(|reference| holders(reference)));
            if self.recomputed.contains_key(&variable) {
                let last = units
                    .iter()
                    .position(|unit| unit.leaves.contains(&variable));
                last.into_iter().for_each(|last| {
                    holders
                        .iter()
                        .flatten()
                        .for_each(|&unit| precedes[unit][last] = true)
                });
                continue;
            }
            // INDEPENDENT says nothing of scalars, reductions and work arrays.
            let is_opaque = !variable.is_mapped()
                && (nest
                    .levels
                    .iter()
                    .any(|level| is_new_in(level.op, variable))
                    || references.iter().any(|r| {
                        r.element.is_none()
                            || r.loops
                                .iter()
                                .any(|&n| r.touch.writes && r.ignores(nest, n))
                    }));
            for (first, from) in references.iter().zip(&holders) {
                for (later, to) in references.iter().zip(&holders) {
                    let is_known = from
                        .iter()
                        .all(|&a| to.iter().all(|&b| a == b || precedes[a][b]));
                    let mut depths = 0..=common_loops(first, later);
                    if (first.touch.writes || later.touch.writes)
                        && !is_known
                        && (is_opaque || depths.any(|depth| may_depend(nest, first, later, depth)))
                    {
                        from.iter()
                            .for_each(|&a| to.iter().for_each(|&b| precedes[a][b] = true));
                    }
                }
            }
            // A statement with a lasting effect runs in one part.
            for (_, units) in references
                .iter()
                .zip(&holders)
                .filter(|(r, _)| r.touch.writes)
            {
                units
                    .iter()
                    .for_each(|&a| units.iter().for_each(|&b| precedes[a][b] = true));
            }
        }
        precedes
    }
}
