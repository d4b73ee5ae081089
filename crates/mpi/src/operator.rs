//! Arithmetic on known numbers, as the machine would do it.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// Of so many bits, at most 64.
    Integer(u8),
    Single,
    Double,
    Pointer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    Min,
    Max,
    Abs,
    Negate,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Convert(Type),
    /// These take their operands as unsigned.
    UnsignedDivide,
    UnsignedRemainder,
    UnsignedShift,
    UnsignedLess,
    UnsignedLessOrEqual,
    UnsignedConvert(Type),
    LeadingZeros,
    TrailingZeros,
    Ones,
    /// The function with this number in `FUNCTIONS`.
    Math(u8),
}

type Math = (&'static str, fn(f32, f32) -> f32, fn(f64, f64) -> f64);

macro_rules! math {
    ($($name:literal => |$a:pat_param, $b:pat_param| $body:expr),* $(,)?) => {
        &[$(($name, |$a, $b| $body, |$a, $b| $body)),*]
    };
}

const FUNCTIONS: &[Math] = math! {
    "sqrt" => |a, _| a.sqrt(), "cbrt" => |a, _| a.cbrt(), "exp" => |a, _| a.exp(),
    "exp2" => |a, _| a.exp2(), "log" => |a, _| a.ln(), "log2" => |a, _| a.log2(),
    "log10" => |a, _| a.log10(), "floor" => |a, _| a.floor(), "ceil" => |a, _| a.ceil(),
    "trunc" => |a, _| a.trunc(), "round" => |a, _| a.round(),
    "rint" => |a, _| a.round_ties_even(), "nearbyint" => |a, _| a.round_ties_even(),
    "sin" => |a, _| a.sin(), "cos" => |a, _| a.cos(), "tan" => |a, _| a.tan(),
    "atan" => |a, _| a.atan(), "copysign" => |a, b| a.copysign(b),
};

impl Type {
    pub fn bytes(self) -> i64 {
        match self {
            Self::Integer(bits) => i64::from(bits.div_ceil(8)),
            Self::Single => 4,
            Self::Double | Self::Pointer => 8,
        }
    }

    pub fn is_real(self) -> bool {
        matches!(self, Self::Single | Self::Double)
    }

    fn bits(self) -> u32 {
        match self {
            Self::Integer(bits) => bits.into(),
            other => other.bytes() as u32 * 8,
        }
    }

    /// The form that a register holds: the sign is extended, but true is 1.
    pub fn wrap(self, number: i64) -> i64 {
        match 64 - self.bits() {
            63 => number & 1,
            spare => number << spare >> spare,
        }
    }

    fn unsigned(self, number: i64) -> u64 {
        number as u64 & u64::MAX >> (64 - self.bits())
    }

    pub(crate) fn real(self, bits: i64) -> f64 {
        match self {
            Self::Single => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits as u64),
        }
    }

    /// The bits of the nearest number of this type.
    pub fn encode(self, number: f64) -> i64 {
        match self {
            Self::Single => self.wrap((number as f32).to_bits().into()),
            Self::Double => number.to_bits() as i64,
            _ => self.wrap(number as i64),
        }
    }
}

