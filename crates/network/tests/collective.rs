//! Runs every collective on strings, which show the order in which values were combined.

use std::collections::BTreeSet;

use ccopt_network::collective::{Algorithm, Group, Move, Operation, Piece, Step, combine};
use ccopt_network::{Network, Pattern, Rank};

fn run(ranks: u32, whole: &[Vec<(Rank, Rank)>], part: impl Fn(Rank) -> Vec<Step>) -> Vec<String> {
    let parts: Vec<_> = (0..ranks).map(Rank).map(part).collect();
    let mut values: Vec<_> = (0..ranks).map(|rank| rank.to_string()).collect();
    for (step, sent) in whole.iter().enumerate() {
        let before = values.clone();
        let mut received = Vec::new();
        for (rank, part) in (0..).map(Rank).zip(&parts) {
            assert_eq!(part.len(), whole.len());
            received.extend(part[step].receives(rank).map(|src| (src, rank)));
            let operands = part[step]
                .operands
                .iter()
                .map(|r| before[r.index()].clone());
            if let Some(value) = combine(operands.collect(), |a, b| format!("({a} {b})")) {
                values[rank.index()] = value;
            }
        }
        let mut sent = sent.clone();
        sent.sort();
        received.sort();
        assert!(!sent.is_empty());
        assert_eq!(sent, received);
    }
    values
}

fn binomial(first: u32, count: u32) -> String {
    match count.next_power_of_two() / 2 {
        0 => first.to_string(),
        half => format!(
            "({} {})",
            binomial(first, half),
            binomial(first + half, count - half)
        ),
    }
}

#[test]
fn every_all_reduce_combines_in_binomial_order() {
    for ranks in 1..=70 {
        for algorithm in Algorithm::ALL.into_iter().filter(|own| !own.is_split()) {
            let part = |rank| algorithm.all_reduce_steps(ranks, rank);
            let values = run(ranks, &algorithm.all_reduce(ranks), part);
            assert_eq!(
                values,
                vec![binomial(0, ranks); ranks as usize],
                "{algorithm}"
            );
        }
    }
}

#[test]
fn a_broadcast_reaches_each_rank_once() {
    for ranks in 1..=40 {
        for algorithm in Algorithm::ALL.into_iter().filter(|own| !own.is_split()) {
            for root in (0..ranks).map(Rank) {
                let whole = algorithm.broadcast(ranks, root);
                let values = run(ranks, &whole, |r| algorithm.broadcast_steps(ranks, root, r));
                assert_eq!(
                    values,
                    vec![root.to_string(); ranks as usize],
                    "{algorithm}"
                );
                assert_eq!(whole.concat().len() as u32, ranks - 1);
            }
        }
    }
}

#[test]
fn one_tree_of_low_degree_serves_every_root() {
    for ranks in 2..=40 {
        let from = |root| Algorithm::Tree.broadcast(ranks, Rank(root)).concat();
        let mut all: BTreeSet<_> = (0..ranks).flat_map(from).collect();
        let degree = |all: &BTreeSet<(Rank, Rank)>| {
            let sent = |rank| all.iter().filter(|c| c.0 == rank).count();
            let received = |rank| all.iter().filter(|c| c.1 == rank).count();
            (0..ranks)
                .map(|r| sent(Rank(r)).max(received(Rank(r))))
                .max()
        };
        assert_eq!(all.len() as u32, 2 * (ranks - 1));
        assert!(degree(&all) <= Some(3));
        all.extend(Algorithm::Tree.all_reduce(ranks).concat());
        assert!(degree(&all) <= Some(4));
    }
}

