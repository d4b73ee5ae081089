//! The conditions under which a site runs, as far as they compare integers.

use super::widen::Space;
use crate::analysis::poly::Poly;
use crate::ir::{Compare, Is, Op, Value, arith, fir};

/// How many logical operators deep a condition is read.
const MOST_DEPTH: u32 = 8;

/// Holds whenever the site runs, and perhaps at other times.
pub(super) enum Guard {
    Less(Poly, Poly),
    NotGreater(Poly, Poly),
    All(Vec<Guard>),
    Any(Vec<Guard>),
}

impl Guard {
    pub(super) const ALWAYS: Self = Self::All(Vec::new());

    pub(super) fn of(site: Op) -> Self {
        let inner = site.outwards();
        let condition = |op: Op| {
            let branch = op.parent()?.cast::<fir::Branch>()?;
            let is_then = op.block().region() == branch.region();
            Self::read(branch.condition(), is_then, 0)
        };
        Self::All(inner.filter_map(condition).collect())
    }

    /// What follows if `condition` has the value `truth`.
    fn read(condition: Value, truth: bool, depth: u32) -> Option<Self> {
        let op = condition.def().filter(|_| depth < MOST_DEPTH)?;
        let operand = |value, truth| Self::read(value, truth, depth + 1);
        let is_bit = condition.ty().integer_bits() == Some(1);
        match op.view() {
            Is::FirConvert(op) => operand(op.value(), truth),
            Is::ArithXori(op) if is_bit => operand(op.lhs(), truth == (op.rhs().constant()? == 0)),
            Is::ArithAndi(_) | Is::ArithOri(_) if is_bit => {
                let op = op.to::<arith::Binary>();
                let sides =
                    [op.lhs(), op.rhs()].map(|side| operand(side, truth).unwrap_or(Self::ALWAYS));
                Some(match op.is(arith::Andi) == truth {
                    true => Self::All(sides.into()),
                    false => Self::Any(sides.into()),
                })
            }
            _ => Self::comparison(op.cast()?, truth),
        }
    }

    fn comparison(op: arith::Cmpi, truth: bool) -> Option<Self> {
        use Compare::*;
        let predicate = Compare::of(op)?;
        op.lhs().ty().integer_bits().filter(|&bits| bits > 1)?;
        let (left, right) = (op.lhs(), op.rhs());
        let less = |a, b| Self::Less(Poly::of(a), Poly::of(b));
        let not_greater = |a, b| Self::NotGreater(Poly::of(a), Poly::of(b));
        Some(match (predicate, truth) {
            (Lt, true) | (Ge, false) => less(left, right),
            (Gt, true) | (Le, false) => less(right, left),
            (Le, true) | (Gt, false) => not_greater(left, right),
            (Ge, true) | (Lt, false) => not_greater(right, left),
            (Eq, true) | (Ne, false) => {
                Self::All(vec![not_greater(left, right), not_greater(right, left)])
            }
            (Ne, true) | (Eq, false) => Self::Any(vec![less(left, right), less(right, left)]),
        })
    }

    /// False only if the guard fails in every iteration of `space`.
    pub(super) fn may_hold(&self, space: &Space) -> bool {
        let hulls = |a, b| space.hull(a).zip(space.hull(b));
        match self {
            Self::Less(a, b) => hulls(a, b).is_none_or(|(a, b)| a.lower < b.upper),
            Self::NotGreater(a, b) => hulls(a, b).is_none_or(|(a, b)| a.lower <= b.upper),
            Self::All(parts) => parts.iter().all(|part| part.may_hold(space)),
            Self::Any(parts) => parts.iter().any(|part| part.may_hold(space)),
        }
    }
}
