//! Sumsets, for a subscript with several variables such as `a(i+j)`.
//!
//! A set is a list of disjoint progressions. Over one common step, a sum or a
//! union is plain interval arithmetic in each residue class. Where that would
//! take more than [`BUDGET`] progressions, the answer is the enclosing
//! progression, which is a superset.

use crate::progression::{Progression, Wide, gcd, lcm};

const BUDGET: Wide = 1 << 14;

/// Every sum of a member of `a` and a member of `b`.
pub(crate) fn sum(a: &[Progression], b: &[Progression]) -> Vec<Progression> {
    let (Some(around_a), Some(around_b)) = (hull(a), hull(b)) else {
        return Vec::new();
    };
    let step = gcd(spacing(around_a), spacing(around_b));
    let around = spanning(
        around_a.first + around_b.first,
        around_a.last() + around_b.last(),
        step,
    );
    let fills_gaps = |fine: Progression, coarse: Progression| {
        spacing(coarse) % fine.step == 0 && spacing(coarse) <= fine.step * fine.count
    };
    if let (&[a], &[b]) = (a, b)
        && (fills_gaps(a, b) || fills_gaps(b, a))
    {
        return vec![around];
    }
    let step = common_step(a.iter().chain(b));
    if classes(a, step).saturating_mul(classes(b, step)) > BUDGET {
        return vec![around];
    }
    let b = restep(b, step);
    let sums = restep(a, step).into_iter().flat_map(|x| {
        b.iter()
            .map(move |y| Progression::new(x.first + y.first, step, x.count + y.count - 1))
    });
    merge(sums.collect(), step, around)
}

/// The union of progressions that may overlap.
pub(crate) fn union(parts: &[Progression]) -> Vec<Progression> {
    let Some(around) = hull(parts) else {
        return Vec::new();
    };
    let step = common_step(parts.iter());
    if classes(parts, step) > BUDGET {
        return vec![around];
    }
    merge(restep(parts, step), step, around)
}

/// The step, or 0 for a single value, which fits any.
fn spacing(part: Progression) -> Wide {
    if part.count > 1 { part.step } else { 0 }
}

fn spanning(first: Wide, last: Wide, step: Wide) -> Progression {
    Progression::new(first, step, (last - first) / step.max(1) + 1)
}

/// The least progression that holds all the parts.
fn hull(parts: &[Progression]) -> Option<Progression> {
    let first = parts.iter().map(|part| part.first).min()?;
    let last = parts.iter().map(|part| part.last()).max()?;
    let step = parts.iter().fold(0, |step, &part| {
        gcd(gcd(step, spacing(part)), part.first - first)
    });
    Some(spanning(first, last, step))
}

fn common_step<'a>(parts: impl Iterator<Item = &'a Progression>) -> Wide {
    parts.map(|part| part.step).fold(1, lcm)
}

/// The number of progressions that [`restep`] makes.
fn classes(parts: &[Progression], step: Wide) -> Wide {
    parts
        .iter()
        .map(|part| part.count.min(step / part.step))
        .sum()
}

fn restep(parts: &[Progression], step: Wide) -> Vec<Progression> {
    let classes = |&part: &Progression| {
        let period = step / part.step;
        (0..period.min(part.count)).map(move |first| part.every(first, period))
    };
    parts.iter().flat_map(classes).collect()
}

/// Joins parts of one `step` that touch. They all lie in `around`.
fn merge(mut parts: Vec<Progression>, step: Wide, around: Progression) -> Vec<Progression> {
    parts.sort_by_key(|part| (part.first.rem_euclid(step), part.first));
    parts.dedup_by(|next, kept| {
        let touches = (next.first - kept.first) % step == 0 && next.first - kept.last() <= step;
        if touches {
            *kept = spanning(kept.first, kept.last().max(next.last()), step);
        }
        touches
    });
    if parts.iter().map(|part| part.count).sum::<Wide>() == around.count {
        return vec![around];
    }
    parts
}
