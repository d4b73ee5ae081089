//! Times, rates and sizes, read from text with a unit and held as whole numbers.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Mul, Sub};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A time or a duration. Sums and products saturate.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct Picoseconds(pub u64);

/// Bits a second; never zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Rate(pub u64);

/// Unit names with their worth. Of names that are worth the same, the last is the one printed.
type Units = [(&'static str, u64)];

const TIMES: &Units = &[
    ("ps", 1),
    ("ns", 1_000),
    ("\u{b5}s", 1_000_000),
    ("\u{3bc}s", 1_000_000),
    ("us", 1_000_000),
    ("ms", 1_000_000_000),
    ("s", 1_000_000_000_000),
];
const RATES: &Units = &[
    ("bps", 1),
    ("kbps", 1_000),
    ("Mbps", 1_000_000),
    ("Gbps", 1_000_000_000),
    ("Tbps", 1_000_000_000_000),
];
const SIZES: &Units = &[
    ("", 1),
    ("B", 1),
    ("bytes", 1),
    ("kB", 1_000),
    ("KiB", 1 << 10),
    ("MB", 1_000_000),
    ("MiB", 1 << 20),
    ("GB", 1_000_000_000),
    ("GiB", 1 << 30),
];

fn scaled(text: &str, units: &Units) -> Option<f64> {
    let number = text.trim().trim_end_matches(char::is_alphabetic);
    let unit = &text.trim()[number.len()..];
    let number: f64 = number.trim().parse().ok()?;
    let (_, worth) = units.iter().find(|u| u.0.eq_ignore_ascii_case(unit))?;
    let value = number * *worth as f64;
    (0.0..u64::MAX as f64).contains(&value).then_some(value)
}

fn show(f: &mut fmt::Formatter<'_>, value: u64, units: &Units) -> fmt::Result {
    let (name, worth) = units.iter().rfind(|u| u.1 <= value).unwrap_or(&units[0]);
    let number = value as f64 / *worth as f64;
    match f.precision() {
        Some(digits) => write!(f, "{number:.digits$}{name}"),
        None => f.pad(&format!("{number}{name}")),
    }
}

pub(crate) fn parse_bytes(text: &str) -> Option<u64> {
    scaled(text, SIZES)
        .filter(|bytes| bytes.fract() == 0.0)
        .map(|bytes| bytes as u64)
}

/// A positive number with a prefix such as `G`, and perhaps one of `units`. Only a unit's case counts
/// for a `B`, since `b` is a bit.
pub(crate) fn parse_speed(text: &str, units: &[&str]) -> Option<u64> {
    const PREFIXES: &Units = &[
        ("", 1),
        ("k", 1_000),
        ("M", 1_000_000),
        ("Mi", 1 << 20),
        ("G", 1_000_000_000),
        ("Gi", 1 << 30),
        ("T", 1_000_000_000_000),
        ("Ti", 1 << 40),
        ("P", 1_000_000_000_000_000),
    ];
    let lower = text.to_ascii_lowercase();
    let unit = units
        .iter()
        .find(|unit| text.ends_with(*unit) || lower.ends_with(*unit));
    let speed = scaled(
        &text[..text.len() - unit.map_or(0, |unit| unit.len())],
        PREFIXES,
    )?;
    (speed >= 1.0).then_some(speed.round() as u64)
}

impl FromStr for Picoseconds {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        scaled(text, TIMES)
            .or_else(|| text.trim().parse().ok().filter(|&bare| bare == 0.0))
            .map(|ps| Self(ps.round() as u64))
            .ok_or_else(|| "expected a time with its unit (ps, ns, us, ms or s), as in 10us".into())
    }
}

impl FromStr for Rate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.contains("Bps") || text.contains("B/s") {
            return Err("a capital B means bytes; give the rate in bits, as in 100Gbps".into());
        }
        scaled(&text.replace("b/s", "bps"), RATES)
            .filter(|&bits| bits >= 1.0)
            .map(|bits| Self(bits.round() as u64))
            .ok_or_else(|| {
                "expected a positive rate with its unit (bps, kbps, Mbps, Gbps or Tbps), as in 100Gbps"
                    .into()
            })
    }
}

impl fmt::Display for Picoseconds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        show(f, self.0, TIMES)
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        show(f, self.0, RATES)
    }
}

impl Rate {
    /// How long `bytes` take at this rate, rounded up.
    pub fn time(self, bytes: u64) -> Picoseconds {
        let ps = (u128::from(bytes) * 8_000_000_000_000).div_ceil(self.0.into());
        Picoseconds(ps.try_into().unwrap_or(u64::MAX))
    }
}

impl Add for Picoseconds {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Picoseconds {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Picoseconds {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl Mul<u64> for Picoseconds {
    type Output = Self;

    fn mul(self, times: u64) -> Self {
        Self(self.0.saturating_mul(times))
    }
}

impl Sum for Picoseconds {
    fn sum<I: Iterator<Item = Self>>(times: I) -> Self {
        times.fold(Self(0), Add::add)
    }
}
