//! Rewrites the intrinsics that reduce a mapped array as loops around an accumulator.

use super::elementals::{self, Dimension};
use super::optional;
use crate::analysis::mapping::Mapping;
use crate::analysis::poly::{Atom, Poly};
use crate::ir::{Attr, Builder, Compare, Op, Type, Value, arith, fir, hlfir, hpf};
use crate::passes::build::{self, Loops, element_at, from_one, is_reducible, truth, value_of};
use crate::passes::import::view::Views;

const MANY_TOTALS: i64 = 1 << 14;
const FEW_TERMS: i64 = 1024;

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
        let kind = match op.code() {
            hlfir::Sum => Sum,
            hlfir::Product => Product,
            hlfir::Maxval => Max,
            hlfir::Minval => Min,
            hlfir::Count => Count,
            hlfir::All => All,
            hlfir::Any => Any,
            hlfir::Maxloc => MaxLocation,
            hlfir::Minloc => MinLocation,
            _ => return None,
        };
        let (array, others) = match op.cast::<hlfir::Reduction>() {
            Some(op) => (op.array(), [op.dim(), op.mask(), op.back()]),
            None => {
                let op = op.to::<hlfir::Quantifier>();
                (op.mask(), [op.dim(), None, None])
            }
        };
        let [dim, mask, back] =
            others.map(|other| other.filter(|&value| !optional::is_absent(value)));
        array.ty().element().is_trivial().then_some(Self {
            kind,
            array,
            dim,
            mask,
            back,
        })
    }

    pub(super) fn expand(mut self, op: Op, views: &Views) {
        let b = Builder::before(op);
        let ty = op.result().ty();
        let extents = views.extents(b, self.array);
        self.back = self.back.map(|back| optional::flag(b, back, &[], false));
        self.mask = self.mask.map(|mask| {
            if mask.ty().rank() == 0 {
                optional::flag(b, mask, &[], true)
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
            if self.is_across_ranks(&dim, views)
                && self.accumulate_all(op, &dim, &extents).is_some()
            {
                return;
            }
            elementals::replace(op, &kept, self.array, |b, positions| {
                let place = &|along: &[Poly]| insert(positions, &along[0]);
                let extents = vec![length];
                self.reduce(b, &Line { extents, place }, ty.element())[0]
            });
            return;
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

    /// Whether the elements of a line lie on several ranks, in each mapped array that they come from.
    fn is_across_ranks(&self, dim: &Dimension, views: &Views) -> bool {
        let operands = match self.array.def_as::<hlfir::Elemental>() {
            Some(elemental) => elemental.walk().flat_map(Op::operands).collect(),
            None => vec![self.array],
        };
        let is_source = |array: &Value| {
            array.ty().is_address()
                && array.ty().rank() == self.array.ty().rank()
                && views.is_distributed(*array)
        };
        let is_spread = |array: Value| {
            let view = views.view(array);
            let owners = Mapping::of_array(view.base)?.owners(&view.subscripts);
            let mut cells = owners.axes.iter().flat_map(|axis| &axis.cell);
            let along = Atom::Variable(dim.constant()?);
            Some(cells.any(|cell| cell.uses(&along)))
        };
        let sources = operands.into_iter().filter(is_source);
        (sources.map(|array| is_spread(array) == Some(true))).reduce(|a, b| a && b) == Some(true)
    }

    /// Lets each element go into the result where it lives, if one pass can give the result.
    fn accumulate_all(&self, op: Op, dim: &Dimension, extents: &[Poly]) -> Option<()> {
        let (b, ty) = (Builder::before(op), op.result().ty().element());
        let is_simple = match self.kind {
            Kind::MaxLocation | Kind::MinLocation => false,
            Kind::Max | Kind::Min => ty.integer_bits().is_some(),
            Kind::Sum | Kind::Product if op.module().has(hpf::REPRODUCIBLE) => {
                ty.integer_bits() >= Some(8)
            }
            _ => is_reducible(ty),
        };
        let end = elementals::end_of(op).filter(|_| is_simple)?;
        let across = dim.remover(b, extents.len());
        let size = |extents: &[Poly]| extents.iter().map(Poly::constant).product::<Option<i64>>();
        // Wide totals would double a long message, and a few terms lose little without them.
        let stays_short = (size(&across(extents)).zip(size(extents)))
            .is_some_and(|(totals, all)| totals >= MANY_TOTALS && all / totals <= FEW_TERMS);
        let start = identity(
            b,
            self.kind,
            if stays_short {
                ty
            } else {
                widened(self.kind, ty)
            },
        );
        let totals = filled(b, &across(extents), start);
        let loops = Loops::new(b, &from_one(extents));
        let (mut inner, at) = (loops.body, &loops.indices);
        if let Some(mask) = self.mask {
            inner = inner.when(optional::flag(inner, mask, at, true));
        }
        let element = value_of(inner, element_at(inner, self.array, at));
        let total = element_at(inner, totals, &across(at));
        add_to(inner, self.kind, total, element);
        elementals::replace(op, &across(extents), totals, |b, at| {
            element_at(b, totals, at)
        });
        build::release(Builder::after(end), totals);
        Some(())
    }

    /// The result for one line: one value, or one position for each of its dimensions.
    fn reduce(&self, b: Builder, line: &Line, ty: Type) -> Vec<Value> {
        let extreme = match self.kind {
            Kind::MaxLocation => Kind::Max,
            Kind::MinLocation => Kind::Min,
            Kind::Max | Kind::Min if ty.real_bits().is_some() => {
                return vec![self.real_extreme(b, line, ty)];
            }
            kind => {
                let total =
                    self.accumulate(b, line, kind, widened(kind, ty), &|_, element, _| element);
                return vec![b.convert(total, ty)];
            }
        };
        let element = self.array.ty().element();
        let best = self.accumulate(b, line, extreme, element, &|_, element, _| element);
        let lengths = Vec::from_iter(line.extents.iter().map(|extent| extent.maximum(1)));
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
            let demoted = b.binary(arith::Addi, order, count.build(b));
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
        const NAN: i64 = 1;
        const NUMBER: i64 = 3;
        let word = Type::integer(if ty.real_bits() == Some(32) { 32 } else { 64 });
        let (seen, term) = (b.local(word), std::cell::OnceCell::new());
        b.store(b.integer(word, 0), seen);
        let found = self.accumulate(b, line, self.kind, ty, &|b, element, _| {
            let [number, nan] = [NUMBER, NAN].map(|bits| b.integer(word, bits));
            let is_number = equal(b, element, element);
            add_to(b, Kind::BitOr, seen, b.select(is_number, number, nan));
            *term.get_or_init(|| combine(b, self.kind, element, identity(b, self.kind, ty)))
        });
        // LLVM vectorises the loop only if it is told that no NaN is left.
        for op in term.get().into_iter().flat_map(|term| term.users()) {
            op.set(
                arith::Maxnumf::FASTMATH,
                Attr::parse("#arith.fastmath<nnan,nsz>"),
            );
        }

        // Only the identity can mean that there was no number.
        let (op, none, some) = b.branch(equal(b, found, identity(b, self.kind, ty)), &[ty]);
        some.give(&[found]);
        let seen = none.load(seen);
        let is = |value| none.compare(Compare::Eq, seen, none.integer(word, value));
        let limit = huge(none, ty, self.kind == Kind::Max);
        let otherwise = none.select(is(NAN), real(none, ty, f64::NAN), limit);
        none.give(&[none.select(is(NUMBER), found, otherwise)]);
        op.body().ops().for_each(|own| own.mark_unlikely());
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
                b = b.when(optional::flag(b, mask, &positions, true));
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
    let (inner, value) = term(loops.body, &loops.indices);
    add_to(inner, kind, accumulator, value);
    b.load(accumulator)
}

/// Combines a value into a variable.
pub(super) fn add_to(b: Builder, kind: Kind, variable: Value, mut value: Value) {
    let mut total = b.load(variable);
    let ty = total.ty();
    if matches!(kind, Kind::All | Kind::Any | Kind::Parity) {
        total = truth(b, total);
    } else if kind == Kind::Count {
        value = b.select(truth(b, value), b.integer(ty, 1), b.integer(ty, 0));
    }
    let total = combine(b, kind, total, b.convert(value, total.ty()));
    b.store(b.convert(total, ty), variable);
}

/// An ordinary array with one value in every element, until [`build::release`].
pub(super) fn filled(b: Builder, extents: &[Poly], value: Value) -> Value {
    let array = build::plain_array(b, value.ty(), &from_one(extents), None);
    let loops = Loops::new(b, &from_one(extents));
    loops
        .body
        .store(value, element_at(loops.body, array, &loops.indices));
    array
}

pub(super) fn combine(b: Builder, kind: Kind, left: Value, right: Value) -> Value {
    use Kind::*;
    let [integer, real, complex] = match kind {
        Sum | Count => [arith::Addi, arith::Addf, fir::Addc],
        Product => [arith::Muli, arith::Mulf, fir::Mulc],
        Max | MaxLocation => [arith::Maxsi, arith::Maxnumf, arith::Maxnumf],
        Min | MinLocation => [arith::Minsi, arith::Minnumf, arith::Minnumf],
        All | BitAnd => [arith::Andi; 3],
        Any | BitOr => [arith::Ori; 3],
        Parity | BitXor => [arith::Xori; 3],
    };
    let name = match left.ty() {
        ty if ty.complex_part().is_some() => complex,
        ty if ty.real_bits().is_some() => real,
        _ => integer,
    };
    b.binary(name, left, right)
}

pub(super) fn identity(b: Builder, kind: Kind, ty: Type) -> Value {
    use Kind::*;
    match (kind, ty.integer_bits(), ty.complex_part()) {
        (All | Any | Parity, ..) => b.convert(b.boolean(kind == All), ty),
        (Max | Min, Some(bits), _) => {
            let sign = b.integer(ty, (bits - 1).into());
            let least = b.binary(arith::Shli, b.integer(ty, 1), sign);
            b.binary(arith::Xori, least, b.integer(ty, -i64::from(kind != Max)))
        }
        (Max, ..) => real(b, ty, f64::NEG_INFINITY),
        (Min, ..) => real(b, ty, f64::INFINITY),
        (Product, _, Some(part)) => b.complex(real(b, part, 1.0), real(b, part, 0.0)),
        (Product, None, _) => real(b, ty, 1.0),
        (Product, ..) => b.integer(ty, 1),
        (BitAnd, ..) => b.integer(ty, -1),
        _ => b.zero(ty),
    }
}

/// The type in which sums and products are kept. Short reals would soon stop growing.
pub(super) fn widened(kind: Kind, ty: Type) -> Type {
    match (kind, ty.complex_part()) {
        (Kind::Sum | Kind::Product, Some(part)) => widened(kind, part).complex(),
        (Kind::Sum | Kind::Product, None) if ty.real_bits().is_some_and(|bits| bits < 64) => {
            Type::double()
        }
        _ => ty,
    }
}

/// Whether a sum is not left to flang even if its terms are not mapped. flang's optimised code would
/// keep the total of short reals short, and so give another answer. Nor would it sum exactly.
pub(super) fn is_own_sum(op: Op) -> bool {
    let is_short = |ty: Type| widened(Kind::Sum, ty) != ty;
    let rounds = |ty: Type| ty.complex_part().unwrap_or(ty).real_bits().is_some();
    let is_reproducible = || op.module().has(hpf::REPRODUCIBLE);
    match op.code() {
        hlfir::Sum | hlfir::DotProduct => is_short(op.result().ty().element()) || is_reproducible(),
        hlfir::Product | hlfir::Matmul => is_reproducible() && rounds(op.result().ty().element()),
        _ => false,
    }
}

/// The greatest finite real, or its negative.
pub(super) fn huge(b: Builder, ty: Type, is_negative: bool) -> Value {
    let bits = match ty.real_bits() {
        Some(16) if ty.is_bfloat() => "0x7F7F",
        Some(16) => "0x7BFF",
        Some(32) => "0x7F7FFFFF",
        Some(64) => "0x7FEFFFFFFFFFFFFF",
        Some(80) => "0x7FFEFFFFFFFFFFFFFFFF",
        _ => "0x7FFEFFFFFFFFFFFFFFFFFFFFFFFFFFFF",
    };
    let bits = if is_negative {
        bits.replacen('7', "F", 1)
    } else {
        bits.to_owned()
    };
    b.op::<arith::Constant>()
        .value(Attr::parse(&format!("{bits} : {ty}")))
        .result(ty)
}

pub(super) fn real(b: Builder, ty: Type, value: f64) -> Value {
    b.op::<arith::Constant>()
        .value(Attr::real(ty, value))
        .result(ty)
}

pub(super) fn equal(b: Builder, left: Value, right: Value) -> Value {
    if left.ty().integer_bits().is_some() {
        return b.compare(Compare::Eq, left, right);
    }
    b.compare_reals(arith::CmpFPredicate::Oeq, left, right)
}
