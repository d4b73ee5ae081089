//! One rank's view of a mapping: the iterations that it owns, and where it keeps
//! its elements. The formulas are those of `ccopt.h`, which compiled code inlines.

use crate::mapping::{Dimension, Placement};
use crate::progression::{Progression, Wide, div_ceil, gcd, narrow};
use crate::{Interval, Mapping, Membership, Rank};

/// The values of a variable that a rank owns. Run `q` goes in steps of `step`
/// from `ceil((base + q * pitch) / divisor)` to
/// `floor((base + q * pitch + width - 1) / divisor)`, within the variable's range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Runs {
    pub runs: i64,
    pub base: i64,
    pub pitch: i64,
    pub width: i64,
    pub divisor: i64,
    pub step: i64,
}

impl Runs {
    fn single(base: Wide, width: Wide, step: Wide) -> Self {
        Self {
            runs: 1,
            base: narrow(base),
            pitch: 0,
            width: narrow(width),
            divisor: 1,
            step: narrow(step),
        }
    }
}

/// Room for other ranks' elements around a rank's own, in indices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Halo {
    pub below: i64,
    pub above: i64,
}

/// How the indices of one dimension are numbered in a rank's storage. With
/// `block` 0 an index is its own slot; otherwise the rank's blocks are packed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Slots {
    pub cell_stride: i64,
    pub cell_offset: i64,
    pub block: i64,
    pub processors: i64,
}

impl Slots {
    pub const IDENTITY: Self = Self {
        cell_stride: 1,
        cell_offset: 0,
        block: 0,
        processors: 1,
    };

    pub fn slot(self, index: i64) -> i64 {
        if self.block == 0 {
            return index;
        }
        let cell = self.cell_stride * index + self.cell_offset;
        let stride = self.cell_stride.abs();
        cell.div_euclid(self.block * self.processors) * ((self.block - 1) / stride + 1)
            + cell.rem_euclid(self.block) / stride
    }
}

/// One dimension of a rank's storage: its numbering, and the slots that it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    pub slots: Slots,
    pub held: Interval,
}

impl Layout {
    pub fn dense(held: Interval) -> Self {
        Self {
            slots: Slots::IDENTITY,
            held,
        }
    }

    /// Holds the indices from one of `ends` to the other that one coordinate owns.
    pub(crate) fn placed(placement: Placement, ends: Option<(Wide, Wide)>) -> Self {
        let slots = if placement.cyclic {
            Slots {
                cell_stride: narrow(placement.stride),
                cell_offset: narrow(placement.offset),
                block: narrow(placement.block),
                processors: placement.axis.processors.into(),
            }
        } else {
            Slots::IDENTITY
        };
        let slot = |index| slots.slot(narrow(index)).into();
        let held = ends.map_or(Interval::EMPTY, |(a, b)| {
            Interval::between(slot(a), slot(b))
        });
        Self { slots, held }
    }
}

impl Mapping {
    /// The values `v` of `range` for which `rank` owns index `stride * v + offset`
    /// of `dimension`, in the sense of [`Self::owns_index`].
    ///
    /// [`Runs`] cannot cut a block short, so under CYCLIC(k) with k > 1 the first
    /// and last run may go past the array's bounds if `range` does.
    pub fn owned_runs(
        &self,
        rank: Rank,
        dimension: usize,
        range: Interval,
        stride: i64,
        offset: i64,
    ) -> Runs {
        let Dimension { bounds, placement } = self.dimensions[dimension];
        let (all, stride, offset) = (Progression::from(range), stride.into(), offset.into());
        let Some(placement) = placement else {
            return Runs::single(all.first, all.count, 1);
        };
        let inside = all.clip(stride, offset, bounds.lower.into(), bounds.upper.into());
        let p = placement.compose(stride, offset);
        let coordinate = p.axis.coordinate(rank);
        let ends = p.owned_ends(coordinate, inside.first, inside.last());
        let Some((first, last)) = ends.filter(|_| rank < self.processors()) else {
            return Runs::single(all.first, 0, 1);
        };
        if !p.cyclic || p.stride == 0 || first == last {
            return Runs::single(first, last - first + 1, 1);
        }
        if p.block == 1 {
            return Runs::single(
                first,
                last - first + 1,
                p.cycle() / gcd(p.stride, p.cycle()),
            );
        }
        let round = |v| p.cell(v).div_euclid(p.cycle());
        let into_block = p.cell(first).rem_euclid(p.block);
        let lead = if p.stride > 0 {
            into_block
        } else {
            p.block - 1 - into_block
        };
        Runs {
            runs: narrow((round(last) - round(first)).abs() + 1),
            base: narrow(p.stride.abs() * first - lead),
            pitch: narrow(p.cycle()),
            width: narrow(p.block),
            divisor: narrow(p.stride.abs()),
            step: 1,
        }
    }

    /// The storage of `rank`, with one of `halos` for each dimension. A rank that
    /// owns no index still has the halo around its template cells. A dimension that is not
    /// distributed has no halo, so compiled code knows its length.
    pub fn layout(&self, rank: Rank, halos: &[Halo]) -> Vec<Layout> {
        let member = self.membership(rank) != Membership::Outside;
        let layout = |(d, halo): (&Dimension, &Halo)| {
            let (below, above) = (Wide::from(halo.below.max(0)), Wide::from(halo.above.max(0)));
            let (lower, upper) = (Wide::from(d.bounds.lower), Wide::from(d.bounds.upper));
            let (low, high) = (lower - below, upper + above);
            let dense = |low, high| Layout::dense(Interval::new(narrow(low), narrow(high)));
            match d.placement {
                Some(p) if p.cyclic => Layout::placed(
                    p,
                    p.owned_ends(p.axis.coordinate(rank), low, high)
                        .filter(|_| member),
                ),
                _ if !member => Layout::dense(Interval::EMPTY),
                None => dense(lower, upper),
                Some(p) => {
                    let (from, to) = p.cells(p.axis.coordinate(rank).into());
                    let (from, to) = match p.stride > 0 {
                        true => (from - p.offset, to - p.offset),
                        false => (p.offset - to, p.offset - from),
                    };
                    let (first, last) = (
                        div_ceil(from, p.stride.abs()),
                        to.div_euclid(p.stride.abs()),
                    );
                    dense(low.max(first - below), high.min(last + above))
                }
            }
        };
        self.dimensions.iter().zip(halos).map(layout).collect()
    }
}
