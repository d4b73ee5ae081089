//! Intervals, arithmetic progressions and the number theory under them.
//!
//! Indices fit 64 bits. Products of two of them do not, so the algebra computes
//! in [`Wide`].

use std::fmt;

pub(crate) type Wide = i128;

/// The integers from `lower` to `upper`, both included. It may be empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Interval {
    pub lower: i64,
    pub upper: i64,
}

impl Interval {
    pub const EMPTY: Self = Self::new(0, -1);

    pub const fn new(lower: i64, upper: i64) -> Self {
        Self { lower, upper }
    }

    pub fn is_empty(self) -> bool {
        self.upper < self.lower
    }

    pub fn len(self) -> u64 {
        u64::try_from(Progression::from(self).count).unwrap_or(u64::MAX)
    }

    pub fn contains(self, value: i64) -> bool {
        self.lower <= value && value <= self.upper
    }

    /// The least interval that holds both.
    pub fn hull(self, other: Self) -> Self {
        match (self.is_empty(), other.is_empty()) {
            (_, true) => self,
            (true, _) => other,
            _ => Self::new(self.lower.min(other.lower), self.upper.max(other.upper)),
        }
    }

    /// The interval with these ends, in either order.
    pub(crate) fn between(a: Wide, b: Wide) -> Self {
        Self::new(narrow(a.min(b)), narrow(a.max(b)))
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.lower, self.upper)
    }
}

pub(crate) fn narrow(value: Wide) -> i64 {
    value.clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

/// `first`, `first + step`, and so on, `count` times. `step` is positive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Progression {
    pub first: Wide,
    pub step: Wide,
    pub count: Wide,
}

impl From<Interval> for Progression {
    fn from(interval: Interval) -> Self {
        Self::dense(interval.lower.into(), interval.upper.into())
    }
}

impl Progression {
    /// The values `first + step * t` for `t` below `count`, with a step of any sign.
    pub fn new(first: Wide, step: Wide, count: Wide) -> Self {
        if count <= 1 || step == 0 {
            let count = count.clamp(0, 1);
            return Self {
                first,
                step: 1,
                count,
            };
        }
        Self {
            first: first.min(first + step * (count - 1)),
            step: step.abs(),
            count,
        }
    }

    pub fn dense(first: Wide, last: Wide) -> Self {
        Self::new(first, 1, last - first + 1)
    }

    pub fn at(self, position: Wide) -> Wide {
        self.first + self.step * position
    }

    pub fn last(self) -> Wide {
        self.at(self.count - 1)
    }

    pub fn is_empty(self) -> bool {
        self.count == 0
    }

    pub fn positions(self) -> Self {
        Self::new(0, 1, self.count)
    }

    /// The members at `positions`.
    pub fn select(self, positions: Self) -> Self {
        positions.map(self.step, self.first)
    }

    /// `slope * v + offset` for each member `v`.
    pub fn map(self, slope: Wide, offset: Wide) -> Self {
        Self::new(slope * self.first + offset, slope * self.step, self.count)
    }

    /// The members `v` with `slope * v + offset` from `low` to `high`.
    pub fn clip(self, slope: Wide, offset: Wide, low: Wide, high: Wide) -> Self {
        let (start, slope) = (slope * self.first + offset, slope * self.step);
        let (from, to) = match slope.signum() {
            1 => (
                div_ceil(low - start, slope),
                (high - start).div_euclid(slope),
            ),
            -1 => (
                div_ceil(start - high, -slope),
                (start - low).div_euclid(-slope),
            ),
            _ if (low..=high).contains(&start) => return self,
            _ => (0, -1),
        };
        self.select(Self::dense(from.max(0), to.min(self.count - 1)))
    }

    /// The members `v` with `slope * v + offset` in `target`.
    pub fn preimage(self, slope: Wide, offset: Wide, target: Self) -> Self {
        let near = self.clip(slope, offset, target.first, target.last());
        let (start, slope) = (slope * near.first + offset, slope * near.step);
        let Some(first) = first_hit(slope, start - target.first, target.step, 1) else {
            return Self::dense(0, -1);
        };
        near.every(first, target.step / gcd(slope, target.step))
    }

    /// Every `period`-th member, from position `first`.
    pub fn every(self, first: Wide, period: Wide) -> Self {
        self.select(Self::new(
            first,
            period,
            div_ceil(self.count - first, period),
        ))
    }

    /// The members that are not in `other`, as disjoint progressions.
    pub fn without(self, other: Self) -> Vec<Self> {
        let common = self.preimage(1, 0, other);
        if common.is_empty() {
            return vec![self];
        }
        let between = |low, high| self.clip(1, 0, low, high);
        let mut rest = vec![between(self.first, common.first - 1)];
        let period = common.step / self.step;
        if period < common.count {
            let middle = between(common.first, common.last());
            rest.extend((1..period).map(|first| middle.every(first, period)));
        } else {
            rest.extend((1..common.count).map(|t| between(common.at(t - 1) + 1, common.at(t) - 1)));
        }
        rest.push(between(common.last() + 1, self.last()));
        rest.retain(|part| !part.is_empty());
        rest
    }
}

/// `run`, repeated `repeats` times at intervals of `pitch`. Never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Nest {
    pub run: Progression,
    pub repeats: Wide,
    pub pitch: Wide,
}

impl From<Progression> for Nest {
    fn from(run: Progression) -> Self {
        Self {
            run,
            repeats: 1,
            pitch: 0,
        }
    }
}

impl Nest {
    pub fn count(self) -> Wide {
        self.run.count * self.repeats
    }

    /// The values at which any affine function of the members is extreme.
    pub fn corners(self) -> [Wide; 4] {
        let (first, last) = (self.run.first, self.run.last());
        let shift = self.pitch * (self.repeats - 1);
        [first, last, first + shift, last + shift]
    }

    /// The same members as the fewest progressions, along the run or across it.
    pub fn progressions(self) -> impl Iterator<Item = Progression> {
        let Self {
            run,
            repeats,
            pitch,
        } = self;
        (0..repeats.min(run.count)).map(move |t| {
            if repeats <= run.count {
                run.map(1, pitch * t)
            } else {
                Progression::new(run.at(t), pitch, repeats)
            }
        })
    }
}

/// The quotient rounded up, for a positive divisor.
pub(crate) fn div_ceil(dividend: Wide, divisor: Wide) -> Wide {
    -(-dividend).div_euclid(divisor)
}

pub(crate) fn gcd(a: Wide, b: Wide) -> Wide {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

/// Saturates, since a period beyond every extent is as good as none.
pub(crate) fn lcm(a: Wide, b: Wide) -> Wide {
    (a / gcd(a, b)).saturating_mul(b)
}

/// The least `t >= 0` with `(slope * t + start) mod modulus < width`.
pub(crate) fn first_hit(slope: Wide, start: Wide, modulus: Wide, width: Wide) -> Option<Wide> {
    let start = start.rem_euclid(modulus);
    if start < width {
        return Some(0);
    }
    let slope = slope.rem_euclid(modulus);
    if slope == 0 {
        return None;
    }
    // Mirroring keeps the slope under half the modulus, so the depth is logarithmic.
    if 2 * slope > modulus {
        return first_hit(-slope, width - 1 - start, modulus, width);
    }
    // Lap y hits if a multiple of `slope` lies within `width` of `low + y * modulus`.
    // Finding y is the same question about smaller numbers, as in Euclid's algorithm.
    let low = modulus - start;
    let laps = first_hit(-modulus, -low, slope, width)?;
    Some(div_ceil(low + laps * modulus, slope))
}
