//! Finds the expression that an integer value computes.

use super::{Atom, Function, Poly};
use crate::analysis::descriptor::{self, Bound};
use crate::ir::{Compare, Op, Value};
use std::collections::HashMap;

/// An expression with more terms than this is left as one atom.
const MOST_TERMS: usize = 24;
const MOST_DEPTH: usize = 200;

/// The unit attribute of a module whose integers may wrap, as under `-fwrapv`.
pub(crate) const WRAPS: &str = "hpf.wraps";

/// Whether a 32-bit result may differ from the expression's true value.
///
/// The standard forbids that, but hashes and random number generators rely on it. Sums and products
/// still agree in their low bits, which is all of a subscript that is in bounds. So where `matters`
/// is false, only an overflow that constants show counts.
fn may_wrap(op: Op, poly: &Poly, matters: bool) -> bool {
    const USUAL: f64 = 4096.0;
    fn size(poly: &Poly, unknown: &dyn Fn(bool) -> f64) -> f64 {
        let factor = |atom: &Atom| match atom {
            Atom::Value(value)
                if value.def().is_none() && value.block().parent().is("fir.do_loop") =>
            {
                let ends = [0, 1].map(|at| Poly::of(value.block().parent().operand(at)).constant());
                ends[0].zip(ends[1]).map_or(unknown(true), |(a, b)| {
                    (a as f64).abs().max((b as f64).abs())
                })
            }
            Atom::Apply(Function::Modulo | Function::Remainder, _, divisor)
                if let Some(divisor) = divisor.constant() =>
            {
                (divisor as f64).abs()
            }
            _ => unknown(false),
        };
        let term = |(c, factors): (i64, Vec<Atom>)| {
            (c as f64).abs() * factors.iter().map(factor).product::<f64>()
        };
        poly.terms().into_iter().map(term).sum()
    }
    let unknown = |is_index: bool| match (matters, is_index) {
        (false, _) => 1.0,
        _ if !op.module().has(WRAPS) => USUAL,
        (true, true) => f64::from(1 << 30),
        (true, false) => f64::from(i32::MAX),
    };
    let is_small = |(c, factors): &(i64, Vec<Atom>)| c.unsigned_abs() < 16 && factors.len() < 2;
    (matters && op.module().has(WRAPS) || !poly.terms().iter().all(is_small))
        && size(poly, &unknown) > f64::from(i32::MAX) + 1.0
}

pub(super) fn read(value: Value, depth: usize, known: &mut HashMap<Value, Poly>) -> Poly {
    if let Some(poly) = known.get(&value) {
        return poly.clone();
    }
    let poly = (value.def())
        .filter(|_| depth < MOST_DEPTH)
        .and_then(|op| match op.name() {
            "fir.box_dims" => Some(match descriptor::answer(op, value)? {
                Bound::Constant(bound) => bound.into(),
                Bound::Value(bound) => read(bound, depth + 1, known),
            }),
            "fir.unboxchar" if value.ty().integer_bits().is_some() => Some(read(
                op.operand(0).def_named("fir.emboxchar")?.operand(1),
                depth + 1,
                known,
            )),
            _ => read_op(op, &mut |operand| read(operand, depth + 1, known)),
        })
        .filter(|poly| poly.0.len() <= MOST_TERMS && poly.0.keys().all(|p| p.len() <= 4))
        .filter(|poly| {
            let is_ring = |op: &Op| {
                matches!(op.name(), "arith.addi" | "arith.subi" | "arith.muli")
                    && value.ty().integer_bits() == Some(32)
            };
            value
                .def()
                .filter(is_ring)
                .is_none_or(|op| !may_wrap(op, poly, false))
        })
        .unwrap_or_else(|| Atom::Value(value).into());
    known.insert(value, poly.clone());
    poly
}

