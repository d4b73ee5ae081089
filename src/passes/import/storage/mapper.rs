//! Applies the directives of the program in order, and gives mapped variables their storage.

use super::placement::{Placement, Recipe, Rule};
use super::scope::{self, Names};
use super::shapes::Assignment;
use super::slots::Slots;
use super::statics::Statics;
use crate::analysis::liveness::Liveness;
use crate::analysis::mapping::ANY_RANKS;
use crate::analysis::memory::{self, Memory};
use crate::analysis::poly::Poly;
use crate::analysis::section::Range;
use crate::ir::{Builder, Flag, Form, Is, Op, Result, Value, fir, func, hlfir, hpf};
use crate::passes::import::setbacks::Setbacks;
use crate::passes::import::storage::placement::{self, Key};
use crate::passes::import::{mapped, variables};
use crate::passes::{build, directives};

use indexmap::IndexMap;
use std::collections::HashMap;
use std::rc::Rc;

pub(super) fn is_own(declare: hlfir::Declare) -> bool {
    declare.has(hpf::OWN)
        || !declare.has(hpf::DUMMY) && memory::root(declare.result()) == declare.result()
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
    pub declare: Option<hlfir::Declare>,
    pub history: Vec<Placed>,
    /// What ALLOCATE does.
    pub recipe: Option<Recipe>,
    /// Where its life ends, if it belongs to a copy of a procedure.
    pub end: Option<Op>,
}

/// What the directives of one function leave for its statements.
#[derive(Default)]
pub(super) struct Found {
    /// The array of each declaration that has one for life.
    pub arrays: IndexMap<hlfir::Declare, Value>,
    pub slots: Slots,
    /// The dummy that each of some variables is a copy of.
    pub dummies: HashMap<hlfir::Declare, hlfir::Declare>,
    /// The assignments that may allocate.
    pub assignments: Vec<Assignment>,
    /// The tests of whether an ALLOCATE with STAT finds its array allocated.
    pub guards: Vec<fir::If>,
}

pub(super) struct Mapper<'a> {
    pub setbacks: &'a mut Setbacks,
    pub statics: Statics,
    pub entities: IndexMap<Key, Entity>,
    pub found: Found,
    ranks: u32,
    processors: Names<Vec<Poly>>,
    templates: Names<Key>,
    /// Where the variables of each `hpf.instance` end.
    ends: HashMap<i64, Op>,
}

impl<'a> Mapper<'a> {
    pub(super) fn new(module: Op, ranks: u32, setbacks: &'a mut Setbacks) -> Self {
        let ends = module.all::<fir::Undefined>();
        Self {
            setbacks,
            ends: ends
                .filter_map(|end| Some((end.get(hpf::INSTANCE)?, *end)))
                .collect(),
            statics: Statics::default(),
            entities: IndexMap::new(),
            found: Found::default(),
            ranks,
            processors: Names::default(),
            templates: Names::default(),
        }
    }

    fn end_of(&self, declare: hlfir::Declare) -> Option<Op> {
        self.ends.get(&declare.get(hpf::INSTANCE)?).copied()
    }

    /// Applies and erases the directives of a function.
    pub(super) fn apply_all(&mut self, function: Op) -> Result<Found> {
        for op in function.walk() {
            match op.cast() {
                Some(directive) => self.apply(directive)?,
                None if !op.is_erased() => self.follow_allocation(op),
                None => {}
            }
        }
        (function.all::<hpf::Directive>()).for_each(|op| directives::erase(*op));
        Ok(std::mem::take(&mut self.found))
    }

    fn apply(&mut self, directive: hpf::Directive) -> Result<()> {
        let at = *directive;
        // In a copy of a procedure, a pointer or allocatable dummy may be a component, or NULL().
        let mut variables = directive.variable().into_iter().chain(directive.target());
        if variables.any(|variable| directives::whole_variable(variable).is_none()) {
            return Ok(());
        }
        match directive.view() {
            Is::HpfDirectiveProcessors(op) => {
                let ranks = Some(self.ranks).filter(|&ranks| ranks != ANY_RANKS);
                self.processors
                    .declare(at, op.name(), scope::processor_extents(op, ranks)?);
            }
            Is::HpfDirectiveTemplate(op) => {
                let (key, name) = (Key::Local(at), op.name());
                let placement = Placement::replicated(name, at.location(), op.bounds().read());
                self.templates.declare(at, name, key);
                self.entity(key, name, None);
                self.record(key, at, placement.into(), key);
            }
            Is::HpfDirectiveShadow(op) => {
                let width = |width: &Poly| width.constant().unwrap_or(0).max(0);
                let widths: Vec<_> = op.widths().read().iter().map(width).collect();
                let declare = directive.declaration(op.variable())?;
                self.statics.set_shadow(declare, &widths);
                let allocation = self
                    .found
                    .arrays
                    .get(&declare)
                    .and_then(|array| array.def());
                allocation.inspect(|op| op.set(hpf::Allocate::HALO, &widths));
            }
            _ if directive.maps() => self.map(directive)?,
            _ => {}
        }
        Ok(())
    }

