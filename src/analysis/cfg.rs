//! The branches between the blocks of one region.

use crate::ir::{Block, Region, fir, func, scf};
use indexmap::IndexSet;
use petgraph::algo::dominators::{Dominators, simple_fast};
use petgraph::graphmap::DiGraphMap;
use std::collections::HashMap;

pub(crate) struct Graph {
    /// The blocks that can be reached, in reverse postorder.
    pub order: IndexSet<Block>,
    predecessors: HashMap<Block, Vec<Block>>,
    /// By positions in `order`.
    dominators: Dominators<usize>,
}

impl Graph {
    pub(crate) fn of(region: Region) -> Self {
        let mut predecessors: HashMap<_, Vec<_>> = HashMap::new();
        let mut finished = Vec::new();
        let mut stack = Vec::from_iter(region.entry().map(|entry| (entry, entry.successors())));
        while let Some((block, rest)) = stack.last_mut() {
            let Some(next) = rest.pop() else {
                finished.extend(stack.pop().map(|(block, _)| block));
                continue;
            };
            let known = predecessors.entry(next).or_default();
            known.push(*block);
            if known.len() == 1 {
                stack.push((next, next.successors()));
            }
        }
        let order: IndexSet<_> = finished.into_iter().rev().collect();
        let at = |block: &Block| order.get_index_of(block).unwrap_or_default();
        let branches =
            |from: &Block| Vec::from_iter(from.successors().iter().map(|to| (at(from), at(to))));
        let mut graph = DiGraphMap::<_, ()>::from_edges(order.iter().flat_map(branches));
        let entry = graph.add_node(0);
        Self {
            dominators: simple_fast(&graph, entry),
            order,
            predecessors,
        }
    }

    /// One entry for each branch to `block`.
    pub(crate) fn predecessors(&self, block: Block) -> &[Block] {
        self.predecessors.get(&block).map_or(&[], Vec::as_slice)
    }

    /// The position in `order` of each block's immediate dominator.
    pub(crate) fn dominators(&self) -> impl Iterator<Item = usize> {
        (0..self.order.len()).map(|at| self.dominators.immediate_dominator(at).unwrap_or(0))
    }

    /// Whether every path to `block` passes `first`.
    pub(crate) fn dominates(&self, first: Block, block: Block) -> bool {
        let at = self.order.get_index_of(&block);
        let mut above = at
            .and_then(|at| self.dominators.dominators(at))
            .into_iter()
            .flatten();
        above.any(|at| self.order[at] == first)
    }

    /// The blocks of each natural loop, with its header first.
    pub(crate) fn loops(&self) -> Vec<IndexSet<Block>> {
        let mut loops = Vec::new();
        for &header in &self.order {
            let mut latches = self.predecessors(header).to_vec();
            latches.retain(|&block| self.dominates(header, block));
            if !latches.is_empty() {
                let body = closure(&latches, header, |block| self.predecessors(block).to_vec());
                loops.push(std::iter::once(header).chain(body).collect());
            }
        }
        loops
    }

    /// The blocks that have a path to `block` which avoids `barrier`.
    pub(crate) fn leading_to(&self, block: Block, barrier: Block) -> IndexSet<Block> {
        closure(self.predecessors(block), barrier, |b| {
            self.predecessors(b).to_vec()
        })
    }
}

/// Whether a block may run more than once in one call of its function.
pub(crate) fn repeats(block: Block) -> bool {
    let (parent, entry) = (block.parent(), block.region().entry().unwrap_or(block));
    closure(&block.successors(), entry, Block::successors).contains(&block)
        || match parent.code() {
            func::Func => false,
            fir::If | scf::ExecuteRegion => repeats(parent.block()),
            _ => true,
        }
}

/// The blocks that `start` leads to without passing `barrier`, itself included.
pub(crate) fn reached_from(start: Block, barrier: Block) -> IndexSet<Block> {
    closure(&[start], barrier, Block::successors)
}

fn closure(start: &[Block], barrier: Block, next: impl Fn(Block) -> Vec<Block>) -> IndexSet<Block> {
    let mut found = IndexSet::new();
    let mut pending = start.to_vec();
    while let Some(block) = pending.pop() {
        if block != barrier && found.insert(block) {
            pending.extend(next(block));
        }
    }
    found
}
