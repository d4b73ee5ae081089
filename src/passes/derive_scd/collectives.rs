//! The reductions and last values of one parallel region.

use crate::analysis::memory;
use crate::analysis::poly::Poly;
use crate::ir::{Builder, Compare, Form, Is, Op, Result, Type, Value, comm, fir, hlfir, hpf};
use crate::passes::build;

pub(super) fn derive(region: hpf::Parallel, after: Builder) -> Result<()> {
    let before = Builder::before(region);
    for op in region.body().ops() {
        match op.view() {
            Is::HpfReduction(op) => {
                let (address, count) = storage(before, op.variable());
                let count = count.build(before);
                let draft = before.op::<comm::ReduceBegin>().op(op.op());
                draft.values(address).count(count).build();
                let b = delay(*region, op.variable()).map_or(after, Builder::before);
                let draft = b.op::<comm::Reduce>().op(op.op()).home(region.home());
                draft.values(address).count(count).build();
            }
            Is::HpfLastValue(op) => {
                let (variable, key) = (op.variable(), op.key());
                let bytes = variable.ty().element().bytes(op.module());
                let (Some(bytes), [Some(words)]) = (bytes, &key.ty().extents()[..]) else {
                    return Err(op.error("a last value needs elements and a key of constant size"));
                };
                let (address, count) = storage(before, variable);
                let draft = after.op::<comm::Select>().key(key).words(*words);
                draft
                    .data(address)
                    .bytes((count * bytes).build(after))
                    .build();
            }
            _ => continue,
        }
        op.erase();
    }
    Ok(())
}

/// Moves the load of a temporary's total into the one later branch that needs it, if there is one.
/// The ranks then combine their values only if they take that branch.
fn delay(region: Op, variable: Value) -> Option<Op> {
    variable.def_as::<fir::Alloca>()?;
    let users = variable
        .users()
        .only(|&op| !region.contains(op) && !op.is(comm::ReduceBegin));
    let [store, load] = [fir::Store, fir::Load].map(|name| users.iter().find(|op| op.is(name)));
    let (&store, &load) = store.zip(load).filter(|_| users.len() == 2)?;
    let readers = load.result().users();
    let block = readers.first()?.block();
    let (branch, start) = (block.parent(), block.ops()[0]);
    let is_after = |op: Op, other: Op| op.block() == other.block() && other.is_before(op);
    (branch.is(fir::If)
        && readers.iter().all(|reader| reader.block() == block)
        && is_after(region, store)
        && is_after(load, region)
        && is_after(branch, load))
    .then(|| {
        if start.location().is_unlikely() {
            load.mark_unlikely();
        }
        Builder::before(start).take(load)
    })
}

/// The address of a contiguous variable, and the number of its elements.
fn storage(b: Builder, variable: Value) -> (Value, Poly) {
    let lengths = build::bounds(b, variable)
        .into_iter()
        .map(|range| range.length().maximum(0));
    let mut count = lengths.fold(Poly::from(1), |count, length| count * length);
    let address = b.address(variable);
    let is_temporary = memory::root(variable)
        .def_as::<hlfir::Declare>()
        .is_some_and(|own| own.memref().def_as::<fir::Allocmem>().is_some());
    if variable.ty().form() == Form::Box && !is_temporary {
        // It may be unallocated, if the region never reaches it.
        let exists = b.compare(Compare::Ne, b.convert(address, Type::index()), b.index(0));
        count = Poly::of(b.select(exists, count.build(b), b.index(0)));
    }
    (address, count)
}
