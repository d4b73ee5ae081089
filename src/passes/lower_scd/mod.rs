//! `--lower-scd`: from sections to ranks and bytes.
//!
//! Afterwards a site's `pattern`, if it has one, holds every connection that the site can use.

mod gather;
mod guard;
mod irregular;
mod union;
mod widen;

use super::{Options, option};
use crate::analysis::collective::{self, Collectives};
use crate::analysis::cost::{Model, largest_message};
use crate::analysis::outline::Outline;
use crate::analysis::poly::Poly;
use crate::analysis::site::{self, pattern_attr};
use crate::analysis::{concrete, kind, mapping, program};
use crate::ir::comm::{Audience, Class, Site};
use crate::ir::{Is, Op, Result, Type, Value, comm, hpf, phase};
use ccopt_mapping::Scd;

use ccopt_network::{MAX_NODES, Network, Pattern, Rank};
use std::collections::HashMap;
use union::Union;
use widen::Reference;

/// The ranks of a program that says nothing about them.
const DEFAULT_RANKS: i64 = 4;

pub(super) fn run(module: Op, options: Options) -> Result<()> {
    let knows_ranks = !module.has(hpf::ANY_RANKS);
    let mut model = knows_ranks.then(|| target(module, options)).transpose()?;
    let outline = Outline::of(module);
    let mut collectives = Collectives::default();
    let mut known = HashMap::new();
    for (number, site) in (0..).zip(module.all::<Site>()) {
        // An MPI program's patterns come from its abstract execution.
        if site.is(comm::Call) {
            let way = model
                .as_mut()
                .and_then(|model| collectives.cheapest(site, model));
            way.inspect(|decomposition| decomposition.record(site));
            site.set_site(number);
            continue;
        }
        site.set_pattern(None);
        let is_static = match (&model, site.view()) {
            (None, _) => false,
            _ if site::is_irregular(*site) => false,
            (Some(model), Is::CommElement(site)) => lower_element(site, model.ranks)?,
            (Some(model), _) => lower_scds(site, model.ranks, &mut known)?,
        };

        let way = match &mut model {
            Some(model) if !module.has(comm::MPI) => collectives.cheapest(site, model),
            Some(model) => {
                collectives.decompose(site, collective::over_mpi(site, Some(model.ranks)), model)
            }
            None => collectives.decompose(
                site,
                collective::over_mpi(site, None),
                &Model::new(Network::default_for(1), 1),
            ),
        };
        way.inspect(|decomposition| decomposition.record(site));
        let varies = |&input: &Value| outline.varies_at(input, *site);
        let class = match is_static {
            true => Class::Static,
            false if site::is_irregular(*site) => irregular::class(&outline, *site),
            false if site::inputs(&deciding_operands(*site)).iter().any(varies) => Class::Dynamic,
            false => Class::Persistent,
        };
        site.set_site(number);
        site.set_kind(kind::of(site));
        site.set_pattern_class(class);
    }
    Ok(())
}

/// Settles the module's ranks and network.
pub(super) fn target(module: Op, options: Options) -> Result<Model> {
    if let Some(network) = option(options, "network") {
        module.set(phase::NETWORK, network);
    }
    if !module.has(hpf::RANKS) {
        let size = |grid: hpf::Processors| {
            let extents = grid.extents().read();
            let first = extents.first().map(|_| 1i64)?;
            (extents.iter()).try_fold(first, |size, n| Some(size.saturating_mul(n.constant()?)))
        };
        let nodes = program::named_network(module)?.map(|network| network.hosts().into());
        let grids = module.all::<hpf::Processors>();
        let ranks = nodes.or(grids.filter_map(size).max());
        module.set(hpf::RANKS, ranks.unwrap_or(DEFAULT_RANKS));
    }
    if let Some(ranks) = module.get(hpf::RANKS).filter(|&r| r > MAX_NODES.into()) {
        return Err(module.error(format!(
            "{ranks} ranks are more than the limit of {MAX_NODES}"
        )));
    }
    Ok(Model::new(
        program::network(module)?,
        concrete::ranks(module)?,
    ))
}

