//! The numbers that name things. All count from 0.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! identifier {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(
            Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
        )]
        #[serde(transparent)]
        pub struct $name(pub u32);

        impl $name {
            /// The number as a position in a table.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

identifier! {
    /// A process of the parallel program.
    Rank
}
identifier! {
    /// A switch of the network, with its injection and ejection ports.
    Node
}
identifier! {
    /// A time slot of a TDM schedule, counted through all its rounds.
    Slot
}

impl Rank {
    /// The node of the same number, on which this rank sits unless the network has a placement.
    pub fn node(self) -> Node {
        Node(self.0)
    }
}
