//! The cost model: whether a time loop gains from tiles, how deep its batches are, and how wide its tiles.

use super::directions::{self, Direction};
use super::halos::Halos;
use super::lags::Lags;
use super::step::{Array, Member, Step, loops_around};
use crate::analysis::mapping::Mapping;
use crate::analysis::poly::Poly;
use crate::analysis::section::Range;
use crate::analysis::trips;
use crate::ir::{Op, Value, fir, hpf};
use crate::passes::sharing::Sharing;
use ccopt_network::Network;

const DEPTHS: [i64; 7] = [2, 3, 4, 6, 8, 12, 16];
/// A shorter loop does not repay the halos that are fetched before it.
const FEWEST_STEPS: i64 = 4;
/// Arrays are left alone unless they fill so many caches, and each rank's part this share of one.
const LEAST_CACHES: i64 = 4;
const LEAST_PART: i64 = 8;

/// In picoseconds: one op of a vector loop, one byte to or from memory, and the wait at an exchange.
const OP: f64 = 20.0;
const MEMORY_BYTE: f64 = 25.0;
const EXCHANGE: f64 = 1e7;
/// The model is rough, so within this factor it prefers fewer messages.
const TOLERANCE: f64 = 1.2;

/// The points of a grid whose size only the run knows, and the ranks that share it.
const LIKELY_POINTS: f64 = (1 << 24) as f64;
const LIKELY_RANKS: f64 = 16.0;

pub(super) struct Machine {
    cache: i64,
    /// The picoseconds that a link takes for a byte.
    byte: f64,
    sharing: Sharing,
}

impl Machine {
    pub(super) fn new(cache: i64, network: &Network, sharing: Sharing) -> Self {
        const SAMPLE: u64 = 1 << 20;
        let rate = network.switching().rate();
        let byte = rate.time(SAMPLE).0 as f64 / SAMPLE as f64;
        Self {
            cache,
            byte,
            sharing,
        }
    }
}

pub(super) struct Plan {
    /// The steps of a batch.
    pub depth: i64,
    /// Each with the width of its tiles.
    pub directions: Vec<(Direction, Poly)>,
    /// For each side of each axis.
    pub reach: Vec<[Lags; 2]>,
    pub halos: Halos,
    /// What is not negative if the plan holds, and is worth following.
    pub room: Poly,
}

fn bytes(array: Value, extents: impl Iterator<Item = Poly>) -> Option<Poly> {
    let element = array.ty().as_mapped()?.1.bytes(array.def()?.module())?;
    Some(extents.fold(element.into(), |size: Poly, extent| size * extent))
}

fn whole_bytes(array: Value) -> Option<Poly> {
    let bounds = Mapping::of_array(array)?.bounds;
    bytes(array, bounds.iter().map(|range| range.length().unclamped()))
}

/// A quick test, which rules out the loops that are known to be small.
pub(super) fn may_gain(machine: &Machine, each: fir::DoLoop) -> bool {
    let arrays = indexmap::IndexSet::<_>::from_iter(each.all::<hpf::Access>().map(|op| op.array()));
    let size = |sum: i64, array| Some(sum.saturating_add(whole_bytes(array)?.constant()?));
    let size = arrays.into_iter().try_fold(0, size);
    size.is_none_or(|size| size / LEAST_CACHES > machine.cache)
}

/// The extents of a rank's part of an array.
fn part(step: &Step, array: &Array) -> Vec<Poly> {
    let mut extents = Vec::from_iter(
        array
            .layout
            .bounds
            .iter()
            .map(|range| range.length().unclamped()),
    );
    for (along, axis) in array.along.iter().zip(&step.axes) {
        along
            .iter()
            .for_each(|own| extents[own.0] = axis.block.clone());
    }
    extents
}

/// The same, with guesses for what is not constant.
fn likely_part(step: &Step, array: &Array) -> Vec<f64> {
    let extents = Vec::from_iter(
        array
            .layout
            .bounds
            .iter()
            .map(|range| range.length().constant()),
    );
    let rank = step
        .arrays
        .values()
        .map(|own| own.layout.bounds.len())
        .max()
        .unwrap_or(1);
    let side = LIKELY_POINTS.powf(1.0 / rank.min(3) as f64);
    let mut extents = Vec::from_iter(
        extents
            .into_iter()
            .map(|own| own.map_or(side, |own| own as f64)),
    );
    for (along, axis) in array.along.iter().zip(&step.axes) {
        let likely = LIKELY_RANKS.powf(1.0 / step.axes.len() as f64);
        let ranks = axis.processors.constant().map_or(likely, |own| own as f64);
        along
            .iter()
            .for_each(|own| extents[own.0] = (extents[own.0] / ranks).ceil());
    }
    extents.into_iter().map(|own| own.max(1.0)).collect()
}

