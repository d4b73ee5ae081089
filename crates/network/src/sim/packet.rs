//! An ideal packet network: it needs no set-up, never blocks and has unbounded buffers. Only the
//! ports limit it, and each serves its messages in the order in which they were posted.

use super::Message;
use crate::ocs::switch::ports;
use crate::{Picoseconds, Rank};

/// When each port is next free.
pub(super) struct PacketPorts(Vec<Picoseconds>);

impl PacketPorts {
    pub fn new(ranks: u32) -> Self {
        Self(vec![Picoseconds(0); 2 * ranks as usize])
    }

    /// The destination of each message, and when both its ports have served it.
    pub fn carry(
        &mut self,
        messages: &[Message],
        posted: impl Fn(Rank) -> Picoseconds,
        length: impl Fn(u64) -> Picoseconds,
    ) -> Vec<(Rank, Picoseconds)> {
        let mut messages = messages.to_vec();
        messages.sort_by_key(|message| posted(message.src));
        let serve = |Message { src, dst, bytes }| {
            let [out, into] = ports(src, dst).map(|port| {
                self.0[port] = self.0[port].max(posted(src)) + length(bytes);
                self.0[port]
            });
            (dst, out.max(into))
        };
        messages.into_iter().map(serve).collect()
    }
}
