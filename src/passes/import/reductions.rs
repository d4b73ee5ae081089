//! Rewrites the intrinsics that reduce a mapped array as loops around an accumulator.

use super::elementals::{self, Dimension};
use super::view::Views;
use crate::analysis::poly::Poly;
use crate::ir::{Attr, Builder, Compare, Op, Type, Value};
use crate::passes::build::{Loops, element_at, from_one, truth, value_of};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Sum,
    Product,
    Max,
    Min,
    Count,
    All,
    Any,
    Parity,
    BitAnd,
    BitOr,
    BitXor,
    MaxLocation,
    MinLocation,
}

/// A call of a reduction intrinsic.
#[derive(Clone, Copy)]
pub(super) struct Reduction {
    pub kind: Kind,
    pub array: Value,
    pub dim: Option<Value>,
    pub mask: Option<Value>,
    pub back: Option<Value>,
}

/// The elements that one result combines: so many, and where each is in the array.
struct Line<'a> {
    extents: Vec<Poly>,
    place: &'a dyn Fn(&[Poly]) -> Vec<Poly>,
}

impl Reduction {
    /// The reduction that an HLFIR op is.
    pub(super) fn of(op: Op) -> Option<Self> {
        use Kind::*;
        let kind = match op.name() {
            "hlfir.sum" => Sum,
            "hlfir.product" => Product,
            "hlfir.maxval" => Max,
            "hlfir.minval" => Min,
            "hlfir.count" => Count,
            "hlfir.all" => All,
            "hlfir.any" => Any,
            "hlfir.maxloc" => MaxLocation,
            "hlfir.minloc" => MinLocation,
            _ => return None,
        };
        let lists = match op.has("operandSegmentSizes") {
            true => op.segments(),
            false => op
                .operands()
                .into_iter()
                .map(|operand| vec![operand])
                .collect(),
        };
        let argument = |position: usize| lists.get(position)?.first().copied();
        let array = argument(0).filter(|array| array.ty().element().is_trivial())?;
        Some(Self {
            kind,
            array,
            dim: argument(1),
            mask: argument(2),
            back: argument(3),
        })
    }

    pub(super) fn expand(mut self, op: Op, views: &Views) {
        let b = Builder::before(op);
        let ty = op.result().ty();
        let extents = views.extents(b, self.array);
        self.back = self.back.map(|back| truth(b, back));
        self.mask = self.mask.map(|mask| {
            if mask.ty().rank() == 0 {
                truth(b, mask)
            } else {
                mask
            }
        });
        if self.dim.is_some() && ty.rank() > 0 {
            let dim = Dimension::of(b, self.dim.as_ref());
            let insert = dim.inserter(b, extents.len());
            let length = (extents.iter().enumerate()).fold(Poly::from(0), |sum, (d, extent)| {
                sum + dim.is(b, Compare::Eq, d) * extent
            });
            let kept = dim.remover(b, extents.len())(&extents);
            return elementals::replace(op, &kept, self.array, |b, positions| {
                let place = &|along: &[Poly]| insert(positions, &along[0]);
                self.reduce(
                    b,
                    &Line {
                        extents: vec![length],
                        place,
                    },
                    ty.element(),
                )[0]
            });
        }
        let line = Line {
            extents,
            place: &<[Poly]>::to_vec,
        };
        let results = self.reduce(b, &line, ty.element());
        if ty.rank() == 0 {
            return op.replace_with(&[b.convert(results[0], ty)]);
        }
        elementals::replace(op, &[(results.len() as i64).into()], self.array, |b, at| {
            let at = at[0].build(b);
            let pick = |rest, (position, &result)| {
                b.select(b.compare(Compare::Eq, at, b.index(position)), result, rest)
            };
            (1..).zip(&results).fold(results[0], pick)
        });
    }

