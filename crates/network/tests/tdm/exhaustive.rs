//! Small random cases, against a search of every path and slot.

use std::collections::HashSet;

use std::sync::Arc;

use ccopt_network::sim::Step;
use ccopt_network::tdm::{self, Algorithm};
use ccopt_network::{Network, Pattern, Rank};

use crate::patterns::random;
use crate::{checked, network};

/// A link, or a port as a link from or to `OUTSIDE`.
type Resource = (u32, u32);
const OUTSIDE: u32 = u32::MAX;

/// The links of a two-dimensional grid, less one.
fn links(width: u32, height: u32, wraps: bool, failed: Option<Resource>) -> Vec<Resource> {
    let near = |a: u32, b: u32, side| a.abs_diff(b) == 1 || (wraps && a.abs_diff(b) == side - 1);
    let joined = |&(a, b): &Resource| {
        (a / width == b / width && near(a % width, b % width, width))
            || (a % width == b % width && near(a / width, b / width, height))
    };
    let nodes = 0..width * height;
    let all = nodes
        .clone()
        .flat_map(|a| nodes.clone().map(move |b| (a, b)));
    all.filter(|&link| joined(&link) && Some(link) != failed)
        .collect()
}

fn shortest_paths(links: &[Resource], src: u32, dst: u32) -> Vec<Vec<Resource>> {
    let end = |path: &[Resource]| path[path.len() - 1].1;
    let mut paths = vec![vec![(dst, OUTSIDE), (OUTSIDE, src)]];
    while paths.iter().all(|path| end(path) != dst) {
        let longer = paths.iter().flat_map(|path| {
            let onward = links.iter().filter(move |link| link.0 == end(path));
            onward.map(move |&link| [&path[..], &[link]].concat())
        });
        paths = longer.collect();
    }
    paths.retain(|path| end(path) == dst);
    paths
}

fn fits(choices: &[Vec<Vec<Resource>>], slots: &mut [HashSet<Resource>]) -> bool {
    let Some((paths, rest)) = choices.split_first() else {
        return true;
    };
    // Empty slots are alike, so one of them is enough to try.
    let used = slots.iter().filter(|slot| !slot.is_empty()).count();
    (0..slots.len().min(used + 1)).any(|slot| {
        paths.iter().any(|path| {
            if path.iter().any(|resource| slots[slot].contains(resource)) {
                return false;
            }
            slots[slot].extend(path);
            let done = fits(rest, slots);
            slots[slot].retain(|resource| !path.contains(resource));
            done
        })
    })
}

#[test]
fn small_patterns_get_the_least_degree_and_a_proof() {
    for (spec, links) in [
        ("torus:7", links(7, 1, true, None)),
        ("torus:8", links(8, 1, true, None)),
        ("mesh:4x2", links(4, 2, false, None)),
        ("torus:4x2", links(4, 2, true, None)),
        ("mesh:3x3,failed=4>5", links(3, 3, false, Some((4, 5)))),
    ] {
        let network = network(spec);
        for seed in 0..60 {
            let pattern = random(network.nodes(), 4 + seed as usize % 7, seed);
            let connections = pattern.connections().iter();
            let paths = connections.map(|c| shortest_paths(&links, c.src.0, c.dst.0));
            let paths: Vec<_> = paths.collect();
            let least = (1..).find(|&n| fits(&paths, &mut vec![HashSet::new(); n as usize]));
            let schedule = checked(&network, &pattern, Algorithm::Best);
            let found = [schedule.degree, schedule.lower_bound].map(Some);
            assert_eq!(found, [least; 2], "{spec} {pattern:?}");
        }
    }
}

#[test]
fn the_default_lies_between_the_bound_and_the_baselines() {
    for spec in [
        "torus:5x3",
        "mesh:3x2x3,routing=xy",
        "hypercube:4,degree=3",
        "torus:4x4,failed=0-1+5>9",
        "crossbar:9",
    ] {
        let network = network(spec);
        for seed in 0..8 {
            let pattern = random(network.nodes(), 9 * seed as usize, seed);
            let [first_fit, colouring, best] =
                Algorithm::ALL.map(|algorithm| checked(&network, &pattern, algorithm).degree);
            let estimate = tdm::estimate(&network, &pattern).unwrap();
            assert!(best <= first_fit.min(colouring).min(estimate), "{spec}");
            assert!(tdm::lower_bound(&network, &pattern).unwrap() <= best);
        }
    }
}

fn transfer_time(network: &Network, pattern: &Pattern, sizes_known: bool) -> u64 {
    let known = |c: &ccopt_network::Connection| (c.src, c.dst, c.bytes * u64::from(sizes_known));
    let known = pattern.connections().iter().map(known).collect();
    let schedule = ccopt_network::Configuration::Tdm(checked(network, &known, Algorithm::Best));
    let cost = Arc::new(schedule).cost(
        network,
        network.nodes(),
        &[Step::exchange(0, pattern.connections())],
    );
    let cost = cost.unwrap();
    (cost.setup + cost.body).0 / network.switching().slot_time().0
}

#[test]
fn a_heavy_connection_gets_more_slots() {
    // 900 and 100 packets leave one port: 1000 slots, a barrier of 4 and a latency of 3.
    let pattern = [(Rank(0), Rank(1), 900 * 64), (Rank(0), Rank(2), 100 * 64)];
    let (network, pattern) = (network("torus:3"), pattern.into_iter().collect());
    assert_eq!(transfer_time(&network, &pattern, true), 1007);
    assert_eq!(transfer_time(&network, &pattern, false), 1807);
}

#[test]
fn knowing_the_sizes_pays_on_skewed_patterns() {
    let mut rng = fastrand::Rng::with_seed(0);
    for (spec, connections) in [("torus:4x4", 30), ("mesh:4x4", 150), ("crossbar:16", 200)] {
        let drawn = random(16, connections, 1);
        let sized = (drawn.connections().iter()).map(|c| (c.src, c.dst, 1 << rng.u32(8..20)));
        let (network, pattern) = (network(spec), sized.collect());
        let [knowing, blind] = [true, false].map(|known| transfer_time(&network, &pattern, known));
        assert!(knowing < blind, "{spec}: {knowing} against {blind}");
    }
}
