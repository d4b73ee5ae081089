//! Splits the values of one variable by who owns them.
//!
//! Two invariants carry the rest of the crate. Within a piece, every placement
//! has one owner and its slots are affine, so a piece is copied by strided loops.
//! And asking for one owner only drops pieces; it never moves their edges or
//! changes their order, so a sender and a receiver agree without talking.

use crate::Rank;
use crate::mapping::Placement;
use crate::progression::{Nest, Progression, Wide, gcd, lcm};

/// A placement of the positions of a progression, and the coordinate to keep, if only one.
#[derive(Clone, Copy)]
pub(crate) struct Cut {
    pub placement: Placement,
    pub wanted: Option<Rank>,
}

impl Cut {
    /// The positions after which the owners repeat.
    fn period(self) -> Wide {
        let p = self.placement;
        if p.cyclic || p.stride == 0 {
            p.cycle() / gcd(p.stride, p.cycle())
        } else {
            Wide::MAX
        }
    }

    fn run_length(self) -> Wide {
        self.placement
            .block
            .checked_div(self.placement.stride.abs())
            .unwrap_or(Wide::MAX)
    }
}

/// Gives `emit` each piece of `values`, with what the cuts that want no
/// particular coordinate add to the rank of its owner.
pub(crate) fn split(values: Progression, cuts: &mut [Cut], emit: &mut dyn FnMut(Rank, Nest)) {
    // With long runs outermost, the short ones repeat inside them.
    cuts.sort_by_key(|cut| std::cmp::Reverse(cut.run_length()));
    Splitter {
        values,
        folds: Vec::new(),
        emit,
    }
    .fold(values.positions(), cuts, 0);
}

struct Splitter<'a> {
    values: Progression,
    /// The repetitions that enclose the positions at hand, as shifts from 0.
    folds: Vec<Progression>,
    emit: &'a mut dyn FnMut(Rank, Nest),
}

impl Splitter<'_> {
    /// Lets the first period of `span` stand for all its whole periods.
    fn fold(&mut self, span: Progression, cuts: &[Cut], rank: Rank) {
        if cuts.is_empty() {
            let mut levels = self.folds.clone();
            levels.push(span.positions());
            levels.retain(|level| level.count > 1);
            return self.piece(span.first, &levels, rank);
        }
        let period = cuts.iter().map(|cut| cut.period()).fold(1, lcm);
        let periods = span.count / period;
        let mut rest = span;
        if periods > 1 {
            self.folds.push(Progression::new(0, period, periods));
            self.walk(Progression::new(span.first, 1, period), cuts, rank);
            self.folds.pop();
            rest = Progression::dense(span.first + period * periods, span.last());
        }
        self.walk(rest, cuts, rank);
    }

    /// Visits the blocks of the first cut, leaping over what no one wants.
    fn walk(&mut self, span: Progression, cuts: &[Cut], rank: Rank) {
        let Cut { placement, wanted } = cuts[0];
        let mut next = span.first;
        while next <= span.last() {
            let leap = |from, cut: &Cut| match cut.wanted {
                Some(coordinate) => cut.placement.next_owned(coordinate, from, span.last()),
                None => Some(from),
            };
            let Some(at) = cuts.iter().rev().try_fold(next, leap) else {
                return;
            };
            let run = placement.in_block(span, placement.block_of(at));
            let part = if wanted.is_some() {
                0
            } else {
                placement.owner(at) * placement.axis.weight
            };
            self.fold(run, &cuts[1..], rank + part);
            next = run.last() + 1;
        }
    }

    /// Emits `levels`, outermost first, unrolling the shortest until two are left.
    fn piece(&mut self, first: Wide, levels: &[Progression], rank: Rank) {
        let run = |level: Progression| self.values.select(level.map(1, first));
        let nest = match *levels {
            [] => run(Progression::dense(0, 0)).into(),
            [level] => run(level).into(),
            [outer, inner] => Nest {
                run: run(inner),
                repeats: outer.count,
                pitch: outer.step * self.values.step,
            },
            _ => {
                let mut others = levels.to_vec();
                let shortest = (0..others.len()).min_by_key(|&at| others[at].count);
                let unrolled = others.remove(shortest.unwrap_or_default());
                for position in 0..unrolled.count {
                    self.piece(first + unrolled.at(position), &others, rank);
                }
                return;
            }
        };
        (self.emit)(rank, nest);
    }
}
