//! Optical circuit switches: a timetable of circuits for every connection of a pattern.
//!
//! No port of a plane has two circuits at once, and each move takes the reconfiguration delay;
//! [`check`] verifies that independently.

mod bound;
mod check;
mod hybrid;
mod levels;
mod list;
mod piece;
mod rounds;
mod schedule;
mod search;
mod slices;
pub(crate) mod switch;
pub(crate) mod timetable;

use rustc_hash::FxHashMap;

use crate::tdm::Algorithm;
use crate::{MAX_CONNECTIONS, Network, OcsParameters, Pattern, Rank};
pub use check::{CheckError, check};
pub use schedule::{Circuit, FORMAT, Schedule};
use search::{Candidate, Search};
pub use slices::Duplex;
pub use switch::Crosspoint;
use switch::Switch;
use timetable::Timetable;

/// What is known of the program around a pattern. The default is one use of an empty switch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Context<'a> {
    /// The circuits that the phase before leaves; see [`Schedule::left_standing`].
    pub standing: &'a [Crosspoint],
    /// The pattern of the phase that follows. Its circuits go last where that pays.
    pub next: Option<&'a Pattern>,
    /// How often the pattern is sent in a row. Repeats favour circuits that need not move.
    pub repeats: u64,
}

/// Why a pattern cannot be scheduled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ScheduleError {
    #[error("{0} is not an optical circuit switch")]
    NotOcs(String),
    #[error("rank {rank} is outside the {ports} ports of the switch")]
    RankOutside { rank: Rank, ports: u32 },
    #[error("{0} connections are more than the limit of {MAX_CONNECTIONS}")]
    TooManyConnections(usize),
    #[error("the pattern takes longer than the 213 days that a timetable can span")]
    TooLong,
}

/// Gives every connection of `pattern` circuits for all its bytes, or the packet network.
pub fn schedule(
    network: &Network,
    pattern: &Pattern,
    algorithm: Algorithm,
    context: Context,
) -> Result<Schedule, ScheduleError> {
    let ocs = admit(network, pattern)?;
    let usable = |c: &Crosspoint| c.plane < ocs.planes && c.src.max(c.dst).0 < network.nodes();
    let standing = Switch::holding(context.standing.iter().copied().filter(usable)).crosspoints();
    if let Some(next) = context.next {
        admit(network, next)?;
    }
    let search = Search {
        ocs,
        standing: &standing,
        next: context.next,
        repeats: context.repeats,
        barrier: crate::sim::barrier_time(network, pattern.ranks()),
    };
    let Candidate {
        timetable, packets, ..
    } = search.run(pattern, algorithm);
    let time = hybrid::packet_time(ocs, &packets).max(timetable.end.time);
    if time.0 == u64::MAX {
        return Err(ScheduleError::TooLong);
    }
    let time_bound = bound::time(ocs, pattern, &standing);
    let circuits = circuits(ocs, timetable);
    let switched: Pattern = circuits.iter().map(|c| (c.src, c.dst, 0)).collect();
    let busiest = piece::port_degrees(&switched).into_iter().max();
    Ok(Schedule {
        format: FORMAT,
        network: network.name(),
        degree: degree(&circuits),
        lower_bound: busiest.unwrap_or(0).div_ceil(ocs.planes),
        time,
        time_bound,
        optimal: time == time_bound,
        standing,
        circuits,
        packet_switched: packets.connections().to_vec(),
    })
}

fn admit<'a>(network: &'a Network, pattern: &Pattern) -> Result<&'a OcsParameters, ScheduleError> {
    let ports = network.nodes();
    match network.ocs() {
        None => Err(ScheduleError::NotOcs(network.name())),
        _ if pattern.len() > MAX_CONNECTIONS => {
            Err(ScheduleError::TooManyConnections(pattern.len()))
        }
        _ if pattern.ranks() > ports => {
            let rank = Rank(pattern.ranks() - 1);
            Err(ScheduleError::RankOutside { rank, ports })
        }
        Some(ocs) => Ok(ocs),
    }
}

/// The transfers of a timetable, with those that follow on without a pause joined.
fn circuits(ocs: &OcsParameters, timetable: Timetable) -> Vec<Circuit> {
    let timed = timetable.transfers.into_iter().zip(timetable.starts);
    let mut circuits: Vec<_> = timed
        .map(|(transfer, start)| Circuit {
            src: transfer.at.src,
            dst: transfer.at.dst,
            plane: transfer.at.plane,
            start,
            end: start + ocs.rate.time(transfer.bytes),
            bytes: transfer.bytes,
        })
        .collect();
    // Under `stop=all`, a start marks a round, and so has to stay.
    if ocs.stop == crate::Stop::Ports {
        circuits.sort_unstable_by_key(|c| (c.crosspoint(), c.start));
        circuits.dedup_by(|next, kept| {
            let follows = next.crosspoint() == kept.crosspoint() && next.start == kept.end;
            if follows {
                (kept.end, kept.bytes) = (next.end, kept.bytes + next.bytes);
            }
            follows
        });
    }
    circuits.sort_unstable_by_key(|c| (c.src, c.dst, c.start, c.plane));
    circuits
}

/// The most circuits that one port of one plane takes.
pub fn degree(circuits: &[Circuit]) -> u32 {
    let mut turns = FxHashMap::<_, u32>::default();
    for end in circuits.iter().flat_map(|c| c.crosspoint().ends()) {
        *turns.entry(end).or_default() += 1;
    }
    turns.into_values().max().unwrap_or(0)
}
