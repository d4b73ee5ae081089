//! Merges the ranks' logs into one workload, replays it as it comes, and writes the report.

use std::sync::atomic::Ordering::SeqCst;

use ccopt_network::sim::{Computing, Message, Messages, PhaseId, Step};

use super::log::{self, Call};
use super::replay::Replay;
use super::shared::Shared;
use crate::fault::{Result, message};
use crate::transport::QUESTION_BYTES;
use crate::{Program, Request, Run};

/// Returns when every rank has finished, or with the message of a failure.
pub fn run(program: &Program, shared: Shared) -> std::result::Result<(), String> {
    let location = |call| match call {
        Call::Setup { phase } => Some(&*program.phases[phase].location),
        Call::Transfer { site }
        | Call::Early { site }
        | Call::Relay { site }
        | Call::Complete { site }
        | Call::Barrier { site }
        | Call::Unplanned { site } => Some(&*program.sites[site].location),
        Call::Finish => None,
    };
    let request =
        Request::from_environment(&program.network).map_err(|cause| message(None, cause))?;
    let mut monitor = Monitor {
        replay: Replay::new(program, &request),
        ranks: program.ranks,
        phase: 0,
        begun: None,
    };
    let (mut messages, mut computing) = (Vec::new(), Vec::new());
    loop {
        messages.clear();
        computing.clear();
        let call = log::read(shared, 0, &mut messages, &mut computing);
        for rank in 1..program.ranks {
            let other = log::read(shared, rank, &mut messages, &mut computing);
            if other != call {
                let [here, there] = [call, other].map(|call| location(call).unwrap_or("the end"));
                let cause = format!("rank 0 is at {here} while rank {rank} is at {there}");
                return Err(message(location(call).or(location(other)), cause));
            }
        }
        let computing = (!computing.is_empty()).then(|| computing.as_slice().into());
        (monitor.follow(call, &messages, computing))
            .map_err(|cause| message(location(call), cause))?;
        if call == Call::Finish {
            break;
        }
    }
    let run = Run {
        plans: (shared.ranks.iter().map(|rank| rank.plans.load(SeqCst))).fold(0, u64::max),
        inspections: shared.run.inspections.load(SeqCst),
        peak_rss: (shared.ranks.iter().map(|rank| rank.peak_rss.load(SeqCst))).collect(),
        ..monitor
            .replay
            .finish(&mut |_, _, _| ())
            .map_err(|cause| message(None, cause))?
    };
    run.write().map_err(|cause| message(None, cause))?;
    shared.run.reported.store(true, SeqCst);
    shared.rank(0).bell.ring();
    Ok(())
}

struct Monitor<'a> {
    replay: Replay<'a>,
    ranks: u32,
    phase: usize,
    /// An exchange in two halves, between which the ranks compute up to their next call.
    begun: Option<(Call, Messages)>,
}

impl Monitor<'_> {
    /// Plays a call of all ranks, and their `computing` before it.
    fn follow(
        &mut self,
        call: Call,
        messages: &[Message],
        computing: Option<Computing>,
    ) -> Result<()> {
        let mut steps = match self.begun.take() {
            Some((Call::Relay { site }, messages)) => Step::relay(site, &messages, computing)
                .ok_or("the ranks of a pipeline wait for each other")?,
            Some((Call::Early { site }, messages)) => vec![Step::Exchange {
                site,
                messages,
                meanwhile: computing,
            }],
            _ => Vec::from_iter(computing.map(Step::Compute)),
        };
        let phase = PhaseId(self.phase as u32);
        let unplanned = |site, exchanges, ends_in_barrier| Step::Unplanned {
            phase,
            site,
            exchanges,
            ends_in_barrier,
        };
        match call {
            Call::Setup { phase } => {
                self.phase = phase;
                steps.push(self.replay.setup(phase, messages)?);
            }
            Call::Transfer { site } => steps.push(Step::exchange(site, messages)),
            Call::Early { .. } | Call::Relay { .. } => self.begun = Some((call, messages.into())),
            Call::Barrier { site } if self.ranks > 1 => {
                steps.push(unplanned(site, questions(messages), true))
            }
            Call::Unplanned { site } if !messages.is_empty() => {
                steps.push(unplanned(site, vec![messages.into()], false))
            }
            _ => {}
        }
        self.replay.play(&steps)
    }
}

/// The questions and answers since the last barrier. `answers` has each rank's in order, from the asker
/// to the rank that answered. All ranks' first ones go together, and so on.
fn questions(answers: &[Message]) -> Vec<Messages> {
    let mut exchanges = Vec::<Vec<_>>::new();
    for own in answers.chunk_by(|a, b| a.src == b.src) {
        exchanges.resize(exchanges.len().max(2 * own.len()), Vec::new());
        for (pair, &Message { src, dst, bytes }) in exchanges.chunks_mut(2).zip(own) {
            pair[0].push(Message::new(src, dst, QUESTION_BYTES as u64));
            pair[1].push(Message::new(dst, src, bytes));
        }
    }
    exchanges
        .iter_mut()
        .for_each(|sent| sent.sort_by_key(|own| (own.src, own.dst)));
    exchanges.into_iter().map(Messages::from).collect()
}
