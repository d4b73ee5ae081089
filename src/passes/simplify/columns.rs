//! Finds the dummies in sequence association that stay within a column of their actual.
//!
//! Passed `a(k, j)`, the dummy `x(*)` may run on into column `j + 1`. So its subscripts start as the
//! quotient and the remainder of an offset. The bounds of the loops mostly show that it does not.

use crate::analysis::bounds::Bounds;
use crate::analysis::poly::{Atom, Function, Poly};
use crate::analysis::section::Range;
use crate::ir::{Builder, Op, Value};

pub(in crate::passes) fn keep_to_columns(function: Op) {
    let divides = |atom: &Atom| matches!(atom, Atom::Apply(Function::FloorDivide, ..));
    for element in function.find("hpf.element") {
        let subscripts = element.operands().split_off(1).into_iter().map(Poly::of);
        let subscripts: Vec<_> = subscripts.collect();
        if !(subscripts.iter().skip(1)).any(|subscript| subscript.atoms().iter().any(divides)) {
            continue;
        }
        let loops = Loops::around(element);
        for (position, old) in (1..).zip(subscripts) {
            let new = loops.simplified(&old);
            if new != old {
                element.set_operand(position, new.build(Builder::before(element)));
            }
        }
    }
}

struct Loops {
    /// Each is the variable with its position.
    indices: Vec<Value>,
    bounds: Bounds,
}

impl Loops {
    fn around(element: Op) -> Self {
        let mut loops = Self {
            indices: Vec::new(),
            bounds: Bounds::new(element),
        };
        let around: Vec<_> = (element.ancestors().filter(|op| op.is("fir.do_loop"))).collect();
        for each in around.into_iter().rev() {
            let [first, last, step] = [0, 1, 2].map(|at| loops.inside(&Poly::of(each.operand(at))));
            let range = match step.constant() {
                Some(step @ 1..) => Range::new(&first, last_trip(&first, last, step)),
                Some(..=-1) => Range::new(last, first),
                _ => continue,
            };
            loops.bounds.add(loops.indices.len(), range);
            loops.indices.push(each.body().arguments()[0]);
        }
        loops
    }

    fn inside(&self, poly: &Poly) -> Poly {
        poly.rewrite(&|atom| {
            let is_it = |&index: &Value| *atom == Atom::Value(index);
            self.indices.iter().position(is_it).map(Poly::variable)
        })
    }

    fn simplified(&self, subscript: &Poly) -> Poly {
        subscript.rewrite(&|atom| {
            let Atom::Apply(function @ (Function::FloorDivide | Function::Modulo), offset, extent) =
                atom
            else {
                return None;
            };
            let offset = self.simplified(offset);
            let is_exact = |quotient: &Poly| {
                let rest = &offset - quotient * extent;
                let room = extent - &rest - 1;
                [rest, room]
                    .iter()
                    .all(|claim| self.bounds.is_never_negative(&self.inside(claim)))
            };
            let guess = likely_quotient(&offset, extent)?;
            let quotient = [0, -1, 1]
                .map(|step| &guess + step)
                .into_iter()
                .find(is_exact)?;
            Some(match function {
                Function::Modulo => offset - quotient * extent,
                _ => quotient,
            })
        })
    }
}

/// A bound on a loop's index. It sees through the two loops of a routine that was unrolled by hand,
/// one over `1:mod(n, 4)` and one over `mod(n, 4) + 1:n:4`.
fn last_trip(first: &Poly, last: Poly, step: i64) -> Poly {
    if let Some((Function::Remainder, count, _)) = last.as_call()
        && first.constant() > Some(0)
    {
        return count;
    }
    let span = &last - first + 1;
    let is_whole = span.atoms().into_iter().any(|atom| match &atom {
        Atom::Apply(Function::Remainder, count, divisor) => {
            divisor.is(step) && span == count - Poly::from(atom.clone())
        }
        _ => false,
    });
    if is_whole { last - (step - 1) } else { last }
}

/// The part of an offset that counts whole columns, give or take one.
fn likely_quotient(offset: &Poly, extent: &Poly) -> Option<Poly> {
    let Some(extent) = extent.constant() else {
        let atom = extent.atoms().pop()?;
        return Some(offset.split(&atom)?.0);
    };
    (extent > 0).then_some(())?;
    let term = |(coefficient, factors): (i64, Vec<Atom>)| {
        let nearest = coefficient
            .saturating_add((extent - 1) / 2)
            .div_euclid(extent);
        (factors.into_iter()).fold(Poly::from(nearest), |product, factor| product * factor)
    };
    offset.terms().into_iter().map(term).reduce(|a, b| a + b)
}
