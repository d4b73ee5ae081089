//! Parsed directives. Every spelling of a mapping directive becomes attributes and entities.

pub use super::expression::{Expr, Subscript};
use crate::source::text::Place;

/// A name, in lower case.
#[derive(Clone)]
pub struct Name {
    pub text: String,
    pub place: Place,
}

/// A name and the list that may follow it. What the list means depends on the directive.
#[derive(Clone)]
pub struct Entity {
    pub name: Name,
    pub list: Option<Vec<Subscript>>,
}

#[derive(Clone, Default)]
pub struct Distribution {
    pub formats: Option<Vec<Subscript>>,
    pub onto: Option<Name>,
    /// A `*` before the formats or the processors.
    pub descriptive: bool,
    /// A `*` in place of the formats.
    pub transcriptive: bool,
}

#[derive(Clone)]
pub struct Alignment {
    pub sources: Option<Vec<Subscript>>,
    pub target: Entity,
    pub descriptive: bool,
}

#[derive(Clone)]
pub enum Attribute {
    Processors,
    Template,
    Dimension(Option<Vec<Subscript>>),
    Distribute(Distribution),
    Align(Alignment),
    Dynamic,
    Inherit,
    Shadow(Option<Vec<Subscript>>),
    /// One that changes nothing here.
    Ignored,
}

#[derive(Clone)]
pub struct Mapping {
    pub attributes: Vec<Attribute>,
    pub entities: Vec<Entity>,
    /// REDISTRIBUTE or REALIGN.
    pub executable: bool,
}

#[derive(Clone, Default)]
pub struct Independent {
    pub indices: Vec<Name>,
    pub new: Vec<Name>,
    pub reduction: Vec<Name>,
    pub home: Option<Entity>,
}

#[derive(Clone)]
pub enum Body {
    Mapping(Mapping),
    Independent(Independent),
    OnHome(Entity),
    Ignored,
}

pub struct Directive {
    /// Its first keyword, in upper case.
    pub keyword: &'static str,
    pub place: Place,
    pub body: Body,
}

impl Directive {
    pub fn is_executable(&self) -> bool {
        self.mapping().is_none_or(|mapping| mapping.executable)
    }

    pub fn mapping(&self) -> Option<&Mapping> {
        match &self.body {
            Body::Mapping(mapping) => Some(mapping),
            _ => None,
        }
    }
}