    /// Applies a DISTRIBUTE or ALIGN, or their executable forms.
    fn map(&mut self, directive: hpf::Directive) -> Result<()> {
        let (at, is_executable) = (*directive, directive.executable());
        let key = self.key(directive, directive.name(), directive.variable())?;
        let Entity { declare, .. } = self.entities[&key];
        let rank = self.rank(key);
        let recipe = match directive.view() {
            Is::HpfDirectiveAlign(op) => {
                let target = self.key(directive, Some(op.target_name()), op.target())?;
                placement::alignment(op, target, self.rank(target))?
            }
            _ => {
                let onto = directive.onto().map(|name| self.processors.find(at, name));
                placement::distribution(directive.to(), rank, onto.transpose()?, self.ranks)?
            }
        };
        // An array that stays on every rank is still a template for those that are aligned with it.
        let is_template = declare.is_none_or(mapped::is_replicated);
        if rank == 0
            || declare.is_some_and(|op| !is_template && !mapped::maps(op) || !self.can_map(op))
        {
            return Ok(());
        }
        if !is_executable && declare.is_some_and(|declare| declare.result().ty().is_descriptor()) {
            self.entities[&key].recipe.get_or_insert(recipe);
            return Ok(());
        }
        let bounds = self.current(key, at).placement.bounds.clone();
        let (placement, root) = self.place(key, at, &recipe, bounds);
        if !placement.is_available_at(at) {
            return Ok(());
        }
        // Its faults are found as its mapping is checked, whether or not anything uses it.
        placement.build(Builder::before(at));
        if is_executable {
            self.remap(key, at, placement, root);
            return Ok(());
        }
        self.record(key, at, placement.clone(), root);
        match (key, declare.filter(|_| !is_template)) {
            (_, None) => {}
            (Key::Static(_), Some(declare)) if !placement.is_constant() => {
                let reason = "it is static, and its mapping is not constant; make it allocatable";
                self.setbacks.replicate(declare, at.error(reason));
            }
            (Key::Static(_), Some(declare)) => {
                self.statics
                    .add(declare, &placement, mapped::remaps(declare))
            }
            (_, Some(declare)) if is_own(declare) => self.allocate(at, declare, &placement),
            (_, Some(dummy)) => self.copy_dummy(at, dummy, &placement),
        }
        Ok(())
    }

    /// A dummy that is absent, or of assumed size or length, has no shape or no type to map.
    fn can_map(&self, declare: hlfir::Declare) -> bool {
        let variable = declare.result();
        let is_passed = !declare.has_flag(Flag::Optional) || mapped::reaches(declare.memref());
        // Old programs write `x(1)` for `x(*)`.
        let ends_with_one = !is_own(declare)
            && declare.memref().ty().form() == Form::Reference
            && variable.ty().extents().last() == Some(&Some(1));
        is_passed
            && !ends_with_one
            && !memory::is_assumed_size(variable)
            && !matches!(variable.ty().element().as_character(), Some((_, None)))
    }

    fn rank(&self, key: Key) -> usize {
        let Entity {
            declare, history, ..
        } = &self.entities[&key];
        declare.map_or_else(
            || history[0].placement.bounds.len(),
            |op| op.result().ty().rank(),
        )
    }

    fn key(
        &mut self,
        directive: hpf::Directive,
        name: Option<&str>,
        variable: Option<Value>,
    ) -> Result<Key> {
        let name = name.unwrap_or_default();
        let Some(variable) = variable else {
            return self.templates.find(*directive, name).copied();
        };
        let declare = directive.declaration(variable)?;
        self.entity(Key::of(declare), name, Some(declare));
        Ok(Key::of(declare))
    }

