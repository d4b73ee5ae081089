//! The ops that communicate, and what `--lower-scd` records on them.

use super::concrete::{self, Bindings};
use super::mapping::{Format, formats};
use super::poly::{Atom, Poly};
use super::section::{Subscript, Wrap};
use crate::ir::{Attr, Is, Op, Result, Table, Type, Value, comm};
use ccopt_mapping::{ArrayId, Exchange, Scd};
use ccopt_network::{Pattern, Rank};
use indexmap::IndexSet;

/// When a site's connections are known.
pub(crate) fn class(site: comm::Site) -> Result<comm::Class> {
    site.pattern_class().ok_or_else(|| not_lowered(site))
}

pub(crate) fn not_lowered(site: comm::Site) -> crate::ir::Diagnostic {
    site.error("this site has no physical pattern: run --lower-scd first")
}

/// Whether the runtime alone finds a site's connections, with no SCD.
pub(crate) fn is_irregular(op: Op) -> bool {
    matches!(
        op.code(),
        comm::Inspect | comm::Gather | comm::Scatter | comm::Cached
    )
}

pub(crate) fn is_site(op: Op) -> bool {
    op.cast::<comm::Site>().is_some()
}

/// The SCDs that a site carries out.
pub(crate) fn scds(site: Op) -> Vec<Value> {
    let mut operands = site.operands();
    operands.retain(|operand| operand.ty() == Type::scd());
    operands
}

/// The `pattern` of a site or a phase.
pub(crate) fn pattern(op: Op) -> Option<Pattern> {
    let (rows, _) = op
        .get(comm::Site::PATTERN)?
        .as_table(Table::Pattern)?
        .as_chunks();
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
    let data = site
        .cast::<comm::Transfer>()
        .map_or_else(Vec::new, |op| op.data());
    let mappings = scds(site)
        .into_iter()
        .filter_map(Value::def_as::<comm::Scd>);
    let arrays: Vec<Value> = match data.len() {
        0 => mappings.map(|scd| scd.array()).collect(),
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
    let evaluate = |scd: Value| bindings.scd(scd.def_as::<comm::Scd>()?).ok()?;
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
pub(crate) fn wraps(scd: comm::Scd) -> Vec<Wrap> {
    let variables = scd.ranges().read().len();
    let subscripts = scd.subscripts().read().into_iter();
    let wrap = |poly| Subscript::of(&poly, variables)?.wrap;
    subscripts.filter_map(wrap).collect()
}

fn is_movable(op: Op) -> bool {
    let is_fixed = |all: Vec<Poly>| all.iter().all(|poly| poly.constant().is_some());
    let has_fixed_stride = |poly: &Poly| {
        let stride = |&variable: &usize| poly.linear_in(&Atom::Variable(variable))?.0.constant();
        poly.variables()
            .iter()
            .all(|variable| stride(variable).is_some())
    };
    match op.view() {
        Is::CommScd(op) => wraps(op).iter().all(|wrap| wrap.scale.constant().is_some()),
        Is::HpfProcessors(op) => is_fixed(op.extents().read()),
        Is::HpfDistribute(op)
            if is_fixed(op.sizes().read()) && !formats(op.formats()).contains(&Format::BlockK) =>
        {
            true
        }
        Is::HpfAlign(op) if op.subscripts().read().iter().all(has_fixed_stride) => true,
        Is::HpfDistribute(_) | Is::HpfAlign(_) => {
            matches!(concrete::mapping(op.result()), Ok(Some(_)))
        }
        _ => false,
    }
}
