//! The elements of a section that one rank owns, as a dense array would hold them.

use ccopt_mapping::{Interval, Membership, Rank, Runs};

use crate::array::Shape;

/// A variable, or -1 for none; then a stride and an offset.
type Subscript = [i64; 3];

pub struct Part {
    element_bytes: usize,
    /// What the subscripts without a variable add to the offset of an element, if any is owned.
    fixed: Option<isize>,
    /// What each owned value of each variable adds.
    offsets: Vec<Vec<isize>>,
}

/// The values of runs, by the formula of `ccopt_runs`.
fn values(runs: Runs, range: Interval) -> impl Iterator<Item = i64> {
    (0..runs.runs).flat_map(move |number| {
        let start = runs.base + number * runs.pitch;
        let first = -(-start).div_euclid(runs.divisor);
        let last = (start + runs.width - 1).div_euclid(runs.divisor);
        (first.max(range.lower)..=last.min(range.upper)).step_by(runs.step as usize)
    })
}

impl Part {
    pub fn new(shape: &Shape, rank: Rank, ranges: &[Interval], subscripts: &[Subscript]) -> Self {
        let mapping = shape.mapping;
        let dimensions = |variable: i64| {
            (0..subscripts.len()).filter(move |&dimension| subscripts[dimension][0] == variable)
        };
        let offset = |variable, value: i64| {
            dimensions(variable).try_fold(0, |sum, dimension| {
                let [_, stride, offset] = subscripts[dimension];
                let index = stride * value + offset;
                let owns = mapping.owns_index(rank, dimension, index);
                owns.then(|| sum + shape.in_bytes[dimension].offset(index) as isize)
            })
        };
        let along = |(variable, &range): (i64, &Interval)| {
            let candidates: Vec<_> = match dimensions(variable).next() {
                Some(dimension) => {
                    let [_, stride, offset] = subscripts[dimension];
                    let runs = mapping.owned_runs(rank, dimension, range, stride, offset);
                    values(runs, range).collect()
                }
                None => (range.lower..=range.upper).collect(),
            };
            let candidates = candidates.into_iter();
            candidates.filter_map(|v| offset(variable, v)).collect()
        };
        let offsets: Vec<Vec<_>> = (0..).zip(ranges).map(along).collect();
        let has_any =
            mapping.membership(rank) != Membership::Outside && !offsets.iter().any(Vec::is_empty);
        Self {
            element_bytes: shape.element_bytes,
            fixed: offset(-1, 0).filter(|_| has_any),
            offsets,
        }
    }

    pub fn extents(&self) -> Vec<i64> {
        let extent = |offsets: &Vec<_>| self.fixed.map_or(0, |_| offsets.len() as i64);
        self.offsets.iter().map(extent).collect()
    }

    pub fn bytes(&self) -> usize {
        self.extents().iter().product::<i64>() as usize * self.element_bytes
    }

    /// Gives `copy` each run of adjacent elements: its offset in the array, its offset in the dense
    /// array, and its bytes.
    pub fn visit(&self, mut copy: impl FnMut(isize, usize, usize)) {
        let Some(fixed) = self.fixed else { return };
        let (first, others) = match self.offsets.split_first() {
            Some((first, others)) => (&first[..], others),
            None => (&[0][..], &[][..]),
        };
        let adjacent = |a: &isize, b: &isize| b - a == self.element_bytes as isize;
        let runs: Vec<_> = first.chunk_by(adjacent).collect();
        let mut packed = 0;
        for mut row in 0..others.iter().map(Vec::len).product() {
            let mut start = fixed;
            for offsets in others {
                start += offsets[row % offsets.len()];
                row /= offsets.len();
            }
            for run in &runs {
                let bytes = run.len() * self.element_bytes;
                copy(start + run[0], packed, bytes);
                packed += bytes;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use ccopt_mapping::{Halo, Mapping};

    use super::*;
    use crate::array::Kind;
    use crate::words::distributions;

    #[test]
    fn agrees_with_enumeration() {
        let sections = [
            [[0, 1, 0], [1, 1, 0]],
            [[1, -2, 12], [0, 2, -1]],
            [[0, 1, 1], [-1, 0, 4]],
            [[0, 1, 0], [0, -1, 9]],
        ];
        let ranges = [Interval::new(1, 5); 2];
        let formats = [(0, 0, 1), (1, 0, 2), (2, 6, 3), (3, 1, 2), (3, 2, 3)];
        for ((f, k, p), (g, l, q)) in formats.iter().flat_map(|&a| formats.map(|b| (a, b))) {
            let dimensions = distributions(&[1, 11, f, k, p, 0, 9, g, l, q]).unwrap();
            let mapping = &*Box::leak(Box::new(Mapping::distribute(&dimensions, 9).unwrap()));
            for (rank, section) in (0..9).flat_map(|rank| sections.map(|s| (rank, s))) {
                let layouts = mapping.layout(rank, &[Halo::default(); 2]);
                let shape = Shape::new(Kind::Part, mapping, 4, layouts).unwrap();
                let mut expected = Vec::new();
                for point in (1..=5).flat_map(|j| (1..=5).map(move |i| [i, j])) {
                    let at = section
                        .map(|[v, stride, offset]| stride * point[v.max(0) as usize] + offset);
                    if mapping.owns(rank, &at) {
                        expected.push(
                            shape.in_bytes[0].offset(at[0]) + shape.in_bytes[1].offset(at[1]),
                        );
                    }
                }
                let (part, mut found) = (Part::new(&shape, rank, &ranges, &section), Vec::new());
                part.visit(|own, packed, bytes| {
                    assert_eq!(packed, 4 * found.len());
                    found.extend((own as i64..).take(bytes).step_by(4));
                });
                assert_eq!((part.bytes(), found), (4 * expected.len(), expected));
            }
        }
    }
}
