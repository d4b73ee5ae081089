//! Forwarding tables, and how they divide the bytes of an exchange.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{Connection, Pattern, Rank};

/// An entry of a forwarding table: of all that `node` has for `dst`, so many bytes go to `next`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Share {
    pub dst: Rank,
    pub node: Rank,
    pub next: Rank,
    #[serde(default, skip_serializing_if = "super::schedule::is_zero")]
    pub stage: u32,
    pub bytes: u64,
}

/// The entries of a sorted table for what `node` has for `dst`.
pub(crate) fn entries(table: &[Share], node: Rank, dst: Rank) -> &[Share] {
    let rest = &table[table.partition_point(|own| (own.dst, own.node) < (dst, node))..];
    &rest[..rest.partition_point(|own| (own.dst, own.node) == (dst, node))]
}

/// Divides `bytes` among `parts` in proportion to their weights, rounding up, until none are left. The
/// first part gets a share even of no bytes.
pub(crate) fn divide<T>(
    bytes: u64,
    parts: &[T],
    weight: impl Fn(&T) -> u64,
) -> impl Iterator<Item = (&T, u64)> {
    let mut planned: u128 = parts.iter().map(|own| u128::from(weight(own))).sum();
    let mut left = Some(bytes);
    parts.iter().map_while(move |part| {
        let (rest, weight) = (left?, u128::from(weight(part)));
        let share = match weight == planned {
            true => rest,
            false => (u128::from(rest) * weight).div_ceil(planned) as u64,
        };
        (planned, left) = (planned - weight, Some(rest - share).filter(|&own| own > 0));
        Some((part, share))
    })
}

#[derive(Clone, Copy, Default)]
struct Holder {
    /// The entries that lead to it, and have not been followed.
    awaited: u32,
    bytes: Option<u64>,
    /// The last stage in which bytes arrive, and the most hops that they have made in it.
    arrival: (u32, u32),
}

/// Sends `sent` through a sorted table. Each entry that is used comes with its real bytes, and with the
/// most hops that those have then made in its stage. Fails with a connection that has no route.
pub(crate) fn spread(table: &[Share], sent: &Pattern) -> Result<Vec<(Share, u32)>, Connection> {
    let (mut sent, mut used) = (sent.connections().to_vec(), Vec::new());
    sent.sort_unstable_by_key(|own| (own.dst, own.src));
    let mut holders = FxHashMap::<Rank, Holder>::default();
    for sent in sent.chunk_by(|a, b| a.dst == b.dst) {
        let dst = sent[0].dst;
        let table = &table[table.partition_point(|own| own.dst < dst)..];
        let table = &table[..table.partition_point(|own| own.dst == dst)];
        holders.clear();
        table
            .iter()
            .for_each(|own| holders.entry(own.next).or_default().awaited += 1);
        for own in sent {
            entries(table, own.src, dst).first().ok_or(*own)?;
            holders.entry(own.src).or_default().bytes = Some(own.bytes);
        }
        let nodes = table
            .chunk_by(|a, b| a.node == b.node)
            .map(|own| own[0].node);
        let mut ready =
            Vec::from_iter(nodes.filter(|&node| holders.entry(node).or_default().awaited == 0));
        while let Some(node) = ready.pop() {
            let (Holder { bytes, arrival, .. }, own) = (holders[&node], entries(table, node, dst));
            for (entry, bytes) in bytes
                .into_iter()
                .flat_map(|bytes| divide(bytes, own, |own| own.bytes))
            {
                let hops = 1 + if arrival.0 == entry.stage {
                    arrival.1
                } else {
                    0
                };
                let next = holders.entry(entry.next).or_default();
                next.bytes = Some(next.bytes.unwrap_or(0).saturating_add(bytes));
                next.arrival = next.arrival.max((entry.stage, hops));
                used.push((Share { bytes, ..*entry }, hops));
            }
            for entry in own {
                let next = holders.entry(entry.next).or_default();
                next.awaited -= 1;
                ready.extend((next.awaited == 0).then_some(entry.next));
            }
        }
    }
    Ok(used)
}
