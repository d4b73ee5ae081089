//! An ideal packet network: it needs no set-up, never blocks and has unbounded buffers. Only the
//! ports limit it, and each serves its messages in the order in which they were posted.

use super::Message;
use crate::Picoseconds;
use crate::ocs::switch::ports;

/// When each port is next free.
pub(super) struct PacketPorts(Vec<Picoseconds>);

impl PacketPorts {
    pub fn new(ranks: u32) -> Self {
        Self(vec![Picoseconds(0); 2 * ranks as usize])
    }

    /// When both its ports have served a message that takes each of them `length`.
    pub fn send(&mut self, message: Message, now: Picoseconds, length: Picoseconds) -> Picoseconds {
        let [out, into] = ports(message.src, message.dst).map(|port| {
            self.0[port] = self.0[port].max(now) + length;
            self.0[port]
        });
        out.max(into)
    }
}
