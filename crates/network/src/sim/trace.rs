//! What a program asks of the network, in order. Every kind of control replays the same steps.

use serde::{Deserialize, Serialize};

/// One message: its source, destination and bytes. A message to oneself takes no time.
pub type Message = crate::Connection;

/// Names a phase of the program, so that time can be charged to it.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct PhaseId(pub u32);

/// One step of a trace whose configurations are of type `C`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step<C> {
    /// A phase starts. Dynamic control ignores its configuration.
    Configure(PhaseId, C),
    /// Each rank posts all its sends, in this order, then waits for all its receives.
    Exchange(Vec<Message>),
}
