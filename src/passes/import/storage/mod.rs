//! `--bind-storage`: applies the mapping directives, and gives each mapped variable its array.

pub(in crate::passes) mod allocation;
mod attached;
mod dummies;
mod families;
mod mapper;
mod paths;
mod placement;
mod reallocation;
mod remap;
pub(super) mod scope;
mod shapes;
mod slots;
mod speculation;
mod statics;

use super::families::components;
use super::intrinsics::{self, ordered};
use super::setbacks::Setbacks;
use super::{mapped, variables};
use crate::analysis::concrete;
use crate::analysis::memory;
use crate::analysis::memory::Memory;
use crate::analysis::symbol::{MAIN, Symbol};
use crate::analysis::variable::{self, storage};
use crate::ir::{Builder, Flag, Op, Result, Value, fir, hlfir, hpf};
use crate::passes::definitions::FORWARD_SCALARS;
use crate::passes::{Options, build, disabled, simplify};
use attached::Attached;
use ccopt_directives::MODULE_DIRECTIVES_PREFIX;
use families::Families;
use mapper::{Found, Mapper};
use std::collections::HashMap;

pub(in crate::passes) fn run(module: Op, options: Options, setbacks: &mut Setbacks) -> Result<()> {
    let is_of_module = |function: &Op| {
        Symbol::of_op(*function)
            .name
            .starts_with(MODULE_DIRECTIVES_PREFIX)
    };
    let (of_modules, mut functions): (Vec<_>, Vec<_>) = module.functions().partition(is_of_module);
    // The first directive for a static array is followed, and a host's come before its procedures'.
    functions.sort_by_key(|op| (op.has(fir::HOST_SYMBOL), op.symbol_name() != Some(MAIN)));
    let mut mapper = Mapper::new(module, concrete::ranks(module)?, setbacks);
    for &function in &of_modules {
        mapper.apply_all(function)?;
        intrinsics::check_mappings(function)?;
    }
    let apply = |function| Ok((function, mapper.apply_all(function)?));
    let mut prepared: Vec<_> = functions.into_iter().map(apply).collect::<Result<_>>()?;
    for (function, found) in &mut prepared {
        find_storage(*function, found, &mut mapper);
    }
    mapper.statics.mark_globals(module);
    of_modules.into_iter().for_each(Op::erase);
    if !setbacks.is_empty() {
        return Ok(());
    }
    prepared.retain(|(function, found)| {
        !found.arrays.is_empty()
            || !found.slots.is_empty()
            || function.all().any(mapped::is_attached)
    });
    let forwards = !disabled(options).any(|name| name == FORWARD_SCALARS.name);
    let memory = Memory::default();
    let follow = |(function, found): &mut (Op, Found)| {
        follow_scalars(&memory, *function, found, forwards, setbacks)
    };
    let mut attached = Vec::from_iter(prepared.iter_mut().map(follow));
    let families = Families::of(module);
    for ((function, found), attached) in prepared.iter_mut().zip(&mut attached) {
        found
            .arrays
            .extend(std::mem::take(&mut found.slots).resolve(*function, &families));
        attached.resolve_alignments(&families);
    }
    for ((function, mut found), attached) in prepared.into_iter().zip(attached) {
        found.arrays.extend(attached.resolve(&families));
        dummies::borrow(function, &mut found);
        bind(found, setbacks);
    }
    components::undeclare(module, |_| true);
    Ok(())
}

/// Follows integers, and so handles, to their values.
fn follow_scalars(
    memory: &Memory,
    function: Op,
    found: &mut Found,
    forwards: bool,
    setbacks: &mut Setbacks,
) -> Attached {
    intrinsics::forward_indices(function);
    function.all().for_each(simplify::raise_concurrent);
    ordered::evaluate_in_place(function);
    allocation::drop_idle_guards(std::mem::take(&mut found.guards));
    match forwards {
        true => simplify::forward_scalars(memory, function),
        // A handle must be loaded before the expression that uses its array.
        false => simplify::forward_some(memory, function, &|root| found.slots.is_slot(root)),
    }
    Attached::of(function, &found.arrays, setbacks)
}

/// Says which array each variable stands for.
fn bind(found: Found, setbacks: &mut Setbacks) {
    shapes::check(found.assignments, setbacks);
    for (declare, array) in found.arrays.into_iter().filter(|(op, _)| !op.is_erased()) {
        let made = array.def().filter(|_| !array.dominates(declare));
        let draft = Builder::after(made.unwrap_or(*declare)).op::<hpf::StandsFor>();
        let dummy = found.dummies.get(&declare).map(|dummy| dummy.result());
        draft
            .variable(declare.result())
            .array(array)
            .dummy(dummy)
            .build();
    }
}

/// Finds the arrays of the variables that no directive in the function gave any.
fn find_storage(function: Op, found: &mut Found, mapper: &mut Mapper) {
    let (mut sources, mut statics) = (Vec::new(), HashMap::<_, Value>::new());
    if function.symbol_name() == Some(MAIN) {
        let b = Builder::at_start(function.body(), function.location());
        let b = found.slots.after_statics(b);
        for first in mapper.statics.remapped() {
            let array = first.placement.allocate(b, first.declare);
            array.def().inspect(|op| op.mark(hpf::Allocate::ZEROED));
            found.slots.set(b, first.declare, array);
        }
        for [mapped, value] in mapper.statics.initial_values(b) {
            b.assign(value.result(), mapped.result());
            sources.push(value);
        }
    }
    for declare in function.all::<hlfir::Declare>() {
        let (b, variable) = (Builder::after(declare), declare.result());
        if let Some(position) = declare.get(hpf::GIVEN) {
            let Some(&handle) = function.body().arguments().get(position as usize) else {
                mapper
                    .setbacks
                    .replicate(declare, declare.error("hpf.given names no argument"));
                continue;
            };
            let mapping = build::inherit(
                b,
                memory::name(variable),
                &build::bounds(b, variable),
                handle,
            );
            mapping
                .def()
                .inspect(|op| op.set(hpf::FAMILY, "the arguments"));
            let ty = variable.ty().element().mapped(variable.ty().rank());
            found
                .arrays
                .insert(declare, build::bind(b, handle, mapping, ty));
        } else if !mapper::is_own(declare)
            || sources.contains(&declare)
            || mapped::is_attached(declare)
        {
            continue;
        } else if declare.has_flag(Flag::HostAssoc)
            && mapped::maps(declare)
            && storage(declare).is_none()
        {
            variables::retire(*declare)
                .unwrap_or_else(|cause| mapper.setbacks.replicate(declare, cause));
        } else if found.slots.has(declare)
            || declare.has_flag(Flag::Allocatable) && mapped::maps(declare)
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
            let array = first.placement.allocate(b, declare);
            statics.insert(storage(declare), array);
            let op = array.def_as::<hpf::Allocate>().expect("it was just built");
            op.set_key(variable::key(declare).as_deref());
            if !first.shadow.is_empty() {
                op.set_halo(&first.shadow);
            }
            found.arrays.insert(declare, array);
        }
    }
}
