//! The messages of a collective, under each algorithm that it may use.

use super::concrete::Bindings;
use super::cost::{Model, Step};
use super::poly::Poly;
use super::site::{self, pattern_attr};
use crate::ir::comm::{Audience, Site};
use crate::ir::{Is, Type, comm};
use ccopt_network::collective::{Algorithm, Group, Operation, Stage};
use ccopt_network::{Network, Pattern, Rank};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

/// The size taken for a value whose size is known only at run time.
const UNKNOWN_BYTES: i64 = 64;
const UNKNOWN_SECTION_BYTES: i64 = 4096;
/// Past this, one rank that talks to all the others is not worth weighing. Nor are the many connections
/// of a butterfly or of halving, on links that they must share and on a switch.
const MOST_FLAT_RANKS: u32 = 128;
const MOST_DOUBLING_RANKS: [u32; 2] = [1 << 13, 1 << 16];
/// A value of so many bytes may repay a change of configuration between its steps.
const LONG_BYTES: u64 = 256;

/// What a collective's value allows.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Contents {
    /// It cannot be cut.
    Whole,
    /// Reals, whose order of combination matters.
    Reals,
    Any,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Shape {
    /// With the first of the `roots`.
    pub operation: Operation,
    /// Those from which a broadcast may start.
    roots: Vec<Rank>,
    /// The members of each communicator of an MPI call. With none, all ranks take part.
    groups: Vec<Vec<Rank>>,
    contents: Contents,
}

impl Shape {
    /// `None` if the site is not a collective.
    pub(crate) fn of(site: Site, ranks: u32) -> Option<Self> {
        let listed: BTreeSet<_> = site.roots().into_iter().map(site::rank).collect();
        let (mut roots, mut groups) = (Vec::new(), Vec::new());
        let (operation, contents) = match site.view() {
            Is::CommSelect(_) => (Operation::AllReduce, Contents::Whole),
            Is::CommReduce(op) => {
                let ty = op.values().ty().element();
                let rounds = ty.complex_part().unwrap_or(ty).real_bits().is_some();
                (
                    Operation::AllReduce,
                    if rounds {
                        Contents::Reals
                    } else {
                        Contents::Any
                    },
                )
            }
            Is::CommCall(op) => {
                let members = Some(op.members()).filter(|own| !own.is_empty())?;
                groups.extend(
                    members
                        .split(|&own| own < 0)
                        .map(|own| own.iter().copied().map(site::rank).collect()),
                );
                let root = listed.first().copied().unwrap_or_default();
                match op.symbol() {
                    "AR" => (Operation::AllReduce, Contents::Any),
                    "BR" | "SN" => (Operation::AllReduce, Contents::Whole),
                    "BC" => (Operation::Broadcast(root), Contents::Any),
                    "RD" => (Operation::Reduce(root), Contents::Whole),
                    "AG" => (Operation::AllGather, Contents::Any),
                    "RS" => (Operation::ReduceScatter, Contents::Any),
                    _ => return None,
                }
            }
            _ if site.is(comm::Broadcast)
                || site.broadcast()
                || site.mode() == Some(Audience::Broadcast) =>
            {
                let senders = if site.is(comm::Broadcast) { 1 } else { ranks };
                roots.extend(
                    (0..senders)
                        .map(Rank)
                        .filter(|own| !site.has(Site::ROOTS) || listed.contains(own)),
                );
                (
                    Operation::Broadcast(roots.first().copied().unwrap_or_default()),
                    Contents::Any,
                )
            }
            Is::CommExchange(_) if site.has(comm::BYTES) => (Operation::AllGather, Contents::Any),
            _ => return None,
        };
        Some(Self {
            operation,
            roots,
            groups,
            contents,
        })
    }

    fn is_call(&self) -> bool {
        !self.groups.is_empty()
    }

    /// Whether it has one algorithm for a short value, which is [`Self::usual`].
    fn has_usual(&self) -> bool {
        self.is_call() || self.operation == Operation::AllGather
    }
    fn usual(&self) -> Algorithm {
        match self.operation {
            Operation::AllGather | Operation::ReduceScatter => Algorithm::Flat,
            _ => Algorithm::Butterfly,
        }
    }

