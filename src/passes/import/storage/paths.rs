//! Gives the loads through one path, such as `levels(l)%u` or `levels(l)%n`, one value for as long
//! as nothing changes the path, and takes them out of loops.
//!
//! Addresses and descriptors are numbered, so that two with one number are equal.

use super::speculation::Chain;
use crate::analysis::memory::{self, Memory, calls};
use crate::analysis::poly::Poly;
use crate::ir::{Block, Builder, Dialect, Form, Is, Op, Trait, Type, Value, fir, hlfir, hpf, scf};
use indexmap::{IndexMap, IndexSet};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Value(Value),
    /// A component or an element of what has that number.
    Part(usize, Option<&'static str>, Vec<Poly>),
}

/// Memory that is loaded or written.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place {
    root: Value,
    ty: Type,
    /// The last component on the way.
    name: Option<&'static str>,
}

/// What is at an address.
#[derive(Clone, Copy)]
struct Contents {
    place: Place,
    number: usize,
    /// The integer, or the handle that the descriptor leads to.
    value: Option<Value>,
}

type State = HashMap<usize, Contents>;

/// The writes in an op that may change a path, and the calls.
#[derive(Default)]
struct Changes {
    writes: IndexSet<Place>,
    calls: Vec<Op>,
}

struct Paths<'a> {
    memory: Memory,
    wanted: &'a dyn Fn(fir::Load) -> bool,
    keys: IndexSet<Key>,
    /// The number of each descriptor that has been loaded.
    loaded: HashMap<Value, usize>,
    changes: HashMap<Op, Rc<Changes>>,
    handles: IndexMap<fir::Load, Value>,
}

/// Gives the handle that each `wanted` load of a descriptor leads to. One within an array expression
/// or a FORALL gets none if its path changes there.
pub(super) fn handles(
    function: Op,
    wanted: &dyn Fn(fir::Load) -> bool,
) -> IndexMap<fir::Load, Value> {
    let mut paths = Paths {
        memory: Memory::default(),
        wanted,
        keys: IndexSet::new(),
        loaded: HashMap::new(),
        changes: HashMap::new(),
        handles: IndexMap::new(),
    };
    function
        .blocks()
        .for_each(|block| paths.block(block, State::new()));
    paths.handles
}

impl Place {
    fn of(address: Value) -> Self {
        let mut picks = memory::steps(address).filter_map(Op::cast::<hlfir::Designate>);
        Self {
            root: memory::root(address),
            ty: memory::uncast(address).ty(),
            name: picks.find_map(|op| op.component()),
        }
    }

    fn is_object(self) -> bool {
        self.ty.element().form() == Form::Record || self.ty.has(Trait::Polymorphic)
    }

    fn may_change(self, memory: &Memory, read: Self) -> bool {
        let kind = |own: Self| (own.ty.element(), own.ty.is_descriptor());
        let is_alike =
            kind(self) == kind(read) && self.name.zip(read.name).is_none_or(|(a, b)| a == b);
        (self.is_object() || is_alike) && memory.may_alias(self.root, read.root)
    }
}

