//! What becomes of the ordinary variables that a nest writes, of which every rank has a copy.

use super::Verdict;
use super::home::Home;
use super::privatisation::{is_covered, seems_covered, sets_alike};
use super::reductions::{self, LastValue};
use super::rehearsal::{self, Tested};
use super::survey::{Survey, Use, is_made_in};
use crate::analysis::dependence::{Reference, base_of};
use crate::analysis::liveness::Liveness;
use crate::analysis::mapping::Mapping;
use crate::analysis::memory::{self, loans};
use crate::analysis::nest::{Nest, is_new_in};
use crate::analysis::poly::Poly;
use crate::analysis::section::Range;
use crate::ir::{Builder, Flag, Form, Op, Value, hlfir, hpf};
use crate::passes::build;
use crate::passes::simplify::Loops;
use indexmap::IndexMap;
use std::rc::Rc;

/// Any other variable is private: the ranks' copies differ afterwards, and nothing reads them.
#[derive(Default)]
pub(super) struct Variables {
    pub reductions: Vec<(Value, hpf::Operator)>,
    pub last_values: Vec<LastValue>,
    /// The references to arrays whose elements are sent to all ranks as they were written.
    pub shared: Vec<Use>,
    /// For each such array, what holds its elements.
    pub contents: IndexMap<Value, Value>,
    /// The work arrays that are presumed to be private.
    pub tested: Tested,
}

/// One variable, under one home.
struct Variable<'a> {
    survey: &'a Survey<'a>,
    home: &'a Home,
    root: Value,
    references: &'a [Reference],
    writes: Vec<Op>,
    liveness: Rc<Liveness>,
}

impl Variables {
    pub(super) fn of(survey: &Survey, home: &Home) -> Verdict<Self> {
        let mut variables = Self::default();

        let outer = survey
            .written
            .iter()
            .filter(|&(&root, _)| !is_made_in(root, home.scope));
        let contests = outer
            .filter_map(|(_, references)| reductions::contest_with_companions(survey, references));
        let is_shared_out = |last: &LastValue| {
            let liveness = survey.liveness(last.variables[0]);
            !home.axes.is_empty() && liveness.is_exposed_in(home.scope)
        };
        variables.last_values = contests.filter(is_shared_out).collect();
        for last in &variables.last_values {
            let is_fit = |&root: &Value| {
                whole(survey, root).is_some()
                    && survey.memory.hidden_uses(survey.nest.root, root).is_empty()
            };
            let is_run = |&op: &Op| home.scope.contains(op) && home.reaches(survey, op);
            // A search that meets a NaN is run again, so it must leave nothing else behind.
            let is_scalar = |root: &Value| {
                root.ty().loaded().is_some_and(|ty| ty.is_trivial())
                    || is_made_in(*root, survey.nest.root)
            };
            let can_repeat = || {
                survey.written.keys().all(is_scalar)
                    && !survey.uses.iter().any(|used| used.reference.touch.writes)
            };
            let may_repeat = last
                .contest
                .as_ref()
                .is_some_and(|contest| contest.unordered.is_some());
            if may_repeat && !can_repeat()
                || !last.variables.iter().all(is_fit)
                || !last.writes.iter().all(is_run)
            {
                return Err(carried(last.variables[0]));
            }
        }
        let settled: Vec<_> = variables
            .last_values
            .iter()
            .flat_map(|last| last.variables.clone())
            .collect();
        for (&root, references) in &survey.written {
            if !is_made_in(root, home.scope) && !settled.contains(&root) {
                let writes = references
                    .iter()
                    .filter(|r| r.touch.writes)
                    .map(|r| r.op)
                    .collect();
                let liveness = survey.liveness(root);
                let variable = Variable {
                    survey,
                    home,
                    root,
                    references,
                    writes,
                    liveness,
                };
                variable
                    .settle(&mut variables)
                    .ok_or_else(|| carried(root))?;
            }
        }
        Ok(variables)
    }
}

fn carried(variable: Value) -> String {
    format!(
        "an iteration may use the value of '{}' that an earlier one set",
        memory::name(variable)
    )
}

/// A variable's contiguous storage, as a value that is there before the nest.
fn whole(survey: &Survey, root: Value) -> Option<Value> {
    let variable = contents(survey, root)?;
    let root = name_outside(survey, root)?;
    let is_described = root
        .def_as::<hlfir::Declare>()
        .is_some_and(|op| op.memref().ty().form() == Form::Box);
    (!is_described && !memory::declared_with(root, &[Flag::Pointer])).then_some(variable)
}

