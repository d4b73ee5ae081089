//! Symbolic range analysis: bounds an expression by replacing variables with their own bounds.

use super::poly::{Atom, Function, Poly};
use super::section::Range;
use crate::ir::Op;

/// The ranges of some variables. A range may use the variables that were added before it.
#[derive(Clone)]
pub(crate) struct Bounds {
    /// Values that this op defines are unknown.
    scope: Op,
    ranges: Vec<(usize, Range)>,
}

impl Bounds {
    pub(crate) fn new(scope: Op) -> Self {
        let ranges = Vec::new();
        Self { scope, ranges }
    }

    pub(crate) fn add(&mut self, variable: usize, range: Range) {
        self.ranges.push((variable, range));
    }

    /// A fixed expression that is never more than `poly`.
    pub(crate) fn lower(&self, poly: &Poly) -> Option<Poly> {
        let mut poly = poly.clone();
        for (variable, range) in self.ranges.iter().rev() {
            poly = least(&poly, &Atom::Variable(*variable), range)?;
        }
        (poly.variables().is_empty() && poly.is_invariant_in(self.scope)).then_some(poly)
    }

    /// A fixed expression that is never less than `poly`.
    pub(crate) fn upper(&self, poly: &Poly) -> Option<Poly> {
        self.lower(&-poly).map(|bound| -bound)
    }

    pub(crate) fn range(&self, poly: &Poly) -> Option<Range> {
        Some(Range::new(self.lower(poly)?, self.upper(poly)?))
    }

    /// Whether `poly` is never negative, given that no variable's range is empty.
    pub(crate) fn is_never_negative(&self, poly: &Poly) -> bool {
        if let Some(value) = poly.constant() {
            return value >= 0;
        }
        let spans = self
            .ranges
            .iter()
            .map(|(_, range)| &range.upper - &range.lower);
        // A fact can only help if it has something in common with the claim.
        let leaves = poly.leaves();
        let related =
            spans.filter(|span| span.atoms().len() <= 2 || !span.leaves().is_disjoint(&leaves));
        let mut rests = std::iter::once(0.into())
            .chain(related)
            .map(|fact| poly - fact);
        rests.any(|rest| {
            let mut budget = MOST_CASES;
            by_cases(&self.lower(&rest).unwrap_or(rest), &mut budget)
        })
    }
}

/// The cases that one proof may try.
const MOST_CASES: usize = 12;

/// Whether a fixed expression is never negative, by trying each side of its MAX and MIN.
fn by_cases(poly: &Poly, budget: &mut usize) -> bool {
    if let Some(value) = poly.constant() {
        return value >= 0;
    }
    if *budget == 0 {
        return false;
    }
    *budget -= 1;
    poly.atoms().iter().any(|atom| {
        let (Atom::Apply(function, left, right), Some((c, rest))) = (atom, poly.split(atom)) else {
            return false;
        };
        let mut holds = |side: &Poly| by_cases(&(&c * side + &rest), budget);
        match (function, c.constant().map(|c| c > 0)) {
            (Function::Max, Some(true)) | (Function::Min, Some(false)) => {
                holds(right) || holds(left)
            }
            (Function::Max | Function::Min, _) => holds(right) && holds(left),
            (Function::Modulo, Some(true)) if right.constant() > Some(0) => holds(&0.into()),
            _ => false,
        }
    })
}

/// An expression without `x` that is at most `poly` while `x` is in its range.
fn least(poly: &Poly, x: &Atom, range: &Range) -> Option<Poly> {
    if !poly.uses(x) {
        return Some(poly.clone());
    }
    let call = poly
        .atoms()
        .into_iter()
        .find(|a| a != x && Poly::from(a.clone()).uses(x));
    let factor = call.as_ref().unwrap_or(x);
    let (coefficient, rest) = poly.split(factor).filter(|(c, _)| !c.uses(x))?;
    // Taking both ends at every level of nested calls would take exponential time.
    let end = |is_low| end(factor, is_low, x, range);
    let term = match coefficient.constant() {
        Some(c) => end(c >= 0)? * c,
        None => (&coefficient * end(true)?).minimum(&coefficient * end(false)?),
    };
    Some(term + least(&rest, x, range)?)
}

/// The low or the high end of `x`, or of a call that uses it.
fn end(factor: &Atom, is_low: bool, x: &Atom, range: &Range) -> Option<Poly> {
    use Function::*;
    let Atom::Apply(function, left, right) = factor else {
        return Some(if is_low { &range.lower } else { &range.upper }.clone());
    };
    let bound = |poly: &Poly, is_low| match is_low {
        true => least(poly, x, range),
        false => least(&-poly, x, range).map(|bound| -bound),
    };
    let signed = |most: Poly| if is_low { -most } else { most };
    Some(match function {
        Max | Min => bound(left, is_low)?.apply(*function, bound(right, is_low)?),
        Divide | FloorDivide if right.constant() > Some(0) => {
            bound(left, is_low)?.apply(*function, right.clone())
        }
        Sum | Product => return None,
        _ if right.uses(x) => return None,
        // Whatever the divisor is, the quotient is no larger than the dividend.
        Divide => signed(bound(left, false)?.maximum(-bound(left, true)?)),
        FloorDivide => return None,
        Modulo if is_low => (right + 1).minimum(0),
        Modulo => (right - 1).maximum(0),
        Remainder if is_low && bound(left, true).and_then(|l| l.constant()) >= Some(0) => 0.into(),
        Remainder => signed(right.maximum(-right) - 1),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_that_share_their_arguments_are_not_walked_as_trees() {
        let (x, y) = (Poly::variable(0), Poly::variable(1));
        let shared = (1..=60).fold(y.clone(), |inner, level| {
            inner.minimum(&y * level).maximum(-inner)
        });
        assert_eq!(shared.variables(), [1]);
        let found = least(&(&shared + x), &Atom::Variable(0), &Range::new(3, 9));
        assert!(found == Some(shared + 3));
    }

    #[test]
    fn deep_nests_of_max_and_min_are_bounded() {
        // It rises with its start, so it is least where that is.
        let nest = |start: Poly| {
            (1..=40).fold(start, |inner, level| match level % 2 {
                0 => inner.maximum(Poly::variable(level)),
                _ => inner.minimum(Poly::variable(level)),
            })
        };
        let range = Range::new(3, 9);
        let found = least(&nest(Poly::variable(0)), &Atom::Variable(0), &range);
        assert!(found == Some(nest(3.into())));
    }
}