    pub(super) fn entity(&mut self, key: Key, name: &str, declare: Option<hlfir::Declare>) {
        let end = declare.and_then(|op| self.end_of(op));
        let new = || Entity {
            name: name.to_owned(),
            declare,
            history: Vec::new(),
            recipe: None,
            end,
        };
        let entity = self.entities.entry(key).or_insert_with(new);
        // A component has one entity for all objects.
        if !declare.is_some_and(|op| op.has(hpf::COMPONENT)) {
            entity.declare = declare;
        }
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
        let function = at.function();
        let holds = |since: Op| since.function() == function && since.result().dominates(at);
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
            .filter(|_| mapped::is_replicated(declare))
        {
            let (placement, root) = self.place(key, at, recipe, placement.bounds);
            return Placed {
                since: None,
                placement,
                root,
            };
        }
        if mapped::reaches(variable) && (is_allocatable || !is_own(declare))
            || mapped::is_given(variable)
        {
            placement.rule = Rule::Beside(variable);
        }
        Placed {
            since: None,
            placement: placement.into(),
            root: placed.map_or(key, |placed| placed.root),
        }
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
    fn allocate(&mut self, at: Op, declare: hlfir::Declare, placement: &Placement) {
        let is_changing = mapped::remaps(declare);
        if placement.is_replicated() && !is_changing {
            return;
        }
        let b = Builder::before(at);
        let array = placement.allocate(b, declare);
        array.def().inspect(|op| op.mark(hpf::Allocate::ZEROED));
        let ends = match self.end_of(declare) {
            Some(end) => vec![end],
            None => declare
                .function()
                .into_iter()
                .flat_map(Op::all::<func::Return>)
                .map(Op::from)
                .collect(),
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
        variables::initialise_at(at, declare);
    }

    /// Gives a dummy an array of its own, with the mapping that it asks for.
    fn copy_dummy(&mut self, at: Op, dummy: hlfir::Declare, placement: &Rc<Placement>) {
        let (Some(end), Some(function)) = (self.end_of(dummy), at.function()) else {
            return;
        };
        let is_changing = mapped::remaps(dummy);
        if placement.is_replicated() && !is_changing {
            return;
        }
        let (memory, actual) = (Memory::default(), memory::root(dummy.result()));
        let is_located =
            |(op, address): (Op, Value)| op.is(fir::Convert) && memory::escapes_by(op, address);
        // The procedure may also reach such an actual by another name, which a copy would not follow.
        if dummy.has_flag(Flag::Target) && memory.is_aliased(actual) && actual != dummy.result()
            || memory::terminal_uses(actual).into_iter().any(is_located) && !mapped::reaches(actual)
        {
            if !mapped::reaches(dummy.memref()) {
                let reason = "a pointer may reach its actual; map the actual instead";
                self.setbacks.replicate(dummy, at.error(reason));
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
        let is_needed = Liveness::new(&memory, dummy.result(), function).is_read_or_kept(at, end);
        let copy = Builder::after(dummy).copy(dummy);
        std::iter::zip(dummy.results(), copy.results())
            .for_each(|(old, new)| old.replace_with(new));
        dummy.mark(hpf::PLAIN);
        copy.mark(hpf::OWN);

        let b = Builder::before(at);
        let array = placement.allocate(b, copy);
        if is_changing {
            self.found.slots.set(b, copy, array);
        }
        if is_needed {
            b.assign(dummy.result(), copy.result()).mark(hpf::PASSES);
        }
        variables::initialise_at(at, copy);
        let b = Builder::before(end).located(at.location());
        if is_set && !dummy.has_flag(Flag::IntentIn) {
            b.assign(copy.result(), dummy.result()).mark(hpf::PASSES);
        }
        build::free(b, copy.result());
        if !is_changing {
            self.found.arrays.insert(copy, array);
            self.found.dummies.insert(copy, dummy);
        }
        if let Some(mut entity) = self.entities.shift_remove(&Key::Local(*dummy)) {
            entity.declare = Some(copy);
            let own = entity
                .history
                .iter_mut()
                .filter(|placed| placed.root == Key::Local(*dummy));
            own.for_each(|placed| placed.root = Key::Local(*copy));
            self.entities.insert(Key::Local(*copy), entity);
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
            || mapped::is_replicated(*declare)
            || declare.has_flag(Flag::Allocatable)
        {
            return key;
        }
        let (declare, start) = (*declare, declare.next().unwrap_or(at));
        let bounds = build::bounds(Builder::before(start), declare.result());
        let mut placement = Placement::replicated(name, at.location(), bounds);
        if !is_own(declare) {
            let actual = Builder::before(start).copy(declare);
            actual.mark(hpf::PLAIN);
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
