//! The degrees that each TDM scheduler reaches, and the CPU time that the default takes.
//!
//! Every schedule passes the checker, whose time is not counted.

#[allow(dead_code, reason = "the tests use the other patterns")]
#[path = "../tests/tdm/patterns.rs"]
mod patterns;

use std::time::Duration;

use ccopt_network::routing::Router;
use ccopt_network::tdm::{self, Algorithm};
use ccopt_network::{Network, Pattern};
use cpu_time::ProcessTime;
use patterns::*;

/// The hops of all connections, over the links of the network.
fn average_link_load(network: &Network, pattern: &Pattern) -> f64 {
    let mut router = Router::new(network);
    let connections = pattern.connections().iter();
    let hops = connections.map(|c| router.distance(c.src.node(), c.dst.node()).unwrap());
    hops.map(f64::from).sum::<f64>() / router.links() as f64
}

/// Prints the means over `patterns`, and the longest time.
fn row(spec: &str, name: &str, patterns: &[Pattern]) {
    let network = Network::load(spec).unwrap();
    let (mut degrees, mut bound, mut over_load) = ([0.0; 3], 0.0, 0.0);
    let mut longest = [Duration::ZERO; 3];
    let share = 1.0 / patterns.len() as f64;
    for pattern in patterns {
        for (column, algorithm) in Algorithm::ALL.into_iter().enumerate() {
            let start = ProcessTime::now();
            let schedule = tdm::schedule(&network, pattern, algorithm).unwrap();
            longest[column] = longest[column].max(start.elapsed());
            tdm::check(&network, pattern, &schedule).unwrap();
            let degree = share * f64::from(schedule.degree);
            degrees[column] += degree;
            if algorithm == Algorithm::Best {
                bound += share * f64::from(schedule.lower_bound);
                over_load += degree / average_link_load(&network, pattern);
            }
        }
    }
    let [first_fit, colouring, best] = degrees;
    let [quick, _, slow] = longest.map(|time| time.as_secs_f64());
    println!(
        "| `{spec}` | {name} | {first_fit:.1} | {colouring:.1} | {best:.1} | {bound:.1} \
         | {over_load:.3} | {slow:.3} | {:.0} |",
        slow / quick
    );
}

fn random_row(spec: &str, connections: usize, seeds: u64) {
    let ranks = Network::load(spec).unwrap().nodes();
    let drawn = (0..seeds).map(|seed| random(ranks, connections, seed));
    let name = format!("{connections} random ({seeds})");
    row(spec, &name, &drawn.collect::<Vec<_>>());
}

fn main() {
    println!(
        "| Network | Pattern (seeds) | `first-fit` | `colouring` | `best` | Bound \
         | `best` over link load | Seconds | Times `first-fit`'s |"
    );
    println!("|---|---|---|---|---|---|---|---|---|");
    for (name, pattern) in [
        ("two-way ring", ring(64)),
        ("four neighbours", stencil(&[8, 8], 1)),
        ("hypercube", hypercube(6)),
        ("shuffle-exchange", shuffle_exchange(6)),
        ("26 neighbours of 4x4x4", stencil(&[4, 4, 4], 3)),
        ("all-to-all", all_to_all(64)),
    ] {
        row("torus:8x8", name, &[pattern]);
    }
    for connections in [100, 400, 800, 1600, 2400, 3200, 3600, 4000] {
        random_row("torus:8x8", connections, 20);
    }
    row("torus:16x16", "all-to-all", &[all_to_all(256)]);
    random_row("torus:16x16", 16_000, 5);
    random_row("torus:32x32", 100_000, 1);
    random_row("crossbar:64", 2000, 5);
}
