//! A slice of the random programs, on both back ends and with optimisations left out.
//! `docs/testing.md` tells how to run more.

use ccopt_conformance::{Case, Checker, Fallback, Feature, MpiProgram, Program, time_loop};
use std::sync::atomic::{AtomicUsize, Ordering};

fn checker(options: &[&str]) -> Checker {
    let cache = concat!(env!("CARGO_TARGET_TMPDIR"), "/flang");
    let checker = Checker::new(env!("CARGO_BIN_EXE_ccopt"), cache).unwrap();
    checker.with_options(options.iter().map(|&option| option.into()).collect())
}

fn check(seeds: std::ops::Range<u64>, options: &[&str], program: impl Fn(u64) -> Program) {
    let checker = checker(options);
    let programs = seeds.map(|seed| program(seed).varied().case());
    let failures = checker.failures(&programs.collect::<Vec<_>>(), |_| Ok(()));
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn statements_agree_with_flang() {
    check(0..24, &[], |seed| Program::random(&[], seed));
}

#[test]
fn mpi_programs_send_only_what_is_predicted() {
    for seed in 0..8 {
        let checked = MpiProgram::random(seed).check(env!("CARGO_BIN_EXE_ccopt").as_ref());
        checked.unwrap_or_else(|fault| panic!("seed {seed}: {fault}"));
    }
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

#[test]
fn pointers_that_may_be_one_array_agree_with_flang() {
    let cases = Vec::from_iter((0..24).map(ccopt_conformance::aliases));
    let failures = checker(&["-O0"]).failures(&cases, |report| {
        let is_replicated = report.remarks.iter().any(|own| own.kind == "replicated");
        assert!(!is_replicated, "an array stays on every rank");
        Ok(())
    });
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn tiled_time_loops_agree_with_flang() {
    let (cases, tiled) = (Vec::from_iter((0..24).map(time_loop)), AtomicUsize::new(0));
    let failures = checker(&["-O0"]).failures(&cases, |report| {
        let is_tiled = report
            .remarks
            .iter()
            .any(|own| own.message.contains("[tile-time]"));
        tiled.fetch_add(is_tiled.into(), Ordering::Relaxed);
        Ok(())
    });
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(tiled.into_inner() >= cases.len() / 3);
}

#[test]
fn reproducible_programs_agree_with_flang() {
    // Reals that are scattered keep their serial order.
    let case = |seed| Case {
        fallback: Fallback::Allowed,
        ..Program::irregular(Feature::all(), seed).case()
    };
    let failures =
        checker(&["-O0", "--reproducible"]).failures(&[14, 15, 22].map(case), |_| Ok(()));
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
