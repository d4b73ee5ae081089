//! The halos that a batch needs, and their exchanges.

use super::lags::Lags;
use super::step::{Array, Span, Step};
use crate::analysis::mapping::mapping_of;
use crate::analysis::poly::Poly;
use crate::analysis::section::{Range, Symbols};
use crate::ir::{Builder, Type, Value, comm, hpf};
use crate::passes::build;
use crate::passes::sharing::{self, Sharing};
use crate::passes::transfer::{self, Transfer};
use ccopt_mapping::{Direction, Landing};
use indexmap::IndexMap;

/// For each axis, the cells below and above a rank's block.
pub(super) type Depths = Vec<Span>;

pub(super) struct Halos {
    /// What each array must hold when a batch starts.
    pub read: IndexMap<Value, Depths>,
    /// All that any array is used in.
    pub whole: Depths,
    sharing: Sharing,
}

impl Halos {
    pub(super) fn of(step: &Step, reach: &[[Lags; 2]], depth: i64, sharing: Sharing) -> Self {
        let (mut read, mut whole) = (IndexMap::new(), vec![[0; 2]; reach.len()]);
        for event in step.events(depth) {
            let own = read
                .entry(event.storage)
                .or_insert_with(|| vec![[0; 2]; reach.len()]);
            for (axis, side) in (0..reach.len()).flat_map(|axis| [(axis, 0), (axis, 1)]) {
                let Lags { period, members } = &reach[axis][side];
                let runs = (depth - 1 - event.step) * period + members[event.member];
                let cells = runs + event.reference.beyond(axis, side);
                whole[axis][side] = whole[axis][side].max(cells).max(runs);
                if event.reference.touch.reads && step.arrays[&event.storage].along[axis].is_some()
                {
                    own[axis][side] = own[axis][side].max(cells);
                }
            }
        }
        Self {
            read,
            whole,
            sharing,
        }
    }

    /// Makes room in the arrays, and fetches what no batch renews.
    pub(super) fn open(&self, b: Builder, step: &Step) {
        let mut fetched = Vec::new();
        for (&value, array) in &step.arrays {
            let mut widths = vec![0; 2 * array.layout.bounds.len()];
            for (along, depths) in array.along.iter().zip(&self.whole) {
                along
                    .iter()
                    .for_each(|own| widths[2 * own.0..][..2].copy_from_slice(depths));
            }
            let allocation = value.def_as::<hpf::Allocate>();
            allocation.inspect(|&op| build::widen_halo(op, widths));
            // The runtime makes room for what it fetches.
            if allocation.is_none() || array.is_input && !array.is_renewed {
                fetched.push((value, &self.whole));
            }
        }
        exchange(b, step, self.sharing, &fetched);
    }

    pub(super) fn renew(&self, b: Builder, step: &Step) {
        let renewed = step.arrays.iter().filter(|own| own.1.is_renewed);
        // An interlude may have changed the rim of an array that steps never fetch.
        let depths = |value| match step.interludes.is_empty() || step.swaps.is_empty() {
            true => self.read.get(value),
            false => Some(&self.whole),
        };
        exchange(
            b,
            step,
            self.sharing,
            &Vec::from_iter(renewed.filter_map(|(value, _)| Some((*value, depths(value)?)))),
        );
    }
}

/// One exchange for each axis. A later one passes on the corners that the earlier ones have brought.
fn exchange(b: Builder, step: &Step, sharing: Sharing, arrays: &[(Value, &Depths)]) {
    for axis in 0..step.axes.len() {
        let fetches = |&(value, depths): &(Value, &Depths)| {
            fetches(b, value, &step.arrays[&value], depths, axis)
        };
        let transfers = Vec::from_iter(arrays.iter().flat_map(fetches));
        match transfers.first() {
            Some(first) if sharing.is_forced => {
                transfers
                    .iter()
                    .for_each(|own| sharing::tell_forced(*own.scd, own.array));
                sharing.site(b, first.scd.home(), &transfers);
            }
            _ => _ = transfer::exchange(b, &transfers).inspect(|op| op.mark(comm::DEEP)),
        }
    }
}

fn fetches(b: Builder, value: Value, array: &Array, depths: &Depths, axis: usize) -> Vec<Transfer> {
    let (bounds, [below, above]) = (&array.layout.bounds, depths[axis]);
    let Some((dimension, _)) = array.along[axis].as_ref().filter(|_| below + above > 0) else {
        return Vec::new();
    };
    let mut corners = vec![vec![0; bounds.len()]];
    for (along, [below, above]) in array.along.iter().zip(depths).take(axis) {
        let Some((earlier, _)) = along else { continue };
        for (distance, mut corner) in Vec::from_iter(
            corners
                .iter()
                .flat_map(|own| [(-below, own.clone()), (*above, own.clone())]),
        ) {
            corner[*earlier] = distance;
            corners.extend((distance != 0).then_some(corner));
        }
    }
    let mapping = mapping_of(value).expect("the step knows the mapping");
    let (_, element) = value.ty().as_mapped().expect("the array is mapped");
    let home = Vec::from_iter((0..bounds.len()).map(Poly::variable));
    let mut subscripts = home.clone();
    subscripts[*dimension] = &home[*dimension] + Poly::variable(bounds.len());
    let fetch = |corner: Vec<i64>| {
        let inside = |(own, &distance): (&Range, &i64)| {
            Range::new(&own.lower - distance.min(0), &own.upper - distance.max(0))
        };
        let mut ranges = Vec::from_iter(bounds.iter().zip(&corner).map(inside));
        ranges.push(Range::new(-below, above));
        let mut symbols = Symbols::default();
        let draft = (b.op::<comm::Scd>().array(mapping).home(mapping))
            .direction(Direction::Fetch)
            .subscripts(symbols.list(&subscripts, ranges.len()))
            .home_subscripts(symbols.list(&home, ranges.len()))
            .ranges(symbols.ranges(&ranges))
            .landing(Landing::Halo)
            .bytes(element.bytes(b.module()).expect("the plan knows the size"));
        let transfer = Transfer::new(
            draft.symbols(&symbols.build(b)).result(Type::scd()),
            value,
            value,
        );
        if corner.iter().any(|&distance| distance != 0) {
            transfer.scd.set_beside(&corner);
        }
        transfer
    };
    corners.into_iter().map(fetch).collect()
}
