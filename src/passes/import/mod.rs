//! `--import-hpf`: from flang's HLFIR with directive markers to mappings, loops and elements.

mod assign;
mod constructs;
mod elementals;
mod lower;
mod markers;
mod opening;
mod placement;
mod reductions;
mod runtime_calls;
mod scope;
mod statics;
mod temporary;
mod variables;
mod view;

use super::{Options, option, simplify};
use crate::analysis::concrete;
use crate::analysis::memory;
use crate::ir::{Attr, Builder, Op, Result};
use ccopt_directives::{INTERFACE_PREFIX, MODULE_DIRECTIVES_PREFIX, Marker, NUMBER_OF_PROCESSORS};
use indexmap::IndexMap;
use lower::Lowering;
use markers::Directive;
use reductions::Reduction;
use scope::{Found, Scope};
use statics::Statics;
use std::collections::HashMap;
use view::Views;

const DEFAULT_RANKS: u32 = 4;

pub(super) fn run(module: Op, options: Options) -> Result<()> {
    let ranks = choose_ranks(module, option(options, "ranks"))?;
    module.set_attr("hpf.ranks", Attr::i64(ranks.into()));
    for call in module.find("fir.call") {
        if call.callee().and_then(|name| name.strip_prefix("_QP")) == Some(NUMBER_OF_PROCESSORS) {
            call.replace_with(&[Builder::before(call).integer(call.result().ty(), ranks.into())]);
        }
    }
    let is_generated = |function: &Op, prefix| name_of(*function).contains(&format!("P{prefix}"));
    let (of_modules, mut functions): (Vec<_>, Vec<_>) = (module.functions().into_iter())
        .partition(|function| is_generated(function, MODULE_DIRECTIVES_PREFIX));
    let interfaces = functions.extract_if(.., |function| is_generated(function, INTERFACE_PREFIX));
    interfaces.for_each(Op::erase);

    let mut statics = Statics::default();
    let mut shared = Scope::default();
    let mut scopes = HashMap::new();
    let mut directives = IndexMap::new();
    for &function in of_modules.iter().chain(&functions) {
        simplify::raise_loops(function);
        let mut scope = shared.clone();
        let owner = name_of(function)
            .split_once('P')
            .map_or("", |(module, _)| module);
        for outer in [Some(owner), function.text("fir.host_symbol")]
            .into_iter()
            .flatten()
        {
            scopes
                .get(outer)
                .into_iter()
                .for_each(|outer| scope.include(outer));
        }
        let found = scope.apply_all(function, ranks)?;
        for (&declare, (placement, _)) in &found.arrays {
            statics.add(declare, placement)?;
        }
        if of_modules.contains(&function) {
            check_mappings(function)?;
            shared = scope.clone();
            scopes.insert(owner, scope);
        } else {
            directives.insert(function, found);
            scopes.insert(name_of(function), scope);
        }
    }
    // Every function is prepared before any is lowered, which takes addresses from declarations.
    let mut prepared = Vec::new();
    for (function, found) in directives {
        prepared.push((function, allocate_arrays(function, found, &statics)?));
    }
    of_modules.into_iter().for_each(Op::erase);
    for (function, arrays) in prepared {
        lower_function(function, arrays)?;
    }
    statics.erase_storage(module);
    let is_marker = |op: &Op| ccopt_directives::is_marker(name_of(*op));
    module
        .body()
        .ops()
        .into_iter()
        .filter(is_marker)
        .for_each(Op::erase);
    Ok(())
}

fn name_of(function: Op) -> &'static str {
    function.text("sym_name").unwrap_or_default()
}

fn choose_ranks(module: Op, given: Option<&str>) -> Result<u32> {
    if let Some(text) = given {
        let ranks = text.parse().ok().filter(|&ranks| ranks > 0);
        return ranks.ok_or_else(|| module.error(format!("'{text}' is not a number of ranks")));
    }
    if module.has("hpf.ranks") {
        return concrete::ranks(module);
    }
    let mut most = None;
    for call in module.find("fir.call") {
        if let Some(directive) = Directive::read(call)?
            && let Marker::Processors { name, bounds } = &directive.marker
            && !bounds.is_empty()
        {
            let extents = scope::processor_extents(&directive, name, bounds, None)?;
            let count = extents
                .iter()
                .try_fold(1, |n: i64, e| Some(n.saturating_mul(e.constant()?)));
            most = most.max(count.map(|count| u32::try_from(count).unwrap_or(u32::MAX)));
        }
    }
    Ok(most.unwrap_or(DEFAULT_RANKS))
}

