//! WHERE and FORALL: each assignment becomes a nest of its own, under the masks around it.
//!
//! A mask is computed again in each nest, unless the construct may change it. Then it is kept in a
//! temporary.

use super::Lowering;
use super::opening::{Frame, Mask, Opening};
use crate::analysis::memory::{self, Memory};
use crate::analysis::symbol::{Kind, Symbol};
use crate::ir::{Builder, Is, Op, Region, Result, Type, Value, hlfir, hpf};
use crate::passes::build::{self, element_at, truth, value_of};
use crate::passes::import::intrinsics::elementals::{build_all, inline};
use crate::passes::import::view::shape_extents;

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
                summary.has_side_effects() || summary.collective.is_some() && !call.is_pure()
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
        let frame = match op.view() {
            Is::HlfirRegionAssign(op) => return self.assignment(op, frames),
            Is::HlfirForall(each) => {
                if [each.lb_region(), each.ub_region(), each.step_region()]
                    .iter()
                    .any(|&r| self.may_change(r, op))
                {
                    return Err(op.error(
                        "the bounds of this FORALL read an array that the construct assigns; compute them first",
                    ));
                }
                Frame::Forall(each)
            }
            Is::HlfirElsewhere(other) if other.mask_region().entry().is_none() => {
                return self.body(op, frames);
            }
            Is::HlfirWhere(_) | Is::HlfirElsewhere(_) | Is::HlfirForallMask(_) => {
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
        let body = op.regions().last().and_then(Region::entry);
        for inner in body.map(|block| block.ops()).unwrap_or_default() {
            // ELSEWHERE comes last in the branch to which it is the alternative.
            if let (hlfir::Elsewhere, Some(Frame::Mask(mask))) = (inner.code(), frames.last_mut()) {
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
        let ops: Vec<_> = region.ops().flat_map(Op::walk).collect();
        let is_own = |op: &Op| {
            memory::is_call(*op)
                && op.callee().is_none_or(|name| {
                    Symbol::of(name).kind == Kind::Procedure || memory::enters_program(*op)
                })
        };
        let read = memory.footprint_of(&ops).roots;
        let mut assignments = op.all::<hlfir::RegionAssign>();
        assignments.next_back();
        let changes = |assignment: &hlfir::RegionAssign| {
            let target = assignment
                .lhs_region()
                .entry()
                .and_then(|block| block.terminator());
            let target = target.and_then(|end| end.all::<hlfir::Yield>().last());
            let target = target.map(|end| identity(end.entity()));
            ops.iter().any(is_own)
                || read
                    .keys()
                    .any(|&root| target.is_none_or(|t| memory.may_alias(identity(root), t)))
        };
        assignments.iter().any(changes)
    }

    fn mask(&mut self, op: Op, frames: &[Frame]) -> Result<Mask> {
        let region = op.region();
        let is_array = !op.is(hlfir::ForallMask);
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
        nest.loops.iter().for_each(|op| op.mark(hpf::INDEPENDENT));
        self.temporaries.push(array);
        mask.kept = Some((array, nest.loops.len()));
        Ok(mask)
    }

    fn assignment(&mut self, op: hlfir::RegionAssign, frames: &[Frame]) -> Result<()> {
        if op.user_defined_assignment_region().entry().is_some() {
            return Err(
                op.error("this statement has a defined assignment; call its subroutine instead")
            );
        }
        let mut nest = Opening::new(self.op, *op, frames);
        let mut value = nest.evaluate(op.rhs_region());
        if value.ty().rank() == 0 {
            value = value_of(nest.b, value);
        }
        let end = nest.copy(op.lhs_region());
        let (positions, variable);
        if let Some(vector) = end.cast::<hlfir::ElementalAddr>() {
            let extents = shape_extents(vector.shape());
            let extents = extents.ok_or_else(|| op.error(crate::passes::import::UNTRANSLATED))?;
            positions = nest.enter_elements(&extents);
            variable = inline(nest.b, end, &build_all(nest.b, &positions));
        } else {
            let array = end.to::<hlfir::Yield>().entity();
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
