//! A schedule without its times: the transfers of each stage, in order.

use super::forwarding::Share;
use super::switch::{Crosspoint, Switch};
use super::timetable::{Timetable, Transfer};
use super::{Circuit, bound};
use crate::{OcsParameters, Pattern, Picoseconds, Stop};

#[derive(Clone, Default)]
pub(super) struct Layout {
    pub stages: Vec<Vec<Transfer>>,
    /// Sorted. Empty if each connection has circuits of its own, in one stage.
    pub table: Vec<Share>,
    /// Whether bytes pass through nodes within a stage, so that its circuits work together.
    pub is_fluid: bool,
    pub packets: Pattern,
}

impl Layout {
    /// On sorted circuits that stand together. A link's circuits share its bytes evenly.
    pub fn standing(
        ocs: &OcsParameters,
        circuits: &[Crosspoint],
        pattern: &Pattern,
        table: Vec<Share>,
    ) -> Self {
        let is_fluid = !table.is_empty();
        let mut loads: Pattern = table
            .iter()
            .map(|own| (own.node, own.next, own.bytes))
            .collect();
        if !is_fluid {
            loads = pattern.clone();
        }
        if ocs.duplex {
            loads = loads.union(
                &loads
                    .connections()
                    .iter()
                    .map(|own| (own.dst, own.src, 0))
                    .collect(),
            );
        }
        let transfers = loads.connections().iter().flat_map(|link| {
            let own = bound::standing_for(link, circuits);
            let count = own.len() as u64;
            (0..).zip(own).map(move |(number, &at)| Transfer {
                at,
                bytes: link.bytes / count + u64::from(number < link.bytes % count),
                round: 0,
            })
        });
        Self {
            stages: vec![transfers.collect()],
            table,
            is_fluid,
            packets: Pattern::default(),
        }
    }

    /// Moves it up by so many planes.
    pub fn lift(&mut self, planes: u32) {
        self.stages
            .iter_mut()
            .flatten()
            .for_each(|own| own.at.plane += planes);
    }

    /// The circuits, sorted, when each stage starts as the one before ends.
    pub fn timed(&self, ocs: &OcsParameters, standing: &[Crosspoint]) -> Vec<Circuit> {
        let (mut switch, mut all, mut now) = (
            Switch::holding(standing.iter().copied()),
            Vec::new(),
            Picoseconds(0),
        );
        for (stage, transfers) in (0..).zip(&self.stages) {
            let timetable = Timetable::new(ocs, switch, transfers.clone());
            let made = now + timetable.starts.iter().copied().max().unwrap_or_default();
            let longest = ocs
                .rate
                .time(transfers.iter().map(|own| own.bytes).max().unwrap_or(0));
            all.extend(transfers.iter().zip(timetable.starts).map(
                |(&Transfer { at, bytes, .. }, start)| {
                    let (start, length) = if self.is_fluid {
                        (made, longest)
                    } else {
                        (now + start, ocs.rate.time(bytes))
                    };
                    Circuit {
                        src: at.src,
                        dst: at.dst,
                        plane: at.plane,
                        start,
                        end: start + length,
                        bytes,
                        stage,
                    }
                },
            ));
            now = if self.is_fluid {
                made + longest
            } else {
                now + timetable.end.time
            };
            switch = timetable.switch;
        }
        // Under `stop=all`, a start marks a round, and so has to stay.
        if ocs.stop == Stop::Ports {
            all.sort_unstable_by_key(|c| (c.crosspoint(), c.start));
            all.dedup_by(|next, kept| {
                let follows = (next.crosspoint(), next.start, next.stage)
                    == (kept.crosspoint(), kept.end, kept.stage);
                if follows {
                    (kept.end, kept.bytes) = (next.end, kept.bytes + next.bytes);
                }
                follows
            });
        }
        all.sort_unstable_by_key(|c| (c.src, c.dst, c.start, c.plane, c.stage));
        all
    }
}
