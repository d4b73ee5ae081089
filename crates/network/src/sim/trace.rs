//! What a program asks of the network, in order. Every kind of control replays the same exchanges.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::SimError;
use crate::{Network, Pattern, Rank};

/// Senders that run ahead may have all of a trace's messages in flight at once.
const MAX_MESSAGES: u64 = 50_000_000;

/// One message: its source, destination and bytes. A message to oneself takes no time.
pub type Message = crate::Connection;

/// Names a phase of the program, so that time can be charged to it.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct PhaseId(pub u32);

/// A sequence of exchanges. In each, a rank posts all its sends in their order, then waits for all
/// its receives. An exchange that recurs is stored once.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// The distinct exchanges, each sorted by source, with their numbers.
    distinct: FxHashMap<Vec<Message>, usize>,
    runs: Vec<Run>,
    messages: u64,
}

/// One exchange, carried out several times in a row.
#[derive(Clone, Copy, Debug)]
pub(super) struct Run {
    pub exchange: usize,
    pub repeats: u64,
}

impl Trace {
    /// Appends an exchange, `repeats` times.
    pub fn push(&mut self, messages: &[Message], repeats: u64) -> Result<(), SimError> {
        let mut messages = messages.to_vec();
        messages.retain(|message| message.src != message.dst);
        messages.sort_by_key(|message| message.src);
        if messages.is_empty() || repeats == 0 {
            return Ok(());
        }
        let added = repeats.saturating_mul(messages.len() as u64);
        if added > MAX_MESSAGES - self.messages {
            let (control, most) = ("dynamic", MAX_MESSAGES);
            return Err(SimError::TooManyMessages { control, most });
        }
        self.messages += added;
        let next = self.distinct.len();
        let exchange = *self.distinct.entry(messages).or_insert(next);
        match self.runs.last_mut() {
            Some(last) if last.exchange == exchange => last.repeats += repeats,
            _ => self.runs.push(Run { exchange, repeats }),
        }
        Ok(())
    }

    /// Appends an exchange in which a rank sends first to the ranks after it, round the ranks: in
    /// plain order, all would turn to the same destination at once.
    pub fn push_pattern(&mut self, pattern: &Pattern, repeats: u64) -> Result<(), SimError> {
        let mut messages = pattern.connections().to_vec();
        messages.sort_by_key(|message| (message.src, message.dst < message.src));
        self.push(&messages, repeats)
    }

    /// The number of messages, counting every repeat.
    pub fn messages(&self) -> u64 {
        self.messages
    }

    /// The same trace with each rank renamed to the number of its node.
    pub(super) fn between_nodes(&self, network: &Network) -> Self {
        let node = |rank| Rank(network.node_of(rank).0);
        let renamed = |(messages, &number): (&Vec<Message>, &usize)| {
            let rename = |m: &Message| Message::new(node(m.src), node(m.dst), m.bytes);
            let mut messages: Vec<_> = messages.iter().map(rename).collect();
            messages.sort_by_key(|message| message.src);
            (messages, number)
        };
        Self {
            distinct: self.distinct.iter().map(renamed).collect(),
            runs: self.runs.clone(),
            messages: self.messages,
        }
    }

    /// The distinct exchanges, by their numbers.
    pub(super) fn exchanges(&self) -> Vec<&[Message]> {
        let mut exchanges = vec![&[][..]; self.distinct.len()];
        for (messages, &number) in &self.distinct {
            exchanges[number] = messages;
        }
        exchanges
    }

    pub(super) fn runs(&self) -> &[Run] {
        &self.runs
    }
}
