//! Runs the commands that the manual and `--help` show, and the package that `make` builds.
//!
//! In a page, a block that is labelled with a file's name writes that file, a `diff` block edits
//! it, a `sh` block is run, and a `console` block must print its lines. Blocks that build ccopt
//! are left to `from_source.rs`.

mod users;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};
use tempfile::TempDir;
use users::{ROOT, blocks, public_directory, succeed, use_installed};

/// Open MPI stands in for Slurm.
const PRELUDE: &str = "
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_btl=self,vader
export OMPI_MCA_rmaps_base_oversubscribe=1
srun() { mpirun -n 2 \"$@\"; }
sbatch() { . ./\"$1\"; }
exec 2>&1
";

fn tools() -> &'static Path {
    Path::new(env!("CARGO_BIN_EXE_ccopt")).parent().unwrap()
}

struct Reader(TempDir);

impl Reader {
    fn new() -> Self {
        let reader = Self(TempDir::new().unwrap());
        succeed(
            Command::new("cp")
                .arg("-R")
                .arg(format!("{ROOT}/examples"))
                .arg(reader.0.path()),
        );
        reader
    }

    fn run(&self, script: &str) -> String {
        let path = format!(
            "{}:{ROOT}/target/jax/bin:{}",
            tools().display(),
            env::var("PATH").unwrap()
        );
        let mut shell = Command::new("bash");
        shell.args(["-ec", &format!("{PRELUDE}{script}")]);
        succeed(shell.env("PATH", path).current_dir(&self.0))
    }

    /// Gives the number of blocks that were run.
    fn follow(&self, page: &str) -> usize {
        let (mut file, mut count) = (PathBuf::new(), 0);
        for (label, body) in blocks(page) {
            match label.split_once(' ').unwrap_or((&label, "")) {
                ("sh", "") if body.starts_with("make demo") => continue,
                ("sh", "") => _ = self.run(&body),
                ("console", "") => self.expect(&body),
                ("diff", "") => edit(&file, &body),
                (_, "") => continue,
                (_, name) => {
                    file = self.0.path().join(name);
                    fs::write(&file, body).unwrap();
                }
            }
            count += 1;
        }
        count
    }

    fn expect(&self, dialogue: &str) {
        for turn in format!("\n{dialogue}").split("\n$ ").skip(1) {
            let (command, shown) = turn.split_once('\n').unwrap_or((turn, ""));
            let printed = self.run(command);
            let mut lines = printed.lines();
            for line in shown.lines() {
                assert!(
                    lines.any(|other| other == line),
                    "{command} lacks\n{line}\nin\n{printed}"
                );
            }
        }
    }
}

fn edit(file: &Path, diff: &str) {
    let side = |other: char| -> String {
        let lines = diff
            .split_inclusive('\n')
            .filter(|line| !line.starts_with(other));
        lines.map(|line| &line[1..]).collect()
    };
    let text = fs::read_to_string(file).unwrap();
    assert_eq!(text.matches(&side('+')).count(), 1, "{diff}");
    fs::write(file, text.replace(&side('+'), &side('-'))).unwrap();
}

#[test]
fn the_pages_say_what_happens() {
    for page in [
        "README.md",
        "docs/tutorial.md",
        "docs/cluster.md",
        "docs/porting.md",
        "docs/formats.md",
        "docs/designing.md",
        "docs/mpi.md",
        "docs/mpi-analysis.md",
    ] {
        assert!(Reader::new().follow(page) >= 2, "{page}");
    }
}

#[test]
fn the_examples_of_help_run() {
    let reader = Reader::new();
    reader.run("cp examples/heat.f90 . && printf '0,9\\n9,63\\n63,0\\n' > pattern.csv");
    reader.run("python3 examples/training/step.py > step.hlo");
    reader.run("cp examples/mpi/halo.c . && ccopt-cc halo.c -o halo");
    let commands = "run build analyze compare design import schedule simulate check preprocess tracer completions";
    let commands = commands
        .split(' ')
        .map(|command| format!("ccopt {command}"));
    for command in commands.chain(["ccopt".into(), "ccopt-fc".into(), "ccopt-cc".into()]) {
        let help = reader.run(&format!("{command} --help"));
        reader.run(
            help.split_once("\nExample")
                .unwrap()
                .1
                .split_once('\n')
                .unwrap()
                .1,
        );
    }
    let offer = "COMP_WORDS=(ccopt compa) COMP_CWORD=1; _ccopt ccopt compa ccopt; echo $COMPREPLY";
    assert_eq!(reader.run(&format!(". ./ccopt.bash; {offer}")), "compare\n");
}

#[test]
fn the_package_installs_anywhere() {
    let prefix = public_directory();
    let mut make = Command::new("make");
    make.args(["-C", ROOT, "install", "--assume-old=build"]);
    make.arg(format!("BUILT={}", tools().display()));
    succeed(make.arg(format!("PREFIX={}", prefix.path().display())));
    use_installed(&prefix.path().join("bin"));
}
