//! Finds the expression that an integer value computes.

use super::{Atom, Function, Poly};
use crate::analysis::descriptor::{self, Bound};
use crate::ir::{Compare, Is, Op, Value, arith, fir, hpf};
use rustc_hash::FxHashMap;

/// An expression with more terms than this is left as one atom.
const MOST_TERMS: usize = 24;
const MOST_DEPTH: usize = 200;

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
                if value.def().is_none() && value.block().parent().is(fir::DoLoop) =>
            {
                let [first, last, _] = value.block().parent().loop_bounds();
                (Poly::of(first).constant().zip(Poly::of(last).constant()))
                    .map_or(unknown(true), |(a, b)| {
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
        _ if !op.module().has(hpf::WRAPS) => USUAL,
        (true, true) => f64::from(1 << 30),
        (true, false) => f64::from(i32::MAX),
    };
    let is_small = |(c, factors): &(i64, Vec<Atom>)| c.unsigned_abs() < 16 && factors.len() < 2;
    (matters && op.module().has(hpf::WRAPS) || !poly.terms().iter().all(is_small))
        && size(poly, &unknown) > f64::from(i32::MAX) + 1.0
}

pub(super) fn read(value: Value, depth: usize, known: &mut FxHashMap<Value, Poly>) -> Poly {
    if let Some(poly) = known.get(&value) {
        return poly.clone();
    }
    let poly = (value.def())
        .filter(|_| depth < MOST_DEPTH)
        .and_then(|op| match op.view() {
            Is::FirBoxDims(op) => Some(match descriptor::answer(op, value)? {
                Bound::Constant(bound) => bound.into(),
                Bound::Value(bound) => read(bound, depth + 1, known),
            }),
            Is::FirUnboxchar(op) if value.ty().integer_bits().is_some() => Some(read(
                op.boxchar().def_as::<fir::Emboxchar>()?.len(),
                depth + 1,
                known,
            )),
            _ => read_op(op, &mut |operand| read(operand, depth + 1, known)),
        })
        .filter(|poly| poly.0.len() <= MOST_TERMS && poly.products().all(|p| p.len() <= 4))
        .filter(|poly| {
            let is_ring = |op: &Op| {
                matches!(op.code(), arith::Addi | arith::Subi | arith::Muli)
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
    let bits = op.results().first()?.ty().integer_bits();
    let bits = bits.filter(|bits| (8..=64).contains(bits))?;
    match op.view() {
        Is::HpfExtent(op) => {
            let (axis, axes) = (op.axis() as usize, op.axes() as usize);
            return Some(Atom::Extent { axis, axes }.into());
        }
        Is::ArithConstant(_) => return op.result().constant().map(Poly::from),
        _ if let Some(cast) = op.cast::<fir::Cast>() => {
            let from = cast.source().ty().integer_bits();
            let from = from.filter(|&b| (8..=64).contains(&b))?;
            return (bits >= from.min(32)).then(|| read(cast.source()));
        }
        // Programs count on small integers wrapping.
        _ if bits < 32 => return None,
        Is::ArithSelect(op) => return read_select(op, read),
        _ => {}
    }
    let binary = op.cast::<arith::Binary>()?;
    let (left, mut right) = (binary.lhs(), binary.rhs());
    let function = match op.code() {
        arith::Addi => return Some(read(left) + read(right)),
        arith::Subi => return Some(read(left) - read(right)),
        arith::Muli => return Some(read(left) * read(right)),
        arith::Maxsi => Max,
        arith::Minsi => Min,
        arith::Divsi => Divide,
        arith::Remsi => Remainder,
        arith::Floordivsi | hpf::FloorDivide => FloorDivide,
        hpf::Modulo => Modulo,
        _ => return None,
    };
    if !matches!(function, Max | Min) {
        right = unguarded(right);
    }
    let left = read(left);
    (bits > 32 || !may_wrap(op, &left, true)).then(|| left.apply(function, read(right)))
}

/// A divisor without the guard against 0 that [`Atom::build`] gives it.
fn unguarded(divisor: Value) -> Value {
    let guarded = divisor.def_as::<arith::Select>().filter(|op| {
        let tests_zero = |test: arith::Cmpi| {
            Compare::of(test) == Some(Compare::Eq)
                && test.lhs() == op.false_value()
                && test.rhs().constant() == Some(0)
        };
        op.true_value().constant() == Some(1) && op.condition().def_as().is_some_and(tests_zero)
    });
    guarded.map_or(divisor, |op| op.false_value())
}

/// MAX, MIN and MODULO, as flang spells them.
fn read_select(op: arith::Select, read: &mut dyn FnMut(Value) -> Poly) -> Option<Poly> {
    if let Some(holds) = op.condition().constant() {
        return Some(read(if holds != 0 {
            op.true_value()
        } else {
            op.false_value()
        }));
    }
    let test = op.condition().def()?;
    let (then, otherwise) = (read(op.true_value()), read(op.false_value()));
    if then == otherwise {
        return Some(then);
    }
    if test.is(arith::Andi) {
        let (dividend, divisor) = rounds_down(test)?;
        let (dividend, divisor) = (read(dividend), read(divisor));
        let remainder = dividend.apply(Function::Remainder, divisor.clone());
        let is_modulo = otherwise == remainder && then == remainder + &divisor;
        return is_modulo.then(|| dividend.modulo(divisor));
    }
    let test = test.cast::<arith::Cmpi>()?;
    let predicate = Compare::of(test)?;
    test.lhs().ty().integer_bits().filter(|&b| b > 1)?;
    let (left, right) = (read(test.lhs()), read(test.rhs()));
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
        let mut tests = test
            .operands()
            .into_iter()
            .filter_map(Value::def_as::<arith::Cmpi>);
        let found = tests.find(|&op| Compare::of(op) == Some(predicate))?;
        (found.rhs().constant() == Some(0)).then(|| found.lhs())
    };
    let remainder = compared(Compare::Ne)?.def_as::<arith::Remsi>()?;
    let signs = compared(Compare::Lt)?.def_as::<arith::Xori>()?;
    let (dividend, divisor) = (remainder.lhs(), remainder.rhs());
    (signs.rhs() == divisor && [dividend, remainder.result()].contains(&signs.lhs()))
        .then_some((dividend, divisor))
}
