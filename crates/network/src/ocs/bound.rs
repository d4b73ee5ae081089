//! Times that no OCS schedule can beat. They come from the busiest port and, where nodes forward, from the
//! hops that bytes must make in any topology.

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

/// The bound for a switch of so many nodes. `standing` is sorted.
pub(super) fn time(
    ocs: &OcsParameters,
    nodes: u32,
    pattern: &Pattern,
    standing: &[Crosspoint],
) -> Picoseconds {
    if !ocs.forward || pattern.is_empty() {
        return direct(ocs, pattern, standing);
    }
    let (delay, bits) = (
        ocs.reconfig.0 as f64,
        f64::from(ocs.planes) * ocs.rate.0 as f64,
    );
    let least = match ocs.packet_rate {
        Some(rate) => 8e12 * busiest_port(pattern) / (bits + rate.0 as f64),
        None => {
            // In less than r + 1 delays, a port makes at most r circuits. More circuits shorten the routes.
            let (hops, most) = (Hops::new(ocs, pattern, nodes), nodes.div_ceil(ocs.planes));
            let (mut low, mut high) = (1, most);
            while low < high {
                let rounds = low.midpoint(high);
                match hops.time(rounds, delay) < f64::from(rounds + 1) * delay {
                    true => high = rounds,
                    false => low = rounds + 1,
                }
            }
            let port = delay + 8e12 * busiest_port(pattern) / bits;
            // What stands saves at most one delay.
            hops.time(low, delay).max(f64::from(low) * delay).max(port)
                - if standing.is_empty() { 0.0 } else { delay }
        }
    };
    Picoseconds((least * (1.0 - 1e-13)).round() as u64)
}

/// The same for the traffic of many phases, from an empty switch. Those may give a connection both networks.
pub(super) fn of_run(ocs: &OcsParameters, nodes: u32, traffic: &Pattern) -> Picoseconds {
    time(
        &OcsParameters {
            forward: ocs.forward || ocs.packet_rate.is_some(),
            ..ocs.clone()
        },
        nodes,
        traffic,
        &[],
    )
}

/// The least time of the transfers alone, on one topology that joins only the ranks of the pattern.
pub(super) fn on_one_topology(ocs: &OcsParameters, pattern: &Pattern) -> Picoseconds {
    let ranks = super::Groups::joined_by([pattern])
        .members
        .iter()
        .map(Vec::len)
        .sum::<usize>();
    let port = 8e12 * busiest_port(pattern) / (f64::from(ocs.planes) * ocs.rate.0 as f64);
    Picoseconds(Hops::new(ocs, pattern, ranks as u32).time(1, 0.0).max(port) as u64)
}

/// The most bytes that one rank sends or receives.
pub(super) fn busiest_port(pattern: &Pattern) -> f64 {
    super::hybrid::busiest_port(pattern) as f64
}

/// Moore's argument: a node with c circuits, among nodes with at most d, reaches c peers in one hop, c·d
/// more in two, and so on. At best its heaviest connections are the nearest.
struct Hops {
    planes: u32,
    nodes: u32,
    /// For each sender, the picoseconds of all but its 0, 1, 2… heaviest connections on one circuit.
    rests: Vec<Vec<f64>>,
}

impl Hops {
    fn new(ocs: &OcsParameters, pattern: &Pattern, nodes: u32) -> Self {
        let rests = pattern
            .connections()
            .chunk_by(|a, b| a.src == b.src)
            .map(|sent| {
                let mut sizes = Vec::from_iter(sent.iter().map(|own| own.bytes));
                sizes.sort_unstable();
                let sums = sizes.into_iter().scan(0.0, |sum, bytes| {
                    *sum += 8e12 * bytes as f64 / ocs.rate.0 as f64;
                    Some(*sum)
                });
                Vec::from_iter(sums).into_iter().rev().collect()
            });
        Self {
            planes: ocs.planes,
            nodes: nodes.max(1),
            rests: rests.collect(),
        }
    }

    /// The sending and moving of all ports, spread evenly, if none makes more than `rounds` circuits.
    /// A port that makes none would be no worse off with one.
    fn time(&self, rounds: u32, delay: f64) -> f64 {
        let (planes, most) = (self.planes as usize, self.planes as usize * rounds as usize);
        let work = |rests: &Vec<f64>, circuits: usize| {
            let reach =
                std::iter::successors(Some((0, circuits)), |&(all, new): &(usize, usize)| {
                    Some((all + new, new.saturating_mul(most)))
                });
            reach.map_while(|(all, _)| rests.get(all)).sum::<f64>()
                + (circuits - planes) as f64 * delay
        };
        let least = |rests: &Vec<f64>| {
            (planes..=most.min(rests.len()).max(planes))
                .map(|own| work(rests, own))
                .fold(f64::MAX, f64::min)
        };
        delay + self.rests.iter().map(least).sum::<f64>() / (f64::from(self.nodes) * planes as f64)
    }
}

/// The bound without forwarding, the packet network included. `standing` is sorted.
pub(super) fn direct(
    ocs: &OcsParameters,
    pattern: &Pattern,
    standing: &[Crosspoint],
) -> Picoseconds {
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
