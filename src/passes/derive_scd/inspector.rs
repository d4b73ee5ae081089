//! The inspectors of one region, and its executor.
//!
//! An inspector is a copy of the region that only works out subscripts. One whose subscripts are
//! irregular elements themselves comes after their inspector, and looks them up as the executor does.

use super::elements::{effects, unless_outside};
use crate::analysis::lookup::Lookup;
use crate::analysis::memory::Memory;
use crate::analysis::poly::Poly;
use crate::analysis::slice::Slice;
use crate::ir::{Builder, Compare, Op, Result, Type, Value, arith, comm, fir, hpf};
use crate::passes::inspection::Notes;
use crate::passes::inspection::key::Key;
use crate::remark;

/// Gives each of the accesses a buffer, which is filled before the region and stored at `after`.
pub(super) fn derive(
    memory: &Memory,
    accesses: Vec<(hpf::Access, Key)>,
    after: Builder,
) -> Result<()> {
    let mut pending = accesses;
    while let Some((first, _)) = pending.first() {
        let region = first.block().parent();
        let ready = pending.iter().enumerate().find_map(|(at, (access, _))| {
            let lookups = Lookup::all(*access);
            let slice = Slice::of(memory, region, &lookups);
            let waits = slice.ops.iter().any(|op| op.is(hpf::Access));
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
    access: hpf::Access,
    key: Key,
    (lookups, slice): (&[Lookup], &Slice),
    after: Builder,
) {
    let (region, array) = (
        access.block().parent().to::<hpf::Parallel>(),
        access.array(),
    );
    let b = Builder::before(region).located(access.location());
    let (mut fetches, mut stores, mut is_certain) = (false, false, true);
    for lookup in lookups {
        for &element in &lookup.elements {
            let (reads, writes) = effects(memory, element);
            (fetches, stores) = (fetches | reads, stores | writes);
            is_certain &= !reads && writes && !lookup.is_guess;
        }
    }
    let operator = access.op();
    let flagged = stores && !is_certain && operator.is_none();
    fetches &= operator.is_none();

    let (_, element) = array.ty().as_mapped().expect("the array is mapped");
    let message = key.explanation(array);
    remark::tell_at(b.module(), b.location(), remark::Kind::Inspected, &message);
    let [values, versions] = key.build(memory, b);
    let draft = (b.op::<comm::Inspect>())
        .array(array)
        .home(region.home())
        .values(&values)
        .versions(&versions)
        .references(lookups.len() as i64)
        .fetches(fetches)
        .stores(stores)
        .flagged(flagged);
    let op = draft.op(operator).results(&[element.mapped(1)]).build();
    let body = Builder::at_end(op.region().add_block(&[]), b.location());
    copy_slice(body, *region, array, lookups, slice);

    let operands = [array, op.result()];
    if fetches {
        b.op::<comm::Gather>()
            .array(array)
            .buffer(op.result())
            .build();
    }
    if stores {
        let after = after.located(b.location());
        after
            .op::<comm::Scatter>()
            .array(array)
            .buffer(op.result())
            .build();
    }
    for (reference, lookup) in (0..).zip(lookups) {
        let first = next_entry(*region, op.result(), reference, lookup.before);
        for &element in &lookup.elements {
            let marks = flagged && effects(memory, element).1;
            redirect(element, operands, lookup, first, marks);
        }
    }
    access.erase();
}

/// Builds a region that has only the slice, and a note in place of each lookup.
fn copy_slice(b: Builder, region: Op, array: Value, lookups: &[Lookup], slice: &Slice) {
    let mut notes = Notes::default();
    for (reference, lookup) in (0..).zip(lookups) {
        let place = Builder::before(lookup.before).located(lookup.elements[0].location());
        notes.add(place, |b| {
            let indices: Vec<_> = lookup.indices.iter().map(|index| index.build(b)).collect();
            (b.op::<comm::Note>())
                .reference(reference)
                .guess(lookup.is_guess)
                .array(array)
                .count(lookup.count.build(b))
                .indices(&indices)
                .build();
        });
    }
    notes.copy(b, region, slice);
}

/// Reads the entries of a table one after another, each time that the program comes to `before`.
fn next_entry(region: Op, buffer: Value, reference: i64, before: Op) -> Value {
    let b = Builder::before(region);
    let table = (b.op::<comm::Table>())
        .reference(reference)
        .buffer(buffer)
        .result(Type::integer(32).sequence(&[None]).reference());
    let cursor = b.local(Type::index());
    let start = Builder::at_start(region.body(), b.location());
    start.store(start.index(0), cursor);
    let take = |op: Op, entries: Poly| {
        let b = Builder::before(op);
        let first = b.load(cursor);
        b.store(b.binary(arith::Addi, first, entries.build(b)), cursor);
        first
    };
    let (b, each) = (Builder::before(before), before.block().parent());
    // A loop that takes all its entries at once needs only its own index.
    let position = if let Some(each) = each.cast::<fir::DoLoop>()
        && Poly::of(each.step()).is(1)
    {
        let [lower, upper, _] = each.loop_bounds().map(Poly::of);
        let first = take(*each, (upper - lower + 1).maximum(0));
        let skipped = Builder::before(each).binary(arith::Subi, first, each.lower_bound());
        b.binary(arith::Addi, skipped, each.loop_index())
    } else {
        take(before, 1.into())
    };
    b.convert(b.load(b.coordinate(table, position)), Type::index())
}

/// Makes an element one of the buffer, where the first of its lookup lies at `first`.
fn redirect(
    element: hpf::Element,
    [array, buffer]: [Value; 2],
    lookup: &Lookup,
    first: Value,
    marks: bool,
) {
    let b = Builder::before(element);
    let distance = Poly::of(element.indices()[0]) - &lookup.indices[0];
    let mut place = (distance + Poly::of(first)).build(b);
    if lookup.is_guess {
        let is_outside = b.compare(Compare::Eq, first, b.index(i32::MIN.into()));
        // The element that is out of bounds may be a later one of the lookup.
        place = unless_outside(element, array, is_outside, place, false);
    }
    let draft = b.op::<hpf::Element>().array(buffer).indices(&[place]);
    element.replace_with(&[draft.marks(marks).result(element.result().ty())]);
}
