//! Runs the ranks through a trace, event by event, over a network under some [`Control`].
//!
//! Events happen in order of time, then of [`Urgency`], then of their making.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use crate::sim::{Message, SimError, Trace};
use crate::{Picoseconds, Rank};

/// Progress is reported after this many messages.
const REPORT_EVERY: u64 = 1 << 12;

/// One repeat of one run of the trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Step {
    run: usize,
    repeat: u64,
}

/// A message that its sender has reached.
#[derive(Clone, Copy, Debug)]
pub(super) struct Posted {
    pub message: Message,
    step: Step,
}

/// Decides when messages arrive. It passes each to [`Agenda::deliver`] once.
pub(super) trait Control {
    type Event: Ord;

    fn post(&mut self, posted: Posted, agenda: &mut Agenda<Self::Event>) -> Result<(), SimError>;

    fn handle(&mut self, event: Self::Event, agenda: &mut Agenda<Self::Event>);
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
    Arrival(Rank, Step),
    Control(E),
}

/// An event's time, its urgency, and the number of events made before it.
type Order = (Picoseconds, Urgency, u64);

pub(super) struct Agenda<E> {
    pub now: Picoseconds,
    latency: Picoseconds,
    made: u64,
    events: BinaryHeap<Reverse<(Order, Due<E>)>>,
}

impl<E: Ord> Agenda<E> {
    pub fn add(&mut self, time: Picoseconds, urgency: Urgency, event: E) {
        self.push(time, urgency, Due::Control(event));
    }

    /// The last byte of a message leaves at `sent`.
    pub fn deliver(&mut self, posted: Posted, sent: Picoseconds) {
        let arrival = Due::Arrival(posted.message.dst, posted.step);
        self.push(sent + self.latency, Urgency::Arrival, arrival);
    }

    fn push(&mut self, time: Picoseconds, urgency: Urgency, due: Due<E>) {
        self.events.push(Reverse(((time, urgency, self.made), due)));
        self.made += 1;
    }
}

/// What one rank does in one exchange.
#[derive(Clone, Copy, Default)]
struct Part<'a> {
    sends: &'a [Message],
    receives: u32,
}

/// Where one rank stands in the trace.
#[derive(Clone, Default)]
struct Cursor {
    /// The runs that it has a part in and has not finished, last first.
    runs: Vec<usize>,
    /// The repeats of the first of them that it has begun.
    begun: u64,
    /// The step that it waits in, and the number of messages that it waits for.
    waiting: Option<(Step, u32)>,
}

struct Ranks<'a> {
    trace: &'a Trace,
    /// For each distinct exchange.
    parts: Vec<FxHashMap<Rank, Part<'a>>>,
    cursors: Vec<Cursor>,
    /// The messages that arrived before their receiver reached their step.
    early: FxHashMap<(Rank, Step), u32>,
}

impl<'a> Ranks<'a> {
    fn new(trace: &'a Trace, ranks: u32) -> Result<Self, SimError> {
        let mut all_parts = Vec::new();
        for messages in trace.exchanges() {
            SimError::check_ranks(messages, ranks as usize)?;
            let mut parts = FxHashMap::<_, Part>::default();
            for sends in messages.chunk_by(|a, b| a.src == b.src) {
                parts.entry(sends[0].src).or_default().sends = sends;
            }
            for message in messages {
                parts.entry(message.dst).or_default().receives += 1;
            }
            all_parts.push(parts);
        }
        let mut cursors = vec![Cursor::default(); ranks as usize];
        for (index, run) in trace.runs().iter().enumerate().rev() {
            for rank in all_parts[run.exchange].keys() {
                cursors[rank.index()].runs.push(index);
            }
        }
        Ok(Self {
            trace,
            parts: all_parts,
            cursors,
            early: FxHashMap::default(),
        })
    }

    /// Posts the sends of `rank` until it has to wait or reaches the end.
    fn advance(
        &mut self,
        rank: Rank,
        mut post: impl FnMut(Posted) -> Result<(), SimError>,
    ) -> Result<(), SimError> {
        let cursor = &mut self.cursors[rank.index()];
        while cursor.waiting.is_none()
            && let Some(&index) = cursor.runs.last()
        {
            let run = self.trace.runs()[index];
            let step = Step {
                run: index,
                repeat: cursor.begun,
            };
            cursor.begun += 1;
            if cursor.begun == run.repeats {
                cursor.runs.pop();
                cursor.begun = 0;
            }
            let part = self.parts[run.exchange][&rank];
            for &message in part.sends {
                post(Posted { message, step })?;
            }
            let missing = part.receives - self.early.remove(&(rank, step)).unwrap_or(0);
            cursor.waiting = (missing > 0).then_some((step, missing));
        }
        Ok(())
    }

    fn receive(&mut self, rank: Rank, step: Step) {
        let waiting = &mut self.cursors[rank.index()].waiting;
        match waiting {
            Some((current, 1)) if *current == step => *waiting = None,
            Some((current, missing)) if *current == step => *missing -= 1,
            _ => *self.early.entry((rank, step)).or_default() += 1,
        }
    }
}

/// One trace, ready to run under any control.
pub(super) struct Replay<'a> {
    pub trace: &'a Trace,
    pub ranks: u32,
    /// From the end of a message to its arrival.
    pub latency: Picoseconds,
    /// Takes the number of messages that have arrived.
    pub progress: &'a mut dyn FnMut(u64),
}

impl Replay<'_> {
    /// The time at which the last message arrives.
    pub fn under<C: Control>(&mut self, mut control: C) -> Result<Picoseconds, SimError> {
        let mut ranks = Ranks::new(self.trace, self.ranks)?;
        let mut agenda = Agenda {
            now: Picoseconds(0),
            latency: self.latency,
            made: 0,
            events: BinaryHeap::new(),
        };
        for rank in (0..self.ranks).map(Rank) {
            ranks.advance(rank, |posted| control.post(posted, &mut agenda))?;
        }
        let (mut latest, mut arrived) = (agenda.now, 0u64);
        while let Some(Reverse(((time, ..), due))) = agenda.events.pop() {
            agenda.now = SimError::check_time(time)?;
            match due {
                Due::Control(event) => control.handle(event, &mut agenda),
                Due::Arrival(rank, step) => {
                    ranks.receive(rank, step);
                    ranks.advance(rank, |posted| control.post(posted, &mut agenda))?;
                    (latest, arrived) = (time, arrived + 1);
                    if arrived.is_multiple_of(REPORT_EVERY) {
                        (self.progress)(arrived);
                    }
                }
            }
        }
        Ok(latest)
    }
}
