//! Directives among the components of a derived type.
//!
//! A marker needs a variable, so each component that one names gets a stand-in after the type.

use super::Walk;
use crate::emit::Statement;
use crate::error::Fault;
use crate::fortran::names::Variable;
use crate::hpf::syntax::{Attribute, Body, Directive, Name};
use std::collections::{BTreeMap, BTreeSet};

/// The variable that stands for a component in the directives of its type.
pub fn stand_in(ty: &str, component: &str) -> String {
    format!("{STAND_IN_PREFIX}{ty}__{component}")
}

/// The start of the name of a [`stand_in`].
pub const STAND_IN_PREFIX: &str = "ccopt_type_";

/// A fault with `type%component` in the place of each stand-in.
pub fn in_users_terms(mut fault: Fault) -> Fault {
    let mut parts = fault.message.split(STAND_IN_PREFIX).map(str::to_owned);
    let start = parts.next().unwrap_or_default();
    fault.message = parts.fold(start, |text, part| text + &part.replacen("__", "%", 1));
    fault
}

/// The derived type whose END has not been reached.
#[derive(Default)]
pub(super) struct Definition {
    name: String,
    /// The rank of each array component.
    ranks: BTreeMap<String, usize>,
    pub directives: Vec<Directive>,
}

impl Definition {
    pub(super) fn new(statement: &str) -> Self {
        let rest = statement
            .split_once("::")
            .map_or(statement.trim_start_matches("type"), |halves| halves.1);
        let name = rest.split('(').next().unwrap_or(rest).to_owned();
        Self {
            name,
            ..Self::default()
        }
    }

    pub(super) fn declare(&mut self, entities: &[(&str, Variable)]) {
        for &(name, variable) in entities {
            if let Variable::Array(Some(rank)) = variable {
                self.ranks.insert(name.to_owned(), rank);
            }
        }
    }
}

impl Walk<'_> {
    /// Gives the directives of the type that has just ended to its scope.
    pub(super) fn end_type(&mut self) -> Result<(), Fault> {
        let Definition {
            name: ty,
            ranks,
            directives,
        } = std::mem::take(&mut self.state().definition);
        let mut declared = BTreeSet::new();
        for mut directive in directives {
            let rename = |name: &mut Name| {
                let rank = *ranks.get(&name.text)?;
                name.text = stand_in(&ty, &name.text);
                Some((name.text.clone(), rank))
            };
            let mut named = Vec::new();
            let Body::Mapping(mapping) = &mut directive.body else {
                continue;
            };
            for entity in &mut mapping.entities {
                let own = rename(&mut entity.name);
                let message = || {
                    format!(
                        "`{}` is not an array component of the type `{ty}`",
                        entity.name.text
                    )
                };
                named.push(own.ok_or_else(|| Fault::new(entity.name.place, message()))?);
            }
            for attribute in &mut mapping.attributes {
                if let Attribute::Align(alignment) = attribute {
                    named.extend(rename(&mut alignment.target.name));
                }
            }
            for (name, rank) in named
                .into_iter()
                .filter(|(name, _)| declared.insert(name.clone()))
            {
                self.scope().own.declare(&name, Variable::Array(Some(rank)));
                let text = format!(
                    "integer, allocatable :: {name}({})",
                    vec![":"; rank].join(",")
                );
                self.edits
                    .insert(self.item + 1, [Statement::at(directive.place, &text)]);
            }
            self.directive(directive)?;
        }
        Ok(())
    }
}
