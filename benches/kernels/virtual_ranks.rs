//! A run on virtual ranks, with its schedule and its time, against the same run under smpirun.
//!
//! `MPI_COMMANDS` may describe another program, as `RANKS OURS THEIRS ARGUMENTS…`: its executables from ccopt's wrappers
//! and from SimGrid's.

use std::process::Command;
use std::{env, fs};

use crate::kernel::{CCOPT, scratch};
use crate::measure::complete;

const HALO: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/mpi/halo.c");

fn example() -> String {
    let [ours, theirs] = ["halo", "halo.smpi"].map(scratch);
    complete(
        Command::new(CCOPT)
            .args(["build", "-q", HALO, "-o"])
            .arg(&ours),
    );
    complete(
        Command::new("smpicc")
            .args(["-O2", HALO, "-o"])
            .arg(&theirs),
    );
    format!("1024 {} {} 20", ours.display(), theirs.display())
}

pub fn against_smpirun() {
    let line = env::var("MPI_COMMANDS").unwrap_or_else(|_| example());
    let [ranks, ours, theirs, arguments @ ..] = &Vec::from_iter(line.split_whitespace())[..] else {
        panic!("MPI_COMMANDS needs the ranks and two executables");
    };
    let last = ranks.parse::<u32>().unwrap() - 1;
    let platform = format!(
        "<?xml version='1.0'?>\n<!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">\n<platform version='4.1'>\
         <cluster id='all' prefix='n' suffix='' radical='0-{last}' speed='1Gf' bw='12.5GBps' lat='1us'/></platform>\n"
    );
    fs::write(scratch("cluster.xml"), platform).unwrap();
    let mut smpirun = Command::new("smpirun");
    smpirun
        .args(["-np", ranks, "-platform"])
        .arg(scratch("cluster.xml"));
    let baseline = complete(
        smpirun
            .args(["--cfg=smpi/simulate-computation:no", theirs])
            .args(arguments),
    )
    .seconds;
    println!(
        "On {ranks} virtual ranks, smpirun takes {baseline:.1} s\n\nnetwork       ccopt run, s  over smpirun"
    );
    for net in ["torus", "ocs,planes=6"] {
        let seconds = complete(
            Command::new(CCOPT)
                .args(["run", ours, "-n", ranks, "--net", net, "--"])
                .args(arguments),
        )
        .seconds;
        println!("{net:13} {seconds:12.1} {:13.2}", seconds / baseline);
    }
}
