//! Takes out of a halo section what need not move: the elements that are in
//! place already, and those that an earlier section of the exchange brings.

use std::rc::Rc;

use crate::Section;
use crate::factor::{Factor, Values};
use crate::progression::{Nest, Progression, Wide};

/// An overlap with a diagonal is removed point by point, up to this many.
/// The rest is harmlessly sent twice.
const DIAGONAL_POINTS: usize = 256;

/// Landing indices: a set for each dimension.
type Region = Vec<Vec<Progression>>;

/// The parts of a rank's section to itself that land away from their elements.
pub(crate) fn displaced(section: &Section) -> Vec<Section> {
    remove(section, |factor, values| {
        // A piece lies within one lap of every modulus, so its first value speaks for it.
        let in_place = |nest: &Nest| {
            factor
                .references
                .iter()
                .all(|r| r.landing(nest.run.first) == r.source(nest.run.first))
        };
        values.iter().copied().partition(in_place)
    })
}

/// The parts of `section` that land where `earlier` does not.
pub(crate) fn without(section: &Section, earlier: &Section) -> Vec<Section> {
    let mut parts = vec![section.clone()];
    for region in regions(earlier, section) {
        let outside = |part| remove(part, |factor, values| partition(factor, values, &region));
        parts = parts.iter().flat_map(outside).collect();
    }
    parts
}

/// Removes a product from `section`. `divide` gives a factor's values inside and outside it.
fn remove(
    section: &Section,
    divide: impl Fn(&Factor, &Values) -> (Vec<Nest>, Vec<Nest>),
) -> Vec<Section> {
    let mut parts = Vec::new();
    let mut common = section.clone();
    for (at, factor) in section.of.factors.iter().enumerate().rev() {
        let (inside, outside) = divide(factor, &section.product[at]);
        if inside.is_empty() {
            return vec![section.clone()];
        }
        if !outside.is_empty() {
            let mut part = common.clone();
            part.product[at] = Rc::new(outside);
            parts.push(part);
            common.product[at] = Rc::new(inside);
        }
    }
    parts
}

fn progressions(values: &[Nest]) -> Vec<Progression> {
    values.iter().flat_map(|nest| nest.progressions()).collect()
}

/// The `values` of a factor that land in `region`.
fn inside(factor: &Factor, mut values: Vec<Progression>, region: &Region) -> Vec<Progression> {
    for reference in &factor.references {
        let (slope, offset) = reference.unwrapped();
        let targets = &region[reference.number];
        values = (values.iter())
            .flat_map(|part| {
                targets
                    .iter()
                    .map(|&target| part.preimage(slope, offset, target))
            })
            .filter(|part| !part.is_empty())
            .collect();
    }
    values
}

fn partition(factor: &Factor, values: &[Nest], region: &Region) -> (Vec<Nest>, Vec<Nest>) {
    let (mut within, mut beyond) = (Vec::new(), Vec::new());
    for part in progressions(values) {
        let mut rest = vec![part];
        for common in inside(factor, vec![part], region) {
            rest = rest.iter().flat_map(|part| part.without(common)).collect();
            within.push(common.into());
        }
        beyond.extend(rest.into_iter().map(Nest::from));
    }
    (within, beyond)
}

fn project(factor: &Factor, values: &[Progression], region: &mut Region) {
    for reference in &factor.references {
        let (slope, offset) = reference.unwrapped();
        region[reference.number] = values.iter().map(|part| part.map(slope, offset)).collect();
    }
}

/// The least region that holds a section. It is exact but for diagonals.
fn enclosure(section: &Section) -> Region {
    let mut region = vec![Vec::new(); section.of.scd.array.rank()];
    for (factor, values) in section.of.factors.iter().zip(&section.product) {
        project(factor, &progressions(values), &mut region);
    }
    region
}

/// Regions within `section` that cover its overlap with `other`.
fn regions(section: &Section, other: &Section) -> Vec<Region> {
    let mut regions = vec![enclosure(section)];
    for (factor, values) in section.of.factors.iter().zip(&section.product) {
        if factor.references.len() == 1 {
            continue;
        }
        let overlap = inside(factor, progressions(values), &enclosure(other));
        let points = overlap
            .iter()
            .flat_map(|part| (0..part.count).map(|at| part.at(at)));
        let pin = |point: Wide| {
            regions.iter().cloned().map(move |mut region| {
                project(factor, &[Progression::dense(point, point)], &mut region);
                region
            })
        };
        regions = points.flat_map(pin).take(DIAGONAL_POINTS).collect();
    }
    regions
}
