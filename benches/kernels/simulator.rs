//! The kernels on many ranks: what they send, and how long the tools take.

use std::cell::RefCell;
use std::process::Command;

use crate::kernel::{CCOPT, FAST, FLANG, KERNELS, Kernel, NINE, checker, scratch};
use crate::measure::{complete, quickest};

const RANKS: u64 = 64;

/// The least seconds of each command in so many runs, which print `answer` if there is one.
fn seconds(rounds: usize, commands: [Command; 2], answer: Option<f64>) -> [f64; 2] {
    let run = |command: &RefCell<Command>| {
        let ended = complete(&mut command.borrow_mut());
        match answer {
            Some(answer) => ended.checked(answer).seconds,
            None => ended.seconds,
        }
    };
    let least = quickest(rounds, &commands.map(RefCell::new), run, |&seconds| seconds);
    [least[0], least[1]]
}

pub fn compile_time() {
    println!("Compiling and linking at -O2 for {RANKS} ranks, the quickest of 5 runs\n");
    println!("kernel   back end  ccopt s  flang s  ratio");
    for kernel in KERNELS {
        for backend in ["sim", "mpi"] {
            let words = [
                "build",
                "-O2",
                "-n",
                &RANKS.to_string(),
                "--backend",
                backend,
            ];
            let commands = [(CCOPT, &words[..]), (FLANG, &["-O2"])].map(|(compiler, words)| {
                let (mut command, _) = kernel.command(compiler, words, "timed");
                command.arg(kernel.source());
                command
            });
            let [ours, flang] = seconds(5, commands, None);
            let name = kernel.name;
            println!(
                "{name:8} {backend:8} {ours:8.2} {flang:8.2} {:6.2}",
                ours / flang
            );
        }
    }
}

/// The messages and elements of a twin's third step, with each collective as a butterfly or a tree.
fn needed(Kernel { name, n, .. }: Kernel) -> [u64; 2] {
    let (borders, butterfly) = (2 * (RANKS - 1), RANKS * u64::from(RANKS.ilog2()));
    match name {
        "nine" => [4 * RANKS, RANKS * (4 * n / RANKS.isqrt() + 4)],
        "shallow" => [4 * RANKS, RANKS * 7 * (n + 2)],
        "mesh" => [borders + butterfly, borders * 2 * n + butterfly],
        "sor" => [2 * borders, 2 * borders * n * n],
        "lu" => [RANKS - 1, (RANKS - 1) * (n - 3)],
        "adi" => [borders * (n / 64), borders * n],
        _ => unreachable!("{name} is no kernel"),
    }
}

pub fn traffic() {
    println!("One step at {RANKS} ranks on the simulator\n");
    println!("kernel   messages  twin's      bytes     twin's");
    for kernel in KERNELS {
        let n = if kernel.name == "sor" { 128 } else { 512 };
        let [before, after] = [2, 3].map(|steps| {
            let case = Kernel { n, steps, ..kernel }.case();
            let report = checker().check(&case, Some(RANKS as u32));
            let traffic = report.unwrap_or_else(|fault| panic!("{fault}")).run.traffic;
            (traffic.iter()).fold([0, 0], |[m, b], sent| [m + sent.messages, b + sent.bytes])
        });
        let [messages, bytes] = [0, 1].map(|at| after[at] - before[at]);
        let [allowed, elements] = needed(Kernel { n, ..kernel });
        let name = kernel.name;
        println!(
            "{name:8} {messages:8} {allowed:7} {bytes:10} {:10}",
            8 * elements
        );
    }
}

pub fn analysis_time() {
    let commands = ["64", "4096"].map(|ranks| {
        let mut command = Command::new(CCOPT);
        command.args(["analyze", "-n", ranks, &NINE.source()]);
        command.args(Kernel { n: 8192, ..NINE }.sizes());
        command
    });
    let [few, many] = seconds(3, commands, None);
    println!("`analyze` of the stencil: {few:.2} s at 64 ranks, {many:.2} s at 4,096");
}

const PLATFORM: &str = r#"<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="nodes" prefix="n" suffix="" radical="0-255" speed="1Gf" bw="1GBps" lat="1us"/>
</platform>
"#;

pub fn against_simgrid() {
    println!("Simulating the stencil against SimGrid on its twin, the quickest of 3 runs\n");
    println!("ranks  ccopt s  smpirun s  ratio");
    let (mut command, twin) = NINE.command("smpif90", &FAST, "smpi");
    // gfortran would read flang's module and Open MPI's header.
    std::fs::create_dir_all(scratch("smpi")).unwrap();
    complete(
        command
            .args(NINE.twin_sources())
            .current_dir(scratch("smpi")),
    );
    std::fs::write(scratch("platform.xml"), PLATFORM).unwrap();
    for ranks in ["64", "256"] {
        let mut smpirun = Command::new("smpirun");
        smpirun
            .args(["-np", ranks, "-platform"])
            .arg(scratch("platform.xml"));
        smpirun.arg(&twin).current_dir(scratch("smpi"));
        let commands = [Command::new(NINE.build(&["-n", ranks])), smpirun];
        let [ours, theirs] = seconds(3, commands, Some(NINE.answer()));
        println!("{ranks:5} {ours:8.2} {theirs:10.2} {:6.2}", ours / theirs);
    }
}
