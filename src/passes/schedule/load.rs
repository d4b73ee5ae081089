//! What one site asks of the network.

use crate::analysis::collective::Decomposition;
use crate::analysis::concrete::Bindings;
use crate::analysis::cost::Step;
use crate::analysis::outline::Counted;
use crate::analysis::poly::Poly;
use crate::analysis::section::Range;
use crate::ir::comm::Class;

use crate::analysis::site::{self};
use crate::ir::{Op, Result, Type, Value, comm, hpf};
use ccopt_network::{Pattern, Rank};
use std::borrow::Cow;
use std::rc::Rc;

/// Stand-ins for the extent of an array, and the end of a section, that only the run knows.
const LIKELY_EXTENT: i64 = 1024;
const LIKELY_END: i64 = 1 << 30;

#[derive(Clone)]
pub(super) enum Load {
    /// The connections are compiled into the phase. `steps` are one run's.
    Compiled(Rc<Pattern>, [Step; 1]),
    Collective(Rc<Decomposition>),
    /// The set-up adds the connections of the site's SCDs, which may be like these.
    Late(Rc<Pattern>, [Step; 1]),
}

impl Load {
    /// The load of a site that is not a collective.
    pub(super) fn of(site: comm::Site, ranks: u32) -> Result<Self> {
        let ring = || {
            (0..ranks)
                .map(|rank| (Rank(rank), Rank((rank + 1) % ranks), 1))
                .collect()
        };
        if (site.is(comm::Call) || site::is_irregular(*site)) && site::class(site)? != Class::Static
        {
            let possible = site::pattern(*site).filter(|pattern| !pattern.is_empty());
            return Ok(Self::late(possible.unwrap_or_else(ring)));
        }
        let Some(pattern) = site::pattern(*site) else {
            if site::class(site)? == Class::Static || site::scds(*site).is_empty() {
                return Err(site::not_lowered(site));
            }
            return Ok(Self::late(sample(site).unwrap_or_else(ring)));
        };
        if pattern.ranks() > ranks {
            let last = pattern.ranks() - 1;
            return Err(site.error(format!("rank {last} is outside the {ranks} ranks")));
        }
        let step = Step::of(&one_run(site, &pattern));
        Ok(Self::Compiled(pattern.into(), [step]))
    }

    /// The load of a site that is set up for each run, if its SCDs change from run to run.
    pub(super) fn each_time(site: comm::Site) -> Option<Self> {
        (!site.broadcast()).then(|| sample(site))?.map(Self::late)
    }

    fn late(likely: Pattern) -> Self {
        let step = Step::of(&likely);
        Self::Late(likely.into(), [step])
    }

    pub(super) fn is_late(&self) -> bool {
        matches!(self, Self::Late(..))
    }

    pub(super) fn connections(&self) -> &Pattern {
        match self {
            Self::Compiled(pattern, _) | Self::Late(pattern, _) => pattern,
            Self::Collective(decomposition) => &decomposition.connections,
        }
    }

    /// The messages of one likely run of the site that has this load.
    pub(super) fn exchanges(&self, site: comm::Site) -> Vec<Pattern> {
        match self {
            Self::Compiled(pattern, _) => vec![one_run(site, pattern).into_owned()],
            Self::Late(pattern, _) => vec![Pattern::clone(pattern)],
            Self::Collective(decomposition) => decomposition.exchanges.clone(),
        }
    }

    pub(super) fn steps(&self) -> &[Step] {
        match self {
            Self::Compiled(_, step) | Self::Late(_, step) => step,
            Self::Collective(decomposition) => &decomposition.steps,
        }
    }
}

/// The part of a site's pattern that one likely run uses.
fn one_run<'a>(site: comm::Site, pattern: &'a Pattern) -> Cow<'a, Pattern> {
    match site.is(comm::Element) {
        true => Cow::Owned(pattern.connections().iter().take(1).copied().collect()),
        false => sample(site).map_or(Cow::Borrowed(pattern), Cow::Owned),
    }
}

/// The connections of a likely run of a site whose SCDs depend on run-time values.
fn sample(site: comm::Site) -> Option<Pattern> {
    let mut bindings = Bindings::default();
    let scds = Vec::from_iter(site::scds(*site).into_iter().filter_map(Value::def));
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
    if bindings.0.is_empty() {
        return None;
    }
    let loops: Vec<_> = site.ancestors().filter_map(Counted::of).collect();
    for counted in loops.iter().rev() {
        let first = bindings.number(&counted.first).unwrap_or(1);
        let last = bindings.number(&counted.last).unwrap_or(LIKELY_EXTENT);
        // A third of the way is neither an end nor a point of symmetry.
        let index = first.saturating_add(last.min(LIKELY_END).saturating_sub(first) / 3);
        bindings.0.insert(counted.index, index);
    }
    site::connections_with(*site, &bindings).filter(|pattern| !pattern.is_empty())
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
