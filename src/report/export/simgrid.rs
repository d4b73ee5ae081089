//! A run as a time-independent trace for SimGrid's `smpirun -replay`, with the network as a platform.

use crate::report::{Report, Writer};
use anyhow::{Result, ensure};
use ccopt_network::routing::Router;
use ccopt_network::{Node, Rank, Switching, Topology};
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const ACTIONS: &str = "actions.txt";
/// SimGrid's number for `MPI_BYTE`.
const BYTE: u32 = 6;

pub(in crate::report) fn files<'a>(
    report: &'a Report,
    directory: &Path,
) -> Result<Vec<(PathBuf, Writer<'a>)>> {
    ensure!(
        !report.journal.more_exchanges,
        "the run sent more messages than a trace may have; run fewer steps"
    );
    let files: [(&str, Writer); 4] = [
        ("platform.xml", Box::new(|to| platform(report, to))),
        ("hostfile", Box::new(|to| hosts(report, to))),
        ("trace.txt", Box::new(|to| writeln!(to, "{ACTIONS}"))),
        (ACTIONS, Box::new(|to| actions(report, to))),
    ];
    Ok(files
        .map(|(name, write)| (directory.join(name), write))
        .into())
}

fn hosts(report: &Report, to: &mut dyn Write) -> io::Result<()> {
    let node = |rank| report.machine.node_of(Rank(rank));
    (0..report.ranks).try_for_each(|rank| writeln!(to, "node{}", node(rank)))
}

fn actions(report: &Report, to: &mut dyn Write) -> io::Result<()> {
    (0..report.ranks).try_for_each(|rank| writeln!(to, "{rank} init"))?;
    for exchange in &report.journal.exchanges {
        let mut requests = BTreeMap::<Rank, usize>::new();
        for (action, sends) in [("irecv", false), ("isend", true)] {
            for message in &exchange.messages {
                let ends = [message.dst, message.src];
                let (rank, peer) = (ends[usize::from(sends)], ends[usize::from(!sends)]);
                writeln!(to, "{rank} {action} {peer} 0 {} {BYTE}", message.bytes)?;
                *requests.entry(rank).or_default() += 1;
            }
        }
        (requests.iter()).try_for_each(|(rank, count)| writeln!(to, "{rank} waitall {count}"))?;
    }
    (0..report.ranks).try_for_each(|rank| writeln!(to, "{rank} finalize"))
}

/// Each node is a host on a switch, and each port and link is one way.
fn platform(report: &Report, to: &mut dyn Write) -> io::Result<()> {
    let network = &report.machine;
    let is_one_switch = matches!(network.topology(), Topology::Crossbar(_));
    let switches = if is_one_switch { 1 } else { network.nodes() };
    let rate = match network.switching() {
        Switching::Tdm(tdm) => tdm.rate.0,
        Switching::Ocs(ocs) => ocs.rate.0.saturating_mul(ocs.planes.into()),
    };
    let (router, mut links) = (Router::new(network), Vec::new());
    for node in 0..network.nodes() {
        let (host, switch) = (format!("node{node}"), format!("switch{}", node % switches));
        let hops = (!is_one_switch).then(|| router.hops(Node(node)));
        let neighbours = hops
            .into_iter()
            .flatten()
            .map(|hop| format!("switch{}", hop.to));
        links.extend(neighbours.map(|neighbour| (switch.clone(), neighbour)));
        links.extend([(host.clone(), switch.clone()), (switch, host)]);
    }
    writeln!(to, "<?xml version='1.0'?>")?;
    writeln!(
        to,
        r#"<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">"#
    )?;
    writeln!(to, r#"<platform version="4.1">"#)?;
    writeln!(
        to,
        r#"<zone id="{}" routing="DijkstraCache">"#,
        network.name()
    )?;
    for node in 0..network.nodes() {
        writeln!(to, r#"  <host id="node{node}" speed="1Gf"/>"#)?;
    }
    for switch in 0..switches {
        writeln!(to, r#"  <router id="switch{switch}"/>"#)?;
    }
    for (a, b) in &links {
        writeln!(
            to,
            r#"  <link id="{a}-{b}" bandwidth="{rate}bps" latency="0s"/>"#
        )?;
    }
    for (a, b) in &links {
        let link = format!(r#"<link_ctn id="{a}-{b}"/>"#);
        writeln!(
            to,
            r#"  <route src="{a}" dst="{b}" symmetrical="NO">{link}</route>"#
        )?;
    }
    writeln!(to, "</zone>\n</platform>")
}
