//! When each phase and each exchange of a run took place, under compiled control.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Compiled, Message, PhaseId, PhaseTiming, SimError, Timing};
use crate::{Configuration, Network, Picoseconds, Rank};

/// A journal ends after so many visits, and its exchanges after so many messages.
const MOST_VISITS: usize = 20_000;
const MOST_MESSAGES: usize = 2_000_000;

/// How much a journal holds. Each has all that those before it have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    #[default]
    Totals,
    Visits,
    Exchanges,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Journal {
    /// How far the exchanges of each site moved the latest clock.
    pub sites: Vec<Picoseconds>,
    pub visits: Vec<Visit>,
    pub exchanges: Vec<Exchange>,
    /// Whether the run went on past the limit on `visits`, and that on `exchanges`.
    pub more_visits: bool,
    pub more_exchanges: bool,
}

/// A stretch of one phase, from one set-up or exchange that reconfigures to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Visit {
    pub phase: PhaseId,
    pub start: Picoseconds,
    pub end: Picoseconds,
    /// The part of it that barriers and reconfiguration took.
    pub halted: Picoseconds,
    pub reconfigurations: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exchange {
    pub site: usize,
    pub messages: Vec<Message>,
    /// Each rank that receives, with its clock before and after.
    pub waits: Vec<(Rank, Picoseconds, Picoseconds)>,
}

/// A [`Compiled`] timer that keeps a journal.
pub struct Recorder {
    timer: Compiled,
    detail: Detail,
    phase: PhaseId,
    /// The latest clock.
    now: Picoseconds,
    messages: usize,
    journal: Journal,
}

impl Recorder {
    pub fn new(network: &Network, ranks: u32, sites: usize, detail: Detail) -> Self {
        Self {
            timer: Compiled::new(network, ranks),
            detail,
            phase: PhaseId::default(),
            now: Picoseconds(0),
            messages: 0,
            journal: Journal {
                sites: vec![Picoseconds(0); sites],
                ..Journal::default()
            },
        }
    }

    pub fn configure(&mut self, phase: PhaseId, to: &Configuration) -> Result<(), SimError> {
        self.phase = phase;
        let before = self.timer.share(phase);
        self.timer.configure(phase, to)?;
        self.advance(before);
        Ok(())
    }

    pub fn exchange(&mut self, site: usize, messages: &[Message]) -> Result<(), SimError> {
        let mut waits = Vec::new();
        if self.detail == Detail::Exchanges {
            self.messages += messages.len();
            self.journal.more_exchanges = self.messages > MOST_MESSAGES;
            if !self.journal.more_exchanges {
                let clock = |rank| self.now - self.timer.lag(rank);
                waits.extend(messages.iter().map(|m| (m.dst, clock(m.dst), self.now)));
                waits.sort_unstable();
                waits.dedup();
            }
        }
        let before = self.timer.share(self.phase);
        self.timer.exchange(messages)?;
        let taken = self.advance(before);
        self.journal.sites[site] += taken;
        for (rank, _, end) in &mut waits {
            *end = self.now - self.timer.lag(*rank);
        }
        if !waits.is_empty() {
            let messages = messages.to_vec();
            self.journal.exchanges.push(Exchange {
                site,
                messages,
                waits,
            });
        }
        Ok(())
    }

    /// Charges a site and its phase for a time in which another control has the network.
    pub fn pause(&mut self, phase: PhaseId, site: usize, time: Picoseconds) {
        self.phase = phase;
        let before = self.timer.share(phase);
        self.timer.pause(phase, time);
        let taken = self.advance(before);
        self.journal.sites[site] += taken;
    }

    pub fn finish(self) -> Result<(Timing, Journal), SimError> {
        Ok((self.timer.finish()?, self.journal))
    }

    /// Notes what the current phase has spent since its share was `before`, and gives that time.
    fn advance(&mut self, before: PhaseTiming) -> Picoseconds {
        let after = self.timer.share(self.phase);
        let (start, taken) = (self.now, after.time.total() - before.time.total());
        self.now += taken;
        let journal = &mut self.journal;
        if self.detail == Detail::Totals || journal.more_visits || taken.0 == 0 {
            return taken;
        }
        let reconfigurations = after.reconfigurations - before.reconfigurations;
        let is_full = journal.visits.len() == MOST_VISITS;
        match journal.visits.last_mut() {
            Some(last) if last.phase == self.phase && reconfigurations == 0 => last.end = self.now,
            _ if is_full => journal.more_visits = true,
            _ => journal.visits.push(Visit {
                phase: self.phase,
                start,
                end: self.now,
                halted: taken - (after.time.transfer - before.time.transfer),
                reconfigurations,
            }),
        }
        taken
    }
}

impl Detail {
    pub fn name(self) -> &'static str {
        ["totals", "visits", "exchanges"][self as usize]
    }
}

impl FromStr for Detail {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let mut all = [Self::Totals, Self::Visits, Self::Exchanges].into_iter();
        all.find(|detail| detail.name() == name)
            .ok_or("expected totals, visits or exchanges")
    }
}
