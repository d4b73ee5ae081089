//! The connections of a site over all iterations of the loops around it.
//!
//! Connections are taken only from single iterations, so each is really used. A run of iterations
//! is skipped only if its widened SCD has nothing new, so none is missed. The work follows the
//! number of iterations that add a connection, not the trip count.

use super::guard::Guard;
use super::widen::{Reference, Space};
use crate::analysis::outline::Counted;
use crate::ir::{Op, Result, Value};
use ccopt_mapping::{Interval, Scd};
use ccopt_network::{Pattern, Rank};
use std::collections::{BTreeMap, HashSet};

/// Gives the connections of SCDs that are carried out together.
pub(super) type Evaluate<'a> = &'a mut dyn FnMut(Vec<Scd>) -> Result<Pattern>;

pub(super) struct Union<'a> {
    references: &'a [Reference],
    evaluate: Evaluate<'a>,
    /// The loops that matter, outermost first.
    loops: Vec<Counted>,
    guard: Guard,
    /// The largest message that was seen on each connection.
    found: BTreeMap<(Rank, Rank), u64>,
    ranks: i64,
    /// The work that is left, in ranks and connections looked at.
    budget: i64,
}

impl<'a> Union<'a> {
    pub(super) fn new(
        site: Op,
        references: &'a [Reference],
        ranks: u32,
        evaluate: Evaluate<'a>,
    ) -> Self {
        let ranks = i64::from(ranks);
        Self {
            loops: loops(
                site,
                references.iter().flat_map(Reference::values).collect(),
            ),
            references,
            evaluate,
            guard: Guard::of(site),
            found: BTreeMap::new(),
            ranks,
            budget: 0,
        }
    }

    /// `None` if the connections depend on other run-time values, or take too long to find.
    pub(super) fn exact(&mut self) -> Result<Option<Pattern>> {
        let whole = self.with_loops(self.space(), 0);
        let is_decided = |reference: &Reference| reference.widen(&whole).1;
        if !self.references.iter().all(is_decided) {
            return Ok(None);
        }
        if !self.cover_all()? {
            // A guard such as `mod(k, 2) == 0` can leave no run of iterations to skip.
            let is_guarded = !matches!(&self.guard, Guard::All(parts) if parts.is_empty());
            self.guard = Guard::ALWAYS;
            if !(is_guarded && self.cover_all()?) {
                return Ok(None);
            }
        }
        let found = self.found.iter();
        Ok(Some(found.map(|(&(src, dst), &n)| (src, dst, n)).collect()))
    }

    /// Every connection that the site can use, and perhaps more.
    pub(super) fn superset(&mut self) -> Result<Pattern> {
        self.connections(self.space(), 0)
    }

    fn cover_all(&mut self) -> Result<bool> {
        self.budget = (16 * self.ranks * self.ranks + 256 * self.ranks).min(1 << 20);
        self.cover(self.space(), 0)
    }

    fn space(&self) -> Space {
        let variables = self.references.iter().map(Reference::variables);
        Space::new(variables.max().unwrap_or(0))
    }

    /// Adds all iterations of the loops from `level` inwards.
    fn with_loops(&self, mut space: Space, level: usize) -> Space {
        for inner in &self.loops[level..] {
            if let Some((first, trips)) = iterations(inner, &space) {
                space.bind(inner.index, first, inner.step, Interval::new(0, trips - 1));
            } else if let Some((a, b)) = space.hull(&inner.first).zip(space.hull(&inner.last)) {
                let (low, high) = if inner.step > 0 { (a, b) } else { (b, a) };
                space.bind(inner.index, 0, 1, Interval::new(low.lower, high.upper));
            }
        }
        space
    }

    fn connections(&mut self, space: Space, level: usize) -> Result<Pattern> {
        let space = self.with_loops(space, level);
        let scds = self.references.iter().map(|r| r.widen(&space).0).collect();
        let pattern = match self.guard.may_hold(&space) {
            true => (self.evaluate)(scds)?,
            false => Pattern::default(),
        };
        self.budget -= self.ranks + pattern.len() as i64;
        Ok(pattern)
    }

