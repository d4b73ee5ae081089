//! Programs aimed at one kind of fault each, and what a stencil may send.

use std::collections::BTreeSet;

use ccopt_conformance::{Case, Checker, Report};

fn checker() -> Checker {
    let cache = concat!(env!("CARGO_TARGET_TMPDIR"), "/flang");
    Checker::new(env!("CARGO_BIN_EXE_ccopt"), cache).unwrap()
}

#[test]
fn programs_agree_with_flang() {
    let programs = Case::read(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/programs")).unwrap();
    let failures = checker().failures(&programs, |_| Ok(()));
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn ranks_take_turns_only_where_a_variable_carries_values() {
    let turns = |name: &str| -> BTreeSet<_> {
        let path = format!("{}/tests/programs/{name}", env!("CARGO_MANIFEST_DIR"));
        let report = checker().check(&Case::read(path).unwrap()[0], Some(3));
        let remarks = report.unwrap().remarks.into_iter();
        let remarks = remarks.filter(|remark| remark.kind == "serial");
        let array = |message: &str| message.split('\'').nth(1).map(str::to_owned);
        remarks
            .filter_map(|remark| array(&remark.message))
            .collect()
    };
    assert_eq!(turns("work_arrays.f"), ["carry".to_owned()].into());
    assert_eq!(turns("work_dummies.f90"), BTreeSet::new());
    assert_eq!(turns("work_allocated.f90"), ["gap".to_owned()].into());
    assert_eq!(turns("work_in_branches.f90"), ["stale".to_owned()].into());
    assert_eq!(turns("trailing.f90"), BTreeSet::new());
    assert_eq!(turns("searches.f"), BTreeSet::new());
    let carried = ["ahead", "gap", "some"].map(str::to_owned);
    assert_eq!(turns("work_sweeps.f"), carried.into());
}

const SIDE: u32 = 8;
const BLOCK: u64 = 5;
const STEPS: u64 = 6;

/// Runs a five-point stencil on 40x40 elements, with these flags and this input.
fn stencil(flags: &str, input: &str) -> Report {
    let source = include_str!("stencil.F90");
    let header = format!("! ranks: 64; flags: {flags}; input: {input}\n");
    let case = Case::new("stencil.F90", &(header + source)).unwrap();
    let report = checker().check_with(&case, &["--net", "torus:8x8"]);
    report.unwrap_or_else(|fault| panic!("{fault}"))
}

/// The messages and bytes on each connection of the shifts.
fn shifts(report: &Report) -> BTreeSet<(u32, u32, u64, u64)> {
    let sites = report.sites.iter().filter(|site| site.kind == "shift");
    let traffic = sites.flat_map(|site| &site.traffic);
    traffic
        .map(|sent| (sent.src, sent.dst, sent.messages, sent.bytes))
        .collect()
}

/// Each step, each rank sends each neighbour the part of their common edge that is not on the rim.
fn edges() -> BTreeSet<(u32, u32, u64, u64)> {
    let mut edges = BTreeSet::new();
    for along in 0..SIDE {
        let elements = BLOCK - u64::from(along == 0 || along == SIDE - 1);
        for across in 1..SIDE {
            for (rank, step) in [(across + SIDE * along, 1), (along + SIDE * across, SIDE)] {
                let pairs = [(rank, rank - step), (rank - step, rank)];
                edges.extend(pairs.map(|(src, dst)| (src, dst, STEPS, STEPS * elements * 8)));
            }
        }
    }
    edges
}

#[test]
fn a_stencil_has_degree_four_and_sends_only_edges() {
    let report = stencil("", &STEPS.to_string());
    assert_eq!(shifts(&report), edges());
    for site in report.sites.iter().filter(|site| site.kind == "shift") {
        let phase = &report.phases[site.phase.unwrap()];
        assert_eq!((&*site.class, phase.degree), ("static", 4));
        assert_eq!(phase.run.setups, 1);
    }
}

#[test]
fn a_stencil_with_bounds_from_input_sends_the_same() {
    let report = stencil("-DREAD_BOUNDS", &format!("{STEPS} 2 39"));
    assert_eq!(shifts(&report), edges());
}

#[test]
fn a_stencil_with_its_size_from_input_schedules_once_and_sends_the_same() {
    let report = stencil("-DREAD_SIZE", &format!("{STEPS} 40"));
    assert_eq!(shifts(&report), edges());
    assert_eq!(report.run.schedules, 1);
}

#[test]
fn a_restart_file_loads_at_another_rank_count() {
    let file = concat!(env!("CARGO_TARGET_TMPDIR"), "/restart.dat");
    let case = |mode: &str| {
        let mut case = Case::new("restart.f90", include_str!("restart.f90")).unwrap();
        case.input = format!("{mode}\n{file}\n");
        case
    };
    let run = |mode, ranks| checker().run(&case(mode), &["-n", ranks]).unwrap().0;
    let saved = run("save", "6");
    let values: Vec<_> = (1..=13 * 11).map(|value| value.to_string()).collect();
    assert_eq!(saved.trim(), values.join(" "));
    assert_eq!(run("load", "5"), saved);
}
