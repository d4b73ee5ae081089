//! What all code has in common that runs ahead of a loop to see which elements it will use.

pub(super) mod key;

use crate::analysis::slice::Slice;
use crate::ir::{Builder, Op, Value, fir, hpf, scf};
use std::collections::{HashMap, HashSet};

/// The ops that an inspection has besides its slice. They stand in the original until it is copied.
#[derive(Default)]
pub(super) struct Notes(Vec<Op>);

impl Notes {
    /// Takes in all that `build` puts at a place.
    pub(super) fn add(&mut self, b: Builder, build: impl FnOnce(Builder)) {
        let start = b.anchor();
        build(b);
        let end = b.anchor();
        let built = std::iter::successors(Some(end), |op| op.previous());
        self.0.extend(built.take_while(|&op| op != start));
        start.erase();
    }

    /// Builds a copy of `scope` that has only the slice and the notes. Gives the original of each of its ops too.
    pub(super) fn copy(self, b: Builder, scope: Op, slice: &Slice) -> (Op, HashMap<Op, Op>) {
        let notes: HashSet<_> = self.0.iter().flat_map(|op| op.walk()).collect();
        let copy = b.copy(scope);
        let twins: HashMap<_, _> = copy.walk().zip(scope.walk()).collect();
        for op in copy.walk().skip(1).rev() {
            let original = twins[&op];
            if slice.ops.contains(&original) || notes.contains(&original) {
                op.remove(hpf::Element::MARKS);
                if op.is(scf::ExecuteRegion) && !slice.entire.contains(&original) {
                    Builder::before(op).take_body(op.body());
                    op.erase();
                }
            } else if op.is(fir::Result) {
                let b = Builder::before(op);
                let unused = |value: &Value| b.op::<fir::Undefined>().result(value.ty());
                b.give(&op.operands().iter().map(unused).collect::<Vec<_>>());
            } else if !op.is_terminator() {
                op.erase();
            }
        }
        self.0.into_iter().for_each(Op::erase);
        (copy, twins)
    }
}
