//! From the numbers of elements to their owners, and to their places in this rank's storage.

use std::rc::Rc;

use ccopt_mapping::Rank;

use crate::array::{MAX_DIMENSIONS, Shape};

/// The number of an element, if it is in bounds.
#[inline]
pub fn number(shape: &Shape, indices: &[i64]) -> Option<i64> {
    let mut number = 0;
    for (dimension, &index) in indices.iter().enumerate().rev() {
        let bounds = shape.mapping.bounds(dimension);
        bounds.contains(index).then_some(())?;
        number = number * (bounds.upper - bounds.lower + 1) + (index - bounds.lower);
    }
    Some(number)
}

/// Consecutive elements that have the same owners, and lie side by side in their storage.
#[derive(Clone, Copy, Default)]
pub struct Stretch {
    pub first: i64,
    pub count: i64,
    /// The lowest of the owners.
    pub owner: Rank,
    /// The first byte in this rank's storage, if it is an owner.
    pub offset: Option<isize>,
}

pub struct Locator {
    shape: Rc<Shape>,
    rank: Rank,
    /// Finding a stretch takes divisions, and the next element is mostly in the same one.
    last: Stretch,
}

impl Locator {
    pub fn new(shape: Rc<Shape>, rank: Rank) -> Self {
        let last = Stretch::default();
        Self { shape, rank, last }
    }

    /// The number of elements in the whole array.
    pub fn elements(&self) -> i64 {
        let mapping = self.shape.mapping;
        let extents = (0..mapping.rank()).map(|d| mapping.bounds(d).len() as i64);
        extents.product()
    }

    /// What to add to the lowest owner of an element, to get each of its owners.
    pub fn replicas(&self) -> Vec<Rank> {
        let mapping = self.shape.mapping;
        let corner: Vec<_> = (0..mapping.rank())
            .map(|dimension| mapping.bounds(dimension).lower)
            .collect();
        let owners = mapping.owners(&corner);
        owners.iter().map(|owner| owner - owners[0]).collect()
    }

    /// Cuts `count` elements into stretches.
    pub fn split(&mut self, mut first: i64, count: i64) -> impl Iterator<Item = Stretch> {
        let end = first + count;
        std::iter::from_fn(move || {
            (first < end).then_some(())?;
            if !(0..self.last.count).contains(&(first - self.last.first)) {
                self.last = self.find(first);
            }
            let skipped = first - self.last.first;
            let bytes = skipped as isize * self.shape.element_bytes as isize;
            let stretch = Stretch {
                first,
                count: (self.last.count - skipped).min(end - first),
                owner: self.last.owner,
                offset: self.last.offset.map(|offset| offset + bytes),
            };
            first += stretch.count;
            Some(stretch)
        })
    }

    fn find(&self, first: i64) -> Stretch {
        let mapping = self.shape.mapping;
        let (mut indices, mut rest) = ([0; MAX_DIMENSIONS], first);
        let indices = &mut indices[..mapping.rank()];
        for (dimension, index) in indices.iter_mut().enumerate() {
            let bounds = mapping.bounds(dimension);
            *index = bounds.lower + rest % bounds.len() as i64;
            rest /= bounds.len() as i64;
        }
        Stretch {
            first,
            count: mapping.stretch_end(indices[0]) - indices[0] + 1,
            owner: (mapping.first_owner(indices)).expect("a number is in bounds"),
            offset: (mapping.owns(self.rank, indices)).then(|| self.shape.offset(indices)),
        }
    }
}
