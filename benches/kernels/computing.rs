//! The computing time that `ccopt analyze` predicts, against real runs on one rank.

use std::fs;
use std::process::Command;

use crate::kernel::{CCOPT, FAST, FLANG, FURTHER_KERNELS, KERNELS, Kernel, SOURCES, scratch};
use crate::measure::complete;
use crate::speed::best;

/// This machine's speeds, as keys of a network.
fn speeds() -> String {
    let (source, program) = (format!("{SOURCES}/speeds.f90"), scratch("speeds"));
    complete(
        Command::new(FLANG)
            .args(FAST)
            .arg(source)
            .arg("-o")
            .arg(&program),
    );
    complete(&mut Command::new(program))
        .stdout
        .trim()
        .to_owned()
}

fn predicted(kernel: Kernel, speeds: &str) -> f64 {
    let (report, mut command) = (scratch("computing.json"), Command::new(CCOPT));
    command.args(["analyze", "-n", "1", "--net", &format!("crossbar,{speeds}")]);
    command.args(FAST).args(kernel.sizes()).arg(kernel.source());
    complete(command.arg("--report").arg(&report));
    let report: serde_json::Value = serde_json::from_slice(&fs::read(report).unwrap()).unwrap();
    report["estimate"]["time_ps"]["computing"].as_f64().unwrap() / 1e12
}

pub fn against_runs() {
    let speeds = speeds();
    println!("Predicted computing at {speeds}, against the quickest of 5 runs on one rank\n");
    println!("kernel     predicted s  real s  ratio");
    for kernel in [&KERNELS[..], &FURTHER_KERNELS].concat() {
        // A kernel's clock leaves out the start.
        let start = predicted(Kernel { steps: 0, ..kernel }, &speeds);
        let ours = predicted(kernel, &speeds) - start;
        let real = best(5, &[kernel.build_over_mpi(1, &[])], 1, kernel.answer())[0].seconds;
        println!(
            "{:9} {ours:12.3} {real:7.3} {:6.2}",
            kernel.name,
            ours / real
        );
    }
}
