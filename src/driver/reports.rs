//! Where a report goes: to the files of `--report`, and in short to the terminal.

use super::error::{tell, warn};
use super::output::{self, Mode, Outputs};

use crate::report::{Format, Report};
use anyhow::{Context, Result};
use ccopt_network::Network;
use ccopt_network::sim::{Detail, MAX_DYNAMIC_DEGREE};
use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{Args, value_parser};
use std::path::PathBuf;

#[derive(Args)]
pub(super) struct Reports {
    /// Write a report, in the format that its name ends with. May be repeated
    ///
    /// .html            a page that shows the communication
    /// .json, .txt      all the figures
    /// .csv, .mtx       the traffic matrix, as CSV or Matrix Market
    /// .sites.csv       the traffic of each line
    /// .trace.json      a trace for Perfetto or Chrome
    /// .simgrid         a directory that smpirun replays
    /// .et              a Chakra trace for each rank, which ASTRA-sim replays
    /// .schedule.json   the circuits of each phase
    /// .slots.csv       each switch's setting in each slot
    /// .circuits.json   an OCS's circuits, for OpenOptics; also .circuits.csv
    /// .rankfile        the node of each rank, for mpirun
    #[arg(id = "reports", long = "report", value_name = "FILE", verbatim_doc_comment,
          value_parser = PathBufValueParser::new()
              .try_map(|path| Format::of(&path).map(|format| (path, format))))]
    pub files: Vec<(PathBuf, Format)>,
    /// Show no summary
    #[arg(short, long)]
    pub quiet: bool,
}

#[derive(Args, Default)]
pub(super) struct Dynamic {
    /// Also time the messages under dynamic control, at these degrees
    #[arg(long = "dynamic", value_name = "1,2,5,10", value_delimiter = ',',
          value_parser = value_parser!(u32).range(1..=i64::from(MAX_DYNAMIC_DEGREE)))]
    pub degrees: Vec<u32>,
}

impl Reports {
    /// Refuses, before any work is done, a file that cannot be written or filled.
    pub(super) fn check(
        &self,
        inputs: &[PathBuf],
        suit: impl Fn(Format) -> Result<()>,
    ) -> Result<()> {
        self.files.iter().try_for_each(|(path, format)| {
            suit(*format).with_context(|| format!("cannot write {}", path.display()))?;
            match format {
                Format::SimGrid => output::check_directory(path),
                _ => output::check(path, inputs),
            }
        })
    }

    /// [`Self::check`], for a simulated run on `network`.
    pub(super) fn check_run(&self, inputs: &[PathBuf], network: &Network) -> Result<()> {
        self.check(inputs, |format| format.suit(Some(network), true, false))
    }

    fn formats(&self) -> impl Iterator<Item = Format> {
        self.files.iter().map(|file| file.1)
    }

    pub(super) fn detail(&self) -> Detail {
        self.formats().map(Format::detail).max().unwrap_or_default()
    }

    /// A page sets compiled against dynamic control, even without `--dynamic`.
    pub(super) fn has_page(&self) -> bool {
        self.formats().any(|format| format == Format::Page)
    }

    /// What a run must measure for these reports.
    pub(super) fn request(&self, dynamic: &Dynamic) -> ccopt_runtime::Request {
        ccopt_runtime::Request {
            degrees: dynamic.degrees.clone(),
            or_usual: self.has_page(),
            detail: self.detail(),
            computes: true,
        }
    }

    pub(super) fn shows_traffic(&self) -> bool {
        self.formats().any(Format::shows_traffic)
    }

    /// Writes the reports, with the command's `other` files. Without a run, those that show traffic
    /// go by the `estimate`.
    pub(super) fn write(
        &self,
        report: &Report,
        estimate: Option<&Report>,
        other: Outputs,
    ) -> Result<()> {
        let mut outputs: Outputs = other;
        for (path, format) in &self.files {
            let estimate = estimate.filter(|_| format.shows_traffic());
            let files = estimate.unwrap_or(report).files(path, *format);
            for (path, writer) in
                files.with_context(|| format!("cannot write {}", path.display()))?
            {
                outputs.add(path, Mode::Data, writer);
            }
            if let Some(caveat) = report.caveat(*format) {
                warn(format_args!("{} {caveat}", path.display()));
            }
        }
        outputs.write()
    }

    pub(super) fn show(&self, summary: &str) {
        if !self.quiet {
            tell(summary);
        }
    }
}
