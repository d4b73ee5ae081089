//! Sequences of numbers, stored as arithmetic progressions.
//!
//! A straight stretch of a path through a grid is one progression, of nodes and of links alike, so
//! a path takes room for its corners and not for its hops.

/// The numbers `first`, `first + step`…, in wrapping arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Run {
    first: u32,
    step: u32,
    count: u32,
}

/// Appends the runs of `numbers`. Equal sequences give equal runs.
pub(super) fn encode(numbers: impl Iterator<Item = u32>, runs: &mut Vec<Run>) {
    let mut run = Run {
        first: 0,
        step: 0,
        count: 0,
    };
    let mut last = 0;
    numbers.for_each(|number| {
        let step = number.wrapping_sub(last);
        if run.count == 1 || (run.count > 1 && run.step == step) {
            run.step = step;
            run.count += 1;
        } else {
            runs.extend((run.count > 0).then_some(run));
            run = Run {
                first: number,
                step: 0,
                count: 1,
            };
        }
        last = number;
    });
    runs.extend((run.count > 0).then_some(run));
}

pub(super) fn decode(runs: &[Run]) -> impl Iterator<Item = u32> + Clone {
    runs.iter().flat_map(|&Run { first, step, count }| {
        (0..count).map(move |i| first.wrapping_add(i.wrapping_mul(step)))
    })
}

pub(super) fn length(runs: &[Run]) -> u32 {
    runs.iter().map(|run| run.count).sum()
}
