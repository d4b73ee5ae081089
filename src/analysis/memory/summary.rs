//! What the code that an op runs does, besides using the op's operands.

use super::calls::{self, Callee};
use super::entries::Runs;
use super::exposure::{self, Exposure};
use super::storage::{self, Reach, Scope, Storage};
use super::{Memory, Touch, declared_with, is_call, pointer_behind, root, runs_code};
use crate::ir::{Flag, Op, Trait, fir};
use std::rc::Rc;

#[derive(Default)]
pub(crate) struct Summary {
    /// Any argument past these may be read and written.
    arguments: Vec<Touch>,
    pub(super) reach: Reach,
    /// Why every rank must run the code together, if it must.
    pub collective: Option<&'static str>,
    /// Whether it may come to run foreign code, or defined I/O.
    pub leaves_program: bool,
}

impl Summary {
    fn unknown() -> Self {
        let mut summary = Self {
            collective: Some("calls a procedure whose effects are unknown"),
            leaves_program: true,
            ..Self::default()
        };
        summary.reach.add(Scope::Any, Touch::BOTH);
        summary
    }

    pub(super) fn argument(&self, position: usize) -> Touch {
        self.arguments.get(position).copied().unwrap_or(Touch::BOTH)
    }

    pub(crate) fn uses_only_arguments(&self) -> bool {
        !self.reach.all.any()
    }

    /// Whether the code sets variables that are not its arguments.
    pub(crate) fn has_side_effects(&self) -> bool {
        self.reach.all.writes
    }

    fn include(&mut self, inner: &Self) {
        self.collective = self.collective.or(inner.collective);
        self.leaves_program |= inner.leaves_program;
        self.reach.extend(&inner.reach);
    }
}

impl Memory {
    /// The effects of an op for which [`runs_code`] holds.
    pub(crate) fn summary(&self, op: Op) -> Rc<Summary> {
        let Some(name) = op.callee().filter(|_| calls::entry(op).is_none()) else {
            return Rc::new(match is_call(op) && op.callee().is_none() {
                true => Summary::unknown(),
                false => self.summarise_external(op),
            });
        };
        self.remembered(name, || match op.lookup(name) {
            Some(function) if Callee::of_procedure(function).is_none() => self.summarise(function),
            Some(_) => self.summarise_external(op),
            None => Summary::unknown(),
        })
    }

    fn remembered(&self, name: &'static str, find: impl FnOnce() -> Summary) -> Rc<Summary> {
        if let Some(summary) = self.summaries.borrow().get(name) {
            return summary.clone();
        }
        // A recursive call sees the worst.
        (self.summaries.borrow_mut()).insert(name, Rc::new(Summary::unknown()));
        let summary = Rc::new(find());
        self.summaries.borrow_mut().insert(name, summary.clone());
        summary
    }

    fn summarise(&self, function: Op) -> Summary {
        let mut summary = Summary {
            arguments: vec![Touch::default(); function.body().arguments().len()],
            ..Summary::default()
        };
        for op in function.walk() {
            for access in self
                .accesses(op)
                .into_iter()
                .chain(super::descriptor_read(op))
            {
                let root = root(access.address);
                match Storage::of(root) {
                    Storage::Dummy(position) if !declared_with(root, &[Flag::HostAssoc]) => {
                        summary.arguments[position] |= access.touch;
                    }
                    Storage::Local if !declared_with(root, &[Flag::CrayPointee]) => {}
                    _ if storage::is_constant(root) => {}
                    _ => (self.scopes(root).iter())
                        .for_each(|&scope| summary.reach.add(scope, access.touch)),
                }
                if pointer_behind(access.address).is_some() {
                    summary.reach.add(Scope::Aliased, access.touch);
                }
            }
            if runs_code(op) {
                summary.include(&self.summary(op));
            } else if super::involves_ranks(op) {
                summary.collective = Some("calls a procedure that uses mapped arrays");
            }
        }
        summary
    }

    /// The effects of code without a body, and of the procedures that it may call.
    fn summarise_external(&self, op: Op) -> Summary {
        let (callee, exposure) = (Callee::of(op).unwrap_or(Callee::Pure), Exposure::of(op));
        let mut summary = Summary {
            collective: match callee {
                Callee::Pure | Callee::InternalIo => None,
                Callee::ExternalIo => Some("does input or output"),
                Callee::RootOnly | Callee::Foreign => {
                    Some("calls a procedure that runs on rank 0 alone")
                }
                Callee::Stop => Some("may stop the program"),
            },
            ..Summary::default()
        };
        let declared = op
            .callee()
            .filter(|_| calls::entry(op).is_none())
            .and_then(|name| op.lookup(name));
        if callee == Callee::Foreign {
            summary.leaves_program = true;
            let scopes = exposure.named().chain([Scope::Aliased, Scope::Lent]);
            scopes.for_each(|scope| summary.reach.add(scope, Touch::BOTH));
        } else if let Some(function) = declared.filter(|_| callee == Callee::Pure) {
            // libm's functions may return more through a pointer. Those of Fortran may not.
            if !op.results().is_empty() && !function.has(fir::RUNTIME) {
                summary.arguments = vec![Touch::READ; op.operands().len()];
            }
            if calls::is_users(function) {
                exposure
                    .named()
                    .for_each(|scope| summary.reach.add(scope, Touch::READ));
                let mut types = op.operands().into_iter().map(|operand| operand.ty());
                if types.clone().any(|ty| ty.has(Trait::Procedure)) {
                    summary.reach.add(Scope::Any, Touch::READ);
                } else if types
                    .any(|ty| ty.element().holds_addresses() || super::loans::holds_c_address(ty))
                {
                    summary.reach.add(Scope::Aliased, Touch::BOTH);
                }
            }
        }
        match calls::entry(op) {
            Some(entry) if entry.runs == Runs::Argument => {
                summary.reach.add(Scope::Any, Touch::READ)
            }
            // A group holds the addresses of its items.
            Some(entry) if entry.name.ends_with("Namelist") => {
                summary.reach.add(
                    Scope::Aliased,
                    Touch {
                        reads: true,
                        writes: entry.may_set(1),
                    },
                );
            }
            _ => {}
        }
        for name in exposure::callbacks(op) {
            summary.leaves_program |= callee != Callee::Pure;
            match op
                .lookup(name)
                .filter(|&function| Callee::of_procedure(function).is_none())
            {
                Some(function) => {
                    summary.include(&self.remembered(name, || self.summarise(function)))
                }
                None => summary.include(&Summary::unknown()),
            }
        }
        summary
    }
}
