//! What the runtime asks of a back end. Every rank makes the same calls in the same order.

use ccopt_mapping::{Message, Rank};

use crate::fault::Result;

/// One end of a message. It is never empty, and its peer is another rank.
#[derive(Clone, Copy, Debug)]
pub struct Envelope {
    pub peer: Rank,
    pub bytes: usize,
}

impl From<&Message> for Envelope {
    fn from(message: &Message) -> Self {
        Self {
            peer: message.peer,
            bytes: message.bytes() as usize,
        }
    }
}

/// The contents of a transfer's messages, which are numbered as their envelopes are.
/// A back end may take and deliver them in parts, and interleave the two.
pub trait Payloads {
    fn pack(&mut self, send: usize, offset: usize, out: &mut [u8]);
    fn unpack(&mut self, receive: usize, offset: usize, bytes: &[u8]);
}

pub trait Transport {
    /// Makes `phase` current, with connections from this rank to the peers of `sends` added.
    fn setup(&mut self, phase: usize, sends: &[Envelope]) -> Result<()>;

    fn flush(&mut self);

    /// Sends and receives messages, each list in increasing order of peers.
    fn transfer(
        &mut self,
        site: usize,
        sends: &[Envelope],
        receives: &[Envelope],
        payloads: &mut dyn Payloads,
    ) -> Result<()>;

    /// Returns on rank 0 alone. `plans` counts those that this rank has derived.
    fn finish(&mut self, plans: u64);

    /// Ends the whole run. Of all the ranks' messages, the user sees one.
    fn fail(&self, message: &str) -> !;
}
