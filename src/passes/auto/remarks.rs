//! Tells the user the directives that were chosen, and why some loops run on every rank.

use super::arrays::Arrays;
use super::choice::{Mapping, Target};
use super::search::Search;
use crate::analysis::mapping::Format;
use crate::analysis::memory;
use crate::analysis::share::Share;
use crate::analysis::symbol::MAIN;
use crate::ir::{Location, Op, fir, hlfir, hpf};
use crate::passes::directives::NUMBER;
use crate::passes::import::families::components;
use crate::remark;
use indexmap::IndexSet;
use std::collections::{HashMap, HashSet};

fn list(items: impl Iterator<Item = String>) -> String {
    format!("({})", items.collect::<Vec<_>>().join(","))
}

fn formats<'a>(formats: impl IntoIterator<Item = &'a Format>) -> String {
    list(formats.into_iter().map(|format| match format {
        Format::Collapsed => "*".to_owned(),
        Format::Block | Format::BlockK => "BLOCK".to_owned(),
        Format::Cyclic => "CYCLIC".to_owned(),
    }))
}

pub(super) fn explain(module: Op, arrays: &Arrays, search: &Search) {
    let say = |location: Location, directive: String| {
        let message = format!("!HPF$ {directive}");
        remark::tell_at(module, location, remark::Kind::Mapping, &message);
    };
    let mut templates = IndexSet::new();
    for (&number, mapping) in &search.choice.mappings {
        let array = &arrays.all[number];
        let (name, location) = (array.name(), array.declares[0].location());
        let (target, along) = match mapping {
            Mapping::Distribute(own) => {
                say(location, format!("DISTRIBUTE {name}{}", formats(own)));
                continue;
            }
            Mapping::Align(Target::Array(target), along) => {
                (arrays.all[*target].name().to_owned(), along)
            }
            Mapping::Align(Target::Template(dimensions), along) => {
                let unique = array.declares[0].variable_name().unwrap_or_default();
                let bounds = list(
                    dimensions
                        .iter()
                        .map(|([lower, upper], _)| format!("{lower}:{upper}")),
                );
                let formats = formats(dimensions.iter().map(|dimension| &dimension.1));
                let key = (unique.strip_suffix(name), bounds.clone(), formats.clone());
                let (count, is_new) = templates.insert_full(key);
                let template = format!("cells{}", count + 1);
                if is_new {
                    say(
                        location,
                        format!("TEMPLATE, DISTRIBUTE{formats} :: {template}{bounds}"),
                    );
                }
                (template, along)
            }
        };
        let is_used = |dimension| along.iter().flatten().any(|own| own.0 == dimension);
        let source = (0..array.rank).map(|d| {
            if is_used(d) {
                format!("i{}", d + 1)
            } else {
                "*".into()
            }
        });
        let subscripts = along.iter().map(|along| match along {
            None => "*".to_owned(),
            Some((dimension, 0)) => format!("i{}", dimension + 1),
            Some((dimension, offset)) => format!("i{}{offset:+}", dimension + 1),
        });
        let (source, along) = (list(source), list(subscripts));
        say(
            location,
            format!("ALIGN {name}{source} WITH {target}{along}"),
        );
    }
    for remap in &search.choice.remaps {
        let array = &arrays.all[remap.array];
        say(
            array.declares[0].location(),
            format!("DYNAMIC {}", array.name()),
        );
        say(
            next_line(remap.before),
            format!("REDISTRIBUTE {}{}", array.name(), formats(&remap.formats)),
        );
    }
    let has_components = (search.choice.mappings.keys())
        .any(|&number| components::owner(arrays.all[number].declares[0]).is_some());
    for array in arrays.all.iter().filter(|array| array.directive.is_none()) {
        // An array of objects only leads to the arrays that are mapped.
        let is_holder =
            has_components && array.declares[0].result().ty().element().holds_addresses();
        if let Some(reason) = array.obstacle.as_ref().filter(|_| !is_holder) {
            let message = format!("'{}' is left on every rank, because {reason}", array.name());
            remark::tell(array.declares[0], remark::Kind::Unmapped, &message);
        }
    }
    if let Some((best, _)) = &search.best {
        on_replicated_loops(module, *best, &search.rejected);
    }
}

