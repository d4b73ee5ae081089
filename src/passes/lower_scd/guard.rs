//! The conditions under which a site runs, as far as they compare integers.

use super::widen::Space;
use crate::analysis::outline::is_branch;
use crate::analysis::poly::Poly;
use crate::ir::{Compare, Op, Value};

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
        let inner = [site].into_iter().chain(site.ancestors());
        let condition = |op: Op| {
            let branch = op.parent().filter(|&parent| is_branch(parent))?;
            let is_then = op.block().region() == branch.regions()[0];
            Self::read(branch.operand(0), is_then, 0)
        };
        Self::All(inner.filter_map(condition).collect())
    }

    /// What follows if `condition` has the value `truth`.
    fn read(condition: Value, truth: bool, depth: u32) -> Option<Self> {
        let op = condition.def().filter(|_| depth < MOST_DEPTH)?;
        let operand = |at, truth| Self::read(op.operand(at), truth, depth + 1);
        let is_bit = condition.ty().integer_bits() == Some(1);
        match op.name() {
            "fir.convert" => operand(0, truth),
            "arith.xori" if is_bit => operand(0, truth == (op.operand(1).constant()? == 0)),
            "arith.andi" | "arith.ori" if is_bit => {
                let sides = [0, 1].map(|at| operand(at, truth).unwrap_or(Self::ALWAYS));
                Some(match op.is("arith.andi") == truth {
                    true => Self::All(sides.into()),
                    false => Self::Any(sides.into()),
                })
            }
            _ => Self::comparison(op, truth),
        }
    }

    fn comparison(op: Op, truth: bool) -> Option<Self> {
        use Compare::*;
        let predicate = Compare::of(op)?;
        op.operand(0).ty().integer_bits().filter(|&bits| bits > 1)?;
        let side = |at| Poly::of(op.operand(at));
        let less = |a, b| Self::Less(side(a), side(b));
        let not_greater = |a, b| Self::NotGreater(side(a), side(b));
        Some(match (predicate, truth) {
            (Lt, true) | (Ge, false) => less(0, 1),
            (Gt, true) | (Le, false) => less(1, 0),
            (Le, true) | (Gt, false) => not_greater(0, 1),
            (Ge, true) | (Lt, false) => not_greater(1, 0),
            (Eq, true) | (Ne, false) => Self::All(vec![not_greater(0, 1), not_greater(1, 0)]),
            (Ne, true) | (Eq, false) => Self::Any(vec![less(0, 1), less(1, 0)]),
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
