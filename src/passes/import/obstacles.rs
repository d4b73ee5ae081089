//! The declarations and the uses that keep an array from being mapped.
//!
//! A use is understood only if it is listed here. Each reason is a clause that follows "because",
//! and then the cure.

use super::families;
use super::mapped::{self, is_used};
use super::setbacks::Setbacks;
use super::variables::is_inquiry;
use crate::analysis::memory;
use crate::analysis::memory::calls::{self, Callee};
use crate::analysis::memory::exposure::Exposure;
use crate::analysis::memory::storage::{self, Scope, Span};
use crate::analysis::symbol::Symbol;
use crate::analysis::variable::is_in_interface;
use crate::ir::{Diagnostic, Dialect, Flag, Form, Is, Op, Trait, Value, arith, fir, hlfir, hpf};
use crate::passes::root_io;
use std::collections::HashMap;

/// Goes through the declarations of the program as it is written.
pub(super) fn of_declarations(module: Op, setbacks: &mut Setbacks) {
    let (survey, exposure) = (root_io::survey(module), Exposure::of(module));
    let mut statics = HashMap::<_, Vec<(Span, hlfir::Declare)>>::new();
    let declares = module.all::<hlfir::Declare>();
    for &declare in declares
        .iter()
        .filter(|&&op| memory::root(op.result()) == op.result())
    {
        if let Some(span) = storage::span(declare.result()) {
            statics
                .entry(span.global)
                .or_default()
                .push((span, declare));
        }
    }
    for declare in declares.into_iter().filter(|&op| mapped::maps(op)) {
        let here = |reason: &str| declare.error(reason);
        let span = storage::span(declare.result()).filter(|_| !declare.has(hpf::COMPONENT));
        let is_named = |span: Span| {
            exposure
                .named()
                .any(|scope| scope == Scope::Static(Span::whole(span.global)))
        };
        let cause = match declare.function() {
            None => Some(here(
                "it is in a NAMELIST, or a pointer's initial target; use a copy of it there",
            )),
            // Such a dummy is its actual, which may well be mapped.
            Some(_) if takes_length(declare) => None,
            Some(_) if let Some(reason) = of_type(declare, &exposure) => Some(here(reason)),
            Some(_) if survey.obstacle.is_some() => survey.obstacle.clone(),
            Some(function)
                if survey.alone.contains(&function)
                    && is_used(declare)
                    && (declare.has(hpf::FAMILY) || !is_in_interface(declare)) =>
            {
                Some(here(
                    "defined I/O or foreign code runs this procedure on rank 0 alone; use the array outside the callback",
                ))
            }
            Some(_) if span.is_some_and(is_named) => Some(here(
                "code without a source may name it; pass it as an argument instead",
            )),
            Some(_) => span.and_then(|span| other_view(declare, span, &statics[span.global])),
        };
        cause
            .into_iter()
            .for_each(|cause| setbacks.replicate(declare, cause));
    }
}

/// Whether a dummy takes the length of its characters from its actual.
pub(super) fn takes_length(declare: hlfir::Declare) -> bool {
    let is_open = matches!(
        declare.result().ty().element().as_character(),
        Some((_, None))
    );
    is_open
        && memory::origin(declare.result()).def().is_none()
        && !declare.result().ty().is_descriptor()
        && !declare.has_flag(Flag::HostAssoc)
}

fn of_type(declare: hlfir::Declare, exposure: &Exposure) -> Option<&'static str> {
    let (ty, element) = (declare.result().ty(), declare.result().ty().element());
    Some(if declare.has_flag(Flag::CrayPointee) {
        "it is a Cray pointee; make it allocatable"
    } else if declare.has(hpf::FAMILY) && mapped::remaps(declare) {
        "it is remapped, and a pointer, a component or MOVE_ALLOC may reach it; give it one mapping"
    } else if declare.memref().ty().form() == Form::Pointer {
        "it is in an EQUIVALENCE; give it storage of its own"
    } else if ty.has(Trait::Volatile) || declare.has_flag(Flag::FortranVolatile) {
        "it is VOLATILE; drop that attribute"
    } else if ty.has(Trait::Polymorphic) {
        "it is polymorphic; declare it with TYPE"
    } else if element.holds_addresses() {
        "its elements have pointer or allocatable components; map an array for each component"
    } else if memory::loans::holds_c_address(element) {
        "its elements have C addresses, which hold on one rank only; map an array of indices"
    } else if element
        .bytes(declare.module())
        .is_none_or(|bytes| bytes == 0)
    {
        "its elements have no constant size above 0; give them one"
    } else if exposure.has_lifecycle(ty) {
        "its type has a finaliser or a defined assignment; map an array for each component"
    } else {
        return None;
    })
}

/// A declaration that is used, and lays the same storage out in another way.
fn other_view(
    declare: hlfir::Declare,
    span: Span,
    others: &[(Span, hlfir::Declare)],
) -> Option<Diagnostic> {
    let layout = |op: hlfir::Declare| (op.result().ty().extents(), op.result().ty().element());
    let differs = |&&(own, other): &&(Span, hlfir::Declare)| {
        own.overlaps(span)
            && (own.start != span.start || layout(other) != layout(declare))
            && (is_used(other) || other.function().is_none())
    };
    let (_, other) = others.iter().find(differs)?;
    let name = memory::quoted(other.result());
    Some(other.error(format!("{name} shares its storage under another shape or type; declare the COMMON block alike everywhere")))
}

