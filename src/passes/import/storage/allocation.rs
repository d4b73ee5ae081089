//! ALLOCATE and DEALLOCATE of mapped arrays.
//!
//! flang's descriptor goes on holding the bounds and the allocation status, with one element of
//! memory behind it.

use super::mapper::{Mapper, Placed};
use super::placement::{Key, Placement, Recipe};
use super::slots;
use super::slots::arrays_behind;
use crate::analysis::memory::calls::entry_name;
use crate::analysis::memory::{self, Memory, variable_behind};
use crate::analysis::poly::Poly;
use crate::analysis::section::Range;
use crate::ir::{Builder, Compare, Flag, Form, Is, Op, Type, Value, arith, fir, hlfir, hpf};
use crate::passes::build;
use crate::passes::import::families::components;
use crate::passes::import::{mapped, variables};

fn entry(op: Op) -> Option<&'static str> {
    let name = entry_name(op).filter(|name| !name.starts_with("PointerIsAssociated"))?;
    name.strip_prefix("Allocatable")
        .or(name.strip_prefix("Pointer"))
}

/// The `fir.allocmem` whose memory `op` stores in a descriptor.
fn stored_memory(op: Op) -> Option<fir::Allocmem> {
    let embox = op.cast::<fir::Store>()?.value().def_as::<fir::Embox>()?;
    embox.memref().def_as()
}

/// The descriptor that a call of an `Allocatable` or `Pointer` entry is about.
fn descriptor_of(call: Op) -> Value {
    let [descriptor] = call.arguments();
    descriptor
}

/// The descriptor that `op` fills, if it carries out an ALLOCATE statement.
pub(in crate::passes) fn allocated_by(op: Op) -> Option<Value> {
    match entry(op) {
        Some("Allocate" | "AllocateSource") => Some(descriptor_of(op)),
        _ => stored_memory(op).map(|_| op.to::<fir::Store>().memref()),
    }
}

pub(super) fn is_allocated(b: Builder, descriptor: Value) -> Value {
    let address = b.convert(b.address(b.load(descriptor)), Type::index());
    b.compare(Compare::Ne, address, b.index(0))
}

/// Takes out the guards of the ALLOCATE statements that never find their array allocated, so that
/// its mapping is known after them.
pub(super) fn drop_idle_guards(guards: Vec<fir::If>) {
    let memory = Memory::default();
    for guard in guards {
        let either = guard.condition().def_as::<arith::Ori>();
        let test = either.and_then(|op| op.lhs().def_as::<arith::Cmpi>());
        let handle = test.expect("a guard tests the handle first").lhs();
        if arrays_behind(&memory, handle).is_some_and(|arrays| arrays.iter().all(Option::is_none)) {
            Builder::before(guard).take_body(guard.body());
            guard.erase();
        }
    }
}

