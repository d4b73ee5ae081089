//! `--place-ranks`: puts ranks that exchange much on nodes that are close together.

use super::by_cost;
use super::groups::Groups;
use crate::analysis::cost::Model;
use crate::ir::{Op, Result, phase};
use crate::passes::{Options, lower_scd};
use crate::remark;
use ccopt_network::{Pattern, placement};

pub(in crate::passes) fn place(module: Op, options: Options) -> Result<()> {
    let mut groups = Groups::new(module, lower_scd::target(module, options)?)?;
    let (given, ranks) = (groups.model.network.clone(), groups.model.ranks);
    let before = time(&mut groups);
    let traffic = traffic(&groups);
    let found = placement::search(&given, ranks, &traffic);
    let mut placed = found.map_err(|cause| module.error(cause.to_string()))?;
    if let Some(network) = placed.clone()
        && time(&mut Groups::new(module, Model::new(network, ranks))?) > before
    {
        placed = None;
    }
    let message = placement::outcome(&given, placed.as_ref(), &traffic);
    let first = groups.sites.first().map_or(module, |site| *site.op);
    remark::tell(first, remark::Kind::Placement, &message);
    if let Some(nodes) = placed.and_then(|network| network.parameters().remove("placement")) {
        let spec = (module.get(phase::NETWORK)).map_or_else(|| given.name(), str::to_owned);
        let spec = format!("{spec},placement={nodes}");
        module.set(phase::NETWORK, &spec);
    }
    Ok(())
}

/// The likely time of the whole run, in the phases that suit the network best.
fn time(groups: &mut Groups) -> f64 {
    by_cost::choose(groups);
    let all = groups.all().into_iter();
    all.map(|members| groups.trial(&members, None).time).sum()
}

/// The likely bytes of the whole run. No message costs less than a packet.
fn traffic(groups: &Groups) -> Pattern {
    let packet = groups.model.network.switching().packet();
    let sites = groups.sites.iter().zip(&groups.frequencies.runs);
    let sent = sites.flat_map(|(site, runs)| {
        let connections = site.load.connections().connections().iter();
        connections.map(move |c| (c.src, c.dst, (c.bytes.max(packet) as f64 * runs) as u64))
    });
    sent.collect()
}
