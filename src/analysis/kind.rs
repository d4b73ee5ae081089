//! What a user would call the communication of a site.

use super::mapping::{Mapping, Owners};
use super::poly::Poly;
use super::section::Subscript;
use super::site;
use crate::ir::{Is, comm};
use ccopt_mapping::{Direction, Landing};
use std::collections::BTreeSet;

const GENERAL: &str = "general";

pub(crate) fn of(site: comm::Site) -> &'static str {
    match site.view() {
        Is::CommReduce(_) | Is::CommSelect(_) => "reduce",
        Is::CommInspect(_) => "inspect",
        Is::CommGather(_) | Is::CommScatter(_) => "indirect",
        Is::CommCached(_) => "shared",
        Is::CommElement(site) if site.mode() == comm::Audience::Collect => "gather",
        Is::CommElement(_) | Is::CommBroadcast(_) => "broadcast",
        _ if site.broadcast() => "broadcast",
        _ => {
            let scds = site::scds(*site).into_iter();
            let kinds = scds.map(|scd| scd.def_as::<comm::Scd>().and_then(of_scd));
            let mut kinds: BTreeSet<_> = kinds.map(|kind| kind.unwrap_or(GENERAL)).collect();
            // A shift beside something wider does not change what that is.
            kinds.remove("shift");
            match kinds.len() {
                0 | 1 => kinds.pop_first().unwrap_or("shift"),
                _ => GENERAL,
            }
        }
    }
}

fn of_scd(scd: comm::Scd) -> Option<&'static str> {
    let fetches = scd.direction() == Direction::Fetch;
    match scd.landing() {
        Landing::Halo | Landing::Held => return Some("shift"),
        Landing::Stream => return Some(if fetches { "gather" } else { "scatter" }),
        Landing::Buffer => {}
    }
    let variables = scd.ranges().read().len();
    let side = |mapping, subscripts: Vec<Poly>| {
        let unwrap = |poly: &Poly| Some(Subscript::of(poly, variables)?.unwrapped());

        let subscripts = subscripts.iter().map(unwrap).collect::<Option<Vec<_>>>()?;
        let owners = Mapping::of(mapping)?.owners(&subscripts);
        let dimensions = subscripts.iter().map(Poly::variables).collect();
        Some(Side { owners, dimensions })
    };
    let array = side(scd.array(), scd.subscripts().read())?;
    let home = side(scd.home(), scd.home_subscripts().read())?;
    Some(match fetches {
        true => between(&array, &home),
        false => between(&home, &array),
    })
}

/// One end of an SCD.
struct Side {
    owners: Owners,
    /// The variables of each subscript.
    dimensions: Vec<Vec<usize>>,
}

impl Side {
    /// The variables that decide the owner.
    fn spread(&self) -> BTreeSet<usize> {
        let cells = self.owners.axes.iter().flat_map(|axis| &axis.cell);
        cells.flat_map(Poly::variables).collect()
    }

    fn is_replicated(&self) -> bool {
        self.owners.everyone || self.owners.axes.iter().any(|axis| axis.cell.is_none())
    }

    fn dimension_of(&self, variable: usize) -> Option<usize> {
        self.dimensions.iter().position(|d| d.contains(&variable))
    }

    /// Whether the two sides take their dimensions in different orders.
    fn crosses(&self, other: &Side) -> bool {
        let variables = self.dimensions.iter().flatten();
        let places = |&v: &usize| self.dimension_of(v).zip(other.dimension_of(v));
        let places: Vec<_> = variables.filter_map(places).collect();
        // A home names no variable in a dimension that is not distributed.
        match self.dimensions.len() == other.dimensions.len() {
            true => places.iter().any(|(here, there)| here != there),
            false => !places.is_sorted_by_key(|place| place.1),
        }
    }
}

fn between(from: &Side, to: &Side) -> &'static str {
    let (senders, receivers) = (from.spread(), to.spread());
    let (near, far) = (&from.owners.axes, &to.owners.axes);
    let is_parallel = near.len() == far.len()
        && near.iter().zip(far).all(|(a, b)| {
            let alike = (&a.processors, &a.block, a.cyclic) == (&b.processors, &b.block, b.cyclic);
            match (&a.cell, &b.cell) {
                (Some(a), Some(b)) => alike && (a - b).variables().is_empty(),
                (a, _) => a.is_none(),
            }
        });
    // One element goes to many ranks, or many ranks send to the same ones.
    let fans_out = to.is_replicated() || receivers.iter().any(|&v| from.dimension_of(v).is_none());
    let fans_in = !senders.is_subset(&receivers);
    match (fans_out, fans_in) {
        _ if is_parallel => "shift",
        (true, true) => "allgather",
        (true, false) => "broadcast",
        _ if from.crosses(to) => "transpose",
        (false, true) if receivers.is_subset(&senders) => "gather",
        (false, false) if senders != receivers => "scatter",
        _ => "redistribute",
    }
}
