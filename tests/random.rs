//! A slice of the random programs, on both back ends and with optimisations left out.
//! `docs/testing.md` tells how to run more.

use ccopt_conformance::{Checker, Feature, Program};

fn check(seeds: std::ops::Range<u64>, options: &[&str], program: impl Fn(u64) -> Program) {
    let cache = concat!(env!("CARGO_TARGET_TMPDIR"), "/flang");
    let checker = Checker::new(env!("CARGO_BIN_EXE_ccopt"), cache).unwrap();
    let checker = checker.with_options(options.iter().map(|&option| option.into()).collect());
    let programs = seeds.map(|seed| program(seed).varied().case());
    let failures = checker.failures(&programs.collect::<Vec<_>>(), |_| Ok(()));
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn statements_agree_with_flang() {
    check(0..24, &[], |seed| Program::random(&[], seed));
}

#[test]
fn applications_agree_with_flang() {
    check(0..12, &[], |seed| Program::random(Feature::all(), seed));
}

#[test]
fn indirect_subscripts_agree_with_flang() {
    check(4..10, &["-O0"], |seed| Program::irregular(&[], seed));
}

#[test]
fn shared_memory_agrees_with_flang() {
    let options = ["-O0", "--comm=dsm"];
    check(0..4, &options, |seed| Program::irregular(&[], seed));
}

#[test]
fn checking_finds_no_fault_in_true_independent_loops() {
    let options = ["-O0", "--check"];
    check(0..10, &options, |seed| Program::irregular(&[], seed));
    check(2..4, &options, |seed| Program::random(Feature::all(), seed));
}

#[test]
fn chosen_mappings_agree_with_flang() {
    check(0..4, &["-O0"], |seed| {
        Program::random(&[], seed).automatic()
    });
}
