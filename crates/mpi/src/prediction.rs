//! What each site sends, gathered from all ranks.

use crate::calls::{Call, Effect};
use crate::collective::{Collective, Step};
use crate::formula::Formula;
use crate::machine::{Communicator, Destination, Findings, Tally};
use crate::outline::Outline;
use crate::program::{Action, Instruction, Language, Line, Program, SiteTag};
use crate::remarks::Remark;
use crate::value::{Cause, Reason, Values};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// A site with more formulas than this has no closed form worth reading.
const MOST_FORMULAS: usize = 12;
/// A site that may use more connections than this does not list them.
pub(crate) const MOST_CONNECTIONS: usize = 1 << 21;

#[derive(Clone)]
pub struct Prediction {
    /// Those that some rank may reach, in the order of the source.
    pub sites: Vec<Site>,
    pub outline: Outline,
    pub remarks: Vec<Remark>,
    /// The inputs that can affect a message.
    pub inputs: Vec<u32>,
}

/// When a site's connections are known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Static,
    /// Once the run has its input.
    Persistent,
    Dynamic,
}

/// What is sent over a whole run.
#[derive(Clone, Copy, Default)]
pub struct Volume {
    pub messages: f64,
    pub bytes: f64,
}

#[derive(Clone)]
pub struct Site {
    pub tag: SiteTag,
    pub line: Line,
    /// As the standard spells it.
    pub call: String,
    pub kind: &'static str,
    /// Its name in the communication sequence.
    pub symbol: &'static str,
    pub collective: Option<Collective>,
    /// For a collective: the members of each communicator, each root, and the largest count of bytes.
    /// `None` stands for what is not known.
    pub groups: BTreeSet<Vec<u32>>,
    pub roots: BTreeSet<Option<u32>>,
    pub bytes: Option<u64>,
    pub class: Class,
    /// All that it may use, between ranks of the world, each with its largest message if that is
    /// known. A rank may send to itself.
    pub connections: BTreeMap<(u32, u32), Option<u64>>,
    /// By connection, and by the line that calls the site's procedure.
    pub volumes: BTreeMap<(u32, u32), Volume>,
    pub callers: BTreeMap<Line, Volume>,
    /// How often a collective runs.
    pub runs: f64,
    /// Whether it is not known how often it runs, how much it sends, and to whom.
    pub guesses_runs: bool,
    pub guesses_size: bool,
    pub guesses_peers: bool,
    /// Whether there are too many of them to list.
    pub is_unlisted: bool,
    /// Each peer is one of these, in the numbering of its communicator.
    pub formulas: Vec<String>,
    /// Where its communicators were made. The world has no line.
    pub communicators: Vec<Option<Line>>,
    pub(crate) reason: Option<Reason>,
}

impl Prediction {
    /// Whether a handler of an exception may run, whose sites are not among those that are known.
    pub fn may_catch(&self) -> bool {
        self.sites
            .iter()
            .any(|site| site.call == crate::program::THROW)
    }
}

impl Site {
    fn new(tag: SiteTag, instruction: &Instruction) -> Self {
        let name = match &instruction.action {
            Action::Mpi(call, ..) => return Self::traced(tag, call, instruction.line),
            Action::Foreign(foreign) => foreign.name(),
            _ => "",
        };
        Self::named(
            tag,
            instruction.line,
            (name.to_owned(), "unknown", "?"),
            None,
        )
    }

    pub(crate) fn traced(tag: SiteTag, call: &Call, line: Line) -> Self {
        let (kind, symbol) = match (call.effect, call.collective()) {
            (Effect::Collective(kind), _) => (kind.kind(), call.symbol().unwrap_or_default()),
            (_, Some(kind)) => (kind.kind(), kind.symbol(true)),
            _ if call.name.contains("neighbor") => (
                Collective::Neighbours.kind(),
                Collective::Neighbours.symbol(true),
            ),
            _ if call.has("win") && !call.has("target_rank") => (Collective::Barrier.kind(), "P2P"),
            _ => ("p2p", "P2P"),
        };
        Self::named(
            tag,
            line,
            (call.symbol_in(Language::C), kind, symbol),
            call.collective(),
        )
    }

