//! The `sim` back end: a process for each rank, on one machine.
//!
//! The process that the user started forks the ranks and stays behind as their
//! [`supervisor`]. Payloads travel through the ranks' [`mailbox`]es. Each rank also
//! writes what it sends to a [`log`], from which the [`monitor`], a thread of the
//! supervisor, feeds the [`replay`].

mod log;
mod mailbox;
mod monitor;
mod process;
mod questions;
mod replay;
mod shared;
mod supervisor;
mod tally;

pub use replay::Replay;

pub use process::swap_output;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use ccopt_mapping::Rank;
use ccopt_network::Picoseconds;

use crate::Program;
use crate::fault::{Result, fault};
use crate::transport::{
    Answerer, Envelope, Order, Payloads, Question, Totals, Transfer, Transport,
};
use log::Call;
use mailbox::Mailbox;
use questions::Questions;
use shared::Shared;

/// Each rank is a process, and systems allow few more than this.
pub const MAX_RANKS: Rank = 1 << 16;

pub struct Sim {
    rank: Rank,
    program: &'static Program,
    shared: Shared,
    mailbox: Mailbox,
    questions: Questions,
    /// The answers that this rank has got since the last barrier.
    answers: Vec<Envelope>,
    log: log::Writer,
    phase: Option<usize>,
    /// The ranks that the set-up connected this one to, besides the phase's own connections.
    added: Vec<Rank>,
    /// The picoseconds that this rank has computed since its last record.
    computed: f64,
}

/// Returns in each rank.
pub fn start(program: &'static Program) -> Result<(Rank, Sim)> {
    let ranks = program.ranks;
    if ranks > MAX_RANKS {
        fault!("the sim back end runs at most {MAX_RANKS} ranks, not {ranks}");
    }
    let shared = Shared::map(ranks)
        .map_err(|cause| format!("cannot map the memory that {ranks} ranks share: {cause}"))?;
    let rank = supervisor::launch(program, shared);
    let sim = Sim {
        rank,
        program,
        shared,
        mailbox: Mailbox::new(shared, rank),
        questions: Questions::new(shared, rank),
        answers: Vec::new(),
        log: log::Writer::new(shared, rank),
        phase: None,
        added: Vec::new(),
        computed: 0.0,
    };
    Ok((rank, sim))
}

impl Sim {
    fn record(&mut self, call: Call, sends: &[Envelope]) -> Result<()> {
        if self.shared.rank(self.rank).finished.load(Relaxed) {
            fault!("the program communicates after its ranks have ended");
        }
        self.write(call, sends);
        Ok(())
    }

    fn write(&mut self, call: Call, sends: &[Envelope]) {
        let computed = Picoseconds(std::mem::take(&mut self.computed).round() as u64);
        self.log.write(call, computed, sends);
    }

    /// Checks and logs a transfer that is about to start.
    fn announce(&mut self, call: Call, transfer: Transfer) -> Result<()> {
        let is_planned = !matches!(call, Call::Unplanned { .. });
        for send in transfer.sends.iter().filter(|_| is_planned) {
            self.check_connection(send.peer)?;
        }
        let own = self.shared.rank(self.rank);
        own.site.store(transfer.site + 1, Relaxed);
        self.mailbox.advance();
        self.record(call, transfer.sends)
    }

    fn check_connection(&self, dst: Rank) -> Result<()> {
        let src = self.rank;
        let Some(phase) = self.phase.map(|phase| &self.program.phases[phase]) else {
            fault!("rank {src} sends to rank {dst}, but no phase is set up");
        };
        let [from, to] = [src, dst].map(ccopt_network::Rank);
        if phase.connections.position(from, to).is_none() && self.added.binary_search(&dst).is_err()
        {
            let phase = &phase.location;
            fault!(
                "rank {src} sends to rank {dst}, but the phase at {phase} has no such connection"
            );
        }
        Ok(())
    }
}

impl Transport for Sim {
    fn setup(&mut self, phase: usize, sends: &[Envelope]) -> Result<()> {
        self.phase = Some(phase);
        self.added.clear();
        self.added.extend(sends.iter().map(|send| send.peer));
        self.record(Call::Setup { phase }, sends)
    }

    fn flush(&mut self) {
        self.phase = None;
    }

    fn transfer(&mut self, transfer: Transfer, payloads: &mut dyn Payloads) -> Result<()> {
        let site = transfer.site;
        self.announce(Call::Transfer { site }, transfer)?;
        (self.mailbox).carry(transfer.sends, transfer.receives, payloads)
    }

    fn compute(&mut self, picoseconds: f64) {
        self.computed += picoseconds;
    }

    fn begin(&mut self, order: Order, transfer: Transfer, data: &mut dyn Payloads) -> Result<()> {
        let site = transfer.site;
        let (call, sends) = match order {
            Order::Early => (Call::Early { site }, transfer.sends),
            Order::Relay => (Call::Relay { site }, &[][..]),
        };
        self.announce(call, transfer)?;
        self.mailbox.carry(sends, transfer.receives, data)
    }

    fn end(&mut self, order: Order, transfer: Transfer, data: &mut dyn Payloads) -> Result<()> {
        if order == Order::Relay {
            self.mailbox.carry(transfer.sends, &[], data)?;
        }
        match self.program.network.speed().is_given() {
            true => self.record(
                Call::Complete {
                    site: transfer.site,
                },
                &[],
            ),
            false => Ok(()),
        }
    }

    fn ask(
        &mut self,
        peer: Rank,
        question: Question,
        out: &mut [u8],
        answerer: &mut dyn Answerer,
    ) -> Result<()> {
        let bytes = out.len();
        self.answers.push(Envelope { peer, bytes });
        self.questions.ask(peer, question, out, answerer);
        Ok(())
    }

    fn attend(&mut self, answerer: &mut dyn Answerer) {
        self.questions.attend(answerer);
    }

    fn barrier(&mut self, site: usize, answerer: &mut dyn Answerer) -> Result<()> {
        if self.phase.is_none() && self.program.ranks > 1 {
            fault!("the ranks communicate, but no phase is set up");
        }
        self.shared.rank(self.rank).site.store(site + 1, Relaxed);
        // A rank that waited for room in its log would leave questions unanswered.
        self.questions.barrier(answerer);
        let answers = std::mem::take(&mut self.answers);
        self.record(Call::Barrier { site }, &answers)
    }

    fn unplanned(&mut self, transfer: Transfer, payloads: &mut dyn Payloads) -> Result<()> {
        let site = transfer.site;
        self.announce(Call::Unplanned { site }, transfer)?;
        (self.mailbox).carry(transfer.sends, transfer.receives, payloads)
    }

    fn finish(&mut self, totals: Totals) -> Result<()> {
        let own = self.shared.rank(self.rank);
        if own.finished.load(Relaxed) {
            return Ok(());
        }
        own.site.store(0, Relaxed);
        own.plans.store(totals.plans, SeqCst);
        (self.shared.run.inspections).store(totals.inspections, SeqCst);
        own.peak_rss.store(crate::run::peak_rss(), SeqCst);
        self.write(Call::Finish, &[]);
        self.log.close();
        own.finished.store(true, SeqCst);
        if self.rank != 0 {
            process::exit_at_once(0);
        }
        // A STOP must not announce itself while another rank may yet fail.
        while !self.shared.run.reported.load(SeqCst) {
            self.shared.wait(0);
        }
        Ok(())
    }

    fn fail(&self, message: &str) -> ! {
        self.shared.failures[self.rank as usize].record(message.as_bytes());
        self.shared.leave(self.rank)
    }
}
