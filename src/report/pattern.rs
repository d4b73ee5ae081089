//! The report of a pattern file. Each of its phases is one static site.

use super::{Phase, Remark, Report, Site, pairs};
use ccopt_network::{Configuration, Network, PatternFile};
use std::path::Path;
use std::sync::Arc;

impl Report {
    pub(crate) fn of_pattern(
        file: &Path,
        network: &Network,
        workload: &PatternFile,
        configurations: Vec<Arc<Configuration>>,
        placement: Option<String>,
    ) -> Self {
        let mut report = Self::new(network.hosts(), network);
        let file = file.file_name().unwrap_or_default().display();
        report.title = file.to_string();
        report.remarks.extend(placement.map(|message| Remark {
            location: format!("{file}:1"),
            kind: "placement",
            message,
            advice: None,
            line: None,
        }));
        for (phase, configuration) in workload.phases.iter().zip(configurations) {
            let location = format!("{file}:{}", phase.line);
            report.sites.push(Site {
                location: location.clone(),
                kind: "p2p",
                class: "static",
                connections: pairs(&phase.pattern),
                algorithm: None,
                phase: Some(report.phases.len()),
                traffic: None,
                seconds: Vec::new(),
                time_ps: None,
                mpi: None,
                line: None,
            });
            report.phases.push(Phase {
                location,
                class: "static",
                degree: configuration.degree(),
                lower_bound: configuration.lower_bound(),
                connections: pairs(&phase.pattern),
                run: None,
                schedule: configuration,
                mpi: None,
                listed: Some((phase.name.clone(), phase.repeat)),
            });
        }
        report
    }
}
