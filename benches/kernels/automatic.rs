//! The kernels without their directives, under `--auto`, against the kernels as they are.

use std::fs;

use ccopt_conformance::Case;

use crate::kernel::{CCOPT, FAST, KERNELS, checker, scratch};
use crate::measure::complete;
use crate::speed::best;

fn without_directives(source: &str) -> String {
    let lines = source.split_inclusive('\n');
    lines.filter(|line| !line.contains("!HPF$")).collect()
}

pub fn against_directives() {
    println!("--auto against directives: the bytes of a small run at 16 ranks,");
    println!("and the time at 2 ranks over MPI, the quickest of 30 runs\n");
    println!("kernel   auto bytes   annotated  ratio  auto s  annotated  ratio");
    for kernel in KERNELS {
        let small = kernel.small().case();
        let plain = Case {
            source: without_directives(&small.source),
            options: vec!["--auto".into()],
            ..kernel.small().case()
        };
        let [ours, theirs] = [&plain, &small].map(|case| {
            let report = checker().check(case, Some(16));
            let report = report.unwrap_or_else(|fault| panic!("{}: {fault}", kernel.name));
            let traffic = report.run.traffic.iter();
            traffic.map(|sent| sent.bytes).sum::<u64>()
        });

        let source = scratch(&format!("{}.F90", kernel.name));
        fs::write(&source, &plain.source).unwrap();
        let words = [&["build", "--auto", "--backend=mpi", "-n", "2"], &FAST[..]].concat();
        let (mut command, program) = kernel.command(CCOPT, &words, "auto");
        complete(command.arg(source));
        let programs = [program, kernel.build_over_mpi(2, &[])];
        // Fewer runs would not do: now and then `lu` takes half its usual time.
        let costs = best(30, &programs, 2, kernel.answer());
        let (auto, annotated) = (costs[0].seconds, costs[1].seconds);
        println!(
            "{:8} {ours:10} {theirs:11} {:6.2} {auto:7.3} {annotated:10.3} {:6.2}",
            kernel.name,
            ours as f64 / theirs as f64,
            auto / annotated
        );
    }
}
