//! What one rank knows of a value.
//!
//! An unknown value is a symbol, with the reason that it is unknown and the range that it lies in.
//! Symbols are shared by all ranks. An *exact* one stands for one value of the run, so two that are
//! the same are equal on any ranks. Any other only stands for its range.

use crate::formula::{Formula, Formulas};
use crate::operator::{Operator, Type};
use crate::program::Line;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use std::rc::Rc;

/// A value that may be more things than this may be anything.
const MOST_OPTIONS: usize = 128;
/// Later symbols are not exact.
const MOST_SYMBOLS: usize = 1 << 20;

pub(crate) type ObjectId = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Value {
    Known(i64, Formula),
    Pointer(ObjectId, i64),
    Symbol(u32, Formula),
    Undefined,
}

/// Why a value is unknown. Later causes hide earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Cause {
    /// Among run-time values, it mostly comes of paths that no run takes.
    Opaque,
    /// The only cause that leaves a pattern persistent.
    Input,
    Reread,
    Long,
    Data,
    Received,
    Foreign,
    Indirect,
    Recursion,
    Exception,
    Budget,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Reason {
    pub cause: Cause,
    pub line: Line,
    /// A bit for each run-time value that it depends on. The last stands for all the rest.
    pub inputs: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Bounds {
    Any,
    OneOf(Rc<[Value]>),
    /// A pointer into this object.
    Inside(ObjectId),
    /// In the communicator with this number, a rank that sends to this one.
    Sender(u32),
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Identity {
    Fresh(usize),
    Apply(Operator, Type, Value, Value),
    Choice([Value; 3]),
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Symbol {
    identity: Option<Identity>,
    bounds: Bounds,
    reason: Reason,
}

#[derive(Default)]
pub(crate) struct Values {
    symbols: IndexSet<Symbol, FxBuildHasher>,
    pub formulas: Formulas,
}

impl Value {
    pub(crate) const fn number(number: i64) -> Self {
        Self::Known(number, Formula::CONSTANT)
    }

    pub(crate) fn known(self) -> Option<i64> {
        match self {
            Self::Known(number, _) => Some(number),
            _ => None,
        }
    }

    /// Whether it is a number that owes nothing to the rank, the size or the input.
    pub(crate) fn is_literal(self) -> bool {
        matches!(self, Self::Known(_, formula) if formula.is_constant())
    }

    fn key(self) -> (u32, i64) {
        match self {
            Self::Known(number, _) => (u32::MAX, number),
            Self::Pointer(object, offset) => (object, offset),
            _ => (u32::MAX - 1, 0),
        }
    }
}

impl Reason {
    pub(crate) fn new(cause: Cause, line: Line) -> Self {
        let inputs = 0;
        Self {
            cause,
            line,
            inputs,
        }
    }

    pub(crate) fn and(self, other: Self) -> Self {
        let inputs = self.inputs | other.inputs;
        Self {
            inputs,
            ..self.max(other)
        }
    }
}

impl Bounds {
    fn among(options: impl IntoIterator<Item = Value>) -> Self {
        let bare = |value: Value| value.known().map_or(value, Value::number);
        let mut options: Vec<_> = options.into_iter().map(bare).collect();
        options.sort_unstable_by_key(|value| value.key());
        options.dedup();
        match options.len() <= MOST_OPTIONS {
            true => Self::OneOf(options.into()),
            false => Self::OneOf(options.into()).widened(),
        }
    }

    pub(crate) fn object(&self) -> Option<ObjectId> {
        match self {
            Self::Inside(object) => Some(*object),
            Self::OneOf(options) => match (options.first()?, options.last()?) {
                (Value::Pointer(first, _), Value::Pointer(last, _)) if first == last => {
                    Some(*first)
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn widened(&self) -> Self {
        self.object().map_or(Self::Any, Self::Inside)
    }

    fn or(&self, other: &Self) -> Self {
        match (self, other) {
            _ if self == other => self.clone(),
            (Self::OneOf(a), Self::OneOf(b)) => Self::among(a.iter().chain(&**b).copied()),
            _ if self.object() == other.object() => self.widened(),
            _ => Self::Any,
        }
    }
}

impl Values {
    fn symbol(&mut self, mut symbol: Symbol, formula: Formula) -> Value {
        if let Bounds::OneOf(options) = &symbol.bounds
            && let [only] = **options
        {
            return only;
        }
        symbol
            .identity
            .take_if(|_| self.symbols.len() >= MOST_SYMBOLS);
        Value::Symbol(self.symbols.insert_full(symbol).0 as u32, formula)
    }

    pub(crate) fn bounded(&mut self, bounds: Bounds, reason: Reason) -> Value {
        let identity = None;
        self.symbol(
            Symbol {
                identity,
                bounds,
                reason,
            },
            Formula::LOST,
        )
    }

    pub(crate) fn unknown(&mut self, reason: Reason) -> Value {
        self.bounded(Bounds::Any, reason)
    }

    /// An exact symbol that equals no other.
    pub(crate) fn fresh(&mut self, reason: Reason, formula: Formula) -> Value {
        let (identity, bounds) = (Some(Identity::Fresh(self.symbols.len())), Bounds::Any);
        self.symbol(
            Symbol {
                identity,
                bounds,
                reason,
            },
            formula,
        )
    }

    /// Whether a number is just the value of one of these variables.
    pub(crate) fn is_named(&self, value: Value, names: &[&str]) -> bool {
        matches!(value, Value::Known(_, formula) if self.formulas.name_of(formula).is_some_and(|own| names.contains(&own)))
    }

    pub(crate) fn is_exact(&self, value: Value) -> bool {
        match value {
            Value::Symbol(id, _) => self.symbols[id as usize].identity.is_some(),
            _ => value != Value::Undefined,
        }
    }

    pub(crate) fn bounds(&self, value: Value) -> Bounds {
        match value {
            Value::Symbol(id, _) => self.symbols[id as usize].bounds.clone(),
            Value::Undefined => Bounds::Any,
            _ => Bounds::among([value]),
        }
    }

    /// All that it may be, if that is a few things.
    pub(crate) fn options(&self, value: Value) -> Option<Rc<[Value]>> {
        match self.bounds(value) {
            Bounds::OneOf(options) => Some(options),
            _ => None,
        }
    }

    /// Why some of these are unknown, if they are symbols.
    pub(crate) fn reason(&self, values: &[Value]) -> Option<Reason> {
        let reason = |value: &Value| match *value {
            Value::Symbol(id, _) => Some(self.symbols[id as usize].reason),
            _ => None,
        };
        values.iter().filter_map(reason).reduce(Reason::and)
    }

    /// A value that is unknown because of these, or else for want of a model of `line`.
    pub(crate) fn because(&mut self, values: &[Value], line: Line) -> Value {
        let reason = self
            .reason(values)
            .unwrap_or(Reason::new(Cause::Opaque, line));
        self.unknown(reason)
    }

    pub(crate) fn formula(&mut self, value: Value, ty: Type) -> Formula {
        match value {
            Value::Known(bits, formula) if formula.is_constant() => self.formulas.number(bits, ty),
            Value::Known(_, formula) | Value::Symbol(_, formula) => formula,
            _ => Formula::LOST,
        }
    }

    pub(crate) fn apply(
        &mut self,
        operator: Operator,
        ty: Type,
        [a, b]: [Value; 2],
        line: Line,
    ) -> Value {
        let formula = match a.is_literal() && b.is_literal() {
            true => Formula::CONSTANT,
            false => {
                let [a, b] = [a, b].map(|value| self.formula(value, ty));
                self.formulas.apply(operator, ty, a, b)
            }
        };
        let Some(reason) = self.reason(&[a, b]) else {
            return match concrete(operator, ty, a, b) {
                Some(plain @ Value::Known(..)) if self.formulas.is_roundabout(formula) => plain,
                Some(Value::Known(number, _)) => Value::Known(number, formula),
                Some(other) => other,
                None => self.because(&[], line),
            };
        };
        let is_exact = self.is_exact(a) && self.is_exact(b);
        let identity = is_exact.then_some(Identity::Apply(operator, ty, a, b));
        let bounds = self
            .applied_bounds(operator, ty, a, b)
            .unwrap_or(Bounds::Any);
        self.symbol(
            Symbol {
                identity,
                bounds,
                reason,
            },
            formula,
        )
    }

    fn applied_bounds(&self, operator: Operator, ty: Type, a: Value, b: Value) -> Option<Bounds> {
        use Operator::*;
        let numbers = |range: std::ops::Range<i64>| Bounds::among(range.map(Value::number));
        let small = 1..=MOST_OPTIONS as i64 / 2;
        match (operator, self.bounds(a), self.bounds(b), b.known()) {
            (_, Bounds::OneOf(a), Bounds::OneOf(b), _) if a.len() * b.len() <= 8 * MOST_OPTIONS => {
                let pairs = a.iter().flat_map(|&a| b.iter().map(move |&b| (a, b)));
                let results = pairs.map(|(a, b)| concrete(operator, ty, a, b));
                results.collect::<Option<Vec<_>>>().map(Bounds::among)
            }
            // No object is at address 0.
            (Equal | NotEqual, Bounds::Inside(_), _, Some(0)) => {
                Some(Bounds::among([Value::number(
                    (operator == NotEqual).into(),
                )]))
            }
            _ if operator.is_comparison() => Some(numbers(0..2)),
            _ if ty.is_real() => None,
            (Convert(to), own, ..) if !to.is_real() && to.bytes() >= ty.bytes() => Some(own),
            (Remainder, _, _, Some(n)) if small.contains(&n) => Some(numbers(1 - n..n)),
            (UnsignedRemainder, _, _, Some(n)) if small.contains(&n) => Some(numbers(0..n)),
            (And, _, _, Some(n)) if (0..=*small.end()).contains(&n) => Some(numbers(0..n + 1)),
            (And | Multiply, ..) if a == Value::number(0) || b == Value::number(0) => {
                Some(numbers(0..1))
            }
            (Or, ..) if ty == Type::Integer(1) && [a, b].contains(&Value::number(1)) => {
                Some(numbers(1..2))
            }
            _ => None,
        }
    }

    /// A pointer that is moved by `index` times `stride`.
    pub(crate) fn offset(
        &mut self,
        pointer: Value,
        index: Value,
        stride: i64,
        line: Line,
    ) -> Value {
        let wide = Type::Integer(64);
        let distance = self.apply(
            Operator::Multiply,
            wide,
            [index, Value::number(stride)],
            line,
        );
        let moved = self.apply(Operator::Add, wide, [pointer, distance], line);
        match (self.bounds(moved), self.bounds(pointer).object()) {
            (Bounds::Any, Some(object)) => {
                let reason = self
                    .reason(&[moved])
                    .unwrap_or(Reason::new(Cause::Opaque, line));
                self.bounded(Bounds::Inside(object), reason)
            }
            _ => moved,
        }
    }

    /// `a` if `condition` holds, and else `b`.
    pub(crate) fn select(&mut self, condition: Value, a: Value, b: Value, line: Line) -> Value {
        match (condition, a, b) {
            (Value::Known(0, _), ..) | (Value::Symbol(..), Value::Undefined, _) => return b,
            (Value::Known(..), ..) | (_, _, Value::Undefined) => return a,
            _ if a == b => return a,
            _ => {}
        }
        let parts = [condition, a, b];
        let is_exact = parts.iter().all(|&part| self.is_exact(part));
        let formulas = parts.map(|part| self.formula(part, Type::Integer(64)));
        let symbol = Symbol {
            identity: is_exact.then_some(Identity::Choice(parts)),
            bounds: self.bounds(a).or(&self.bounds(b)),
            reason: self
                .reason(&parts)
                .unwrap_or(Reason::new(Cause::Opaque, line)),
        };
        let formula = self.formulas.choice(formulas);
        self.symbol(symbol, formula)
    }

    /// Either of two values, for a `reason`. If it `widens`, a range that would grow is given up,
    /// so that a loop comes to rest.
    pub(crate) fn join(&mut self, old: Value, new: Value, reason: Reason, widens: bool) -> Value {
        match (old, new) {
            (Value::Undefined, only) | (only, Value::Undefined) => return only,
            _ if old == new => return old,
            _ => {}
        }
        let before = self.bounds(old);
        let bounds = before.or(&self.bounds(new));
        let bounds = if widens && bounds != before {
            bounds.widened()
        } else {
            bounds
        };
        let reason = self
            .reason(&[old, new])
            .map_or(reason, |own| own.and(reason));
        self.bounded(bounds, reason)
    }
}

/// Whether a mask clears some whole bytes, and keeps the others.
fn is_hole(mask: i64, ty: Type) -> bool {
    let bytes = &mask.to_le_bytes()[..ty.bytes() as usize];
    bytes.contains(&0) && bytes.iter().all(|byte| matches!(byte, 0 | 0xff))
}

fn concrete(operator: Operator, ty: Type, a: Value, b: Value) -> Option<Value> {
    use Operator::*;
    use Value::{Known, Pointer, Undefined};
    let wide = Type::Integer(64);
    Some(match (operator, a, b) {
        (_, Known(a, _), Known(b, _)) => Value::number(operator.apply(ty, a, b)?),
        // LLVM builds a variable from its parts by masking each into an undefined value.
        (And, Undefined, Known(mask, _)) if is_hole(mask, ty) => Value::number(0),
        (_, Undefined, _) | (_, _, Undefined) => Undefined,
        (Convert(to) | UnsignedConvert(to), Pointer(..), _) if to.bytes() == 8 => a,
        (Add | Subtract, Pointer(object, offset), Known(distance, _))
        | (Add, Known(distance, _), Pointer(object, offset)) => {
            Pointer(object, operator.apply(wide, offset, distance)?)
        }
        (_, Pointer(first, a), Pointer(second, b))
            if first == second && (operator == Subtract || operator.is_comparison()) =>
        {
            Value::number(operator.apply(wide, a, b)?)
        }
        (Equal | NotEqual, ..) => Value::number((operator == NotEqual).into()),
        _ => return None,
    })
}