struct Model<'a> {
    machine: &'a Machine,
    step: &'a Step,
    /// The written array with the most dimensions.
    grid: &'a Array,
    directions: &'a [Direction],
    /// The likely extents of a rank's part of the grid, and its bytes of all arrays.
    extents: Vec<f64>,
    bytes: f64,
}

impl Plan {
    pub(super) fn of(machine: &Machine, step: &Step) -> Option<Self> {
        let written = step.arrays.iter().filter(|own| own.1.is_written);
        let (&value, grid) = written.rev().max_by_key(|own| own.1.layout.bounds.len())?;
        let directions = Some(directions::of(step, value)).filter(|all| !all.is_empty())?;
        let sides = |axis| Some([step.reach(axis, 0)?, step.reach(axis, 1)?]);
        let reach: Vec<_> = (0..step.axes.len()).map(sides).collect::<Option<_>>()?;
        let (mut whole, mut own, mut likely) = (Poly::default(), Poly::default(), 0.0);
        for (&value, array) in &step.arrays {
            whole = whole + whole_bytes(value)?;
            own = own + bytes(value, part(step, array).into_iter())?;
            likely += bytes(value, [].into_iter())?.constant()? as f64
                * likely_part(step, array).iter().product::<f64>();
        }
        let model = Model {
            machine,
            step,
            grid,
            directions: &directions,
            extents: likely_part(step, grid),
            bytes: likely,
        };
        let is_large = (whole - LEAST_CACHES.saturating_mul(machine.cache) - 1)
            .minimum(own - machine.cache / LEAST_PART);
        let mut rooms = vec![is_large, step.trips() - FEWEST_STEPS];
        let most = step
            .trips()
            .constant()
            .unwrap_or(i64::MAX)
            .min(shortest_period(step));
        let choice = |depth: i64| {
            let halos = Halos::of(step, &reach, depth, machine.sharing);
            let room = blocks_suit(step, &halos);
            let may_hold = depth <= most
                && room
                    .iter()
                    .all(|own| own.constant().is_none_or(|own| own >= 0));
            may_hold.then(|| (model.tiled(depth, &halos), depth, halos, room))
        };
        let (time, depth, halos, room) = DEPTHS
            .into_iter()
            .filter_map(choice)
            .min_by(|a, b| a.0.total_cmp(&b.0))?;
        tracing::debug!(depth, time, plain = model.plain());
        rooms.extend(room);
        rooms.retain(|own| own.constant().is_none_or(|own| own < 0));
        (time < TOLERANCE * model.plain() && rooms.iter().all(|own| own.constant().is_none()))
            .then_some(())?;
        let widths = model.widths(depth)?;
        Some(Self {
            depth,
            directions: directions.into_iter().zip(widths).collect(),
            reach,
            halos,
            room: rooms
                .into_iter()
                .reduce(|a, b| a.minimum(b))
                .unwrap_or_default(),
        })
    }
}

/// The likely steps between interludes, as far as their conditions show it.
fn shortest_period(step: &Step) -> i64 {
    let period = |op: &Op| trips::period(op.to::<fir::If>().condition());
    step.interludes
        .iter()
        .filter_map(period)
        .min()
        .unwrap_or(i64::MAX)
}

/// What is not negative if the same ranks have parts of all arrays, and no part is thinner than the
/// corners that it passes on.
fn blocks_suit(step: &Step, halos: &Halos) -> Vec<Poly> {
    let mut rooms = indexmap::IndexSet::new();
    for (number, axis) in step.axes.iter().enumerate() {
        let passes_corners = number + 1 < step.axes.len();
        let thinnest = if passes_corners {
            halos.whole[number].into_iter().fold(1, i64::max)
        } else {
            1
        };
        let Some([first, last]) = step.ranks_along(number) else {
            return vec![Poly::from(-1)];
        };
        rooms.insert(&axis.block - thinnest);
        for cells in step.arrays.values().filter_map(|array| array.cells(number)) {
            let [head, tail] = [
                (&first + 1) * &axis.block - &cells.lower,
                &cells.upper + 1 - &last * &axis.block,
            ];
            for length in [head, tail] {
                rooms.extend([&length - thinnest, &axis.block - length]);
            }
        }
    }
    rooms.into_iter().collect()
}

impl Array {
    pub(super) fn cells(&self, axis: usize) -> Option<Range> {
        let (dimension, origin) = self.along[axis].as_ref()?;
        let bounds = &self.layout.bounds[*dimension];
        Some(Range::new(&bounds.lower + origin, &bounds.upper + origin))
    }
}

impl Step {
    /// The first and the last processor of an axis that have elements.
    pub(super) fn ranks_along(&self, axis: usize) -> Option<[Poly; 2]> {
        let cells = self.arrays.values().find_map(|array| array.cells(axis))?;
        Some([cells.lower, cells.upper].map(|cell| cell.floor_divide(&self.axes[axis].block)))
    }
}

