//! Degrees that are known from the literature or by counting.

use std::collections::BTreeMap;

use crate::best;
use crate::patterns::*;

#[test]
fn the_classic_patterns_meet_their_bounds_on_an_8x8_torus() {
    let cases = [
        (ring(64), 2),
        (stencil(&[8, 8], 1), 4),
        (hypercube(6), 6),
        (shuffle_exchange(6), 3),
        (all_to_all(64), 64),
        (stencil(&[4, 4, 4], 3), 36),
    ];
    for (pattern, degree) in cases {
        let schedule = best("torus:8x8", &pattern);
        assert_eq!((schedule.degree, schedule.optimal), (degree, true));
    }
}

#[test]
fn all_to_all_meets_the_bisection_bound() {
    for (spec, nodes, longest) in [
        ("torus:16", 16, 16),
        ("torus:16x8", 128, 16),
        ("torus:12x12,routing=xy", 144, 12),
        ("torus:16x16", 256, 16),
        ("torus:4x8x4", 128, 8),
    ] {
        let schedule = best(spec, &all_to_all(nodes));
        assert_eq!(schedule.degree, nodes * longest / 8, "{spec}");
    }
}

#[test]
fn no_pattern_needs_more_than_all_to_all() {
    for connections in [3600, 3900, 4031] {
        assert!(best("torus:8x8", &random(64, connections, 1)).degree <= 64);
    }
}

#[test]
fn a_crossbar_needs_the_degree_of_its_busiest_port() {
    for (seed, connections) in (0..).zip([1, 7, 50, 400, 1500, 2256]) {
        let pattern = random(48, connections, seed);
        let mut ports = BTreeMap::new();
        for connection in pattern.connections() {
            *ports.entry((true, connection.src)).or_insert(0) += 1;
            *ports.entry((false, connection.dst)).or_insert(0) += 1;
        }
        let degree = best("crossbar:48", &pattern).degree;
        assert_eq!(Some(degree), ports.into_values().max());
    }
}

#[test]
fn trees_and_stencils_need_the_degree_of_a_port_at_any_size() {
    assert_eq!(best("torus:64x64", &tree(4096)).degree, 12);
    assert_eq!(best("torus:33x31", &stencil(&[33, 31], 2)).degree, 8);
    assert_eq!(best("torus:256x256", &stencil(&[256, 256], 1)).degree, 4);
    assert_eq!(best("hypercube:10", &hypercube(10)).degree, 10);
}
