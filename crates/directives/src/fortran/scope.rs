//! A scoping unit, and how names are found from inside it.

use super::names::{Names, Space, Variable};
use crate::ExtrinsicKind;
use crate::hpf::syntax::Directive;
use crate::source::text::Place;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum ScopeKind {
    #[default]
    Program,
    /// A module or a submodule.
    Module,
    BlockData,
    Procedure,
    InterfaceBody,
    Block,
}

/// An executable directive that gets markers.
pub struct Executable {
    pub item: usize,
    pub directive: Directive,
    /// The labelled loop that it describes.
    pub labelled_loop: Option<usize>,
}

/// Positions are indices of items.
#[derive(Default)]
pub struct Scope {
    pub kind: ScopeKind,
    /// For a submodule, `ancestor:name`.
    pub name: String,
    pub place: Place,
    pub host: Option<usize>,
    pub own: Names,
    pub used: Names,
    pub dummies: Vec<String>,
    /// Those that only an ENTRY statement lists.
    pub entry_dummies: Vec<String>,
    /// Those of its own names that are named constants.
    pub constants: Vec<String>,
    /// Its dummies that are `TYPE(*)`.
    pub assumed_types: Vec<String>,
    pub extrinsic: Option<ExtrinsicKind>,
    /// It calls `NUMBER_OF_PROCESSORS` or `PROCESSORS_SHAPE`.
    pub asks_ranks: bool,
    /// Its first item.
    pub start: usize,
    /// The first place where a declaration may go.
    pub declarations: usize,
    /// The first item after the specification part.
    pub body: Option<usize>,
    pub contains: Option<usize>,
    pub specifications: Vec<Directive>,
    pub executables: Vec<Executable>,
}

/// What a name in a mapping directive stands for.
pub enum Meaning<'a> {
    Template(&'a Space),
    Variable(Variable),
}

/// The names that are visible in one scope.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub scopes: &'a [Scope],
    pub index: usize,
}

impl<'a> View<'a> {
    pub fn scope(self) -> &'a Scope {
        &self.scopes[self.index]
    }

    /// The program unit that the scope is part of.
    pub fn outermost(self) -> &'a Scope {
        let host = |index| View { index, ..self }.outermost();
        self.scope().host.map_or(self.scope(), host)
    }

    /// Innermost first.
    pub fn tables(self) -> impl Iterator<Item = &'a Names> {
        let hosts = std::iter::successors(Some(self.index), move |&i| self.scopes[i].host);
        hosts.flat_map(move |i| [&self.scopes[i].own, &self.scopes[i].used])
    }

    pub fn incomplete(self) -> bool {
        self.tables().any(|names| names.incomplete)
    }

    pub fn variable(self, name: &str) -> Option<Variable> {
        self.tables()
            .find_map(|names| names.variables.get(name).copied())
    }

    pub fn processors(self, name: &str) -> Option<&'a Space> {
        self.tables().find_map(|names| names.processors.get(name))
    }

    /// The rank of a variable or a template, if it is certain.
    pub fn rank(self, name: &str) -> Option<usize> {
        match self.meaning(name)? {
            Meaning::Template(template) => template.rank,
            Meaning::Variable(Variable::Array(rank)) => rank,
            // An include that has not been seen may give it a shape.
            Meaning::Variable(Variable::Scalar) if !self.incomplete() => Some(0),
            Meaning::Variable(_) => None,
        }
    }

    pub fn meaning(self, name: &str) -> Option<Meaning<'a>> {
        self.tables().find_map(|names| {
            let template = names.templates.get(name).map(Meaning::Template);
            template.or(names.variables.get(name).copied().map(Meaning::Variable))
        })
    }
}
