//! The description of a network: its shape, and how it switches.
//!
//! A [`Network`] has between 1 and [`MAX_NODES`] nodes, and every link that it names joins two of
//! them. It refers to no file, so it can travel inside a compiled program.

mod file;
mod parameters;
mod preset;
mod saved;
mod spec;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{Node, Pattern, Rank};
pub use parameters::{OcsParameters, Parameter, Routing, Stop, Switching, TdmParameters};

/// The most nodes that a network may have.
pub const MAX_NODES: u32 = 1 << 20;

/// How the nodes are joined. Grids number their nodes first coordinate fastest.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Topology {
    /// A grid with these sides whose edges wrap around.
    Torus(Vec<u32>),
    /// A grid with these sides.
    Mesh(Vec<u32>),
    /// A grid with this many sides of 2.
    Hypercube(u32),
    /// One switch with this many ports, in which only ports conflict.
    Crossbar(u32),
    /// Any graph. Its links are one-way, sorted and distinct.
    Graph {
        nodes: u32,
        links: Vec<(Node, Node)>,
    },
}

impl Topology {
    pub fn nodes(&self) -> u32 {
        match self {
            Self::Torus(sides) | Self::Mesh(sides) => sides.iter().product(),
            Self::Hypercube(dimensions) => 1 << dimensions,
            Self::Crossbar(nodes) | Self::Graph { nodes, .. } => *nodes,
        }
    }

    /// The sides of a torus, mesh or hypercube.
    pub fn sides(&self) -> Option<Vec<u32>> {
        match self {
            Self::Torus(sides) | Self::Mesh(sides) => Some(sides.clone()),
            Self::Hypercube(dimensions) => Some(vec![2; *dimensions as usize]),
            Self::Crossbar(_) | Self::Graph { .. } => None,
        }
    }
}

/// Why a network could not be loaded.
#[derive(Debug, thiserror::Error)]
pub enum NetworkError {
    #[error("network `{spec}`: {cause}")]
    Spec { spec: String, cause: String },
    #[error("{path}:{line}: {cause}")]
    File {
        path: String,
        line: usize,
        cause: String,
    },
    #[error("cannot read the network file {path}: {cause}")]
    Read { path: String, cause: std::io::Error },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Network {
    topology: Topology,
    failed: Vec<(Node, Node)>,
    switching: Switching,
    /// The node of each rank, with every node once. Empty if rank r sits on node r.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    placement: Vec<Node>,
}

impl Network {
    fn new(topology: Topology, switching: Switching) -> Self {
        Self {
            topology,
            failed: Vec::new(),
            switching,
            placement: Vec::new(),
        }
    }

    /// Reads `KIND:SHAPE` or a TOML file, either of which `,key=value…` may follow.
    pub fn load(spec: &str) -> Result<Self, NetworkError> {
        let is_toml = |name: &&str| name.to_ascii_lowercase().ends_with(".toml");
        let is_file =
            |name: &&str| is_toml(name) || !name.contains(':') && Path::new(name).is_file();
        let heads = spec.rmatch_indices(',').map(|(comma, _)| &spec[..comma]);
        let network = match [spec].into_iter().chain(heads).find(is_file) {
            Some(name) => spec::with_keys(file::load(name)?, &spec[name.len()..]),
            None => spec::parse(spec),
        };
        network.map_err(|cause| NetworkError::Spec {
            spec: spec.into(),
            cause,
        })
    }

    /// The squarest two-dimensional torus of `ranks` nodes, longer side first.
    pub fn default_for(ranks: u32) -> Self {
        let ranks = ranks.max(1);
        let short = (1..=ranks.isqrt())
            .rfind(|&side| ranks.is_multiple_of(side))
            .unwrap_or(1);
        let topology = Topology::Torus(vec![ranks / short, short]);
        Self::new(topology, Switching::Tdm(TdmParameters::default()))
    }

