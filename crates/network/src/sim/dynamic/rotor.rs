//! A rotor: an OCS that steps through fixed matchings, whatever the traffic.
//!
//! Matching `k` joins each rank to the one `k + 1` after it, round the ranks. Each turn moves the
//! planes to the next matchings, then dwells on them. Data goes directly, while its matching is up.

use rustc_hash::FxHashMap;

use crate::sim::Message;
use crate::{OcsParameters, Picoseconds, Rank, Rate};

/// The dwell times to try: a tenth of the delay, and duty cycles of 50%, 90% and 99%.
pub(super) fn dwell_times(ocs: &OcsParameters) -> Vec<Picoseconds> {
    let delay = ocs.reconfig;
    let times = [Picoseconds(delay.0 / 10), delay, delay * 9, delay * 99];
    let mut times = Vec::from(times.map(|time| time.max(ocs.slot_time())));
    times.dedup();
    times
}

pub(super) struct Rotor {
    ranks: u32,
    planes: u32,
    rate: Rate,
    delay: Picoseconds,
    dwell: Picoseconds,
    /// When each pair has sent all that it was given.
    free: FxHashMap<(Rank, Rank), Picoseconds>,
}

impl Rotor {
    pub fn new(ocs: &OcsParameters, ranks: u32, dwell: Picoseconds) -> Self {
        let planes_a_matching = (ocs.planes / (ranks.max(2) - 1)).max(1);
        Self {
            ranks,
            planes: ocs.planes,
            rate: Rate(ocs.rate.0.saturating_mul(planes_a_matching.into())),
            delay: ocs.reconfig,
            dwell,
            free: FxHashMap::default(),
        }
    }

    /// When a message that is posted `now` has been sent.
    pub fn send(&mut self, Message { src, dst, bytes }: Message, now: Picoseconds) -> Picoseconds {
        let free = self.free.entry((src, dst)).or_default();
        let (start, length) = (now.max(*free), self.rate.time(bytes).max(Picoseconds(1)));
        let turns = (self.ranks - 1).div_ceil(self.planes);
        if turns == 1 {
            *free = start.max(self.delay) + length;
            return *free;
        }
        let matching = (dst.0 + self.ranks - src.0) % self.ranks - 1;
        let turn = self.delay + self.dwell;
        let first_up = turn * (matching / self.planes).into() + self.delay;
        let (cycle, dwell) = (turn * turns.into(), self.dwell.0);
        // Counts only the time for which the matching is up, then converts back.
        let since = (start - first_up).0;
        let up_before = self.dwell * (since / cycle.0) + Picoseconds((since % cycle.0).min(dwell));
        let last = (up_before + length).0 - 1;
        *free = first_up + cycle * (last / dwell) + Picoseconds(last % dwell + 1);
        *free
    }
}
