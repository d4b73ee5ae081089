//! `--relocate`: evaluates a subexpression where its operands live, so that only its value moves.
//! The idea is that of Roth, *Optimizing Fortran 90D Programs for SIMD Execution*.

use super::sweeps;
use crate::analysis::levels;
use crate::analysis::mapping::{self, Owners, WIDEST_HALO, mapping_of};
use crate::analysis::poly::{Atom, Poly};
use crate::analysis::section::Range;
use crate::analysis::sweep::{Element, Sweep};
use crate::analysis::usage::Usage;
use crate::ir::{Builder, Op, Value, arith, fir, hlfir, hpf};
use crate::passes::build::{self, Loops};
use crate::passes::simplify;
use crate::remark::optimised;
use indexmap::IndexSet;
use std::collections::HashMap;

pub(in crate::passes) fn run(function: Op) -> bool {
    let usage = Usage::default();
    let nests = sweeps(&usage, function).into_iter();
    let moved = |nest| std::iter::from_fn(|| relocate(&usage, nest)).count();
    nests.map(moved).sum::<usize>() > 0
}

fn owners(element: &Element) -> Owners {
    element.layout.owners(&element.subscripts)
}

/// The ops of the innermost body that compute a value from elements, last first.
struct Tree<'a> {
    ops: IndexSet<Op>,
    leaves: Vec<&'a Element>,
}

impl<'a> Tree<'a> {
    fn of(sweep: &'a Sweep, top: Op) -> Option<Self> {
        let (mut ops, mut leaves) = (IndexSet::from([top]), Vec::new());
        let mut pending = vec![top];
        while let Some(op) = pending.pop() {
            if let Some(leaf) = sweep.references.iter().find(|r| r.op == op) {
                (leaf.is_certain && op.cast::<fir::Load>()?.memref().is_from(hpf::Element))
                    .then_some(())?;
                leaves.push(leaf);
                continue;
            }
            let is_arithmetic = op.is_effect_free() || op.is(hlfir::NoReassoc);
            (is_arithmetic && op.regions().is_empty() && op.results().len() == 1).then_some(())?;
            for operand in op.operands() {
                if operand.is_defined_in(sweep.loops[0]) {
                    let inner = operand.def()?;
                    pending.extend(ops.insert(inner).then_some(inner));
                }
            }
        }
        let is_own = |op: &Op| {
            let mut users = op.result().users();
            *op == top || op.is(arith::Constant) || users.all(|user| ops.contains(&user))
        };
        ops.iter().all(is_own).then_some(Self { ops, leaves })
    }

    /// Whether its operands live together, far from `home`, and are larger than its value.
    fn gains(&self, sweep: &Sweep, home: &Owners) -> bool {
        let (top, Some(first)) = (self.ops[0], self.leaves.first()) else {
            return false;
        };
        // A shift that only the run knows is likely to be short.
        let is_near = |shifts: Vec<Poly>| {
            let is_short = |shift: &Poly| shift.constant().is_none_or(|n| n.abs() <= WIDEST_HALO);
            (shifts.iter()).all(|shift| shift.variables().is_empty() && is_short(shift))
        };
        let is_steady = |leaf: &&Element| {
            let mut others = sweep.references.iter().filter(|r| r.array == leaf.array);
            owners(leaf) == owners(first)
                && !leaf.layout.is_opaque
                && used_once(sweep, leaf).is_some()
                && others.all(|other| !other.touch.writes)
        };
        let is_alongside = |write: &Element| {
            let ranges =
                Vec::from_iter(sweep.lengths.iter().map(|length| Range::new(0, length - 1)));
            let [own, home] = [*first, write].map(|own| (&*own.layout, &own.subscripts[..]));
            levels::alongside(own, home, &ranges).is_some()
        };
        let distinct: IndexSet<_> = self
            .leaves
            .iter()
            .map(|r| (r.array, &r.subscripts))
            .collect();
        let bytes = |value: Value| value.ty().bytes(top.module()).unwrap_or(i64::MAX);
        let sizes = (distinct.iter())
            .filter_map(|(array, _)| array.ty().as_mapped()?.1.bytes(top.module()));
        top.result().ty().is_trivial()
            && top
                .result()
                .ty()
                .integer_bits()
                .is_none_or(|bits| bits >= 8)
            && distinct.len() > 1
            && sizes.sum::<i64>() > bytes(top.result())
            && self.leaves.iter().all(is_steady)
            && !owners(first).axes.is_empty()
            && !sweep
                .references
                .iter()
                .filter(|r| r.touch.writes)
                .any(is_alongside)
            && !owners(first).shifts_from(home).is_some_and(is_near)
    }
}

