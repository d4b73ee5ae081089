//! What each site sends, gathered from all ranks.

use crate::calls::Effect;
use crate::collective::Collective;
use crate::formula::Formula;
use crate::machine::{Communicator, Destination, Findings, Tally};
use crate::outline::Outline;
use crate::program::{Action, Instruction, Line, Program, SiteTag};
use crate::remarks::Remark;
use crate::value::{Cause, Reason, Values};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// A site with more formulas than this has no closed form worth reading.
const MOST_FORMULAS: usize = 12;
/// A site that may use more connections than this does not list them.
pub(crate) const MOST_CONNECTIONS: usize = 1 << 21;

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
    /// Whether there are too many of them to list.
    pub is_unlisted: bool,
    /// Each peer is one of these, in the numbering of its communicator.
    pub formulas: Vec<String>,
    /// Where its communicators were made. The world has no line.
    pub communicators: Vec<Option<Line>>,
    pub(crate) reason: Option<Reason>,
}

impl Site {
    fn new(tag: SiteTag, instruction: &Instruction) -> Self {
        let (call, kind, symbol, collective) = match &instruction.action {
            Action::Mpi(call, ..) => {
                let (first, rest) = call.name.split_at(1);
                let name = format!("MPI_{}{rest}", first.to_uppercase());
                let symbol = call.symbol().unwrap_or_default();
                match call.effect {
                    Effect::Collective(kind) => (name, kind.kind(), symbol, Some(kind)),
                    _ => (name, "p2p", symbol, None),
                }
            }
            Action::Foreign(foreign) => (foreign.name().to_owned(), "unknown", "?", None),
            _ => Default::default(),
        };
        Self {
            tag,
            line: instruction.line,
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

    fn connect(&mut self, src: u32, all: impl IntoIterator<Item = u32>, tally: Tally) {
        self.is_unlisted |= self.connections.len() > MOST_CONNECTIONS;
        if self.is_unlisted {
            return self.connections.clear();
        }
        for dst in all {
            let bytes = self.connections.entry((src, dst)).or_default();
            *bytes = tally.bytes.max(*bytes);
        }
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
        let members = |number: u32| communicators[number as usize].members.iter().copied();
        let others = |number: u32| members(number).filter(move |&dst| dst != src);
        match to {
            Destination::Nowhere => {}
            Destination::Rank(dst) if dst == src && site.kind != "p2p" => {}
            Destination::Rank(dst) => site.connect(src, [dst], tally),
            Destination::Anywhere => site.connect(src, others(0), tally),
            Destination::Member(number) => site.connect(src, others(number), tally),
            Destination::Sender(number) => {
                let sends = |&dst: &u32| {
                    senders.contains(&(dst, Some(src))) || senders.contains(&(dst, None))
                };
                site.connect(src, others(number).filter(sends), tally);
            }
            Destination::Collective(kind, number, root) if !site.is_unlisted => {
                let communicator = &communicators[number as usize];
                if communicator.members.first() == Some(&src) {
                    site.groups.insert(communicator.members.to_vec());
                }
                site.roots.insert(root);
                site.bytes = site.bytes.max(tally.bytes);
                let peers = peers(kind, communicator, root, src).into_iter();
                site.connect(
                    src,
                    peers.map(|peer| communicator.members[peer as usize]),
                    tally,
                );
            }
            Destination::Collective(..) => {}
        }
    }
    let mut sites: Vec<_> = sites.into_values().collect();
    sites.sort_by_key(|site| site.tag);
    for site in &mut sites {
        let finding = &findings.sites[&site.tag];
        site.reason = finding.reason;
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
            site.formulas = texts.into_iter().collect();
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

/// The members that `rank` sends to in a collective, whose root may be unknown.
fn peers(kind: Collective, communicator: &Communicator, root: Option<u32>, rank: u32) -> Vec<u32> {
    let Some(me) = communicator.position(rank) else {
        return Vec::new();
    };
    let size = communicator.members.len() as u32;
    let steps = match root {
        Some(root) => kind.steps(size, root, me),
        // From any root, a broadcast uses some of an all-reduce's connections.
        None if kind.doubles() => {
            let steps = Collective::AllReduce.steps(size, 0, me).into_iter();
            return steps
                .flat_map(|step| [step.sends, step.receives].concat())
                .collect();
        }
        None => Collective::AllToAll.steps(size, 0, me),
    };
    steps.into_iter().flat_map(|step| step.sends).collect()
}
