//! Charges the time of a workload to its phases and sites.
//!
//! A step is charged with what it adds to each part of the latest clock. Where the critical path then
//! turns out to run elsewhere, the step's phase gets a refund. What that phase cannot take shrinks the
//! charges of all in proportion, so that they add up to the path.

use indexmap::IndexMap;

use super::moment::{Moment, Words};
use super::{Computing, Detail, Journal, PhaseId, PhaseTiming, Time, Timing};
use crate::Picoseconds;

/// A phase, and one of its sites or else its computing.
pub(super) type Account = (PhaseId, Option<usize>);

pub(super) struct Ledger {
    pub latest: Moment,
    pub journal: Journal,
    pub detail: Detail,
    /// Each with its reconfigurations.
    charges: IndexMap<Account, (Time, u64)>,
    refunds: IndexMap<PhaseId, Time>,
}

impl Ledger {
    pub fn new(detail: Detail) -> Self {
        Self {
            latest: Moment::default(),
            journal: Journal::default(),
            detail,
            charges: IndexMap::new(),
            refunds: IndexMap::new(),
        }
    }

    /// Notes spells of computing, of which the last ended at `reached`.
    pub fn charge_computing(&mut self, phase: PhaseId, spells: &Computing, reached: Moment) {
        if self.detail == Detail::Exchanges {
            self.journal.compute(spells);
        }
        let longest = spells.iter().map(|own| own.1).max().unwrap_or_default();
        let added = self.latest.max(reached).split().computing - self.latest.split().computing;
        self.charge((phase, None), reached, 0);
        // More than that means that the path runs through refunded computing after all.
        let mut excess = added - longest;
        for refund in self.refunds.values_mut().rev() {
            let restored = refund.computing.min(excess);
            (refund.computing, excess) = (refund.computing - restored, excess - restored);
        }
        let own = &mut self.charges[&(phase, None)].0.computing;
        *own = *own - (added - longest - excess);
    }

    /// Notes a step whose last rank finished at `reached`.
    pub fn charge(&mut self, account: Account, reached: Moment, reconfigurations: u64) {
        let before = self.latest;
        self.latest.reach(reached);
        let (mut added, mut old) = (self.latest.split(), before.split());
        let refund = self.refunds.entry(account.0).or_default();
        for ((new, old), refund) in added
            .parts()
            .into_iter()
            .zip(old.parts())
            .zip(refund.parts())
        {
            *refund += *old - *new;
            *new = *new - *old;
        }
        let (time, count) = self.charges.entry(account).or_default();
        (time.parts().into_iter().zip(added.parts())).for_each(|(sum, new)| *sum += *new);
        *count = count.saturating_add(reconfigurations);
        if self.detail > Detail::Totals {
            let span = [before.time, self.latest.time];
            self.journal
                .visit(account, span, added.halted(), reconfigurations);
        }
    }

    pub fn words(&mut self, visit: Words) {
        self.latest.words(visit);
        let refunds = self.refunds.values_mut().flat_map(Time::parts);
        refunds.for_each(|part| visit(&mut part.0));
        for (time, count) in self.charges.values_mut() {
            time.parts().into_iter().for_each(|part| visit(&mut part.0));
            visit(count);
        }
    }

    pub fn close(mut self, sites: usize, slot: Picoseconds) -> (Timing, Journal) {
        let mut timing = Timing {
            time: self.latest.split(),
            ..Timing::default()
        };
        self.charges.sort_by(|a, _, b, _| a.0.cmp(&b.0));
        let mut accounts = Vec::from_iter(&mut self.charges);
        for own in accounts.chunk_by_mut(|a, b| a.0.0 == b.0.0) {
            for (part, refund) in self.refunds[&own[0].0.0].parts().into_iter().enumerate() {
                let shares = Vec::from_iter(
                    own.iter_mut()
                        .filter_map(|own| own.1.0.parts().into_iter().nth(part)),
                );
                let charged = shares.iter().fold(Picoseconds(0), |sum, own| sum + **own);
                apportion(charged - *refund, shares);
            }
        }
        for (part, whole) in timing.time.parts().into_iter().enumerate() {
            let shares = self
                .charges
                .values_mut()
                .filter_map(|own| own.0.parts().into_iter().nth(part));
            apportion(*whole, shares.collect());
        }
        self.journal.sites = vec![Picoseconds(0); sites];
        for ((phase, site), (mut time, reconfigurations)) in self.charges {
            let phase: &mut PhaseTiming = timing.phases.entry(phase).or_default();
            (phase.time.parts().into_iter().zip(time.parts())).for_each(|(sum, new)| *sum += *new);
            phase.slots = phase.time.communication().0.div_ceil(slot.0);
            phase.reconfigurations = phase.reconfigurations.saturating_add(reconfigurations);
            timing.reconfigurations = timing.reconfigurations.saturating_add(reconfigurations);
            if let Some(own) = site.and_then(|site| self.journal.sites.get_mut(site)) {
                *own += time.communication();
            }
        }
        timing.slots = timing.time.communication().0.div_ceil(slot.0);
        (timing, self.journal)
    }
}

/// Scales the shares so that they add up to `whole`.
fn apportion(Picoseconds(mut whole): Picoseconds, shares: Vec<&mut Picoseconds>) {
    let mut rest: u128 = shares.iter().map(|share| u128::from(share.0)).sum();
    for share in shares.into_iter().filter(|share| share.0 > 0) {
        let scaled = (u128::from(whole) * u128::from(share.0) / rest) as u64;
        (rest, whole, share.0) = (rest - u128::from(share.0), whole - scaled, scaled);
    }
}
