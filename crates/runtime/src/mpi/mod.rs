//! The `mpi` back end. It reaches MPI through the calls of `ccopt_mpi.c`, and has no phases.

mod channel;
mod tally;

use std::ffi::{c_int, c_void};
use std::rc::Rc;
use std::time::Duration;

use ccopt_mapping::Rank;
use ccopt_network::collective::{Algorithm, Group};

use crate::cache::Cache;
use crate::collective::Collectives;
use crate::fault::{self, Result, fault};
use crate::transport::{
    ANSWER_BYTES, Answerer, Envelope, Order, Payloads, QUESTION_BYTES, Question, Totals, Transfer,
    Transport,
};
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
    ask: unsafe extern "C" fn(c_int, c_int, *const i64, c_int, *mut u8, c_int),
    arrive: extern "C" fn(),
    has_ended: extern "C" fn() -> c_int,
    hear: unsafe extern "C" fn(c_int, *mut i64, c_int) -> c_int,
    answer: unsafe extern "C" fn(c_int, *const u8, c_int),
}

pub struct Mpi {
    library: &'static Library,
    program: &'static Program,
    rank: Rank,
    channels: Cache<Channel>,
    key: Vec<i64>,
    early: Option<Rc<Channel>>,
    tally: Tally,
    /// The tag of questions. It changes at each barrier, so that none is answered early.
    tag: c_int,
    /// The questions and answers that this rank has sent since then.
    said: Vec<Envelope>,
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
        tag: 0,
        said: Vec::new(),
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
        for receive in 0..receives.len() {
            let landing = payloads.landing(receive);
            self.key.push(landing.map_or(0, |at| at.addr() as i64));
        }
        let open = || Ok(Channel::open(self.library, transfer, payloads));
        let channel = self.channels.get(&self.key, open)?;
        channel.start(payloads);
        Ok(channel)
    }

    /// Answers questions until this rank's own, or its barrier, has ended.
    fn attend_meanwhile(&mut self, answerer: &mut dyn Answerer) {
        while (self.library.has_ended)() == 0 {
            self.attend(answerer);
        }
    }

    /// Gives rank 0 every rank's tally, if it wants them.
    fn gather(&mut self, own: Tally) -> Result<Vec<Tally>> {
        let (site, ranks) = (self.program.sites.len(), self.program.ranks);
        let mut collectives = Collectives::new(self.rank, Group::any(ranks));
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

    fn ask(
        &mut self,
        peer: Rank,
        [subject, first, second]: Question,
        out: &mut [u8],
        answerer: &mut dyn Answerer,
    ) -> Result<()> {
        let (words, bytes) = ([subject, first, second, out.len() as i64], QUESTION_BYTES);
        self.said.push(Envelope { peer, bytes });
        let [peer, bytes, room] = [peer as usize, bytes, out.len()].map(|n| n as c_int);
        // SAFETY: both buffers are that long, and stay until the answer has come.
        unsafe {
            (self.library.ask)(
                peer,
                self.tag,
                words.as_ptr(),
                bytes,
                out.as_mut_ptr(),
                room,
            )
        };
        self.attend_meanwhile(answerer);
        Ok(())
    }

    fn attend(&mut self, answerer: &mut dyn Answerer) {
        let (mut words, library) = ([0; 4], self.library);
        // SAFETY: a question is so many bytes.
        while let Ok(peer) = Rank::try_from(unsafe {
            (library.hear)(self.tag, words.as_mut_ptr(), QUESTION_BYTES as c_int)
        }) {
            let (mut out, bytes) = ([0; ANSWER_BYTES], words[3] as usize);
            answerer.answer(peer, [words[0], words[1], words[2]], &mut out[..bytes]);
            self.said.push(Envelope { peer, bytes });
            // SAFETY: the answer is that long.
            unsafe { (library.answer)(peer as c_int, out.as_ptr(), bytes as c_int) };
        }
    }

    fn barrier(&mut self, site: usize, answerer: &mut dyn Answerer) -> Result<()> {
        (self.library.arrive)();
        self.attend_meanwhile(answerer);
        self.tag ^= 1;
        self.tally.count(site, &std::mem::take(&mut self.said));
        Ok(())
    }

    fn unplanned(&mut self, transfer: Transfer, payloads: &mut dyn Payloads) -> Result<()> {
        self.transfer(transfer, payloads)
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
