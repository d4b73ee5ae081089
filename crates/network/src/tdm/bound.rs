//! Degrees that no schedule can beat.
//!
//! Each bound names a set of resources, counts the times that the connections must cross it
//! whichever routes they take, and divides by its size.

use super::corridor::{Corridors, Pathfinder};
use super::problem::Problem;
use crate::Node;
use crate::routing::{Axis, Grid};

/// The bounds that take one pass: ports, the load of all links and of single ones, and a grid's cuts.
pub(super) fn counted(problem: &Problem) -> u32 {
    let grid = problem.router.grid();
    let no_choice = |&connection: &usize| {
        grid.is_some_and(|(grid, ordered)| has_one_path(grid, ordered, problem.ends[connection]))
    };
    let mut forced_links = problem.loads((0..problem.len()).filter(no_choice));
    forced_links.truncate(problem.router.links());
    let mut counts = vec![[0u32; 2]; problem.router.nodes() as usize];
    for (src, dst) in &problem.ends {
        counts[src.index()][0] += 1;
        counts[dst.index()][1] += 1;
    }
    let usable = problem.network.usable_ports();
    let ports = counts
        .into_iter()
        .flatten()
        .map(|count| count.div_ceil(usable));
    let links = if problem.router.is_switch() {
        usize::MAX
    } else {
        problem.router.links()
    };
    let all_links = problem.hops.div_ceil(links.max(1) as u64);
    let cuts = grid.iter().flat_map(|grid| &grid.0.axes);
    let cuts = cuts.map(|&axis| across(problem, axis));
    let bounds = ports.chain(forced_links).chain(cuts);
    bounds.fold(all_links as u32, u32::max)
}

fn has_one_path(grid: &Grid, ordered: bool, (src, dst): (Node, Node)) -> bool {
    let mut moves = 0;
    grid.axes.iter().all(|axis| {
        let leg = axis.leg(axis.coordinate(src), axis.coordinate(dst));
        moves += u32::from(leg.hops > 0);
        !(leg.up && leg.down) && (ordered || moves <= 1)
    })
}

/// The bound from the planes across one axis. Plane p lies between coordinates p and p + 1.
fn across(problem: &Problem, axis: Axis) -> u32 {
    let side = axis.side as usize;
    // The connections that cross each plane going up, going down, and going up if they choose to.
    // The planes are numbered twice round the ring, and hold differences until they are summed.
    let mut planes = vec![[0i64; 3]; 2 * side];
    for &(src, dst) in &problem.ends {
        let (from, to) = (axis.coordinate(src), axis.coordinate(dst));
        let leg = axis.leg(from, to);
        let (way, start) = match (leg.up, leg.down) {
            (true, true) => (2, from),
            (true, false) => (0, from),
            _ => (1, to),
        };
        planes[start as usize][way] += 1;
        planes[(start + leg.hops) as usize][way] -= 1;
    }
    for plane in 1..2 * side {
        planes[plane] = std::array::from_fn(|way| planes[plane][way] + planes[plane - 1][way]);
    }
    let crossing = |p: usize, way: usize| planes[p][way] + planes[p + side][way];
    let links = u64::from(problem.router.nodes() / axis.side);
    let bound = |p: usize| {
        let (up, down, opposite) = (crossing(p, 0), crossing(p, 1), (p + side / 2) % side);
        // A connection that goes half-way round leaves its half of the ring at one end or the other.
        let leaving_half = up + crossing(opposite, 1) + crossing(p, 2);
        ((2 * up.max(down)).max(leaving_half) as u64).div_ceil(2 * links)
    };
    (0..side).map(bound).max().unwrap_or(0) as u32
}

/// The times that [`priced`] routes every connection to set its prices.
const PASSES: usize = 12;
/// How far below the dearest link the links of a cut may be priced.
const THRESHOLDS: [f64; 4] = [1.0, 0.25, 0.02, 0.0001];

/// The bound from a cut of any shape, for a problem that can be scheduled in `degree` slots.
///
/// Connections take their cheapest routes again and again while each use makes a link dearer, so
/// the bottleneck ends up dearest. A poor guess at it only weakens the bound.
pub(super) fn priced(problem: &Problem, corridors: &Corridors, degree: u32) -> u32 {
    if !corridors.complete {
        return 0;
    }
    let corridors = (0..problem.len()).map(|connection| corridors.of(connection));
    let mut prices = vec![1.0; problem.router.links()];
    let (mut finder, rise) = (Pathfinder::default(), 1.0 + 2.0 / f64::from(degree));
    for corridor in (0..PASSES).flat_map(|_| corridors.clone()) {
        finder.search(corridor, |_, edge| prices[edge.link as usize]);
        for link in finder.links_backwards() {
            prices[link as usize] *= rise;
        }
    }
    let dearest = prices.iter().copied().fold(0.0, f64::max);
    let mut finder = Pathfinder::default();
    let bound = |threshold: f64| {
        let in_cut = |link: usize| u64::from(prices[link] >= dearest * threshold);
        let crossings = corridors
            .clone()
            .map(|c| finder.search(c, |_, edge| in_cut(edge.link as usize)));
        let size = (0..prices.len()).map(in_cut).sum();
        crossings.sum::<u64>().div_ceil(size) as u32
    };
    THRESHOLDS.into_iter().map(bound).fold(0, u32::max)
}
