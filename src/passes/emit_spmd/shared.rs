//! Shared memory.
//!
//! Each reference that only reads has a `ccopt_window`, and calls the runtime when it leaves that.

use super::communication::site;
use super::irregular::uses;
use super::ownership::opaque;
use crate::analysis::poly::Poly;
use crate::ir::{Builder, Compare, Op, Result, Type, Value, arith, comm, hpf};
use crate::passes::runtime::{Runtime, field, field_of_type, list, pointer, scratch, word, words};
use ccopt_runtime::abi;
use ccopt_runtime::abi::span::{self, EXTENT, LOWER, STRIDE};
use ccopt_runtime::abi::window::{FIRST, SPANS};

/// A rank polls for block requests once in so many iterations of a loop. It is a power of 2.
const PATIENCE: i64 = 128;

pub(super) fn share(runtime: &Runtime, op: comm::Share) -> Result<()> {
    let (uses, combines) = uses(op.to(), false)?;
    let arguments = words![op.array(), op.block_(), uses, combines];
    runtime.call(Builder::before(op), abi::SHARE, &arguments);
    op.replace_with(&[op.array()]);
    Ok(())
}

/// Answers other ranks now and then, at the place of an element of `share`.
pub(super) fn attend(runtime: &Runtime, share: Op, element: Op) {
    let (start, b) = (Builder::after(share), Builder::before(element));
    let trips = start.local(Type::index());
    start.store(start.index(0), trips);
    let count = b.binary(arith::Addi, b.load(trips), b.index(1));
    b.store(count, trips);
    let rest = b.binary(arith::Andi, count, b.index(PATIENCE - 1));
    let is_due = b.compare(Compare::Eq, rest, b.index(0));
    runtime.call(b.when(is_due), abi::ATTEND, &[]);
}

pub(super) fn element(runtime: &Runtime, share: comm::Share, op: hpf::Element) {
    let b = Builder::before(op);
    let call = |b: Builder, window: Value| {
        let (place, writes) = (runtime.place(b), op.marks());
        let arguments = words![place, op.array(), list(b, op.indices()), writes, window];
        runtime.ask(b, abi::SHARED_ELEMENT, &arguments)
    };
    let address = match share.stores() {
        true => call(b, b.zero(pointer())),
        false => through_window(Builder::after(share), op, call),
    };
    op.replace_with(&[b.convert(address, op.result().ty())]);
}

/// The address of an element, by a window that is empty at `start` and that `call` moves.
fn through_window(
    start: Builder,
    op: hpf::Element,
    call: impl Fn(Builder, Value) -> Value,
) -> Value {
    let (b, indices) = (Builder::before(op), &op.indices());
    let length = SPANS + span::WORDS * indices.len() as i64;
    let window = scratch(start, length as usize);
    for position in 0..length {
        let place = start.coordinate(window, start.index(position));
        start.store(start.integer(word(), 0), place);
    }
    let spans = (SPANS..).step_by(span::WORDS as usize);
    let (mut is_outside, mut distances) = (b.boolean(false), Vec::new());
    for (span, &index) in spans.zip(indices) {
        let index = b.convert(index, Type::index());
        let distance = b.binary(arith::Subi, index, field(b, window, span + LOWER));
        let is_beyond = b.is_beyond(distance, field(b, window, span + EXTENT));
        is_outside = b.binary(arith::Ori, is_outside, is_beyond);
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

pub(super) fn cached(runtime: &Runtime, op: comm::Cached) -> Result<()> {
    let b = Builder::before(op);
    for prefetch in op.all::<comm::Prefetch>() {
        let (b, count) = (Builder::before(prefetch), prefetch.scds().len() as i64);
        let (scds, arrays) = (list(b, prefetch.scds()), list(b, prefetch.data()));
        runtime.call(
            b,
            abi::PREFETCH,
            &words![site(op)?, prefetch.block_(), count, scds, arrays],
        );
        prefetch.erase();
    }
    b.take_all(op.body());
    runtime.call(b, abi::RELEASE, &words![site(op)?, op.home()]);
    op.erase();
    Ok(())
}
