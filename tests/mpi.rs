//! The `mpi` back end, over Open MPI and MPICH on this machine.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use ccopt_conformance::{Case, Checker, LOCAL_MPI};
use tempfile::TempDir;

const CCOPT: &str = env!("CARGO_BIN_EXE_ccopt");
const OPTIMISED: &str = include_str!("programs/optimised.f90");

fn checker() -> Checker {
    Checker::new(CCOPT, concat!(env!("CARGO_TARGET_TMPDIR"), "/flang")).unwrap()
}

fn serial(source: &str) -> String {
    let case = Case::new("main.f90", source).unwrap();
    checker().reference(&case).unwrap()
}

struct Built {
    program: PathBuf,
    _directory: TempDir,
}

fn build(source: &str, options: &[&str]) -> Built {
    let directory = TempDir::new().unwrap();
    fs::write(directory.path().join("main.f90"), source).unwrap();
    let mut ccopt = Command::new(CCOPT);
    ccopt.args(["build", "-q", "--backend=mpi", "main.f90", "-o", "main"]);
    let status = ccopt.args(options).current_dir(&directory).status();
    assert!(status.unwrap().success());
    Built {
        program: directory.path().join("main"),
        _directory: directory,
    }
}

impl Built {
    /// `launcher` is `mpirun` with its options.
    fn run(&self, launcher: &str, ranks: u32, arguments: &[&str]) -> Output {
        let mut command = Command::new("timeout");
        command.arg("120").args(launcher.split(' '));
        command.args(["-n", &ranks.to_string()]).arg(&self.program);
        command.args(arguments).envs(LOCAL_MPI).output().unwrap()
    }
}

const OPEN_MPI: &str = "mpirun.openmpi --oversubscribe";
const WITH_OPEN_MPI: &str = "--mpicc=mpicc.openmpi";

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn printed(output: Output) -> String {
    assert!(output.status.success(), "{}", text(&output.stderr));
    text(&output.stdout)
}

#[test]
fn one_executable_takes_any_rank_count_and_runs_over_tcp() {
    let (built, expected) = (build(OPTIMISED, &[WITH_OPEN_MPI]), serial(OPTIMISED));
    for ranks in [1, 2, 6, 13] {
        assert_eq!(
            printed(built.run(OPEN_MPI, ranks, &[])),
            expected,
            "{ranks}"
        );
    }
    let tcp = format!("{OPEN_MPI} --mca pml ob1 --mca btl self,tcp --mca btl_tcp_if_include lo");
    assert_eq!(printed(built.run(&tcp, 4, &[])), expected);
}

#[test]
fn mpich_runs_a_program_too() {
    let built = build(OPTIMISED, &["-n2", "-O0", "--mpicc=mpicc.mpich"]);
    let launcher = "mpirun.mpich -launcher fork -iface lo -env UCX_TLS self,sm";
    assert_eq!(printed(built.run(launcher, 2, &[])), serial(OPTIMISED));
}

const SUMS: &str = "
real :: a(1000)
!HPF$ DISTRIBUTE a(CYCLIC(3))
forall (i = 1:1000) a(i) = sin(real(i)) * 1.01**i
print '(2z9)', sum(a), dot_product(a, cshift(a, 1))
end
";

#[test]
fn both_back_ends_print_the_same_bits_and_send_the_same_halos() {
    let case = Case::new("main.f90", SUMS).unwrap();
    let [sim, mpi] = ["--backend=sim", "--backend=mpi"].map(|backend| {
        checker()
            .run(&case, &[backend, WITH_OPEN_MPI, "-n7"])
            .unwrap()
    });
    assert_eq!(sim.0, mpi.0);
    let [sim, mpi] = [sim.1, mpi.1].map(|report| {
        let shift = report.sites.into_iter().find(|site| site.kind == "shift");
        shift.unwrap().traffic
    });
    assert!(!sim.is_empty() && sim == mpi);
}

#[test]
fn a_profile_has_each_line_and_the_wrong_count_is_named_once() {
    let built = build(SUMS, &[WITH_OPEN_MPI, "-n3", "--profile"]);
    let profile = text(&built.run(OPEN_MPI, 3, &[]).stderr);
    assert!(
        profile.contains("seconds") && profile.contains("main.f90:5"),
        "{profile}"
    );

    let output = built.run(OPEN_MPI, 2, &[]);
    let errors = text(&output.stderr);
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(
        errors.matches("built for 3 ranks, but runs on 2").count(),
        1,
        "{errors}"
    );
}

const ENDINGS: &str = "
integer :: a(8), zero
character(8) :: how
!HPF$ DISTRIBUTE a(BLOCK)
call get_command_argument(1, how)
zero = command_argument_count() - 1
forall (i = 1:8) a(i) = i
print '(i0)', sum(a)
if (how == 'stop') stop 3
if (how == 'error') error stop 5
if (how == 'crash') a(8) = a(8) / zero
if (how == 'bounds') print *, a(9 + zero)
print '(i0)', sum(a)
end
";

#[test]
fn a_stop_or_a_crash_ends_the_job_with_its_status() {
    const SIGFPE: i32 = 8;
    let built = build(ENDINGS, &[WITH_OPEN_MPI]);
    for (how, status) in [
        ("stop", 3),
        ("error", 5),
        ("bounds", 1),
        ("crash", 128 + SIGFPE),
    ] {
        let output = built.run(OPEN_MPI, 4, &[how]);
        assert_eq!(
            output.status.code(),
            Some(status),
            "{how}: {}",
            text(&output.stderr)
        );
        if matches!(how, "stop" | "error") {
            assert_eq!(text(&output.stdout), "36\n");
            assert_eq!(text(&output.stderr).matches("Fortran").count(), 1);
        }
    }
}
