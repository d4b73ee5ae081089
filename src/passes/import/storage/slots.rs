//! Variables whose storage is replaced while they live: allocatable and remapped ones.
//!
//! Each keeps the handle of its array in an integer, its *slot*. Once scalars are followed to their
//! values, all uses with one handle get one declaration, which stands for one array. Its mapping
//! is known if every store that reaches them agrees, and is otherwise read at run time.

use super::families::{self, Families};
use super::placement::{self, Key};
use crate::analysis::cfg::Graph;
use crate::analysis::mapping::{Mapping, mapping_of};
use crate::analysis::memory::{self, Memory};
use crate::analysis::symbol::MAIN;
use crate::analysis::variable;
use crate::ir::{Block, Builder, Flag, Op, Type, Use, Value, fir, func, hlfir, hpf, scf};
use crate::passes::build::{self, rebuild};
use crate::passes::import::mapped;
use crate::passes::import::variables;

use indexmap::IndexMap;
use std::collections::{HashMap, HashSet};

#[derive(Default)]
pub(super) struct Slots {
    slots: HashMap<Key, Value>,
    /// Each use of a variable, after an op whose operand is the handle that it then has.
    uses: Vec<(fir::Convert, hlfir::Declare, Use)>,
}

impl Slots {
    pub(super) fn slot(&mut self, b: Builder, declare: hlfir::Declare) -> Value {
        let word = Type::integer(64);
        let entry = b.at_entry();
        let new = || match variable::key(declare) {
            Some(key) => {
                let name = format!("{key}.handle");
                if b.module().lookup(&name).is_none() {
                    build::global_word(b, &name);
                }
                let address = entry.address_of(&name, word.reference());
                entry.declare(address, &name, &[], None)
            }
            None => {
                let (slot, b) = (entry.local(word), Builder::after(declare));
                b.store(b.integer(word, 0), slot);
                slot
            }
        };
        *self.slots.entry(Key::of(declare)).or_insert_with(new)
    }

    /// Makes `array` the storage of a variable from here on.
    pub(super) fn set(&mut self, b: Builder, declare: hlfir::Declare, array: Value) {
        let handle = build::handle(b, array);
        if mapped::is_attached(declare) {
            b.op::<hpf::Attach>()
                .handle(handle)
                .address(address(b, declare))
                .build();
        } else {
            b.store(handle, self.slot(b, declare));
        }
    }

    /// Leaves a variable without storage from here on.
    pub(super) fn clear(&mut self, b: Builder, declare: hlfir::Declare) {
        let slot = self.slot(b, declare);
        b.store(b.integer(Type::integer(64), 0), slot);
    }

    /// The first place, from the start of a function, at which its static slots can be set.
    pub(super) fn after_statics(&self, start: Builder) -> Builder {
        let ops = start.block().ops();
        let is_static = |op: &&Op| op.is(hlfir::Declare) && self.is_slot(op.result());
        let place = ops
            .iter()
            .rfind(is_static)
            .map_or(start, |&op| Builder::after(op));
        Builder::before(place.anchor())
    }

    pub(super) fn has(&self, declare: hlfir::Declare) -> bool {
        self.slots.contains_key(&Key::of(declare))
    }