/// The one variable outside the nest through which it reaches a root: the root, or a dummy.
fn name_outside(survey: &Survey, root: Value) -> Option<Value> {
    let name = |reference: &Reference| {
        let mut steps = std::iter::successors(reference.address.def(), |&op| {
            memory::derived_from(op)?.def()
        });
        steps
            .find(|&op| op.is(hlfir::Declare) && !survey.nest.root.contains(op))
            .map_or(root, Op::result)
    };
    let mut names = survey.written[&root].iter().map(name);
    names
        .next()
        .filter(|&first| names.all(|other| other == first))
}

fn contents(survey: &Survey, root: Value) -> Option<Value> {
    let is_reshaped = survey.reshapes(root);
    let references = &survey.written[&root];
    let root = name_outside(survey, root)?;
    let (nest, ty) = (&survey.nest, root.ty().element());
    if root.is_defined_in(nest.root)
        || is_reshaped
        // An address means nothing on another rank.
        || ty.holds_addresses() || loans::holds_c_address(ty) || memory::declared_with(root, &[Flag::CrayPointer])
        || ty.bytes(nest.root.module()).is_none()
        || memory::declared_with(root, &[Flag::Optional])
        || memory::is_assumed_size(root)
    {
        return None;
    }
    let is_indirect = root.ty().loaded().is_some_and(|ty| ty.form() == Form::Box);
    // The nest must leave the descriptor alone.
    let names_descriptor =
        |reference: &Reference| reference.address.ty().loaded() == root.ty().loaded();
    match is_indirect {
        true if references.iter().any(names_descriptor) => None,
        true => Some(Builder::before(nest.root).load(root)),
        false => Some(root),
    }
}