impl Mapper<'_> {
    /// Gives or takes distributed storage, if `op` does so for a mapped variable's descriptor.
    pub(super) fn follow_allocation(&mut self, op: Op) {
        let address = match op.view() {
            _ if let Some(write) = op.cast::<fir::Write>() => write.target(),
            Is::FirFreemem(op) => op.heapref(),
            _ if entry(op).is_some() => descriptor_of(op),
            _ => return,
        };
        let is_descriptor =
            |op: &hlfir::Declare| op.result().ty().is_descriptor() && mapped::maps(*op);
        let Some(declare) = mapped::holder(address).filter(is_descriptor) else {
            return;
        };
        if let Some(memory) = stored_memory(op) {
            let bounds = build::bounds(Builder::before(op), op.to::<fir::Store>().value());
            let one = Builder::before(memory).index(1);
            memory.shape_use().into_iter().for_each(|at| at.set(one));
            let at = Builder::after(op).anchor();
            let array = self.give_storage(at, declare, bounds);
            return self.found.slots.set(Builder::before(at), declare, array);
        }
        match (op.view(), entry(op)) {
            (Is::FirFreemem(_), _) | (_, Some("Deallocate" | "DeallocatePolymorphic")) => {
                self.deallocate(op, declare)
            }
            (_, Some("Allocate" | "AllocateSource")) => self.allocate_for_runtime(op, declare),
            (Is::HlfirAssign(op), _) if op.realloc() => self.assign_whole(op, declare),
            _ => {}
        }
    }

    fn deallocate(&mut self, op: Op, declare: hlfir::Declare) {
        let (b, descriptor) = (Builder::before(op), declare.result());
        if mapped::is_attached(declare) {
            return detach(op, declare);
        }
        let inside = b.when(is_allocated(b, descriptor));
        build::free(inside, inside.load(descriptor));
        self.found.slots.clear(b, declare);
        // After `IF (ALLOCATED(a)) DEALLOCATE(a)` it has no storage on either path.
        let asks = |branch: &fir::If| {
            let uncast = |value: &Value| Some(value.def_as::<fir::Cast>()?.source());
            let test = std::iter::successors(Some(branch.condition()), uncast).last();
            let test = test.and_then(Value::def_as::<arith::Cmpi>).filter(|&op| {
                Compare::of(op) == Some(Compare::Ne) && op.rhs().constant() == Some(0)
            });
            let address = test.and_then(|test| uncast(&test.lhs()));
            address.is_some_and(|address| {
                address.ty().form() == Form::Heap && memory::root(address) == descriptor
            })
        };
        let may_allocate = |op: Op| {
            allocated_by(op).is_some()
                || op.has(hlfir::Assign::REALLOC)
                || memory::enters_program(op)
        };
        if let Some(branch) = op
            .parent()
            .and_then(Op::cast)
            .filter(|outer: &fir::If| outer.body() == op.block() && asks(outer))
            && !branch.walk().any(may_allocate)
        {
            self.found.slots.clear(Builder::after(branch), declare);
        }
        (self.entities.get_mut(&Key::of(declare)).into_iter())
            .for_each(|entity| entity.history.clear());
    }

    /// Allocates an array before `at`, by the variable's directive.
    pub(super) fn give_storage(
        &mut self,
        at: Op,
        declare: hlfir::Declare,
        bounds: Vec<Range>,
    ) -> Value {
        let (key, b) = (Key::of(declare), Builder::before(at));
        let name = memory::name(declare.result());
        self.entity(key, name, Some(declare));
        // A component is aligned with another of its own object.
        let target = self.entities[&key].recipe.as_ref().and_then(Recipe::target);
        let model = target.and_then(|target| self.entities[&target].declare);
        let sibling = model.and_then(|model| components::sibling(b, declare, model));
        target.inspect(|target| self.entities[target].declare = sibling.or(model));
        let (mut placement, root) = match &self.entities[&key].recipe {
            Some(recipe) => self.place(key, at, recipe, bounds.clone()),
            None => (
                Placement::replicated(name, at.location(), bounds.clone()).into(),
                key,
            ),
        };
        target.inspect(|target| self.entities[target].declare = model);
        if !placement.is_available_at(at) {
            placement = Placement::replicated(name, at.location(), bounds).into();
        }
        let array = placement.allocate(b, declare);
        let since = Some(b.anchor());
        self.entities[&key].history.push(Placed {
            since,
            placement,
            root,
        });
        array
    }

    /// An ALLOCATE that flang leaves to its runtime, for its STAT, SOURCE, MOLD or derived type.
    ///
    /// The call stays. It allocates the descriptor's one element, which gets the default value, or
    /// else it fails as the serial program's would, with the same STAT and ERRMSG.
    fn allocate_for_runtime(&mut self, call: Op, declare: hlfir::Declare) {
        let (b, descriptor) = (Builder::before(call), declare.result());
        let bounds = requested_bounds(call, declare);
        // The second is the source, or else the stream of CUDA Fortran.
        let [_, second, status] = call.argument_uses();
        let source =
            (entry(call) == Some("AllocateSource")).then(|| variable_behind(second.value()));
        let has_status = status.value().constant() != Some(0);
        let at = b.anchor();
        let array = self.give_storage(at, declare, bounds.clone());
        let was_free = match declare.has_flag(Flag::Pointer) {
            true => b.boolean(true),
            false => build::negate(b, is_allocated(b, descriptor)),
        };
        let mut fits = was_free;
        if has_status {
            array.def().inspect(|op| op.mark(hpf::Allocate::MAY_FAIL));
            let draft = b.op::<hpf::HasStorage>().array(array);
            fits = b.binary(arith::Andi, fits, draft.result(Type::integer(1)));
        }
        let (small, one) = (b.when(fits), vec![Range::new(1, 1); bounds.len()]);
        let address = small.address(small.load(descriptor));
        build::describe(small, descriptor, address, &one);
        if source.is_some() {
            let ty = descriptor.ty().element();
            let length = ty
                .as_character()
                .and_then(|(_, length)| length)
                .map(|length| b.index(length));
            let blank = b.declare(b.local(ty), ".tmp.ccopt", &[], length);
            second.set(variables::pass(b, blank, second.value().ty()));
        }

        let b = Builder::before(Builder::after(call).anchor());
        let done = b.when(fits);
        let first = done.address(done.load(descriptor));
        build::describe(done, descriptor, first, &bounds);
        if has_status && mapped::is_attached(declare) {
            let (_, made, failed) = b.branch(fits, &[]);
            self.found.slots.set(made, declare, array);
            build::free(failed, array);
        } else if has_status {
            let slot = self.found.slots.slot(b, declare);
            let is_free = b.compare(Compare::Eq, b.load(slot), b.integer(Type::integer(64), 0));
            let (guard, free, taken) = b.branch(b.binary(arith::Ori, is_free, was_free), &[]);
            self.found.slots.set(free, declare, array);
            build::free(taken, array);
            self.found.guards.push(guard.to());
        } else {
            self.found.slots.set(b, declare, array);
        }
        let (b, ty) = (
            if has_status { b.when(fits) } else { b },
            descriptor.ty().element(),
        );
        let default = || {
            let address = b.convert(memory_of(b, descriptor), ty.reference());
            b.declare(address, ".tmp.ccopt", &[], None)
        };
        if let Some(value) = source.or_else(|| (ty.form() == Form::Record).then(default)) {
            b.assign(value, b.load(descriptor));
        }
    }
}

