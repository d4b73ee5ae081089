//! A slice of the random programs, on both back ends and with optimisations left out.
//! `docs/testing.md` tells how to run more.

use ccopt_conformance::{Checker, Feature, Program};

fn check(features: &[Feature], seeds: std::ops::Range<u64>) {
    let cache = concat!(env!("CARGO_TARGET_TMPDIR"), "/flang");
    let checker = Checker::new(env!("CARGO_BIN_EXE_ccopt"), cache).unwrap();
    let programs = seeds.map(|seed| Program::random(features, seed).varied().case());
    let failures = checker.failures(&programs.collect::<Vec<_>>(), |_| Ok(()));
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn statements_agree_with_flang() {
    check(&[], 0..24);
}

#[test]
fn applications_agree_with_flang() {
    check(Feature::all(), 0..12);
}
