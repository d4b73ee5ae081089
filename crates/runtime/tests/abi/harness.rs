//! Builds the test programs against the static library, and runs them.

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use ccopt_network::collective::Algorithm;
use ccopt_network::{Network, Pattern, Rank};
use ccopt_runtime::{Phase, Program, RUN_REPORT_VARIABLE, Run, Site};
use tempfile::TempDir;

/// Cargo builds it beside the test.
fn library() -> PathBuf {
    let test = std::env::current_exe().unwrap();
    let files = fs::read_dir(test.parent().unwrap()).unwrap();
    let archives = files.map(|file| file.unwrap().path()).filter(|path| {
        let name = path.file_name().unwrap().to_string_lossy();
        name.starts_with("libccopt_runtime") && name.ends_with(".a")
    });
    let newest = archives.max_by_key(|path| path.metadata().unwrap().modified().unwrap());
    newest.unwrap()
}

fn pattern(pairs: impl IntoIterator<Item = (u32, u32)>) -> Pattern {
    let connection = |(src, dst)| (Rank(src), Rank(dst), 8);
    pairs.into_iter().map(connection).collect()
}

pub fn all_pairs(ranks: u32) -> Pattern {
    pattern((0..ranks * ranks).map(|pair| (pair / ranks, pair % ranks)))
}

/// Sites 0 and 1 are on lines 10 and 11 of `a.f90`, and the phases from line 20.
pub fn describe<const N: usize>(ranks: u32, phases: [Pattern; N]) -> Program {
    let location = |line: u32| format!("a.f90:{line}");
    let phase = |(connections, line)| Phase {
        location: location(line),
        connections,
        schedule: None,
    };
    let sites = [10, 11].map(location).map(|location| Site { location });
    Program {
        ranks,
        network: Network::default_for(ranks),
        sites: sites.into(),
        phases: phases.into_iter().zip(20..).map(phase).collect(),
        profile: false,
    }
}

/// The program of `stencil.c`.
pub fn stencil(ranks: u32, connections: Pattern) -> Program {
    let tree = Algorithm::Tree.all_reduce(ranks).concat();
    let tree = pattern(tree.into_iter().map(|(src, dst)| (src.0, dst.0)));
    describe(ranks, [connections, tree])
}

pub struct Executable(TempDir);

impl Executable {
    pub fn build(source: &str) -> Self {
        let (root, built) = (Path::new(env!("CARGO_MANIFEST_DIR")), TempDir::new());
        let built = Self(built.unwrap());
        let fortran = source.ends_with(".f90");
        let mut compiler = Command::new(if fortran { "flang-22" } else { "cc" });
        if !fortran {
            // The calls for Fortran's I/O need flang's runtime, and may share an object with others.
            compiler.args(["-O1", "-fwrapv", "-ffp-contract=off", "-Wl,--gc-sections"]);
        }
        compiler.arg("-I").arg(root.join("include"));
        compiler.arg(root.join(source));
        compiler.arg(library()).args(["-lm", "-Wl,-s", "-o"]);
        assert!(compiler.arg(built.file("run")).status().unwrap().success());
        built
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The run is a process group of its own.
    pub fn command(&self, program: &Program, arguments: &[&str]) -> Command {
        let description = self.file("program.json");
        fs::write(&description, serde_json::to_vec(program).unwrap()).unwrap();
        let mut command = Command::new(self.file("run"));
        command.arg(description).args(arguments).process_group(0);
        // A shell ignores SIGINT in its background jobs, and the run would inherit that.
        // SAFETY: `signal` may be called between fork and exec.
        unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                Ok(())
            })
        };
        command.env(RUN_REPORT_VARIABLE, self.file("run.json"));
        command.stdin(Stdio::null());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// The one line that a successful run prints, and its report.
    pub fn run(&self, program: &Program, arguments: &[&str]) -> (String, Run) {
        let output = self.command(program, arguments).output().unwrap();
        let (errors, ranks) = (String::from_utf8_lossy(&output.stderr), program.ranks);
        assert!(
            output.status.success() && errors.is_empty(),
            "{ranks} ranks, {}: {errors}",
            output.status
        );
        let report = fs::read(self.file("run.json")).unwrap();
        let line = String::from_utf8(output.stdout).unwrap().trim().into();
        (line, serde_json::from_slice(&report).unwrap())
    }
}