    /// Those that the collective may use, on a simulated network.
    fn algorithms(&self, network: &Network, ranks: u32, bytes: u64) -> Vec<Algorithm> {
        let size = self
            .groups
            .iter()
            .map(|own| own.len() as u32)
            .max()
            .unwrap_or(ranks);
        let group = self
            .groups
            .first()
            .map_or_else(|| Group::on(network, ranks), |own| group(network, own));
        let mut all = match self.contents {
            Contents::Reals if Algorithm::rings_reals(ranks, bytes) => {
                return vec![Algorithm::Ring];
            }
            _ if self.has_usual() => vec![self.usual()],
            _ => vec![Algorithm::Tree, Algorithm::Butterfly, Algorithm::Flat],
        };
        let is_even = self.groups.iter().all(|own| own.len() as u32 == size);
        if self.contents != Contents::Whole && is_even {
            all.extend(Algorithm::splitting(self.operation, &group, bytes));
        }
        let most_doubling = MOST_DOUBLING_RANKS[usize::from(network.topology().sides().is_none())];
        all.retain(|&algorithm| match algorithm {
            _ if self.has_usual() && algorithm == self.usual() => true,
            Algorithm::Flat => size <= MOST_FLAT_RANKS,
            Algorithm::Butterfly | Algorithm::Halving => size <= most_doubling,
            Algorithm::Ring | Algorithm::Torus => self.contents == Contents::Any,
            Algorithm::Tree => true,
        });
        all
    }

    /// The exchanges of one run, in turn.
    pub(crate) fn stages(
        &self,
        algorithm: Algorithm,
        network: &Network,
        ranks: u32,
        bytes: u64,
    ) -> Vec<Stage> {
        if !self.is_call() {
            let lacks_root =
                matches!(self.operation, Operation::Broadcast(_)) && self.roots.is_empty();
            let sends = bytes > 0 && !lacks_root;
            let stages = || algorithm.stages(self.operation, &Group::on(network, ranks), bytes);
            return sends.then(stages).unwrap_or_default();
        }
        let mut all = Vec::<(Vec<_>, u64)>::new();
        for members in &self.groups {
            let stages = algorithm.stages(self.operation, &group(network, members), bytes);
            all.resize(all.len().max(stages.len()), Default::default());
            for ((sent, repeats), (own, times)) in all.iter_mut().zip(stages) {
                sent.extend(
                    own.connections()
                        .iter()
                        .map(|c| (members[c.src.index()], members[c.dst.index()], c.bytes)),
                );
                *repeats = times;
            }
        }
        all.into_iter()
            .map(|(sent, repeats)| (sent.into_iter().collect(), repeats))
            .collect()
    }

    /// The connections that a broadcast needs from its other roots.
    fn other_pairs(&self, algorithm: Algorithm, ranks: u32) -> Vec<(Rank, Rank)> {
        let from = |&root: &Rank| algorithm.broadcast(ranks, root).concat();
        match (algorithm, self.roots.len()) {
            (_, ..=1) => Vec::new(),
            _ if algorithm.is_split() => (0..ranks)
                .map(|own| (Rank(own), Rank((own + 1) % ranks)))
                .collect(),
            (Algorithm::Tree, roots) if roots == ranks as usize => from(&self.roots[0])
                .into_iter()
                .map(|(a, b)| (b, a))
                .collect(),
            (Algorithm::Butterfly, roots) if roots == ranks as usize => {
                algorithm.all_reduce(ranks).concat()
            }
            _ => Vec::from_iter(BTreeSet::from_iter(self.roots.iter().flat_map(from))),
        }
    }
}

/// The members of a communicator, as the algorithms see them.
pub(crate) fn group(network: &Network, members: &[Rank]) -> Group {
    match members
        .iter()
        .zip(0..)
        .all(|(member, position)| member.0 == position)
    {
        true => Group::on(network, members.len() as u32),
        false => Group::any(members.len() as u32),
    }
}

/// What a collective sends under one algorithm.
pub(crate) struct Decomposition {
    pub algorithm: Algorithm,
    /// Every connection that it may use, with its largest message or, if the value is split, all its bytes.
    pub connections: Pattern,
    /// The messages of one run, and what their time depends on.
    pub stages: Vec<Stage>,
    pub steps: Vec<Step>,
    /// The connections of each step, if the steps have rounds of their own.
    pub rounds: Vec<Stage>,
    /// If its value is long: its picoseconds when each step has the network to itself.
    pub staged_time: Option<f64>,
}

impl Decomposition {
    pub(crate) fn record(&self, site: Site) {
        site.set_algorithm(self.algorithm);
        site.set_pattern(pattern_attr(&self.connections));
    }

    /// The picoseconds of one run, in a phase of that degree which holds nothing else.
    pub(crate) fn time_alone(&self, model: &Model, degree: u32) -> f64 {
        let shared = model.time(&self.steps, degree);
        match self.staged_time {
            Some(staged) if model.network.is_packet_switched() => staged,
            staged => shared.min(staged.unwrap_or(shared)),
        }
    }

