//! Communication time: a trace of messages, replayed under some control of the network.
//!
//! Each rank has a clock, and computing takes no time. The time of a trace is the latest clock.

mod compiled;
mod compiled_ocs;
mod compiled_tdm;
mod dynamic;
mod journal;
mod packet;
mod timing;
mod trace;

use crate::{Picoseconds, Rank};
pub use compiled::Compiled;
pub use dynamic::{Baseline, BaselineTime, MAX_DYNAMIC_DEGREE, USUAL_DEGREES, USUAL_MESSAGES};
pub use journal::{Detail, Exchange, Journal, Recorder, Visit};
pub use timing::{PhaseTiming, Time, Timing};
pub use trace::{Message, PhaseId, Trace};

/// Slots from the end of a message to its arrival.
const LATENCY: u64 = 3;

/// The slots that a barrier takes: up a binary tree of the ranks, and down again.
pub(crate) fn barrier_slots(ranks: u32) -> u64 {
    (2 * ranks.next_power_of_two().ilog2()).into()
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SimError {
    #[error("{control} control is simulated for at most {most} messages, and there are more")]
    TooManyMessages { control: &'static str, most: u64 },
    #[error(
        "the messages have more than {} bytes in all, which is the limit",
        u64::MAX
    )]
    TooManyBytes,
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
    #[error("the communication takes longer than the 213 days that can be simulated")]
    TooLong,
}

impl SimError {
    /// Times saturate, so the greatest stands for all that are too long.
    fn check_time(time: Picoseconds) -> Result<Picoseconds, Self> {
        (time.0 < u64::MAX).then_some(time).ok_or(Self::TooLong)
    }

    fn check_ranks(messages: &[Message], ranks: usize) -> Result<(), Self> {
        let mut highest = messages.iter().map(|message| message.src.max(message.dst));
        let ranks = ranks as u32;
        match highest.find(|rank| rank.0 >= ranks) {
            Some(rank) => Err(Self::RankOutside { rank, ranks }),
            None => Ok(()),
        }
    }
}
