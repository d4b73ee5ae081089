//! Bounds and ownership of an array or template.
//!
//! Alignments are composed as they are made, so each dimension is either
//! collapsed or one affine step away from the cells of a grid axis. Processors
//! are numbered first axis fastest.

use crate::progression::{Progression, Wide, first_hit};
use crate::{Interval, Rank};

/// Bounds stay within this, which leaves room for halos and whole cycles.
const LARGEST_INDEX: i64 = 1 << 60;

/// How DISTRIBUTE deals out one dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// `*`
    Collapsed,
    /// `BLOCK`
    Block,
    /// `BLOCK(k)`
    BlockOf(i64),
    /// `CYCLIC(k)`
    Cyclic(i64),
}

/// One dimension of a DISTRIBUTE. A collapsed one ignores `processors`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Distribution {
    pub bounds: Interval,
    pub format: Format,
    pub processors: i64,
}

/// One subscript of the target of an ALIGN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AlignSubscript {
    /// `stride * index + offset`, where `index` runs over the alignee's `dimension`.
    Affine {
        dimension: usize,
        stride: i64,
        offset: i64,
    },
    Constant(i64),
    /// `*`: a copy at every coordinate of the target's axis.
    Replicated,
}

/// Why a directive gives no mapping. Dimensions count from 0, and from 1 in the text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MappingError {
    #[error("BLOCK({block}) on {processors} processors is too small for the {extent} elements of dimension {}", dimension + 1)]
    BlockTooSmall {
        dimension: usize,
        block: i64,
        processors: i64,
        extent: u64,
    },
    #[error("the block size of dimension {} must be at least 1, but is {block}", dimension + 1)]
    BlockNotPositive { dimension: usize, block: i64 },
    #[error("dimension {} needs at least 1 processor, but has {processors}", dimension + 1)]
    NoProcessors { dimension: usize, processors: i64 },
    #[error("the arrangement has {processors} processors, but there are only {ranks} ranks")]
    TooManyProcessors { processors: u64, ranks: Rank },

    #[error("the alignment has stride 0 in dimension {} of its target", dimension + 1)]
    ZeroStride { dimension: usize },
    #[error("the alignment has {subscripts} subscripts, but its target has rank {rank}")]
    RankMismatch { subscripts: usize, rank: usize },
    #[error("the alignment names dimension {} of an array of rank {rank}", dimension + 1)]
    NoSuchDimension { dimension: usize, rank: usize },
    #[error("the alignment uses dimension {} twice", dimension + 1)]
    RepeatedDimension { dimension: usize },
    #[error("{value} in dimension {} is past the limit of 2^60", dimension + 1)]
    TooLarge { dimension: usize, value: i128 },
}

/// What a rank is to a mapping, apart from the indices that it owns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Membership {
    /// Outside the grid, or off an axis that a constant alignment fixes.
    Outside = 0,
    Replica = 1,
    /// At coordinate 0 of every replicated axis.
    First = 2,
}

/// An axis of the processor grid. One step along it is `weight` ranks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Axis {
    pub processors: Rank,
    pub weight: Rank,
}

impl Axis {
    pub fn coordinate(self, rank: Rank) -> Rank {
        rank / self.weight % self.processors
    }
}

/// Index `i` lies on cell `stride * i + offset`, and cells from 0 are dealt to
/// the axis in blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Placement {
    pub axis: Axis,
    pub stride: Wide,
    pub offset: Wide,
    pub block: Wide,
    pub cyclic: bool,
    /// Whether cells lie outside the one round of blocks that BLOCK deals out. The first and the last processor have them.
    pub overhangs: bool,
}

impl Placement {
    /// The placement of `v`, where the index is `stride * v + offset`.
    pub fn compose(self, stride: Wide, offset: Wide) -> Self {
        Self {
            stride: self.stride * stride,
            offset: self.cell(offset),
            ..self
        }
    }

    pub fn cell(self, index: Wide) -> Wide {
        self.stride * index + self.offset
    }

    /// The cells in one round of blocks.
    pub fn cycle(self) -> Wide {
        self.block * Wide::from(self.axis.processors)
    }

