//! The messages of a reduction or broadcast, under each algorithm.

use super::cost::{Model, Step};
use super::poly::Poly;
use super::site::{self, pattern_attr};
use crate::ir::comm::{Audience, Site};
use crate::ir::{Is, Type, comm};
use ccopt_network::collective::Algorithm;
use ccopt_network::{Pattern, Rank};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

/// The size taken for a value whose size is known only at run time.
const UNKNOWN_BYTES: i64 = 64;
const UNKNOWN_SECTION_BYTES: i64 = 4096;
/// Past this, one rank that talks to all the others is not worth weighing.
const MOST_FLAT_RANKS: u32 = 128;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Shape {
    AllReduce,
    /// From any one of these ranks.
    Broadcast(Vec<Rank>),
}

/// What a collective sends under one algorithm.
pub(crate) struct Decomposition {
    pub algorithm: Algorithm,
    /// Every connection that it may use.
    pub connections: Pattern,
    /// The messages of one run, and what their time depends on.
    pub exchanges: Vec<Pattern>,
    pub steps: Vec<Step>,
}

impl Decomposition {
    pub(crate) fn record(&self, site: Site) {
        site.set_algorithm(self.algorithm);
        site.set_pattern(pattern_attr(&self.connections));
    }

    fn new(shape: &Shape, bytes: u64, algorithm: Algorithm, ranks: u32) -> Self {
        let (steps, pairs) = match shape {
            Shape::AllReduce if bytes > 0 => {
                let steps = algorithm.all_reduce(ranks);
                let pairs = steps.concat().into_iter().collect();
                (steps, pairs)
            }
            Shape::Broadcast(roots) if bytes > 0 && !roots.is_empty() => (
                algorithm.broadcast(ranks, roots[0]),
                broadcast_pairs(algorithm, ranks, roots),
            ),
            _ => Default::default(),
        };
        let sized = |&(src, dst): &(Rank, Rank)| (src, dst, bytes);
        let exchange = |pairs: &Vec<_>| pairs.iter().map(sized).collect();
        let exchanges: Vec<_> = steps.iter().map(exchange).collect();
        Self {
            algorithm,
            connections: pairs.iter().map(sized).collect(),
            steps: exchanges.iter().map(Step::of).collect(),
            exchanges,
        }
    }
}

fn broadcast_pairs(algorithm: Algorithm, ranks: u32, roots: &[Rank]) -> BTreeSet<(Rank, Rank)> {
    let from = |&root: &Rank| algorithm.broadcast(ranks, root).concat();
    match algorithm {
        Algorithm::Tree if roots.len() == ranks as usize => {
            let edges = from(&roots[0]).into_iter();
            edges.flat_map(|(a, b)| [(a, b), (b, a)]).collect()
        }
        Algorithm::Butterfly if roots.len() == ranks as usize => {
            algorithm.all_reduce(ranks).into_iter().flatten().collect()
        }
        _ => roots.iter().flat_map(from).collect(),
    }
}

/// Decomposes collectives, each distinct one once.
#[derive(Default)]
pub(crate) struct Collectives(HashMap<(Shape, u64, Algorithm), Rc<Decomposition>>);

impl Collectives {
    /// The algorithms that are worth trying for so many ranks.
    pub(crate) fn algorithms(ranks: u32) -> impl Iterator<Item = Algorithm> {
        let all = [Algorithm::Tree, Algorithm::Butterfly, Algorithm::Flat].into_iter();
        all.filter(move |&algorithm| algorithm != Algorithm::Flat || ranks <= MOST_FLAT_RANKS)
    }

    /// `None` if the site is not a collective.
    pub(crate) fn decompose(
        &mut self,
        site: Site,
        algorithm: Algorithm,
        ranks: u32,
    ) -> Option<Rc<Decomposition>> {
        let key = (shape(site, ranks)?, bytes(site), algorithm);
        let new = |(shape, bytes, _): &(Shape, u64, Algorithm)| {
            Rc::new(Decomposition::new(shape, *bytes, algorithm, ranks))
        };
        Some(self.0.entry(key).or_insert_with_key(new).clone())
    }

    /// The quickest decomposition for a phase that holds nothing else.
    pub(crate) fn cheapest(&mut self, site: Site, model: &mut Model) -> Option<Rc<Decomposition>> {
        let timed = Self::algorithms(model.ranks).filter_map(|algorithm| {
            let way = self.decompose(site, algorithm, model.ranks)?;
            let degree = model.degree(&way.connections);
            Some((model.time(&way.steps, degree), way))
        });
        timed.min_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
    }
}

fn shape(site: Site, ranks: u32) -> Option<Shape> {
    match site.code() {
        comm::Reduce | comm::Select => Some(Shape::AllReduce),
        comm::Broadcast => Some(Shape::Broadcast(vec![Rank(0)])),
        _ if site.broadcast() || site.mode() == Some(Audience::Broadcast) => {
            let listed: BTreeSet<_> = site.roots().into_iter().map(site::rank).collect();
            let is_root = |rank: &Rank| !site.has(Site::ROOTS) || listed.contains(rank);
            let roots = (0..ranks).map(Rank).filter(is_root);
            Some(Shape::Broadcast(roots.collect()))
        }
        _ => None,
    }
}

/// The size of each message of a collective, or of a single element.
pub(crate) fn bytes(site: Site) -> u64 {
    let size = |ty: Type| ty.bytes(site.module());
    let bytes = match site.view() {
        Is::CommExchange(op) => op.get(comm::BYTES).or(Some(UNKNOWN_SECTION_BYTES)),
        Is::CommElement(op) => op.array().ty().as_mapped().and_then(|(_, ty)| size(ty)),
        Is::CommReduce(op) => {
            let count = Poly::of(op.count()).constant();
            count
                .zip(size(op.values().ty().element()))
                .map(|(n, size)| n.saturating_mul(size))
        }
        Is::CommBroadcast(op) => Poly::of(op.bytes()).constant(),
        Is::CommSelect(op) => Poly::of(op.bytes()).constant(),
        _ => None,
    };
    let key = site.words().unwrap_or(0).saturating_mul(8);
    bytes.unwrap_or(UNKNOWN_BYTES).max(0).saturating_add(key) as u64
}
