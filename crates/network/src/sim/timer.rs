//! The timing engine: it keeps a clock for each rank, and plays steps on them.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::compiled_ocs::CompiledOcs;
use super::compiled_tdm::CompiledTdm;
use super::events::{Contended, Driver, Queued};
use super::flows::Flows;
use super::ledger::Ledger;
use super::moment::{Moment, Words};
use super::{
    Computing, Detail, Journal, MAX_MOVES, Messages, Move, PhaseId, SimError, Step, Timing,
    barrier_time, dynamic,
};
use crate::{Configuration, Network, Picoseconds, Switching};

/// Steps that contend wait to be played together, until they have so many messages.
const MOST_QUEUED: u64 = 1 << 22;

/// A network that follows compiled schedules, so that no exchange hinders an earlier one.
pub(super) trait Circuits {
    /// Names the schedule of the next exchanges. None of its circuits is made before `earliest`.
    fn configure(&mut self, to: &Arc<Configuration>, earliest: Moment) -> Result<(), SimError>;

    /// Raises each receiver's entry of `arrivals` to when its messages arrive, and counts the
    /// reconfigurations. If the exchange `recurs`, what was worked out for it is kept until [`Self::forget`].
    fn carry(
        &mut self,
        messages: &Messages,
        recurs: bool,
        clocks: &[Moment],
        arrivals: &mut [Moment],
    ) -> Result<u64, SimError>;

    fn forget(&mut self);

    /// Another control has the network until then, and leaves no circuit.
    fn lend(&mut self, until: Moment);

    /// The moves of an OCS since the first call of this.
    fn moves(&mut self) -> Option<&mut Vec<Move>> {
        None
    }

    fn words(&mut self, visit: Words);
}

pub(super) enum Carrier<'a> {
    Circuits(Box<dyn Circuits + 'a>),
    /// With the steps that wait, and their size.
    Contended(Box<dyn Contended + 'a>, Vec<Queued>, u64),
}

/// Takes the number of messages that have been timed.
pub(super) type Progress<'a> = &'a mut dyn FnMut(u64);

/// Times a workload as it comes. Its memory does not grow with the steps that it has played.
pub struct Timer<'a> {
    network: &'a Network,
    pub(super) carrier: Carrier<'a>,
    pub(super) ledger: Ledger,
    pub(super) clocks: Vec<Moment>,
    arrivals: Vec<Moment>,
    /// For each number of a ticket, that of each rank.
    tickets: Vec<Vec<Moment>>,
    /// Those that have really been played, and whether each move must be.
    pub(super) reconfigurations: u64,
    pub(super) lists_moves: bool,
    phase: PhaseId,
    /// The repeats that are being played.
    depth: u32,
    /// The messages and spells of computing that have really been played.
    pub(super) played: u64,
    /// The last unplanned exchanges of each site, with their time. A time loop has the same in each step.
    reserved: FxHashMap<usize, (Vec<Messages>, Picoseconds)>,
    progress: Option<Progress<'a>>,
}

impl<'a> Timer<'a> {
    /// For the network's own control: compiled circuits, or packets.
    pub fn new(network: &'a Network, ranks: u32, detail: Detail) -> Self {
        let carrier = match network.switching() {
            Switching::Tdm(tdm) => Carrier::Circuits(Box::new(CompiledTdm::new(network, tdm))),
            Switching::Ocs(ocs) => Carrier::Circuits(Box::new(CompiledOcs::new(network, ocs))),
            Switching::Packet(_) => Driver::carrier(network, Flows::new(network), Picoseconds(0)),
        };
        Self::with(network, ranks, carrier, detail)
    }

    pub(super) fn with(
        network: &'a Network,
        ranks: u32,
        carrier: Carrier<'a>,
        detail: Detail,
    ) -> Self {
        Self {
            network,
            carrier,
            ledger: Ledger::new(detail),
            clocks: vec![Moment::default(); ranks as usize],
            arrivals: vec![Moment::default(); ranks as usize],
            tickets: Vec::new(),
            reconfigurations: 0,
            lists_moves: false,
            phase: PhaseId::default(),
            depth: 0,
            played: 0,
            reserved: FxHashMap::default(),
            progress: None,
        }
    }

    /// Now and then, `progress` will get the number of messages that have been timed.
    pub(super) fn watched(self, progress: Progress<'a>) -> Self {
        Self {
            progress: Some(progress),
            ..self
        }
    }

