//! The operators of a reduction, on values of every Fortran type and kind.

use crate::abi::{category::*, operator::*};
use std::cmp::Ordering;

use rustc_apfloat::Float;
use rustc_apfloat::ieee::{BFloat, Half, Quad, X87DoubleExtended};

use crate::fault::{Result, fault};

/// Fills a real that a rank does not contribute to MAX or MIN. It is a NaN in every
/// format, and gives way even to other NaNs, which an infinity would hide.
const ABSENT: u8 = 0xff;

pub struct Operator {
    category: i64,
    op: i64,
    /// `KEEP_NAN` or 0.
    modifier: i64,
    /// The size of one value.
    pub bytes: usize,
    /// Writes the identity of an operator to one value.
    identity: fn(i64, &mut [u8]),
    /// Applies an operator to two lists of values.
    combine: fn(i64, &mut [u8], &[u8]),
    is_nan: fn(&[u8]) -> bool,
}

impl Operator {
    pub fn new(category: i64, kind: i64, op: i64) -> Result<Self> {
        let modifier = match category == REAL && matches!(op ^ KEEP_NAN, MAX | MIN) {
            true => KEEP_NAN,
            false => 0,
        };
        let op = op - modifier;
        let of = |(bytes, identity, combine, is_nan): Functions| Self {
            category,
            op,
            modifier,
            bytes,
            identity,
            combine,
            is_nan,
        };
        let complex = category == COMPLEX;
        let real = category == REAL && op <= MIN || complex && op <= PRODUCT;
        let integer = category == INTEGER;
        let logical = category == LOGICAL && op >= AND;
        Ok(of(match kind {
            _ if !(SUM..=EQV).contains(&op) => fault!("the reduction operator {op} is unknown"),
            1 if integer || logical => whole::<1>(logical),
            2 if integer || logical => whole::<2>(logical),
            4 if integer || logical => whole::<4>(logical),
            8 if integer || logical => whole::<8>(logical),
            16 if integer => whole::<16>(false),
            2 if real => floating::<Soft<Half>>(complex),
            3 if real => floating::<Soft<BFloat>>(complex),
            4 if real => floating::<f32>(complex),
            8 if real => floating::<f64>(complex),
            10 if real => floating::<Soft<X87DoubleExtended>>(complex),
            16 if real => floating::<Soft<Quad>>(complex),
            _ => fault!("operator {op} cannot reduce type category {category} of kind {kind}"),
        }))
    }

    pub fn set_identity(&self, values: &mut [u8]) {
        let mut done = self.bytes;
        if let Some(first) = values.get_mut(..done) {
            (self.identity)(self.op, first);
        }
        while done < values.len() {
            values.copy_within(..done.min(values.len() - done), done);
            done *= 2;
        }
    }

    pub fn keeps_nan(&self) -> bool {
        self.modifier == KEEP_NAN
    }

    fn marks_absence(&self) -> bool {
        self.category == REAL && matches!(self.op, MAX | MIN)
    }

    /// Sets the values of a rank that contributes nothing.
    pub fn abstain(&self, values: &mut [u8]) {
        match self.marks_absence() {
            true => values.fill(ABSENT),
            false => self.set_identity(values),
        }
    }

    pub fn combine(&self, left: &mut [u8], right: &[u8]) {
        (self.combine)(self.op + self.modifier, left, right);
    }

    /// Whether a real is a NaN, and not the mark of a rank that abstains.
    pub fn is_nan(&self, value: &[u8]) -> bool {
        (self.is_nan)(value) && !is_absent(value)
    }

    /// Makes a real a NaN.
    pub fn poison(&self, value: &mut [u8]) {
        value.fill(ABSENT);
        value[0] -= 1;
    }

    /// Combines two stretches of a loop in which a NaN displaces the best value, and the next
    /// number displaces the NaN. After each value comes a byte that tells if its stretch had one.
    pub fn combine_stretches(&self, left: &mut [u8], right: &[u8]) {
        let (own, has_nan) = left.split_at_mut(self.bytes);
        let (other, mut empty) = (&right[..self.bytes], vec![0; self.bytes]);
        self.set_identity(&mut empty);
        if right[self.bytes] != 0 {
            left.copy_from_slice(right);
        } else if has_nan[0] != 0 && self.is_nan(own) && !is_absent(other) && other != empty {
            own.copy_from_slice(other);
        } else {
            self.combine(own, other);
        }
    }

    /// Gives the identity to a result to which no rank contributed.
    pub fn conclude(&self, values: &mut [u8]) {
        if self.marks_absence() && is_absent(values) {
            self.set_identity(values);
        }
    }
}

type Functions = (
    usize,
    fn(i64, &mut [u8]),
    fn(i64, &mut [u8], &[u8]),
    fn(&[u8]) -> bool,
);

fn is_absent(value: &[u8]) -> bool {
    value.iter().all(|&byte| byte == ABSENT)
}

fn pairs<'a>(
    bytes: usize,
    left: &'a mut [u8],
    right: &'a [u8],
) -> impl Iterator<Item = (&'a mut [u8], &'a [u8])> {
    left.chunks_exact_mut(bytes).zip(right.chunks_exact(bytes))
}

/// Reads a little-endian integer of any size.
fn load(bytes: &[u8]) -> i128 {
    let mut wide = [0; 16];
    wide[16 - bytes.len()..].copy_from_slice(bytes);
    i128::from_le_bytes(wide) >> (128 - 8 * bytes.len())
}

fn store(value: i128, bytes: &mut [u8]) {
    bytes.copy_from_slice(&value.to_le_bytes()[..bytes.len()]);
}

