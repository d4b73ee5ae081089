//! Sums of doubles without rounding, which so do not depend on the order of their terms.
//!
//! A sum is a fixed-point number that spans all doubles, as in Kulisch, *Computer Arithmetic and
//! Validity*. A run of terms is first added in floating point, by the error-free extraction of Rump,
//! Ogita and Oishi, *Accurate Floating-Point Summation*.

use crate::abi::exact_sum::{TERMS, WORDS};

/// A digit has 32 bits in a word of 64, so the sums of many ranks add word by word.
const DIGIT: u32 = 32;
const DIGITS: usize = WORDS as usize - 3;
/// The exponent of the lowest bit of the least double.
const LEAST: i32 = -1074;
const LANES: usize = 8;
/// The bits that the sum of a run may have more than any of its terms.
const HEADROOM: i32 = TERMS.ilog2() as i32 + 1;
/// Extraction neither overflows nor underflows for terms within so many binary orders of 1.
const MODERATE: i32 = 900;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Sum {
    digits: [i64; DIGITS],
    /// How many terms were +∞, −∞ and NaN.
    specials: [i64; 3],
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

fn greater(one: f64, other: f64) -> f64 {
    if other > one { other } else { one }
}

/// Takes the leading bits off terms below `2^exponent`. Gives their exact sum in two parts, and the
/// greatest magnitude that is left.
#[inline(always)]
fn extract(terms: &mut [[f64; LANES]], exponent: i32) -> ([f64; 2], f64) {
    let first = exponent + HEADROOM;
    let scales = [first, first - 52 + HEADROOM].map(|own| 1.5 * power_of_two(own));
    let (mut parts, mut left) = ([[0.0; LANES]; 2], [0.0; LANES]);
    for terms in terms {
        for (part, scale) in parts.iter_mut().zip(scales) {
            for (total, term) in part.iter_mut().zip(&mut *terms) {
                let leading = (*term + scale) - scale;
                (*total, *term) = (*total + leading, *term - leading);
            }
        }
        left = std::array::from_fn(|lane| greater(left[lane], terms[lane].abs()));
    }
    (
        parts.map(|part| part.iter().sum()),
        left.into_iter().fold(0.0, greater),
    )
}

impl Sum {
    pub const ZERO: Self = Self {
        digits: [0; DIGITS],
        specials: [0; 3],
    };

    /// Takes at most [`TERMS`] terms, and leaves them undefined.
    pub fn add_all(&mut self, terms: &mut [f64]) {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            #[target_feature(enable = "avx2")]
            fn widely(sum: &mut Sum, terms: &mut [f64]) {
                sum.add_run(terms);
            }
            // SAFETY: the processor has the feature.
            return unsafe { widely(self, terms) };
        }
        self.add_run(terms);
    }

    #[inline(always)]
    fn add_run(&mut self, terms: &mut [f64]) {
        let (terms, rest) = terms.as_chunks_mut::<LANES>();
        rest.iter().for_each(|&term| self.add(term));
        // A NaN never compares, so it is found by what it makes of a product with 0.
        let (mut most, mut spoiled) = ([0.0; LANES], [0.0; LANES]);
        for terms in &*terms {
            most = std::array::from_fn(|lane| greater(most[lane], terms[lane].abs()));
            spoiled = std::array::from_fn(|lane| spoiled[lane] + terms[lane] * 0.0);
        }
        let is_finite = spoiled.iter().all(|&own| own == 0.0);
        let mut most = most.into_iter().fold(0.0, greater);
        while is_finite && (power_of_two(-MODERATE)..power_of_two(MODERATE)).contains(&most) {
            let parts;
            (parts, most) = extract(terms, (most.to_bits() >> 52) as i32 - 1022);
            parts.into_iter().for_each(|part| self.add(part));
        }
        if !is_finite || most > 0.0 {
            terms.as_flattened().iter().for_each(|&term| self.add(term));
        }
        self.carry();
    }

    fn add(&mut self, term: f64) {
        if !term.is_finite() {
            self.specials[if term.is_nan() {
                2
            } else {
                usize::from(term < 0.0)
            }] += 1;
            return;
        }
        let (biased, fraction) = (term.abs().to_bits() >> 52, term.to_bits() & ((1 << 52) - 1));
        let (mantissa, shift) = (
            fraction | u64::from(biased > 0) << 52,
            biased.max(1) as u32 - 1,
        );
        let (bits, sign) = (
            u128::from(mantissa) << (shift % DIGIT),
            if term < 0.0 { -1 } else { 1 },
        );
        for (at, digit) in (0..3).zip(&mut self.digits[(shift / DIGIT) as usize..]) {
            *digit += sign * i64::from((bits >> (at * DIGIT)) as u32);
        }
    }

    /// Leaves every digit but the last in its range, and the sign in the last.
    fn carry(&mut self) {
        let mut carry = 0;
        for digit in &mut self.digits[..DIGITS - 1] {
            let total = *digit + carry;
            (*digit, carry) = (i64::from(total as u32), total >> DIGIT);
        }
        self.digits[DIGITS - 1] += carry;
    }

    /// The nearest double.
    pub fn rounded(mut self) -> f64 {
        match self.specials.map(|count| count > 0) {
            [false, false, false] => {}
            [true, false, false] => return f64::INFINITY,
            [false, true, false] => return f64::NEG_INFINITY,
            _ => return f64::NAN,
        }
        self.carry();
        let is_negative = self.digits[DIGITS - 1] < 0;
        if is_negative {
            self.digits = self.digits.map(|digit| -digit);
            self.carry();
        }
        let top = self.digits.iter().rposition(|&digit| digit != 0);
        let (lower, upper) = self.digits.split_at(top.unwrap_or(0).saturating_sub(2));
        let leading = upper[..3]
            .iter()
            .rfold(0, |bits, &digit| bits << DIGIT | digit as u128);
        // The lowest bit stands for all that are left out, which decide a tie.
        let leading = leading | u128::from(lower.iter().any(|&digit| digit != 0));
        let exponent = LEAST + (lower.len() as u32 * DIGIT) as i32;
        let magnitude =
            leading as f64 * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2);
        if is_negative { -magnitude } else { magnitude }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sum(terms: &[f64], run: usize) -> f64 {
        let mut sum = Sum::ZERO;
        terms
            .to_vec()
            .chunks_mut(run)
            .for_each(|run| sum.add_all(run));
        sum.rounded()
    }

    #[test]
    fn agrees_with_integers_in_any_runs_and_at_any_scale() {
        let mut state = 1u64;
        let mut next = || {
            state = state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1);
            i128::from(state as i64 >> 11) << (state >> 20 & 63).min(58)
        };
        for exponent in [-1000, -500, -60, 0, 700, 880] {
            let numbers = Vec::from_iter((0..3000).map(|_| next()));
            let scaled = |number: i128| number as f64 * power_of_two(exponent);
            let terms = Vec::from_iter(numbers.iter().copied().map(scaled));
            for run in [1, 13, TERMS as usize] {
                assert_eq!(sum(&terms, run), scaled(numbers.iter().sum()));
            }
        }
    }

    #[test]
    fn has_the_ends_of_the_range() {
        let (least, padded) = (f64::from_bits(1), |terms: &[f64]| {
            sum(&[terms, &[0.0; 16]].concat(), 99)
        });
        assert_eq!(
            padded(&[f64::MAX, f64::MAX, least, -f64::MAX, -f64::MAX]),
            least
        );
        assert_eq!(padded(&[1.0, f64::EPSILON / 2.0]), 1.0);
        assert_eq!(
            padded(&[-1.0, -f64::EPSILON / 2.0, -least]),
            -1.0 - f64::EPSILON
        );
        assert_eq!(padded(&[f64::MAX, f64::MAX]), f64::INFINITY);
        assert_eq!(padded(&[1.0, f64::NEG_INFINITY]), f64::NEG_INFINITY);
        assert!(
            padded(&[f64::INFINITY, f64::NEG_INFINITY]).is_nan() && padded(&[f64::NAN]).is_nan()
        );
        assert_eq!(padded(&[]), 0.0);
    }
}
