//! Inspectors and executors.

use super::communication::{reduction, site};
use super::ownership::opaque;
use crate::analysis::usage::Usage;
use crate::ir::{Attr, Builder, Compare, Op, Result, Type, Value};
use crate::passes::runtime::{Runtime, Word, list, pointer, scratch, word, words};
use indexmap::{IndexMap, IndexSet};

/// Gives an array a new version wherever it may be written, if anything asks for versions.
pub(super) fn touch_written(runtime: &Runtime, ops: &[Op]) {
    if !(ops.iter()).any(|op| op.is("comm.inspect") || op.is("comm.share")) {
        return;
    }
    let (usage, mut written) = (Usage::default(), IndexSet::new());
    let is_stored = |array: &Value| {
        let made = array.def().map(Op::name);
        array.ty().as_mapped().is_some() && matches!(made, None | Some("hpf.allocate" | "hpf.bind"))
    };
    for &op in ops.iter().filter(|op| !op.is("hpf.free")) {
        for array in op.operands().into_iter().filter(is_stored) {
            if usage.touch(op, array).writes {
                written.insert((op.enclosing("hpf.parallel").unwrap_or(op), array));
            }
        }
    }
    for (op, array) in written {
        runtime.call(Builder::before(op), "ccopt_touch", &words![array]);
    }
}

/// Marks the inspections whose executors may read a rank's own elements where they are.
pub(super) fn allow_borrowing(ops: &[Op]) {
    const READERS: [&str; 6] = [
        "hpf.element",
        "hpf.require",
        "comm.inspect",
        "comm.note",
        "comm.table",
        "comm.gather",
    ];
    let usage = Usage::default();
    for &gather in ops.iter().filter(|op| op.is("comm.gather")) {
        let (array, buffer) = (gather.operand(0), gather.operand(1));
        // Another value may be the same array, and an exchange may move its storage.
        let may_move = |op: &Op| {
            !READERS.contains(&op.name()) && op.operands().iter().any(|v| v.ty() == array.ty())
        };
        let mut users = buffer.users();
        users.retain(|&user| user != gather);
        for op in std::iter::successors(gather.next(), |op| op.next()) {
            if users.is_empty() || usage.may_write(op, array) || op.walk().iter().any(may_move) {
                break;
            }
            users.retain(|&user| user != op && !op.contains(user));
        }
        if let Some(inspect) = buffer.def().filter(|_| users.is_empty()) {
            inspect.set_attr("borrows", Attr::unit());
        }
    }
}

/// The indices of an op whose operands are an array and indices.
pub(super) fn indices(b: Builder, op: Op) -> Value {
    let indices: Vec<_> = op.operands().drain(1..).map(Word::from).collect();
    list(b, &indices)
}

/// The `uses` and `combines` arguments.
pub(super) fn uses(op: Op) -> Result<[Word; 2]> {
    let b = Builder::before(op);
    let flags = (0..).zip(["fetches", "stores", "flagged", "snapshot", "borrows"]);
    let bits: i64 = flags
        .map(|(bit, name)| i64::from(op.has(name)) << bit)
        .sum();
    let combines = match op.has("op") {
        true => {
            let element = super::arrays::parts(op.operand(0)).1;
            list(b, &reduction(op, element)?.map(Word::from))
        }
        false => b.op("fir.zero_bits").value(pointer()),
    };
    Ok(words![bits, combines])
}

pub(super) fn inspect(runtime: &Runtime, op: Op) -> Result<()> {
    let mut references = IndexMap::<_, Vec<_>>::new();
    for note in op.find("comm.note") {
        let notes = references.entry(note.integer("reference")).or_default();
        notes.push(note);
    }
    for notes in references.values() {
        note_in_batches(runtime, op, notes);
    }
    let (b, lists) = (Builder::before(op), op.segments());
    let version = |&value: &Value| match value.ty().as_mapped() {
        Some(_) => runtime.integer(b, "ccopt_version", &words![value]),
        None => b.load(value),
    };
    let key = lists[2].iter().copied().chain(lists[3].iter().map(version));
    let arguments = words![
        site(op)?,
        op.operand(0),
        op.integer("references").unwrap_or_default(),
        lists[2].len() as i64,
        lists[3].len() as i64,
        list(b, &key.map(Word::from).collect::<Vec<_>>()),
    ];
    let kept = runtime.handle(b, "ccopt_inspect_begin", &arguments);
    let arguments = [words![site(op)?, op.operand(1)], uses(op)?].concat();
    let is_new = b.compare(Compare::Eq, b.convert(kept, word()), b.integer(word(), 0));
    let (choice, new, old) = b.branch(is_new, &[pointer()]);
    new.take_all(op.body());
    new.give(&[runtime.handle(new, "ccopt_inspect_end", &arguments)]);
    old.give(&[kept]);
    op.replace_with(&[choice.result()]);
    Ok(())
}

/// Collects the notes of one reference on the stack, and hands them over when it is full.
fn note_in_batches(runtime: &Runtime, inspect: Op, notes: &[Op]) {
    const BATCH_WORDS: usize = 256;
    let (first, start) = (notes[0], Builder::before(inspect));
    let width = first.operands().len() - 1;
    let room = BATCH_WORDS / width;
    let (batch, filled) = (scratch(start, room * width), start.local(Type::index()));
    start.store(start.index(0), filled);
    let hand_over = |b: Builder| {
        let arguments = words![
            runtime.place(b),
            first.integer("reference").unwrap_or_default(),
            batch,
            b.load(filled),
            i64::from(first.has("guess")),
        ];
        runtime.call(b, "ccopt_note", &arguments);
        b.store(b.index(0), filled);
    };
    hand_over(Builder::at_end(inspect.body(), first.location()));
    for &note in notes {
        let b = Builder::before(note);
        let count = opaque(b.load(filled));
        for (at, &value) in (0..).zip(&note.operands()[1..]) {
            let place = b.coordinate(batch, (&count * width as i64 + at).build(b));
            b.store(b.convert(value, word()), place);
        }
        let count = (count + 1).build(b);
        b.store(count, filled);
        hand_over(b.when(b.compare(Compare::Eq, count, b.index(room as i64))));
        note.erase();
    }
}

pub(super) fn table(runtime: &Runtime, op: Op) {
    let (b, reference) = (Builder::before(op), op.integer("reference"));
    let arguments = words![op.operand(0), reference.unwrap_or_default()];
    let first = runtime.handle(b, "ccopt_table", &arguments);
    op.replace_with(&[b.convert(first, op.result().ty())]);
}

/// `comm.gather` and `comm.scatter`.
pub(super) fn carry(runtime: &Runtime, op: Op) -> Result<()> {
    let name = op.name().replace("comm.", "ccopt_");
    let arguments = words![site(op)?, op.operand(0), op.operand(1)];
    runtime.call(Builder::before(op), &name, &arguments);
    op.erase();
    Ok(())
}

pub(super) fn require(runtime: &Runtime, op: Op) {
    let b = Builder::before(op);
    let arguments = words![runtime.place(b), op.operand(0), indices(b, op)];
    match op.has("fails") {
        true => runtime.end(b, "ccopt_require", &arguments),
        false => runtime.call(b, "ccopt_require", &arguments),
    }
    op.replace_with(&[b.index(0)]);
}
