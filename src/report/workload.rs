//! The report of a pattern file or a training step. All their sites are static.

use super::{Phase, Remark, Report, Site, pairs};
use crate::ir::Keyword;
use ccopt_network::sim::Step;
use ccopt_network::workload::Workload;
use ccopt_network::{Configuration, Network};
use std::sync::Arc;

impl Report {
    /// `steps` are those of the workload, with these configurations.
    pub(crate) fn of_workload(
        title: String,
        network: &Network,
        workload: &Workload,
        (configurations, steps): (Vec<Arc<Configuration>>, Vec<Step>),
        placement: Option<String>,
    ) -> Self {
        let mut report = Self::new(network.hosts(), network);
        report.remarks.extend(placement.map(|message| Remark {
            location: format!("{title}:1"),
            kind: "placement",
            message,
            advice: None,
            line: None,
        }));
        (report.title, report.steps) = (title, steps.into());
        report.sites.extend(workload.sites.iter().map(|site| Site {
            location: site.location.clone(),
            kind: site.kind,
            class: "static",
            connections: pairs(&workload.phases[site.phase].pattern),
            algorithm: site.algorithm.map(|own| own.word()),
            phase: Some(site.phase),
            traffic: None,
            seconds: Vec::new(),
            time_ps: None,
            mpi: None,
            line: None,
        }));
        report
            .phases
            .extend(
                workload
                    .phases
                    .iter()
                    .zip(configurations)
                    .map(|(phase, schedule)| Phase {
                        location: phase.location.clone(),
                        class: "static",
                        degree: schedule.degree(),
                        lower_bound: schedule.lower_bound(),
                        connections: pairs(&phase.pattern),
                        run: None,
                        schedule,
                        mpi: None,
                        listed: Some((phase.name.clone(), phase.repeat)),
                    }),
            );
        report
    }
}
