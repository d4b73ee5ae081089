//! Orders pieces for a switch in which a move halts only its own ports. This is an open shop: when a
//! port falls idle, it starts the piece whose other port is idle too and has the most work left.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::piece::{Piece, Pin};
use super::switch::Port;
use super::timetable::Transfer;
use crate::{OcsParameters, Picoseconds};

/// Among partners with equal work, earlier pieces go first. `own_weight` is how much a piece's own
/// length counts beside its partner's work.
pub(super) fn order(ocs: &OcsParameters, pieces: &[Piece], own_weight: u64) -> Vec<Transfer> {
    let mut shop = Shop::new(ocs, pieces);
    for (index, piece) in pieces.iter().enumerate() {
        if let Some(Pin::First(plane)) = piece.pin {
            shop.start(index, plane, Picoseconds(0));
        }
    }
    while let Some((Reverse(now), _, port, plane)) = shop.idle.pop() {
        if let Some(piece) = shop.choose(port, plane, now, own_weight) {
            shop.start(piece, plane, now);
        }
    }
    for piece in pieces {
        if let Some(Pin::Last(plane)) = piece.pin {
            shop.order.push(piece.transfer(plane, 0));
        }
    }
    shop.order
}

struct Shop<'a> {
    pieces: &'a [Piece],
    /// How long each piece holds its ports.
    lengths: Vec<Picoseconds>,
    started: Vec<bool>,
    /// The unpinned pieces of each port; those that have started are dropped when next seen.
    waiting: Vec<Vec<usize>>,
    /// The length of each port's pieces that have not started.
    work: Vec<Picoseconds>,
    /// When each port is free on each plane.
    free: Vec<Vec<Picoseconds>>,
    /// When ports fall idle: the earliest first, and of those the one with the most work.
    idle: BinaryHeap<(Reverse<Picoseconds>, Picoseconds, Port, u32)>,
    order: Vec<Transfer>,
}

impl<'a> Shop<'a> {
    fn new(ocs: &OcsParameters, pieces: &'a [Piece]) -> Self {
        let length = |piece: &Piece| match piece.pin {
            Some(Pin::First(_)) => ocs.rate.time(piece.part.bytes),
            _ => ocs.rate.time(piece.part.bytes) + ocs.reconfig,
        };
        let highest = pieces.iter().flat_map(Piece::ports).max();
        let ports = highest.map_or(0, |port| port + 1);
        let mut shop = Self {
            pieces,
            lengths: pieces.iter().map(length).collect(),
            started: vec![false; pieces.len()],
            waiting: vec![Vec::new(); ports],
            work: vec![Picoseconds(0); ports],
            free: vec![vec![Picoseconds(0); ports]; ocs.planes as usize],
            idle: BinaryHeap::new(),
            order: Vec::with_capacity(pieces.len()),
        };
        for (index, piece) in pieces.iter().enumerate() {
            for port in piece.ports() {
                shop.work[port] += shop.lengths[index];
                shop.waiting[port].extend(piece.pin.is_none().then_some(index));
            }
        }
        for port in (0..ports).filter(|&port| !shop.waiting[port].is_empty()) {
            let at_start = |plane| (Reverse(Picoseconds(0)), shop.work[port], port, plane);
            shop.idle.extend((0..ocs.planes).map(at_start));
        }
        shop
    }

    fn choose(&mut self, port: Port, plane: u32, now: Picoseconds, own: u64) -> Option<usize> {
        let free = &self.free[plane as usize];
        if free[port] > now {
            return None;
        }
        self.waiting[port].retain(|&piece| !self.started[piece]);
        let partner = |piece: usize| self.pieces[piece].ports()[1 - port % 2];
        let waiting = self.waiting[port].iter().copied();
        waiting
            .filter(|&piece| free[partner(piece)] <= now)
            .min_by_key(|&piece| Reverse(self.work[partner(piece)] + self.lengths[piece] * own))
    }

    fn start(&mut self, piece: usize, plane: u32, now: Picoseconds) {
        let end = now + self.lengths[piece];
        self.started[piece] = true;
        for port in self.pieces[piece].ports() {
            self.work[port] = self.work[port] - self.lengths[piece];
            self.free[plane as usize][port] = end;
            self.idle.push((Reverse(end), self.work[port], port, plane));
        }
        self.order.push(self.pieces[piece].transfer(plane, 0));
    }
}
