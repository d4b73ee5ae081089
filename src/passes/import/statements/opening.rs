//! Builds the loops and branches that stand around one assignment of a WHERE or FORALL.

use super::temporary::place_in;
use crate::analysis::mapping::mapping_of;
use crate::analysis::poly::Poly;
use crate::ir::{Builder, Op, Region, Value, hlfir};
use crate::passes::build::{self, Loops, element_at, from_one, negate, truth, value_of};
use crate::passes::import::intrinsics::elementals::fold_inquiry;
use std::collections::HashMap;

/// A construct around an assignment.
#[derive(Clone, Copy)]
pub(super) enum Frame {
    Forall(hlfir::Forall),
    Mask(Mask),
}

#[derive(Clone, Copy)]
pub(super) struct Mask {
    pub region: Region,
    /// A WHERE mask has an element for each of the assignment's.
    pub is_array: bool,
    pub holds: bool,
    /// The array that it is kept in, and how many loops index that.
    pub kept: Option<(Value, usize)>,
}

/// One nest, as it is being built.
pub(super) struct Opening {
    /// The innermost place so far.
    pub b: Builder,
    /// Outermost first.
    pub loops: Vec<Op>,
    /// An op that comes before all of the nest.
    start: Op,
    copies: HashMap<Value, Value>,
    /// The WHERE masks, with their values unless they are kept.
    masks: Vec<(Mask, Option<Value>)>,
}

impl Opening {
    /// Enters the FORALL loops and masks of `statement`, before its construct.
    pub(super) fn new(construct: Op, statement: Op, frames: &[Frame]) -> Self {
        let b = Builder::before(construct).located(statement.location());
        let mut nest = Self {
            b,
            loops: Vec::new(),
            start: b.anchor(),
            copies: HashMap::new(),
            masks: Vec::new(),
        };
        for &frame in frames {
            match frame {
                Frame::Forall(op) => nest.enter_forall(op),
                Frame::Mask(mask) => {
                    let value = mask.kept.is_none().then(|| nest.evaluate(mask.region));
                    match mask.is_array {
                        true => nest.masks.push((mask, value)),
                        false => nest.enter_mask(mask, value, &[]),
                    }
                }
            }
        }
        nest
    }

    /// The ops before the outermost loop.
    pub(super) fn prologue(&self) -> Vec<Op> {
        let ops = std::iter::successors(Some(self.start), |op| op.next());
        ops.take_while(|&op| op != self.loops[0]).collect()
    }

    /// The mapping of a kept WHERE mask that has the shape of this nest.
    pub(super) fn mapping_of_masks(&self) -> Option<Value> {
        self.masks
            .iter()
            .find_map(|(mask, _)| mapping_of(mask.kept?.0))
    }

    /// Builds a copy of a region, and returns the value that it yields.
    pub(super) fn evaluate(&mut self, region: Region) -> Value {
        let end = self.copy(region);
        let value = end.to::<hlfir::Yield>().entity();
        end.erase();
        value
    }

    /// Builds a copy of a region, and returns its terminator, which the caller erases.
    ///
    /// What is built next goes between the copy and its clean-up.
    pub(super) fn copy(&mut self, region: Region) -> Op {
        let block = region.entry().expect("the region yields a value");
        let mut ops = block.ops();
        let end = ops.next_back().expect("the region has a terminator");
        for op in ops {
            if op.is(hlfir::ExactlyOnce) {
                let value = self.evaluate(op.region());
                self.copies.insert(op.result(), value);
            } else {
                self.copy_op(op);
            }
        }
        let cleanup = end.regions().last().and_then(Region::entry);
        let cleanup = cleanup.map(|block| block.ops()).unwrap_or_default();
        let before_cleanup = self.b.anchor();
        for op in cleanup.into_iter().filter(|op| !op.is_terminator()) {
            self.copy_op(op);
        }
        self.b = Builder::before(before_cleanup);
        self.copy_op(end)
    }

    fn copy_op(&mut self, op: Op) -> Op {
        let copy = self.b.copy(op);
        for inner in copy.walk() {
            inner.map_operands(|old| self.copies.get(&old).copied().unwrap_or(old));
        }
        let results = fold_inquiry(copy).map_or_else(|| copy.results(), |answer| vec![answer]);
        self.copies.extend(op.results().into_iter().zip(results));
        copy
    }

    fn enter_forall(&mut self, op: hlfir::Forall) {
        let regions = [op.lb_region(), op.ub_region(), op.step_region()];
        let [lower, upper, step] = regions.map(|region| match region.entry() {
            Some(_) => {
                let value = self.evaluate(region);
                Poly::of(value_of(self.b, value))
            }
            None => 1.into(),
        });
        let b = self.b;
        let (each, index, body) = if step.constant().is_some() {
            let (each, index, body) = b.do_loop(lower.build(b), upper.build(b), step.build(b));
            (each, Poly::of(index), body)
        } else {
            let last = (upper - &lower + &step).divide(&step) - 1;
            let (each, trip, body) = b.do_loop(b.index(0), last.build(b), b.index(1));
            (each, lower + step * Poly::of(trip), body)
        };
        self.loops.push(each);
        self.b = body;
        let block = op.body_region().entry().expect("a FORALL has a body");
        let argument = block.argument();
        let index = body.convert(index.build(body), argument.ty());
        self.copies.insert(argument, index);
        for name in block.ops().filter(|op| op.is(hlfir::ForallIndex)) {
            if name.result().is_used() {
                let variable = body.local(argument.ty());
                body.store(index, variable);
                self.copies.insert(name.result(), variable);
            }
        }
    }

    /// Enters loops over an array's elements, and the WHERE masks. Returns the element's positions.
    pub(super) fn enter_elements(&mut self, extents: &[Poly]) -> Vec<Poly> {
        let loops = Loops::new(self.b, &from_one(extents));
        self.loops.extend(loops.ops);
        self.b = loops.body;
        for (mask, value) in self.masks.clone() {
            self.enter_mask(mask, value, &loops.indices);
        }
        loops.indices
    }

    fn enter_mask(&mut self, mask: Mask, value: Option<Value>, positions: &[Poly]) {
        let b = self.b;
        let element = match (value, mask.kept) {
            (Some(value), _) => element_at(b, value, positions),
            (None, Some((array, loops))) => {
                build::element(b, array, &place_in(&self.loops[..loops]))
            }
            (None, None) => unreachable!("a mask is computed or kept"),
        };
        let is_true = truth(b, element);
        self.b = b.when(if mask.holds {
            is_true
        } else {
            negate(b, is_true)
        });
    }
}
