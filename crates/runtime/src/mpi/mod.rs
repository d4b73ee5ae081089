//! The `mpi` back end. It reaches MPI through the calls of `ccopt_mpi.c`, and has no phases.

mod channel;
mod tally;

use std::ffi::{c_int, c_void};
use std::rc::Rc;
use std::time::Duration;

use ccopt_mapping::Rank;
use ccopt_network::collective::Algorithm;

use crate::cache::Cache;
use crate::collective::Collectives;
use crate::fault::{self, Result, fault};
use crate::transport::{Envelope, Order, Payloads, Totals, Transfer, Transport};
use crate::{Program, RUN_REPORT_VARIABLE};
use channel::Channel;
use tally::Tally;

/// A rank that fails leaves lower ones this long, for each doubling of its number, to speak first.
const TURN: Duration = Duration::from_millis(300);

/// `ccopt_mpi` in `ccopt_mpi.c`.
#[repr(C)]
pub struct Library {
    open: unsafe extern "C" fn(c_int, *mut c_void, c_int, c_int, c_int) -> *mut c_void,
    start: unsafe extern "C" fn(*mut c_void),
    wait: unsafe extern "C" fn(*mut c_void),
    close: unsafe extern "C" fn(*mut c_void),
    finish: extern "C" fn(),
}

pub struct Mpi {
    library: &'static Library,
    program: &'static Program,
    rank: Rank,
    channels: Cache<Channel>,
    key: Vec<i64>,
    early: Option<Rc<Channel>>,
    tally: Tally,
    is_finished: bool,
}

/// Joins a job of so many ranks, and gives the program with that count.
pub fn start(
    library: &'static Library,
    program: Program,
    rank: Rank,
    ranks: Rank,
) -> (&'static Program, Mpi) {
    if ![0, ranks].contains(&program.ranks) {
        let built = program.ranks;
        if rank == 0 {
            let cause = format!("this program was built for {built} ranks, but runs on {ranks}");
            eprint!("{}", fault::message(None, cause));
        }
        (library.finish)();
        std::process::exit((rank == 0).into());
    }
    let program = &*Box::leak(Box::new(Program { ranks, ..program }));
    let transport = Mpi {
        library,
        program,
        rank,
        channels: Cache::default(),
        key: Vec::new(),
        early: None,
        tally: Tally::default(),
        is_finished: false,
    };
    (program, transport)
}

impl Mpi {
    /// Starts a transfer, on the requests that it had the last time.
    fn start(&mut self, transfer: Transfer, payloads: &mut dyn Payloads) -> Result<Rc<Channel>> {
        if self.is_finished {
            fault!("the program communicates after its ranks have ended");
        }
        let Transfer {
            site,
            sends,
            receives,
        } = transfer;
        self.tally.count(site, sends);
        self.key.clear();
        self.key.extend([site as i64, sends.len() as i64]);
        let words = |end: &Envelope| [end.peer.into(), end.bytes as i64];
        self.key
            .extend(sends.iter().chain(receives).flat_map(words));
        let open = || Ok(Channel::open(self.library, transfer));
        let channel = self.channels.get(&self.key, open)?;
        channel.start(payloads);
        Ok(channel)
    }

    /// Gives rank 0 every rank's tally, if it wants them.
    fn gather(&mut self, own: Tally) -> Result<Vec<Tally>> {
        let (site, ranks) = (self.program.sites.len(), self.program.ranks);
        let mut collectives = Collectives::new(self.rank, ranks);
        let is_wanted = self.program.profile || std::env::var_os(RUN_REPORT_VARIABLE).is_some();
        let mut is_wanted = [is_wanted.into()];
        collectives.broadcast(self, site, Algorithm::Butterfly, 0, &mut is_wanted)?;
        let (own, mut tallies) = (serde_json::to_vec(&own)?, Vec::new());
        let senders = if self.rank == 0 { ranks } else { self.rank + 1 };
        for from in (self.rank..senders).filter(|_| is_wanted == [1]) {
            let (mut text, mut length) = (own.clone(), own.len().to_ne_bytes());
            collectives.collect(self, site, from, &mut length)?;
            text.resize(usize::from_ne_bytes(length), 0);
            collectives.collect(self, site, from, &mut text)?;
            tallies.push(serde_json::from_slice(&text)?);
        }
        Ok(tallies)
    }
}

impl Transport for Mpi {
    fn setup(&mut self, _: usize, _: &[Envelope]) -> Result<()> {
        Ok(())
    }

    fn flush(&mut self) {}

    fn transfer(&mut self, transfer: Transfer, payloads: &mut dyn Payloads) -> Result<()> {
        if !(transfer.sends.is_empty() && transfer.receives.is_empty()) {
            self.start(transfer, payloads)?.complete(payloads);
        }
        Ok(())
    }

    fn begin(&mut self, order: Order, transfer: Transfer, data: &mut dyn Payloads) -> Result<()> {
        if order == Order::Relay {
            let sends = &[];
            return self.transfer(Transfer { sends, ..transfer }, data);
        }
        self.early = Some(self.start(transfer, data)?);
        Ok(())
    }

    fn end(&mut self, order: Order, transfer: Transfer, data: &mut dyn Payloads) -> Result<()> {
        if order == Order::Relay {
            let receives = &[];
            return self.transfer(
                Transfer {
                    receives,
                    ..transfer
                },
                data,
            );
        }
        self.early.take().inspect(|channel| channel.complete(data));
        Ok(())
    }

    fn finish(&mut self, totals: Totals) -> Result<()> {
        if self.is_finished {
            return Ok(());
        }
        let own = std::mem::take(&mut self.tally).closed(totals);
        let tallies = self.gather(own)?;
        self.channels = Cache::default();
        self.is_finished = true;
        (self.library.finish)();
        if self.rank != 0 {
            std::process::exit(0);
        }
        tally::report(self.program, &tallies)
    }

    fn fail(&self, message: &str) -> ! {
        std::thread::sleep(TURN * (Rank::BITS - self.rank.leading_zeros()));
        eprint!("{message}");
        std::process::exit(1)
    }
}
