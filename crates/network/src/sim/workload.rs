//! What ranks compute and send, in order, with loops left rolled. It has sizes, and no payloads.
//!
//! A rank takes part only in the steps that name it, and waits only for what is sent to it.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{Configuration, Pattern, Picoseconds, Rank};

/// One message: its source, destination and bytes. A message to oneself takes no time.
pub type Message = crate::Connection;

/// Messages that are posted together. Each source posts its own in this order.
pub type Messages = Arc<[Message]>;

/// How long each of some ranks computes.
pub type Computing = Arc<[(Rank, Picoseconds)]>;

/// Some ranks, each once and with the number of one of its tickets. A ticket holds a time, and is used again
/// once nothing awaits it, so the numbers stay small.
pub type Tickets = Arc<[(Rank, u32)]>;

/// Names a phase of the program, so that time can be charged to it.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct PhaseId(pub u32);

/// A workload is a list of these.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Compute(Computing),
    /// Starts a phase. Its circuits are made as early as their ports are free or, if it `is_late`, no
    /// earlier than the ranks get here.
    Setup {
        phase: PhaseId,
        configuration: Arc<Configuration>,
        is_late: bool,
    },
    /// Each rank posts its sends, computes `meanwhile`, and then waits for its receives.
    Exchange {
        site: usize,
        messages: Messages,
        meanwhile: Option<Computing>,
    },
    /// Exchanges, in turn, for which no phase has circuits. On a network of circuits each message reserves
    /// its path, all ranks wait, and no circuit is left.
    Unplanned {
        phase: PhaseId,
        site: usize,
        exchanges: Vec<Messages>,
        ends_in_barrier: bool,
    },
    Repeat(u64, Arc<[Step]>),
    /// The ranks run `body`, which names no others, beside their later steps. Each one's ticket gets its end.
    Background {
        tickets: Tickets,
        body: Arc<[Step]>,
    },
    /// Each rank waits until the time of its ticket.
    Await(Tickets),
}

impl Step {
    pub fn exchange(site: usize, messages: impl Into<Messages>) -> Self {
        Self::Exchange {
            site,
            messages: messages.into(),
            meanwhile: None,
        }
    }

    /// The steps in which each rank waits for what is sent to it, computes, and only then posts its
    /// `messages`, which are sorted by source. `None` if the ranks would wait for each other.
    pub fn relay(
        site: usize,
        messages: &[Message],
        computing: Option<Computing>,
    ) -> Option<Vec<Self>> {
        let mut spells = FxHashMap::from_iter(computing.iter().flat_map(|own| own.iter().copied()));
        let (mut awaited, mut steps) = (FxHashMap::<Rank, usize>::default(), Vec::new());
        messages
            .iter()
            .for_each(|own| *awaited.entry(own.dst).or_default() += 1);
        let mut wave = Vec::from_iter(
            messages
                .iter()
                .filter(|own| !awaited.contains_key(&own.src))
                .copied(),
        );
        let compute = |times: Computing| (!times.is_empty()).then_some(Self::Compute(times));
        while !wave.is_empty() {
            steps.extend(compute(
                wave.iter()
                    .filter_map(|own| spells.remove_entry(&own.src))
                    .collect(),
            ));
            steps.push(Self::exchange(site, wave.as_slice()));
            for arrived in std::mem::take(&mut wave) {
                let left = awaited.entry(arrived.dst).or_default();
                *left -= 1;
                if *left == 0 {
                    let own = &messages[messages.partition_point(|m| m.src < arrived.dst)..];
                    wave.extend(own.iter().take_while(|m| m.src == arrived.dst));
                }
            }
            wave.sort_by_key(|message| message.src);
        }
        let rest = computing
            .iter()
            .flat_map(|own| own.iter())
            .filter(|own| spells.contains_key(&own.0));
        steps.extend(compute(rest.copied().collect()));
        awaited.into_values().all(|left| left == 0).then_some(steps)
    }

    /// The same steps, in which each set-up has the configuration of its phase.
    pub fn configured(steps: &[Self], configurations: &[Arc<Configuration>]) -> Vec<Self> {
        let inner = |body: &[Self]| Self::configured(body, configurations).into();
        let configured = |step: &Self| match step {
            &Self::Setup { phase, is_late, .. } => Self::Setup {
                phase,
                configuration: configurations[phase.0 as usize].clone(),
                is_late,
            },
            Self::Repeat(times, body) => Self::Repeat(*times, inner(body)),
            Self::Background { tickets, body } => Self::Background {
                tickets: tickets.clone(),
                body: inner(body),
            },
            other => other.clone(),
        };
        steps.iter().map(configured).collect()
    }

    /// A set-up whose configuration is [pending](Configuration::pending).
    pub fn setup(phase: usize) -> Self {
        Self::Setup {
            phase: PhaseId(phase as u32),
            configuration: Configuration::pending(),
            is_late: false,
        }
    }

    /// The bytes of all exchanges, counting every repeat.
    pub fn traffic(steps: &[Self]) -> Pattern {
        let mut runs = FxHashMap::<_, (Messages, u64)>::default();
        Self::each(steps, 1, &mut |step, times| {
            if let Self::Exchange { messages, .. } = step {
                let own = runs
                    .entry(messages.as_ptr())
                    .or_insert((messages.clone(), 0));
                own.1 = own.1.saturating_add(times);
            }
        });
        let sent = runs.values().flat_map(|(messages, runs)| {
            messages
                .iter()
                .map(|own| (own.src, own.dst, own.bytes.saturating_mul(*runs)))
        });
        sent.collect()
    }

    /// Its messages and spells of computing, without those of a body.
    pub fn size_once(&self) -> usize {
        match self {
            Self::Repeat(..) | Self::Background { .. } => 0,
            _ => Self::size(std::slice::from_ref(self)) as usize,
        }
    }

    /// The number of messages, counting every repeat.
    pub fn messages(steps: &[Self]) -> u64 {
        Self::weigh(steps, 0)
    }

    /// The messages and the spells of computing, which is about the work of playing every repeat.
    pub(super) fn size(steps: &[Self]) -> u64 {
        Self::weigh(steps, 1)
    }

    fn weigh(steps: &[Self], spell: u64) -> u64 {
        let of = |step: &Self| match step {
            Self::Compute(times) => spell * times.len() as u64,
            Self::Setup { .. } => spell,
            Self::Await(tickets) => spell * tickets.len() as u64,
            Self::Background { body, .. } => Self::weigh(body, spell),
            Self::Exchange { messages, .. } => spell + messages.len() as u64,
            Self::Unplanned { exchanges, .. } => {
                spell + exchanges.iter().map(|own| own.len() as u64).sum::<u64>()
            }
            Self::Repeat(times, body) => times.saturating_mul(Self::weigh(body, spell)),
        };
        steps.iter().map(of).fold(0, u64::saturating_add)
    }

    /// Calls `visit` once for each step but a repeat, in order, with how often the step runs.
    pub fn each(steps: &[Self], runs: u64, visit: &mut dyn FnMut(&Self, u64)) {
        for step in steps {
            match step {
                Self::Repeat(0, _) => {}
                Self::Background { body, .. } => {
                    visit(step, runs);
                    Self::each(body, runs, visit);
                }
                Self::Repeat(times, body) => Self::each(body, runs.saturating_mul(*times), visit),
                _ => visit(step, runs),
            }
        }
    }
}
