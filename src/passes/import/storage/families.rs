//! The array behind a handle that may come from any allocation of a family.
//!
//! Its mapping is known if all those allocations agree. Otherwise it is read at run time, and
//! `--presume-mappings` goes on from there.

use crate::analysis::cfg;
use crate::analysis::mapping::Mapping;
use crate::analysis::memory;
use crate::analysis::poly::Poly;
use crate::analysis::section::Range;
use crate::analysis::site;
use crate::analysis::symbol::MAIN;
use crate::ir::{Builder, Op, Value, hlfir, hpf};
use crate::passes::{build, directives};
use indexmap::IndexMap;
use std::collections::HashMap;

/// The allocations of each family.
pub(super) struct Families(HashMap<&'static str, Vec<hpf::Allocate>>);

impl Families {
    pub(super) fn of(module: Op) -> Self {
        let mut all = HashMap::<_, Vec<_>>::new();
        for op in module.all::<hpf::Allocate>() {
            op.get(hpf::FAMILY)
                .inspect(|&name| all.entry(name).or_default().push(op));
        }
        Self(all)
    }

    pub(super) fn array(
        &self,
        b: Builder,
        handle: Value,
        declare: hlfir::Declare,
        family: &str,
    ) -> Value {
        let allocations = self.0.get(family).into_iter().flatten();
        let mappings = Vec::from_iter(allocations.map(|op| op.mapping()));
        let layouts = Vec::from_iter(mappings.iter().filter_map(|&own| Mapping::of(own)));
        let is_agreed = layouts
            .iter()
            .all(|own| !own.is_opaque && own.is_like(&layouts[0]));
        let ty = declare.result().ty();
        let known = mappings
            .first()
            .filter(|_| is_agreed)
            .and_then(|&own| again(b, own, true));
        let mapping = known.unwrap_or_else(|| {
            let agreed = |end: &dyn Fn(&Mapping) -> Poly| {
                let first = end(layouts.first()?).constant()?;
                layouts
                    .iter()
                    .all(|own| end(own).is(first))
                    .then(|| Poly::from(first))
            };
            let range = |at: usize| {
                let asked =
                    |question, usual: i64| build::inquire(b, handle, question, at, &usual.into());
                let lower = agreed(&|own| own.bounds[at].lower.clone());
                let upper = agreed(&|own| own.bounds[at].upper.clone());
                Range::new(
                    lower.unwrap_or_else(|| asked(hpf::Question::Lower, 1)),
                    upper.unwrap_or_else(|| asked(hpf::Question::Upper, 0)),
                )
            };
            let number = layouts
                .first()
                .map_or("", |own| directives::number_in(own.name));
            let name = format!("{}{number}", memory::name(declare.result()));
            let mapping =
                build::inherit(b, &name, &Vec::from_iter((0..ty.rank()).map(range)), handle);
            mapping.def().inspect(|op| op.set(hpf::FAMILY, family));
            mapping
        });
        let array = build::bind(b, handle, mapping, ty.element().mapped(ty.rank()));
        array.def().inspect(|op| op.set(hpf::FAMILY, family));
        array
    }
}

/// A mapping, built again, if it is the same each time that its allocation runs: in one call of its
/// procedure or, `for_the_run`, in all.
pub(super) fn again(b: Builder, mapping: Value, for_the_run: bool) -> Option<Value> {
    fn is_constant(value: Value) -> bool {
        value.def().is_some_and(|op| {
            op.is_effect_free()
                && op.regions().is_empty()
                && op.operands().into_iter().all(is_constant)
        })
    }
    if is_constant(mapping) {
        return Some(build::rebuild(b, mapping));
    }
    let at = b.anchor();
    let function = at.function().filter(|&own| mapping.is_defined_in(own))?;
    let is_steady = |input: &Value| input.dominates(at) && !cfg::repeats(input.block());
    let is_once = !for_the_run || function.symbol_name() == Some(MAIN);
    (is_once && site::inputs(&[mapping]).iter().all(is_steady))
        .then(|| build::available(mapping, at, &mut IndexMap::new()))
}
