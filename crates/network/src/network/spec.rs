//! Builds a network from its kind, shape and keys, as `KIND:SHAPE[,key=value…]` and files give them.
//!
//! Errors here are causes alone; the caller adds the place.

use std::collections::BTreeSet;

use super::{
    FatTree, MAX_NODES, Network, OcsParameters, PacketParameters, Routing, Switching,
    TdmParameters, Topology,
};
use crate::Node;
use crate::pattern_file::quoted;

const MAX_DIMENSIONS: usize = 32;

pub(super) fn parse(spec: &str) -> Result<Network, String> {
    let (name, keys) = spec.split_once(',').unwrap_or((spec, ""));
    with_keys(named(name.trim())?, keys)
}

pub(super) fn with_keys(mut network: Network, keys: &str) -> Result<Network, String> {
    let parts = keys.split(',').map(str::trim);
    let mut seen = BTreeSet::new();
    let mut parts: Vec<_> = parts.filter(|part| !part.is_empty()).collect();
    parts.sort_by_key(|part| precedence(part));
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

/// Keys on which others depend come first, wherever they stand.
pub(super) fn precedence(key: &str) -> usize {
    let (key, first) = (
        key.to_ascii_lowercase(),
        ["rails", "pods", "preset", "switching"],
    );
    first
        .iter()
        .position(|own| key.starts_with(own))
        .unwrap_or(first.len())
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
        "twisted" => Topology::Twisted(twisted_sides(shape)?),
        "fattree" => Topology::FatTree(FatTree {
            hosts: size(shape)?,
            leaf: 16,
            oversubscription: 1000,
        }),
        "hypercube" => match size(shape)? {
            dimensions if dimensions > MAX_NODES.ilog2() => return Err(too_many_nodes()),
            dimensions => Topology::Hypercube(dimensions),
        },
        "crossbar" | "ocs" => Topology::Crossbar(size(shape)?),
        _ => {
            return Err(format!(
                "unknown kind `{kind}`; the kinds are torus, twisted, mesh, hypercube, crossbar, \
                 fattree and ocs, and a TOML file can list any graph of links"
            ));
        }
    };
    let switching = match kind.as_str() {
        "ocs" => Switching::Ocs(OcsParameters::default()),
        "fattree" => Switching::Packet(PacketParameters::default()),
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

fn twisted_sides(shape: &str) -> Result<Vec<u32>, String> {
    let sides = sides(shape)?;
    let short = sides.iter().copied().min().unwrap_or(1);
    let is_twistable = sides.contains(&(2 * short))
        && sides.iter().all(|&side| side == short || side == 2 * short);
    match is_twistable && short > 1 {
        true => Ok(sides),
        false => {
            Err("a twisted torus has sides of k and of 2k, with k at least 2, as in 4x4x8".into())
        }
    }
}

/// `4`, `1.5` or `3:2`, in thousandths.
fn ratio(text: &str) -> Option<u32> {
    let (down, up) = text.split_once(':').unwrap_or((text, "1"));
    let ratio = down.trim().parse::<f64>().ok()? / up.trim().parse::<f64>().ok()?;
    (1.0..=1e6)
        .contains(&ratio)
        .then(|| (ratio * 1000.0).round() as u32)
}

impl Network {
    pub(super) fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        let result = match key {
            "failed" => value.split('+').try_for_each(|link| self.fail_named(link)),
            "placement" => self.place_named(value),
            "preset" => self.apply_preset(value),
            "switching" => self.switch_by(value),
            "latency" => value.parse().map(|latency| self.latency = latency),
            "flops" | "memory" => self.speed.set(key, value),
            "domain" if self.tdm().is_none() => size(value).map(|ranks| self.domain.ranks = ranks),
            "domain_rate" if self.tdm().is_none() => {
                value.parse().map(|rate| self.domain.rate = rate)
            }
            "leaf" if let Topology::FatTree(tree) = &mut self.topology => {
                size(value).map(|leaf| tree.leaf = leaf)
            }
            "oversubscription" if let Topology::FatTree(tree) = &mut self.topology => ratio(value)
                .map(|ratio| tree.oversubscription = ratio)
                .ok_or("expected a ratio of at least 1, as in 4 or 3:2".into()),
            _ => self.switching.set(key, value),
        };
        self.stated.0.insert(key.into());
        let setting = || quoted(&format!("{key}={value}"));
        result.map_err(|cause| format!("{}: {cause}", setting()))?;
        let is_grid =
            self.topology.sides().is_some() || matches!(self.topology, Topology::Crossbar(_));
        if self.switching.routing() == Routing::Xy && !is_grid {
            let name = self.name();
            return Err(format!(
                "routing=xy needs dimensions in which to go straight, and {name} has none"
            ));
        }
        Ok(())
    }

    fn switch_by(&mut self, name: &str) -> Result<(), String> {
        match (name.to_ascii_lowercase().as_str(), &self.switching) {
            (_, Switching::Ocs(_)) => {
                Err("an OCS switches circuits; for one packet switch, use a crossbar".into())
            }
            ("packet", Switching::Packet(_)) | ("tdm", Switching::Tdm(_)) => Ok(()),
            (
                "packet",
                &Switching::Tdm(TdmParameters {
                    ports,
                    routing,
                    rate,
                    ..
                }),
            ) => {
                self.switching = Switching::Packet(PacketParameters {
                    ports,
                    routing,
                    rate,
                });
                Ok(())
            }
            ("tdm", _) if matches!(self.topology, Topology::FatTree(_)) => {
                Err("a fat-tree switches packets".into())
            }
            (
                "tdm",
                &Switching::Packet(PacketParameters {
                    ports,
                    routing,
                    rate,
                }),
            ) => {
                self.switching = Switching::Tdm(TdmParameters {
                    ports,
                    routing,
                    rate,
                    ..Default::default()
                });
                Ok(())
            }
            _ => Err("expected tdm or packet".into()),
        }
    }

    fn apply_preset(&mut self, name: &str) -> Result<(), String> {
        let nodes = self.switches().1;
        let Switching::Ocs(ocs) = &mut self.switching else {
            return Err("only an OCS has presets".into());
        };
        let preset = super::preset::named(name)?;
        if let Some(ports) = preset.ports.filter(|&ports| nodes > ports) {
            return Err(format!(
                "that switch has {ports} ports, not {nodes}; `rails` or `pods` divide the ranks among several"
            ));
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
        if matches!(self.topology, Topology::FatTree(_)) {
            return Err(
                "the links of a fat-tree have no names; list them in a network file".into(),
            );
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
        match (
            self.topology.listed_links(),
            crate::routing::Grid::of(&self.topology),
        ) {
            (Some(links), _) => links.binary_search(&(from, to)).is_ok(),
            (_, Some(grid)) => from.0 < self.nodes() && grid.hops(from).any(|hop| hop.to == to),
            _ => false,
        }
    }
}
