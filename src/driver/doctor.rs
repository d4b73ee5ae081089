//! `ccopt doctor`: tries what ccopt needs of this machine, and says how to get what is missing.

use super::llvm::{self, PREFIX_VARIABLE};
use super::mpi::Mpi;
use super::mpi_program::Smpi;
use super::output;
use super::session::Session;
use anyhow::{Context, Result, ensure};
use clap::Args;
use std::env;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};

/// Prints 5050, from parts on several ranks.
const PROBE: &str = "\
program probe
  integer :: a(100), i
!hpf$ distribute a(block)
  forall (i = 1:100) a(i) = i
  print '(i0)', sum(a)
end
";

/// Prints the same, as the sum of what 100 ranks give.
const MPI_PROBE: &str = "\
program probe
  use mpi
  call mpi_init(ierr)
  call mpi_comm_rank(mpi_comm_world, me, ierr)
  call mpi_reduce(me + 1, isum, 1, mpi_integer, mpi_sum, 0, mpi_comm_world, ierr)
  if (me == 0) print '(i0)', isum
  call mpi_finalize(ierr)
end
";

#[derive(Args)]
pub(super) struct Doctor {
    /// The C compiler of the MPI to try
    #[arg(long, value_name = "PROGRAM", default_value = Mpi::COMPILER)]
    mpicc: String,
}

struct Finding {
    what: &'static str,
    /// What cannot be done without it, unless that is everything.
    only_for: Option<&'static str>,
    result: Result<String>,
    cure: String,
}

/// The standard output of a command that succeeds.
fn ask(session: &Session, command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let output = session
        .run(command)
        .with_context(|| format!("cannot run {name}"))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    let cause = errors
        .lines()
        .find(|line| line.contains(char::is_alphabetic));
    let cause = cause.map_or_else(
        || output.status.to_string(),
        |line| line.trim_start_matches("error: ").into(),
    );
    ensure!(output.status.success(), "{cause}");
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

fn version(session: &Session, tool: &Path) -> Result<String> {
    let answer = ask(session, Command::new(tool).arg("--version"))?;
    let (tool, version) = (tool.display(), answer.lines().next().unwrap_or_default());
    ensure!(
        version.contains(" 22."),
        "{tool} is not version 22, but {version:?}"
    );
    Ok(format!("{tool}: {version}"))
}

fn probe(session: &Session, (source, ranks): (&str, u32), flags: &[&str]) -> Result<String> {
    let mut command = Command::new(env::current_exe()?);
    command
        .arg("run")
        .arg(session.file("probe.f90", source.as_bytes())?);
    let answer = ask(
        session,
        command.args(["-n", &ranks.to_string(), "-q"]).args(flags),
    )?;
    ensure!(
        answer.trim() == "5050",
        "a test program printed {answer:?}, not 5050"
    );
    Ok(format!("a test program ran on {ranks} ranks"))
}

impl Doctor {
    pub(super) fn execute(self) -> Result<ExitCode> {
        let session =
            &Session::start().context("set TMPDIR to a directory that you can write in")?;
        let get = |debian: &str, conda: &str| {
            format!("apt install {debian}; without root, micromamba install -c conda-forge {conda}")
        };
        let mpicc = format!("--mpicc={}", self.mpicc);
        let findings = [
            Finding {
                what: "flang",
                only_for: None,
                result: version(session, &llvm::flang()),
                cure: format!(
                    "{}; {PREFIX_VARIABLE} names the prefix of one elsewhere",
                    get("flang-22", "flang=22")
                ),
            },
            Finding {
                what: "simulator",
                only_for: None,
                result: probe(session, (PROBE, 2), &[]),
                cure: format!(
                    "programs need flang's runtime, a linker, and a TMPDIR in which they may run: {}",
                    get("libflang-22-dev gcc", "flang_linux-64=22")
                ),
            },
            Finding {
                what: "clang",
                only_for: Some("C, C++, MPI programs and -march"),
                result: version(session, &llvm::tool("clang")),
                cure: get("clang-22", "clang=22"),
            },
            Finding {
                what: "lld",
                only_for: Some("faster links"),
                result: version(session, &llvm::tool("ld.lld")),
                cure: get("lld-22", "lld=22"),
            },
            Finding {
                what: "MPI",
                only_for: Some("--backend mpi, and MPI programs"),
                result: probe(session, (PROBE, 2), &["--backend=mpi", &mpicc]),
                cure: format!(
                    "load your cluster's MPI, or {}",
                    get("libopenmpi-dev", "openmpi")
                ),
            },
            Finding {
                what: "SimGrid",
                only_for: Some("MPI programs on virtual ranks"),
                result: Smpi::find()
                    .and_then(|_| probe(session, (MPI_PROBE, 100), &["--backend=sim", &mpicc])),
                cure: "apt install libsimgrid-dev, or put the smpirun of another SimGrid on PATH"
                    .into(),
            },
        ];
        let version = env!("CARGO_PKG_VERSION");
        let mut text = format!(
            "ccopt {version}, with the LLVM in {}\n",
            llvm::prefix().display()
        );
        for Finding {
            what,
            only_for,
            result,
            cure,
        } in &findings
        {
            let need = only_for.map(|purpose| format!(" (only for {purpose})"));
            text += &match result {
                Ok(found) => format!("ok       {what:<10} {found}\n"),
                Err(cause) => format!(
                    "missing  {what:<10} {cause:#}{}\n{:20}{cure}\n",
                    need.unwrap_or_default(),
                    ""
                ),
            };
        }
        output::print(text)?;
        let is_fatal = |finding: &Finding| finding.only_for.is_none() && finding.result.is_err();
        Ok(u8::from(findings.iter().any(is_fatal)).into())
    }
}
