//! The files that `--report` writes, by the ends of their names, and what each needs.

use super::export::{matrix, schedule, simgrid, switches, trace};
use super::{Report, page};
use anyhow::{Result, ensure};
use ccopt_network::Network;
use ccopt_network::sim::Detail;
use ccopt_training::chakra;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Gives a file its contents.
pub(crate) type Writer<'a> = Box<dyn FnOnce(&mut dyn Write) -> io::Result<()> + 'a>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    Json,
    Text,
    Page,
    TrafficCsv,
    MatrixMarket,
    SitesCsv,
    Trace,
    SimGrid,
    Chakra,
    Schedule,
    SwitchTable,
    CircuitsJson,
    CircuitsCsv,
    RankFile,
}

/// The first that matches counts.
const ENDINGS: [(&str, Format); 15] = [
    (".trace.json", Format::Trace),
    (".schedule.json", Format::Schedule),
    (".circuits.json", Format::CircuitsJson),
    (".circuits.csv", Format::CircuitsCsv),
    (".slots.csv", Format::SwitchTable),
    (".sites.csv", Format::SitesCsv),
    (".html", Format::Page),
    (".htm", Format::Page),
    (".json", Format::Json),
    (".txt", Format::Text),
    (".csv", Format::TrafficCsv),
    (".mtx", Format::MatrixMarket),
    (".simgrid", Format::SimGrid),
    (".et", Format::Chakra),
    (".rankfile", Format::RankFile),
];

impl Format {
    pub(crate) fn of(path: &Path) -> Result<Self, String> {
        let name = path.file_name().unwrap_or_default();
        let name = name.to_string_lossy().to_ascii_lowercase();
        let found = ENDINGS.iter().find(|(ending, _)| name.ends_with(ending));
        found.map(|&(_, format)| format).ok_or_else(|| {
            let endings: Vec<_> = ENDINGS.iter().map(|(ending, _)| *ending).collect();
            let endings = [&endings[6..], &endings[..6]].concat().join(", ");
            format!("a report's format follows its extension, which is one of {endings}")
        })
    }

    /// What a run must note for it.
    pub(crate) fn detail(self) -> Detail {
        match self {
            Self::Trace | Self::SimGrid | Self::Chakra => Detail::Exchanges,
            _ if self == Self::Page || self.shows_schedules() => Detail::Visits,
            _ => Detail::Totals,
        }
    }

    /// Whether it shows what is sent, which is estimated if there is no run.
    pub(crate) fn shows_traffic(self) -> bool {
        matches!(
            self,
            Self::Page | Self::TrafficCsv | Self::MatrixMarket | Self::SitesCsv
        )
    }

    fn shows_schedules(self) -> bool {
        matches!(
            self,
            Self::Schedule | Self::SwitchTable | Self::CircuitsJson | Self::CircuitsCsv
        )
    }

    /// Refuses a format that a command cannot fill. The default network is a torus.
    pub(crate) fn suit(self, network: Option<&Network>, runs: bool, is_mpi: bool) -> Result<()> {
        let is_ocs = network.is_some_and(|network| network.ocs().is_some());
        let is_trace = self.detail() == Detail::Exchanges;
        ensure!(
            !is_mpi || !(is_trace || self.shows_schedules()),
            "it describes a simulated network, so it needs --backend sim"
        );
        ensure!(
            !network.is_some_and(Network::is_packet_switched) || !self.shows_schedules(),
            "a packet network has no circuits"
        );
        ensure!(runs || !is_trace, "a trace needs a run; use `ccopt run`");
        ensure!(
            self != Self::SwitchTable || !is_ocs,
            "an OCS has no slots; ask for .circuits.csv or .circuits.json"
        );
        ensure!(
            !matches!(self, Self::CircuitsJson | Self::CircuitsCsv) || is_ocs,
            "only an OCS has such circuits; for a TDM network, ask for .slots.csv"
        );
        Ok(())
    }
}

impl Report {
    /// What a file of this format leaves out.
    pub(crate) fn caveat(&self, format: Format) -> Option<&'static str> {
        match format {
            Format::Trace if self.journal.more_exchanges || self.journal.more_visits => {
                Some("holds only the start of this long run")
            }
            Format::CircuitsJson | Format::CircuitsCsv if !switches::circuits(self).1 => Some(
                "differs from the schedule that was timed, since OpenOptics has one duplex circuit for a pair of nodes; \
                 duplex=true,parallel=1 schedules for that",
            ),
            _ => None,
        }
    }

    fn chakra(&self, path: &Path) -> Result<Vec<(PathBuf, Writer<'_>)>> {
        ensure!(
            !self.journal.more_exchanges,
            "the run sent more messages than a trace may have; run fewer steps"
        );
        let sites = Vec::from_iter(self.sites.iter().map(|own| own.location.as_str()));
        let file = |(rank, bytes): (u32, Vec<u8>)| {
            (
                chakra::file_of(path, rank),
                Box::new(move |to: &mut dyn Write| to.write_all(&bytes)) as Writer,
            )
        };
        let stale = chakra::file_of(path, self.ranks);
        ensure!(
            !stale.exists(),
            "{} is of a run with more ranks, and would be read with these; remove its files",
            stale.display()
        );
        Ok((0..)
            .zip(chakra::write(&self.journal, self.ranks, &sites))
            .map(file)
            .collect())
    }

    /// The files that make up a report at `path`.
    pub(crate) fn files(&self, path: &Path, format: Format) -> Result<Vec<(PathBuf, Writer<'_>)>> {
        ensure!(
            self.ranks > 0 || matches!(format, Format::Json | Format::Text | Format::Page),
            "the program takes any number of ranks; give -n"
        );
        let write = match format {
            Format::SimGrid => return simgrid::files(self, path),
            Format::Chakra => return self.chakra(path),
            Format::Json => |report: &Self, to: &mut dyn Write| {
                serde_json::to_writer(&mut *to, report)?;
                writeln!(to)
            },
            Format::Text => |report: &Self, to: &mut dyn Write| write!(to, "{}", report.in_full()),
            Format::Page => page::write,
            Format::TrafficCsv => matrix::csv,
            Format::MatrixMarket => matrix::market,
            Format::SitesCsv => matrix::sites,
            Format::Trace => trace::write,
            Format::Schedule => {
                |report: &Self, to: &mut dyn Write| schedule::of_report(report, None, to)
            }
            Format::SwitchTable => switches::slot_table,
            Format::CircuitsJson => switches::circuits_json,
            Format::CircuitsCsv => switches::circuits_csv,
            Format::RankFile => switches::rank_file,
        };
        Ok(vec![(path.into(), Box::new(move |to| write(self, to)))])
    }
}
