//! The directives that are chosen, as markers and as text.

use super::arrays::Arrays;
use crate::ir::{Builder, Location, Op};
use crate::passes::runtime::{Runtime, Word};
use ccopt_directives::AlignSource;
use ccopt_directives::{AlignSubscript, Arg, Bounds, Format, Marker, Object};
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

/// What comes between the name and the number of an array in a trial.
pub(super) const NUMBER: char = '#';

/// The arguments of one marker.
#[derive(Default)]
struct Call(Vec<Word>);

impl Call {
    fn pass(&mut self, word: impl Into<Word>) -> Arg {
        self.0.push(word.into());
        Arg(self.0.len() - 1)
    }

    fn build(mut self, runtime: &Runtime, b: Builder, marker: Marker) {
        self.0.insert(0, runtime.text(b, &marker.encode()).into());
        runtime.call(b, &runtime.fresh("_QPccopt_hpf_auto"), &self.0);
    }
}

fn distribute(object: Object, formats: &[Format], executable: bool) -> Marker {
    Marker::Distribute {
        object,
        formats: Some(formats.to_vec()),
        onto: None,
        descriptive: false,
        executable,
    }
}

/// The name of the template of all directives, each of which declares its own.
const TEMPLATE: &str = "auto";

impl Choice {
    /// Adds the markers to a module, in which `twin` finds each op of the original.
    pub(super) fn write(&self, module: Op, arrays: &Arrays, twin: &dyn Fn(Op) -> Op) {
        let runtime = &Runtime::new(module);
        let object = |call: &mut Call, number: usize, near: Op| {
            let array = &arrays.all[number];
            let declare = array.declared_beside(near).expect("it is in scope");
            let name = match self.is_numbered && array.directive.is_none() {
                true => format!("{}{NUMBER}{number}", array.name()),
                false => array.name().to_owned(),
            };
            let variable = call.pass(twin(declare).result());
            Object::Array { name, variable }
        };
        // Where each declaration has its mapping from.
        let mut marked = IndexMap::<Op, Op>::new();
        for (&number, mapping) in &self.mappings {
            for &declare in &arrays.all[number].declares {
                let mut last = twin(declare);
                if let Mapping::Align(Target::Array(target), _) = mapping {
                    let target = &arrays.all[*target];
                    let other = target.declared_beside(declare).expect("it is in scope");
                    let own = target.directive.filter(|op| op.block() == other.block());
                    let after = marked
                        .get(&other)
                        .copied()
                        .unwrap_or(twin(own.unwrap_or(other)));
                    last = if last.is_before(after) { after } else { last };
                }
                let end = Builder::after(last).anchor();
                let (b, mut call) = (
                    Builder::before(end).located(declare.location()),
                    Call::default(),
                );
                let alignee = object(&mut call, number, declare);
                let marker = match mapping {
                    Mapping::Distribute(formats) => distribute(alignee, formats, false),
                    Mapping::Align(target, along) => {
                        let target = match target {
                            Target::Array(target) => object(&mut call, *target, declare),
                            Target::Template(dimensions) => template(runtime, b, dimensions),
                        };
                        let mut subscript = |along: &Option<(usize, i64)>| match *along {
                            Some((dimension, offset)) => AlignSubscript::Affine {
                                dimension,
                                at_zero: call.pass(offset),
                                at_one: call.pass(offset + 1),
                            },
                            None => AlignSubscript::Replicated,
                        };
                        Marker::Align {
                            alignee,
                            sources: Some(vec![AlignSource::Dummy; arrays.all[number].rank]),
                            target,
                            subscripts: Some(along.iter().map(&mut subscript).collect()),
                            descriptive: false,
                            executable: false,
                        }
                    }
                };
                call.build(runtime, b, marker);
                marked.insert(declare, end);
            }
        }
        for remap in &self.remaps {
            let mut call = Call::default();
            let array = object(&mut call, remap.array, remap.before);
            let mut b = Builder::before(twin(remap.before));
            if self.is_numbered {
                // So a trial tells the copy from the work of the program.
                b = b.located(Location::unknown());
            }
            call.build(runtime, b, distribute(array, &remap.formats, true));
        }
    }
}

fn template(runtime: &Runtime, b: Builder, dimensions: &[([i64; 2], Format)]) -> Object {
    let mut call = Call::default();
    let bounds = dimensions.iter().map(|&([lower, upper], _)| Bounds {
        lower: call.pass(lower),
        upper: call.pass(upper),
    });
    let (name, bounds) = (TEMPLATE.to_owned(), bounds.collect());
    call.build(runtime, b, Marker::Template { name, bounds });
    let object = Object::Template(TEMPLATE.to_owned());
    let formats: Vec<_> = dimensions.iter().map(|dimension| dimension.1).collect();
    Call::default().build(runtime, b, distribute(object.clone(), &formats, false));
    object
}
