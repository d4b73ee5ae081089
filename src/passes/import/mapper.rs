//! Applies the directives of the program in order, and gives mapped variables their storage.

use super::census::{Census, PLAIN};
use super::decisions::Decisions;
use super::markers::Directive;
use super::placement::{Placement, Recipe, Rule};
use super::procedures::Expansion;
use super::reallocation::Assignment;
use super::scope::{self, Names};
use super::slots::Slots;
use super::splice::DUMMY;
use super::statics::{Statics, Storage, storage};
use super::{independent, on_home, variables};
use crate::analysis::concrete::ANY_RANKS;
use crate::analysis::liveness::Liveness;
use crate::analysis::memory::{self, Memory};
use crate::analysis::poly::Poly;
use crate::analysis::section::Range;
use crate::ir::{Attr, Builder, Flag, Form, Op, Result, Value};
use crate::passes::build;
use ccopt_directives::{Marker, Object};
use indexmap::IndexMap;
use std::collections::HashMap;
use std::rc::Rc;

/// An array or template.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Key {
    /// A declaration, or the marker of a template.
    Local(Op),
    Static(Storage),
}

impl Key {
    pub(super) fn of(declare: Op) -> Self {
        storage(declare).map_or(Self::Local(declare), Self::Static)
    }
}

pub(super) fn is_own(declare: Op) -> bool {
    declare.has(memory::OWN_ATTRIBUTE)
        || !declare.has(DUMMY) && memory::root(declare.result()) == declare.result()
}

/// A mapping that something has been given.
#[derive(Clone)]
pub(super) struct Placed {
    /// The op from which it holds. `None` for one that holds from the start.
    pub since: Option<Op>,
    pub placement: Rc<Placement>,
    /// What it is ultimately aligned with.
    pub root: Key,
}

pub(super) struct Entity {
    pub name: String,
    /// `None` for a template.
    pub declare: Option<Op>,
    pub history: Vec<Placed>,
    /// What ALLOCATE does.
    pub recipe: Option<Recipe>,
    /// Where its life ends, if it belongs to a copy of a procedure.
    pub end: Option<Op>,
}

/// A dummy that works on a copy of its actual, unless both turn out to be mapped alike.
pub(super) struct DummyCopy {
    pub dummy: Op,
    pub copy: Op,
    /// The ops that fill, return and free the copy.
    pub steps: Vec<Op>,
}

/// What the directives of one function leave for its statements.
#[derive(Default)]
pub(super) struct Found {
    /// The array of each declaration that has one for life.
    pub arrays: IndexMap<Op, Value>,
    pub slots: Slots,
    /// By the `hpf.allocate` of the copy.
    pub copies: HashMap<Op, DummyCopy>,
    /// The assignments that may allocate.
    pub assignments: Vec<Assignment>,
    /// The tests of whether an ALLOCATE with STAT finds its array allocated.
    pub guards: Vec<Op>,
}

pub(super) struct Mapper<'a> {
    pub census: &'a Census,
    pub expansion: &'a Expansion,
    pub decisions: &'a mut Decisions,
    pub statics: Statics,
    pub entities: IndexMap<Key, Entity>,
    pub found: Found,
    ranks: u32,
    processors: Names<Vec<Poly>>,
    templates: Names<Key>,
}

impl<'a> Mapper<'a> {
    pub(super) fn new(
        census: &'a Census,
        expansion: &'a Expansion,
        ranks: u32,
        decisions: &'a mut Decisions,
    ) -> Self {
        Self {
            census,
            decisions,
            expansion,
            statics: Statics::default(),
            entities: IndexMap::new(),
            found: Found::default(),
            ranks,
            processors: Names::default(),
            templates: Names::default(),
        }
    }

    /// Applies and erases the markers of a function.
    pub(super) fn apply_all(&mut self, function: Op) -> Result<Found> {
        let mut directives = Vec::new();
        for op in function.walk() {
            match Directive::read(op)? {
                Some(directive) => {
                    self.apply(&directive)?;
                    directives.push(directive);
                }
                None if !op.is_erased() => self.follow_allocation(op),
                None => {}
            }
        }
        directives.into_iter().for_each(Directive::erase);
        Ok(std::mem::take(&mut self.found))
    }

