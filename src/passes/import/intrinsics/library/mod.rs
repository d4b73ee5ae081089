//! The prefix, suffix and scatter functions of HPF_LIBRARY, and PACK and UNPACK, as loops.
//!
//! The module that flang sees has only their interfaces. A prefix function is declared elemental,
//! which gives it the shape of its argument at any rank.

pub(super) mod pack;
mod scan;
mod scatter;
mod temporary;

use super::reductions::{Kind, add_to, huge, identity};
use crate::analysis::poly::Poly;
use crate::analysis::symbol::Symbol;
use crate::ir::{Builder, Compare, Form, Op, Result, Type, Value, arith, math};
use crate::passes::build::value_of;
use crate::passes::import::view::Views;
use ccopt_directives::LIBRARY_PREFIX;

#[derive(Clone, Copy, PartialEq)]
enum Family {
    Prefix,
    Suffix,
    Scatter,
    /// ILEN, which is elemental.
    Length,
}

#[derive(Clone, Copy)]
pub(super) struct Function {
    family: Family,
    /// `None` is COPY, which keeps the first of its values.
    kind: Option<Kind>,
}

impl Function {
    pub(super) fn called_by(call: Op) -> Option<Self> {
        let name = Symbol::of(call.callee()?)
            .external()?
            .strip_prefix(LIBRARY_PREFIX)?;
        let mut words = name.split('_');
        let kind = match words.next()? {
            "all" => Some(Kind::All),
            "any" => Some(Kind::Any),
            "count" => Some(Kind::Count),
            "iall" => Some(Kind::BitAnd),
            "iany" => Some(Kind::BitOr),
            "iparity" => Some(Kind::BitXor),
            "maxval" => Some(Kind::Max),
            "minval" => Some(Kind::Min),
            "parity" => Some(Kind::Parity),
            "product" => Some(Kind::Product),
            "sum" => Some(Kind::Sum),
            _ => None,
        };
        let family = match words.next()? {
            _ if name.starts_with("ilen") => Family::Length,
            "prefix" => Family::Prefix,
            "suffix" => Family::Suffix,
            _ => Family::Scatter,
        };
        Some(Self { family, kind })
    }

    pub(super) fn expand(self, call: Op, views: &Views) -> Result<()> {
        let expanded = match self.family {
            Family::Length => {
                expand_length(call);
                Some(())
            }
            Family::Scatter => scatter::expand(self, call, views),
            _ => scan::expand(self, call, views),
        };
        expanded.ok_or_else(|| call.error("this function of HPF_LIBRARY takes arrays of one shape"))
    }

    /// Whether a MASK may follow the array, which for the others is a mask itself.
    fn takes_mask(self) -> bool {
        !matches!(
            self.kind,
            None | Some(Kind::All | Kind::Any | Kind::Count | Kind::Parity)
        )
    }

    /// The operator on results, for which a count is a sum.
    fn on_results(self) -> Option<Kind> {
        self.kind
            .map(|kind| if kind == Kind::Count { Kind::Sum } else { kind })
    }

    /// The result for no elements.
    fn empty(self, b: Builder, ty: Type) -> Value {
        match self.kind {
            Some(kind @ (Kind::Max | Kind::Min)) if ty.real_bits().is_some() => {
                huge(b, ty, kind == Kind::Max)
            }
            kind => identity(b, kind.unwrap_or(Kind::Sum), ty),
        }
    }
}

/// Publishes a value in a variable that every other iteration leaves at zero.
fn publish(b: Builder, variable: Value, value: Value) {
    let is_logical = value.ty().form() == Form::Logical;
    let kind = if is_logical { Kind::Any } else { Kind::Sum };
    add_to(b, kind, variable, value);
}

fn equals(b: Builder, value: Value, constant: i64) -> Value {
    b.compare(Compare::Eq, value, b.integer(value.ty(), constant))
}

/// One less than the bits that an integer needs in two's complement.
fn expand_length(call: Op) {
    let b = Builder::before(call);
    let [number] = call
        .arguments()
        .map(|own| value_of(b, super::optional::argument(own)));
    let (ty, bits) = (
        number.ty(),
        i64::from(number.ty().integer_bits().unwrap_or_default()),
    );
    let sign = b.binary(arith::Shrsi, number, b.integer(ty, bits - 1));
    let leading = b
        .op::<math::Ctlz>()
        .operand(b.binary(arith::Xori, number, sign))
        .result(ty);
    call.replace_with(&[b.binary(arith::Subi, b.integer(ty, bits), leading)]);
}

/// The positions of the element that has that number, from 1, in array element order.
fn positions_of(number: Value, extents: &[Poly]) -> Vec<Poly> {
    crate::passes::import::view::positions_at(Poly::of(number) - 1, extents)
}

/// The number of the element at those positions.
fn number_of(b: Builder, positions: &[Poly], extents: &[Poly]) -> Value {
    let pairs = positions.iter().zip(extents).rev();
    let number = pairs.fold(Poly::default(), |number, (at, extent)| {
        number * extent + at - 1
    }) + 1;
    b.convert(number.build(b), Type::integer(64))
}
