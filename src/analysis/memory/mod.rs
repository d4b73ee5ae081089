//! The effect model: which memory an op reads and writes.
//!
//! Every address leads back to a *root*, whose [`Storage`] says what memory it is. Different roots
//! are different memory, as Fortran promises, unless their bytes overlap or both are exposed to
//! pointers. An op that runs other code also reaches all that this code can. Whatever the model
//! does not list may read and write all that it could reach, and may run the program's procedures.

mod address;
pub(crate) mod calls;
pub(crate) mod entries;
pub(crate) mod exposure;
pub(crate) mod loans;
pub(crate) mod storage;
mod summary;
#[cfg(test)]
mod tests;

pub(crate) use address::*;
pub(crate) use calls::is_call;
pub(crate) use summary::Summary;

use crate::ir::{Form, Op, Trait, Type, Use, Value, arith, comm, fir, hlfir, hpf};
use exposure::Exposure;
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use storage::{Reach, Scope, Storage};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Touch {
    pub reads: bool,
    pub writes: bool,
}

impl Touch {
    pub(crate) const READ: Self = Self {
        reads: true,
        writes: false,
    };
    pub(crate) const WRITE: Self = Self {
        reads: false,
        writes: true,
    };
    pub(crate) const BOTH: Self = Self {
        reads: true,
        writes: true,
    };

    pub(crate) fn any(self) -> bool {
        self.reads || self.writes
    }
}

impl std::ops::BitOrAssign for Touch {
    fn bitor_assign(&mut self, other: Self) {
        self.reads |= other.reads;
        self.writes |= other.writes;
    }
}

/// One op's use of one of its operands.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub op: Op,
    pub address: Value,
    pub touch: Touch,
}

/// The load of a descriptor. It touches no element, and so is not among an op's accesses, but it
/// must keep its place among the ops that allocate its variable or point it elsewhere.
pub(crate) fn descriptor_read(op: Op) -> Option<Access> {
    let address = op.cast::<fir::Load>()?.memref();
    let touch = Touch::READ;
    address
        .ty()
        .is_descriptor()
        .then_some(Access { op, address, touch })
}

/// Whether a write to an address may change the bounds, the type or the allocation of a variable.
pub(crate) fn holds_descriptor(address: Value) -> bool {
    let holds = |ty: Type| ty.is_descriptor() || ty.element().holds_addresses();
    holds(address.ty()) || holds(uncast(address).ty())
}

/// Answers questions about one state of the program, and remembers what is slow to find.
#[derive(Default)]
pub(crate) struct Memory {
    summaries: RefCell<HashMap<&'static str, Rc<Summary>>>,
    scopes: RefCell<rustc_hash::FxHashMap<Value, Rc<[Scope]>>>,
    pointed_at: RefCell<HashSet<Value>>,
}

impl Memory {
    /// The op's own accesses: not those in its regions, nor those that a call hides.
    pub(crate) fn accesses(&self, op: Op) -> Vec<Access> {
        let access = |operand: Use| {
            let address =
                Some(operand.value()).filter(|&value| is_memory(value) && !is_null(value))?;
            let touch = self.touch(operand);
            touch.any().then_some(Access { op, address, touch })
        };
        op.operand_uses().filter_map(access).collect()
    }

    fn touch(&self, operand: Use) -> Touch {
        let (op, position) = (operand.op, operand.position());
        if is_derived(operand) || is_declarative(op) {
            return Touch::default();
        }
        let is_set = op
            .cast::<fir::Write>()
            .is_some_and(|op| op.target_use() == operand);
        match op.code() {
            // A finaliser or a defined assignment sees the old value.
            hlfir::Assign if is_set && exposure::runs_lifecycle(op) => Touch::BOTH,
            _ if is_set => Touch::WRITE,
            fir::Load | hlfir::Assign | hlfir::YieldElement => Touch::READ,
            // The call that had the copy has accounted for it.
            hlfir::CopyIn | hlfir::CopyOut | hlfir::EndAssociate => Touch::default(),
            hpf::Require | comm::Note => Touch::default(),
            fir::Call if op.has(hpf::HANDLES) => Touch::BOTH,
            fir::Call => match calls::entry(op) {
                // Each step of an I/O statement moves it on.
                Some(entry)
                    if entry.may_set(position)
                        || entry.step().is_some()
                            && position == 0
                            && calls::io_statement(op) != Some(op) =>
                {
                    Touch::BOTH
                }
                Some(_) => Touch::READ,
                None => self.summary(op).argument(position),
            },
            arith::Select | fir::Result => {
                let mut touch = Touch::default();
                for (user, address) in terminal_uses(merged(op, position)) {
                    let accesses = self.accesses(user).into_iter();
                    accesses
                        .filter(|a| a.address == address)
                        .for_each(|a| touch |= a.touch);
                }
                touch
            }
            // The address goes somewhere that we do not follow.
            _ if escapes_by(op, operand.value()) => Touch::BOTH,
            _ => {
                let (reads, writes) = op.effects_on(operand.value());
                Touch { reads, writes }
            }
        }
    }

