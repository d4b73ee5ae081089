//! Schedules the phases of a pattern file, and times them.

use super::Workload;
use crate::sim::{Detail, Journal, PhaseId, Recorder, SimError, Timing, Trace};
use crate::tdm::{Algorithm, Progress};
use crate::{Configuration, ConfigurationError, Network, Pattern, ocs};

/// The most messages to time under compiled control, counting every repeat.
const MAX_MESSAGES: u64 = 1_000_000_000;

impl Workload {
    /// A checked configuration for each phase. On an OCS, each is made to follow the one before.
    /// `progress` gets the index of the phase too.
    pub fn configure(
        &self,
        network: &Network,
        algorithm: Algorithm,
        progress: &mut dyn FnMut(usize, Progress),
    ) -> Result<Vec<Configuration>, ConfigurationError> {
        let mut all = Vec::new();
        for (index, phase) in self.phases.iter().enumerate() {
            let standing = all.last().map(Configuration::left_standing);
            let context = ocs::Context {
                standing: standing.as_deref().unwrap_or_default(),
                next: self.phases.get(index + 1).map(|next| &next.pattern),
                repeats: phase.repeat,
            };
            let progress = &mut |step| progress(index, step);
            let pattern = &phase.pattern;
            all.push(Configuration::with_progress(
                network, pattern, algorithm, context, progress,
            )?);
        }
        Ok(all)
    }

    /// The number of messages, counting every repeat, unless they or their bytes are too many.
    pub fn messages(&self) -> Result<u64, SimError> {
        let mut bytes = self.phases.iter().flat_map(|phase| {
            let connections = phase.pattern.connections().iter();
            connections.map(|connection| connection.bytes.checked_mul(phase.repeat))
        });
        (bytes.try_fold(0u64, |sum, bytes| sum.checked_add(bytes?)))
            .ok_or(SimError::TooManyBytes)?;
        let sent = (self.phases.iter()).map(|p| p.repeat.saturating_mul(p.pattern.len() as u64));
        let (control, most) = ("compiled", MAX_MESSAGES);
        match sent.fold(0, u64::saturating_add) {
            messages if messages > most => Err(SimError::TooManyMessages { control, most }),
            messages => Ok(messages),
        }
    }

    /// The bytes of all phases, counting every repeat.
    pub fn traffic(&self) -> Pattern {
        let all = self.phases.iter().flat_map(|phase| {
            let connections = phase.pattern.connections().iter();
            connections.map(|c| (c.src, c.dst, c.bytes.saturating_mul(phase.repeat)))
        });
        all.collect()
    }

    /// The time under compiled control, with a rank on every node and a site for each phase. After
    /// each exchange, `progress` gets the number of its messages.
    pub fn time(
        &self,
        network: &Network,
        configurations: &[Configuration],
        detail: Detail,
        progress: &mut dyn FnMut(u64),
    ) -> Result<(Timing, Journal), SimError> {
        self.messages()?;
        let mut timer = Recorder::new(network, network.nodes(), self.phases.len(), detail);
        for ((phase, configuration), id) in self.phases.iter().zip(configurations).zip(0..) {
            timer.configure(PhaseId(id), configuration)?;
            for _ in (0..phase.repeat).take_while(|_| !phase.pattern.is_empty()) {
                timer.exchange(id as usize, phase.pattern.connections())?;
                progress(phase.pattern.len() as u64);
            }
        }
        timer.finish()
    }

    /// The exchanges, for dynamic control.
    pub fn trace(&self) -> Result<Trace, SimError> {
        let mut trace = Trace::default();
        for phase in &self.phases {
            trace.push_pattern(&phase.pattern, phase.repeat)?;
        }
        Ok(trace)
    }
}
