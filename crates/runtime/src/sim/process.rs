//! Processes and signals, behind safe functions.

use std::ffi::{CStr, c_int};
use std::fs::File;
use std::io;
use std::mem::zeroed;
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::ptr::{null, null_mut};
use std::sync::OnceLock;
use std::time::Duration;

use libc::pid_t;

use super::shared::{Failure, MESSAGE_BYTES};

/// The signals that the supervisor takes in turn: a child's end, and requests to stop.
pub struct Signals {
    awaited: libc::sigset_t,
    blocked_before: libc::sigset_t,
}

impl Signals {
    pub fn block() -> Self {
        // SAFETY: the sets and the action are plain data, which these calls fill.
        unsafe {
            let mut signals: Self = zeroed();
            libc::signal(libc::SIGCHLD, libc::SIG_DFL);
            for signal in [
                libc::SIGCHLD,
                libc::SIGHUP,
                libc::SIGINT,
                libc::SIGQUIT,
                libc::SIGTERM,
            ] {
                let mut action: libc::sigaction = zeroed();
                libc::sigaction(signal, null(), &mut action);
                // What `nohup` ignores stays ignored.
                if action.sa_sigaction != libc::SIG_IGN {
                    libc::sigaddset(&mut signals.awaited, signal);
                }
            }
            let before = &mut signals.blocked_before;
            libc::sigprocmask(libc::SIG_BLOCK, &signals.awaited, before);
            signals
        }
    }

    /// Waits for a signal, and gives it if it is a request to stop.
    pub fn wait(&self, limit: Duration) -> Option<c_int> {
        let limit = libc::timespec {
            tv_sec: limit.as_secs() as _,
            tv_nsec: limit.subsec_nanos().into(),
        };
        // SAFETY: the set and the limit are live.
        let signal = unsafe { libc::sigtimedwait(&self.awaited, null_mut(), &limit) };
        (signal > 0 && signal != libc::SIGCHLD).then_some(signal)
    }

    /// Gives the parent the child's id, and the child `None`. The child dies with its parent.
    pub fn fork(&self) -> io::Result<Option<pid_t>> {
        // SAFETY: the process has one thread, so the child may go on as it likes.
        unsafe {
            let parent = libc::getpid();
            match libc::fork() {
                -1 => Err(io::Error::last_os_error()),
                0 => {
                    libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                    if libc::getppid() != parent {
                        exit_at_once(1);
                    }
                    libc::sigprocmask(libc::SIG_SETMASK, &self.blocked_before, null_mut());
                    Ok(None)
                }
                child => Ok(Some(child)),
            }
        }
    }
}

/// A child that has ended, if there is one.
pub fn reap() -> Option<(pid_t, ExitStatus)> {
    let mut status = 0;
    // SAFETY: the status is live.
    let child = unsafe { libc::waitpid(-1, &mut status, libc::WNOHANG) };
    (child > 0).then(|| (child, ExitStatus::from_raw(status)))
}

/// Kills children that are not reaped yet, and reaps them.
pub fn kill(children: &[pid_t]) {
    // SAFETY: until a child is reaped, its id names no other process.
    unsafe {
        for &child in children {
            libc::kill(child, libc::SIGKILL);
        }
        for &child in children {
            libc::waitpid(child, null_mut(), 0);
        }
    }
}

/// Exits without the exit handlers, which would write out rank 0's buffers a second time.
pub fn exit_at_once(code: c_int) -> ! {
    // SAFETY: it has no precondition.
    unsafe { libc::_exit(code) }
}

/// Ends this process in the way that `status` describes.
pub fn end_as(status: ExitStatus) -> ! {
    let Some(signal) = status.signal() else {
        exit_at_once(status.code().unwrap_or(1));
    };
    // SAFETY: the set and the limit are plain data.
    unsafe {
        // A core dump of this process would replace that of the rank.
        libc::prctl(libc::PR_SET_DUMPABLE, 0);
        libc::signal(signal, libc::SIG_DFL);
        let mut set = zeroed();
        libc::sigaddset(&mut set, signal);
        libc::sigprocmask(libc::SIG_UNBLOCK, &set, null_mut());
        libc::raise(signal);
    }
    exit_at_once(128 + signal)
}

pub fn signal_name(signal: c_int) -> String {
    // SAFETY: strsignal gives a string for any number, and only one thread calls it.
    let name = unsafe { CStr::from_ptr(libc::strsignal(signal)) };
    format!("signal {signal} ({})", name.to_string_lossy())
}

static FAILURE: OnceLock<&Failure> = OnceLock::new();

/// The standard output that a silenced process does not have at present.
static OUTPUT: OnceLock<c_int> = OnceLock::new();

/// Gives a silenced process its standard output back, or takes it away again.
pub fn swap_output() {
    if let Some(&other) = OUTPUT.get() {
        // SAFETY: only these two descriptors change.
        unsafe {
            let own = libc::dup(libc::STDOUT_FILENO);
            libc::dup2(other, libc::STDOUT_FILENO);
            libc::dup2(own, other);
            libc::close(own);
        }
    }
}

/// Cuts this process off from the standard streams. What it writes to standard
/// error is held back, and recorded as the `failure` if it exits or aborts.
/// So when every rank makes the Fortran runtime crash, the user reads of it once.
pub fn silence(failure: &'static Failure) -> io::Result<()> {
    let null = File::options().read(true).write(true).open("/dev/null")?;
    FAILURE.get_or_init(|| failure);
    // SAFETY: only the standard descriptors change, and the handlers are safe in a signal.
    unsafe {
        let held = libc::memfd_create(c"stderr".as_ptr(), 0);
        if held < 0 {
            return Err(io::Error::last_os_error());
        }
        OUTPUT.get_or_init(|| libc::fcntl(libc::STDOUT_FILENO, libc::F_DUPFD_CLOEXEC, 0));
        libc::dup2(null.as_raw_fd(), libc::STDIN_FILENO);
        libc::dup2(null.as_raw_fd(), libc::STDOUT_FILENO);
        libc::dup2(held, libc::STDERR_FILENO);
        libc::atexit(record_last_words);
        libc::signal(libc::SIGABRT, on_abort as extern "C" fn(c_int) as usize);
    }
    Ok(())
}

extern "C" fn record_last_words() {
    let mut text = [0u8; MESSAGE_BYTES];
    // SAFETY: the buffer is that long.
    let bytes =
        unsafe { libc::pread(libc::STDERR_FILENO, text.as_mut_ptr().cast(), text.len(), 0) };
    if let Some(failure) = FAILURE.get().filter(|_| bytes > 0) {
        failure.record(&text[..bytes as usize]);
    }
}

extern "C" fn on_abort(signal: c_int) {
    record_last_words();
    // SAFETY: both calls are safe in a signal handler.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}
