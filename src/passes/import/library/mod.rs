//! The prefix, suffix and scatter functions of HPF_LIBRARY, and PACK and UNPACK, as loops.
//!
//! The module that flang sees has only their interfaces. A prefix function is declared elemental,
//! which gives it the shape of its argument at any rank.

pub(super) mod pack;
mod scan;
mod scatter;
mod temporary;

use super::reductions::{Kind, add_to, identity};
use super::view::Views;
use crate::ir::{Builder, Compare, Form, Op, Result, Type, Value};
use ccopt_directives::LIBRARY_PREFIX;

#[derive(Clone, Copy, PartialEq)]
enum Family {
    Prefix,
    Suffix,
    Scatter,
}

#[derive(Clone, Copy)]
pub(super) struct Function {
    family: Family,
    /// `None` is COPY, which keeps the first of its values.
    kind: Option<Kind>,
}

impl Function {
    pub(super) fn called_by(call: Op) -> Option<Self> {
        let name = call
            .callee()?
            .strip_prefix("_QP")?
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
            "prefix" => Family::Prefix,
            "suffix" => Family::Suffix,
            _ => Family::Scatter,
        };
        Some(Self { family, kind })
    }

    pub(super) fn expand(self, call: Op, views: &Views) -> Result<()> {
        let expanded = match self.family {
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
        let huge = if ty.real_bits() == Some(32) {
            f32::MAX.into()
        } else {
            f64::MAX
        };
        match self.kind {
            Some(Kind::Max) if ty.real_bits().is_some() => super::reductions::real(b, ty, -huge),
            Some(Kind::Min) if ty.real_bits().is_some() => super::reductions::real(b, ty, huge),
            kind => identity(b, kind.unwrap_or(Kind::Sum), ty),
        }
    }
}

/// Publishes a value in a variable that every other iteration leaves at zero.
fn publish(b: Builder, variable: Value, value: Value) {
    let is_logical = value.ty().form() == Form::Logical;
    add_to(
        b,
        if is_logical { Kind::Any } else { Kind::Sum },
        variable,
        value,
    );
}

fn equals(b: Builder, value: Value, constant: i64) -> Value {
    b.compare(Compare::Eq, value, b.integer(value.ty(), constant))
}

fn is_absent(argument: Value) -> bool {
    argument.def_named("fir.absent").is_some()
}

/// Where an optional argument is present.
fn if_present(b: Builder, argument: Value) -> Builder {
    match argument.def_named("fir.if").is_some() || argument.def_named("arith.select").is_some() {
        true => b.when(
            b.op("fir.is_present")
                .operands(&[argument])
                .value(Type::integer(1)),
        ),
        false => b,
    }
}
