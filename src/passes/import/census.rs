//! What the directives of the whole program say about each variable, before any is applied.

use super::allocation;
use super::decisions::{Decisions, Name};
use super::markers::Directive;
use crate::analysis::memory;
use crate::ir::{Flag, Form, Op, Result, Value};
use ccopt_directives::{ExtrinsicKind, Marker, Object};
use std::collections::{HashMap, HashSet};

/// The unit attribute of a declaration whose mapping directives are not followed.
pub(super) const PLAIN: &str = "hpf.plain";

#[derive(Default)]
pub(super) struct Census {
    mapped: HashSet<Name>,
    /// Those of them that stay on every rank all the same.
    replicated: HashSet<Name>,
    /// What REDISTRIBUTE or REALIGN may move.
    remapped: HashSet<Name>,
    /// What an ALLOCATE statement names. Through a dummy, it may name anything.
    allocated: HashSet<Option<Name>>,
    /// The procedures with a directive for a dummy or for their result.
    prescribing: HashSet<&'static str>,
    extrinsics: HashMap<&'static str, ExtrinsicKind>,
}

impl Census {
    pub(super) fn take(functions: &[Op]) -> Result<Self> {
        let mut census = Self::default();
        let mut alignments = Vec::new();

        for &function in functions {
            let procedure = function.text("sym_name").unwrap_or_default();
            let descriptors = function
                .walk()
                .into_iter()
                .filter_map(allocation::allocated_by);
            for declare in descriptors
                .filter_map(|descriptor| memory::root(descriptor).def_named("hlfir.declare"))
            {
                census
                    .allocated
                    .insert((!is_in_interface(declare)).then(|| Name::of(declare)));
            }
            for directive in Directive::all(function)? {
                let name = |object: &Object| match object {
                    Object::Template(name) => Ok(Name::Template(name.clone())),
                    Object::Array { variable, .. } => directive.variable(*variable).map(Name::of),
                };
                if let Marker::Extrinsic(kind) = directive.marker {
                    census.extrinsics.insert(procedure, kind);
                }
                let Some((object, is_executable)) = directive.subject() else {
                    continue;
                };
                if let Marker::Align { target, .. } = &directive.marker {
                    alignments.push((name(object)?, name(target)?));
                }
                census.mapped.insert(name(object)?);
                if is_executable {
                    census.remapped.insert(name(object)?);
                }
                if let Object::Array { variable, .. } = object
                    && is_in_interface(directive.variable(*variable)?)
                {
                    census.prescribing.insert(procedure);
                }
            }
        }
        let follows = |remapped: &HashSet<Name>| {
            let mut pairs = alignments.iter();
            pairs.find(|(own, target)| remapped.contains(target) && !remapped.contains(own))
        };
        while let Some((alignee, _)) = follows(&census.remapped) {
            census.remapped.insert(alignee.clone());
        }
        Ok(census)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.mapped.is_empty()
    }

    pub(super) fn maps(&self, declare: Op) -> bool {
        declare.result().ty().rank() > 0
            && !declare.has(PLAIN)
            && !self.is_replicated(declare)
            && self.mapped.contains(&Name::of(declare))
    }

    pub(super) fn respect(&mut self, decisions: &Decisions) {
        self.replicated = decisions.replicated.keys().cloned().collect();
    }

    /// Whether a variable stays in ordinary memory, whatever its directives say.
    pub(super) fn is_replicated(&self, declare: Op) -> bool {
        self.replicated.contains(&Name::of(declare))
    }

    pub(super) fn remaps(&self, declare: Op) -> bool {
        self.remapped.contains(&Name::of(declare))
    }

    /// Whether a variable's storage is replaced while it lives.
    pub(super) fn is_changing(&self, declare: Op) -> bool {
        self.maps(declare) && (declare.has_flag(Flag::Allocatable) || self.remaps(declare))
    }

    pub(super) fn is_allocated_by_statement(&self, declare: Op) -> bool {
        self.allocated.contains(&None) || self.allocated.contains(&Some(Name::of(declare)))
    }

    pub(super) fn prescribes(&self, procedure: &str) -> bool {
        self.prescribing.contains(procedure)
    }

    pub(super) fn extrinsic(&self, procedure: &str) -> ExtrinsicKind {
        self.extrinsics
            .get(procedure)
            .copied()
            .unwrap_or(ExtrinsicKind::Hpf)
    }

    /// Whether an array lies in a mapped variable, or is computed from one.
    pub(super) fn reaches(&self, array: Value) -> bool {
        let Some(op) = array.def() else { return false };
        if op.is("hlfir.declare") && self.maps(op) {
            return true;
        }
        let any_operand = |op: Op| {
            let mut operands = op.walk().into_iter().flat_map(Op::operands);
            operands.any(|value| {
                value != array
                    && value.ty().rank() > 0
                    && !value.is_defined_in(op)
                    && self.reaches(value)
            })
        };
        match memory::derived_from(op) {
            Some(from) => self.reaches(from),
            None => {
                (op.is("hlfir.associate") || array.ty().form() == Form::Expression)
                    && any_operand(op)
            }
        }
    }
}

/// Whether a variable is a dummy argument or the result of its function.
pub(in crate::passes) fn is_in_interface(declare: Op) -> bool {
    let is_returned = |(user, _): (Op, Value)| {
        user.is("func.return")
            || user.is("fir.load") && user.result().users().iter().any(|op| op.is("func.return"))
    };
    let variable = declare.result();
    memory::origin(variable).def().is_none()
        || memory::terminal_uses(variable).into_iter().any(is_returned)
}
