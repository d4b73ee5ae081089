//! Applies the directives of one procedure or module, in order.

use super::markers::Directive;
use super::placement::Placement;
use crate::analysis::memory;
use crate::analysis::nest::{INDEPENDENT, NEW, REDUCTION};
use crate::analysis::poly::Poly;
use crate::analysis::section::Range;
use crate::ir::{Attr, Builder, Flag, Op, Result};
use crate::passes::build;
use ccopt_directives::{Marker, Object};
use indexmap::IndexMap;
use std::collections::HashMap;
use std::rc::Rc;

/// The names that directives have declared.
#[derive(Clone, Default)]
pub(super) struct Scope {
    processors: HashMap<String, Vec<Poly>>,
    templates: HashMap<String, Rc<Placement>>,
    /// By the `uniq_name` of the variable.
    pub arrays: IndexMap<&'static str, Rc<Placement>>,
}

/// What the directives of a procedure leave for later steps.
#[derive(Default)]
pub(super) struct Found {
    /// By its declaration, each array that a directive maps, and an op that stands where it did.
    pub arrays: IndexMap<Op, (Rc<Placement>, Op)>,
    /// Each INDEPENDENT loop, with the declarations of its NEW and its REDUCTION variables.
    pub clauses: Vec<(Op, Vec<Op>, Vec<Op>)>,
}

impl Scope {
    /// Makes the names of another scope visible, hiding any that are here.
    pub(super) fn include(&mut self, other: &Scope) {
        self.processors.extend(other.processors.clone());
        self.templates.extend(other.templates.clone());
        self.arrays.extend(other.arrays.clone());
    }

    /// Applies and erases the markers of a function.
    pub(super) fn apply_all(&mut self, function: Op, ranks: u32) -> Result<Found> {
        let mut found = Found::default();
        for call in function.find("fir.call") {
            if let Some(directive) = Directive::read(call)? {
                self.apply(&directive, ranks, &mut found)?;
                directive.erase();
            }
        }
        Ok(found)
    }

    fn apply(&mut self, directive: &Directive, ranks: u32, found: &mut Found) -> Result<()> {
        let call = directive.call;
        let (object, rule): (_, &dyn Fn(&str, &[Range]) -> _) = match &directive.marker {
            Marker::Processors { name, bounds } => {
                let extents = processor_extents(directive, name, bounds, Some(ranks))?;
                self.processors.insert(name.clone(), extents);
                return Ok(());
            }
            Marker::Template { name, bounds } => {
                let placement =
                    Placement::replicated(name, call.location(), directive.ranges(bounds)?);
                self.templates.insert(name.clone(), placement.into());
                return Ok(());
            }
            Marker::Independent {
                loops,
                new,
                reduction,
                ..
            } => {
                let variables = |args: &[_]| -> Result<Vec<_>> {
                    args.iter().map(|&arg| directive.variable(arg)).collect()
                };
                let (new, reduction) = (variables(new)?, variables(reduction)?);
                if let Some(op) =
                    mark_independent(call, *loops, [(NEW, &new), (REDUCTION, &reduction)])
                {
                    found.clauses.push((op, new, reduction));
                }
                return Ok(());
            }
            Marker::Distribute {
                executable: true, ..
            }
            | Marker::Align {
                executable: true, ..
            } => {
                return Err(call.error("REDISTRIBUTE and REALIGN are not supported"));
            }
            Marker::Distribute {
                object,
                formats,
                onto,
                ..
            } => (object, &|name, bounds| {
                let onto = match onto {
                    Some(onto) => Some((onto.as_str(), self.named(&self.processors, onto, call)?)),
                    None => None,
                };
                let onto = onto.map(|(onto, extents)| (onto, extents.as_slice()));
                directive.distribution((name, bounds.len()), formats.as_deref(), onto, ranks)
            }),
            Marker::Align {
                alignee,
                sources,
                target,
                subscripts,
                ..
            } => (alignee, &|name, bounds| {
                let target = self.placement(directive, target)?;
                let (sources, subscripts) = (sources.as_deref(), subscripts.as_deref());
                directive.alignment((name, bounds), sources, target, subscripts)
            }),
            _ => return Ok(()),
        };
        let Placement { name, bounds, .. } = &*self.placement(directive, object)?;
        // Every rank holds every scalar.
        if bounds.is_empty() {
            return Ok(());
        }
        let placement = Rc::new(Placement {
            rule: rule(name, bounds)?,
            name: name.clone(),
            location: call.location(),
            bounds: bounds.clone(),
        });
        // Its faults are found as its mapping is checked, whether or not anything uses it.
        placement.build(Builder::before(call));
        match object {
            Object::Template(name) => drop(self.templates.insert(name.clone(), placement)),
            Object::Array { variable, .. } => {
                let declare = directive.variable(*variable)?;
                self.arrays.insert(unique_name(declare), placement.clone());
                found
                    .arrays
                    .insert(declare, (placement, Builder::before(call).anchor()));
            }
        }
        Ok(())
    }