/// Carries out moves on `values`, which has each rank's elements, and gives the bytes of each step.
fn split(
    algorithm: Algorithm,
    operation: Operation,
    group: &Group,
    values: &mut [Vec<String>],
) -> Vec<Pattern> {
    let (ranks, count) = (group.ranks, values[0].len() as u64);
    let parts: Vec<Vec<Move>> = (0..ranks)
        .map(|rank| algorithm.moves(operation, group, Rank(rank)))
        .collect();
    let step = |step: usize| {
        let (before, mut sent) = (values.to_vec(), Vec::new());
        for (rank, part) in (0..).map(Rank).zip(&parts) {
            for piece in &part[step].receives {
                let with = |peer: Rank, pieces: &[Piece]| {
                    Vec::from_iter(
                        pieces
                            .iter()
                            .filter(|own| own.peer == peer)
                            .map(|own| own.elements(count, ranks)),
                    )
                };
                assert_eq!(
                    with(piece.peer, &part[step].receives),
                    with(rank, &parts[piece.peer.index()][step].sends)
                );
                sent.push((
                    piece.peer,
                    rank,
                    piece.elements(count, ranks).count() as u64,
                ));
                for at in piece.elements(count, ranks).map(|at| at as usize) {
                    let (own, other) = (
                        &mut values[rank.index()][at],
                        &before[piece.peer.index()][at],
                    );
                    *own = match part[step].combines {
                        true if piece.peer < rank => format!("({other} {own})"),
                        true => format!("({own} {other})"),
                        false => other.clone(),
                    };
                }
            }
        }
        sent.into_iter().collect()
    };
    (0..parts[0].len()).map(step).collect()
}

fn numbered(ranks: u32, count: usize) -> Vec<Vec<String>> {
    (0..ranks)
        .map(|rank| vec![rank.to_string(); count])
        .collect()
}

fn unrolled(
    algorithm: Algorithm,
    operation: Operation,
    group: &Group,
    bytes: usize,
) -> Vec<Pattern> {
    let stages = algorithm.stages(operation, group, bytes as u64).into_iter();
    stages
        .flat_map(|(own, times)| vec![own; times as usize])
        .collect()
}

#[test]
fn halving_keeps_the_binomial_order_and_a_ring_takes_each_rank_once() {
    for ranks in 2..=21 {
        let (group, count) = (Group::any(ranks), 2 * ranks as usize);
        for algorithm in [Algorithm::Halving, Algorithm::Ring] {
            let mut values = numbered(ranks, count);
            let sent = split(algorithm, Operation::AllReduce, &group, &mut values);
            assert_eq!(
                sent,
                unrolled(algorithm, Operation::AllReduce, &group, count)
            );
            assert!(values.iter().all(|own| *own == values[0]));
            for value in &values[0] {
                assert_eq!(terms(value), Vec::from_iter(0..ranks));
                assert!(algorithm == Algorithm::Ring || *value == binomial(0, ranks));
            }
        }
        let (root, mut values) = (Rank(ranks / 2), numbered(ranks, count));
        let sent = split(
            Algorithm::Ring,
            Operation::Broadcast(root),
            &group,
            &mut values,
        );
        assert_eq!(
            sent,
            unrolled(Algorithm::Ring, Operation::Broadcast(root), &group, count)
        );
        assert_eq!(values, vec![vec![root.to_string(); count]; ranks as usize]);
    }
}

fn terms(value: &str) -> Vec<u32> {
    let mut terms = Vec::from_iter(
        value
            .split(['(', ')', ' '])
            .filter_map(|word| word.parse().ok()),
    );
    terms.sort_unstable();
    terms
}

#[test]
fn a_torus_gathers_on_all_its_links_at_once() {
    for (shape, links) in [
        ("5", 2),
        ("4x4", 4),
        ("3x6", 4),
        ("4x4x4", 6),
        ("4x4x8", 6),
        ("3x5x7", 6),
        ("2x2x2", 3),
    ] {
        let network = Network::load(&format!("torus:{shape},ports=6")).unwrap();
        let (ranks, shard) = (network.nodes(), 1 << 20);
        let group = Group::on(&network, ranks);
        let stages =
            Algorithm::Torus.stages(Operation::AllGather, &group, shard * u64::from(ranks));
        let longest = |own: &Pattern| own.connections().iter().map(|c| c.bytes).max().unwrap();
        let time: u64 = stages.iter().map(|own| longest(&own.0)).sum();
        let bound = shard * u64::from(ranks - 1) / links;
        assert!(
            bound <= time && time <= bound + bound / 100,
            "{shape}: {time} against {bound}"
        );
        if ranks < 20 {
            let mut values = numbered(ranks, 7 * ranks as usize + 3);
            split(Algorithm::Torus, Operation::AllReduce, &group, &mut values);
            assert!(
                values
                    .iter()
                    .flatten()
                    .all(|own| terms(own) == Vec::from_iter(0..ranks))
            );
        }
    }
}
