//! Intrinsic assignment of objects that have mapped components, and ALLOCATE with such a SOURCE=.
//!
//! flang still copies the object, while the descriptors of those components say that they are empty.
//! Then each component is assigned as an array.

use super::holders::Holders;
use crate::analysis::memory::{self, calls::entry_name, exposure};
use crate::analysis::poly::Poly;
use crate::analysis::section::Range;
use crate::analysis::variable::identity;
use crate::ir::{Builder, Compare, Flag, Form, Op, Trait, Type, Value, fir, hlfir, hpf};
use crate::passes::build::{self, Loops};
use std::collections::HashSet;

/// What to do with the descriptors of one component, in each of some objects.
type Visit<'a, const N: usize> = &'a dyn Fn(Builder, hlfir::Declare, [Value; N]);

struct Walker {
    holders: Holders,
    /// The components that are allocated after the others, since they are aligned with those.
    aligned: HashSet<String>,
}

pub(in crate::passes::import) fn expand(module: Op) {
    let Some(holders) = Holders::of(module) else {
        return;
    };
    let alignees = module.all::<hpf::DirectiveAlign>();
    let aligned = alignees.filter_map(|op| op.variable()?.def_as().map(identity));
    let walker = Walker {
        holders,
        aligned: aligned.collect(),
    };
    for op in module.functions().flat_map(Op::walk) {
        let pair = match op.cast::<hlfir::Assign>() {
            Some(op) => [op.lhs(), op.rhs()],
            None if entry_name(op) == Some("AllocatableAllocateSource") => {
                op.arguments().map(memory::uncast)
            }
            None => continue,
        };
        if walker.can_copy(op, pair) {
            walker.copy(op, pair);
        }
    }
}

/// The address of an object, as one of that type.
fn object(b: Builder, entity: Value, ty: Type) -> Value {
    let entity = match entity.ty().is_descriptor() {
        true => b.load(entity),
        false => entity,
    };
    b.convert(b.address(entity), ty.reference())
}

/// Loops over the objects of some entities, which are scalars or have the shape of the first.
fn each_object<const N: usize>(
    b: Builder,
    entities: [Value; N],
    ty: Type,
) -> (Builder, [Value; N]) {
    let entities = entities.map(|own| {
        if own.ty().is_descriptor() {
            b.load(own)
        } else {
            own
        }
    });
    let lengths = Vec::from_iter(b.extents(entities[0]).into_iter().map(|own| own.length));
    let Loops { body, indices, .. } = Loops::new(b, &build::from_one(&Poly::each(&lengths)));
    (
        body,
        entities.map(|own| object(body, build::element_at(body, own, &indices), ty)),
    )
}

fn may_overlap(entities: [Value; 2]) -> bool {
    let [one, other] = entities.map(memory::root);
    let is_target = |own: &Value| {
        let mut steps = memory::steps(*own);
        let is_plain = |op: Op| !op.result().ty().has(Trait::Pointer) && !op.has(hpf::ALIASED);
        let root = memory::root(*own);
        !root.is_from(hlfir::Declare)
            || memory::declared_with(root, &[Flag::Pointer, Flag::Target])
            || !steps.all(is_plain)
    };
    one == other || memory::storage::overlap(one, other) || entities.iter().all(is_target)
}

fn number(b: Builder, address: Value) -> Value {
    b.convert(address, Type::integer(64))
}

/// A place that is reached if a component is allocated, and the address of its elements.
fn if_allocated(b: Builder, descriptor: Value) -> (Builder, Value) {
    let address = b.address(b.load(descriptor));
    let null = b.integer(Type::integer(64), 0);
    let is_allocated = b.compare(Compare::Ne, number(b, address), null);
    (b.when(is_allocated), address)
}

impl Walker {
    fn can_copy(&self, op: Op, [to, from]: [Value; 2]) -> bool {
        let ty = from.ty().element();
        // One object may be assigned to itself, but two arrays might overlap in any way.
        let is_apart = || to.ty().rank() == 0 || !op.is(hlfir::Assign) || !may_overlap([to, from]);
        let is_assignment = |name| {
            let procedure = op.lookup(name).filter(|op| !op.blocks().is_empty());
            procedure.is_none_or(|op| op.body().arguments().len() > 1)
        };
        ty.form() == Form::Record
            && to.ty().is_address()
            && from.ty().is_address()
            && is_apart()
            && !self.owned(ty).is_empty()
            && self.owned(from.ty()).len() == self.owned(ty).len()
            && self.can_walk(ty, &mut Vec::new())
            && !exposure::callbacks(op).into_iter().any(is_assignment)
    }

    /// The mapped allocatable components that an entity may hold.
    fn owned(&self, entity: Type) -> Vec<hlfir::Declare> {
        let mut held = self.holders.within(entity);
        held.retain(|member| member.has_flag(Flag::Allocatable));
        held
    }

    /// The components that are objects, and are copied with their mapped components.
    fn parts(&self, record: Type) -> impl Iterator<Item = (&'static str, Type)> {
        let all = record.components().into_iter();
        all.filter(|&(_, ty)| !ty.has(Trait::Pointer) && !self.owned(ty).is_empty())
    }