    /// The number of the block that holds an index.
    pub fn block_of(self, index: Wide) -> Wide {
        let block = self.cell(index).div_euclid(self.block);
        match self.overhangs {
            true => block.clamp(0, Wide::from(self.axis.processors) - 1),
            false => block,
        }
    }

    pub fn owner(self, index: Wide) -> Rank {
        self.block_of(index).rem_euclid(self.axis.processors.into()) as Rank
    }

    /// The first and the last cell of the `number`-th block.
    pub fn cells(self, number: Wide) -> (Wide, Wide) {
        const BEYOND: Wide = 1 << 124;
        let is_end = |end: Wide| self.overhangs && number == end;
        let low = number * self.block;
        (
            if is_end(0) { -BEYOND } else { low },
            if is_end(Wide::from(self.axis.processors) - 1) {
                BEYOND
            } else {
                low + self.block - 1
            },
        )
    }

    /// The members of `indices` in the `number`-th block.
    pub fn in_block(self, indices: Progression, number: Wide) -> Progression {
        let (low, high) = self.cells(number);
        indices.clip(self.stride, self.offset, low, high)
    }

    /// The first index from `from` to `to` that `coordinate` owns.
    pub fn next_owned(self, coordinate: Rank, from: Wide, to: Wide) -> Option<Wide> {
        if self.cyclic {
            let start = self.cell(from) - Wide::from(coordinate) * self.block;
            let next = from + first_hit(self.stride, start, self.cycle(), self.block)?;
            (next <= to).then_some(next)
        } else {
            let owned = self.in_block(Progression::dense(from, to), coordinate.into());
            (!owned.is_empty()).then_some(owned.first)
        }
    }

    /// The first and last index from `from` to `to` that `coordinate` owns.
    pub fn owned_ends(self, coordinate: Rank, from: Wide, to: Wide) -> Option<(Wide, Wide)> {
        let first = self.next_owned(coordinate, from, to)?;
        Some((
            first,
            -self.compose(-1, 0).next_owned(coordinate, -to, -from)?,
        ))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Dimension {
    pub bounds: Interval,
    pub placement: Option<Placement>,
}

/// Bounds and ownership of an array or template.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Mapping {
    pub(crate) dimensions: Vec<Dimension>,
    /// Axes on which one coordinate holds the whole array.
    fixed: Vec<(Axis, Rank)>,
    replicated: Vec<Axis>,
    processors: Rank,
}

impl Mapping {
    /// Distributes over the first of `ranks`. With no distributed dimension,
    /// every rank owns everything.
    pub fn distribute(dimensions: &[Distribution], ranks: Rank) -> Result<Self, MappingError> {
        let mut processors = 1u64;
        for (dimension, d) in dimensions.iter().enumerate() {
            check_bounds(dimension, d.bounds)?;
            if d.format != Format::Collapsed {
                if d.processors < 1 {
                    return Err(MappingError::NoProcessors {
                        dimension,
                        processors: d.processors,
                    });
                }
                processors = processors.saturating_mul(d.processors as u64);
            }
        }
        if processors > ranks.into() {
            return Err(MappingError::TooManyProcessors { processors, ranks });
        }
        let mut mapping = Self::on_rank_zero();
        for (dimension, d) in dimensions.iter().enumerate() {
            let placement = block_size(dimension, d)?.map(|block| {
                let axis = Axis {
                    processors: d.processors as Rank,
                    weight: mapping.processors,
                };
                mapping.processors *= axis.processors;
                Placement {
                    axis,
                    stride: 1,
                    offset: -Wide::from(d.bounds.lower),
                    block: block.into(),
                    cyclic: matches!(d.format, Format::Cyclic(_)),
                    overhangs: false,
                }
            });
            mapping.dimensions.push(Dimension {
                bounds: d.bounds,
                placement,
            });
        }
        if mapping.dimensions.iter().all(|d| d.placement.is_none()) {
            mapping.replicated.push(Axis {
                processors: ranks,
                weight: 1,
            });
            mapping.processors = ranks;
        }
        Ok(mapping)
    }

