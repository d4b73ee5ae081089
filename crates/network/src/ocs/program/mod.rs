//! A switch program: when each circuit is connected and disconnected, and the workload that it serves.
//!
//! With the schedules of its phases, which hold the forwarding tables, it is all that a controller needs.

mod retime;
mod uptime;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::switch::Switch;
use crate::sim::{Computing, Detail, Messages, SimError, Step, Tickets, Timer};
use crate::{Network, Picoseconds, Rank};
pub use retime::{MAX_TRANSFERS, retime};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Disconnect,
    /// The circuit carries data from `reconfig` later.
    Connect,
}

/// A duplex circuit has one event for both directions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Event {
    #[serde(rename = "time_ps")]
    pub time: Picoseconds,
    pub action: Action,
    pub plane: u32,
    pub src: Rank,
    pub dst: Rank,
}

/// A [`Step`], whose lists go by their positions in the program.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Instruction {
    Phase(usize),
    Compute(usize),
    Exchange {
        messages: usize,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        meanwhile: Option<usize>,
    },
    Repeat {
        times: u64,
        body: Vec<Instruction>,
    },
    Background {
        tickets: usize,
        body: Vec<Instruction>,
    },
    Await(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Program {
    #[serde(rename = "time_ps")]
    pub time: Picoseconds,
    /// In the order of their times.
    pub events: Vec<Event>,
    pub steps: Vec<Instruction>,
    pub messages: Vec<Vec<(Rank, Rank, u64)>>,
    pub computing: Vec<Computing>,
    pub tickets: Vec<Tickets>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ProgramError {
    #[error(transparent)]
    Timing(#[from] SimError),
    #[error(
        "some of its circuits are known only as the program runs, so no switch program can list them"
    )]
    Unplanned,
    #[error("event {number}, at {}, {cause}: circuit {}->{} on plane {}", .event.time, .event.src, .event.dst, .event.plane)]
    Event {
        number: usize,
        event: Event,
        cause: &'static str,
    },
    #[error("its steps name {0} {1}, which it does not have")]
    Lacks(&'static str, usize),
    #[error("in phase {phase}, nothing carries the message from {src} to {dst}")]
    Unrouted { phase: usize, src: Rank, dst: Rank },
    #[error(
        "circuit {src}->{dst} on plane {plane} is not connected for long enough after {time}, in phase {phase}"
    )]
    Starved {
        phase: usize,
        src: Rank,
        dst: Rank,
        plane: u32,
        time: Picoseconds,
    },
    #[error("its workload takes {retimed}, and not the {stated} that it states")]
    Late {
        retimed: Picoseconds,
        stated: Picoseconds,
    },
    #[error("its loops make more than {MAX_TRANSFERS} transfers, which is the limit for retiming")]
    TooLong,
}

#[derive(Default)]
struct Lists {
    messages: IndexSet<Messages, FxBuildHasher>,
    computing: IndexSet<Computing, FxBuildHasher>,
    tickets: IndexSet<Tickets, FxBuildHasher>,
}

impl Lists {
    fn instructions(&mut self, steps: &[Step]) -> Result<Vec<Instruction>, ProgramError> {
        let instruction = |step: &Step| {
            Ok(match step {
                Step::Setup { is_late: true, .. } | Step::Unplanned { .. } => {
                    return Err(ProgramError::Unplanned);
                }
                Step::Setup { phase, .. } => Instruction::Phase(phase.0 as usize),
                Step::Compute(spells) => {
                    Instruction::Compute(self.computing.insert_full(spells.clone()).0)
                }
                Step::Exchange {
                    messages,
                    meanwhile,
                    ..
                } => Instruction::Exchange {
                    messages: self.messages.insert_full(messages.clone()).0,
                    meanwhile: meanwhile
                        .clone()
                        .map(|own| self.computing.insert_full(own).0),
                },
                Step::Repeat(times, body) => Instruction::Repeat {
                    times: *times,
                    body: self.instructions(body)?,
                },
                Step::Background { tickets, body } => Instruction::Background {
                    tickets: self.tickets.insert_full(tickets.clone()).0,
                    body: self.instructions(body)?,
                },
                Step::Await(tickets) => {
                    Instruction::Await(self.tickets.insert_full(tickets.clone()).0)
                }
            })
        };
        steps.iter().map(instruction).collect()
    }
}

impl Program {
    /// What the timer does with these steps, whose phases are configured.
    pub fn new(network: &Network, steps: &[Step]) -> Result<Self, ProgramError> {
        let mut lists = Lists::default();
        let instructions = lists.instructions(steps)?;
        let (time, mut moves) =
            Timer::new(network, network.hosts(), Detail::Totals).list_moves(steps)?;
        // A circuit ends when the first of its ports moves, which need not be the first in the order of steps.

        moves.sort_by_key(|own| own.0);
        let (mut switch, mut events) = (Switch::default(), Vec::new());
        for (time, circuit) in moves {
            let changes = switch
                .displaced_by(circuit)
                .map(|own| (Action::Disconnect, own))
                .chain([(Action::Connect, circuit)]);
            let changes = changes.map(|(action, own)| Event {
                time,
                action,
                plane: own.plane,
                src: own.src,
                dst: own.dst,
            });
            events.extend(changes);
            switch.connect(circuit);
        }
        if network.ocs().is_some_and(|own| own.duplex) {
            events = once_for_both(events);
        }
        let triples = |own: Messages| {
            own.iter()
                .map(|own| (own.src, own.dst, own.bytes))
                .collect()
        };
        Ok(Self {
            time,
            events,
            steps: instructions,
            messages: lists.messages.into_iter().map(triples).collect(),
            computing: lists.computing.into_iter().collect(),
            tickets: lists.tickets.into_iter().collect(),
        })
    }

    /// The bytes of all exchanges, counting every repeat.
    pub fn traffic(&self) -> crate::Pattern {
        fn count(steps: &[Instruction], runs: u64, counts: &mut [u64]) {
            for step in steps {
                match step {
                    Instruction::Exchange { messages, .. } => counts
                        .get_mut(*messages)
                        .into_iter()
                        .for_each(|own| *own = own.saturating_add(runs)),
                    Instruction::Repeat { times, body } => {
                        count(body, runs.saturating_mul(*times), counts)
                    }
                    Instruction::Background { body, .. } => count(body, runs, counts),
                    _ => {}
                }
            }
        }
        let mut counts = vec![0; self.messages.len()];
        count(&self.steps, 1, &mut counts);
        let sent = self.messages.iter().zip(counts).filter(|own| own.1 > 0);
        sent.flat_map(|(all, runs)| {
            all.iter()
                .map(move |&(src, dst, bytes)| (src, dst, bytes.saturating_mul(runs)))
        })
        .collect()
    }
}

/// Keeps the first of the two events that change a duplex circuit. A move disconnects before it connects.
fn once_for_both(mut events: Vec<Event>) -> Vec<Event> {
    let mut standing = rustc_hash::FxHashSet::default();
    events.sort_by_key(|own| (own.time, own.action));
    events.retain_mut(|own| {
        (own.src, own.dst) = (own.src.min(own.dst), own.src.max(own.dst));
        match own.action {
            Action::Connect => standing.insert((own.plane, own.src, own.dst)),
            Action::Disconnect => standing.remove(&(own.plane, own.src, own.dst)),
        }
    });
    events
}
