//! Gives the sites of an MPI program their phases and circuits, whether they were predicted or traced.

use super::prediction::Predicted;
use crate::analysis::program;
use crate::driver::compiled;
use crate::driver::flang::Flang;
use crate::driver::frontend::Ranks;
use crate::driver::settings::{Phases, Settings};
use crate::forecast::{self, forecast};
use crate::ir::{Op, comm, phase};
use crate::mpi::names::Source;
use crate::mpi::replay::{Replayed, Scheduled};
use crate::mpi::skeleton;
use crate::passes::definitions::{ROOT_IO, SCHEDULE_OCS};
use crate::passes::pipeline::Pipeline;
use crate::report::Report;
use anyhow::Result;
use ccopt_mpi::Site;
use ccopt_mpi::trace::{Split, Trace};
use ccopt_network::Network;
use ccopt_runtime::{Program, Request};
use std::collections::HashMap;
use std::ops::ControlFlow::{self, Break, Continue};

pub(super) struct Schedule {
    pub skeleton: Op,
    report: Report,
    program: Program,
    pub sites: Vec<Site>,
    /// These three are by site.
    splits: HashMap<usize, Split>,
    phases: Vec<Option<usize>>,
    locations: Vec<String>,
}

pub(super) fn ranks(settings: &Settings) -> Result<u32> {
    Ok(settings.machine.resolve()?.1.unwrap_or(Ranks::DEFAULT))
}

impl Schedule {
    /// `Break` holds the text that `--emit` asked for.
    pub(super) fn new(
        flang: &Flang,
        predicted: &Predicted,
        settings: &Settings,
    ) -> Result<ControlFlow<String, Self>> {
        let Predicted {
            prediction,
            lines,
            ranks,
        } = predicted;
        let skeleton = skeleton::build(prediction, lines, *ranks);
        // The passes number the sites as they stand in the skeleton.
        let order = Vec::from_iter(
            skeleton
                .all::<comm::Call>()
                .map(|own| own.site().unwrap_or_default() as usize),
        );
        let net = settings.machine.net.clone();
        skeleton.set(
            phase::NETWORK,
            &net.unwrap_or_else(|| Network::default_for(*ranks).name()),
        );
        let options = settings.options(Phases::Loops);
        let options = Vec::from_iter(options.iter().map(|(name, value)| (*name, &**value)));
        if Pipeline::new(&options)
            .after(ROOT_IO)
            .run_through(skeleton, SCHEDULE_OCS)?
            .is_break()
        {
            return Ok(Break(compiled::text(flang, skeleton)));
        }
        let (network, mut sites) = (
            program::network(skeleton)?,
            Vec::from_iter(order.iter().map(|&own| prediction.sites[own].clone())),
        );
        let summary = program::summary(skeleton, &network)?;
        Ok(Continue(Self {
            skeleton,
            report: Report::of(skeleton, &network, &summary)?,
            splits: skeleton::splits(skeleton, &network, &mut sites),
            sites,
            phases: summary.sites.iter().map(|site| site.phase).collect(),
            locations: summary
                .sites
                .iter()
                .map(|site| site.location.label())
                .collect(),
            program: summary.program(skeleton, network)?,
        }))
    }

    /// The report and, with a `request`, that of a likely run.
    pub(super) fn reports(
        &self,
        title: &str,
        lines: &[Source],
        request: Option<&Request>,
    ) -> Result<(Report, Option<Report>)> {
        let mut report = self.report.clone();
        report.title = title.to_owned();
        let callers = self
            .sites
            .iter()
            .enumerate()
            .filter(|own| !self.splits.contains_key(&own.0))
            .flat_map(|(number, site)| {
                let callers = site.callers.iter().filter(|own| *own.0 != 0);
                callers.map(move |(&line, own)| {
                    (
                        (number, lines[line as usize].clone()),
                        [own.messages, own.bytes].map(|own| own.round() as u64),
                    )
                })
            });
        report.add_callers(callers.collect());
        let Some(request) = request else {
            return Ok((report, None));
        };
        let request = Request {
            computes: false,
            ..request.clone()
        };
        let mut likely = tracing::info_span!("forecast")
            .in_scope(|| forecast(self.skeleton, &self.program, &[], &request))?;
        forecast::settle(&mut likely, &self.sites, &self.locations, |site| {
            self.splits.contains_key(&site)
        });
        let estimate = report.estimate(likely);
        Ok((report, Some(estimate)))
    }

    /// The report of a run. `tags` has that of each origin's site. The inner error says which message was not predicted.
    pub(super) fn replay(
        self,
        trace: &Trace,
        tags: &[Option<u32>],
        request: &Request,
    ) -> Result<Result<Report, String>> {
        let Self {
            mut report,
            program,
            sites,
            splits,
            phases,
            ..
        } = self;
        let by_tag: HashMap<_, _> = sites.iter().map(|own| own.tag).zip(0..).collect();
        let numbers = &Vec::from_iter(tags.iter().map(|&own| by_tag.get(&own?).copied()));
        let scheduled = Scheduled {
            trace,
            numbers,
            program,
            sites,
            splits,
            phases,
        };
        let replayed = tracing::info_span!("replay").in_scope(|| scheduled.replay(request))?;
        Ok(replayed.map(
            |Replayed {
                 run,
                 steps,
                 callers,
             }| {
                report.add_run(run);
                report.add_callers(callers);
                report.add_steps(steps);
                report
            },
        ))
    }
}
