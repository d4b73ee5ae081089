//! Puts the marker calls, and the declarations that they need, into the source.
//!
//! A scope's specification markers come in an order that does not depend on how the directives were
//! written: each after the markers of everything that it refers to.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::expression::join;
use super::lower::{self, Call, Words};
use crate::emit::{Edits, Statement};
use crate::error::Fault;
use crate::fortran::outline::Outline;
use crate::fortran::scope::{Scope, ScopeKind, View};
use crate::marker::MARKER_PREFIX;
use crate::source::text::{Place, Squeezed};
use crate::source::{ItemKind, Source};
use crate::{
    ExtrinsicKind, INTERFACE_PREFIX, MODULE_DIRECTIVES_PREFIX, Marker, NUMBER_OF_PROCESSORS, Object,
};

/// `ranks_known` says that `NUMBER_OF_PROCESSORS()` has become a constant.
pub fn markers(
    source: &Source,
    outline: &Outline,
    ranks_known: bool,
    edits: &mut Edits,
) -> Result<(), Fault> {
    let words = Words::of(source);
    let mut writer = Writer::new(source);
    for (index, scope) in outline.scopes.iter().enumerate() {
        let view = View {
            scopes: &outline.scopes,
            index,
        };
        let mut calls = Vec::new();
        if let Some(kind) = scope.extrinsic.filter(|_| scope.kind != ScopeKind::Module) {
            let (marker, place) = (Marker::Extrinsic(kind), scope.place);
            calls.push(Call {
                marker,
                arguments: Vec::new(),
                place,
                subject: place,
            });
        }
        for directive in &scope.specifications {
            calls.extend(lower::calls(directive, view, &words)?);
        }
        order(&mut calls)?;
        // Without an END there is nowhere to put anything, and flang will say so.
        let Some(body) = scope.body else { continue };
        if matches!(scope.kind, ScopeKind::InterfaceBody | ScopeKind::BlockData) {
            // A global procedure carries its own directives. A local one sees whatever part of an
            // array the interface gives it, so there the interface decides the result.
            if scope.extrinsic == Some(ExtrinsicKind::Local) && !scope.specifications.is_empty() {
                let mut statements = interface_copy(source, scope, &mut writer, edits)?;
                let markers = writer.write(std::mem::take(&mut calls), scope);
                if scope.asks_ranks && !ranks_known {
                    statements.extend(ranks_interface(scope));
                }
                statements.append(&mut writer.declarations);
                statements.extend(markers);
                statements.push(Statement::at(scope.place, "end subroutine"));
                edits.insert_first(view.outermost().start, statements);
            }
            calls.clear();
        }
        let specifications = writer.write(calls, scope);
        let mut executables = Vec::new();
        for executable in &scope.executables {
            let calls = lower::calls(&executable.directive, view, &words)?;
            let mut statements = writer.write(calls, scope);
            // A jump to the loop must not skip its directive.
            if let Some(item) = executable.labelled_loop {
                statements[0].label = edits.statement(source, item).label.take();
            }
            executables.push((executable.item, statements));
        }
        if scope.asks_ranks && !ranks_known {
            edits.insert(scope.declarations, ranks_interface(scope));
        }
        let declarations = std::mem::take(&mut writer.declarations);
        if scope.kind != ScopeKind::Module {
            edits.insert(scope.declarations, declarations);
            edits.insert(body, specifications);
        } else if !specifications.is_empty() {
            module_procedure(
                scope,
                body,
                declarations.into_iter().chain(specifications),
                edits,
            );
        }
        for (item, statements) in executables {
            edits.insert(item, statements);
        }
    }
    Ok(())
}

/// The header and declarations of a subroutine that has the dummies of the interface body `scope`.
fn interface_copy(
    source: &Source,
    scope: &Scope,
    writer: &mut Writer,
    edits: &mut Edits,
) -> Result<Vec<Statement>, Fault> {
    let (unique, dummies) = (writer.unique(), scope.dummies.join(", "));
    let header = format!(
        "subroutine {INTERFACE_PREFIX}{unique}_{}({dummies})",
        scope.name
    );
    let mut statements = vec![Statement::at(scope.place, &header)];
    for index in scope.start + 1..scope.body.unwrap_or_default() {
        let item = &source.items[index];
        if Squeezed::of(&item.text).code.starts_with("import") {
            let message = "an HPF_LOCAL interface body with directives cannot have IMPORT; \
                           take the names from a module with USE";
            return Err(Fault::new(item.place(), message));
        } else if matches!(item.kind, ItemKind::Statement { .. }) {
            statements.push(edits.statement(source, index).clone());
        }
    }
    Ok(statements)
}

fn module_procedure(
    scope: &Scope,
    body: usize,
    statements: impl Iterator<Item = Statement>,
    edits: &mut Edits,
) {
    let line = |text: &str| Statement::at(scope.place, text);
    let name = scope.name.rsplit(':').next().unwrap_or_default();
    let at = scope.contains.map_or(body, |contains| contains + 1);
    edits.insert(at, scope.contains.is_none().then(|| line("contains")));
    edits.insert(
        at,
        [line(&format!(
            "subroutine {MODULE_DIRECTIVES_PREFIX}{name}"
        ))],
    );
    edits.insert(at, statements.chain([line("end subroutine")]));
}

