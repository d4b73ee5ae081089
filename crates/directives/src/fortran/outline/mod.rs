//! Goes through the statements once to find the scoping units, where the specification part of each
//! ends, and which of them each directive belongs to.

pub mod components;
mod directives;
mod modules;

use std::collections::{BTreeMap, BTreeSet};

use super::extensions;
use super::names::{Module, Variable};
use super::scan;
use super::scope::{Scope, ScopeKind, View};
use super::statement::{self, Control, Header, Kind, Unit};
use crate::Options;
use crate::emit::Edits;
use crate::error::Fault;
use crate::hpf::fortran_d;
use crate::source::text::{Char, Place, Squeezed, is_name_char};
use crate::source::{ItemKind, Source};

const MAX_SCOPE_DEPTH: usize = 200;

#[derive(Default)]
pub struct Outline {
    /// A host comes before the scopes inside it.
    pub scopes: Vec<Scope>,
    pub defines: BTreeMap<String, Module>,
    pub uses: BTreeSet<String>,
}

impl Outline {
    /// Also records in `edits` the removal of HPF's additions to the language.
    pub fn of(source: &Source, options: &Options, edits: &mut Edits) -> Result<Self, Fault> {
        let (outline, open) = (Outline::default(), Vec::new());
        let mut walk = Walk {
            source,
            options,
            edits,
            outline,
            open,
            item: 0,
        };
        for (index, item) in source.items.iter().enumerate() {
            walk.item = index;
            match item.kind {
                ItemKind::Statement { label } => walk.statement(label)?,
                ItemKind::Directive { cut } => walk.hpf_directive(cut)?,
                ItemKind::Remark => drop(walk.fortran_d_directive(false)?),
                ItemKind::UnreadInclude if walk.open.is_empty() => {}
                ItemKind::UnreadInclude => {
                    let scope = walk.scope();
                    scope.used.incomplete = true;
                    // It may hold the unit's USE and IMPLICIT statements.
                    scope.declarations += usize::from(scope.declarations == index);
                }
            }
        }
        if let Some(open) = walk.open.last() {
            let scope = &walk.outline.scopes[open.scope];
            if open.blank {
                return Err(outside(scope.place));
            } else if !scope.specifications.is_empty() {
                return Err(Fault::new(
                    scope.place,
                    "this program unit has no END statement",
                ));
            }
        }
        Ok(walk.outline)
    }
}

fn outside(place: Place) -> Fault {
    Fault::new(place, "this directive is outside any program unit")
}

/// The state of a scope whose END has not been reached.
#[derive(Default)]
struct Open {
    scope: usize,
    /// A main program that so far has only directives.
    blank: bool,
    in_interface: bool,
    /// A STRUCTURE may hold others.
    open_types: u32,
    definition: components::Definition,
    /// The last statement was a SELECT.
    after_select: bool,
    /// The terminal label and the control of each enclosing DO.
    loops: Vec<(Option<u32>, Control)>,
    /// The number of enclosing FORALL and WHERE constructs.
    masks: usize,
    /// The statements that may list a name before a directive declares it.
    listings: Vec<usize>,
}

struct Walk<'a> {
    source: &'a Source,
    options: &'a Options,
    edits: &'a mut Edits,
    outline: Outline,
    open: Vec<Open>,
    item: usize,
}

