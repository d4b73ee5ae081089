//! Time-division multiplexing: a route and slots for every connection of a pattern.
//!
//! No two circuits of a schedule share a port or a link in a slot; [`check`] verifies that
//! independently.

mod all_to_all;
mod board;
mod bound;
mod check;
mod corridor;
mod edge_colouring;
mod first_fit;
mod path;
mod portfolio;
mod ports;
mod problem;
mod progress;
mod runs;
mod sat;
mod schedule;
mod search;
mod sharing;
mod stages;
pub mod switches;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{MAX_CONNECTIONS, Network, Pattern, Rank, TdmParameters};
pub use check::{CheckError, check};
use first_fit::{FirstFit, Order};
pub use path::Path;
use portfolio::Aim;
use problem::Problem;
pub use progress::{Progress, Stage};
pub use schedule::{Circuit, Schedule};
pub use stages::in_stages;

/// The most hops that the paths of a pattern may have together.
pub const MAX_HOPS: u64 = 4_000_000_000;

type Report<'a> = &'a mut dyn FnMut(Progress);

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
    #[error("the paths of the pattern have more than {MAX_HOPS} hops in all, which is the limit")]
    TooManyHops,
}

/// Gives every connection of `pattern` a route and at least one slot.
pub fn schedule(
    network: &Network,
    pattern: &Pattern,
    algorithm: Algorithm,
) -> Result<Schedule, ScheduleError> {
    schedule_with_progress(network, pattern, algorithm, &mut |_| {})
}

/// [`schedule`], calling `report` now and then during long work.
pub fn schedule_with_progress(
    network: &Network,
    pattern: &Pattern,
    algorithm: Algorithm,
    report: &mut dyn FnMut(Progress),
) -> Result<Schedule, ScheduleError> {
    let pattern = &*network.between_nodes(pattern);
    let (mut problem, tdm) = pose(network, pattern, report)?;
    let mut baseline = |order| {
        let plan = FirstFit::new(&problem).pack(order, report);
        (plan, bound::counted(&problem))
    };
    let (plan, bound) = match algorithm {
        Algorithm::FirstFit => baseline(Order::Given),
        Algorithm::Colouring => baseline(Order::Conflicts),
        Algorithm::Best => portfolio::solve(&mut problem, Aim::Least, report),
    };
    let packets = pattern.connections().iter().map(|c| tdm.packets(c.bytes));
    let sizes_differ = packets.clone().min() != packets.clone().max();
    // With several ports, a message may gain from taking more than one of them.
    let may_stripe = tdm.ports > 1 && packets.clone().max() > Some(1) && plan.degree <= tdm.degree;
    let mut circuits = if algorithm == Algorithm::Best && (sizes_differ || may_stripe) {
        sharing::share(&problem, tdm, &packets.collect::<Vec<_>>(), &plan)
    } else {
        problem.circuits_of(&plan)
    };
    let rank_at = network.ranks_by_node();
    for circuit in &mut circuits {
        (circuit.src, circuit.dst) = (rank_at(circuit.src.node()), rank_at(circuit.dst.node()));
    }
    Ok(Schedule::new(network, circuits, bound))
}

/// A degree that `pattern` can be scheduled in, found without searching, for cost models. It ignores
/// sizes; with equal sizes [`Algorithm::Best`] never needs more.
pub fn estimate(network: &Network, pattern: &Pattern) -> Result<u32, ScheduleError> {
    let (mut problem, _) = pose(network, &network.between_nodes(pattern), &mut |_| {})?;
    let (plan, _) = portfolio::solve(&mut problem, Aim::Estimate, &mut |_| {});
    Ok(plan.degree)
}

/// A degree that no schedule of `pattern` can beat. [`Algorithm::Best`] may prove a higher one.
pub fn lower_bound(network: &Network, pattern: &Pattern) -> Result<u32, ScheduleError> {
    let (problem, _) = pose(network, &network.between_nodes(pattern), &mut |_| {})?;
    Ok(bound::counted(&problem))
}

/// The ranks of `pattern` stand for nodes.
fn pose<'a>(
    network: &'a Network,
    pattern: &Pattern,
    report: Report,
) -> Result<(Problem<'a>, &'a TdmParameters), ScheduleError> {
    let nodes = network.nodes();
    let tdm = network
        .tdm()
        .ok_or_else(|| ScheduleError::NotTdm(network.name()))?;
    if pattern.len() > MAX_CONNECTIONS {
        return Err(ScheduleError::TooManyConnections(pattern.len()));
    }
    let connections = pattern.connections().iter();
    if let Some(rank) = connections
        .clone()
        .map(|c| c.src.max(c.dst))
        .find(|rank| rank.0 >= nodes)
    {
        let network = network.name();
        return Err(ScheduleError::RankOutside {
            rank,
            network,
            nodes,
        });
    }
    let ends = connections.map(|c| (c.src.node(), c.dst.node())).collect();
    Ok((Problem::new(network, ends, report)?, tdm))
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