fn ranks_interface(scope: &Scope) -> Vec<Statement> {
    let function = format!("pure integer function {NUMBER_OF_PROCESSORS}()");
    let private = format!("private :: {NUMBER_OF_PROCESSORS}");
    let mut lines = vec!["interface", &function, "end function", "end interface"];
    // It would clash with the same declaration in a unit that uses the module.
    if scope.kind == ScopeKind::Module && !scope.name.contains(':') {
        lines.push(&private);
    }
    statements(scope.place, &lines)
}

fn statements(place: Place, lines: &[&str]) -> Vec<Statement> {
    lines
        .iter()
        .map(|text| Statement::at(place, text))
        .collect()
}

fn name_of(object: &Object) -> &str {
    let (Object::Template(name) | Object::Array { name, .. }) = object;
    name
}

/// Sorts a scope's markers, and rejects an object with two mappings or a cycle of alignments.
fn order(calls: &mut Vec<Call>) -> Result<(), Fault> {
    let mut inherited = Vec::new();
    calls.retain(|call| match &call.marker {
        Marker::Inherit(object) if inherited.contains(object) => false,
        Marker::Inherit(object) => {
            inherited.push(object.clone());
            true
        }
        _ => true,
    });
    let mut targets = HashMap::new();
    for call in calls.iter() {
        let (name, target) = match &call.marker {
            Marker::Distribute { object, .. } => (name_of(object), None),
            Marker::Align {
                alignee, target, ..
            } => (name_of(alignee), Some(name_of(target))),
            _ => continue,
        };
        if targets.insert(name, target).is_some() {
            let message = format!("`{name}` already has an ALIGN or DISTRIBUTE directive");
            return Err(Fault::new(call.subject, message));
        }
    }
    let key = |call: &Call| {
        Ok(match &call.marker {
            Marker::Extrinsic(_) => (0, 0),
            Marker::Processors { .. } => (1, 0),
            Marker::Template { .. } => (2, 0),
            Marker::Inherit(_) => (3, 0),
            Marker::Distribute { .. } => (4, 0),
            Marker::Align { alignee, .. } => {
                let name = name_of(alignee);
                let chain = std::iter::successors(Some(name), |name| *targets.get(name)?);
                let length = chain.take(targets.len() + 2).count();
                if length > targets.len() + 1 {
                    let message = format!("the alignment of `{name}` leads round in a circle");
                    return Err(Fault::new(call.subject, message));
                }
                (5, length)
            }
            _ => (6, 0),
        })
    };
    let keys = calls.iter().map(key).collect::<Result<Vec<_>, _>>()?;
    let mut keyed: Vec<_> = keys.into_iter().zip(calls.drain(..)).collect();
    keyed.sort_by_key(|(key, _)| *key);
    calls.extend(keyed.into_iter().map(|(_, call)| call));
    Ok(())
}

/// Gives every call a subroutine of its own, since flang warns of calls whose arguments disagree.
struct Writer {
    /// Keeps the names of different files apart when their modules are merged.
    file: u64,
    count: usize,
    declarations: Vec<Statement>,
}

impl Writer {
    fn new(source: &Source) -> Self {
        let mut hasher = DefaultHasher::new();
        source.prologue.hash(&mut hasher);
        source
            .lines
            .first()
            .map(|line| &line.origin)
            .hash(&mut hasher);
        source
            .lines
            .iter()
            .for_each(|line| line.bytes.hash(&mut hasher));
        Self {
            file: hasher.finish() >> 24,
            count: 0,
            declarations: Vec::new(),
        }
    }

    fn unique(&mut self) -> String {
        self.count += 1;
        format!("{:010x}{}", self.file, self.count)
    }

    fn write(&mut self, calls: Vec<Call>, scope: &Scope) -> Vec<Statement> {
        let write = |call: Call| {
            let name = format!("{MARKER_PREFIX}{}", self.unique());
            self.declarations.extend(interface(&name, &call, scope));
            let arguments = join(&call.arguments, "", |argument| format!(", {argument}"));
            Statement::at(
                call.place,
                &format!("call {name}('{}'{arguments})", call.marker.encode()),
            )
        };
        calls.into_iter().map(write).collect()
    }
}

/// An interface that lets any procedure pass any variable, and makes no copy of it. An expression
/// is in parentheses, and goes by address.
fn interface(name: &str, call: &Call, scope: &Scope) -> Vec<Statement> {
    let dummies: Vec<_> = (0..call.arguments.len()).map(|i| format!("a{i}")).collect();
    let mut lines = vec![
        "interface".into(),
        format!(
            "pure subroutine {name}(spec{})",
            join(&dummies, "", |d| format!(", {d}"))
        ),
        "character(*), intent(in) :: spec".into(),
    ];
    for (dummy, argument) in dummies.iter().zip(&call.arguments) {
        if argument.starts_with('(') || scope.assumed_types.contains(argument) {
            lines.push(format!("type(*), intent(in) :: {dummy}(*)"));
            lines.push(format!("!dir$ ignore_tkr {dummy}"));
        } else {
            lines.push(format!("class(*), intent(in) :: {dummy}(..)"));
        }
    }
    lines.extend(["end subroutine".into(), "end interface".into()]);
    lines
        .iter()
        .map(|text| Statement::at(call.place, text))
        .collect()
}
