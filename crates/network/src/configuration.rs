//! The configuration of one phase, and what it costs, on either kind of network.
//!
//! Costs come from the timer that also times a run, so the two cannot disagree.

use serde::{Deserialize, Serialize};

use crate::sim::{Compiled, Message, PhaseId, SimError};
use crate::tdm::Algorithm;
use crate::{Network, Pattern, Picoseconds, Rank, Switching, ocs, tdm};

/// The circuits of one phase. Its JSON form is that of the schedule inside.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Configuration {
    Tdm(tdm::Schedule),
    Ocs(ocs::Schedule),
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
    /// Schedules `pattern` and checks the result. A TDM network has no use for `context`.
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
        }
    }

    /// The slots of all rounds; on an OCS, the circuits that one port takes in turn.
    pub fn degree(&self) -> u32 {
        match self {
            Self::Tdm(schedule) => schedule.degree,
            Self::Ocs(schedule) => schedule.degree,
        }
    }

    /// The least that [`Self::degree`] could be.
    pub fn lower_bound(&self) -> u32 {
        match self {
            Self::Tdm(schedule) => schedule.lower_bound,
            Self::Ocs(schedule) => schedule.lower_bound,
        }
    }

    /// The number of circuits, with one for each slot or turn that a connection has.
    pub fn circuits(&self) -> usize {
        match self {
            Self::Tdm(schedule) => schedule.circuits.len(),
            Self::Ocs(schedule) => schedule.circuits.len(),
        }
    }

    /// Whether the network holds all the circuits at once, so that no exchange reconfigures it.
    pub fn fits(&self) -> bool {
        match self {
            Self::Tdm(schedule) => schedule.rounds() <= 1,
            Self::Ocs(schedule) => schedule.degree <= 1,
        }
    }

    /// Whether a message can go from `src` to `dst`.
    pub fn connects(&self, src: Rank, dst: Rank) -> bool {
        match self {
            Self::Tdm(schedule) => !schedule.circuits_between(src, dst).is_empty(),
            Self::Ocs(schedule) => {
                !schedule.circuits_between(src, dst).is_empty()
                    || schedule.is_packet_switched(src, dst)
            }
        }
    }

    /// The circuits that the next phase finds standing. A TDM network keeps none.
    pub fn left_standing(&self) -> Vec<ocs::Crosspoint> {
        match self {
            Self::Tdm(_) => Vec::new(),
            Self::Ocs(schedule) => schedule.left_standing(),
        }
    }

    /// The time of one visit to this phase, whose body is `exchanges` in turn.
    pub fn cost<E: AsRef<[Message]>>(
        &self,
        network: &Network,
        ranks: u32,
        exchanges: &[E],
    ) -> Result<Cost, SimError> {
        let mut timer = Compiled::new(network, ranks);
        timer.configure(PhaseId(0), self)?;
        let mut ends = [Picoseconds(0); 3];
        for end in &mut ends {
            for exchange in exchanges {
                timer.exchange(exchange.as_ref())?;
            }
            *end = timer.elapsed();
        }
        // Repeats on an OCS run backwards and forwards in turn, so two are averaged.
        let body = Picoseconds((ends[2] - ends[0]).0 / 2);
        Ok(Cost {
            setup: ends[0] - body,
            body,
        })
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
    let switching = network.switching();
    switching.slot_time() * crate::sim::barrier_slots(ranks) + switching.reconfig()
}