/// Gives a site the pattern of its SCDs, and returns whether that is known. `known` keeps those found so far.
fn lower_scds(site: Site, ranks: u32, known: &mut HashMap<Vec<Scd>, Pattern>) -> Result<bool> {
    let mut references = Vec::new();
    if site::scds(*site).is_empty() {
        return Ok(true);
    }
    for scd in site::scds(*site) {
        let op = scd.def_as::<comm::Scd>();
        match op.map(Reference::of_scd).transpose()?.flatten() {
            Some(reference) => references.push(reference),
            None => return Ok(false),
        }
    }
    let mut evaluate = |scds: Vec<Scd>| {
        if let Some(pattern) = known.get(&scds) {
            return Ok(pattern.clone());
        }
        let pattern = site::connections(*site, &scds)?;
        known.insert(scds, pattern.clone());
        Ok(pattern)
    };
    let pattern = Union::new(*site, &references, ranks, &mut evaluate).exact()?;
    if let Some(pattern) = &pattern {
        site.set_pattern(pattern_attr(pattern));
        if site.broadcast() {
            let mut roots: Vec<_> = pattern.connections().iter().map(|c| c.src).collect();
            roots.dedup();
            set_roots(site, &roots, ranks);
            site.set(comm::BYTES, site::number(largest_message(pattern)));
        } else if let Some(op) = site.cast::<comm::Exchange>() {
            let bytes = gather::bytes(op, pattern, ranks).filter(|_| !site.module().has(comm::MPI));
            site.put(comm::BYTES, bytes.map(site::number));
        }
    }
    Ok(pattern.is_some())
}

/// Finds the ranks that may own the element. Returns whether each of them does at some time.
fn lower_element(site: comm::Element, ranks: u32) -> Result<bool> {
    let is_broadcast = site.mode() == Audience::Broadcast;
    let (owners, exact) = first_owners(site, ranks, is_broadcast)?;
    if !is_broadcast {
        let bytes = collective::bytes(site.to());
        let pattern = owners.iter().map(|&owner| (owner, Rank(0), bytes));
        site.set_pattern(pattern_attr(&pattern.collect()));
    } else {
        set_roots(site.to(), &owners, ranks);
    }
    Ok(exact)
}

fn set_roots(site: Site, roots: &[Rank], ranks: u32) {
    if roots.len() == ranks as usize {
        site.remove(Site::ROOTS);
    } else {
        let roots: Vec<_> = roots.iter().map(|root| root.0.into()).collect();
        site.set_roots(&roots);
    }
}

fn first_owners(site: comm::Element, ranks: u32, is_broadcast: bool) -> Result<(Vec<Rank>, bool)> {
    let mapping = mapping::mapping_of(site.array());
    let Some(array) = mapping.map(concrete::mapping).transpose()?.flatten() else {
        return Ok(((0..ranks).map(Rank).collect(), false));
    };
    if is_broadcast && array.copies() == ranks {
        return Ok((Vec::new(), true));
    }
    let indices = Poly::each(&site.indices());
    let references = [Reference::of_element(array, indices)];
    // Owners send to a rank past the last, so that a pattern can hold them all.
    let mut evaluate = |scds: Vec<Scd>| {
        let scd = &scds[0];
        let owners = scd.array.first_owners(&scd.variables, &scd.subscripts);
        let owners = owners.map_err(|cause| site.error(cause.to_string()))?;
        Ok(owners
            .into_iter()
            .map(|o| (Rank(o), Rank(ranks), 0))
            .collect())
    };
    let mut union = Union::new(*site, &references, ranks, &mut evaluate);
    let (pattern, exact) = match union.exact()? {
        Some(pattern) => (pattern, true),
        None => (union.superset()?, false),
    };
    Ok((pattern.connections().iter().map(|c| c.src).collect(), exact))
}

/// The operands on which a site's connections depend.
fn deciding_operands(site: Op) -> Vec<Value> {
    let mut operands = site.operands();
    operands.retain(|operand| [Type::scd(), Type::index()].contains(&operand.ty()));
    operands
}
