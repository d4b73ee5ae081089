//! The uses that keep a family from being mapped.
//!
//! A member's descriptor must never come to describe anything but a whole mapped array, and nothing
//! may copy elements by what such a descriptor says.

use super::holders::Holders;
use super::{place, whole};
use crate::analysis::memory;
use crate::analysis::memory::calls::{self, Callee, entry_name};
use crate::analysis::variable::is_temporary;
use crate::ir::{Dialect, Flag, Form, Is, Op, Trait, Type, Value, fir, hlfir, hpf};
use crate::passes::import::mapped;
use crate::passes::import::setbacks::Setbacks;
use crate::passes::import::variables::is_inquiry;

const NOT_WHOLE: &str = "it may point at a section, at a dummy argument or under other bounds; point it at whole arrays, or give each section a pointer of its own";
const PASSED: &str = "a procedure that is chosen at run time, or has no source, may point it elsewhere; call that by name";
const RETURNED: &str = "a function returns a pointer to it, and has an ENTRY, has no source or may be called through its address; call a plain function by name";
const COPIED: &str = "its object is copied or passed on whole here; assign it from another variable, or assign its components";

fn is_kin(declare: hlfir::Declare, other: Option<hlfir::Declare>) -> bool {
    other.is_some_and(|op| {
        mapped::maps(op) && op.has(hpf::FAMILY) && op.get(hpf::MAPPED) == declare.get(hpf::MAPPED)
    })
}

/// The verdict on a use of a member, if the use is about descriptors. An error is a clause that follows
/// "because".
pub(in crate::passes::import) fn of_use(
    declare: hlfir::Declare,
    user: Op,
    address: Value,
) -> Option<Result<(), &'static str>> {
    declare.get(hpf::FAMILY)?;
    let require = |holds: bool, reason| Some(holds.then_some(()).ok_or(reason));
    let is_descriptor = place(address).is_some();
    match (user.view(), entry_name(user)) {
        (Is::FirStore(op), _) if op.memref() == address && is_descriptor => {
            let made = op.value().def_as::<fir::Embox>().map(|op| op.memref());
            let is_new = made.is_some_and(|memory| {
                memory.is_from(fir::ZeroBits) || memory.is_from(fir::Allocmem)
            });
            require(
                is_new || is_kin(declare, whole::source(op.value())),
                NOT_WHOLE,
            )
        }
        (Is::FirStore(op), _) if is_kin(declare, place(op.memref())) => Some(Ok(())),
        (_, Some("MoveAlloc")) => {
            let both: [_; 2] = user.arguments();
            let reason =
                "MOVE_ALLOC exchanges it with an array that is not mapped; assign it instead";
            require(
                both.into_iter().all(|own| is_kin(declare, place(own))),
                reason,
            )
        }
        (_, Some("PointerIsAssociated" | "PointerIsAssociatedWith")) => {
            let reason = "ASSOCIATED compares a pointer with a section of it; compare whole arrays";
            require(whole::source(address).is_some(), reason)
        }
        (
            _,
            Some(
                "PointerSetBounds"
                | "PointerAllocate"
                | "PointerAllocateSource"
                | "PointerApplyMold"
                | "PointerDeallocate",
            ),
        ) => Some(Ok(())),
        (Is::FuncReturn(_), _) if address.ty().has(Trait::Pointer) => Some(Err(RETURNED)),
        (Is::FirCall(_), None) if is_descriptor => require(
            is_kin(declare, memory::dummy(user, address).and_then(place)),
            PASSED,
        ),
        _ => None,
    }
}

