//! Mapped arrays in modules, COMMON blocks and SAVE, which have one mapping in every procedure.

use super::placement::Placement;
use crate::analysis::memory;
use crate::ir::{Builder, Op, Result, Value};
use indexmap::IndexMap;
use std::rc::Rc;

/// Where a variable lies: its global, and its first byte in it.
type Storage = (&'static str, i64);

struct Static {
    placement: Rc<Placement>,
    /// The declaration that the first directive named.
    declare: Op,
}

#[derive(Default)]
pub(super) struct Statics(IndexMap<Storage, Static>);

fn storage(declare: Op) -> Option<Storage> {
    let offset = declare.integer("storage_offset").unwrap_or(0);
    Some((memory::global(declare.result())?, offset))
}

/// The name under which the runtime keeps a static array.
pub(super) fn key(declare: Op) -> Option<String> {
    storage(declare).map(|(global, offset)| match offset {
        0 => global.to_owned(),
        _ => format!("{global}+{offset}"),
    })
}

fn bytes(declare: Op) -> i64 {
    let variable = declare.results()[1].ty().pointee();
    variable
        .and_then(|ty| ty.bytes(declare.module()))
        .unwrap_or(1)
}

impl Statics {
    /// Notes the mapping of a variable, if it is static.
    pub(super) fn add(&mut self, declare: Op, placement: &Rc<Placement>) -> Result<()> {
        let Some(storage) = storage(declare).filter(|_| !placement.is_replicated()) else {
            return Ok(());
        };
        if !placement.is_constant() {
            let message = format!(
                "'{}' is static, so its mapping must be constant",
                placement.name
            );
            return Err(placement.location.error(message));
        }
        let placement = placement.clone();
        self.0
            .entry(storage)
            .or_insert(Static { placement, declare });
        Ok(())
    }

    /// The mapping of the storage that a declaration names, if it is mapped.
    pub(super) fn find(&self, declare: Op) -> Result<Option<Rc<Placement>>> {
        let Some((global, start)) = storage(declare) else {
            return Ok(None);
        };
        let overlaps = |&(&(other, first), found): &(&Storage, &Static)| {
            other == global
                && first < start + bytes(declare)
                && start < first + bytes(found.declare)
        };
        let Some((&(_, first), found)) = self.0.iter().find(overlaps) else {
            return Ok(None);
        };
        let [own, other] = [declare, found.declare].map(|op| op.result().ty());
        if first == start && own.extents() == other.extents() && own.element() == other.element() {
            return Ok(Some(found.placement.clone()));
        }
        if declare.result_users().is_empty() {
            return Ok(None);
        }
        Err(declare.error(format!(
            "'{}' shares storage with the mapped array '{}', but has another shape or type",
            memory::name(declare.result()),
            found.placement.name
        )))
    }

    /// Declares each array that has an initial value twice: as it is mapped, and as that value.
    pub(super) fn initial_values(&self, b: Builder) -> Vec<[Op; 2]> {
        let has_value = |&(&(global, _), _): &(&Storage, _)| {
            let Some(global) = b.module().lookup(global) else {
                return false;
            };
            let is_blank = |op: &Op| {
                matches!(
                    op.name(),
                    "fir.zero_bits" | "fir.undefined" | "fir.has_value"
                )
            };
            !global.walk()[1..].iter().all(is_blank)
                || (global.has("initVal") && global.text("linkName") != Some("common"))
        };
        let declared = |found: &Static| rebuild(b, found.declare.result()).def();
        let twice = |(_, found)| Some([declared(found)?, declared(found)?]);
        self.0.iter().filter(has_value).filter_map(twice).collect()
    }

    /// Erases the globals that only held mapped arrays.
    pub(super) fn erase_storage(&self, module: Op) {
        let addresses = module.find("fir.address_of");
        let used: Vec<_> = addresses
            .iter()
            .filter_map(|op| op.text("symbol"))
            .collect();
        for (global, _) in self.0.keys().filter(|(global, _)| !used.contains(global)) {
            module.lookup(global).into_iter().for_each(Op::erase);
        }
    }
}

/// Builds again a value that depends on constants alone.
fn rebuild(b: Builder, value: Value) -> Value {
    let op = value
        .def()
        .expect("a static variable's address is a constant");
    let operands: Vec<_> = op.operands().into_iter().map(|v| rebuild(b, v)).collect();
    let copy = b.copy(op);
    (0..)
        .zip(operands)
        .for_each(|(position, operand)| copy.set_operand(position, operand));
    let position = op.results().iter().position(|&result| result == value);
    copy.results()[position.unwrap_or(0)]
}
