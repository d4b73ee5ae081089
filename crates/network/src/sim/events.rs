//! Runs the ranks through some steps, event by event, over a network under some [`Control`].
//!
//! Events happen in order of time, then of [`Urgency`], then of their making.

use super::ports::PacketPorts;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::ledger::Ledger;
use super::moment::{Moment, Words};
use super::timer::{Carrier, Progress};
use super::{Computing, Detail, Message, Messages, PhaseId, SimError};
use crate::routing::Router;
use crate::{Network, Picoseconds, Rank, Way};

/// Progress is reported after this many messages.
const REPORT_EVERY: u64 = 1 << 12;

/// An exchange or, without a site, a spell of computing.
pub(super) struct Queued {
    pub phase: PhaseId,
    pub site: Option<usize>,
    pub messages: Messages,
    pub meanwhile: Option<Computing>,
}

/// A network in which later messages may hinder earlier ones.
pub(super) trait Contended {
    /// Plays steps until all their messages have arrived.
    fn play(
        &mut self,
        steps: &[Queued],
        clocks: &mut [Moment],
        ledger: &mut Ledger,
        progress: Progress,
    ) -> Result<(), SimError>;

    /// The messages of one loop that are worth playing.
    fn sample(&self) -> u64;

    fn words(&mut self, visit: Words);
}

/// A message that its sender has reached. Its ranks stand for their nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Posted {
    pub message: Message,
    /// From its end to its arrival.
    delay: Picoseconds,
    clock: Moment,
    wait: u32,
}

/// Decides when messages arrive. It passes each to [`Agenda::deliver`] once.
pub(super) trait Control {
    type Event: Ord;

    const SAMPLE: u64 = 1 << 21;

    fn post(&mut self, posted: Posted, agenda: &mut Agenda<Self::Event>) -> Result<(), SimError>;

    fn handle(&mut self, event: Self::Event, agenda: &mut Agenda<Self::Event>);

    /// When each port and link was last in use, if the control lets later steps start before earlier ones
    /// have ended elsewhere.
    fn last_uses(&mut self) -> Option<&mut [Picoseconds]> {
        None
    }
}

/// A control that knows when a message will have been sent as soon as it is posted.
pub(super) struct Foreseen<F>(pub F);

impl<F: FnMut(Message, Picoseconds) -> Picoseconds> Control for Foreseen<F> {
    type Event = std::convert::Infallible;

    fn post(&mut self, posted: Posted, agenda: &mut Agenda<Self::Event>) -> Result<(), SimError> {
        agenda.deliver(posted, self.0(posted.message, agenda.now));
        Ok(())
    }

    fn handle(&mut self, event: Self::Event, _: &mut Agenda<Self::Event>) {
        match event {}
    }
}

/// Whatever is given up at some time can be claimed at that same time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Urgency {
    Release,
    Arrival,
    Claim,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Due<E> {
    /// For that wait, from a sender that had that clock.
    Arrival(u32, Moment),
    /// A rank has computed up to its next send.
    Resume(Rank),
    Control(E),
}

/// An event's time, its urgency, and the number of events made before it.
type Order = (Picoseconds, Urgency, u64);

pub(super) struct Agenda<E> {
    pub now: Picoseconds,
    made: u64,
    events: BinaryHeap<Reverse<(Order, Due<E>)>>,
}

impl<E: Ord> Agenda<E> {
    pub fn add(&mut self, time: Picoseconds, urgency: Urgency, event: E) {
        self.push(time, urgency, Due::Control(event));
    }

    /// The last byte of a message leaves at `sent`.
    pub fn deliver(&mut self, posted: Posted, sent: Picoseconds) {
        self.push(
            sent + posted.delay,
            Urgency::Arrival,
            Due::Arrival(posted.wait, posted.clock),
        );
    }

    fn push(&mut self, time: Picoseconds, urgency: Urgency, due: Due<E>) {
        self.events.push(Reverse(((time, urgency, self.made), due)));
        self.made += 1;
    }
}

