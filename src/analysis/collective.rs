//! The messages of a reduction or broadcast, under each algorithm.

use super::cost::{Model, Step};
use super::poly::Poly;
use super::site::{self, pattern_attr};
use crate::ir::{Attr, Op, Type};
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
    pub(crate) fn record(&self, site: Op) {
        site.set_attr("algorithm", Attr::string(&self.algorithm.to_string()));
        site.set_attr("pattern", pattern_attr(&self.connections));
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
        site: Op,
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
    pub(crate) fn cheapest(&mut self, site: Op, model: &mut Model) -> Option<Rc<Decomposition>> {
        let timed = Self::algorithms(model.ranks).filter_map(|algorithm| {
            let way = self.decompose(site, algorithm, model.ranks)?;
            let degree = model.degree(&way.connections);
            Some((model.time(&way.steps, degree), way))
        });
        timed.min_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
    }
}

fn shape(site: Op, ranks: u32) -> Option<Shape> {
    match site.name() {
        "comm.reduce" | "comm.select" => Some(Shape::AllReduce),
        "comm.broadcast" => Some(Shape::Broadcast(vec![Rank(0)])),
        _ if site.has("broadcast") || site.text("mode") == Some("broadcast") => {
            let listed: BTreeSet<_> = site.integers("roots").into_iter().map(site::rank).collect();
            let is_root = |rank: &Rank| !site.has("roots") || listed.contains(rank);
            let roots = (0..ranks).map(Rank).filter(is_root);
            Some(Shape::Broadcast(roots.collect()))
        }
        _ => None,
    }
}

/// The size of each message of a collective, or of a single element.
pub(crate) fn bytes(site: Op) -> u64 {
    if site.is("comm.exchange") {
        return site.integer("comm.bytes").unwrap_or(UNKNOWN_SECTION_BYTES) as u64;
    }
    let size = |ty: Type| ty.bytes(site.module());
    let (data, count) = (site.operand(0).ty(), || {
        Poly::of(site.operand(1)).constant()
    });
    let bytes = match site.name() {
        "comm.element" => data.as_mapped().and_then(|(_, element)| size(element)),
        "comm.reduce" => count()
            .zip(size(data.element()))
            .map(|(n, size)| n.saturating_mul(size)),
        _ => count(),
    };
    let key = site.integer("words").unwrap_or(0).saturating_mul(8);
    bytes.unwrap_or(UNKNOWN_BYTES).max(0).saturating_add(key) as u64
}
