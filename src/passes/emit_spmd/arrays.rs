//! Allocating, viewing, packing and freeing arrays, and storing one element.

use super::mappings::{CONSTANT, linear_subscripts};
use crate::analysis::section;
use crate::ir::{Builder, Compare, Op, Result, Type, Value};
use crate::passes::runtime::{Runtime, Word, field, list, pointer, scratch, word, words};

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
        runtime.handle(
            b,
            if op.has("may_fail") {
                "ccopt_try_allocate"
            } else {
                "ccopt_allocate"
            },
            &arguments,
        )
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

pub(super) fn move_section(runtime: &Runtime, op: Op) {
    let b = Builder::before(op);
    let bounds = section::expressions(op, "ranges").into_iter();
    let ranges = list(b, &bounds.map(Word::from).collect::<Vec<_>>());
    let arguments = words![
        op.operand(0),
        op.operand(1),
        ranges,
        i64::from(op.has("all"))
    ];
    runtime.call(b, "ccopt_move", &arguments);
    op.erase();
}

/// A handle is the address of the descriptor.
pub(super) fn handle(op: Op) {
    op.replace_with(&[Builder::before(op).convert(op.operand(0), word())]);
}

pub(super) fn bind(runtime: &Runtime, op: Op) -> Result<()> {
    let b = Builder::before(op);
    let arguments = words![
        b.convert(op.operand(0), pointer()),
        op.operand(1),
        element_bytes(op)?
    ];
    op.replace_with(&[runtime.handle(b, "ccopt_bind", &arguments)]);
    Ok(())
}

pub(super) fn has_storage(op: Op) {
    let b = Builder::before(op);
    let first = field(b, op.operand(0), 0);

    op.replace_with(&[b.compare(Compare::Ne, first, b.index(0))]);
}

/// The number of variables of an `hpf.pack` or `hpf.unpack`, and the words of its section.
fn packed_section(op: Op) -> Result<(usize, Value)> {
    let bounds = section::expressions(op, "ranges");
    let variables = bounds.len() / 2;
    let mut items = vec![Word::from(variables as i64)];
    items.extend(bounds.into_iter().map(Word::from));
    for subscript in linear_subscripts(op, variables)? {
        let variable = subscript.variable.map_or(CONSTANT, |v| v as i64);
        items.extend(words![variable, subscript.stride, subscript.offset]);
    }
    Ok((variables, list(Builder::before(op), &items)))
}

pub(super) fn pack(runtime: &Runtime, op: Op) -> Result<()> {
    let (b, (rank, section)) = (Builder::before(op), packed_section(op)?);
    let out = scratch(b, rank);
    let arguments = words![runtime.place(b), op.operand(0), section, out];
    let first = runtime.handle(b, "ccopt_pack", &arguments);
    let extents: Vec<_> = (0..rank as i64).map(|at| field(b, out, at)).collect();
    let part = describe(b, first, parts(op.operand(0)).1, &extents);
    op.replace_with(&[b.convert(part, op.result().ty())]);
    Ok(())
}

pub(super) fn unpack(runtime: &Runtime, op: Op) -> Result<()> {
    let (section, stores) = (packed_section(op)?.1, i64::from(op.has("stores")));
    let arguments = words![op.operand(0), section, op.operand(1), stores];
    runtime.call(Builder::before(op), "ccopt_unpack", &arguments);
    op.erase();
    Ok(())
}

/// A Fortran descriptor of the dense array at `first`.
pub(super) fn describe(b: Builder, first: Value, element: Type, extents: &[Value]) -> Value {
    let elements = element.sequence(&vec![None; extents.len()]);
    let shape = (b.op("fir.shape").operands(extents)).value(Type::shape(extents.len()));
    let first = b.convert(first, elements.reference());
    (b.op("fir.embox"))
        .segments(&[&[first], &[shape], &[], &[], &[]])
        .value(elements.boxed())
}
