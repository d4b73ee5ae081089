//! One program or pattern on several machines, as a table and a chart.
//!
//! Rows are ranked together only if they have the same ranks and the same bandwidth for each node. A
//! fabric that never moves is ranked without its first set-up.

use super::export::inert;
use super::text::table;
use super::{FORMAT, Format, Report, Split, Writer, page, totals};
use anyhow::{Result, bail};
use ccopt_network::sim::BaselineTime;
use ccopt_network::{Parameter, Picoseconds, Rate};
use serde::Serialize;
use serde_json::json;
use std::collections::BTreeMap;
use std::io::{self, Write};

/// The characters of the longest bar.
const BAR: f64 = 30.0;

#[derive(Serialize)]
pub(crate) struct Comparison {
    format: u32,
    #[serde(skip)]
    title: String,
    rows: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    /// As the user named it, with what was fitted.
    network: String,
    parameters: BTreeMap<&'static str, Parameter>,
    ranks: u32,
    ports: u32,
    bandwidth_bps: Rate,
    phases: usize,
    degree: u32,
    lower_bound: u32,
    reconfigurations: u64,
    bytes: u64,
    slots: u64,
    time_ps: Split,
    /// The part of the time that is the only set-up, and the rest.
    setup_ps: Picoseconds,
    ranked_ps: Picoseconds,
    lower_bound_ps: Picoseconds,
    /// Rows that are ranked together have the same number. One that is like no other has no ratio.
    group: usize,
    over_best: Option<f64>,
    best_dynamic: Option<BaselineTime>,
    /// The ranks that have work, however many the network holds.
    #[serde(skip)]
    busy_ranks: u32,
}

impl Comparison {
    pub(crate) fn new() -> Self {
        Self {
            format: FORMAT,
            title: String::new(),
            rows: Vec::new(),
        }
    }

    /// Adds the report of a simulated run that has so many ranks with work. Gives a line about it.
    pub(crate) fn add(&mut self, network: &str, report: Report, busy_ranks: Option<u32>) -> String {
        let run = report.simulated().expect("the run was simulated");
        let (phases, busy_ranks) = (report.phases.iter(), busy_ranks.unwrap_or(report.ranks));
        let (bandwidth_bps, total) = (report.machine.bandwidth(), run.time_ps.total);
        let alike = self
            .rows
            .iter()
            .find(|row| (row.busy_ranks, row.bandwidth_bps) == (busy_ranks, bandwidth_bps));
        let group = alike.map_or_else(|| self.groups(), |row| row.group);
        self.rows.push(Row {
            network: network.to_owned(),
            parameters: report.parameters.clone(),
            ranks: report.ranks,
            ports: report.machine.usable_ports(),
            bandwidth_bps,
            phases: phases.len(),
            degree: phases.clone().map(|phase| phase.degree).fold(0, u32::max),
            lower_bound: phases.map(|phase| phase.lower_bound).fold(0, u32::max),
            reconfigurations: run.reconfigurations,
            bytes: totals(report.traffic())[1],
            slots: run.slots.compiled,
            time_ps: run.time_ps.clone(),
            setup_ps: run.setup_ps,
            ranked_ps: total - run.setup_ps,
            lower_bound_ps: run.lower_bound_ps,
            group,
            over_best: None,
            best_dynamic: run.best_dynamic().copied(),
            busy_ranks,
        });
        let mut peers = Vec::from_iter(self.rows.iter_mut().filter(|row| row.group == group));
        let time = |row: &Row| row.ranked_ps.0.max(1) as f64;
        let least =
            (peers.len() > 1).then(|| peers.iter().map(|row| time(row)).fold(f64::MAX, f64::min));
        peers
            .iter_mut()
            .for_each(|row| row.over_best = least.map(|least| time(row) / least));
        let line = format!("{} ranks on {network}: {total:.2}\n", report.ranks);
        self.title = report.title;
        line
    }

    fn groups(&self) -> usize {
        self.rows.iter().map(|row| row.group + 1).max().unwrap_or(0)
    }

