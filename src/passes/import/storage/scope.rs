//! The processors and templates that directives name, in each procedure and module.

use crate::analysis::poly::Poly;
use crate::analysis::section::Range;
use crate::analysis::symbol::Symbol;
use crate::ir::{Op, Result, fir, hpf};
use ccopt_directives::MODULE_DIRECTIVES_PREFIX;
use std::collections::HashMap;

/// One kind of name, by the procedure or module that declares it.
///
/// Directives are read in program order, so a procedure's entry is that of its latest copy.
pub(super) struct Names<T> {
    declared: HashMap<(&'static str, String), T>,
    /// The modules that have declared one, in order.
    modules: Vec<&'static str>,
}

impl<T> Default for Names<T> {
    fn default() -> Self {
        Self {
            declared: HashMap::new(),
            modules: Vec::new(),
        }
    }
}

/// The procedure in which a directive was written, its host, and its module.
fn scopes(directive: Op) -> [&'static str; 3] {
    let function = directive.function().unwrap_or(directive);
    let (own, holder) = directive.get(hpf::SCOPE).map_or(
        (function.symbol_name().unwrap_or_default(), function),
        |own| (own, directive),
    );
    let module = Symbol::of(own).module.unwrap_or_default();
    [own, holder.get(fir::HOST_SYMBOL).unwrap_or(own), module]
}

impl<T> Names<T> {
    pub(super) fn declare(&mut self, directive: Op, name: &str, value: T) {
        let [mut scope, _, module] = scopes(directive);
        if scope.contains(MODULE_DIRECTIVES_PREFIX) {
            scope = module;
            self.modules.push(module);
        }
        self.declared.insert((scope, name.to_owned()), value);
    }

    pub(super) fn find(&self, directive: Op, name: &str) -> Result<&T> {
        let mut scopes = scopes(directive)
            .into_iter()
            .chain(self.modules.iter().rev().copied());
        let found = scopes.find_map(|scope| self.declared.get(&(scope, name.to_owned())));
        found.ok_or_else(|| directive.error(format!("no directive in reach declares '{name}'")))
    }
}

/// The extents of a PROCESSORS directive, which must fit in `ranks`.
pub(in crate::passes::import) fn processor_extents(
    directive: hpf::DirectiveProcessors,
    ranks: Option<u32>,
) -> Result<Vec<Poly>> {
    let name = directive.name();
    let extents = Vec::from_iter(directive.bounds().read().iter().map(Range::length));
    let known = extents.iter().filter_map(Poly::constant);
    let count = known.clone().fold(1, i64::saturating_mul);
    let problem = if let Some(extent) = known.min().filter(|&extent| extent < 1) {
        format!("each extent of the processors '{name}' must be at least 1, but one is {extent}")
    } else if let Some(ranks) = ranks.filter(|&ranks| count > ranks.into()) {
        format!("'{name}' has {count} processors, but there are only {ranks} ranks")
    } else {
        return Ok(extents);
    };
    Err(directive.error(problem))
}
