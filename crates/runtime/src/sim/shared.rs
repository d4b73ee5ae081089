//! The memory that the processes of a run share.
//!
//! It is anonymous, so it goes with the last of them, and it is mapped before
//! they fork, so it has one address in all. Every field starts as zero.

use std::io;
use std::ptr::{null, null_mut};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64, AtomicUsize};

use ccopt_mapping::Rank;

use super::log::Log;
use super::mailbox::{Inbox, Outbox};
use super::process;
use super::questions::Desk;

/// The most bytes of a failure's message.
pub const MESSAGE_BYTES: usize = 4096;

#[derive(Clone, Copy)]
pub struct Shared {
    pub run: &'static RunState,
    pub ranks: &'static [RankState],
    pub logs: &'static [Log],
    pub outboxes: &'static [Outbox],
    pub failures: &'static [Failure],
}

pub struct RunState {
    pub monitor: Bell,
    /// The number of ranks that wait for the monitor. Until one does, it sleeps.
    pub urgent: AtomicU32,
    /// The rank whose log the monitor waits for.
    pub awaited: AtomicU32,
    /// Every rank has finished, and the report is written.
    pub reported: AtomicBool,
    /// Asks rank 0 to write out its buffers and exit.
    pub ending: AtomicBool,
    /// How often a rank has come to a barrier.
    pub arrivals: AtomicU64,
    pub inspections: AtomicU64,
}

#[repr(align(64))]
pub struct RankState {
    pub bell: Bell,
    pub inbox: Inbox,
    pub desk: Desk,
    /// One more than the site of its latest transfer.
    pub site: AtomicUsize,
    pub peak_rss: AtomicU64,
    pub plans: AtomicU64,
    pub finished: AtomicBool,
    /// It is exiting because the run has failed.
    pub leaving: AtomicBool,
}

/// `count` zeroed values that are never unmapped.
unsafe fn map<T>(count: usize) -> io::Result<&'static [T]> {
    let access = libc::PROT_READ | libc::PROT_WRITE;
    let flags = libc::MAP_SHARED | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: the mapping is fresh and aligned to a page, and the caller's `T` may be all zeros.
    unsafe {
        match libc::mmap(null_mut(), count * size_of::<T>(), access, flags, -1, 0) {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            first => Ok(std::slice::from_raw_parts(first.cast(), count)),
        }
    }
}

impl Shared {
    pub fn map(ranks: Rank) -> io::Result<Self> {
        // SAFETY: these types hold only integers and booleans.
        unsafe {
            Ok(Self {
                run: &map(1)?[0],
                ranks: map(ranks as usize)?,
                logs: map(ranks as usize)?,
                outboxes: map(ranks as usize)?,
                failures: map(ranks as usize)?,
            })
        }
    }

    pub fn rank(self, rank: Rank) -> &'static RankState {
        &self.ranks[rank as usize]
    }

    /// Sleeps until something changes for `rank`.
    pub fn wait(self, rank: Rank) {
        self.rank(rank).bell.wait();
        if self.run.ending.load(SeqCst) {
            self.leave(rank);
        }
    }

    /// Ends a rank of a run that has failed.
    pub fn leave(self, rank: Rank) -> ! {
        self.rank(rank).leaving.store(true, SeqCst);
        if rank == 0 {
            // The exit handlers write out what the Fortran runtime has buffered.
            std::process::exit(1);
        }
        process::exit_at_once(1)
    }
}

/// Wakes one waiter. A ring is never lost: the next wait returns at once.
pub struct Bell {
    state: AtomicU32,
    naps: AtomicU32,
}

const QUIET: u32 = 0;
const RUNG: u32 = 1;
const ASLEEP: u32 = 2;

impl Bell {
    pub fn ring(&self) {
        if self.state.swap(RUNG, SeqCst) == ASLEEP {
            self.futex(libc::FUTEX_WAKE, 1);
        }
    }

    pub fn wait(&self) {
        self.naps.fetch_add(1, SeqCst);
        let sleeps = self.state.compare_exchange(QUIET, ASLEEP, SeqCst, SeqCst);
        while sleeps.is_ok() && self.state.load(SeqCst) == ASLEEP {
            self.futex(libc::FUTEX_WAIT, ASLEEP);
        }
        self.state.swap(QUIET, SeqCst);
    }

    /// The number of the waiter's sleep, if it is asleep.
    pub fn nap(&self) -> Option<u32> {
        (self.state.load(SeqCst) == ASLEEP).then(|| self.naps.load(SeqCst))
    }

    fn futex(&self, operation: i32, value: u32) {
        let (word, forever) = (self.state.as_ptr(), null::<libc::timespec>());
        // SAFETY: the word is live and aligned.
        unsafe { libc::syscall(libc::SYS_futex, word, operation, value, forever) };
    }
}

/// Why a rank ended the run.
pub struct Failure {
    length: AtomicUsize,
    text: [AtomicU8; MESSAGE_BYTES],
}

impl Failure {
    /// Keeps the first message. It is safe in a signal handler.
    pub fn record(&self, message: &[u8]) {
        if self.length.load(SeqCst) == 0 {
            for (cell, &byte) in self.text.iter().zip(message) {
                cell.store(byte, Relaxed);
            }
            self.length.store(message.len().min(MESSAGE_BYTES), SeqCst);
        }
    }

    pub fn message(&self) -> Option<String> {
        let text = &self.text[..self.length.load(SeqCst)];
        let bytes: Vec<_> = text.iter().map(|cell| cell.load(Relaxed)).collect();
        (!bytes.is_empty()).then(|| String::from_utf8_lossy(&bytes).into_owned())
    }
}
