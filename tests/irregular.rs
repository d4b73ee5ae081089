//! The irregular examples, under each way of communicating, and what an inspector may send.

use std::collections::{BTreeMap, BTreeSet};

use ccopt_conformance::{Case, Checker, IRREGULAR_EXAMPLES, shortened};

fn checker() -> Checker {
    let cache = concat!(env!("CARGO_TARGET_TMPDIR"), "/flang");
    Checker::new(env!("CARGO_BIN_EXE_ccopt"), cache).unwrap()
}

fn read(path: &str) -> Case {
    let path = format!("{}/{path}.f90", env!("CARGO_MANIFEST_DIR"));
    shortened(Case::read(path).unwrap().remove(0))
}

#[test]
fn examples_agree_with_flang_without_a_fallback() {
    // tests/examples.rs runs them on 7 and 16 ranks.
    let cases = IRREGULAR_EXAMPLES.map(|name| Case {
        ranks: vec![1, 3, 4],
        ..read(&format!("examples/{name}")).rounded()
    });
    let failures = checker().failures(&cases, |_| Ok(()));
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn both_back_ends_inspect_and_share() {
    let ways: [&[&str]; 3] = [
        &["--backend=mpi"],
        &["--comm=dsm", "--block=32"],
        &["--comm=dsm", "--block=512", "--backend=mpi"],
    ];
    let cases = ways.map(|options| Case {
        ranks: vec![3],
        options: options.iter().map(|&option| option.into()).collect(),
        ..read("tests/programs/indirect")
    });
    let failures = checker().failures(&cases, |_| Ok(()));
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// The elements of `p` that each rank of the sparse solver needs from each other.
fn distinct_entries(ranks: i64) -> BTreeMap<(u32, u32), BTreeSet<i64>> {
    let (n, mut needs) = (60_000, BTreeMap::<_, BTreeSet<_>>::new());
    let owner = |i: i64| ((i - 1) / (n / ranks)) as u32;
    for row in 1..=n {
        let near = (-4..=4).map(|k: i64| k * k.abs());
        for distance in near.chain((row % 5 == 0).then_some(n / 2)) {
            let column = (row - 1 + distance).rem_euclid(n) + 1;
            let connection = (owner(column), owner(row));
            if connection.0 != connection.1 {
                needs.entry(connection).or_default().insert(column);
            }
        }
    }
    needs
}

#[test]
fn the_sparse_solver_inspects_once_and_sends_each_entry_once_a_step() {
    // For each of two loads.
    const STEPS: u64 = 2 * 40;
    let case = read("examples/sparse_cg").rounded();
    let report = checker().check(&case, Some(6)).unwrap();
    let line = case.source.lines().position(|l| l.contains("p(column(k))"));
    let place = format!("sparse_cg.f90:{}", line.unwrap() + 1);
    let sites = report.sites.iter();
    let sites = sites.filter(|site| site.location == place && site.kind == "indirect");
    let sent = sites.flat_map(|site| &site.traffic);
    // One for each of the two arrays that are set at the start, and of the three in the product.
    assert_eq!(report.run.inspections, 5);
    // The entries of the matrix that lie away from their rows move only once.
    let repeated: BTreeSet<_> = (sent.filter(|sent| sent.messages > 1))
        .map(|sent| ((sent.src, sent.dst), sent.messages, sent.bytes))
        .collect();
    let needs = distinct_entries(6).into_iter();
    let needs = needs.map(|(pair, entries)| (pair, STEPS, STEPS * 8 * entries.len() as u64));
    assert_eq!(repeated, needs.collect());
}
