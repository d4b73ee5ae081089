//! The baselines: controls that learn of a message only when it is posted.

mod channels;

mod reservation;
mod rotor;

use std::fmt;

use serde::{Deserialize, Serialize};

use super::events::{Control, Driver, Foreseen};
use super::moment::Moment;
use super::ports::PacketPorts;
use super::{DELIVERY_SLOTS, Detail, Message, Messages, SimError, Step, Timer};
use crate::{Network, Picoseconds, Switching, Topology};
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

/// The time of a workload under one baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BaselineTime {
    #[serde(flatten)]
    pub baseline: Baseline,
    /// The communication in `time`, in slots, rounded up.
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
            _ if network.is_packet_switched() => return vec![Self::Packet],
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

    /// Plays a workload. Now and then, `progress` gets the number of messages that have arrived.
    pub fn time(
        self,
        network: &Network,
        ranks: u32,
        steps: &[Step],
        progress: &mut dyn FnMut(u64),
    ) -> Result<BaselineTime, SimError> {
        let mut trial = Trial {
            baseline: self,
            network,
            ranks,
            steps,
            progress,
            best: None,
        };
        match self {
            Self::Reservation { degree } | Self::Kept { degree } => {
                let most = network.ocs().map_or(MAX_DYNAMIC_DEGREE, |ocs| ocs.planes);
                if !(1..=most).contains(&degree) {
                    return Err(SimError::Degree { degree, most });
                }
                for width in stripes(network, degree, steps) {
                    trial.under(Reservation::new(
                        network,
                        degree,
                        width,
                        matches!(self, Self::Kept { .. }),
                    ))?;
                }
            }
            Self::Packet => {
                let (mut ports, bandwidth) =
                    (PacketPorts::new(network.nodes()), network.bandwidth());
                trial.under(Foreseen(move |message: Message, now| {
                    let bytes = network.tdm().map_or(message.bytes, |tdm| {
                        tdm.packets(message.bytes).saturating_mul(tdm.packet)
                    });
                    ports
                        .send(message, Moment::default().after(now), bandwidth.time(bytes))
                        .time
                }))?;
            }
            Self::Rotor => {
                let ocs = (network.ocs()).ok_or_else(|| SimError::NoRotor(network.name()))?;
                for dwell in rotor::dwell_times(ocs) {
                    let mut rotor = Rotor::new(ocs, ranks, dwell);
                    trial.under(Foreseen(move |message, now| rotor.send(message, now)))?;
                }
            }
        }
        Ok(trial.best.expect("each baseline has a variant"))
    }
}

/// Keeps the quickest variant of a baseline.
struct Trial<'a> {
    baseline: Baseline,
    network: &'a Network,
    ranks: u32,
    steps: &'a [Step],
    progress: &'a mut dyn FnMut(u64),
    best: Option<BaselineTime>,
}

impl Trial<'_> {
    fn under(&mut self, control: impl Control) -> Result<(), SimError> {
        let delay = match self.network.switching() {
            Switching::Packet(_) => Picoseconds(0),
            switching => switching.slot_time() * DELIVERY_SLOTS,
        };
        let (carrier, progress) = (Driver::carrier(self.network, control, delay), &mut |done| {
            (self.progress)(done)
        });
        let mut timer =
            Timer::with(self.network, self.ranks, carrier, Detail::Totals).watched(progress);
        timer.play(self.steps)?;
        let (timing, _) = timer.finish(0)?;
        if self.best.is_none_or(|best| timing.time.total() < best.time) {
            self.best = Some(BaselineTime {
                baseline: self.baseline,
                slots: timing.slots,
                time: timing.time.total(),
            });
        }
        Ok(())
    }
}

/// The numbers of planes or ports over which a circuit may be striped: one, all, or an equal share for
/// each peer of the busiest sender. Only a single switch has that freedom.
fn stripes(network: &Network, degree: u32, steps: &[Step]) -> Vec<u32> {
    let all = match network.switching() {
        Switching::Ocs(_) => degree,
        switching if matches!(network.topology(), Topology::Crossbar(_)) => switching.ports(),
        _ => 1,
    };
    let mut peers = 1;
    Step::each(steps, 1, &mut |step, _| {
        if let (2.., Step::Exchange { messages, .. }) = (all, step) {
            peers = messages
                .chunk_by(|a, b| a.src == b.src)
                .map(<[_]>::len)
                .fold(peers, usize::max);
        }
    });
    let mut widths = vec![1, (all / peers as u32).max(1), all];
    widths.dedup();
    widths
}

/// The time of exchanges under path reservation, at the usual degree that suits them best.
pub(super) fn best_reservation(
    network: &Network,
    ranks: u32,
    exchanges: &[Messages],
) -> Result<Picoseconds, SimError> {
    let steps = Vec::from_iter(exchanges.iter().map(|own| Step::exchange(0, own.clone())));
    let most = network.tdm().map_or(u32::MAX, |tdm| tdm.degree);
    let mut best = Picoseconds(u64::MAX);
    for baseline in Baseline::all(network, &USUAL_DEGREES.map(|degree| degree.min(most))) {
        if let Baseline::Reservation { .. } = baseline {
            best = best.min(baseline.time(network, ranks, &steps, &mut |_| ())?.time);
        }
    }
    Ok(best)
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
