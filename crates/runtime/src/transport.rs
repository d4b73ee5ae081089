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

    /// The memory of a message that is unpacked in one piece. A back end may fill that instead, at
    /// any time in the transfer.
    fn landing(&mut self, _receive: usize) -> Option<*mut u8> {
        None
    }
}

/// The messages of one rank at a site, each list in increasing order of peers.
#[derive(Clone, Copy)]
pub struct Transfer<'a> {
    pub site: usize,
    pub sends: &'a [Envelope],
    pub receives: &'a [Envelope],
}

/// How a transfer is cut in two, with computing between the halves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// The payloads stay as they are, so any part of the work may be in either half.
    Early,
    /// The first half receives, and the second sends.
    Relay,
}

/// What a rank has counted when it finishes.
pub struct Totals<'a> {
    pub plans: u64,
    pub inspections: u64,
    /// For each site, if the program is profiled.
    pub seconds: &'a [f64],
}

/// What a rank asks of another that may be computing.
pub type Question = [i64; 3];
/// A question travels with the size of its answer.
pub const QUESTION_BYTES: usize = size_of::<Question>() + size_of::<i64>();
/// The longest answer.
pub const ANSWER_BYTES: usize = 512;

pub trait Answerer {
    fn answer(&mut self, peer: Rank, question: Question, out: &mut [u8]);
}

pub trait Transport {
    /// Makes `phase` current, with connections from this rank to the peers of `sends` added.
    fn setup(&mut self, phase: usize, sends: &[Envelope]) -> Result<()>;

    fn flush(&mut self);

    /// Notes that this rank's work would take so long on the simulated machine.
    fn compute(&mut self, _picoseconds: f64) {}

    fn transfer(&mut self, transfer: Transfer, payloads: &mut dyn Payloads) -> Result<()>;

    /// The first half of a transfer. The next call is [`Self::end`], with the same arguments.
    fn begin(
        &mut self,
        order: Order,
        transfer: Transfer,
        payloads: &mut dyn Payloads,
    ) -> Result<()>;

    fn end(&mut self, order: Order, transfer: Transfer, payloads: &mut dyn Payloads) -> Result<()>;

    /// Gets an answer from `peer`, and gives answers meanwhile. Only some ranks need call this and
    /// [`Self::attend`]; the next call that all make is [`Self::barrier`].
    fn ask(
        &mut self,
        peer: Rank,
        question: Question,
        out: &mut [u8],
        answerer: &mut dyn Answerer,
    ) -> Result<()>;

    /// Answers the questions that have come.
    fn attend(&mut self, answerer: &mut dyn Answerer);

    /// Answers questions until all ranks are here. They count as the traffic of `site`.
    fn barrier(&mut self, site: usize, answerer: &mut dyn Answerer) -> Result<()>;

    /// A transfer for which the phase has no connections.
    fn unplanned(&mut self, transfer: Transfer, payloads: &mut dyn Payloads) -> Result<()>;

    /// Returns on rank 0 alone.
    fn finish(&mut self, totals: Totals) -> Result<()>;

    /// Ends the whole run. Of all the ranks' messages, the user sees one.
    fn fail(&self, message: &str) -> !;
}
