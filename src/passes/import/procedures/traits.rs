//! What each procedure does with mapped arrays, and what copying it to all its calls would cost.

use crate::analysis::variable::{identity, is_in_interface, storage};
use crate::ir::{Flag, Op, hlfir, hpf};
use crate::passes::import::mapped;
use ccopt_directives::ExtrinsicKind;
use indexmap::IndexSet;
use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use std::collections::HashMap;

/// What a procedure does, itself or through those that it calls.
#[derive(Clone, Default)]
pub(super) struct Traits {
    pub is_recursive: bool,
    /// The static mapped arrays and the families that it names.
    pub shared: IndexSet<String>,
    /// It uses mapped variables of its host, or static ones that are remapped.
    pub needs_caller: bool,
    /// It uses static allocatable ones, whose bounds its caller may know.
    pub gains_from_caller: bool,
    /// It has a directive for a dummy or for its result.
    pub prescribes: bool,
    pub extrinsic: Option<ExtrinsicKind>,
    /// The ops that a copy at each call would add to the program, with the copies in those.
    pub growth: usize,
}

pub(super) type All = HashMap<&'static str, Traits>;

/// The budget is halved at most so often.
const MOST_HALVINGS: usize = 4;

/// `most` is what the copies of one procedure may add, unless they must be made. Also gives the part of
/// that with which they do not much more than double the program.
pub(super) fn of(functions: &[Op], most: usize) -> (All, usize) {
    let limit = functions.iter().map(|op| op.walk().len()).sum::<usize>() + most;
    let mut budget = most;
    loop {
        let (all, added) = with_budget(functions, budget);
        if added <= limit || budget <= most >> MOST_HALVINGS {
            return (all, budget);
        }
        budget /= 2;
    }
}

/// Also gives what the copies of procedures add to their callers' own copies.
fn with_budget(functions: &[Op], budget: usize) -> (All, usize) {
    let mut added = 0;
    let by_name: HashMap<_, _> = functions
        .iter()
        .filter_map(|&op| Some((op.symbol_name()?, op)))
        .collect();
    let (mut graph, mut calls) = (DiGraphMap::<_, usize>::new(), HashMap::<_, usize>::new());
    for &function in functions {
        let caller = graph.add_node(function.symbol_name().unwrap_or_default());
        for callee in function
            .walk()
            .filter_map(Op::callee)
            .filter(|name| by_name.contains_key(name))
        {
            let earlier = graph.edge_weight(caller, callee).copied().unwrap_or(0);
            graph.add_edge(caller, callee, earlier + 1);
            *calls.entry(callee).or_default() += 1;
        }
    }
    let (mut all, mut sizes) = (HashMap::<_, Traits>::new(), HashMap::<_, usize>::new());
    // Callees come first.
    for cycle in tarjan_scc(&graph) {
        all.extend(cycle.iter().map(|&name| (name, own(by_name[name]))));
        let reached = Vec::from_iter(cycle.iter().flat_map(|&name| graph.neighbors(name)));
        let inner = Vec::from_iter(reached.iter().map(|name| all[name].clone()));
        for &name in &cycle {
            let copied = graph
                .edges(name)
                .filter(|(_, callee, _)| all[callee].growth <= budget);
            let copied = copied.map(|(_, callee, times)| times * sizes.get(callee).unwrap_or(&0));
            let size = by_name[name].walk().len() + copied.sum::<usize>();
            sizes.insert(name, size);
            let traits = all.get_mut(name).expect("it was just added");
            traits.is_recursive = reached.contains(&name);
            traits.growth = size * calls.get(name).map_or(0, |calls| calls - 1);
            if (1..=budget).contains(&traits.growth) {
                added += traits.growth - by_name[name].walk().len() * (calls[name] - 1);
            }
            for inner in &inner {
                traits.shared.extend(inner.shared.iter().cloned());
                traits.needs_caller |= inner.needs_caller;
                traits.gains_from_caller |= inner.gains_from_caller;
            }
        }
    }
    (all, added)
}

fn own(function: Op) -> Traits {
    let directives = function.all::<hpf::Directive>();
    let subjects = directives
        .iter()
        .filter(|op| op.maps())
        .filter_map(|op| op.variable()?.def_as());
    let mut subjects = subjects.filter(|&op| !mapped::is_attached(op));
    let mut traits = Traits {
        prescribes: subjects.any(is_in_interface),
        extrinsic: directives.iter().find_map(|op| op.model()),
        ..Traits::default()
    };
    let declares = function.all::<hlfir::Declare>();
    for declare in declares.filter(|&op| mapped::maps(op) && mapped::is_used(op)) {
        let (is_static, is_attached) = (storage(declare).is_some(), mapped::is_attached(declare));
        traits
            .shared
            .extend((is_static || is_attached).then(|| identity(declare)));
        if !is_attached {
            traits.needs_caller |=
                declare.has_flag(Flag::HostAssoc) || is_static && mapped::remaps(declare);
            traits.gains_from_caller |= is_static && declare.has_flag(Flag::Allocatable);
        }
    }
    traits
}
