//! Who owns an element, in terms of the program's values.
//!
//! This is the symbolic twin of the index algebra: it answers whether two elements have the same
//! owners when bounds or subscripts are not constants.

use super::poly::{Atom, Poly};
use super::section::Range;
use crate::ir::{Is, Type, Value, hpf};
use ccopt_runtime::abi::format;

/// A longer shift goes through a buffer, whose size does not grow with the distance.
pub(crate) const WIDEST_HALO: i64 = 8;

/// The ranks of a module with `hpf.any_ranks`, which learns their number at start-up.
pub(crate) const ANY_RANKS: u32 = 0;

/// The extents of the squarest grid over all ranks.
pub(crate) fn default_grid(ranks: u32, axes: usize) -> Vec<Poly> {
    if ranks == ANY_RANKS {
        return (0..axes)
            .map(|axis| Atom::Extent { axis, axes }.into())
            .collect();
    }
    let extents = ccopt_mapping::default_grid(ranks, axes).into_iter();
    extents.map(|extent| i64::from(extent).into()).collect()
}

/// The formats of `hpf.distribute`, which has the numbers of the runtime's ABI.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i64)]
pub(crate) enum Format {
    Collapsed = format::COLLAPSED,
    Block = format::BLOCK,
    BlockK = format::BLOCK_K,
    Cyclic = format::CYCLIC,
}

/// One axis of a processor grid, and how template cells are dealt out along it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Axis {
    pub processors: Poly,
    /// The number of consecutive cells that one processor has.
    pub block: Poly,
    pub cyclic: bool,
    /// The cell, from 0, of the element `(d0, d1, …)`. `None` if it is replicated along the axis.
    pub cell: Option<Poly>,
}

/// The result of an `hpf.distribute` or `hpf.align`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Mapping {
    pub name: &'static str,
    pub bounds: Vec<Range>,
    /// The axes of the grid, first fastest. With none, every rank owns everything.
    pub axes: Vec<Axis>,
    /// If so, only the runtime knows the grid. Each dimension then has an axis that is like no other.
    pub is_opaque: bool,
}

impl Mapping {
    /// That of a mapped array.
    pub(crate) fn of_array(array: Value) -> Option<Self> {
        Self::of(mapping_of(array)?)
    }

    /// `None` if the mapping is not defined in sight.
    pub(crate) fn of(value: Value) -> Option<Self> {
        let op = value.def_as::<hpf::Placement>()?;
        let bounds = op.bounds().read();
        let axes = match op.view() {
            Is::HpfDistribute(op) => distributed_axes(op, &bounds)?,
            Is::HpfAlign(op) => aligned_axes(op)?,
            _ => {
                let unknown = Poly::from(Atom::Value(value));
                let cell = |dimension| Some(Poly::variable(dimension));
                let axis = |dimension| Axis {
                    processors: unknown.clone(),
                    block: unknown.clone(),
                    cyclic: true,
                    cell: cell(dimension),
                };
                (0..bounds.len()).map(axis).collect()
            }
        };
        let is_unknown = |axis: &Axis| {
            axis.processors
                .values()
                .iter()
                .any(|value| value.ty() == Type::mapping())
        };
        let (name, is_opaque) = (op.name(), axes.iter().any(is_unknown));
        Some(Self {
            name,
            bounds,
            axes,
            is_opaque,
        })
    }

    /// The axis along which a dimension is distributed.
    pub(crate) fn axis_of(&self, dimension: usize) -> Option<&Axis> {
        let index = Atom::Variable(dimension);
        let follows = |axis: &&Axis| axis.cell.as_ref().is_some_and(|cell| cell.uses(&index));
        self.axes.iter().find(follows)
    }

    /// Whether elements that differ in this dimension may have different owners.
    pub(crate) fn is_spread(&self, dimension: usize) -> bool {
        self.axis_of(dimension)
            .is_some_and(|axis| !axis.processors.is(1))
    }

    /// Whether two mappings have the same bounds, and give each element the same owners.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        (&self.bounds, &self.axes) == (&other.bounds, &other.axes)
    }

    /// The owners of an element: the axes with more than one processor, with its cells.
    pub(crate) fn owners(&self, subscripts: &[Poly]) -> Owners {
        let placed = |axis: &Axis| Axis {
            cell: axis.cell.as_ref().map(|cell| at(cell, subscripts)),
            ..axis.clone()
        };
        let spread = self.axes.iter().filter(|axis| !axis.processors.is(1));
        Owners {
            everyone: self.axes.is_empty(),
            axes: spread.map(placed).collect(),
        }
    }
}

/// The set of ranks that own an element.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Owners {
    pub everyone: bool,
    pub axes: Vec<Axis>,
}

impl Owners {
    pub(crate) fn is_everyone(&self, ranks: i64) -> bool {
        self.everyone || self.spans(ranks) && self.axes.iter().all(|axis| axis.cell.is_none())
    }

    /// Whether the grid has all the ranks.
    pub(crate) fn spans(&self, ranks: i64) -> bool {
        let extents = || self.axes.iter().map(|axis| &axis.processors);
        match ranks == i64::from(ANY_RANKS) {
            true => {
                !self.axes.is_empty() && extents().eq(&default_grid(ANY_RANKS, self.axes.len()))
            }
            false => extents().map(Poly::constant).product::<Option<i64>>() == Some(ranks),
        }
    }

