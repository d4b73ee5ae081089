//! REDISTRIBUTE and REALIGN: each array that moves is assigned to a new one.

use super::mapper::Mapper;
use super::placement::{Key, Placement};
use crate::analysis::liveness::Liveness;
use crate::analysis::memory::Memory;
use crate::ir::{Builder, Op, hlfir, hpf};
use crate::passes::build;
use crate::passes::import::{mapped, variables};

use std::rc::Rc;

impl Mapper<'_> {
    /// Moves something to a new placement, and with it all that is ultimately aligned with it.
    pub(super) fn remap(&mut self, key: Key, at: Op, placement: Rc<Placement>, root: Key) {
        let is_root = root == key;
        let key = self.ensure_storage(key, at);
        let root = if is_root { key } else { root };
        let mut moves = vec![(key, placement.clone())];
        for (&other, entity) in self
            .entities
            .iter()
            .filter(|&(&other, _)| is_root && other != key)
        {
            let has_ended =
                (entity.end).is_some_and(|end| !end.is_erased() && end.result().dominates(at));
            let can_move = entity.declare.is_none_or(mapped::remaps);
            let is_here = |declare: hlfir::Declare| {
                matches!(other, Key::Static(_))
                    || declare.function() == at.function() && declare.result().dominates(at)
            };
            if let Some(placed) = self.placed(other, at).filter(|placed| placed.root == key)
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
                .filter(|&op| !mapped::is_replicated(op))
            {
                self.move_array(at, declare, &placement);
            }
            self.record(key, at, placement, root);
        }
    }

    fn move_array(&mut self, at: Op, declare: hlfir::Declare, placement: &Placement) {
        let b = Builder::before(at);
        let function = at.function().expect("code is in a function");
        let is_here = declare.function() == Some(function);
        let is_live = !is_here
            || Liveness::new(&Memory::default(), declare.result(), function)
                .is_read_after(at, None);
        let old = variables::contents(b, declare);
        let placement = Placement {
            location: at.location(),
            ..placement.clone()
        };
        let array = placement.allocate(b, declare);
        if is_live {
            let new = variables::stand_in(b, old.ty().element(), &placement.bounds);
            self.found.arrays.insert(new, array);
            b.assign(old, new.result()).mark(hpf::REMAP);
        }
        build::free(b, old);
        self.found.slots.set(b, declare, array);
    }
}
