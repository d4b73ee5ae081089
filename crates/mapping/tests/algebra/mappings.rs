//! Grids, ownership, owned runs and storage.

use std::collections::HashSet;

use ccopt_mapping::{
    AlignSubscript, Distribution, Format, Halo, Interval, Mapping, Membership, Runs, default_grid,
};
use fastrand::Rng;

use crate::model::{Model, cases, points, stride};

#[test]
fn grids_are_square() {
    assert_eq!(default_grid(64, 2), [8, 8]);
    assert_eq!(default_grid(12, 2), [4, 3]);
    assert_eq!(default_grid(7, 2), [7, 1]);
    assert_eq!(default_grid(72, 3), [6, 4, 3]);
    assert_eq!(default_grid(16, 3), [4, 2, 2]);
    assert_eq!(default_grid(1, 3), [1, 1, 1]);
    assert_eq!(default_grid(5, 1), [5]);
}

#[test]
fn owners_and_storage_agree_with_enumeration() {
    for seed in 0..cases(1500) {
        let rng = &mut Rng::with_seed(seed);
        let (ranks, rank) = (rng.u32(1..13), rng.usize(0..4));
        let model = Model::random(rng, ranks, rank);
        let mapping = &model.mapping;
        let layouts: Vec<_> = (0..ranks)
            .map(|r| mapping.layout(r, &[Halo::default(); 3]))
            .collect();
        let mut places = HashSet::new();
        for point in points(&model.bounds) {
            let owners = model.owners(&point);
            assert_eq!(mapping.owners(&point), owners, "seed {seed}");
            assert_eq!(mapping.copies() as usize, owners.len(), "seed {seed}");
            for r in 0..ranks {
                assert_eq!(mapping.owns(r, &point), owners.contains(&r), "seed {seed}");
                let by_parts = mapping.membership(r) != Membership::Outside
                    && (0..rank).all(|d| mapping.owns_index(r, d, point[d]));
                assert_eq!(by_parts, owners.contains(&r), "seed {seed}");
            }
            for &r in &owners {
                assert_eq!(
                    mapping.membership(r) == Membership::First,
                    r == owners[0],
                    "seed {seed}"
                );
                let layout = &layouts[r as usize];
                let slots: Vec<_> = layout
                    .iter()
                    .zip(&point)
                    .map(|(l, &i)| l.slots.slot(i))
                    .collect();
                assert!(
                    layout.iter().zip(&slots).all(|(l, &s)| l.held.contains(s)),
                    "seed {seed}"
                );
                assert!(
                    places.insert((r, slots)),
                    "seed {seed}: two elements share a slot"
                );
            }
        }
    }
}

fn expand(runs: Runs, range: Interval) -> Vec<i64> {
    let run = |q: i64| {
        let start = runs.base + q * runs.pitch;
        let from = range.lower.max(-(-start).div_euclid(runs.divisor));
        let to = range
            .upper
            .min((start + runs.width - 1).div_euclid(runs.divisor));
        (from..=to).step_by(runs.step as usize)
    };
    (0..runs.runs).flat_map(run).collect()
}

#[test]
fn owned_runs_agree_with_enumeration() {
    for seed in 0..cases(4000) {
        let rng = &mut Rng::with_seed(seed);
        let ranks = rng.u32(1..9);
        let mapping = Model::random(rng, ranks, 1).mapping;
        let range = Interval::new(rng.i64(-40..10), rng.i64(-10..60));
        let (stride, offset) = (stride(rng) * i64::from(rng.u8(..9) > 0), rng.i64(-5..30));
        for rank in 0..ranks {
            let runs = mapping.owned_runs(rank, 0, range, stride, offset);
            let mut found = expand(runs, range);
            if runs.pitch != 0 {
                found.retain(|v| mapping.bounds(0).contains(stride * v + offset));
            } else if runs.width > 0 {
                assert!(range.contains(runs.base) && range.contains(runs.base + runs.width - 1));
            }
            let owned = |v: &i64| mapping.owns_index(rank, 0, stride * v + offset);
            let expected: Vec<_> = (range.lower..=range.upper).filter(owned).collect();
            assert_eq!(found, expected, "seed {seed}");
        }
    }
}