    /// Whether these are one rank, whatever the variables are.
    pub(crate) fn is_one_rank(&self) -> bool {
        let is_fixed = |axis: &Axis| axis.cell.as_ref().is_some_and(|c| c.variables().is_empty());
        !self.everyone && self.axes.iter().all(is_fixed)
    }

    /// The number of ranks, if these are simply the first so many.
    fn replicas(&self) -> Option<i64> {
        let count = |axis: &Axis| axis.processors.constant().filter(|_| axis.cell.is_none());
        self.axes.iter().map(count).product()
    }

    /// Whether each of the `other` ranks is one of these.
    pub(crate) fn covers(&self, other: &Self, ranks: i64) -> bool {
        let extents = other.axes.iter().map(|axis| axis.processors.constant());
        let size: Option<i64> = extents.product();
        let is_among = size.is_some() && !other.everyone && self.replicas() >= size;
        let is_beside = |shifts: Vec<Poly>| shifts.iter().all(|shift| shift.is(0));
        self.is_everyone(ranks) || is_among || self.shifts_from(other).is_some_and(is_beside)
    }

    /// By how many cells these lie from the `other` owners along each axis, if both are dealt out
    /// alike.
    pub(crate) fn shifts_from(&self, other: &Self) -> Option<Vec<Poly>> {
        if self.everyone || other.everyone || self.axes.len() != other.axes.len() {
            return None;
        }
        let shift = |(own, other): (&Axis, &Axis)| {
            (own.processors == other.processors).then_some(())?;
            let Some(cell) = &own.cell else {
                return Some(0.into());
            };
            if own.coordinate().is_some() && own.coordinate() == other.coordinate() {
                return Some(0.into());
            }
            let shift = cell - other.cell.as_ref()?;
            let is_alike = (&own.block, own.cyclic) == (&other.block, other.cyclic);
            (is_alike && (!own.cyclic || shift.is(0))).then_some(shift)
        };
        self.axes.iter().zip(&other.axes).map(shift).collect()
    }
}

impl Axis {
    /// The processor that has the cell, if that is a constant.
    fn coordinate(&self) -> Option<i64> {
        let block = self.cell.as_ref()?.floor_divide(&self.block);
        if self.cyclic {
            block.modulo(&self.processors)
        } else {
            block
        }
        .constant()
    }
}

/// `poly`, with each variable replaced by its subscript.
pub(crate) fn at(poly: &Poly, subscripts: &[Poly]) -> Poly {
    poly.rewrite(&|atom| match atom {
        Atom::Variable(dimension) => subscripts.get(*dimension).cloned(),
        _ => None,
    })
}

/// The `formats` of a distribution.
pub(crate) fn formats(codes: Vec<i64>) -> Vec<Format> {
    use Format::*;
    let named = |code| {
        [Collapsed, Block, BlockK, Cyclic]
            .into_iter()
            .find(|&own| own as i64 == code)
    };
    codes.into_iter().filter_map(named).collect()
}

fn distributed_axes(op: hpf::Distribute, bounds: &[Range]) -> Option<Vec<Axis>> {
    let grid = op.processors().def_as::<hpf::Processors>()?;
    let mut extents = grid.extents().read().into_iter();
    let sizes = op.sizes().read();
    let mut axes = Vec::new();
    for (dimension, format) in formats(op.formats()).into_iter().enumerate() {
        if format == Format::Collapsed {
            continue;
        }
        let processors = extents.next()?;
        let block = match format {
            Format::Block => bounds[dimension]
                .length()
                .unclamped()
                .ceil_divide(&processors)
                .maximum(1),
            _ => sizes[dimension].clone(),
        };
        axes.push(Axis {
            processors,
            block,
            cyclic: format == Format::Cyclic,
            cell: Some(Poly::variable(dimension) - &bounds[dimension].lower),
        });
    }
    Some(axes)
}

fn aligned_axes(op: hpf::Align) -> Option<Vec<Axis>> {
    let subscripts = op.subscripts().read();
    let replicated = op.replicated();
    let mut axes = Mapping::of(op.target())?.axes;
    for axis in &mut axes {
        let is_kept = |cell: &Poly| {
            (cell.variables().iter()).all(|&dimension| !replicated.contains(&(dimension as i64)))
        };
        let kept = axis.cell.take().filter(is_kept);
        axis.cell = kept.map(|cell| at(&cell, &subscripts));
    }
    Some(axes)
}

/// The mapping of an array that is allocated, viewed or summarised in sight.
pub(crate) fn mapping_of(array: Value) -> Option<Value> {
    match array.def()?.view() {
        Is::HpfAllocate(op) => Some(op.mapping()),
        Is::HpfView(op) => Some(op.mapping()),
        Is::HpfBind(op) => Some(op.mapping()),
        Is::HpfAccess(op) => mapping_of(op.array()),
        Is::CommShare(op) => mapping_of(op.array()),
        _ => None,
    }
}
