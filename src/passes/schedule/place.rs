//! Where phases are set up.
//!
//! Each site wants its phase just before it, and a loop that has only one phase wants it before
//! the loop. A want becomes a `phase.setup` unless every path to it has that phase current already.
//! A procedure relies on no caller, and nothing is known after a call.

use super::groups::{Groups, Setup};
use crate::analysis::outline::{Node, is_branch};
use crate::analysis::site;
use crate::ir::{Block, Builder, Dialect, Op, Region, Value, comm, func, phase, scf};
use crate::passes::build::available;
use indexmap::{IndexMap, IndexSet};
use std::collections::HashMap;

/// The leader of the group that is current on every path, if there is one.
type Current = Option<usize>;

struct Placement<'a> {
    groups: &'a Groups,
    wants: HashMap<Op, Setup>,
    needed: IndexMap<Op, Setup>,
}

/// The set-ups that the groups need, each with the op that it goes before.
pub(super) fn setups(groups: &Groups) -> IndexMap<Op, Setup> {
    if let Some(main) = groups
        .outline
        .main()
        .filter(|main| main.module().has(comm::SEQUENCE))
    {
        return super::place_calls::setups(groups, main);
    }
    let mut placement = Placement {
        groups,
        wants: HashMap::new(),
        needed: IndexMap::new(),
    };
    for (procedure, body) in &groups.outline.procedures {
        Node::walk(body).into_iter().for_each(|n| placement.want(n));
        placement.region(procedure.region(), None);
    }
    placement.needed
}

impl Placement<'_> {
    fn want(&mut self, node: &Node) {
        match node {
            Node::Site(op) => {
                let (leader, location) = (self.leader(*op), op.location());
                self.wants
                    .extend(leader.map(|leader| (*op, Setup { leader, location })));
            }
            Node::Loop(inner) => {
                let Some(leader) = self.only_group(&inner.body) else {
                    return;
                };
                let inputs = self.groups.inputs(&self.groups.members(&[leader]));
                let location = inner.location;
                for &entry in &inner.entries {
                    if inputs.iter().all(|input| input.dominates(entry)) {
                        self.wants.insert(entry, Setup { leader, location });
                    }
                }
            }
            Node::Call(_) | Node::Branch(_) => {}
        }
    }

    fn leader(&self, site: Op) -> Option<usize> {
        Some(self.groups.leader(*self.groups.numbers.get(&site)?))
    }

    fn only_group(&self, nodes: &[Node]) -> Option<usize> {
        let mut leaders = Vec::new();
        for node in Node::walk(nodes) {
            match node {
                Node::Site(op) => leaders.extend(self.leader(*op)),
                Node::Call(_) => return None,
                _ => {}
            }
        }
        leaders.dedup();
        (leaders.len() == 1).then(|| leaders[0])
    }

    /// Follows a region that is entered with `current`. Returns what is current when it ends.
    fn region(&mut self, region: Region, current: Current) -> Current {
        let Some(entry) = region.entry() else {
            return current;
        };
        let mut entering = HashMap::from([(entry, current)]);
        let (mut pending, mut exits) = (vec![entry], Vec::new());
        while let Some(block) = pending.pop() {
            let leaving = self.block(block, entering[&block]);
            if block.successors().is_empty() {
                exits.push(leaving);
            }
            for next in block.successors().into_iter().rev() {
                let before = entering.get(&next).copied();
                let now = before.map_or(leaving, |before| meet(before, leaving));
                if entering.insert(next, now) != Some(now) {
                    pending.push(next);
                }
            }
        }
        exits.into_iter().reduce(meet).flatten()
    }

    fn block(&mut self, block: Block, mut current: Current) -> Current {
        let outline = &self.groups.outline;
        for op in block.ops() {
            if let Some(&want) = self.wants.get(&op)
                && current.replace(want.leader) != Some(want.leader)
            {
                self.needed.insert(op, want);
            }
            if !outline.is_relevant(op) || op.is(func::Func) {
                continue;
            }
            current = if outline.is_call(op) {
                None
            } else if is_branch(op) || op.is(scf::ExecuteRegion) {
                let arms = op.regions();
                arms.map(|arm| self.region(arm, current))
                    .reduce(meet)
                    .flatten()
            } else if site::is_site(op) {
                current
            } else {
                self.repeated(op, current)
            };
        }
        current
    }

    /// Follows an op that may run its regions any number of times, in any order.
    fn repeated(&mut self, op: Op, current: Current) -> Current {
        let regions = op.regions();
        let after = regions.fold(current, |all, body| meet(all, self.region(body, current)));
        match after == current {
            true => current,
            false => self.repeated(op, None),
        }
    }
}

fn meet(a: Current, b: Current) -> Current {
    a.filter(|_| a == b)
}

/// Builds the set-ups of the phase `name`, each for the op that it goes before.
pub(super) fn build(groups: &Groups, members: &[usize], setups: &[(&Op, &Setup)], name: &str) {
    let inputs = groups.inputs(members);
    let late = members.iter().map(|&site| &groups.sites[site]);
    let late = late.filter(|site| site.load.is_late());
    let mut scds = Vec::from_iter(late.flat_map(|site| site::scds(*site.op)));
    // A copy of every SCD at every set-up would grow with the square of the sites.
    if let Some(first) = earliest(&inputs).filter(|_| setups.len() > 1) {
        let mut built = IndexMap::new();
        scds.iter_mut()
            .for_each(|scd| *scd = available(*scd, first, &mut built));
    }
    for &(&user, setup) in setups {
        let (before, mut built) = (start(groups, user, &inputs), IndexMap::new());
        let own = Vec::from_iter(scds.iter().map(|&scd| available(scd, before, &mut built)));
        (Builder::before(before).located(setup.location))
            .op::<phase::Setup>()
            .phase(name)
            .scds(&own)
            .build();
    }
}

/// The first op that has all of these values.
fn earliest(inputs: &IndexSet<Value>) -> Option<Op> {
    let after = |input: &Value| {
        input
            .def()
            .map_or_else(|| input.block().ops().next(), Op::next)
    };
    let later = |best: Option<Op>, input: &Value| {
        best.filter(|&op| input.dominates(op))
            .or_else(|| after(input))
    };
    inputs.iter().fold(None, later)
}

/// The op that a set-up goes before. Circuits are slow to move, so they start as soon as the network is free.
fn start(groups: &Groups, mut before: Op, inputs: &IndexSet<Value>) -> Op {
    if groups.model.network.ocs().is_some() {
        let is_passable = |op: &Op| {
            !groups.outline.is_relevant(*op)
                && op.dialect() != Dialect::Phase
                && !op.results().iter().any(|result| inputs.contains(result))
        };
        while let Some(earlier) = before.previous().filter(is_passable) {
            before = earlier;
        }
    }
    before
}

/// Ends the last phase where the main program returns.
pub(super) fn flush(groups: &Groups) {
    if let Some(main) = groups.outline.main() {
        let ends = main.blocks().filter_map(Block::terminator);
        for end in ends.filter(|end| end.is(func::Return)) {
            Builder::before(end).op::<phase::Flush>().build();
        }
    }
}