    /// The ways in which other procedures, or pointers, can reach a root.
    pub(crate) fn scopes(&self, root: Value) -> Rc<[Scope]> {
        if let Some(known) = self.scopes.borrow().get(&root) {
            return known.clone();
        }
        use crate::ir::Flag::*;
        let (storage, uses) = (Storage::of(root), terminal_uses(root));
        let exposure = Exposure::of(root.block().parent());
        let is_hosted = declared_with(root, &[HostAssoc, InternalAssoc])
            || uses.iter().any(|&(op, _)| is_capture(op));
        let flags = [
            Pointer,
            Target,
            FortranVolatile,
            Asynchronous,
            CrayPointer,
            CrayPointee,
        ];
        let is_pointed_at = declared_with(root, &flags)
            || root.def().is_some_and(|op| op.has(hpf::ALIASED))
            || has_several_roots(root)
            || root.ty().has(Trait::Pointer)
            || root.ty().has(Trait::Polymorphic)
            || (root.def_as::<hlfir::Declare>())
                .is_some_and(|declare| declare.memref().ty().form() == Form::Pointer)
            || uses
                .iter()
                .any(|&(op, address)| escapes_by(op, address) && !is_capture(op))
            || matches!(storage, Storage::Static(span) if exposure.has_escaped(span))
            || storage == Storage::Unknown && !is_hosted && may_be_variable(root);
        // The memory that an object's components point at counts as part of the object.
        let is_aliased = is_pointed_at || root.ty().element().holds_addresses();
        if is_pointed_at {
            self.pointed_at.borrow_mut().insert(root);
        }
        let scopes = [
            storage::span(root).map(Scope::Static),
            is_hosted.then_some(Scope::Host),
            is_aliased.then_some(Scope::Aliased),
            exposure.is_lent(root, storage).then_some(Scope::Lent),
        ];
        let scopes: Rc<[_]> = scopes.into_iter().flatten().collect();
        self.scopes.borrow_mut().insert(root, scopes.clone());
        scopes
    }

    pub(crate) fn is_aliased(&self, root: Value) -> bool {
        self.scopes(root).contains(&Scope::Aliased)
    }

    /// Whether a pointer may reach a root's own bytes, and not only what its components point at.
    pub(crate) fn is_pointed_at(&self, root: Value) -> bool {
        self.is_aliased(root) && self.pointed_at.borrow().contains(&root)
    }

    pub(crate) fn may_alias(&self, one: Value, other: Value) -> bool {
        one == other
            || (self.is_aliased(one) && self.is_aliased(other))
            || storage::overlap(one, other)
            || may_be_same(one, other)
    }

    /// Whether the code that an op runs may write a root that is none of its arguments.
    pub(crate) fn writes_unseen(&self, op: Op, root: Value) -> bool {
        let summary = self.summary(op);
        summary.has_side_effects()
            && self
                .scopes(root)
                .iter()
                .any(|&scope| summary.reach.touch(scope).writes)
    }

    /// What `op` and all in it read and write.
    pub(crate) fn footprint(&self, op: Op) -> Footprint {
        self.footprint_of(&op.walk())
    }

    /// What the ops themselves read and write, leaving out their regions.
    pub(crate) fn footprint_of(&self, ops: &[Op]) -> Footprint {
        let mut footprint = Footprint::default();
        for &op in ops {
            for access in self.accesses(op) {
                let root = root(access.address);
                *footprint.roots.entry(root).or_default() |= access.touch;
                if self.is_aliased(root) {
                    footprint.reach.add(Scope::Aliased, access.touch);
                }
            }
            if let Some(Access { address, touch, .. }) = descriptor_read(op) {
                *footprint.roots.entry(root(address)).or_default() |= touch;
            }
            if runs_code(op) {
                footprint.reach.extend(&self.summary(op).reach);
            }
        }
        footprint
    }

