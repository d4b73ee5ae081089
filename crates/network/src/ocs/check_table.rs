//! Checks a forwarding table, with no code from the schedulers or the timer. It is sound when:
//!
//! - each node sends on exactly its own bytes for a destination and those that it receives for it;
//! - no bytes go round, and each link's circuits carry exactly the bytes of its entries in each stage;
//! - a node sends bytes on only after they have all arrived or, in the same stage, over circuits that
//!   start and end together with those that bring them.

use rustc_hash::FxHashMap;

use super::{CheckError, Schedule, Share};
use crate::{OcsParameters, Pattern, Picoseconds, Rank};

/// The circuits of one link in one stage.
#[derive(Clone, Copy)]
struct Link {
    /// What they carry, less the entries seen so far.
    bytes: i128,
    span: (Picoseconds, Picoseconds),
    is_even: bool,
}

pub(super) fn check(
    ocs: &OcsParameters,
    pattern: &Pattern,
    schedule: &Schedule,
) -> Result<(), CheckError> {
    let table = &schedule.forwarding;
    if !table.is_sorted() {
        return Err(CheckError::Unsorted);
    } else if !schedule.packet_switched.is_empty() {
        return Err(CheckError::Misstated(
            "use of packets beside a forwarding table",
        ));
    }
    let mut links = FxHashMap::<_, Link>::default();
    for own in &schedule.circuits {
        let span = (own.start, own.end);
        let link = links.entry((own.src, own.dst, own.stage)).or_insert(Link {
            bytes: 0,
            span,
            is_even: true,
        });
        *link = Link {
            bytes: link.bytes + i128::from(own.bytes),
            span: (link.span.0.min(span.0), link.span.1.max(span.1)),
            is_even: link.is_even && link.span == span,
        };
    }
    let mut served = 0;
    for entries in table.chunk_by(|a, b| a.dst == b.dst) {
        served += destination(ocs, pattern, entries, &mut links)?;
    }
    if served < pattern.len() {
        let has_entry = |src, dst| {
            table
                .binary_search_by_key(&(dst, src), |own| (own.dst, own.node))
                .is_ok()
        };
        let own = pattern
            .connections()
            .iter()
            .find(|own| !has_entry(own.src, own.dst));
        own.map_or(Ok(()), |own| {
            Err(CheckError::Missing {
                src: own.src,
                dst: own.dst,
            })
        })?;
    }
    match schedule
        .circuits
        .iter()
        .find(|own| links[&(own.src, own.dst, own.stage)].bytes != 0)
    {
        Some(&circuit) => Err(CheckError::Unfit {
            circuit,
            cause: "does not carry the bytes that the forwarding table gives its link",
        }),
        None => Ok(()),
    }
}

/// Checks the entries of one destination, and counts the connections that they serve.
fn destination(
    ocs: &OcsParameters,
    pattern: &Pattern,
    entries: &[Share],
    links: &mut FxHashMap<(Rank, Rank, u32), Link>,
) -> Result<usize, CheckError> {
    let dst = entries[0].dst;
    let wrong = |node, cause| Err(CheckError::Forwarding { node, dst, cause });
    // What comes to each node, and what leaves it.
    let mut nodes = FxHashMap::<Rank, [Vec<(Share, Link)>; 2]>::default();
    for &own in entries {
        let Some(link) = links.get_mut(&(own.node, own.next, own.stage)) else {
            return wrong(
                own.node,
                "it names a link that has no circuit in that stage",
            );
        };
        if own.next != dst && !ocs.forward {
            return wrong(
                own.next,
                "the node would pass bytes on, which needs forward=true",
            );
        }
        link.bytes -= i128::from(own.bytes);
        nodes.entry(own.next).or_default()[0].push((own, *link));
        nodes.entry(own.node).or_default()[1].push((own, *link));
    }
    let (mut served, mut unsettled) = (0, FxHashMap::default());
    for (&node, [into, out]) in nodes.iter().filter(|own| *own.0 != dst) {
        let own = pattern
            .position(node, dst)
            .map(|at| pattern.connections()[at].bytes);
        let sum =
            |all: &[(Share, Link)]| all.iter().map(|own| u128::from(own.0.bytes)).sum::<u128>();
        if out.is_empty() || sum(out) != sum(into) + u128::from(own.unwrap_or(0)) {
            return wrong(
                node,
                "the bytes that leave it are not its own and those that arrive",
            );
        }
        let follows =
            |(before, first): &(Share, Link), (after, second): &(Share, Link)| match before.stage
                == after.stage
            {
                true => first.is_even && second.is_even && first.span == second.span,
                false => before.stage < after.stage && first.span.1 <= second.span.0,
            };
        if !into
            .iter()
            .all(|before| out.iter().all(|after| follows(before, after)))
        {
            return wrong(node, "bytes leave it before they have arrived");
        }
        served += usize::from(own.is_some());
        unsettled.insert(node, out.len());
    }
    let mut settled = vec![dst];
    while let Some(node) = settled.pop() {
        for (own, _) in nodes.get(&node).into_iter().flat_map(|own| &own[0]) {
            let Some(left) = unsettled.get_mut(&own.node) else {
                return wrong(dst, "bytes leave their destination");
            };
            *left -= 1;
            settled.extend((*left == 0).then_some(own.node));
        }
    }
    unsettled
        .into_iter()
        .filter(|own| own.1 > 0)
        .min()
        .map_or(Ok(served), |own| {
            wrong(own.0, "its bytes go round in a cycle")
        })
}
