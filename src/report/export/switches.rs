//! What sets a machine up: tables for its switches, and the nodes of the ranks.

use crate::report::Report;
use ccopt_network::ocs::Duplex;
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

/// `time_slice`, `node1`, `node2`, `port1` and `port2`. Slices count through all phases.
fn circuits(report: &Report) -> Vec<[u32; 5]> {
    let slices = report
        .phases
        .iter()
        .flat_map(|phase| match &*phase.schedule {
            Configuration::Ocs(schedule) => schedule.slices(Duplex::Yes),
            _ => Vec::new(),
        });
    let rows = (0..).zip(slices).flat_map(|(slice, mut circuits)| {
        circuits.sort_unstable();
        (circuits.into_iter()).map(move |c| [slice, c.src.0, c.dst.0, c.plane, c.plane])
    });
    rows.collect()
}

pub(in crate::report) fn circuits_json(report: &Report, to: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer(&mut *to, &circuits(report))?;
    writeln!(to)
}

pub(in crate::report) fn circuits_csv(report: &Report, to: &mut dyn Write) -> io::Result<()> {
    writeln!(to, "time_slice,node1,node2,port1,port2")?;
    let mut rows = circuits(report).into_iter();
    rows.try_for_each(|row| writeln!(to, "{}", row.map(|n| n.to_string()).join(",")))
}

/// Open MPI's rank file, in which `+nK` is host K of the allocation.
pub(in crate::report) fn rank_file(report: &Report, to: &mut dyn Write) -> io::Result<()> {
    let node = |rank| report.machine.node_of(Rank(rank));
    (0..report.ranks).try_for_each(|rank| writeln!(to, "rank {rank}=+n{} slot=0", node(rank)))
}
