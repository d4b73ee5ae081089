//! Orders pieces for a switch in which a move halts every port, so that a round lasts as long as its
//! largest piece.
//!
//! Matchings are taken off the pattern from the last to the first. Each has to serve the *tight*
//! ports, those with as many pieces left as there are matchings, and does so with the smallest
//! largest piece that it can. Other pieces of at most that size ride along.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::piece::Piece;
use super::switch::Port;
use super::timetable::Transfer;

struct Graph<'a> {
    pieces: &'a [Piece],
    /// The pieces that each port has left, smallest first.
    left: Vec<Vec<usize>>,
    /// The piece of each port in the matching that is being made.
    matched: Vec<Option<usize>>,
}

/// `pieces` are sorted largest first, and no port has more than `rounds` times `planes` of them.
/// Pins are ignored.
pub(super) fn order(pieces: &[Piece], rounds: u32, planes: u32) -> Vec<Transfer> {
    let ports = pieces.iter().flat_map(Piece::ports).max();
    let ports = ports.map_or(0, |port| port + 1);
    let mut graph = Graph {
        pieces,
        left: vec![Vec::new(); ports],
        matched: vec![None; ports],
    };
    for (index, piece) in pieces.iter().enumerate().rev() {
        for port in piece.ports() {
            graph.left[port].push(index);
        }
    }
    let (mut transfers, mut level) = (Vec::new(), 0);
    for matching in (0..rounds * planes).rev() {
        let tight = |left: &Vec<usize>| left.len() > matching as usize;
        let tight: Vec<bool> = graph.left.iter().map(tight).collect();
        for port in (0..ports).filter(|&port| tight[port]) {
            if graph.matched[port].is_none() {
                level = graph.serve(port, &tight, level);
            }
        }
        let taken = graph.take(level).into_iter();
        let (plane, round) = (matching % planes, matching / planes);
        transfers.extend(taken.map(|piece| pieces[piece].transfer(plane, round.into())));
    }
    transfers.reverse();
    transfers
}

impl Graph<'_> {
    fn far_end(&self, piece: usize, port: Port) -> Port {
        self.pieces[piece].ports()[1 - port % 2]
    }

    /// Matches `root` along an alternating path, at the expense of no tight port. Gives the size of
    /// the largest piece that this took, or `level` if that is more.
    fn serve(&mut self, root: Port, tight: &[bool], mut level: u64) -> u64 {
        // The piece by which each port of the far side was reached.
        let mut reached_by = vec![None; self.left.len()];
        let mut frontier = BinaryHeap::new();
        let mut near = root;
        let mut far = loop {
            // All that fit the level are as good, and then the largest is the best to be rid of.
            let onward = self.left[near].iter().map(|&piece| {
                let size = self.pieces[piece].part.bytes;
                (Reverse(size.max(level)), size, piece, near)
            });
            frontier.extend(onward);
            let far = loop {
                let (_, size, piece, from) = frontier.pop().expect("König: a matching exists");
                let far = self.far_end(piece, from);
                if reached_by[far].is_none() {
                    reached_by[far] = Some(piece);
                    level = level.max(size);
                    break far;
                }
            };
            let Some(rival) = self.matched[far].map(|piece| self.far_end(piece, far)) else {
                break far;
            };
            if !tight[rival] {
                self.matched[rival] = None;
                break far;
            }
            near = rival;
        };
        loop {
            let piece = reached_by[far].expect("the path leads back to the root");
            let near = self.far_end(piece, far);
            self.matched[far] = Some(piece);
            match self.matched[near].replace(piece) {
                Some(displaced) => far = self.far_end(displaced, near),
                None => return level,
            }
        }
    }

    /// Gives each idle sender its largest piece of at most `level` bytes whose receiver is idle
    /// too, and removes the matching from the graph.
    fn take(&mut self, level: u64) -> Vec<usize> {
        let mut taken = Vec::new();
        for sender in (0..self.left.len()).step_by(2) {
            let rides = |&piece: &usize| {
                self.pieces[piece].part.bytes <= level
                    && self.matched[self.far_end(piece, sender)].is_none()
            };
            let rider = || self.left[sender].iter().copied().rfind(rides);
            let Some(piece) = self.matched[sender].or_else(rider) else {
                continue;
            };
            for port in self.pieces[piece].ports() {
                self.matched[port] = Some(piece);
                self.left[port].retain(|&other| other != piece);
            }
            taken.push(piece);
        }
        self.matched.fill(None);
        taken
    }
}