impl Paths<'_> {
    fn block(&mut self, block: Block, mut state: State) {
        for op in block.ops().filter(|op| !op.is_erased()) {
            if let Some(load) = op.cast::<fir::Load>() {
                let is_in_construct = op
                    .ancestors()
                    .any(|op| op.dialect() == Dialect::Hlfir && !op.is(hlfir::EvalInMem));
                let make = |_: &Self| {
                    (!is_in_construct).then(|| value_of(Builder::after(load), load.result()))
                };
                self.load(load, &mut state, make);
                continue;
            }
            let changes = self.changes(op);
            let is_once = op.is(fir::If) || op.is(scf::ExecuteRegion) && op.blocks().len() == 1;
            if !is_once {
                state.retain(|_, own| !self.is_changed(&changes, own.place));
            }
            if !is_once && !op.regions().is_empty() {
                self.hoist(op, &changes, &mut state);
            }
            op.blocks()
                .for_each(|inner| self.block(inner, state.clone()));
            if is_once {
                state.retain(|_, own| !self.is_changed(&changes, own.place));
            }
        }
    }

    /// Makes before `scope` the values that it loads and does not change.
    fn hoist(&mut self, scope: Op, changes: &Changes, state: &mut State) {
        let mut steady = HashSet::new();
        for load in scope.all::<fir::Load>() {
            if self.is_followed(load)
                && let Some(chain) = Chain::of(load, scope, &steady)
                && !self.is_changed(changes, Place::of(load.memref()))
            {
                steady.insert(load);
                self.load(load, state, |_| chain.evaluate(&value_of));
            }
        }
    }

    fn is_followed(&self, load: fir::Load) -> bool {
        let (ty, address) = (load.result().ty(), load.memref());
        let is_component = || {
            address
                .def_as::<hlfir::Designate>()
                .is_some_and(|op| op.component().is_some())
        };
        let is_on_way = match ty.form() {
            Form::Box => ty.element().form() == Form::Record,
            _ => ty.integer_bits().is_some() && is_component(),
        };
        (self.wanted)(load) && !self.handles.contains_key(&load)
            || is_on_way && self.memory.is_aliased(memory::root(address))
    }

    fn load(
        &mut self,
        load: fir::Load,
        state: &mut State,
        make: impl FnOnce(&Self) -> Option<Value>,
    ) {
        if !self.is_followed(load) {
            return;
        }
        let address = self.number(load.memref());
        let own = state.entry(address).or_insert_with(|| Contents {
            place: Place::of(load.memref()),
            number: self.keys.insert_full(Key::Value(load.result())).0,
            value: None,
        });
        self.loaded.insert(load.result(), own.number);
        let is_integer = load.result().ty().form() != Form::Box;
        if is_integer || (self.wanted)(load) {
            own.value = own.value.or_else(|| make(self));
            match own.value {
                Some(value) if !is_integer => _ = self.handles.insert(load, value),
                Some(value) if value != load.result() => load.replace_with(&[value]),
                _ => {}
            }
        }
    }

    fn number(&mut self, value: Value) -> usize {
        let key = match value.def().map(Op::view) {
            _ if let Some(&number) = self.loaded.get(&value) => return number,
            Some(Is::HlfirDesignate(op)) if !op.is_triplet().contains(&true) => Key::Part(
                self.number(op.memref()),
                op.component(),
                Poly::each(&op.indices()),
            ),
            // An array may get other bounds.
            Some(
                Is::HlfirDeclare(_)
                | Is::FirConvert(_)
                | Is::FirEmbox(_)
                | Is::FirRebox(_)
                | Is::FirBoxAddr(_),
            ) if value.ty().is_descriptor() || value.ty().rank() == 0 => {
                return self.number(
                    value
                        .def_as::<fir::Derivation>()
                        .expect("it is one")
                        .source(),
                );
            }
            _ => Key::Value(value),
        };
        self.keys.insert_full(key).0
    }

    fn changes(&mut self, op: Op) -> Rc<Changes> {
        if let Some(known) = self.changes.get(&op) {
            return known.clone();
        }
        let mut changes = Changes::default();
        let writes = self
            .memory
            .accesses(op)
            .into_iter()
            .filter(|own| own.touch.writes);
        let matters = |own: &Place| {
            own.ty.is_descriptor()
                || own.is_object()
                || own.ty.element().integer_bits().is_some() && self.memory.is_aliased(own.root)
        };
        changes
            .writes
            .extend(writes.map(|own| Place::of(own.address)).filter(matters));
        let is_entry = calls::entry(op).is_some() && !memory::enters_program(op);
        if memory::runs_code(op) && (!is_entry || self.memory.summary(op).has_side_effects()) {
            changes.calls.push(op);
        }
        for inner in op.blocks().flat_map(Block::ops) {
            let inner = self.changes(inner);
            changes.writes.extend(&inner.writes);
            changes.calls.extend(&inner.calls);
        }
        let changes = Rc::new(changes);
        self.changes
            .extend((!op.regions().is_empty()).then(|| (op, changes.clone())));
        changes
    }

    fn is_changed(&self, changes: &Changes, place: Place) -> bool {
        changes
            .writes
            .iter()
            .any(|write| write.may_change(&self.memory, place))
            || changes
                .calls
                .iter()
                .any(|&call| self.memory.writes_unseen(call, place.root))
    }
}

/// A loaded integer itself, or the handle that a loaded descriptor leads to.
fn value_of(b: Builder, loaded: Value) -> Value {
    if loaded.ty().form() != Form::Box {
        return loaded;
    }
    let word = Type::integer(64);
    b.op::<hpf::Attached>()
        .address(b.convert(b.address(loaded), word))
        .result(word)
}
