//! A schedule as the attributes of a `phase.phase`, and back. There a node goes by the number of
//! the rank that sits on it.

use super::site::{number, rank};
use crate::ir::{Attr, Table, phase};
use ccopt_network::{Configuration, Network, Pattern, Picoseconds, Slot, ocs, packet, tdm};

/// Gives a phase its schedule.
pub(crate) fn write(phase: phase::Phase, configuration: &Configuration, network: &Network) {
    phase.set_degree(configuration.degree().into());
    phase.set_lower_bound(configuration.lower_bound().into());
    let optimal = match configuration {
        Configuration::Tdm(schedule) => {
            let (mut numbers, rank_at) = (Vec::new(), network.ranks_by_node());
            for circuit in &schedule.circuits {
                numbers.extend([circuit.slot.0.into(), circuit.path.len() as i64]);
                numbers.extend(circuit.path.iter().map(|node| i64::from(rank_at(node).0)));
            }
            phase.set_schedule(Attr::table(Table::Slots, &numbers));
            let is_narrow = network
                .tdm()
                .is_some_and(|tdm| schedule.slots_per_round < tdm.degree);
            phase.set_slots_per_round(is_narrow.then_some(i64::from(schedule.slots_per_round)));
            schedule.optimal
        }
        Configuration::Packet(schedule) => {
            phase.set_schedule(Attr::table(Table::Timetable, &[]));
            phase.set_time(number(schedule.time_bound.0));
            phase.set_time_bound(number(schedule.time_bound.0));
            false
        }
        Configuration::Ocs(schedule) => {
            let circuits = schedule.circuits.iter().flat_map(|c| {
                let (src, dst, plane) = (c.src.0.into(), c.dst.0.into(), c.plane.into());
                [src, dst, c.bytes, plane, c.start.0, c.end.0].map(number)
            });
            let circuits: Vec<_> = circuits.collect();
            phase.set_schedule(Attr::table(Table::Timetable, &circuits));
            phase.set_time(number(schedule.time.0));
            phase.set_time_bound(number(schedule.time_bound.0));
            let standing = schedule.standing.iter();
            let standing = standing.flat_map(|c| [c.src.0, c.dst.0, c.plane].map(i64::from));
            let standing: Vec<_> = standing.collect();
            if !standing.is_empty() {
                phase.set_standing(Attr::table(Table::Crosspoints, &standing));
            }
            let shares = schedule.forwarding.iter().flat_map(|own| {
                [
                    own.node.0.into(),
                    own.next.0.into(),
                    own.dst.0.into(),
                    own.bytes,
                    own.stage.into(),
                ]
                .map(number)
            });
            if !schedule.forwarding.is_empty() {
                phase.set_forwarding(Attr::table(Table::Forwarding, &Vec::from_iter(shares)));
            }
            if schedule.stages() > 1 {
                phase.set_stages(&Vec::from_iter(
                    schedule.circuits.iter().map(|own| own.stage.into()),
                ));
            }
            schedule.optimal
        }
    };
    phase.set_optimal(optimal);
}

/// The schedule of a phase that has that pattern. It is not checked.
pub(crate) fn read(phase: phase::Phase, network: &Network, pattern: &Pattern) -> Configuration {
    match phase.schedule().as_table(Table::Slots) {
        _ if network.is_packet_switched() => Configuration::Packet(packet::Schedule {
            format: ocs::FORMAT,
            network: network.name(),
            time_bound: Picoseconds(phase.time_bound().unwrap_or(0) as u64),
        }),
        Some(numbers) => Configuration::Tdm(tdm::Schedule {
            slots_per_round: (phase.slots_per_round().map(narrow))
                .unwrap_or(network.tdm().map_or(1, |tdm| tdm.degree)),
            degree: narrow(phase.degree()),
            optimal: phase.optimal(),
            ..tdm::Schedule::new(
                network,
                slots(numbers, network),
                narrow(phase.lower_bound()),
            )
        }),
        None => Configuration::Ocs(timetable(phase, network, pattern)),
    }
}

fn narrow(number: i64) -> u32 {
    u32::try_from(number).unwrap_or(u32::MAX)
}

fn slots(mut numbers: &[i64], network: &Network) -> Vec<tdm::Circuit> {
    let mut circuits = Vec::new();
    while let [slot, length, rest @ ..] = numbers {
        let path;
        (path, numbers) = rest.split_at(*length as usize);
        circuits.push(tdm::Circuit {
            src: rank(path[0]),
            dst: rank(path[path.len() - 1]),
            slot: Slot(narrow(*slot)),
            path: path.iter().map(|&at| network.node_of(rank(at))).collect(),
        });
    }
    circuits
}

fn timetable(phase: phase::Phase, network: &Network, pattern: &Pattern) -> ocs::Schedule {
    let circuit = |&[src, dst, bytes, plane, start, end]: &[i64; 6]| ocs::Circuit {
        src: rank(src),
        dst: rank(dst),
        plane: narrow(plane),
        start: Picoseconds(start as u64),
        end: Picoseconds(end as u64),
        bytes: bytes as u64,
        stage: 0,
    };
    let share = |&[node, next, dst, bytes, stage]: &[i64; 5]| ocs::Share {
        dst: rank(dst),
        node: rank(node),
        next: rank(next),
        stage: narrow(stage),
        bytes: bytes as u64,
    };
    let shares = phase
        .forwarding()
        .and_then(|all| all.as_table(Table::Forwarding))
        .unwrap_or_default();
    let mut forwarding = Vec::from_iter(shares.as_chunks().0.iter().map(share));
    forwarding.sort_unstable();
    let crosspoint = |&[src, dst, plane]: &[i64; 3]| ocs::Crosspoint {
        src: rank(src),
        dst: rank(dst),
        plane: narrow(plane),
    };
    let circuits = phase
        .schedule()
        .as_table(Table::Timetable)
        .unwrap_or_default();
    let mut circuits: Vec<_> = circuits.as_chunks().0.iter().map(circuit).collect();
    circuits
        .iter_mut()
        .zip(phase.stages())
        .for_each(|(own, stage)| own.stage = narrow(stage));
    circuits.sort_by_key(|c| (c.src, c.dst, c.start, c.plane));
    let standing = phase
        .standing()
        .and_then(|all| all.as_table(Table::Crosspoints));
    let standing = standing.unwrap_or_default();
    let time = |time: Option<i64>| Picoseconds(time.unwrap_or(0) as u64);
    let mut schedule = ocs::Schedule {
        format: ocs::FORMAT,
        network: network.name(),
        degree: narrow(phase.degree()),
        lower_bound: narrow(phase.lower_bound()),
        time: time(phase.time()),
        time_bound: time(phase.time_bound()),
        optimal: phase.optimal(),
        standing: standing.as_chunks().0.iter().map(crosspoint).collect(),
        circuits,
        packet_switched: Vec::new(),
        forwarding,
    };
    let pattern = network.on_fabric(pattern);
    let light = pattern
        .connections()
        .iter()
        .copied()
        .filter(|c| !schedule.routes(c.src, c.dst));
    schedule.packet_switched = light.collect();
    schedule
}