impl Variable<'_> {
    fn settle(&self, variables: &mut Variables) -> Option<()> {
        let (survey, nest) = (self.survey, &self.survey.nest);
        let is_hidden = !survey.memory.hidden_uses(nest.root, self.root).is_empty();
        let is_foreign = self.root.is_defined_in(nest.root) && !is_made_in(self.root, nest.root);
        if is_foreign || (is_hidden && survey.memory.is_aliased(self.root)) {
            return None;
        }
        let holds_all = |op: Op| {
            self.references
                .iter()
                .all(|reference| op.contains(reference.op))
        };
        let mut loops = nest.levels.iter().map(|level| level.op);
        let new_in = loops.rfind(|&op| is_new_in(op, self.root) && holds_all(op));
        let is_live = new_in.is_none()
            && !self.root.is_defined_in(nest.root)
            && self.liveness.is_read_after(nest.root, None);
        let axes: Vec<_> = (self.home.axes.keys().copied())
            .filter(|&number| {
                self.writes
                    .iter()
                    .any(|&op| nest.levels[number].op.contains(op))
            })
            .collect();
        let is_private_in = |&number: &usize| {
            let op = nest.levels[number].op;
            new_in.is_some_and(|inner| op.contains(inner))
                || !(self.liveness.is_exposed_in(op)
                    || self.liveness.is_read_after(op, Some(nest.root)))
        };
        let is_reshaped = survey.reshapes(self.root);
        let holds_in_all = |test: fn(&Nest, &[Reference], usize) -> bool| {
            !axes.is_empty()
                && !is_reshaped
                && axes.iter().all(|&axis| test(nest, self.references, axis))
        };
        let is_covered = !is_hidden && self.root.ty().rank() > 0 && holds_in_all(is_covered);
        let is_refilled =
            !is_reshaped && self.is_refilled(&axes) || is_covered && holds_in_all(sets_alike);
        let is_private = axes.iter().all(is_private_in) || is_refilled || is_covered;
        if is_private && !is_live || is_covered && self.liveness.is_only_read_in(nest.root) {
            return Some(());
        }
        if !self.writes.iter().all(|&op| self.home.reaches(survey, op)) {
            return None;
        }
        let is_inside = holds_all(self.home.scope) && !is_hidden;
        let is_apart = |r: &Reference| r.element.is_some() && self.home.keeps_together(r, r, 0);
        let is_set_whole = self
            .writes
            .iter()
            .all(|&op| self.liveness.is_overwritten_by(op));
        if is_private && (is_set_whole || is_refilled) {
            return self.keep_last(variables);
        }
        if is_inside
            && !self.references.iter().all(is_apart)
            && let Some(operator) = reductions::operator(survey, self.references)
        {
            let variable = self.part(whole(survey, self.root)?);
            variables.reductions.push((variable, operator));
            return Some(());
        }
        if is_inside && !axes.is_empty() && self.presume_private(variables, is_live).is_some() {
            return Some(());
        }
        let are_writes_inside = self.writes.iter().all(|&op| self.home.scope.contains(op));
        let shared = (are_writes_inside && !is_hidden)
            .then(|| self.share(variables))
            .flatten();
        shared.or_else(|| self.keep_last(variables).filter(|_| axes.is_empty()))
    }

    /// Leaves it to a test at run time. All iterations then set the same elements.
    fn presume_private(&self, variables: &mut Variables, is_live: bool) -> Option<()> {
        let (survey, scope) = (self.survey, self.home.scope);
        (survey.is_speculative
            && self.root.ty().rank() > 0
            && seems_covered(&survey.nest, self.references, survey.nest.number(scope)))
        .then_some(())?;
        let own = Tested::from([(self.root, whole(survey, self.root)?)]);
        rehearsal::can_test(survey, self.home, &own).then_some(())?;
        if is_live {
            variables.last_values.push(LastValue {
                variables: vec![own[0]],
                writes: vec![scope.body().terminator()?],
                contest: None,
            });
        }
        variables.tested.extend(own);
        Some(())
    }

    /// The contiguous part of an array that holds all references, where their last subscripts are
    /// the same throughout the nest, as in `history(step)`.
    fn part(&self, array: Value) -> Value {
        let (nest, first) = (&self.survey.nest, &self.references[0]);
        let is_named = |r: &Reference| {
            r.element
                .is_some_and(|op| Some(base_of(op)) == name_outside(self.survey, self.root))
        };
        let is_fixed = |&(at, own): &(usize, &Poly)| {
            nest.is_fixed(own) && self.references.iter().all(|r| r.subscripts[at] == *own)
        };
        if !self.references.iter().all(is_named) {
            return array;
        }
        let subscripts = first.subscripts.iter().enumerate().rev();
        let Some((kept, _)) = subscripts.take_while(is_fixed).last() else {
            return array;
        };
        let (b, known) = (Builder::before(nest.root), Loops::around(nest.root));
        let mut bounds = build::bounds(b, array);
        let (mut positions, mut count) = (vec![Poly::from(1); kept], Poly::from(1));
        // If the nest never reaches them, the subscripts may be out of bounds. The part is then empty.
        for (range, own) in bounds.drain(kept..).zip(&first.subscripts[kept..]) {
            let rooms = [own - &range.lower, range.upper - own];
            positions.push(&rooms[0] + 1);
            for room in rooms.iter().filter(|room| !known.is_never_negative(room)) {
                count = count.minimum(room + 1);
            }
        }
        bounds.push(Range::new(1, count));
        let start = b.address(build::element_at(b, array, &positions));
        let ty = array.ty().element().sequence(&vec![None; bounds.len()]);
        b.declare(
            b.convert(start, ty.reference()),
            ".tmp.ccopt",
            &build::extents(b, &bounds),
            None,
        )
    }

    /// Whether this is a work array of INDEPENDENT loops that does not say NEW.
    fn is_refilled(&self, axes: &[usize]) -> bool {
        let nest = &self.survey.nest;
        let is_work_array_of = |&number: &usize| {
            let op = nest.levels[number].op;
            let mut writes = self
                .references
                .iter()
                .filter(|reference| reference.touch.writes);
            op.has(hpf::INDEPENDENT)
                && self
                    .references
                    .iter()
                    .all(|reference| op.contains(reference.op))
                && writes.all(|write| write.ignores(nest, number))
        };
        let starts_with_write = self
            .references
            .first()
            .is_some_and(|first| !first.touch.reads && first.is_certain(nest));
        self.root.ty().rank() > 0
            && !axes.is_empty()
            && starts_with_write
            && axes.iter().all(is_work_array_of)
    }

    fn keep_last(&self, variables: &mut Variables) -> Option<()> {
        variables.last_values.push(LastValue {
            variables: vec![whole(self.survey, self.root)?],
            writes: self.writes.clone(),
            contest: None,
        });
        Some(())
    }

    fn share(&self, variables: &mut Variables) -> Option<()> {
        let is_plain = |reference: &Reference| {
            reference.element.is_some_and(|op| {
                Some(base_of(op)) == name_outside(self.survey, self.root)
                    && self.survey.nest.root.contains(op)
            })
        };
        let variable =
            contents(self.survey, self.root).filter(|_| self.references.iter().all(is_plain))?;
        let layout = Rc::new(Mapping {
            name: memory::name(self.root),
            bounds: build::bounds(Builder::before(self.survey.nest.root), variable),
            axes: Vec::new(),
            is_opaque: false,
        });
        let uses = self
            .references
            .iter()
            .map(|r| Use::new(self.root, layout.clone(), r.clone()));
        variables.shared.extend(uses.flatten());
        variables.contents.insert(self.root, variable);
        Some(())
    }
}
