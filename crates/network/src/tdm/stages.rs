//! Gives each step of a collective a round of its own, so that the step has the whole frame.

use rustc_hash::FxHashSet;

use super::{Algorithm, Circuit, Schedule, ScheduleError, lower_bound, schedule};
use crate::{Network, Pattern, Slot};

/// A schedule of all the connections of `stages`. A connection lies in the round of the first stage
/// that has it. `None` if one of the stages does not fit a round.
pub fn in_stages<'a>(
    network: &Network,
    stages: impl IntoIterator<Item = &'a Pattern>,
) -> Result<Option<Schedule>, ScheduleError> {
    let (mut seen, mut rounds) = (FxHashSet::default(), Vec::new());
    for stage in stages {
        let new = stage
            .connections()
            .iter()
            .filter(|c| seen.insert((c.src, c.dst)));
        let new: Pattern = new.copied().collect();
        if !new.is_empty() {
            rounds.push(schedule(network, &new, Algorithm::Best)?);
        }
    }
    let widest = rounds.iter().map(|round| round.degree).fold(1, u32::max);
    let most = network.tdm().map_or(0, |tdm| tdm.degree);
    // A narrower round is repeated to fill the frame, and so the frame should leave few slots over.
    let idle = |width: &u32| {
        rounds
            .iter()
            .map(|round| 1000 * (width % round.degree) / width)
            .sum::<u32>()
    };
    let Some(width) = (widest..=most.min(4 * widest)).min_by_key(idle) else {
        return Ok(None);
    };
    let mut circuits = Vec::new();
    for (first, round) in (0..).step_by(width as usize).zip(&rounds) {
        for start in (0..width / round.degree).map(|copy| first + copy * round.degree) {
            circuits.extend(round.circuits.iter().map(|circuit| Circuit {
                slot: Slot(start + circuit.slot.0),
                ..circuit.clone()
            }));
        }
    }
    let all = seen.into_iter().map(|(src, dst)| (src, dst, 0)).collect();
    Ok(Some(Schedule {
        slots_per_round: width,
        ..Schedule::new(network, circuits, lower_bound(network, &all)?)
    }))
}
