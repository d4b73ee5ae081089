//! The default scheduler: runs the methods from cheapest to dearest, until one meets the bound.

use super::all_to_all::Construction;
use super::board::Board;
use super::corridor::Corridors;
use super::first_fit::{FirstFit, Order};
use super::problem::{Plan, Problem};
use super::sat::{self, Answer};
use super::search::{self, Effort};
use super::{Report, bound, edge_colouring};

/// First-fit is tried in several orders if one takes no more steps than this.
const MOST_FIRST_FIT_STEPS: u64 = 1 << 26;
/// On a whole grid, whose planes are known, other cuts are sought only in corridors this small.
const MOST_PRICED_EDGES: u64 = 1 << 18;

const MOST_SEARCH_STEPS: u64 = 600_000_000;
/// With more connections than this, the search gets fewer steps the more there are: it would need ever
/// more of them to gain one slot.
const SEARCHED_CONNECTIONS: u64 = 1 << 17;
/// The SAT solver gives up after this many conflicts.
const MOST_CONFLICTS: u64 = 20_000;

/// How hard to try.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Aim {
    /// No search.
    Estimate,
    /// Any plan of at most this degree will do, and is worth a brief search. Connections may repeat.
    Within(u32),
    /// The least degree.
    Least,
}

/// The best plan found, and the best lower bound proved.
pub(super) fn solve(problem: &mut Problem, aim: Aim, report: Report) -> (Plan, u32) {
    if problem.hops == problem.len() as u64 {
        let plan = edge_colouring::colour(problem, report);
        let bound = if problem.ports.is_a_choice() {
            bound::counted(problem)
        } else {
            plan.degree
        };
        return (plan, bound);
    }
    let mut bound = bound::counted(problem);
    let enough = if let Aim::Within(degree) = aim {
        degree
    } else {
        0
    };
    let mut best = on_fixed_routes(problem, aim, bound.max(enough), report);
    let settled = |best: &Plan, bound: u32| match aim {
        Aim::Within(degree) => best.degree <= degree || bound > degree,
        _ => best.degree == bound,
    };
    if settled(&best, bound) {
        return (best, bound);
    }
    let Some(corridors) = Corridors::new(problem) else {
        return (best, bound);
    };
    let Some(mut board) = Board::new(problem, &corridors, best.degree) else {
        return (best, bound);
    };
    let longest_first = Order::Displacement.sort(problem, &[]);
    if let Some(plan) = board.first_fit(&longest_first, best.degree - 1) {
        best = plan;
    }
    if aim == Aim::Estimate || settled(&best, bound) {
        return (best, bound);
    }
    if aim == Aim::Least && (problem.router.searches() || corridors.size() <= MOST_PRICED_EDGES) {
        bound = bound.max(bound::priced(problem, &corridors, best.degree));
    }
    let effort = effort(problem);
    if effort.most >= problem.hops {
        search::improve(&mut board, &mut best, bound.max(enough), effort, report);
    }
    while aim == Aim::Least && best.degree > bound {
        match sat::decide(problem, &corridors, bound, MOST_CONFLICTS) {
            Answer::Fits(plan) => best = plan,
            Answer::Impossible if !problem.ports.is_a_choice() => bound += 1,
            _ => break,
        }
    }
    (best, bound)
}

fn effort(problem: &Problem) -> Effort {
    let connections = problem.len() as u64;
    let excess = connections.div_ceil(SEARCHED_CONNECTIONS).max(1);
    Effort {
        patience: 10_000_000 + 2000 * connections,
        most: (20_000_000 + 25_000 * connections).min(MOST_SEARCH_STEPS / excess.saturating_pow(3)),
    }
}

/// The best of the all-to-all construction and first-fit; the first that has `goal` slots will do.
fn on_fixed_routes(problem: &Problem, aim: Aim, goal: u32, report: Report) -> Plan {
    let distinct = !matches!(aim, Aim::Within(_));
    let construction = distinct.then(|| Construction::new(problem)).flatten();
    let construction = match construction {
        Some(construction) if construction.degree <= goal => return construction.plan(),
        other => other,
    };
    let first_fit = FirstFit::new(problem);
    let mut best;
    if first_fit.steps() > MOST_FIRST_FIT_STEPS {
        best = first_fit.pack_sampled(report);
    } else {
        best = first_fit.pack(Order::Displacement, report);
        for order in [Order::Offset, Order::Conflicts, Order::Given] {
            if best.degree > goal.max(first_fit.congestion) {
                best.keep_better(first_fit.pack(order, report));
            }
        }
    }
    match construction {
        Some(construction) if construction.degree < best.degree => construction.plan(),
        _ => best,
    }
}
