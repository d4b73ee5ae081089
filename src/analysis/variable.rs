//! What tells the variables of a program apart, across its procedures.

use super::memory;
use crate::ir::{Op, Value, fir, func, hlfir, hpf};

/// Where a variable lies: its global, and its first byte in it.
pub(crate) type Storage = (&'static str, i64);

/// `None` for a dummy or an ASSOCIATE name too, whatever it stands for.
pub(crate) fn storage(declare: hlfir::Declare) -> Option<Storage> {
    if declare.has(hpf::OWN) || memory::root(declare.result()) != declare.result() {
        return None;
    }
    // flang also declares the element that it has looked up in a table.
    let is_fixed = |step: Op| {
        let indices = step.cast::<fir::CoordinateOf>().map(|op| op.coor());
        indices
            .iter()
            .flatten()
            .all(|index| index.constant().is_some())
    };
    memory::steps(declare.memref())
        .all(is_fixed)
        .then_some(())?;
    let offset = declare.storage_offset().unwrap_or(0);
    Some((memory::global(declare.result())?, offset))
}

/// The name under which the runtime keeps a static array.
pub(crate) fn key(declare: hlfir::Declare) -> Option<String> {
    storage(declare).map(|(global, offset)| match offset {
        0 => global.to_owned(),
        _ => format!("{global}+{offset}"),
    })
}

/// Whether a variable is a dummy argument or the result of its function.
pub(crate) fn is_in_interface(declare: hlfir::Declare) -> bool {
    let is_returned = |(user, _): (Op, Value)| {
        user.is(func::Return)
            || user.is(fir::Load) && user.result().users().any(|op| op.is(func::Return))
    };
    let variable = declare.result();
    memory::origin(variable).def().is_none()
        || memory::terminal_uses(variable).into_iter().any(is_returned)
}

/// Whether flang or a pass has made a variable, which then shares its name with others.
pub(crate) fn is_temporary(declare: hlfir::Declare) -> bool {
    declare.uniq_name().starts_with('.')
}

/// The name under which a variable is known in every procedure.
pub(crate) fn identity(declare: hlfir::Declare) -> String {
    let component = declare.get(hpf::COMPONENT).map(str::to_owned);
    component
        .or_else(|| key(declare))
        .map_or_else(|| declare.uniq_name().to_owned(), |key| format!("@{key}"))
}
