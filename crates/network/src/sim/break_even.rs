//! The longest `reconfig` that still hides behind a workload's computing.

use super::{Detail, SimError, Step, Time, Timer};
use crate::{Network, Picoseconds};

/// A run may take longer by one part in so many.
const TOLERANCE: u64 = 1000;
const MOST_TRIALS: u32 = 24;

/// The greatest `reconfig` with which the same schedules take at most 0.1% longer than with none.
/// `None` if no circuit is ever made.
pub fn break_even(
    network: &Network,
    ranks: u32,
    steps: &[Step],
) -> Result<Option<Picoseconds>, SimError> {
    let time = |reconfig: Picoseconds| -> Result<(Time, u64), SimError> {
        let network = network.with_reconfig(reconfig);
        let mut timer = Timer::new(&network, ranks, Detail::Totals);
        timer.play(steps)?;
        timer
            .finish(0)
            .map(|(timing, _)| (timing.time, timing.reconfigurations))
    };
    let (instant, changes) = time(Picoseconds(0))?;
    if changes == 0 {
        return Ok(None);
    }
    let allowed = instant.total() + Picoseconds(instant.total().0 / TOLERANCE);
    let (mut reconfig, mut was_too_long) = (Picoseconds(allowed.0 / changes + 1) * 2, false);
    // The time is convex in `reconfig`, and its slope is the number of changes on the critical path.
    for _ in 0..MOST_TRIALS {
        let (own, _) = time(reconfig)?;
        match (own.total() - allowed).0 {
            0 if was_too_long => break,
            0 => reconfig = reconfig * 4,
            excess => {
                let slope = (own.reconfiguration.0 / reconfig.0.max(1)).max(1);
                (reconfig, was_too_long) = (reconfig - Picoseconds(excess.div_ceil(slope)), true);
            }
        }
    }
    Ok(Some(reconfig))
}
