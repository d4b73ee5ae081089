//! Assignment to the whole of an allocatable mapped array, which may give it another shape.
//!
//! An array that is allocated anew takes longer to fill, and may have a mapping that only the run
//! knows. So each assignment allows for as little as it can, and a check that this was enough
//! follows once the handles are known.

use super::allocation::is_allocated;
use super::mapper::Mapper;
use super::shapes::Assignment;
use super::slots;
use crate::analysis::memory;
use crate::analysis::poly::Poly;
use crate::analysis::section::Range;
use crate::analysis::variable::identity;
use crate::ir::Flag;
use crate::ir::hpf::Reshaping;
use crate::ir::{Builder, Compare, Op, Type, Value, arith, fir, hlfir, hpf};
use crate::passes::build;
use crate::passes::import::mapped;
use crate::passes::import::view::Views;

/// Whether an expression is computed from a variable that passes a test.
fn reads(value: Value, variable: &dyn Fn(hlfir::Declare) -> bool) -> bool {
    match value.def() {
        _ if value.ty().is_address() => mapped::holder(value).is_some_and(variable),
        Some(op) if value.ty().rank() > 0 => {
            let operands = op
                .walk()
                .filter(|inner| inner.enclosing::<fir::If>() == op.enclosing::<fir::If>())
                .flat_map(Op::operands);
            operands
                .filter(|operand| !operand.is_defined_in(op))
                .any(|operand| reads(operand, variable))
        }
        _ => false,
    }
}

impl Mapper<'_> {
    pub(super) fn assign_whole(&mut self, op: hlfir::Assign, declare: hlfir::Declare) {
        let (b, descriptor, value) = (Builder::before(op), declare.result(), op.rhs());
        let bounds = Views::default().bounds(b, value);
        let reads_array = reads(value, &|other| identity(other) == identity(declare));
        let is_first = !reads_array && !declare.has(hpf::ALLOCATED);
        // A pointer to the array stays good if the array keeps its shape.
        let least = if mapped::is_attached(declare) || declare.has_flag(Flag::Target) {
            Reshaping::Bounds
        } else if is_first {
            Reshaping::Shape
        } else {
            Reshaping::None
        };
        let allowed = op.get(hpf::RESHAPES).unwrap_or(least).max(least);
        let is_own = |(dimension, range): (i64, &Range)| {
            let extent = range.length().unclamped().values().pop();
            let asked = extent.and_then(Value::def_as::<fir::BoxDims>);
            asked.is_some_and(|op| {
                let is_whole = op
                    .val()
                    .def_as::<fir::Load>()
                    .is_some_and(|load| load.memref() == descriptor);
                is_whole
                    && op.dim().constant() == Some(dimension)
                    && Poly::of(op.extent()) == range.length().unclamped()
            })
        };
        let has_own_shape = (0..).zip(&bounds).all(is_own);
        if !bounds.is_empty() && allowed < Reshaping::Bounds {
            let handle = b.convert(b.load(self.found.slots.slot(b, declare)), Type::index());
            let pairs = bounds
                .iter()
                .flat_map(|range| [range.lower.build(b), range.length().build(b)]);
            let probe = b
                .op::<fir::Shape>()
                .extents(&Vec::from_iter([handle].into_iter().chain(pairs)))
                .results(&[Type::index()]);
            self.found.assignments.push(Assignment {
                allowed,
                probe: probe.build(),
                reads_array,
                has_own_shape,
            });
        }
        let assign = |b: Builder, value| b.assign(value, b.load(descriptor));
        let is_kin = |other| {
            identity(other) == identity(declare)
                || other.has(hpf::FAMILY) && other.get(hpf::FAMILY) == declare.get(hpf::FAMILY)
        };
        if bounds.is_empty()
            || allowed == Reshaping::None
            || allowed == Reshaping::Bounds && has_own_shape
        {
            assign(b, value);
        } else if allowed == Reshaping::Bounds && !may_use(value, &is_kin) {
            self.reallocate(
                b.when(build::negate(b, conforms(b, descriptor, &bounds))),
                declare,
                bounds,
            );
            assign(b, value);
        } else {
            let mut anew = b;
            if allowed == Reshaping::Bounds {
                let (_, same, other) = b.branch(conforms(b, descriptor, &bounds), &[]);
                assign(same, value);
                anew = other;
            }
            // The value may be computed from the array that is about to go.
            let kept = anew.associate(build::value_of_array(anew, value));
            self.reallocate(anew, declare, bounds);
            assign(anew, kept.result());
            anew.end_associate(kept);
            if allowed == Reshaping::Bounds && reads_array {
                anew.block().ops().for_each(Op::mark_unlikely);
            }
        }
        op.erase();
    }

    fn reallocate(&mut self, b: Builder, declare: hlfir::Declare, bounds: Vec<Range>) {
        let descriptor = declare.result();
        let inside = b.when(is_allocated(b, descriptor));
        match mapped::is_attached(declare) {
            true => {
                _ = inside
                    .op::<hpf::Detach>()
                    .address(slots::address(inside, declare))
                    .build()
            }
            false => _ = build::free(inside, inside.load(descriptor)),
        }
        inside
            .op::<fir::Freemem>()
            .heapref(inside.address(inside.load(descriptor)))
            .build();
        let ones = vec![b.index(1); bounds.len()];
        let element = build::heap_memory(b, descriptor.ty().element(), &ones, None);
        build::describe(b, descriptor, element, &bounds);
        let array = self.give_storage(b.anchor(), declare, bounds);
        self.found.slots.set(b, declare, array);
    }
}

/// Whether evaluating an expression may use a variable that passes a test, under any condition.
fn may_use(value: Value, variable: &dyn Fn(hlfir::Declare) -> bool) -> bool {
    match value.def() {
        _ if value.ty().is_address() => mapped::holder(value).is_some_and(variable),
        Some(op) if value.ty().rank() > 0 => op.walk().any(|inner| {
            let mut outer = inner
                .operands()
                .into_iter()
                .filter(|own| !own.is_defined_in(op));
            memory::enters_program(inner)
                || inner.cast().is_some_and(variable)
                || outer.any(|own| may_use(own, variable))
        }),
        _ => false,
    }
}

/// Whether the array is allocated, and has the extents of `bounds`.
fn conforms(b: Builder, descriptor: Value, bounds: &[Range]) -> Value {
    // The test of its status keeps this load a use of the descriptor, and not of the mapped array.
    let current = b.load(descriptor);
    let address = b.convert(b.address(current), Type::index());
    let is_allocated = b.compare(Compare::Ne, address, b.index(0));
    build::bounds(b, current)
        .iter()
        .zip(bounds)
        .fold(is_allocated, |all, (own, new)| {
            let [own, new] = [own, new].map(|range| range.length().maximum(0).build(b));
            b.binary(arith::Andi, all, b.compare(Compare::Eq, own, new))
        })
}
