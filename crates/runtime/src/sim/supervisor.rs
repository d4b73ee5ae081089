//! Starts the ranks, and ends the run with one status and at most one message.
//!
//! When a rank fails, the others run on until they wait for it, so that rank 0 prints
//! what came before the failure. Rank 0 is then asked to write out its buffers and exit.

use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::atomic::Ordering::SeqCst;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use ccopt_mapping::Rank;
use libc::pid_t;
use rustc_hash::FxHashMap;

use super::monitor;
use super::process::{self, Signals};
use super::shared::Shared;
use crate::Program;
use crate::fault::message;

/// How often the supervisor looks for a deadlock.
const PATROL: Duration = Duration::from_millis(100);
/// How often it looks once the run has failed.
const HURRIED_PATROL: Duration = Duration::from_millis(5);
/// How long the ranks may run on after a failure, and then how long rank 0 has to notice.
const GRACE: Duration = Duration::from_secs(1);

/// How the run ends.
struct Verdict {
    status: ExitStatus,
    message: String,
}

impl Verdict {
    fn error(message: String) -> Self {
        Self {
            status: ExitStatus::from_raw(1 << 8),
            message,
        }
    }

    fn silent(status: ExitStatus) -> Self {
        Self {
            status,
            message: String::new(),
        }
    }
}

struct Supervisor {
    program: &'static Program,
    shared: Shared,
    signals: Signals,
    alive: FxHashMap<pid_t, Rank>,
    monitor: Option<JoinHandle<Result<(), String>>>,
    /// The first failure, and its time.
    failed: Option<(Verdict, Instant)>,
}

/// Returns in each rank, with its number, and never in the process that calls it.
pub fn launch(program: &'static Program, shared: Shared) -> Rank {
    let mut supervisor = Supervisor {
        program,
        shared,
        signals: Signals::block(),
        alive: FxHashMap::default(),
        monitor: None,
        failed: None,
    };
    let cannot = |what: &str, cause| message(None, format!("cannot start {what}: {cause}"));
    for rank in 0..program.ranks {
        match supervisor.signals.fork() {
            Ok(Some(child)) => drop(supervisor.alive.insert(child, rank)),
            Ok(None) if rank == 0 => return rank,
            Ok(None) => {
                let failure = &shared.failures[rank as usize];
                if let Err(cause) = process::silence(failure) {
                    failure.record(cannot("a rank", cause).as_bytes());
                    shared.leave(rank);
                }
                return rank;
            }
            Err(cause) => {
                let what = format!("rank {rank} of {}", program.ranks);
                supervisor.end(Verdict::error(cannot(&what, cause)));
            }
        }
    }
    match thread::Builder::new().spawn(move || monitor::run(program, shared)) {
        Ok(monitor) => supervisor.monitor = Some(monitor),
        Err(cause) => supervisor.end(Verdict::error(cannot("a thread", cause))),
    }
    let verdict = supervisor.watch();
    supervisor.end(verdict)
}

impl Supervisor {
    fn end(&self, verdict: Verdict) -> ! {
        process::kill(&self.alive.keys().copied().collect::<Vec<_>>());
        // There is nobody to tell if standard error is closed.
        let _ = std::io::stderr().write_all(verdict.message.as_bytes());
        process::end_as(verdict.status)
    }

