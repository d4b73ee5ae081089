//! ALLOCATE and DEALLOCATE of mapped arrays.
//!
//! flang's descriptor goes on holding the bounds and the allocation status, with one element of
//! memory behind it.

use super::mapper::{Key, Mapper, Placed};
use super::placement::Placement;
use super::variables;
use super::view::Views;
use super::wrappers::variable_behind;
use crate::analysis::calls::RUNTIME;
use crate::analysis::memory;
use crate::analysis::poly::Poly;
use crate::analysis::section::Range;
use crate::ir::{Attr, Builder, Compare, Flag, Op, Result, Type, Value};
use crate::passes::build;

fn entry(op: Op) -> Option<&'static str> {
    op.callee()?
        .strip_prefix(RUNTIME)?
        .strip_prefix("Allocatable")
}

/// The `fir.allocmem` whose memory `op` stores in a descriptor.
fn stored_memory(op: Op) -> Option<Op> {
    let embox = op
        .is("fir.store")
        .then(|| op.operand(0).def_named("fir.embox"))??;
    embox.operand(0).def_named("fir.allocmem")
}

/// The descriptor that `op` fills, if it carries out an ALLOCATE statement.
pub(super) fn allocated_by(op: Op) -> Option<Value> {
    match entry(op) {
        Some("Allocate" | "AllocateSource") => Some(op.operand(0)),
        _ => stored_memory(op).map(|_| op.operand(1)),
    }
}

fn is_allocated(b: Builder, descriptor: Value) -> Value {
    let address = b.convert(b.address(b.load(descriptor)), Type::index());
    b.compare(Compare::Ne, address, b.index(0))
}

