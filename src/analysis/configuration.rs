//! A schedule as the attributes of a `phase.phase`, and back. There a node goes by the number of
//! the rank that sits on it.

use super::site::{number, rank};
use crate::ir::{Attr, Op, Table};
use ccopt_network::{Configuration, Network, Pattern, Picoseconds, Slot, ocs, tdm};

/// The attributes that hold a schedule.
pub(crate) fn attributes(
    configuration: &Configuration,
    network: &Network,
) -> Vec<(&'static str, Attr)> {
    let mut all = vec![
        ("degree", Attr::i64(configuration.degree().into())),
        ("lower_bound", Attr::i64(configuration.lower_bound().into())),
    ];
    let optimal = match configuration {
        Configuration::Tdm(schedule) => {
            let (mut numbers, rank_at) = (Vec::new(), network.ranks_by_node());
            for circuit in &schedule.circuits {
                numbers.extend([circuit.slot.0.into(), circuit.path.len() as i64]);
                numbers.extend(circuit.path.iter().map(|node| i64::from(rank_at(node).0)));
            }
            all.push(("schedule", Attr::table(Table::Slots, &numbers)));
            schedule.optimal
        }
        Configuration::Ocs(schedule) => {
            let circuits = schedule.circuits.iter().flat_map(|c| {
                let (src, dst, plane) = (c.src.0.into(), c.dst.0.into(), c.plane.into());
                [src, dst, c.bytes, plane, c.start.0, c.end.0].map(number)
            });
            let circuits: Vec<_> = circuits.collect();
            all.push(("schedule", Attr::table(Table::Timetable, &circuits)));
            all.push(("time", Attr::i64(number(schedule.time.0))));
            all.push(("time_bound", Attr::i64(number(schedule.time_bound.0))));
            let standing = schedule.standing.iter();
            let standing = standing.flat_map(|c| [c.src.0, c.dst.0, c.plane].map(i64::from));
            let standing: Vec<_> = standing.collect();
            if !standing.is_empty() {
                all.push(("standing", Attr::table(Table::Crosspoints, &standing)));
            }
            schedule.optimal
        }
    };
    all.extend(optimal.then(|| ("optimal", Attr::unit())));
    all
}

/// The schedule of a phase that has that pattern. It is not checked.
pub(crate) fn read(phase: Op, network: &Network, pattern: &Pattern) -> Configuration {
    match table(phase, "schedule", Table::Slots) {
        Some(numbers) => Configuration::Tdm(tdm::Schedule {
            degree: count(phase, "degree"),
            optimal: phase.has("optimal"),
            ..tdm::Schedule::new(
                network,
                slots(numbers, network),
                count(phase, "lower_bound"),
            )
        }),
        None => Configuration::Ocs(timetable(phase, network, pattern)),
    }
}

/// The degree or the lower bound of a phase.
fn count(phase: Op, name: &str) -> u32 {
    narrow(phase.integer(name).unwrap_or(0))
}

fn narrow(number: i64) -> u32 {
    u32::try_from(number).unwrap_or(u32::MAX)
}

fn table(phase: Op, name: &str, table: Table) -> Option<&'static [i64]> {
    phase.attr(name)?.as_table(table)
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

fn timetable(phase: Op, network: &Network, pattern: &Pattern) -> ocs::Schedule {
    let circuit = |&[src, dst, bytes, plane, start, end]: &[i64; 6]| ocs::Circuit {
        src: rank(src),
        dst: rank(dst),
        plane: narrow(plane),
        start: Picoseconds(start as u64),
        end: Picoseconds(end as u64),
        bytes: bytes as u64,
    };
    let crosspoint = |&[src, dst, plane]: &[i64; 3]| ocs::Crosspoint {
        src: rank(src),
        dst: rank(dst),
        plane: narrow(plane),
    };
    let circuits = table(phase, "schedule", Table::Timetable).unwrap_or_default();
    let mut circuits: Vec<_> = circuits.as_chunks().0.iter().map(circuit).collect();
    circuits.sort_by_key(|c| (c.src, c.dst, c.start, c.plane));
    let standing = table(phase, "standing", Table::Crosspoints).unwrap_or_default();
    let time = |name| Picoseconds(phase.integer(name).unwrap_or(0) as u64);
    let mut schedule = ocs::Schedule {
        format: ocs::FORMAT,
        network: network.name(),
        degree: count(phase, "degree"),
        lower_bound: count(phase, "lower_bound"),
        time: time("time"),
        time_bound: time("time_bound"),
        optimal: phase.has("optimal"),
        standing: standing.as_chunks().0.iter().map(crosspoint).collect(),
        circuits,
        packet_switched: Vec::new(),
    };
    let connections = pattern.connections().iter().copied();
    let light = connections.filter(|c| schedule.circuits_between(c.src, c.dst).is_empty());
    schedule.packet_switched = light.collect();
    schedule
}