    /// The same network with its first ranks on `nodes`. The others fill the rest in order.
    pub fn placed(&self, nodes: &[Node]) -> Result<Self, String> {
        if self.ocs().is_some() {
            return Err("the ports of an OCS are all alike, so it has no placement".into());
        }
        let mut taken = vec![false; self.nodes() as usize];
        for node in nodes {
            match taken.get_mut(node.index()) {
                None => return Err(format!("{} has no node {node}", self.name())),
                Some(true) => return Err(format!("two ranks are placed on node {node}")),
                Some(taken) => *taken = true,
            }
        }
        let rest = (0..self.nodes()).map(Node).filter(|n| !taken[n.index()]);
        let mut placement: Vec<_> = nodes.iter().copied().chain(rest).collect();
        if placement.is_sorted() {
            placement.clear();
        }
        Ok(Self {
            placement,
            ..self.clone()
        })
    }

    pub fn is_placed(&self) -> bool {
        !self.placement.is_empty()
    }

    pub fn node_of(&self, rank: Rank) -> Node {
        (self.placement.get(rank.index())).map_or(rank.node(), |&node| node)
    }

    /// The inverse of [`Self::node_of`].
    pub fn ranks_by_node(&self) -> impl Fn(Node) -> Rank + use<> {
        let mut ranks = vec![Rank(0); self.placement.len()];
        for (rank, node) in (0..).zip(&self.placement) {
            ranks[node.index()] = Rank(rank);
        }
        move |node| ranks.get(node.index()).map_or(Rank(node.0), |&rank| rank)
    }

    /// A pattern with each rank renamed to the number of its node.
    pub(crate) fn between_nodes<'a>(&self, pattern: &'a Pattern) -> Cow<'a, Pattern> {
        let node = |rank| Rank(self.node_of(rank).0);
        let renamed = (pattern.connections().iter()).map(|c| (node(c.src), node(c.dst), c.bytes));
        match self.is_placed() {
            true => Cow::Owned(renamed.collect()),
            false => Cow::Borrowed(pattern),
        }
    }

    pub fn nodes(&self) -> u32 {
        self.topology.nodes()
    }

    /// `KIND:SHAPE`, such as `torus:8x8`.
    pub fn name(&self) -> String {
        let shape = |sides: &[u32]| {
            let sides: Vec<_> = sides.iter().map(u32::to_string).collect();
            sides.join("x")
        };
        match &self.topology {
            Topology::Torus(sides) => format!("torus:{}", shape(sides)),
            Topology::Mesh(sides) => format!("mesh:{}", shape(sides)),
            Topology::Hypercube(dimensions) => format!("hypercube:{dimensions}"),
            Topology::Crossbar(ports) if self.ocs().is_some() => format!("ocs:{ports}"),
            Topology::Crossbar(ports) => format!("crossbar:{ports}"),
            Topology::Graph { nodes, .. } => format!("graph:{nodes}"),
        }
    }

    /// The topology with no link failed. That of an OCS is a crossbar.
    pub fn topology(&self) -> &Topology {
        &self.topology
    }

    /// The one-way links of the topology that carry nothing, sorted.
    pub fn failed_links(&self) -> &[(Node, Node)] {
        &self.failed
    }

    pub fn switching(&self) -> &Switching {
        &self.switching
    }

    pub fn tdm(&self) -> Option<&TdmParameters> {
        match &self.switching {
            Switching::Tdm(tdm) => Some(tdm),
            Switching::Ocs(_) => None,
        }
    }

    pub fn ocs(&self) -> Option<&OcsParameters> {
        match &self.switching {
            Switching::Tdm(_) => None,
            Switching::Ocs(ocs) => Some(ocs),
        }
    }

    /// Every parameter, defaults included, for a report. A key ends in its unit.
    pub fn parameters(&self) -> BTreeMap<&'static str, Parameter> {
        let mut all = BTreeMap::from_iter(self.switching.parameters());
        all.insert("nodes", Parameter::Number(self.nodes().into()));
        if let Topology::Graph { links, .. } = &self.topology {
            all.insert("links", Parameter::Links(links.clone()));
        }
        if !self.failed.is_empty() {
            all.insert("failed", Parameter::Links(self.failed.clone()));
        }
        if self.is_placed() {
            all.insert("placement", Parameter::Nodes(self.placement.clone()));
        }
        all
    }
}
