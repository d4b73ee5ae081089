//! Parses each directive, checks that it may stand where it does, and files it with its scope.

use super::{Open, Walk};
use crate::error::Fault;
use crate::fortran::scope::{Executable, ScopeKind};
use crate::fortran::statement::{self, Control, Kind};
use crate::hpf::syntax::{Body, Directive};
use crate::hpf::{fortran_d, grammar, lower};
use crate::source::ItemKind;
use crate::source::text::Squeezed;

impl Walk<'_> {
    pub(super) fn hpf_directive(&mut self, cut: bool) -> Result<(), Fault> {
        let answered = self.answered(false)?;
        let form = self.source.lines[self.place().line as usize].form;
        let parsed = grammar::parse(answered.as_deref().unwrap_or(self.text()), form);
        self.directive(parsed.map_err(|mut fault| {
            if fault.message.ends_with("found `%`") {
                fault.message +=
                    "; a component's directive goes in its type, without the object's name";
            }
            if cut {
                fault.message += " (the text past the last column of fixed form is ignored)";
            }
            fault
        })?)
    }

    /// Reads a comment or a `statement` as a Fortran D directive, and says whether it is one.
    pub(super) fn fortran_d_directive(&mut self, statement: bool) -> Result<bool, Fault> {
        if !self.options.fortran_d || self.open.is_empty() {
            return Ok(false);
        }
        let executable = self.scope().body.is_some();
        let Some(directive) = fortran_d::parse(self.text(), executable)? else {
            return Ok(false);
        };
        if statement {
            self.edits.statement(self.source, self.item).text.clear();
        }
        self.directive(directive).map(|()| true)
    }

    pub(super) fn directive(&mut self, directive: Directive) -> Result<(), Fault> {
        if matches!(directive.body, Body::Ignored) {
            return Ok(());
        }
        let misplaced = |why| {
            Err(Fault::new(
                directive.place,
                format!("{} {why}", directive.keyword),
            ))
        };
        if self.state().open_types > 0 {
            if directive.is_executable() {
                return misplaced("is executable, so it cannot stand in a derived type");
            }
            self.state().definition.directives.push(directive);
            return Ok(());
        } else if self.state().in_interface {
            return misplaced("must be inside one of the bodies of this interface block");
        } else if self.scope().contains.is_some() {
            return misplaced("must come before CONTAINS, or be inside a procedure");
        } else if directive.is_executable() {
            return self.executable(directive);
        } else if self.scope().body.is_some() {
            return misplaced(match directive.keyword {
                "ALIGN" => "must come before the first executable statement; use REALIGN here",
                "DISTRIBUTE" => {
                    "must come before the first executable statement; use REDISTRIBUTE here"
                }
                _ => "must come before the first executable statement",
            });
        }
        let scope = self.scope();
        lower::declare(&directive, &scope.name, &mut scope.own)?;
        scope.specifications.push(directive);
        Ok(())
    }

    fn executable(&mut self, directive: Directive) -> Result<(), Fault> {
        let misplaced = |why| {
            Err(Fault::new(
                directive.place,
                format!("{} {why}", directive.keyword),
            ))
        };
        let mut following = self.source.items.iter().enumerate().skip(self.item + 1);
        let next = following.find(|(_, item)| matches!(item.kind, ItemKind::Statement { .. }));
        let code = next
            .map(|(_, item)| Squeezed::of(&item.text).code)
            .unwrap_or_default();
        let kind = statement::classify(&code);
        let independent = matches!(directive.body, Body::Independent(_));
        let is_loop = matches!(
            kind,
            Kind::Do {
                control: Control::Counted | Control::Concurrent,
                ..
            } | Kind::Forall { .. }
        );
        let declares = matches!(kind, Kind::Declaration(_) | Kind::Preamble | Kind::Use(_))
            && !code.starts_with("data");
        let has_body = matches!(
            self.scope().kind,
            ScopeKind::Program | ScopeKind::Procedure | ScopeKind::Block
        );
        if independent && !is_loop {
            return misplaced("must be followed by a FORALL, or by a DO loop with an index");
        } else if !has_body || declares {
            return misplaced("is executable, so it cannot stand among declarations");
        } else if self.state().after_select {
            return misplaced("cannot stand between SELECT and its first case");
        }
        let concurrent = |open: &Open| open.loops.iter().any(|l| l.1 == Control::Concurrent);
        if self.state().masks > 0 || self.open.iter().any(concurrent) {
            // The construct already says all that an assertion could, and allows no such call.
            return match directive.body {
                Body::Mapping(_) => misplaced("cannot be inside FORALL, WHERE or DO CONCURRENT"),
                _ => Ok(()),
            };
        }
        self.end_specifications();
        // A label that ends an enclosing loop has to stay on its statement.
        let loops = &self.state().loops;
        let labelled = |kind| {
            let ends_loop = |label| loops.iter().any(|(until, _)| *until == Some(label));
            independent
                && matches!(kind, ItemKind::Statement { label: Some(label) } if !ends_loop(label))
        };
        let labelled_loop = next
            .filter(|(_, item)| labelled(item.kind))
            .map(|(index, _)| index);
        let item = self.item;
        self.scope().executables.push(Executable {
            item,
            directive,
            labelled_loop,
        });
        Ok(())
    }
}
