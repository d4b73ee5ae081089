//! `--pipeline`: cuts a recurrence into tiles, so that a rank starts when the one before it has
//! finished its first.

use crate::analysis::mapping::Mapping;
use crate::analysis::poly::Poly;
use crate::analysis::section::Range;
use crate::ir::{Builder, Op, comm, fir, hpf};
use crate::passes::transfer::{self, Transfer};
use crate::remark::optimised;

/// The tiles for each rank that waits for another. A rank is then idle for an eighth of the time.
const TILES_A_RANK: i64 = 7;
/// Narrower tiles of a first dimension cost more in messages and cache lines than they gain.
const NARROWEST: i64 = 64;

pub(in crate::passes) fn run(function: Op) -> bool {
    let pipelines = function.all::<comm::Pipeline>();
    pipelines.filter_map(tile).count() > 0
}

fn tile(op: comm::Pipeline) -> Option<()> {
    let each = op.walk().find(|op| op.has(hpf::TILE))?;
    each.remove(hpf::TILE);
    let transfers = Transfer::all(*op);
    let variables: Option<Vec<_>> = transfers.iter().map(|t| t.scd.tile()).collect();
    let (variables, first) = (variables?, transfers.first()?);
    let [start, end, step] = each.loop_bounds().map(Poly::of);
    // The variable of a loop that counts down is its trips.
    let whole = match step.is(1) {
        true => Range::new(&start, &end),
        false => Range::new(0, &start - &end),
    };
    let axes = Mapping::of(first.scd.home())?.axes;
    let ranks = axes
        .iter()
        .fold(Poly::from(1), |ranks, axis| ranks * &axis.processors);
    let is_innermost = each.walk()[1..]
        .iter()
        .all(|op| !op.is(fir::DoLoop) && !op.is(hpf::For));
    let width = (whole.length().ceil_divide((ranks - 1) * TILES_A_RANK + 1))
        .maximum(if is_innermost { NARROWEST } else { 1 });

    let b = Builder::before(op);
    let last = (whole.length() - 1).floor_divide(&width);
    let (_, number, b) = b.do_loop(b.index(0), last.build(b), b.index(1));
    let from = &whole.lower + Poly::of(number) * &width;
    let tile = Range::new(&from, (&from + width - 1).minimum(&whole.upper));
    for (bound, end) in each.loop_uses().into_iter().zip([&tile.lower, &tile.upper]) {
        let end = if step.is(1) {
            end.clone()
        } else {
            &start - end
        };
        bound.set(end.build(b));
    }
    let narrow = |(transfer, variable): (&Transfer, i64)| {
        let mut ranges = transfer.ranges();
        let range = &mut ranges[variable as usize];
        *range = if *range == whole {
            tile.clone()
        } else {
            range.intersection(&tile)
        };
        let home = transfer.scd.home_subscripts().read();
        transfer.with(b, (transfer.scd.home(), &home), &ranges)
    };
    let narrowed: Vec<_> = transfers.iter().zip(variables).map(narrow).collect();
    let new = transfer::site(b, comm::Pipeline, &narrowed);
    op.body().move_to(new.region());
    op.erase();
    let message = format!(
        "the recurrence in '{}' passes from rank to rank in tiles",
        first.name()
    );
    optimised(new, "pipeline", &message);
    Some(())
}
