//! `--import-hpf`: from flang's HLFIR with directive markers to mappings, loops and elements.

mod actuals;
mod allocation;
mod arguments;
mod assign;
mod census;
mod constructs;
mod decisions;
mod elementals;
mod host;
mod independent;
mod library;
mod lower;
mod mapper;
mod markers;
mod obstacles;
mod on_home;
mod opening;
mod optional;
mod ordered;
mod overrun;
mod placement;
mod presumption;
mod procedures;
mod products;
mod reallocation;
mod reductions;
mod remap;
mod runtime_calls;
mod scope;
mod slots;
mod splice;
mod statics;
mod temporary;
mod variables;
mod view;
mod wrappers;

use super::{Options, build, option, remark, simplify};
use crate::analysis::concrete::{self, ANY_RANKS};
use crate::analysis::memory::exposure;
use crate::analysis::poly;
use crate::analysis::symbol::MAIN;
use crate::analysis::symbol::Symbol;
use crate::ir::{Attr, Builder, Diagnostic, Flag, Op, Result, Value};
use ccopt_directives::{INTERFACE_PREFIX, MODULE_DIRECTIVES_PREFIX, Marker, NUMBER_OF_PROCESSORS};
use census::Census;
pub(super) use census::is_in_interface;
use decisions::Decisions;
pub(super) use decisions::{Name, Replicated};
use indexmap::IndexMap;
use lower::Lowering;
use mapper::{Found, Mapper};
pub(super) use markers::Directive;
use obstacles::Users;
use reductions::Reduction;
pub(super) use statics::storage;
use std::collections::HashMap;
use view::Views;
pub(super) use wrappers::LOCAL;

const DEFAULT_RANKS: u32 = 4;
const UNTRANSLATED: &str =
    "this statement has no parallel form; write it as a DO loop, or use a copy of the array";

pub(super) fn run(module: Op, options: Options) -> Result<()> {
    for Replicated { name, cause } in import(module, options)?.into_values() {
        let message = format!("'{name}' stays on every rank, because {}", cause.message);
        remark(module, cause.location, "replicated", &message);
    }
    Ok(())
}

/// Imports a module, and gives the arrays whose directives could not be followed.
pub(super) fn import(module: Op, options: Options) -> Result<IndexMap<Name, Replicated>> {
    poly::reset();
    exposure::reset();
    let ranks = choose_ranks(module, option(options, "ranks"))?;
    match ranks {
        ANY_RANKS => module.set_attr("hpf.any_ranks", Attr::unit()),
        _ => module.set_attr("hpf.ranks", Attr::i64(ranks.into())),
    }
    for call in module.find("fir.call") {
        if call.callee().and_then(|name| Symbol::of(name).external()) == Some(NUMBER_OF_PROCESSORS)
        {
            let b = Builder::before(call);
            let count = concrete::rank_count(module).build(b);
            call.replace_with(&[b.convert(count, call.result().ty())]);
        }
    }

    for function in module.functions() {
        simplify::raise_loops(function);
        splice::join_names(function);
    }
    host::share_statically(&module.functions());
    let (mut census, mut decisions) = (Census::take(&module.functions())?, Decisions::default());
    if !census.is_empty() {
        obstacles::of_declarations(module, &census, &mut decisions);
    }
    let original = (!census.is_empty()).then(|| module.copy_module());
    loop {
        census.respect(&decisions);
        decisions.has_changed = false;
        attempt(module, &census, ranks, &mut decisions)?;
        let Some(original) = original.filter(|_| decisions.has_changed) else {
            return Ok(decisions.replicated);
        };
        module.body().ops().into_iter().for_each(Op::erase);
        module.append_copies(original);
    }
}

