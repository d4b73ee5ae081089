//! The arrays that each scoping unit declares, for tools that write directives.

use crate::fortran::names::Variable;
use crate::fortran::outline::Outline;
use crate::fortran::scope::{Scope, ScopeKind};
use crate::hpf::lower::{self, Words};
use crate::{Error, Form, Object, Options, emit, fortran::scope::View, source};
use std::path::Path;

/// An array variable that no directive names.
#[derive(Debug, PartialEq, Eq)]
pub struct Array {
    pub name: String,
    pub rank: usize,
    pub is_dummy: bool,
}

/// The end of a specification part, where the directives of its arrays may go.
#[derive(Debug, PartialEq, Eq)]
pub struct Specification {
    /// The line of the next statement, from 1.
    pub line: usize,
    /// The bytes before that statement, if it follows a semicolon. Otherwise 0.
    pub column: usize,
    pub form: Form,
    pub arrays: Vec<Array>,
}

/// The specification parts that end in the file at `path` itself, and declare such arrays.
pub fn unmapped_arrays(path: &Path, options: &Options) -> Result<Vec<Specification>, Error> {
    let source = source::read(path, options)?;
    let outline = Outline::of(&source, options, &mut emit::Edits::default());
    let scopes = outline.map_err(|fault| source.locate(fault))?.scopes;
    let words = Words::of(&source);
    let specification = |(index, scope): (usize, &Scope)| {
        let view = View {
            scopes: &scopes,
            index,
        };
        let calls = scope
            .specifications
            .iter()
            .flat_map(|directive| lower::calls(directive, view, &words).unwrap_or_default());
        let mapped: Vec<_> = calls
            .filter_map(|call| match call.marker.object()? {
                Object::Array { name, .. } => Some(name.clone()),
                Object::Template(_) => None,
            })
            .collect();
        let array = |(name, variable): (&String, &Variable)| {
            let Variable::Array(Some(rank)) = *variable else {
                return None;
            };
            let excluded = [&mapped, &scope.constants, &scope.entry_dummies];
            (!excluded.iter().any(|names| names.contains(name))).then(|| Array {
                name: name.clone(),
                rank,
                is_dummy: scope.dummies.contains(name),
            })
        };
        let arrays: Vec<_> = scope.own.variables.iter().filter_map(array).collect();
        let body = scope
            .body
            .filter(|_| scope.kind != ScopeKind::InterfaceBody)?;
        let item = &source.items[body];
        let follows = source.items[..body]
            .last()
            .is_some_and(|last| last.lines == item.lines);
        let line = &source.lines[if follows {
            item.place().line as usize
        } else {
            item.lines.start
        }];
        (!arrays.is_empty() && *line.origin.file == *path).then(|| Specification {
            line: line.origin.number,
            column: if follows {
                item.place().column as usize
            } else {
                0
            },
            form: line.form,
            arrays,
        })
    };
    Ok(scopes
        .iter()
        .enumerate()
        .filter_map(specification)
        .collect())
}