    /// Aligns an array of these `bounds`, with one subscript for each dimension of `target`.
    pub fn align(
        target: &Self,
        bounds: &[Interval],
        subscripts: &[AlignSubscript],
    ) -> Result<Self, MappingError> {
        if subscripts.len() != target.rank() {
            return Err(MappingError::RankMismatch {
                subscripts: subscripts.len(),
                rank: target.rank(),
            });
        }
        let mut mapping = target.clone();
        mapping.dimensions.clear();
        for (dimension, &bounds) in bounds.iter().enumerate() {
            check_bounds(dimension, bounds)?;
            mapping.dimensions.push(Dimension {
                bounds,
                placement: None,
            });
        }
        // An array of no elements lies within any template.
        let empty = bounds.iter().any(|b| b.is_empty());
        let mut used = vec![false; bounds.len()];
        for (at, (subscript, onto)) in subscripts.iter().zip(&target.dimensions).enumerate() {
            let reaching = |reached: Interval| {
                let is_past =
                    |p: Placement, end: i64| !(0..p.cycle()).contains(&p.cell(end.into()));
                (onto.placement).map(|p| Placement {
                    overhangs: !empty
                        && !p.cyclic
                        && (is_past(p, reached.lower) || is_past(p, reached.upper)),
                    ..p
                })
            };
            match *subscript {
                AlignSubscript::Replicated => {
                    mapping.replicated.extend(onto.placement.map(|p| p.axis))
                }
                AlignSubscript::Constant(index) => {
                    let placement = reaching(Interval::new(index, index));
                    mapping
                        .fixed
                        .extend(placement.map(|p| (p.axis, p.owner(index.into()))));
                }
                AlignSubscript::Affine {
                    dimension,
                    stride,
                    offset,
                } => {
                    let Some(own) = bounds.get(dimension) else {
                        return Err(MappingError::NoSuchDimension {
                            dimension,
                            rank: bounds.len(),
                        });
                    };
                    if std::mem::replace(&mut used[dimension], true) {
                        return Err(MappingError::RepeatedDimension { dimension });
                    }
                    if stride == 0 {
                        return Err(MappingError::ZeroStride { dimension: at });
                    }
                    let (stride, offset) = (Wide::from(stride), Wide::from(offset));
                    let reach = |index: i64| stride * Wide::from(index) + offset;
                    let placement = reaching(Interval::between(reach(own.lower), reach(own.upper)));
                    let placement = placement.map(|p| p.compose(stride, offset));
                    if let Some(placement) = placement {
                        check_size(dimension, placement.stride)?;
                        check_size(dimension, placement.offset)?;
                    }
                    mapping.dimensions[dimension].placement = placement;
                }
            }
        }
        Ok(mapping)
    }

    /// A scalar that rank 0 alone holds.
    pub fn on_rank_zero() -> Self {
        Self {
            dimensions: Vec::new(),
            fixed: Vec::new(),
            replicated: Vec::new(),
            processors: 1,
        }
    }

    /// The number of dimensions.
    pub fn rank(&self) -> usize {
        self.dimensions.len()
    }

    pub fn bounds(&self, dimension: usize) -> Interval {
        self.dimensions[dimension].bounds
    }

    pub fn is_distributed(&self, dimension: usize) -> bool {
        self.dimensions[dimension].placement.is_some()
    }

    /// The index on the first cell, and the cells in a block, of a dimension that is distributed with a
    /// stride of 1.
    pub fn blocks(&self, dimension: usize) -> Option<(i64, i64)> {
        let placement = self.dimensions[dimension]
            .placement
            .filter(|p| p.stride == 1)?;
        Some((-placement.offset as i64, placement.block as i64))
    }

    /// The size of the grid, which lies on the first ranks.
    pub fn processors(&self) -> Rank {
        self.processors
    }

    /// The number of ranks that own each element.
    pub fn copies(&self) -> Rank {
        self.replicated.iter().map(|axis| axis.processors).product()
    }

    pub fn membership(&self, rank: Rank) -> Membership {
        let off = |&(axis, at): &(Axis, Rank)| axis.coordinate(rank) != at;
        if rank >= self.processors || self.fixed.iter().any(off) {
            Membership::Outside
        } else if self.replica_of(rank) == 0 {
            Membership::First
        } else {
            Membership::Replica
        }
    }

