//! Proves that each iteration of a loop sets the elements of a work array before it reads them.

use crate::analysis::bounds::Bounds;
use crate::analysis::dependence::{Reference, base_of, common_loops};
use crate::analysis::nest::Nest;
use crate::analysis::poly::{Atom, Poly};
use crate::analysis::section::Range;
use crate::ir::Op;

/// Whether no read of an array, all of whose references these are, gets what an earlier iteration of
/// loop `number` left.
pub(super) fn is_covered(nest: &Nest, references: &[Reference], number: usize) -> bool {
    let is_inside = |reference: &Reference| reference.loops.contains(&number);
    let mut reads = references.iter().filter(|read| read.touch.reads);
    references.iter().all(is_inside)
        && reads.all(|read| references.iter().any(|write| covers(nest, write, read)))
}

/// Whether every iteration sets the same elements, so that the last leaves all their values.
pub(super) fn sets_alike(nest: &Nest, references: &[Reference], number: usize) -> bool {
    let is_fixed = |write: &Reference| {
        let mut inner = write.loops.iter().filter(|&&inner| inner > number);
        write.is_certain(nest)
            && write.ignores(nest, number)
            && inner.all(|&inner| {
                let Range { lower, upper } = &nest.levels[inner].bounds;
                nest.is_fixed(lower) && nest.is_fixed(upper)
            })
    };
    references.iter().filter(|r| r.touch.writes).all(is_fixed)
}

/// Whether `write` has set an element whenever `read` uses it, in one iteration of the loops around
/// both.
fn covers(nest: &Nest, write: &Reference, read: &Reference) -> bool {
    let is_store = write.is_entire && !write.touch.reads && !write.op.is("fir.call");
    if !is_store || write.element.map(base_of) != read.element.map(base_of) {
        return false;
    }
    let line = |op: Op| {
        std::iter::once(op)
            .chain(op.ancestors())
            .take_while(|&op| op != nest.root)
    };
    let mut statements = line(write.op).take_while(|&op| op == write.op || op.is("fir.do_loop"));
    let is_earlier = |first: Op| {
        let later = line(read.op).find(|op| op.block() == first.block());
        later.is_some_and(|later| first != later && first.is_before(later))
    };
    let mut own = write.loops[common_loops(write, read)..].to_vec();
    let known = nest.bounds(read.op);
    statements.any(is_earlier)
        && (write.subscripts.iter().zip(&read.subscripts))
            .all(|(set, used)| holds(nest, &known, &mut own, set, used))
        && own.is_empty()
}

/// Whether a subscript takes the value `used` in the loops `own`, less which it leaves those.
fn holds(nest: &Nest, known: &Bounds, own: &mut Vec<usize>, set: &Poly, used: &Poly) -> bool {
    let is_steady = |poly: &Poly| poly.is_invariant_in(nest.root);
    let Some(at) = own.iter().position(|&n| set.uses(&Atom::Variable(n))) else {
        return set == used && is_steady(set);
    };
    let number = own.remove(at);
    let (level, parts) = (&nest.levels[number], set.linear_in(&Atom::Variable(number)));
    let Some((stride, rest)) = parts.filter(|(stride, _)| stride.is(1) || stride.is(-1)) else {
        return false;
    };
    let value = (used - rest) * stride;
    let rooms = [&value - &level.bounds.lower, &level.bounds.upper - value];
    level.step == 1 && (rooms.iter()).all(|room| is_steady(room) && known.is_never_negative(room))
}
