//! What each rank of a run over MPI counts, and what rank 0 makes of it at the end.

use std::collections::BTreeMap;

use ccopt_network::Rank;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::fault::Result;
use crate::run::peak_rss;
use crate::transport::{Envelope, Totals};
use crate::{Program, Run, Traffic};

#[derive(Default, Serialize, Deserialize)]
pub struct Tally {
    /// For each site, the messages and bytes to each peer.
    sent: Vec<FxHashMap<u32, (u64, u64)>>,
    seconds: Vec<f64>,
    plans: u64,
    inspections: u64,
    peak_rss: u64,
}

impl Tally {
    pub fn count(&mut self, site: usize, sends: &[Envelope]) {
        if self.sent.len() <= site {
            self.sent.resize_with(site + 1, FxHashMap::default);
        }
        for send in sends {
            let (messages, bytes) = self.sent[site].entry(send.peer).or_default();
            *messages += 1;
            *bytes += send.bytes as u64;
        }
    }

    pub fn closed(self, totals: Totals) -> Self {
        Self {
            seconds: totals.seconds.to_vec(),
            plans: totals.plans,
            inspections: totals.inspections,
            peak_rss: peak_rss(),
            ..self
        }
    }

    fn traffic(&self, src: Rank) -> impl Iterator<Item = (usize, Traffic)> {
        self.sent.iter().enumerate().flat_map(move |(site, peers)| {
            peers.iter().map(move |(&dst, &(messages, bytes))| {
                let traffic = Traffic {
                    src,
                    dst: Rank(dst),
                    messages,
                    bytes,
                };
                (site, traffic)
            })
        })
    }
}

/// Writes the report and prints the profile, as far as they are wanted.
pub fn report(program: &Program, tallies: &[Tally]) -> Result<()> {
    let mut run = Run {
        plans: tallies.iter().map(|tally| tally.plans).fold(0, u64::max),
        inspections: tallies.first().map_or(0, |tally| tally.inspections),
        peak_rss: tallies.iter().map(|tally| tally.peak_rss).collect(),
        ..Run::default()
    };
    let sent = (0..)
        .zip(tallies)
        .flat_map(|(rank, tally)| tally.traffic(Rank(rank)));
    run.add_traffic(program.sites.len(), sent);
    if program.profile {
        for (number, site) in run.sites.iter_mut().enumerate() {
            site.seconds = tallies.iter().map(|tally| tally.seconds[number]).collect();
        }
        eprint!("{}", profile(program, &run));
    }
    run.write()
}

/// A row for each line that sent something, the slowest first.
fn profile(program: &Program, run: &Run) -> String {
    let mut lines = BTreeMap::new();
    for (site, measured) in program.sites.iter().zip(&run.sites) {
        let blank = || (vec![0.0; measured.seconds.len()], 0, 0);
        let (seconds, messages, bytes) = lines.entry(&site.location).or_insert_with(blank);
        (seconds.iter_mut().zip(&measured.seconds)).for_each(|(sum, more)| *sum += more);
        for sent in &measured.traffic {
            *messages += sent.messages;
            *bytes += sent.bytes;
        }
    }
    let slowest = |seconds: &[f64]| seconds.iter().copied().fold(0.0, f64::max);
    let mut lines: Vec<_> = lines.into_iter().filter(|(_, line)| line.1 > 0).collect();
    lines.sort_by(|(_, a), (_, b)| slowest(&b.0).total_cmp(&slowest(&a.0)));
    let names = lines.iter().map(|(location, _)| location.chars().count());
    let width = names.fold("line".len(), usize::max);
    let mut text = format!(
        "  {:width$}    messages           bytes  mean seconds  slowest rank\n",
        "line"
    );
    for (location, (seconds, messages, bytes)) in lines {
        let (mean, most) = (
            seconds.iter().sum::<f64>() / seconds.len() as f64,
            slowest(&seconds),
        );
        text +=
            &format!("  {location:width$}  {messages:10}  {bytes:14}  {mean:12.6}  {most:12.6}\n");
    }
    text
}
