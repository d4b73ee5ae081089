//! The time that a workload's computing and its dependences take alone. No network can beat it.

use std::sync::Arc;

use super::moment::{Moment, Words};
use super::timer::{Carrier, Circuits};
use super::{Detail, Messages, SimError, Step, Timer};
use crate::{Configuration, Network, Picoseconds};

/// A message arrives as it is posted.
struct FreeLinks;

impl Circuits for FreeLinks {
    fn configure(&mut self, _: &Arc<Configuration>, _: Moment) -> Result<(), SimError> {
        Ok(())
    }

    fn carry(
        &mut self,
        messages: &Messages,
        _: bool,
        clocks: &[Moment],
        arrivals: &mut [Moment],
    ) -> Result<u64, SimError> {
        messages
            .iter()
            .for_each(|own| arrivals[own.dst.index()].reach(clocks[own.src.index()]));
        Ok(0)
    }

    fn forget(&mut self) {}

    fn lend(&mut self, _: Moment) {}

    fn words(&mut self, _: Words) {}
}

/// Zero if the steps do not compute, or have exchanges for which no phase has circuits.
pub fn on_free_links(network: &Network, steps: &[Step]) -> Result<Picoseconds, SimError> {
    let (mut computes, mut is_planned) = (false, true);
    Step::each(steps, 1, &mut |step, _| {
        computes |= matches!(
            step,
            Step::Compute(_)
                | Step::Exchange {
                    meanwhile: Some(_),
                    ..
                }
        );
        is_planned &= !matches!(step, Step::Unplanned { .. });
    });
    let mut timer = Timer::with(
        network,
        network.hosts(),
        Carrier::Circuits(Box::new(FreeLinks)),
        Detail::Totals,
    );
    timer.play(if computes && is_planned { steps } else { &[] })?;
    timer.elapsed()
}
