//! The links of a network, and the paths over them that its `routing` allows.
//!
//! Schedulers and simulators both route through a [`Router`], so they have the same freedom. Every
//! allowed path between two nodes has the same length.

mod graph;
mod grid;

use crate::{FatTree, Network, Node, Routing, Topology};
use graph::Graph;
pub(crate) use grid::{Axis, Grid};

/// A one-way link, numbered below [`Router::links`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Link(pub u32);

impl Link {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One step of a path: a link and the node at its far end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hop {
    pub link: Link,
    pub to: Node,
}

#[derive(Clone, Debug)]
enum Fabric {
    /// Every path is one hop. Its link has the destination's number, and so conflicts exactly when
    /// the ejection port does.
    Crossbar,
    /// Its hosts are joined as by a crossbar, but are two or four hops apart.
    FatTree(FatTree),
    /// Links have `failed` only under dimension order, where no path may go round them.
    Grid {
        grid: Grid,
        ordered: bool,
        failed: Vec<(Node, Node)>,
    },
    /// A graph from a file, or what failed links leave of a grid.
    Graph(Graph, Option<Grid>),
}

/// Answers routing questions about nodes of one network. It keeps searches, hence `&mut self`.
#[derive(Clone, Debug)]
pub struct Router {
    fabric: Fabric,
    nodes: u32,
    links: usize,
}

impl Router {
    pub fn new(network: &Network) -> Self {
        let nodes = network.nodes();
        let failed = network.failed_links();
        let ordered = network.switching().routing() == Routing::Xy;
        let graph = |mut links: Vec<(Node, Node)>, grid| {
            links.retain(|link| failed.binary_search(link).is_err());
            let count = links.len();
            (
                Fabric::Graph(Graph::new(nodes as usize, links.into_iter()), grid),
                count,
            )
        };
        let (fabric, links) = match (network.topology(), Grid::of(network.topology())) {
            (topology, _) if let Some(links) = topology.listed_links() => graph(links.into(), None),
            (&Topology::FatTree(tree), _) => (Fabric::FatTree(tree), nodes as usize),
            (_, None) => (Fabric::Crossbar, nodes as usize),
            (_, Some(grid)) if ordered || failed.is_empty() => {
                let links = (nodes * grid.links_per_node()) as usize;
                let failed = failed.to_vec();
                (
                    Fabric::Grid {
                        grid,
                        ordered,
                        failed,
                    },
                    links,
                )
            }
            (_, Some(grid)) => {
                let leaving = |from| grid.hops(from).map(move |hop| (from, hop.to));
                let links = (0..nodes).map(Node).flat_map(leaving).collect();
                graph(links, Some(grid))
            }
        };
        Self {
            fabric,
            nodes,
            links,
        }
    }

    pub fn nodes(&self) -> u32 {
        self.nodes
    }

    /// The size of a table with an entry for each [`Link`].
    pub fn links(&self) -> usize {
        self.links
    }

    /// The working links that leave `node`. A crossbar has none.
    pub fn hops(&self, node: Node) -> Vec<Hop> {
        match &self.fabric {
            Fabric::Crossbar | Fabric::FatTree(_) => Vec::new(),
            Fabric::Grid { grid, failed, .. } => grid
                .hops(node)
                .filter(|hop| failed.binary_search(&(node, hop.to)).is_err())
                .collect(),
            Fabric::Graph(graph, _) => graph.hops(node).to_vec(),
        }
    }

    /// The hops on an allowed path, if there is one.
    pub fn distance(&mut self, src: Node, dst: Node) -> Option<u32> {
        match &mut self.fabric {
            Fabric::Crossbar => Some(u32::from(src != dst)),
            Fabric::FatTree(tree) => Some(
                2 * (u32::from(src != dst) + u32::from(tree.leaf_of(src) != tree.leaf_of(dst))),
            ),
            Fabric::Grid { grid, failed, .. } => (failed.is_empty()
                || survives(grid, failed, src, dst))
            .then(|| grid.distance(src, dst)),
            Fabric::Graph(graph, _) => graph.distance(src, dst),
        }
    }

