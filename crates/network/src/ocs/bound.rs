//! Times that no OCS schedule can beat. They come from the busiest port.

use super::switch::{Crosspoint, ports};
use crate::{Connection, OcsParameters, Pattern, Picoseconds, Rate, Stop};

/// What one port has to do over all its planes.
#[derive(Clone, Copy, Default)]
struct Load {
    bytes: u64,
    /// Its connections for which no circuit stands.
    moves: u64,
    /// The circuits that stand for its other connections.
    standing: u64,
}

impl Load {
    fn sending(self, ocs: &OcsParameters) -> Picoseconds {
        divided(ocs.rate.time(self.bytes), ocs.planes.into())
    }

    fn moving(self, ocs: &OcsParameters) -> Picoseconds {
        ocs.reconfig * self.moves.div_ceil(ocs.planes.into())
    }

    /// The port's work, spread evenly. A plane that is used needs a circuit, so the best number of
    /// planes is either all of them or as many as have one anyway.
    fn time(self, ocs: &OcsParameters) -> Picoseconds {
        let spread = |planes: u64| {
            let moves = self.moves.max(planes.saturating_sub(self.standing));
            divided(ocs.rate.time(self.bytes) + ocs.reconfig * moves, planes)
        };
        let all = u64::from(ocs.planes);
        match all.min(self.moves + self.standing) {
            0 => Picoseconds(0),
            needed => spread(all).min(spread(needed)).max(self.moving(ocs)),
        }
    }
}

fn divided(time: Picoseconds, parts: u64) -> Picoseconds {
    Picoseconds(time.0.div_ceil(parts))
}

/// The bound when every connection takes a circuit. `standing` is sorted.
pub(super) fn on_circuits(
    ocs: &OcsParameters,
    pattern: &Pattern,
    standing: &[Crosspoint],
) -> Picoseconds {
    let mut loads = vec![Load::default(); 2 * pattern.ranks() as usize];
    for connection in pattern.connections() {
        let standing = standing_for(connection, standing).len() as u64;
        for port in ports(connection.src, connection.dst) {
            let load = &mut loads[port];
            load.bytes = load.bytes.saturating_add(connection.bytes);
            load.moves += u64::from(standing == 0);
            load.standing += standing;
        }
    }
    let most = |time: fn(Load, &OcsParameters) -> Picoseconds| {
        let times = loads.iter().map(|&load| time(load, ocs));
        times.max().unwrap_or_default()
    };
    match ocs.stop {
        Stop::Ports => most(Load::time),
        Stop::All => most(Load::sending) + most(Load::moving),
    }
}

/// The circuits of `connection` among `standing`, which is sorted.
pub(super) fn standing_for<'a>(
    connection: &Connection,
    standing: &'a [Crosspoint],
) -> &'a [Crosspoint] {
    let pair = (connection.src, connection.dst);
    let rest = &standing[standing.partition_point(|c| (c.src, c.dst) < pair)..];
    &rest[..rest.partition_point(|c| (c.src, c.dst) == pair)]
}

/// The bound for the whole network, its packet network included. `standing` is sorted.
pub(super) fn time(ocs: &OcsParameters, pattern: &Pattern, standing: &[Crosspoint]) -> Picoseconds {
    let Some(packet_rate) = ocs.packet_rate else {
        return on_circuits(ocs, pattern, standing);
    };
    let mut by_port = vec![(Vec::new(), 0); 2 * pattern.ranks() as usize];
    for connection in pattern.connections() {
        for port in ports(connection.src, connection.dst) {
            by_port[port].0.push(connection.bytes);
            by_port[port].1 += standing_for(connection, standing).len() as u64;
        }
    }
    let times = by_port
        .into_iter()
        .map(|(sizes, standing)| hybrid_port(ocs, packet_rate, sizes, standing));
    times.max().unwrap_or_default()
}

/// However many of a port's connections go as packets, each network carries at least that many of
/// the lightest; and together they carry all the bytes.
fn hybrid_port(
    ocs: &OcsParameters,
    packet_rate: Rate,
    mut sizes: Vec<u64>,
    standing: u64,
) -> Picoseconds {
    sizes.sort_unstable();
    let mut lightest = vec![0u64];
    for size in &sizes {
        lightest.push(lightest[lightest.len() - 1].saturating_add(*size));
    }
    let with_circuits = |circuits: usize| {
        let load = Load {
            bytes: lightest[circuits],
            moves: (circuits as u64).saturating_sub(standing),
            standing: if circuits == 0 { 0 } else { standing },
        };
        let packets = packet_rate.time(lightest[sizes.len() - circuits]);
        load.time(ocs).max(packets)
    };
    let planes = ocs.rate.0.saturating_mul(ocs.planes.into());
    let together = Rate(planes.saturating_add(packet_rate.0)).time(lightest[sizes.len()]);
    let best = (0..=sizes.len()).map(with_circuits).min();
    best.unwrap_or_default().max(together)
}
