//! A point in time, with what the chain of dependences that led to it was spent on.

use super::Time;
use crate::Picoseconds;

/// Takes each number of a timer's state in turn, and may change it.
pub(super) type Words<'a> = &'a mut dyn FnMut(&mut u64);

/// The greater of two is the later, so a maximum follows the critical path. What is left of `time`
/// after the other parts is transfer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Moment {
    pub time: Picoseconds,
    computing: Picoseconds,
    reconfiguration: Picoseconds,
    barrier: Picoseconds,
}

impl Moment {
    /// After a transfer that takes so long.
    pub fn after(self, length: Picoseconds) -> Self {
        Self {
            time: self.time + length,
            ..self
        }
    }

    pub fn after_computing(self, length: Picoseconds) -> Self {
        Self {
            computing: self.computing + length,
            ..self.after(length)
        }
    }

    pub fn after_barrier(self, length: Picoseconds) -> Self {
        Self {
            barrier: self.barrier + length,
            ..self.after(length)
        }
    }

    pub fn after_reconfiguration(self, length: Picoseconds) -> Self {
        Self {
            reconfiguration: self.reconfiguration + length,
            ..self.after(length)
        }
    }

    /// Becomes `other` if that is later.
    pub fn reach(&mut self, other: Self) {
        if other.time >= self.time && other > *self {
            *self = other;
        }
    }

    pub fn split(self) -> Time {
        let Self {
            time,
            computing,
            reconfiguration,
            barrier,
        } = self;
        let transfer = time - computing - reconfiguration - barrier;
        Time {
            transfer,
            barrier,
            reconfiguration,
            computing,
        }
    }

    pub fn words(&mut self, visit: Words) {
        let Self {
            time,
            computing,
            reconfiguration,
            barrier,
        } = self;
        [time, computing, reconfiguration, barrier]
            .into_iter()
            .for_each(|part| visit(&mut part.0));
    }
}
