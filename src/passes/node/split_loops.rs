//! `--split-loops`: gives the ends of an innermost loop loops of their own, so that the rest needs
//! no test of its index.

use super::is_loop;
use crate::analysis::mapping::WIDEST_HALO;
use crate::analysis::poly::{Atom, Function, Poly};
use crate::analysis::section::Range;
use crate::ir::{Builder, Compare, Op, Value, arith, hpf};
use crate::remark::optimised;
use std::cell::Cell;

/// A larger body gains little beside the time to compile it three times.
const MOST_OPS: usize = 4000;
/// Nor does a shorter loop.
const FEWEST_TRIPS: i64 = 16;

pub(in crate::passes) fn run(function: Op) -> bool {
    let is_innermost = |op: &Op| is_loop(*op) && !op.walk()[1..].iter().copied().any(is_loop);
    let regions = function.all::<hpf::Parallel>();
    let loops: Vec<_> = regions
        .flat_map(|region| region.walk())
        .filter(is_innermost)
        .collect();
    loops.into_iter().filter_map(split).count() > 0
}

/// The iterations of a loop that are left when so many are taken off each end.
struct Interior {
    each: Op,
    index: Atom,
    whole: Range,
    margins: [Cell<i64>; 2],
}

impl Interior {
    /// Whether `fact` is never negative, if need be after a few more iterations are taken off.
    fn assume(&self, fact: &Poly) -> bool {
        let margin = || {
            let (stride, rest) = fact.linear_in(&self.index)?;
            rest.is_invariant_in(self.each).then_some(())?;
            let (side, end) = match stride.constant()? {
                1 => (0, &self.whole.lower),
                -1 => (1, &self.whole.upper),
                _ => return None,
            };
            let lack = (stride * end + rest).constant()?.checked_neg()?;
            (lack <= WIDEST_HALO).then(|| self.margins[side].update(|margin| margin.max(lack)))
        };
        margin().is_some()
    }

    fn simplify(&self, poly: &Poly) -> Poly {
        poly.rewrite(&|atom| {
            let Atom::Apply(function, left, right) = atom else {
                return None;
            };
            let (left, right) = (self.simplify(left), self.simplify(right));
            match function {
                Function::Modulo | Function::Remainder => {
                    let modulus = match right.as_call() {
                        Some((Function::Max, length, least)) if least.is(1) => length,
                        _ => right,
                    };
                    (self.assume(&left) && self.assume(&(modulus - 1 - &left))).then_some(left)
                }
                Function::Max | Function::Min => {
                    let is_greater = self.compare(&(&left - &right))?;
                    Some(if is_greater == (*function == Function::Max) {
                        left
                    } else {
                        right
                    })
                }
                _ => None,
            }
        })
    }

    /// Whether `lead` is at least 0 throughout, or below 0 throughout.
    fn compare(&self, lead: &Poly) -> Option<bool> {
        (self.assume(lead).then_some(true)).or_else(|| self.assume(&(-lead - 1)).then_some(false))
    }

    /// The outcome of a comparison, if it is the same throughout.
    fn decide(&self, test: arith::Cmpi) -> Option<bool> {
        test.lhs().ty().integer_bits().filter(|&bits| bits >= 32)?;
        let lead = Poly::of(test.lhs()) - Poly::of(test.rhs());
        match Compare::of(test)? {
            Compare::Ge => self.compare(&lead),
            Compare::Gt => self.compare(&(lead - 1)),
            Compare::Le => self.compare(&-lead),
            Compare::Lt => self.compare(&(-lead - 1)),
            equality => {
                let differs = self.assume(&(&lead - 1)) || self.assume(&(-lead - 1));
                differs.then_some(equality == Compare::Ne)
            }
        }
    }
}

fn split(each: Op) -> Option<()> {
    let [lower, upper, step] = each.loop_bounds().map(Poly::of);
    let (ops, whole) = (each.walk(), Range::new(lower, upper));
    let is_long = whole
        .length()
        .constant()
        .is_none_or(|trips| trips >= FEWEST_TRIPS);
    (step.is(1) && is_long && each.results().is_empty() && ops.len() <= MOST_OPS).then_some(())?;
    let interior = Interior {
        each,
        index: Atom::Value(each.loop_index()),
        whole,
        margins: Default::default(),
    };
    let mut subscripts = Vec::new();
    for element in each.all::<hpf::Element>() {
        for index in element.indices_use() {
            let old = Poly::of(index.value());
            let new = interior.simplify(&old);
            subscripts.extend((new != old).then_some((index, new)));
        }
    }
    // The comparisons inside a subscript go with it.
    let decides = |test: Value| {
        test.users().any(|user| {
            !user.is(arith::Andi) || user.result().users().any(|op| !op.is(arith::Select))
        })
    };
    let tests = each
        .all::<arith::Cmpi>()
        .filter(|test| decides(test.result()));
    let outcomes: Vec<_> = tests
        .filter_map(|test| Some((test, interior.decide(test)?)))
        .collect();
    let [below, above] = interior.margins.map(Cell::into_inner);
    (below + above > 0).then_some(())?;

    let Range { lower, upper } = interior.whole;
    let (first, last) = (&lower + below, &upper - above);
    let b = Builder::before(each);
    let set_bounds = |op: Op, from: &Poly, to: &Poly| {
        let b = Builder::before(op);
        let [lower, upper, _] = op.loop_uses();
        lower.set(from.build(b));
        upper.set(to.build(b));
    };
    if below > 0 {
        set_bounds(b.copy(each), &lower, &upper.minimum(&first - 1));
    }
    if above > 0 {
        set_bounds(
            Builder::after(each).copy(each),
            &first.maximum(&last + 1),
            &upper,
        );
    }
    set_bounds(each, &first, &last);
    for (index, subscript) in subscripts {
        index.set(subscript.build(Builder::before(index.op)));
    }
    for (test, holds) in outcomes {
        test.replace_with(&[Builder::before(test).boolean(holds)]);
    }
    optimised(
        each,
        "split-loops",
        "the ends of the inner loop run apart, so the rest has no tests",
    );
    Some(())
}
