//! What earlier attempts at a program have shown, and the next one must respect.
//!
//! Whether a use is understood may show only once procedures are copied and scalars are followed to
//! their values. So an attempt hopes for the best, and the program is imported again if it learns
//! otherwise. Each decision only ever moves one way, so the attempts come to an end.

use super::statics::{Storage, storage};
use crate::ir::{Diagnostic, Op};
use indexmap::IndexMap;
use std::collections::HashMap;

/// An array or template, as it is known in every procedure and every attempt.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(in crate::passes) enum Name {
    Template(String),
    Local(&'static str),
    Static(Storage),
}

impl Name {
    pub(in crate::passes) fn of(declare: Op) -> Self {
        match storage(declare) {
            Some(storage) => Self::Static(storage),
            None => Self::Local(declare.text("uniq_name").unwrap_or_default()),
        }
    }
}

/// What an assignment to the whole of an allocatable array has to allow for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reshaping {
    /// The array is allocated, and has the shape of the value.
    None,
    /// It may be allocated anew, and then has the lower bounds of the value either way.
    Shape,
    /// It may also keep lower bounds of its own.
    Bounds,
}

/// An array that stays on every rank.
pub(in crate::passes) struct Replicated {
    pub name: &'static str,
    /// The use that is not understood. Its message follows "because", and ends with the cure.
    pub cause: Diagnostic,
}

#[derive(Default)]
pub(super) struct Decisions {
    pub replicated: IndexMap<Name, Replicated>,
    /// By the array and the line of the assignment.
    assignments: HashMap<(Name, String), Reshaping>,
    /// Whether this attempt has changed any.
    pub has_changed: bool,
}

impl Decisions {
    pub(super) fn replicate(&mut self, declare: Op, cause: Diagnostic) {
        self.replicate_named(
            Name::of(declare),
            crate::analysis::memory::name(declare.result()),
            cause,
        );
    }

    pub(super) fn replicate_named(&mut self, key: Name, name: &'static str, cause: Diagnostic) {
        self.has_changed |= !self.replicated.contains_key(&key);
        self.replicated
            .entry(key)
            .or_insert(Replicated { name, cause });
    }

    pub(super) fn reshaping(&self, declare: Op, assignment: Op) -> Option<Reshaping> {
        self.assignments
            .get(&(Name::of(declare), assignment.location().label()))
            .copied()
    }

    pub(super) fn allow(&mut self, key: (Name, String), needed: Reshaping) {
        let known = self.assignments.entry(key).or_insert(Reshaping::None);
        self.has_changed |= needed > *known;
        *known = needed.max(*known);
    }
}
