//! Schedules the phases of a pattern file, and times them.

use super::Workload;
use crate::sim::{Compiled, PhaseId, SimError, Timing, Trace};
use crate::tdm::{Algorithm, Progress};
use crate::{Configuration, ConfigurationError, Network, ocs};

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

    /// The time under compiled control, with a rank on every node. After each exchange, `progress`
    /// gets the number of its messages.
    pub fn time(
        &self,
        network: &Network,
        configurations: &[Configuration],
        progress: &mut dyn FnMut(u64),
    ) -> Result<Timing, SimError> {
        self.messages()?;
        let mut timer = Compiled::new(network, network.nodes());
        for ((phase, configuration), id) in self.phases.iter().zip(configurations).zip(0..) {
            timer.configure(PhaseId(id), configuration)?;
            for _ in (0..phase.repeat).take_while(|_| !phase.pattern.is_empty()) {
                timer.exchange(phase.pattern.connections())?;
                progress(phase.pattern.len() as u64);
            }
        }
        timer.finish()
    }

    /// The exchanges, for dynamic control. A rank sends first to the ranks after it, round the ranks:
    /// in plain order, all would turn to the same destination at once.
    pub fn trace(&self) -> Result<Trace, SimError> {
        let mut trace = Trace::default();
        for phase in &self.phases {
            let mut messages = phase.pattern.connections().to_vec();
            messages.sort_by_key(|message| (message.src, message.dst < message.src));
            trace.push(&messages, phase.repeat)?;
        }
        Ok(trace)
    }
}