    /// The result for one line: one value, or one position for each of its dimensions.
    fn reduce(&self, b: Builder, line: &Line, ty: Type) -> Vec<Value> {
        let extreme = match self.kind {
            Kind::MaxLocation => Kind::Max,
            Kind::MinLocation => Kind::Min,
            Kind::Max | Kind::Min if ty.real_bits().is_some() => {
                return vec![self.real_extreme(b, line, ty)];
            }
            kind => return vec![self.accumulate(b, line, kind, ty, &|_, element, _| element)],
        };
        let element = self.array.ty().element();
        let best = self.accumulate(b, line, extreme, element, &|_, element, _| element);
        let lengths: Vec<_> = line
            .extents
            .iter()
            .map(|extent| extent.maximum(1))
            .collect();
        let count = lengths
            .iter()
            .fold(Poly::from(1), |count, length| count * length);
        let back = self.back.unwrap_or_else(|| b.boolean(false));
        let order = |b: Builder, offset: Poly| {
            b.select(back, (&count - 1 - &offset).build(b), offset.build(b))
        };
        // Elements that equal the best come first. If all are NaN, none does.
        let key = self.accumulate(b, line, Kind::Min, Type::integer(64), &|b, element, at| {
            let offset = (at.iter().zip(&lengths).rev())
                .fold(Poly::from(0), |offset, (at, length)| {
                    offset * length + at - 1
                });
            let order = order(b, offset);
            let demoted = b.binary("arith.addi", order, count.build(b));
            b.select(equal(b, element, best), order, demoted)
        });
        let found = b.compare(Compare::Ne, key, b.integer(key.ty(), i64::MAX));
        let mut offset = Poly::of(order(b, Poly::of(key).modulo(&count)));
        let position = |length: &Poly| {
            let position = (offset.modulo(length) + 1).build(b);
            offset = offset.floor_divide(length);
            b.convert(b.select(found, position, b.index(0)), ty)
        };
        lengths.iter().map(position).collect()
    }

    /// MAXVAL or MINVAL of reals: NaN if all elements are, and ∓HUGE if there are none.
    fn real_extreme(&self, b: Builder, line: &Line, ty: Type) -> Value {
        let found = self.accumulate(b, line, self.kind, ty, &|_, element, _| element);
        let sign = if self.kind == Kind::Max { -1.0 } else { 1.0 };
        let huge = if ty.real_bits() == Some(32) {
            f32::MAX.into()
        } else {
            f64::MAX
        };
        // Only the identity can mean that there was no number.
        let (op, none, some) = b.branch(equal(b, found, identity(b, self.kind, ty)), &[ty]);
        some.give(&[found]);
        let word = Type::integer(32);
        let grade = self.accumulate(none, line, Kind::Max, word, &|b, element, _| {
            b.select(
                equal(b, element, element),
                b.integer(word, 2),
                b.integer(word, 1),
            )
        });
        let is = |value| none.compare(Compare::Eq, grade, none.integer(word, value));
        let otherwise = none.select(is(1), real(none, ty, f64::NAN), real(none, ty, sign * huge));
        none.give(&[none.select(is(2), found, otherwise)]);
        op.result()
    }

    /// Combines `term` of each element that the mask lets through.
    fn accumulate(
        &self,
        b: Builder,
        line: &Line,
        kind: Kind,
        ty: Type,
        term: &dyn Fn(Builder, Value, &[Poly]) -> Value,
    ) -> Value {
        fold(b, &line.extents, kind, ty, &|mut b, indices| {
            let positions = (line.place)(indices);
            if let Some(mask) = self.mask {
                b = b.when(truth(b, element_at(b, mask, &positions)));
            }
            let element = value_of(b, element_at(b, self.array, &positions));
            (b, term(b, element, indices))
        })
    }
}

/// Builds the value for one point, and returns it with the place where it is known.
type Term<'a> = &'a dyn Fn(Builder, &[Poly]) -> (Builder, Value);

/// Loops over a box, and combines the values that `term` gives.
pub(super) fn fold(b: Builder, extents: &[Poly], kind: Kind, ty: Type, term: Term) -> Value {
    let is_logical = matches!(kind, Kind::All | Kind::Any | Kind::Parity);
    let ty = if is_logical { Type::logical(4) } else { ty };
    let accumulator = b.local(ty);
    b.store(identity(b, kind, ty), accumulator);
    let loops = Loops::new(b, &from_one(extents));
    let (inner, mut value) = term(loops.body, &loops.indices);
    let mut total = inner.load(accumulator);
    if is_logical {
        total = truth(inner, total);
    } else if kind == Kind::Count {
        value = inner.select(
            truth(inner, value),
            inner.integer(ty, 1),
            inner.integer(ty, 0),
        );
    }
    let total = combine(inner, kind, total, inner.convert(value, total.ty()));
    inner.store(inner.convert(total, ty), accumulator);
    b.load(accumulator)
}

fn combine(b: Builder, kind: Kind, left: Value, right: Value) -> Value {
    use Kind::*;
    let [integer, real, complex] = match kind {
        Sum | Count => ["arith.addi", "arith.addf", "fir.addc"],
        Product => ["arith.muli", "arith.mulf", "fir.mulc"],
        Max | MaxLocation => ["arith.maxsi", "arith.maxnumf", ""],
        Min | MinLocation => ["arith.minsi", "arith.minnumf", ""],
        All | BitAnd => ["arith.andi"; 3],
        Any | BitOr => ["arith.ori"; 3],
        Parity | BitXor => ["arith.xori"; 3],
    };
    let name = match left.ty() {
        ty if ty.complex_part().is_some() => complex,
        ty if ty.real_bits().is_some() => real,
        _ => integer,
    };
    b.binary(name, left, right)
}

