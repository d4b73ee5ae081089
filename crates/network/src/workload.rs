//! A workload whose phases have yet to get their circuits: a pattern file, a trace or a training step.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::sim::{SimError, Step};
use crate::tdm::{Algorithm, Progress, Stage};
use crate::{Configuration, ConfigurationError, Network, Pattern, collective, ocs};

pub struct Workload {
    /// One more than the highest rank that it names.
    pub ranks: u32,
    pub sites: Vec<Site>,
    pub phases: Vec<Phase>,
    /// Their set-ups are [pending](Configuration::pending).
    pub steps: Vec<Step>,
    /// What was left out or guessed.
    pub warnings: Vec<String>,
}

/// A place in the input that sends.
pub struct Site {
    pub location: String,
    pub kind: &'static str,
    pub algorithm: Option<collective::Algorithm>,
    pub phase: usize,
}

pub struct Phase {
    pub location: String,
    pub name: Option<String>,
    /// How often its exchange happens, if the phases are visited once each, in order.
    pub repeat: Option<u64>,
    pub pattern: Pattern,
}

impl Workload {
    pub fn patterns(&self) -> Vec<&Pattern> {
        self.phases.iter().map(|own| &own.pattern).collect()
    }

    /// A checked configuration for each phase. `progress` gets the index of the phase too.
    pub fn configure(
        &self,
        network: &Network,
        algorithm: Algorithm,
        progress: &mut dyn FnMut(usize, Progress),
    ) -> Result<Vec<Arc<Configuration>>, ConfigurationError> {
        if network.ocs().is_some() {
            let total = self.phases.len() as u64;
            let progress = &mut |phase| {
                progress(
                    phase,
                    Progress {
                        stage: Stage::Planning,
                        done: phase as u64,
                        total,
                    },
                )
            };
            return ocs::plan::plan(network, &self.patterns(), &self.steps, algorithm, progress);
        }
        let mut known = FxHashMap::<_, Arc<Configuration>>::default();
        let configure = |(index, pattern)| match known.entry(pattern) {
            Entry::Occupied(entry) => Ok(entry.get().clone()),
            Entry::Vacant(entry) => {
                let progress = &mut |step| progress(index, step);
                let own = Configuration::with_progress(
                    network,
                    pattern,
                    algorithm,
                    Default::default(),
                    progress,
                )?;
                Ok(entry.insert(own.into()).clone())
            }
        };
        self.patterns()
            .into_iter()
            .enumerate()
            .map(configure)
            .collect()
    }

    /// Refuses more bytes than can be counted.
    pub fn admit(&self) -> Result<(), SimError> {
        let mut all = Some(0u64);
        Step::each(&self.steps, 1, &mut |step, runs| {
            if let Step::Exchange { messages, .. } = step {
                all = all.and_then(|all| {
                    messages.iter().try_fold(all, |sum, own| {
                        sum.checked_add(own.bytes.checked_mul(runs)?)
                    })
                });
            }
        });
        all.map(drop).ok_or(SimError::TooManyBytes)
    }
}
