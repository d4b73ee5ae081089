//! When each phase and each exchange of a run took place.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::ledger::Account;
use super::{Message, PhaseId};
use crate::{Picoseconds, Rank};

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
    /// Each site's share of the communication on the critical path, with the set-ups that it waited for.
    pub sites: Vec<Picoseconds>,
    pub visits: Vec<Visit>,
    pub exchanges: Vec<Exchange>,
    /// How long each rank has computed since the last of `exchanges`.
    #[serde(default)]
    pub computing: BTreeMap<Rank, Picoseconds>,
    /// Whether the run went on past the limit on `visits`, and that on `exchanges`.
    pub more_visits: bool,
    pub more_exchanges: bool,
    #[serde(skip)]
    messages: usize,
}

/// A stretch of one phase, from one exchange that reconfigures to the next, or a spell of its computing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Visit {
    pub phase: PhaseId,
    pub start: Picoseconds,
    pub end: Picoseconds,
    /// The part of it that barriers and reconfiguration took.
    pub halted: Picoseconds,
    pub reconfigurations: u64,
    /// Whether the ranks compute in it, and do not communicate.
    #[serde(default)]
    pub is_computing: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exchange {
    pub site: usize,
    /// How long each rank computed since the exchange before.
    #[serde(default)]
    pub computing: BTreeMap<Rank, Picoseconds>,
    pub messages: Vec<Message>,
    /// Each rank that receives, with its clock before and after.
    pub waits: Vec<(Rank, Picoseconds, Picoseconds)>,
}

impl Journal {
    /// Notes that a step moved the latest clock from `start` to `end`.
    pub(super) fn visit(
        &mut self,
        (phase, site): Account,
        [start, end]: [Picoseconds; 2],
        halted: Picoseconds,
        reconfigurations: u64,
    ) {
        let (halted, is_computing) = (halted.min(end - start), site.is_none());
        if start < end {
            self.add(Visit {
                phase,
                start,
                end,
                halted,
                reconfigurations,
                is_computing,
            });
        }
    }

    fn add(&mut self, visit: Visit) {
        let is_full = self.visits.len() == MOST_VISITS;
        let goes_on = |last: &Visit| {
            (last.phase, last.is_computing, 0)
                == (visit.phase, visit.is_computing, visit.reconfigurations)
        };
        match self.visits.last_mut() {
            _ if self.more_visits => {}
            Some(last) if goes_on(last) => last.end = visit.end,
            _ if is_full => self.more_visits = true,
            _ => self.visits.push(visit),
        }
    }

    /// Lets the last `period` of time happen so many times more.
    pub(super) fn repeat(&mut self, period: Picoseconds, times: u64) {
        let Some(last) = self
            .visits
            .last_mut()
            .filter(|_| !self.more_visits && period.0 > 0)
        else {
            return;
        };
        let from = last.end - period;
        if last.start < from || last.start == from && last.reconfigurations == 0 {
            return last.end += period * times;
        }
        let mut visits = self.visits[self.visits.partition_point(|own| own.end <= from)..].to_vec();
        if visits[0].start < from {
            (
                visits[0].start,
                visits[0].halted,
                visits[0].reconfigurations,
            ) = (from, Picoseconds(0), 0);
        }
        for shift in (1..=times.min(MOST_VISITS as u64)).map(|time| period * time) {
            for &visit in &visits {
                self.add(Visit {
                    start: visit.start + shift,
                    end: visit.end + shift,
                    ..visit
                });
            }
            if self.more_visits {
                return;
            }
        }
    }

    pub(super) fn compute(&mut self, spells: &[(Rank, Picoseconds)]) {
        for &(rank, length) in spells.iter().filter(|_| !self.more_exchanges) {
            *self.computing.entry(rank).or_default() += length;
        }
    }

    /// Notes an exchange, with each receiver's clock before and after it.
    pub(super) fn exchange(
        &mut self,
        site: usize,
        messages: &[Message],
        mut waits: Vec<(Rank, Picoseconds, Picoseconds)>,
    ) {
        self.messages += messages.len();
        self.more_exchanges |= self.messages > MOST_MESSAGES;
        waits.sort_unstable();
        waits.dedup();
        if !self.more_exchanges && !waits.is_empty() {
            let messages = messages.to_vec();
            self.exchanges.push(Exchange {
                site,
                messages,
                computing: std::mem::take(&mut self.computing),
                waits,
            });
        }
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
