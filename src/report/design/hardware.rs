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

/// Fast domains and a packet network beside an OCS are not counted.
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
            u64::from(network.usable_ports()),
            u64::from(radix),
        );
        let ports = nodes * planes;
        let (transceivers, switches, switch_ports) = match network.topology() {
            _ if network.ocs().is_some() => {
                (ports, planes * u64::from(network.switches().0), ports)
            }
            Topology::FatTree(_) => {
                let tiers = 1 + std::iter::successors(Some(radix), |own| Some(own * (radix / 2)))
                    .take_while(|&own| own < nodes)
                    .count() as u64;
                let switches = (tiers - 1) * nodes.div_ceil(radix / 2) + nodes.div_ceil(radix);
                (
                    2 * tiers * ports,
                    planes * switches,
                    (2 * tiers - 1) * ports,
                )
            }
            _ => (ports, 0, 0),
        };
        let price = prices.map(|own| {
            let switch_port = if network.ocs().is_some() {
                own.ocs_port
            } else {
                own.packet_port
            };
            own.port * ports as f64
                + own.transceiver * transceivers as f64
                + switch_port * switch_ports as f64
        });
        Self {
            ports,
            transceivers,
            switches,
            switch_ports,
            price,
        }
    }
}