    pub fn play(&mut self, steps: &[Step]) -> Result<(), SimError> {
        for step in steps {
            match step {
                Step::Compute(times) => self.exchange(None, &Messages::default(), Some(times))?,
                Step::Setup {
                    phase,
                    configuration,
                    is_late,
                } => {
                    self.phase = *phase;
                    if let Carrier::Circuits(circuits) = &mut self.carrier {
                        let earliest = is_late.then_some(self.ledger.latest);
                        circuits.configure(configuration, earliest.unwrap_or_default())?;
                    }
                }
                Step::Exchange {
                    site,
                    messages,
                    meanwhile,
                } => self.exchange(Some(*site), messages, meanwhile.as_ref())?,
                Step::Unplanned {
                    phase,
                    site,
                    exchanges,
                    ends_in_barrier,
                } => {
                    self.phase = *phase;
                    self.unplanned(*site, exchanges, *ends_in_barrier)?;
                }
                Step::Background { tickets, body } => {
                    self.await_turn(tickets)?;
                    let clocks =
                        Vec::from_iter(tickets.iter().map(|own| self.clocks[own.0.index()]));
                    self.play(body)?;
                    self.drain()?;
                    for (&(rank, ticket), clock) in tickets.iter().zip(clocks) {
                        self.tickets[ticket as usize][rank.index()] =
                            std::mem::replace(&mut self.clocks[rank.index()], clock);
                    }
                }
                Step::Await(tickets) => {
                    self.await_turn(tickets)?;
                    for &(rank, ticket) in tickets.iter() {
                        self.clocks[rank.index()]
                            .reach(self.tickets[ticket as usize][rank.index()]);
                    }
                }
                Step::Repeat(times, body) => {
                    self.depth += 1;
                    self.repeat(*times, body)?;
                    self.depth -= 1;
                    if let (0, Carrier::Circuits(circuits)) = (self.depth, &mut self.carrier) {
                        circuits.forget();
                    }
                }
            }
        }
        Ok(())
    }

    /// Brings the clocks up to date, and makes room for the tickets.
    fn await_turn(&mut self, tickets: &super::Tickets) -> Result<(), SimError> {
        SimError::check_ranks(tickets.iter().map(|own| own.0), self.clocks.len())?;
        let needed = tickets
            .iter()
            .map(|own| own.1 as usize + 1)
            .fold(self.tickets.len(), usize::max);
        self.tickets
            .resize_with(needed, || vec![Moment::default(); self.clocks.len()]);
        self.drain()
    }

    /// Plays a whole workload on an OCS. Gives its time, and each move in the order of the steps.
    pub fn list_moves(mut self, steps: &[Step]) -> Result<(Picoseconds, Vec<Move>), SimError> {
        self.lists_moves = self.moves().is_some();
        self.play(steps)?;
        Ok((
            self.elapsed()?,
            self.moves().map(std::mem::take).unwrap_or_default(),
        ))
    }

    fn moves(&mut self) -> Option<&mut Vec<Move>> {
        match &mut self.carrier {
            Carrier::Circuits(circuits) => circuits.moves(),
            Carrier::Contended(..) => None,
        }
    }

    /// The messages and spells of computing that it has really played.
    pub fn effort(&self) -> u64 {
        self.played
    }

    /// The latest clock. Later steps share no link with the messages so far.
    pub fn elapsed(&mut self) -> Result<Picoseconds, SimError> {
        self.drain()?;
        SimError::check_time(self.ledger.latest.time)
    }

    /// The time of the whole workload, which has so many sites.
    pub fn finish(mut self, sites: usize) -> Result<(Timing, Journal), SimError> {
        self.elapsed()?;
        Ok(self
            .ledger
            .close(sites, self.network.switching().slot_time()))
    }

