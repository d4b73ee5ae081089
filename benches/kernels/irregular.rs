//! Inspectors against hand-written MPI and serial code, and shared memory against messages.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use ccopt_conformance::{Case, IRREGULAR_EXAMPLES, shortened};

use crate::kernel::{CCOPT, FLANG, KERNELS, Kernel, SPARSE, checker, scratch};
use crate::measure::{complete, quickest};
use crate::speed::best;

const WAYS: [&[&str]; 3] = [
    &["--comm=auto"],
    &["--comm=dsm", "--block=128"],
    &["--comm=dsm", "--block=512"],
];

const FINDINGS: &str = "\
Chandra and Larus, Optimizing Communication in HPF Programs on Fine-Grain Distributed Shared Memory:
regular programs took 1 to 1.55 times as long on shared memory, and 512-byte blocks helped most of
them. With messages, and no inspector, TRFD and LCP took 20 and 1,000 times as long as serial code.";

/// Each irregular example, and a copy of its source.
fn examples() -> [(&'static str, Case, PathBuf); 5] {
    IRREGULAR_EXAMPLES.map(|name| {
        let path = format!("{}/examples/{name}.f90", env!("CARGO_MANIFEST_DIR"));
        let case = Case::read(path).unwrap().remove(0).rounded();
        let copy = scratch(&case.name);
        fs::write(&copy, &case.source).unwrap();
        (name, case, copy)
    })
}

/// Builds a source at `-O2`, and gives the words that run it.
fn serial(source: &Path) -> Vec<String> {
    let program = source.with_extension("serial");
    complete(
        Command::new(FLANG)
            .args(["-O2", "-o"])
            .arg(&program)
            .arg(source),
    );
    vec![program.display().to_string()]
}

fn on_two_ranks(source: &Path, options: &[&str]) -> Vec<String> {
    let (program, mut build) = (source.with_extension(options.concat()), Command::new(CCOPT));
    build.args(["build", "-O2", "--backend=mpi", "-n", "2"]);
    complete(build.args(options).arg("-o").arg(&program).arg(source));
    let words = ["mpirun", "-n", "2", &program.display().to_string()];
    words.map(String::from).into()
}

/// The least time that each command takes from start to end. All must print the same numbers.
fn whole_seconds(rounds: usize, commands: &[Vec<String>]) -> Vec<f64> {
    let run = |words: &Vec<String>| complete(Command::new(&words[0]).args(&words[1..]));
    let ends = quickest(rounds, commands, run, |ended| ended.seconds);
    for ended in &ends {
        let difference = ccopt_conformance::difference(&ends[0].stdout, &ended.stdout, 1e-3);
        assert_eq!(difference, None);
    }
    ends.iter().map(|ended| ended.seconds).collect()
}

pub fn against_twin() {
    println!("The sparse solver against its twin at 2 ranks, the quickest of 15 runs\n");
    let programs = [SPARSE.build_over_mpi(2, &[]), SPARSE.build_twin()];
    let costs = best(15, &programs, 2, SPARSE.answer());
    let (ours, twin) = (costs[0], costs[1]);
    println!("ccopt s  twin s  ratio  ccopt MB  twin MB");
    println!(
        "{:7.3} {:7.3} {:6.2} {:9.1} {:8.1}",
        ours.seconds,
        twin.seconds,
        ours.seconds / twin.seconds,
        ours.megabytes,
        twin.megabytes
    );
}

pub fn against_serial() {
    println!("At 2 ranks against flang -O2, with MPI's start, the quickest of 3 runs\n");
    let empty = scratch("empty.f90");
    fs::write(&empty, "end\n").unwrap();
    let start = whole_seconds(7, &[on_two_ranks(&empty, WAYS[0])])[0];
    println!("An empty program takes {start:.2} s.\n");
    println!("example        flang s  ccopt s  ratio  ratio on 1 simulated rank");
    for (name, _, source) in examples() {
        let alone = source.with_extension("alone");
        complete(
            Command::new(CCOPT)
                .args(["build", "-O2", "-n", "1", "-o"])
                .arg(&alone)
                .arg(&source),
        );
        let alone = vec![alone.display().to_string()];
        let seconds = whole_seconds(3, &[serial(&source), on_two_ranks(&source, WAYS[0]), alone]);
        let (flang, ours) = (seconds[0], seconds[1]);
        println!(
            "{name:14} {flang:7.2} {ours:8.2} {:6.2} {:6.2}",
            ours / flang,
            seconds[2] / flang
        );
    }
}

pub fn shared_memory() {
    println!("Shared memory over messages: the time at 2 ranks over MPI, the quickest of 3 runs,");
    println!("and the communication time of a small run on torus:4x4\n");
    println!("program        MPI, 128 bytes  512 bytes  torus, 128 bytes  512 bytes");
    let row = |name: &str, seconds: Vec<f64>, small: Case| {
        let slots = WAYS.map(|way| {
            let report = checker().check_with(&small, &[way, &["--net=torus:4x4"]].concat());
            let report = report.unwrap_or_else(|fault| panic!("{name}: {fault}"));
            report.run.slots.compiled as f64
        });
        let [a, b] = [1, 2].map(|way| seconds[way] / seconds[0]);
        let [c, d] = [1, 2].map(|way| slots[way] / slots[0]);
        println!("{name:14} {a:14.2} {b:10.2} {c:17.2} {d:10.2}");
    };
    for kernel in KERNELS {
        let steps = kernel.steps / 5;
        let short = Kernel { steps, ..kernel };
        let programs = WAYS.map(|way| short.build_over_mpi(2, way));
        let costs = best(3, &programs, 2, short.answer());
        let seconds = costs.iter().map(|cost| cost.seconds).collect();
        row(kernel.name, seconds, kernel.small().case());
    }
    for (name, case, source) in examples() {
        let commands = WAYS.map(|way| on_two_ranks(&source, way));
        row(name, whole_seconds(3, &commands), shortened(case));
    }
    println!("\n{FINDINGS}");
}