/// Goes through the uses of the mapped arrays, once procedures are copied to their calls.
pub(super) fn of_uses(functions: &[Op], setbacks: &mut Setbacks) {
    let mut foreign: Vec<_> = functions.iter().flat_map(|op| op.walk()).collect();
    foreign.retain(|&call| Callee::of(call) == Some(Callee::Foreign));
    let declares = functions.iter().flat_map(|op| op.all::<hlfir::Declare>());
    for declare in declares.filter(|&op| mapped::maps(op)) {
        setbacks.note(declare, std::iter::empty());
        for (user, address) in memory::terminal_uses(declare.result()) {
            let steps = memory::steps(address).take_while(|&op| op != *declare);
            let constructs = user.ancestors().filter(|op| op.dialect() == Dialect::Hlfir);
            setbacks.note(declare, steps.chain(constructs).chain([user]));
            if let Some(reason) = of_use(declare, user, address, &foreign) {
                setbacks.replicate(declare, user.error(reason));
            }
        }
    }
}

const POINTED_AT: &str = "a pointer to a part of it, a NAMELIST group or C_LOC keeps its address; use a copy of it there";

fn of_use(declare: hlfir::Declare, user: Op, address: Value, foreign: &[Op]) -> Option<String> {
    if let Some(verdict) = families::obstacles::of_use(declare, user, address) {
        return verdict.err().map(str::to_owned);
    }
    let is_element = address.ty().rank() == 0;
    let is_understood = match user.view() {
        Is::FirCall(_) | Is::FirDispatch(_) => return of_call(declare, user, address, foreign),
        Is::FirStore(user) => user.value() != address || memory::is_capture(*user),
        Is::FirConvert(_) => !memory::escapes_by(user, address),
        // MERGE picks one of two elements.
        Is::ArithSelect(_) | Is::FirResult(_) => is_element && !memory::escapes_by(user, address),
        Is::FirLoad(_)
        | Is::FirFreemem(_)
        | Is::FirCopy(_)
        | Is::LlvmIntrMemmove(_)
        | Is::LlvmIntrMemcpy(_) => true,
        Is::FirSaveResult(_) => is_element,
        _ => user.dialect() == Dialect::Hlfir || memory::is_declarative(user) || is_inquiry(user),
    };
    (!is_understood).then(|| match user.code() {
        fir::Store | fir::Convert | fir::InsertValue => POINTED_AT.to_owned(),
        arith::Select | fir::Result => "only the run tells whether it is passed on here; test PRESENT or ALLOCATED around the statement".to_owned(),
        _ => "this use of it has no parallel form; use a copy of it here".to_owned(),
    })
}

fn of_call(declare: hlfir::Declare, call: Op, address: Value, foreign: &[Op]) -> Option<String> {
    let is_descriptor = memory::uncast(address).ty().is_descriptor();
    let name = Symbol::of(
        call.callee()
            .or(call.get(fir::Dispatch::METHOD))
            .unwrap_or("a procedure"),
    )
    .name;
    match calls::entry_name(call) {
        _ if is_inquiry(call) => None,
        Some(entry)
            if entry.starts_with("Pointer")
                && !entry.contains("Mold")
                && !entry.contains("Source")
                || entry == "PushDescriptor" =>
        {
            Some(POINTED_AT.to_owned())
        }
        Some("MoveAlloc") => Some(
            "MOVE_ALLOC exchanges it with an array that is not mapped; assign it instead"
                .to_owned(),
        ),
        Some(entry) if entry.starts_with("Allocatable") || !is_descriptor => None,
        _ if is_descriptor => Some(format!(
            "'{name}' may allocate it, and is not copied to this call; allocate it in the caller"
        )),
        // A copy is contiguous, whatever the section was.
        None if address.ty().form() == Form::Box
            && memory::steps(address)
                .any(|op| op.is(hlfir::Designate) && op.result().ty().form() == Form::Box)
            && call.lookup("_FortranAIsContiguous").is_some() =>
        {
            Some(format!(
                "'{name}' would get a copy of this section, and IS_CONTIGUOUS could tell; pass a whole array"
            ))
        }
        _ if call.has(hpf::HANDLES) => None,
        // It would get a copy, which is gone when the call returns.
        _ if Callee::of(call) == Some(Callee::Foreign) => {
            let library = |call: Op| call.called()?.get(hpf::LIBRARY);
            let takes_it = |other: Op| {
                let mut roots = other.operands().into_iter().filter_map(mapped::holder);
                roots.any(|root| root.get(hpf::MAPPED) == declare.get(hpf::MAPPED))
            };
            let later = foreign
                .iter()
                .find(|&&other| library(other) == library(call) && !takes_it(other))?;
            let later = Symbol::of(later.callee().unwrap_or_default()).name;
            Some(format!(
                "'{name}' has no source, and may keep its address for a later call of '{later}'; pass a copy of it"
            ))
        }
        _ if memory::declared_with(declare.result(), &[Flag::Target, Flag::Pointer])
            && !declare.has(hpf::PLAIN)
            && Callee::of(call).is_none()
            && may_keep(call, address) =>
        {
            Some(format!(
                "'{name}' may point at it, and is not copied to this call; drop TARGET, or pass a copy of it"
            ))
        }
        _ => None,
    }
}

/// Whether the procedure of a call may leave a pointer associated with an argument.
fn may_keep(call: Op, address: Value) -> bool {
    memory::dummy(call, address)
        .is_none_or(|dummy| memory::declared_with(dummy, &[Flag::Target, Flag::Pointer]))
}