    fn new(shape: &Shape, bytes: u64, algorithm: Algorithm, model: &Model) -> Self {
        let stages = shape.stages(algorithm, &model.network, model.ranks, bytes);
        let sent = stages
            .iter()
            .flat_map(|(own, repeats)| own.connections().iter().map(move |c| (c, *repeats)));
        let others = if stages.is_empty() {
            Vec::new()
        } else {
            shape.other_pairs(algorithm, model.ranks)
        };
        let connections: Pattern = (sent
            .map(|(c, repeats)| (c.src, c.dst, c.bytes.saturating_mul(repeats))))
        .chain(others.into_iter().map(|(src, dst)| (src, dst, 0)))
        .collect();
        let largest = stages
            .iter()
            .map(|own| super::cost::largest_message(&own.0))
            .max()
            .unwrap_or(0);
        let size = |bytes: u64| {
            if algorithm.is_split() {
                bytes.max(largest)
            } else {
                largest
            }
        };
        let is_steady = matches!(algorithm, Algorithm::Ring | Algorithm::Torus);
        Self {
            algorithm,
            connections: connections
                .connections()
                .iter()
                .map(|c| (c.src, c.dst, size(c.bytes)))
                .collect(),
            steps: stages
                .iter()
                .map(|(own, repeats)| Step::of(own).repeated(*repeats))
                .collect(),
            rounds: match algorithm {
                // Whatever the root, a step keeps to one dimension of the hypercube.
                Algorithm::Butterfly if shape.roots.len() > 1 => {
                    algorithm.stages(Operation::AllReduce, &Group::any(model.ranks), 1)
                }
                _ => stages.clone(),
            },
            staged_time: (bytes >= LONG_BYTES
                && (shape.roots.len() < 2 || algorithm != Algorithm::Tree))
                .then(|| model.time_in_stages(&stages, is_steady))
                .flatten(),
            stages,
        }
    }
}

/// Decomposes collectives, each distinct one once.
#[derive(Default)]
pub(crate) struct Collectives(HashMap<(Shape, u64, Algorithm), Rc<Decomposition>>);

impl Collectives {
    /// `None` if the site is not a collective.
    pub(crate) fn decompose(
        &mut self,
        site: Site,
        algorithm: Algorithm,
        model: &Model,
    ) -> Option<Rc<Decomposition>> {
        let key = (Shape::of(site, model.ranks)?, bytes(site), algorithm);
        let new = |(shape, bytes, _): &(Shape, u64, Algorithm)| {
            Rc::new(Decomposition::new(shape, *bytes, algorithm, model))
        };
        Some(self.0.entry(key).or_insert_with_key(new).clone())
    }

    /// The quickest decomposition for a phase that holds nothing else.
    pub(crate) fn cheapest(&mut self, site: Site, model: &mut Model) -> Option<Rc<Decomposition>> {
        let ways = Vec::from_iter(
            algorithms(site, model)
                .into_iter()
                .filter_map(|own| self.decompose(site, own, model)),
        );
        let mut time = |way: &Rc<Decomposition>| {
            let degree = model.degree(&way.connections);
            way.time_alone(model, degree)
        };
        let timed = ways
            .iter()
            .map(|way| (if ways.len() > 1 { time(way) } else { 0.0 }, way));
        timed
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map(|best| best.1.clone())
    }
}

/// The algorithms that a site may use, and that are worth weighing.
pub(crate) fn algorithms(site: Site, model: &Model) -> Vec<Algorithm> {
    let shape = Shape::of(site, model.ranks);
    shape
        .map(|own| own.algorithms(&model.network, model.ranks, bytes(site)))
        .unwrap_or_default()
}

/// The algorithm over MPI, where the butterfly has the fewest steps. Without `ranks`, the runtime decides
/// whether a vector of reals is long enough for the ring.
pub(crate) fn over_mpi(site: Site, ranks: Option<u32>) -> Algorithm {
    let has_reals = Shape::of(site, 1).is_some_and(|own| own.contents == Contents::Reals);
    match has_reals && Algorithm::rings_reals(ranks.unwrap_or(3), bytes(site)) {
        true => Algorithm::Ring,
        false => Algorithm::Butterfly,
    }
}

/// The size of a collective's value, or of a single element.
pub(crate) fn bytes(site: Site) -> u64 {
    bytes_with(site, &Bindings::default())
}

/// The same, where some run-time values are known.
pub(crate) fn bytes_with(site: Site, bindings: &Bindings) -> u64 {
    let size = |ty: Type| ty.bytes(site.module());
    let number = |value| bindings.number(&Poly::of(value));
    let bytes = match site.view() {
        Is::CommExchange(_) | Is::CommCall(_) => {
            site.get(comm::BYTES).or(Some(UNKNOWN_SECTION_BYTES))
        }
        Is::CommElement(op) => op.array().ty().as_mapped().and_then(|(_, ty)| size(ty)),
        Is::CommReduce(op) => (number(op.count()).zip(size(op.values().ty().element())))
            .map(|(n, size)| n.saturating_mul(size)),
        Is::CommBroadcast(op) => number(op.bytes()),
        Is::CommSelect(op) => number(op.bytes()),
        _ => None,
    };
    let key = site.words().unwrap_or(0).saturating_mul(8);
    bytes.unwrap_or(UNKNOWN_BYTES).max(0).saturating_add(key) as u64
}
