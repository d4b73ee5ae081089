//! The branches between the blocks of one region.

use crate::ir::{Block, Region};
use indexmap::IndexSet;
use std::collections::HashMap;

pub(crate) struct Graph {
    /// The blocks that can be reached, in reverse postorder.
    pub order: IndexSet<Block>,
    predecessors: HashMap<Block, Vec<Block>>,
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
        Self {
            order: finished.into_iter().rev().collect(),
            predecessors,
        }
    }

    /// One entry for each branch to `block`.
    pub(crate) fn predecessors(&self, block: Block) -> &[Block] {
        self.predecessors.get(&block).map_or(&[], Vec::as_slice)
    }

    /// The position in `order` of each block's immediate dominator (Cooper, Harvey and Kennedy).
    pub(crate) fn dominators(&self) -> Vec<usize> {
        let mut dominators = vec![None; self.order.len()];
        dominators[0] = Some(0);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (position, &block) in self.order.iter().enumerate().skip(1) {
                let meet = |mut a: usize, mut b: usize| {
                    while a != b {
                        (a, b) = (a.min(b), dominators[a.max(b)].unwrap_or(0));
                    }
                    a
                };
                let found = (self.predecessors(block).iter())
                    .filter_map(|from| self.order.get_index_of(from))
                    .filter(|&from| dominators[from].is_some())
                    .reduce(meet);
                changed |= std::mem::replace(&mut dominators[position], found) != found;
            }
        }
        dominators
            .into_iter()
            .map(Option::unwrap_or_default)
            .collect()
    }

    /// The blocks of each natural loop, with its header first.
    pub(crate) fn loops(&self) -> Vec<IndexSet<Block>> {
        let dominators = self.dominators();
        let mut loops = Vec::new();
        for (position, &header) in self.order.iter().enumerate() {
            let is_dominated = |block: &&Block| {
                let up = |&at: &usize| (at != 0).then(|| dominators[at]);
                std::iter::successors(self.order.get_index_of(*block), up).any(|at| at == position)
            };
            let latches: Vec<_> = self
                .predecessors(header)
                .iter()
                .filter(is_dominated)
                .copied()
                .collect();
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
