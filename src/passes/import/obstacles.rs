//! The declarations and the uses that keep an array from being mapped.
//!
//! A use is understood only if it is listed here. Each reason is a clause that follows "because",
//! and then the cure.

use super::census::{Census, PLAIN, is_in_interface};
use super::decisions::{Decisions, Name};
use super::variables::is_inquiry;
use crate::analysis::memory::calls::{self, Callee, LIBRARY};
use crate::analysis::memory::exposure::{self, Exposure};
use crate::analysis::memory::storage::{self, Scope, Span};
use crate::analysis::memory::{self, HANDLES};
use crate::analysis::symbol::Symbol;
use crate::ir::{Diagnostic, Flag, Form, Op, Trait, Value};
use crate::passes::root_io;
use indexmap::IndexMap;
use std::collections::HashMap;

/// Goes through the declarations of the program as it is written.
pub(super) fn of_declarations(module: Op, census: &Census, decisions: &mut Decisions) {
    let (survey, exposure) = (root_io::survey(module), Exposure::of(module));
    let mut statics = HashMap::<_, Vec<(Span, Op)>>::new();
    let declares = module.find("hlfir.declare");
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
    for declare in declares.into_iter().filter(|&op| census.maps(op)) {
        let here = |reason: &str| declare.error(reason);
        let span = storage::span(declare.result());
        let is_named = |span: Span| {
            exposure
                .named()
                .any(|scope| scope == Scope::Static(Span::whole(span.global)))
        };
        let cause = match declare.enclosing("func.func") {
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
                    && !is_in_interface(declare) =>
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
            .for_each(|cause| decisions.replicate(declare, cause));
    }
}

/// Whether a dummy takes the length of its characters from its actual.
pub(super) fn takes_length(declare: Op) -> bool {
    let is_open = matches!(
        declare.result().ty().element().as_character(),
        Some((_, None))
    );
    is_open
        && memory::origin(declare.result()).def().is_none()
        && !declare.result().ty().is_descriptor()
        && !declare.has_flag(Flag::HostAssociated)
}

fn is_used(declare: Op) -> bool {
    let uses = memory::terminal_uses(declare.result());
    uses.iter()
        .any(|(user, _)| !user.callee().is_some_and(ccopt_directives::is_marker))
}

fn of_type(declare: Op, exposure: &Exposure) -> Option<&'static str> {
    let (ty, element) = (declare.result().ty(), declare.result().ty().element());
    Some(
        if declare.has_flag(Flag::Pointer) || declare.has_flag(Flag::CrayPointee) {
            "it is a pointer; make it allocatable"
        } else if declare.operand(0).ty().form() == Form::Pointer {
            "it is in an EQUIVALENCE; give it storage of its own"
        } else if ty.has(Trait::Volatile) || declare.has_flag(Flag::Volatile) {
            "it is VOLATILE; drop that attribute"
        } else if ty.has(Trait::Polymorphic) {
            "it is polymorphic; declare it with TYPE"
        } else if element.holds_addresses() {
            "its elements have pointer or allocatable components; map an array for each component"
        } else if exposure::holds_c_address(element) {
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
        },
    )
}

/// A declaration that is used, and lays the same storage out in another way.
fn other_view(declare: Op, span: Span, others: &[(Span, Op)]) -> Option<Diagnostic> {
    let layout = |op: Op| (op.result().ty().extents(), op.result().ty().element());
    let differs = |&&(own, other): &&(Span, Op)| {
        own.overlaps(span)
            && (own.start != span.start || layout(other) != layout(declare))
            && (is_used(other) || other.enclosing("func.func").is_none())
    };
    let (_, other) = others.iter().find(differs)?;
    let name = memory::quoted(other.result());
    Some(other.error(format!("{name} shares its storage under another shape or type; declare the COMMON block alike everywhere")))
}

/// The mapped arrays that each line uses, and those of each procedure.
#[derive(Default)]
pub(super) struct Users {
    lines: HashMap<String, IndexMap<Name, &'static str>>,
    functions: IndexMap<Op, IndexMap<Name, &'static str>>,
}

impl Users {
    /// Goes through the uses of the mapped arrays, once procedures are copied to their calls.
    pub(super) fn of(functions: &[Op], census: &Census, decisions: &mut Decisions) -> Self {
        let (mut users, mut foreign) = (Self::default(), Vec::new());
        for function in functions {
            foreign.extend(
                function
                    .find("fir.call")
                    .into_iter()
                    .filter(|&call| Callee::of(call) == Some(Callee::Foreign)),
            );
        }
        for &function in functions {
            for declare in function
                .find("hlfir.declare")
                .into_iter()
                .filter(|&op| census.maps(op))
            {
                let (key, name) = (Name::of(declare), memory::name(declare.result()));
                users
                    .functions
                    .entry(function)
                    .or_default()
                    .insert(key.clone(), name);
                for (user, address) in memory::terminal_uses(declare.result()) {
                    let steps = memory::steps(address).take_while(|&op| op != declare);
                    let constructs = user
                        .ancestors()
                        .filter(|op| op.name().starts_with("hlfir."));
                    for op in steps.chain(constructs).chain([user]) {
                        users
                            .lines
                            .entry(op.location().label())
                            .or_default()
                            .insert(key.clone(), name);
                    }
                    if let Some(reason) = of_use(declare, user, address, &foreign) {
                        decisions.replicate(declare, user.error(reason));
                    }
                }
            }
        }
        users
    }