    fn placement(&self, directive: &Directive, object: &Object) -> Result<Rc<Placement>> {
        let call = directive.call;
        let (name, declare) = match object {
            Object::Template(name) => return self.named(&self.templates, name, call).cloned(),
            Object::Array { name, variable } => (name, directive.variable(*variable)?),
        };
        if let Some(placement) = self.arrays.get(unique_name(declare)) {
            return Ok(placement.clone());
        }
        if memory::declared_with(declare.result(), &[Flag::Allocatable, Flag::Pointer]) {
            return Err(call.error(format!(
                "'{name}' is allocatable or a pointer, and cannot be mapped"
            )));
        }
        let bounds = build::bounds(Builder::before(call), declare.result());
        Ok(Placement::replicated(name, call.location(), bounds).into())
    }

    fn named<'a, T>(&self, table: &'a HashMap<String, T>, name: &str, call: Op) -> Result<&'a T> {
        let missing = || call.error(format!("no directive in reach declares '{name}'"));
        table.get(name).ok_or_else(missing)
    }
}

pub(super) fn unique_name(declare: Op) -> &'static str {
    declare.text("uniq_name").unwrap_or_default()
}

/// The extents of a PROCESSORS directive, which must fit in `ranks`.
pub(super) fn processor_extents(
    directive: &Directive,
    name: &str,
    bounds: &[ccopt_directives::Bounds],
    ranks: Option<u32>,
) -> Result<Vec<Poly>> {
    let extents: Vec<_> = directive
        .ranges(bounds)?
        .iter()
        .map(Range::length)
        .collect();
    let known = extents.iter().filter_map(Poly::constant);
    let count = known.clone().fold(1, i64::saturating_mul);
    let problem = if let Some(extent) = known.min().filter(|&extent| extent < 1) {
        format!("each extent of the processors '{name}' must be at least 1, but one is {extent}")
    } else if let Some(ranks) = ranks.filter(|&ranks| count > ranks.into()) {
        format!("'{name}' has {count} processors, but there are only {ranks} ranks")
    } else {
        return Ok(extents);
    };
    Err(directive.call.error(problem))
}

/// Marks the loop after an INDEPENDENT directive, and so many around its body. Returns the first.
fn mark_independent(call: Op, loops: usize, clauses: [(&str, &[Op]); 2]) -> Option<Op> {
    let is_statement = |op: &Op| matches!(op.name(), "fir.do_loop" | "hlfir.forall");
    let next = std::iter::successors(call.next(), |op| op.next()).find(is_statement);
    let first = next.filter(|op| op.is("fir.do_loop"))?;
    let inner = |op: &Op| op.body().ops().into_iter().find(|op| op.is("fir.do_loop"));
    for op in std::iter::successors(Some(first), inner).take(loops) {
        op.set_attr(INDEPENDENT, Attr::unit());
        for (clause, variables) in clauses.iter().filter(|(_, list)| !list.is_empty()) {
            let names: Vec<_> = variables.iter().copied().map(unique_name).collect();
            op.set_attr(clause, Attr::string(&names.join(" ")));
        }
    }
    Some(first)
}
