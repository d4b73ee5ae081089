//! The baselines: controls that learn of a message only when it is posted.

mod channels;
mod engine;
mod reservation;
mod rotor;

use std::fmt;

use serde::{Deserialize, Serialize};

use super::packet::PacketPorts;
use super::{LATENCY, SimError, Trace};
use crate::{Network, Picoseconds, Rate, Switching};
use engine::{Foreseen, Replay};
use reservation::Reservation;
use rotor::Rotor;

/// The highest degree of dynamic control.
pub const MAX_DYNAMIC_DEGREE: u32 = channels::Set::BITS;

/// The degrees that are timed when none is named, for a trace of at most so many messages.
pub const USUAL_DEGREES: [u32; 4] = [1, 2, 5, 10];
pub const USUAL_MESSAGES: u64 = 1_000_000;

/// A way to run the network without knowing the pattern. On an OCS, a degree counts planes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "control", rename_all = "lowercase")]
pub enum Baseline {
    /// Forward path reservation, with a circuit for each message.
    Reservation { degree: u32 },
    /// Path reservation that keeps each circuit until another evicts it.
    Kept { degree: u32 },
    /// An ideal packet network, which only the rate of its ports limits.
    Packet,
    /// An OCS that steps through fixed matchings, at the best of four dwell times.
    Rotor,
}

/// The communication time under one baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BaselineTime {
    #[serde(flatten)]
    pub baseline: Baseline,
    /// `time` in slots, rounded up.
    pub slots: u64,
    #[serde(rename = "time_ps")]
    pub time: Picoseconds,
}

impl Baseline {
    /// The baselines that asking for `degrees` means: none if there are none. The planes of an OCS
    /// fix its degree.
    pub fn all(network: &Network, degrees: &[u32]) -> Vec<Self> {
        let mut degrees = match network.ocs() {
            _ if degrees.is_empty() => return Vec::new(),
            Some(ocs) => vec![ocs.planes],
            None => degrees.to_vec(),
        };
        degrees.sort_unstable();
        degrees.dedup();
        let reserved = degrees.iter().map(|&degree| Self::Reservation { degree });
        let kept = degrees.iter().map(|&degree| Self::Kept { degree });
        let rotor = network.ocs().map(|_| Self::Rotor);
        (reserved.chain(kept).chain(rotor).chain([Self::Packet])).collect()
    }

    /// Replays `trace`. Now and then, `progress` gets the number of messages that have arrived.
    pub fn time(
        self,
        network: &Network,
        ranks: u32,
        trace: &Trace,
        progress: &mut dyn FnMut(u64),
    ) -> Result<BaselineTime, SimError> {
        let slot = network.switching().slot_time();
        // Only a reservation follows paths, and so depends on where the ranks sit.
        let routes = matches!(self, Self::Reservation { .. } | Self::Kept { .. });
        let renamed = (routes && network.is_placed()).then(|| trace.between_nodes(network));
        let (trace, ranks) = match &renamed {
            Some(renamed) => (renamed, network.nodes()),
            None => (trace, ranks.min(network.nodes())),
        };
        let mut replay = Replay {
            trace,
            ranks,
            latency: slot * LATENCY,
            progress,
        };
        let time = match self {
            Self::Reservation { degree } | Self::Kept { degree } => {
                let most = network.ocs().map_or(MAX_DYNAMIC_DEGREE, |ocs| ocs.planes);
                if !(1..=most).contains(&degree) {
                    return Err(SimError::Degree { degree, most });
                }
                let keep = matches!(self, Self::Kept { .. });
                replay.under(Reservation::new(network, degree, keep))?
            }
            Self::Packet => {
                let mut ports = PacketPorts::new(ranks);
                replay.under(Foreseen(|message: super::Message, now| {
                    ports.send(message, now, packet_time(network, message.bytes))
                }))?
            }
            Self::Rotor => {
                let ocs = (network.ocs()).ok_or_else(|| SimError::NoRotor(network.name()))?;
                let mut best = Picoseconds(u64::MAX);
                for dwell in rotor::dwell_times(ocs) {
                    let mut rotor = Rotor::new(ocs, ranks, dwell);
                    best = best.min(replay.under(Foreseen(|m, now| rotor.send(m, now)))?);
                }
                best
            }
        };
        Ok(BaselineTime {
            baseline: self,
            slots: time.0.div_ceil(slot.0),
            time,
        })
    }
}

/// How long a message takes at the whole rate of a node's ports.
fn packet_time(network: &Network, bytes: u64) -> Picoseconds {
    match network.switching() {
        Switching::Tdm(tdm) => tdm.rate.time(tdm.packet) * tdm.packets(bytes),
        Switching::Ocs(ocs) => {
            let planes = ocs.rate.0.saturating_mul(ocs.planes.into());
            Rate(planes.saturating_add(ocs.packet_rate.map_or(0, |rate| rate.0))).time(bytes)
        }
    }
}

impl fmt::Display for Baseline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Reservation { degree } => f.pad(&format!("path reservation, degree {degree}")),
            Self::Kept { degree } => f.pad(&format!("kept circuits, degree {degree}")),
            Self::Packet => f.pad("ideal packet network"),
            Self::Rotor => f.pad("rotor"),
        }
    }
}