/// What a rank does next. Steps and waits go by their positions.
#[derive(Clone, Copy)]
enum Action {
    Send { dst: Rank, bytes: u64, wait: u32 },
    Compute { length: Picoseconds, step: u32 },
    Wait(u32),
}

/// One rank's receives in one step.
struct Wait {
    rank: Rank,
    step: u32,
    missing: u32,
    /// The rank's clock when it came to wait.
    since: Picoseconds,
    arrived: Moment,
}

struct Ranks<'a> {
    clocks: &'a mut [Moment],
    /// What each has yet to do, last first.
    actions: Vec<Vec<Action>>,
    /// Whether each has a [`Due::Resume`] to come.
    is_computing: Vec<bool>,
    /// In the order of their steps.
    waits: Vec<Wait>,
    /// For each step, when its last rank had computed.
    computed: Vec<Moment>,
}

impl<'a> Ranks<'a> {
    fn new(steps: &[Queued], clocks: &'a mut [Moment]) -> Self {
        let (mut actions, mut waits) = (vec![Vec::new(); clocks.len()], Vec::<Wait>::new());
        let mut last_wait = vec![None; clocks.len()];
        for (step, queued) in (0..).zip(steps) {
            let first = waits.len() as u32;
            for &Message { src, dst, bytes } in
                queued.messages.iter().filter(|own| own.src != own.dst)
            {
                let wait = last_wait[dst.index()]
                    .filter(|&wait| wait >= first)
                    .unwrap_or_else(|| {
                        waits.push(Wait {
                            rank: dst,
                            step,
                            missing: 0,
                            since: Picoseconds(0),
                            arrived: Moment::default(),
                        });
                        waits.len() as u32 - 1
                    });
                last_wait[dst.index()] = Some(wait);
                waits[wait as usize].missing += 1;
                actions[src.index()].push(Action::Send { dst, bytes, wait });
            }
            for &(rank, length) in queued.meanwhile.iter().flat_map(|own| own.iter()) {
                actions[rank.index()].push(Action::Compute { length, step });
            }
            for wait in first..waits.len() as u32 {
                actions[waits[wait as usize].rank.index()].push(Action::Wait(wait));
            }
        }
        actions.iter_mut().for_each(|own| own.reverse());
        Self {
            is_computing: vec![false; clocks.len()],
            clocks,
            actions,
            waits,
            computed: vec![Moment::default(); steps.len()],
        }
    }

    fn charge(&self, steps: &[Queued], ledger: &mut Ledger) {
        let mut waits = &self.waits[..];
        for ((step, queued), &computed) in (0..).zip(steps).zip(&self.computed) {
            if let Some(spells) = &queued.meanwhile {
                ledger.charge_computing(queued.phase, spells, computed);
            }
            let own;
            (own, waits) = waits.split_at(waits.partition_point(|wait| wait.step == step));
            let Some(site) = queued.site else { continue };
            ledger.charge(
                (queued.phase, Some(site)),
                own.iter()
                    .map(|wait| wait.arrived)
                    .max()
                    .unwrap_or_default(),
                0,
            );
            if ledger.detail == Detail::Exchanges {
                let spans = own
                    .iter()
                    .map(|wait| (wait.rank, wait.since, wait.since.max(wait.arrived.time)));
                ledger
                    .journal
                    .exchange(site, &queued.messages, spans.collect());
            }
        }
    }
}

pub(super) struct Driver<'a, C: Control> {
    network: &'a Network,
    control: C,
    agenda: Agenda<C::Event>,
    /// From the end of a message to its arrival, besides its hops.
    delay: Picoseconds,
    /// If hops take time.
    router: Option<Router>,
    domain_ports: PacketPorts,
}

