//! Links and distances of a torus, mesh or hypercube, in closed form.
//!
//! Each node owns two link numbers a dimension, one up and one down. A side of 2 does not wrap, so
//! its two nodes share one link each way.

use super::{Hop, Link};
use crate::{Node, Topology};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Axis {
    pub side: u32,
    /// How far apart the numbers of neighbours along this axis are.
    pub stride: u32,
    pub wraps: bool,
}

/// The shortest ways along one axis.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Leg {
    pub hops: u32,
    pub up: bool,
    pub down: bool,
}

impl Axis {
    pub fn coordinate(self, node: Node) -> u32 {
        node.0 / self.stride % self.side
    }

    pub fn leg(self, from: u32, to: u32) -> Leg {
        let ahead = if to >= from {
            to - from
        } else {
            to + self.side - from
        };
        let behind = self.side - ahead;
        let (up, down) = match ahead {
            0 => (false, false),
            _ if self.wraps => (ahead <= behind, behind <= ahead),
            _ => (to > from, to < from),
        };
        let hops = if down { behind } else { ahead };
        Leg { hops, up, down }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Grid {
    /// The sides longer than 1.
    pub axes: Vec<Axis>,
}

impl Grid {
    pub fn of(topology: &Topology) -> Option<Self> {
        let torus = matches!(topology, Topology::Torus(_));
        let mut axes = Vec::new();
        let mut stride = 1;
        for side in topology.sides()?.into_iter().filter(|&side| side > 1) {
            let wraps = torus && side > 2;
            axes.push(Axis {
                side,
                stride,
                wraps,
            });
            stride *= side;
        }
        Some(Self { axes })
    }

    pub fn links_per_node(&self) -> u32 {
        2 * self.axes.len() as u32
    }

    /// The step along axis `dimension` from `node`, which has `coordinate` on it.
    pub fn hop(&self, node: Node, dimension: usize, coordinate: u32, up: bool) -> Hop {
        let Axis { side, stride, .. } = self.axes[dimension];
        let to = match up {
            true if coordinate + 1 == side => node.0 - coordinate * stride,
            true => node.0 + stride,
            false if coordinate == 0 => node.0 + (side - 1) * stride,
            false => node.0 - stride,
        };
        let link = node.0 * self.links_per_node() + 2 * dimension as u32 + u32::from(!up);
        Hop {
            link: Link(link),
            to: Node(to),
        }
    }

    /// Every link that leaves `node`.
    pub fn hops(&self, node: Node) -> impl Iterator<Item = Hop> {
        self.axes.iter().enumerate().flat_map(move |(d, axis)| {
            let at = axis.coordinate(node);
            [(true, at + 1 < axis.side), (false, at > 0)]
                .into_iter()
                .filter(|&(_, inside)| inside || axis.wraps)
                .map(move |(up, _)| self.hop(node, d, at, up))
        })
    }

    pub fn distance(&self, from: Node, to: Node) -> u32 {
        let hops = |axis: &Axis| axis.leg(axis.coordinate(from), axis.coordinate(to)).hops;
        self.axes.iter().map(hops).sum()
    }

    /// The node that lies from node 0 as `to` lies from `from`, with wrapping.
    pub fn displacement(&self, from: Node, to: Node) -> u32 {
        let shift = |axis: &Axis| {
            (axis.coordinate(to) + axis.side - axis.coordinate(from)) % axis.side * axis.stride
        };
        self.axes.iter().map(shift).sum()
    }

    /// Appends `hops` steps along axis `dimension` from `at`, and returns where they end.
    pub fn walk(
        &self,
        mut at: Node,
        dimension: usize,
        hops: u32,
        up: bool,
        path: &mut Vec<Hop>,
    ) -> Node {
        let axis = self.axes[dimension];
        let mut coordinate = axis.coordinate(at);
        path.extend((0..hops).map(|_| {
            let hop = self.hop(at, dimension, coordinate, up);
            coordinate = match up {
                true if coordinate + 1 == axis.side => 0,
                true => coordinate + 1,
                false if coordinate == 0 => axis.side - 1,
                false => coordinate - 1,
            };
            at = hop.to;
            hop
        }));
        at
    }

    /// Appends the path that always takes the first of [`Self::next_hops`].
    pub fn trace(&self, mut at: Node, dst: Node, path: &mut Vec<Hop>) {
        for (d, axis) in self.axes.iter().enumerate() {
            let from = axis.coordinate(at);
            let leg = axis.leg(from, axis.coordinate(dst));
            let up = leg.up && (!leg.down || prefers_up(from));
            at = self.walk(at, d, leg.hops, up, path);
        }
    }

    /// Appends the steps from `at` towards `dst`, lowest dimension first; if `ordered`, those of
    /// that dimension only.
    pub fn next_hops(&self, at: Node, dst: Node, ordered: bool, hops: &mut Vec<Hop>) {
        for (d, axis) in self.axes.iter().enumerate() {
            let from = axis.coordinate(at);
            let leg = axis.leg(from, axis.coordinate(dst));
            let first = prefers_up(from);
            for up in [first, !first] {
                if if up { leg.up } else { leg.down } {
                    hops.push(self.hop(at, d, from, up));
                }
            }
            if ordered && leg.hops > 0 {
                return;
            }
        }
    }
}

/// Half-way round a ring, odd and even nodes prefer opposite ways and so share the load.
fn prefers_up(coordinate: u32) -> bool {
    coordinate.is_multiple_of(2)
}
