//! The configuration of one phase, and what it costs, on any kind of network.
//!
//! Costs come from the timer that also times a run, so the two cannot disagree.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::routing::Router;
use crate::sim::{Detail, PhaseId, SimError, Step, Timer, barrier_time};
use crate::tdm::Algorithm;
use crate::{Network, Pattern, Picoseconds, Rank, Switching, Way, ocs, packet, tdm};

/// The circuits of one phase. Its JSON form is that of the schedule inside.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Configuration {
    Tdm(tdm::Schedule),
    Ocs(ocs::Schedule),
    Packet(packet::Schedule),
}

/// Why a pattern has no configuration, or why a configuration is wrong.
#[derive(Debug, thiserror::Error)]
pub enum ConfigurationError {
    #[error(transparent)]
    Tdm(#[from] tdm::ScheduleError),
    #[error(transparent)]
    Ocs(#[from] ocs::ScheduleError),
    #[error("invalid schedule: {0}")]
    InvalidTdm(tdm::CheckError),
    #[error("invalid schedule: {0}")]
    InvalidOcs(ocs::CheckError),
}

impl Configuration {
    /// Stands in a workload for one that has yet to be made.
    pub fn pending() -> Arc<Self> {
        Arc::new(Self::Packet(packet::Schedule {
            format: ocs::FORMAT,
            network: String::new(),
            time_bound: Picoseconds(0),
        }))
    }

    /// Schedules `pattern` and checks the result. Only an OCS has a use for `context`.
    pub fn new(
        network: &Network,
        pattern: &Pattern,
        algorithm: Algorithm,
        context: ocs::Context,
    ) -> Result<Self, ConfigurationError> {
        Self::with_progress(network, pattern, algorithm, context, &mut |_| ())
    }

    /// As [`Self::new`]. Now and then, `progress` hears how far the scheduler has come.
    pub fn with_progress(
        network: &Network,
        pattern: &Pattern,
        algorithm: Algorithm,
        context: ocs::Context,
        progress: &mut dyn FnMut(tdm::Progress),
    ) -> Result<Self, ConfigurationError> {
        let configuration = match network.switching() {
            Switching::Tdm(_) => Self::Tdm(tdm::schedule_with_progress(
                network, pattern, algorithm, progress,
            )?),
            Switching::Ocs(_) => Self::Ocs(ocs::schedule(network, pattern, algorithm, context)?),
            Switching::Packet(_) => {
                reach(network, pattern)?;
                let time_bound = packet::lower_bound(network, pattern);
                Self::Packet(packet::Schedule {
                    format: ocs::FORMAT,
                    network: network.name(),
                    time_bound,
                })
            }
        };
        configuration.check(network, pattern)?;
        Ok(configuration)
    }

    pub fn check(&self, network: &Network, pattern: &Pattern) -> Result<(), ConfigurationError> {
        match self {
            Self::Tdm(schedule) => {
                tdm::check(network, pattern, schedule).map_err(ConfigurationError::InvalidTdm)
            }
            Self::Ocs(schedule) => {
                ocs::check(network, pattern, schedule).map_err(ConfigurationError::InvalidOcs)
            }
            Self::Packet(_) => reach(network, pattern),
        }
    }

    /// The slots of all rounds; on an OCS, the circuits that one port takes in turn.
    pub fn degree(&self) -> u32 {
        match self {
            Self::Tdm(schedule) => schedule.degree,
            Self::Ocs(schedule) => schedule.degree,
            Self::Packet(_) => 0,
        }
    }

    /// The least that [`Self::degree`] could be.
    pub fn lower_bound(&self) -> u32 {
        match self {
            Self::Tdm(schedule) => schedule.lower_bound,
            Self::Ocs(schedule) => schedule.lower_bound,
            Self::Packet(_) => 0,
        }
    }

    /// The number of circuits, with one for each slot or turn that a connection has.
    pub fn circuits(&self) -> usize {
        match self {
            Self::Tdm(schedule) => schedule.circuits.len(),
            Self::Ocs(schedule) => schedule.circuits.len(),
            Self::Packet(_) => 0,
        }
    }

    /// Whether a message can go from `src` to `dst`.
    pub fn connects(&self, network: &Network, src: Rank, dst: Rank) -> bool {
        match self {
            Self::Tdm(schedule) => !schedule.circuits_between(src, dst).is_empty(),
            Self::Ocs(schedule) => match network.way(src, dst) {
                Way::Fabric(src) => {
                    schedule.routes(src, dst) || schedule.is_packet_switched(src, dst)
                }
                _ => true,
            },
            Self::Packet(_) => true,
        }
    }

    /// The number of ranks at the ends of its circuits.
    pub(crate) fn ranks_involved(&self) -> u32 {
        let mut is_involved = Vec::new();
        let mut note = |src: Rank, dst: Rank| {
            is_involved.resize(is_involved.len().max(src.max(dst).index() + 1), false);
            (is_involved[src.index()], is_involved[dst.index()]) = (true, true);
        };
        match self {
            Self::Tdm(schedule) => schedule
                .circuits
                .iter()
                .for_each(|own| note(own.src, own.dst)),
            Self::Ocs(schedule) => schedule
                .circuits
                .iter()
                .for_each(|own| note(own.src, own.dst)),
            Self::Packet(_) => {}
        }
        is_involved.into_iter().map(u32::from).sum()
    }

    pub fn on_switch(&self) -> Option<&ocs::Schedule> {
        match self {
            Self::Ocs(schedule) => Some(schedule),
            _ => None,
        }
    }

    /// The circuits that the next phase finds standing. Only an OCS keeps any.
    pub fn left_standing(&self) -> Vec<ocs::Crosspoint> {
        self.on_switch()
            .map(ocs::Schedule::left_standing)
            .unwrap_or_default()
    }

    /// The time of one visit to this phase, which runs `body`.
    pub fn cost(
        self: &Arc<Self>,
        network: &Network,
        ranks: u32,
        body: &[Step],
    ) -> Result<Cost, SimError> {
        let mut timer = Timer::new(network, ranks, Detail::Totals);
        timer.play(&[Step::Setup {
            phase: PhaseId(0),
            configuration: self.clone(),
            is_late: false,
        }])?;
        let mut ends = [Picoseconds(0); 3];
        for end in &mut ends {
            timer.play(body)?;
            *end = timer.elapsed()?;
        }
        // Repeats on an OCS run backwards and forwards in turn, so two are averaged.
        let body = Picoseconds((ends[2] - ends[0]).0 / 2);
        Ok(Cost {
            setup: ends[0] - body,
            body,
        })
    }
}

/// Refuses a connection that the network cannot carry.
fn reach(network: &Network, pattern: &Pattern) -> Result<(), ConfigurationError> {
    let (mut router, nodes) = (Router::new(network), network.hosts());
    if pattern.ranks() > nodes {
        let (rank, network) = (Rank(pattern.ranks() - 1), network.name());
        return Err(tdm::ScheduleError::RankOutside {
            rank,
            network,
            nodes,
        }
        .into());
    }
    let mut ends = Vec::from_iter(
        pattern
            .connections()
            .iter()
            .map(|c| [c.dst, c.src].map(|own| network.node_of(own))),
    );
    ends.sort_unstable();
    match ends
        .into_iter()
        .find(|&[dst, src]| router.distance(src, dst).is_none())
    {
        Some([dst, src]) => Err(tdm::ScheduleError::Unreachable {
            src: Rank(src.0),
            dst: Rank(dst.0),
        }
        .into()),
        None => Ok(()),
    }
}

/// A visit that runs the body `n` times takes about `setup + body * n`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cost {
    /// What entering the phase adds, when the network holds none of its circuits.
    pub setup: Picoseconds,
    /// One more run of the body, with any changes of configuration inside it.
    pub body: Picoseconds,
}

/// The time of one change of configuration: a barrier, and the network's `reconfig`.
pub fn change_time(network: &Network, ranks: u32) -> Picoseconds {
    match network.switching() {
        Switching::Packet(_) => Picoseconds(0),
        switching => barrier_time(network, ranks) + switching.reconfig(),
    }
}
