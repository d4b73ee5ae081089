//! The arrays in which a function works.

use crate::analysis::poly::Poly;
use crate::ir::{Builder, Op, Type, Value};
use crate::passes::build::{self, element_at, from_one};

/// Its bounds start at 1, and it lives until just after an op.
#[derive(Clone, Copy)]
pub(super) struct Temporary(Value);

impl Temporary {
    /// One whose last dimension is dealt out in blocks.
    pub(super) fn mapped(b: Builder, ty: Type, extents: &[Poly], end: Op) -> Self {
        let mapping = build::spread_evenly(b, "a temporary", &from_one(extents));
        let array = build::allocate(b, mapping, ty.mapped(extents.len()));
        build::free(Builder::after(end), array);
        Self(array)
    }

    pub(super) fn new(b: Builder, is_mapped: bool, ty: Type, extents: &[Poly], end: Op) -> Self {
        if is_mapped {
            return Self::mapped(b, ty, extents, end);
        }
        let array = build::plain_array(b, ty, &from_one(extents), None);
        build::release(Builder::after(end), array);
        Self(array)
    }

    pub(super) fn at(self, b: Builder, positions: &[Poly]) -> Value {
        match self.0.ty().as_mapped() {
            Some(_) => build::element(b, self.0, positions),
            None => element_at(b, self.0, positions),
        }
    }
}
