//! What the compiler tells the runtime. `ccopt_start` takes it as JSON.

use std::sync::Arc;

use ccopt_network::{Configuration, Network, Pattern};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Program {
    /// Over MPI, 0 takes any number.
    pub ranks: u32,
    pub network: Network,
    /// Indexed by the `site` arguments of the ABI.
    pub sites: Vec<Site>,
    /// Indexed by the `phase` argument of `ccopt_setup`.
    pub phases: Vec<Phase>,
    /// Whether a run over MPI ends by printing the time of each site.
    #[serde(default)]
    pub profile: bool,
}

/// A place in the source that communicates.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    /// `file:line`
    pub location: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Phase {
    /// `file:line`
    pub location: String,
    /// Those known at compile time. A set-up may add more.
    pub connections: Pattern,
    /// A schedule of exactly `connections`. Without one, the run makes its own.
    pub schedule: Option<Arc<Configuration>>,
}
