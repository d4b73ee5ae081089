//! A network from the name and the parameters that a report or a schedule gives for it.

use std::collections::BTreeMap;

use super::{Network, NetworkError, Parameter, Switching, Topology, spec};
use crate::Node;

/// The unit that ends a parameter's key, and how a value with that unit is typed.
const UNITS: [(&str, &str); 3] = [("_ps", "ps"), ("_bps", "bps"), ("_bytes", "")];
/// These follow from the others.
const DERIVED: [&str; 4] = ["nodes", "slot_ps", "links", "switches"];

impl Network {
    /// The inverse of [`Self::name`] and [`Self::parameters`]. What is left out has its default.
    pub fn restore(
        name: &str,
        parameters: &BTreeMap<String, Parameter>,
    ) -> Result<Self, NetworkError> {
        restore(name, parameters).map_err(|cause| NetworkError::Spec {
            spec: name.into(),
            cause,
        })
    }
}

fn restore(name: &str, parameters: &BTreeMap<String, Parameter>) -> Result<Network, String> {
    let mut network = match (name.strip_prefix("graph:"), parameters.get("links")) {
        (Some(nodes), Some(Parameter::Links(links))) => graph(
            spec::size(nodes)?,
            links.clone(),
            parameters.get("switches"),
        )?,
        (Some(_), _) => return Err("its `links` are missing".into()),
        (None, _) => spec::parse(name)?,
    };
    let mut parameters = Vec::from_iter(parameters);
    parameters.sort_by_key(|(key, _)| spec::precedence(key));
    for (key, value) in parameters {
        match (key.as_str(), value) {
            (key, _) if DERIVED.contains(&key) => {}
            ("packet_rate_bps", Parameter::Number(0)) => {}
            ("placement", Parameter::Nodes(nodes)) => network = network.placed(nodes)?,
            ("failed", Parameter::Links(links)) => {
                (links.iter()).try_for_each(|&(from, to)| network.fail(from, to, false))?;
            }
            _ => {
                let split = |&(end, unit)| Some((key.strip_suffix(end)?, unit));
                let (key, unit) = UNITS.iter().find_map(split).unwrap_or((key, ""));
                network.set(key, &format!("{value}{unit}"))?;
            }
        }
    }
    Ok(network)
}

fn graph(
    nodes: u32,
    mut links: Vec<(Node, Node)>,
    switches: Option<&Parameter>,
) -> Result<Network, String> {
    let switches = match switches {
        None => Vec::new(),
        Some(Parameter::Nodes(all))
            if all.is_sorted_by(|a, b| a < b) && all.iter().all(|own| own.0 < nodes) =>
        {
            all.clone()
        }
        Some(_) => return Err("its `switches` are not a rising list of its nodes".into()),
    };
    let is_wrong = |&&(from, to): &&(Node, Node)| from == to || from.max(to).0 >= nodes;
    if let Some((from, to)) = links.iter().find(is_wrong) {
        return Err(format!("no link can join node {from} to node {to}"));
    }
    links.sort_unstable();
    links.dedup();
    let topology = Topology::Graph {
        nodes,
        links,
        switches,
    };
    Ok(Network::new(topology, Switching::Tdm(Default::default())))
}
