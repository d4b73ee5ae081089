//! How traffic spreads over the ports and links of a network, and how long that must take.
//!
//! Under `shortest` routing, what reaches a node leaves in equal parts by each link that leads nearer to
//! its destination. Under `xy` it keeps to one path.

mod bound;
pub(crate) mod fair;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::routing::{Hop, Router};
use crate::{FatTree, Network, Node, Picoseconds, Routing, Topology};
pub use bound::lower_bound;

/// Routes are forgotten when they have so many shares in all.
const KEPT_SHARES: usize = 1 << 24;

/// A phase on a packet network. It needs no circuits.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Schedule {
    pub format: u32,
    /// The network's name.
    pub network: String,
    /// No way to route and share carries the pattern sooner.
    #[serde(rename = "lower_bound_ps")]
    pub time_bound: Picoseconds,
}

/// Resources, each with the part of a connection's bytes that passes it.
pub type Route = Rc<[(u32, f32)]>;

/// The resources are the injection ports of all nodes, their ejection ports, and then the links. Those
/// of a fat-tree are the uplinks and the downlinks of each leaf.
pub struct Paths {
    router: Router,
    tree: Option<FatTree>,
    ports: f64,
    is_spread: bool,
    kept: FxHashMap<(Node, Node), Route>,
    kept_shares: usize,
    /// For the nodes that a walk has reached, their positions in their layer.
    positions: Vec<u32>,
}

impl Paths {
    pub fn new(network: &Network) -> Self {
        Self {
            router: Router::new(network),
            tree: if let Topology::FatTree(tree) = network.topology() {
                Some(*tree)
            } else {
                None
            },
            ports: network.switching().ports().into(),
            is_spread: network.switching().routing() == Routing::Shortest,
            kept: FxHashMap::default(),
            kept_shares: 0,
            positions: vec![0; network.nodes() as usize],
        }
    }

    /// The number of the first resource that is a link.
    pub fn first_link(&self) -> u32 {
        2 * self.router.nodes()
    }

    pub fn resources(&self) -> usize {
        let links = if self.router.is_switch() {
            0
        } else {
            self.router.links()
        };
        self.first_link() as usize + self.tree.map_or(links, |tree| 2 * tree.leaves() as usize)
    }

    /// The bandwidth of a resource, over the network's `rate`.
    pub fn capacity(&self, resource: u32) -> f64 {
        match self.tree {
            _ if resource < self.first_link() => self.ports,
            Some(tree) => self.ports * tree.uplink(),
            None => 1.0,
        }
    }

    /// `None` if `dst` is unreachable.
    pub fn route(&mut self, src: Node, dst: Node) -> Option<Route> {
        if let Some(route) = self.kept.get(&(src, dst)) {
            return Some(route.clone());
        }
        let first = self.first_link();
        let mut shares = vec![(src.0, 1.0), (self.router.nodes() + dst.0, 1.0)];
        if let Some(tree) = self
            .tree
            .filter(|tree| tree.leaf_of(src) != tree.leaf_of(dst))
        {
            shares.extend([
                (first + 2 * tree.leaf_of(src), 1.0),
                (first + 2 * tree.leaf_of(dst) + 1, 1.0),
            ]);
        }
        if self.router.is_switch() {
            return Some(shares.into());
        }
        let pass = |part: f32, link: u32, ways: usize| {
            shares.push((first + link, part / ways as f32));
            part / ways as f32
        };
        self.walk(src, dst, 1.0, pass, |a, b| a + b)?;
        if self.kept_shares > KEPT_SHARES {
            (self.kept, self.kept_shares) = Default::default();
        }
        self.kept_shares += shares.len();
        Some(self.kept.entry((src, dst)).or_insert(shares.into()).clone())
    }

    /// Carries a value from `src` to `dst` along all the paths that traffic takes. `pass` takes it over a
    /// link that is one of so many ways on, and `join` merges what reaches a node.
    fn walk<T: Copy>(
        &mut self,
        src: Node,
        dst: Node,
        start: T,
        mut pass: impl FnMut(T, u32, usize) -> T,
        join: impl Fn(T, T) -> T,
    ) -> Option<T> {
        let (mut layer, mut next, mut hops) = (
            vec![(src, start)],
            Vec::<(Node, T)>::new(),
            Vec::<Hop>::new(),
        );
        while layer.first()?.0 != dst {
            for (node, value) in layer.drain(..) {
                self.router.next_hops(node, dst, &mut hops);
                hops.truncate(if self.is_spread { usize::MAX } else { 1 });
                for hop in &hops {
                    let (passed, position) = (
                        pass(value, hop.link.0, hops.len()),
                        &mut self.positions[hop.to.index()],
                    );
                    match next.get_mut(*position as usize) {
                        Some((node, own)) if *node == hop.to => *own = join(*own, passed),
                        _ => {
                            *position = next.len() as u32;
                            next.push((hop.to, passed));
                        }
                    }
                }
            }
            std::mem::swap(&mut layer, &mut next);
        }
        Some(layer[0].1)
    }
}
