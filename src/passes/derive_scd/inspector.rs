//! The inspectors of one region, and its executor.
//!
//! An inspector is a copy of the region that only works out subscripts. One whose subscripts are
//! irregular elements themselves comes after their inspector, and looks them up as the executor does.

use super::key::Key;
use super::region::effects;
use crate::analysis::lookup::Lookup;
use crate::analysis::memory::Memory;
use crate::analysis::poly::Poly;
use crate::analysis::slice::Slice;
use crate::ir::{Attr, Builder, Compare, Op, Result, Type, Value};
use crate::passes::remark;
use std::collections::HashMap;

/// Gives each of the accesses a buffer, which is filled before the region and stored at `after`.
pub(super) fn derive(memory: &Memory, accesses: Vec<(Op, Key)>, after: Builder) -> Result<()> {
    let mut pending = accesses;
    while let Some((first, _)) = pending.first() {
        let region = first.block().parent();
        let ready = pending.iter().enumerate().find_map(|(at, (access, _))| {
            let lookups = Lookup::all(*access);
            let slice = Slice::of(memory, region, &lookups);
            let waits = slice.ops.iter().any(|op| op.is("hpf.access"));
            (!waits).then_some((at, lookups, slice))
        });
        let cycle = || first.error("an inspected access needs its own elements for its subscripts");
        let (at, lookups, slice) = ready.ok_or_else(cycle)?;
        let (access, key) = pending.remove(at);
        inspect(memory, access, key, (&lookups, &slice), after);
    }
    Ok(())
}

fn inspect(
    memory: &Memory,
    access: Op,
    key: Key,
    (lookups, slice): (&[Lookup], &Slice),
    after: Builder,
) {
    let (region, array) = (access.block().parent(), access.operand(0));
    let b = Builder::before(region).located(access.location());
    let (mut fetches, mut stores, mut is_certain) = (false, false, true);
    for lookup in lookups {
        for &element in &lookup.elements {
            let (reads, writes) = effects(memory, element);
            (fetches, stores) = (fetches | reads, stores | writes);
            is_certain &= !reads && writes && !lookup.is_guess;
        }
    }
    let operator = access.attr("op");
    let flagged = stores && !is_certain && operator.is_none();
    fetches &= operator.is_none();

    let (_, element) = array.ty().as_mapped().expect("the array is mapped");
    let message = key.explanation(array);
    remark(region.module(), b.location(), "inspected", &message);
    let [values, versions] = key.build(memory, b);
    let mut draft = (b.op("comm.inspect"))
        .segments(&[&[array], &[region.operand(0)], &values, &versions])
        .attr("references", Attr::i64(lookups.len() as i64))
        .flag("fetches", fetches)
        .flag("stores", stores)
        .flag("flagged", flagged);
    if let Some(operator) = operator {
        draft = draft.attr("op", operator);
    }
    let op = draft.regions(1).results(&[element.mapped(1)]).build();
    let body = Builder::at_end(op.regions()[0].add_block(&[]), b.location());
    copy_slice(body, region, array, lookups, slice);

    let operands = [array, op.result()];
    if fetches {
        b.op("comm.gather").operands(&operands).build();
    }
    if stores {
        let after = after.located(b.location());
        after.op("comm.scatter").operands(&operands).build();
    }
    for (reference, lookup) in (0..).zip(lookups) {
        let first = next_entry(region, op.result(), reference, lookup.before);
        for &element in &lookup.elements {
            let marks = flagged && effects(memory, element).1;
            redirect(element, operands, lookup, first, marks);
        }
    }
    access.erase();
}