    /// Whether it is a collective that goes by recursive doubling.
    pub fn doubles(&self) -> bool {
        let size = self
            .groups
            .iter()
            .map(|own| own.len() as u32)
            .max()
            .unwrap_or(0);
        self.collective
            .is_some_and(|kind| kind.doubles() || kind.combines(size, self.bytes))
    }

    pub(crate) fn include(&mut self, pair: (u32, u32), bytes: u64) {
        let largest = self.connections.entry(pair).or_default();
        *largest = Some(bytes).max(*largest);
    }

    fn named(
        tag: SiteTag,
        line: Line,
        (call, kind, symbol): (String, &'static str, &'static str),
        collective: Option<Collective>,
    ) -> Self {
        Self {
            tag,
            line,
            volumes: BTreeMap::new(),
            callers: BTreeMap::new(),
            guesses_runs: false,
            guesses_size: false,
            guesses_peers: false,
            runs: 0.0,
            call,
            kind,
            symbol,
            collective,
            class: Class::Static,
            groups: BTreeSet::new(),
            roots: BTreeSet::new(),
            bytes: None,
            connections: BTreeMap::new(),
            is_unlisted: false,
            formulas: Vec::new(),
            communicators: Vec::new(),
            reason: None,
        }
    }

    /// One run sends to `all`.
    fn connect(&mut self, src: u32, all: impl IntoIterator<Item = u32>, tally: Tally) {
        self.is_unlisted |= self.connections.len() > MOST_CONNECTIONS;
        if self.is_unlisted {
            return self.connections.clear();
        }
        for dst in all {
            let bytes = self.connections.entry((src, dst)).or_default();
            *bytes = tally.bytes.max(*bytes);
            if src != dst {
                let caller = tally
                    .caller
                    .map(|line| self.callers.entry(line).or_default());
                for volume in caller
                    .into_iter()
                    .chain([self.volumes.entry((src, dst)).or_default()])
                {
                    volume.messages += tally.messages;
                    volume.bytes += tally.total;
                }
            }
        }
    }

    /// One run sends to one of `all`.
    fn choose(&mut self, src: u32, all: impl Iterator<Item = u32>, tally: Tally) {
        let all = Vec::from_iter(all);
        let share = 1.0 / all.len().max(1) as f64;
        self.connect(
            src,
            all,
            Tally {
                messages: share * tally.messages,
                total: share * tally.total,
                ..tally
            },
        );
    }
}