fn check_mappings(function: Op) -> Result<()> {
    let is_mapping = |op: &Op| op.is("hpf.distribute") || op.is("hpf.align");
    let mut mappings = function.walk().into_iter().filter(is_mapping);
    mappings.try_for_each(|op| concrete::mapping(op.result()).map(drop))
}

/// Allocates the mapped arrays of a function. Returns them by their declarations.
fn allocate_arrays(
    function: Op,
    found: Found,
    statics: &Statics,
) -> Result<IndexMap<Op, crate::ir::Value>> {
    let mut sources = Vec::new();
    if name_of(function) == "_QQmain" {
        let b = Builder::at_start(function.body(), function.location());
        for [mapped, value] in statics.initial_values(b) {
            b.assign(value.result(), mapped.result());
            sources.push(value);
        }
    }
    let mut arrays = IndexMap::new();
    for declare in function.find("hlfir.declare") {
        let is_own =
            memory::root(declare.result()) == declare.result() && !sources.contains(&declare);
        if !is_own {
            continue;
        }
        let place = match (statics.find(declare)?, found.arrays.get(&declare)) {
            (Some(placement), _) => Some((placement, Builder::after(declare))),
            (None, Some((placement, anchor))) if !placement.is_replicated() => {
                Some((placement.clone(), Builder::before(*anchor)))
            }
            _ => None,
        };
        if let Some((placement, b)) = place {
            arrays.insert(declare, variables::allocate(b, declare, &placement)?);
        }
    }
    for (op, new, reduction) in found.clauses {
        for &declare in new
            .iter()
            .chain(&reduction)
            .filter(|&op| arrays.contains_key(op))
        {
            variables::replicate_in(op, declare, reduction.contains(&declare));
        }
    }
    Ok(arrays)
}

fn lower_function(function: Op, arrays: IndexMap<Op, crate::ir::Value>) -> Result<()> {
    opening::forward_indices(function);
    if !arrays.is_empty() {
        function
            .find("fir.do_concurrent")
            .into_iter()
            .for_each(simplify::raise_concurrent);
        simplify::forward_scalars(function);
    }
    check_mappings(function)?;
    let mut views = Views::default();
    for (&declare, &array) in &arrays {
        variables::bind(&mut views, declare, array);
    }
    function
        .walk()
        .into_iter()
        .for_each(|op| expand(op, &views));
    if arrays.is_empty() {
        simplify::sweep(function);
        return Ok(());
    }
    let mut lowering = Lowering {
        views,
        snapshots: HashMap::new(),
    };
    lowering.lower(function)?;
    simplify::sweep(function);
    for op in function.find("hlfir.associate").into_iter().rev() {
        if lowering.views.get(op).is_some() {
            variables::retire(op, "this expression")?;
            simplify::sweep(function);
        }
    }
    for &declare in arrays.keys() {
        variables::retire(declare, &format!("'{}'", memory::name(declare.result())))?;
    }
    simplify::forward_scalars(function);
    simplify::sweep_stores(function);
    Ok(())
}

/// Replaces an array intrinsic by elementals and loops.
fn expand(op: Op, views: &Views) {
    match op.name() {
        _ if op.is_erased() => {}
        "hlfir.shape_of" | "hlfir.get_length" => drop(elementals::fold_inquiry(op)),
        "hlfir.cshift" | "hlfir.eoshift" => elementals::expand_shift(op, views),
        "fir.call" => runtime_calls::expand(op, views),
        "hlfir.transpose" if views.is_used_in(op) => elementals::expand_transpose(op, views),
        "hlfir.dot_product" if views.is_used_in(op) => reductions::expand_dot_product(op, views),
        "hlfir.matmul" if views.is_used_in(op) => reductions::expand_matmul(op, views),
        _ => {
            if let Some(reduction) = Reduction::of(op).filter(|_| views.is_used_in(op)) {
                reduction.expand(op, views);
            }
        }
    }
}