impl Mapper<'_> {
    /// Gives or takes distributed storage, if `op` does so for a mapped variable's descriptor.
    pub(super) fn follow_allocation(&mut self, op: Op) -> Result<()> {
        let address = match op.name() {
            "fir.store" | "hlfir.assign" => op.operand(1),
            "fir.freemem" => op.operand(0),
            _ if entry(op).is_some() => op.operand(0),
            _ => return Ok(()),
        };
        let declare = memory::root(address).def_named("hlfir.declare");
        let Some(declare) =
            declare.filter(|&op| op.has_flag(Flag::Allocatable) && self.census.maps(op))
        else {
            return Ok(());
        };
        let (key, b, descriptor) = (Key::of(declare), Builder::before(op), declare.result());
        if let Some(memory) = stored_memory(op) {
            let bounds = build::bounds(b, op.operand(0));
            let one = Builder::before(memory).index(1);
            let lengths = memory.segments()[0].len();
            (lengths..memory.operands().len())
                .for_each(|position| memory.set_operand(position, one));
            return self.give_storage(Builder::after(op).anchor(), declare, bounds);
        }
        match (op.name(), entry(op)) {
            ("fir.freemem", _) | (_, Some("Deallocate")) => {
                let b = b.when(is_allocated(b, descriptor));
                build::free(b, b.load(descriptor));
                self.entities
                    .get_mut(&key)
                    .into_iter()
                    .for_each(|entity| entity.history.clear());
            }
            (_, Some("Allocate" | "AllocateSource")) => self.allocate_for_runtime(op, declare)?,
            ("hlfir.assign", _) if op.has("realloc") => self.assign_whole(op, declare)?,
            _ => {}
        }
        Ok(())
    }

    fn give_storage(&mut self, at: Op, declare: Op, bounds: Vec<Range>) -> Result<()> {
        let (key, b) = (Key::of(declare), Builder::before(at));
        let name = memory::name(declare.result());
        self.entity(key, name, Some(declare));
        let (mut placement, root) = match &self.entities[&key].recipe {
            Some(recipe) => self.place(key, at, recipe, bounds.clone())?,
            None => (
                Placement::replicated(name, at.location(), bounds.clone()).into(),
                key,
            ),
        };
        if !placement.is_available_at(at) {
            placement = Placement::replicated(name, at.location(), bounds).into();
        }
        let array = variables::allocate(b, declare, &placement)?;
        self.found.slots.set(b, declare, array);
        let since = Some(b.anchor());
        self.entities[&key].history.push(Placed {
            since,
            placement,
            root,
        });
        Ok(())
    }

    /// Makes a descriptor say that its array is allocated with those bounds.
    fn describe(&mut self, b: Builder, declare: Op, bounds: Vec<Range>) -> Result<()> {
        let descriptor = declare.result();
        let ty = descriptor
            .ty()
            .loaded()
            .expect("an allocatable is a reference to a descriptor");
        let memory = build::heap_memory(b, ty.element(), &vec![b.index(1); bounds.len()], None);
        let pairs = bounds
            .iter()
            .flat_map(|range| [range.lower.build(b), range.length().maximum(0).build(b)]);
        let shape = b.shape_shift(&pairs.collect::<Vec<_>>());
        b.store(
            b.op("fir.embox")
                .segments(&[&[memory], &[shape], &[], &[], &[]])
                .value(ty),
            descriptor,
        );
        self.give_storage(b.anchor(), declare, bounds)
    }

    /// An ALLOCATE with STAT, SOURCE or MOLD, which flang leaves to its runtime.
    fn allocate_for_runtime(&mut self, call: Op, declare: Op) -> Result<()> {
        let (b, descriptor) = (Builder::before(call), declare.result());
        let source =
            (entry(call) == Some("AllocateSource")).then(|| variable_behind(call.operand(1)));
        let mut bounds = vec![Range::new(1, 0); descriptor.ty().rank()];
        let earlier = std::iter::successors(call.previous(), |op| op.previous());
        let own =
            earlier.filter(|&op| entry(op).is_some() && memory::root(op.operand(0)) == descriptor);
        let steps: Vec<_> = own
            .take_while(|&op| matches!(entry(op), Some("SetBounds" | "ApplyMold")))
            .collect();
        for step in steps.into_iter().rev() {
            if entry(step) == Some("ApplyMold") {
                let mold = variable_behind(step.operand(1));
                if mold.ty().rank() > 0 {
                    bounds = build::bounds(b, mold);
                }
            } else if let Some(range) = step
                .operand(1)
                .constant()
                .and_then(|d| bounds.get_mut(d as usize))
            {
                *range = Range::new(Poly::of(step.operand(2)), Poly::of(step.operand(3)));
            }
            step.erase();
        }
        build::require(
            b,
            build::negate(b, is_allocated(b, descriptor)),
            "this mapped array is already allocated",
        );
        self.describe(b, declare, bounds)?;
        if let Some(source) = source {
            b.assign(source, b.load(descriptor));
        }
        call.replace_with(&[b.integer(call.result().ty(), 0)]);
        Ok(())
    }

    /// An assignment to all of the array allocates it only if no ALLOCATE statement does.
    fn assign_whole(&mut self, op: Op, declare: Op) -> Result<()> {
        let (b, descriptor, mut value) = (Builder::before(op), declare.result(), op.operand(0));
        let has_statement = self.census.is_allocated_by_statement(declare);
        let extents = Views::default().extents(b, value);
        if has_statement || extents.is_empty() {
            let lengths = build::bounds(b, b.load(descriptor));
            let message = "an assignment cannot allocate this mapped array, or change its shape";
            build::require(b, is_allocated(b, descriptor), message);
            for (range, extent) in lengths.iter().zip(&extents) {
                let [own, new] = [&range.length(), extent].map(|length| length.maximum(0).build(b));
                let holds = b.compare(Compare::Eq, own, new);
                holds
                    .def()
                    .inspect(|op| op.set_attr(super::PRESUMED, Attr::unit()));
                build::require(b, holds, message);
            }
        } else {
            let bounds = if value.ty().is_address() {
                build::bounds(b, value)
            } else {
                build::from_one(&extents)
            };
            // The value may be computed from the array that is about to go.
            let kept = b.associate(build::value_of_array(b, value));
            value = kept.result();
            Builder::after(op).end_associate(kept);
            let inside = b.when(is_allocated(b, descriptor));
            build::free(inside, inside.load(descriptor));
            inside
                .op("fir.freemem")
                .operands(&[inside.address(inside.load(descriptor))])
                .build();
            self.describe(b, declare, bounds)?;
        }
        b.assign(value, b.load(descriptor));
        op.erase();
        Ok(())
    }
}