pub(crate) fn sites(
    program: &Program,
    findings: &Findings,
    values: &Values,
    communicators: &[Rc<Communicator>],
) -> Vec<Site> {
    let instructions = program
        .functions
        .iter()
        .flat_map(|function| function.instructions());
    let tagged = instructions.filter_map(|own| Some((own.site()?, own)));
    let reached = tagged.filter(|(tag, _)| findings.sites.contains_key(tag));
    let mut sites: FxHashMap<_, _> = reached
        .map(|(tag, own)| (tag, Site::new(tag, own)))
        .collect();
    let senders = senders(findings, communicators);
    for &(tag, src, to, tally) in &findings.sent {
        let Some(site) = sites.get_mut(&tag) else {
            continue;
        };
        site.guesses_runs |= tally.is_doubtful;
        site.guesses_size |= tally.guesses_size && to != Destination::Nowhere;
        let members = |number: u32| communicators[number as usize].members.iter().copied();
        let others = |number: u32| members(number).filter(move |&dst| dst != src);
        match to {
            Destination::Nowhere => {}
            Destination::Rank(dst) if dst == src && site.kind != "p2p" => {}
            Destination::Rank(dst) => site.connect(src, [dst], tally),
            Destination::Anywhere => site.choose(src, others(0), tally),
            Destination::Member(number) => site.choose(src, others(number), tally),
            Destination::Sender(number) => {
                let sends = |&dst: &u32| {
                    senders.contains(&(dst, Some(src))) || senders.contains(&(dst, None))
                };
                site.choose(src, others(number).filter(sends), tally);
            }
            Destination::Collective(kind, number, root) if !site.is_unlisted => {
                let communicator = &communicators[number as usize];
                if communicator.members.first() == Some(&src) {
                    site.groups.insert(communicator.members.to_vec());
                    site.runs += if site.groups.first().and_then(|own| own.first()) == Some(&src) {
                        tally.messages
                    } else {
                        0.0
                    };
                }
                site.roots.insert(root);
                site.bytes = site.bytes.max(tally.bytes);
                let steps = steps(
                    kind,
                    communicator,
                    (root, src),
                    tally.bytes.filter(|_| !tally.guesses_size),
                );
                for Step { blocks, sends, .. } in steps {
                    let (bytes, total) = (
                        tally.bytes.map(|own| own * blocks),
                        tally.total * blocks as f64,
                    );
                    let peers = sends
                        .into_iter()
                        .map(|peer| communicator.members[peer as usize]);
                    site.connect(
                        src,
                        peers,
                        Tally {
                            bytes,
                            total,
                            ..tally
                        },
                    );
                }
            }
            Destination::Collective(..) => {}
        }
    }
    let mut sites: Vec<_> = sites.into_values().collect();
    sites.sort_by_key(|site| site.tag);
    for site in &mut sites {
        let finding = &findings.sites[&site.tag];
        site.reason = finding.reason;
        site.guesses_peers = finding.reason.is_some();
        site.class = match finding.reason.map(|reason| reason.cause) {
            _ if site.is_unlisted => Class::Dynamic,
            None => Class::Static,
            Some(Cause::Input) => Class::Persistent,
            Some(_) => Class::Dynamic,
        };
        site.communicators = finding.communicators.iter().copied().collect();
        let formulas = finding.formulas.iter().map(|&formula| Formula(formula));
        if formulas.len() <= MOST_FORMULAS && !formulas.clone().any(Formula::is_lost) {
            let texts: BTreeSet<_> = formulas
                .map(|formula| values.formulas.text(formula))
                .collect();
            // A long list of numbers explains nothing.
            if texts.len() <= 3
                || texts
                    .iter()
                    .any(|own| own.contains("rank") || own.contains("cart"))
            {
                site.formulas = texts.into_iter().collect();
            }
        }
    }
    sites
}

/// Who may send a point-to-point message to whom, or to any rank.
fn senders(
    findings: &Findings,
    communicators: &[Rc<Communicator>],
) -> FxHashSet<(u32, Option<u32>)> {
    let pair = |&(_, src, to, _): &(_, u32, Destination, _)| match to {
        Destination::Rank(dst) => Some((src, Some(dst))),
        Destination::Member(number) | Destination::Sender(number) => {
            (communicators[number as usize].members.len() > 1).then_some((src, None))
        }
        Destination::Anywhere => Some((src, None)),
        Destination::Collective(..) | Destination::Nowhere => None,
    };
    findings.sent.iter().filter_map(pair).collect()
}

/// What `rank` may send in a collective, whose root may be unknown.
fn steps(
    kind: Collective,
    communicator: &Communicator,
    (root, rank): (Option<u32>, u32),
    bytes: Option<u64>,
) -> Vec<Step> {
    let Some(me) = communicator.position(rank) else {
        return Vec::new();
    };
    let size = communicator.members.len() as u32;
    match root {
        Some(root) => kind.steps(size, (root, me), bytes),
        // From any root, a broadcast uses some of an all-reduce's connections.
        None if kind.doubles() => {
            let either_way = |step: Step| Step {
                sends: [step.sends, step.receives].concat(),
                receives: Vec::new(),
                ..step
            };
            Collective::AllReduce
                .steps(size, (0, me), None)
                .into_iter()
                .map(either_way)
                .collect()
        }
        None => Collective::AllToAll.steps(size, (0, me), None),
    }
}
