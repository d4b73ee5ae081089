//! Follows USE, and keeps templates and processors, which flang never sees, out of lists of names.

use super::Walk;
use crate::fortran::names::{Names, Variable};
use crate::fortran::statement::{Use, listed};
use crate::fortran::{extensions, scan};
use crate::source::text::Squeezed;

/// The modules of Fortran and HPF, none of which has anything that could be mapped.
const STANDARD_MODULES: &[&str] = &[
    "iso_fortran_env",
    "iso_c_binding",
    "ieee_arithmetic",
    "ieee_exceptions",
    "ieee_features",
    "hpf_library",
    "hpf_local_library",
];

impl Walk<'_> {
    /// The names of a module, as far as they are known.
    pub(super) fn module(&mut self, name: &str) -> Names {
        let defined = self.outline.defines.get(name);
        if defined.is_none() {
            self.outline.uses.insert(name.into());
        }
        let intrinsics = STANDARD_MODULES.contains(&name);
        let unseen = || Names {
            incomplete: !intrinsics,
            intrinsics,
            ..Names::default()
        };
        defined
            .or(self.options.modules.get(name))
            .map_or_else(unseen, |module| module.0.clone())
    }

    pub(super) fn use_module(&mut self, statement: &Use<'_>, squeezed: &Squeezed) {
        let module = match statement.intrinsic {
            true => Names {
                intrinsics: true,
                ..Names::default()
            },
            false => self.module(statement.module),
        };
        let next = self.item + 1;
        let scope = self.scope();
        scope.declarations = next;
        let mut renamed = Vec::new();
        for item in scan::split(statement.list, &[',']) {
            let (local, remote) = item.split_once("=>").unwrap_or((item, item));
            renamed.push(remote);
            scope.used.import(&module, local, remote);
            if !module.only_in_directives(remote) && !module.variables.contains_key(remote) {
                scope.used.declare(local, Variable::Unknown);
            }
        }
        if !statement.only {
            scope.used.import_all(&module, &renamed);
        }
        let hidden = |item: &str| {
            item.rsplit('>')
                .next()
                .is_some_and(|n| module.only_in_directives(n))
        };
        if let Some((mut text, empty)) =
            extensions::without(self.text(), squeezed, statement.list, hidden)
        {
            if empty && !statement.only {
                text.truncate(text.iter().rposition(|c| c.is(b',')).unwrap_or(text.len()));
            }
            self.edits.statement(self.source, self.item).text = text;
        }
    }

    /// Takes the names that flang does not know out of an INTRINSIC, PUBLIC or PRIVATE statement.
    pub(super) fn listing(&mut self, item: usize) {
        let (text, view) = (&self.source.items[item].text, self.view());
        let squeezed = &Squeezed::of(text);
        let list = listed(&squeezed.code).unwrap_or_default();
        let intrinsic = squeezed.code.starts_with("intrinsic");
        let hidden = |name: &str| match intrinsic {
            true => extensions::INQUIRIES.contains(&name),
            false => view.tables().any(|names| names.only_in_directives(name)),
        };
        if let Some((text, empty)) = extensions::without(text, squeezed, list, hidden) {
            self.edits.statement(self.source, item).text = if empty { Vec::new() } else { text };
        }
    }
}
