//! Cuts a program down to what can affect its messages.

mod counters;
mod points_to;
mod relevance;
mod writes;

pub(crate) use counters::Counters;
pub(crate) use points_to::{ENDLESS, Origin, PointsTo};

use crate::calls::Call;
use crate::flow::Flow;
use crate::program::{
    Action, BlockId, End, Function, FunctionId, Instruction, Operand, Program, SiteTag,
};
use relevance::{Item, Relevance};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// Blocks and registers keep their numbers. A branch that does not matter has become a jump to
/// where its arms join, and a load of data has no operand.
pub(crate) struct Slice {
    pub functions: Vec<Function>,
    /// The origins that are read.
    pub origins: FxHashSet<Origin>,
    /// The arguments of MPI calls through which something is written that matters.
    pub deliveries: FxHashSet<(SiteTag, usize)>,
    /// For each function, those that it may call.
    pub callees: Vec<Vec<FunctionId>>,
    /// Whether each function may send.
    pub talks: Vec<bool>,
    /// Whether each function may come to a recursion, whose length no loop shows.
    pub recurs: Vec<bool>,
    /// The collectives that carry something which matters.
    pub meetings: FxHashSet<&'static str>,
    /// By function and header.
    pub loops: FxHashMap<(FunctionId, BlockId), Loop>,
}

pub(crate) struct Loop {
    /// Whether it may send.
    pub talks: bool,
    pub counters: Counters,
}

impl Slice {
    pub(crate) fn new(program: &Program, flows: &[Flow], pointers: &PointsTo) -> Self {
        let relevance = Relevance::new(program, flows, pointers);
        let ids = 0..program.functions.len();
        let cut = |id: FunctionId| cut(id, &program.functions[id], &flows[id], &relevance);
        let functions: Vec<_> = ids.clone().map(cut).collect();
        let delivery = |item: &Item| match *item {
            Item::Delivery((id, block, at), position) => {
                match program.functions[id].blocks[block].instructions[at].action {
                    Action::Mpi(call, _, tag) => Some((call, (tag, position))),
                    _ => None,
                }
            }
            _ => None,
        };
        let callees = |id: FunctionId| {
            let calls = functions[id]
                .instructions()
                .filter(|i| matches!(i.action, Action::Call));
            calls
                .flat_map(|call| pointers.functions(id, call.operands[0]))
                .collect()
        };
        let deliveries: Vec<_> = relevance.kept.iter().filter_map(delivery).collect();
        let calls = deliveries.iter().map(|delivery| delivery.0);
        let calls = calls.filter(|call: &&Call| call.contribution().is_some());
        let mut slice = Self {
            meetings: calls.map(|call| &*call.name).collect(),
            deliveries: deliveries.iter().map(|delivery| delivery.1).collect(),
            talks: Vec::new(),
            recurs: Vec::new(),
            callees: ids.clone().map(callees).collect(),
            origins: relevance.origins,
            functions,
            loops: FxHashMap::default(),
        };
        let sends = |function: &Function| function.instructions().any(|i| i.site().is_some());
        slice.talks = slice.leading_to(slice.functions.iter().map(sends).collect());
        let calls_itself = |id: FunctionId| slice.reach(slice.callees[id].clone()).contains(&id);
        slice.recurs = slice.leading_to(ids.clone().map(calls_itself).collect());
        for id in ids {
            for blocks in flows[id].loops.iter().flatten() {
                let function = &slice.functions[id];
                let mut inside = function.blocks[blocks.clone()]
                    .iter()
                    .flat_map(|b| &b.instructions);
                let talks = inside.any(|instruction| match instruction.action {
                    Action::Call => (pointers.functions(id, instruction.operands[0]).iter())
                        .any(|&callee| slice.talks[callee]),
                    _ => instruction.site().is_some(),
                });
                let counters = Counters::of(function, blocks);
                slice
                    .loops
                    .insert((id, blocks.start), Loop { talks, counters });
            }
        }
        slice
    }

    /// These functions, and all that they may call.
    pub(crate) fn reach(&self, mut pending: Vec<FunctionId>) -> Vec<FunctionId> {
        let mut seen = FxHashSet::default();
        let mut found = Vec::new();
        while let Some(function) = pending.pop() {
            if seen.insert(function) {
                found.push(function);
                pending.extend(&self.callees[function]);
            }
        }
        found
    }

    /// Whether each function is one of some, or may call one.
    fn leading_to(&self, some: Vec<bool>) -> Vec<bool> {
        let leads = |id| self.reach(vec![id]).into_iter().any(|callee| some[callee]);
        (0..some.len()).map(leads).collect()
    }
}

fn cut(id: FunctionId, whole: &Function, flow: &Flow, relevance: &Relevance) -> Function {
    let mut function = whole.clone();
    let is_kept = |item| relevance.kept.contains(&item);
    for (number, block) in function.blocks.iter_mut().enumerate() {
        block
            .phis
            .retain(|phi| is_kept(Item::Register(id, phi.result)));
        let mut positions = 0..;
        block.instructions.retain_mut(|instruction| {
            let at = (id, number, positions.next().unwrap_or_default());
            if !is_kept(Item::Instruction(at)) {
                return false;
            }
            if relevance.is_data(id, instruction) {
                instruction.operands.clear();
            }
            if let Action::Mpi(..) = instruction.action {
                for (position, operand) in instruction.operands.iter_mut().enumerate() {
                    if !is_kept(Item::Argument(at, position)) {
                        *operand = Operand::Undefined;
                    }
                }
            }
            true
        });
        if matches!(block.end, End::Branch(..)) && !is_kept(Item::End(id, number)) {
            block.end = flow.joins[number].map_or(End::Return(Vec::new()), End::Jump);
        }
    }
    function
}

/// The bytes of some origins.
pub(crate) type Footprint = Vec<(Origin, Range<i64>)>;

/// What an MPI call may write through one of its arguments.
pub(crate) fn filled(
    pointers: &PointsTo,
    function: FunctionId,
    call: &Instruction,
    position: usize,
) -> Footprint {
    let touched = writes::filled(pointers, function, call, position).into_iter();
    touched
        .map(|(target, bytes)| (target.origin, bytes))
        .collect()
}

/// What any other instruction may write.
pub(crate) fn written(
    pointers: &PointsTo,
    function: FunctionId,
    instruction: &Instruction,
) -> Footprint {
    let touched = writes::written(pointers, function, instruction).into_iter();
    touched
        .map(|(target, bytes)| (target.origin, bytes))
        .collect()
}
