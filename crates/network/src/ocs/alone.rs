//! The best layout for a pattern that has the planes to itself: direct circuits, stages, or one topology.

use super::colouring::Colouring;
use super::layout::Layout;
use super::search::Search;
use super::staged::{self, Relay};
use super::standing::{Designer, Need};
use super::switch::Switch;
use super::{Context, MOST_FORWARDED, bound};
use crate::tdm::Algorithm;
use crate::{Network, OcsParameters, Pattern, Picoseconds};

enum Approach {
    Direct,
    Staged(Relay),
    Standing,
}

/// `ocs` may have fewer planes than the network. The circuits of the context are sorted, and on those planes.
pub(super) fn layout(
    network: &Network,
    ocs: &OcsParameters,
    pattern: &Pattern,
    algorithm: Algorithm,
    context: Context,
) -> Layout {
    let (standing, again) = (context.standing, context.repeats.saturating_sub(1));
    let barrier = crate::sim::barrier_time(network, pattern.ranks());
    let search = Search {
        ocs,
        standing,
        next: context.next,
        repeats: context.repeats,
        barrier,
    };
    let (is_limited, forwards) = (
        ocs.duplex || ocs.parallel.is_some(),
        ocs.forward && algorithm == Algorithm::Best && pattern.len() <= MOST_FORWARDED,
    );
    // Each comes with a time that it is unlikely to beat.
    let direct = bound::direct(ocs, pattern, standing);
    let mut approaches = vec![(direct + (direct - ocs.reconfig) * again, Approach::Direct)];
    if forwards && !is_limited {
        approaches.extend(
            Relay::best(ocs, pattern).map(|own| (own.floor * (again + 1), Approach::Staged(own))),
        );
    }
    if forwards || is_limited {
        let transfer = bound::on_one_topology(ocs, pattern) * (again + 1);
        approaches.push((
            transfer + ocs.reconfig * standing.is_empty().into(),
            Approach::Standing,
        ));
    }
    approaches.sort_by_key(|own| own.0);
    let costed = |layout: Layout| {
        let end = |standing| {
            layout
                .timed(ocs, standing)
                .iter()
                .map(|own| own.end)
                .max()
                .unwrap_or_default()
        };
        let left = Switch::holding(layout.stages.iter().flatten().map(|own| own.at)).crosspoints();
        let barriers = barrier * (layout.stages.len() as u64).saturating_sub(1);
        (
            end(standing) + barriers + (end(&left) + barriers) * again,
            layout,
        )
    };
    let mut best: Option<(Picoseconds, Layout)> = None;
    for (floor, approach) in approaches {
        if best
            .as_ref()
            .is_some_and(|own| own.0.0 <= floor.0.saturating_add(floor.0 / 100))
        {
            break;
        }
        let made = match approach {
            Approach::Direct if is_limited => Some(costed(staged::in_rounds(ocs, pattern))),
            Approach::Direct => {
                let own = search.run(pattern, algorithm);
                Some((
                    own.time,
                    Layout {
                        stages: vec![own.timetable.transfers],
                        packets: own.packets,
                        ..Layout::default()
                    },
                ))
            }
            Approach::Staged(Relay { table, stages, .. }) => {
                let ocs = &OcsParameters {
                    packet_rate: None,
                    ..ocs.clone()
                };
                let search = Search {
                    ocs,
                    standing: &[],
                    next: None,
                    repeats: 1,
                    barrier,
                };
                let stages = stages
                    .iter()
                    .map(|own| search.run(own, algorithm).timetable.transfers)
                    .collect();
                Some(costed(Layout {
                    stages,
                    table,
                    ..Layout::default()
                }))
            }
            Approach::Standing => {
                let (mut designer, need) = (
                    Designer::new(network, ocs),
                    Need {
                        pattern,
                        loads: vec![(pattern, 1.0)],
                    },
                );
                let own = designer.design(&[&need], ocs.planes);
                let circuits = own
                    .as_ref()
                    .map(|own| Colouring::whole(&own.links, ocs.planes, standing));
                own.zip(circuits)
                    .and_then(|(own, circuits)| designer.lay_out(&own, &circuits, 0, pattern))
                    .map(costed)
            }
        };
        best = best.into_iter().chain(made).min_by_key(|own| own.0);
    }
    best.expect("direct circuits carry any pattern").1
}
