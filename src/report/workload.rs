//! The report of a pattern file. Each of its phases is one static site.

use super::{Phase, Remark, Report, Site, pairs};
use ccopt_network::sim::{BaselineTime, Journal, PhaseId, Timing};
use ccopt_network::{Configuration, Network, Workload, WorkloadPhase};
use ccopt_runtime::{PhaseRun, Run, SiteRun, Slots, Traffic};
use std::path::Path;

fn traffic(phase: &WorkloadPhase) -> impl Iterator<Item = Traffic> {
    phase.pattern.connections().iter().map(|c| Traffic {
        src: c.src,
        dst: c.dst,
        messages: phase.repeat,
        bytes: phase.repeat * c.bytes,
    })
}

impl Report {
    pub(crate) fn of_workload(
        file: &Path,
        network: &Network,
        workload: &Workload,
        configurations: Vec<Configuration>,
        placement: Option<String>,
    ) -> Self {
        let mut report = Self::new(network.nodes(), network);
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
                schedule: configuration.into(),
                mpi: None,
                listed: Some((phase.name.clone(), phase.repeat)),
            });
        }
        report
    }

    /// Adds the times of a workload, as if a program had sent it.
    pub(crate) fn add_replay(
        &mut self,
        workload: &Workload,
        (timing, journal): (Timing, Journal),
        baselines: Vec<BaselineTime>,
    ) {
        let mut all: Vec<_> = workload.phases.iter().flat_map(traffic).collect();
        all.sort_by_key(|sent| (sent.src, sent.dst));
        all.dedup_by(|next, kept| {
            let same = (next.src, next.dst) == (kept.src, kept.dst);
            if same {
                kept.messages += next.messages;
                kept.bytes += next.bytes;
            }
            same
        });
        let sites = workload.phases.iter().map(|phase| SiteRun {
            traffic: traffic(phase).collect(),
            seconds: Vec::new(),
        });
        let phases = workload.phases.iter().zip(0..).map(|(phase, id)| {
            let share = timing.phases[&PhaseId(id)];
            PhaseRun {
                setups: 1,
                reconfigurations: share.reconfigurations,
                slots: share.slots,
                time: share.time,
                used: pairs(&phase.pattern),
                ..PhaseRun::default()
            }
        });
        self.add_run(Run {
            traffic: all,
            reconfigurations: timing.reconfigurations,
            slots: Slots::new(timing.slots, &baselines),
            time: timing.time,
            baselines,
            sites: sites.collect(),
            phases: phases.collect(),
            journal,
            ..Run::default()
        });
    }
}
