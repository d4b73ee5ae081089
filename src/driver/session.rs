//! One command's temporary files and child processes.
//!
//! However the command ends, its child ends too, and each output file is either as it was or
//! complete. Short of SIGKILL, its directory is gone.

use anyhow::{Context, Result};
use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, kill_process, set_parent_process_death_signal, waitid,
};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{env, thread};
use tempfile::TempDir;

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

/// The permissions of a new output file, before the umask.
#[derive(Clone, Copy)]
pub(crate) enum Mode {
    Data = 0o666,
    Executable = 0o777,
}

/// Writes one of the user's files, all at once.
pub(crate) fn replace(path: &Path, contents: &[u8], mode: Mode) -> Result<()> {
    replace_with(path, mode, |file| file.write_all(contents))
}

/// [`replace`], for contents too large to hold in memory.
pub(super) fn replace_with(
    path: &Path,
    mode: Mode,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let write = || -> io::Result<()> {
        if path.metadata().is_ok_and(|file| !file.is_file()) {
            return fill(&mut fs::File::create(path)?);
        }
        let _uninterrupted = live();
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let mut file = tempfile::Builder::new()
            .permissions(Permissions::from_mode(mode as u32))
            .tempfile_in(path.parent().unwrap_or(&path))
            .map_err(|error| error.kind())?;
        fill(&mut file)?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Refuses, before any work is done, an output that has no directory or that is also an input.
pub(super) fn check_output(path: &Path, inputs: &[PathBuf]) -> Result<()> {
    let name = path.display();
    let whole = std::path::absolute(path)?;
    let has_directory = whole.parent().is_some_and(Path::is_dir);
    anyhow::ensure!(has_directory, "cannot write {name}: no such directory");
    anyhow::ensure!(!path.is_dir(), "cannot write {name}: it is a directory");
    if let Ok(path) = path.canonicalize() {
        let is_same = |input: &PathBuf| input.canonicalize().is_ok_and(|input| input == path);
        let is_input = inputs.iter().any(is_same);
        anyhow::ensure!(!is_input, "cannot write {name}: it is one of the inputs");
    }
    Ok(())
}
