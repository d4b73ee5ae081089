//! The kernels, and how each is built.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use ccopt_conformance::{Case, Checker};

use crate::measure::complete;

pub const CCOPT: &str = env!("CARGO_BIN_EXE_ccopt");
pub const FLANG: &str = "flang-22";
/// For a kernel and its twin alike.
pub const FAST: [&str; 2] = ["-O3", "-march=native"];
pub const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/kernels");

#[derive(Clone, Copy)]
pub struct Kernel {
    pub name: &'static str,
    /// The extent of each dimension.
    pub n: u64,
    pub steps: u64,
}

const fn kernel(name: &'static str, n: u64, steps: u64) -> Kernel {
    Kernel { name, n, steps }
}

pub const NINE: Kernel = kernel("nine", 1500, 60);
pub const SPARSE: Kernel = kernel("sparse", 400_000, 200);
pub const DIFFUSION: Kernel = kernel("diffusion", 256, 32);
/// Those of every table.
pub const KERNELS: [Kernel; 6] = [
    NINE,
    kernel("shallow", 1000, 25),
    kernel("mesh", 1000, 30),
    kernel("sor", 192, 15),
    kernel("lu", 2000, 300),
    kernel("adi", 2000, 25),
];

/// Those that are also timed against their twins.
pub const FURTHER_KERNELS: [Kernel; 7] = [
    DIFFUSION,
    kernel("wave", 200, 12),
    kernel("lattice", 1000, 24),
    kernel("product", 1200, 3),
    kernel("vcycle", 2048, 10),
    kernel("spectral", 2048, 4),
    kernel("particles", 4_000_000, 15),
];

pub fn scratch(name: &str) -> PathBuf {
    let directory = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("kernels");
    fs::create_dir_all(&directory).unwrap();
    directory.join(name)
}

pub fn checker() -> Checker {
    Checker::new(CCOPT, scratch("flang")).unwrap()
}

impl Kernel {
    /// The same kernel, at a size for the simulator.
    pub fn small(self) -> Kernel {
        let n = if self.name == "sor" { 64 } else { 256 };
        kernel(self.name, n, 20)
    }

    pub fn source(self) -> String {
        format!("{SOURCES}/hpf/{}.F90", self.name)
    }

    pub fn twin_sources(self) -> [String; 2] {
        ["twin", self.name].map(|name| format!("{SOURCES}/mpi/{name}.F90"))
    }

    pub fn sizes(self) -> [String; 2] {
        [format!("-DN={}", self.n), format!("-DSTEPS={}", self.steps)]
    }

    pub fn case(self) -> Case {
        let mut case = Case::read(self.source()).unwrap().remove(0).rounded();
        case.flags = self.sizes().into();
        case
    }

    /// What `flang -O0` prints.
    pub fn answer(self) -> f64 {
        let output = checker().reference(&self.case());
        let output = output.unwrap_or_else(|fault| panic!("{}: {fault}", self.name));
        output.trim().parse().expect("a kernel prints one number")
    }

    /// A compiler's command for these sizes, and the executable that it makes.
    pub fn command(self, compiler: &str, words: &[&str], label: &str) -> (Command, PathBuf) {
        let program = scratch(&format!("{}-{}-{label}", self.name, self.n));
        let mut command = Command::new(compiler);
        command.args(words).args(self.sizes());
        command.arg("-o").arg(&program).current_dir(scratch(""));
        (command, program)
    }

    pub fn build(self, options: &[&str]) -> PathBuf {
        let words = [&["build"], &FAST[..], options].concat();
        let (mut command, program) = self.command(CCOPT, &words, &options.concat());
        complete(command.arg(self.source()));
        program
    }

    pub fn build_over_mpi(self, ranks: u32, options: &[&str]) -> PathBuf {
        self.build(&[&["--backend=mpi", "-n", &ranks.to_string()], options].concat())
    }

    pub fn build_twin(self) -> PathBuf {
        let (mut command, program) = self.command(FLANG, &FAST, "twin");
        let blas = (self.name == "product").then_some("-lopenblas");
        complete(with_mpi(command.args(self.twin_sources())).args(blas));
        program
    }
}

/// Adds Open MPI's headers and libraries to a command of flang.
pub fn with_mpi(flang: &mut Command) -> &mut Command {
    let listed = complete(Command::new("mpif90").arg("--showme:incdirs")).stdout;
    let own = complete(Command::new("mpicc").arg("--showme:incdirs")).stdout;
    let directories: Vec<_> = (listed.split_whitespace().chain(own.split_whitespace())).collect();
    let read = |directory| fs::read_to_string(format!("{directory}/mpif.h")).ok();
    let header = directories
        .iter()
        .find_map(read)
        .expect("Open MPI's mpif.h");
    // flang rejects this part, which the twins do not need.
    let header = header.replace("include 'mpif-sizeof.h'", "");
    fs::write(scratch("mpif.h"), header).unwrap();
    flang
        .arg("-I")
        .arg(scratch(""))
        .args(directories.iter().map(|directory| format!("-I{directory}")))
        .args(["-lmpi_mpifh", "-lmpi"])
}
