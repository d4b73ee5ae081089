//! Optical circuit switches: a timetable of circuits for every connection of a pattern.
//!
//! No port of a plane has two circuits at once, and each move takes the reconfiguration delay;
//! [`check`] verifies that independently.

mod alone;
mod bound;
mod check;
mod check_table;
mod colouring;
mod flow;
pub(crate) mod forwarding;
mod groups;
mod hybrid;
mod layout;
mod levels;
mod links;
mod list;
mod overlay;
mod piece;
pub mod plan;
pub mod program;
mod rounds;
mod schedule;
mod search;
pub mod slices;
mod staged;
mod standing;
pub(crate) mod switch;
pub(crate) mod timetable;

use rustc_hash::FxHashMap;

use crate::tdm::Algorithm;
use crate::{MAX_CONNECTIONS, Network, OcsParameters, Pattern, Picoseconds, Rank};
pub use check::{CheckError, check};
pub use forwarding::Share;
pub(crate) use groups::Groups;
use layout::Layout;
pub use schedule::{Circuit, FORMAT, Schedule};
pub use switch::Crosspoint;
use switch::Switch;

/// Patterns with more connections than this get direct circuits, even where nodes may forward.
pub const MOST_FORWARDED: usize = 1 << 21;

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
    #[error(
        "ranks {src} and {dst} are on different switches; a `domain` with a rank on each rail, or a \
         `packet_rate`, would carry their messages"
    )]
    Apart { src: Rank, dst: Rank },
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
    let next = context
        .next
        .map(|own| admit(network, own).map(|_| network.on_fabric(own)))
        .transpose()?;
    let (pattern, context) = (
        network.on_fabric(pattern),
        Context {
            standing: &standing,
            next: next.as_deref(),
            ..context
        },
    );
    let layout = alone::layout(network, ocs, &pattern, algorithm, context);
    finish(network, ocs, &pattern, &layout, standing)
}

/// No plan sends this traffic sooner from an empty switch, whatever its phases and topologies.
pub fn lower_bound(network: &Network, traffic: &Pattern) -> Picoseconds {
    let bound = |ocs| bound::of_run(ocs, network.nodes(), &network.on_fabric(traffic));
    network.ocs().map(bound).unwrap_or_default()
}

/// Gives a layout its times and its bounds. `standing` is sorted.
fn finish(
    network: &Network,
    ocs: &OcsParameters,
    pattern: &Pattern,
    layout: &Layout,
    standing: Vec<Crosspoint>,
) -> Result<Schedule, ScheduleError> {
    let circuits = layout.timed(ocs, &standing);
    let time = circuits
        .iter()
        .map(|own| own.end)
        .fold(hybrid::packet_time(ocs, &layout.packets), Ord::max);
    if time.0 == u64::MAX {
        return Err(ScheduleError::TooLong);
    }
    let time_bound = bound::time(ocs, network.nodes(), pattern, &standing);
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
        packet_switched: layout.packets.connections().to_vec(),
        forwarding: layout.table.clone(),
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
        _ if let Some(own) = network.stranded(pattern) => Err(ScheduleError::Apart {
            src: own.src,
            dst: own.dst,
        }),
        Some(ocs) => Ok(ocs),
    }
}

/// The most circuits that one port of one plane takes.
pub fn degree(circuits: &[Circuit]) -> u32 {
    let mut turns = FxHashMap::<_, u32>::default();
    for end in circuits.iter().flat_map(|c| c.crosspoint().ends()) {
        *turns.entry(end).or_default() += 1;
    }
    turns.into_values().max().unwrap_or(0)
}
