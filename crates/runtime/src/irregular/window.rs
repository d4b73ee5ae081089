//! The elements of shared memory that one reference of compiled code reaches without a call.

use crate::abi::{span, window};
use std::rc::Rc;

use ccopt_mapping::{Interval, Rank};

use crate::array::Shape;

/// The words of `ccopt_window`, with a span for each dimension of its array.
pub struct Window<'a> {
    first: &'a mut i64,
    spans: &'a mut [[i64; span::WORDS as usize]],
}

impl<'a> Window<'a> {
    pub fn words(rank: usize) -> usize {
        window::SPANS as usize + span::WORDS as usize * rank
    }

    pub fn new(words: &'a mut [i64]) -> Option<Self> {
        let (first, rest) = words.split_first_mut()?;
        let spans = rest.as_chunks_mut().0;
        Some(Self { first, spans })
    }

    /// Shows the part of a column that lies in one block, with so many elements before and after.
    pub(super) fn show_block(self, shape: &Shape, element: *mut u8, at: &[i64], around: [i64; 2]) {
        let (bounds, size) = (shape.mapping.bounds(0), shape.element_bytes as i64);
        let before = around[0].min(at[0] - bounds.lower);
        let after = around[1].min(bounds.upper - at[0]);
        *self.first = element.expose_provenance() as i64 - before * size;
        for (span, &index) in self.spans.iter_mut().zip(at) {
            *span = [index, 1, 0];
        }
        self.spans[0] = [at[0] - before, before + 1 + after, size];
    }
}

/// This rank's own elements of an array.
pub(super) struct Owned {
    shape: Rc<Shape>,
    /// For each dimension that is not cyclic.
    indices: Vec<Option<Interval>>,
}

impl Owned {
    pub fn new(shape: Rc<Shape>, rank: Rank) -> Self {
        let indices = |dimension: usize| {
            let bounds = shape.mapping.bounds(dimension);
            let runs = shape.mapping.owned_runs(rank, dimension, bounds, 1, 0);
            let is_dense = shape.layouts[dimension].slots.block == 0;
            is_dense.then(|| Interval::new(runs.base, runs.base + runs.width - 1))
        };
        let indices = (0..shape.mapping.rank()).map(indices).collect();
        Self { shape, indices }
    }

    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// Shows the box of own elements around one of them, in storage that starts at `base`.
    pub fn show(&self, window: Window, base: *mut u8, at: &[i64]) {
        *window.first = base.expose_provenance() as i64;
        for (dimension, (span, &index)) in window.spans.iter_mut().zip(at).enumerate() {
            let indices = self.indices[dimension].unwrap_or_else(|| match dimension {
                0 => Interval::new(index, self.shape.mapping.stretch_end(index)),
                _ => Interval::new(index, index),
            });
            let memory = self.shape.in_bytes[dimension];
            *window.first += memory.offset(indices.lower);
            *span = [indices.lower, indices.len() as i64, memory.stride];
        }
    }
}
