//! The reductions and last values of one parallel region.

use crate::analysis::poly::Poly;
use crate::ir::{Attr, Builder, Compare, Form, Op, Result, Type, Value};
use crate::passes::build;

pub(super) fn derive(region: Op, after: Builder) -> Result<()> {
    let before = Builder::before(region);
    for op in region.body().ops() {
        match op.name() {
            "hpf.reduction" => {
                let operator = op.attr("op").expect("a reduction has an operator");
                let (address, count) = storage(before, op.operand(0));
                let operands = [address, count.build(before)];
                before
                    .op("comm.reduce_begin")
                    .attr("op", operator)
                    .operands(&operands)
                    .build();
                let draft = (delay(region, op.operand(0)).map_or(after, Builder::before))
                    .op("comm.reduce")
                    .attr("op", operator)
                    .operands(&operands);
                draft.operands(&[region.operand(0)]).build();
            }
            "hpf.last_value" => {
                let (variable, key) = (op.operand(0), op.operand(1));
                let bytes = variable.ty().element().bytes(op.module());
                let (Some(bytes), [Some(words)]) = (bytes, &key.ty().extents()[..]) else {
                    return Err(op.error("a last value needs elements and a key of constant size"));
                };
                let (address, count) = storage(before, variable);
                let operands = [address, (count * bytes).build(after), key];
                after
                    .op("comm.select")
                    .attr("words", Attr::i64(*words))
                    .operands(&operands)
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
    variable.def_named("fir.alloca")?;
    let mut users = variable.users();
    users.retain(|&op| !region.contains(op) && !op.is("comm.reduce_begin"));
    let [store, load] = ["fir.store", "fir.load"].map(|name| users.iter().find(|op| op.is(name)));
    let (&store, &load) = store.zip(load).filter(|_| users.len() == 2)?;
    let readers = load.result().users();
    let block = readers.first()?.block();
    let (branch, start) = (block.parent(), block.ops()[0]);
    let is_after = |op: Op, other: Op| op.block() == other.block() && other.is_before(op);
    (branch.is("fir.if")
        && readers.iter().all(|reader| reader.block() == block)
        && is_after(region, store)
        && is_after(load, region)
        && is_after(branch, load))
    .then(|| Builder::before(start).take(load))
}

/// The address of a contiguous variable, and the number of its elements.
fn storage(b: Builder, variable: Value) -> (Value, Poly) {
    let lengths = build::bounds(b, variable)
        .into_iter()
        .map(|range| range.length().maximum(0));
    let mut count = lengths.fold(Poly::from(1), |count, length| count * length);
    let address = b.address(variable);
    if variable.ty().form() == Form::Box {
        // It may be unallocated, if the region never reaches it.
        let exists = b.compare(Compare::Ne, b.convert(address, Type::index()), b.index(0));
        count = Poly::of(b.select(exists, count.build(b), b.index(0)));
    }
    (address, count)
}
