//! The data of the page's pictures. Budgets keep it to a few megabytes at any size of run.

use crate::report::{Phase, Report, Site, totals};

use ccopt_network::packet::Paths;
use ccopt_network::routing::Router;
use ccopt_network::{Configuration, Network, Node, Pattern, Rank, Topology};
use ccopt_runtime::Traffic;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

/// The costliest phases are drawn, and share the cells of heat maps and the nodes of paths.
const MOST_PHASES: usize = 100;
const MOST_CELLS: usize = 200_000;
const MOST_PATH_NODES: usize = 600_000;
/// The most rows of a heat map. Beyond that, a cell stands for groups of ranks.
const MOST_ROWS: u32 = 256;
/// A larger network is not drawn.
const MOST_NODES: u32 = 4096;
const MOST_LINKS: usize = 50_000;

#[derive(Serialize)]
pub(super) struct Pictures {
    ranks: u32,
    network: Option<Drawing>,
    whole: Matrix,
    phases: BTreeMap<usize, PhasePictures>,
    /// Of the calls of an MPI program that send most.
    sites: BTreeMap<usize, Matrix>,
    /// The phase, start, end, time halted and reconfigurations of each, and 1 if it is computing.
    visits: Vec<[u64; 6]>,
    more_visits: bool,
}

#[derive(Serialize)]
struct Drawing {
    sides: Vec<u32>,
    is_ocs: bool,
    has_circuits: bool,
    /// Sorted. One switch has none.
    links: Vec<(Node, Node)>,
    failed: Vec<(Node, Node)>,
    /// The rank on each node.
    ranks: Vec<Rank>,
}

#[derive(Serialize)]
struct Matrix {
    /// The ranks that a row or a column stands for.
    group: u32,
    /// Row, column and bytes.
    cells: Vec<(u32, u32, u64)>,
    /// If a cell stands for several ranks: the first connections, each with its bytes.
    pairs: Vec<(Rank, Rank, u64)>,
    connections: usize,
    bytes: u64,
}

#[derive(Serialize)]
struct PhasePictures {
    degree: u32,
    time: u64,
    /// Why some of its traffic has no circuit in the picture.
    note: Option<String>,
    matrix: Matrix,
    /// The paths in each of the first slots, and the number of all slots.
    slots: Vec<Vec<Vec<Node>>>,
    slot_count: usize,
    /// A link, or on one switch a node, with the circuits and the bytes that leave by it.
    load: Vec<(usize, u32, u64)>,
}

pub(super) fn of(report: &Report) -> Pictures {
    let network = (!report.phases.is_empty()).then(|| Drawing::of(&report.machine));
    let network = network.flatten();
    let time = |phase: &Phase| phase.run.as_ref().map_or(0, |run| run.time_ps.total.0);
    let mut phases: Vec<_> = report.phases.iter().enumerate().collect();
    phases.sort_by_key(|(_, phase)| Reverse(time(phase)));
    phases.truncate(MOST_PHASES);
    let share = phases.len().max(1);
    let pictures = phases.into_iter().map(|(number, phase)| {
        let sites = report
            .sites
            .iter()
            .filter(|site| site.phase == Some(number));
        let sent = sites.flat_map(|site| site.traffic.iter().flatten());
        let idle = phase.connections.iter().map(|&(src, dst)| (src, dst, 0));
        let traffic = sent.map(triple).chain(idle).collect();
        let mut pictures = PhasePictures {
            degree: phase.degree,
            time: time(phase),
            matrix: Matrix::of(&traffic, report.ranks, MOST_CELLS / share),
            note: note(&report.machine, phase, &traffic),
            slots: Vec::new(),
            slot_count: 0,
            load: Vec::new(),
        };
        if let Some(network) = &network {
            pictures.add_slots(&phase.schedule, MOST_PATH_NODES / share);
            pictures.load = network.load(&report.machine, &phase.schedule, &traffic);
        }
        (number, pictures)
    });
    let phases = pictures.collect();
    let visits = report.journal.visits.iter();
    let visits = visits.map(|v| {
        [
            v.phase.0.into(),
            v.start.0,
            v.end.0,
            v.halted.0,
            v.reconfigurations,
            v.is_computing.into(),
        ]
    });
    let mut sites = Vec::from_iter(
        report
            .sites
            .iter()
            .enumerate()
            .filter(|own| own.1.mpi.is_some()),
    );
    sites
        .sort_by_cached_key(|own| Reverse(totals(own.1.traffic.as_deref().unwrap_or_default())[1]));
    sites.truncate(MOST_PHASES);
    let matrix = |&(number, site): &(usize, &Site)| {
        let idle = site.connections.iter().map(|&(src, dst)| (src, dst, 0));
        let traffic = site
            .traffic
            .iter()
            .flatten()
            .map(triple)
            .chain(idle)
            .collect();
        (
            number,
            Matrix::of(&traffic, report.ranks, MOST_CELLS / sites.len()),
        )
    };
    let whole = report.traffic().iter().map(triple).collect();
    Pictures {
        ranks: report.ranks,
        network,
        sites: sites.iter().map(matrix).collect(),
        whole: Matrix::of(&whole, report.ranks, MOST_CELLS),
        phases,
        visits: visits.collect(),
        more_visits: report.journal.more_visits,
    }
}

