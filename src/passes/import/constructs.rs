//! WHERE and FORALL: each assignment becomes a nest of its own, under the masks around it.
//!
//! A mask is computed again in each nest, unless the construct may change it. Then it is kept in a
//! temporary.

use super::lower::{Lowering, build_all, inline};
use super::opening::{Frame, Mask, Opening};
use super::view::shape_extents;
use crate::analysis::memory::calls::is_pure;
use crate::analysis::memory::{self, Memory};
use crate::analysis::nest::INDEPENDENT;
use crate::analysis::symbol::{Kind, Symbol};
use crate::ir::{Attr, Builder, Op, Region, Result, Type, Value};
use crate::passes::build::{self, element_at, truth, value_of};

struct Construct<'a> {
    lowering: &'a mut Lowering,
    op: Op,
    temporaries: Vec<Value>,
}

impl Lowering {
    pub(super) fn construct(&mut self, op: Op) -> Result<()> {
        let memory = Memory::default();
        let acts = |&call: &Op| {
            memory::runs_code(call) && {
                let summary = memory.summary(call);
                summary.has_side_effects() || summary.collective.is_some() && !is_pure(call)
            }
        };
        if let Some(call) = op.walk().iter().find(|call| acts(call)) {
            return Err(call.error(
                "this construct calls a procedure that is not pure; compute its value first",
            ));
        }
        let mut construct = Construct {
            lowering: self,
            op,
            temporaries: Vec::new(),
        };
        construct.visit(op, &mut Vec::new())?;
        for array in construct.temporaries {
            build::free(Builder::before(op), array);
        }
        op.erase();
        Ok(())
    }
}

impl Construct<'_> {
    fn visit(&mut self, op: Op, frames: &mut Vec<Frame>) -> Result<()> {
        let regions = op.regions();
        let frame = match op.name() {
            "hlfir.region_assign" => return self.assignment(op, frames),
            "hlfir.forall" => {
                if regions[..3].iter().any(|&r| self.may_change(r, op)) {
                    return Err(op.error(
                        "the bounds of this FORALL read an array that the construct assigns; compute them first",
                    ));
                }
                Frame::Forall(op)
            }
            "hlfir.elsewhere" if regions[0].entry().is_none() => {
                return self.body(op, frames);
            }
            "hlfir.where" | "hlfir.elsewhere" | "hlfir.forall_mask" => {
                Frame::Mask(self.mask(op, frames)?)
            }
            _ => return Ok(()),
        };
        frames.push(frame);
        self.body(op, frames)?;
        frames.pop();
        Ok(())
    }

    fn body(&mut self, op: Op, frames: &mut Vec<Frame>) -> Result<()> {
        let body = op.regions().pop().and_then(Region::entry);
        for inner in body.map(|block| block.ops()).unwrap_or_default() {
            // ELSEWHERE comes last in the branch to which it is the alternative.
            if let ("hlfir.elsewhere", Some(Frame::Mask(mask))) = (inner.name(), frames.last_mut())
            {
                mask.holds = false;
            }
            self.visit(inner, frames)?;
        }
        Ok(())
    }

    /// Whether an assignment in `op`, other than its last, may change what a region computes.
    fn may_change(&self, region: Region, op: Op) -> bool {
        let memory = Memory::default();
        let identity = |address: Value| {
            let root = memory::root(address);
            root.def()
                .and_then(|op| self.lowering.views.array(op))
                .unwrap_or(root)
        };
        let ops: Vec<_> = region
            .blocks()
            .into_iter()
            .flat_map(|b| b.ops())
            .flat_map(Op::walk)
            .collect();
        let is_own = |op: &Op| {
            memory::is_call(*op)
                && op.callee().is_none_or(|name| {
                    Symbol::of(name).kind == Kind::Procedure || memory::enters_program(*op)
                })
        };
        let read = memory.footprint_of(&ops).roots;
        let mut assignments = op.find("hlfir.region_assign");
        assignments.pop();
        let changes = |assignment: &Op| {
            let target = assignment.regions()[1]
                .entry()
                .and_then(|block| block.terminator());
            let target = target.and_then(|end| end.find("hlfir.yield").pop());
            let target = target.map(|end| identity(end.operand(0)));
            ops.iter().any(is_own)
                || read
                    .keys()
                    .any(|&root| target.is_none_or(|t| memory.may_alias(identity(root), t)))
        };
        assignments.iter().any(changes)
    }

    fn mask(&mut self, op: Op, frames: &[Frame]) -> Result<Mask> {
        let region = op.regions()[0];
        let is_array = !op.is("hlfir.forall_mask");
        let mut mask = Mask {
            region,
            is_array,
            holds: true,
            kept: None,
        };
        if !self.may_change(region, op) {
            return Ok(mask);
        }
        let mut nest = Opening::new(self.op, op, frames);
        let value = nest.evaluate(region);
        let mut positions = Vec::new();
        if is_array {
            positions = nest.enter_elements(&self.lowering.views.extents(nest.b, value));
        }
        let b = nest.b;
        let element = b.convert(truth(b, element_at(b, value, &positions)), Type::logical(1));
        self.lowering.lower_all(nest.prologue())?;
        let array = self
            .lowering
            .keep(&nest.loops, b, element, nest.mapping_of_masks())?;
        nest.loops
            .iter()
            .for_each(|op| op.set_attr(INDEPENDENT, Attr::unit()));
        self.temporaries.push(array);
        mask.kept = Some((array, nest.loops.len()));
        Ok(mask)
    }

    fn assignment(&mut self, op: Op, frames: &[Frame]) -> Result<()> {
        let regions = op.regions();
        if regions[2].entry().is_some() {
            return Err(
                op.error("this statement has a defined assignment; call its subroutine instead")
            );
        }
        let mut nest = Opening::new(self.op, op, frames);
        let mut value = nest.evaluate(regions[0]);
        if value.ty().rank() == 0 {
            value = value_of(nest.b, value);
        }
        let end = nest.copy(regions[1]);
        let (positions, variable);
        if end.is("hlfir.elemental_addr") {
            let extents = shape_extents(end.operand(0));
            let extents = extents.ok_or_else(|| op.error(super::UNTRANSLATED))?;
            positions = nest.enter_elements(&extents);
            variable = inline(nest.b, end, &build_all(nest.b, &positions));
        } else {
            let array = end.operand(0);
            positions = nest.enter_elements(&self.lowering.views.extents(nest.b, array));
            variable = element_at(nest.b, array, &positions);
        }
        end.erase();
        let b = nest.b;
        let store = b.assign(value_of(b, element_at(b, value, &positions)), variable);
        self.lowering.lower_all(nest.prologue())?;
        self.lowering.settle(&nest.loops, store)
    }
}
