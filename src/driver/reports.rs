//! Where a report goes: to the files of `--report`, and in short to the terminal.

use super::error::tell;
use super::session::{self, Mode};
use crate::report::{Format, Report};
use anyhow::Result;
use ccopt_network::sim::MAX_DYNAMIC_DEGREE;
use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{Args, value_parser};
use std::path::PathBuf;

#[derive(Args)]
pub(super) struct Reports {
    /// Write a report, as .json or .txt. May be repeated
    #[arg(long = "report", value_name = "FILE", value_parser = PathBufValueParser::new()
          .try_map(|path| Format::of(&path).map(|format| (path, format))))]
    reports: Vec<(PathBuf, Format)>,
    /// Show no summary
    #[arg(short, long)]
    quiet: bool,
}

#[derive(Args)]
pub(super) struct Dynamic {
    /// Also time the messages under dynamic control, at these degrees
    #[arg(long = "dynamic", value_name = "1,2,5,10", value_delimiter = ',',
          value_parser = value_parser!(u32).range(1..=i64::from(MAX_DYNAMIC_DEGREE)))]
    pub degrees: Vec<u32>,
}

impl Reports {
    /// Refuses, before any work is done, a file that cannot be written.
    pub(super) fn check(&self, inputs: &[PathBuf]) -> Result<()> {
        (self.reports.iter()).try_for_each(|(path, _)| session::check_output(path, inputs))
    }

    pub(super) fn write(&self, report: &Report) -> Result<()> {
        self.reports.iter().try_for_each(|(path, format)| {
            session::replace(path, report.render(*format).as_bytes(), Mode::Data)
        })
    }

    pub(super) fn show(&self, summary: &str) {
        if !self.quiet {
            tell(summary);
        }
    }
}
