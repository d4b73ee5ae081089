//! Time and memory over MPI.

use std::path::PathBuf;
use std::process::Command;

use ccopt_conformance::OPTIMISATIONS;

use crate::kernel::{
    CCOPT, DIFFUSION, FAST, FLANG, FURTHER_KERNELS, KERNELS, Kernel, NINE, SPARSE, checker, scratch,
};
use crate::measure::{Cost, complete, over_mpi, quickest};

pub fn best(rounds: usize, programs: &[PathBuf], ranks: u32, answer: f64) -> Vec<Cost> {
    let run = |program: &PathBuf| over_mpi(program, ranks, answer);
    quickest(rounds, programs, run, |cost| cost.seconds)
}

pub fn against_twins() {
    println!("Against the twins, the quickest of 7 runs\n");
    println!("kernel   ranks  ccopt s  twin s  ratio  ccopt MB  twin MB  ratio");
    let kernels = [&KERNELS[..], &FURTHER_KERNELS].concat();
    let twins = Vec::from_iter(kernels.iter().map(|kernel| kernel.build_twin()));
    for ranks in [1, 2] {
        let mut product = 1.0;
        for (kernel, twin) in kernels.iter().zip(&twins) {
            let programs = [kernel.build_over_mpi(ranks, &[]), twin.clone()];
            let costs = best(7, &programs, ranks, kernel.answer());
            let (ours, twin) = (costs[0], costs[1]);
            let (time, memory) = (ours.seconds / twin.seconds, ours.megabytes / twin.megabytes);
            println!(
                "{:9} {ranks:4} {:8.3} {:7.3} {time:6.2} {:9.1} {:8.1} {memory:6.2}",
                kernel.name, ours.seconds, twin.seconds, ours.megabytes, twin.megabytes
            );
            product *= time;
        }
        let mean = product.powf(1.0 / kernels.len() as f64);
        println!("geometric mean at {ranks}: {mean:.2}");
    }
}

pub fn against_flang() {
    println!("The CSHIFT stencil on one rank against serial flang, the quickest of 3 runs\n");
    let answer = NINE.answer();
    let ours = best(3, &[NINE.build_over_mpi(1, &[])], 1, answer)[0].seconds;
    println!("build      seconds  over ccopt\nccopt     {ours:8.3}");
    for level in ["-O1", "-O2", "-O3"] {
        let (mut command, program) = NINE.command(FLANG, &[level, "-march=native"], level);
        complete(command.arg(NINE.source()));
        // Optimised, flang puts whole arrays on the stack.
        let unlimited = ["-c", "ulimit -s unlimited; exec \"$0\""];
        let run = |program: &PathBuf| complete(Command::new("sh").args(unlimited).arg(program));
        let ended = quickest(3, &[program], run, |ended| ended.kernel_seconds()).remove(0);
        let seconds = ended.kernel_seconds();
        match ended.is_right(answer) {
            true => println!("flang {level} {seconds:8.3} {:11.1}", seconds / ours),
            false => println!("flang {level}  its answer is wrong"),
        }
    }
}

pub fn tiles() {
    println!("Diffusion on one rank against serial builds, the quickest of 5 runs\n");
    let serial = |compiler, source: Kernel| {
        let (mut command, program) = source.command(compiler, &FAST, compiler);
        complete(command.arg(source.source()));
        program
    };
    let programs = [
        DIFFUSION.build_over_mpi(1, &[]),
        DIFFUSION.build_over_mpi(1, &["--disable=tile-time"]),
        DIFFUSION.build_twin(),
        serial(FLANG, DIFFUSION),
        serial("gfortran", DIFFUSION),
    ];
    let costs = best(5, &programs, 1, DIFFUSION.answer());
    println!("build          seconds  ccopt over it");
    for (name, cost) in ["ccopt", "without tiles", "twin", "flang", "gfortran"]
        .iter()
        .zip(&costs)
    {
        println!(
            "{name:14} {:7.3} {:14.2}",
            cost.seconds,
            costs[0].seconds / cost.seconds
        );
    }
    println!("\nMessages of its shifts at 64 ranks");
    for option in ["--disable=tile-time", "--cache=2097152"] {
        let report = checker().check_with(&DIFFUSION.case(), &["-n", "64", option]);
        let sites = report.unwrap_or_else(|fault| panic!("{fault}")).sites;
        let shifts = sites.iter().filter(|site| site.kind == "shift");
        let messages: u64 = shifts
            .flat_map(|site| &site.traffic)
            .map(|own| own.messages)
            .sum();
        println!("{option:20} {messages}");
    }
}

