//! Adds set-ups, the flush and tracing to a program. `ccopt_trace.c` has the functions.

use super::calls::{self, Modelled, Outgoing};
use crate::ir::llvm::{Inserter, Item, Unit};
use ccopt_mpi::program::Language;
use ccopt_mpi::{Collective, Effect, Passing};
use std::collections::HashMap;

const SETUP: &str = "ccopt_trace_setup";

/// The phase to set up at some points, and before the calls that have some tags.
#[derive(Default)]
pub(crate) struct Setups {
    pub(super) points: Vec<(u32, usize)>,
    pub(super) calls: HashMap<u32, usize>,
}

pub(crate) fn collectives(unit: Unit) -> ccopt_mpi::trace::Collectives {
    let collective = |(tag, call): (u32, Outgoing)| match Modelled::of(&call)?.call.effect {
        Effect::Collective(kind) => Some((tag, kind)),
        _ => None,
    };
    (0..)
        .zip(calls::outgoing(unit))
        .filter_map(collective)
        .collect()
}

pub(crate) fn run(unit: Unit, setups: &Setups) {
    let (outgoing, points) = (calls::outgoing(unit), calls::points(unit));
    for &(point, phase) in &setups.points {
        unit.before(points[point as usize])
            .tell(SETUP, &[unit.int(phase as i64)]);
    }
    let unused = unit.variable(unit.integer(32));
    for (tag, call) in (0..).zip(outgoing) {
        if let Some(&phase) = setups.calls.get(&tag) {
            unit.before(call.instruction)
                .tell(SETUP, &[unit.int(phase as i64)]);
        }
        // An earlier call may have been replaced, with its uses.
        let arguments = call.instruction.call().map(|own| own.1).unwrap_or_default();
        let call = Outgoing { arguments, ..call };
        let modelled = Modelled::of(&call);
        if let Some(modelled) = &modelled {
            trace(unit, tag, modelled, call.instruction);
        }
        // `mpi_f08` lets the error code be left out, and the library's functions do not.
        if calls::mpi_name(&call.name).is_some_and(|name| name.0 == Language::Fortran) {
            let (inserter, mut arguments) = (unit.before(call.instruction), call.arguments.clone());
            match modelled.and_then(|own| Some((own.arguments.len(), own.error?))) {
                Some((position, error)) => arguments[position] = inserter.or(error, unused),
                None => arguments.push(unused),
            }
            let replaced = inserter.call(call.callee, call.instruction.shape(), &arguments);
            call.instruction
                .replace((!call.instruction.users().is_empty()).then_some(replaced));
        }
    }
}

fn trace(unit: Unit, tag: u32, modelled: &Modelled, instruction: Item) -> Option<()> {
    let (call, before, after) = (
        modelled.call,
        unit.before(instruction),
        unit.before(instruction.next()?),
    );
    let value = |at: usize, inserter: &Inserter| {
        let value = modelled.argument(at, unit, inserter);
        match call.parameters[at].0 {
            Passing::In => inserter.number(value, if call.is_handle(at) { 64 } else { 32 }),
            _ => value,
        }
    };
    let named = |names: &[&str]| call.position(names).map(|at| value(at, &before));
    let (fortran, site) = (
        unit.int((modelled.language == Language::Fortran).into()),
        unit.int(tag.into()),
    );
    let (zero, one, no_handle) = (unit.int(0), unit.int(1), unit.integer(64).zero());
    let [count, datatype] = call
        .payload()
        .map_or([zero, no_handle], |own| own.map(|at| value(at, &before)));
    let communicator =
        named(&["comm"]).filter(|_| call.parameters.contains(&(Passing::In, "comm")));
    let (dest, source) = (named(&["dest"]), named(&["source"]));
    match call.effect {
        Effect::Init => after.tell("ccopt_trace_start", &[]),
        Effect::Finalize => before.tell("ccopt_trace_flush", &[]),
        Effect::Message | Effect::Persistent => {
            let is_persistent = call.effect == Effect::Persistent;
            if let Some(dest) = dest.filter(|_| !is_persistent) {
                before.tell(
                    "ccopt_trace_send",
                    &[fortran, site, communicator?, dest, count, datatype],
                );
            }
            let Some(request) = named(&["request"]) else {
                before.tell("ccopt_trace_receive", &[fortran, communicator?, source?]);
                return Some(());
            };
            let [is_persistent, receives] =
                [is_persistent, source.is_some()].map(|own| unit.int(own.into()));
            let arguments = [
                fortran,
                request,
                is_persistent,
                receives,
                communicator?,
                dest.or(source)?,
                count,
                datatype,
            ];
            after.tell("ccopt_trace_request", &arguments);
        }
        Effect::Unmodelled => {
            let gets = unit.int(call.name.ends_with("get").into());
            before.tell(
                "ccopt_trace_access",
                &[
                    fortran,
                    site,
                    named(&["win"])?,
                    named(&["target_rank"])?,
                    count,
                    datatype,
                    gets,
                ],
            );
        }
        Effect::Start | Effect::Wait | Effect::Completion => {
            let (count, requests) = (
                named(&["count", "incount"]).unwrap_or(one),
                named(&["request", "array_of_requests"])?,
            );
            match call.effect {
                Effect::Start => {
                    before.tell("ccopt_trace_starts", &[fortran, site, count, requests])
                }
                Effect::Wait => before.tell("ccopt_trace_waits", &[fortran, count, requests]),
                _ => {
                    let results = [&["flag"][..], &["outcount"], &["index", "array_of_indices"]]
                        .map(|own| named(own).unwrap_or(unit.null()));
                    before.tell("ccopt_trace_offers", &[fortran, count, requests]);
                    after.tell("ccopt_trace_ends", &[&[fortran][..], &results].concat());
                }
            }
        }
        Effect::Collective(kind) => {
            let has_counts = call
                .payload()
                .is_some_and(|own| call.parameters[own[0]].0 == Passing::Array);
            let form = match kind {
                Collective::Neighbours => 3,
                Collective::AllGather => has_counts.into(),
                _ => 2 * i64::from(has_counts),
            };
            let sends_as_root = match kind {
                Collective::Scatter => 1,
                Collective::Gather => 0,
                _ => -1,
            };
            // In place, an all-to-all sends as much as it receives.
            let chosen = |usual: Item, name| match named(&[name])
                .filter(|_| has_counts && kind == Collective::AllToAll)
            {
                Some(otherwise) => before.call(
                    unit.declare("ccopt_trace_unless_in_place"),
                    usual.shape(),
                    &[fortran, value(0, &before), usual, otherwise],
                ),
                None => usual,
            };
            let (count, datatype) = (chosen(count, "recvcounts"), chosen(datatype, "recvtype"));
            let (count, counts) = if has_counts {
                (zero, count)
            } else {
                (count, unit.null())
            };
            let (form, root) = (unit.int(form), named(&["root"]).unwrap_or(zero));
            let arguments = [
                fortran,
                site,
                form,
                communicator?,
                root,
                count,
                counts,
                datatype,
                unit.int(sends_as_root),
            ];
            before.tell("ccopt_trace_collective", &arguments);
        }
        Effect::Handle | Effect::Local | Effect::Abort => {}
    }
    Some(())
}