    /// The ops of `scope` that may touch a root without naming it.
    pub(crate) fn hidden_uses(&self, scope: Op, root: Value) -> Vec<(Op, Touch)> {
        if self.scopes(root).is_empty() {
            return Vec::new();
        }
        let aliased = self.is_aliased(root);
        let named: HashSet<_> = terminal_uses(root).into_iter().map(|(op, _)| op).collect();
        let ops = scope.walk();
        ops.filter(|&op| runs_code(op) || (aliased && !named.contains(&op)))
            .map(|op| (op, self.footprint_of(&[op]).unnamed(self, root)))
            .filter(|(_, touch)| touch.any())
            .collect()
    }
}

/// Whether local memory is used through more than one root, as a function's result is by the
/// function and by the caller into which that was copied.
fn has_several_roots(variable: Value) -> bool {
    let source = origin(variable);
    if source.def_as::<fir::Alloca>().is_none() || variable.def().is_some_and(|op| op.has(hpf::OWN))
    {
        return false;
    }
    let uses = terminal_uses(source)
        .into_iter()
        .map(|(op, address)| (op, root(address)));
    let (raw, declared): (Vec<_>, Vec<_>) = uses.partition(|&(_, root)| root == source);
    // Copies of one declaration have separate lives, and flang fills some memory before it declares it.
    let name = |root: Value| root.def().and_then(|op| op.variable_name());
    declared.first().is_some_and(|&(_, first)| {
        declared
            .iter()
            .any(|&(_, other)| name(other) != name(first))
            || raw.iter().any(|&(op, _)| first.dominates(op))
    })
}

/// Whether an address of unknown origin may be that of a variable which has another root.
fn may_be_variable(root: Value) -> bool {
    let is_made = |op: Op| calls::entry(op).is_some() || op.dialect().is_ours();
    let source = origin(root);
    match source.def() {
        // What MERGE picks is accounted for where it picks it.
        Some(op) => !is_made(op) && !matches!(op.code(), arith::Select | fir::If | fir::Undefined),
        None => !is_made(source.block().parent()) && !source.block().parent().is(hlfir::EvalInMem),
    }
}

/// Whether an op names variables only to say where their elements lie.
pub(crate) fn is_declarative(op: Op) -> bool {
    op.cast::<hpf::Directive>().is_some()
        || matches!(op.code(), hpf::StandsFor | hpf::Beside | hpf::Release)
}

/// Whether an op is about mapped arrays or the ranks, and not mere arithmetic or a directive.
pub(crate) fn involves_ranks(op: Op) -> bool {
    op.dialect().is_ours()
        && !matches!(op.code(), hpf::Extent | hpf::FloorDivide | hpf::Modulo)
        && op.cast::<hpf::Directive>().is_none()
}

/// Whether an op runs other code: it is a call, or may finalise or assign by a type's procedures.
pub(crate) fn runs_code(op: Op) -> bool {
    is_call(op) || exposure::runs_lifecycle(op)
}

/// Whether an op may run a procedure that has a body.
pub(crate) fn enters_program(op: Op) -> bool {
    is_call(op) && calls::Callee::of(op).is_none()
        || runs_code(op) && !exposure::callbacks(op).is_empty()
}

/// The variables that some code touches.
#[derive(Default)]
pub(crate) struct Footprint {
    pub roots: indexmap::IndexMap<Value, Touch>,
    reach: Reach,
}

impl Footprint {
    pub(crate) fn touch(&self, memory: &Memory, root: Value) -> Touch {
        let mut touch = self.unnamed(memory, root);
        touch |= self.roots.get(&root).copied().unwrap_or_default();
        touch
    }

    /// Whether the code may write variables that it does not name.
    pub(crate) fn writes_unnamed(&self) -> bool {
        self.reach.all.writes
    }

    /// Whether the code may write a root without naming it, other than through a pointer.
    pub(crate) fn writes_without_pointers(&self, memory: &Memory, root: Value) -> bool {
        let writes = |&scope: &Scope| scope != Scope::Aliased && self.reach.touch(scope).writes;
        self.writes_unnamed() && memory.scopes(root).iter().any(writes)
    }

    fn unnamed(&self, memory: &Memory, root: Value) -> Touch {
        let mut touch = Touch::default();
        if self.reach.all.any() {
            (memory.scopes(root).iter()).for_each(|&scope| touch |= self.reach.touch(scope));
        }
        touch
    }
}
