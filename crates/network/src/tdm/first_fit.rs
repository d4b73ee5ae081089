//! First-fit on fixed routes: each connection in turn takes the first slot that is free for it.
//!
//! Slots are filled a window at a time, one bit each, so memory does not grow with the degree.

use std::cmp::Reverse;

use super::problem::{Plan, Problem, REPORT_EVERY};
use super::{Progress, Report, Stage};
use crate::routing::Grid;

/// The words of a wide window: one cache line a resource.
const WIDE: usize = 8;
/// Networks with more resources than this get narrow windows.
const MOST_WIDE_RESOURCES: usize = 1 << 22;

/// Who goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Order {
    /// By source, then destination.
    Given,
    /// Most conflicts first, which is the Welsh-Powell colouring of the conflict graph. Two
    /// connections are joined in it once for each resource that they share.
    Conflicts,
    /// Longest first, and parallel connections together, which suits stencils.
    Displacement,
    /// By the difference of the ranks, which suits shifts that ignore the network's shape.
    Offset,
}

impl Order {
    /// The connections in this order. Only `Conflicts` reads the resources' `loads`.
    pub fn sort(self, problem: &Problem, loads: &[u32]) -> Vec<u32> {
        let nodes = problem.router.nodes();
        let mut all: Vec<u32> = (0..problem.len() as u32).collect();
        let offset = |c: u32| {
            let (src, dst) = problem.ends[c as usize];
            (dst.0 + nodes - src.0) % nodes
        };
        match self {
            Self::Given => {}
            Self::Conflicts => all.sort_by_cached_key(|&c| {
                let held = problem.held(&problem.fixed, c as usize);
                Reverse(held.map(|r| u64::from(loads[r] - 1)).sum::<u64>())
            }),
            Self::Displacement => {
                let grid = Grid::of(problem.network.topology());
                all.sort_by_cached_key(|&c| {
                    let (src, dst) = problem.ends[c as usize];
                    let shift = grid.as_ref().map(|grid| grid.displacement(src, dst));
                    let hops = problem.fixed.hops(c as usize);
                    (Reverse(hops), shift.unwrap_or_else(|| offset(c)))
                });
            }
            Self::Offset => all.sort_by_cached_key(|&c| offset(c)),
        }
        all
    }
}

pub(super) struct FirstFit<'a> {
    problem: &'a Problem<'a>,
    loads: Vec<u32>,
    /// The greatest load, which no order can beat.
    pub congestion: u32,
}

impl<'a> FirstFit<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        let loads = problem.loads(0..problem.len());
        let congestion = loads.iter().copied().max().unwrap_or(0);
        Self {
            problem,
            loads,
            congestion,
        }
    }

    /// Roughly the steps that [`Self::pack`] takes.
    pub fn steps(&self) -> u64 {
        let windows = u64::from(self.congestion).div_ceil(64 * WIDE as u64);
        self.problem.hops + self.problem.len() as u64 * windows * 4
    }

    pub fn pack(&self, order: Order, report: Report) -> Plan {
        self.run(&order.sort(self.problem, &self.loads), false, report)
    }

    /// Longest first, but each window is offered only a sample of the connections, so the time
    /// does not grow with the degree.
    pub fn pack_sampled(&self, report: Report) -> Plan {
        let mut order = Order::Given.sort(self.problem, &self.loads);
        fastrand::Rng::with_seed(0).shuffle(&mut order);
        self.run(&order, true, report)
    }

    fn run(&self, order: &[u32], sampled: bool, report: Report) -> Plan {
        if self.congestion > 64 && self.problem.resources() <= MOST_WIDE_RESOURCES {
            self.fill::<WIDE>(order, sampled, report)
        } else {
            self.fill::<1>(order, sampled, report)
        }
    }

    fn fill<const WORDS: usize>(&self, order: &[u32], sampled: bool, report: Report) -> Plan {
        let (problem, window) = (self.problem, 64 * WORDS);
        let offered = match sampled {
            true => (order.len() * window * 5 / 4).div_ceil(self.congestion as usize),
            false => order.len(),
        };
        let mut table = Window::<WORDS>::new(problem.resources());
        let mut slots = vec![0; problem.len()];
        let (mut waiting, mut pool) = (order.iter(), Vec::<u32>::new());
        let (mut first, mut done, total) = (0, 0, order.len() as u64);
        while done < total {
            pool.extend(waiting.by_ref().take(offered - pool.len()));
            if sampled {
                pool.sort_by_cached_key(|&c| (Reverse(problem.fixed.hops(c as usize)), c));
            }
            pool.retain(|&connection| {
                let held = problem.held(&problem.fixed, connection as usize);
                let Some(slot) = table.claim(held) else {
                    return true;
                };
                slots[connection as usize] = first + slot;
                done += 1;
                if done % REPORT_EVERY as u64 == 0 {
                    let stage = Stage::Packing;
                    report(Progress { stage, done, total });
                }
                false
            });
            table.clear();
            first += window as u32;
        }
        Plan::new(slots, problem.fixed.clone())
    }
}

/// Which of `64 * WORDS` slots are taken on each resource.
struct Window<const WORDS: usize> {
    busy: Vec<[u64; WORDS]>,
    /// The resources in use, so that clearing costs no more than filling did.
    used: Vec<usize>,
    is_used: Vec<bool>,
}

impl<const WORDS: usize> Window<WORDS> {
    fn new(resources: usize) -> Self {
        Self {
            busy: vec![[0; WORDS]; resources],
            used: Vec::new(),
            is_used: vec![false; resources],
        }
    }

    /// Takes the first slot that is free on all of `held`.
    fn claim(&mut self, held: impl Iterator<Item = usize> + Clone) -> Option<u32> {
        let taken = held.clone().try_fold([0; WORDS], |taken, resource| {
            let busy = &self.busy[resource];
            let taken: [u64; WORDS] = std::array::from_fn(|word| taken[word] | busy[word]);
            let full = taken.iter().fold(u64::MAX, |all, word| all & word) == u64::MAX;
            (!full).then_some(taken)
        })?;
        let word = taken.iter().position(|&word| word != u64::MAX)?;
        let bit = taken[word].trailing_ones();
        held.for_each(|resource| {
            self.busy[resource][word] |= 1 << bit;
            if !std::mem::replace(&mut self.is_used[resource], true) {
                self.used.push(resource);
            }
        });
        Some(64 * word as u32 + bit)
    }

    fn clear(&mut self) {
        for resource in self.used.drain(..) {
            self.busy[resource] = [0; WORDS];
            self.is_used[resource] = false;
        }
    }
}