impl Model<'_> {
    fn computing(&self) -> f64 {
        let computes = |op: &Op| {
            op.results()
                .iter()
                .any(|own| own.ty().real_bits().is_some())
                || op.is(hpf::Element)
        };
        let is_sweep = |own: &&Member| {
            !own.is_rim
                && own
                    .references
                    .iter()
                    .any(|r| loops_around(r.op).count() >= self.extents.len().min(3))
        };
        let ops: usize = self
            .step
            .members
            .iter()
            .filter(is_sweep)
            .map(|own| own.region.walk().filter(computes).count())
            .sum();
        OP * ops as f64 * self.extents.iter().take(3).product::<f64>()
    }

    fn memory(&self) -> f64 {
        let missed = (self.bytes - self.machine.cache as f64).max(0.0);
        // Each region that uses an array brings it in again, and what is written goes back.
        let sweeps = self.step.members.iter().filter(|own| !own.is_rim).count() as f64;
        1.5 * sweeps.sqrt() * missed * MEMORY_BYTE
    }

    /// By what factor a rank's part grows with a share of some halos.
    fn growth(&self, depths: &[[i64; 2]], share: f64) -> f64 {
        let growth = |(along, [below, above]): (&Option<(usize, Poly)>, &[i64; 2])| {
            along.as_ref().map_or(1.0, |own| {
                1.0 + share * (below + above) as f64 / self.extents[own.0]
            })
        };
        self.grid.along.iter().zip(depths).map(growth).product()
    }

    /// The likely picoseconds of a step as it is.
    fn plain(&self) -> f64 {
        let shifts = |own: &&Member| {
            own.references
                .iter()
                .any(|r| r.shifts.as_flattened().iter().any(|&n| n != 0))
        };
        let exchanges = self.step.members.iter().filter(shifts).count() as f64;
        let edges = vec![[1; 2]; self.step.axes.len()];
        let sent = self.bytes / self.step.arrays.len() as f64 * (self.growth(&edges, 1.0) - 1.0);
        self.computing() + self.memory() + exchanges * (EXCHANGE + sent * self.machine.byte)
    }

    fn tiled(&self, depth: i64, halos: &Halos) -> f64 {
        let steps = depth as f64;
        let repeated = self.growth(&halos.whole, (steps - 1.0) / steps / 2.0);
        let renewed = halos
            .read
            .iter()
            .filter(|own| self.step.arrays[own.0].is_renewed);
        let sent: f64 = renewed.map(|own| self.growth(own.1, 1.0) - 1.0).sum();
        let sent = sent * self.bytes / self.step.arrays.len() as f64;
        let messages = self.step.axes.len() as f64 * EXCHANGE + sent * self.machine.byte;
        // A tile's elements come from memory, and so do those that it takes over from the tile beside it.
        let row = self.directions.iter().fold(self.bytes, |bytes, own| {
            bytes / self.extents[own.dimensions[0]]
        });
        let fitting = self.machine.cache as f64 / (row * self.planes(depth) as f64);
        let reloads = match self.directions.get(1) {
            Some(second) => 1.0 + (second.lags.most(depth) + 2 * second.radius()) as f64 / fitting,
            None => (1.0 / fitting).max(1.0),
        };
        let memory = self.memory() * self.growth(&halos.whole, 1.0) * reloads.min(steps);
        self.computing() * repeated + (memory + messages) / steps
    }

    /// How many indices of the first direction are in use at once, besides those of the tile.
    fn planes(&self, depth: i64) -> i64 {
        self.directions[0].lags.most(depth) + 2 * self.directions[0].radius() + 2
    }

    fn widths(&self, depth: i64) -> Option<Vec<Poly>> {
        let mut row = Poly::default();
        for (&value, array) in self.step.arrays.iter().filter(|own| {
            own.1.is_written || own.1.layout.bounds.len() >= self.extents.len().min(3)
        }) {
            // An array that is only read is taken to lie like the grid.
            let is_cut = |at: usize| {
                self.directions
                    .iter()
                    .any(|own| *own.dimensions.get(&value).unwrap_or(&own.dimensions[0]) == at)
            };
            let extents = part(self.step, array).into_iter().enumerate();
            row = row + bytes(value, extents.filter(|own| !is_cut(own.0)).map(|own| own.1))?;
        }
        let rows = Poly::from(self.machine.cache).floor_divide(row.maximum(1));
        let second = self.directions.get(1).map(|own| {
            let extent = &part(self.step, self.grid)[own.dimensions[0]];
            let width = rows.floor_divide(self.planes(depth)).maximum(2);
            (width.minimum(extent).maximum(1), width)
        });
        let across = second.as_ref().map_or(1.into(), |own| own.0.clone());
        let first = rows.floor_divide(across * LEAST_PART).maximum(1);
        Some(
            std::iter::once(first)
                .chain(second.map(|own| own.1))
                .collect(),
        )
    }
}
