//! Time: a workload, played on a network under some control.
//!
//! Each rank has a clock, and the time of a workload is the latest clock. One [`Timer`] serves every
//! fabric and control. Compiled circuits never contend, so it takes their exchanges one at a time.
//! Packets and dynamic control do, so it plays those event by event.

mod break_even;
mod compiled_ocs;
mod compiled_tdm;
mod dynamic;
mod events;
mod flows;
mod free;
mod journal;
mod ledger;
mod legs;
mod moment;
mod ports;
mod repeats;
mod timer;
mod timing;
mod workload;

use crate::{Network, Picoseconds, Rank};
pub use break_even::break_even;
pub use dynamic::{Baseline, BaselineTime, MAX_DYNAMIC_DEGREE, USUAL_DEGREES, USUAL_MESSAGES};
pub use free::on_free_links;
pub use journal::{Detail, Exchange, Journal, Visit};
pub use timer::Timer;
pub use timing::{PhaseTiming, Time, Timing};
pub use workload::{Computing, Message, Messages, PhaseId, Step, Tickets};

/// The most moves of circuits that a switch program may have.
pub const MAX_MOVES: usize = 1 << 22;

/// When the ports of a circuit start to move.
pub type Move = (Picoseconds, crate::ocs::Crosspoint);

/// Slots from the end of a message on a circuit to its arrival, besides the network's `latency`.
pub const DELIVERY_SLOTS: u64 = 3;

/// From the end of a message on one circuit of an OCS to its arrival.
pub fn hop_time(network: &Network) -> Picoseconds {
    network.switching().slot_time() * DELIVERY_SLOTS + network.latency()
}

/// The time of a barrier: up a binary tree of the ranks, and down again.
pub fn barrier_time(network: &Network, ranks: u32) -> Picoseconds {
    let step = network.switching().slot_time() + network.latency();
    step * (2 * ranks.next_power_of_two().ilog2()).into()
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SimError {
    #[error(
        "the messages have more than {} bytes in all, which is the limit",
        u64::MAX
    )]
    TooManyBytes,
    #[error(
        "the flows that are under way together cross more than {0} links in all, which is the limit; \
         routing=xy keeps each to one path"
    )]
    TooManyPaths(usize),
    #[error("the configuration was made for another kind of network")]
    OtherNetwork,
    #[error("rank {rank} is outside the {ranks} ranks of the run")]
    RankOutside { rank: Rank, ranks: u32 },
    #[error("rank {src} sent a message to rank {dst}, but the current phase has no such circuit")]
    NoCircuit { src: Rank, dst: Rank },
    #[error("node {dst} is unreachable from node {src}: no allowed path has working links")]
    Unreachable { src: Rank, dst: Rank },
    #[error("dynamic degree {degree} is outside 1 to {most}")]
    Degree { degree: u32, most: u32 },
    #[error("{0} is not an optical circuit switch, so it cannot be a rotor")]
    NoRotor(String),
    #[error("the run takes longer than the 213 days that can be simulated")]
    TooLong,
    #[error("circuits move more than {MAX_MOVES} times, which is the limit for a switch program")]
    TooManyMoves,
}

impl SimError {
    /// Times saturate, so the greatest stands for all that are too long.
    fn check_time(time: Picoseconds) -> Result<Picoseconds, Self> {
        (time.0 < u64::MAX).then_some(time).ok_or(Self::TooLong)
    }

    fn check_ranks(mut named: impl Iterator<Item = Rank>, ranks: usize) -> Result<(), Self> {
        let ranks = ranks as u32;
        match named.find(|rank| rank.0 >= ranks) {
            Some(rank) => Err(Self::RankOutside { rank, ranks }),
            None => Ok(()),
        }
    }
}
