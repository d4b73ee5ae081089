//! A run as a time-independent trace for SimGrid's `smpirun -replay`, with the network as a platform.

use crate::report::{Report, Writer};
use anyhow::{Result, ensure};
use ccopt_network::routing::Router;
use ccopt_network::{Node, Rank, Routing, Topology};
use std::collections::{BTreeMap, BTreeSet};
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

/// Up to so many hosts, a platform lists the one path of each pair, if the network has no choice.
const MOST_ROUTED: u32 = 512;

/// Each host is on a switch, and each port and link is one way. The links into a host have no latency of
/// their own, except on a fat-tree, where they are hops.
fn platform(report: &Report, to: &mut dyn Write) -> io::Result<()> {
    let (network, mut router) = (&report.machine, Router::new(&report.machine));
    let (rate, ports) = (
        network.switching().rate().0 as f64,
        f64::from(network.switching().ports()),
    );
    let switch = |node: Node| match network.topology() {
        Topology::Crossbar(_) => "switch0".to_owned(),
        Topology::FatTree(tree) => format!("switch{}", tree.leaf_of(node)),
        _ => format!("switch{node}"),
    };
    let hosts = Vec::from_iter((0..network.hosts()).map(|rank| network.node_of(Rank(rank))));
    // Each with its bandwidth over the rate, and whether it is a hop.
    let mut links = BTreeMap::new();
    let mut join = |a: String, b: String, width: f64, hops: [bool; 2]| {
        links.extend([
            ((a.clone(), b.clone()), (width, hops[0])),
            ((b, a), (width, hops[1])),
        ]);
    };
    for &host in &hosts {
        let hops = match network.topology() {
            Topology::FatTree(tree) => {
                join(
                    switch(host),
                    "spine".to_owned(),
                    ports * tree.uplink(),
                    [true; 2],
                );
                [true; 2]
            }
            topology => [matches!(topology, Topology::Crossbar(_)), false],
        };
        join(format!("node{host}"), switch(host), ports, hops);
    }
    for node in (0..network.nodes()).map(Node) {
        links.extend(
            router
                .hops(node)
                .into_iter()
                .map(|hop| ((switch(node), switch(hop.to)), (1.0, true))),
        );
    }
    let is_routed = network.switching().routing() == Routing::Xy
        && network.topology().sides().is_some()
        && network.hosts() <= MOST_ROUTED;
    writeln!(to, "<?xml version='1.0'?>")?;
    writeln!(
        to,
        r#"<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">"#
    )?;
    writeln!(to, r#"<platform version="4.1">"#)?;
    let routing = if is_routed { "Full" } else { "DijkstraCache" };
    writeln!(to, r#"<zone id="{}" routing="{routing}">"#, network.name())?;
    for host in &hosts {
        writeln!(to, r#"  <host id="node{host}" speed="1Gf"/>"#)?;
    }
    for name in BTreeSet::from_iter(
        links
            .keys()
            .map(|own| &own.0)
            .filter(|own| !own.starts_with("node")),
    ) {
        writeln!(to, r#"  <router id="{name}"/>"#)?;
    }
    for ((a, b), (width, is_hop)) in &links {
        let latency = network.latency().0 as f64 * f64::from(*is_hop) / 1e12;
        writeln!(
            to,
            r#"  <link id="{a}-{b}" bandwidth="{}bps" latency="{latency}s"/>"#,
            rate * width
        )?;
    }
    let mut route = |stops: &[String]| {
        let links = String::from_iter(
            stops
                .windows(2)
                .map(|ends| format!(r#"<link_ctn id="{}-{}"/>"#, ends[0], ends[1])),
        );
        writeln!(
            to,
            r#"  <route src="{}" dst="{}" symmetrical="NO">{links}</route>"#,
            stops[0],
            stops[stops.len() - 1]
        )
    };
    if is_routed {
        for (&src, &dst) in hosts
            .iter()
            .flat_map(|src| hosts.iter().map(move |dst| (src, dst)))
        {
            if let Some(path) = router.route(src, dst).filter(|_| src != dst) {
                let switches = [src]
                    .into_iter()
                    .chain(path.iter().map(|hop| hop.to))
                    .map(switch);
                route(&Vec::from_iter(
                    [format!("node{src}")]
                        .into_iter()
                        .chain(switches)
                        .chain([format!("node{dst}")]),
                ))?;
            }
        }
    } else {
        links.into_keys().try_for_each(|(a, b)| route(&[a, b]))?;
    }
    writeln!(to, "</zone>\n</platform>")
}
