//! `--block-sweeps`: runs a wide stencil through a few rows of each plane at a time, so that the planes
//! that it reads stay in the cache.

use super::is_loop;
use crate::analysis::independence::{index, reorders_freely};
use crate::analysis::mapping::Mapping;
use crate::analysis::memory::Memory;
use crate::analysis::poly::{Atom, Poly};
use crate::ir::{Builder, Op, Result, comm, hpf};
use crate::passes::{Options, cache};
use crate::remark::optimised;
use indexmap::IndexSet;

/// With fewer planes of one array in use, a sweep finds enough of them in a cache.
const FEWEST_PLANES: i64 = 5;
const FEWEST_ROWS: i64 = 16;

pub(in crate::passes) fn run(module: Op, options: Options) -> Result<()> {
    let (memory, cache) = (Memory::default(), cache(module, options)?);
    let is_free =
        |op: &hpf::Parallel| !op.has(hpf::BOUNDED) && op.enclosing::<comm::Site>().is_none();
    for region in module.all::<hpf::Parallel>().filter(is_free) {
        block(&memory, cache, region);
    }
    Ok(())
}

fn block(memory: &Memory, cache: i64, region: hpf::Parallel) -> Option<()> {
    let elements = region
        .all::<hpf::Element>()
        .only(|op| op.indices().len() >= 3);
    let around = elements
        .first()?
        .ancestors()
        .take_while(|&op| op != *region);
    let [.., rows, planes] = Vec::from_iter(around)[..] else {
        return None;
    };
    (is_loop(rows) && is_loop(planes)).then_some(())?;
    let follows = |op: hpf::Element, dimension, each: Op| {
        index(*op, dimension).uses(&Atom::Value(each.loop_index()))
    };
    let plane = |&op: &hpf::Element| {
        (follows(op, 1, rows) && follows(op, 2, planes)).then(|| (op.array(), index(*op, 2)))
    };
    let used: IndexSet<_> = elements.iter().map(plane).collect::<Option<_>>()?;
    let count = |array| used.iter().filter(|own| own.0 == array).count() as i64;
    let widest = used
        .iter()
        .map(|own| own.0)
        .max_by_key(|&array| count(array))?;
    let (layout, bytes) = (
        Mapping::of_array(widest)?,
        widest.ty().as_mapped()?.1.bytes(region.module())?,
    );
    let ranks = layout
        .axis_of(0)
        .map_or(1.into(), |axis| axis.processors.clone());
    let row = layout.bounds[0].length().ceil_divide(ranks).maximum(1) * (bytes * used.len() as i64);
    // Half the cache is left to the rows beside the block, and to what is written.
    let width = Poly::from(cache / 2).floor_divide(row).maximum(FEWEST_ROWS);
    let [first, last, step] = rows.loop_bounds().map(Poly::of);
    let is_fit = count(widest) >= FEWEST_PLANES
        && step.is(1)
        && !layout.is_spread(1)
        && [&first, &last, &width]
            .iter()
            .all(|own| own.is_invariant_in(*region))
        && (&last - &first - &width)
            .constant()
            .is_none_or(|more| more > 0)
        && [rows, planes]
            .iter()
            .all(|&each| reorders_freely(memory, *region, each));
    is_fit.then_some(())?;

    let b = Builder::before(planes);
    let (_, start, inside) = b.do_loop(first.build(b), last.build(b), width.build(b));
    let [lower, upper, _] = rows.loop_uses();
    lower.set(start);
    upper.set((Poly::of(start) + width - 1).minimum(last).build(inside));
    inside.take(planes);
    optimised(
        rows,
        "block-sweeps",
        "a few rows at a time go through all planes",
    );
    Some(())
}
