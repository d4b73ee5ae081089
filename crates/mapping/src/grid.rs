//! The processor grid of a DISTRIBUTE without ONTO.

use crate::Rank;

/// The squarest grid of `axes` axes over all `ranks`, larger extents first.
pub fn default_grid(ranks: Rank, axes: usize) -> Vec<Rank> {
    factorise(ranks, axes, ranks).unwrap_or_default()
}

/// The lexicographically least falling factorisation with no factor over `most`.
fn factorise(product: Rank, factors: usize, most: Rank) -> Option<Vec<Rank>> {
    match factors {
        0 => None,
        1 => (product <= most).then(|| vec![product]),
        _ => (1..=most.min(product))
            .filter(|&first| product.is_multiple_of(first))
            .find_map(|first| {
                let mut grid = factorise(product / first, factors - 1, first)?;
                grid.insert(0, first);
                Some(grid)
            }),
    }
}