    /// Finds the connections of the loops from `level` inwards. Returns whether it could.
    fn cover(&mut self, outer: Space, level: usize) -> Result<bool> {
        let Some(counted) = self.loops.get(level) else {
            for c in self.connections(outer, level)?.connections() {
                let bytes = self.found.entry((c.src, c.dst)).or_default();
                *bytes = c.bytes.max(*bytes);
            }
            return Ok(true);
        };
        let (index, step) = (counted.index, counted.step);
        let Some((first, trips)) = iterations(counted, &outer) else {
            return Ok(false);
        };
        let part = |from: i64, count: i64| {
            let mut space = outer.clone();
            space.bind(index, first, step, Interval::new(from, from + (count - 1)));
            space
        };
        let bound = self.connections(outer.clone(), level)?;
        // New connections tend to come at even distances, such as the size of a block.
        let (mut next, mut last_new, mut stride) = (0, 0, Stride::Visit);
        while next < trips && !self.has_all(&bound) {
            if self.budget < 0 {
                return Ok(false);
            }
            stride = match stride {
                Stride::Visit => {
                    let before = self.found.len();
                    if !self.cover(part(next, 1), level + 1)? {
                        return Ok(false);
                    }
                    next += 1;
                    match self.found.len() > before {
                        true => Stride::expect(next - std::mem::replace(&mut last_new, next) - 1),
                        false => Stride::Grow(2),
                    }
                }
                Stride::Expect(count) | Stride::Grow(count) | Stride::Shrink(count) => {
                    let count = count.min(trips - next);
                    let run = self.connections(part(next, count), level + 1)?;
                    let skips = self.has_all(&run);
                    next += if skips { count } else { 0 };
                    match stride {
                        Stride::Expect(_) if skips => Stride::Visit,
                        Stride::Grow(_) if skips => Stride::Grow(count.saturating_mul(2)),
                        _ if count > 1 => Stride::Shrink(count.div_euclid(2) + count % 2),
                        _ => Stride::Visit,
                    }
                }
            };
        }
        Ok(true)
    }

    fn has_all(&self, pattern: &Pattern) -> bool {
        let mut connections = pattern.connections().iter();
        pattern.len() <= self.found.len()
            && connections.all(|c| self.found.contains_key(&(c.src, c.dst)))
    }
}

/// The next move along a loop: take one iteration, or try to skip so many.
#[derive(Clone, Copy)]
enum Stride {
    Visit,
    Expect(i64),
    Grow(i64),
    Shrink(i64),
}

impl Stride {
    fn expect(gap: i64) -> Self {
        if gap > 0 {
            Self::Expect(gap)
        } else {
            Self::Visit
        }
    }
}

/// The first index and the trip count, if `space` fixes them.
fn iterations(counted: &Counted, space: &Space) -> Option<(i64, i64)> {
    let number = |poly| space.hull(poly).filter(|i| i.len() == 1).map(|i| i.lower);
    let (first, last) = (number(&counted.first)?, number(&counted.last)?);
    let span = last.checked_sub(first)?.checked_add(counted.step)?;
    Some((first, span.checked_div(counted.step)?.max(0)))
}

/// The loops around `site` whose indices decide `values`, and whose bounds depend on nothing else.
fn loops(site: Op, mut values: HashSet<Value>) -> Vec<Counted> {
    let named = |counted: &Counted| [counted.first.values(), counted.last.values()].concat();
    let around: Vec<_> = site.ancestors().filter_map(Counted::of).collect();
    let mut bounded = Vec::<Counted>::new();
    for counted in around.into_iter().rev() {
        let is_index = |value: &Value| bounded.iter().any(|outer| outer.index == *value);
        if named(&counted).iter().all(is_index) {
            bounded.push(counted);
        }
    }
    for counted in bounded.iter().rev() {
        if values.contains(&counted.index) {
            values.extend(named(counted));
        }
    }
    bounded.retain(|counted| values.contains(&counted.index));
    bounded
}
