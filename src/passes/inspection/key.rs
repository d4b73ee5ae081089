//! All that an inspection depends on, as words that are alike on every rank.
//!
//! A scalar is its value, and a mapped array its version. Ordinary arrays share a counter, which
//! goes up wherever one of them may be written.

use crate::analysis::lookup::Lookup;
use crate::analysis::mapping::mapping_of;
use crate::analysis::memory::calls::Callee;
use crate::analysis::memory::storage::{self, Storage};
use crate::analysis::memory::{self, Footprint, Memory};
use crate::analysis::slice::Slice;
use crate::analysis::symbol::MAIN;
use crate::ir::{Builder, Dialect, Flag, Form, Op, Type, Value, arith, fir, hpf};
use crate::passes::build;
use indexmap::IndexSet;

#[derive(Default)]
pub(in crate::passes) struct Key {
    /// Scalars, scalar variables and mappings.
    values: IndexSet<Value>,
    mapped: IndexSet<Value>,
    ordinary: IndexSet<Value>,
    /// Whether it depends on something whose changes cannot be followed.
    is_fleeting: bool,
}

/// A region, with what it reads and writes.
type Written<'a> = (&'a Memory, Op, &'a Footprint);

/// Whether one word holds all of a value.
fn fits_word(ty: Type) -> bool {
    matches!(ty.integer_bits(), Some(..=64))
        || matches!(ty.real_bits(), Some(32 | 64))
        || ty.form() == Form::Logical
}

impl Key {
    /// The key of an `hpf.access`, while its region still has all its summaries.
    pub(in crate::passes) fn of(memory: &Memory, access: hpf::Access) -> Self {
        let region = access.block().parent();
        let slice = Slice::of(memory, region, &Lookup::all(access));
        Self::of_slice(memory, region, &slice, mapping_of(access.array()))
    }

    pub(in crate::passes) fn of_slice(
        memory: &Memory,
        region: Op,
        slice: &Slice,
        mapping: Option<Value>,
    ) -> Self {
        let is_opaque =
            |&op: &Op| memory::runs_code(op) && !memory.summary(op).uses_only_arguments();
        let inputs = mapping.into_iter().chain(slice.inputs.iter().copied());
        let mut key = Self::of_inputs(memory, region, inputs);
        key.is_fleeting |= slice.ops.iter().any(is_opaque);
        key
    }

    /// The key of some values that a slice of `region` takes.
    pub(in crate::passes) fn of_inputs(
        memory: &Memory,
        region: Op,
        inputs: impl Iterator<Item = Value>,
    ) -> Self {
        let (mut key, footprint) = (Self::default(), memory.footprint(region));
        inputs.for_each(|input| key.add((memory, region, &footprint), input));
        key
    }

    fn add(&mut self, footprint: Written, value: Value) {
        let (ty, root) = (value.ty(), memory::root(value));
        if value.is_from(arith::Constant) {
        } else if ty.as_mapped().is_some() {
            self.mapped.insert(value);
        } else if ty == Type::mapping() || fits_word(ty) {
            self.values.insert(value);
        } else if ty.is_address() && value == root {
            self.add_variable(footprint, root);
        } else if let Some(op) = value.def().filter(|&op| is_description(op)) {
            for operand in op.operands() {
                self.add(footprint, operand);
            }
        } else {
            self.is_fleeting = true;
        }
    }

    fn add_variable(&mut self, (memory, region, footprint): Written, root: Value) {
        // A work array may have elements that are set before the region, and only read in it.
        let is_set_outside = || {
            let uses = memory::terminal_uses(root)
                .into_iter()
                .filter(|(user, _)| !region.contains(*user));
            let function = region.function().expect("code is in a function");
            let mut writers = uses.filter(|&(user, address)| {
                (memory.accesses(user).iter()).any(|a| a.address == address && a.touch.writes)
            });
            let is_own =
                Storage::of(root) == Storage::Local || function.symbol_name() == Some(MAIN);
            !is_own
                || writers.next().is_some()
                || memory
                    .hidden_uses(function, root)
                    .iter()
                    .any(|(_, touch)| touch.writes)
        };
        let is_private = footprint.roots.get(&root).is_some_and(|touch| touch.writes)
            && (root.ty().rank() == 0 || !is_set_outside());
        let is_scalar = root.ty().loaded().is_some_and(fits_word)
            && !memory::declared_with(root, &[Flag::Optional]);
        if is_private || storage::is_constant(root) {
        } else if is_scalar {
            self.values.insert(root);
        } else {
            self.ordinary.insert(root);
        }
    }

    /// `None` if the region itself changes it, or if it has a buffer, which has no version.
    pub(in crate::passes) fn lasting(self, memory: &Memory, region: Op) -> Option<Self> {
        let footprint = memory.footprint(region);
        let is_set = |root: &Value| footprint.roots.get(root).is_some_and(|touch| touch.writes);
        let is_stored = |array: &Value| array.is_from(hpf::Allocate) || array.is_from(hpf::Bind);
        let lasts = !self.is_fleeting && self.mapped.iter().all(is_stored);
        (lasts && !self.mapped.iter().chain(&self.ordinary).any(is_set)).then_some(self)
    }