/// Imports a module as far as the decisions hold. If it changes any, the module is of no use.
fn attempt(module: Op, census: &Census, ranks: u32, decisions: &mut Decisions) -> Result<()> {
    let is_generated =
        |function: &Op, prefix| Symbol::of(name_of(*function)).name.starts_with(prefix);
    let (of_modules, mut functions): (Vec<_>, Vec<_>) = (module.functions().into_iter())
        .partition(|function| is_generated(function, MODULE_DIRECTIVES_PREFIX));
    let interfaces: Vec<_> = functions
        .extract_if(.., |function| is_generated(function, INTERFACE_PREFIX))
        .collect();

    let (functions, expansion) = procedures::expand(&functions, &interfaces, census)?;
    interfaces.into_iter().for_each(Op::erase);
    let users = Users::of(&functions, census, decisions);
    if decisions.has_changed {
        return Ok(());
    }

    let mut mapper = Mapper::new(census, &expansion, ranks, decisions);
    for &function in &of_modules {
        mapper.apply_all(function)?;
        check_mappings(function)?;
    }
    let found: Vec<_> = functions
        .iter()
        .map(|&function| mapper.apply_all(function))
        .collect::<Result<_>>()?;
    let mut prepared: Vec<_> = functions.into_iter().zip(found).collect();
    // Every function is prepared before any is lowered, which takes addresses from declarations.
    for (function, found) in &mut prepared {
        find_storage(*function, found, &mut mapper);
    }
    let statics = mapper.statics;
    of_modules.into_iter().for_each(Op::erase);
    for (function, found) in prepared.into_iter().filter({
        let is_valid = !decisions.has_changed;
        move |_| is_valid
    }) {
        if let Some(fault) = lower_function(function, found, decisions)? {
            users.blame(&fault, Some(function), decisions);
            decisions.has_changed.then_some(()).ok_or(fault)?;
        }
    }
    if decisions.has_changed {
        return Ok(());
    }
    statics.erase_storage(module);
    let is_marker = |op: &Op| ccopt_directives::is_marker(name_of(*op));
    module
        .body()
        .ops()
        .into_iter()
        .filter(is_marker)
        .for_each(Op::erase);
    let _span = tracing::debug_span!("verify").entered();
    module.verify().or_else(|fault| {
        tracing::debug!("{fault:?}");
        users.blame(&fault.location.error(UNTRANSLATED), None, decisions);
        let internal = || {
            fault
                .location
                .error(format!("internal error in import-hpf: {}", fault.message))
        };
        decisions.has_changed.then_some(()).ok_or_else(internal)
    })
}

fn name_of(function: Op) -> &'static str {
    function.text("sym_name").unwrap_or_default()
}

