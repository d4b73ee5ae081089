//! Unrolls a loop whose index is divided in a distributed subscript, as in `coarse((j + 1) / 2)`.
//!
//! Each copy of the body takes one remainder, so all its subscripts are linear in the new index.

use super::Loops;
use crate::analysis::mapping::Mapping;
use crate::analysis::poly::{Atom, Function, Poly};
use crate::ir::{Builder, Compare, Op, arith, fir, hpf};

/// The most copies of one body, and the most ops in them all.
const MOST_COPIES: i64 = 4;
const MOST_OPS: usize = 4000;

pub(in crate::passes) fn unroll_quotients(function: Op) {
    for each in function.all::<fir::DoLoop>().rev() {
        let mut divisors = each.all().flat_map(|element| divisors(each, element));
        if let Some(divisor) = divisors.next()
            && divisors.all(|other| divisor % other == 0)
            && each.walk().len() * divisor as usize <= MOST_OPS
            && each.step().constant() == Some(1)
            && each.results().is_empty()
        {
            unroll(each, divisor);
        }
    }
}

/// A subscript whose quotients round down, where their dividends are never negative.
fn rounded_down(element: hpf::Element, subscript: &Poly) -> Poly {
    subscript.rewrite(&|atom| match atom {
        Atom::Apply(Function::Divide, dividend, divisor) if divisor.constant() > Some(0) => {
            let is_natural = Loops::around(*element).is_never_negative(dividend);
            is_natural.then(|| dividend.floor_divide(divisor))
        }
        _ => None,
    })
}

/// What the distributed subscripts of an element divide a loop's index by.
fn divisors(each: fir::DoLoop, element: hpf::Element) -> Vec<i64> {
    let index = Atom::Value(each.loop_index());
    let of = |atom: Atom| match atom {
        Atom::Apply(Function::FloorDivide, dividend, divisor) => {
            let (stride, rest) = dividend.linear_in(&index)?;
            let is_simple = stride.is(1) && rest.constant().is_some();
            divisor
                .constant()
                .filter(|by| is_simple && (2..=MOST_COPIES).contains(by))
        }
        _ => None,
    };
    let mut found = Vec::new();
    for (dimension, subscript) in Poly::each(&element.indices()).iter().enumerate() {
        let own = Vec::from_iter(
            rounded_down(element, subscript)
                .atoms()
                .into_iter()
                .filter_map(of),
        );
        let is_spread =
            || Mapping::of_array(element.array()).is_some_and(|map| map.is_spread(dimension));
        found.extend(
            (!own.is_empty() && is_spread())
                .then_some(own)
                .into_iter()
                .flatten(),
        );
    }
    found
}

fn unroll(each: fir::DoLoop, divisor: i64) {
    for element in each.all::<hpf::Element>() {
        for at in element.indices_use() {
            at.set(rounded_down(element, &Poly::of(at.value())).build(Builder::before(element)));
        }
    }
    let (b, [first, last, _]) = (Builder::before(each), each.loop_bounds().map(Poly::of));
    let [lower, upper] = [&first, &last].map(|end| end.floor_divide(divisor).build(b));
    let (outer, quotient, b) = b.do_loop(lower, upper, b.index(1));
    outer.copy_marks(*each);
    for remainder in 0..divisor {
        let index = Poly::of(quotient) * divisor + remainder;
        let [above, below] = [&index - &first, &last - &index]
            .map(|room| b.compare(Compare::Ge, room.build(b), b.index(0)));
        let (inside, copy) = (b.when(b.binary(arith::Andi, above, below)), b.copy(each));
        copy.loop_index().replace_with(index.build(inside));
        inside.take_body(copy.body());
        copy.erase();
    }
    each.erase();
}
