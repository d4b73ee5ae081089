//! Chooses the connections that are too light for a circuit and go over the packet network.

use super::bound;
use super::switch::{Crosspoint, ports};
use crate::{Connection, OcsParameters, Pattern, Picoseconds, Rate};

/// The limit on a packet port's bytes is found to one part in this many.
const PRECISION: u64 = 256;

/// A pattern, shared out between the two networks.
#[derive(PartialEq)]
pub(super) struct Division {
    pub circuits: Pattern,
    pub packets: Pattern,
}

/// The time of the packet network's busiest port.
pub(super) fn packet_time(ocs: &OcsParameters, packets: &Pattern) -> Picoseconds {
    let time = |rate: Rate| rate.time(busiest_port(packets));
    ocs.packet_rate.map(time).unwrap_or_default()
}

pub(super) fn busiest_port(pattern: &Pattern) -> u64 {
    let mut bytes = vec![0u64; 2 * pattern.ranks() as usize];
    for connection in pattern.connections() {
        for port in ports(connection.src, connection.dst) {
            bytes[port] = bytes[port].saturating_add(connection.bytes);
        }
    }
    bytes.into_iter().max().unwrap_or(0)
}

/// The divisions worth scheduling: no packets at all, and the two on either side of the point where
/// both networks take equally long.
pub(super) fn divisions(
    ocs: &OcsParameters,
    pattern: &Pattern,
    standing: &[Crosspoint],
) -> Vec<Division> {
    let mut all = vec![Division {
        circuits: pattern.clone(),
        packets: Pattern::default(),
    }];
    let Some(rate) = ocs.packet_rate else {
        return all;
    };
    let mut lightest_first = pattern.connections().to_vec();
    // Equals go by distance round the ranks, which takes as many from one port as from another.
    let ranks = pattern.ranks();
    lightest_first.sort_by_key(|c| (c.bytes, (c.dst.0 + ranks - c.src.0) % ranks));
    let (mut low, mut high) = (0, busiest_port(pattern));
    while high - low > 1 + low / PRECISION {
        let limit = low.midpoint(high);
        let circuits = divide(&lightest_first, ranks, limit).circuits;
        if rate.time(limit) < bound::on_circuits(ocs, &circuits, standing) {
            low = limit;
        } else {
            high = limit;
        }
    }
    all.extend([low, high].map(|limit| divide(&lightest_first, ranks, limit)));
    all.dedup();
    all
}

/// Sends connections as packets for as long as no port has more than `limit` bytes of them.
fn divide(lightest_first: &[Connection], ranks: u32, limit: u64) -> Division {
    let mut room = vec![limit; 2 * ranks as usize];
    let (packets, circuits): (Vec<_>, Vec<_>) = lightest_first.iter().partition(|connection| {
        let ports = ports(connection.src, connection.dst);
        let fits = ports.iter().all(|&port| room[port] >= connection.bytes);
        for port in ports.into_iter().filter(|_| fits) {
            room[port] -= connection.bytes;
        }
        fits
    });
    Division {
        circuits: circuits.into(),
        packets: packets.into(),
    }
}
