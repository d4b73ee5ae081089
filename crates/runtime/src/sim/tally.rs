//! Totals what a workload sends and computes.

use std::collections::BTreeMap;

use ccopt_network::Picoseconds;
use ccopt_network::sim::{Computing, Message, Step};

use crate::{Run, Traffic};

/// What one site has sent in one phase. The first `merged` entries are sorted, and have each pair once.
#[derive(Default)]
struct Sent {
    traffic: Vec<Traffic>,
    merged: usize,
}

#[derive(Default)]
pub(super) struct Tally {
    phase: usize,
    /// Whether the messages of exchanges are counted apart from their steps.
    pub is_mixed: bool,
    /// Whether a rank may do several things at once, so that its spells of computing do not add up.
    pub overlaps: bool,
    /// By phase and site.
    sent: BTreeMap<(usize, usize), Sent>,
    setups: BTreeMap<usize, u64>,
    /// For each rank.
    computing: Vec<Picoseconds>,
}

impl Tally {
    pub fn add(&mut self, steps: &[Step]) {
        Step::each(steps, 1, &mut |step, runs| match step {
            Step::Compute(times) => self.compute(times, runs),
            Step::Setup { phase, .. } => {
                self.phase = phase.0 as usize;
                let setups = self.setups.entry(self.phase).or_default();
                *setups = setups.saturating_add(runs);
            }
            Step::Exchange {
                site,
                messages,
                meanwhile,
            } => {
                self.send(*site, if self.is_mixed { &[] } else { messages }, runs);
                meanwhile.iter().for_each(|times| self.compute(times, runs));
            }
            Step::Unplanned {
                phase,
                site,
                exchanges,
                ..
            } => {
                self.phase = phase.0 as usize;
                exchanges
                    .iter()
                    .for_each(|messages| self.send(*site, messages, runs));
            }
            Step::Background { .. } => self.overlaps = true,
            Step::Repeat(..) | Step::Await(_) => {}
        });
    }

    pub fn send(&mut self, site: usize, messages: &[Message], runs: u64) {
        let Sent { traffic, merged } = self.sent.entry((self.phase, site)).or_default();
        traffic.extend(messages.iter().map(|&Message { src, dst, bytes }| Traffic {
            src,
            dst,
            messages: runs,
            bytes: bytes.saturating_mul(runs),
        }));
        if traffic.len() > 2 * *merged + 64 {
            Traffic::merge(traffic);
            *merged = traffic.len();
        }
    }

    fn compute(&mut self, times: &Computing, runs: u64) {
        for &(rank, time) in times.iter() {
            self.computing
                .resize(self.computing.len().max(rank.index() + 1), Picoseconds(0));
            self.computing[rank.index()] += time * runs;
        }
    }

    /// The longest that one rank computes.
    pub fn most_computing(&self) -> Picoseconds {
        self.computing.iter().copied().max().unwrap_or_default()
    }

    /// Sets the traffic of a run that has so many sites, and what each of its phases used.
    pub fn close(self, sites: usize, run: &mut Run) {
        for (&(phase, _), sent) in &self.sent {
            let used = run.phases.get_mut(phase).map(|own| &mut own.used);
            used.into_iter()
                .for_each(|used| used.extend(sent.traffic.iter().map(|own| (own.src, own.dst))));
        }
        for (number, phase) in run.phases.iter_mut().enumerate() {
            phase.used.sort();
            phase.used.dedup();
            phase.setups = self.setups.get(&number).copied().unwrap_or(0);
        }
        let sent = self.sent.into_iter();
        run.add_traffic(
            sites,
            sent.flat_map(|((_, site), own)| own.traffic.into_iter().map(move |own| (site, own))),
        );
    }
}
