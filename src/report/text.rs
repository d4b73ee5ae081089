//! A report for people: in short for the terminal, and in full for a file.

use super::{MPI, Phase, Remark, Report, Run, Simulated, Site, totals};
use crate::forecast::Guess;
use std::cmp::Reverse;

/// The most phases, and the most remarks, that the terminal gets.
const SHORT: usize = 12;

/// Aligns the columns: the first `words` of them to the left, and the others to the right.
pub(super) fn table(
    heading: &[&str],
    words: usize,
    rows: impl Iterator<Item = Vec<String>>,
) -> String {
    let heading: Vec<_> = heading.iter().map(|&title| title.to_owned()).collect();
    let rows: Vec<_> = [heading].into_iter().chain(rows).collect();
    if rows.len() == 1 {
        return String::new();
    }
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: Vec<_> = (0..rows[0].len()).filter_map(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).enumerate();
        let cell = |(column, (text, &width)): (usize, (&String, &usize))| match column < words {
            true => format!("  {text:<width$}"),
            false => format!("  {text:>width$}"),
        };
        cells.map(cell).collect::<String>() + "\n"
    };
    rows.iter().map(line).collect()
}

pub(super) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn left_out(all: usize, most: usize, noun: &str) -> String {
    match all.saturating_sub(most) {
        0 => String::new(),
        more => {
            let more = counted(more as u64, &format!("more {noun}"));
            format!("  and {more}, which --report lists\n")
        }
    }
}

impl Report {
    pub(crate) fn summary(&self) -> String {
        self.heading()
            + &self.distribution()
            + &self.phases(SHORT)
            + &self.calls(SHORT)
            + &self.times(SHORT)
            + &self.remarks(SHORT, false)
    }

    pub(super) fn in_full(&self) -> String {
        let parameters = self
            .parameters
            .iter()
            .map(|(key, value)| format!("{key}={value}"));
        let parameters = format!("  {}\n", parameters.collect::<Vec<_>>().join(" "));
        let parts = [
            self.heading() + &parameters + &self.distribution(),
            self.phases(usize::MAX),
            self.sites(),
            self.calls(usize::MAX),
            self.times(usize::MAX),
            self.remarks(usize::MAX, true),
        ];
        let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        parts.join("\n")
    }

    /// How parallel the program is, the statements and arrays that take the slow path, and the directives of `--auto`, for a tool that is otherwise silent.
    pub(crate) fn fallbacks(&self) -> String {
        let is_shown = |remark: &&Remark| remark.is_fallback() || remark.kind == "mapping";
        let remarks = self.remarks.iter().filter(is_shown);
        self.distribution() + &remarks.map(Remark::line).collect::<String>()
    }

    fn distribution(&self) -> String {
        self.distributed
            .as_ref()
            .map(|own| own.lines())
            .unwrap_or_default()
    }

    pub(super) fn heading(&self) -> String {
        let ranks = counted(self.ranks.into(), "rank");
        let sites = counted(self.sites.len() as u64, "site");
        let phases = counted(self.phases.len() as u64, "phase");
        if self.network == MPI {
            let ranks = if self.ranks == 0 {
                "any number of ranks"
            } else {
                &ranks
            };
            return format!("{ranks} over MPI: {sites}\n");
        }
        format!("{ranks} on {}: {sites} in {phases}\n", self.network)
    }

    /// The `most` costliest phases, in the order of the program.
    fn phases(&self, most: usize) -> String {
        let mut phases: Vec<_> = self.phases.iter().enumerate().collect();
        let time = |phase: &Phase| phase.run.as_ref().map(|run| run.time_ps.total);
        phases.sort_by_key(|(_, phase)| Reverse((time(phase), phase.degree)));
        phases.truncate(most);
        phases.sort_by_key(|&(number, _)| number);
        let mut heading = vec![
            "phase",
            "location",
            "class",
            "connections",
            "degree",
            "bound",
        ];
        if self.run.is_some() {
            heading.extend(["reconfigs", "slots", "time"]);
        }
        let rows = phases.into_iter().map(|(number, phase)| phase.row(number));
        table(&heading, 3, rows) + &left_out(self.phases.len(), most, "phase")
    }

    fn sites(&self) -> String {
        let mut heading = vec!["site", "kind", "class", "phase", "connections"];
        if self.run.is_some() {
            heading.extend(["messages", "bytes"]);
        }
        table(&heading, 3, self.sites.iter().map(Site::row))
    }

    /// With at most so many guesses.
    fn times(&self, most: usize) -> String {
        let Some(estimate) = &self.estimate else {
            return self
                .run
                .as_ref()
                .map(|run| run.lines("", [""; 2]))
                .unwrap_or_default();
        };
        let mut guesses = Vec::from_iter(&estimate.guesses);
        guesses.sort_by_key(|own| (own.input.is_none(), !own.affects_traffic));
        let line = |own: &&Guess| {
            format!(
                "{}: guess (~): {}; {}\n",
                own.location,
                own.assumed,
                own.cure()
            )
        };
        let lines = indexmap::IndexSet::<_>::from_iter(guesses.iter().map(line));
        let more = lines.len().saturating_sub(most);
        let rest = (more > 0).then(|| format!("  and {more} more, which --report lists\n"));
        estimate.lines.clone() + &lines.into_iter().take(most).chain(rest).collect::<String>()
    }

