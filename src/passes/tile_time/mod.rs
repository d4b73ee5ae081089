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

use super::{Options, option, simplify};
use crate::analysis::memory::Memory;
use crate::analysis::program;
use crate::analysis::usage::Usage;
use crate::ir::{Builder, Compare, Op, Result, fir, hpf};
use crate::remark::optimised;
use plan::{Machine, Plan};
use step::Step;

/// The bytes of cache that one rank is taken to have.
const USUAL_CACHE: i64 = 2 << 20;

pub(super) fn run(module: Op, options: Options) -> Result<()> {
    let is_candidate = |op: &fir::DoLoop| {
        op.enclosing::<hpf::Parallel>().is_none()
            && !op.location().is_unlikely()
            && !op.has(hpf::PANELS)
            && !op.all::<hpf::Parallel>().is_empty()
    };
    let loops = module.all::<fir::DoLoop>().only(is_candidate);
    if loops.is_empty() || option(options, "comm") == Some("dsm") {
        return Ok(());
    }
    let cache = option(options, "cache").map_or(Ok(USUAL_CACHE), str::parse);
    let cache = cache.ok().filter(|&bytes| bytes > 0);
    let cache = cache.ok_or_else(|| module.error("`cache` must be a positive number of bytes"))?;
    let machine = Machine::new(cache, &program::network(module)?);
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