    fn apply(&mut self, directive: &Directive) -> Result<()> {
        let call = directive.call;
        // In a copy of a procedure, a pointer or allocatable dummy may be a component, or NULL().
        for variable in directive.arrays() {
            if directive.whole_variable(variable)?.is_none() {
                return Ok(());
            }
        }
        match &directive.marker {
            Marker::Processors { name, bounds } => {
                let ranks = Some(self.ranks).filter(|&ranks| ranks != ANY_RANKS);
                let extents = scope::processor_extents(directive, name, bounds, ranks)?;
                self.processors.declare(call, name, extents);
            }
            Marker::Template { name, bounds } => {
                let placement =
                    Placement::replicated(name, call.location(), directive.ranges(bounds)?);
                self.templates.declare(call, name, Key::Local(call));
                self.entity(Key::Local(call), name, None);
                self.record(Key::Local(call), call, placement.into(), Key::Local(call));
            }
            Marker::Independent {
                loops,
                new,
                reduction,
                ..
            } => {
                independent::mark(directive, *loops, [new, reduction], &|array| {
                    self.census.reaches(array)
                })?;
            }
            Marker::OnHome { element } => on_home::mark(directive, *element, self.census)?,
            Marker::Shadow {
                object: Object::Array { variable, .. },
                widths,
            } => {
                let width = |&arg| Ok(directive.integer(arg)?.constant().unwrap_or(0).max(0));
                let widths = widths.iter().flat_map(|(low, high)| [low, high]).map(width);
                let widths: Vec<_> = widths.collect::<Result<_>>()?;
                let declare = directive.variable(*variable)?;
                self.statics.set_shadow(declare, &widths);
                let allocation = self
                    .found
                    .arrays
                    .get(&declare)
                    .and_then(|array| array.def());
                allocation.inspect(|op| op.set_attr("halo", Attr::i64s(&widths)));
            }
            _ => self.map(directive)?,
        }
        Ok(())
    }

    /// Applies a DISTRIBUTE or ALIGN, or their executable forms.
    fn map(&mut self, directive: &Directive) -> Result<()> {
        let Some((object, is_executable)) = directive.subject() else {
            return Ok(());
        };
        let (call, key) = (directive.call, self.key(directive, object)?);
        let Entity { name, declare, .. } = &self.entities[&key];
        let (name, declare) = (name.clone(), *declare);
        let rank = match declare {
            Some(declare) => declare.result().ty().rank(),
            None => self.entities[&key].history[0].placement.bounds.len(),
        };
        let recipe = self.recipe(directive, (&name, rank))?;
        // An array that stays on every rank is still a template for those that are aligned with it.
        let is_template = declare.is_none_or(|op| self.census.is_replicated(op));
        if rank == 0
            || declare.is_some_and(|op| !is_template && !self.census.maps(op) || !self.can_map(op))
        {
            return Ok(());
        }
        if !is_executable && declare.is_some_and(|declare| declare.result().ty().is_descriptor()) {
            self.entities[&key].recipe.get_or_insert(recipe);
            return Ok(());
        }
        let bounds = self.current(key, call).placement.bounds.clone();
        let (placement, root) = self.place(key, call, &recipe, bounds);
        if !placement.is_available_at(call) {
            return Ok(());
        }
        // Its faults are found as its mapping is checked, whether or not anything uses it.
        placement.build(Builder::before(call));
        if is_executable {
            self.remap(key, call, placement, root);
            return Ok(());
        }
        self.record(key, call, placement.clone(), root);
        match (key, declare.filter(|_| !is_template)) {
            (_, None) => {}
            (Key::Static(_), Some(declare)) if !placement.is_constant() => {
                let reason = "it is static, and its mapping is not constant; make it allocatable";
                self.decisions.replicate(declare, call.error(reason));
            }
            (Key::Static(_), Some(declare)) => {
                self.statics
                    .add(declare, &placement, self.census.remaps(declare))
            }
            (_, Some(declare)) if is_own(declare) => self.allocate(call, declare, &placement),
            (_, Some(dummy)) => self.copy_dummy(call, dummy, &placement),
        }
        Ok(())
    }

    /// A dummy that is absent, or of assumed size or length, has no shape or no type to map.
    fn can_map(&self, declare: Op) -> bool {
        let variable = declare.result();
        let is_passed =
            !declare.has_flag(Flag::Optional) || self.census.reaches(declare.operand(0));
        // Old programs write `x(1)` for `x(*)`.
        let ends_with_one = !is_own(declare)
            && declare.operand(0).ty().form() == Form::Reference
            && variable.ty().extents().last() == Some(&Some(1));
        is_passed
            && !ends_with_one
            && !memory::is_assumed_size(variable)
            && !matches!(variable.ty().element().as_character(), Some((_, None)))
    }