    /// Errors and fallbacks come first. The directives of `--auto` come last, and none is left out.
    fn remarks(&self, most: usize, with_optimisations: bool) -> String {
        let mut remarks: Vec<_> = self.remarks.iter().collect();
        remarks.retain(|remark| with_optimisations || remark.kind != "optimised");
        remarks.sort_by_key(|remark| !remark.is_fallback() && !remark.is_error());
        let chosen = remarks.extract_if(.., |remark| remark.kind == "mapping");
        let chosen: String = chosen.map(Remark::line).collect();
        let lines: String = remarks
            .iter()
            .take(most)
            .map(|remark| remark.line())
            .collect();
        lines + &left_out(remarks.len(), most, "remark") + &chosen
    }
}

impl Phase {
    fn row(&self, number: usize) -> Vec<String> {
        let is_known = self.class == "static" || self.run.is_some();
        let at_least = if is_known { "" } else { "+" };
        let mut row = vec![
            number.to_string(),
            self.location.clone(),
            self.class.to_owned(),
            format!("{}{at_least}", self.connections.len()),
            format!("{}{at_least}", self.degree),
            format!("{}{at_least}", self.lower_bound),
        ];
        if let Some(run) = &self.run {
            let time = format!("{:.2}", run.time_ps.total);
            row.extend([
                run.reconfigurations.to_string(),
                run.slots.to_string(),
                time,
            ]);
        }
        row
    }
}

impl Site {
    fn row(&self) -> Vec<String> {
        let mut row = vec![
            self.location.clone(),
            self.kind.to_owned(),
            self.class.to_owned(),
            self.phase
                .map_or_else(|| "-".to_owned(), |phase| phase.to_string()),
            self.connections.len().to_string(),
        ];
        if let Some(traffic) = &self.traffic {
            row.extend(totals(traffic).map(|total| total.to_string()));
        }
        row
    }
}

impl Run {
    /// Each line starts with `kind`. The marks go before the figures of traffic, and before times.
    pub(super) fn lines(&self, kind: &str, [sent, timed]: [&str; 2]) -> String {
        let [messages, bytes] = totals(&self.traffic);
        let (messages, bytes) = (counted(messages, "message"), counted(bytes, "byte"));
        let rest = self
            .simulated
            .as_ref()
            .map_or("\n".to_owned(), |own| own.lines(kind, [sent, timed]));
        format!("{kind}traffic: {sent}{messages}, {sent}{bytes}{rest}")
    }
}

impl Simulated {
    /// What follows the traffic.
    fn lines(&self, kind: &str, [sent, timed]: [&str; 2]) -> String {
        let (total, parts) = (self.time_ps.total, self.time_ps.parts);
        let rows = self.baselines.iter().map(|other| {
            let ratio = match total.0 {
                0 => "-".to_owned(),
                ours => format!("{:.2}", other.time.0 as f64 / ours as f64),
            };
            let time = format!("{:.2}", other.time);
            vec![
                other.baseline.to_string(),
                other.slots.to_string(),
                time,
                ratio,
            ]
        });
        let mut whole = String::new();
        if parts.computing.0 > 0 || self.break_even_reconfig_ps.is_some() {
            whole = format!(
                "{kind}total time: {timed}{total:.2} (computing {timed}{:.2})\n",
                parts.computing
            );
        }
        whole += &format!(
            "{kind}lower bound for these messages: {timed}{:.2}\n",
            self.lower_bound_ps
        );
        if let Some(reconfig) = self.break_even_reconfig_ps {
            whole += &format!(
                "{kind}break-even reconfig: {timed}{reconfig:.2}, the longest that hides behind the computing\n"
            );
        }
        format!(
            ", {sent}{}\n\
             {kind}communication time: {timed}{}, {timed}{:.2} (transfer {:.2}, barrier {:.2}, reconfiguration {:.2})\n{}{whole}",
            counted(self.reconfigurations, "reconfiguration"),
            counted(self.slots.compiled, "slot"),
            parts.communication(),
            parts.transfer,
            parts.barrier,
            parts.reconfiguration,
            table(
                &["other control", "slots", "time", "over compiled"],
                1,
                rows
            ),
        )
    }
}

impl Remark {
    pub(super) fn is_fallback(&self) -> bool {
        matches!(self.kind, "fallback" | "replicated")
    }

    /// Whether the program is at fault.
    pub(super) fn is_error(&self) -> bool {
        matches!(self.kind, "unmatched" | "abort")
    }

    fn line(&self) -> String {
        format!("{}: {}: {}\n", self.location, self.kind, self.message)
    }
}
