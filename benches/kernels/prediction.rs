//! What it costs to predict an MPI program's messages, and to trace them.
//!
//! `MPI_SOURCES` may list the Fortran files of another program, in the order that flang needs.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::kernel::{CCOPT, FAST, FLANG, KERNELS, scratch, with_mpi};
use crate::measure::{complete, quickest};

const LATTICE: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/tests/mpi_programs/lattice.f90"
);
const ROUNDS: usize = 25;

/// Each program's name, with its sources and macros.
fn programs() -> Vec<(&'static str, Vec<String>)> {
    match env::var("MPI_SOURCES") {
        Ok(files) => vec![("given", files.split_whitespace().map(Into::into).collect())],
        Err(_) => {
            Vec::from(KERNELS.map(|own| (own.name, [own.twin_sources(), own.sizes()].concat())))
        }
    }
}

fn command(program: &str, words: &[String]) -> Command {
    let mut command = Command::new(program);
    command.args(words).current_dir(scratch(""));
    command
}

fn analyze(words: &[String], ranks: u32) -> f64 {
    let words = [&["analyze".into(), format!("-n{ranks}")], words].concat();
    complete(&mut command(CCOPT, &words)).seconds
}

/// Gives the seconds that flang took.
fn build_plain(words: &[String], program: &Path) -> f64 {
    complete(with_mpi(
        command(FLANG, words).args(FAST).arg("-o").arg(program),
    ))
    .seconds
}

pub fn time() {
    println!("ccopt analyze at 128 ranks, against a build by flang\n");
    println!("program   analyze, s  flang, s  ratio");
    for (name, words) in programs() {
        let (own, plain) = (analyze(&words, 128), build_plain(&words, &scratch("plain")));
        println!("{name:9} {own:10.2} {plain:9.2} {:6.2}", own / plain);
    }
    println!("\nA Cartesian halo exchange\n\nranks  analyze, s  over 256 ranks");
    let times = [256, 1024, 4096].map(|ranks| (ranks, analyze(&[LATTICE.into()], ranks)));
    for (ranks, seconds) in times {
        println!("{ranks:5} {seconds:11.2} {:15.2}", seconds / times[0].1);
    }
}

pub fn overhead() {
    println!("Whole runs on 2 ranks over those of flang's build, the quickest of {ROUNDS}\n");
    println!("program   flang, s  instrumented  tracing");
    let [plain, instrumented, traces] = ["plain", "instrumented", "traces"].map(scratch);
    fs::create_dir_all(&traces).unwrap();
    for (name, words) in programs() {
        build_plain(&words, &plain);
        let mut ccopt = command(CCOPT, &["build".into(), "-n2".into()]);
        complete(ccopt.args(&words).args(FAST).arg("-o").arg(&instrumented));
        let run = |&(program, trace): &(_, Option<_>)| {
            let mut mpirun = command("mpirun", &["-n".into(), "2".into()]);
            let variable = trace.map(|directory| ("CCOPT_TRACE", directory));
            complete(mpirun.arg(program).envs(variable)).seconds
        };
        let ways = [
            (&plain, None),
            (&instrumented, None),
            (&instrumented, Some(&traces)),
        ];
        let times = quickest(ROUNDS, &ways, run, |&seconds| seconds);
        let [quiet, tracing] = [1, 2].map(|way| times[way] / times[0]);
        println!("{name:9} {:8.2} {quiet:13.3} {tracing:8.3}", times[0]);
    }
}
