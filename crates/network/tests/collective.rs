//! Runs every collective on strings, which show the order in which values were combined.

use std::collections::BTreeSet;

use ccopt_network::Rank;
use ccopt_network::collective::{Algorithm, Step, combine};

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
        for algorithm in Algorithm::ALL {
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
        for algorithm in Algorithm::ALL {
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
