//! The elements that one SCD moves between two ranks, and their addresses.

use std::rc::Rc;

use crate::factor::{Factored, Lands, Product, Reference, reach};
use crate::progression::{Nest, Wide, narrow};
use crate::{Interval, Rank, ScdError, Slots};

/// The two ends of a section.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The array, at the element's own index.
    Owner,
    /// The buffer or halo.
    User,
}

/// One dimension of an array in memory: index `i` is `(slot(i) - origin) * stride` from its base.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Addressing {
    pub origin: i64,
    pub stride: i64,
    pub slots: Slots,
}

impl Addressing {
    pub fn offset(&self, index: i64) -> i64 {
        (self.slots.slot(index) - self.origin) * self.stride
    }
}

/// The offsets `first + t * step + r * pitch`, for `t` below `count` (fastest)
/// and `r` below `repeats`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub first: i64,
    pub count: i64,
    pub step: i64,
    pub repeats: i64,
    pub pitch: i64,
}

/// Elements in an order on which their sender and receiver agree. Never empty.
#[derive(Clone)]
pub struct Section {
    /// The place of its SCD in the exchange.
    pub scd: usize,
    pub(crate) of: Rc<Factored>,
    pub(crate) product: Product,
}

impl Section {
    pub fn elements(&self) -> u64 {
        let counts = self
            .product
            .iter()
            .map(|values| values.iter().map(|nest| nest.count()).sum());
        u64::try_from(counts.fold(1, Wide::saturating_mul)).unwrap_or(u64::MAX)
    }

    /// Its size in a message.
    pub fn bytes(&self) -> u64 {
        self.elements().saturating_mul(self.of.scd.wire_bytes())
    }

    /// A loop nest over the elements, innermost first. Each loop runs through its
    /// spans, and an element's offset is the sum over the loops. Both sides have
    /// the same counts.
    pub fn loops(&self, side: Side, memory: &[Addressing]) -> Vec<Vec<Span>> {
        let spans = |references: &[Reference], values: &[Nest]| {
            let offset = |value| {
                let part = |r: &Reference| {
                    let index = if side == Side::Owner {
                        r.source(value)
                    } else {
                        r.landing(value)
                    };
                    memory[r.number].offset(narrow(index))
                };
                references.iter().map(part).sum::<i64>()
            };
            let span = |&Nest {
                            run,
                            repeats,
                            pitch,
                        }: &Nest| {
                let first = offset(run.first);
                Span {
                    first,
                    count: narrow(run.count),
                    step: offset(run.at(1.min(run.count - 1))) - first,
                    repeats: narrow(repeats),
                    pitch: offset(run.first + pitch) - first,
                }
            };
            values.iter().map(span).collect()
        };
        let factors = self.of.factors.iter().zip(&self.product);
        factors
            .map(|(factor, values)| spans(&factor.references, values))
            .collect()
    }

    /// The indices between which the elements land on `user`, in each dimension.
    pub fn landing_bounds(&self, user: Rank) -> Result<Vec<Interval>, ScdError> {
        let mut bounds = vec![Interval::EMPTY; self.of.scd.array.rank()];
        for (factor, values) in self.of.factors.iter().zip(&self.product) {
            for reference in &factor.references {
                if !values.iter().all(|&nest| has_slots(reference, nest, user)) {
                    return Err(ScdError::CyclicHalo {
                        dimension: reference.number,
                    });
                }
                bounds[reference.number] = reach(values, |value| reference.landing(value));
            }
        }
        Ok(bounds)
    }
}

/// A CYCLIC dimension has slots only for a rank's own blocks.
fn has_slots(reference: &Reference, nest: Nest, user: Rank) -> bool {
    let placement = reference.dimension.placement;
    let Some(p) = placement.filter(|p| p.cyclic && reference.lands == Lands::Unwrapped) else {
        return true;
    };
    let block = |value| p.cell(reference.landing(value)).div_euclid(p.block);
    let cell = |value| p.cell(reference.landing(value));
    let first = nest.run.first;
    let regular = |step: Wide, count: Wide| {
        block(first) == block(first + step * (count - 1))
            || (cell(first + step) - cell(first)) % p.cycle() == 0
    };
    let packed = p.axis.processors == 1 && p.block % p.stride == 0;
    packed
        || p.owner(reference.landing(first)) == p.axis.coordinate(user)
            && regular(nest.run.step, nest.run.count)
            && regular(nest.pitch, nest.repeats)
}
