//! Inspectors and executors.

use super::communication::{reduction, site};
use super::ownership::opaque;
use crate::analysis::usage::Usage;
use crate::ir::{Builder, Code, Compare, Op, Result, Type, Value, comm, hpf};
use crate::passes::runtime::{Runtime, list, pointer, scratch, word, words};
use ccopt_runtime::abi;
use ccopt_runtime::abi::uses;
use indexmap::{IndexMap, IndexSet};

/// Gives an array a new version wherever it may be written, if anything asks for versions.
pub(super) fn touch_written(runtime: &Runtime, ops: &[Op]) {
    let (usage, mut written) = (Usage::default(), IndexSet::new());
    let is_stored = |array: &Value| {
        let made = array.def().map(Op::code);
        array.is_mapped() && matches!(made, None | Some(hpf::Allocate | hpf::Bind))
    };
    for &op in ops.iter().filter(|op| !op.is(hpf::Free)) {
        for array in op.operands().into_iter().filter(is_stored) {
            if usage.touch(op, array).writes {
                written.insert((op.enclosing::<hpf::Parallel>().map_or(op, Op::from), array));
            }
        }
    }
    for (op, array) in written {
        runtime.call(Builder::before(op), abi::TOUCH, &words![array]);
    }
}

/// The inspections whose executors may read a rank's own elements where they are.
pub(super) fn borrowers(module: Op) -> Vec<Op> {
    const READERS: [Code; 6] = [
        hpf::Element,
        hpf::Require,
        comm::Inspect,
        comm::Note,
        comm::Table,
        comm::Gather,
    ];
    let (usage, mut found) = (Usage::default(), Vec::new());
    for gather in module.all::<comm::Gather>() {
        let (array, buffer) = (gather.array(), gather.buffer());
        // Another value may be the same array, and an exchange may move its storage.
        let may_move = |op: &Op| {
            !READERS.contains(&op.code()) && op.operands().iter().any(|v| v.ty() == array.ty())
        };
        let mut users = buffer.users().only(|&user| user != *gather);
        for op in gather.later() {
            if users.is_empty() || usage.may_write(op, array) || op.walk().iter().any(may_move) {
                break;
            }
            users = users.only(|&user| !op.contains(user));
        }
        found.extend(buffer.def().filter(|_| users.is_empty()));
    }
    found
}

/// The `uses` and `combines` arguments.
pub(super) fn uses(op: comm::Indirect, borrows: bool) -> Result<(i64, Value)> {
    let b = Builder::before(op);
    let flags = [
        (op.fetches(), uses::FETCHES),
        (op.stores(), uses::STORES),
        (op.flagged(), uses::FLAGGED),
        (op.snapshot(), uses::SNAPSHOT),
        (borrows, uses::BORROWS),
    ];
    let bits = flags.iter().filter(|flag| flag.0).map(|flag| flag.1).sum();
    let combines = match op.op() {
        Some(how) => list(b, reduction(*op, how, super::arrays::parts(op.array()).1)?),
        None => b.zero(pointer()),
    };
    Ok((bits, combines))
}

pub(super) fn inspect(runtime: &Runtime, op: comm::Inspect, borrows: bool) -> Result<()> {
    let mut references = IndexMap::<_, Vec<_>>::new();
    for note in op.all::<comm::Note>() {
        let notes = references.entry(note.reference()).or_default();
        notes.push(note);
    }
    for notes in references.values() {
        note_in_batches(runtime, *op, notes);
    }
    let (b, values, versions) = (Builder::before(op), op.values(), op.versions());
    let version = |&value: &Value| super::checks::version(runtime, b, value);
    let key = values.iter().copied().chain(versions.iter().map(version));
    let (values, versions, key) = (values.len() as i64, versions.len() as i64, list(b, key));
    let arguments = words![
        site(op)?,
        op.array(),
        op.references(),
        values,
        versions,
        key
    ];
    let kept = runtime.ask(b, abi::INSPECT_BEGIN, &arguments);
    let (uses, combines) = uses(op.to(), borrows)?;
    let arguments = words![site(op)?, op.home(), uses, combines];
    let is_new = b.compare(Compare::Eq, b.convert(kept, word()), b.integer(word(), 0));
    let (choice, new, old) = b.branch(is_new, &[pointer()]);
    new.take_all(op.body());
    new.give(&[runtime.ask(new, abi::INSPECT_END, &arguments)]);
    old.give(&[kept]);
    op.replace_with(&[choice.result()]);
    Ok(())
}

/// Collects the notes of one reference on the stack, and hands them over when it is full.
fn note_in_batches(runtime: &Runtime, inspect: Op, notes: &[comm::Note]) {
    const BATCH_WORDS: usize = 256;
    let (first, start) = (notes[0], Builder::before(inspect));
    let width = 1 + first.indices().len();
    let room = BATCH_WORDS / width;
    let (batch, filled) = (scratch(start, room * width), start.local(Type::index()));
    start.store(start.index(0), filled);
    let hand_over = |b: Builder| {
        let (place, count) = (runtime.place(b), b.load(filled));
        let arguments = words![place, first.reference(), batch, count, first.guess()];
        runtime.call(b, abi::NOTE, &arguments);
        b.store(b.index(0), filled);
    };
    hand_over(Builder::at_end(inspect.body(), first.location()));
    for &note in notes {
        let b = Builder::before(note);
        let count = opaque(b.load(filled));
        for (at, value) in (0..).zip([note.count()].into_iter().chain(note.indices())) {
            let place = b.coordinate(batch, (&count * width as i64 + at).build(b));
            b.store(b.convert(value, word()), place);
        }
        let count = (count + 1).build(b);
        b.store(count, filled);
        hand_over(b.when(b.compare(Compare::Eq, count, b.index(room as i64))));
        note.erase();
    }
}

pub(super) fn table(runtime: &Runtime, op: comm::Table) {
    let (b, arguments) = (Builder::before(op), words![op.buffer(), op.reference()]);
    let first = runtime.ask(b, abi::TABLE, &arguments);
    op.replace_with(&[b.convert(first, op.result().ty())]);
}

pub(super) fn carry(runtime: &Runtime, op: comm::Executor) -> Result<()> {
    let name = if op.is(comm::Gather) {
        abi::GATHER
    } else {
        abi::SCATTER
    };
    let arguments = words![site(op)?, op.array(), op.buffer()];
    runtime.call(Builder::before(op), name, &arguments);
    op.erase();
    Ok(())
}

pub(super) fn require(runtime: &Runtime, op: hpf::Require) {
    let b = Builder::before(op);
    let arguments = words![runtime.place(b), op.array(), list(b, op.indices())];
    match op.fails() {
        true => runtime.end(b, abi::REQUIRE, &arguments),
        false => runtime.call(b, abi::REQUIRE, &arguments),
    }
    op.replace_with(&[b.index(0)]);
}
