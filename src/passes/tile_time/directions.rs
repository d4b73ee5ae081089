//! The dimensions along which a step can be cut into tiles.

use super::lags::Lags;
use super::preparation::Swap;
use super::step::{Member, Place, Reference, Span, Step, loops_around, span};
use crate::analysis::independence::is_private;
use crate::analysis::memory::{self, Memory};
use crate::analysis::poly::{Atom, Poly};
use crate::ir::{Op, Value, fir};
use indexmap::IndexMap;

/// A dimension of at most this extent, beside one that is so many times as long, counts fields.
const FEW: i64 = 32;
const LONGER: i64 = 4;

pub(super) struct Direction {
    /// For each array that the step writes, its dimension.
    pub dimensions: IndexMap<Value, usize>,
    pub places: Vec<Place>,
    /// For each reference of each member, how far it lies from the member's point.
    distances: Vec<Vec<Span>>,
    pub lags: Lags,
}

/// At most two, the later dimension first. The first dimension is cut only if no other can be.
pub(super) fn of(step: &Step, grid: Value) -> Vec<Direction> {
    let (memory, bounds) = (Memory::default(), &step.arrays[&grid].layout.bounds);
    let extents = Vec::from_iter(
        bounds
            .iter()
            .map(|range| range.length().constant().unwrap_or(i64::MAX)),
    );
    let is_long = |&own: &usize| {
        extents[own] > FEW || extents.iter().all(|&other| other / LONGER < extents[own])
    };
    let long = Vec::from_iter((0..extents.len()).filter(is_long));
    let mut found = Vec::new();
    for &dimension in long.iter().rev() {
        if found.len() < 2 && (found.is_empty() || dimension != long[0]) {
            found.extend(Direction::of(&memory, step, grid, dimension));
            if !keeps_order(step, &found) {
                found.pop();
            }
        }
    }
    found
}

impl Direction {
    fn of(memory: &Memory, step: &Step, grid: Value, dimension: usize) -> Option<Self> {
        let dimensions = dimensions(step, grid, dimension)?;
        let (mut places, mut distances) = (Vec::new(), Vec::new());
        for member in &step.members {
            let place = place(memory, member, &dimensions)?;
            let distance = |own: &Reference| match dimensions.get(&own.array) {
                Some(&dimension) => span(&own.subscripts[dimension] - place.at(own.op)?, own.op),
                None => Some([0; 2]),
            };
            distances.push(
                member
                    .references
                    .iter()
                    .map(distance)
                    .collect::<Option<Vec<_>>>()?,
            );
            places.push(place);
        }
        Some(Self {
            lags: step.lags(&|event| distances[event.member][event.number])?,
            dimensions,
            places,
            distances,
        })
    }

    /// The farthest that any element lies from its point.
    pub(super) fn radius(&self) -> i64 {
        let all = self.distances.iter().flatten().flatten();
        all.map(|distance| distance.abs()).max().unwrap_or(0)
    }
}

/// The dimension of each written array that loops go through together with one of `grid`.
fn dimensions(step: &Step, grid: Value, dimension: usize) -> Option<IndexMap<Value, usize>> {
    let (mut found, mut done) = (IndexMap::from([(grid, dimension)]), 0);
    while let Some((&array, &dimension)) = found.get_index(done) {
        for member in &step.members {
            let moves = |subscript: &&Poly| !subscript.is_invariant_in(*member.region);
            let own = member.references.iter().find(|own| own.array == array);
            let Some(subscript) = own.map(|own| &own.subscripts[dimension]).filter(moves) else {
                continue;
            };
            for other in member
                .references
                .iter()
                .filter(|own| step.arrays[&own.array].is_written)
            {
                if let Some(position) = other
                    .subscripts
                    .iter()
                    .position(|own| (own - subscript).constant().is_some())
                {
                    found.entry(other.array).or_insert(position);
                }
            }
        }
        done += 1;
    }
    for (&array, own) in step.arrays.iter().filter(|own| own.1.is_written) {
        if !found.contains_key(&array) {
            (own.layout.bounds.len() == step.arrays[&grid].layout.bounds.len()).then_some(())?;
            found.insert(array, dimension);
        }
    }
    let is_kept = |swap: &Swap| found[&swap.op.from()] == found[&swap.op.to_()];
    step.swaps.iter().all(is_kept).then_some(found)
}

/// That of the first element that a member sets.
fn place(memory: &Memory, member: &Member, dimensions: &IndexMap<Value, usize>) -> Option<Place> {
    let write = member.references.iter().find(|own| own.touch.writes)?;
    let (region, subscript) = (*member.region, &write.subscripts[dimensions[&write.array]]);
    let each = loops_around(write.op).find(|each| subscript.uses(&Atom::Value(each.loop_index())));
    let base = subscript
        - each
            .map(|each| Poly::of(each.loop_index()))
            .unwrap_or_default();
    let can_be_cut = |each: Op| {
        let accesses = each.walk().flat_map(|op| memory.accesses(op));
        let mut written = accesses
            .filter(|own| own.touch.writes)
            .map(|own| memory::root(own.address));
        Poly::of(each.loop_bounds()[2]).constant() > Some(0)
            && each.results().is_empty()
            && written.all(|root| {
                root.is_mapped()
                    || root.is_defined_in(each) && memory::origin(root).is_from(fir::Alloca)
                    || is_private(memory, each, root)
            })
    };
    (base.is_invariant_in(region) && each.is_none_or(can_be_cut)).then(|| Place {
        loops: Vec::from_iter(each),
        base,
    })
}

/// Whether tiles keep the order of any two iterations of one member that share what it writes.
fn keeps_order(step: &Step, directions: &[Direction]) -> bool {
    step.members.iter().enumerate().all(|(at, member)| {
        let cut = Vec::from_iter(
            directions
                .iter()
                .flat_map(|own| &own.places[at].loops)
                .copied(),
        );
        let is_outermost = cut
            .iter()
            .all(|&each| loops_around(each).all(|outer| cut.contains(&outer)));
        let numbered = || member.references.iter().enumerate();
        numbered()
            .filter(|own| own.1.touch.writes)
            .all(|(write, own)| {
                numbered()
                    .filter(|other| other.1.array == own.array)
                    .all(|(other, _)| {
                        let apart = |direction: &Direction| {
                            let [one, other] =
                                [write, other].map(|number| direction.distances[at][number]);
                            [other[0] - one[1], other[1] - one[0]]
                        };
                        let is_cut =
                            |direction: &&Direction| !direction.places[at].loops.is_empty();
                        let ends = Vec::from_iter(directions.iter().filter(is_cut).map(apart));
                        let moves = ends.iter().filter(|&&ends| ends != [0; 2]).count();
                        let has_one_sign = [-1, 1]
                            .iter()
                            .any(|sign| ends.as_flattened().iter().all(|end| end * sign >= 0));
                        moves == 0 || is_outermost && (moves == 1 || has_one_sign)
                    })
            })
    })
}
