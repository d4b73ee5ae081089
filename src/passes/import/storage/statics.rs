//! Mapped arrays in modules, COMMON blocks and SAVE, which have one mapping in every procedure.

use super::placement::Placement;
use crate::analysis::mapping::Mapping;
use crate::analysis::poly::Poly;
use crate::analysis::variable::{Storage, storage};
use crate::ir::{Builder, Op, fir, hlfir, hpf};
use crate::passes::build::rebuild;
use crate::remark;

use indexmap::IndexMap;
use std::rc::Rc;

pub(super) struct Static {
    pub placement: Rc<Placement>,
    /// The declaration that the first directive named.
    pub declare: hlfir::Declare,
    /// If so, the placement is only its first.
    pub is_remapped: bool,
    pub shadow: Vec<i64>,
}

#[derive(Default)]
pub(super) struct Statics(IndexMap<Storage, Static>);

impl Statics {
    /// Notes the mapping of a static variable.
    pub(super) fn add(
        &mut self,
        declare: hlfir::Declare,
        placement: &Rc<Placement>,
        is_remapped: bool,
    ) {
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
            let (module, at) = (declare.module(), placement.location);
            remark::tell_at(module, at, remark::Kind::Mismatch, &message);
        }
    }

    pub(super) fn set_shadow(&mut self, declare: hlfir::Declare, widths: &[i64]) {
        if let Some(found) = storage(declare).and_then(|storage| self.0.get_mut(&storage)) {
            found.shadow = widths.to_vec();
        }
    }

    pub(super) fn remapped(&self) -> impl Iterator<Item = &Static> {
        self.0.values().filter(|found| found.is_remapped)
    }

    /// The mapping of the storage that a declaration names, if it is mapped. One of another shape
    /// or type is not used.
    pub(super) fn find(&self, declare: hlfir::Declare) -> Option<&Static> {
        let layout = |op: hlfir::Declare| (op.result().ty().extents(), op.result().ty().element());
        self.0
            .get(&storage(declare)?)
            .filter(|found| layout(found.declare) == layout(declare))
    }

    /// Declares each array that has an initial value twice: as it is mapped, and as that value.
    pub(super) fn initial_values(&self, b: Builder) -> Vec<[hlfir::Declare; 2]> {
        let has_value = |&(&(global, _), _): &(&Storage, _)| {
            let Some(global) = b.module().lookup(global) else {
                return false;
            };
            let is_blank =
                |op: &Op| matches!(op.code(), fir::ZeroBits | fir::Undefined | fir::HasValue);
            !global.walk()[1..].iter().all(is_blank)
                || (global.has(fir::Global::INIT_VAL)
                    && global.get(fir::Global::LINK_NAME) != Some("common"))
        };
        let declared = |found: &Static| rebuild(b, found.declare.result()).def_as();
        let twice = |(_, found)| Some([declared(found)?, declared(found)?]);
        self.0.iter().filter(has_value).filter_map(twice).collect()
    }

    /// Marks the globals that hold mapped arrays, so that they go if nothing else uses them.
    pub(super) fn mark_globals(&self, module: Op) {
        for (global, _) in self.0.keys() {
            module
                .lookup(global)
                .inspect(|op| op.set(hpf::MAPPED, global));
        }
    }
}
