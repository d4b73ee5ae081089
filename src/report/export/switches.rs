//! What sets a machine up: tables for its switches, and the nodes of the ranks.

use crate::report::Report;
use ccopt_network::ocs::slices;
use ccopt_network::tdm::switches::{self, Setting};
use ccopt_network::{Configuration, Rank, SWITCH_COLUMNS};
use std::io::{self, Write};

pub(in crate::report) fn slot_table(report: &Report, to: &mut dyn Write) -> io::Result<()> {
    writeln!(to, "{}", SWITCH_COLUMNS.join(","))?;
    for (number, phase) in report.phases.iter().enumerate() {
        let Configuration::Tdm(schedule) = &*phase.schedule else {
            continue;
        };
        for setting in switches::settings(schedule) {
            let Setting {
                node,
                slot,
                input,
                output,
                ends,
            } = setting;
            let (src, dst) = ends.unwrap_or_default();
            writeln!(to, "{number},{node},{slot},{input},{output},{src},{dst}")?;
        }
    }
    Ok(())
}

/// `time_slice`, `node1`, `node2`, `port1` and `port2`, and whether those are exactly the circuits that were timed.
pub(in crate::report) fn circuits(report: &Report) -> (Vec<[u32; 5]>, bool) {
    let timed = slices::of_phases(
        report
            .phases
            .iter()
            .filter_map(|own| own.schedule.on_switch()),
    );
    let (mut rows, mut number, mut is_exact) = (Vec::new(), 0, true);
    for slice in timed {
        let duplex = slices::in_duplex(&slice, report.machine.switching().ports());
        is_exact &= duplex.len() == 1
            && slice
                .windows(2)
                .all(|own| (own[0].src, own[0].dst) != (own[1].src, own[1].dst));
        for circuits in duplex {
            rows.extend(
                circuits
                    .into_iter()
                    .map(|[low, high]| [number, low.0.0, high.0.0, low.1, high.1]),
            );
            number += 1;
        }
    }
    (rows, is_exact)
}

pub(in crate::report) fn circuits_json(report: &Report, to: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer(&mut *to, &circuits(report).0)?;
    writeln!(to)
}

pub(in crate::report) fn circuits_csv(report: &Report, to: &mut dyn Write) -> io::Result<()> {
    writeln!(to, "time_slice,node1,node2,port1,port2")?;
    let mut rows = circuits(report).0.into_iter();
    rows.try_for_each(|row| writeln!(to, "{}", row.map(|n| n.to_string()).join(",")))
}

/// Open MPI's rank file, in which `+nK` is host K of the allocation.
pub(in crate::report) fn rank_file(report: &Report, to: &mut dyn Write) -> io::Result<()> {
    let node = |rank| report.machine.node_of(Rank(rank));
    (0..report.ranks).try_for_each(|rank| writeln!(to, "rank {rank}=+n{} slot=0", node(rank)))
}
