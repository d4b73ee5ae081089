//! An all-gather that uses all the links of a torus at once.
//!
//! In step t, a rank gets the shards of the ranks that are t hops away, from the neighbours that are
//! nearer to those. It divides each shard among such neighbours so that its links carry equal loads.

use super::shards::{Move, PARTS, Piece};
use crate::routing::Grid;
use crate::{Node, Rank, Topology};

/// How often the weights of the dimensions are corrected.
const PASSES: usize = 400;

/// The rank that lies from `rank` as `offset` lies from rank 0.
pub(super) fn shifted(sides: &[u32], rank: u32, offset: u32) -> u32 {
    let mut stride = 1;
    let coordinate = |&side: &u32| {
        let below = stride;
        stride *= side;
        (rank / below % side + offset / below % side) % side * below
    };
    sides.iter().map(coordinate).sum()
}

pub(super) fn gather(sides: &[u32], rank: u32) -> Vec<Move> {
    let grid = Grid::of(&Topology::Torus(sides.to_vec())).expect("a torus is a grid");
    let (mut layers, mut hops) = (Vec::<Vec<_>>::new(), Vec::new());
    // Each source, as rank 0 sees it, with the links that lead towards it.
    for source in (1..sides.iter().product()).map(Node) {
        let distance = grid.distance(Node(0), source) as usize;
        layers.resize(layers.len().max(distance), Vec::new());
        hops.clear();
        grid.next_hops(Node(0), source, false, &mut hops);
        let links = hops.iter().fold(0u64, |set, hop| set | 1 << hop.link.0);
        layers[distance - 1].push((source, links));
    }
    let neighbours = Vec::from_iter(grid.hops(Node(0)));
    let step = |sources: Vec<(Node, u64)>| {
        let (weights, mut own) = (balance(sources.iter().map(|own| own.1)), Move::default());
        for (source, links) in sources {
            let (all, mut so_far, mut start) = (weight(&weights, links), 0.0, 0);
            let mut ways = neighbours
                .iter()
                .filter(|hop| links >> hop.link.0 & 1 == 1)
                .peekable();
            while let Some(hop) = ways.next() {
                so_far += weights[hop.link.index()];
                let end = ways.peek().map_or(PARTS, |_| {
                    PARTS.min((so_far / all * f64::from(PARTS)) as u32)
                });
                let parts = std::mem::replace(&mut start, end)..end;
                let served = shifted(sides, rank, grid.displacement(hop.to, Node(0)));
                let piece = |peer, at| Piece {
                    peer: Rank(peer),
                    shard: shifted(sides, at, source.0),
                    parts: parts.clone(),
                };
                own.receives
                    .push(piece(shifted(sides, rank, hop.to.0), rank));
                own.sends.push(piece(served, served));
            }
        }
        own
    };
    layers.into_iter().map(step).collect()
}

fn members(set: u64) -> impl Iterator<Item = usize> {
    (0..(u64::BITS - set.leading_zeros()) as usize).filter(move |link| set >> link & 1 == 1)
}

fn weight(weights: &[f64], links: u64) -> f64 {
    members(links).map(|link| weights[link]).sum()
}

/// A weight for each link, in proportion to which each shard is divided among the links that can bring it.
fn balance(sets: impl Iterator<Item = u64>) -> [f64; 64] {
    let mut sets = Vec::from_iter(sets);
    sets.sort_unstable();
    let classes = Vec::from_iter(
        sets.chunk_by(|a, b| a == b)
            .map(|own| (own[0], own.len() as f64)),
    );
    let mut weights = [1.0; 64];
    for _ in 0..PASSES {
        let mut loads = [0.0; 64];
        for &(links, shards) in &classes {
            let all = weight(&weights, links);
            members(links).for_each(|link| loads[link] += shards * weights[link] / all);
        }
        let least = loads
            .into_iter()
            .filter(|&load| load > 0.0)
            .fold(f64::MAX, f64::min);
        for (weight, load) in weights.iter_mut().zip(loads).filter(|own| own.1 > 0.0) {
            *weight = (*weight * least / load).max(1e-100);
        }
    }
    weights
}
