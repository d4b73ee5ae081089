//! Checks a directive against the names of its scope, and makes its markers.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashSet};

use super::expression::{Substitution, Value, join};
use super::syntax::{
    Attribute, Body, Directive, Distribution, Entity, Expr, Independent, Mapping, Name, Subscript,
};
use super::{align, rank};
use crate::error::{Fault, did_you_mean};
use crate::fortran::names::{Names, Space, Variable};
use crate::fortran::scope::{Meaning, View};
use crate::source::text::{Place, ascii, is_name_char};
use crate::source::{ItemKind, Source};
use crate::{Arg, Bounds, Format, Marker, Object};

/// A marker, and the Fortran text of its arguments.
pub struct Call {
    pub marker: Marker,
    pub arguments: Vec<String>,
    /// The line of the directive.
    pub place: Place,
    /// The name that the marker is about.
    pub subject: Place,
}

/// Adds the templates and processors that `directive` declares to `names`.
pub fn declare(directive: &Directive, unit: &str, names: &mut Names) -> Result<(), Fault> {
    let Some(mapping) = directive.mapping() else {
        return Ok(());
    };
    let common = mapping
        .attributes
        .iter()
        .find_map(|attribute| match attribute {
            Attribute::Dimension(list) => list.as_ref(),
            _ => None,
        });
    for attribute in &mapping.attributes {
        let table = match attribute {
            Attribute::Template => &mut names.templates,
            Attribute::Processors => &mut names.processors,
            _ => continue,
        };
        for Entity { name, list } in &mapping.entities {
            let space = Space {
                name: name.text.clone(),
                unit: unit.into(),
                rank: list.as_ref().or(common).map(Vec::len),
            };
            if table.insert(name.text.clone(), space).is_some() {
                return Err(Fault::new(
                    name.place,
                    format!("`{}` is declared twice", name.text),
                ));
            }
        }
    }
    Ok(())
}

/// The words of a file's statements, gathered when first needed.
pub struct Words<'a>(&'a Source, OnceCell<HashSet<String>>);

impl<'a> Words<'a> {
    pub fn of(source: &'a Source) -> Self {
        Self(source, OnceCell::new())
    }

    fn contains(&self, word: &str) -> bool {
        let gather = || {
            let items = self.0.items.iter();
            let mut words = HashSet::new();
            for item in items.filter(|item| matches!(item.kind, ItemKind::Statement { .. })) {
                let text = ascii(&item.text).to_ascii_lowercase();
                words.extend(text.split(|c| !is_name_char(c)).map(String::from));
            }
            words
        };
        self.1.get_or_init(gather).contains(word)
    }
}

pub fn calls(directive: &Directive, view: View<'_>, words: &Words<'_>) -> Result<Vec<Call>, Fault> {
    let executable = directive.is_executable();
    let mut arguments = Arguments {
        view,
        words,
        executable,
        texts: Vec::new(),
    };
    let mut calls = Vec::new();
    let mut add = |marker: Option<Marker>, subject, arguments: &mut Arguments<'_>| {
        let (arguments, place) = (std::mem::take(&mut arguments.texts), directive.place);
        calls.extend(marker.map(|marker| Call {
            marker,
            arguments,
            place,
            subject,
        }));
    };
    match &directive.body {
        Body::Mapping(mapping) => {
            for entity in &mapping.entities {
                for attribute in &mapping.attributes {
                    let marker = arguments.mapping(mapping, attribute, entity)?;
                    add(marker, entity.name.place, &mut arguments);
                }
            }
        }
        Body::Independent(independent) => {
            if let Some(home) = &independent.home {
                add(arguments.home(home)?, home.name.place, &mut arguments);
            }
            add(
                Some(arguments.independent(independent)?),
                directive.place,
                &mut arguments,
            );
        }
        Body::OnHome(home) => add(arguments.home(home)?, home.name.place, &mut arguments),
        Body::Ignored => {}
    }
    Ok(calls)
}

/// Collects the arguments of one marker.
pub struct Arguments<'a> {
    view: View<'a>,
    words: &'a Words<'a>,
    executable: bool,
    texts: Vec<String>,
}