    /// Replaces `hops` with every first step of an allowed path from `at` to `dst`. There are none
    /// if `at` is `dst` or cannot reach it.
    pub fn next_hops(&mut self, at: Node, dst: Node, hops: &mut Vec<Hop>) {
        hops.clear();
        match &mut self.fabric {
            Fabric::Crossbar | Fabric::FatTree(_) => hops.extend((at != dst).then_some(Hop {
                link: Link(dst.0),
                to: dst,
            })),
            Fabric::Grid {
                grid,
                ordered,
                failed,
            } => {
                grid.next_hops(at, dst, *ordered, hops);
                if !failed.is_empty() {
                    hops.retain(|hop| {
                        failed.binary_search(&(at, hop.to)).is_err()
                            && survives(grid, failed, hop.to, dst)
                    });
                }
            }
            Fabric::Graph(graph, _) => graph.next_hops(at, dst, hops),
        }
    }

    /// One fixed allowed path, if there is any: on a grid, in dimension order where that works.
    pub fn route(&mut self, src: Node, dst: Node) -> Option<Vec<Hop>> {
        let mut path = Vec::new();
        self.trace(src, dst, &mut path).then_some(path)
    }

    /// Replaces `path` with [`Self::route`], and says whether there is one.
    pub(crate) fn trace(&mut self, src: Node, dst: Node, path: &mut Vec<Hop>) -> bool {
        path.clear();
        match &self.fabric {
            Fabric::Grid { grid, failed, .. } if failed.is_empty() => {
                grid.trace(src, dst, path);
                return true;
            }
            Fabric::Graph(graph, Some(grid)) => {
                grid.trace(src, dst, path);
                if graph.renumber(src, path).is_some() {
                    return true;
                }
                path.clear();
            }
            _ => {}
        }
        let (mut hops, mut at) = (Vec::new(), src);
        while at != dst {
            self.next_hops(at, dst, &mut hops);
            let Some(&hop) = hops.first() else {
                return false;
            };
            path.push(hop);
            at = hop.to;
        }
        true
    }

    /// The node at the far end of each link.
    pub(crate) fn heads(&self) -> Vec<Node> {
        let nodes = (0..self.nodes).map(Node);
        let mut heads = vec![Node(0); self.links];
        let note = |hop: Hop| heads[hop.link.index()] = hop.to;
        match &self.fabric {
            Fabric::Crossbar | Fabric::FatTree(_) => return nodes.collect(),
            Fabric::Grid { grid, .. } => nodes.flat_map(|n| grid.hops(n)).for_each(note),
            Fabric::Graph(graph, _) => nodes.flat_map(|n| graph.hops(n)).copied().for_each(note),
        }
        heads
    }

    /// Whether every two nodes are joined, by a link that stands for the destination's ports.
    pub(crate) fn is_switch(&self) -> bool {
        matches!(self.fabric, Fabric::Crossbar | Fabric::FatTree(_))
    }

    /// Whether answers come from searches, which are cheapest one destination at a time.
    pub(crate) fn searches(&self) -> bool {
        matches!(self.fabric, Fabric::Graph(..))
    }

    /// The grid, if every allowed path is a shortest path of it, and whether they keep to
    /// dimension order.
    pub(crate) fn grid(&self) -> Option<(&Grid, bool)> {
        match &self.fabric {
            Fabric::Grid { grid, ordered, .. } => Some((grid, *ordered)),
            _ => None,
        }
    }
}

/// Whether a path in dimension order avoids the failed links.
fn survives(grid: &Grid, failed: &[(Node, Node)], src: Node, dst: Node) -> bool {
    let mut corner = src;
    grid.axes.iter().enumerate().all(|(d, axis)| {
        let (start, from, to) = (corner, axis.coordinate(src), axis.coordinate(dst));
        corner = Node(corner.0 - from * axis.stride + to * axis.stride);
        let leg = axis.leg(from, to);
        let clear = |up| {
            let step = |at: Node, _| {
                let next = grid.hop(at, d, axis.coordinate(at), up).to;
                failed.binary_search(&(at, next)).is_err().then_some(next)
            };
            (0..leg.hops).try_fold(start, step).is_some()
        };
        leg.hops == 0 || (leg.up && clear(true)) || (leg.down && clear(false))
    })
}