fn choose_ranks(module: Op, given: Option<&str>) -> Result<u32> {
    if given == Some("any") {
        return Ok(ANY_RANKS);
    }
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

/// Finds the arrays of the variables that no directive in the function gave any.
fn find_storage(function: Op, found: &mut Found, mapper: &mut Mapper) {
    let (mut sources, mut statics) = (Vec::new(), HashMap::<_, Value>::new());
    if name_of(function) == MAIN {
        let b = Builder::at_start(function.body(), function.location());
        let b = found.slots.after_statics(b);
        for first in mapper.statics.remapped() {
            let array = variables::allocate(b, first.declare, &first.placement);
            array
                .def()
                .inspect(|op| op.set_attr("zeroed", Attr::unit()));
            found.slots.set(b, first.declare, array);
        }
        for [mapped, value] in mapper.statics.initial_values(b) {
            b.assign(value.result(), mapped.result());
            sources.push(value);
        }
    }
    for declare in function.find("hlfir.declare") {
        let (b, variable) = (Builder::after(declare), declare.result());
        if let Some(&handle) = mapper.expansion.given.get(&declare) {
            let mapping = build::inherit(b, "an argument", &build::bounds(b, variable), handle);
            let ty = variable.ty().element().mapped(variable.ty().rank());
            found
                .arrays
                .insert(declare, build::bind(b, handle, mapping, ty));
        } else if !mapper::is_own(declare) || sources.contains(&declare) {
            continue;
        } else if declare.has_flag(Flag::HostAssociated)
            && mapper.census.maps(declare)
            && statics::storage(declare).is_none()
        {
            variables::retire(declare)
                .unwrap_or_else(|cause| mapper.decisions.replicate(declare, cause));
        } else if found.slots.has(declare)
            || declare.has_flag(Flag::Allocatable) && mapper.census.maps(declare)
        {
            found.slots.watch(declare);
        } else if let Some(first) = mapper.statics.find(declare) {
            if first.is_remapped {
                found.slots.watch(declare);
                continue;
            }
            // The effect model tells the mapped arrays of a function apart by their values.
            let known = statics.get(&storage(declare));
            if let Some(&array) = known.filter(|array| array.dominates(declare)) {
                found.arrays.insert(declare, array);
                continue;
            }
            let array = variables::allocate(b, declare, &first.placement);
            statics.insert(storage(declare), array);
            let op = array.def().expect("it was just built");
            op.set_attr(
                "key",
                Attr::string(&statics::key(declare).unwrap_or_default()),
            );
            if !first.shadow.is_empty() {
                op.set_attr("halo", Attr::i64s(&first.shadow));
            }
            found.arrays.insert(declare, array);
        }
    }
}

/// Expands intrinsics and library functions as though no array were mapped.
pub(super) fn expand_unmapped(function: Op) -> Result<()> {
    opening::forward_indices(function);
    let views = Views::default();
    (function.walk().into_iter()).try_for_each(|op| expand(op, &views))?;
    simplify::sweep(function);
    Ok(())
}

/// Gives the statement that could not be translated, if there is one.
fn lower_function(
    function: Op,
    found: Found,
    decisions: &mut Decisions,
) -> Result<Option<Diagnostic>> {
    let Found {
        mut arrays,
        slots,
        copies,
        assignments,
        guards,
    } = found;
    if arrays.is_empty() && slots.is_empty() {
        check_mappings(function)?;
        return expand_unmapped(function).map(|()| None);
    }
    opening::forward_indices(function);
    function
        .find("fir.do_concurrent")
        .into_iter()
        .for_each(simplify::raise_concurrent);
    ordered::evaluate_in_place(function);
    allocation::drop_idle_guards(guards);
    simplify::forward_scalars(function);
    arrays.extend(slots.resolve());
    if !reallocation::check(assignments, decisions) {
        return Ok(None);
    }
    let mut views = Views::default();
    for (&declare, &array) in &arrays {
        views.bind(declare, array);
    }
    function
        .walk()
        .into_iter()
        .try_for_each(|op| expand(op, &views))?;
    check_mappings(function)?;

    let mut lowering = Lowering {
        views,
        snapshots: HashMap::new(),
        copies,
    };
    if let Err(fault) = lowering.lower(function) {
        return Ok(Some(fault));
    }
    simplify::sweep(function);
    for op in function.find("hlfir.associate").into_iter().rev() {
        if lowering.views.array(op).is_some() {
            if let Err(fault) = variables::retire(op) {
                return Ok(Some(fault));
            }
            simplify::sweep(function);
        }
    }
    let mut remaining = arrays.keys().rev().filter(|op| !op.is_erased());
    if let Err(fault) = remaining.try_for_each(|&declare| variables::retire(declare)) {
        return Ok(Some(fault));
    }
    simplify::forward_scalars(function);
    simplify::substitute_counters(function);
    presumption::specialise(function);
    overrun::follow(function);
    simplify::keep_to_columns(function);
    actuals::name_actuals(function);
    simplify::forward_bounds(function);
    simplify::sweep_stores(function);
    remap::drop_dead_copies(function);
    Ok(None)
}

/// Replaces an array intrinsic by elementals and loops.
fn expand(op: Op, views: &Views) -> Result<()> {
    match op.name() {
        _ if op.is_erased() => {}
        "hlfir.shape_of" | "hlfir.get_length" => drop(elementals::fold_inquiry(op)),
        "hlfir.cshift" | "hlfir.eoshift" => elementals::expand_shift(op, views),
        "fir.call" if let Some(function) = library::Function::called_by(op) => {
            function.expand(op, views)?;
        }
        "fir.call" => runtime_calls::expand(op, views),
        "hlfir.transpose" if views.is_used_in(op) => elementals::expand_transpose(op, views),
        "hlfir.dot_product" if views.is_used_in(op) || reductions::is_short_sum(op) => {
            products::expand_dot_product(op, views)
        }
        "hlfir.matmul" if views.is_used_in(op) => products::expand_matmul(op, views),
        _ => {
            if let Some(reduction) =
                Reduction::of(op).filter(|_| views.is_used_in(op) || reductions::is_short_sum(op))
            {
                reduction.expand(op, views);
            }
        }
    }
    Ok(())
}