    /// Without a site, the ranks only compute.
    fn exchange(
        &mut self,
        site: Option<usize>,
        messages: &Messages,
        meanwhile: Option<&Computing>,
    ) -> Result<(), SimError> {
        let spells = meanwhile.map_or(&[][..], |times| times);
        let named = messages
            .iter()
            .map(|own| own.src.max(own.dst))
            .chain(spells.iter().map(|own| own.0));
        SimError::check_ranks(named, self.clocks.len())?;
        let size = 1 + (messages.len() + spells.len()) as u64;
        let reconfigurations = match &mut self.carrier {
            Carrier::Circuits(_) if messages.is_empty() => 0,
            Carrier::Circuits(circuits) => {
                circuits.carry(messages, self.depth > 0, &self.clocks, &mut self.arrivals)?
            }
            Carrier::Contended(_, queue, _) if site.is_none() && queue.is_empty() => 0,
            Carrier::Contended(_, queue, queued) => {
                queue.push(Queued {
                    phase: self.phase,
                    site,
                    messages: messages.clone(),
                    meanwhile: meanwhile.cloned(),
                });
                *queued += size;
                return if *queued > MOST_QUEUED {
                    self.drain()
                } else {
                    Ok(())
                };
            }
        };
        self.reconfigurations += reconfigurations;
        if self.lists_moves && self.moves().is_some_and(|own| own.len() > MAX_MOVES) {
            return Err(SimError::TooManyMoves);
        }
        let mut reached = Moment::default();
        for &(rank, length) in spells {
            let clock = &mut self.clocks[rank.index()];
            *clock = clock.after_computing(length);
            reached.reach(*clock);
        }
        if let Some(spells) = meanwhile {
            self.ledger.charge_computing(self.phase, spells, reached);
        }
        if let Some(site) = site {
            self.receive(site, messages, reconfigurations);
        }
        self.played += size;
        self.progress
            .iter_mut()
            .for_each(|progress| progress(self.played));
        Ok(())
    }

    fn receive(&mut self, site: usize, messages: &Messages, reconfigurations: u64) {
        if self.lists_exchanges() {
            let wait = |dst: crate::Rank| {
                let clock = self.clocks[dst.index()].time;
                (dst, clock, clock.max(self.arrivals[dst.index()].time))
            };
            let waits = messages.iter().map(|own| wait(own.dst)).collect();
            self.ledger.journal.exchange(site, messages, waits);
        }
        let mut reached = Moment::default();
        for dst in messages.iter().map(|own| own.dst.index()) {
            let arrival = std::mem::take(&mut self.arrivals[dst]);
            self.clocks[dst].reach(arrival);
            reached.reach(arrival);
        }
        self.ledger
            .charge((self.phase, Some(site)), reached, reconfigurations);
    }

    fn unplanned(
        &mut self,
        site: usize,
        exchanges: &[Messages],
        ends_in_barrier: bool,
    ) -> Result<(), SimError> {
        let ranks = self.clocks.len() as u32;
        let Carrier::Circuits(circuits) = &mut self.carrier else {
            return (exchanges.iter())
                .try_for_each(|messages| self.exchange(Some(site), messages, None));
        };
        let time = match self.reserved.get(&site) {
            Some((last, time)) if last == exchanges => *time,
            _ => dynamic::best_reservation(self.network, ranks, exchanges)?,
        };
        self.reserved.insert(site, (exchanges.to_vec(), time));
        let barrier = barrier_time(self.network, ranks) * ends_in_barrier.into();
        let until = self.ledger.latest.after(time).after_barrier(barrier);
        circuits.lend(until);
        self.clocks.fill(until);
        self.ledger.charge((self.phase, Some(site)), until, 0);
        self.played += u64::from(ranks);
        Ok(())
    }

    /// Plays the steps that wait, to their end.
    pub(super) fn drain(&mut self) -> Result<(), SimError> {
        if let Carrier::Contended(control, queue, queued) = &mut self.carrier
            && !queue.is_empty()
        {
            let (played, progress) = (self.played, &mut self.progress);
            let progress =
                &mut |arrived: u64| progress.iter_mut().for_each(|own| own(played + arrived));
            control.play(
                &std::mem::take(queue),
                &mut self.clocks,
                &mut self.ledger,
                progress,
            )?;
            self.played += std::mem::take(queued);
        }
        Ok(())
    }

    /// Whether the journal still takes every exchange.
    pub(super) fn lists_exchanges(&self) -> bool {
        self.ledger.detail == Detail::Exchanges && !self.ledger.journal.more_exchanges
    }

    /// Every number that grows as time passes.
    pub(super) fn words(&mut self, visit: Words) {
        self.ledger.words(visit);
        let tickets = self.tickets.iter_mut().flatten();
        self.clocks
            .iter_mut()
            .chain(tickets)
            .for_each(|clock| clock.words(visit));
        match &mut self.carrier {
            Carrier::Circuits(circuits) => circuits.words(visit),
            Carrier::Contended(control, ..) => control.words(visit),
        }
    }
}
