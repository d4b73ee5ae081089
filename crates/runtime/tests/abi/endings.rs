//! However a run ends, it has the right status and at most one message, and leaves no process.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus};

use ccopt_network::Pattern;
use ccopt_runtime::{Program, RUN_REPORT_VARIABLE};
use libc::{SIGABRT, SIGINT, SIGKILL, SIGPIPE, SIGSEGV, SIGTERM};

use crate::harness::{Executable, all_pairs, describe};

fn program() -> Program {
    describe(4, [all_pairs(4), Pattern::default()])
}

fn code(code: i32) -> ExitStatus {
    ExitStatus::from_raw(code << 8)
}

fn signal(signal: i32) -> ExitStatus {
    ExitStatus::from_raw(signal)
}

/// Signals a run's first process, or its whole group if `id` is negative.
fn send(id: i32, signal: i32) -> bool {
    // SAFETY: it has no precondition.
    unsafe { libc::kill(id, signal) == 0 }
}

/// The status, output and errors of a run, once none of its processes is left.
fn end(child: Child) -> (ExitStatus, String, String) {
    let group = -(child.id() as i32);
    let output = child.wait_with_output().unwrap();
    assert!(!send(group, 0), "a process of the run is left");
    let [out, errors] = [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
    (output.status, out, errors)
}

fn spawn(executable: &Executable, how: &str, who: &str) -> Child {
    executable.command(&program(), &[how, who]).spawn().unwrap()
}

#[test]
fn ranks_that_stop_die_or_fault() {
    let executable = Executable::build("tests/abi/programs/endings.c");
    let check = |how, who, status, printed: &str, message: &str| {
        let (found, out, errors) = end(spawn(&executable, how, who));
        assert_eq!((found, &*out), (status, printed), "{how} {who}: {errors}");
        let lines = usize::from(!message.is_empty());
        assert!(
            errors.lines().count() == lines && message.split('…').all(|m| errors.contains(m)),
            "{how} {who}: {errors}"
        );
    };
    let before = "early\nbefore\n";
    check("normally", "0", code(0), "early\nbefore\nafter\n", "");
    std::fs::remove_file(executable.file("run.json")).unwrap();
    check("stop", "-1", code(3), before, "STOP 3");
    std::fs::remove_file(executable.file("run.json")).unwrap();
    check("exit", "-1", code(5), before, "");
    check("exit", "0", code(5), before, "");
    check("exit", "2", code(5), before, "rank 2 exited early");
    check("quit", "-1", code(0), before, "");
    check("quit", "2", code(1), before, "rank 2 exited early");
    for who in ["-1", "0", "3"] {
        check("crash", who, signal(SIGABRT), before, "fatal error");
    }
    let killed = "was killed by signal";
    check("segfault", "0", signal(SIGSEGV), "", killed);
    check("segfault", "3", signal(SIGSEGV), before, killed);
    check("killed", "1", signal(SIGKILL), before, killed);
    check("busy", "1", signal(SIGSEGV), "", killed);

    for (how, who, message) in [
        (
            "unconnected",
            "-1",
            "a.f90:11: error: rank …the phase at a.f90:21 has no such connection",
        ),
        (
            "flushed",
            "2",
            "a.f90:11: error: rank 2 sends …no phase is set up",
        ),
        (
            "bounds",
            "-1",
            "a.f90:7: error: the element (9) is outside the bounds (1:8)",
        ),
        ("bounds", "3", "a.f90:7: error: the element (9)"),
        ("block", "-1", "a.f90:2: error: BLOCK(2) on 4 processors"),
        ("processors", "-1", "a.f90:2: error: …5 processors…4 ranks"),
        ("align", "-1", "a.f90:3: error: the alignment has stride 0"),
        ("memory", "-1", "a.f90:4: error: out of memory"),
        ("overflow", "-1", "a.f90:4: error: …more than 2^63 bytes"),
        (
            "mismatch",
            "-1",
            "a.f90:11: error: …another mapping or element size",
        ),
        (
            "diverge",
            "2",
            "rank 0 is at a.f90:11 while rank 2 is at a.f90:10",
        ),
        ("deadlock", "3", "a.f90:11: error: "),
    ] {
        check(how, who, code(1), before, message);
    }
    assert!(!executable.file("run.json").exists());

    let mut command = executable.command(&program(), &["normally", "0"]);
    command.env(RUN_REPORT_VARIABLE, executable.file("missing/run.json"));
    let (status, _, errors) = end(command.spawn().unwrap());
    assert!(status == code(1) && errors.contains("cannot write the report"));
}

#[test]
fn interruptions() {
    let executable = Executable::build("tests/abi/programs/endings.c");
    let running = || {
        let mut child = spawn(&executable, "forever", "-1");
        let mut out = BufReader::new(child.stdout.take().unwrap());
        out.read_line(&mut String::new()).unwrap();
        (child, out)
    };
    // Ctrl-C reaches the whole group.
    for (sign, sent) in [(-1, SIGINT), (1, SIGTERM), (-1, SIGTERM)] {
        let (child, _out) = running();
        assert!(send(sign * child.id() as i32, sent));
        let (status, _, errors) = end(child);
        assert_eq!((status, errors.lines().count()), (signal(sent), 1));
    }

    let (child, out) = running();
    drop(out);
    assert_eq!(end(child), (signal(SIGPIPE), String::new(), String::new()));

    // The output closes only when rank 0 has followed its parent.
    let (mut child, mut out) = running();
    child.kill().unwrap();
    assert_eq!(child.wait().unwrap(), signal(SIGKILL));
    std::io::copy(&mut out, &mut std::io::sink()).unwrap();
}

#[test]
fn fortran_output_is_written_once() {
    let executable = Executable::build("tests/abi/programs/fortran.f90");
    for (how, who, status, message) in [
        ("error", "-1", code(4), "ERROR STOP"),
        (
            "crash",
            "-1",
            signal(SIGABRT),
            "fatal Fortran runtime error",
        ),
        ("crash", "0", signal(SIGABRT), "fatal Fortran runtime error"),
        ("crash", "2", signal(SIGABRT), "fatal Fortran runtime error"),
        ("fault", "-1", code(1), "has no axis 1"),
        ("fault", "2", code(1), "has no axis 1"),
    ] {
        let (found, out, errors) = end(spawn(&executable, how, who));
        assert_eq!(found, status, "{how} {who}: {errors}");
        assert_eq!(out.matches("before\n").count(), 1, "{how} {who}: {out}");
        assert_eq!(errors.matches(message).count(), 1, "{how} {who}: {errors}");
    }
}