impl Arguments<'_> {
    fn push(&mut self, text: String) -> Arg {
        self.texts.push(text);
        Arg(self.texts.len() - 1)
    }

    pub fn value(&mut self, expr: &Expr, with: Substitution<'_>) -> Result<Arg, Fault> {
        let mut names = expr.variables().into_iter();
        names.try_for_each(|name| match with {
            Some((dummy, _)) if dummy == name.text => Ok(()),
            _ => self.check_exists(name),
        })?;
        Ok(self.push(format!("({})", expr.fortran(with))))
    }

    /// Implicit typing would turn a misspelt name into a new variable with no value.
    fn check_exists(&self, name: &Name) -> Result<(), Fault> {
        let exists = self.view.variable(&name.text).is_some()
            || self
                .view
                .tables()
                .any(|names| names.incomplete || names.intrinsics)
            || (self.executable && self.words.contains(&name.text));
        if exists {
            Ok(())
        } else {
            Err(self.undeclared(name))
        }
    }

    pub fn optional(&mut self, expr: &Option<Expr>) -> Result<Option<Arg>, Fault> {
        expr.as_ref().map(|expr| self.value(expr, None)).transpose()
    }

    fn undeclared(&self, name: &Name) -> Fault {
        let known = self
            .view
            .tables()
            .flat_map(|t| t.variables.keys().chain(t.templates.keys()));
        let hint = did_you_mean(&name.text, known.map(String::as_str));
        Fault::new(name.place, format!("`{}` is not declared{hint}", name.text))
    }

    /// Markers use the name of the declaration, so a rename in USE must not have freed it for another.
    fn declared_name(
        &self,
        name: &Name,
        space: &Space,
        table: fn(&Names) -> &BTreeMap<String, Space>,
    ) -> Result<String, Fault> {
        let taken = |names| {
            table(names)
                .get(&space.name)
                .is_some_and(|other| other.unit != space.unit)
        };
        if name.text != space.name && self.view.tables().any(taken) {
            let message = format!(
                "`{}` is a module's `{}`, and another `{1}` is visible here; rename one where it is declared",
                name.text, space.name
            );
            return Err(Fault::new(name.place, message));
        }
        Ok(space.name.clone())
    }

    fn object(&mut self, name: &Name) -> Result<Object, Fault> {
        let text = &name.text;
        let not_data = |what| {
            Err(Fault::new(
                name.place,
                format!("`{text}` is {what}, not an array or a template"),
            ))
        };
        if !self.executable && self.view.scope().entry_dummies.contains(text) {
            let message = format!(
                "`{text}` is a dummy argument of an ENTRY only, and mapping it is not supported"
            );
            return Err(Fault::new(name.place, message));
        }
        match self.view.meaning(text) {
            Some(Meaning::Template(declared)) => {
                return Ok(Object::Template(self.declared_name(
                    name,
                    declared,
                    |names| &names.templates,
                )?));
            }
            Some(Meaning::Variable(Variable::Procedure)) => return not_data("a procedure"),
            Some(Meaning::Variable(_)) => {}
            None if self.view.processors(text).is_some() => {
                return not_data("a processor arrangement");
            }
            None if !self.view.incomplete() => return Err(self.undeclared(name)),
            // It comes from a module that has not been seen. No statement can name a template.
            None if !self.words.contains(text) => return Ok(Object::Template(text.clone())),
            None => {}
        }
        Ok(Object::Array {
            name: text.clone(),
            variable: self.push(text.clone()),
        })
    }

    fn mapping(
        &mut self,
        mapping: &Mapping,
        attribute: &Attribute,
        entity: &Entity,
    ) -> Result<Option<Marker>, Fault> {
        let (name, executable) = (&entity.name, mapping.executable);
        let has = |test: fn(&Attribute) -> bool| mapping.attributes.iter().any(test);
        let declares = has(|a| matches!(a, Attribute::Template | Attribute::Processors));
        // In a declaration the entity's list is its shape; elsewhere it stands in for the attribute's.
        let own = entity.list.as_deref().filter(|_| !declares);
        if own.is_some() && !has(|a| !matches!(a, Attribute::Dynamic | Attribute::Inherit)) {
            return Err(Fault::new(
                name.place,
                format!("`{}` takes no list here", name.text),
            ));
        }
        Ok(Some(match attribute {
            Attribute::Processors => Marker::Processors {
                name: name.text.clone(),
                bounds: self.shape(mapping, entity)?,
            },
            Attribute::Template => {
                if let Some(Variable::Array(_)) = self.view.scope().own.variables.get(&name.text) {
                    let message = format!("`{}` is both a template and an array", name.text);
                    return Err(Fault::new(name.place, message));
                }
                Marker::Template {
                    name: name.text.clone(),
                    bounds: self.shape(mapping, entity)?,
                }
            }
            Attribute::Distribute(distribution) if distribution.transcriptive => {
                self.inherit(name)?
            }
            Attribute::Distribute(distribution) => self.distribute(name, own, distribution)?,
            Attribute::Align(alignment) => {
                let (alignee, target) = (self.object(name)?, self.object(&alignment.target.name)?);
                if name.text == alignment.target.name.text {
                    let message = format!("`{}` cannot be aligned with itself", name.text);
                    return Err(Fault::new(name.place, message));
                }
                let written = own.or(alignment.sources.as_deref());
                let siblings = if declares { &[] } else { &mapping.entities[..] };
                let (sources, subscripts) = align::lists(written, alignment, siblings, self)?;
                rank::align(
                    self.view,
                    (name, sources.as_deref()),
                    (&alignment.target.name, subscripts.as_deref()),
                )?;
                let descriptive = alignment.descriptive;
                Marker::Align {
                    alignee,
                    sources,
                    target,
                    subscripts,
                    descriptive,
                    executable,
                }
            }
            Attribute::Dynamic => Marker::Dynamic(self.object(name)?),
            Attribute::Inherit => self.inherit(name)?,
            Attribute::Shadow(widths) => return self.shadow(name, own.or(widths.as_deref())),
            Attribute::Dimension(_)
                if !self.view.scope().own.only_in_directives(&name.text) && !declares =>
            {
                let message = format!(
                    "`{}` is not a template or processors of this unit",
                    name.text
                );
                return Err(Fault::new(name.place, message));
            }
            Attribute::Dimension(_) | Attribute::Ignored => return Ok(None),
        }))
    }

    /// The bounds from the entity itself, a DIMENSION attribute, or a DIMENSION directive.
    fn shape(&mut self, mapping: &Mapping, entity: &Entity) -> Result<Vec<Bounds>, Fault> {
        let others = self
            .view
            .scope()
            .specifications
            .iter()
            .filter_map(Directive::mapping);
        let dimension = || {
            std::iter::once(mapping).chain(others).find_map(|mapping| {
                let same = mapping
                    .entities
                    .iter()
                    .find(|e| e.name.text == entity.name.text)?;
                mapping
                    .attributes
                    .iter()
                    .find_map(|attribute| match attribute {
                        Attribute::Dimension(list) => same.list.as_ref().or(list.as_ref()),
                        _ => None,
                    })
            })
        };
        let bounds = |extent: &Subscript| {
            let (lower, upper) = match &extent.value {
                Value::Expr(upper) => (self.push("(1)".into()), upper),
                Value::Triplet([Some(lower), Some(upper), None]) => {
                    (self.value(lower, None)?, upper)
                }
                _ => {
                    return Err(Fault::new(
                        extent.place,
                        "expected `upper` or `lower:upper`",
                    ));
                }
            };
            Ok(Bounds {
                lower,
                upper: self.value(upper, None)?,
            })
        };
        entity
            .list
            .as_ref()
            .or_else(dimension)
            .into_iter()
            .flatten()
            .map(bounds)
            .collect()
    }

    fn distribute(
        &mut self,
        name: &Name,
        own: Option<&[Subscript]>,
        distribution: &Distribution,
    ) -> Result<Marker, Fault> {
        let object = self.object(name)?;
        let written = own.or(distribution.formats.as_deref());
        let formats: Option<Vec<_>> = written
            .map(|list| list.iter().map(|format| self.format(format)).collect())
            .transpose()?;
        rank::distribute(
            self.view,
            name,
            formats.as_deref(),
            distribution.onto.as_ref(),
        )?;
        Ok(Marker::Distribute {
            object,
            formats,
            onto: distribution
                .onto
                .as_ref()
                .map(|name| self.processors(name))
                .transpose()?,
            descriptive: distribution.descriptive,
            executable: self.executable,
        })
    }

    fn format(&mut self, format: &Subscript) -> Result<Format, Fault> {
        let fault = |message: String| Err(Fault::new(format.place, message));
        let call = match &format.value {
            Value::Star => return Ok(Format::Collapsed),
            Value::Expr(expr) => expr.as_call(),
            Value::Triplet(_) => None,
        };
        let (word, arguments) = call.map_or((format.fortran(None), Vec::new()), |(name, list)| {
            (name.text.clone(), list)
        });
        let make = match word.as_str() {
            "block" => Format::Block,
            "cyclic" | "block_cyclic" => Format::Cyclic,
            "gen_block" | "indirect" => {
                let word = word.to_ascii_uppercase();
                return fault(format!("{word} is not supported; use BLOCK, CYCLIC or `*`"));
            }
            _ => {
                let hint = did_you_mean(&word, ["BLOCK", "CYCLIC"].into_iter());
                return fault(format!(
                    "expected BLOCK, CYCLIC or `*` but found `{word}`{hint}"
                ));
            }
        };
        match arguments[..] {
            [] => Ok(make(None)),
            [
                Subscript {
                    value: Value::Expr(size),
                    ..
                },
            ] => Ok(make(Some(self.value(size, None)?))),
            _ => fault(format!(
                "{} takes one block size",
                word.to_ascii_uppercase()
            )),
        }
    }

    fn processors(&self, name: &Name) -> Result<String, Fault> {
        if let Some(declared) = self.view.processors(&name.text) {
            return self.declared_name(name, declared, |names| &names.processors);
        }
        let imported = self.view.variable(&name.text) == Some(Variable::Unknown);
        let unseen = (self.view.incomplete() || imported).then_some(&name.text);
        unseen.cloned().ok_or_else(|| {
            let known = self.view.tables().flat_map(|names| names.processors.keys());
            let hint = did_you_mean(&name.text, known.map(String::as_str));
            let message = format!("no PROCESSORS directive declares `{}`{hint}", name.text);
            Fault::new(name.place, message)
        })
    }

    fn inherit(&mut self, name: &Name) -> Result<Marker, Fault> {
        let (object, scope) = (self.object(name)?, self.view.scope());
        if self.executable || !(scope.dummies.contains(&name.text) || scope.own.incomplete) {
            let message = format!(
                "`{}` cannot inherit its mapping: only a dummy argument can, on entry",
                name.text
            );
            return Err(Fault::new(name.place, message));
        }
        Ok(Marker::Inherit(object))
    }

    fn shadow(&mut self, name: &Name, list: Option<&[Subscript]>) -> Result<Option<Marker>, Fault> {
        let object = self.object(name)?;
        let missing = || Fault::new(name.place, "SHADOW needs a width for each dimension");
        let mut widths = Vec::new();
        let list = list.ok_or_else(missing)?;
        rank::list(self.view, name, list.len(), "width")?;
        for width in list {
            let (low, high) = match &width.value {
                Value::Expr(both) => (both, both),
                Value::Triplet([Some(low), Some(high), None]) => (low, high),
                // A full shadow names no width, and a width is only advice.
                Value::Star => return Ok(None),
                _ => return Err(Fault::new(width.place, "expected `width` or `low:high`")),
            };
            widths.push((self.value(low, None)?, self.value(high, None)?));
        }
        Ok(Some(Marker::Shadow { object, widths }))
    }

    fn independent(&mut self, independent: &Independent) -> Result<Marker, Fault> {
        let Independent {
            indices,
            new,
            reduction,
            ..
        } = independent;
        if let Some(both) = reduction
            .iter()
            .find(|r| new.iter().any(|n| n.text == r.text))
        {
            let message = format!(
                "`{}` cannot be both NEW and a REDUCTION variable",
                both.text
            );
            return Err(Fault::new(both.place, message));
        }
        reduction
            .iter()
            .try_for_each(|name| self.check_exists(name))?;
        let mut pass = |names: &[Name]| names.iter().map(|n| self.push(n.text.clone())).collect();
        Ok(Marker::Independent {
            loops: indices.len().max(1),
            indices: indices.iter().map(|name| name.text.clone()).collect(),
            new: pass(new),
            reduction: pass(reduction),
        })
    }

    /// The home of a template's element gets no marker: it has no address, and a home is only advice.
    fn home(&mut self, home: &Entity) -> Result<Option<Marker>, Fault> {
        let Object::Array {
            variable: element, ..
        } = self.object(&home.name)?
        else {
            return Ok(None);
        };
        if let Some(list) = &home.list {
            rank::list(self.view, &home.name, list.len(), "subscript")?;
            self.texts[element.0] += &format!("({})", join(list, ",", |s| s.fortran(None)));
        }
        Ok(Some(Marker::OnHome { element }))
    }
}
