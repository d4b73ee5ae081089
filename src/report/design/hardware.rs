//! The parts that a fabric takes, and their price.

use ccopt_network::{Network, Topology};
use serde::Serialize;
use std::str::FromStr;

/// Of one of each part, in any currency.
#[derive(Clone, Copy, Default)]
pub(crate) struct Prices {
    port: f64,
    transceiver: f64,
    ocs_port: f64,
    packet_port: f64,
}

impl FromStr for Prices {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut prices = Self::default();
        for setting in text.split(',') {
            let (part, price) = setting
                .split_once('=')
                .ok_or("expected PART=PRICE, as in transceiver=800")?;
            let own = match part.trim().to_ascii_lowercase().replace('_', "-").as_str() {
                "port" => &mut prices.port,
                "transceiver" => &mut prices.transceiver,
                "ocs-port" => &mut prices.ocs_port,
                "packet-port" => &mut prices.packet_port,
                other => {
                    return Err(format!(
                        "unknown part `{other}`; the parts are port, transceiver, ocs-port and packet-port"
                    ));
                }
            };
            let price = price
                .trim()
                .parse()
                .ok()
                .filter(|own| (0.0..1e15).contains(own));
            *own = price.ok_or_else(|| format!("expected a number as the price of `{part}`"))?;
        }
        Ok(prices)
    }
}

/// Fast domains are not counted. A packet network beside an OCS is a fat-tree with one port for each node.
#[derive(Serialize)]
pub(super) struct Hardware {
    /// Those of the nodes.
    pub ports: u64,
    pub transceivers: u64,
    pub switches: u64,
    pub switch_ports: u64,
    pub price: Option<f64>,
}

impl Hardware {
    /// A fat-tree has the fewest tiers of switches with `radix` ports, for each port of a node.
    pub fn of(network: &Network, radix: u32, prices: Option<Prices>) -> Self {
        let (nodes, planes, radix) = (
            u64::from(network.hosts()),
            u64::from(network.switching().ports()),
            u64::from(radix),
        );
        // The planes of circuits and of packets, and the links of a node that go straight to others.
        let (circuits, packets, links) = match (network.ocs(), network.topology()) {
            (Some(ocs), _) => (planes, u64::from(ocs.packet_rate.is_some()), 0),
            (_, Topology::FatTree(_)) => (0, planes, 0),
            (_, other) => (0, 0, other.links_per_host().map_or(planes, u64::from)),
        };
        let tiers = 1 + std::iter::successors(Some(radix), |own| Some(own * (radix / 2)))
            .take_while(|&own| own < nodes)
            .count() as u64;
        let (ports, transceivers) = (
            nodes * (circuits + packets + links),
            nodes * (circuits + 2 * tiers * packets + links),
        );
        let (ocs_ports, packet_ports) = (nodes * circuits, nodes * packets * (2 * tiers - 1));
        let in_tree = (tiers - 1) * nodes.div_ceil(radix / 2) + nodes.div_ceil(radix);
        let price = prices.map(|own| {
            let parts = [
                (own.port, ports),
                (own.transceiver, transceivers),
                (own.ocs_port, ocs_ports),
                (own.packet_port, packet_ports),
            ];
            parts
                .into_iter()
                .map(|(price, count)| price * count as f64)
                .sum()
        });
        Self {
            ports,
            transceivers,
            switches: circuits * u64::from(network.switches().0) + packets * in_tree,
            switch_ports: ocs_ports + packet_ports,
            price,
        }
    }
}
