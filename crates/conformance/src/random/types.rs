//! Fortran's types, and expressions whose magnitude is known.

use super::Generator;

/// No variable holds a number, or a part of a complex number, of greater magnitude.
pub(super) const LIMIT: i64 = 60;

/// Each has its kind, or for `Character` its length.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Type {
    Integer(u8),
    Real(u8),
    Complex(u8),
    Logical(u8),
    Character(u8),
}

use Type::{Character, Complex, Integer, Logical, Real};

/// Text that may stand as an operand.
#[derive(Clone)]
pub(super) struct Expr {
    pub text: String,
    /// The greatest magnitude that it can have.
    pub bound: i64,
}

impl Expr {
    pub fn small(text: String) -> Expr {
        Expr { text, bound: LIMIT }
    }
}

impl Generator {
    pub(super) fn any_type(&mut self) -> Type {
        match self.between(0..=15) {
            0..=5 => Integer(self.pick(&[4, 4, 4, 4, 8, 2, 1])),
            6..=11 => Real(self.pick(&[4, 8])),
            12..=13 => Complex(self.pick(&[4, 8])),
            14 => Logical(self.pick(&[4, 4, 1, 8])),
            _ => Character(self.pick(&[1, 3])),
        }
    }
}

impl Type {
    pub const INTEGER: Type = Integer(4);
    pub const LOGICAL: Type = Logical(4);

    pub fn is_numeric(self) -> bool {
        matches!(self, Integer(_) | Real(_) | Complex(_))
    }

    pub fn declaration(self) -> String {
        match self {
            Integer(4) => "integer".into(),
            Real(4) => "real".into(),
            Logical(4) => "logical".into(),
            Integer(kind) => format!("integer({kind})"),
            Real(kind) => format!("real({kind})"),
            Complex(kind) => format!("complex({kind})"),
            Logical(kind) => format!("logical({kind})"),
            Character(length) => format!("character({length})"),
        }
    }

    /// Whole numbers up to this magnitude are exact.
    pub fn capacity(self) -> i64 {
        match self {
            Integer(1) => i8::MAX.into(),
            Integer(2) => i16::MAX.into(),
            _ => 1 << 24,
        }
    }

    pub fn literal(self, value: i64) -> Expr {
        let suffix = |kind| {
            if kind == 4 {
                String::new()
            } else {
                format!("_{kind}")
            }
        };
        let text = match self {
            Integer(kind) => format!("{value}{}", suffix(kind)),
            Real(kind) => format!("{value}.0{}", suffix(kind)),
            Complex(kind) => format!("({value}.0{0},{1}.0{0})", suffix(kind), -value / 2),
            Logical(kind) => format!(".{}.{}", value % 2 == 0, suffix(kind)),
            Character(length) => {
                let letter = |i| char::from(b'A' + (value * i64::from(i)).rem_euclid(26) as u8);
                format!("'{}'", (1..=length).map(letter).collect::<String>())
            }
        };
        let text = if text.starts_with('-') {
            format!("({text})")
        } else {
            text
        };
        Expr {
            text,
            bound: value.abs(),
        }
    }

    /// Makes a value of this type from one of another. Both are within [`LIMIT`].
    pub fn convert(self, from: Type, x: &str) -> String {
        match (from, self) {
            _ if from == self => x.into(),
            (Logical(_), Logical(kind)) => format!("logical({x},{kind})"),
            (Logical(_), _) => format!(
                "merge({},{},{x})",
                self.literal(7).text,
                self.literal(-4).text
            ),
            (Character(1), _) => self.convert(Type::INTEGER, &format!("(iachar({x})-70)")),
            (Character(_), _) => self.convert(Type::INTEGER, &format!("scan({x},'ABCDEFGHIJKLM')")),
            (_, Integer(kind)) => format!("int({x},{kind})"),
            (_, Real(kind)) => format!("real({x},{kind})"),
            (Complex(_), Complex(kind)) => format!("cmplx({x},kind={kind})"),
            (_, Complex(kind)) => format!("cmplx({x},mod(int({x}),7),{kind})"),
            (Integer(4), Logical(_)) => {
                self.convert(Type::LOGICAL, &format!("(modulo({x},5) < 2)"))
            }
            (Integer(4), Character(1)) => format!("achar(65+modulo({x},26))"),
            (Integer(4), Character(_)) => {
                format!("(achar(65+modulo({x},26))//'Z'//achar(70+mod({x},5)))")
            }
            _ => self.convert(Type::INTEGER, &format!("int({x})")),
        }
    }

    /// Takes a remainder if the magnitude could pass `bound`.
    pub fn confine(self, value: Expr, bound: i64) -> Expr {
        if value.bound <= bound || !self.is_numeric() {
            return value;
        }
        let (x, bound) = (value.text, bound.min(LIMIT));
        let text = match self {
            Complex(kind) => {
                let m = Real(kind).literal(bound + 1).text;
                format!("cmplx(mod(real({x}),{m}),mod(aimag({x}),{m}),{kind})")
            }
            _ => format!("mod({x},{})", self.literal(bound + 1).text),
        };
        Expr { text, bound }
    }

    /// A statement that prints its own line number, for which `@` stands, and then the items.
    pub fn print(self, items: &str) -> String {
        let edit = match self {
            Integer(_) => "I0",
            Real(_) | Complex(_) => "F11.1",
            Logical(_) => "L1",
            Character(_) => "A",
        };
        format!("print '(A,*(1X,{edit}))', 'L@', {items}")
    }
}
