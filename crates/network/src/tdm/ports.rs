//! Deals each node's connections out over its ports, so that the schedulers see ports of one circuit.

use crate::{Network, Node, Topology};

pub(super) struct Ports {
    count: usize,
    /// The injection and the ejection port of each connection. Empty if a node has one of each.
    dealt: Vec<[u32; 2]>,
    is_a_choice: bool,
}

impl Ports {
    pub fn deal(network: &Network, ends: &[(Node, Node)]) -> Self {
        let (ports, nodes) = (network.switching().ports(), network.nodes() as usize);
        if ports == 1 {
            return Self {
                count: nodes,
                dealt: Vec::new(),
                is_a_choice: false,
            };
        }
        let topology = network.topology();
        // With a port for each link, only links conflict, and so each connection gets ports of its own.
        let is_a_choice = topology.links_per_host().is_none_or(|links| ports < links);
        let is_switch = matches!(topology, Topology::Crossbar(_));
        let mut router = crate::routing::Router::new(network);
        let (mut dealt, mut turns) = (
            Vec::<[u32; 2]>::with_capacity(ends.len()),
            vec![[0; 2]; nodes],
        );
        for (connection, &(src, dst)) in ends.iter().enumerate() {
            // Circuits on the same single link conflict, which the edge colouring sees only by their ports.
            let is_twin = connection > 0 && ends[connection - 1] == (src, dst) && !is_switch;
            if is_twin && router.distance(src, dst) == Some(1) {
                dealt.push(dealt[connection - 1]);
            } else if is_a_choice {
                dealt.push([(src, 0), (dst, 1)].map(|(node, side)| {
                    let turn = &mut turns[node.index()][side];
                    *turn += 1;
                    node.0 * ports + (*turn - 1) % ports
                }));
            } else {
                dealt.push([connection as u32; 2]);
            }
        }
        let count = if is_a_choice {
            nodes * ports as usize
        } else {
            ends.len()
        };
        Self {
            count,
            dealt,
            is_a_choice,
        }
    }

    /// The number of injection ports, and that of ejection ports.
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn of(&self, connection: usize, (src, dst): (Node, Node)) -> [u32; 2] {
        self.dealt
            .get(connection)
            .copied()
            .unwrap_or([src.0, dst.0])
    }

    /// Whether another deal might allow a lower degree, so that this one proves no bound.
    pub fn is_a_choice(&self) -> bool {
        self.is_a_choice
    }
}
