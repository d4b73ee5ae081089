//! Local search: empties a slot, and fits its connections into the others.
//!
//! An unplaced connection takes the slot and route that evict the least weight. A connection weighs
//! as much as its path is long, and grows heavier when it is evicted, so those that are hard to
//! place come to stay. When all are placed the next slot is emptied.

use std::collections::VecDeque;

use super::board::{Board, LANES};
use super::problem::Plan;
use super::{Progress, Report, Stage};

/// The first weight of a path of average length.
const MEAN_WEIGHT: u64 = 500;
/// What an eviction adds to a weight.
const GROWTH: i16 = 2;
const HEAVIEST: i16 = 8000;
/// The price of going straight back to a slot. Barring it outright stalls short of the best degree.
const RETURN_PRICE: i16 = 200;
/// An attempt to save a slot starts afresh after this many moves for each connection.
const MOVES_A_CONNECTION: u64 = 64;
const REPORT_STEPS: u64 = 1 << 24;

/// How long a search may go on, in the board's steps.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    /// The steps allowed before anything is gained.
    pub patience: u64,
    pub most: u64,
}

struct Search<'a, 'b> {
    board: &'b mut Board<'a>,
    /// The slots in use.
    slots: u32,
    weights: Vec<i16>,
    /// The slot that each connection was last evicted from, and the move until which going back
    /// there has a price.
    left: Vec<(u32, u64)>,
    unplaced: VecDeque<u32>,
    evicted: Vec<u32>,
    moves: u64,
    rng: fastrand::Rng,
}

/// Improves `best` until it has `goal` slots or the effort is spent.
pub(super) fn improve(
    board: &mut Board,
    best: &mut Plan,
    goal: u32,
    effort: Effort,
    report: Report,
) {
    board.load(best);
    board.steps = 0;
    let connections = board.problem.len();
    let mut search = Search {
        board,
        slots: best.degree,
        weights: vec![0; connections],
        left: vec![(0, 0); connections],
        unplaced: VecDeque::new(),
        evicted: Vec::new(),
        moves: 0,
        rng: fastrand::Rng::with_seed(0),
    };
    let (mut allowed, mut next_report) = (effort.patience, REPORT_STEPS);
    while best.degree > goal {
        search.empty_a_slot();
        let restart = search.moves + MOVES_A_CONNECTION * connections as u64;
        while search.moves < restart
            && let Some(connection) = search.unplaced.pop_front()
        {
            let done = search.board.steps;
            if done > allowed.min(effort.most) {
                return;
            }
            if done > next_report {
                next_report = done + REPORT_STEPS;
                let stage = Stage::Searching {
                    degree: best.degree,
                    lower_bound: goal,
                };
                let total = effort.most;
                report(Progress { stage, done, total });
            }
            search.insert(connection as usize);
        }
        if search.unplaced.is_empty() {
            *best = search.board.plan();
            allowed = effort.patience + 8 * search.board.steps;
        } else {
            search.unplaced.clear();
            search.slots = best.degree;
            search.board.load(best);
        }
    }
}

impl Search<'_, '_> {
    /// Unplaces the slot that holds least, gives its number to the last, and resets all weights.
    fn empty_a_slot(&mut self) {
        let mut held = vec![0; self.slots as usize];
        let connections = 0..self.weights.len();
        let slots: Vec<u32> = connections.filter_map(|c| self.board.slot(c)).collect();
        for (connection, &slot) in slots.iter().enumerate() {
            held[slot as usize] += self.board.size(connection);
            self.board.lift(connection);
        }
        let lightest = (0..self.slots).min_by_key(|&slot| held[slot as usize]);
        let lightest = lightest.unwrap_or(0);
        self.slots -= 1;
        for (connection, slot) in slots.into_iter().enumerate() {
            let weight = self.first_weight(connection);
            self.weights[connection] = weight;
            if slot == lightest {
                self.unplaced.push_back(connection as u32);
            } else {
                let slot = if slot == self.slots { lightest } else { slot };
                self.board
                    .place(connection, slot, weight, &mut self.evicted);
            }
        }
    }

    fn first_weight(&self, connection: usize) -> i16 {
        let problem = self.board.problem;
        let hops = u64::from(problem.fixed.hops(connection));
        let weight = MEAN_WEIGHT * hops * problem.len() as u64 / problem.hops;
        weight.clamp(1, HEAVIEST as u64 / 2) as i16
    }

    fn insert(&mut self, connection: usize) {
        self.moves += 1;
        let slot = self.cheapest_slot(connection);
        self.board.reroute(connection, slot);
        let weight = self.weights[connection];
        self.board
            .place(connection, slot, weight, &mut self.evicted);
        for evicted in self.evicted.drain(..) {
            let weight = &mut self.weights[evicted as usize];
            *weight = (*weight + GROWTH).min(HEAVIEST);
            let wait = self.unplaced.len() as u64 + self.rng.u64(..10);
            self.left[evicted as usize] = (slot, self.moves + wait);
            self.unplaced.push_back(evicted);
        }
    }

    fn cheapest_slot(&mut self, connection: usize) -> u32 {
        let groups = (self.slots as usize).div_ceil(LANES);
        let parts = groups.div_ceil(32);
        let part = self.rng.u32(..parts as u32) as usize;
        let groups = part * groups / parts..(part + 1) * groups / parts;
        let first = groups.start * LANES;
        let costs = self.board.sweep(connection, groups);
        let used = costs.len().min(self.slots as usize - first);
        let costs = &mut costs[..used];
        let (left, until) = self.left[connection];
        if self.moves <= until
            && let Some(cost) = costs.get_mut((left as usize).wrapping_sub(first))
        {
            *cost = cost.saturating_add(RETURN_PRICE);
        }
        let least = costs.iter().copied().fold(i16::MAX, i16::min);
        let ties = costs.iter().filter(|&&cost| cost == least).count();
        let cheapest = (first as u32..)
            .zip(costs)
            .filter(|(_, cost)| **cost == least);
        let mut cheapest = cheapest.map(|(slot, _)| slot);
        cheapest
            .nth(self.rng.u32(..ties as u32) as usize)
            .unwrap_or(0)
    }
}
