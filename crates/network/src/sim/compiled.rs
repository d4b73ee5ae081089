//! Compiled control on either kind of network.

use super::compiled_ocs::CompiledOcs;
use super::compiled_tdm::CompiledTdm;
use super::{Message, PhaseId, PhaseTiming, SimError, Timing};
use crate::{Configuration, Network, Picoseconds, Rank, Switching};

/// Times a trace under compiled control, one step at a time.
pub struct Compiled(Timer);

enum Timer {
    Tdm(CompiledTdm),
    Ocs(CompiledOcs),
}

impl Compiled {
    pub fn new(network: &Network, ranks: u32) -> Self {
        Self(match network.switching() {
            Switching::Tdm(tdm) => Timer::Tdm(CompiledTdm::new(tdm, ranks)),
            Switching::Ocs(ocs) => Timer::Ocs(CompiledOcs::new(ocs, ranks)),
        })
    }

    /// Starts a phase. That costs nothing if the network already holds its circuits.
    pub fn configure(&mut self, phase: PhaseId, to: &Configuration) -> Result<(), SimError> {
        match (&mut self.0, to) {
            (Timer::Tdm(timer), Configuration::Tdm(schedule)) => timer.configure(phase, schedule),
            (Timer::Ocs(timer), Configuration::Ocs(schedule)) => timer.configure(phase, schedule),
            _ => return Err(SimError::OtherNetwork),
        }
        Ok(())
    }

    /// Each rank posts all its sends, then waits for all its receives.
    pub fn exchange(&mut self, messages: &[Message]) -> Result<(), SimError> {
        match &mut self.0 {
            Timer::Tdm(timer) => timer.exchange(messages),
            Timer::Ocs(timer) => timer.exchange(messages),
        }
    }

    /// Lends the whole network to another control for a time, which is charged to a phase. All
    /// ranks wait, and no circuit is left.
    pub(super) fn pause(&mut self, phase: PhaseId, time: Picoseconds) {
        match &mut self.0 {
            Timer::Tdm(timer) => timer.pause(phase, time),
            Timer::Ocs(timer) => timer.pause(phase, time),
        }
    }

    /// The latest clock.
    pub fn elapsed(&self) -> Picoseconds {
        self.timing().time.total()
    }

    /// What a phase has spent so far. Its `slots` are not filled in.
    pub(super) fn share(&self, phase: PhaseId) -> PhaseTiming {
        let phases = match &self.0 {
            Timer::Tdm(timer) => &timer.phases,
            Timer::Ocs(timer) => &timer.phases,
        };
        phases.get(&phase).copied().unwrap_or_default()
    }

    /// How far the clock of a rank is behind the latest.
    pub(super) fn lag(&self, rank: Rank) -> Picoseconds {
        match &self.0 {
            Timer::Tdm(timer) => timer.lag(rank),
            Timer::Ocs(timer) => timer.lag(rank),
        }
    }

    /// The time of the whole trace.
    pub fn finish(self) -> Result<Timing, SimError> {
        SimError::check_time(self.elapsed()).map(|_| self.timing())
    }

    fn timing(&self) -> Timing {
        match &self.0 {
            Timer::Tdm(timer) => timer.timing(),
            Timer::Ocs(timer) => timer.timing(),
        }
    }
}
