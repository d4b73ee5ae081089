//! The time and memory of a stencil on the `sim` back end, and the cost of single calls.

#[path = "../tests/abi/harness.rs"]
mod harness;

use ccopt_network::Pattern;
use harness::{Executable, all_pairs, stencil};

/// The CPU seconds of all the processes that have ended.
fn cpu_time() -> f64 {
    // SAFETY: the usage is plain data, which the call fills.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    seconds(usage.ru_utime) + seconds(usage.ru_stime)
}

fn main() {
    let executable = Executable::build("tests/abi/programs/stencil.c");
    println!("grid  steps format ranks   CPU s  x one rank  peak MB  share MB");
    for (n, steps, format, ranks) in [
        (1024, 100, "block", 1024),
        (4096, 10, "block", 16),
        (4096, 10, "cyclic", 16),
        (64, 100_000, "block", 4),
    ] {
        let measure = |ranks, format: &str| {
            let arguments = [&n.to_string(), &steps.to_string(), format, "persistent"];
            let before = cpu_time();
            let (sum, run) = executable.run(&stencil(ranks, Pattern::default()), &arguments);
            (sum, cpu_time() - before, run.peak_rss.into_iter().max())
        };
        let (expected, serial, _) = measure(1, "block");
        let (sum, time, peak) = measure(ranks, format);
        assert_eq!(sum, expected);
        let (ratio, peak) = (time / serial, peak.unwrap() as f64 / 1e6);
        let share = f64::from(2 * 8 * n * n / ranks) / 1e6;
        println!(
            "{n:4} {steps:6} {format:6} {ranks:5} {time:7.2} {ratio:11.1} {peak:8.1} {share:9.2}"
        );
    }
    let calls = Executable::build("benches/calls.c");
    println!("\n{}", calls.run(&stencil(1, all_pairs(1)), &[]).0);
}
