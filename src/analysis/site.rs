//! The ops that communicate, and what `--lower-scd` records on them.

use super::concrete::{self, Bindings};
use super::mapping::{Format, formats};
use super::poly::Poly;
use super::section::{self, Subscript, Wrap};
use crate::ir::{Attr, Op, Result, Table, Type, Value};
use ccopt_mapping::{ArrayId, Exchange, Scd};
use ccopt_network::{Pattern, Rank};
use indexmap::IndexSet;

/// When a site's connections are known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Class {
    Static,
    /// At run time, before the innermost loop around the site.
    Persistent,
    Dynamic,
}

impl Class {
    /// The class of a site or a phase.
    pub(crate) fn of(op: Op) -> Result<Self> {
        let all = [Self::Static, Self::Persistent, Self::Dynamic].into_iter();
        let mut named = all.filter(|class| op.text("pattern_class") == Some(class.name()));
        named.next().ok_or_else(|| not_lowered(op))
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Static => "static",
            Self::Persistent => "persistent",
            Self::Dynamic => "dynamic",
        }
    }
}

pub(crate) fn not_lowered(site: Op) -> crate::ir::Diagnostic {
    site.error("this site has no physical pattern: run --lower-scd first")
}

/// Whether the runtime alone finds a site's connections, with no SCD.
pub(crate) fn is_irregular(op: Op) -> bool {
    matches!(
        op.name().strip_prefix("comm."),
        Some("inspect" | "gather" | "scatter" | "cached")
    )
}

pub(crate) fn is_site(op: Op) -> bool {
    is_irregular(op)
        || matches!(
            op.name().strip_prefix("comm."),
            Some(
                "exchange"
                    | "pipeline"
                    | "stream"
                    | "element"
                    | "broadcast"
                    | "reduce"
                    | "select"
                    | "call"
            )
        )
}

/// The sites of a module, in its order.
pub(crate) fn sites(module: Op) -> Vec<Op> {
    let mut ops = module.walk();
    ops.retain(|&op| is_site(op));
    ops
}

/// The SCDs that a site carries out.
pub(crate) fn scds(site: Op) -> Vec<Value> {
    let mut operands = site.operands();
    operands.retain(|operand| operand.ty() == Type::scd());
    operands
}

/// The `pattern` of a site or a phase.
pub(crate) fn pattern(op: Op) -> Option<Pattern> {
    let rows = op.attr("pattern")?.as_table(Table::Pattern)?.as_chunks().0;
    let connection = |&[src, dst, bytes]: &[i64; 3]| (rank(src), rank(dst), bytes as u64);
    Some(rows.iter().map(connection).collect())
}

pub(crate) fn pattern_attr(pattern: &Pattern) -> Attr {
    let rows = pattern.connections().iter();
    let numbers = rows.flat_map(|c| [c.src.0.into(), c.dst.0.into(), number(c.bytes)]);
    Attr::table(Table::Pattern, &numbers.collect::<Vec<_>>())
}

/// A rank from the IR. One that is too large stays so.
pub(crate) fn rank(number: i64) -> Rank {
    Rank(u32::try_from(number).unwrap_or(u32::MAX))
}

/// A count for the IR, which has no unsigned numbers.
pub(crate) fn number(count: u64) -> i64 {
    i64::try_from(count).unwrap_or(i64::MAX)
}

/// The connections of one run of an exchange or stream, given its SCDs.
pub(crate) fn connections(site: Op, concrete: &[Scd]) -> Result<Pattern> {
    let data = site.segments().pop().unwrap_or_default();
    let mappings = scds(site).into_iter().filter_map(Value::def);
    let arrays: Vec<Value> = match data.len() {
        0 => mappings.map(|scd| scd.operand(0)).collect(),
        _ => data.into_iter().step_by(2).collect(),
    };
    let ids =
        (arrays.iter()).map(|array| ArrayId(arrays.iter().take_while(|a| *a != array).count()));
    let exchange = Exchange::new(concrete.iter().zip(ids));
    let exchange = exchange.map_err(|cause| site.error(format!("invalid SCD: {cause}")))?;
    let all = exchange.connections().into_iter();
    Ok(all.map(|c| (Rank(c.src), Rank(c.dst), c.bytes)).collect())
}

/// The connections of an exchange or stream when run-time values are as `bindings` says.
pub(crate) fn connections_with(site: Op, bindings: &Bindings) -> Option<Pattern> {
    let evaluate = |scd: Value| bindings.scd(scd.def_named("comm.scd")?).ok()?;
    let concrete: Option<Vec<_>> = scds(site).into_iter().map(evaluate).collect();
    connections(site, &concrete?).ok()
}

/// The run-time values from which these indices, mappings or SCDs can be built again.
///
/// Building them cannot fail, so it may be done where the program would not have.
pub(crate) fn inputs(values: &[Value]) -> IndexSet<Value> {
    let mut found = IndexSet::new();
    for &value in values {
        if value.ty() == Type::index() {
            found.extend(Poly::of(value).values());
        } else if let Some(op) = value.def().filter(|&op| is_movable(op)) {
            found.extend(inputs(&op.operands()));
        } else {
            found.insert(value);
        }
    }
    found
}

/// The subscripts of a `comm.scd` that wrap around.
pub(crate) fn wraps(scd: Op) -> Vec<Wrap> {
    let variables = section::ranges(scd, "ranges").len();
    let subscripts = section::expressions(scd, "subscripts").into_iter();
    let wrap = |poly| Subscript::of(&poly, variables)?.wrap;
    subscripts.filter_map(wrap).collect()
}

fn is_movable(op: Op) -> bool {
    let is_fixed = |op, name| {
        let all = section::expressions(op, name);
        all.iter().all(|poly| poly.constant().is_some())
    };
    let is_valid = || matches!(concrete::mapping(op.result()), Ok(Some(_)));
    match op.name() {
        "comm.scd" => wraps(op).iter().all(|wrap| wrap.scale.constant().is_some()),
        "hpf.processors" => is_fixed(op, "extents"),
        "hpf.distribute" if is_fixed(op, "sizes") && !formats(op).contains(&Format::BlockK) => true,
        "hpf.distribute" | "hpf.align" => is_valid(),
        _ => false,
    }
}
