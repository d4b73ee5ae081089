//! Lifts the parts of subscripts and loop bounds that do not change out of a nest.

use crate::analysis::dependence::{base_of, element_of};
use crate::analysis::mapping::Mapping;
use crate::analysis::memory::{self, Footprint, Memory};
use crate::analysis::poly::{Atom, Poly};
use crate::ir::{
    Builder, Compare, Dialect, Flag, Form, Is, Op, Type, Value, arith, fir, hlfir, hpf,
};
use crate::passes::build;
use std::cell::RefCell;
use std::collections::HashMap;

struct Hoister<'a> {
    memory: &'a Memory,
    footprint: Footprint,
    root: Op,
    /// The value of each element that was lifted, so that subscripts which use it stay equal.
    loads: RefCell<HashMap<(Value, Vec<Poly>), Value>>,
}

pub(super) fn invariants(memory: &Memory, root: Op) {
    let hoister = Hoister {
        memory,
        footprint: memory.footprint(root),
        root,
        loads: RefCell::default(),
    };
    for op in root.walk() {
        let is_in_work_array = || {
            let root = memory::root(op.result());
            hoister
                .footprint
                .roots
                .get(&root)
                .is_some_and(|touch| touch.writes)
        };
        if op.is(hpf::Element)
            || op.is(fir::DoLoop)
            || op.is(hlfir::Designate) && is_in_work_array()
        {
            let integers = op
                .operands()
                .into_iter()
                .filter(|v| v.ty().integer_bits().is_some());
            for leaf in integers.flat_map(|value| Poly::of(value).values()) {
                if leaf.def().is_some_and(|op| !op.is_erased()) && hoister.is_invariant(leaf) {
                    hoister.lift(leaf);
                }
            }
        }
    }
}

/// The expression, if a value is more than an atom of one.
fn expression(value: Value) -> Option<Poly> {
    Some(Poly::of(value)).filter(|poly| *poly != Atom::Value(value).into())
}

impl Hoister<'_> {
    fn is_invariant(&self, value: Value) -> bool {
        if !value.is_defined_in(self.root) {
            return true;
        }
        let Some(op) = value.def() else { return false };
        let can_move = match op.view() {
            Is::FirLoad(op) => self.is_safe_to_load(op.memref()),
            Is::HlfirDesignate(_) | Is::HpfElement(_) => true,
            Is::ArithDivsi(_) | Is::ArithRemsi(_) => expression(value).is_some(),
            _ => op.is_effect_free() && op.regions().is_empty() && op.dialect() != Dialect::Hlfir,
        };
        can_move
            && op
                .operands()
                .into_iter()
                .all(|operand| self.is_invariant(operand))
    }

    fn is_safe_to_load(&self, address: Value) -> bool {
        let root = memory::root(address);
        let is_sure = match element_of(address) {
            Some(element) => element.result() == address && !memory::is_assumed_size(root),
            None => address == root || is_component(address, root),
        };
        is_sure
            && !memory::declared_with(
                root,
                &[Flag::Optional, Flag::Pointer, Flag::FortranVolatile],
            )
            && !self.footprint.touch(self.memory, root).writes
    }

    /// Makes an invariant value available before the nest, and returns it.
    fn lift(&self, value: Value) -> Value {
        let Some(op) = value.def().filter(|_| value.is_defined_in(self.root)) else {
            return value;
        };
        let b = Builder::before(self.root).located(op.location());
        let element = op
            .cast::<fir::Load>()
            .and_then(|load| element_of(load.memref()));
        for operand in op.operand_uses() {
            self.lift(operand.value());
        }
        let lifted = match (element, expression(value)) {
            (Some(element), _) => {
                let at = Poly::each(&element.indices());
                let mut loads = self.loads.borrow_mut();
                *(loads.entry((base_of(element), at))).or_insert_with(|| guarded_load(b, element))
            }
            // Built again, a division cannot trap.
            (_, Some(poly)) => b.convert(poly.build(b), value.ty()),
            _ => {
                b.take(op);
                return value;
            }
        };
        op.replace_with(&[lifted]);
        lifted
    }
}

fn is_component(address: Value, root: Value) -> bool {
    let op = address
        .def_as::<hlfir::Designate>()
        .filter(|op| op.operands().len() == 1);
    op.is_some_and(|op| op.memref() == root || is_component(op.memref(), root))
}

/// Loads an element that the nest may never have reached, or gives 0 if there is no such element.
fn guarded_load(b: Builder, element: hpf::Pick) -> Value {
    let array = element.array();
    let bounds = match Mapping::of_array(array) {
        Some(layout) => layout.bounds,
        None => build::bounds(b, array),
    };
    let mut exists = b.boolean(true);
    if array.ty().form() == Form::Box && array.def_as::<hlfir::Declare>().is_none() {
        let address = b.convert(b.address(array), Type::index());
        exists = b.compare(Compare::Ne, address, b.index(0));
    }
    for (index, range) in element.indices().into_iter().zip(bounds) {
        let index = Poly::of(index);
        let room = (&index - range.lower).minimum(range.upper - index).build(b);
        exists = b.binary(
            arith::Andi,
            exists,
            b.compare(Compare::Ge, room, b.index(0)),
        );
    }
    let ty = element.result().ty().element();
    let (op, inside, outside) = b.branch(exists, &[ty]);
    inside.give(&[inside.load(inside.copy(element).result())]);
    outside.give(&[outside.zero(ty)]);
    op.result()
}