    /// What a remark says of the inspection of an array.
    pub(in crate::passes) fn explanation(&self, array: Value) -> String {
        let arrays = self.mapped.iter().chain(&self.ordinary);
        let names: IndexSet<_> = arrays.copied().map(memory::quoted).collect();
        let array = memory::quoted(array);
        let when = match Vec::from_iter(names).join(" or ") {
            _ if self.is_fleeting => "each time".to_owned(),
            names if names.is_empty() => "once for each size and mapping".to_owned(),
            names => format!("again only if {names} has been set"),
        };
        format!("an inspector finds the elements of {array} that this loop uses, and runs {when}")
    }

    /// Builds the `values` and the `versions` of a `comm.inspect`.
    pub(in crate::passes) fn build(self, memory: &Memory, b: Builder) -> [Vec<Value>; 2] {
        let word = |mut value: Value| {
            if value.ty().is_address() {
                value = b.load(value);
            }
            if let Some(bits) = value.ty().real_bits() {
                value = (b.op::<arith::Bitcast>().in_(value)).result(Type::integer(bits));
            } else if value.ty().form() == Form::Logical {
                value = b.convert(value, Type::integer(1));
            }
            match value.ty() == Type::mapping() {
                true => value,
                false => b.convert(value, Type::index()),
            }
        };
        let mut versions = Vec::from_iter(self.mapped);
        if self.is_fleeting || !self.ordinary.is_empty() {
            let counter = Counter::new(b);
            versions.push(counter.address(b));
            if self.is_fleeting {
                counter.raise(b);
            }
            for &root in &self.ordinary {
                counter.watch(memory, b.at_entry().block().parent(), root, b.anchor());
            }
        }
        [self.values.into_iter().map(word).collect(), versions]
    }
}

/// Whether an op only narrows or describes its operands.
fn is_description(op: Op) -> bool {
    memory::derived_from(op).is_some()
        || op.is_effect_free() && op.regions().is_empty() && op.dialect() != Dialect::Hlfir
}

/// A global integer, by its name.
struct Counter(String);

impl Counter {
    fn new(b: Builder) -> Self {
        let mut names = (0..).map(|number| format!("ccopt.changes.{number}"));
        let name = names.find(|name| b.module().lookup(name).is_none());
        let name = name.expect("some name is free");
        build::global_word(b, &name);
        Self(name)
    }

    fn address(&self, b: Builder) -> Value {
        b.address_of(&self.0, Type::integer(64).reference())
    }

    fn raise(&self, b: Builder) {
        let (address, one) = (self.address(b), b.integer(Type::integer(64), 1));
        b.store(b.binary(arith::Addi, b.load(address), one), address);
    }

    /// Raises it wherever a variable may get other contents than it had at `site`.
    fn watch(&self, memory: &Memory, function: Op, root: Value, site: Op) {
        let mut writers = Vec::new();
        if memory::global(root).is_some() && !memory.is_aliased(root) {
            for op in function.module().functions().flat_map(Op::walk) {
                let accesses = memory.accesses(op);
                let mut written = accesses.iter().filter(|access| access.touch.writes);
                let sets = written.any(|a| storage::overlap(memory::root(a.address), root));
                let is_foreign = Callee::of(op) == Some(Callee::Foreign);
                let sets =
                    sets || is_foreign && memory.footprint_of(&[op]).touch(memory, root).writes;
                writers.extend(sets.then_some(op));
            }
        } else {
            let sets = |op: &Op| memory.footprint_of(&[*op]).touch(memory, root).writes;
            writers.extend(function.walk().filter(sets));
            // Each call has other variables, and other actuals.
            let made = root.def().filter(|op| op.block() != function.body());
            writers.extend(made.or(function.body().first()));
        }
        // A loop that cannot inspect raises it once. All ranks must, so no region does.
        let may_inspect = |op: Op| op == site || memory::enters_program(op);
        let outermost = |mut op: Op| {
            op = op.enclosing::<hpf::Parallel>().map_or(op, Op::from);
            while let Some(outer) = op.parent().filter(|outer| {
                outer.dialect() == Dialect::Hlfir
                    || outer.dialect() == Dialect::Comm
                    || outer.is(fir::DoLoop) && !outer.walk().any(may_inspect)
            }) {
                op = outer;
            }
            op
        };
        let places: IndexSet<_> = writers.into_iter().map(outermost).collect();
        for place in places {
            match place.is_terminator() || function.body().first() == Some(place) {
                true => self.raise(Builder::before(place)),
                false => self.raise(Builder::after(place)),
            }
        }
    }
}