/// `Some` if each loop has a subscript to itself, so that no element is used twice.
fn used_once(sweep: &Sweep, element: &Element) -> Option<()> {
    let mut unused: Vec<_> = (0..sweep.loops.len()).collect();
    for subscript in &element.subscripts {
        subscript.is_invariant_in(sweep.loops[0]).then_some(())?;
        if let Some(&number) = subscript.variables().first() {
            let (stride, rest) = subscript.linear_in(&Atom::Variable(number))?;
            (stride.constant().is_some() && rest.variables().is_empty()).then_some(())?;
            unused.remove(unused.iter().position(|&n| n == number)?);
        }
    }
    unused.is_empty().then_some(())
}

fn relocate(usage: &Usage, nest: Op) -> Option<()> {
    let sweep = Sweep::of(&usage.memory, nest)?;
    let home = owners(sweep.references.iter().find(|r| r.touch.writes)?);
    let body = sweep.loops[sweep.loops.len() - 1].body();
    let far = sweep.references.iter().filter(|r| owners(r) != home);
    (far.count() > 1).then_some(())?;
    let mut trees = body.ops().rev().filter_map(|op| Tree::of(&sweep, op));
    let tree = trees.find(|tree| tree.gains(&sweep, &home))?;
    let (top, first) = (tree.ops[0], tree.leaves[0]);

    // The temporary is mapped like the first operand, and indexed as that is.
    let b = Builder::before(nest);
    let ty = top.result().ty().mapped(first.subscripts.len());
    let temporary = build::allocate(b, mapping_of(first.array)?, ty);
    build::free(Builder::after(nest), temporary);
    let lengths: Vec<_> = sweep.lengths.iter().rev().cloned().collect();
    let loops = Loops::new(b, &build::from_one(&lengths)).independent();
    let trips: Vec<_> = loops.indices.iter().rev().map(|index| index - 1).collect();
    let at = |element: &Element| -> Vec<_> {
        let subscripts = element.subscripts.iter();
        subscripts.map(|s| mapping::at(s, &trips)).collect()
    };
    let (b, mut copies) = (loops.body, HashMap::new());
    for op in nest.walk().filter(|op| tree.ops.contains(op)) {
        let copy = match tree.leaves.iter().find(|leaf| leaf.op == op) {
            Some(leaf) => b.load(build::element(b, leaf.array, &at(leaf))),
            None => {
                let copy = b.copy(op);
                copy.map_operands(|operand| copies.get(&operand).copied().unwrap_or(operand));
                copy.result()
            }
        };
        copies.insert(op.result(), copy);
    }
    b.store(
        copies[&top.result()],
        build::element(b, temporary, &at(first)),
    );

    let b = Builder::before(top);
    let element = first
        .op
        .to::<fir::Load>()
        .memref()
        .def_as::<hpf::Element>()?;
    let indices = Poly::each(&element.indices());
    top.replace_with(&[b.load(build::element(b, temporary, &indices))]);
    simplify::sweep(nest);
    optimised(
        nest,
        "relocate",
        "a part of this expression is computed where its operands live",
    );
    Some(())
}
