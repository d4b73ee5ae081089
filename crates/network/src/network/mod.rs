//! The description of a network: its shape, and how it switches.
//!
//! A [`Network`] has between 1 and [`MAX_NODES`] nodes, and every link that it names joins two of
//! them. It refers to no file, so it can travel inside a compiled program.

mod file;
mod fit;
mod parameters;
mod preset;
mod saved;
mod spec;
mod topology;
mod wiring;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{Node, Pattern, Picoseconds, Rank, Rate};
pub use parameters::{
    OcsParameters, PacketParameters, Parameter, Routing, Speed, Stop, Switching, TdmParameters,
};
pub use topology::{FatTree, Topology};
pub use wiring::{Domain, Way};

/// The most nodes that a network may have.
pub const MAX_NODES: u32 = 1 << 20;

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
    /// The time of one hop.
    #[serde(default)]
    latency: Picoseconds,
    #[serde(default)]
    speed: Speed,
    #[serde(default)]
    domain: Domain,
    #[serde(skip)]
    stated: Stated,
}

/// The keys that the user gave. They do not make two networks differ.
#[derive(Clone, Debug, Default, Eq)]
struct Stated(BTreeSet<String>);

impl PartialEq for Stated {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Network {
    fn new(topology: Topology, switching: Switching) -> Self {
        let mut network = Self {
            topology,
            failed: Vec::new(),
            switching,
            placement: Vec::new(),
            latency: Picoseconds(0),
            speed: Speed::default(),
            domain: Domain::default(),
            stated: Stated::default(),
        };
        network.placement = network.completed(&[]);
        network
    }

    /// Whether `spec` names a kind of network and no shape, as in `torus,ports=6`.
    pub fn is_shapeless(spec: &str) -> bool {
        let kind = spec.split(',').next().unwrap_or_default();
        fit::shape(&kind.trim().to_ascii_lowercase(), 1, 1).is_some()
    }

    /// `spec`, with a shape for `ranks` if it has none.
    pub fn fitted(spec: &str, ranks: u32) -> Result<String, NetworkError> {
        let (kind, keys) = spec.split_at(spec.find(',').unwrap_or(spec.len()));
        let kind = kind.trim().to_ascii_lowercase();
        let settings = keys.split(',').filter_map(|key| key.split_once('='));
        let mut ports = settings.filter(|(key, _)| key.trim().eq_ignore_ascii_case("ports"));
        let ports = ports.find_map(|(_, value)| value.trim().parse().ok());
        match fit::shape(&kind, ranks.max(1), ports.unwrap_or(1)) {
            None => Ok(spec.into()),
            Some(Ok(shape)) => Ok(format!("{kind}:{shape}{keys}")),
            Some(Err(cause)) => Err(NetworkError::Spec {
                spec: spec.into(),
                cause,
            }),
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
        let topology = Topology::Torus(fit::evenest(ranks.max(1), 2));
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
                Some(_) if self.topology.switches().binary_search(node).is_ok() => {
                    return Err(format!("node {node} is a switch, and holds no rank"));
                }
                Some(taken) => *taken = true,
            }
        }
        Ok(Self {
            placement: self.completed(nodes),
            ..self.clone()
        })
    }

    /// A placement that starts with `nodes`, and has the switches last.
    fn completed(&self, nodes: &[Node]) -> Vec<Node> {
        let switches = self.topology.switches();
        if nodes.is_empty() && switches.is_empty() {
            return Vec::new();
        }
        let taken: BTreeSet<_> = nodes.iter().chain(switches).collect();
        let rest = (0..self.nodes())
            .map(Node)
            .filter(|node| !taken.contains(node));
        let placement = Vec::from_iter(
            nodes
                .iter()
                .copied()
                .chain(rest)
                .chain(switches.iter().copied()),
        );
        if placement.is_sorted() {
            Vec::new()
        } else {
            placement
        }
    }

    /// The same network with another `reconfig`.
    pub fn with_reconfig(&self, reconfig: Picoseconds) -> Self {
        let mut network = self.clone();
        match &mut network.switching {
            Switching::Tdm(tdm) => tdm.reconfig = reconfig,
            Switching::Ocs(ocs) => ocs.reconfig = reconfig,
            Switching::Packet(_) => {}
        }
        network
    }

    /// Whether the user gave this key a value.
    pub fn states(&self, key: &str) -> bool {
        self.stated.0.contains(key)
    }

    /// The nodes that can hold a rank.
    pub fn hosts(&self) -> u32 {
        self.nodes() - self.topology.switches().len() as u32
    }

    pub fn latency(&self) -> Picoseconds {
        self.latency
    }

    pub fn speed(&self) -> Speed {
        self.speed
    }

    /// The links on which a host can send at once. It cannot use more ports than it has links.
    pub fn usable_ports(&self) -> u32 {
        let links = self.topology.links_per_host().unwrap_or(u32::MAX);
        self.switching.ports().min(links).max(1)
    }

    /// The most that one host can send.
    pub fn bandwidth(&self) -> Rate {
        let beside = self.ocs().and_then(|ocs| ocs.packet_rate);
        let ports = self
            .switching
            .rate()
            .0
            .saturating_mul(self.usable_ports().into());
        Rate(ports.saturating_add(beside.map_or(0, |rate| rate.0)))
    }

    /// Whether some rank is not on the node of its own number.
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
            Topology::Twisted(sides) => format!("twisted:{}", shape(sides)),
            Topology::FatTree(tree) => format!("fattree:{}", tree.hosts),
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
            _ => None,
        }
    }

    pub fn ocs(&self) -> Option<&OcsParameters> {
        match &self.switching {
            Switching::Ocs(ocs) => Some(ocs),
            _ => None,
        }
    }

    pub fn is_packet_switched(&self) -> bool {
        matches!(self.switching, Switching::Packet(_))
    }

    /// Every parameter, defaults included, for a report. A key ends in its unit.
    pub fn parameters(&self) -> BTreeMap<&'static str, Parameter> {
        let mut all = BTreeMap::from_iter(self.switching.parameters());
        all.insert("nodes", Parameter::Number(self.nodes().into()));
        all.insert("latency_ps", Parameter::Number(self.latency.0));
        let speeds = [
            ("flops", self.speed.flops),
            ("memory_bytes", self.speed.memory),
        ];
        all.extend(
            speeds
                .into_iter()
                .filter_map(|(key, own)| Some((key, Parameter::Number(own?)))),
        );
        if self.domain.ranks > 1 {
            all.insert("domain", Parameter::Number(self.domain.ranks.into()));
            all.insert("domain_rate_bps", Parameter::Number(self.domain.rate.0));
        }
        if let Topology::Graph { links, .. } = &self.topology {
            all.insert("links", Parameter::Links(links.clone()));
        }
        if let Topology::FatTree(tree) = self.topology {
            all.insert("leaf", Parameter::Number(tree.leaf.into()));
            let ratio = match tree.oversubscription {
                whole if whole.is_multiple_of(1000) => Parameter::Number((whole / 1000).into()),
                other => Parameter::Word((f64::from(other) / 1000.0).to_string()),
            };
            all.insert("oversubscription", ratio);
        }
        if let switches @ [_, ..] = self.topology.switches() {
            all.insert("switches", Parameter::Nodes(switches.to_vec()));
        }
        if !self.failed.is_empty() {
            all.insert("failed", Parameter::Links(self.failed.clone()));
        }
        if self.is_placed() {
            all.insert(
                "placement",
                Parameter::Nodes(self.placement[..self.hosts() as usize].to_vec()),
            );
        }
        all
    }
}