pub fn reproducible() {
    println!("Conjugate gradients with --reproducible over without, the quickest of 9 runs\n");
    for ranks in [1, 2] {
        let programs = [&["--reproducible"][..], &[]].map(|way| SPARSE.build_over_mpi(ranks, way));
        let costs = best(9, &programs, ranks, SPARSE.answer());
        println!("{ranks} ranks: {:.2}", costs[0].seconds / costs[1].seconds);
    }
}

pub fn savings() {
    println!("Time without a pass over time with it, at 2 ranks, the quickest of 3 runs\n");
    for kernel in KERNELS {
        let (report, mut analyze) = (scratch("report.json"), Command::new(CCOPT));
        analyze
            .args(["analyze", "-n", "2", &kernel.source()])
            .args(kernel.sizes());
        complete(analyze.arg("--report").arg(&report));
        let remarks = std::fs::read_to_string(report).unwrap();
        let acts = |pass: &&str| remarks.contains(&format!("[{pass}]"));
        let passes: Vec<_> = OPTIMISATIONS
            .into_iter()
            .filter(acts)
            .chain(["all"])
            .collect();
        let without = |pass: &&str| kernel.build_over_mpi(2, &["--disable", pass]);
        let mut programs: Vec<_> = passes.iter().map(without).collect();
        programs.push(kernel.build_over_mpi(2, &[]));
        let mut costs = best(3, &programs, 2, kernel.answer());
        let with = costs.pop().expect("it was just pushed").seconds;
        for (pass, cost) in passes.iter().zip(costs) {
            println!("{:8} {pass:14} {:6.2}", kernel.name, cost.seconds / with);
        }
    }
}

pub fn growth() {
    println!("With ten times the elements, at 2 ranks, the quickest of 3 runs\n");
    println!("kernel   elements  time  twin's time  memory");
    for kernel in KERNELS {
        let dimensions = if kernel.name == "sor" { 3.0 } else { 2.0 };
        let steps = (kernel.steps / 4).min(20);
        let n = (kernel.n as f64 * 10f64.powf(1.0 / dimensions)).round() as u64;
        let [small, large] = [kernel.n, n].map(|n| {
            let sized = Kernel { n, steps, ..kernel };
            let programs = [sized.build_over_mpi(2, &[]), sized.build_twin()];
            // `flang -O0` would take many minutes, so the twin gives the answer.
            let twin = complete(Command::new("mpirun").args(["-n", "2"]).arg(&programs[1]));
            best(3, &programs, 2, twin.stdout.trim().parse().unwrap())
        });
        let [time, twin] = [0, 1].map(|at| large[at].seconds / small[at].seconds);
        println!(
            "{:8} {:8.1} {time:5.1} {twin:12.1} {:7.1}",
            kernel.name,
            (n as f64 / kernel.n as f64).powf(dimensions),
            large[0].megabytes / small[0].megabytes
        );
    }
}

pub fn past_32_bits() {
    let kernel = Kernel {
        name: "large",
        n: 4400,
        steps: 1,
    };
    let half = kernel.n * 500_000;
    // Each residue of the index stands for all the indices that have it.
    let sevens = (1..=101).map(|i| {
        let upper = (i + half) % 101;
        (u64::from(i % 101 + upper / 4 == 7) + u64::from(upper == 7)) * ((half - i) / 101 + 1)
    });
    let mut command = Command::new("mpirun");
    command.args(["-n", "2"]).arg(kernel.build_over_mpi(2, &[]));
    let ended = complete(&mut command).checked(sevens.sum::<u64>() as f64);
    println!(
        "{} elements, {half} bytes in one message: right in {:.0} s",
        2 * half,
        ended.seconds
    );
}