    /// Whether the type alone tells where the mapped components are.
    fn can_walk(&self, record: Type, around: &mut Vec<Type>) -> bool {
        if around.contains(&record) {
            return false;
        }
        around.push(record);
        let can_walk = self
            .parts(record)
            .all(|(_, ty)| !ty.has(Trait::Polymorphic) && self.can_walk(ty.element(), around));
        around.pop();
        can_walk
    }

    fn copy(&self, op: Op, [to, from]: [Value; 2]) {
        let (ty, b, end) = (
            from.ty().element(),
            Builder::before(op),
            Builder::after(op).anchor(),
        );
        op.mark(hpf::HOLLOW);
        let differs = match op.is(hlfir::Assign) && to.ty().rank() == 0 {
            true => {
                let [own, other] = [to, from].map(|entity| number(b, object(b, entity, ty)));
                b.compare(Compare::Ne, own, other)
            }
            false => b.boolean(true),
        };
        let from = if from.ty().is_descriptor() {
            b.load(from)
        } else {
            from
        };
        let (each, source) = each_object(b.when(differs), [from], ty);
        self.walk(each, source, &|b, _, [descriptor]| {
            let (b, address) = if_allocated(b, descriptor);
            let empty = vec![Range::new(1, 0); descriptor.ty().rank()];
            build::describe(b, descriptor, address, &empty);
        });
        if op.is(hlfir::Assign) {
            b.when(differs).take(op);
        }
        let mut b = Builder::before(end).located(op.location()).when(differs);
        let (each, source) = each_object(b, [from], ty);
        self.walk(each, source, &|b, _, [descriptor]| restore(b, descriptor));
        if let [status] = op.results()[..] {
            b = b.when(b.compare(Compare::Eq, status, b.zero(status.ty())));
        }
        let (each, pair) = each_object(b, [to, from], ty);
        self.walk(each, pair, &assign);
    }

    /// Visits the mapped components of some objects, which have one type and the same allocations.
    fn walk<const N: usize>(&self, b: Builder, objects: [Value; N], visit: Visit<N>) {
        let record = objects[0].ty().element();
        let allocatable = self.owned(record)[0].fortran_attrs();
        let descriptors = |name, ty: Type| {
            objects.map(|object| {
                let draft = b.op::<hlfir::Designate>().memref(object).component(name);
                (draft.is_triplet(&[]).fortran_attrs(allocatable)).result(ty.reference())
            })
        };
        let mut members = self.holders.own(record);
        members.retain(|(_, member)| member.has_flag(Flag::Allocatable));
        members.sort_by_key(|&(_, member)| self.aligned.contains(&identity(member)));
        for (name, member) in members {
            let ty = member.result().ty().loaded().expect("it is a descriptor");
            visit(b, member, descriptors(name, ty));
        }
        for (name, ty) in self.parts(record) {
            let element = ty.element().reference();
            if ty.form() == Form::Box {
                let descriptors = descriptors(name, ty);
                let (b, _) = if_allocated(b, descriptors[0]);
                let (b, parts) = each_object(b, descriptors, ty.element());
                self.walk(b, parts, visit);
            } else {
                let extents =
                    Vec::from_iter(ty.extents().into_iter().flatten().map(|n| b.index(n)));
                let shape = (!extents.is_empty()).then(|| b.shape(&extents));
                let loops = Loops::new(b, &build::from_one(&Poly::each(&extents)));
                let b = loops.body;
                let indices = Vec::from_iter(loops.indices.iter().map(|index| index.build(b)));
                let each = |object| {
                    let draft = b.op::<hlfir::Designate>().memref(object).component(name);
                    (draft.component_shape(shape).indices(&indices))
                        .is_triplet(&vec![false; indices.len()])
                        .result(element)
                };
                self.walk(b, objects.map(each), visit);
            }
        }
    }
}

/// Gives a descriptor the bounds of its mapped array again.
fn restore(b: Builder, descriptor: Value) {
    let (b, address) = if_allocated(b, descriptor);
    let handle = (b.op::<hpf::Attached>().address(number(b, address))).result(Type::integer(64));
    let range = |dimension| {
        let ask =
            |question, none: i64| build::inquire(b, handle, question, dimension, &none.into());
        Range::new(ask(hpf::Question::Lower, 1), ask(hpf::Question::Upper, 0))
    };
    let bounds = Vec::from_iter((0..descriptor.ty().rank()).map(range));
    build::describe(b, descriptor, address, &bounds);
}

/// Replaces the empty array that flang has allocated by a copy of the mapped one.
fn assign(b: Builder, member: hlfir::Declare, [to, from]: [Value; 2]) {
    let (b, address) = if_allocated(b, to);
    b.op::<hpf::Detach>().address(number(b, address)).build();
    b.op::<fir::Freemem>().heapref(address).build();
    let empty = vec![Range::new(1, 0); to.ty().rank()];
    build::describe(b, to, b.zero(address.ty()), &empty);
    let [to, from] = [to, from].map(|descriptor| {
        let declare = b.copy(member);
        declare.memref_use().set(descriptor);
        declare.result()
    });
    let draft = b.op::<hlfir::Assign>().rhs(b.load(from)).lhs(to);
    draft.realloc(true).build();
}
