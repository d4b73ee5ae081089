//! Shared memory.
//!
//! Each reference that only reads has a `ccopt_window`, and calls the runtime when it leaves that.

use super::communication::site;
use super::irregular::{indices, uses};
use super::ownership::opaque;
use crate::analysis::poly::Poly;
use crate::ir::{Builder, Compare, Op, Result, Type, Value};
use crate::passes::runtime::{Runtime, field, field_of_type, pointer, scratch, word, words};

/// The words of `ccopt_window`, and of each span in it.
const FIRST: i64 = 0;
const SPANS: i64 = 1;
const SPAN_WORDS: i64 = 3;
const LOWER: i64 = 0;
const EXTENT: i64 = 1;
const STRIDE: i64 = 2;

/// A rank looks for questions once in so many trips of a loop. It is a power of 2.
const PATIENCE: i64 = 128;

pub(super) fn share(runtime: &Runtime, op: Op) -> Result<()> {
    let block = op.integer("block").unwrap_or_default();
    let arguments = [words![op.operand(0), block], uses(op)?].concat();
    runtime.call(Builder::before(op), "ccopt_share", &arguments);
    op.replace_with(&[op.operand(0)]);
    Ok(())
}

/// Answers other ranks now and then, at the place of an element of `share`.
pub(super) fn attend(runtime: &Runtime, share: Op, element: Op) {
    let (start, b) = (Builder::after(share), Builder::before(element));
    let trips = start.local(Type::index());
    start.store(start.index(0), trips);
    let count = b.binary("arith.addi", b.load(trips), b.index(1));
    b.store(count, trips);
    let rest = b.binary("arith.andi", count, b.index(PATIENCE - 1));
    let is_due = b.compare(Compare::Eq, rest, b.index(0));
    runtime.call(b.when(is_due), "ccopt_attend", &[]);
}

pub(super) fn element(runtime: &Runtime, share: Op, op: Op) {
    let b = Builder::before(op);
    let call = |b: Builder, window: Value| {
        let (place, writes) = (runtime.place(b), i64::from(op.has("marks")));
        let arguments = words![place, op.operand(0), indices(b, op), writes, window];
        runtime.handle(b, "ccopt_shared_element", &arguments)
    };
    let address = match share.has("stores") {
        true => call(b, b.op("fir.zero_bits").value(pointer())),
        false => through_window(Builder::after(share), op, call),
    };
    op.replace_with(&[b.convert(address, op.result().ty())]);
}

/// The address of an element, by a window that is empty at `start` and that `call` moves.
fn through_window(start: Builder, op: Op, call: impl Fn(Builder, Value) -> Value) -> Value {
    let (b, indices) = (Builder::before(op), &op.operands()[1..]);
    let length = SPANS + SPAN_WORDS * indices.len() as i64;
    let window = scratch(start, length as usize);
    for position in 0..length {
        let place = start.coordinate(window, start.index(position));
        start.store(start.integer(word(), 0), place);
    }
    let spans = (SPANS..).step_by(SPAN_WORDS as usize);
    let (mut is_outside, mut distances) = (b.boolean(false), Vec::new());
    for (span, &index) in spans.zip(indices) {
        let index = b.convert(index, Type::index());
        let distance = b.binary("arith.subi", index, field(b, window, span + LOWER));
        let is_beyond = b.is_beyond(distance, field(b, window, span + EXTENT));
        is_outside = b.binary("arith.ori", is_outside, is_beyond);
        distances.push((span, opaque(distance)));
    }
    let (choice, outside, inside) = b.branch(is_outside, &[pointer()]);
    outside.give(&[call(outside, window)]);
    let add = |sum: Poly, (span, distance): (i64, Poly)| {
        sum + distance * opaque(field(inside, window, span + STRIDE))
    };
    let offset = distances.into_iter().fold(Poly::default(), add);
    let bytes = Type::integer(8).sequence(&[None]).reference();
    let first = field_of_type(inside, window, FIRST, pointer());
    let address = inside.coordinate(inside.convert(first, bytes), offset.build(inside));
    inside.give(&[inside.convert(address, pointer())]);
    choice.result()
}

pub(super) fn cached(runtime: &Runtime, op: Op) -> Result<()> {
    let b = Builder::before(op);
    b.take_all(op.body());
    runtime.call(b, "ccopt_release", &words![site(op)?, op.operand(0)]);
    op.erase();
    Ok(())
}
