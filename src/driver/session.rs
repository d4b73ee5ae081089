//! One command's temporary files and child processes.
//!
//! However the command ends, its child ends too. Short of SIGKILL, its directory is gone.

use super::error;
use anyhow::{Context, Result, ensure};
use rustix::io::retry_on_intr;
use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, kill_process, set_parent_process_death_signal, waitid,
};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{env, fs, io, thread};
use tempfile::TempDir;
use tracing::subscriber::NoSubscriber;

/// What a signal must clear away. Its handler keeps the lock until the process dies.
struct Live {
    directory: Option<TempDir>,
    child: Option<Pid>,
}

static LIVE: Mutex<Live> = Mutex::new(Live {
    directory: None,
    child: None,
});

fn live() -> MutexGuard<'static, Live> {
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn die_of(signal: i32) {
    let mut live = live();
    if let Some((child, signal)) = live.child.zip(Signal::from_named_raw(signal)) {
        // Both fail only if the child has ended already.
        let _ = kill_process(child, signal);
        let _ = waitid(WaitId::Pid(child), WaitIdOptions::EXITED);
    }
    live.directory = None;
    let _ = signal_hook::low_level::emulate_default_handler(signal);
}

fn is_ignored(signal: i32) -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let mask = mask.and_then(|mask| u128::from_str_radix(mask.trim(), 16).ok());
    mask.is_some_and(|mask| mask & (1 << (signal - 1)) != 0)
}

/// A process has at most one.
pub(super) struct Session {
    directory: PathBuf,
}

impl Session {
    pub(super) fn start() -> Result<Self> {
        let mut signals = Signals::new([SIGINT, SIGTERM, SIGQUIT])?;
        // A handler would undo `nohup`.
        if !is_ignored(SIGHUP) {
            signals.add_signal(SIGHUP)?;
        }
        // Then a write past the limit on a file's size fails, as on a full disk.
        signal_hook::flag::register(SIGXFSZ, Arc::default())?;
        thread::spawn(move || signals.forever().for_each(die_of));
        let mut live = live();
        let parent = std::path::absolute(env::temp_dir())?;
        let directory = TempDir::with_prefix_in("ccopt-", &parent)
            .with_context(|| format!("cannot make a directory in {}", parent.display()))?;
        let directory = live.directory.insert(directory).path().to_owned();
        Ok(Self { directory })
    }

    pub(super) fn directory(&self) -> &Path {
        &self.directory
    }

    /// Writes a temporary file.
    pub(super) fn file(&self, name: &str, contents: &[u8]) -> Result<PathBuf> {
        let _uninterrupted = live();
        let path = self.directory.join(name);
        fs::write(&path, contents).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }

    /// Runs a child to its end, and gives what it wrote to any pipes.
    pub(super) fn run(&self, command: &mut Command) -> io::Result<Output> {
        tracing::debug!(?command);
        let follow = || Ok(set_parent_process_death_signal(Some(Signal::TERM))?);
        // SAFETY: `follow` is one system call, which allocates nothing and takes no lock.
        unsafe { command.pre_exec(follow) };
        let child = {
            let mut live = live();
            let child = command.spawn()?;
            live.child = Some(Pid::from_child(&child));
            child
        };
        let output = child.wait_with_output();
        live().child = None;
        output
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        live().directory = None;
    }
}

/// Does `work` while any signal waits.
pub(super) fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let _held = live();
    work()
}

/// Does some jobs at once, each in a copy of this process, and gives the bytes that they make.
pub(super) fn in_processes(
    count: usize,
    job: impl Fn(usize) -> Result<Vec<u8>>,
) -> Result<Vec<Vec<u8>>> {
    let start = |number| {
        let (reader, mut writer) = io::pipe()?;
        // SAFETY: the only other thread waits for signals, and holds no lock while it does.
        let child = match unsafe { libc::fork() } {
            -1 => return Err(io::Error::last_os_error()),
            child => Pid::from_raw(child),
        };
        if let Some(child) = child {
            return Ok((child, reader));
        }
        let _ = set_parent_process_death_signal(Some(Signal::KILL));
        let work = || tracing::subscriber::with_default(NoSubscriber::new(), || job(number));
        let is_done = catch_unwind(AssertUnwindSafe(work)).is_ok_and(|made| {
            made.inspect_err(error::show)
                .is_ok_and(|bytes| writer.write_all(&bytes).is_ok())
        });
        // SAFETY: it only ends the process. No destructor may run, since the session is the parent's.
        unsafe { libc::_exit(i32::from(!is_done)) }
    };
    let children: Vec<_> = (0..count)
        .map(start)
        .collect::<io::Result<_>>()
        .context("cannot start a process")?;
    let finish = |(child, mut reader): (Pid, io::PipeReader)| {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes)?;
        let ended = retry_on_intr(|| waitid(WaitId::Pid(child), WaitIdOptions::EXITED))?;
        ensure!(
            ended.and_then(|own| own.exit_status()) == Some(0),
            "one of ccopt's processes has failed"
        );
        Ok(bytes)
    };
    children.into_iter().map(finish).collect()
}