impl<'a, C: Control + 'a> Driver<'a, C> {
    pub fn carrier(network: &'a Network, control: C, delay: Picoseconds) -> Carrier<'a> {
        let agenda = Agenda {
            now: Picoseconds(0),
            made: 0,
            events: BinaryHeap::new(),
        };
        let router = (network.latency().0 > 0).then(|| Router::new(network));
        Carrier::Contended(
            Box::new(Self {
                network,
                control,
                agenda,
                delay,
                router,
                domain_ports: PacketPorts::in_domains(network),
            }),
            Vec::new(),
            0,
        )
    }

    /// Lets a rank go on until it has to wait.
    fn advance(&mut self, ranks: &mut Ranks, rank: Rank) -> Result<(), SimError> {
        let (actions, clock) = (
            &mut ranks.actions[rank.index()],
            &mut ranks.clocks[rank.index()],
        );
        while let Some(&action) = actions.last() {
            match action {
                Action::Send { .. } if clock.time > self.agenda.now => {
                    if !std::mem::replace(&mut ranks.is_computing[rank.index()], true) {
                        self.agenda
                            .push(clock.time, Urgency::Arrival, Due::Resume(rank));
                    }
                    break;
                }
                Action::Send { dst, bytes, wait } if self.network.way(rank, dst) == Way::Domain => {
                    let arrival = self.domain_ports.cross_domain(
                        self.network,
                        Message::new(rank, dst, bytes),
                        *clock,
                    );
                    self.agenda.push(
                        arrival.time.max(self.agenda.now),
                        Urgency::Arrival,
                        Due::Arrival(wait, *clock),
                    );
                }
                Action::Send { dst, bytes, wait } => {
                    let [from, to] = [rank, dst].map(|own| self.network.node_of(own));
                    let hops = self.router.as_mut().and_then(|own| own.distance(from, to));
                    let delay = self.delay + self.network.latency() * hops.unwrap_or(0).into();
                    let message = Message::new(Rank(from.0), Rank(to.0), bytes);
                    self.control.post(
                        Posted {
                            message,
                            delay,
                            clock: *clock,
                            wait,
                        },
                        &mut self.agenda,
                    )?;
                }
                Action::Compute { length, step } => {
                    *clock = clock.after_computing(length);
                    ranks.computed[step as usize].reach(*clock);
                }
                Action::Wait(wait) => match &mut ranks.waits[wait as usize] {
                    Wait {
                        missing: 0,
                        since,
                        arrived,
                        ..
                    } => {
                        *since = clock.time;
                        clock.reach(*arrived);
                    }
                    _ => break,
                },
            }
            actions.pop();
        }
        Ok(())
    }
}

impl<'a, C: Control + 'a> Contended for Driver<'a, C> {
    fn play(
        &mut self,
        steps: &[Queued],
        clocks: &mut [Moment],
        ledger: &mut Ledger,
        progress: Progress,
    ) -> Result<(), SimError> {
        if self.control.last_uses().is_some() {
            self.agenda.now = Picoseconds(0);
        }
        let (mut ranks, mut arrived) = (Ranks::new(steps, clocks), 0u64);
        for rank in (0..ranks.clocks.len() as u32).map(Rank) {
            self.advance(&mut ranks, rank)?;
        }
        while let Some(Reverse(((time, ..), due))) = self.agenda.events.pop() {
            self.agenda.now = SimError::check_time(time)?;
            match due {
                Due::Control(event) => self.control.handle(event, &mut self.agenda),
                Due::Resume(rank) => {
                    ranks.is_computing[rank.index()] = false;
                    self.advance(&mut ranks, rank)?;
                }
                Due::Arrival(wait, posted) => {
                    let wait = &mut ranks.waits[wait as usize];
                    wait.arrived.reach(posted.after(time - posted.time));
                    wait.missing -= 1;
                    let rank = wait.rank;
                    self.advance(&mut ranks, rank)?;
                    arrived += 1;
                    if arrived.is_multiple_of(REPORT_EVERY) {
                        progress(arrived);
                    }
                }
            }
        }
        ranks.charge(steps, ledger);
        Ok(())
    }

    fn sample(&self) -> u64 {
        C::SAMPLE
    }

    fn words(&mut self, visit: Words) {
        match self.control.last_uses() {
            Some(times) => times.iter_mut().for_each(|time| visit(&mut time.0)),
            None => visit(&mut self.agenda.now.0),
        }
    }
}
