//! Inspectors, executors and shared memory.

use super::communication::{reduction, site};
use crate::analysis::usage::Usage;
use crate::ir::{Attr, Builder, Compare, Op, Result, Value};
use crate::passes::runtime::{Runtime, Word, list, pointer, word, words};
use indexmap::IndexSet;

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

fn indices(op: Op, skipped: usize) -> Value {
    let indices: Vec<_> = op.operands().drain(skipped..).map(Word::from).collect();
    list(Builder::before(op), &indices)
}

/// The `uses` and `combines` arguments.
fn uses(op: Op) -> Result<[Word; 2]> {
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

pub(super) fn note(runtime: &Runtime, op: Op) {
    let b = Builder::before(op);
    let arguments = words![
        runtime.place(b),
        op.integer("reference").unwrap_or_default(),
        indices(op, 2),
        op.operand(1),
        i64::from(op.has("guess")),
    ];
    runtime.call(b, "ccopt_note", &arguments);
    op.erase();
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
    let arguments = words![runtime.place(b), op.operand(0), indices(op, 1)];
    match op.has("fails") {
        true => runtime.end(b, "ccopt_require", &arguments),
        false => runtime.call(b, "ccopt_require", &arguments),
    }
    op.replace_with(&[b.index(0)]);
}

pub(super) fn share(runtime: &Runtime, op: Op) -> Result<()> {
    let block = op.integer("block").unwrap_or_default();
    let arguments = [words![op.operand(0), block], uses(op)?].concat();
    runtime.call(Builder::before(op), "ccopt_share", &arguments);
    op.replace_with(&[op.operand(0)]);
    Ok(())
}

pub(super) fn shared_element(runtime: &Runtime, op: Op) {
    let (b, writes) = (Builder::before(op), i64::from(op.has("marks")));
    let arguments = words![runtime.place(b), op.operand(0), indices(op, 1), writes];
    let address = runtime.handle(b, "ccopt_shared_element", &arguments);
    op.replace_with(&[b.convert(address, op.result().ty())]);
}

pub(super) fn cached(runtime: &Runtime, op: Op) -> Result<()> {
    let b = Builder::before(op);
    b.take_all(op.body());
    runtime.call(b, "ccopt_release", &words![site(op)?, op.operand(0)]);
    op.erase();
    Ok(())
}
