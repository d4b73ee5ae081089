//! Follows an address back to its *root*: a declared variable, a mapped array, or a temporary.

use crate::analysis::mapping::mapping_of;
use crate::analysis::symbol::Symbol;
use crate::ir::{Dialect, Flag, Form, Is, Op, Trait, Use, Value, arith, fir, hlfir, hpf};

/// The address that an op only narrows or describes, without touching its data.
pub(crate) fn derived_from(op: Op) -> Option<Value> {
    let source = op.cast::<fir::Derivation>()?.source();
    let derives = match op.code() {
        fir::Convert | hlfir::NoReassoc => {
            source.ty().is_address() && op.result().ty().is_address()
        }
        fir::Load => op.result().ty().form() == Form::Box,
        _ => true,
    };
    derives.then_some(source)
}

/// Whether an op only derives an address from this operand.
pub(super) fn is_derived(operand: Use) -> bool {
    derived_from(operand.op).is_some() && operand.op.to::<fir::Derivation>().source_use() == operand
}

pub(crate) fn root(address: Value) -> Value {
    let (mut value, mut declared) = (address, None);
    while let Some(op) = value.def() {
        if op.is(hlfir::Declare) {
            declared = Some(op.result());
        } else if op.is(hpf::Element) {
            // An ASSOCIATE name, or a dummy, of a mapped element is no variable of its own.
            declared = None;
        }
        if op.has(hpf::OWN) {
            break;
        }
        match derived_from(op) {
            Some(from) => value = from,
            None => break,
        }
    }
    declared.unwrap_or(value)
}

/// The ops by which an address comes from its origin, the last first.
pub(crate) fn steps(address: Value) -> impl Iterator<Item = Op> {
    let steps = std::iter::successors(address.def(), |&op| derived_from(op)?.def());
    steps.filter(|&op| derived_from(op).is_some())
}

/// An address before the casts that hide its type from flang's runtime.
pub(crate) fn uncast(address: Value) -> Value {
    let casts = steps(address).map_while(Op::cast::<fir::Convert>);
    casts.last().map_or(address, |cast| cast.value())
}

/// The pointer through which an address is found, as the load of its descriptor.
pub(crate) fn pointer_behind(address: Value) -> Option<fir::Load> {
    let mut loads = steps(address).filter_map(Op::cast::<fir::Load>);
    loads.find(|op| op.result().ty().has(Trait::Pointer) && captured_at(op.memref()).is_none())
}

/// Whether `address` is all of its root, under the same type.
pub(crate) fn is_whole(address: Value) -> bool {
    let root = root(address);
    let mut value = address;
    while let Some(declare) = value.def_as::<hlfir::Declare>() {
        if declare.result() == root {
            return address.ty().element() == root.ty().element();
        }
        let extents = value.ty().extents();
        if declare.memref().ty().extents() != extents || extents.contains(&None) {
            return false;
        }
        value = declare.memref();
    }
    value == root
}

/// What a root's address comes from: an allocation, a global's address, or an argument.
pub(crate) fn origin(root: Value) -> Value {
    let mut value = root;
    while let Some(from) = value.def().and_then(derived_from) {
        value = from;
    }
    value
}

/// The global that holds a root.
pub(crate) fn global(root: Value) -> Option<&'static str> {
    let op = origin(root).def()?;
    match op.view() {
        Is::FirAddressOf(op) => Some(op.symbol()),
        Is::HpfAllocate(op) => op.key(),
        _ => None,
    }
}

/// The family of a mapped array that pointers, components or MOVE_ALLOC may reach.
pub(crate) fn family(array: Value) -> Option<&'static str> {
    array.def().filter(|_| array.is_mapped())?.get(hpf::FAMILY)
}

/// Whether only the run can tell two mapped arrays apart.
pub(crate) fn may_be_same(one: Value, other: Value) -> bool {
    one != other
        && family(one).is_some()
        && family(one) == family(other)
        && (one.is_from(hpf::Bind) || other.is_from(hpf::Bind))
}

/// The name that the user gave a variable.
pub(crate) fn name(root: Value) -> &'static str {
    let Some(op) = root.def() else {
        return "an argument";
    };
    let mapping = mapping_of(root).and_then(Value::def_as::<hpf::Placement>);
    let mangled = op.variable_name().or(mapping.map(|op| op.name()));
    let name = mangled.map(|name| Symbol::of(name).name);
    name.filter(|name| !name.starts_with('.'))
        .unwrap_or("a temporary")
}

/// The name for a sentence. What has no name in the source is described in several words.
pub(crate) fn quoted(root: Value) -> String {
    match name(root) {
        words if words.contains(' ') => words.to_owned(),
        name => format!("'{name}'"),
    }
}

