//! Builds a network from its kind, shape and keys, as `KIND:SHAPE[,key=value…]` and files give them.
//!
//! Errors here are causes alone; the caller adds the place.

use std::collections::BTreeSet;

use super::{MAX_NODES, Network, OcsParameters, Routing, Switching, TdmParameters, Topology};
use crate::Node;
use crate::workload::quoted;

const MAX_DIMENSIONS: usize = 32;

pub(super) fn parse(spec: &str) -> Result<Network, String> {
    let (name, keys) = spec.split_once(',').unwrap_or((spec, ""));
    with_keys(named(name.trim())?, keys)
}

pub(super) fn with_keys(mut network: Network, keys: &str) -> Result<Network, String> {
    let parts = keys.split(',').map(str::trim);
    let mut seen = BTreeSet::new();
    let mut parts: Vec<_> = parts.filter(|part| !part.is_empty()).collect();
    // Other keys override a preset wherever they stand.
    parts.sort_by_key(|part| !part.to_ascii_lowercase().starts_with("preset"));
    for part in parts {
        let (key, value) = part
            .split_once('=')
            .ok_or_else(|| format!("expected key=value, found `{part}`"))?;
        let key = key.trim().to_ascii_lowercase();
        network.set(&key, value.trim())?;
        // Failed links add up, and a search appends the placement that it finds.
        if key != "failed" && key != "placement" && !seen.insert(key.clone()) {
            return Err(format!("`{key}` is given twice"));
        }
    }
    Ok(network)
}

/// The network that `KIND:SHAPE` names, with its default parameters.
fn named(name: &str) -> Result<Network, String> {
    let (kind, shape) = name
        .split_once(':')
        .ok_or("expected KIND:SHAPE, as in torus:8x8, or the path of a TOML file")?;
    shaped(kind, shape)
}

pub(super) fn shaped(kind: &str, shape: &str) -> Result<Network, String> {
    let kind = kind.trim().to_ascii_lowercase();
    let topology = match kind.as_str() {
        "torus" => Topology::Torus(sides(shape)?),
        "mesh" => Topology::Mesh(sides(shape)?),
        "hypercube" => match size(shape)? {
            dimensions if dimensions > MAX_NODES.ilog2() => return Err(too_many_nodes()),
            dimensions => Topology::Hypercube(dimensions),
        },
        "crossbar" | "ocs" => Topology::Crossbar(size(shape)?),
        _ => {
            return Err(format!(
                "unknown kind `{kind}`; the kinds are torus, mesh, hypercube, crossbar and ocs, \
                 and a TOML file can list any graph of links"
            ));
        }
    };
    let switching = match kind.as_str() {
        "ocs" => Switching::Ocs(OcsParameters::default()),
        _ => Switching::Tdm(TdmParameters::default()),
    };
    Ok(Network::new(topology, switching))
}

fn too_many_nodes() -> String {
    format!("a network may have at most {MAX_NODES} nodes")
}

/// One number of a shape.
pub(super) fn size(text: &str) -> Result<u32, String> {
    let text = text.trim();
    if text.is_empty() || !text.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(format!("expected a whole number as a size, found `{text}`"));
    }
    match text.parse() {
        Ok(0) => Err("a dimension is zero; each must be at least 1".into()),
        Ok(size) if size <= MAX_NODES => Ok(size),
        _ => Err(too_many_nodes()),
    }
}

fn sides(shape: &str) -> Result<Vec<u32>, String> {
    let sides: Vec<u32> = shape
        .split(['x', 'X', '×'])
        .map(size)
        .collect::<Result<_, _>>()?;
    if sides.len() > MAX_DIMENSIONS {
        return Err(format!(
            "a grid may have at most {MAX_DIMENSIONS} dimensions"
        ));
    }
    let nodes = sides.iter().fold(1u32, |n, &side| n.saturating_mul(side));
    if nodes > MAX_NODES {
        return Err(too_many_nodes());
    }
    Ok(sides)
}

impl Network {
    pub(super) fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        let result = match key {
            "failed" => value.split('+').try_for_each(|link| self.fail_named(link)),
            "placement" => self.place_named(value),
            "preset" => self.apply_preset(value),
            _ => self.switching.set(key, value),
        };
        let setting = || quoted(&format!("{key}={value}"));
        result.map_err(|cause| format!("{}: {cause}", setting()))?;
        let xy = self.tdm().is_some_and(|tdm| tdm.routing == Routing::Xy);
        if xy && matches!(self.topology, Topology::Graph { .. }) {
            return Err("routing=xy needs dimensions, and a graph of links has none".into());
        }
        Ok(())
    }

    fn apply_preset(&mut self, name: &str) -> Result<(), String> {
        let nodes = self.nodes();
        let Switching::Ocs(ocs) = &mut self.switching else {
            return Err("only an OCS has presets".into());
        };
        let preset = super::preset::named(name)?;
        if let Some(ports) = preset.ports.filter(|&ports| nodes > ports) {
            return Err(format!("that switch has {ports} ports, not {nodes}"));
        }
        (ocs.reconfig, ocs.stop) = (preset.reconfig, preset.stop);
        Ok(())
    }

    fn place_named(&mut self, nodes: &str) -> Result<(), String> {
        let nodes = nodes.split('+').map(|node| node.trim().parse().map(Node));
        let nodes: Result<Vec<_>, _> = nodes.collect();
        *self = self.placed(&nodes.map_err(|_| "expected the node of each rank, as in 2+0+1")?)?;
        Ok(())
    }

    /// Fails `A-B`, both ways, or `A>B`, one way.
    fn fail_named(&mut self, link: &str) -> Result<(), String> {
        let node = |text: &str| text.trim().parse().ok().map(Node);
        let (from, to) = link
            .split_once(['-', '>'])
            .and_then(|(from, to)| node(from).zip(node(to)))
            .ok_or("expected links such as 0-1, joined by +")?;
        self.fail(from, to, link.contains('-'))
    }

    pub(super) fn fail(&mut self, from: Node, to: Node, both_ways: bool) -> Result<(), String> {
        if matches!(self.topology, Topology::Crossbar(_)) {
            return Err(format!(
                "{} is one switch, with no links to fail",
                self.name()
            ));
        }
        let ways = [(from, to), (to, from)];
        let ways = ways[..1 + usize::from(both_ways)].iter();
        let links: Vec<_> = ways.filter(|way| self.has_link(way.0, way.1)).collect();
        if links.is_empty() {
            let name = self.name();
            return Err(format!("{name} has no link from node {from} to node {to}"));
        }
        for link in links {
            if let Err(position) = self.failed.binary_search(link) {
                self.failed.insert(position, *link);
            }
        }
        Ok(())
    }

    fn has_link(&self, from: Node, to: Node) -> bool {
        match (&self.topology, crate::routing::Grid::of(&self.topology)) {
            (Topology::Graph { links, .. }, _) => links.binary_search(&(from, to)).is_ok(),
            (_, Some(grid)) => from.0 < self.nodes() && grid.hops(from).any(|hop| hop.to == to),
            _ => false,
        }
    }
}