    fn recipe(&mut self, directive: &Directive, subject: (&str, usize)) -> Result<Recipe> {
        match &directive.marker {
            Marker::Align {
                sources,
                target,
                subscripts,
                ..
            } => {
                let target = self.key(directive, target)?;
                let Entity {
                    name,
                    declare,
                    history,
                    ..
                } = &self.entities[&target];
                let rank = declare.map_or_else(
                    || history[0].placement.bounds.len(),
                    |op| op.result().ty().rank(),
                );
                directive.alignment(
                    subject,
                    sources.as_deref(),
                    (target, name, rank),
                    subscripts.as_deref(),
                )
            }
            Marker::Distribute {
                formats,
                onto: Some(onto),
                ..
            } => {
                let extents = self.processors.find(directive.call, onto)?;
                directive.distribution(
                    subject,
                    formats.as_deref(),
                    Some((onto, extents)),
                    self.ranks,
                )
            }
            Marker::Distribute { formats, .. } => {
                directive.distribution(subject, formats.as_deref(), None, self.ranks)
            }
            _ => unreachable!("only these have a subject"),
        }
    }

    fn key(&mut self, directive: &Directive, object: &Object) -> Result<Key> {
        match object {
            Object::Template(name) => self.templates.find(directive.call, name).copied(),
            Object::Array { name, variable } => {
                let declare = directive.variable(*variable)?;
                self.entity(Key::of(declare), name, Some(declare));
                Ok(Key::of(declare))
            }
        }
    }

    pub(super) fn entity(&mut self, key: Key, name: &str, declare: Option<Op>) {
        let new = || Entity {
            name: name.to_owned(),
            declare,
            history: Vec::new(),
            recipe: None,
            end: declare.and_then(|op| self.expansion.ends.get(&op).copied()),
        };
        self.entities.entry(key).or_insert_with(new).declare = declare;
    }

    pub(super) fn record(&mut self, key: Key, at: Op, placement: Rc<Placement>, root: Key) {
        let is_first = self.entities[&key]
            .history
            .iter()
            .all(|placed| placed.placement.is_replicated());
        let since =
            (!(is_first && placement.is_constant() && self.entities[&key].recipe.is_none()))
                .then(|| Builder::before(at).anchor());
        self.entities[&key].history.push(Placed {
            since,
            placement,
            root,
        });
    }

    /// The last mapping that something is sure to have been given when `at` runs.
    pub(super) fn placed(&self, key: Key, at: Op) -> Option<&Placed> {
        let function = at.enclosing("func.func");
        let holds =
            |since: Op| since.enclosing("func.func") == function && since.result().dominates(at);
        self.entities[&key]
            .history
            .iter()
            .rfind(|placed| placed.since.is_none_or(holds))
    }

    /// Where something is when `at` runs.
    pub(super) fn current(&self, key: Key, at: Op) -> Placed {
        let Entity {
            name,
            declare,
            history,
            ..
        } = &self.entities[&key];
        let is_allocatable =
            declare.is_some_and(|op| op.has_flag(Flag::Allocatable) || op.has_flag(Flag::Pointer));
        let placed = self.placed(key, at);
        let (Some(declare), None) = (*declare, placed.filter(|_| !is_allocatable)) else {
            return placed.unwrap_or(&history[0]).clone();
        };
        let b = Builder::before(at);
        let variable = variables::contents(b, declare);
        let mut placement = Placement::replicated(name, at.location(), build::bounds(b, variable));
        if let Some(recipe) = self.entities[&key]
            .recipe
            .as_ref()
            .filter(|_| self.census.is_replicated(declare))
        {
            let (placement, root) = self.place(key, at, recipe, placement.bounds);
            return Placed {
                since: None,
                placement,
                root,
            };
        }
        if self.census.reaches(variable) && (is_allocatable || !is_own(declare))
            || self.is_given(variable)
        {
            placement.rule = Rule::Beside(variable);
        }
        Placed {
            since: None,
            placement: placement.into(),
            root: placed.map_or(key, |placed| placed.root),
        }
    }

    fn is_given(&self, variable: Value) -> bool {
        memory::root(variable)
            .def()
            .is_some_and(|op| self.expansion.given.contains_key(&op))
    }

    /// Follows a recipe. Also returns what the result is ultimately aligned with.
    pub(super) fn place(
        &self,
        key: Key,
        at: Op,
        recipe: &Recipe,
        bounds: Vec<Range>,
    ) -> (Rc<Placement>, Key) {
        let target = recipe.target().map(|target| self.current(target, at));
        let root = target.as_ref().map_or(key, |placed| placed.root);
        let rule = recipe.rule(&bounds, target.map(|placed| placed.placement));
        let name = self.entities[&key].name.clone();
        (
            Placement {
                name,
                location: at.location(),
                bounds,
                rule,
            }
            .into(),
            root,
        )
    }

