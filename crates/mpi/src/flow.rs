//! The order, the loops and the post-dominators of a function's blocks.

use crate::failures;
use crate::program::{BlockId, End, Function};
use petgraph::algo::{dominators, kosaraju_scc};
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{Dfs, Walker};
use std::ops::Range;

pub(crate) struct Flow {
    /// For each header, the blocks of its loop.
    pub loops: Vec<Option<Range<BlockId>>>,
    /// The first block that every path from a block comes to. `None` is the function's end.
    pub joins: Vec<Option<BlockId>>,
    /// The same, for the paths that are not doomed.
    pub sound_joins: Vec<Option<BlockId>>,
    /// The branches that decide whether a block runs.
    pub deciders: Vec<Vec<BlockId>>,
    /// Whether a block is certain to fail before it calls or sends.
    pub doomed: Vec<bool>,
    /// Whether a return, or MPI_Finalize, can follow a block.
    pub lasts: Vec<bool>,
}

impl Flow {
    /// Drops the blocks that cannot run, or only lead to a fault. Orders the rest so that only the
    /// edges to headers go backwards, and each loop is in one piece.
    pub(crate) fn arrange(function: &mut Function) -> Self {
        let mut is_looped = vec![false; function.blocks.len()];
        for members in kosaraju_scc(&graph(function, 0..function.blocks.len(), None)) {
            members
                .iter()
                .for_each(|&member| is_looped[member] = members.len() > 1);
        }
        failures::skip(function, &is_looped);
        let graph = graph(function, 0..function.blocks.len(), None);
        let mut live: Vec<_> = Dfs::new(&graph, 0).iter(&graph).collect();
        live.sort_unstable();
        let (mut order, mut loops) = (Vec::new(), Vec::new());
        sort(function, &live, &mut order, &mut loops);

        let mut numbers = vec![None; function.blocks.len()];
        for (number, &old) in order.iter().enumerate() {
            numbers[old] = Some(number);
        }
        let renumbered = order.iter().map(|&old| {
            let mut block = function.blocks[old].clone();
            let renumber = |target: &mut BlockId| numbers[*target].map(|new| *target = new);
            match &mut block.end {
                End::Jump(target) => _ = renumber(target),
                End::Branch(_, targets) => _ = targets.each_mut().map(renumber),
                _ => {}
            }
            for phi in &mut block.phis {
                phi.incoming
                    .retain_mut(|(from, _)| renumber(from).is_some());
            }
            block
        });
        function.blocks = renumbered.collect();

        let doomed = failures::doomed(function);
        let mut flow = Self {
            loops: vec![None; order.len()],
            joins: joins(function, &loops, &vec![false; order.len()]),
            sound_joins: joins(function, &loops, &doomed),
            doomed,
            lasts: lasts(function),
            deciders: vec![Vec::new(); order.len()],
        };
        for blocks in loops {
            flow.loops[blocks.start] = Some(blocks.clone());
        }
        for (from, block) in function.blocks.iter().enumerate() {
            for &target in block.end.targets() {
                let below = std::iter::successors(Some(target), |&at| flow.joins[at]);
                for at in below.take_while(|&at| Some(at) != flow.joins[from]) {
                    flow.deciders[at].push(from);
                }
            }
        }
        flow
    }
}

/// The edges among `blocks`, less those to `header`.
fn graph(
    function: &Function,
    blocks: impl Iterator<Item = BlockId> + Clone,
    header: Option<BlockId>,
) -> DiGraphMap<BlockId, ()> {
    let mut graph = DiGraphMap::new();
    blocks.clone().for_each(|block| _ = graph.add_node(block));
    for from in blocks {
        for &to in function.blocks[from].end.targets() {
            if graph.contains_node(to) && Some(to) != header {
                graph.add_edge(from, to, ());
            }
        }
    }
    graph
}

/// Appends `blocks`, which are entered at the first.
fn sort(
    function: &Function,
    blocks: &[BlockId],
    order: &mut Vec<BlockId>,
    loops: &mut Vec<Range<BlockId>>,
) {
    let graph = graph(function, blocks.iter().copied(), Some(blocks[0]));
    for mut members in kosaraju_scc(&graph).into_iter().rev() {
        if members.len() == 1 && !graph.contains_edge(members[0], members[0]) {
            order.push(members[0]);
            continue;
        }
        members.sort_unstable();
        let is_entered = |&member: &BlockId| {
            let mut before = graph.neighbors_directed(member, petgraph::Incoming);
            before.any(|from| members.binary_search(&from).is_err())
        };
        let header = members.iter().position(is_entered).unwrap_or(0);
        members.swap(0, header);
        let start = order.len();
        sort(function, &members, order, loops);
        loops.push(start..order.len());
    }
}

fn lasts(function: &Function) -> Vec<bool> {
    let mut lasts = vec![false; function.blocks.len()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (at, block) in function.blocks.iter().enumerate().rev() {
            let ends = matches!(block.end, End::Return(_) | End::Stop);
            let now = ends || block.end.targets().iter().any(|&to| lasts[to]);
            changed |= std::mem::replace(&mut lasts[at], now) != now;
        }
    }
    lasts
}

fn joins(function: &Function, loops: &[Range<BlockId>], left_out: &[bool]) -> Vec<Option<BlockId>> {
    let end = function.blocks.len();
    let mut backwards = DiGraphMap::<BlockId, ()>::new();
    backwards.add_node(end);
    for (from, block) in function.blocks.iter().enumerate() {
        match block.end.targets() {
            _ if left_out[from] => {}
            [] => _ = backwards.add_edge(end, from, ()),
            targets => backwards.extend(targets.iter().map(|&to| (to, from))),
        }
    }
    // A loop without an exit is left in some call. Its last block stands for that.
    for blocks in loops {
        let mut targets = function.blocks[blocks.clone()]
            .iter()
            .flat_map(|b| b.end.targets());
        if targets.all(|to| blocks.contains(to) || left_out[*to]) {
            backwards.add_edge(end, blocks.end - 1, ());
        }
    }
    let tree = dominators::simple_fast(&backwards, end);
    let join = |block| tree.immediate_dominator(block).filter(|&join| join != end);
    (0..end).map(join).collect()
}
