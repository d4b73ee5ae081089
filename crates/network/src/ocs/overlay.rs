//! Topologies over which a group of ranks might forward its traffic. The ranks count from 0.

use std::cmp::Reverse;

use super::links::Links;
use crate::{Connection, Pattern, Rank};

/// The search takes a walk of all links for each rank and plane, up to so many links in all.
const MOST_WALKED: u64 = 1 << 25;

/// `empty` has so many `planes`. `demand` has the bytes of the whole run.
pub(super) fn candidates(empty: &Links, planes: u32, demand: &Pattern) -> Vec<Links> {
    let ranks = demand.ranks();
    let degree = if empty.is_duplex {
        planes.div_ceil(2)
    } else {
        planes
    };
    let ring = |mut links: Links| {
        (0..ranks).for_each(|own| _ = links.add(Rank(own), Rank((own + 1) % ranks)));
        links
    };
    let mut all = vec![
        heaviest(empty.clone(), demand),
        heaviest(ring(empty.clone()), demand),
    ];
    all.extend(detoured(empty.clone(), demand));
    if demand.len() > (planes * ranks) as usize {
        all.extend([
            kautz(empty.clone(), ranks, degree),
            torus(empty.clone(), ranks, degree),
        ]);
        if u64::from(ranks * planes).pow(2) <= MOST_WALKED {
            all.push(search(ring(empty.clone()), planes, demand));
        }
    }
    all
}

/// Circuits for the heaviest connections, as far as the ports go. A stencil gets its torus.
fn heaviest(mut links: Links, demand: &Pattern) -> Links {
    let (ranks, mut left) = (demand.ranks(), demand.connections().to_vec());
    // The connections of one distance form a matching.
    left.sort_by_key(|own| (Reverse(own.bytes), (own.dst.0 + ranks - own.src.0) % ranks));
    let mut layer = 0;
    while !left.is_empty() {
        left.retain(|own| links.count(own.src, own.dst) > layer || links.add(own.src, own.dst));
        layer += 1;
    }
    links
}

/// A circuit for each connection or, where a port is full, one to a neighbour of the other end. That spreads
/// the traffic of a busy rank over all its ports. `None` if no port is full, or too many are.
fn detoured(mut links: Links, demand: &Pattern) -> Option<Links> {
    let mut left = demand.connections().to_vec();
    left.sort_by_key(|own| Reverse(own.bytes));
    left.retain(|own| links.count(own.src, own.dst) == 0 && !links.add(own.src, own.dst));
    (1..=2 * demand.ranks() as usize)
        .contains(&left.len())
        .then_some(())?;
    // For each rank, those that it is reached from and those that it reaches, each with the bytes by way of it.
    let mut neighbours = vec![[Vec::new(), Vec::new()]; demand.ranks() as usize];
    for own in links.directed().connections() {
        neighbours[own.dst.index()][0].push((0u64, own.src));
        neighbours[own.src.index()][1].push((0, own.dst));
    }
    for Connection { src, dst, bytes } in left {
        for (side, (end, other)) in [(dst, src), (src, dst)].into_iter().enumerate() {
            let near = &mut neighbours[end.index()][side];
            near.sort_unstable();
            let mut joins = |via: Rank| {
                let (from, to) = if side == 0 {
                    (other, via)
                } else {
                    (via, other)
                };
                links.count(from, to) > 0 || links.add(from, to)
            };
            if let Some(&mut (ref mut load, _)) = near.iter_mut().find(|own| joins(own.1)) {
                *load = load.saturating_add(bytes.max(1));
                near.push((u64::MAX, other));
                break;
            }
        }
    }
    Some(links)
}

/// The generalised Kautz graph of Imase and Itoh, whose diameter is within one of the least possible.
fn kautz(mut links: Links, ranks: u32, degree: u32) -> Links {
    let mut looped = Vec::new();
    for step in 1..=degree {
        for src in 0..ranks {
            let dst = (-i64::from(degree) * i64::from(src) - i64::from(step))
                .rem_euclid(ranks.into()) as u32;
            looped.extend((src == dst).then_some(Rank(src)));
            links.add(Rank(src), Rank(dst));
        }
    }
    // The ports of its loops make a ring instead.
    for (at, &src) in looped.iter().enumerate() {
        links.add(src, looped[(at + 1) % looped.len()]);
    }
    links
}

/// Rings whose strides are the powers of a side: a torus with a twist, for any number of ranks.
fn torus(mut links: Links, ranks: u32, dimensions: u32) -> Links {
    let side = (2u32..)
        .find(|side| side.saturating_pow(dimensions) >= ranks)
        .unwrap_or(2);
    let strides = Vec::from_iter(
        (0..)
            .map(|power| side.pow(power))
            .take_while(|&own| own < ranks),
    );
    for stride in strides.iter().cycle().take(dimensions as usize) {
        (0..ranks).for_each(|own| _ = links.add(Rank(own), Rank((own + stride) % ranks)));
    }
    links
}

/// Adds one matching after another, each for the connections with the most bytes times hops.
fn search(mut links: Links, planes: u32, demand: &Pattern) -> Links {
    let (ranks, mut random) = (demand.ranks() as usize, fastrand::Rng::with_seed(1));
    for _ in 1..planes {
        let mut onward = vec![Vec::new(); ranks];
        links
            .directed()
            .connections()
            .iter()
            .for_each(|own| onward[own.src.index()].push(own.dst.index()));
        let mut costs = Vec::new();
        for sent in demand.connections().chunk_by(|a, b| a.src == b.src) {
            let hops = hops_from(sent[0].src.index(), &onward);
            let cost = |own: &Connection| own.bytes.saturating_mul(hops[own.dst.index()]);
            costs.extend(
                sent.iter()
                    .map(|own| (Reverse(cost(own)), random.u32(..), own.src, own.dst)),
            );
        }
        costs.sort_unstable();
        let mut is_matched = vec![false; 2 * ranks];
        for (.., src, dst) in costs {
            let ends = links.ends((src, dst));
            if ends.iter().all(|&end| !is_matched[end]) && links.add(src, dst) {
                ends.iter().for_each(|&end| is_matched[end] = true);
            }
        }
    }
    links
}

fn hops_from(start: usize, onward: &[Vec<usize>]) -> Vec<u64> {
    let (mut hops, mut queue) = (
        vec![u64::MAX; onward.len()],
        std::collections::VecDeque::from([start]),
    );
    hops[start] = 0;
    while let Some(node) = queue.pop_front() {
        for &next in &onward[node] {
            if hops[next] == u64::MAX {
                hops[next] = hops[node] + 1;
                queue.push_back(next);
            }
        }
    }
    hops
}
