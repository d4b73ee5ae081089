//! Tells the tracer the place of each call that it traces, and where each phase is set up.

use super::calls::{self, Modelled, Outgoing};
use super::names::Names;
use crate::ir::llvm::{Item, Unit};
use ccopt_mpi::program::Language;
use ccopt_mpi::trace::Place;
use ccopt_mpi::{Call, tracer};
use indexmap::IndexMap;
use std::collections::HashMap;

const SETUP: &str = "ccopt_trace_setup";
const PLACE: &str = "ccopt_trace_place";

/// The phase to set up at some points, and before the calls that have some tags.
#[derive(Default)]
pub(crate) struct Setups {
    pub(super) points: Vec<(u32, usize)>,
    pub(super) calls: HashMap<u32, usize>,
}

fn place_of(instruction: Item, names: &Names) -> Place {
    names.source(instruction).unwrap_or(("unknown".into(), 0))
}

/// The call of MPI that has each tag, with its place.
pub(crate) fn tagged(unit: Unit, names: &Names) -> HashMap<u32, (&'static Call, Place)> {
    let described = |(tag, call): (u32, Outgoing)| {
        Some((
            tag,
            (Modelled::of(&call)?.call, place_of(call.instruction, names)),
        ))
    };
    (0..)
        .zip(calls::outgoing(unit))
        .filter_map(described)
        .collect()
}

pub(crate) fn run(unit: Unit, names: &Names, setups: &Setups) {
    let (outgoing, points) = (calls::outgoing(unit), calls::points(unit));
    for &(point, phase) in &setups.points {
        unit.before(points[point as usize])
            .tell(SETUP, &[unit.int(phase as i64)]);
    }
    let label = |tag: &str, instruction: Item| {
        let (file, line) = place_of(instruction, names);
        unit.string(&format!("{tag}\t{line}\t{}", file.display()))
    };
    let (mut callers, unused) = (IndexMap::new(), unit.variable(unit.integer(32)));
    let mut replaced = Vec::new();
    for (tag, call) in (0..).zip(outgoing) {
        let (inserter, modelled) = (unit.before(call.instruction), Modelled::of(&call));
        if let Some(&phase) = setups.calls.get(&tag) {
            inserter.tell(SETUP, &[unit.int(phase as i64)]);
        }
        if modelled
            .as_ref()
            .is_some_and(|own| tracer::is_traced(own.call))
        {
            let function = call.instruction.function();
            let caller = *callers
                .entry(function)
                .or_insert_with(|| caller_of(unit, function, &|own| label("", own)));
            inserter.tell(PLACE, &[label(&tag.to_string(), call.instruction), caller]);
        }
        if calls::mpi_name(&call.name).is_some_and(|name| name.0 == Language::Fortran) {
            replaced.push((
                call.instruction,
                modelled
                    .filter(|own| own.error.is_some())
                    .map(|own| own.arguments.len()),
            ));
        }
    }
    // `mpi_f08` lets the error code be left out, and the library's functions do not.
    for (instruction, position) in replaced {
        let (inserter, Some((callee, mut arguments))) =
            (unit.before(instruction), instruction.call())
        else {
            continue;
        };
        match position {
            Some(position) => arguments[position] = inserter.or(arguments[position], unused),
            None => arguments.push(unused),
        }
        let other = inserter.call(callee, instruction.shape(), &arguments);
        instruction.replace((!instruction.users().is_empty()).then_some(other));
    }
}

/// The label of the call that is running a function, if the function has several. Each leaves it in a variable.
fn caller_of(unit: Unit, function: Item, label: &dyn Fn(Item) -> Item) -> Item {
    let mut calls = function.users();
    calls.retain(|own| own.call().is_some_and(|call| call.0 == function));
    let (null, Some(&start), 2..) = (unit.null(), calls::points_of(function).first(), calls.len())
    else {
        return unit.null();
    };
    let (variable, inserter) = (unit.variable(null.shape()), unit.before(start));
    let caller = inserter.load(null.shape(), variable);
    inserter.store(null, variable);
    calls
        .into_iter()
        .for_each(|call| unit.before(call).store(label(call), variable));
    caller
}