/// Says why the best mappings, which are those of `trial`, were dropped.
pub(super) fn on_nothing(module: Op, trial: Op) {
    let Some(share) = Share::of(trial) else {
        return;
    };
    let [work, memory] = [share.work, share.memory].map(|part| (100.0 * part).round());
    let mut message = format!(
        "{}, because the best mappings that were found distribute {work}% of the work and {memory}% of the memory",
        remark::NOTHING_MAPPED
    );
    let slow = Vec::from_iter(remark::all(trial).filter(|op| slowness(*op).is_some()));
    let is_in = |nest: Op, at: &&hpf::Remark| {
        nest.walk()
            .any(|op| op.location().label() == at.location().label())
    };
    let heaviest = share
        .serial
        .iter()
        .find_map(|&(nest, _)| slow.iter().find(|at| is_in(nest, at)));
    if let Some(&op) = heaviest.or(slow.iter().find(|op| op.kind() != remark::Kind::Serial)) {
        message += &format!(
            ", and at {} {}",
            op.location().label(),
            slowness(op).unwrap_or_default()
        );
    } else if share.work >= 0.5 && share.memory >= 0.5 {
        message += ", but their communication would cost too much of that gain";
    }
    remark::tell(
        module.lookup(MAIN).unwrap_or(module),
        remark::Kind::Unmapped,
        &message,
    );
}

/// The first statement that starts at or after an op, or else the end of its loop.
fn next_line(op: Op) -> Location {
    let line = |op: Op| op.location().source().map(|(_, line, _)| line);
    let before = op.previous().map(Op::walk).unwrap_or_default();
    let passed = before.filter_map(line).max();
    let mut later = std::iter::successors(Some(op), |op| op.next());
    match (later.find(|&op| line(op) > passed), op.location().source()) {
        (Some(next), _) => next.location(),
        (None, Some((file, ..))) => Location::at(&file, passed.unwrap_or_default() + 1),
        (None, None) => op.location(),
    }
}

/// The reason in a trial's remark on a slow loop, without the numbers in the names of arrays.
fn slowness(op: hpf::Remark) -> Option<String> {
    use remark::Kind::{Buffered, Fallback, Serial};
    let reason = op
        .reason()
        .filter(|_| matches!(op.kind(), Fallback | Serial | Buffered))?;
    let parts = reason.split(NUMBER);
    Some(
        parts
            .map(|part| part.trim_start_matches(|c: char| c.is_ascii_digit()))
            .collect(),
    )
}

/// Gives a reason for each loop over arrays of which none is mapped.
fn on_replicated_loops(module: Op, best: Op, rejected: &[Op]) {
    let who = if best.all::<hpf::Allocate>().is_empty() {
        "rank 0"
    } else {
        "every rank"
    };
    // The better trials come first.
    let mut reasons = HashMap::new();
    for (order, op) in rejected
        .iter()
        .flat_map(|&module| remark::all(module))
        .enumerate()
    {
        if let Some(reason) = slowness(op) {
            reasons
                .entry(op.location().label())
                .or_insert((order, reason));
        }
    }
    let (mut pending, mut seen) = (Vec::from_iter(best.lookup(MAIN)), HashSet::new());
    while let Some(op) = pending.pop() {
        let is_ours = |op: &Op| {
            memory::involves_ranks(*op)
                || memory::is_call(*op)
                    && op
                        .called()
                        .is_some_and(|f| !f.all::<hpf::Parallel>().is_empty())
        };
        let ops = op
            .cast::<fir::DoLoop>()
            .map_or_else(Default::default, |op| op.walk());
        // A time loop leaves the remarks to the loops of its procedures.
        let calls = ops.iter().any(|op| {
            op.called()
                .is_some_and(|f| !f.all::<fir::DoLoop>().is_empty())
        });
        let is_over =
            |pick: hpf::Pick| !calls || crate::analysis::trips::dimension_along(op, pick).is_some();
        if ops
            .iter()
            .filter(|op| op.is(hlfir::Designate))
            .filter_map(|op| op.cast())
            .any(is_over)
            && !ops.iter().any(is_ours)
        {
            let reason = ops
                .iter()
                .filter_map(|op| reasons.get(&op.location().label()))
                .min();
            let reason = reason.map_or(remark::NO_GAIN, |own| &own.1);
            let message = format!("{who} runs all of this loop, because {reason}");
            remark::tell_at(module, op.location(), remark::Kind::Serial, &message);
        } else if !op.is(hpf::Parallel) {
            pending.extend(op.called().filter(|&f| seen.insert(f)));
            pending.extend(op.blocks().flat_map(|block| block.ops()));
        }
    }
}
