//! The directives that are chosen, and their ops.

use super::arrays::Arrays;
use crate::analysis::mapping::{Format, mapping_of};
use crate::analysis::poly::Poly;
use crate::analysis::section::Range;
use crate::ir::{Builder, Draft, Location, Op, Value, hpf};
use crate::passes::directives::{self, NUMBER};
use indexmap::IndexMap;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Target {
    Array(usize),
    /// Each dimension has its bounds and its format.
    Template(Vec<([i64; 2], Format)>),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Mapping {
    Distribute(Vec<Format>),
    /// For each dimension of the target, one of the array's and an offset, or else replication.
    Align(Target, Vec<Option<(usize, i64)>>),
}

/// A REDISTRIBUTE of an array.
#[derive(Clone)]
pub(super) struct Remap {
    pub before: Op,
    pub array: usize,
    pub formats: Vec<Format>,
}

#[derive(Clone, Default)]
pub(super) struct Choice {
    /// A target comes before the arrays that are aligned with it.
    pub mappings: IndexMap<usize, Mapping>,
    pub remaps: Vec<Remap>,
    /// Whether arrays have their numbers in their names, so that a trial can tell them apart.
    pub is_numbered: bool,
}

/// The array of the program that a mapped value is, in a trial.
pub(super) fn number_of(arrays: &Arrays, array: Value) -> Option<usize> {
    let mapping = mapping_of(array)?.def_as::<hpf::Placement>()?;
    let name = mapping.name();
    let is_users = |array: &super::arrays::Array| {
        array.name() == name && array.directive.map(Op::location) == Some(mapping.location())
    };
    let number = name
        .split_once(NUMBER)
        .and_then(|(_, number)| number.parse().ok());
    number.or_else(|| arrays.all.iter().position(is_users))
}

fn distribute(b: Builder, name: &str, formats: &[Format]) -> Draft<hpf::DirectiveDistribute> {
    let formats = Vec::from_iter(formats.iter().map(|&format| (format, 1.into())));
    directives::distribute(b, name, &formats)
}

/// The name of the template of all directives, each of which declares its own.
const TEMPLATE: &str = "auto";

impl Choice {
    /// Adds the directives to a module, in which `twin` finds each op of the original.
    pub(super) fn write(&self, arrays: &Arrays, twin: &dyn Fn(Op) -> Op) {
        let object = |number: usize, near: Op| {
            let array = &arrays.all[number];
            let declare = array.declared_beside(near).expect("it is in scope");
            let name = match self.is_numbered && array.directive.is_none() {
                true => format!("{}{NUMBER}{number}", array.name()),
                false => array.name().to_owned(),
            };
            (name, twin(*declare).result())
        };
        // Where each declaration has its mapping from.
        let mut marked = IndexMap::<_, Op>::new();
        for (&number, mapping) in &self.mappings {
            for &declare in &arrays.all[number].declares {
                let mut last = twin(*declare);
                if let Mapping::Align(Target::Array(target), _) = mapping {
                    let target = &arrays.all[*target];
                    let other = target.declared_beside(*declare).expect("it is in scope");
                    let own = target.directive.filter(|op| op.block() == other.block());
                    let after = marked
                        .get(&other)
                        .copied()
                        .unwrap_or(twin(own.unwrap_or(*other)));
                    last = if last.is_before(after) { after } else { last };
                }
                let end = Builder::after(last).anchor();
                let b = Builder::before(end).located(declare.location());
                let (name, variable) = object(number, *declare);
                match mapping {
                    Mapping::Distribute(formats) => {
                        _ = distribute(b, &name, formats).variable(variable).build()
                    }
                    Mapping::Align(target, along) => {
                        let (target_name, target) = match target {
                            Target::Array(target) => {
                                let (name, variable) = object(*target, *declare);
                                (name, Some(variable))
                            }
                            Target::Template(dimensions) => (template(b, dimensions), None),
                        };
                        let subscript =
                            |(dimension, offset): (usize, i64)| Poly::variable(dimension) + offset;
                        let along = Vec::from_iter(along.iter().map(|along| along.map(subscript)));
                        let draft = directives::align(b, &name, arrays.all[number].rank, &along);
                        draft
                            .variable(variable)
                            .target_name(&target_name)
                            .target(target)
                            .build();
                    }
                }
                marked.insert(declare, end);
            }
        }
        for remap in &self.remaps {
            let (name, variable) = object(remap.array, remap.before);
            let mut b = Builder::before(twin(remap.before));
            if self.is_numbered {
                // So a trial tells the copy from the work of the program.
                b = b.located(Location::unknown());
            }
            distribute(b, &name, &remap.formats)
                .variable(variable)
                .executable(true)
                .build();
        }
    }
}

fn template(b: Builder, dimensions: &[([i64; 2], Format)]) -> String {
    let range = |&([lower, upper], format): &([i64; 2], Format)| (Range::new(lower, upper), format);
    let (bounds, formats): (Vec<_>, Vec<_>) = dimensions.iter().map(range).unzip();
    directives::declare(b, hpf::DirectiveTemplate, TEMPLATE, &bounds);
    distribute(b, TEMPLATE, &formats).build();
    TEMPLATE.to_owned()
}
