//! Patterns of equal sizes, for the scheduler's tests and its benchmark.

use std::collections::HashSet;

use ccopt_network::{Pattern, Rank};

pub fn pairs(pairs: impl IntoIterator<Item = (u32, u32)>) -> Pattern {
    // No bytes, so that a pair that stands twice is no heavier than the others.
    let connection = |(src, dst)| (Rank(src), Rank(dst), 0);
    pairs.into_iter().map(connection).collect()
}

fn from_each<I>(ranks: u32, partners: impl Fn(u32) -> I) -> Pattern
where
    I: IntoIterator<Item = u32>,
{
    pairs((0..ranks).flat_map(|src| partners(src).into_iter().map(move |dst| (src, dst))))
}

pub fn shift(ranks: u32, by: u32) -> Pattern {
    from_each(ranks, |rank| [(rank + by) % ranks])
}

pub fn ring(ranks: u32) -> Pattern {
    shift(ranks, 1).union(&shift(ranks, ranks - 1))
}

/// On a periodic grid, the neighbours that differ by one in at most `reach` coordinates.
pub fn stencil(sides: &[u32], reach: u32) -> Pattern {
    from_each(sides.iter().product(), |rank| {
        let (mut near, mut stride) = (vec![(rank, 0)], 1);
        for side in sides {
            let at = rank / stride % side;
            for (other, moved) in near.clone().into_iter().filter(|n| n.1 < reach) {
                let step = |by| (other - at * stride + (at + by) % side * stride, moved + 1);
                near.extend([step(1), step(side - 1)]);
            }
            stride *= side;
        }
        near.into_iter().map(|(other, _)| other)
    })
}

pub fn hypercube(dimensions: u32) -> Pattern {
    from_each(1 << dimensions, |rank| {
        (0..dimensions).map(move |bit| rank ^ (1 << bit))
    })
}

pub fn shuffle_exchange(bits: u32) -> Pattern {
    let ranks = 1 << bits;
    from_each(ranks, |rank| {
        [2 * rank % ranks + 2 * rank / ranks, rank ^ 1]
    })
}

/// Every stage of a binomial broadcast from rank 0.
pub fn tree(ranks: u32) -> Pattern {
    pairs((1..ranks).map(|rank| (rank & (rank - 1), rank)))
}

pub fn all_to_all(ranks: u32) -> Pattern {
    from_each(ranks, |_| 0..ranks)
}

/// `connections` distinct pairs, drawn evenly.
pub fn random(ranks: u32, connections: usize, seed: u64) -> Pattern {
    let (mut rng, mut drawn) = (fastrand::Rng::with_seed(seed), HashSet::new());
    while drawn.len() < connections {
        let (src, dst) = (rng.u32(..ranks), rng.u32(..ranks));
        drawn.extend((src != dst).then_some((src, dst)));
    }
    pairs(drawn)
}
