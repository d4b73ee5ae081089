//! REDISTRIBUTE and REALIGN: each array that moves is assigned to a new one.

use super::mapper::{Key, Mapper};
use super::placement::Placement;
use super::variables;
use crate::analysis::liveness::Liveness;
use crate::analysis::memory::Memory;
use crate::analysis::sweep::Sweep;
use crate::analysis::usage::Usage;
use crate::ir::{Attr, Builder, Op};
use crate::passes::{build, simplify};
use std::rc::Rc;

/// The unit attribute of the assignment that moves an array, and then of its outermost loop.
pub(super) const COPY: &str = "hpf.remap";

/// Erases the copies of arrays that loops overwrite before they are read.
pub(super) fn drop_dead_copies(function: Op) {
    let usage = Usage::default();
    let mut copies = function.find("fir.do_loop");
    copies.retain(|op| op.has(COPY));
    for &op in copies.iter().rev() {
        op.remove_attr(COPY);
        if let Some(sweep) = Sweep::of(&usage.memory, op)
            && let Some(write) = sweep.references.iter().find(|r| r.touch.writes)
            && usage.is_dead_after(op, write.array, &write.layout.bounds)
        {
            op.erase();
        }
    }
    if !copies.is_empty() {
        simplify::sweep(function);
    }
}

impl Mapper<'_> {
    /// Moves something to a new placement, and with it all that is ultimately aligned with it.
    pub(super) fn remap(&mut self, key: Key, call: Op, placement: Rc<Placement>, root: Key) {
        let is_root = root == key;
        let key = self.ensure_storage(key, call);
        let root = if is_root { key } else { root };
        let mut moves = vec![(key, placement.clone())];
        for (&other, entity) in self
            .entities
            .iter()
            .filter(|&(&other, _)| is_root && other != key)
        {
            let has_ended =
                (entity.end).is_some_and(|end| !end.is_erased() && end.result().dominates(call));
            let can_move = entity
                .declare
                .is_none_or(|declare| self.census.remaps(declare));
            let is_here = |declare: Op| {
                matches!(other, Key::Static(_))
                    || declare.enclosing("func.func") == call.enclosing("func.func")
                        && declare.result().dominates(call)
            };
            if let Some(placed) = self.placed(other, call).filter(|placed| placed.root == key)
                && can_move
                && !has_ended
                && entity.declare.is_none_or(is_here)
            {
                moves.push((other, placed.placement.rerooted(&placement)));
            }
        }
        for (key, placement) in moves {
            if let Some(declare) = self.entities[&key]
                .declare
                .filter(|&op| !self.census.is_replicated(op))
            {
                self.move_array(call, declare, &placement);
            }
            self.record(key, call, placement, root);
        }
    }

    fn move_array(&mut self, call: Op, declare: Op, placement: &Placement) {
        let b = Builder::before(call);
        let function = call.enclosing("func.func").expect("code is in a function");
        let is_here = declare.enclosing("func.func") == Some(function);
        let is_live = !is_here
            || Liveness::new(&Memory::default(), declare.result(), function)
                .is_read_after(call, None);
        let old = variables::contents(b, declare);
        let placement = Placement {
            location: call.location(),
            ..placement.clone()
        };
        let array = variables::allocate(b, declare, &placement);
        if is_live {
            let new = variables::stand_in(b, old.ty().element(), &placement.bounds);
            self.found.arrays.insert(new, array);
            b.assign(old, new.result()).set_attr(COPY, Attr::unit());
        }
        build::free(b, old);
        self.found.slots.set(b, declare, array);
    }
}
