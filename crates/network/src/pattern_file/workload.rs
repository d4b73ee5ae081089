//! The workload of a pattern file, with a site for each phase.

use super::PatternFile;
use crate::sim::Step;
use crate::workload::{Phase, Site, Workload};

impl PatternFile {
    /// A rank sends first to the ranks after it, round the ranks: in plain order, all would turn to the
    /// same destination at once. `file` is for locations.
    pub fn into_workload(self, file: &str) -> Workload {
        let mut workload = Workload {
            ranks: 1,
            sites: Vec::new(),
            phases: Vec::new(),
            steps: Vec::new(),
            warnings: self.warnings,
        };
        for (number, phase) in self.phases.into_iter().enumerate() {
            let named = phase.computing.iter().map(|own| own.0.0 + 1);
            workload.ranks = named.fold(workload.ranks.max(phase.pattern.ranks()), u32::max);
            let mut messages = phase.pattern.connections().to_vec();
            messages.sort_by_key(|message| (message.src, message.dst < message.src));
            let computing =
                (!phase.computing.is_empty()).then(|| Step::Compute(phase.computing.into()));
            let body = computing
                .into_iter()
                .chain([Step::exchange(number, messages)]);
            workload.steps.extend([
                Step::setup(number),
                Step::Repeat(phase.repeat, body.collect()),
            ]);
            let location = format!("{file}:{}", phase.line);
            workload.sites.push(Site {
                location: location.clone(),
                kind: "p2p",
                algorithm: None,
                phase: number,
            });
            workload.phases.push(Phase {
                location,
                name: phase.name,
                repeat: Some(phase.repeat),
                pattern: phase.pattern,
            });
        }
        workload
    }
}
