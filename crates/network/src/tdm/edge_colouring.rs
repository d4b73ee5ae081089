//! The exact schedule when only ports conflict: on a crossbar, or when every path is one hop.
//!
//! Connections are the edges of a bipartite graph from sources to destinations, and by König's
//! theorem its greatest degree is enough slots. Light ports are merged and idle edges added until
//! the graph is regular. Each slot is then a perfect matching, found by random walks along
//! alternating paths, in expected time n log n whatever the degree.

use super::problem::{Plan, Problem};
use super::{Progress, Report, Stage};

const NONE: u32 = u32::MAX;
/// The edges looked at for an unmatched destination before walking on.
const LOOKAHEAD: usize = 8;

#[derive(Clone, Copy)]
struct Edge {
    to: u32,
    /// `NONE` for an idle edge.
    connection: u32,
}

pub(super) fn colour(problem: &Problem, report: Report) -> Plan {
    let (mut edges, degree) = regular_graph(problem);
    let mut slots = vec![0; problem.len()];
    let mut rng = fastrand::Rng::with_seed(0);
    for slot in 0..degree {
        let left = degree - slot;
        let chosen = matching(&edges, degree, left, &mut rng);
        for (row, chosen) in edges.chunks_mut(degree).zip(chosen) {
            let edge = row[chosen as usize];
            row[chosen as usize] = row[left - 1];
            if edge.connection != NONE {
                slots[edge.connection as usize] = slot as u32;
            }
        }
        if problem.len() > super::problem::REPORT_EVERY {
            let (stage, done, total) = (Stage::Packing, slot as u64, degree as u64);
            report(Progress { stage, done, total });
        }
    }
    Plan::new(slots, problem.fixed.clone())
}

/// The edges of each source in rows of equal length, and that length.
fn regular_graph(problem: &Problem) -> (Vec<Edge>, usize) {
    let ports = |connection| {
        problem
            .ports
            .of(connection, problem.ends[connection])
            .map(|port| port as usize)
    };
    let (mut sent, mut received) = (
        vec![0; problem.ports.count()],
        vec![0; problem.ports.count()],
    );
    for [out, into] in (0..problem.len()).map(ports) {
        sent[out] += 1;
        received[into] += 1;
    }
    let degree = sent.iter().chain(&received).copied().max().unwrap_or(0);
    let (source_of, source_loads) = merge(&sent, degree);
    let (destination_of, mut loads) = merge(&received, degree);
    let vertices = source_loads.len().max(loads.len());
    loads.resize(vertices, 0);
    let idle = |to| Edge {
        to,
        connection: NONE,
    };
    let mut edges = vec![idle(NONE); vertices * degree];
    let mut filled = vec![0; vertices];
    for (connection, [out, into]) in (0..).zip((0..problem.len()).map(ports)) {
        let (from, to) = (source_of[out] as usize, destination_of[into]);
        edges[from * degree + filled[from]] = Edge { to, connection };
        filled[from] += 1;
    }
    let spare = (0..).zip(loads);
    let spare = spare.flat_map(|(to, load)| std::iter::repeat_n(to, degree - load));
    for (edge, to) in edges.iter_mut().filter(|e| e.to == NONE).zip(spare) {
        *edge = idle(to);
    }
    (edges, degree)
}

/// Gathers ports into vertices of at most `degree` edges: each port's vertex, and each vertex's load.
fn merge(ports: &[usize], degree: usize) -> (Vec<u32>, Vec<usize>) {
    let mut loads: Vec<usize> = Vec::new();
    let vertex = |&port: &usize| {
        match loads.last_mut() {
            Some(load) if *load + port <= degree => *load += port,
            _ => loads.push(port),
        }
        loads.len() as u32 - 1
    };
    (ports.iter().map(vertex).collect(), loads)
}

/// A perfect matching among the first `left` edges of each row, as positions in the rows.
fn matching(edges: &[Edge], width: usize, left: usize, rng: &mut fastrand::Rng) -> Vec<u32> {
    let vertices = edges.len() / width;
    let row = |source: u32| &edges[source as usize * width..][..left];
    let mut chosen = vec![NONE; vertices];
    let mut partner = vec![NONE; vertices];
    // Following the edge by which the walk last left each source skips the walk's loops.
    let mut exit = vec![0; vertices];
    let mut sources: Vec<u32> = (0..vertices as u32).collect();
    rng.shuffle(&mut sources);
    for start in sources {
        let mut at = start;
        while at != NONE {
            let (row, first) = (row(at), rng.u32(..left as u32) as usize);
            let mut near = (first..left).chain(0..first).take(LOOKAHEAD);
            let free = near.find(|&edge| partner[row[edge].to as usize] == NONE);
            let edge = free.unwrap_or(first);
            exit[at as usize] = edge as u32;
            at = partner[row[edge].to as usize];
        }
        at = start;
        while at != NONE {
            chosen[at as usize] = exit[at as usize];
            let to = row(at)[exit[at as usize] as usize].to;
            at = std::mem::replace(&mut partner[to as usize], at);
        }
    }
    chosen
}
