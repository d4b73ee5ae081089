//! Random mappings, each with a model that finds owners straight from the HPF definitions.

use ccopt_mapping::{AlignSubscript, Distribution, Format, Interval, Mapping, Rank, Subscript};
use fastrand::Rng;

/// The number of random cases: `quick`, or `CCOPT_CASES` for a long run.
pub fn cases(quick: u64) -> u64 {
    std::env::var("CCOPT_CASES").map_or(quick, |cases| cases.parse().unwrap())
}

#[derive(Clone, Debug)]
pub struct Model {
    pub mapping: Mapping,
    pub bounds: Vec<Interval>,
    ranks: Rank,
    template: Vec<Distribution>,
    alignment: Vec<AlignSubscript>,
}

pub fn points(bounds: &[Interval]) -> Vec<Vec<i64>> {
    bounds.iter().fold(vec![Vec::new()], |points, b| {
        let extend = |i| {
            points
                .iter()
                .map(move |point: &Vec<i64>| [point, &[i][..]].concat())
        };
        (b.lower..=b.upper).flat_map(extend).collect()
    })
}

pub fn stride(rng: &mut Rng) -> i64 {
    [1, 1, 1, 1, -1, -1, 2, -2, 3, 5, -7][rng.usize(..11)]
}

pub fn linear(subscript: &Subscript, point: &[i64]) -> i64 {
    let terms = subscript.coefficients.iter().zip(point);
    subscript.constant + terms.map(|(c, v)| c * v).sum::<i64>()
}

pub fn evaluate(subscript: &Subscript, point: &[i64]) -> i64 {
    let x = linear(subscript, point);
    subscript
        .wrap
        .map_or(x, |w| w.base + w.scale * x.rem_euclid(w.modulus))
}

impl Model {
    pub fn random(rng: &mut Rng, ranks: Rank, rank: usize) -> Self {
        let longest = [1, 90, 14, 6][rank];
        let mut interval = |_| {
            let lower = rng.i64(-3..4);
            Interval::new(
                lower,
                lower + rng.i64(0..longest) - i64::from(rng.u8(..50) == 0),
            )
        };
        let bounds: Vec<_> = (0..rank).map(&mut interval).collect();
        let mut alignment = Vec::new();
        for dimension in 0..rank {
            if rng.u8(..8) > 0 {
                alignment.push(AlignSubscript::Affine {
                    dimension,
                    stride: stride(rng),
                    offset: rng.i64(-4..5),
                });
            }
        }
        if rng.u8(..5) == 0 {
            alignment.push(AlignSubscript::Replicated);
        }
        if rng.u8(..6) == 0 {
            alignment.push(AlignSubscript::Constant(rng.i64(0..9)));
        }
        rng.shuffle(&mut alignment);

        let mut spare = i64::from(ranks);
        let mut distribute = |subscript: &AlignSubscript| {
            let (a, b) = match *subscript {
                AlignSubscript::Affine {
                    dimension,
                    stride,
                    offset,
                } => (
                    stride * bounds[dimension].lower + offset,
                    stride * bounds[dimension].upper + offset,
                ),
                _ => (0, 8),
            };
            let bounds = Interval::new(a.min(b) - rng.i64(0..4), a.max(b) + rng.i64(0..4));
            let processors = rng.i64(1..=spare).max(2.min(spare));
            let format = match rng.u8(..9) {
                0 => Format::Collapsed,
                1..=3 => Format::Block,
                4 => Format::BlockOf(bounds.len() as i64 / processors + rng.i64(1..5)),
                5 | 6 => Format::Cyclic(1),
                _ => Format::Cyclic(rng.i64(2..13)),
            };
            if format != Format::Collapsed {
                spare /= processors;
            }
            Distribution {
                bounds,
                format,
                processors,
            }
        };
        let template: Vec<_> = alignment.iter().map(&mut distribute).collect();
        let target = Mapping::distribute(&template, ranks).unwrap();
        let mapping = Mapping::align(&target, &bounds, &alignment).unwrap();
        Self {
            mapping,
            bounds,
            ranks,
            template,
            alignment,
        }
    }

    /// For each grid axis: its subscript, its template dimension, and the coordinate of `rank`.
    fn axes(&self, mut rank: Rank) -> (Vec<(AlignSubscript, Distribution, i64)>, bool) {
        let mut axes = Vec::new();
        for (&subscript, &d) in self.alignment.iter().zip(&self.template) {
            if d.format != Format::Collapsed {
                axes.push((subscript, d, i64::from(rank) % d.processors));
                rank /= d.processors as Rank;
            }
        }
        let in_grid = rank == 0 || axes.is_empty();
        (axes, in_grid)
    }

    fn holder(d: Distribution, index: i64) -> i64 {
        let cell = index - d.bounds.lower;
        match d.format {
            Format::Block => cell / ((d.bounds.len() as i64 + d.processors - 1) / d.processors),
            Format::BlockOf(k) => cell / k,
            Format::Cyclic(k) => cell / k % d.processors,
            Format::Collapsed => unreachable!(),
        }
    }

    /// Whether `rank` owns the indices. Those of collapsed dimensions are ignored.
    pub fn is_home(&self, rank: Rank, indices: &[i64]) -> bool {
        let (axes, in_grid) = self.axes(rank);
        in_grid
            && axes
                .iter()
                .all(|&(subscript, d, coordinate)| match subscript {
                    AlignSubscript::Replicated => true,
                    AlignSubscript::Constant(index) => Self::holder(d, index) == coordinate,
                    AlignSubscript::Affine {
                        dimension,
                        stride,
                        offset,
                    } => {
                        self.bounds[dimension].contains(indices[dimension])
                            && Self::holder(d, stride * indices[dimension] + offset) == coordinate
                    }
                })
    }

    pub fn homes(&self, indices: &[i64]) -> Vec<Rank> {
        (0..self.ranks)
            .filter(|&rank| self.is_home(rank, indices))
            .collect()
    }

    pub fn owners(&self, indices: &[i64]) -> Vec<Rank> {
        let inside = self.bounds.iter().zip(indices).all(|(b, &i)| b.contains(i));
        if inside {
            self.homes(indices)
        } else {
            Vec::new()
        }
    }

    /// The coordinates of `rank` on the replicated axes.
    pub fn replica(&self, rank: Rank) -> Vec<i64> {
        let axes = self.axes(rank).0;
        if axes.is_empty() {
            return vec![rank.into()];
        }
        let replicated = axes
            .iter()
            .filter(|axis| axis.0 == AlignSubscript::Replicated);
        replicated.map(|axis| axis.2).collect()
    }
}
