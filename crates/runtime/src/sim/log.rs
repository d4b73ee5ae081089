//! A ring of words from each rank to the monitor: one record for each call that
//! all ranks make, with how long this rank has computed before it, and the messages that it sends.
//!
//! A rank writes a record before it acts on it, and the monitor reads one call from
//! all ranks before the next. So the rank that the monitor waits for never depends
//! on one whose ring is full. The monitor is woken only while some rank needs it.

use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use ccopt_mapping::Rank;
use ccopt_network::Picoseconds;
use ccopt_network::sim::Message;

use super::shared::Shared;
use crate::transport::Envelope;

const WORDS: usize = 4096 - 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Call {
    Setup {
        phase: usize,
    },
    Transfer {
        site: usize,
    },
    Relay {
        site: usize,
    },
    Early {
        site: usize,
    },
    /// The end of an early transfer or a relay. It is logged only if computing takes time.
    Complete {
        site: usize,
    },
    /// Its messages are the answers that this rank got, in order.
    Barrier {
        site: usize,
    },
    Unplanned {
        site: usize,
    },
    Finish,
}

#[repr(C, align(64))]
pub struct Log {
    written: AtomicUsize,
    read: AtomicUsize,
    /// The rank waits until the ring is half empty.
    full: AtomicBool,
    words: [AtomicU64; WORDS],
}

impl Log {
    pub fn is_empty(&self) -> bool {
        self.written.load(SeqCst) == self.read.load(SeqCst)
    }
}

pub struct Writer {
    shared: Shared,
    rank: Rank,
    log: &'static Log,
    written: usize,
}

impl Writer {
    pub fn new(shared: Shared, rank: Rank) -> Self {
        Self {
            shared,
            rank,
            log: &shared.logs[rank as usize],
            written: 0,
        }
    }

    pub fn write(&mut self, call: Call, computed: Picoseconds, sends: &[Envelope]) {
        let (kind, index) = match call {
            Call::Setup { phase } => (0, phase),
            Call::Transfer { site } => (1, site),
            Call::Relay { site } => (2, site),
            Call::Barrier { site } => (3, site),
            Call::Unplanned { site } => (4, site),
            Call::Early { site } => (5, site),
            Call::Complete { site } => (6, site),
            Call::Finish => (7, 0),
        };
        self.push((index as u64) << 32 | (sends.len() as u64) << 3 | kind);
        self.push(computed.0);
        for send in sends {
            self.push(send.peer.into());
            self.push(send.bytes as u64);
        }
        self.log.written.store(self.written, SeqCst);
        let run = self.shared.run;
        if run.urgent.load(SeqCst) > 0 && run.awaited.load(SeqCst) == self.rank {
            run.monitor.ring();
        }
    }

    /// Has the monitor read on to the end.
    pub fn close(&self) {
        self.urge();
    }

    fn urge(&self) {
        self.shared.run.urgent.fetch_add(1, SeqCst);
        self.shared.run.monitor.ring();
    }

    fn push(&mut self, word: u64) {
        if self.written - self.log.read.load(Acquire) == WORDS {
            self.log.written.store(self.written, SeqCst);
            self.log.full.store(true, SeqCst);
            self.urge();
            while self.written - self.log.read.load(SeqCst) > WORDS / 2 {
                self.shared.wait(self.rank);
            }
            self.log.full.store(false, SeqCst);
            self.shared.run.urgent.fetch_sub(1, SeqCst);
        }
        self.log.words[self.written % WORDS].store(word, Relaxed);
        self.written += 1;
    }
}

/// Waits for the next record of `rank`, and adds to the messages and the computing of all ranks.
pub fn read(
    shared: Shared,
    rank: Rank,
    messages: &mut Vec<Message>,
    computing: &mut Vec<(ccopt_network::Rank, Picoseconds)>,
) -> Call {
    let log = &shared.logs[rank as usize];
    let mut read = log.read.load(Relaxed);
    let release = |read: usize| {
        log.read.store(read, SeqCst);
        if log.full.load(SeqCst) && log.written.load(SeqCst) - read <= WORDS / 2 {
            shared.rank(rank).bell.ring();
        }
    };
    let mut pop = || {
        if log.written.load(Acquire) == read {
            release(read);
            shared.run.awaited.store(rank, SeqCst);
            while log.written.load(SeqCst) == read {
                shared.run.monitor.wait();
            }
        }
        read += 1;
        log.words[(read - 1) % WORDS].load(Relaxed)
    };
    let (head, computed) = (pop(), pop());
    computing.extend((computed > 0).then_some((ccopt_network::Rank(rank), Picoseconds(computed))));
    for _ in 0..head as u32 >> 3 {
        let [src, dst] = [rank, pop() as Rank].map(ccopt_network::Rank);
        messages.push(Message::new(src, dst, pop()));
    }
    release(read);
    let index = (head >> 32) as usize;
    match head & 7 {
        0 => Call::Setup { phase: index },
        1 => Call::Transfer { site: index },
        2 => Call::Relay { site: index },
        3 => Call::Barrier { site: index },
        4 => Call::Unplanned { site: index },
        5 => Call::Early { site: index },
        6 => Call::Complete { site: index },
        _ => Call::Finish,
    }
}
