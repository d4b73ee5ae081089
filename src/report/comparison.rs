//! One program or pattern on several machines, as a table and a chart.

use super::export::inert;
use super::text::table;
use super::{FORMAT, Format, Report, Split, Writer, page, totals};
use anyhow::{Result, bail};
use ccopt_network::sim::BaselineTime;
use ccopt_network::{Parameter, Picoseconds};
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
    /// As the user named it.
    network: String,
    parameters: BTreeMap<&'static str, Parameter>,
    ranks: u32,
    phases: usize,
    degree: u32,
    lower_bound: u32,
    reconfigurations: u64,
    bytes: u64,
    slots: u64,
    time_ps: Split,
    best_dynamic: Option<BaselineTime>,
}

impl Comparison {
    pub(crate) fn new() -> Self {
        Self {
            format: FORMAT,
            title: String::new(),
            rows: Vec::new(),
        }
    }

    /// Adds the report of a simulated run.
    pub(crate) fn add(&mut self, network: &str, report: Report) {
        let run = report.simulated().expect("the run was simulated");
        let phases = report.phases.iter();
        self.rows.push(Row {
            network: network.to_owned(),
            parameters: report.parameters.clone(),
            ranks: report.ranks,
            phases: phases.len(),
            degree: phases.clone().map(|phase| phase.degree).fold(0, u32::max),
            lower_bound: phases.map(|phase| phase.lower_bound).fold(0, u32::max),
            reconfigurations: run.reconfigurations,
            bytes: totals(report.traffic())[1],
            slots: run.slots.compiled,
            time_ps: run.time_ps.clone(),
            best_dynamic: run.best_dynamic().copied(),
        });
        self.title = report.title;
    }

    /// The least and the greatest time.
    fn range(&self) -> [f64; 2] {
        let times = self.rows.iter().map(|row| row.time_ps.total.0);
        [times.clone().min(), times.max()].map(|time| time.unwrap_or(0).max(1) as f64)
    }

    pub(crate) fn text(&self) -> String {
        let [least, most] = self.range();
        let has_dynamic = self.rows.iter().any(|row| row.best_dynamic.is_some());
        let mut heading = vec![
            "network",
            "ranks",
            "degree",
            "bound",
            "reconfigs",
            "time",
            "over best",
        ];
        heading.extend(has_dynamic.then_some("dynamic"));
        let rows = self.rows.iter().map(|row| {
            let time = row.time_ps.total;
            let mut cells = vec![row.network.clone()];
            cells.extend([row.ranks, row.degree, row.lower_bound].map(|n| n.to_string()));
            cells.push(row.reconfigurations.to_string());
            cells.extend([
                format!("{time:.2}"),
                format!("{:.2}", time.0.max(1) as f64 / least),
            ]);
            cells.extend(row.best_dynamic.map(|other| format!("{:.2}", other.time)));
            cells
        });
        let bar = |time: Picoseconds| "█".repeat((BAR * time.0 as f64 / most).ceil() as usize);
        let bars = self.rows.iter().map(|row| bar(row.time_ps.total));
        let table = table(&heading, 1, rows);
        let lines = table.lines().zip([String::new()].into_iter().chain(bars));
        lines
            .map(|(line, bar)| format!("{line}  {bar}").trim_end().to_owned() + "\n")
            .collect()
    }

    fn csv(&self, to: &mut dyn Write) -> io::Result<()> {
        let times = "transfer_ps,barrier_ps,reconfiguration_ps,time_ps,dynamic_ps";
        writeln!(
            to,
            "network,ranks,phases,degree,lower_bound,reconfigurations,bytes,slots,{times}"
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
                let (title, rows, [least, most]) = (&self.title, &self.rows, self.range());
                let values = json!({"title": title, "rows": rows, "least": least, "most": most});
                page::render("compare.html", values, to)
            }),
            _ => bail!("a comparison is written as .html, .csv, .json or .txt"),
        })
    }
}