fn note(network: &Network, phase: &Phase, traffic: &Pattern) -> Option<String> {
    let sent = traffic.connections().iter();
    let missing = sent
        .filter(|c| !phase.schedule.connects(network, c.src, c.dst))
        .count();
    let packets = phase
        .schedule
        .on_switch()
        .map_or(0, |own| own.packet_switched.len());
    if phase
        .schedule
        .on_switch()
        .is_some_and(|own| missing == 0 && own.forwarding.iter().any(|own| own.next != own.dst))
    {
        return Some(
            "Nodes forward its messages, so a connection may cross several of these circuits."
                .to_owned(),
        );
    }
    let reason = match phase.schedule.circuits() {
        _ if missing == 0 => "they go over the packet network",
        0 => "they are known only as the program runs, so each message reserves its own path",
        _ => {
            "the phase is scheduled anew as the program runs, and this is the first of its schedules that has the \
              greatest degree; messages of inspectors and of shared memory reserve their own paths"
        }
    };
    (missing + packets > 0).then(|| {
        format!(
            "{} of its connections have no circuit here: {reason}.",
            missing + packets
        )
    })
}

fn triple(sent: &Traffic) -> (Rank, Rank, u64) {
    (sent.src, sent.dst, sent.bytes)
}

impl Matrix {
    fn of(traffic: &Pattern, ranks: u32, most_cells: usize) -> Self {
        let mut group = ranks.div_ceil(MOST_ROWS).next_power_of_two();
        loop {
            let mut cells = HashMap::<_, u64>::new();
            for c in traffic.connections() {
                let bytes = cells.entry((c.src.0 / group, c.dst.0 / group)).or_default();
                *bytes = bytes.saturating_add(c.bytes);
            }
            if cells.len() <= most_cells {
                let mut cells: Vec<_> = cells.into_iter().map(|((r, c), n)| (r, c, n)).collect();
                cells.sort_unstable();
                return Self {
                    group,
                    bytes: cells.iter().map(|cell| cell.2).fold(0, u64::saturating_add),
                    cells,
                    pairs: traffic
                        .connections()
                        .iter()
                        .take(if group > 1 { most_cells } else { 0 })
                        .map(|c| (c.src, c.dst, c.bytes))
                        .collect(),
                    connections: traffic.len(),
                };
            }
            group *= 2;
        }
    }
}

