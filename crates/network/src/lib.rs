//! Networks, the circuits that carry a communication pattern over them, and the time that takes.
//!
//! Both the compiler and the runtime use this crate, so it needs no LLVM. Every result depends on
//! its inputs alone: searches are seeded and count steps, not seconds.

pub mod collective;
mod configuration;
mod ids;
mod input;
mod network;
pub mod ocs;
pub mod packet;
mod pattern;
mod pattern_file;
pub mod placement;
pub mod routing;
pub mod sim;
pub mod tdm;
mod units;
pub mod workload;

pub use configuration::{Configuration, ConfigurationError, Cost, change_time};
pub use ids::{Node, Rank, Slot};
pub use input::read_within;
pub use network::{
    Domain, FatTree, MAX_NODES, Network, NetworkError, OcsParameters, PacketParameters, Parameter,
    Routing, Speed, Stop, Switching, TdmParameters, Topology, Way,
};
pub use pattern::{Connection, MAX_CONNECTIONS, Pattern};
pub use pattern_file::{
    ListedPhase, PatternFile, PatternFileError, SWITCH_COLUMNS, read_switch_table,
};
pub use units::{Picoseconds, Rate};
