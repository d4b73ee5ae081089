//! Follows an address back to its *root*: a declared variable, a mapped array, or a temporary.

use super::Access;
use crate::analysis::mapping::mapping_of;
use crate::analysis::symbol::Symbol;
use crate::ir::{Flag, Form, Op, Trait, Value};

/// The unit attribute of a declaration that takes only its shape from its operand.
pub(crate) const OWN_ATTRIBUTE: &str = "hpf.own";

/// The address that an op only narrows or describes, without touching its data.
pub(crate) fn derived_from(op: Op) -> Option<Value> {
    let derives = match op.name() {
        "hlfir.declare"
        | "fir.declare"
        | "hlfir.designate"
        | "hlfir.parent_comp"
        | "fir.embox"
        | "fir.rebox"
        | "fir.rebox_assumed_rank"
        | "fir.box_addr"
        | "fir.emboxchar"
        | "fir.unboxchar"
        | "fir.coordinate_of"
        | "fir.array_coor"
        | "fir.volatile_cast"
        | "hlfir.copy_in" => true,
        "fir.convert" | "hlfir.no_reassoc" => {
            op.operand(0).ty().is_address() && op.result().ty().is_address()
        }
        "fir.load" => op.result().ty().form() == Form::Box,
        "hpf.element" | "hpf.access" | "hpf.view" | "comm.share" => true,
        _ => false,
    };
    derives.then(|| op.operand(0))
}

pub(crate) fn root(address: Value) -> Value {
    let (mut value, mut declared) = (address, None);
    while let Some(op) = value.def() {
        if op.is("hlfir.declare") {
            declared = Some(op.result());
        } else if op.is("hpf.element") {
            // An ASSOCIATE name, or a dummy, of a mapped element is no variable of its own.
            declared = None;
        }
        if op.has(OWN_ATTRIBUTE) {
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

/// The pointer through which an address is found, as the load of its descriptor.
pub(crate) fn pointer_behind(address: Value) -> Option<Op> {
    steps(address).find(|op| {
        op.is("fir.load")
            && op.result().ty().has(Trait::Pointer)
            && captured_at(op.operand(0)).is_none()
    })
}

/// Whether `address` is all of its root, under the same type.
pub(crate) fn is_whole(address: Value) -> bool {
    let root = root(address);
    let mut value = address;
    while let Some(declare) = value.def_named("hlfir.declare") {
        if declare.result() == root {
            return address.ty().element() == root.ty().element();
        }
        let extents = value.ty().extents();
        if declare.operand(0).ty().extents() != extents || extents.contains(&None) {
            return false;
        }
        value = declare.operand(0);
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
    match op.name() {
        "fir.address_of" => op.text("symbol"),
        _ => op.text("key"),
    }
}

/// The name that the user gave a variable.
pub(crate) fn name(root: Value) -> &'static str {
    let Some(op) = root.def() else {
        return "an argument";
    };
    let mapping = mapping_of(root).and_then(Value::def);
    let mangled = op
        .text("uniq_name")
        .or(mapping.and_then(|op| op.text("name")));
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
    let mut pending = match value.def_named("hlfir.declare") {
        Some(declare) => declare.results(),
        None => vec![value],
    };
    while let Some(address) = pending.pop() {
        for (user, position) in address.uses() {
            if user.has(OWN_ATTRIBUTE) {
                continue;
            } else if position == 0 && derived_from(user).is_some() {
                pending.extend(
                    user.results()
                        .into_iter()
                        .filter(|&result| is_memory(result)),
                );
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
        .is_some_and(|op| op.is("fir.zero_bits") || op.is("fir.absent"))
}

pub(super) fn is_memory(value: Value) -> bool {
    value.ty().is_address() || value.ty().as_mapped().is_some()
}

/// The variable as which a procedure with a body declares an argument.
pub(crate) fn dummy(access: &Access) -> Option<Value> {
    let function = access.op.lookup(access.op.callee()?)?;
    let position = access
        .op
        .operands()
        .iter()
        .position(|&a| a == access.address)?;
    declaration(*function.regions()[0].entry()?.arguments().get(position)?)
}

/// The variable as which a procedure declares one of its arguments.
pub(crate) fn declaration(argument: Value) -> Option<Value> {
    let mut pending = vec![argument];
    while let Some(value) = pending.pop() {
        for user in value
            .users()
            .into_iter()
            .filter(|&user| derived_from(user).is_some())
        {
            if user.is("hlfir.declare") {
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
    let op = address
        .def_named("fir.coordinate_of")
        .filter(|op| op.operands().len() == 2)?;
    let is_list = op.operand(0).ty().loaded().is_some_and(|ty| ty.is_tuple());
    Some((op.operand(0), op.operand(1).constant().filter(|_| is_list)?))
}

/// The addresses on such a list, with their positions.
pub(crate) fn captures(list: Value) -> Vec<(i64, Value)> {
    let places = list
        .users()
        .into_iter()
        .filter(|op| op.is("fir.coordinate_of"));
    let stores = places
        .flat_map(|op| op.result().users())
        .filter(|op| op.is("fir.store"));
    stores
        .filter_map(|store| Some((captured_at(store.operand(1))?.1, store.operand(0))))
        .collect()
}

/// Whether an op puts an address on such a list.
pub(crate) fn is_capture(op: Op) -> bool {
    op.is("fir.store") && captured_at(op.operand(1)).is_some()
}

pub(crate) fn is_assumed_size(root: Value) -> bool {
    let operands = root
        .def_named("hlfir.declare")
        .map(Op::operands)
        .unwrap_or_default();
    let mut extents = operands
        .into_iter()
        .skip(1)
        .filter_map(Value::def)
        .flat_map(Op::operands);
    extents.any(|extent| extent.def_named("fir.assumed_size_extent").is_some())
}

pub(crate) fn declared_with(root: Value, flags: &[Flag]) -> bool {
    let declare = root.def_named("hlfir.declare");
    declare.is_some_and(|declare| flags.iter().any(|&flag| declare.has_flag(flag)))
}

/// What an operand of an `arith.select` or a `fir.result` may become.
pub(super) fn merged(op: Op, position: usize) -> Value {
    match op.name() {
        "arith.select" => op.result(),
        _ => op.block().parent().results()[position],
    }
}

/// Whether an op keeps an address, or passes it on, where [`root`] does not follow.
pub(crate) fn escapes_by(op: Op, address: Value) -> bool {
    match op.name() {
        "fir.store" => op.operand(0) == address,
        // ALLOCATED and ASSOCIATED only compare it.
        "fir.convert" => !op.result().users().iter().all(|user| user.is("arith.cmpi")),
        "fir.insert_value" | "cf.br" | "cf.cond_br" | "scf.yield" | "func.return" => true,
        // MERGE only reads the address that it picks.
        "fir.result" | "arith.select" => {
            let position = op.operands().iter().position(|&operand| operand == address);
            let reads = |(user, used): (Op, Value)| {
                user.name().starts_with("hlfir.") && !user.effects_on(used).1 || user.is("fir.load")
            };
            !terminal_uses(merged(op, position.unwrap_or(0)))
                .into_iter()
                .all(reads)
        }
        _ => false,
    }
}
