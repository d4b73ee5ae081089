//! Assignment to the whole of an allocatable mapped array, which may give it another shape.
//!
//! An array that is allocated anew takes longer to fill, and may have a mapping that only the run
//! knows. So each assignment allows for as little as it can, and a check that this was enough
//! follows once the handles are known.

use super::allocation::{describe, is_allocated};
use super::mapper::Mapper;
use super::shapes::Assignment;
use crate::analysis::memory;
use crate::analysis::poly::Poly;
use crate::analysis::section::Range;
use crate::ir::hpf::Reshaping;
use crate::ir::{Builder, Compare, Op, Type, Value, arith, fir, hlfir, hpf};
use crate::passes::build;
use crate::passes::import::view::Views;

/// Whether an expression is computed from a variable.
fn reads(value: Value, variable: Value) -> bool {
    match value.def() {
        _ if value.ty().is_address() => memory::root(value) == variable,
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
        let (b, descriptor, mut value) = (Builder::before(op), declare.result(), op.rhs());
        let mut bounds = Views::default().bounds(b, value);
        let reads_array = reads(value, descriptor);
        let is_first = !reads_array && !declare.has(hpf::ALLOCATED);
        let least = if is_first {
            Reshaping::Shape
        } else {
            Reshaping::None
        };
        let allowed = op.get(hpf::RESHAPES).unwrap_or(least).max(least);
        if !bounds.is_empty() {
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
                has_own_shape: (0..).zip(&bounds).all(is_own),
            });
        }
        if !bounds.is_empty() && allowed > Reshaping::None {
            if allowed == Reshaping::Bounds {
                bounds = kept_if_conforming(b, descriptor, bounds);
            }
            // The value may be computed from the array that is about to go.
            let kept = b.associate(build::value_of_array(b, value));
            value = kept.result();
            Builder::after(op).end_associate(kept);
            let inside = b.when(is_allocated(b, descriptor));
            build::free(inside, inside.load(descriptor));
            inside
                .op::<fir::Freemem>()
                .heapref(inside.address(inside.load(descriptor)))
                .build();
            let ones = vec![b.index(1); bounds.len()];
            let element = build::heap_memory(b, descriptor.ty().element(), &ones, None);
            describe(b, descriptor, element, &bounds);
            let array = self.give_storage(b.anchor(), declare, bounds);
            self.found.slots.set(b, declare, array);
        }
        b.assign(value, b.load(descriptor));
        op.erase();
    }
}

/// The array's own bounds if it has that shape already, and otherwise `bounds`.
fn kept_if_conforming(b: Builder, descriptor: Value, bounds: Vec<Range>) -> Vec<Range> {
    // The test of its status keeps this load a use of the descriptor, and not of the mapped array.
    let current = b.load(descriptor);
    let address = b.convert(b.address(current), Type::index());
    let mut conforms = b.compare(Compare::Ne, address, b.index(0));
    let own = build::bounds(b, current);
    for (own, new) in own.iter().zip(&bounds) {
        let [own, new] = [own, new].map(|range| range.length().maximum(0).build(b));
        conforms = b.binary(arith::Andi, conforms, b.compare(Compare::Eq, own, new));
    }
    let range = |(own, new): (Range, Range)| {
        let lower = Poly::of(b.select(conforms, own.lower.build(b), new.lower.build(b)));
        Range::new(&lower, &lower + new.length() - 1)
    };
    own.into_iter().zip(bounds).map(range).collect()
}
