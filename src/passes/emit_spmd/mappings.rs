//! Mappings, as the words of `ccopt_distribute` and `ccopt_align`.

use crate::analysis::mapping::{self, Format};
use crate::analysis::poly::Poly;
use crate::analysis::section::{self, Subscript};
use crate::ir::{Builder, Op, Result};
use crate::passes::runtime::{Runtime, list, pointer, words};

pub(super) const CONSTANT: i64 = -1;
const REPLICATED: i64 = -2;

/// A subscript that is linear in at most one variable.
pub(super) struct Linear {
    pub variable: Option<usize>,
    pub stride: Poly,
    pub offset: Poly,
}

/// The `subscripts` of an alignment or a home.
pub(super) fn linear_subscripts(op: Op, variables: usize) -> Result<Vec<Linear>> {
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
    let subscripts = section::expressions(op, "subscripts");
    (subscripts.iter().map(linear).collect::<Option<_>>())
        .ok_or_else(|| op.error("a subscript is not linear in one variable"))
}

pub(super) fn distribute(runtime: &Runtime, op: Op) -> Result<()> {
    let grid = (op.operand(0).def_named("hpf.processors"))
        .ok_or_else(|| op.error("the grid is not the result of hpf.processors"))?;
    let mut extents = section::expressions(grid, "extents").into_iter();
    let bounds = section::ranges(op, "bounds");
    let rank = bounds.len() as i64;
    let formats = mapping::formats(op).into_iter();
    let mut items = Vec::new();
    for ((range, format), size) in
        (bounds.into_iter().zip(formats)).zip(section::expressions(op, "sizes"))
    {
        let extent = (format != Format::Collapsed).then(|| extents.next());
        let extent = extent.flatten().unwrap_or_else(|| 1.into());
        items.extend(words![
            range.lower,
            range.upper,
            format as i64,
            size,
            extent
        ]);
    }
    let b = Builder::before(op);
    let arguments = words![runtime.place(b), rank, list(b, &items)];
    op.replace_with(&[runtime.handle(b, "ccopt_distribute", &arguments)]);
    Ok(())
}

pub(super) fn align(runtime: &Runtime, op: Op) -> Result<()> {
    let bounds = section::expressions(op, "bounds");
    let rank = bounds.len() / 2;
    let mut items: Vec<_> = bounds.into_iter().map(Into::into).collect();
    let replicated = op.integers("replicated");
    for (position, subscript) in (0..).zip(linear_subscripts(op, rank)?) {
        let dimension = match subscript.variable {
            _ if replicated.contains(&position) => REPLICATED,
            Some(dimension) => dimension as i64,
            None => CONSTANT,
        };
        items.extend(words![dimension, subscript.stride, subscript.offset]);
    }
    let b = Builder::before(op);
    let arguments = words![
        runtime.place(b),
        op.operand(0),
        rank as i64,
        list(b, &items)
    ];
    op.replace_with(&[runtime.handle(b, "ccopt_align", &arguments)]);
    Ok(())
}

pub(super) fn inherit(runtime: &Runtime, op: Op) {
    let b = Builder::before(op);
    let array = b.convert(op.operand(0), pointer());
    let bounds = Vec::from_iter(
        section::expressions(op, "bounds")
            .into_iter()
            .map(Into::into),
    );
    let arguments = words![array, bounds.len() as i64 / 2, list(b, &bounds)];
    op.replace_with(&[runtime.handle(b, "ccopt_inherit", &arguments)]);
}
