//! Schedules the phases of a pattern file, and makes a workload of them.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::PatternFile;
use crate::sim::{PhaseId, SimError, Step};
use crate::tdm::{Algorithm, Progress};
use crate::{Configuration, ConfigurationError, Network, Pattern, ocs};

impl PatternFile {
    /// A checked configuration for each phase. On an OCS, each is made to follow the one before.
    /// `progress` gets the index of the phase too.
    pub fn configure(
        &self,
        network: &Network,
        algorithm: Algorithm,
        progress: &mut dyn FnMut(usize, Progress),
    ) -> Result<Vec<Arc<Configuration>>, ConfigurationError> {
        let (mut all, mut known) = (Vec::<Arc<Configuration>>::new(), FxHashMap::default());
        for (index, phase) in self.phases.iter().enumerate() {
            let standing = all
                .last()
                .map(|own| own.left_standing())
                .unwrap_or_default();
            let next = self.phases.get(index + 1).map(|next| &next.pattern);
            let around = network
                .ocs()
                .map(|_| (standing.clone(), next, phase.repeat));
            let configuration = match known.entry((&phase.pattern, around)) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    let context = ocs::Context {
                        standing: &standing,
                        next,
                        repeats: phase.repeat,
                    };
                    let progress = &mut |step| progress(index, step);
                    entry.insert(Arc::new(Configuration::with_progress(
                        network,
                        &phase.pattern,
                        algorithm,
                        context,
                        progress,
                    )?))
                }
            };
            all.push(configuration.clone());
        }
        Ok(all)
    }

    /// The number of messages, counting every repeat, unless their bytes are too many.
    pub fn messages(&self) -> Result<u64, SimError> {
        let mut bytes = self.phases.iter().flat_map(|phase| {
            let connections = phase.pattern.connections().iter();
            connections.map(|connection| connection.bytes.checked_mul(phase.repeat))
        });
        (bytes.try_fold(0u64, |sum, bytes| sum.checked_add(bytes?)))
            .ok_or(SimError::TooManyBytes)?;
        let sent = (self.phases.iter()).map(|p| p.repeat.saturating_mul(p.pattern.len() as u64));
        Ok(sent.fold(0, u64::saturating_add))
    }

    /// The bytes of all phases, counting every repeat.
    pub fn traffic(&self) -> Pattern {
        let all = self.phases.iter().flat_map(|phase| {
            let connections = phase.pattern.connections().iter();
            connections.map(|c| (c.src, c.dst, c.bytes.saturating_mul(phase.repeat)))
        });
        all.collect()
    }

    /// One more than the highest rank that the file names.
    pub fn ranks(&self) -> u32 {
        let named = self.phases.iter().flat_map(|phase| {
            let computing = phase.computing.iter().map(|own| own.0.0 + 1);
            computing.chain([phase.pattern.ranks()])
        });
        named.fold(1, u32::max)
    }

    /// The workload, with a site for each phase. A rank sends first to the ranks after it, round the
    /// ranks: in plain order, all would turn to the same destination at once.
    pub fn steps(&self, configurations: &[Arc<Configuration>]) -> Vec<Step> {
        let mut steps = Vec::new();
        for (number, (phase, configuration)) in self.phases.iter().zip(configurations).enumerate() {
            let mut messages = phase.pattern.connections().to_vec();
            messages.sort_by_key(|message| (message.src, message.dst < message.src));
            let computing = (!phase.computing.is_empty())
                .then(|| Step::Compute(phase.computing.as_slice().into()));
            let body = computing
                .into_iter()
                .chain([Step::exchange(number, messages)]);
            steps.push(Step::Setup {
                phase: PhaseId(number as u32),
                configuration: configuration.clone(),
                is_late: false,
            });
            steps.push(Step::Repeat(phase.repeat, body.collect()));
        }
        steps
    }
}