/// Builds a region that has only the slice, and a note in place of each lookup.
fn copy_slice(b: Builder, region: Op, array: Value, lookups: &[Lookup], slice: &Slice) {
    let note = |(reference, lookup): (i64, &Lookup)| {
        let b = Builder::before(lookup.before).located(lookup.elements[0].location());
        let start = b.anchor();
        let indices: Vec<_> = lookup.indices.iter().map(|index| index.build(b)).collect();
        let op = (b.op("comm.note"))
            .attr("reference", Attr::i64(reference))
            .flag("guess", lookup.is_guess)
            .operands(&[array, lookup.count.build(b)])
            .operands(&indices)
            .build();
        let built = std::iter::successors(Some(op), |op| op.previous());
        built.take_while(|&op| op != start).collect::<Vec<_>>()
    };
    let notes: Vec<_> = (0..).zip(lookups).flat_map(note).collect();
    let copy = b.copy(region);
    let twins: HashMap<_, _> = copy.walk().into_iter().zip(region.walk()).collect();
    for op in copy.walk().into_iter().skip(1).rev() {
        let original = twins[&op];
        if slice.ops.contains(&original) || notes.contains(&original) {
            op.remove_attr("marks");
            if op.is("scf.execute_region") && !slice.entire.contains(&original) {
                Builder::before(op).take_body(op.body());
                op.erase();
            }
        } else if op.is("fir.result") {
            let b = Builder::before(op);
            let unused = |value: &Value| b.op("fir.undefined").value(value.ty());
            b.give(&op.operands().iter().map(unused).collect::<Vec<_>>());
        } else if !op.is_terminator() {
            op.erase();
        }
    }
    notes.into_iter().for_each(Op::erase);
}

/// Reads the entries of a table one after another, each time that the program comes to `before`.
fn next_entry(region: Op, buffer: Value, reference: i64, before: Op) -> Value {
    let b = Builder::before(region);
    let table = (b.op("comm.table"))
        .attr("reference", Attr::i64(reference))
        .operands(&[buffer])
        .value(Type::integer(32).sequence(&[None]).reference());
    let cursor = b.local(Type::index());
    let start = Builder::at_start(region.body(), b.location());
    start.store(start.index(0), cursor);
    let take = |op: Op, entries: Poly| {
        let b = Builder::before(op);
        let first = b.load(cursor);
        b.store(b.binary("arith.addi", first, entries.build(b)), cursor);
        first
    };
    let (b, each) = (Builder::before(before), before.block().parent());
    // A loop that takes all its entries at once needs only its own index.
    let position = if each.is("fir.do_loop") && Poly::of(each.operand(2)).is(1) {
        let [lower, upper] = [0, 1].map(|position| Poly::of(each.operand(position)));
        let first = take(each, (upper - lower + 1).maximum(0));
        let skipped = Builder::before(each).binary("arith.subi", first, each.operand(0));
        b.binary("arith.addi", skipped, each.body().arguments()[0])
    } else {
        take(before, 1.into())
    };
    b.convert(b.load(b.coordinate(table, position)), Type::index())
}

/// Makes an element one of the buffer, where the first of its lookup lies at `first`.
fn redirect(element: Op, [array, buffer]: [Value; 2], lookup: &Lookup, first: Value, marks: bool) {
    let b = Builder::before(element);
    let distance = Poly::of(element.operand(1)) - &lookup.indices[0];
    let mut place = (distance + Poly::of(first)).build(b);
    if lookup.is_guess {
        let is_outside = b.compare(Compare::Eq, first, b.index(i32::MIN.into()));
        // The element that is out of bounds may be a later one of the lookup.
        place = unless_outside(element, array, is_outside, place, false);
    }
    let draft = b.op("hpf.element").operands(&[buffer, place]);
    element.replace_with(&[draft.flag("marks", marks).value(element.result().ty())]);
}

/// Gives `index`, or ends the run if the element is out of bounds. Whatever is computed from the
/// result takes the test along. If the test `is_exact`, it holds only for such an element.
pub(super) fn unless_outside(
    element: Op,
    array: Value,
    is_outside: Value,
    index: Value,
    is_exact: bool,
) -> Value {
    let (op, outside, inside) = Builder::before(element).branch(is_outside, &[Type::index()]);
    let draft = outside
        .op("hpf.require")
        .flag("fails", is_exact)
        .operands(&[array]);
    outside.give(&[draft
        .operands(&element.operands()[1..])
        .value(Type::index())]);
    inside.give(&[index]);
    op.result()
}