/// Every op that uses an address derived from `value`, with that address.
pub(crate) fn terminal_uses(value: Value) -> Vec<(Op, Value)> {
    let mut found = Vec::new();
    let mut pending = match value.def_as::<hlfir::Declare>() {
        Some(declare) => declare.results(),
        None => vec![value],
    };
    while let Some(address) = pending.pop() {
        for operand in address.uses() {
            let user = operand.op;
            if user.has(hpf::OWN) {
                continue;
            } else if is_derived(operand) {
                pending.extend(user.results().into_iter().filter(|&own| is_memory(own)));
            } else {
                found.push((user, address));
            }
        }
    }
    found
}

pub(super) fn is_null(address: Value) -> bool {
    root(address)
        .def()
        .is_some_and(|op| op.is(fir::ZeroBits) || op.is(fir::Absent))
}

pub(super) fn is_memory(value: Value) -> bool {
    value.ty().is_address() || value.is_mapped()
}

/// The variable as which a procedure with a body declares an argument.
pub(crate) fn dummy(call: Op, address: Value) -> Option<Value> {
    let function = call.called()?;
    let position = call.operands().iter().position(|&a| a == address)?;
    declaration(*function.region().entry()?.arguments().get(position)?)
}

/// The variable as which a procedure declares one of its arguments.
pub(crate) fn declaration(argument: Value) -> Option<Value> {
    let mut pending = vec![argument];
    while let Some(value) = pending.pop() {
        for user in value.users().filter(|&user| derived_from(user).is_some()) {
            if user.is(hlfir::Declare) {
                return Some(user.result());
            }
            pending.push(user.result());
        }
    }
    None
}

/// The list through which a host gives its variables to an internal procedure, and the position
/// in it, if `address` is such a place.
pub(crate) fn captured_at(address: Value) -> Option<(Value, i64)> {
    let op = address.def_as::<fir::CoordinateOf>()?;
    let [position] = op.coor()[..] else {
        return None;
    };
    let is_list = op.ref_().ty().loaded().is_some_and(|ty| ty.is_tuple());
    Some((op.ref_(), position.constant().filter(|_| is_list)?))
}

/// The addresses on such a list, with their positions.
pub(crate) fn captures(list: Value) -> Vec<(i64, Value)> {
    let places = list.users_as::<fir::CoordinateOf>();
    let stores = places.flat_map(|op| op.result().users_as::<fir::Store>());
    stores
        .filter_map(|store| Some((captured_at(store.memref())?.1, store.value())))
        .collect()
}

/// Whether an op puts an address on such a list.
pub(crate) fn is_capture(op: Op) -> bool {
    op.cast::<fir::Store>()
        .is_some_and(|op| captured_at(op.memref()).is_some())
}

pub(crate) fn is_assumed_size(root: Value) -> bool {
    let shape = root
        .def_as::<hlfir::Declare>()
        .and_then(|op| op.shape()?.def());
    let mut extents = shape.into_iter().flat_map(Op::operands);
    extents.any(|extent| extent.is_from(fir::AssumedSizeExtent))
}

pub(crate) fn declared_with(root: Value, flags: &[Flag]) -> bool {
    let declare = root.def_as::<hlfir::Declare>();
    declare.is_some_and(|declare| flags.iter().any(|&flag| declare.has_flag(flag)))
}

/// What an operand of an `arith.select` or a `fir.result` may become.
pub(super) fn merged(op: Op, position: usize) -> Value {
    match op.code() {
        arith::Select => op.result(),
        _ => op.block().parent().results()[position],
    }
}

/// Whether an op keeps an address, or passes it on, where [`root`] does not follow.
pub(crate) fn escapes_by(op: Op, address: Value) -> bool {
    match op.view() {
        Is::FirStore(op) => op.value() == address,
        // ALLOCATED and ASSOCIATED only compare it, and so does the table of attached arrays.
        Is::FirConvert(_) => !op.result().users().all(|user| {
            matches!(
                user.code(),
                arith::Cmpi | hpf::Attach | hpf::Attached | hpf::Detach
            )
        }),
        Is::FirInsertValue(_)
        | Is::CfBr(_)
        | Is::CfCondBr(_)
        | Is::ScfYield(_)
        | Is::FuncReturn(_) => true,
        // MERGE only reads the address that it picks.
        Is::FirResult(_) | Is::ArithSelect(_) => {
            let position = op.operands().iter().position(|&operand| operand == address);
            let reads = |(user, used): (Op, Value)| {
                user.dialect() == Dialect::Hlfir && !user.effects_on(used).1 || user.is(fir::Load)
            };
            !terminal_uses(merged(op, position.unwrap_or(0)))
                .into_iter()
                .all(reads)
        }
        _ => false,
    }
}

/// The Fortran variable whose address or descriptor an argument is.
pub(crate) fn variable_behind(argument: Value) -> Value {
    let is_variable = |op: &Op| {
        matches!(
            op.code(),
            hlfir::Declare | hlfir::Designate | hlfir::Associate | fir::Load
        )
    };
    match argument.def() {
        Some(op) if is_variable(&op) => op.result(),
        op => op.and_then(derived_from).map_or(argument, variable_behind),
    }
}
