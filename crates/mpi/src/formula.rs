//! How a value was computed from the rank, the size and run-time values.
//!
//! A formula only explains a value. Two values are equal whatever their formulas.

use crate::operator::{Operator, Type};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use std::hash::{Hash, Hasher};

/// A longer formula explains nothing.
const MOST_TERMS: u32 = 40;
const MOST_SIZE_TERMS: u32 = 5;
const MOST_FORMULAS: usize = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Formula(pub u32);

impl Formula {
    /// The value stands for itself.
    pub(crate) const CONSTANT: Self = Self(u32::MAX);
    pub(crate) const LOST: Self = Self(u32::MAX - 1);

    pub(crate) fn is_constant(self) -> bool {
        self.0 == Self::CONSTANT.0
    }

    pub(crate) fn is_lost(self) -> bool {
        self.0 == Self::LOST.0
    }
}

impl PartialEq for Formula {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Formula {}

impl Hash for Formula {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

#[derive(PartialEq, Eq, Hash)]
enum Term {
    Name(String),
    Number(i64, Type),
    Apply(Operator, u32, u32),
    Choice([u32; 3]),
}

/// Each term is kept once, with its length.
#[derive(Default)]
pub(crate) struct Formulas(IndexSet<(Term, u32), FxBuildHasher>);

impl Formulas {
    fn add(&mut self, term: Term, parts: &[Formula]) -> Formula {
        if parts.iter().any(|part| part.is_lost()) {
            return Formula::LOST;
        }
        let length = 1 + parts
            .iter()
            .map(|part| self.0[part.0 as usize].1)
            .sum::<u32>();
        if length > MOST_TERMS || self.0.len() == MOST_FORMULAS {
            return Formula::LOST;
        }
        Formula(self.0.insert_full((term, length)).0 as u32)
    }

    pub(crate) fn name(&mut self, name: &str) -> Formula {
        self.add(Term::Name(name.to_owned()), &[])
    }

    pub(crate) fn name_of(&self, formula: Formula) -> Option<&str> {
        match &self.0.get_index(formula.0 as usize)?.0 {
            Term::Name(name) => Some(name),
            _ => None,
        }
    }

    pub(crate) fn number(&mut self, bits: i64, ty: Type) -> Formula {
        let ty = if ty.is_real() { ty } else { Type::Integer(64) };
        self.add(Term::Number(bits, ty), &[])
    }

    pub(crate) fn choice(&mut self, parts: [Formula; 3]) -> Formula {
        self.add(Term::Choice(parts.map(|part| part.0)), &parts)
    }

    pub(crate) fn apply(
        &mut self,
        operator: Operator,
        ty: Type,
        a: Formula,
        b: Formula,
    ) -> Formula {
        use Operator::*;
        let integer = |formula: Formula| match self.0.get_index(formula.0 as usize) {
            Some(&(Term::Number(number, ty), _)) if !ty.is_real() => Some(number),
            _ => None,
        };
        let inner = self.0.get_index(a.0 as usize).map(|inner| &inner.0);
        match (operator, integer(a), integer(b), inner) {
            (Convert(to) | UnsignedConvert(to), ..) if to.is_real() == ty.is_real() => a,
            (Add | Subtract | Xor | Or | ShiftLeft | ShiftRight, _, Some(0), _) => a,
            (Multiply | Divide, _, Some(1), _) => a,
            (Add, Some(0), ..) | (Multiply, Some(1), ..) => b,
            (Subtract, _, Some(number), _) => {
                let negated = self.number(number.wrapping_neg(), ty);
                self.apply(Add, ty, a, negated)
            }
            (Add, _, Some(number), Some(&Term::Apply(Add, rest, added)))
                if integer(Formula(added)).is_some() =>
            {
                let sum = number.wrapping_add(integer(Formula(added)).unwrap_or(0));
                let sum = self.number(sum, ty);
                self.apply(Add, ty, Formula(rest), sum)
            }
            (Subtract, ..) if let Some(divisor) = self.rounding(b, a) => {
                self.apply(Remainder, ty, a, divisor)
            }
            _ if operator.spelling().1 == 1 => self.add(Term::Apply(operator, a.0, 0), &[a]),
            _ => self.add(Term::Apply(operator, a.0, b.0), &[a, b]),
        }
    }

