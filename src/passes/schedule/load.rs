//! What one site asks of the network.

use crate::analysis::collective::Decomposition;
use crate::analysis::cost::{Model, Step};
use crate::analysis::sample::sample;
use crate::ir::comm::Class;

use crate::analysis::site::{self};
use crate::ir::{Result, comm};
use ccopt_network::{Pattern, Rank};
use std::borrow::Cow;
use std::rc::Rc;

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
        (!site.broadcast() && !site.has(comm::BYTES))
            .then(|| sample(site))?
            .map(Self::late)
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

    /// The picoseconds of one run, in a phase of that degree which holds nothing else.
    pub(super) fn time_alone(&self, model: &Model, degree: u32) -> f64 {
        match self {
            Self::Collective(decomposition) => decomposition.time_alone(model, degree),
            _ => model.time(self.steps(), degree),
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
