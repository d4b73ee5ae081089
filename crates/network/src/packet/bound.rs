//! A time that no control of a network can beat, whether it has circuits or packets.
//!
//! Each bound names a set of ports or links, counts the bytes that must cross it whichever allowed paths
//! they take, and divides by its bandwidth. The sets of links are those that an even spread loads most.

use super::Paths;
use crate::{Connection, Network, Node, Pattern, Picoseconds, Way};

/// How far below the busiest link the links of a set may be loaded.
const THRESHOLDS: [f64; 4] = [0.999, 0.9, 0.5, 0.0];
/// Sets of links are sought only if the spread has at most so many shares.
const MOST_SHARES: usize = 1 << 23;

/// `traffic` is between ranks that `network` has.
pub fn lower_bound(network: &Network, traffic: &Pattern) -> Picoseconds {
    let mut local = vec![
        [0u64; 2];
        if network.domain().ranks > 1 {
            network.nodes() as usize
        } else {
            0
        }
    ];
    let is_local = |own: &&Connection| network.way(own.src, own.dst) == Way::Domain;
    for own in traffic.connections().iter().filter(is_local) {
        for (side, rank) in [own.src, own.dst].into_iter().enumerate() {
            local[rank.index()][side] = local[rank.index()][side].saturating_add(own.bytes);
        }
    }
    let in_domains = network
        .domain()
        .rate
        .time(local.into_iter().flatten().max().unwrap_or(0));
    let traffic = network.on_fabric(traffic);
    let sent = traffic.connections().iter().filter(|own| own.bytes > 0);
    let sent = sent.map(|own| {
        (
            network.node_of(own.src),
            network.node_of(own.dst),
            own.bytes as f64,
        )
    });
    let mut ports = vec![[0.0; 2]; network.nodes() as usize];
    for (src, dst, bytes) in sent.clone() {
        ports[src.index()][0] += bytes;
        ports[dst.index()][1] += bytes;
    }
    let at_ports = ports.into_iter().flatten().fold(0.0, f64::max) / network.bandwidth().0 as f64;
    let at_links = match network.ocs() {
        Some(_) => 0.0,
        None => links(&mut Paths::new(network), sent) / network.switching().rate().0 as f64,
    };
    Picoseconds((8e12 * at_ports.max(at_links) * (1.0 - 1e-9)).round() as u64).max(in_domains)
}

/// The bytes that the busiest link carries at least, for each `rate` of its bandwidth.
fn links(paths: &mut Paths, sent: impl Iterator<Item = (Node, Node, f64)> + Clone) -> f64 {
    let (mut loads, mut shares, first) =
        (vec![0.0; paths.resources()], 0, paths.first_link() as usize);
    let hops = sent.clone().map(|(src, dst, bytes)| {
        let hops = paths.router.distance(src, dst).unwrap_or(0);
        shares += hops as usize;
        bytes * f64::from(hops)
    });
    let mean = hops.sum::<f64>() / (loads.len() - first).max(1) as f64;
    if paths.router.is_switch() {
        for (src, dst, bytes) in sent {
            (paths.route(src, dst).iter().flat_map(|route| route.iter()))
                .for_each(|own| loads[own.0 as usize] += bytes);
        }
        return (first..loads.len())
            .map(|at| loads[at] / paths.capacity(at as u32))
            .fold(0.0, f64::max);
    }
    // Under `xy` a circuit may still go either way round, so the bound weighs both.
    paths.is_spread = true;
    for (src, dst, bytes) in sent.clone() {
        if shares > MOST_SHARES {
            return mean;
        }
        let pass = |bytes: f64, link: u32, ways: usize| {
            shares += 1;
            loads[link as usize] += bytes / ways as f64;
            bytes / ways as f64
        };
        paths.walk(src, dst, bytes, pass, |a, b| a + b);
    }
    let most = loads.iter().copied().fold(0.0, f64::max);
    let in_sets =
        |link: usize| THRESHOLDS.map(|threshold| u32::from(loads[link] > threshold * most));
    let mut crossing = [0.0; THRESHOLDS.len()];
    for (src, dst, bytes) in sent {
        let pass = |so_far: [u32; 4], link: u32, _| {
            std::array::from_fn(|set| so_far[set] + in_sets(link as usize)[set])
        };
        let fewest = paths.walk(src, dst, [0; 4], pass, |a, b| {
            std::array::from_fn(|set| a[set].min(b[set]))
        });
        (crossing.iter_mut().zip(fewest.unwrap_or_default()))
            .for_each(|(sum, times)| *sum += bytes * f64::from(times));
    }
    let size = |set: usize| {
        (0..loads.len())
            .map(|link| in_sets(link)[set])
            .sum::<u32>()
            .max(1)
    };
    (0..THRESHOLDS.len())
        .map(|set| crossing[set] / f64::from(size(set)))
        .fold(mean, f64::max)
}