    /// The `n` of `value / n * n`.
    fn rounding(&self, product: Formula, value: Formula) -> Option<Formula> {
        let term = |number: u32| self.0.get_index(number as usize).map(|own| &own.0);
        let &Term::Apply(Operator::Multiply, a, b) = term(product.0)? else {
            return None;
        };
        let divides = |&(quotient, n): &(u32, u32)| {
            term(quotient) == Some(&Term::Apply(Operator::Divide, value.0, n))
        };
        [(a, b), (b, a)]
            .iter()
            .find(|own| divides(own))
            .map(|own| Formula(own.1))
    }

    /// Whether it is a long way to say a number that depends on the size alone.
    pub(crate) fn is_roundabout(&self, formula: Formula) -> bool {
        let length = self.0.get_index(formula.0 as usize).map(|own| own.1);
        length.is_some_and(|length| length > MOST_SIZE_TERMS)
            && self.names_only(formula.0, &|name| name == "size")
    }

    /// Whether it means the same on every rank.
    pub(crate) fn is_shared(&self, formula: Formula) -> bool {
        let is_shared = |name: &str| {
            name != "rank" && !name.starts_with("comm_") && !name.starts_with("cart_shift(")
        };
        formula.is_constant() || !formula.is_lost() && self.names_only(formula.0, &is_shared)
    }

    fn names_only(&self, term: u32, allows: &impl Fn(&str) -> bool) -> bool {
        let all = |parts: &[u32]| parts.iter().all(|&part| self.names_only(part, allows));
        match self.0[term as usize].0 {
            Term::Name(ref name) => allows(name),
            Term::Number(..) => true,
            Term::Apply(operator, a, b) => all(&[a, b][..operator.spelling().1]),
            Term::Choice(parts) => all(&parts),
        }
    }

    /// In C's notation. Only sums and products go without brackets.
    pub(crate) fn text(&self, formula: Formula) -> String {
        self.within(formula.0, 0)
    }

    fn within(&self, term: u32, outer: u8) -> String {
        let (text, binding) = match self.0[term as usize].0 {
            Term::Name(ref name) => (name.clone(), 4),
            Term::Number(bits, Type::Single) => (format!("{:?}", f32::from_bits(bits as u32)), 4),
            Term::Number(bits, Type::Double) => (format!("{:?}", f64::from_bits(bits as u64)), 4),
            Term::Number(number, _) => (number.to_string(), 4),
            Term::Choice(parts) => {
                let [condition, then, otherwise] = parts.map(|part| self.within(part, 1));
                (format!("{condition} ? {then} : {otherwise}"), 0)
            }
            Term::Apply(operator, a, b) => self.application(operator, a, b),
        };
        if binding < outer {
            format!("({text})")
        } else {
            text
        }
    }

    fn application(&self, operator: Operator, a: u32, b: u32) -> (String, u8) {
        let (sign, operands) = operator.spelling();
        if operands == 1 {
            return (format!("{sign}({})", self.within(a, 0)), 4);
        }
        let (left, right, binding) = match sign {
            "+" | "-" => (2, 3, 2),
            "*" | "/" | "%" => (3, 4, 3),
            _ if sign.starts_with(char::is_alphabetic) => {
                return (
                    format!("{sign}({}, {})", self.within(a, 0), self.within(b, 0)),
                    4,
                );
            }
            _ => (4, 4, 1),
        };
        let (a, b) = (self.within(a, left), self.within(b, right));
        match b.strip_prefix('-').filter(|_| sign == "+") {
            Some(negated) => (format!("{a} - {negated}"), binding),
            None => (format!("{a} {sign} {b}"), binding),
        }
    }
}
