//! Puts the events of all ranks in one order, as exchanges that the timing engine can play.
//!
//! A send goes in the first exchange after those that its rank has waited for. The network stays
//! in a phase until no rank can go on in it.

use super::steps::{Move, Splits};
use super::{Event, Label, Trace};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};

/// So many nanoseconds of computing between two sends put them in two exchanges.
const LONG_SPELL: u64 = 1_000_000;
/// A message of so many bytes may outlast several exchanges.
const LONG_BYTES: u64 = 1 << 16;

#[derive(Clone, Copy)]
pub struct Sent {
    pub origin: u32,
    pub src: u32,
    pub dst: u32,
    pub bytes: u64,
    /// If its receiver goes on to send before it waits: the receiver's ticket for it, from 1 on.
    pub ticket: Option<u32>,
}

/// Each rank awaits its tickets, computes, sends, computes `meanwhile`, and waits for what is sent to it.
#[derive(Default)]
pub struct Exchange {
    /// `None` until some message needs one.
    pub phase: Option<usize>,
    pub awaits: Vec<(u32, u32)>,
    /// Ranks, with nanoseconds.
    pub before: Vec<(u32, u64)>,
    pub sent: Vec<Sent>,
    pub meanwhile: Vec<(u32, u64)>,
}

/// A message's exchange, and its position there unless nothing is sent.
type Posted = (usize, Option<usize>);

#[derive(Default)]
struct Rank<'a> {
    events: &'a [Event],
    /// What is left of a collective, with its origin.
    moves: (u32, VecDeque<Move>),
    /// The first exchange in which it can send, and the one after the last in which it has.
    ready: usize,
    sent_before: usize,
    /// The peer of its last message of a collective, and that message's exchange.
    served: Option<(u32, usize)>,
    /// The computing that no exchange has yet.
    busy: u64,
    /// The exchange in which each ticket was last awaited.
    tickets: Vec<usize>,
    /// By sender, the messages that it has not received yet.
    inbox: FxHashMap<(u32, Label), VecDeque<Posted>>,
    /// The phase that it waits for.
    wants: Option<usize>,
}

struct Order<'a> {
    trace: &'a Trace,
    splits: &'a Splits,
    phases: &'a [Option<usize>],
    computes: bool,
    ranks: Vec<Rank<'a>>,
    exchanges: Vec<Exchange>,
    /// The present phase, and its first exchange.
    phase: Option<usize>,
    first: usize,
    pending: VecDeque<u32>,
    is_pending: Vec<bool>,
}

/// `phases` has the phase of each origin. Computing counts only if it `computes`.
pub fn order(
    trace: &Trace,
    phases: &[Option<usize>],
    splits: &Splits,
    computes: bool,
) -> Vec<Exchange> {
    let mut order = Order {
        trace,
        splits,
        phases,
        computes,
        ranks: Vec::from_iter(trace.events.iter().map(|events| Rank {
            events,
            ..Rank::default()
        })),
        exchanges: Vec::new(),
        phase: None,
        first: 0,
        pending: VecDeque::new(),
        is_pending: vec![false; trace.events.len()],
    };
    (0..trace.ranks()).for_each(|rank| order.wake(rank));
    loop {
        while let Some(rank) = order.pending.pop_front() {
            order.is_pending[rank as usize] = false;
            while order.advance(rank).is_some() {}
        }
        let mut wanted = BTreeMap::<usize, Vec<u32>>::new();
        for (number, rank) in (0..).zip(&order.ranks) {
            rank.wants
                .into_iter()
                .for_each(|phase| wanted.entry(phase).or_default().push(number));
        }
        let stuck = || {
            order
                .ranks
                .iter()
                .position(|own| !own.events.is_empty() || !own.moves.1.is_empty())
        };
        if let Some((phase, ranks)) = wanted
            .into_iter()
            .max_by_key(|(phase, ranks)| (ranks.len(), Reverse(*phase)))
        {
            (order.phase, order.first) = (Some(phase), order.exchanges.len());
            ranks.into_iter().for_each(|rank| order.wake(rank));
        } else if let Some(number) = stuck() {
            // A wildcard took the message that a later receive names, or a non-blocking collective was overtaken.
            let rank = &mut order.ranks[number];
            _ = rank
                .moves
                .1
                .pop_front()
                .map(drop)
                .or_else(|| rank.events.split_off_first().map(drop));
            order.wake(number as u32);
        } else {
            break;
        }
    }
    let before = (0..)
        .zip(&order.ranks)
        .map(|(number, rank)| (number, rank.busy))
        .filter(|own| own.1 > 0)
        .collect();
    order.exchanges.push(Exchange {
        phase: order.phase,
        before,
        ..Exchange::default()
    });
    order.exchanges
}