/// Goes through what may reach the members of families without naming them.
pub(in crate::passes::import) fn of_program(module: Op, setbacks: &mut Setbacks) {
    let members = module
        .all::<hlfir::Declare>()
        .only(|&op| mapped::is_attached(op));
    if members.is_empty() {
        return;
    }
    let holders = Holders::of(module);
    let mut refuse = |op: Op, reason: &str, is_reached: &dyn Fn(hlfir::Declare) -> bool| {
        let reached = members.iter().filter(|&&member| is_reached(member));
        reached.for_each(|&member| setbacks.replicate(member, op.error(reason)));
    };
    let is_dummy = |member: hlfir::Declare| member.memref().def().is_none();
    let is_alike = |member: hlfir::Declare, ty: Type| {
        let own = member.result().ty();
        (own.element(), own.rank()) == (ty.element(), ty.rank())
    };
    for op in module.walk() {
        if let Some(initial) = op
            .cast::<fir::Described>()
            .filter(|_| op.function().is_none())
        {
            let (ty, target) = (op.result().ty(), memory::origin(initial.source()));
            if ty.has(Trait::Pointer) && target.is_from(fir::AddressOf) {
                let reason =
                    "a pointer of its type has an initial target; point at that in a statement";
                refuse(op, reason, &|own| {
                    own.has_flag(Flag::Pointer) && is_alike(own, ty)
                });
            }
        }
        for actual in op
            .operands()
            .into_iter()
            .filter(|_| memory::is_call(op) && calls::entry(op).is_none())
        {
            let ty = actual.ty();
            if ty.is_descriptor()
                && ty.rank() > 0
                && !place(actual).is_some_and(mapped::is_attached)
            {
                let dummy = memory::dummy(op, actual).and_then(place);
                match op.callee() {
                    Some(_) => refuse(op, NOT_WHOLE, &|own| Some(own) == dummy),
                    None => refuse(op, PASSED, &|own| is_dummy(own) && is_alike(own, ty)),
                }
            }
        }
        for (ty, is_shallow) in whole_objects(op) {
            for member in holders.iter().flat_map(|all| all.within(ty)) {
                let is_harmless = is_shallow && member.has_flag(Flag::Pointer);
                refuse(op, COPIED, &|own| own == member && !is_harmless);
            }
        }
    }
    // flang fills the descriptor that a function returns before it declares it.
    for &member in members.iter().filter(|op| is_temporary(**op)) {
        let is_named = |&&op: &&hlfir::Declare| is_kin(member, Some(op)) && !is_temporary(op);
        let named = members.iter().find(is_named).unwrap_or(&member);
        setbacks.replicate(*named, member.error(RETURNED));
    }
    let is_exported = |own: hlfir::Declare| {
        is_dummy(own) && own.function().is_some_and(|op| op.has(fir::BINDC_NAME))
    };
    members
        .iter()
        .filter(|&&own| is_exported(own))
        .for_each(|&own| setbacks.replicate(own, own.error(PASSED)));
}

/// The types of the objects that an op copies or hands to unknown code, and whether it leaves the
/// targets of their pointers alone.
fn whole_objects(op: Op) -> Vec<(Type, bool)> {
    let is_object = |ty: &Type| ty.element().form() == Form::Record || ty.has(Trait::Polymorphic);
    let operands = |is_shallow| {
        let types = op
            .operands()
            .into_iter()
            .map(memory::uncast)
            .filter(|own| !own.is_from(fir::Absent))
            .map(Value::ty);
        Vec::from_iter(types.filter(is_object).map(|ty| (ty, is_shallow)))
    };
    let keeps_components = |name: &str| {
        let entries = [
            "Pointer",
            "Allocatable",
            "io",
            "Destroy",
            "Initialize",
            "Finalize",
            "MoveAlloc",
            "ClassIs",
        ];
        entries.iter().any(|start| name.starts_with(start))
            && !name.ends_with("Source")
            && !name.ends_with("Clone")
    };
    match op.view() {
        _ if op.has(hpf::HOLLOW) => Vec::new(),
        // The same SEQUENCE type may be declared twice.
        Is::FirConvert(cast) => {
            let [from, to] = [cast.value().ty(), op.result().ty()];
            let holds = |outer: Type, inner: Type| {
                outer
                    .with_components()
                    .iter()
                    .any(|ty| ty.element() == inner.element())
            };
            let is_retyped = [from, to]
                .iter()
                .all(|ty| ty.element().form() == Form::Record)
                && from.element() != to.element()
                && !holds(from, to)
                && !holds(to, from);
            if is_retyped {
                vec![(from, false), (to, false)]
            } else {
                Vec::new()
            }
        }
        Is::FirCall(_) => match entry_name(op) {
            Some(name) if keeps_components(name) || is_inquiry(op) => Vec::new(),
            Some(name) => operands(!name.starts_with("Transfer")),
            None if Callee::of(op).is_some() => operands(false),
            None => Vec::new(),
        },
        // A function's result is moved, and an argument that is made contiguous is copied without its components.
        Is::HlfirAsExpr(op) if op.must_free().is_some() => Vec::new(),
        Is::HlfirDeclare(_)
        | Is::HlfirDesignate(_)
        | Is::HlfirParentComp(_)
        | Is::HlfirDestroy(_)
        | Is::HlfirEndAssociate(_)
        | Is::HlfirCopyIn(_)
        | Is::HlfirCopyOut(_) => Vec::new(),
        _ if op.dialect() == Dialect::Hlfir && !op.is(hlfir::ShapeOf) => operands(true),
        _ => Vec::new(),
    }
}
