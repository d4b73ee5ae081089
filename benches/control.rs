//! The examples under compiled control and under each baseline, and with either choice of phases.
//!
//! `cargo bench --bench control -- [NETWORK [EXAMPLE…]]`

#[path = "../crates/network/benches/comparison/mod.rs"]
mod comparison;

use std::path::Path;
use std::process::Command;

use ccopt_network::sim::BaselineTime;
use ccopt_network::{Network, Picoseconds};
use ccopt_runtime::Slots;
use comparison::{DEGREES, Family, Times};
use serde::Deserialize;

const NETWORK: &str = "torus:4x4";
/// The examples whose phases repeat.
const REPEATING: &str = "adi cahn_hilliard convolution gauss heat nbody percolation potts sweeps";
const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples");

#[derive(Deserialize)]
struct Report {
    run: Run,
}

#[derive(Deserialize)]
struct Run {
    slots: Slots,
    baselines: Vec<BaselineTime>,
}

fn run(example: &str, options: &[&str]) -> Run {
    let report = tempfile::Builder::new().suffix(".json").tempfile().unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_ccopt"))
        .arg("run")
        .arg(Path::new(EXAMPLES).join(example).with_extension("f90"))
        .args(options)
        .arg("--report")
        .arg(report.path())
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{example}: {errors}");
    let report: Report = serde_json::from_slice(&std::fs::read(report).unwrap()).unwrap();
    report.run
}

fn main() {
    let mut arguments = std::env::args().skip(1).filter(|word| word != "--bench");
    let network = arguments.next().unwrap_or(NETWORK.into());
    let mut examples: Vec<_> = arguments.collect();
    if examples.is_empty() {
        examples.extend(REPEATING.split(' ').map(String::from));
    }
    let loaded = Network::load(&network).unwrap();
    let families = match loaded.ocs() {
        Some(_) => &Family::OCS[..],
        None => &Family::TDM,
    };
    let degrees = DEGREES.map(|degree| degree.to_string()).join(",");

    println!("Slots on {network}\n");
    comparison::print_heading(families);
    for example in &examples {
        let measure = |Picoseconds(reconfig), _| {
            let network = format!("{network},reconfig={reconfig}ps");
            let run = run(example, &["--net", &network, "--dynamic", &degrees]);
            Times {
                compiled: run.slots.compiled,
                baselines: run.baselines,
            }
        };
        comparison::print_row(example, families, loaded.switching().reconfig(), measure);
    }

    println!("\n| Case | By cost | Greedy |\n|---|---|---|");
    for example in &examples {
        let slots = |rule| run(example, &["--net", &network, "--phases", rule]).slots;
        let [cost, greedy] = ["cost", "greedy"].map(|rule| slots(rule).compiled);
        println!("| {example} | {cost} | {greedy} |");
    }
}
