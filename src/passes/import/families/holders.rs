//! The derived types that have mapped components.

use crate::ir::{Form, Op, Trait, Type, fir, hlfir, hpf};
use crate::passes::import::mapped;
use indexmap::IndexMap;

pub(super) struct Holders {
    /// One declaration of each component, by its type.
    components: IndexMap<(Type, &'static str), hlfir::Declare>,
    /// Each type of the program, with the one that it extends.
    types: IndexMap<Type, Option<Type>>,
}

impl Holders {
    /// `None` if there are none.
    pub(super) fn of(module: Op) -> Option<Self> {
        let members = module
            .all::<hlfir::Declare>()
            .filter(|&op| mapped::is_attached(op));
        let component = |member: hlfir::Declare| {
            let pick = member.memref().def_as::<hlfir::Designate>()?;
            Some((
                (
                    pick.memref().ty().element(),
                    pick.component().filter(|_| member.has(hpf::COMPONENT))?,
                ),
                member,
            ))
        };
        let types = module.body().all::<fir::TypeInfo>();
        let components: IndexMap<_, _> = members.filter_map(component).collect();
        (!components.is_empty()).then(|| Self {
            components,
            types: types.map(|op| (op.type_(), op.parent_type())).collect(),
        })
    }

    /// The mapped components that a type itself declares, with their names.
    pub(super) fn own(&self, record: Type) -> Vec<(&'static str, hlfir::Declare)> {
        let own = self
            .components
            .iter()
            .filter(|((owner, _), _)| *owner == record);
        own.map(|(&(_, name), &member)| (name, member)).collect()
    }

    /// The mapped components that an entity of that type may hold, at any depth and under any dynamic type.
    pub(super) fn within(&self, entity: Type) -> Vec<hlfir::Declare> {
        let (mut found, mut done) = (entity.with_components(), 0);
        while let Some(&ty) = found.get_index(done) {
            let extends = |own: &&Type| {
                let mut line =
                    std::iter::successors(Some(**own), |ty| self.types.get(ty).copied().flatten());
                ty.element().form() != Form::Record || line.any(|own| own == ty.element())
            };
            let extensions = self
                .types
                .keys()
                .filter(|_| ty.has(Trait::Polymorphic))
                .filter(extends);
            found.extend(extensions.flat_map(|ty| ty.with_components()));
            done += 1;
        }
        let is_held = |owner: Type| found.iter().any(|ty| ty.element() == owner);
        let held = self
            .components
            .iter()
            .filter(|((owner, _), _)| is_held(*owner));
        held.map(|(_, &member)| member).collect()
    }
}
