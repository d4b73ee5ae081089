//! What ranks compute and send, in order, with loops left rolled. It has sizes, and no payloads.
//!
//! A rank takes part only in the steps that name it, and waits only for what is sent to it.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{Configuration, Picoseconds, Rank};

/// One message: its source, destination and bytes. A message to oneself takes no time.
pub type Message = crate::Connection;

/// Messages that are posted together. Each source posts its own in this order.
pub type Messages = Arc<[Message]>;

/// How long each of some ranks computes.
pub type Computing = Arc<[(Rank, Picoseconds)]>;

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

    /// Its messages and spells of computing. A repeat has none of its own.
    pub fn size_once(&self) -> usize {
        match self {
            Self::Repeat(..) => 0,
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
                Self::Repeat(times, body) => Self::each(body, runs.saturating_mul(*times), visit),
                _ => visit(step, runs),
            }
        }
    }
}
