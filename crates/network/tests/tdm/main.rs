//! The TDM schedulers, their checker and the networks that they run on.

mod checker;
mod degrees;
mod exhaustive;
mod networks;
mod patterns;

use ccopt_network::tdm::{self, Algorithm, Schedule};
use ccopt_network::{Network, Pattern};

fn network(spec: &str) -> Network {
    Network::load(spec).unwrap()
}

/// A schedule that the checker has passed.
fn checked(network: &Network, pattern: &Pattern, algorithm: Algorithm) -> Schedule {
    let schedule = tdm::schedule(network, pattern, algorithm).unwrap();
    if let Err(fault) = tdm::check(network, pattern, &schedule) {
        panic!("{algorithm} on {network:?}: {fault}\n{pattern:?}");
    }
    schedule
}

fn best(spec: &str, pattern: &Pattern) -> Schedule {
    checked(&network(spec), pattern, Algorithm::Best)
}
