//! Turns an order of transfers into times: each starts as early as those before it allow.

use rustc_hash::FxHashMap;

use super::switch::{Crosspoint, Switch};
use crate::{OcsParameters, Picoseconds, Stop};

/// Bytes to send over one circuit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Transfer {
    pub at: Crosspoint,
    pub bytes: u64,
    /// Under `stop=all`, neighbours in the order that have the same round run together. They share
    /// no port of a plane.
    pub round: u64,
}

/// A time, and the number of moves on the chain of transfers that led to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Moment {
    pub time: Picoseconds,
    pub moves: u64,
}

impl Moment {
    fn after_move(self, moved: bool, ocs: &OcsParameters) -> Self {
        Self {
            time: self.time + ocs.reconfig * moved.into(),
            moves: self.moves + u64::from(moved),
        }
    }

    fn after_sending(self, bytes: u64, ocs: &OcsParameters) -> Self {
        let time = self.time + ocs.rate.time(bytes);
        Self { time, ..self }
    }
}

pub(crate) struct Timetable {
    pub transfers: Vec<Transfer>,
    /// When the data of each transfer starts to flow.
    pub starts: Vec<Picoseconds>,
    pub end: Moment,
    /// The circuits that stand at the end.
    pub switch: Switch,
}

impl Timetable {
    /// Runs `transfers` in their order, from idle ports that hold the circuits of `switch`.
    pub fn new(ocs: &OcsParameters, mut switch: Switch, transfers: Vec<Transfer>) -> Self {
        let mut starts = Vec::with_capacity(transfers.len());
        let mut end = Moment::default();
        match ocs.stop {
            Stop::Ports => {
                let mut free = FxHashMap::<_, Moment>::default();
                for transfer in &transfers {
                    let ends = transfer.at.ends();
                    let [out, into] = ends.map(|end| free.get(&end).copied().unwrap_or_default());
                    let start = out.max(into).after_move(switch.connect(transfer.at), ocs);
                    let done = start.after_sending(transfer.bytes, ocs);
                    free.extend(ends.map(|end| (end, done)));
                    starts.push(start.time);
                    end = end.max(done);
                }
            }
            Stop::All => {
                for round in transfers.chunk_by(|a, b| a.round == b.round) {
                    let moved = round.iter().filter(|t| switch.connect(t.at)).count() > 0;
                    let start = end.after_move(moved, ocs);
                    starts.extend(round.iter().map(|_| start.time));
                    let longest = round.iter().map(|t| t.bytes).max().unwrap_or(0);
                    end = start.after_sending(longest, ocs);
                }
            }
        }
        Self {
            transfers,
            starts,
            end,
            switch,
        }
    }

    /// The quickest way to follow a schedule from `switch`, when `transfers` are some of its circuits
    /// in their order. Backwards, it starts with the circuits that a run forwards left standing.
    pub fn quickest(ocs: &OcsParameters, switch: &Switch, transfers: Vec<Transfer>) -> Self {
        let backwards: Vec<_> = transfers.iter().rev().copied().collect();
        let mut orders = vec![transfers, backwards];
        if ocs.stop == Stop::All {
            orders.extend([0, 1].map(|order| in_fewest_rounds(orders[order].clone())));
        }
        let timetables = orders
            .into_iter()
            .map(|order| Self::new(ocs, switch.clone(), order));
        timetables
            .min_by_key(|timetable| timetable.end)
            .expect("there are at least two orders")
    }
}

/// Puts each transfer in the first round after the last use of its ports.
fn in_fewest_rounds(mut transfers: Vec<Transfer>) -> Vec<Transfer> {
    let mut free = FxHashMap::default();
    for transfer in &mut transfers {
        let ends = transfer.at.ends();
        let [out, into] = ends.map(|end| free.get(&end).copied().unwrap_or(0));
        transfer.round = out.max(into);
        free.extend(ends.map(|end| (end, transfer.round + 1)));
    }
    transfers.sort_by_key(|transfer| transfer.round);
    transfers
}
