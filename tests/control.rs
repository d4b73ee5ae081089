//! Compiled control pays off on the examples. Times are simulated, so they are the same everywhere.

use ccopt_conformance::{Case, Checker, Report};

/// The examples with a phase whose sites run at least 100 times.
const REPEATING: [&str; 9] = [
    "adi",
    "cahn_hilliard",
    "convolution",
    "gauss",
    "heat",
    "nbody",
    "percolation",
    "potts",
    "sweeps",
];

fn run(example: &str, options: &[&str]) -> Report {
    let cache = concat!(env!("CARGO_TARGET_TMPDIR"), "/flang");
    let checker = Checker::new(env!("CARGO_BIN_EXE_ccopt"), cache).unwrap();
    let path = format!("{}/examples/{example}.f90", env!("CARGO_MANIFEST_DIR"));
    let cases = Case::read(path).unwrap();
    checker.run(&cases[0], options).unwrap().1
}

#[test]
fn compiled_control_beats_path_reservation_at_every_degree() {
    for example in REPEATING {
        let options = ["--net", "torus:4x4", "--dynamic", "1,2,4,5,10,14,20"];
        let slots = run(example, &options).run.slots;
        let best = *slots.dynamic.values().min().unwrap();
        assert!(slots.compiled < best, "{example}: {slots:?}");
    }
}

#[test]
fn phases_by_cost_are_twice_as_fast_as_greedy_ones() {
    let slots = |rule| run("sweeps", &["-n", "8", "--phases", rule]).run.slots;
    let [cost, greedy] = ["cost", "greedy"].map(|rule| slots(rule).compiled);
    assert!(2 * cost <= greedy, "{cost} slots against {greedy}");
}
