//! Patterns that are sent in stages, each with circuits of its own.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::bound;
use super::colouring::Colouring;
use super::forwarding::Share;
use super::groups::Groups;
use super::layout::Layout;
use super::links::Links;
use super::timetable::Transfer;
use crate::{OcsParameters, Pattern, Picoseconds};

const MOST_STAGES: u32 = 4;

/// A forwarding table, and what it sends in each stage.
pub(super) struct Relay {
    pub table: Vec<Share>,
    pub stages: Vec<Pattern>,
    /// The least time of the stages.
    pub floor: Picoseconds,
}

impl Relay {
    /// Bruck's algorithm with the radices that suit `reconfig` best. The distance from a node to a
    /// destination in its group is written in digits, and each stage makes one digit zero.
    pub fn best(ocs: &OcsParameters, pattern: &Pattern) -> Option<Self> {
        let groups = Groups::joined_by([pattern]);
        let size = groups.members.iter().map(Vec::len).max()? as u32;
        let peers = pattern
            .connections()
            .chunk_by(|a, b| a.src == b.src)
            .map(<[_]>::len)
            .max()? as u32;
        let mut radices = Vec::new();
        for stages in 2..=MOST_STAGES {
            let radix = (2u32..).find(|own| own.saturating_pow(stages) >= size)?;
            // One more than a multiple of the planes fills every round.
            let full = [(radix - 1) / ocs.planes, (radix - 1).div_ceil(ocs.planes)]
                .map(|own| own * ocs.planes + 1);
            let worthwhile = |&own: &u32| {
                own > 1 && (stages * (own - 1)).div_ceil(ocs.planes) < peers.div_ceil(ocs.planes)
            };
            radices.extend(
                [radix, full[0], full[1]]
                    .into_iter()
                    .filter(worthwhile)
                    .map(|own| (own, stages)),
            );
        }
        radices.sort_unstable();
        radices.dedup();
        let parts = groups.split(pattern);
        let all = radices
            .into_iter()
            .map(|(radix, stages)| Self::new(ocs, &groups, &parts, radix, stages));
        let mut best = all.min_by_key(|own| own.floor)?;
        best.table.sort_unstable();
        Some(best)
    }

    fn new(
        ocs: &OcsParameters,
        groups: &Groups,
        parts: &[Pattern],
        radix: u32,
        stages: u32,
    ) -> Self {
        let (mut table, mut links) = (
            Vec::new(),
            vec![FxHashMap::<_, u64>::default(); stages as usize],
        );
        for (members, part) in groups.members.iter().zip(parts) {
            let (size, mut held) = (members.len() as u32, part.clone());
            for stage in 0..stages {
                let unit = radix.pow(stage);
                let onward = held.connections().iter().map(|own| {
                    let distance = (own.dst.0 + size - own.src.0) % size;
                    let step = if stage + 1 == stages {
                        distance
                    } else {
                        distance % (unit * radix)
                    };
                    let via = crate::Rank((own.src.0 + step) % size);
                    if step > 0 {
                        let [node, next, dst] =
                            [own.src, via, own.dst].map(|own| members[own.index()]);
                        table.push(Share {
                            dst,
                            node,
                            next,
                            stage,
                            bytes: own.bytes,
                        });
                        let link = links[stage as usize].entry((node, next)).or_default();
                        *link = link.saturating_add(own.bytes);
                    }
                    (via, own.dst, own.bytes)
                });
                held = onward.collect();
            }
        }
        let pattern = |own: FxHashMap<_, _>| {
            own.into_iter()
                .map(|((src, dst), bytes)| (src, dst, bytes))
                .collect()
        };
        let stages: Vec<Pattern> = links.into_iter().map(pattern).collect();
        Self {
            table,
            floor: stages
                .iter()
                .map(|own| bound::on_circuits(ocs, own, &[]))
                .sum(),
            stages,
        }
    }
}

/// One circuit for each pair, in stages whose circuits stand together. That suits any switch, duplex too.
pub(super) fn in_rounds(ocs: &OcsParameters, pattern: &Pattern) -> Layout {
    let (links, ranks) = (Links::new(ocs, ocs.planes), pattern.ranks());
    let mut heaviest = pattern.connections().to_vec();
    // The pairs of one sum form a matching.
    heaviest.sort_by_key(|own| (Reverse(own.bytes), (own.src.0 + own.dst.0) % ranks));
    let mut left =
        indexmap::IndexSet::<_>::from_iter(heaviest.iter().map(|own| links.pair(own.src, own.dst)));
    let mut layout = Layout::default();
    while !left.is_empty() {
        let mut degrees = vec![0u32; 2 * ranks as usize];
        left.iter()
            .flat_map(|&own| links.ends(own))
            .for_each(|end| degrees[end] += 1);
        let colours = degrees
            .into_iter()
            .max()
            .unwrap_or(1)
            .next_multiple_of(ocs.planes);
        let (mut colouring, first) = (Colouring::new(&links, colours), layout.stages.len() as u32);
        left.retain(|&pair| !colouring.insert(pair));
        layout
            .stages
            .resize((first + colours / ocs.planes) as usize, Vec::new());
        for mut at in colouring.finish() {
            let stage = first + at.plane / ocs.planes;
            at.plane %= ocs.planes;
            let bytes = pattern
                .position(at.src, at.dst)
                .map(|own| pattern.connections()[own].bytes);
            layout.table.extend(bytes.map(|bytes| Share {
                dst: at.dst,
                node: at.src,
                next: at.dst,
                stage,
                bytes,
            }));
            layout.stages[stage as usize].push(Transfer {
                at,
                bytes: bytes.unwrap_or(0),
                round: 0,
            });
        }
    }
    layout.table.sort_unstable();
    layout
}