    /// The greatest time.
    fn most(&self) -> f64 {
        self.rows
            .iter()
            .map(|row| row.ranked_ps.0)
            .fold(1, u64::max) as f64
    }

    pub(crate) fn text(&self) -> String {
        let has_dynamic = self.rows.iter().any(|row| row.best_dynamic.is_some());
        let mut heading = vec![
            "network",
            "ranks",
            "ports",
            "bandwidth",
            "degree",
            "bound",
            "reconfigs",
            "set-up",
            "least time",
            "time",
            "over best",
        ];
        heading.extend(has_dynamic.then_some("dynamic"));
        let or_none = |cell: Option<String>| cell.unwrap_or("-".to_owned());
        let rows = self.rows.iter().map(|row| {
            let mut cells = vec![
                row.network.clone(),
                row.ranks.to_string(),
                row.ports.to_string(),
                row.bandwidth_bps.to_string(),
            ];
            cells.extend(
                [
                    row.degree.into(),
                    row.lower_bound.into(),
                    row.reconfigurations,
                ]
                .map(|n: u64| n.to_string()),
            );
            cells.push(or_none(
                (row.setup_ps.0 > 0).then(|| format!("{:.2}", row.setup_ps)),
            ));
            cells.extend([row.lower_bound_ps, row.ranked_ps].map(|time| format!("{time:.2}")));
            cells.push(or_none(row.over_best.map(|ratio| format!("{ratio:.2}"))));
            cells.extend(
                has_dynamic
                    .then(|| or_none(row.best_dynamic.map(|other| format!("{:.2}", other.time)))),
            );
            cells
        });
        let bar =
            |time: Picoseconds| "█".repeat((BAR * time.0 as f64 / self.most()).ceil() as usize);
        let bars = self.rows.iter().map(|row| bar(row.ranked_ps));
        let table = table(&heading, 1, rows);
        let lines = table.lines().zip([String::new()].into_iter().chain(bars));
        let lines = lines.map(|(line, bar)| format!("{line}  {bar}").trim_end().to_owned() + "\n");
        let note = (self.groups() > 1).then(|| {
            "only rows with the same ranks and the same bandwidth are ranked together\n".to_owned()
        });
        lines.chain(note).collect()
    }

    fn csv(&self, to: &mut dyn Write) -> io::Result<()> {
        let times = "transfer_ps,barrier_ps,reconfiguration_ps,time_ps,dynamic_ps,computing_ps,setup_ps,lower_bound_ps";
        writeln!(
            to,
            "network,ranks,phases,degree,lower_bound,reconfigurations,bytes,slots,{times},ports,bandwidth_bps,group"
        )?;
        let mut table = csv::Writer::from_writer(to);
        for row in &self.rows {
            let Split { parts, total } = row.time_ps;
            table.serialize((
                (
                    inert(&row.network),
                    row.ranks,
                    row.phases,
                    row.degree,
                    row.lower_bound,
                ),
                (row.reconfigurations, row.bytes, row.slots),
                (parts.transfer, parts.barrier, parts.reconfiguration, total),
                row.best_dynamic.map(|other| other.time),
                (parts.computing, row.setup_ps, row.lower_bound_ps),
                (row.ports, row.bandwidth_bps, row.group),
            ))?;
        }
        table.flush()
    }

    pub(crate) fn writer(&self, format: Format) -> Result<Writer<'_>> {
        Ok(match format {
            Format::Text => Box::new(|to| write!(to, "{}", self.text())),
            Format::TrafficCsv => Box::new(|to| self.csv(to)),
            Format::Json => Box::new(move |to| {
                serde_json::to_writer(&mut *to, self)?;
                writeln!(to)
            }),
            Format::Page => Box::new(|to| {
                let values = json!({"title": self.title, "rows": self.rows, "groups": self.groups(), "most": self.most()});
                page::render("compare.html", values, to)
            }),
            _ => bail!("a comparison is written as .html, .csv, .json or .txt"),
        })
    }
}