fn apply(op: i64, a: i128, b: i128) -> i128 {
    match op {
        SUM => a.wrapping_add(b),
        PRODUCT => a.wrapping_mul(b),
        MAX => a.max(b),
        MIN => a.min(b),
        AND => a & b,
        OR => a | b,
        XOR => a ^ b,
        _ => !(a ^ b),
    }
}

fn whole<const BYTES: usize>(logical: bool) -> Functions {
    if logical {
        return (
            BYTES,
            |op, value| store(matches!(op, AND | EQV).into(), value),
            |op, left, right| {
                let truth = |value: &[u8]| i128::from(load(value) != 0);
                pairs(BYTES, left, right).for_each(|(a, b)| {
                    store(apply(op, truth(a), truth(b)) & 1, a);
                })
            },
            |_| false,
        );
    }
    let identity = |op, value: &mut [u8]| {
        let least = i128::MIN >> (128 - 8 * BYTES);
        let identity = match op {
            PRODUCT => 1,
            MAX => least,
            MIN => !least,
            AND | EQV => -1,
            _ => 0,
        };
        store(identity, value);
    };
    (
        BYTES,
        identity,
        |op, left, right| {
            pairs(BYTES, left, right).for_each(|(a, b)| store(apply(op, load(a), load(b)), a))
        },
        |_| false,
    )
}

fn floating<T: Real>(complex: bool) -> Functions {
    if complex {
        let identity = |op, value: &mut [u8]| {
            let (re, im) = value.split_at_mut(T::BYTES);
            T::identity(op).store(re);
            T::identity(SUM).store(im);
        };
        return (2 * T::BYTES, identity, combine_complex::<T>, |_| false);
    }
    let identity = |op, value: &mut [u8]| T::identity(op).store(value);
    (T::BYTES, identity, combine_real::<T>, |value| {
        T::load(value).compare(T::load(value)).is_none()
    })
}

fn combine_real<T: Real>(op: i64, left: &mut [u8], right: &[u8]) {
    let (op, keeps_nan) = (op & !KEEP_NAN, op & KEEP_NAN != 0);
    for (left, right) in pairs(T::BYTES, left, right) {
        let (a, b) = (T::load(left), T::load(right));
        let takes_right = match (op, a.compare(b)) {
            (SUM | PRODUCT, _) => {
                if op == SUM { a.plus(b) } else { a.times(b) }.store(left);
                continue;
            }
            (_, None) if keeps_nan => {
                is_absent(left) || a.compare(a).is_some() && !is_absent(right)
            }
            (_, None) => is_absent(left) || b.compare(b).is_some(),
            (MAX, Some(order)) => order.is_lt(),
            (_, Some(order)) => order.is_gt(),
        };
        if takes_right {
            left.copy_from_slice(right);
        }
    }
}

fn combine_complex<T: Real>(op: i64, left: &mut [u8], right: &[u8]) {
    if op == SUM {
        return combine_real::<T>(op, left, right);
    }
    for (left, right) in pairs(2 * T::BYTES, left, right) {
        let (re, im) = left.split_at_mut(T::BYTES);
        let (a, b) = (T::load(re), T::load(im));
        let (c, d) = (T::load(&right[..T::BYTES]), T::load(&right[T::BYTES..]));
        a.times(c).minus(b.times(d)).store(re);
        a.times(d).plus(b.times(c)).store(im);
    }
}

trait Real: Copy {
    /// In memory, with any padding.
    const BYTES: usize;
    fn load(bytes: &[u8]) -> Self;
    fn store(self, bytes: &mut [u8]);
    fn identity(op: i64) -> Self;
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn compare(self, other: Self) -> Option<Ordering>;
}

macro_rules! hardware_real {
    ($($real:ty),*) => {$(
        impl Real for $real {
            const BYTES: usize = size_of::<Self>();
            fn load(bytes: &[u8]) -> Self {
                Self::from_bits(load(bytes) as _)
            }
            fn store(self, bytes: &mut [u8]) {
                store(self.to_bits().into(), bytes);
            }
            fn identity(op: i64) -> Self {
                [0.0, 1.0, Self::NEG_INFINITY, Self::INFINITY][op as usize]
            }
            fn plus(self, other: Self) -> Self {
                self + other
            }
            fn minus(self, other: Self) -> Self {
                self - other
            }
            fn times(self, other: Self) -> Self {
                self * other
            }
            fn compare(self, other: Self) -> Option<Ordering> {
                self.partial_cmp(&other)
            }
        }
    )*};
}
hardware_real!(f32, f64);

/// A format that Rust has no type for.
#[derive(Clone, Copy)]
struct Soft<F>(F);

impl<F: Float> Real for Soft<F> {
    const BYTES: usize = (F::BITS / 8).next_power_of_two();
    fn load(bytes: &[u8]) -> Self {
        let bits = load(bytes) as u128 & (u128::MAX >> (128 - F::BITS));
        Self(F::from_bits(bits))
    }
    fn store(self, bytes: &mut [u8]) {
        store(self.0.to_bits() as i128, bytes);
    }
    fn identity(op: i64) -> Self {
        Self([F::ZERO, F::from_u128(1).value, -F::INFINITY, F::INFINITY][op as usize])
    }
    fn plus(self, other: Self) -> Self {
        Self((self.0 + other.0).value)
    }
    fn minus(self, other: Self) -> Self {
        Self((self.0 - other.0).value)
    }
    fn times(self, other: Self) -> Self {
        Self((self.0 * other.0).value)
    }
    fn compare(self, other: Self) -> Option<Ordering> {
        self.0.partial_cmp(&other.0)
    }
}