impl<'a> Walk<'a> {
    fn text(&self) -> &'a [Char] {
        &self.source.items[self.item].text
    }

    fn place(&self) -> Place {
        self.source.items[self.item].place()
    }

    /// The innermost open scope. Anything outside all units starts a main program.
    fn state(&mut self) -> &mut Open {
        if self.open.is_empty() {
            self.push(Scope {
                declarations: self.item,
                ..Scope::default()
            });
            self.open[0].blank = true;
        }
        self.open.last_mut().expect("a scope has just been opened")
    }

    fn scope(&mut self) -> &mut Scope {
        let index = self.state().scope;
        &mut self.outline.scopes[index]
    }

    fn view(&mut self) -> View<'_> {
        View {
            index: self.state().scope,
            scopes: &self.outline.scopes,
        }
    }

    fn push(&mut self, scope: Scope) {
        let host = self.open.last().map(|open| open.scope);
        self.open.push(Open {
            scope: self.outline.scopes.len(),
            ..Open::default()
        });
        self.outline.scopes.push(Scope {
            host,
            start: self.item,
            place: self.place(),
            ..scope
        });
    }

    fn end_specifications(&mut self) {
        let item = self.item;
        self.scope().body.get_or_insert(item);
    }

    fn statement(&mut self, label: Option<u32>) -> Result<(), Fault> {
        if self.open.len() > MAX_SCOPE_DEPTH {
            let message = format!("scoping units nest over {MAX_SCOPE_DEPTH} deep");
            return Err(Fault::new(self.place(), message));
        }
        let squeezed = Squeezed::of(self.text());
        let top = self.open.last().is_none_or(|open| open.blank);
        let in_interface = !top && self.state().in_interface;
        if (top || in_interface || self.scope().contains.is_some())
            && let Some(header) = statement::header(&squeezed.code, top)
            && !(in_interface && header.unit == Unit::Separate)
        {
            if top && !self.open.is_empty() {
                return Err(outside(self.scope().place));
            }
            return self.begin_unit(&header, &squeezed, in_interface);
        }
        let kind = statement::classify(&squeezed.code);
        let state = self.state();
        state.blank = false;
        state.after_select = matches!(kind, Kind::Associate { select: true, .. });
        if state.open_types > 0 {
            match kind {
                Kind::Type => state.open_types += 1,
                Kind::EndType => state.open_types -= 1,
                Kind::Declaration(entities) => state.definition.declare(&entities),
                _ => {}
            }
            if state.open_types == 0 {
                self.end_type()?;
            }
            return self.answer_in_statement(true);
        }
        if matches!(kind, Kind::Action) && self.fortran_d_directive(true)? {
            return Ok(());
        }
        let mut constant = squeezed.code.starts_with("case(");
        if let Kind::Declaration(entities) = &kind {
            self.declaration(entities)?;
            let attributes = scan::double_colon(&squeezed.code).map_or("", |halves| halves.0);
            let names = entities.iter().map(|&(name, _)| name.to_owned());
            if squeezed.code.starts_with("parameter(")
                || scan::split(attributes, &[',']).contains(&"parameter")
            {
                self.scope().constants.extend(names);
            } else if squeezed.code.starts_with("type(*)") {
                self.scope().assumed_types.extend(names);
            }
            constant = scan::after(&squeezed.code, &["parameter", "common", "data"]).is_some()
                || scan::outer(&squeezed.code).any(|(_, c)| c == '=')
                || matches!(
                    self.scope().kind,
                    ScopeKind::Program | ScopeKind::Module | ScopeKind::BlockData
                );
        }
        self.answer_in_statement(constant)?;
        let loops = &mut self.state().loops;
        let depth = loops.len();
        while loops
            .pop_if(|(until, _)| label.is_some() && *until == label)
            .is_some()
        {}
        if matches!(kind, Kind::EndDo) && loops.len() == depth {
            loops.pop();
        }
        self.follow(kind, &squeezed);
        Ok(())
    }

    /// Follows the effect of a statement on the structure of the unit.
    fn follow(&mut self, kind: Kind<'_>, squeezed: &Squeezed) {
        let item = self.item;
        match kind {
            Kind::Declaration(_) | Kind::Format | Kind::EndType => {}
            Kind::Interface => self.state().in_interface = true,
            Kind::EndInterface => self.state().in_interface = false,
            Kind::Type => {
                self.state().open_types = 1;
                self.state().definition = components::Definition::new(&squeezed.code);
            }
            Kind::Preamble => self.scope().declarations = item + 1,
            Kind::Use(statement) => self.use_module(&statement, squeezed),
            Kind::Listing => self.state().listings.push(item),
            Kind::Entry(dummies) => {
                let scope = self.scope();
                for dummy in dummies
                    .into_iter()
                    .filter(|d| !scope.dummies.iter().any(|own| own == d))
                {
                    scope.own.declare(dummy, Variable::Scalar);
                    scope.entry_dummies.push(dummy.into());
                }
            }
            Kind::Assignment {
                name,
                dummies: Some(dummies),
                value,
            } if self.is_statement_function(name, &dummies, value) => {
                self.scope().own.declare(name, Variable::Procedure);
            }
            _ => {
                self.end_specifications();
                self.follow_body(kind);
            }
        }
    }

    fn follow_body(&mut self, kind: Kind<'_>) {
        let item = self.item;
        match kind {
            Kind::End => self.end_scope(),
            Kind::EndBlock
                if matches!(self.scope().kind, ScopeKind::Block | ScopeKind::BlockData) =>
            {
                self.end_scope();
            }
            Kind::Contains => self.scope().contains = Some(item),
            Kind::Block => {
                self.push(Scope {
                    kind: ScopeKind::Block,
                    declarations: item + 1,
                    ..Scope::default()
                });
            }
            Kind::Associate { names, .. } => {
                for name in names {
                    self.scope().own.declare(name, Variable::Array(None));
                }
            }
            Kind::Do { until, control } => self.state().loops.push((until, control)),
            Kind::Forall { construct: true } | Kind::WhereConstruct => self.state().masks += 1,
            Kind::EndMasked => self.state().masks = self.state().masks.saturating_sub(1),
            Kind::Assignment { name, .. } => {
                let view = self.view();
                if view.meaning(name).is_none() && !view.incomplete() {
                    self.scope().own.declare(name, Variable::Scalar);
                }
            }
            _ => {}
        }
    }

    fn begin_unit(
        &mut self,
        header: &Header<'_>,
        squeezed: &Squeezed,
        in_interface: bool,
    ) -> Result<(), Fault> {
        let mut scope = Scope {
            name: header.name.into(),

            declarations: self.item + 1,
            ..Scope::default()
        };
        if !self.open.is_empty() {
            self.scope().own.declare(header.name, Variable::Procedure);
            scope.extrinsic = self.scope().extrinsic;
        }
        if let Some(prefix) = header.extrinsic {
            let range = squeezed.original(squeezed.range_of(prefix));
            scope.extrinsic = Some(extensions::extrinsic_kind(&self.text()[range.clone()])?);
            let text = &mut self.edits.statement(self.source, self.item).text;
            let blank = Char {
                byte: b' ',
                ..text[range.start]
            };
            text.splice(range, [blank]);
        }
        scope.kind = match header.unit {
            Unit::Program => ScopeKind::Program,
            Unit::Module | Unit::Submodule(_) => ScopeKind::Module,
            Unit::BlockData => ScopeKind::BlockData,
            _ if in_interface => ScopeKind::InterfaceBody,
            Unit::Procedure | Unit::Separate => ScopeKind::Procedure,
        };
        scope.own.incomplete = header.unit == Unit::Separate;
        if let Unit::Submodule(parent) = header.unit {
            let ancestor = parent.split(':').next().unwrap_or(parent);
            scope.name = format!("{ancestor}:{}", header.name);
            scope.used = self.module(parent);
        }
        if let Some(result) = header.result {
            scope.own.declare(result, Variable::Scalar);
        }
        for &dummy in &header.dummies {
            scope.own.declare(dummy, Variable::Scalar);
            scope.dummies.push(dummy.into());
        }
        self.push(scope);
        Ok(())
    }

    fn end_scope(&mut self) {
        for item in std::mem::take(&mut self.state().listings) {
            self.listing(item);
        }
        let scope = self.scope();
        if scope.kind == ScopeKind::Module {
            let (name, mut names) = (scope.name.clone(), scope.used.clone());
            names.import_all(&scope.own, &[]);
            self.outline.defines.insert(name, Module(names));
        }
        self.open.pop();
    }

    fn declaration(&mut self, entities: &[(&str, Variable)]) -> Result<(), Fault> {
        for &(name, variable) in entities {
            self.scope().own.declare(name, variable);
            if self.options.fortran_d
                && name == fortran_d::PROCESSOR_COUNT
                && self.scope().own.processors.is_empty()
            {
                self.directive(fortran_d::processors(self.place()))?;
            }
        }
        Ok(())
    }

    /// `f(x) = …` before any executable statement defines a function unless `f` is an array.
    fn is_statement_function(&mut self, name: &str, dummies: &[&str], value: &str) -> bool {
        let view = self.view();
        view.scope().body.is_none()
            && view.scope().kind != ScopeKind::Block
            && match view.variable(name) {
                Some(Variable::Array(_) | Variable::Unknown) => false,
                // It may be an array of an unseen module. A function would use its dummies.
                None if view.incomplete() => dummies
                    .iter()
                    .all(|d| value.split(|c| !is_name_char(c)).any(|w| w == *d)),
                _ => true,
            }
    }

    /// The item's text with the system inquiry functions replaced, if it calls any.
    fn answered(&mut self, constant: bool) -> Result<Option<Vec<Char>>, Fault> {
        let mut calls = extensions::inquiries(self.text());
        calls.retain(|(_, name)| {
            self.view()
                .variable(name)
                .is_none_or(|v| v == Variable::Scalar)
        });
        let Some((range, name)) = calls.first() else {
            return Ok(None);
        };
        if constant && self.options.ranks.is_none() {
            let name = name.to_ascii_uppercase();
            let message = format!("{name}() must be a constant here; give the number of ranks");
            return Err(Fault::new(self.text()[range.start].place, message));
        }
        self.scope().asks_ranks = true;
        let mut text = self.text().to_vec();
        extensions::answer(&mut text, calls, self.options.ranks);
        Ok(Some(text))
    }

    fn answer_in_statement(&mut self, constant: bool) -> Result<(), Fault> {
        if let Some(text) = self.answered(constant)? {
            self.edits.statement(self.source, self.item).text = text;
        }
        Ok(())
    }
}