    /// Whether the coordinate of `rank` owns `index`. Every rank owns all of a
    /// collapsed dimension; a rank outside the grid has no coordinate.
    pub fn owns_index(&self, rank: Rank, dimension: usize, index: i64) -> bool {
        let Dimension { bounds, placement } = self.dimensions[dimension];
        placement.is_none_or(|p| {
            rank < self.processors
                && bounds.contains(index)
                && p.owner(index.into()) == p.axis.coordinate(rank)
        })
    }

    /// The lowest rank that owns the element, or `None` if it is out of bounds.
    pub fn first_owner(&self, indices: &[i64]) -> Option<Rank> {
        let mut rank = self.fixed_part();
        for (d, &index) in self.dimensions.iter().zip(indices) {
            if !d.bounds.contains(index) {
                return None;
            }
            rank += d
                .placement
                .map_or(0, |p| p.owner(index.into()) * p.axis.weight);
        }
        Some(rank)
    }

    /// How far the first dimension goes on from `index` with the same owners, and with each element
    /// after the last in their storage.
    pub fn stretch_end(&self, index: i64) -> i64 {
        let Dimension { bounds, placement } = self.dimensions[0];
        match placement {
            None => bounds.upper,
            Some(p) if p.cyclic && p.stride < 0 => index,
            Some(p) => {
                let rest = Progression::dense(index.into(), bounds.upper.into());
                p.in_block(rest, p.block_of(index.into())).last() as i64
            }
        }
    }

    /// Whether `rank` owns the element.
    pub fn owns(&self, rank: Rank, indices: &[i64]) -> bool {
        rank < self.processors && self.first_owner(indices) == Some(rank - self.replica_of(rank))
    }

    /// Every rank that owns the element, in increasing order.
    pub fn owners(&self, indices: &[i64]) -> Vec<Rank> {
        let Some(first) = self.first_owner(indices) else {
            return Vec::new();
        };
        self.replicas()
            .into_iter()
            .map(|replica| first + replica)
            .collect()
    }

    /// What the fixed axes add to the rank of every owner.
    pub(crate) fn fixed_part(&self) -> Rank {
        self.fixed.iter().map(|(axis, at)| axis.weight * at).sum()
    }

    /// What the replicated axes add to `rank`. Ranks past the grid wrap around it.
    pub(crate) fn replica_of(&self, rank: Rank) -> Rank {
        self.replicated
            .iter()
            .map(|axis| axis.weight * axis.coordinate(rank))
            .sum()
    }

    /// Every value of [`Self::replica_of`], in increasing order.
    pub(crate) fn replicas(&self) -> Vec<Rank> {
        let mut replicas = vec![0];
        for axis in &self.replicated {
            replicas = (0..axis.processors)
                .flat_map(|at| {
                    replicas
                        .iter()
                        .map(move |replica| replica + at * axis.weight)
                })
                .collect();
        }
        replicas.sort_unstable();
        replicas
    }
}

fn check_size(dimension: usize, value: Wide) -> Result<(), MappingError> {
    if value.abs() > LARGEST_INDEX.into() {
        return Err(MappingError::TooLarge { dimension, value });
    }
    Ok(())
}

fn check_bounds(dimension: usize, bounds: Interval) -> Result<(), MappingError> {
    check_size(dimension, bounds.lower.into())?;
    check_size(dimension, bounds.upper.into())
}

/// The cells in a block, or `None` for a collapsed dimension.
fn block_size(dimension: usize, d: &Distribution) -> Result<Option<i64>, MappingError> {
    let (extent, processors) = (d.bounds.len(), d.processors);
    let least = || extent.div_ceil(processors as u64).max(1) as i64;
    match d.format {
        Format::Collapsed => Ok(None),
        Format::Block => Ok(Some(least())),
        Format::BlockOf(block) | Format::Cyclic(block) if block < 1 => {
            Err(MappingError::BlockNotPositive { dimension, block })
        }
        Format::BlockOf(block) if block < least() => Err(MappingError::BlockTooSmall {
            dimension,
            block,
            processors,
            extent,
        }),
        Format::BlockOf(block) | Format::Cyclic(block) => {
            check_size(dimension, Wide::from(block) * Wide::from(processors))?;
            Ok(Some(block))
        }
    }
}
