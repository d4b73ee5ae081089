//! What the ranks have seen.

use super::Machine;
use crate::collective::Collective;
use crate::formula::Formula;
use crate::program::{BlockId, FunctionId, Line, SiteTag};
use crate::value::Reason;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// The size taken for a message whose count is known only at run time.
pub const UNKNOWN_BYTES: u64 = 4096;

/// Where one rank sends at a site.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Destination {
    /// A rank of the world.
    Rank(u32),
    /// Those of a collective in a communicator, with a root if that is known.
    Collective(Collective, u32, Option<u32>),
    /// Any member of a communicator, or one that sends to this rank.
    Member(u32),
    Sender(u32),
    Anywhere,
    /// MPI_PROC_NULL.
    Nowhere,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub messages: f64,
    /// Of the largest message whose size is known.
    pub bytes: Option<u64>,
    /// The bytes of all messages.
    pub total: f64,
    /// The line that called the site's procedure.
    pub caller: Option<Line>,
    /// Whether some run of it rests on an unknown condition, and whether some size is unknown.
    pub is_doubtful: bool,
    pub guesses_size: bool,
}

#[derive(Default)]
pub(crate) struct Finding {
    /// Why a peer is unknown.
    pub reason: Option<Reason>,
    /// Those of its peers. One may be lost.
    pub formulas: BTreeSet<u32>,
    /// Where its communicators were made. The world has no line.
    pub communicators: BTreeSet<Option<Line>>,
}

/// A communicator, a sender, a receiver and a tag. The ranks are the world's.
pub(crate) type Envelope = (u32, u32, u32, i64);

/// A receiver, with a communicator, a sender and a tag that are each `None` if they may be any.
type Receive = (u32, Option<u32>, Option<u32>, Option<i64>);

#[derive(Default)]
pub(crate) struct Findings {
    pub sites: FxHashMap<SiteTag, Finding>,
    /// With the rank that sends.
    pub sent: Vec<(SiteTag, u32, Destination, Tally)>,
    /// The sends of which all is known.
    pub envelopes: FxHashSet<(SiteTag, Envelope)>,
    pub receives: FxHashSet<Receive>,
    /// Whether each arm of a branch has been taken.
    pub taken: FxHashMap<(FunctionId, BlockId), [bool; 2]>,
    /// The most iterations of each loop that sends.
    pub trips: FxHashMap<(FunctionId, BlockId), f64>,
    /// The inputs that matter, each with where it is read and whether a value can be given for it.
    pub inputs: BTreeMap<u32, (Line, bool)>,
    /// The lines at which a rank gets a run-time value.
    pub arrivals: FxHashSet<Line>,
    /// The functions that some rank may call.
    pub entered: FxHashSet<FunctionId>,
    /// The calls that were not followed, and that may send.
    pub skipped: BTreeSet<Reason>,
    /// Where a rank is certain to abort.
    pub abort: Option<Line>,
    /// Whether any rank may come to an end.
    pub finishes: bool,
}

impl Findings {
    pub(crate) fn is_received(&self, (communicator, src, dst, tag): Envelope) -> bool {
        let matches = |wild: u8| {
            let exact = |bit: u8| wild & bit == 0;
            let (communicator, src) = (exact(1).then_some(communicator), exact(2).then_some(src));
            self.receives
                .contains(&(dst, communicator, src, exact(4).then_some(tag)))
        };
        (0..8).any(matches)
    }
}

impl Machine<'_> {
    pub(super) fn record(&mut self, tag: SiteTag, to: Destination, bytes: Option<u64>) {
        let caller = self.callers.last().copied();
        let tally = self.sent.entry((tag, to, caller)).or_default();
        tally.caller = caller;
        tally.messages += self.weight;
        tally.total += self.weight * bytes.unwrap_or(UNKNOWN_BYTES) as f64;
        tally.is_doubtful |= self.is_doubtful;
        tally.guesses_size |= bytes.is_none();
        tally.bytes = tally.bytes.max(bytes);
    }

    pub(super) fn explain(&self, tag: SiteTag, reason: Option<Reason>, formula: Option<Formula>) {
        let mut findings = self.shared.findings.borrow_mut();
        let finding = findings.sites.entry(tag).or_default();
        finding.reason = finding.reason.into_iter().chain(reason).reduce(Reason::and);
        finding.formulas.extend(formula.map(|formula| formula.0));
    }

    /// A site at which this rank may send anywhere, and receive anything.
    pub(super) fn record_unknown(&mut self, tag: SiteTag, reason: Reason) {
        self.record(tag, Destination::Anywhere, None);
        self.explain(tag, Some(reason), Some(Formula::LOST));
        self.shared
            .findings
            .borrow_mut()
            .receives
            .insert((self.rank, None, None, None));
    }
}
