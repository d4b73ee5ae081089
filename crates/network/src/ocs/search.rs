//! Tries several ways to cut and order a pattern, and keeps the timetable that costs least.
//!
//! The cost is the time of all the repeats, plus the least that the next phase can then take.

use std::cmp::Reverse;

use super::hybrid::{self, Division};
use super::piece::{self, Piece};
use super::switch::{Crosspoint, Switch};
use super::timetable::{Timetable, Transfer};
use super::{bound, levels, list, rounds};
use crate::tdm::Algorithm;
use crate::{OcsParameters, Pattern, Picoseconds, Stop};

/// After the first timetable, a search handles about this many pieces.
const PIECES: u64 = 1 << 21;
/// List scheduling looks at a port's pieces each time one ends; it may take this many looks.
const LOOKS: u64 = 1 << 29;
/// With more looks than this, it is tried only if the best timetable is over 2% above the bound.
const QUICK_LOOKS: u64 = 1 << 22;
/// A search for one port's place in one matching may look at every piece, but seldom does.
const LEVEL_LOOKS: u64 = 1 << 28;
/// The rounds to cut for, in eighths of the fewest possible.
const EIGHTHS: [u32; 6] = [8, 9, 12, 16, 32, 64];

pub(super) struct Search<'a> {
    pub ocs: &'a OcsParameters,
    /// Sorted, and a matching on each plane.
    pub standing: &'a [Crosspoint],
    pub next: Option<&'a Pattern>,
    pub repeats: u64,
    /// What it takes the ranks to agree on the moves of one repeat.
    pub barrier: Picoseconds,
}

pub(super) struct Candidate {
    pub timetable: Timetable,
    pub packets: Pattern,
    /// Of all the repeats.
    pub time: Picoseconds,
    cost: Picoseconds,
}

impl Search<'_> {
    pub fn run(&self, pattern: &Pattern, algorithm: Algorithm) -> Candidate {
        let divisions = hybrid::divisions(self.ocs, pattern, self.standing);
        let candidates = divisions.iter().map(|division| match algorithm {
            Algorithm::FirstFit => self.first_fit(division),
            Algorithm::Colouring => self.colouring(division),
            Algorithm::Best => self.best(division),
        });
        candidates
            .min_by_key(|candidate| candidate.cost)
            .expect("a pattern has at least one division")
    }

    fn fewest_rounds(&self, division: &Division) -> u32 {
        let degree = piece::port_degrees(&division.circuits).into_iter().max();
        degree.unwrap_or(1).div_ceil(self.ocs.planes)
    }

    /// With twice the rounds, some colour is always free at both ports.
    fn first_fit(&self, division: &Division) -> Candidate {
        let pieces = piece::cut(&division.circuits, 0, self.standing);
        let rounds = 2 * self.fewest_rounds(division);
        self.price(division, rounds::order(&pieces, rounds, self.ocs.planes))
    }

    fn colouring(&self, division: &Division) -> Candidate {
        let pieces = heaviest_first(piece::cut(&division.circuits, 0, self.standing));
        let rounds = self.fewest_rounds(division);
        self.price(division, rounds::order(&pieces, rounds, self.ocs.planes))
    }

    fn best(&self, division: &Division) -> Candidate {
        let (ocs, circuits) = (self.ocs, &division.circuits);
        let fewest = self.fewest_rounds(division);
        let floor = bound::on_circuits(ocs, circuits, self.standing);
        let is_alone = self.repeats <= 1 && self.next.is_none();
        let settled = |best: &Candidate| is_alone && best.timetable.end.time <= floor;
        // On one plane whose ports move alone, cutting only adds moves.
        let cutting_helps = ocs.planes > 1 || ocs.stop == Stop::All;
        let mut plans = vec![(fewest, 0)];
        for eighths in EIGHTHS.into_iter().filter(|_| cutting_helps) {
            let rounds = (fewest * eighths).div_ceil(8);
            plans.push((rounds, rounds * ocs.planes));
        }
        plans.dedup();

        let mut best = self.colouring(division);
        let mut spent = 0;
        for (rounds, most) in plans {
            if settled(&best) || spent + circuits.len() as u64 > PIECES {
                break;
            }
            let pieces = piece::cut(circuits, most, self.standing);
            let pinned = (self.next).and_then(|next| piece::pinned_for(next, &pieces, ocs.planes));
            for pieces in [Some(pieces), pinned].into_iter().flatten() {
                let is_close = is_alone && best.timetable.end.time.0 <= floor.0 + floor.0 / 50;
                let most_looks = if is_close { QUICK_LOOKS } else { LOOKS };
                for order in self.orders(&heaviest_first(pieces), rounds, most_looks) {
                    spent += order.len() as u64;
                    let candidate = self.price(division, order);
                    if candidate.cost < best.cost {
                        best = candidate;
                    }
                }
            }
        }
        best
    }

    fn orders(&self, pieces: &[Piece], rounds: u32, most_looks: u64) -> Vec<Vec<Transfer>> {
        let mut orders = vec![rounds::order(pieces, rounds, self.ocs.planes)];
        let looks = pieces.len() as u64 * u64::from(rounds * self.ocs.planes);
        if self.ocs.stop == Stop::Ports && looks <= most_looks {
            orders.extend([0, 1, 4].map(|own_weight| list::order(self.ocs, pieces, own_weight)));
        }
        let ports = pieces.iter().flat_map(Piece::ports).max().unwrap_or(0) as u64;
        if self.ocs.stop == Stop::All && looks.saturating_mul(ports) <= LEVEL_LOOKS {
            orders.push(levels::order(pieces, rounds, self.ocs.planes));
        }
        orders
    }

    fn price(&self, division: &Division, order: Vec<Transfer>) -> Candidate {
        let ocs = self.ocs;
        let packets = hybrid::packet_time(ocs, &division.packets);
        let switch = Switch::holding(self.standing.iter().copied());
        let timetable = Timetable::new(ocs, switch, order);
        let mut cost = timetable.end.time.max(packets);
        if self.repeats > 1 {
            let again = Timetable::quickest(ocs, &timetable.switch, timetable.transfers.clone());
            let moves = (timetable.transfers.iter()).any(|own| !timetable.switch.holds(own.at));
            let barrier = self.barrier * u64::from(moves);
            cost += (again.end.time.max(packets) + barrier) * (self.repeats - 1);
        }
        let time = cost;
        if let Some(next) = self.next {
            cost += bound::direct(ocs, next, &timetable.switch.crosspoints());
        }
        Candidate {
            timetable,
            packets: division.packets.clone(),
            time,
            cost,
        }
    }
}

/// Pieces of like size then share a round. Equals go by distance round the ranks, since the pieces
/// of one distance form a matching.
fn heaviest_first(mut pieces: Vec<Piece>) -> Vec<Piece> {
    let highest = pieces.iter().map(|p| p.part.src.max(p.part.dst).0).max();
    let ranks = highest.unwrap_or(0) + 1;
    pieces.sort_by_key(|Piece { part, .. }| {
        let distance = (part.dst.0 + ranks - part.src.0) % ranks;
        (Reverse(part.bytes), distance)
    });
    pieces
}
