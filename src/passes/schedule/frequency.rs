//! About how often each site runs, and how often each other site is the next to run.

use crate::analysis::outline::{Node, Outline};
use crate::ir::Op;
use indexmap::IndexMap;
use std::collections::{BTreeMap, HashMap, HashSet};

/// A site that is less likely than this to come first or last is taken never to.
const LEAST_CHANCE: f64 = 1e-3;
/// How deep a procedure that calls itself is taken to go.
const RECURSION_DEPTH: f64 = 10.0;
/// Frequencies stop here, so that they stay finite.
const MOST_RUNS: f64 = 1e30;

/// Sites go by their positions among those that send.
#[derive(Default)]
pub(super) struct Frequencies {
    pub runs: Vec<f64>,
    /// For each site, how often each site follows it.
    pub next: Vec<BTreeMap<usize, f64>>,
    /// How often each loop is entered, and the sites in it.
    pub loops: Vec<(f64, Vec<usize>)>,
}

/// The chance of each site to be the first and the last in some code, and that there is none.
#[derive(Clone)]
struct Ends {
    first: BTreeMap<usize, f64>,
    last: BTreeMap<usize, f64>,
    none: f64,
}

impl Ends {
    const NONE: Self = Self {
        first: BTreeMap::new(),
        last: BTreeMap::new(),
        none: 1.0,
    };
}

fn add(sum: &mut BTreeMap<usize, f64>, chances: &BTreeMap<usize, f64>, factor: f64) {
    for (&site, chance) in chances {
        *sum.entry(site).or_default() += chance * factor;
    }
    sum.retain(|_, chance| *chance >= LEAST_CHANCE);
}

struct Walk<'a> {
    outline: &'a Outline,
    numbers: &'a HashMap<Op, usize>,
    /// The procedures that are done, with the sites that they reach.
    done: HashMap<Op, (Ends, HashSet<usize>)>,
    found: Frequencies,
}

impl Frequencies {
    pub(super) fn of(outline: &Outline, numbers: &HashMap<Op, usize>) -> Self {
        let mut walk = Walk {
            outline,
            numbers,
            done: HashMap::new(),
            found: Self {
                runs: vec![0.0; numbers.len()],
                next: vec![BTreeMap::new(); numbers.len()],
                loops: Vec::new(),
            },
        };
        for (procedure, calls) in call_counts(outline) {
            let body = &walk.outline.procedures[&procedure];
            let summary = (walk.list(body, calls), walk.sites(body));
            walk.done.insert(procedure, summary);
        }
        walk.found
    }
}

impl Walk<'_> {
    fn list(&mut self, nodes: &[Node], runs: f64) -> Ends {
        let mut ends = Ends::NONE;
        for node in nodes {
            let mut next = self.node(node, runs);
            self.link(&ends, &next, runs);
            add(&mut ends.first, &next.first, ends.none);
            add(&mut next.last, &ends.last, next.none);
            (ends.last, ends.none) = (next.last, ends.none * next.none);
        }
        ends
    }

    fn node(&mut self, node: &Node, runs: f64) -> Ends {
        let mut ends = Ends::NONE;
        let mut include = |part: &Ends, chance: f64| {
            add(&mut ends.first, &part.first, chance);
            add(&mut ends.last, &part.last, chance);
            ends.none -= chance * (1.0 - part.none);
        };
        match node {
            Node::Site(op) => {
                if let Some(&site) = self.numbers.get(op) {
                    self.found.runs[site] = runs;
                    let only = BTreeMap::from([(site, 1.0)]);
                    (ends.first, ends.last, ends.none) = (only.clone(), only, 0.0);
                }
            }
            Node::Call(callee) => self
                .done
                .get(callee)
                .iter()
                .for_each(|c| include(&c.0, 1.0)),
            Node::Branch(arms) => {
                for (chance, arm) in arms {
                    include(&self.list(arm, runs * chance), *chance);
                }
            }
            Node::Loop(inner) => {
                let body = self.list(&inner.body, (runs * inner.trips).min(MOST_RUNS));
                let (once, ever) = (1.0 - body.none, 1.0 - body.none.powf(inner.trips));
                if once > 0.0 {
                    self.link(
                        &body,
                        &body,
                        runs * (inner.trips * once - ever) / (once * once),
                    );
                    include(&body, ever / once);
                }
                let mut sites = Vec::from_iter(self.sites(&inner.body));
                sites.sort_unstable();
                self.found.loops.push((runs, sites));
            }
        }
        ends
    }

    fn link(&mut self, before: &Ends, after: &Ends, runs: f64) {
        for (&from, p) in &before.last {
            for (&to, q) in &after.first {
                *self.found.next[from].entry(to).or_default() += runs * p * q;
            }
        }
    }

    fn sites(&self, nodes: &[Node]) -> HashSet<usize> {
        let mut sites = HashSet::new();
        for node in Node::walk(nodes) {
            match node {
                Node::Site(op) => sites.extend(self.numbers.get(op)),
                Node::Call(callee) => sites.extend(self.done.get(callee).iter().flat_map(|c| &c.1)),
                _ => {}
            }
        }
        sites
    }
}

/// The procedures, each after those that it calls, except where they call each other.
pub(super) fn callees_first(outline: &Outline) -> Vec<Op> {
    fn visit(outline: &Outline, procedure: Op, seen: &mut HashSet<Op>, order: &mut Vec<Op>) {
        if seen.insert(procedure) {
            for (callee, _) in calls(&outline.procedures[&procedure], 1.0) {
                visit(outline, callee, seen, order);
            }
            order.push(procedure);
        }
    }
    let (mut seen, mut order) = (HashSet::new(), Vec::new());
    for &procedure in outline.procedures.keys() {
        visit(outline, procedure, &mut seen, &mut order);
    }
    order
}

/// How often each procedure is called, callees first.
fn call_counts(outline: &Outline) -> IndexMap<Op, f64> {
    let order = callees_first(outline).into_iter();
    let mut counts: IndexMap<_, _> = order.map(|procedure| (procedure, 0.0)).collect();
    for at in (0..counts.len()).rev() {
        let procedure = counts.keys()[at];
        let calls = calls(&outline.procedures[&procedure], 1.0);
        let recurs = |(callee, _): &(Op, f64)| counts.get_index_of(callee) >= Some(at);
        let (back, onward): (Vec<_>, Vec<_>) = calls.into_iter().partition(recurs);
        let called: f64 = if counts[at] > 0.0 { counts[at] } else { 1.0 };
        let depth = if back.is_empty() {
            1.0
        } else {
            RECURSION_DEPTH
        };
        counts[at] = (called * depth).min(MOST_RUNS);
        for (callee, times) in onward {
            counts[&callee] += counts[at] * times;
        }
    }
    counts
}

/// The procedures that code calls, and how often.
fn calls(nodes: &[Node], runs: f64) -> Vec<(Op, f64)> {
    let of = |node: &Node| match node {
        Node::Site(_) => Vec::new(),
        Node::Call(callee) => vec![(*callee, runs)],
        Node::Loop(inner) => calls(&inner.body, runs * inner.trips),
        Node::Branch(arms) => (arms.iter().flat_map(|arm| calls(&arm.1, runs * arm.0))).collect(),
    };
    nodes.iter().flat_map(of).collect()
}