    /// Leaves on every rank the arrays of a statement that could not be translated. If its line
    /// names none, they are those of its procedure, or else of the program.
    pub(super) fn blame(
        &self,
        fault: &Diagnostic,
        function: Option<Op>,
        decisions: &mut Decisions,
    ) {
        let nearest = (self.lines.get(&fault.location.label()))
            .or(function.and_then(|op| self.functions.get(&op)));
        let arrays = nearest.map_or_else(
            || Vec::from_iter(self.functions.values()),
            |arrays| vec![arrays],
        );
        for (key, name) in arrays.into_iter().flatten() {
            decisions.replicate_named(key.clone(), name, fault.clone());
        }
    }
}

const POINTED_AT: &str =
    "a pointer, a NAMELIST group or C_LOC keeps its address; use a copy of it there";

fn of_use(declare: Op, user: Op, address: Value, foreign: &[Op]) -> Option<String> {
    let is_element = address.ty().rank() == 0;
    let is_understood = match user.name() {
        "fir.call" | "fir.dispatch" => return of_call(declare, user, address, foreign),
        "fir.store" => user.operand(0) != address || memory::is_capture(user),
        "fir.convert" => !memory::escapes_by(user, address),
        // MERGE picks one of two elements.
        "arith.select" | "fir.result" => is_element && !memory::escapes_by(user, address),
        "fir.load" | "fir.freemem" | "fir.copy" | "llvm.intr.memmove" | "llvm.intr.memcpy" => true,
        "fir.save_result" => is_element,
        name => name.starts_with("hlfir.") || is_inquiry(user),
    };
    (!is_understood).then(|| match user.name() {
        "fir.store" | "fir.convert" | "fir.insert_value" => POINTED_AT.to_owned(),
        "arith.select" | "fir.result" => "only the run tells whether it is passed on here; test PRESENT or ALLOCATED around the statement".to_owned(),
        _ => "this use of it has no parallel form; use a copy of it here".to_owned(),
    })
}

fn of_call(declare: Op, call: Op, address: Value, foreign: &[Op]) -> Option<String> {
    let typed = memory::steps(address)
        .take_while(|op| op.is("fir.convert"))
        .last();
    let is_descriptor = typed
        .map_or(address, |cast| cast.operand(0))
        .ty()
        .is_descriptor();
    let name = Symbol::of(
        call.callee()
            .or(call.text("method"))
            .unwrap_or("a procedure"),
    )
    .name;
    match calls::entry_name(call) {
        _ if call.callee().is_some_and(ccopt_directives::is_marker) || is_inquiry(call) => None,
        Some(entry)
            if entry.starts_with("Pointer")
                && !entry.contains("Mold")
                && !entry.contains("Source")
                || entry == "PushDescriptor" =>
        {
            Some(POINTED_AT.to_owned())
        }
        Some("MoveAlloc") => Some("it is an argument of MOVE_ALLOC; assign it instead".to_owned()),
        Some(entry) if entry.starts_with("Allocatable") || !is_descriptor => None,
        _ if is_descriptor => Some(format!(
            "'{name}' may allocate it, and is not copied to this call; allocate it in the caller"
        )),
        _ if call.has(HANDLES) && !declare.has_flag(Flag::Target) => None,
        // It would get a copy, which is gone when the call returns.
        _ if Callee::of(call) == Some(Callee::Foreign) => {
            let library = |call: Op| call.lookup(call.callee()?)?.text(LIBRARY);
            let takes_it = |other: Op| {
                let mut roots = other
                    .operands()
                    .into_iter()
                    .filter_map(|operand| memory::root(operand).def());
                roots.any(|root| root.is("hlfir.declare") && Name::of(root) == Name::of(declare))
            };
            let later = foreign
                .iter()
                .find(|&&other| library(other) == library(call) && !takes_it(other))?;
            let later = Symbol::of(later.callee().unwrap_or_default()).name;
            Some(format!(
                "'{name}' has no source, and may keep its address for '{later}'; pass a copy of it"
            ))
        }
        _ if declare.has_flag(Flag::Target) && !declare.has(PLAIN) && may_keep(call, address) => {
            Some(format!(
                "'{name}' may point at it, and is not copied to this call; drop TARGET, or pass a copy of it"
            ))
        }
        _ => None,
    }
}

/// Whether the procedure of a call may leave a pointer associated with an argument.
fn may_keep(call: Op, address: Value) -> bool {
    let access = memory::Access {
        op: call,
        address,
        touch: memory::Touch::default(),
    };
    memory::dummy(&access)
        .is_none_or(|dummy| memory::declared_with(dummy, &[Flag::Target, Flag::Pointer]))
}