    pub(super) fn is_slot(&self, root: Value) -> bool {
        self.slots.values().any(|&slot| slot == root)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    /// Loads the handle before each use of a variable.
    pub(super) fn watch(&mut self, declare: hlfir::Declare) {
        let slot = self.slot(Builder::before(declare), declare);
        let mut values = declare.results();
        if declare.has_flag(Flag::Allocatable) {
            let loads = declare
                .result_users()
                .into_iter()
                .filter(|op| op.is(fir::Load));
            let is_status = |(op, _): (Op, Value)| {
                op.is(fir::Freemem)
                    || op.is(fir::Convert)
                    || op
                        .cast::<fir::Store>()
                        .is_some_and(|op| op.memref() == declare.result())
            };
            values = loads
                .map(Op::result)
                .filter(|&value| !memory::terminal_uses(value).into_iter().any(is_status))
                .collect();
        }
        for at in values.into_iter().flat_map(Value::uses) {
            if !memory::is_capture(at.op) {
                let b = Builder::before(at.op);
                let probe = b
                    .op::<fir::Convert>()
                    .value(b.load(slot))
                    .results(&[Type::index()]);
                self.uses.push((probe.build(), declare, at));
            }
        }
    }

    /// Gives each use the declaration of its handle. Returns those, with their arrays.
    pub(super) fn resolve(
        mut self,
        function: Op,
        families: &Families,
    ) -> IndexMap<hlfir::Declare, Value> {
        let memory = Memory::default();
        let (mut epochs, mut arrays) = (HashMap::new(), IndexMap::new());
        let mut bound = HashMap::new();
        // The mapping of an aligned array is known only once that of its target is.
        let targets: HashMap<_, _> = function
            .all::<hpf::Beside>()
            .map(Op::from)
            .zip(0..)
            .collect();
        (self.uses).sort_by_key(|(.., at)| targets.get(&at.op).copied().unwrap_or(usize::MAX));
        for (probe, declare, operand) in self.uses {
            let handle = probe.value();
            probe.erase();
            if operand.op.is_erased() {
                continue;
            }
            let (array, at) = *bound.entry(handle).or_insert_with(|| {
                let made = handle.def().expect("a handle is loaded or made");

                let at = Builder::after(made).anchor();
                (
                    array_of(&memory, families, Builder::before(at), handle, declare),
                    at,
                )
            });
            if operand.op.is(hpf::Beside) {
                operand.op.replace_with(mapping_of(array).as_slice());
                continue;
            }
            let epoch = *epochs
                .entry((handle, declare))
                .or_insert_with(|| declare_again(Builder::before(at), declare, array));
            arrays.insert(epoch, array);
            let old = operand.value();
            let new = match declare.results().iter().position(|&result| result == old) {
                Some(number) => epoch.results()[number],
                None => Builder::before(at).convert(epoch.result(), old.ty()),
            };
            operand.set(new);
        }
        arrays
    }
}

pub(super) fn declare_again(b: Builder, declare: hlfir::Declare, array: Value) -> hlfir::Declare {
    if declare.result().ty().is_descriptor() {
        let layout = Mapping::of_array(array).expect("every array has a mapping");
        let new = variables::stand_in(b, declare.result().ty().element(), &layout.bounds);
        new.set_uniq_name(declare.uniq_name());
        return new;
    }
    match Key::of(declare) {
        Key::Static(_) => rebuild(b, declare.result())
            .def_as()
            .expect("it was just built"),
        Key::Local(_) => b.copy(declare),
    }
}

/// The array that a handle stands for.
fn array_of(
    memory: &Memory,
    families: &Families,
    b: Builder,
    handle: Value,
    declare: hlfir::Declare,
) -> Value {
    if let Some(op) = handle.def_as::<hpf::Handle>() {
        return op.array();
    }
    let variable = declare.result();
    let known = handle
        .def_as::<fir::Load>()
        .and_then(|load| agreed_mapping(memory, b, load));
    if let Some(family) = placement::family(declare).filter(|_| known.is_none()) {
        return families.array(b, handle, declare, &family);
    }
    let mapping = known.unwrap_or_else(|| {
        let variable = match Key::of(declare) {
            Key::Static(_) => variables::loaded(b, rebuild(b, variable)),
            Key::Local(_) => variables::loaded(b, variable),
        };
        let bounds = build::bounds(b, variable);
        build::inherit(b, memory::name(declare.result()), &bounds, handle)
    });
    let ty = variable.ty();
    build::bind(b, handle, mapping, ty.element().mapped(ty.rank()))
}

/// The mapping of every array whose handle a load may give.
fn agreed_mapping(memory: &Memory, b: Builder, load: fir::Load) -> Option<Value> {
    let arrays = Vec::from_iter(arrays_behind(memory, load.result())?.into_iter().flatten());
    let mappings: Vec<_> = arrays
        .iter()
        .map(|&array| mapping_of(array))
        .collect::<Option<_>>()?;
    let layout = Mapping::of(*mappings.first()?)?;
    if !mappings
        .iter()
        .all(|&other| Mapping::of(other).as_ref() == Some(&layout))
    {
        return None;
    }
    match arrays.iter().position(|array| array.dominates(load)) {
        Some(position) => Some(mappings[position]),
        None => families::again(b, mappings[0], false),
    }
}

/// The arrays that a handle may stand for, with `None` if it may stand for none.
pub(super) fn arrays_behind(memory: &Memory, handle: Value) -> Option<Vec<Option<Value>>> {
    let handles = handle
        .def_as::<fir::Load>()
        .map_or(Some(vec![handle]), |load| reaching(memory, load))?;
    let array = |handle: Value| match handle.constant() {
        Some(_) => Some(None),
        None => Some(Some(handle.def_as::<hpf::Handle>()?.array())),
    };
    handles.into_iter().map(array).collect()
}

/// The values that a load may find, unless another procedure may have stored one.
fn reaching(memory: &Memory, load: fir::Load) -> Option<Vec<Value>> {
    let slot = load.memref();
    let sets = |op: Op| memory.footprint(op).touch(memory, slot).writes;
    let exits = |op: Op| op.blocks().filter(|block| block.successors().is_empty());
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    let mut pending: Vec<(Block, Option<Op>)> = vec![(load.block(), load.previous())];
    let last = |block: Block| (block, block.ops().last());
    while let Some((block, start)) = pending.pop() {
        if !seen.insert((block, start)) {
            continue;
        }
        match std::iter::successors(start, |op| op.previous()).find(|&op| sets(op)) {
            Some(op) if let Some(store) = op.cast::<fir::Store>() => found.push(store.value()),
            Some(op) if op.regions().is_empty() => return None,
            Some(op) => {
                pending.extend(exits(op).map(last));
                let runs_one =
                    op.is(scf::ExecuteRegion) || op.is(fir::If) && op.blocks().len() == 2;
                pending.extend((!runs_one).then(|| (block, op.previous())));
            }
            None if block.region().entry() != Some(block) => {
                let graph = Graph::of(block.region());
                pending.extend(graph.predecessors(block).iter().copied().map(last));
            }
            None if block.parent().is(func::Func) => {
                (memory::global(slot).is_none() || block.parent().symbol_name() == Some(MAIN))
                    .then_some(())?;
                // A static slot starts empty.
                found.push(Builder::before(load).integer(Type::integer(64), 0));
            }
            None => {
                let parent = block.parent();
                pending.push((parent.block(), parent.previous()));
                if !parent.is(fir::If) && !parent.is(scf::ExecuteRegion) {
                    pending.extend(exits(parent).map(last));
                }
            }
        }
    }
    Some(found)
}

/// The address in a descriptor, as a number.
pub(super) fn address(b: Builder, declare: hlfir::Declare) -> Value {
    b.convert(b.address(b.load(declare.result())), Type::integer(64))
}
