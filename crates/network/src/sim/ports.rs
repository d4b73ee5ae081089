//! An ideal packet network: it needs no set-up, never blocks and has unbounded buffers. Only the
//! ports limit it, and each serves its messages in the order in which they were posted.

use super::Message;
use super::moment::{Moment, Words};
use crate::ocs::switch::ports;
use crate::{Network, Picoseconds};

/// When each port is next free.
pub(super) struct PacketPorts(Vec<Moment>);

impl PacketPorts {
    pub fn new(nodes: u32) -> Self {
        Self(vec![Moment::default(); 2 * nodes as usize])
    }

    /// When both its ports have served a message that takes each of them `length`.
    pub fn send(&mut self, message: Message, now: Moment, length: Picoseconds) -> Moment {
        let [out, into] = ports(message.src, message.dst).map(|port| {
            self.0[port] = self.0[port].max(now).after(length);
            self.0[port]
        });
        out.max(into)
    }

    /// Those of a network's fast domains, if it has any.
    pub fn in_domains(network: &Network) -> Self {
        Self::new(if network.domain().ranks > 1 {
            network.nodes()
        } else {
            0
        })
    }

    /// When a message within a fast domain arrives.
    pub fn cross_domain(&mut self, network: &Network, message: Message, now: Moment) -> Moment {
        self.send(message, now, network.domain().rate.time(message.bytes))
            .after(network.latency())
    }

    pub fn words(&mut self, visit: Words) {
        self.0.iter_mut().for_each(|port| port.words(visit));
    }
}
