//! What the ranks of a run did, as the tracer logged it.

mod file;
mod observed;
mod order;
mod steps;

pub use file::{TraceError, read};
pub use order::{Exchange, Sent, order};
pub use steps::{Split, Splits};

use crate::calls::Call;
use crate::program::SiteTag;
use std::path::PathBuf;
use std::rc::Rc;

/// A file and a line of it. Code that ccopt did not compile has `OBJECT+0xOFFSET` for a file, and line 0.
pub type Place = (PathBuf, u32);

/// A call in the program, as reached from one caller.
pub struct Origin {
    pub call: &'static Call,
    /// If ccopt compiled it.
    pub tag: Option<SiteTag>,
    pub place: Place,
    /// Where its procedure was called, if that has several callers.
    pub caller: Option<Place>,
}

pub struct Trace {
    pub origins: Vec<Origin>,
    /// Of each rank.
    events: Vec<Vec<Event>>,
    /// The members of each communicator that has a collective.
    groups: Vec<Vec<u32>>,
}

/// What a rank does. Each `origin` is a position in [`Trace::origins`].
#[derive(Clone)]
enum Event {
    Send {
        origin: u32,
        dst: u32,
        label: Label,
        bytes: u64,
    },
    /// `None` matches any sender, or any tag of a point-to-point message.
    Receive {
        src: Option<u32>,
        label: Option<Label>,
    },
    Collective(Rc<Part>),
    /// A one-sided call, for which no other rank waits.
    Access {
        origin: u32,
        src: u32,
        dst: u32,
        bytes: u64,
    },
    /// It waits for its own one-sided calls.
    Flush,
    /// So many nanoseconds.
    Compute(u64),
}

/// A receive matches a send with the same label.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Label {
    Tag(i32),
    Collective,
}

/// A rank's part in a collective.
#[derive(PartialEq, Eq, Hash)]
struct Part {
    origin: u32,
    group: u32,
    /// These two are positions in the group.
    me: u32,
    root: u32,
    /// What it gives to each member, but for those that have their own entry in `parts`.
    bytes: u64,
    parts: Vec<(u32, u64)>,
}

impl Trace {
    pub fn ranks(&self) -> u32 {
        self.events.len() as u32
    }
}
