//! Cuts connections into the pieces that get a circuit each, and pins some to either end of the
//! timetable.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;

use super::bound::standing_for;
use super::switch::{Crosspoint, Port, ports};
use super::timetable::Transfer;
use crate::{Connection, Pattern};

/// No connection is cut into pieces smaller than this.
const LEAST_BYTES: u64 = 64;

/// A place in the timetable, with a plane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pin {
    /// Its circuit already stands.
    First(u32),
    /// The next phase needs its circuit.
    Last(u32),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Piece {
    pub part: Connection,
    pub pin: Option<Pin>,
}

impl Piece {
    pub fn ports(&self) -> [Port; 2] {
        ports(self.part.src, self.part.dst)
    }

    pub fn transfer(&self, plane: u32, round: u64) -> Transfer {
        let Connection { src, dst, bytes } = self.part;
        let at = Crosspoint { src, dst, plane };
        Transfer { at, bytes, round }
    }
}

/// The number of connections of each port.
pub(super) fn port_degrees(pattern: &Pattern) -> Vec<u32> {
    let mut degrees = vec![0; 2 * pattern.ranks() as usize];
    for connection in pattern.connections() {
        for port in ports(connection.src, connection.dst) {
            degrees[port] += 1;
        }
    }
    degrees
}

/// Cuts the connection with the largest pieces once more, until that would give one of its ports
/// more than `most` pieces or gain nothing. The pieces keep the pattern's order.
pub(super) fn cut(pattern: &Pattern, most: u32, standing: &[Crosspoint]) -> Vec<Piece> {
    let connections = pattern.connections();
    let mut degrees = port_degrees(pattern);
    let mut counts = vec![1u64; connections.len()];
    let mut largest: BinaryHeap<_> = (connections.iter().enumerate())
        .map(|(index, connection)| (connection.bytes, Reverse(index)))
        .collect();
    // Pieces far smaller than one that must stay whole shorten nothing.
    let mut least = LEAST_BYTES;
    while let Some((size, Reverse(index))) = largest.pop() {
        let Connection { src, dst, bytes } = connections[index];
        if size < least {
            break;
        }
        if ports(src, dst).iter().any(|&port| degrees[port] >= most) {
            least = least.max(size / 2);
        } else if bytes / (counts[index] + 1) >= LEAST_BYTES {
            ports(src, dst).iter().for_each(|&port| degrees[port] += 1);
            counts[index] += 1;
            largest.push((bytes / counts[index], Reverse(index)));
        }
    }
    let pieces = connections.iter().zip(counts).flat_map(|(whole, count)| {
        let standing = standing_for(whole, standing);
        (0..count).map(move |index| Piece {
            part: Connection {
                bytes: whole.bytes / count + u64::from(index < whole.bytes % count),
                ..*whole
            },
            pin: standing.get(index as usize).map(|c| Pin::First(c.plane)),
        })
    });
    pieces.collect()
}

/// Pins as many pieces of connections that `next` has too as can stand together, if there are any.
pub(super) fn pinned_for(next: &Pattern, pieces: &[Piece], planes: u32) -> Option<Vec<Piece>> {
    let ranks = next.ranks();
    let shared = |&index: &usize| {
        let Piece { part, pin } = pieces[index];
        pin.is_none() && next.position(part.src, part.dst).is_some()
    };
    let mut shared: Vec<_> = (0..pieces.len()).filter(shared).collect();
    shared.sort_by_key(|&index| {
        let part = pieces[index].part;
        (part.dst.0 + ranks - part.src.0) % ranks
    });
    if shared.is_empty() {
        return None;
    }
    let mut pieces = pieces.to_vec();
    let mut taken = FxHashSet::default();
    for index in shared {
        let ends = |plane| pieces[index].ports().map(|port| (port, plane));
        let is_free = |&plane: &u32| !ends(plane).iter().any(|end| taken.contains(end));
        if let Some(plane) = (0..planes).find(is_free) {
            taken.extend(ends(plane));
            pieces[index].pin = Some(Pin::Last(plane));
        }
    }
    Some(pieces)
}
