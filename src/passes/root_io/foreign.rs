//! Keeps the ranks alike when rank 0 runs code alone: foreign code, the procedures that this calls
//! back, and a type's own READ and WRITE.
//!
//! Every rank tells the runtime of each variable that such code may set. On rank 0 the runtime
//! compares them before and after, and the bytes that changed go into the log.

use super::{log, outputs};
use crate::analysis::memory::calls::{self, entry_name};
use crate::analysis::memory::exposure::Exposure;
use crate::analysis::memory::loans::{Loan, Loans, may_hold};
use crate::analysis::memory::storage::{self, Storage};
use crate::analysis::memory::{self, Memory};
use crate::analysis::symbol::MAIN;
use crate::ir::{Builder, Flag, Op, Value, fir, hlfir, llvmir};
use crate::passes::build::rebuild;
use crate::passes::runtime::{Runtime, pointer, words};
use ccopt_runtime::abi;
use indexmap::{IndexMap, IndexSet};
use std::collections::HashSet;

pub(super) struct Outside {
    pub loans: Loans,
    /// The procedures that rank 0 may run alone.
    pub alone: IndexSet<Op>,
}

impl Outside {
    pub(super) fn of(module: Op) -> Self {
        let (mut loans, memory) = (Loans::of(module), Memory::default());
        let mut alone = IndexSet::new();
        for name in Exposure::of(module).called_on_root() {
            let function = module
                .lookup(name)
                .filter(|function| !function.blocks().is_empty());
            if function.is_none() {
                let reason = "a type's own READ or WRITE has no source; give its source";
                loans.hinder(module, reason.to_owned());
            }
            alone.extend(function);
        }
        let mut next = 0;
        while let Some(&function) = alone.get_index(next) {
            for op in function.walk() {
                alone.extend(calls::procedure(op));
                if memory::is_call(op) && op.callee().is_none() {
                    alone.extend(loans.addressed.iter().copied());
                } else if memory::runs_code(op) {
                    let names = memory::exposure::callbacks(op).into_iter();
                    alone.extend(
                        names
                            .filter_map(|name| op.lookup(name))
                            .filter(|f| !f.blocks().is_empty()),
                    );
                }
                lend_outputs(&mut loans, &memory, op);
            }
            next += 1;
        }
        Self { loans, alone }
    }

    /// Whether the runtime must know when rank 0 runs code alone.
    pub(super) fn is_watched(&self) -> bool {
        let Loans {
            variables,
            targets,
            named,
            ..
        } = &self.loans;
        !(self.alone.is_empty() && variables.is_empty() && targets.is_empty() && named.is_empty())
    }

    /// Tells the runtime of static variables at the start, of local ones around each call that may
    /// leave the program, and of the targets of pointers for as long as they are allocated.
    pub(super) fn lend(&self, runtime: &Runtime, module: Op) {
        let mut locals = IndexMap::<Op, Vec<&Loan>>::new();
        let mut statics = IndexMap::new();
        for loan in &self.loans.variables {
            match (storage::span(loan.variable), loan.variable.block().parent()) {
                (Some(span), _) if loan.call.is_none() => {
                    let path: Vec<_> = loan.path.iter().map(|op| op.component()).collect();
                    statics.entry((span, path)).or_insert(loan);
                }
                (_, holder) => locals
                    .entry(holder.function().unwrap_or(holder))
                    .or_default()
                    .push(loan),
            }
        }
        if let Some(main) = module.lookup(MAIN) {
            let b = Builder::before(Builder::at_start(main.body(), main.location()).anchor());
            for global in &self.loans.named {
                let (name, ty) = (global.sym_name(), global.type_());
                statics.retain(|(span, _), _| span.global != name);
                let address = b.address_of(name, ty.reference());
                runtime.call(
                    b,
                    abi::LEND,
                    &words![address, ty.bytes(module).unwrap_or(0)],
                );
            }
            for loan in statics.values() {
                lend(runtime, b, rebuild(b, loan.variable), &loan.path);
            }
        }
        let memory = Memory::default();
        let leaves = |&op: &Op| memory::runs_code(op) && memory.summary(op).leaves_program;
        let with_calls =
            |(function, loans): (Op, _)| (Vec::from_iter(function.walk().filter(leaves)), loans);
        let locals: Vec<_> = locals.into_iter().map(with_calls).collect();
        for (calls, loans) in locals {
            lend_around(runtime, &calls, &loans);
        }
        for call in module.all::<fir::Call>() {
            self.lend_target(runtime, *call);
        }
    }

