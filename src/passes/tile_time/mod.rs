//! `--tile-time`: runs several steps of a time loop on one tile of the grid while it is in the cache.
//!
//! The steps form *batches*. Before a batch, ranks exchange halos that are deep enough for all of it,
//! and each then computes the part of its neighbours' points that its later steps will read. Within a
//! rank, each step lags behind the one before it, as in Wonnacott, *Achieving Scalable Locality with
//! Time Skewing*.

mod batches;
mod directions;
mod halos;
mod lags;
mod plan;
mod preparation;
mod step;

use super::sharing::Sharing;
use super::{Options, cache, simplify};
use crate::analysis::memory::Memory;
use crate::analysis::program;
use crate::analysis::section::Range;
use crate::analysis::trips;
use crate::analysis::usage::Usage;
use crate::ir::{Builder, Compare, Op, Result, Value, fir, hpf};
use crate::remark::optimised;
use plan::{Machine, Plan};
use step::Step;

pub(super) fn run(module: Op, options: Options) -> Result<()> {
    let is_candidate = |op: &fir::DoLoop| {
        op.enclosing::<hpf::Parallel>().is_none()
            && !op.location().is_unlikely()
            && !op.has(hpf::PANELS)
            && op.all::<hpf::Parallel>().any(|own| is_sweep(own, **op))
    };
    let loops = module.all::<fir::DoLoop>().only(is_candidate);
    if loops.is_empty() {
        return Ok(());
    }
    let machine = Machine::new(
        cache(module, options)?,
        &program::network(module)?,
        Sharing::of(module, options)?,
    );
    let mut tiled: Option<Op> = None;
    for each in loops {
        if !each.is_erased()
            && tiled.is_none_or(|outer| outer.is_erased() || !outer.contains(each))
            && plan::may_gain(&machine, each)
            && preparation::may_suit(&Memory::default(), each)
            && tile(&machine, each)
        {
            tiled = Some(*each);
        }
    }
    Ok(())
}

/// Whether a region goes over the same large grid in each step.
fn is_sweep(region: hpf::Parallel, steps: Op) -> bool {
    let follows = |range: &Range| {
        [&range.lower, &range.upper]
            .iter()
            .flat_map(|own| own.values())
            .any(|own| depends_on_index(own, steps))
    };
    !trips::has_few_points(region) && !region.ranges().read().iter().any(follows)
}

/// Whether a value is the loop's index, or is loaded from an array in the loop.
fn depends_on_index(value: Value, steps: Op) -> bool {
    let is_element = |load: fir::Load| {
        load.memref()
            .def_as::<hpf::Pick>()
            .is_some_and(|op| op.indices().iter().any(|own| own.constant().is_none()))
    };
    value == steps.loop_index()
        || value.is_defined_in(steps) && value.def_as().is_some_and(is_element)
}

fn tile(machine: &Machine, original: fir::DoLoop) -> bool {
    let b = Builder::before(original);
    let (choice, tiled, plain) = b.branch(b.boolean(true), &[]);
    let (each, function) = (tiled.copy(original), original.function());
    let found = preparation::prepare(&Usage::default(), each, *original)
        .and_then(|swaps| Step::of(&Usage::default(), each, swaps))
        .and_then(|step| Some((Plan::of(machine, &step)?, step)));
    let Some((plan, step)) = found else {
        choice.erase();
        function.into_iter().for_each(simplify::sweep);
        return false;
    };
    let message = format!("{} steps at a time run on each tile", plan.depth);
    optimised(original, "tile-time", &message);
    batches::build(&step, &plan);
    if plan.room.constant().is_some() {
        Builder::before(choice).take_body(choice.body());
        choice.erase();
        original.erase();
    } else {
        let b = Builder::before(choice);
        let suits = b.compare(Compare::Ge, plan.room.build(b), b.index(0));
        choice.to::<fir::If>().condition_use().set(suits);
        plain.take(original);
    }
    function.into_iter().for_each(simplify::sweep);
    true
}
