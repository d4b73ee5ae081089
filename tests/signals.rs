//! A signal ends `ccopt run` with that signal, and leaves no process and no file.

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Stdio};

const WAITS_FOR_INPUT: &str = "
real :: a(8)
!HPF$ DISTRIBUTE a(BLOCK)
a = 1
print *, sum(a)
flush (6)
read *, a
end
";

fn interrupt(signal: Signal, send: fn(Pid, Signal) -> rustix::io::Result<()>) {
    let (directory, scratch) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let file = |name| directory.path().join(name);
    fs::write(file("waits.f90"), WAITS_FOR_INPUT).unwrap();
    fs::write(file("report.json"), "earlier").unwrap();
    let mut ccopt = Command::new(env!("CARGO_BIN_EXE_ccopt"))
        .args(["run", "waits.f90", "--report", "report.json"])
        .current_dir(&directory)
        .env("TMPDIR", scratch.path())
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (_input, mut output) = (
        ccopt.stdin.take(),
        BufReader::new(ccopt.stdout.take().unwrap()),
    );
    let mut printed = String::new();
    output.read_line(&mut printed).unwrap();
    assert_eq!(printed.trim(), "8.");

    let pid = Pid::from_child(&ccopt);
    send(pid, signal).unwrap();
    let status = ccopt.wait().unwrap();
    let as_a_shell_sees_it = status.code().or(status.signal().map(|signal| 128 + signal));
    assert_eq!(as_a_shell_sees_it, Some(128 + signal.as_raw()));
    output.read_to_string(&mut printed).unwrap();
    assert!(rustix::process::test_kill_process_group(pid).is_err());
    assert_eq!(fs::read_dir(&scratch).unwrap().count(), 0);
    assert_eq!(fs::read(file("report.json")).unwrap(), b"earlier");
}

#[test]
fn ctrl_c_reaches_the_whole_group() {
    interrupt(Signal::INT, kill_process_group);
}

#[test]
fn termination_reaches_ccopt_alone() {
    interrupt(Signal::TERM, kill_process);
}
