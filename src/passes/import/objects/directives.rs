//! Gives each array of an object the directives that its type has for that component.

use super::Arrays;
use super::uses::is_array;
use crate::analysis::memory;
use crate::analysis::symbol::{MAIN, Symbol};
use crate::ir::{Builder, Op, Value, func, hlfir, hpf};
use crate::passes::directives::erase;
use crate::remark::{self, Kind};
use ccopt_directives::STAND_IN_PREFIX;
use indexmap::IndexSet;
use std::collections::HashMap;

/// The name of the declaration that would stand for a component in the directives of its type.
pub(super) fn stand_in(pick: hlfir::Designate) -> String {
    let record = pick
        .memref()
        .ty()
        .element()
        .record_name()
        .unwrap_or_default();
    let (scope, name) = record.rsplit_once('T').unwrap_or_default();
    let name = name.split(char::is_uppercase).next().unwrap_or(name);
    format!(
        "{scope}E{}",
        ccopt_directives::stand_in(name, pick.component().unwrap_or_default())
    )
}

fn as_stand_in(variable: Value) -> Option<&'static str> {
    let name = memory::root(variable)
        .def_as::<hlfir::Declare>()?
        .uniq_name();
    Symbol::of(name)
        .name
        .starts_with(STAND_IN_PREFIX)
        .then_some(name)
}

pub(super) fn has_stand_ins(module: Op) -> bool {
    module
        .all::<hlfir::Declare>()
        .any(|op| as_stand_in(op.result()).is_some())
}

/// The directives of all types.
pub(super) struct Directed {
    all: Vec<(&'static str, hpf::Directive)>,
    /// For a stand-in, a use of an object that keeps that component in it.
    obstacles: HashMap<String, Op>,
}

impl Directed {
    pub(super) fn of(module: Op) -> Self {
        let all = module
            .all::<hpf::Directive>()
            .filter_map(|op| Some((as_stand_in(op.variable()?)?, op)));
        Self {
            all: all.collect(),
            obstacles: HashMap::new(),
        }
    }

    pub(super) fn names(&self, pick: hlfir::Designate) -> bool {
        let name = stand_in(pick);
        let is_target = |op: hpf::Directive| op.target().and_then(as_stand_in) == Some(&name);
        self.all
            .iter()
            .any(|&(own, op)| own == name || is_target(op))
    }

    pub(super) fn note_obstacle(&mut self, pick: hlfir::Designate, user: Op) {
        self.obstacles.entry(stand_in(pick)).or_insert(user);
    }

    /// Copies each directive for the arrays of one object.
    pub(super) fn apply(&self, arrays: &Arrays) {
        for &(name, directive) in &self.all {
            for (path, array) in arrays.iter().filter(|(_, array)| array.stand_in == name) {
                let target = directive.target().and_then(as_stand_in).map(|name| {
                    let mut siblings = arrays.iter().filter(|(own, _)| {
                        own.len() == path.len() && own.starts_with(&path[..path.len() - 1])
                    });
                    siblings.find(|(_, array)| array.stand_in == name)
                });
                // The program never uses that target.
                if target.as_ref().is_some_and(Option::is_none) {
                    continue;
                }
                let copy = Builder::before(directive).copy(directive);
                let replace = |old: Option<Value>, array: &super::Array| {
                    let function = directive.function().expect("a directive is in a function");
                    let mut declares = function.body().all::<hlfir::Declare>();
                    let new = declares.find(|op| op.uniq_name() == array.symbol);
                    let new = new.unwrap_or_else(|| array.declare(function));
                    old.inspect(|old| old.replace_in(*copy, new.result()));
                    memory::name(new.result())
                };
                let name = replace(directive.variable(), array);
                copy.put(hpf::Directive::NAME, copy.name().map(|_| name));
                if let Some((_, target)) = target.flatten() {
                    copy.set(
                        hpf::Directive::TARGET_NAME,
                        replace(directive.target(), target),
                    );
                }
            }
        }
    }

    /// Erases the directives, and tells of the components that the program uses where they are.
    pub(super) fn finish(self, module: Op) {
        let mut called = IndexSet::<_>::from_iter(module.lookup(MAIN));
        let mut told = IndexSet::new();
        for done in 0.. {
            let Some(&function) = called.get_index(done) else {
                break;
            };
            called.extend(
                function
                    .walk()
                    .filter_map(|op| module.lookup(op.mentioned()?))
                    .filter(|op| op.is(func::Func)),
            );
            for pick in function
                .all::<hlfir::Designate>()
                .filter(|op| op.component().is_some())
            {
                let name = stand_in(pick);
                if self.all.iter().any(|own| own.0 == name) && told.insert(name.clone()) {
                    let (at, cause) = match self.obstacles.get(&name) {
                        _ if !is_array(pick) => (
                            *pick,
                            "it is not an allocatable array of numbers; make it one",
                        ),
                        Some(&user) => (
                            user,
                            "its object is used whole here, or may be reached by a pointer, a finaliser or a library; use the components one by one",
                        ),
                        None => (
                            *pick,
                            "its object is a pointer, an element, or local to a procedure that is called more than once; make that a scalar of the main program or of a module",
                        ),
                    };
                    let message = format!(
                        "'{}' stays on every rank, because {cause}",
                        pick.component().unwrap_or_default()
                    );
                    remark::tell(at, Kind::Replicated, &message);
                }
            }
        }
        self.all.into_iter().for_each(|(_, op)| erase(*op));
    }
}
