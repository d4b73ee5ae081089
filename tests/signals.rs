//! A signal ends `ccopt run` with that signal, and leaves no process and no file.

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use tempfile::TempDir;

const WAITS_FOR_INPUT: &str = "
real :: a(8)
!HPF$ DISTRIBUTE a(BLOCK)
a = 1
print *, sum(a)
flush (6)
read *, a(1)
print *, sum(a)
end
";

/// A run whose ranks have all started.
struct Run {
    ccopt: Child,
    directory: TempDir,
    scratch: TempDir,
}

fn children(parent: Pid) -> Vec<Pid> {
    let listed = fs::read_dir("/proc").unwrap();
    let numbers = listed.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    let is_child = |&pid: &Pid| field(pid, "PPid:") == Some(parent.to_string());
    numbers.filter_map(Pid::from_raw).filter(is_child).collect()
}

fn field(process: Pid, name: &str) -> Option<String> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let value = status.lines().find_map(|line| line.strip_prefix(name))?;
    Some(value.trim().to_owned())
}

impl Run {
    /// `launcher` is a command, such as `nohup`, that runs its arguments.
    fn start(launcher: &[&str]) -> Self {
        let (directory, scratch) = (TempDir::new().unwrap(), TempDir::new().unwrap());
        fs::write(directory.path().join("waits.f90"), WAITS_FOR_INPUT).unwrap();
        fs::write(directory.path().join("report.json"), "earlier").unwrap();
        let ccopt = Command::new("env")
            .arg("--default-signal")
            .args(launcher)
            .arg(env!("CARGO_BIN_EXE_ccopt"))
            .args(["run", "waits.f90", "--report", "report.json"])
            .current_dir(&directory)
            .env("TMPDIR", scratch.path())
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut run = Self {
            ccopt,
            directory,
            scratch,
        };
        assert_eq!(run.line(), "8.");
        run
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        let mut output = BufReader::new(self.ccopt.stdout.as_mut().unwrap());
        output.read_line(&mut line).unwrap();
        line.trim().to_owned()
    }

    fn pid(&self) -> Pid {
        Pid::from_child(&self.ccopt)
    }

    fn ranks(&self) -> Vec<Pid> {
        let ranks = children(children(self.pid())[0]);
        assert_eq!(ranks.len(), 4);
        ranks
    }

    /// Calls `send`, checks how the run ends, and gives its standard error.
    fn end(mut self, signal: Signal, send: impl Fn(&Self) -> rustix::io::Result<()>) -> String {
        let (ranks, _input) = (self.ranks(), self.ccopt.stdin.take());
        send(&self).unwrap();
        let status = self.ccopt.wait().unwrap();
        let as_a_shell_sees_it = status.code().or(status.signal().map(|signal| 128 + signal));
        assert_eq!(as_a_shell_sees_it, Some(128 + signal.as_raw()));
        // The supervisor holds the pipe until it has ended the ranks.
        let said = io::read_to_string(self.ccopt.stderr.take().unwrap()).unwrap();
        assert!(ranks.iter().all(|&rank| field(rank, "State:").is_none()));
        let report = fs::read(self.directory.path().join("report.json")).unwrap();
        assert_eq!(report, b"earlier");
        if signal != Signal::KILL {
            assert_eq!(fs::read_dir(&self.scratch).unwrap().count(), 0);
        }
        said
    }
}

#[test]
fn ctrl_c_reaches_the_whole_group() {
    let signal = Signal::INT;
    Run::start(&[]).end(signal, |run| kill_process_group(run.pid(), signal));
}

#[test]
fn a_signal_reaches_ccopt_alone() {
    for signal in [Signal::TERM, Signal::HUP, Signal::KILL] {
        Run::start(&[]).end(signal, |run| kill_process(run.pid(), signal));
    }
}

#[test]
fn a_rank_is_killed() {
    let signal = Signal::KILL;
    let said = Run::start(&[]).end(signal, |run| kill_process(run.ranks()[2], signal));
    assert!(said.contains("was killed by signal 9"), "{said}");
    assert_eq!(said.matches("error").count(), 1, "{said}");
}

#[test]
fn nohup_outlives_a_hangup() {
    let mut run = Run::start(&["nohup"]);
    kill_process_group(run.pid(), Signal::HUP).unwrap();
    writeln!(run.ccopt.stdin.as_mut().unwrap(), "2").unwrap();
    assert_eq!(run.line(), "9.");
    assert!(run.ccopt.wait().unwrap().success());
}
