//! How the nodes of a network are joined.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::Node;

/// Grids number their nodes first coordinate fastest.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Topology {
    /// A grid with these sides whose edges wrap around.
    Torus(Vec<u32>),
    /// A torus with sides of k and 2k. Wrapping around a short side moves half-way round each long one.
    Twisted(Vec<u32>),
    /// A grid with these sides.
    Mesh(Vec<u32>),
    /// A grid with this many sides of 2.
    Hypercube(u32),
    /// One switch with this many nodes, in which only ports conflict.
    Crossbar(u32),
    FatTree(FatTree),
    /// Any graph. Its links are one-way, sorted and distinct.
    Graph {
        nodes: u32,
        links: Vec<(Node, Node)>,
        /// The nodes that hold no rank, sorted.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        switches: Vec<Node>,
    },
}

/// Hosts under leaf switches, whose uplinks go to spines that never block. Only hosts are nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FatTree {
    pub hosts: u32,
    /// The hosts under one leaf.
    pub leaf: u32,
    /// A leaf's downlinks over its uplinks, in thousandths.
    pub oversubscription: u32,
}

impl FatTree {
    pub fn leaf_of(self, host: Node) -> u32 {
        host.0 / self.leaf
    }

    pub fn leaves(self) -> u32 {
        self.hosts.div_ceil(self.leaf)
    }

    /// The bandwidth of a leaf's uplinks, over that of one host.
    pub fn uplink(self) -> f64 {
        1000.0 * f64::from(self.leaf) / f64::from(self.oversubscription)
    }
}

impl Topology {
    pub fn nodes(&self) -> u32 {
        match self {
            Self::Torus(sides) | Self::Twisted(sides) | Self::Mesh(sides) => sides.iter().product(),
            Self::Hypercube(dimensions) => 1 << dimensions,
            Self::Crossbar(nodes) | Self::Graph { nodes, .. } => *nodes,
            Self::FatTree(tree) => tree.hosts,
        }
    }

    /// The nodes that hold no rank, sorted.
    pub fn switches(&self) -> &[Node] {
        match self {
            Self::Graph { switches, .. } => switches,
            _ => &[],
        }
    }

    /// The sides of a plain torus, a mesh or a hypercube.
    pub fn sides(&self) -> Option<Vec<u32>> {
        match self {
            Self::Torus(sides) | Self::Mesh(sides) => Some(sides.clone()),
            Self::Hypercube(dimensions) => Some(vec![2; *dimensions as usize]),
            _ => None,
        }
    }

    /// The one-way links of a graph or a twisted torus, sorted and distinct.
    pub fn listed_links(&self) -> Option<Cow<'_, [(Node, Node)]>> {
        match self {
            Self::Graph { links, .. } => Some(links.into()),
            Self::Twisted(sides) => Some(twisted_links(sides).into()),
            _ => None,
        }
    }

    /// The most links that leave or enter a node which can hold a rank. `None` if nodes have no links
    /// but their ports.
    pub fn links_per_host(&self) -> Option<u32> {
        if let Some(sides) = self.sides() {
            return Some(sides.iter().map(|side| (side - 1).min(2)).sum());
        }
        let mut counts = vec![[0; 2]; self.nodes() as usize];
        for (from, to) in self.listed_links()?.iter() {
            counts[from.index()][0] += 1;
            counts[to.index()][1] += 1;
        }
        (self.switches().iter()).for_each(|switch| counts[switch.index()] = [0; 2]);
        counts.into_iter().flatten().max()
    }
}

fn twisted_links(sides: &[u32]) -> Vec<(Node, Node)> {
    let short = sides.iter().copied().min().unwrap_or(1);
    let up = |node: u32, dimension: usize| {
        let strides = sides.iter().scan(1, |stride, side| {
            Some(std::mem::replace(stride, *stride * side))
        });
        let at = Vec::from_iter(
            sides
                .iter()
                .zip(strides)
                .map(|(&side, stride)| (node / stride % side, side, stride)),
        );
        let twists = sides[dimension] == short && at[dimension].0 + 1 == short;
        let moved = at
            .iter()
            .enumerate()
            .map(|(own, &(coordinate, side, stride))| {
                let step = if twists && side > short {
                    short
                } else {
                    u32::from(own == dimension)
                };
                (coordinate + step) % side * stride
            });
        moved.sum()
    };
    let mut links = Vec::new();
    for node in 0..sides.iter().product() {
        for next in (0..sides.len()).map(|dimension| up(node, dimension)) {
            links.extend([(Node(node), Node(next)), (Node(next), Node(node))]);
        }
    }
    links.retain(|(from, to)| from != to);
    links.sort_unstable();
    links.dedup();
    links
}