fn line(upper: i64, format: Format, processors: i64) -> Distribution {
    Distribution {
        bounds: Interval::new(1, upper),
        format,
        processors,
    }
}

#[test]
fn a_rank_without_indices_has_the_halo_around_its_cells() {
    let template = Mapping::distribute(&[line(20, Format::Block, 4)], 4).unwrap();
    let identity = AlignSubscript::Affine {
        dimension: 0,
        stride: 1,
        offset: 0,
    };
    let array = Mapping::align(&template, &[Interval::new(1, 10)], &[identity]).unwrap();
    let held = |rank| array.layout(rank, &[Halo { below: 1, above: 2 }])[0].held;
    assert_eq!(
        [held(0), held(1), held(2)],
        [(0, 7), (5, 12), (10, 12)].map(|(l, u)| Interval::new(l, u))
    );
    assert!(held(3).is_empty());
}

#[test]
fn errors_name_the_values() {
    let refusal = |d| Mapping::distribute(&[d], 4).unwrap_err().to_string();
    assert_eq!(
        refusal(line(100, Format::BlockOf(24), 4)),
        "BLOCK(24) on 4 processors is too small for the 100 elements of dimension 1"
    );
    assert_eq!(
        refusal(line(9, Format::Cyclic(0), 4)),
        "the block size of dimension 1 must be at least 1, but is 0"
    );
    assert_eq!(
        refusal(line(9, Format::Block, 0)),
        "dimension 1 needs at least 1 processor, but has 0"
    );
    assert_eq!(
        refusal(line(9, Format::Block, 8)),
        "the arrangement has 8 processors, but there are only 4 ranks"
    );
    assert!(refusal(line(i64::MAX, Format::Block, 4)).contains("past the limit"));

    let template = Mapping::distribute(&[line(10, Format::Block, 4)], 4).unwrap();
    let refusal = |s: &[_]| {
        Mapping::align(&template, &[Interval::new(1, 10)], s)
            .unwrap_err()
            .to_string()
    };
    let affine = |dimension, stride, offset| AlignSubscript::Affine {
        dimension,
        stride,
        offset,
    };
    // Elements that lie past their target go with its nearest end.
    let past = Mapping::align(&template, &[Interval::new(-2, 10)], &[affine(0, 2, 1)]).unwrap();
    let owners: Vec<_> = (-2..=10)
        .map(|index| past.first_owner(&[index]).unwrap())
        .collect();
    assert_eq!(owners, [0, 0, 0, 0, 1, 2, 2, 3, 3, 3, 3, 3, 3]);
    let held = |rank| past.layout(rank, &[Default::default()])[0].held;
    assert_eq!(
        [held(0), held(3)],
        [Interval::new(-2, 1), Interval::new(5, 10)]
    );
    assert_eq!(
        refusal(&[affine(0, 0, 1)]),
        "the alignment has stride 0 in dimension 1 of its target"
    );
    assert_eq!(
        refusal(&[affine(1, 1, 0)]),
        "the alignment names dimension 2 of an array of rank 1"
    );
    assert_eq!(
        refusal(&[]),
        "the alignment has 0 subscripts, but its target has rank 1"
    );
}

#[test]
fn alignments_compose() {
    let template = Mapping::distribute(&[line(100, Format::Cyclic(3), 4)], 4).unwrap();
    let align = |target, upper, stride, offset| {
        let subscript = AlignSubscript::Affine {
            dimension: 0,
            stride,
            offset,
        };
        Mapping::align(target, &[Interval::new(1, upper)], &[subscript]).unwrap()
    };
    let middle = align(&template, 40, 2, 5);
    assert_eq!(align(&middle, 10, -3, 35), align(&template, 10, -6, 75));
}
