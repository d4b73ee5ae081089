//! Merges the ranks' logs into one trace, replays it as it comes, and writes the report.

use std::sync::atomic::Ordering::SeqCst;

use super::log::{self, Call};
use super::replay::Replay;
use super::shared::Shared;
use crate::fault::message;
use crate::{Program, Run};

/// Returns when every rank has finished, or with the message of a failure.
pub fn run(program: &Program, shared: Shared) -> Result<(), String> {
    let location = |call| match call {
        Call::Setup { phase } => Some(&*program.phases[phase].location),
        Call::Transfer { site }
        | Call::Relay { site }
        | Call::Barrier { site }
        | Call::Unplanned { site } => Some(&*program.sites[site].location),
        Call::Finish => None,
    };
    let request = crate::Request::from_environment().map_err(|cause| message(None, cause))?;
    let mut replay = Replay::new(program, &request);
    let mut messages = Vec::new();
    loop {
        messages.clear();
        let call = log::read(shared, 0, &mut messages);
        for rank in 1..program.ranks {
            let other = log::read(shared, rank, &mut messages);
            if other != call {
                let [here, there] = [call, other].map(|call| location(call).unwrap_or("the end"));
                let cause = format!("rank 0 is at {here} while rank {rank} is at {there}");
                return Err(message(location(call).or(location(other)), cause));
            }
        }
        let replayed = match call {
            Call::Setup { phase } => replay.setup(phase, &messages),
            Call::Transfer { site } => replay.exchange(site, &messages),
            Call::Relay { site } => replay.relay(site, &messages),
            Call::Barrier { site } => replay.barrier(site, &messages),
            Call::Unplanned { site } => replay.unplanned(site, &messages),
            Call::Finish => break,
        };
        replayed.map_err(|cause| message(location(call), cause))?;
    }
    let run = Run {
        plans: (shared.ranks.iter().map(|rank| rank.plans.load(SeqCst))).fold(0, u64::max),
        inspections: shared.run.inspections.load(SeqCst),
        peak_rss: (shared.ranks.iter().map(|rank| rank.peak_rss.load(SeqCst))).collect(),
        ..replay.finish().map_err(|cause| message(None, cause))?
    };
    run.write().map_err(|cause| message(None, cause))?;
    shared.run.reported.store(true, SeqCst);
    shared.rank(0).bell.ring();
    Ok(())
}
