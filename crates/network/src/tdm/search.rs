//! Local search: empties a slot, and fits its connections into the others.
//!
//! An unplaced connection takes the slot and route that evict the least weight. Whoever is evicted
//! grows heavier, so the connections that are hard to place come to stay, and may not go straight
//! back. When all are placed the next slot is emptied.

use std::collections::VecDeque;

use super::board::{Board, LANES};
use super::problem::Plan;
use super::{Progress, Report, Stage};

const HEAVIEST: i16 = 2000;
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
    /// The slot that each connection was last evicted from, and the move until which it is barred.
    barred: Vec<(u32, u64)>,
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
        weights: vec![1; connections],
        barred: vec![(0, 0); connections],
        unplaced: VecDeque::new(),
        evicted: Vec::new(),
        moves: 0,
        rng: fastrand::Rng::with_seed(0),
    };
    let (mut allowed, mut next_report) = (effort.patience, REPORT_STEPS);
    while best.degree > goal {
        search.empty_a_slot();
        while let Some(connection) = search.unplaced.pop_front() {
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
        *best = search.board.plan();
        allowed = effort.patience + 8 * search.board.steps;
    }
}

impl Search<'_, '_> {
    /// Unplaces the slot that holds least, gives its number to the last, and lightens all weights.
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
            self.weights[connection] = 1;
            if slot == lightest {
                self.unplaced.push_back(connection as u32);
            } else {
                let slot = if slot == self.slots { lightest } else { slot };
                self.board.place(connection, slot, 1, &mut self.evicted);
            }
        }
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
            *weight = (*weight + 1).min(HEAVIEST);
            let wait = self.unplaced.len() as u64 + self.rng.u64(..10);
            self.barred[evicted as usize] = (slot, self.moves + wait);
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
        let (barred, until) = self.barred[connection];
        if self.moves <= until
            && let Some(cost) = costs.get_mut((barred as usize).wrapping_sub(first))
        {
            *cost = i16::MAX;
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
