//! Mapped arrays in modules, COMMON blocks and SAVE, which have one mapping in every procedure.

use super::placement::Placement;
use crate::analysis::mapping::Mapping;
use crate::analysis::memory;
use crate::analysis::poly::Poly;

use crate::ir::{Builder, Op};
use crate::passes::build::rebuild;
use crate::passes::remark;
use indexmap::IndexMap;
use std::rc::Rc;

/// Where a variable lies: its global, and its first byte in it.
pub(in crate::passes) type Storage = (&'static str, i64);

pub(super) struct Static {
    pub placement: Rc<Placement>,
    /// The declaration that the first directive named.
    pub declare: Op,
    /// If so, the placement is only its first.
    pub is_remapped: bool,
    pub shadow: Vec<i64>,
}

#[derive(Default)]
pub(super) struct Statics(IndexMap<Storage, Static>);

/// `None` for a dummy or an ASSOCIATE name too, whatever it stands for.
pub(in crate::passes) fn storage(declare: Op) -> Option<Storage> {
    if declare.has(memory::OWN_ATTRIBUTE) || memory::root(declare.result()) != declare.result() {
        return None;
    }
    // flang also declares the element that it has looked up in a table.
    let is_fixed = |step: Op| {
        !step.is("fir.coordinate_of")
            || step.operands()[1..]
                .iter()
                .all(|index| index.constant().is_some())
    };
    memory::steps(declare.operand(0))
        .all(is_fixed)
        .then_some(())?;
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

impl Statics {
    /// Notes the mapping of a static variable.
    pub(super) fn add(&mut self, declare: Op, placement: &Rc<Placement>, is_remapped: bool) {
        let Some(storage) = storage(declare).filter(|_| is_remapped || !placement.is_replicated())
        else {
            return;
        };
        let name = &placement.name;

        let new = Static {
            placement: placement.clone(),
            declare,
            is_remapped,
            shadow: Vec::new(),
        };
        let first = &self.0.entry(storage).or_insert(new).placement;
        let b = Builder::after(declare);
        let owners = |placement: &Placement| {
            let indices = (0..)
                .zip(&placement.bounds)
                .map(|(d, range)| Poly::variable(d) + &range.lower);
            Mapping::of(placement.build(b))
                .map(|layout| layout.owners(&indices.collect::<Vec<_>>()))
        };
        if owners(first) != owners(placement) {
            let message = format!(
                "the directive at {} maps the storage of '{name}' in another way, and is the one followed",
                first.location.label()
            );
            remark(declare.module(), placement.location, "mismatch", &message);
        }
    }

    pub(super) fn set_shadow(&mut self, declare: Op, widths: &[i64]) {
        if let Some(found) = storage(declare).and_then(|storage| self.0.get_mut(&storage)) {
            found.shadow = widths.to_vec();
        }
    }

    pub(super) fn remapped(&self) -> impl Iterator<Item = &Static> {
        self.0.values().filter(|found| found.is_remapped)
    }

    /// The mapping of the storage that a declaration names, if it is mapped. One of another shape
    /// or type is not used.
    pub(super) fn find(&self, declare: Op) -> Option<&Static> {
        let layout = |op: Op| (op.result().ty().extents(), op.result().ty().element());
        self.0
            .get(&storage(declare)?)
            .filter(|found| layout(found.declare) == layout(declare))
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
