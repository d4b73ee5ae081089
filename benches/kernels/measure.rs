//! Runs programs in turns, checks what they print, and keeps the best of each.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use ccopt_conformance::LOCAL_MPI;

use crate::kernel::scratch;

/// The relative error allowed in an answer, whose sum each program takes in its own order.
const ROUNDING: f64 = 1e-9;

pub struct Ended {
    pub stdout: String,
    stderr: String,
    pub seconds: f64,
}

/// Runs a command that must succeed.
pub fn complete(command: &mut Command) -> Ended {
    let start = Instant::now();
    let output = command.envs(LOCAL_MPI).output();
    let output = output.unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(output.status.success(), "{command:?}: {stderr}");
    Ended {
        stdout,
        stderr,
        seconds: start.elapsed().as_secs_f64(),
    }
}

impl Ended {
    pub fn is_right(&self, answer: f64) -> bool {
        let printed = self.stdout.trim().parse();
        printed.is_ok_and(|printed: f64| (printed - answer).abs() <= ROUNDING * answer.abs())
    }

    pub fn checked(self, answer: f64) -> Self {
        assert!(self.is_right(answer), "{} is not {answer}", self.stdout);
        self
    }

    /// The time of a kernel's steps and of its final sum, by its own clock.
    pub fn kernel_seconds(&self) -> f64 {
        let time = self
            .stderr
            .lines()
            .find_map(|line| line.trim().parse().ok());
        time.unwrap_or_else(|| panic!("no time is in {}", self.stderr))
    }
}

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    /// The peak of the largest process.
    pub megabytes: f64,
}

pub fn over_mpi(program: &Path, ranks: u32, answer: f64) -> Cost {
    let (peak, mut command) = (scratch("peak"), Command::new("time"));
    command.args(["-f", "%M", "-o"]).arg(&peak);
    command
        .args(["mpirun", "-n", &ranks.to_string()])
        .arg(program);
    let ended = complete(&mut command).checked(answer);
    let kibibytes: f64 = std::fs::read_to_string(peak)
        .unwrap()
        .trim()
        .parse()
        .unwrap();
    Cost {
        seconds: ended.kernel_seconds(),
        megabytes: kibibytes * 1024e-6,
    }
}

/// The quickest run of each of some things, which take turns so that they meet the same noise.
pub fn quickest<T, R>(
    rounds: usize,
    things: &[T],
    run: impl Fn(&T) -> R,
    seconds: fn(&R) -> f64,
) -> Vec<R> {
    let mut best: Vec<_> = things.iter().map(&run).collect();
    for _ in 1..rounds {
        for (best, next) in best.iter_mut().zip(things.iter().map(&run)) {
            if seconds(&next) < seconds(best) {
                *best = next;
            }
        }
    }
    best
}
