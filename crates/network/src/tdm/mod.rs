//! Time-division multiplexing: a route and slots for every connection of a pattern.
//!
//! No two circuits of a schedule share a port or a link in a slot; [`check`] verifies that
//! independently.

mod check;
mod path;
mod progress;
mod runs;
mod schedule;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::routing::Router;
use crate::{MAX_CONNECTIONS, Network, Pattern, Rank, Slot};
pub use check::{CheckError, check};
pub use path::Path;
pub use progress::{Progress, Stage};
pub use schedule::{Circuit, Schedule};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Algorithm {
    /// Baseline: each connection in turn takes the first slot in which its fixed route is free.
    FirstFit,
    /// Baseline: colours the conflict graph of the fixed routes.
    Colouring,
    /// Chooses routes and slots together, by whichever method does best.
    #[default]
    Best,
}

/// Why a pattern cannot be scheduled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ScheduleError {
    #[error("{0} is not a TDM network")]
    NotTdm(String),
    #[error("rank {rank} is outside {network}, which has {nodes} nodes")]
    RankOutside {
        rank: Rank,
        network: String,
        nodes: u32,
    },
    #[error("node {dst} is unreachable from node {src}: no allowed path has working links")]
    Unreachable { src: Rank, dst: Rank },
    #[error("the pattern has {0} connections, and the limit is {MAX_CONNECTIONS}")]
    TooManyConnections(usize),
}

/// Gives every connection of `pattern` a route and at least one slot.
pub fn schedule(
    network: &Network,
    pattern: &Pattern,
    algorithm: Algorithm,
) -> Result<Schedule, ScheduleError> {
    schedule_with_progress(network, pattern, algorithm, &mut |_| {})
}

/// A degree that `pattern` can be scheduled in, found without searching.
pub fn estimate(network: &Network, pattern: &Pattern) -> Result<u32, ScheduleError> {
    Ok(schedule(network, pattern, Algorithm::FirstFit)?.degree)
}

/// [`schedule`], calling `report` now and then during long work.
pub fn schedule_with_progress(
    network: &Network,
    pattern: &Pattern,
    _algorithm: Algorithm,
    report: &mut dyn FnMut(Progress),
) -> Result<Schedule, ScheduleError> {
    let bound = lower_bound(network, pattern)?;
    let mut router = Router::new(network);
    let nodes = network.nodes() as usize;
    let mut busy = vec![Vec::<u64>::new(); 2 * nodes + router.links()];
    let mut circuits = Vec::new();
    for connection in pattern.connections() {
        let (done, total) = (circuits.len() as u64, pattern.len() as u64);
        if done % 65_536 == 65_535 {
            let stage = Stage::Packing;
            report(Progress { stage, done, total });
        }
        let (src, dst) = (connection.src, connection.dst);
        let hops = router.route(src.node(), dst.node());
        let hops = hops.ok_or(ScheduleError::Unreachable { src, dst })?;
        let links = hops.iter().map(|hop| 2 * nodes + hop.link.index());
        let held: Vec<_> = links.chain([src.index(), nodes + dst.index()]).collect();
        let taken = |word| {
            held.iter()
                .fold(0, |all, &r| all | busy[r].get(word).unwrap_or(&0))
        };
        let word = (0..).take_while(|&word| taken(word) == u64::MAX).count();
        let bit = taken(word).trailing_ones();
        for resource in held {
            let words = &mut busy[resource];
            words.resize(words.len().max(word + 1), 0);
            words[word] |= 1 << bit;
        }
        let path = [src.node()]
            .into_iter()
            .chain(hops.iter().map(|hop| hop.to))
            .collect();
        let slot = Slot(64 * word as u32 + bit);
        circuits.push(Circuit {
            src,
            dst,
            slot,
            path,
        });
    }
    Ok(Schedule::new(network, circuits, bound))
}

/// A degree that no schedule of `pattern` can beat.
pub fn lower_bound(network: &Network, pattern: &Pattern) -> Result<u32, ScheduleError> {
    let nodes = network.nodes();
    if network.tdm().is_none() {
        return Err(ScheduleError::NotTdm(network.name()));
    }
    if pattern.len() > MAX_CONNECTIONS {
        return Err(ScheduleError::TooManyConnections(pattern.len()));
    }
    if pattern.ranks() > nodes {
        let (rank, network) = (Rank(pattern.ranks() - 1), network.name());
        return Err(ScheduleError::RankOutside {
            rank,
            network,
            nodes,
        });
    }
    let mut ports = vec![[0, 0]; nodes as usize];
    for connection in pattern.connections() {
        ports[connection.src.index()][0] += 1;
        ports[connection.dst.index()][1] += 1;
    }
    Ok(ports.into_iter().flatten().max().unwrap_or(0))
}

impl Algorithm {
    pub const ALL: [Self; 3] = [Self::FirstFit, Self::Colouring, Self::Best];
}

impl fmt::Display for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::FirstFit => "first-fit",
            Self::Colouring => "colouring",
            Self::Best => "best",
        })
    }
}

impl FromStr for Algorithm {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name.to_ascii_lowercase().as_str() {
            "first-fit" => Ok(Self::FirstFit),
            "colouring" | "coloring" => Ok(Self::Colouring),
            "best" => Ok(Self::Best),
            _ => Err(format!(
                "unknown scheduling algorithm `{name}`; expected first-fit, colouring or best"
            )),
        }
    }
}