impl Order<'_> {
    fn wake(&mut self, rank: u32) {
        if !std::mem::replace(&mut self.is_pending[rank as usize], true) {
            self.pending.push_back(rank);
        }
    }

    /// The exchange that a rank is ready for.
    fn current(&mut self, rank: u32) -> &mut Exchange {
        let (ready, phase) = (&mut self.ranks[rank as usize].ready, self.phase);
        *ready = self.first.max(*ready);
        self.exchanges
            .resize_with(self.exchanges.len().max(*ready + 1), || Exchange {
                phase,
                ..Exchange::default()
            });
        &mut self.exchanges[*ready]
    }

    /// Takes a rank's next event. `None` if it must wait, or has ended.
    fn advance(&mut self, number: u32) -> Option<()> {
        let rank = &mut self.ranks[number as usize];
        if let Some(next) = rank.moves.1.front() {
            let origin = rank.moves.0;
            match *next {
                Move::Send(dst, bytes) => {
                    self.send(number, (origin, dst, Label::Collective), bytes)?
                }
                Move::Receive(src) => self.receive(number, Some(src), Some(Label::Collective))?,
            }
            return self.ranks[number as usize].moves.1.pop_front().map(drop);
        }
        match *rank.events.first()? {
            Event::Send {
                origin,
                dst,
                label,
                bytes,
            } => self.send(number, (origin, dst, label), Some(bytes))?,
            Event::Receive { src, label } => self.receive(number, src, label)?,
            Event::Collective(ref part) => {
                rank.moves = (part.origin, self.trace.moves(part, self.splits).into())
            }
            Event::Access {
                origin,
                src,
                dst,
                bytes,
            } if src != dst => {
                _ = self.post(
                    number,
                    Sent {
                        origin,
                        src,
                        dst,
                        bytes,
                        ticket: None,
                    },
                )?
            }
            Event::Flush if rank.sent_before > rank.ready => self.overlap(number),
            Event::Compute(time) if self.computes => rank.busy += time,
            _ => {}
        }
        self.ranks[number as usize]
            .events
            .split_off_first()
            .map(drop)
    }

    /// Lets a rank compute during its exchange, and go on to the next.
    fn overlap(&mut self, number: u32) {
        let busy = std::mem::take(&mut self.ranks[number as usize].busy);
        self.current(number)
            .meanwhile
            .extend((busy > 0).then_some((number, busy)));
        self.ranks[number as usize].ready += 1;
    }

    fn post(&mut self, number: u32, sent: Sent) -> Option<Posted> {
        let rank = &mut self.ranks[number as usize];
        rank.wants = self.phases[sent.origin as usize].filter(|&own| Some(own) != self.phase);
        rank.wants.is_none().then_some(())?;
        if rank.busy >= LONG_SPELL && rank.sent_before > rank.ready.max(self.first) {
            self.overlap(number);
        }
        let busy = std::mem::take(&mut self.ranks[number as usize].busy);
        let exchange = self.current(number);
        exchange.before.extend((busy > 0).then_some((number, busy)));
        exchange.sent.push(sent);
        let (position, rank) = (exchange.sent.len() - 1, &mut self.ranks[number as usize]);
        rank.sent_before = rank.ready + 1;
        Some((rank.ready, Some(position)))
    }

    fn send(
        &mut self,
        src: u32,
        (origin, dst, label): (u32, u32, Label),
        bytes: Option<u64>,
    ) -> Option<()> {
        let rank = &mut self.ranks[src as usize];
        let posted = match bytes.filter(|_| src != dst) {
            Some(bytes) => {
                // Two shards for one peer would arrive as one, and could not be passed on as they come.
                rank.ready += usize::from(
                    label == Label::Collective && rank.served == Some((dst, rank.ready)),
                );
                self.post(
                    src,
                    Sent {
                        origin,
                        src,
                        dst,
                        bytes,
                        ticket: None,
                    },
                )?
            }
            None => (rank.ready, None),
        };
        if label == Label::Collective && posted.1.is_some() {
            self.ranks[src as usize].served = Some((dst, posted.0));
        }
        self.ranks[dst as usize]
            .inbox
            .entry((src, label))
            .or_default()
            .push_back(posted);
        self.wake(dst);
        Some(())
    }

    /// A wildcard whose status the program ignores is taken to wait for the earliest message that it could.
    fn receive(&mut self, number: u32, src: Option<u32>, label: Option<Label>) -> Option<()> {
        let rank = &mut self.ranks[number as usize];
        let matches = |key: &(u32, Label)| {
            src.is_none_or(|own| own == key.0)
                && label.map_or(matches!(key.1, Label::Tag(0..)), |own| own == key.1)
        };
        let heads = || {
            rank.inbox
                .iter()
                .filter(|own| matches(own.0))
                .map(|(&key, queue)| (queue[0], key))
                .min()
        };
        let key = src.zip(label).or_else(|| Some(heads()?.1))?;
        let queue = rank.inbox.get_mut(&key)?;
        let (exchange, position) = queue.pop_front()?;
        if queue.is_empty() {
            rank.inbox.remove(&key);
        }
        let Some(position) = position else {
            rank.ready = rank.ready.max(exchange);
            return Some(());
        };
        let sent = &mut self.exchanges[exchange].sent[position];
        if exchange >= rank.ready.max(self.first) {
            self.overlap(number);
        } else if rank.sent_before > exchange + 1 && (self.computes || sent.bytes >= LONG_BYTES) {
            let free = rank
                .tickets
                .iter()
                .position(|&awaited| awaited <= exchange)
                .unwrap_or(rank.tickets.len());
            rank.tickets.resize(rank.tickets.len().max(free + 1), 0);
            sent.ticket = Some(free as u32 + 1);
            if rank.busy > 0 || rank.sent_before > rank.ready {
                self.overlap(number);
            }
            self.current(number).awaits.push((number, free as u32 + 1));
            let rank = &mut self.ranks[number as usize];
            rank.tickets[free] = rank.ready;
        }
        let rank = &mut self.ranks[number as usize];
        rank.ready = rank.ready.max(exchange + 1);
        Some(())
    }
}
