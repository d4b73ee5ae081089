//! Allocating, viewing and freeing arrays, and storing one element.

use super::runtime::{Runtime, Word, list, pointer, word, words};
use crate::ir::{Builder, Compare, Op, Result, Type, Value};

/// The rank and the element type of an `!hpf.array`.
pub(super) fn parts(array: Value) -> (usize, Type) {
    array.ty().as_mapped().expect("the value is a mapped array")
}

fn element_bytes(op: Op) -> Result<i64> {
    let element = parts(op.result()).1;
    (element.bytes(op.module()))
        .ok_or_else(|| op.error(format!("the size of {element} is not a constant")))
}

/// The indices of an op whose operands are an array, a variable, and indices.
pub(super) fn indices(op: Op) -> Value {
    let indices: Vec<_> = op.operands().drain(2..).map(Word::from).collect();
    list(Builder::before(op), &indices)
}

pub(super) fn allocate(runtime: &Runtime, op: Op) -> Result<()> {
    let bytes = element_bytes(op)?;
    let mut halo = op.integers("halo");
    halo.resize(2 * parts(op.result()).0, 0);
    let halo: Vec<_> = halo.into_iter().map(Word::from).collect();
    let allocate = |b, zeroed: bool| {
        let (place, halo) = (runtime.place(b), list(b, &halo));
        let arguments = words![place, op.operand(0), bytes, halo, i64::from(zeroed)];
        runtime.handle(b, "ccopt_allocate", &arguments)
    };
    let b = Builder::before(op);
    let array = match op.text("key") {
        None => allocate(b, op.has("zeroed")),
        Some(key) => {
            let saved = runtime.saved(b, key);
            let address = b.convert(b.load(saved), word());
            let first = b.when(b.compare(Compare::Eq, address, b.integer(word(), 0)));
            first.store(allocate(first, true), saved);
            b.load(saved)
        }
    };
    op.replace_with(&[array]);
    Ok(())
}

pub(super) fn view(runtime: &Runtime, op: Op) -> Result<()> {
    let b = Builder::before(op);
    let (variable, rank) = (op.operand(0), parts(op.result()).0);
    if !variable.ty().is_address() || variable.ty().rank() != rank {
        return Err(op.error(format!("{} is no variable of rank {rank}", variable.ty())));
    }
    let descriptor = b.boxed(variable);
    let byte_stride = |dimension| {
        let dimensions = (b.op("fir.box_dims"))
            .operands(&[descriptor, b.index(dimension as i64)])
            .results(&[Type::index(); 3]);
        Word::from(dimensions.build().results()[2])
    };
    let strides = list(b, &(0..rank).map(byte_stride).collect::<Vec<_>>());
    let first = b.convert(b.address(descriptor), pointer());
    let arguments = words![op.operand(1), element_bytes(op)?, first, strides];
    op.replace_with(&[runtime.handle(b, "ccopt_view", &arguments)]);
    Ok(())
}

pub(super) fn free(runtime: &Runtime, op: Op) {
    runtime.call(Builder::before(op), "ccopt_free", &words![op.operand(0)]);
    op.erase();
}

pub(super) fn store(runtime: &Runtime, op: Op) {
    let b = Builder::before(op);
    let arguments = words![runtime.place(b), op.operand(0), indices(op), op.operand(1)];
    runtime.call(b, "ccopt_store_element", &arguments);
    op.erase();
}