    fn watch(&mut self) -> Verdict {
        loop {
            let patrol = self.failed.as_ref().map_or(PATROL, |_| HURRIED_PATROL);
            if let Some(signal) = self.signals.wait(patrol) {
                let name = process::signal_name(signal);
                return Verdict {
                    status: ExitStatus::from_raw(signal),
                    message: format!("ccopt: the run was ended by {name}\n"),
                };
            }
            self.join_monitor();
            while let Some((child, status)) = process::reap() {
                match self.alive.remove(&child) {
                    Some(0) => return self.conclude(status),
                    Some(rank) if !self.shared.rank(rank).finished.load(SeqCst) => {
                        self.fail(self.verdict_on(rank, status));
                    }
                    _ => {}
                }
            }
            let stuck = self.naps().is_some_and(|naps| self.naps() == Some(naps));
            if stuck && self.failed.is_none() {
                self.diagnose_deadlock();
            }
            let Some((_, since)) = self.failed else {
                continue;
            };
            if stuck || since.elapsed() > GRACE {
                self.shared.run.ending.store(true, SeqCst);
                self.shared.rank(0).bell.ring();
            }
            // Once rank 0 is leaving, it takes as long as the reader of its output does.
            if since.elapsed() > 2 * GRACE
                && !self.shared.rank(0).leaving.load(SeqCst)
                && let Some((verdict, _)) = self.failed.take()
            {
                return verdict;
            }
        }
    }

    fn fail(&mut self, verdict: Verdict) {
        self.failed.get_or_insert((verdict, Instant::now()));
    }

    fn join_monitor(&mut self) {
        let Some(monitor) = self.monitor.take_if(|monitor| monitor.is_finished()) else {
            return;
        };
        // A panic has printed its own message.
        if let Err(message) = monitor.join().unwrap_or(Err(String::new())) {
            self.fail(Verdict::error(message));
        }
    }

    /// A sum that changes whenever anything wakes, or `None` if something is awake.
    /// If it is the same twice, nothing will ever wake.
    fn naps(&self) -> Option<u64> {
        let ranks = self.alive.values().map(|&rank| self.shared.rank(rank));
        let monitor = self.monitor.as_ref().map(|_| &self.shared.run.monitor);
        let bells = ranks.map(|rank| &rank.bell).chain(monitor);
        bells.map(|bell| bell.nap().map(u64::from)).sum()
    }

    fn diagnose_deadlock(&mut self) {
        // The monitor may know better, if it has not read the logs to their ends.
        let (run, logs) = (self.shared.run, self.shared.logs);
        if self.monitor.is_some() && !logs[run.awaited.load(SeqCst) as usize].is_empty() {
            return run.monitor.ring();
        }
        let site = |rank: &Rank| self.shared.rank(*rank).site.load(SeqCst).checked_sub(1);
        let waiting = self
            .alive
            .values()
            .filter_map(|r| Some((r, site(r)?)))
            .min();
        let location = waiting.map(|(_, site)| &*self.program.sites[site].location);
        let cause = "the ranks wait for a message that none of them sends";
        self.fail(Verdict::error(message(location, cause)));
    }

    /// Explains the end of a rank that did not finish.
    fn verdict_on(&self, rank: Rank, status: ExitStatus) -> Verdict {
        let recorded = self.shared.failures[rank as usize].message();
        let message = match status.signal() {
            Some(signal) if signal != libc::SIGABRT || recorded.is_none() => {
                let name = process::signal_name(signal);
                message(None, format!("rank {rank} was killed by {name}"))
            }
            _ => recorded.unwrap_or_else(|| {
                let code = status.code().unwrap_or_default();
                message(
                    None,
                    format!("rank {rank} exited early, with status {code}"),
                )
            }),
        };
        Verdict { status, message }
    }

    /// The verdict once rank 0 has ended with `status`.
    fn conclude(&mut self, status: ExitStatus) -> Verdict {
        let failed = self.failed.take().map(|(verdict, _)| verdict);
        if self.shared.rank(0).leaving.load(SeqCst) {
            return match failed.filter(|_| self.shared.failures[0].message().is_none()) {
                Some(verdict) if verdict.status.success() => Verdict::error(verdict.message),
                Some(verdict) => verdict,
                None => self.verdict_on(0, status),
            };
        }
        match status.signal() {
            // The program has had its own say, or nobody reads it any more, as when it is serial.
            None if status.success() => failed
                .filter(|verdict| !verdict.status.success())
                .unwrap_or(Verdict::silent(status)),
            None | Some(libc::SIGABRT | libc::SIGPIPE) => Verdict::silent(status),
            Some(_) => self.verdict_on(0, status),
        }
    }
}
