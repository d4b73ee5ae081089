//! Communication time: a trace of messages, replayed under some control of the network.
//!
//! Each rank has a clock, and computing takes no time. The time of a trace is the latest clock.

mod compiled;
mod compiled_ocs;
mod compiled_tdm;
mod packet;
mod timing;
pub mod trace;

use crate::Rank;
pub use compiled::Compiled;
pub use compiled_tdm::CompiledTdm;
pub use timing::{PhaseTiming, Time, Timing};
pub use trace::{Message, PhaseId, Step};

/// Slots from the end of a message to its arrival.
const LATENCY: u64 = 3;

/// The slots that a barrier takes: up a binary tree of the ranks, and down again.
pub(crate) fn barrier_slots(ranks: u32) -> u64 {
    (2 * ranks.next_power_of_two().ilog2()).into()
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SimError {
    #[error("{0} is not a TDM network")]
    NotTdm(String),
    #[error("the configuration was made for another kind of network")]
    OtherNetwork,
    #[error("rank {rank} is outside the {ranks} ranks of the run")]
    RankOutside { rank: Rank, ranks: u32 },
    #[error("rank {src} sent a message to rank {dst}, but the current phase has no such circuit")]
    NoCircuit { src: Rank, dst: Rank },
}

impl SimError {
    fn check_ranks(messages: &[Message], ranks: usize) -> Result<(), Self> {
        let mut highest = messages.iter().map(|message| message.src.max(message.dst));
        let ranks = ranks as u32;
        match highest.find(|rank| rank.0 >= ranks) {
            Some(rank) => Err(Self::RankOutside { rank, ranks }),
            None => Ok(()),
        }
    }
}
