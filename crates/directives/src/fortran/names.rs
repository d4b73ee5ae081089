//! The names that a scoping unit or a module makes visible.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// What is known of a Fortran name. A later declaration may only move it down this list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Variable {
    Scalar,
    /// Declared somewhere else, such as a module that has not been seen.
    Unknown,
    /// With its rank, unless that is assumed or disputed.
    Array(Option<usize>),
    Procedure,
}

/// A template or a processor arrangement.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Space {
    /// As declared, which is not the visible name after a rename in USE.
    pub name: String,
    /// The module or procedure that declares it.
    pub unit: String,
    /// `None` if its own directive gives no shape.
    pub rank: Option<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Names {
    pub variables: BTreeMap<String, Variable>,
    pub templates: BTreeMap<String, Space>,
    pub processors: BTreeMap<String, Space>,
    /// There may be more names, from a module or an include that has not been seen.
    pub incomplete: bool,
    /// There may be more constants and procedures, from a module that comes with the language.
    pub intrinsics: bool,
}

/// What a module offers to the files that use it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Module(pub(crate) Names);

impl Names {
    pub fn declare(&mut self, name: &str, variable: Variable) {
        let known = self.variables.entry(name.into()).or_insert(variable);
        *known = match (*known, variable) {
            // Two modules may each have an array of this name, if one keeps it private.
            (Variable::Array(old), Variable::Array(new)) if old != new => Variable::Array(None),
            _ => variable.max(*known),
        };
    }

    /// Makes `remote` of `from` visible as `local`.
    pub fn import(&mut self, from: &Names, local: &str, remote: &str) {
        if let Some(&variable) = from.variables.get(remote) {
            self.declare(local, variable);
        }
        if let Some(declared) = from.templates.get(remote) {
            self.templates.insert(local.into(), declared.clone());
        }
        if let Some(declared) = from.processors.get(remote) {
            self.processors.insert(local.into(), declared.clone());
        }
    }

    /// Makes everything of `from` visible, except what has been `renamed`.
    pub fn import_all(&mut self, from: &Names, renamed: &[&str]) {
        self.incomplete |= from.incomplete;
        self.intrinsics |= from.intrinsics;
        let names = from.variables.keys().chain(from.templates.keys());
        for name in names.chain(from.processors.keys()) {
            if !renamed.contains(&name.as_str()) {
                self.import(from, name, name);
            }
        }
    }

    /// Whether `name` exists only in directives, so that flang has never heard of it.
    pub fn only_in_directives(&self, name: &str) -> bool {
        (self.templates.contains_key(name) || self.processors.contains_key(name))
            && !self.variables.contains_key(name)
    }
}