fn identity(b: Builder, kind: Kind, ty: Type) -> Value {
    use Kind::*;
    match (kind, ty.integer_bits(), ty.complex_part()) {
        (All | Any | Parity, ..) => b.convert(b.boolean(kind == All), ty),
        (Max | Min, Some(bits), _) => {
            let least = b.binary(
                "arith.shli",
                b.integer(ty, 1),
                b.integer(ty, (bits - 1).into()),
            );
            b.binary(
                "arith.xori",
                least,
                b.integer(ty, if kind == Max { 0 } else { -1 }),
            )
        }
        (Max, ..) => real(b, ty, f64::NEG_INFINITY),
        (Min, ..) => real(b, ty, f64::INFINITY),
        (Product, _, Some(part)) => {
            let parts = [real(b, part, 1.0), real(b, part, 0.0)];
            b.op("complex.create").operands(&parts).value(ty)
        }
        (Product, None, _) => real(b, ty, 1.0),
        (Product, ..) => b.integer(ty, 1),
        (BitAnd, ..) => b.integer(ty, -1),
        _ => b.op("fir.zero_bits").value(ty),
    }
}

pub(super) fn real(b: Builder, ty: Type, value: f64) -> Value {
    b.op("arith.constant")
        .attr("value", Attr::real(ty, value))
        .value(ty)
}

fn equal(b: Builder, left: Value, right: Value) -> Value {
    const ORDERED_AND_EQUAL: i64 = 1;
    if left.ty().integer_bits().is_some() {
        return b.compare(Compare::Eq, left, right);
    }
    let draft = b
        .op("arith.cmpf")
        .attr("predicate", Attr::i64(ORDERED_AND_EQUAL));
    draft.operands(&[left, right]).value(Type::integer(1))
}

/// The sum of so many products, or for logicals whether any pair is true.
fn inner_product(
    b: Builder,
    length: &Poly,
    ty: Type,
    factors: &dyn Fn(Builder, &Poly) -> [Value; 2],
) -> Value {
    let is_logical = ty.form() == crate::ir::Form::Logical || ty == Type::integer(1);
    let (sum, product) = if is_logical {
        (Kind::Any, Kind::All)
    } else {
        (Kind::Sum, Kind::Product)
    };
    fold(b, std::slice::from_ref(length), sum, ty, &|b, at| {
        let [left, right] = factors(b, &at[0]).map(|factor| match ty.complex_part() {
            _ if is_logical => truth(b, factor),
            Some(part) if factor.ty().complex_part().is_none() => {
                let parts = [b.convert(factor, part), real(b, part, 0.0)];
                b.op("complex.create").operands(&parts).value(ty)
            }
            _ => b.convert(factor, ty),
        });
        (b, combine(b, product, left, right))
    })
}

pub(super) fn expand_dot_product(op: Op, views: &Views) {
    let b = Builder::before(op);
    let length = &views.extents(b, op.operand(0))[0];
    let total = inner_product(b, length, op.result().ty(), &|b, at| {
        let at = std::slice::from_ref(at);
        let [mut left, right] = [0, 1].map(|side| value_of(b, element_at(b, op.operand(side), at)));
        if left.ty().complex_part().is_some() {
            left = b.op("complex.conj").operands(&[left]).value(left.ty());
        }
        [left, right]
    });
    op.replace_with(&[b.convert(total, op.result().ty())]);
}

pub(super) fn expand_matmul(op: Op, views: &Views) {
    let b = Builder::before(op);
    let [left, right] = [0, 1].map(|side| views.extents(b, op.operand(side)));
    let operands = [0, 1].map(|side| elementals::computed(op, op.operand(side)));
    let rows = left.len() - 1;
    let extents = [&left[..rows], &right[1..]].concat();
    let ty = op.result().ty().element();
    elementals::replace(op, &extents, operands[0], |b, positions| {
        inner_product(b, &right[0], ty, &|b, k| {
            let (row, column) = positions.split_at(rows);
            let k = std::slice::from_ref(k);
            [(0, [row, k]), (1, [k, column])]
                .map(|(side, at)| value_of(b, element_at(b, operands[side], &at.concat())))
        })
    });
}