fn read_op(op: Op, read: &mut dyn FnMut(Value) -> Poly) -> Option<Poly> {
    use Function::*;
    let bits = op
        .results()
        .first()?
        .ty()
        .integer_bits()
        .filter(|&b| (8..=64).contains(&b))?;
    let mut sides = || (read(op.operand(0)), read(op.operand(1)));
    let function = match op.name() {
        "hpf.extent" => {
            let [axis, axes] = ["axis", "axes"].map(|name| op.integer(name).unwrap_or(0) as usize);
            return Some(Atom::Extent { axis, axes }.into());
        }
        "arith.constant" => return op.result().constant().map(Poly::from),
        "fir.convert" | "arith.index_cast" | "arith.extsi" | "arith.trunci"
        | "hlfir.no_reassoc" => {
            let from = op
                .operand(0)
                .ty()
                .integer_bits()
                .filter(|&b| (8..=64).contains(&b))?;
            return (bits >= from.min(32)).then(|| read(op.operand(0)));
        }
        // Programs count on small integers wrapping.
        _ if bits < 32 => return None,
        "arith.addi" => return Some(sides()).map(|(a, b)| a + b),
        "arith.subi" => return Some(sides()).map(|(a, b)| a - b),
        "arith.muli" => return Some(sides()).map(|(a, b)| a * b),
        "arith.select" => return read_select(op, read),
        "arith.maxsi" => Max,
        "arith.minsi" => Min,
        "arith.divsi" => Divide,
        "arith.remsi" => Remainder,
        "arith.floordivsi" => FloorDivide,
        _ => return None,
    };
    let mut right = op.operand(1);
    if !matches!(function, Max | Min) {
        right = unguarded(right);
    }
    let left = read(op.operand(0));
    (bits > 32 || !may_wrap(op, &left, true)).then(|| left.apply(function, read(right)))
}

/// A divisor without the guard against 0 that [`Atom::build`] gives it.
fn unguarded(divisor: Value) -> Value {
    let guarded = divisor.def_named("arith.select").filter(|op| {
        let tests_zero = |test: Op| {
            Compare::of(test) == Some(Compare::Eq)
                && test.operand(0) == op.operand(2)
                && test.operand(1).constant() == Some(0)
        };
        op.operand(1).constant() == Some(1) && op.operand(0).def().is_some_and(tests_zero)
    });
    guarded.map_or(divisor, |op| op.operand(2))
}

/// MAX, MIN, MODULO and floor division, as flang and [`Atom::build`] spell them.
fn read_select(op: Op, read: &mut dyn FnMut(Value) -> Poly) -> Option<Poly> {
    if let Some(holds) = op.operand(0).constant() {
        return Some(read(op.operand(if holds != 0 { 1 } else { 2 })));
    }
    let test = op.operand(0).def()?;
    let (then, otherwise) = (read(op.operand(1)), read(op.operand(2)));
    if then == otherwise {
        return Some(then);
    }
    if test.is("arith.andi") {
        let (dividend, guarded) = rounds_down(test)?;
        let (dividend, divisor) = (read(dividend), read(unguarded(guarded)));
        let [quotient, remainder] =
            [Function::Divide, Function::Remainder].map(|f| dividend.apply(f, divisor.clone()));
        return if otherwise == remainder && then == remainder + read(guarded) {
            Some(dividend.modulo(divisor))
        } else {
            (otherwise == quotient && then == quotient - 1).then(|| dividend.floor_divide(divisor))
        };
    }
    let predicate = Compare::of(test)?;
    test.operand(0).ty().integer_bits().filter(|&b| b > 1)?;
    let (left, right) = (read(test.operand(0)), read(test.operand(1)));
    let greater = match predicate {
        Compare::Gt | Compare::Ge => true,
        Compare::Lt | Compare::Le => false,
        Compare::Eq | Compare::Ne => {
            let equal = (left - right).constant()? == 0;
            return Some(if equal == (predicate == Compare::Eq) {
                then
            } else {
                otherwise
            });
        }
    };
    let lead = if greater {
        &left - &right
    } else {
        &right - &left
    };
    if let Some(lead) = lead.constant() {
        let strict = matches!(predicate, Compare::Gt | Compare::Lt);
        return Some(if lead >= i64::from(strict) {
            then
        } else {
            otherwise
        });
    }
    let gain = &then - &otherwise;
    if gain == lead {
        Some(then.maximum(otherwise))
    } else {
        (gain == -lead).then(|| then.minimum(otherwise))
    }
}

/// The dividend and divisor, if `test` says that their remainder is not 0 and their signs differ.
fn rounds_down(test: Op) -> Option<(Value, Value)> {
    let compared = |predicate| {
        let mut tests = test.operands().into_iter().filter_map(Value::def);
        let found = tests.find(|&op| Compare::of(op) == Some(predicate))?;
        (found.operand(1).constant() == Some(0)).then(|| found.operand(0))
    };
    let remainder = compared(Compare::Ne)?.def_named("arith.remsi")?;
    let signs = compared(Compare::Lt)?.def_named("arith.xori")?;
    let (dividend, divisor) = (remainder.operand(0), remainder.operand(1));
    (signs.operand(1) == divisor && [dividend, remainder.result()].contains(&signs.operand(0)))
        .then_some((dividend, divisor))
}
