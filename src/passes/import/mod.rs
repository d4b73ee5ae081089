//! `--import-hpf`: from flang's HLFIR with directive markers to mappings, loops and elements.

mod actuals;
mod allocation;
mod arguments;
mod assign;
mod census;
mod constructs;
mod elementals;
mod host;
mod independent;
mod library;
mod lower;
mod mapper;
mod markers;
mod on_home;
mod opening;
mod placement;
mod procedures;
mod products;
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

use super::{Options, build, option, simplify};
use crate::analysis::concrete::{self, ANY_RANKS};
use crate::ir::{Attr, Builder, Flag, Op, Result};
use ccopt_directives::{INTERFACE_PREFIX, MODULE_DIRECTIVES_PREFIX, Marker, NUMBER_OF_PROCESSORS};
use census::Census;
pub(super) use census::is_in_interface;
use lower::Lowering;
use mapper::{Found, Mapper};
pub(super) use markers::Directive;
use reductions::Reduction;
pub(super) use statics::storage;
use std::collections::HashMap;
use view::Views;

const DEFAULT_RANKS: u32 = 4;
/// The unit attribute of a comparison of shapes that must hold only because an array is mapped.
pub(super) const PRESUMED: &str = "hpf.presumed";

pub(super) fn run(module: Op, options: Options) -> Result<()> {
    let ranks = choose_ranks(module, option(options, "ranks"))?;
    match ranks {
        ANY_RANKS => module.set_attr("hpf.any_ranks", Attr::unit()),
        _ => module.set_attr("hpf.ranks", Attr::i64(ranks.into())),
    }
    for call in module.find("fir.call") {
        if call.callee().and_then(|name| name.strip_prefix("_QP")) == Some(NUMBER_OF_PROCESSORS) {
            let b = Builder::before(call);
            let count = concrete::rank_count(module).build(b);
            call.replace_with(&[b.convert(count, call.result().ty())]);
        }
    }
    let is_generated = |function: &Op, prefix| name_of(*function).contains(&format!("P{prefix}"));
    let (of_modules, mut functions): (Vec<_>, Vec<_>) = (module.functions().into_iter())
        .partition(|function| is_generated(function, MODULE_DIRECTIVES_PREFIX));
    let everything: Vec<_> = of_modules.iter().chain(&functions).copied().collect();
    everything.iter().copied().for_each(simplify::raise_loops);
    let interfaces: Vec<_> = functions
        .extract_if(.., |function| is_generated(function, INTERFACE_PREFIX))
        .collect();
    host::share_statically(&functions);
    let census = Census::take(&everything)?;
    let (functions, expansion) = procedures::expand(&functions, &interfaces, &census)?;
    interfaces.into_iter().for_each(Op::erase);

    let mut mapper = Mapper::new(&census, &expansion, ranks);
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
        find_storage(*function, found, &mapper)?;
    }
    of_modules.into_iter().for_each(Op::erase);
    for (function, found) in prepared {
        lower_function(function, found)?;
    }
    mapper.statics.erase_storage(module);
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
fn find_storage(function: Op, found: &mut Found, mapper: &Mapper) -> Result<()> {
    let mut sources = Vec::new();
    if name_of(function) == "_QQmain" {
        let b = Builder::at_start(function.body(), function.location());
        let b = found.slots.after_statics(b);
        for first in mapper.statics.remapped() {
            let array = variables::allocate(b, first.declare, &first.placement)?;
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
            variables::retire(declare)?;
        } else if found.slots.has(declare)
            || declare.has_flag(Flag::Allocatable) && mapper.census.maps(declare)
        {
            found.slots.watch(declare)?;
        } else if let Some(first) = mapper.statics.find(declare)? {
            if first.is_remapped {
                found.slots.watch(declare)?;
                continue;
            }
            let array = variables::allocate(b, declare, &first.placement)?;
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
    Ok(())
}

/// Expands intrinsics and library functions as though no array were mapped.
pub(super) fn expand_unmapped(function: Op) -> Result<()> {
    opening::forward_indices(function);
    let views = Views::default();
    (function.walk().into_iter()).try_for_each(|op| expand(op, &views))?;
    simplify::sweep(function);
    Ok(())
}

fn lower_function(function: Op, found: Found) -> Result<()> {
    let Found {
        mut arrays,
        slots,
        copies,
    } = found;
    if arrays.is_empty() && slots.is_empty() {
        check_mappings(function)?;
        return expand_unmapped(function);
    }
    opening::forward_indices(function);
    function
        .find("fir.do_concurrent")
        .into_iter()
        .for_each(simplify::raise_concurrent);
    simplify::forward_scalars(function);
    arrays.extend(slots.resolve());
    let mut views = Views::default();
    for (&declare, &array) in &arrays {
        variables::bind(&mut views, declare, array);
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
    lowering.lower(function)?;
    simplify::sweep(function);
    for op in function.find("hlfir.associate").into_iter().rev() {
        if lowering.views.get(op).is_some() {
            variables::retire(op)?;
            simplify::sweep(function);
        }
    }
    arrays
        .keys()
        .rev()
        .filter(|op| !op.is_erased())
        .try_for_each(|&declare| variables::retire(declare))?;
    simplify::forward_scalars(function);
    simplify::substitute_counters(function);
    simplify::keep_to_columns(function);
    actuals::name_actuals(function);
    simplify::forward_bounds(function);
    simplify::sweep_stores(function);
    remap::drop_dead_copies(function);
    Ok(())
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
        "hlfir.dot_product" if views.is_used_in(op) => products::expand_dot_product(op, views),
        "hlfir.matmul" if views.is_used_in(op) => products::expand_matmul(op, views),
        _ => {
            if let Some(reduction) = Reduction::of(op).filter(|_| views.is_used_in(op)) {
                reduction.expand(op, views);
            }
        }
    }
    Ok(())
}
