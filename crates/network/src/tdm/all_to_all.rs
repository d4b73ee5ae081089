//! A slot and route in closed form for every pair of nodes of a torus with even sides.
//!
//! On a ring of 2h nodes, opposite nodes form a *class*. Two classes a and b make a *chain* in each
//! direction, a → b → a+h → b+h → a, which uses every link that way once. The pairs with the same
//! a + b mod h make a *matching*, whose chains share no node. A class that is paired with itself
//! goes half-way round in one direction, and stays put in the other.
//!
//! A message of the torus is one ring message for each axis, taken in dimension order. One chain for
//! each axis gives a block of messages that do not conflict. Among the blocks of the same matchings,
//! two conflict only if they have the same nodes, or differ in one chain that runs the same way in
//! both. So a slot holds the blocks of one set of directions whose chain numbers have the same sum,
//! and those of the opposite directions whose sum is one less.
//!
//! When the sides divide by 4 and the longest is n ≥ 8, that takes N·n/8 slots for N nodes, which
//! is the bisection bound. Any other pattern is a part of this one, and needs no more.

use std::rc::Rc;

use super::problem::{Plan, Problem, Routes, close_gaps};
use crate::Node;
use crate::routing::{Axis, Grid};

/// Schedules with more slots than this for each connection are not worth numbering.
const MOST_SLOTS_PER_CONNECTION: u64 = 4;

struct RingMessage {
    matching: u32,
    chain: u32,
    up: bool,
}

fn ring_message(side: u32, from: u32, to: u32) -> RingMessage {
    let half = side / 2;
    let matching = (from + to) % half;
    // Counted from the matching's middle, the two classes of a chain mirror each other.
    let place = |node: u32| (node + half - matching.div_ceil(2)) % half;
    let ahead = (to + side - from) % side;
    let up = if ahead.is_multiple_of(half) {
        // Two classes paired with themselves share a chain, and go round in opposite directions.
        (ahead == half) != (2 * place(from) == half)
    } else {
        ahead < half
    };
    RingMessage {
        matching,
        chain: place(from).min(place(to)) % half.div_ceil(2),
        up,
    }
}

pub(super) struct Construction<'a> {
    problem: &'a Problem<'a>,
    grid: &'a Grid,
    slots: Vec<u32>,
    pub degree: u32,
}

impl<'a> Construction<'a> {
    /// The slots of `problem`'s connections, if its network has the construction and it is dense.
    pub fn new(problem: &'a Problem) -> Option<Self> {
        let (grid, _) = problem.router.grid()?;
        let ring = |axis: &Axis| axis.side == 2 || (axis.wraps && axis.side.is_multiple_of(2));
        let sums = grid.axes.iter().map(|a| a.side.div_ceil(4).max(2)).max()?;
        let all_slots = u64::from(problem.router.nodes() / 2) * u64::from(sums);
        if !grid.axes.iter().all(ring)
            || !problem.network.failed_links().is_empty()
            || all_slots > MOST_SLOTS_PER_CONNECTION * problem.len() as u64
        {
            return None;
        }
        let slot = |&(src, dst): &(Node, Node)| {
            let (mut group, mut sum, mut first_up) = (0, 0, true);
            for (d, axis) in grid.axes.iter().enumerate() {
                let message = ring_message(axis.side, axis.coordinate(src), axis.coordinate(dst));
                if d == 0 {
                    first_up = message.up;
                }
                group =
                    group * axis.side + 2 * message.matching + u32::from(message.up != first_up);
                // The first axis has no direction of its own to record.
                group /= if d == 0 { 2 } else { 1 };
                sum += message.chain;
            }
            group * sums + (sum + u32::from(first_up)) % sums
        };
        let mut slots: Vec<u32> = problem.ends.iter().map(slot).collect();
        let degree = close_gaps(&mut slots);
        Some(Self {
            problem,
            grid,
            slots,
            degree,
        })
    }

    pub fn plan(self) -> Plan {
        let (mut routes, mut path) = (Routes::new(self.problem.len()), Vec::new());
        for (connection, &(mut at, dst)) in self.problem.ends.iter().enumerate() {
            for (d, axis) in self.grid.axes.iter().enumerate() {
                let (from, to) = (axis.coordinate(at), axis.coordinate(dst));
                let leg = axis.leg(from, to);
                let up = leg.up && (!leg.down || ring_message(axis.side, from, to).up);
                at = self.grid.walk(at, d, leg.hops, up, &mut path);
            }
            routes.set(connection, path.drain(..).map(|hop| hop.link.0));
        }
        Plan::new(self.slots, Rc::new(routes))
    }
}
