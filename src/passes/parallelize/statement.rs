//! Single assignments outside parallel loops, which the owners of their element compute.

use super::home::Home;
use super::plan::Plan;
use super::survey::{self, Survey};
use super::{Parallelizer, region, remarks};
use crate::analysis::dependence::element_of;
use crate::ir::{Builder, Op, Value, fir, hpf};
use indexmap::IndexSet;

pub(super) fn place_all(pass: &Parallelizer, function: Op) {
    let loops = remarks::Loops::of(function);
    for store in function.all::<fir::Write>() {
        let element = element_of(store.target());
        if element.is_some_and(|op| op.is(hpf::Element))
            && store.enclosing::<hpf::Parallel>().is_none()
        {
            place(pass, &loops, *store);
        }
    }
}

fn place(pass: &Parallelizer, loops: &remarks::Loops, store: Op) {
    let ops = computation(pass, store);
    let elements: Vec<_> = ops.iter().flat_map(|op| op.all::<hpf::Element>()).collect();
    if elements.len() < 2 {
        return;
    }
    // Connections that change in each iteration would cost more than broadcasts do.
    let is_steady = !elements.iter().any(|&element| loops.any_varies(*element));
    let b = Builder::after(store);
    let inside = b.when(b.boolean(true));
    ops.into_iter().rev().for_each(|op| _ = inside.take(op));
    let holder = inside.block().parent();
    let plan = |survey: &Survey| {
        let write = survey
            .uses
            .iter()
            .find(|used| used.reference.op == store && used.reference.touch.writes)?;
        let home = Home::of(survey, write)
            .ok()
            .filter(|_| !write.owners.is_everyone(pass.ranks))?;
        let plan = Plan::of(survey, home).ok()?;
        (is_steady || plan.summaries.iter().all(|summary| summary.is_local)).then_some(plan)
    };
    if let Ok(survey) = Survey::of(&pass.memory, pass.ranks, holder)
        && let Some(plan) = plan(&survey)
    {
        region::build(&survey, plan);
    }
    Builder::before(holder).take_body(holder.body());
    holder.erase();
}

/// A store and, last first, the ops just before it that only compute its value.
fn computation(pass: &Parallelizer, store: Op) -> IndexSet<Op> {
    let only_reads = |&op: &Op| {
        op.walk()
            .all(|inner| survey::obstacle(&pass.memory, op, inner).is_none())
            && op.all::<fir::DoLoop>().is_empty()
            && !pass
                .memory
                .footprint(op)
                .roots
                .values()
                .any(|touch| touch.writes)
    };
    let mut chosen = IndexSet::from([store]);
    let mut subscripts: IndexSet<Op> = IndexSet::new();
    for op in store.earlier().take_while(only_reads) {
        let users = op.result_users();
        let is_inside = |user: &Op| chosen.iter().any(|op| op.contains(*user));
        // A region needs its arrays and their mappings before it starts.
        let stays = subscripts.contains(&op) || op.is(hpf::Bind);
        if !users.is_empty() && users.iter().all(is_inside) && !stays {
            chosen.insert(op);
            let values = op.all::<hpf::Element>().flat_map(hpf::Element::indices);
            subscripts.extend(values.filter_map(Value::def));
        }
    }
    chosen
}
