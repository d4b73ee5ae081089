//! Allocating, viewing, packing and freeing arrays, and storing one element.

use super::mappings::linear_subscripts;
use crate::ir::{Builder, Compare, Op, Result, Type, Value, fir, hpf};
use crate::passes::runtime::{Runtime, Word, ends, field, list, pointer, scratch, word, words};
use ccopt_runtime::abi;

/// The rank and the element type of an `!hpf.array`.
pub(super) fn parts(array: Value) -> (usize, Type) {
    array.ty().as_mapped().expect("the value is a mapped array")
}

fn element_bytes(op: Op) -> Result<i64> {
    let element = parts(op.result()).1;
    (element.bytes(op.module()))
        .ok_or_else(|| op.error(format!("the size of {element} is not a constant")))
}

pub(super) fn allocate(runtime: &Runtime, op: hpf::Allocate) -> Result<()> {
    let bytes = element_bytes(*op)?;
    let mut halo = op.halo();
    halo.resize(2 * parts(op.result()).0, 0);

    let allocate = |b, zeroed: bool| {
        let (place, halo) = (runtime.place(b), list(b, halo.clone()));
        let arguments = words![place, op.mapping(), bytes, halo, zeroed];
        match op.may_fail() {
            true => runtime.ask(b, abi::TRY_ALLOCATE, &arguments),
            false => runtime.ask(b, abi::ALLOCATE, &arguments),
        }
    };
    let b = Builder::before(op);
    let array = match op.key() {
        None => allocate(b, op.zeroed()),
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

pub(super) fn view(runtime: &Runtime, op: hpf::View) -> Result<()> {
    let b = Builder::before(op);
    let (variable, rank) = (op.variable(), parts(op.result()).0);
    if !variable.ty().is_address() || variable.ty().rank() != rank {
        return Err(op.error(format!("{} is no variable of rank {rank}", variable.ty())));
    }
    let descriptor = b.boxed(variable);
    let byte_stride = |dimension| {
        let dimensions = (b.op::<fir::BoxDims>())
            .val(descriptor)
            .dim(b.index(dimension as i64))
            .results(&[Type::index(); 3]);
        Word::from(dimensions.build().byte_stride())
    };
    let strides = list(b, (0..rank).map(byte_stride));
    let first = b.convert(b.address(descriptor), pointer());
    let arguments = words![op.mapping(), element_bytes(*op)?, first, strides];
    op.replace_with(&[runtime.ask(b, abi::VIEW, &arguments)]);
    Ok(())
}

pub(super) fn free(runtime: &Runtime, op: hpf::Free) {
    runtime.call(Builder::before(op), abi::FREE, &words![op.array()]);
    op.erase();
}

pub(super) fn store(runtime: &Runtime, op: hpf::Store) {
    let b = Builder::before(op);
    let (place, indices) = (runtime.place(b), list(b, op.indices()));
    let arguments = words![place, op.array(), indices, op.value()];
    runtime.call(b, abi::STORE_ELEMENT, &arguments);
    op.erase();
}

pub(super) fn move_section(runtime: &Runtime, op: hpf::Move) {
    let b = Builder::before(op);
    let bounds = op.ranges().read();
    let ranges = list(b, ends(bounds));
    let arguments = words![op.from(), op.to_(), ranges, op.all_()];
    runtime.call(b, abi::MOVE, &arguments);
    op.erase();
}

pub(super) fn bind(runtime: &Runtime, op: hpf::Bind) -> Result<()> {
    let b = Builder::before(op);
    let handle = b.convert(op.handle(), pointer());
    let arguments = words![handle, op.mapping(), element_bytes(*op)?];
    op.replace_with(&[runtime.ask(b, abi::BIND, &arguments)]);
    Ok(())
}

pub(super) fn has_storage(op: hpf::HasStorage) {
    let b = Builder::before(op);
    let first = field(b, op.array(), abi::array::BASE);

    op.replace_with(&[b.compare(Compare::Ne, first, b.index(0))]);
}

/// The number of variables of an `hpf.pack` or `hpf.unpack`, and the words of its section.
fn packed_section(op: hpf::Section) -> Result<(usize, Value)> {
    let bounds = op.ranges().read();
    let variables = bounds.len();
    let mut items = vec![Word::from(variables as i64)];
    items.extend(ends(bounds));
    for subscript in linear_subscripts(*op, op.subscripts().read(), variables)? {
        let variable = subscript
            .variable
            .map_or(abi::subscript::CONSTANT, |v| v as i64);
        items.extend(words![variable, subscript.stride, subscript.offset]);
    }
    Ok((variables, list(Builder::before(op), items)))
}

pub(super) fn pack(runtime: &Runtime, op: hpf::Pack) -> Result<()> {
    let (b, (rank, section)) = (Builder::before(op), packed_section(op.to())?);
    let out = scratch(b, rank);
    let arguments = words![runtime.place(b), op.array(), section, out];
    let first = runtime.ask(b, abi::PACK, &arguments);
    let extents: Vec<_> = (0..rank as i64).map(|at| field(b, out, at)).collect();
    let part = describe(b, first, parts(op.array()).1, &extents);
    op.replace_with(&[b.convert(part, op.result().ty())]);
    Ok(())
}

pub(super) fn unpack(runtime: &Runtime, op: hpf::Unpack) -> Result<()> {
    let (section, stores) = (packed_section(op.to())?.1, op.stores());
    let arguments = words![op.array(), section, op.part(), stores];
    runtime.call(Builder::before(op), abi::UNPACK, &arguments);
    op.erase();
    Ok(())
}

/// A Fortran descriptor of the dense array at `first`.
pub(super) fn describe(b: Builder, first: Value, element: Type, extents: &[Value]) -> Value {
    let elements = element.sequence(&vec![None; extents.len()]);
    let shape = b.shape(extents);
    let first = b.convert(first, elements.reference());
    (b.op::<fir::Embox>())
        .memref(first)
        .shape(shape)
        .result(elements.boxed())
}
