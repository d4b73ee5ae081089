//! Assignment to the whole of an allocatable mapped array, which may give it another shape.
//!
//! An array that is allocated anew takes longer to fill, and may have a mapping that only the run
//! knows. So each assignment allows for as little as it can, and a check that this was enough
//! follows once the handles are known.

use super::allocation::{describe, is_allocated};
use super::decisions::{Decisions, Name, Reshaping};
use super::mapper::Mapper;
use super::slots::arrays_behind;
use super::view::Views;
use crate::analysis::mapping::{Mapping, mapping_of};
use crate::analysis::memory::{self, Memory};
use crate::analysis::poly::Poly;
use crate::analysis::section::Range;
use crate::ir::{Builder, Compare, Op, Type, Value};
use crate::passes::build;

pub(super) struct Assignment {
    key: (Name, String),
    allowed: Reshaping,
    /// Its operands are the array's handle, and the lower bound and the extent of each dimension
    /// of the value. As an op, it follows the values that replace those.
    probe: Op,
    /// Whether the value is computed from the array, which must then be allocated.
    reads_array: bool,
    /// Whether it also has its shape from the array.
    has_own_shape: bool,
}

/// Whether an expression is computed from a variable.
fn reads(value: Value, variable: Value) -> bool {
    match value.def() {
        _ if value.ty().is_address() => memory::root(value) == variable,
        Some(op) if value.ty().rank() > 0 => {
            let operands = op
                .walk()
                .into_iter()
                .filter(|inner| inner.enclosing("fir.if") == op.enclosing("fir.if"))
                .flat_map(Op::operands);
            operands
                .filter(|operand| !operand.is_defined_in(op))
                .any(|operand| reads(operand, variable))
        }
        _ => false,
    }
}

impl Mapper<'_> {
    pub(super) fn assign_whole(&mut self, op: Op, declare: Op) {
        let (b, descriptor, mut value) = (Builder::before(op), declare.result(), op.operand(0));
        let mut bounds = Views::default().bounds(b, value);
        let reads_array = reads(value, descriptor);
        let is_first = !reads_array && !self.census.is_allocated_by_statement(declare);
        let least = if is_first {
            Reshaping::Shape
        } else {
            Reshaping::None
        };
        let allowed = self
            .decisions
            .reshaping(declare, op)
            .unwrap_or(least)
            .max(least);
        if !bounds.is_empty() {
            let is_own = |(dimension, range): (i64, &Range)| {
                let asked = range
                    .length()
                    .unclamped()
                    .values()
                    .pop()
                    .and_then(|extent| extent.def_named("fir.box_dims"));
                asked.is_some_and(|op| {
                    let is_whole = op
                        .operand(0)
                        .def_named("fir.load")
                        .is_some_and(|load| load.operand(0) == descriptor);
                    is_whole
                        && op.operand(1).constant() == Some(dimension)
                        && Poly::of(op.results()[1]) == range.length().unclamped()
                })
            };
            let handle = b.convert(b.load(self.found.slots.slot(b, declare)), Type::index());
            let pairs = bounds
                .iter()
                .flat_map(|range| [range.lower.build(b), range.length().build(b)]);
            let probe = b
                .op("fir.shape")
                .operands(&Vec::from_iter([handle].into_iter().chain(pairs)))
                .results(&[Type::index()]);
            self.found.assignments.push(Assignment {
                key: (Name::of(declare), op.location().label()),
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
                .op("fir.freemem")
                .operands(&[inside.address(inside.load(descriptor))])
                .build();
            let element = build::heap_memory(
                b,
                descriptor.ty().element(),
                &vec![b.index(1); bounds.len()],
                None,
            );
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
    let mut conforms = b.compare(
        Compare::Ne,
        b.convert(b.address(current), Type::index()),
        b.index(0),
    );
    let own = build::bounds(b, current);
    for (own, new) in own.iter().zip(&bounds) {
        let [own, new] = [own, new].map(|range| range.length().maximum(0).build(b));
        conforms = b.binary("arith.andi", conforms, b.compare(Compare::Eq, own, new));
    }
    let range = |(own, new): (Range, Range)| {
        let lower = Poly::of(b.select(conforms, own.lower.build(b), new.lower.build(b)));
        Range::new(&lower, &lower + new.length() - 1)
    };
    own.into_iter().zip(bounds).map(range).collect()
}

/// Whether every assignment has allowed for enough. If not, the next attempt will.
pub(super) fn check(assignments: Vec<Assignment>, decisions: &mut Decisions) -> bool {
    let (memory, mut holds) = (Memory::default(), true);
    for assignment in assignments {
        let needed = assignment.needed(&memory);
        assignment.probe.erase();
        if needed > assignment.allowed {
            decisions.allow(assignment.key, needed);
            holds = false;
        }
    }
    holds
}

impl Assignment {
    fn needed(&self, memory: &Memory) -> Reshaping {
        let operands = self.probe.operands();
        let handle = operands[0]
            .def()
            .expect("the handle is converted")
            .operand(0);
        let need = |array: Option<Value>| {
            let Some(layout) = array.and_then(mapping_of).and_then(Mapping::of) else {
                return if self.reads_array {
                    Reshaping::None
                } else {
                    Reshaping::Shape
                };
            };
            let dimensions = || layout.bounds.iter().zip(operands[1..].chunks(2));
            let conforms = dimensions()
                .all(|(own, new)| own.length().maximum(0) == Poly::of(new[1]).maximum(0));
            if conforms && self.allowed == Reshaping::None {
                return Reshaping::None;
            }
            match dimensions().all(|(own, new)| own.lower == Poly::of(new[0])) {
                true => Reshaping::Shape,
                false => Reshaping::Bounds,
            }
        };
        match arrays_behind(memory, handle) {
            _ if self.has_own_shape && self.allowed == Reshaping::None => Reshaping::None,
            Some(arrays) => arrays
                .into_iter()
                .map(need)
                .max()
                .unwrap_or(Reshaping::None),
            None => Reshaping::Bounds,
        }
    }
}
