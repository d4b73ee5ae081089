//! Gives each array of an object the directives that its type has for that component.

use super::Arrays;
use crate::analysis::memory;
use crate::analysis::symbol::Symbol;
use crate::ir::{Builder, Op, Value, hlfir, hpf};
use crate::passes::directives::erase;
use crate::passes::import::families::components::is_array;
use crate::remark::{self, Kind};
use ccopt_directives::STAND_IN_PREFIX;
use indexmap::IndexSet;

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
}

impl Directed {
    pub(super) fn of(module: Op) -> Self {
        let all = module
            .all::<hpf::Directive>()
            .filter_map(|op| Some((as_stand_in(op.variable()?)?, op)));
        Self { all: all.collect() }
    }

    pub(super) fn names(&self, pick: hlfir::Designate) -> bool {
        let name = stand_in(pick);
        let is_target = |op: hpf::Directive| op.target().and_then(as_stand_in) == Some(&name);
        self.all
            .iter()
            .any(|&(own, op)| own == name || is_target(op))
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

    /// Erases the directives, and tells of those of `picks` that no directive can map.
    pub(super) fn finish(self, picks: &[hlfir::Designate]) {
        let mut told = IndexSet::new();
        for &pick in picks.iter().filter(|&&pick| !is_array(pick)) {
            let name = stand_in(pick);
            if self.all.iter().any(|own| own.0 == name) && told.insert(name) {
                let message = format!(
                    "'{}' stays on every rank, because it is not an allocatable or pointer array of numbers; make it one",
                    pick.component().unwrap_or_default()
                );
                remark::tell(pick, Kind::Replicated, &message);
            }
        }
        self.all.into_iter().for_each(|(_, op)| erase(*op));
    }
}