    /// Allocates a variable of a procedure, for as long as it lives.
    fn allocate(&mut self, call: Op, declare: Op, placement: &Placement) {
        let is_changing = self.census.remaps(declare);
        if placement.is_replicated() && !is_changing {
            return;
        }
        let b = Builder::before(call);
        let array = variables::allocate(b, declare, placement);
        array
            .def()
            .inspect(|op| op.set_attr("zeroed", Attr::unit()));
        let ends = match self.expansion.ends.get(&declare) {
            Some(&end) => vec![end],
            None => declare
                .enclosing("func.func")
                .map(|op| op.find("func.return"))
                .unwrap_or_default(),
        };
        for end in ends.into_iter().filter(|&end| array.dominates(end)) {
            build::free(
                Builder::before(end),
                if is_changing { declare.result() } else { array },
            );
        }
        match is_changing {
            true => self.found.slots.set(b, declare, array),
            false => _ = self.found.arrays.insert(declare, array),
        }
        variables::initialise_at(call, declare);
    }

    /// Gives a dummy an array of its own, with the mapping that it asks for.
    fn copy_dummy(&mut self, call: Op, dummy: Op, placement: &Rc<Placement>) {
        let (Some(&end), Some(function)) =
            (self.expansion.ends.get(&dummy), call.enclosing("func.func"))
        else {
            return;
        };
        let is_changing = self.census.remaps(dummy);
        if placement.is_replicated() && !is_changing {
            return;
        }
        let (memory, actual) = (Memory::default(), memory::root(dummy.result()));
        let is_located =
            |(op, address): (Op, Value)| op.is("fir.convert") && memory::escapes_by(op, address);
        // The procedure may also reach such an actual by another name, which a copy would not follow.
        if dummy.has_flag(Flag::Target) && memory.is_aliased(actual) && actual != dummy.result()
            || memory::terminal_uses(actual).into_iter().any(is_located)
                && !self.census.reaches(actual)
        {
            if !self.census.reaches(dummy.operand(0)) {
                let reason = "a pointer may reach its actual; map the actual instead";
                self.decisions.replicate(dummy, call.error(reason));
            }
            return;
        }
        let uses = memory::terminal_uses(dummy.result());
        let is_set = uses.iter().any(|&(op, address)| {
            memory
                .accesses(op)
                .iter()
                .any(|a| a.address == address && a.touch.writes)
        });
        let is_needed = Liveness::new(&memory, dummy.result(), function).is_read_or_kept(call, end);
        let copy = Builder::after(dummy).copy(dummy);
        dummy
            .results()
            .into_iter()
            .zip(copy.results())
            .for_each(|(old, new)| old.replace_with(new));
        dummy.set_attr(PLAIN, Attr::unit());
        copy.set_attr(memory::OWN_ATTRIBUTE, Attr::unit());

        let b = Builder::before(call);
        let array = variables::allocate(b, copy, placement);
        let mut steps = Vec::new();
        if is_changing {
            self.found.slots.set(b, copy, array);
        }
        if is_needed {
            steps.push(b.assign(dummy.result(), copy.result()));
        }
        variables::initialise_at(call, copy);
        let b = Builder::before(end).located(call.location());
        if is_set && !dummy.has_flag(Flag::IntentIn) {
            steps.push(b.assign(copy.result(), dummy.result()));
        }
        steps.push(build::free(b, copy.result()));
        if !is_changing {
            self.found.arrays.insert(copy, array);
            self.found
                .copies
                .extend(array.def().map(|op| (op, DummyCopy { dummy, copy, steps })));
        }
        if let Some(mut entity) = self.entities.shift_remove(&Key::Local(dummy)) {
            entity.declare = Some(copy);
            let own = entity
                .history
                .iter_mut()
                .filter(|placed| placed.root == Key::Local(dummy));
            own.for_each(|placed| placed.root = Key::Local(copy));
            self.entities.insert(Key::Local(copy), entity);
        }
    }

    /// Gives storage to a variable that only executable directives map.
    pub(super) fn ensure_storage(&mut self, key: Key, at: Op) -> Key {
        let Entity {
            name,
            declare: Some(declare),
            history,
            ..
        } = &self.entities[&key]
        else {
            return key;
        };
        if !history.is_empty()
            || self.census.is_replicated(*declare)
            || declare.has_flag(Flag::Allocatable)
        {
            return key;
        }
        let (declare, start) = (*declare, declare.next().unwrap_or(at));
        let bounds = build::bounds(Builder::before(start), declare.result());
        let mut placement = Placement::replicated(name, at.location(), bounds);
        if !is_own(declare) {
            let actual = Builder::before(start).copy(declare);
            actual.set_attr(PLAIN, Attr::unit());
            placement.rule = Rule::Beside(actual.result());
        }
        let placement = Rc::new(placement);
        self.record(key, start, placement.clone(), key);
        match key {
            Key::Static(_) => self.statics.add(declare, &placement, true),
            _ if is_own(declare) => self.allocate(start, declare, &placement),
            _ => {
                self.copy_dummy(start, declare, &placement);
                return self.entities.last().map_or(key, |(&key, _)| key);
            }
        }
        key
    }
}
