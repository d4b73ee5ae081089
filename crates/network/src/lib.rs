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
mod pattern;
pub mod placement;
pub mod routing;
pub mod sim;
pub mod tdm;
mod units;
mod workload;

pub use configuration::{Configuration, ConfigurationError, Cost, change_time};
pub use ids::{Node, Rank, Slot};
pub use input::read_within;
pub use network::{
    MAX_NODES, Network, NetworkError, OcsParameters, Parameter, Routing, Stop, Switching,
    TdmParameters, Topology,
};
pub use pattern::{Connection, MAX_CONNECTIONS, Pattern};
pub use units::{Picoseconds, Rate};
pub use workload::{SWITCH_COLUMNS, Workload, WorkloadError, WorkloadPhase, read_switch_table};
