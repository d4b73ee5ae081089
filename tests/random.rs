//! A slice of the random programs. `docs/testing.md` tells how to run more.

use ccopt_conformance::{Checker, Feature, Program};

fn check(features: &[Feature], seeds: std::ops::Range<u64>) {
    let cache = concat!(env!("CARGO_TARGET_TMPDIR"), "/flang");
    let checker = Checker::new(env!("CARGO_BIN_EXE_ccopt"), cache).unwrap();
    let programs = seeds.map(|seed| Program::random(features, seed).case());
    let failures = checker.failures(&programs.collect::<Vec<_>>(), |_| Ok(()));
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn statements_agree_with_flang() {
    check(&[], 0..24);
}

#[test]
fn applications_agree_with_flang() {
    // ccopt has no HPF_LIBRARY.
    let mut features = Feature::all().to_vec();
    features.retain(|&feature| feature != Feature::Library);
    check(&features, 0..12);
}
