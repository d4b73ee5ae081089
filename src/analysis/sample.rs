//! Stand-ins for the run-time values on which a site's messages depend.

use super::concrete::Bindings;
use super::outline::Counted;
use super::poly::Poly;
use super::section::Range;
use super::site;
use super::trips::LIKELY_EXTENT;
use crate::ir::{Op, Type, Value, comm, hpf};
use ccopt_network::Pattern;

/// The end of a section that only the run knows.
const LIKELY_END: i64 = 1 << 30;

/// The connections of a likely run of a site whose SCDs depend on run-time values.
pub(crate) fn sample(site: comm::Site) -> Option<Pattern> {
    let bindings = Some(stand_ins(*site)).filter(|own| !own.0.is_empty())?;
    site::connections_with(*site, &bindings).filter(|pattern| !pattern.is_empty())
}

/// A likely number for each run-time value on which the SCDs of a site or a set-up depend.
pub(crate) fn stand_ins(site: Op) -> Bindings {
    let mut bindings = Bindings::default();
    let scds = Vec::from_iter(site::scds(site).into_iter().filter_map(Value::def));
    let mut assume = |polys: Vec<Poly>, number| {
        let values = polys.iter().flat_map(Poly::values);
        bindings.0.extend(values.map(|value| (value, number)));
    };
    let ends = |ranges: Vec<Range>| ranges.into_iter().map(|r| r.upper).collect();
    let mappings: Vec<_> = scds.iter().flat_map(|&scd| definitions(scd)).collect();
    for &op in scds.iter().chain(&mappings) {
        let indices = op
            .operands()
            .into_iter()
            .filter(|v| v.ty() == Type::index());
        assume(indices.map(Poly::of).collect(), 1);
    }
    for scd in scds.iter().filter_map(|op| op.cast::<comm::Scd>()) {
        assume(ends(scd.ranges().read()), LIKELY_END);
    }
    for mapping in mappings.iter().filter_map(|op| op.cast::<hpf::Placement>()) {
        assume(ends(mapping.bounds().read()), LIKELY_EXTENT);
    }
    let loops: Vec<_> = site.ancestors().filter_map(Counted::of).collect();
    for counted in loops.iter().rev() {
        let first = bindings.number(&counted.first).unwrap_or(1);
        let last = bindings.number(&counted.last).unwrap_or(LIKELY_EXTENT);
        // A third of the way is neither an end nor a point of symmetry.
        let index = first.saturating_add(last.min(LIKELY_END).saturating_sub(first) / 3);
        bindings
            .0
            .extend((!bindings.0.is_empty()).then_some((counted.index, index)));
    }
    bindings
}

/// The ops that define the mappings which `op` uses, and their targets.
fn definitions(op: Op) -> Vec<Op> {
    let mappings = op
        .operands()
        .into_iter()
        .filter(|v| v.ty() == Type::mapping());
    let with_targets = |op| definitions(op).into_iter().chain([op]);
    mappings
        .filter_map(Value::def)
        .flat_map(with_targets)
        .collect()
}
