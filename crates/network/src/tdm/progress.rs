//! How far a scheduler has come.

use std::fmt;

/// What the scheduler is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Making the schedules of an OCS, for all phases together.
    Planning,
    /// Finding a first route for each connection.
    Routing,
    /// Giving each connection a first slot.
    Packing,
    /// Trying to do with fewer slots.
    Searching { degree: u32, lower_bound: u32 },
}

/// `done` of a stage's `total` steps are taken. A stage may end early, and may come again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    pub stage: Stage,
    pub done: u64,
    pub total: u64,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Planning => f.pad("planning"),
            Self::Routing => f.write_str("routing"),
            Self::Packing => f.write_str("packing"),
            Self::Searching {
                degree,
                lower_bound,
            } => write!(f, "degree {degree}, lower bound {lower_bound}"),
        }
    }
}
