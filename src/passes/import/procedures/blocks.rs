//! Calls of long procedures that work on a few values of one grid point, such as a 5 x 5 block solve.
//!
//! Such a procedure is given copies of the mapped values. It then needs no copy of its own at each call.

use crate::analysis::memory::{self, Memory};
use crate::analysis::poly::Poly;
use crate::analysis::section::Range;
use crate::ir::{Builder, Form, Op, Use, Value, fir, hlfir};
use crate::passes::build::{self, Loops};
use crate::passes::import::view::first_of_sequence;

/// The fewest ops of such a procedure, and the most elements of a block.
const FEWEST_OPS: usize = 1_000;
const MOST_ELEMENTS: i64 = 128;

/// An argument that runs through the leading dimensions of an array.
struct Block {
    argument: Use,
    first: hlfir::Designate,
    extents: Vec<Poly>,
    is_set: bool,
}

/// The elements of the dummy that an address is passed to, if it is a small array of constant size.
fn elements(call: Op, address: Value) -> Option<i64> {
    let ty = memory::dummy(call, address)?.ty();
    (ty.form() == Form::Reference && ty.element().is_trivial()).then_some(())?;
    let count = ty
        .extents()
        .into_iter()
        .try_fold(1, |all: i64, own| all.checked_mul(own?))?;
    (1..=MOST_ELEMENTS).contains(&count).then_some(count)
}

fn is_long_and_local(memory: &Memory, call: Op, callee: Op) -> bool {
    let summary = memory.summary(call);
    call.enclosing::<fir::DoLoop>().is_some()
        && summary.collective.is_none()
        && summary.uses_only_arguments()
        && callee.walk().len() >= FEWEST_OPS
}

/// Whether a call only updates a block that it is given, so that a loop learns nothing from its body.
pub(super) fn is_updated(memory: &Memory, call: Op, callee: Op, address: Value) -> bool {
    let reads_first = |dummy: Value| {
        let accesses = dummy
            .block()
            .parent()
            .walk()
            .flat_map(|op| memory.accesses(op));
        let first = accesses
            .into_iter()
            .find(|own| memory::root(own.address) == dummy);
        first.is_some_and(|own| own.touch.reads)
    };
    elements(call, address).is_some()
        && is_long_and_local(memory, call, callee)
        && memory::dummy(call, address).is_some_and(reads_first)
}

/// Passes copies at the positions that are `mapped`, if all are blocks. Tells whether it has.
pub(super) fn pass_copies(memory: &Memory, call: Op, callee: Op, mapped: &[bool]) -> bool {
    let arguments = call.operand_uses().filter(|at| mapped[at.position()]);
    let blocks = arguments
        .map(|at| Block::of(memory, at))
        .collect::<Option<Vec<_>>>();
    let blocks = blocks.filter(|_| is_long_and_local(memory, call, callee));
    blocks
        .map(|all| all.iter().for_each(Block::pass_copy))
        .is_some()
}

impl Block {
    fn of(memory: &Memory, argument: Use) -> Option<Self> {
        let (call, address) = (argument.op, argument.value());
        let (first, mut count) = (first_of_sequence(argument)?, elements(call, address)?);
        let is_alias = |at: Use| {
            at != argument && memory.may_alias(memory::root(at.value()), memory::root(address))
        };
        let is_alike =
            memory::dummy(call, address)?.ty().element() == first.memref().ty().element();
        (is_alike && !call.operand_uses().any(is_alias)).then_some(())?;
        let (bounds, mut extents) = (
            build::bounds(Builder::before(call), first.memref()),
            Vec::new(),
        );
        for (index, Range { lower, upper }) in Poly::each(&first.indices()).into_iter().zip(bounds)
        {
            let room = (upper - &index + 1).constant().filter(|&room| room > 0)?;
            extents.push(room.min(count).into());
            if count <= room {
                let is_set = (memory.accesses(call).iter())
                    .any(|own| own.address == address && own.touch.writes);
                return Some(Self {
                    argument,
                    first,
                    extents,
                    is_set,
                });
            }
            (index == lower && count % room == 0).then_some(())?;
            count /= room;
        }
        None
    }

    fn pass_copy(&self) {
        let (call, array) = (self.argument.op, self.first.memref());
        let (before, bounds) = (Builder::before(call), build::from_one(&self.extents));
        let ty = array
            .ty()
            .element()
            .sequence(&Vec::from_iter(self.extents.iter().map(Poly::constant)));
        let copy = before.declare(
            before.local(ty),
            ".tmp.ccopt",
            &build::extents(before, &bounds),
            None,
        );
        for (b, is_out) in [(before, false), (Builder::after(call), true)] {
            if self.is_set || !is_out {
                let starts = Poly::each(&self.first.indices())
                    .into_iter()
                    .zip(build::bounds(b, array));
                let Loops { indices, body, .. } = Loops::new(b, &bounds);
                let position = |(at, (index, range)): (usize, (Poly, Range))| {
                    index - range.lower + indices.get(at).cloned().unwrap_or(1.into())
                };
                let positions = Vec::from_iter(starts.enumerate().map(position));
                let mut ends = [
                    build::element_at(body, array, &positions),
                    build::element_at(body, copy, &indices),
                ];
                ends.rotate_left(usize::from(is_out));
                body.assign(body.load(ends[0]), ends[1]);
            }
        }
        self.argument
            .set(before.convert(before.address(copy), self.argument.value().ty()));
    }
}
