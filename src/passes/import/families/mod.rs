//! Families: the variables and components between which pointer assignment, MOVE_ALLOC or a call may
//! pass a whole array.
//!
//! The members of a family are mapped together, or not at all. The address in a member's descriptor
//! is attached to the mapped array, so whatever copies the descriptor passes the array on.

pub(super) mod assignment;
pub(in crate::passes) mod components;
mod holders;
pub(super) mod obstacles;
pub(super) mod whole;

use crate::analysis::memory::{self, calls::entry_name};
use crate::analysis::variable::{identity, is_temporary};
use crate::ir::{Flag, Is, Op, Value, hlfir, hpf};
use indexmap::{IndexMap, IndexSet};
use petgraph::unionfind::UnionFind;

/// The variable or the component that a descriptor belongs to, if it is an array.
pub(in crate::passes) fn place(descriptor: Value) -> Option<hlfir::Declare> {
    let declare = memory::uncast(descriptor).def_as::<hlfir::Declare>()?;
    let ty = declare.result().ty();
    (ty.is_descriptor() && ty.rank() > 0).then_some(declare)
}

/// The pairs of variables between which an op passes a whole array.
fn links(op: Op) -> Vec<[hlfir::Declare; 2]> {
    let pair = |one: Option<_>, other: Option<_>| Some([one?, other?]);
    match op.view() {
        Is::FirStore(op) => {
            let source = || whole::source(op.value());
            Vec::from_iter(place(op.memref()).and_then(|own| pair(Some(own), source())))
        }
        Is::FirCall(_) if entry_name(op) == Some("MoveAlloc") => {
            let [to, from] = op.arguments();
            Vec::from_iter(pair(place(to), place(from)))
        }
        Is::FirCall(_) => {
            let passed = |actual| pair(Some(place(actual)?), place(memory::dummy(op, actual)?));
            op.operands().into_iter().filter_map(passed).collect()
        }
        _ => Vec::new(),
    }
}

/// The declarations of each family, by the [`identity`] of its first member.
///
/// Allocatable variables that only calls link are no family, unless `keeps_calls`: a procedure that
/// takes one is copied to its calls.
pub(in crate::passes) fn of(
    module: Op,
    keeps_calls: bool,
) -> IndexMap<String, Vec<hlfir::Declare>> {
    let declares = module.all::<hlfir::Declare>();
    let declares = declares.only(|op| op.result().ty().rank() > 0 && op.function().is_some());
    let mut names = IndexSet::new();
    let numbers: IndexMap<_, _> = declares
        .map(|op| {
            (
                op,
                names
                    .insert_full((identity(op), is_temporary(op).then_some(op)))
                    .0,
            )
        })
        .collect();
    let mut sets = UnionFind::new(names.len());
    let is_open = |op: &&hlfir::Declare| op.has_flag(Flag::Pointer) || op.has(hpf::COMPONENT);
    let mut founders = Vec::from_iter(numbers.keys().filter(is_open).map(|op| numbers[op]));
    for op in module.functions().flat_map(Op::walk) {
        for pair in links(op) {
            if let [Some(&one), Some(&other)] = pair.map(|member| numbers.get(&member)) {
                sets.union(one, other);
                let founds = entry_name(op).is_some() || keeps_calls && memory::is_call(op);
                founders.extend(founds.then_some(one));
            }
        }
    }
    let mut families: IndexMap<_, Vec<_>> = founders
        .iter()
        .map(|&at| (sets.find(at), Vec::new()))
        .collect();
    for (&declare, &number) in &numbers {
        families
            .entry(sets.find(number))
            .and_modify(|members| members.push(declare));
    }
    families
        .into_values()
        // A temporary has no name of its own to give to its family.
        .filter_map(|members| {
            Some((
                identity(*members.iter().find(|&&op| !is_temporary(op))?),
                members,
            ))
        })
        .collect()
}

/// Marks the families again once procedures are copied, since a dummy no longer joins its actuals.
pub(super) fn refine(module: Op) {
    let marked = module
        .all::<hlfir::Declare>()
        .only(|op| op.has(hpf::FAMILY));
    if marked.is_empty() {
        return;
    }
    let marked = IndexSet::<_>::from_iter(marked);
    marked.iter().for_each(|op| op.remove(hpf::FAMILY));
    for (name, members) in of(module, true) {
        let members = members.into_iter().filter(|op| marked.contains(op));
        members.for_each(|op| op.set(hpf::FAMILY, &name));
    }
}
