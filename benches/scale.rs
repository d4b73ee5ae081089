//! What must not grow with the arrays: the time of the passes, and a rank's memory beyond its share.

use std::fs;
use std::process::Command;

use ccopt_conformance::{Case, Checker};

const CCOPT: &str = env!("CARGO_BIN_EXE_ccopt");
const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");
const MB: f64 = 1e6;

/// Shifts, a reversal, a strided copy between two mappings, and a reduction.
fn vectors(extent: u64, format: &str) -> String {
    format!(
        "integer, parameter :: n = {extent}
        real :: a(n), b(n), c(n)
        !HPF$ DISTRIBUTE ({format}) :: a, b
        !HPF$ DISTRIBUTE c(CYCLIC(3))
        forall (i = 1:n) a(i) = i
        do k = 1, 10
          forall (i = 2:n-1) b(i) = a(i - 1) + a(i + 1)
          forall (i = 1:n) c(i) = b(n + 1 - i)
          forall (i = 1:n/2) a(i) = c(2 * i)
        end do
        print *, sum(a)
        end\n"
    )
}

/// The milliseconds that the log of `ccopt --verbose` gives a span.
fn milliseconds(line: &str) -> f64 {
    let time = line.split("time.busy=").nth(1).expect("a time");
    let time = time.split(' ').next().expect("a word");
    let number = time.trim_end_matches(char::is_alphabetic);
    let unit = match &time[number.len()..] {
        "s" => 1e3,
        "ms" => 1.0,
        "µs" => 1e-3,
        _ => 1e-6,
    };
    number.parse::<f64>().expect("a number") * unit
}

/// The time in ccopt's own passes.
fn pass_time(source: &str) -> f64 {
    let path = format!("{SCRATCH}/vectors.f90");
    fs::write(&path, source).unwrap();
    let mut command = Command::new(CCOPT);
    command.args([
        "analyze",
        &path,
        "-n",
        "16",
        "--verbose",
        "--emit=emit-spmd",
    ]);
    let output = command.env("NO_COLOR", "1").output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    let passes: Vec<_> = log
        .lines()
        .filter(|line| line.contains("}: close") && line.contains(" pass{"))
        .collect();
    assert!(output.status.success() && !passes.is_empty(), "{log}");
    passes.into_iter().map(milliseconds).sum()
}

fn passes() {
    println!("Time in the passes at 16 ranks, the least of 9 runs\n");
    println!("format      10^3, ms  10^9, ms  ratio");
    for format in ["BLOCK", "CYCLIC", "CYCLIC(7)"] {
        let mut least = [f64::INFINITY; 2];
        for _ in 0..9 {
            for (time, extent) in least.iter_mut().zip([1_000, 1_000_000_000]) {
                *time = time.min(pass_time(&vectors(extent, format)));
            }
        }
        let [small, large] = least;
        println!("{format:10} {small:9.1} {large:9.1} {:6.2}", large / small);
    }
}

const N: u32 = 4096;
const RANKS: u32 = 16;
const STEPS: u64 = 3;

fn stencil(format: &str) -> Case {
    let source = format!(
        "integer, parameter :: n = {N}
        real(8) :: u(n, n), v(n, n)
        !HPF$ DISTRIBUTE ({format}, {format}) :: u, v
        forall (i = 1:n, j = 1:n) u(i, j) = mod(i * j, 17)
        v = 0
        do k = 1, {STEPS}
          v(2:n-1, 2:n-1) = u(1:n-2, 2:n-1) + u(3:n, 2:n-1) + u(2:n-1, 1:n-2) + u(2:n-1, 3:n)
          u = v
        end do
        print '(f0.1)', sum(u)
        end\n"
    );
    Case::new("stencil.f90", &source).unwrap()
}

fn memory() {
    let checker = Checker::new(CCOPT, format!("{SCRATCH}/flang")).unwrap();
    println!("\nThe greatest peak memory of a rank, for a {N}x{N} stencil on {RANKS} ranks\n");
    println!("format  peak MB  share MB  messages MB  allowed MB  peak / allowed");
    for format in ["BLOCK", "CYCLIC"] {
        let report = checker.check(&stencil(format), Some(RANKS));
        let run = report.unwrap_or_else(|fault| panic!("{fault}")).run;
        let peak = run.peak_rss.into_iter().max().expect("a rank") as f64 / MB;
        let share = f64::from(2 * 8 * N * N / RANKS) / MB;
        // What one rank sends and receives in one step.
        let bytes: u64 = run.traffic.iter().map(|sent| sent.bytes).sum();
        let messages = (2 * bytes / STEPS) as f64 / f64::from(RANKS) / MB;
        let allowed = 1.5 * share + 32.0 + if format == "CYCLIC" { messages } else { 0.0 };
        let ratio = peak / allowed;
        println!("{format:6} {peak:8.1} {share:9.1} {messages:12.1} {allowed:11.1} {ratio:15.2}");
    }
}

fn main() {
    passes();
    memory();
}
