//! Where static variables lie.

use super::memory;
use crate::ir::{Op, Value};

/// The size of what a declaration names, or 1 if that is no constant.
pub(crate) fn bytes(declare: Op) -> i64 {
    let variable = declare.results()[1].ty().pointee();
    variable
        .and_then(|ty| ty.bytes(declare.module()))
        .unwrap_or(1)
}

/// Whether a root is a named constant or a literal.
pub(crate) fn is_constant(root: Value) -> bool {
    let global = memory::global(root).and_then(|name| root.def()?.lookup(name));
    global.is_some_and(|global| global.has("constant"))
}

/// Whether two roots, perhaps of different procedures, overlap in one global.
pub(crate) fn overlap(one: Value, other: Value) -> bool {
    let span = |root: Value| {
        let declare = root.def_named("hlfir.declare")?;
        let start = declare.integer("storage_offset")?;
        Some(start..start + bytes(declare))
    };
    memory::global(one).is_some_and(|name| memory::global(other) == Some(name))
        && (span(one).zip(span(other))).is_none_or(|(a, b)| a.start < b.end && b.start < a.end)
}