impl PhasePictures {
    fn add_slots(&mut self, schedule: &Configuration, mut room: usize) {
        let mut fits = |nodes: usize| {
            let had_room = room > 0;
            room = room.saturating_sub(nodes);
            had_room
        };
        match schedule {
            Configuration::Tdm(schedule) => {
                let mut slots = vec![Vec::new(); schedule.degree as usize];
                for circuit in &schedule.circuits {
                    slots[circuit.slot.index()].push(&circuit.path);
                }
                self.slot_count = slots.len();
                let kept =
                    (slots.iter()).take_while(|paths| fits(paths.iter().map(|p| p.len()).sum()));
                self.slots =
                    (kept.map(|paths| paths.iter().map(|p| p.to_vec()).collect())).collect();
            }
            Configuration::Packet(_) => {}
            Configuration::Ocs(schedule) => {
                let slices = schedule.slices();
                self.slot_count = slices.len();
                let kept = slices.iter().take_while(|slice| fits(2 * slice.len()));
                let paths =
                    kept.map(|slice| slice.iter().map(|c| vec![c.src.node(), c.dst.node()]));
                self.slots = paths.map(Iterator::collect).collect();
            }
        }
    }
}

impl Drawing {
    fn of(network: &Network) -> Option<Self> {
        let nodes = (0..Some(network.nodes()).filter(|&n| n <= MOST_NODES)?).map(Node);
        let (router, mut links) = (Router::new(network), Vec::new());
        if !matches!(network.topology(), Topology::Crossbar(_)) {
            let from = |node| router.hops(node).into_iter().map(move |hop| (node, hop.to));
            links.extend(nodes.clone().flat_map(from));
            links.sort_unstable();
        }
        (links.len() <= MOST_LINKS).then(|| Self {
            sides: network.topology().sides().unwrap_or_default(),
            is_ocs: network.ocs().is_some(),
            has_circuits: !network.is_packet_switched(),
            links,
            failed: network.failed_links().to_vec(),
            ranks: nodes.map(network.ranks_by_node()).collect(),
        })
    }

    /// The circuits of a connection carry equal shares of its bytes.
    fn load(
        &self,
        network: &Network,
        schedule: &Configuration,
        traffic: &Pattern,
    ) -> Vec<(usize, u32, u64)> {
        let mut load = vec![(0, 0u64); self.links.len().max(self.ranks.len())];
        let mut add =
            |at: usize, bytes| load[at] = (load[at].0 + 1, load[at].1.saturating_add(bytes));
        let (router, mut paths) = (Router::new(network), Paths::new(network));
        let leaving = |from: Node| {
            router
                .hops(from)
                .into_iter()
                .map(move |hop| (hop.link.0, (from, hop.to)))
        };
        let ends = HashMap::<_, _>::from_iter((0..network.nodes()).map(Node).flat_map(leaving));
        for c in traffic.connections() {
            match schedule {
                Configuration::Packet(_) if self.links.is_empty() => {
                    add(network.node_of(c.src).index(), c.bytes)
                }
                Configuration::Packet(_) => {
                    let route = paths.route(network.node_of(c.src), network.node_of(c.dst));
                    for &(resource, share) in route.iter().flat_map(|own| own.iter()) {
                        let link = resource
                            .checked_sub(paths.first_link())
                            .and_then(|own| self.links.binary_search(ends.get(&own)?).ok());
                        link.into_iter().for_each(|at| {
                            add(at, (c.bytes as f64 * f64::from(share)).round() as u64)
                        });
                    }
                }
                Configuration::Tdm(schedule) => {
                    let circuits = schedule.circuits_between(c.src, c.dst);
                    for path in circuits.iter().map(|circuit| circuit.path.to_vec()) {
                        for hop in path.windows(2) {
                            let link = self.links.binary_search(&(hop[0], hop[1]));
                            add(
                                link.unwrap_or(hop[0].index()),
                                c.bytes / circuits.len() as u64,
                            );
                        }
                    }
                }
                Configuration::Ocs(schedule) => {
                    let circuits = schedule.circuits_between(c.src, c.dst).len();
                    (0..circuits).for_each(|_| add(c.src.index(), c.bytes / circuits as u64));
                }
            }
        }
        let used = load.into_iter().enumerate().filter(|(_, load)| load.0 > 0);
        used.map(|(at, (circuits, bytes))| (at, circuits, bytes))
            .collect()
    }
}