impl Operator {
    /// The function of C's library, or the LLVM intrinsic, that has this name less its type.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "smin" | "minnum" | "minimum" | "fmin" => Self::Min,
            "smax" | "maxnum" | "maximum" | "fmax" => Self::Max,
            "abs" | "labs" | "fabs" => Self::Abs,
            "pow" | "ipowi" => Self::Power,
            "fmod" => Self::Remainder,
            "ctlz" => Self::LeadingZeros,
            "cttz" => Self::TrailingZeros,
            "ctpop" => Self::Ones,
            _ => Self::Math(FUNCTIONS.iter().position(|known| known.0 == name)? as u8),
        })
    }

    pub(crate) fn is_comparison(self) -> bool {
        use Operator::*;
        matches!(
            self,
            Equal | NotEqual | Less | LessOrEqual | UnsignedLess | UnsignedLessOrEqual
        )
    }

    /// Its sign or name in a formula, and its number of operands.
    pub(crate) fn spelling(self) -> (&'static str, usize) {
        use Operator::*;
        match self {
            Add => ("+", 2),
            Subtract => ("-", 2),
            Multiply => ("*", 2),
            Divide | UnsignedDivide => ("/", 2),
            Remainder | UnsignedRemainder => ("%", 2),
            And => ("&", 2),
            Or => ("|", 2),
            Xor => ("^", 2),
            ShiftLeft => ("<<", 2),
            ShiftRight | UnsignedShift => (">>", 2),
            Equal => ("==", 2),
            NotEqual => ("!=", 2),
            Less | UnsignedLess => ("<", 2),
            LessOrEqual | UnsignedLessOrEqual => ("<=", 2),
            Power => ("pow", 2),
            Min => ("min", 2),
            Max => ("max", 2),
            Abs => ("abs", 1),
            Negate => ("-", 1),
            Convert(to) | UnsignedConvert(to) if to.is_real() => ("real", 1),
            Convert(_) | UnsignedConvert(_) => ("int", 1),
            LeadingZeros => ("leadz", 1),
            TrailingZeros => ("trailz", 1),
            Ones => ("popcnt", 1),
            Math(number) => match FUNCTIONS[usize::from(number)].0 {
                "copysign" => ("copysign", 2),
                name => (name, 1),
            },
        }
    }

    /// `None` where the result is not defined, or is not a number.
    pub(crate) fn apply(self, ty: Type, a: i64, b: i64) -> Option<i64> {
        use Operator::*;
        if ty.is_real() {
            return self.apply_real(ty, ty.real(a), ty.real(b));
        }
        let (x, y) = (ty.unsigned(a), ty.unsigned(b));
        let signed = if ty == Type::Integer(1) { -a } else { a };
        let shift = u32::try_from(b).ok().filter(|&shift| shift < ty.bits());
        Some(ty.wrap(match self {
            Add => a.wrapping_add(b),
            Subtract => a.wrapping_sub(b),
            Multiply => a.wrapping_mul(b),
            Divide => a.checked_div(b)?,
            Remainder => a.checked_rem(b)?,
            Power if b < 0 && a.unsigned_abs() > 1 => 0,
            Power => a.wrapping_pow(b.unsigned_abs().try_into().ok()?),
            And => a & b,
            Or => a | b,
            Xor => a ^ b,
            ShiftLeft => a << shift?,
            ShiftRight => a >> shift?,
            Min => a.min(b),
            Max => a.max(b),
            Abs => a.wrapping_abs(),
            Negate => a.wrapping_neg(),
            Equal => (a == b).into(),
            NotEqual => (a != b).into(),
            Less => (a < b).into(),
            LessOrEqual => (a <= b).into(),
            UnsignedDivide => x.checked_div(y)? as i64,
            UnsignedRemainder => x.checked_rem(y)? as i64,
            UnsignedShift => (x >> shift?) as i64,
            UnsignedLess => (x < y).into(),
            UnsignedLessOrEqual => (x <= y).into(),
            LeadingZeros => (x.leading_zeros() + ty.bits() - 64).into(),
            TrailingZeros => x.trailing_zeros().min(ty.bits()).into(),
            Ones => x.count_ones().into(),
            Convert(to) if to.is_real() => return Some(to.encode(signed as f64)),
            Convert(to) => return Some(to.wrap(signed)),
            UnsignedConvert(to) if to.is_real() => return Some(to.encode(x as f64)),
            UnsignedConvert(to) => return Some(to.wrap(x as i64)),
            Math(_) => return None,
        }))
    }

    fn apply_real(self, ty: Type, a: f64, b: f64) -> Option<i64> {
        use Operator::*;
        if a.is_nan() || b.is_nan() {
            return None;
        }
        // A double has room to round the basic operations on singles only once.
        Some(ty.encode(match self {
            Add => a + b,
            Subtract => a - b,
            Multiply => a * b,
            Divide => a / b,
            Remainder => a % b,
            Power => a.powf(b),
            Min => a.min(b),
            Max => a.max(b),
            Abs => a.abs(),
            Negate => -a,
            Equal => return Some((a == b).into()),
            NotEqual => return Some((a != b).into()),
            Less => return Some((a < b).into()),
            LessOrEqual => return Some((a <= b).into()),
            Convert(to) | UnsignedConvert(to) => return Some(to.encode(a)),
            Math(number) if ty == Type::Single => {
                FUNCTIONS[usize::from(number)].1(a as f32, b as f32).into()
            }
            Math(number) => FUNCTIONS[usize::from(number)].2(a, b),
            _ => return None,
        }))
    }
}