/// Frees an attached array before `op`, unless flang's runtime will as it frees the address.
fn detach(op: Op, declare: hlfir::Declare) {
    let (b, descriptor) = (Builder::before(op), declare.result());
    if op.is(fir::Freemem) {
        b.op::<hpf::Detach>()
            .address(slots::address(b, declare))
            .build();
    } else if declare.has_flag(Flag::Pointer) {
        // The runtime looks for a mark after the last element.
        let (b, one) = (b.when(is_allocated(b, descriptor)), Range::new(1, 1));
        build::describe(
            b,
            descriptor,
            b.address(b.load(descriptor)),
            &vec![one; descriptor.ty().rank()],
        );
    }
}

/// The address of the one element behind a descriptor, as a number. That is no use of the array.
fn memory_of(b: Builder, descriptor: Value) -> Value {
    b.convert(b.address(b.load(descriptor)), Type::index())
}

/// The bounds that the calls before an ALLOCATE's own give to a descriptor.
fn requested_bounds(call: Op, declare: hlfir::Declare) -> Vec<Range> {
    let mut bounds = vec![Range::new(1, 0); declare.result().ty().rank()];
    let earlier = call.earlier();
    let own = earlier
        .filter(|&op| entry(op).is_some() && mapped::holder(descriptor_of(op)) == Some(declare));
    let steps: Vec<_> = own
        .take_while(|&op| matches!(entry(op), Some("SetBounds" | "ApplyMold")))
        .collect();
    for step in steps.into_iter().rev() {
        if entry(step) == Some("ApplyMold") {
            let [_, mold] = step.arguments().map(variable_behind);
            if mold.ty().rank() > 0 {
                bounds = build::bounds(Builder::before(call), mold);
            }
        } else if let [_, dimension, lower, upper] = step.arguments()
            && let Some(range) = dimension
                .constant()
                .and_then(|d| bounds.get_mut(d as usize))
        {
            *range = Range::new(Poly::of(lower), Poly::of(upper));
        }
    }
    bounds
}
