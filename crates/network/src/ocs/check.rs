//! Checks an OCS schedule, with no code from the schedulers. A schedule is valid when:
//!
//! - every connection's bytes are all on its circuits, or all on the packet network, or else the
//!   forwarding table is [sound](super::check_table);
//! - a circuit joins two ports of one switch, and keeps to `duplex` and `parallel`;
//! - a circuit lasts as long as its bytes take, and no port of a plane has two at once;
//! - a circuit that did not already stand has both its ports idle for the delay before it starts,
//!   and under `stop=all` every other port as well;
//! - the stated time covers every circuit and packet port, and is no less than the stated bound.

use std::collections::BTreeMap;

use super::{Circuit, Schedule};
use crate::{Network, OcsParameters, Pattern, Rank, Rate, Stop};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CheckError {
    #[error("{0} is not an optical circuit switch")]
    NotOcs(String),
    #[error("the circuits or the packet-switched connections are not sorted")]
    Unsorted,
    #[error("circuit {src}->{dst} on plane {plane} is outside the switch")]
    Outside { src: Rank, dst: Rank, plane: u32 },
    #[error("connection {src}->{dst} is not carried")]
    Missing { src: Rank, dst: Rank },
    #[error("{src}->{dst} is carried, but is not in the pattern or is on both networks")]
    Extra { src: Rank, dst: Rank },
    #[error("connection {src}->{dst} has {bytes} bytes, and the schedule carries {carried}")]
    Bytes {
        src: Rank,
        dst: Rank,
        bytes: u64,
        carried: u128,
    },
    #[error("the schedule sends packets, and the network has no `packet_rate`")]
    NoPacketNetwork,
    #[error("circuit {}->{} at {} is too short for its {} bytes", .0.src, .0.dst, .0.start, .0.bytes)]
    TooShort(Circuit),
    #[error("circuit {}->{} starts at {}, before its ports are ready", .0.src, .0.dst, .0.start)]
    TooEarly(Circuit),
    #[error("data flows while the switch is halted for circuit {}->{} at {}", .0.src, .0.dst, .0.start)]
    Halted(Circuit),
    #[error("the stated {0} does not agree with the circuits")]
    Misstated(&'static str),
    #[error("circuit {}->{} on plane {} {cause}", .circuit.src, .circuit.dst, .circuit.plane)]
    Unfit {
        circuit: Circuit,
        cause: &'static str,
    },
    #[error("the forwarding table is wrong at node {node}, for destination {dst}: {cause}")]
    Forwarding {
        node: Rank,
        dst: Rank,
        cause: &'static str,
    },
}

pub fn check(network: &Network, pattern: &Pattern, schedule: &Schedule) -> Result<(), CheckError> {
    let ocs = (network.ocs()).ok_or_else(|| CheckError::NotOcs(network.name()))?;
    let packets = &schedule.packet_switched;
    let sorted = schedule.circuits.is_sorted_by_key(|c| (c.src, c.dst))
        && packets.is_sorted_by_key(|c| (c.src, c.dst));
    if !sorted {
        return Err(CheckError::Unsorted);
    }
    for circuit in &schedule.circuits {
        let &Circuit {
            src, dst, plane, ..
        } = circuit;
        if plane >= ocs.planes || src.max(dst).0 >= network.nodes() {
            return Err(CheckError::Outside { src, dst, plane });
        }
        let length = circuit.end.0.checked_sub(circuit.start.0);
        if !length.is_some_and(|ps| carries(ocs.rate, ps, circuit.bytes.into())) {
            return Err(CheckError::TooShort(*circuit));
        }
    }
    check_wiring(network, ocs, schedule)?;
    let pattern = &network.on_fabric(pattern);
    match schedule.forwarding.is_empty() {
        true => check_bytes(ocs, pattern, schedule)?,
        false => super::check_table::check(ocs, pattern, schedule)?,
    }
    check_packets(ocs, schedule)?;
    check_ports(ocs, schedule)?;
    let claims = [
        (
            "time",
            schedule.circuits.iter().all(|c| c.end <= schedule.time),
        ),
        ("bound on the time", schedule.time_bound <= schedule.time),
        (
            "bound on the degree",
            schedule.lower_bound <= schedule.degree,
        ),
        (
            "optimality",
            !schedule.optimal || schedule.time_bound == schedule.time,
        ),
    ];
    match claims.into_iter().find(|claim| !claim.1) {
        Some((what, _)) => Err(CheckError::Misstated(what)),
        None => Ok(()),
    }
}

fn carries(rate: Rate, picoseconds: u64, bytes: u128) -> bool {
    u128::from(rate.0) * u128::from(picoseconds) / 8_000_000_000_000 >= bytes
}

fn check_wiring(
    network: &Network,
    ocs: &OcsParameters,
    schedule: &Schedule,
) -> Result<(), CheckError> {
    for pair in schedule
        .circuits
        .chunk_by(|a, b| (a.src, a.dst) == (b.src, b.dst))
    {
        for &circuit in pair {
            let back = || schedule.circuits_between(circuit.dst, circuit.src).iter();
            let together = || {
                pair.iter()
                    .filter(|own| (own.start..own.end).contains(&circuit.start))
                    .count()
            };
            let cause = if !network.share_switches(circuit.src, circuit.dst) {
                "joins ports of different switches"
            } else if ocs.duplex
                && !back().any(|own| (own.plane, own.start) == (circuit.plane, circuit.start))
            {
                "lacks the other direction, which a duplex circuit has"
            } else if ocs.parallel.is_some_and(|most| together() > most as usize) {
                "is one more between its ranks than `parallel` allows"
            } else {
                continue;
            };
            return Err(CheckError::Unfit { circuit, cause });
        }
    }
    Ok(())
}

fn check_bytes(
    ocs: &OcsParameters,
    pattern: &Pattern,
    schedule: &Schedule,
) -> Result<(), CheckError> {
    let by_pair = (schedule.circuits).chunk_by(|a, b| (a.src, a.dst) == (b.src, b.dst));
    let total = |circuits: &[Circuit]| circuits.iter().map(|c| u128::from(c.bytes)).sum();
    let circuits = by_pair.map(|circuits| (circuits[0].src, circuits[0].dst, total(circuits)));
    // The idle direction of a duplex circuit serves no connection.
    let circuits =
        circuits.filter(|own| !ocs.duplex || own.2 > 0 || pattern.position(own.0, own.1).is_some());
    let packets = (schedule.packet_switched.iter()).map(|c| (c.src, c.dst, u128::from(c.bytes)));
    let mut seen = vec![false; pattern.len()];
    for (src, dst, carried) in circuits.chain(packets) {
        let position = pattern.position(src, dst).filter(|&at| !seen[at]);
        let position = position.ok_or(CheckError::Extra { src, dst })?;
        seen[position] = true;
        let bytes = pattern.connections()[position].bytes;
        if carried != bytes.into() {
            return Err(CheckError::Bytes {
                src,
                dst,
                bytes,
                carried,
            });
        }
    }
    match pattern.connections().iter().zip(seen).find(|c| !c.1) {
        Some((&crate::Connection { src, dst, .. }, _)) => Err(CheckError::Missing { src, dst }),
        None => Ok(()),
    }
}

fn check_packets(ocs: &OcsParameters, schedule: &Schedule) -> Result<(), CheckError> {
    let mut loads = BTreeMap::<_, u128>::new();
    for connection in &schedule.packet_switched {
        for port in [("out", connection.src), ("in", connection.dst)] {
            *loads.entry(port).or_default() += u128::from(connection.bytes);
        }
    }
    match (loads.into_values().max(), ocs.packet_rate) {
        (Some(_), None) => Err(CheckError::NoPacketNetwork),
        (Some(bytes), Some(rate)) if !carries(rate, schedule.time.0, bytes) => {
            Err(CheckError::Misstated("time"))
        }
        _ => Ok(()),
    }
}

#[derive(Clone, Copy, Default)]
struct PortState {
    partner: Option<Rank>,
    idle_from: u64,
    circuits: u32,
}

fn check_ports(ocs: &OcsParameters, schedule: &Schedule) -> Result<(), CheckError> {
    let sides = |src, dst, plane| [((false, src, plane), dst), ((true, dst, plane), src)];
    let mut ports = BTreeMap::<_, PortState>::new();
    for (port, partner) in (schedule.standing.iter()).flat_map(|c| sides(c.src, c.dst, c.plane)) {
        ports.entry(port).or_default().partner = Some(partner);
    }
    let mut circuits: Vec<_> = schedule.circuits.iter().collect();
    circuits.sort_by_key(|c| (c.start, c.end));
    let mut all_idle_from = 0;
    for together in circuits.chunk_by(|a, b| a.start == b.start) {
        for &&circuit in together {
            let (mut moves, mut idle_from) = (false, 0);
            for (port, partner) in sides(circuit.src, circuit.dst, circuit.plane) {
                let state = ports.entry(port).or_default();
                moves |= state.partner.replace(partner) != Some(partner);
                idle_from = idle_from.max(state.idle_from);
                state.idle_from = circuit.end.0;
                state.circuits += 1;
            }
            let delay = if moves { ocs.reconfig.0 } else { 0 };
            let Some(moved_at) = (circuit.start.0.checked_sub(delay)).filter(|&t| t >= idle_from)
            else {
                return Err(CheckError::TooEarly(circuit));
            };
            if ocs.stop == Stop::All && delay > 0 && moved_at < all_idle_from {
                return Err(CheckError::Halted(circuit));
            }
        }
        all_idle_from = (together.iter()).fold(all_idle_from, |idle, c| idle.max(c.end.0));
    }
    let degree = ports.values().map(|state| state.circuits).max();
    if degree.unwrap_or(0) != schedule.degree {
        return Err(CheckError::Misstated("degree"));
    }
    Ok(())
}
