//! Mappings, as the words of `ccopt_distribute` and `ccopt_align`.

use crate::analysis::mapping::{self, Format};
use crate::analysis::poly::Poly;
use crate::analysis::section::Range;
use crate::analysis::section::Subscript;
use crate::ir::{Builder, Op, Result, hpf};
use crate::passes::runtime::{Runtime, ends, list, pointer, words};
use ccopt_runtime::abi;
use ccopt_runtime::abi::subscript::{CONSTANT, REPLICATED};

/// A subscript that is linear in at most one variable.
pub(super) struct Linear {
    pub variable: Option<usize>,
    pub stride: Poly,
    pub offset: Poly,
}

/// The `subscripts` of an alignment or a home.
pub(super) fn linear_subscripts(
    op: Op,
    subscripts: Vec<Poly>,
    variables: usize,
) -> Result<Vec<Linear>> {
    let linear = |poly: &Poly| {
        let subscript = Subscript::of(poly, variables).filter(|s| s.wrap.is_none())?;
        let (variable, stride) = match subscript.variables()[..] {
            [] => (None, 0.into()),
            [variable] => (Some(variable), subscript.coefficients[variable].clone()),
            _ => return None,
        };
        Some(Linear {
            variable,
            stride,
            offset: subscript.constant,
        })
    };

    (subscripts.iter().map(linear).collect::<Option<_>>())
        .ok_or_else(|| op.error("a subscript is not linear in one variable"))
}

pub(super) fn distribute(runtime: &Runtime, op: hpf::Distribute) -> Result<()> {
    let grid = (op.processors().def_as::<hpf::Processors>())
        .ok_or_else(|| op.error("the grid is not the result of hpf.processors"))?;
    let mut extents = grid.extents().read().into_iter();
    let bounds = op.bounds().read();
    let rank = bounds.len() as i64;
    let formats = mapping::formats(op.formats()).into_iter();
    let mut items = Vec::new();
    for ((range, format), size) in (bounds.into_iter().zip(formats)).zip(op.sizes().read()) {
        let extent = (format != Format::Collapsed).then(|| extents.next());
        let extent = extent.flatten().unwrap_or_else(|| 1.into());
        let Range { lower, upper } = range;
        items.extend(words![lower, upper, format as i64, size, extent]);
    }
    let b = Builder::before(op);
    let arguments = words![runtime.place(b), rank, list(b, items)];
    op.replace_with(&[runtime.ask(b, abi::DISTRIBUTE, &arguments)]);
    Ok(())
}

pub(super) fn align(runtime: &Runtime, op: hpf::Align) -> Result<()> {
    let bounds = op.bounds().read();
    let rank = bounds.len();
    let mut items: Vec<_> = ends(bounds).collect();
    let replicated = op.replicated();
    for (position, subscript) in (0..).zip(linear_subscripts(*op, op.subscripts().read(), rank)?) {
        let dimension = match subscript.variable {
            _ if replicated.contains(&position) => REPLICATED,
            Some(dimension) => dimension as i64,
            None => CONSTANT,
        };
        items.extend(words![dimension, subscript.stride, subscript.offset]);
    }
    let b = Builder::before(op);
    let arguments = words![runtime.place(b), op.target(), rank as i64, list(b, items)];
    op.replace_with(&[runtime.ask(b, abi::ALIGN, &arguments)]);
    Ok(())
}

pub(super) fn inherit(runtime: &Runtime, op: hpf::Inherit) {
    let b = Builder::before(op);
    let array = b.convert(op.handle(), pointer());
    let bounds = op.bounds().read();
    let arguments = words![array, bounds.len() as i64, list(b, ends(bounds))];
    op.replace_with(&[runtime.ask(b, abi::INHERIT, &arguments)]);
}
