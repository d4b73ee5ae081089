//! Where phases are set up in the skeleton of an MPI program.
//!
//! Its ranks go their own ways, and all its callers are known. So a set-up goes before the
//! outermost call, loop or branch that has no other phase, where the most ranks pass it.

use super::groups::{Groups, Setup};
use crate::analysis::outline::is_branch;
use crate::ir::{Block, Op};
use indexmap::IndexMap;
use std::collections::{BTreeSet, HashSet};

struct Placement<'a> {
    groups: &'a Groups,
    needed: IndexMap<Op, Setup>,
    /// The procedures that set up their own phases.
    placed: HashSet<Op>,
}

pub(super) fn setups(groups: &Groups, main: Op) -> IndexMap<Op, Setup> {
    let mut placement = Placement {
        groups,
        needed: IndexMap::new(),
        placed: HashSet::from([main]),
    };
    placement.block(main.body(), None);
    placement.needed
}

impl Placement<'_> {
    /// The leaders of the groups that running an op may need.
    fn leaders(&self, op: Op) -> BTreeSet<usize> {
        let (mut pending, mut seen, mut leaders) =
            (op.walk().to_vec(), HashSet::new(), BTreeSet::new());
        while let Some(inner) = pending.pop() {
            leaders.extend(
                self.groups
                    .numbers
                    .get(&inner)
                    .map(|&site| self.groups.leader(site)),
            );
            let callee = self
                .groups
                .outline
                .callee(inner)
                .filter(|&callee| seen.insert(callee));
            pending.extend(callee.into_iter().flat_map(Op::walk));
        }
        leaders
    }

    fn block(&mut self, block: Block, mut current: Option<usize>) {
        for op in block
            .ops()
            .filter(|&op| self.groups.outline.is_relevant(op))
        {
            match Vec::from_iter(self.leaders(op))[..] {
                [] => {}
                [leader] if current == Some(leader) => {}
                [leader] => {
                    let location = op.location();
                    self.needed.insert(op, Setup { leader, location });
                    current = Some(leader);
                }
                _ => {
                    let callee = self
                        .groups
                        .outline
                        .callee(op)
                        .filter(|&own| self.placed.insert(own));
                    for inner in callee.unwrap_or(op).blocks() {
                        self.block(inner, current.filter(|_| is_branch(op)));
                    }
                    current = None;
                }
            }
        }
    }
}