    fn lend_target(&self, runtime: &Runtime, call: Op) -> Option<()> {
        let (b, name) = match entry_name(call)? {
            "PointerAllocate" | "PointerAllocateSource" => (Builder::after(call), abi::LEND_TARGET),
            "PointerDeallocate" | "PointerDeallocatePolymorphic" => {
                (Builder::before(call), abi::RECLAIM_TARGET)
            }
            _ => return None,
        };
        let [descriptor] = call.arguments();
        let ty = memory::uncast(descriptor).ty();
        let is_lent = self
            .loans
            .targets
            .iter()
            .any(|&element| may_hold(ty, element));
        // A pointer of another type may have the same target.
        (is_lent || name == abi::RECLAIM_TARGET && !self.loans.targets.is_empty())
            .then(|| runtime.call(b, name, &words![b.convert(descriptor, pointer())]))
    }
}

/// Lends what an op sets that outlives the call of its procedure.
fn lend_outputs(loans: &mut Loans, memory: &Memory, op: Op) {
    let hinder = |loans: &mut Loans, what: &str| {
        let reason = format!(
            "defined I/O or foreign code runs this on rank 0 alone, and the other ranks cannot follow {what}; do that outside the callback"
        );
        loans.hinder(op, reason);
    };
    if calls::io_step(op) == Some("InputNamelist") {
        hinder(loans, "its NAMELIST input");
    }
    for access in memory
        .accesses(op)
        .into_iter()
        .filter(|access| access.touch.writes)
    {
        let root = memory::root(access.address);
        let is_own = matches!(
            Storage::of(root),
            Storage::Local | Storage::Dummy(_) | Storage::Mapped
        ) && !memory::declared_with(root, &[Flag::HostAssoc]);
        let is_cookie = root.def().is_some_and(|op| calls::entry(op).is_some());
        if is_own && memory::pointer_behind(access.address).is_none()
            || is_cookie
            || storage::is_constant(root)
        {
            continue;
        }
        let ty = memory::uncast(access.address).ty();
        if ty.is_descriptor()
            || ty.element().holds_addresses()
            || ty.has(crate::ir::Trait::Procedure)
        {
            hinder(
                loans,
                &format!("what it allocates or points at in {}", memory::quoted(root)),
            );
        }
        loans.lend_output(op, access.address);
    }
}

fn lend(runtime: &Runtime, b: Builder, variable: Value, path: &[hlfir::Designate]) {
    let component = |outer: Value, &op: &hlfir::Designate| {
        // The component may be one of a parent type.
        let object = b.convert(b.address(outer), op.memref().ty().element().reference());
        let copy = b.copy(op);
        copy.memref_use().set(object);
        copy.result()
    };
    let variable = path.iter().fold(variable, component);
    if variable.ty().is_descriptor() {
        runtime.call(
            b,
            abi::LEND_ALLOCATABLE,
            &words![b.convert(variable, pointer())],
        );
    } else {
        let (address, bytes) = log::memory(b, variable);
        runtime.call(b, abi::LEND, &words![address, bytes]);
    }
}

fn lend_around(runtime: &Runtime, calls: &[Op], loans: &[&Loan]) {
    let ends: Vec<_> = loans.iter().map(|loan| ends_of(loan.variable)).collect();
    for &call in calls {
        let mut lent = HashSet::new();
        for (loan, ends) in loans.iter().zip(&ends) {
            let is_live =
                loan.variable.dominates(call) && !ends.iter().any(|end| end.dominates(call));
            let path: Vec<_> = loan.path.iter().map(|op| op.component()).collect();
            if loan.call.map_or(is_live, |own| own == call) && lent.insert((loan.variable, path)) {
                lend(runtime, Builder::before(call), loan.variable, &loan.path);
            }
        }
        if !lent.is_empty() {
            let last = outputs::saved_result(call).map_or(call, Op::from);
            runtime.call(
                Builder::after(last),
                abi::RECLAIM,
                &words![lent.len() as i64],
            );
        }
    }
}

/// Values that stand where a local variable's memory has been given back.
fn ends_of(variable: Value) -> Vec<Value> {
    let Some(made) = memory::origin(variable).def() else {
        return Vec::new();
    };
    let mut ends: Vec<_> = made
        .result_users()
        .into_iter()
        .filter(|op| op.is(fir::Freemem))
        .collect();
    if made.is(fir::Alloca) {
        let saves = made
            .function()
            .map(|function| function.all::<llvmir::IntrStacksave>());
        let earlier = saves
            .into_iter()
            .flatten()
            .filter(|save| save.result().dominates(made));
        ends.extend(earlier.flat_map(|save| save.result_users()));
    }
    ends.into_iter()
        .map(|end| Builder::after(end).anchor().result())
        .collect()
}
