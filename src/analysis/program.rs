//! What a scheduled module tells the runtime and the report.

use super::{concrete, configuration, site};
use crate::ir::{Keyword, Location, Op, Result, comm, phase};
use ccopt_network::{Configuration, Network, Pattern};
use ccopt_runtime::{Phase, Program, Site};
use std::sync::Arc;

/// Sites and phases, in the order of their numbers.
pub(crate) struct Summary {
    pub sites: Vec<SiteSummary>,
    pub phases: Vec<PhaseSummary>,
}

pub(crate) struct SiteSummary {
    pub location: Location,
    pub kind: &'static str,
    pub class: &'static str,
    /// Those that are known before the run.
    pub connections: Pattern,
    pub algorithm: Option<&'static str>,
    /// `None` for a site that sends nothing.
    pub phase: Option<usize>,
}

pub(crate) struct PhaseSummary {
    pub location: String,
    pub class: &'static str,
    /// Those that are known before the run.
    pub connections: Pattern,
    pub schedule: Arc<Configuration>,
}

impl Summary {
    /// The program that it describes, with its schedules unchecked.
    pub(crate) fn program(self, module: Op, network: Network) -> Result<Program> {
        let site = |own: SiteSummary| Site {
            location: own.location.label(),
        };
        let phase = |own: PhaseSummary| Phase {
            location: own.location,
            connections: own.connections,
            schedule: Some(own.schedule),
        };
        Ok(Program {
            ranks: concrete::ranks(module)?,
            sites: self.sites.into_iter().map(site).collect(),
            phases: self.phases.into_iter().map(phase).collect(),
            network,
            profile: module.has(comm::PROFILE),
        })
    }
}

/// The network that `phase.network` names, or else the default one.
pub(crate) fn network(module: Op) -> Result<Network> {
    let ranks = concrete::ranks(module)?.max(1);
    let network = named_network(module)?.unwrap_or_else(|| Network::default_for(ranks));
    let (name, nodes) = (network.name(), network.hosts());
    if ranks > nodes {
        let cause = format!("{ranks} ranks do not fit on {name}, which has {nodes} nodes");
        return Err(module.error(cause));
    }
    Ok(network)
}

/// A kind without a shape gets one once the module has its number of ranks.
pub(crate) fn named_network(module: Op) -> Result<Option<Network>> {
    let ranks = concrete::ranks(module).ok();
    let spec = module
        .get(phase::NETWORK)
        .filter(|spec| ranks.is_some() || !Network::is_shapeless(spec));
    let loaded = spec
        .map(|spec| Network::load(&Network::fitted(spec, ranks.unwrap_or(1))?))
        .transpose();
    loaded.map_err(|cause| module.error(cause.to_string()))
}

/// The `phase.phase` ops, in the order of their numbers.
pub(crate) fn phases(module: Op) -> Vec<phase::Phase> {
    module.body().all().collect()
}

/// The number of the phase that has that name.
pub(crate) fn phase_number(phases: &[phase::Phase], name: &str) -> Option<usize> {
    let is_named = |phase: &phase::Phase| phase.sym_name() == name;
    phases.iter().position(is_named)
}

/// The program description that `ccopt_start` takes. Its schedules are checked.
pub(crate) fn describe(module: Op) -> Result<Program> {
    let network = network(module)?;
    let site = |op: comm::Site| Site {
        location: op.location().label(),
    };
    let phase = |op: phase::Phase| {
        let connections = site::pattern(*op).unwrap_or_default();
        let schedule = configuration::read(op, &network, &connections);
        (schedule.check(&network, &connections)).map_err(|cause| op.error(cause.to_string()))?;
        Ok(Phase {
            location: op.location().label(),
            connections,
            schedule: Some(schedule.into()),
        })
    };
    Ok(Program {
        ranks: concrete::ranks(module)?,
        sites: numbered_sites(module)?.into_iter().map(site).collect(),
        phases: phases(module)
            .into_iter()
            .map(phase)
            .collect::<Result<_>>()?,
        network,
        profile: module.has(comm::PROFILE),
    })
}

pub(crate) fn summary(module: Op, network: &Network) -> Result<Summary> {
    let phases = phases(module);
    let site = |op: comm::Site| {
        Ok(SiteSummary {
            location: op.location(),
            kind: op.kind().ok_or_else(|| site::not_lowered(op))?,
            class: site::class(op)?.word(),
            connections: site::pattern(*op).unwrap_or_default(),
            algorithm: op.algorithm().map(|algorithm| algorithm.word()),
            phase: (op.get(phase::IN)).and_then(|name| phase_number(&phases, name)),
        })
    };
    let phase = |&op: &phase::Phase| {
        let connections = site::pattern(*op).unwrap_or_default();
        Ok(PhaseSummary {
            location: op.location().label(),
            class: op.pattern_class().word(),
            schedule: configuration::read(op, network, &connections).into(),
            connections,
        })
    };
    let sites = numbered_sites(module)?.into_iter();
    Ok(Summary {
        sites: sites.map(site).collect::<Result<_>>()?,
        phases: phases.iter().map(phase).collect::<Result<_>>()?,
    })
}

/// The sites, each at the position that its number gives.
fn numbered_sites(module: Op) -> Result<Vec<comm::Site>> {
    let mut sites = module.all::<comm::Site>();
    sites.sort_by_key(|site| site.site());
    for (number, &site) in (0..).zip(sites.iter()) {
        let given = site.site().ok_or_else(|| site::not_lowered(site))?;
        if given != number {
            return Err(site.error(format!(
                "sites are numbered from 0 without gaps, so site {given} should be {number}"
            )));
        }
    }
    Ok(sites.collect())
}
