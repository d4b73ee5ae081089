//! The sites that send, cut into the groups that become phases, and what a group costs.

use super::frequency::Frequencies;
use super::load::Load;
use crate::analysis::collective::{self, Collectives};
use crate::analysis::cost::Model;
use crate::analysis::outline::{Node, Outline};
use crate::analysis::site::{self};
use crate::ir::comm::Class;
use crate::ir::{Location, Op, Result, Value, comm};
use ccopt_network::collective::Algorithm;
use ccopt_network::{Pattern, Rank};
use indexmap::IndexSet;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

pub(super) struct Site {
    pub op: comm::Site,
    pub load: Load,
    /// The values that a set-up of its SCDs needs.
    pub inputs: IndexSet<Value>,
}

/// A set-up of the group that `leader` leads, for the code at `location`.
#[derive(Clone, Copy)]
pub(super) struct Setup {
    pub leader: usize,
    pub location: Location,
}

/// One way to run some sites in one phase.
#[derive(Clone)]
pub(super) struct Trial {
    /// Sorted.
    pub members: Vec<usize>,
    loads: Vec<Load>,
    pub connections: usize,
    pub degree: u32,
    /// How often the phase is loaded.
    pub entries: f64,
    /// The time of the whole run that is spent in it.
    pub time: f64,
}

pub(super) struct Groups {
    pub model: Model,
    pub outline: Rc<Outline>,
    pub sites: Vec<Site>,
    pub numbers: HashMap<Op, usize>,
    pub frequencies: Frequencies,
    collectives: Collectives,
    /// The first member of each site's group.
    leaders: Vec<usize>,
}

impl Groups {
    /// Gives each site a group of its own.
    pub(super) fn new(module: Op, model: Model) -> Result<Self> {
        let (mut sites, mut collectives) = (Vec::new(), Collectives::default());
        for op in module.all::<comm::Site>() {
            let way = op
                .algorithm()
                .and_then(|way| collectives.decompose(op, way, &model));
            let load = match way {
                Some(decomposition) => Load::Collective(decomposition),
                None => Load::of(op, model.ranks)?,
            };
            if !load.connections().is_empty() {
                let inputs = site::inputs(&site::scds(*op));
                sites.push(Site { op, load, inputs });
            }
        }
        let outline = Rc::new(Outline::of(module));
        // Phases are numbered by their first sites.
        let order = outline.run_order();
        sites.sort_by_key(|site| order.get_index_of(&*site.op).unwrap_or(order.len()));
        let numbers = sites.iter().map(|site| *site.op).zip(0..).collect();
        Ok(Self {
            frequencies: Frequencies::of(&outline, &numbers),
            leaders: (0..sites.len()).collect(),
            model,
            outline,
            sites,
            numbers,
            collectives,
        })
    }

    pub(super) fn leader(&self, site: usize) -> usize {
        self.leaders[site]
    }

    /// All members of the groups of these sites, sorted.
    pub(super) fn members(&self, sites: &[usize]) -> Vec<usize> {
        let leaders: HashSet<_> = sites.iter().map(|&site| self.leaders[site]).collect();
        let all = 0..self.sites.len();
        all.filter(|&s| leaders.contains(&self.leaders[s]))
            .collect()
    }

    /// The members of each group, in the order of their leaders.
    pub(super) fn all(&self) -> Vec<Vec<usize>> {
        let mut groups = vec![Vec::new(); self.sites.len()];
        for (site, &leader) in self.leaders.iter().enumerate() {
            groups[leader].push(site);
        }
        groups.retain(|members| !members.is_empty());
        groups
    }

    /// Makes sites, which are sorted, a group. The others of their groups stay together.
    pub(super) fn join(&mut self, members: &[usize]) {
        let mut heirs = HashMap::new();
        for (site, leader) in self.leaders.iter_mut().enumerate() {
            *leader = match members.binary_search(&site) {
                Ok(_) => members[0],
                Err(_) => *heirs.entry(*leader).or_insert(site),
            };
        }
    }

    pub(super) fn adopt(&mut self, trial: &Trial) {
        self.join(&trial.members);
        for (&site, load) in trial.members.iter().zip(&trial.loads) {
            self.sites[site].load = load.clone();
        }
    }

    /// The compiled connections of a group, with the bytes of one run of its most frequent site: the
    /// largest message where circuits take turns by the slot, and all messages on a switch.
    pub(super) fn pattern(&self, members: &[usize]) -> Pattern {
        let most = members
            .iter()
            .map(|&site| self.frequencies.runs[site])
            .fold(f64::MIN_POSITIVE, f64::max);
        let mut sizes = BTreeMap::<_, u64>::new();
        for &site in members
            .iter()
            .filter(|&&site| !self.sites[site].load.is_late())
        {
            let share = self.frequencies.runs[site] / most;
            for c in self.sites[site].load.connections().connections() {
                let bytes = site::number((c.bytes as f64 * share).ceil() as u64) as u64;
                let size = sizes.entry((c.src, c.dst)).or_default();
                *size = match self.model.network.ocs() {
                    Some(_) => site::number(bytes + *size) as u64,
                    None => bytes.max(*size),
                };
            }
        }
        sizes
            .into_iter()
            .map(|((src, dst), n)| (src, dst, n))
            .collect()
    }

    /// The values that a set-up of these sites needs.
    pub(super) fn inputs(&self, members: &[usize]) -> IndexSet<Value> {
        let sites = members.iter().map(|&site| &self.sites[site]);
        let late = sites.filter(|site| site.load.is_late());
        late.flat_map(|site| site.inputs.iter().copied()).collect()
    }

    /// Whether one phase for these sites could be set up before any of them.
    pub(super) fn can_share(&self, members: &[usize]) -> bool {
        let inputs = self.inputs(members);
        let ops = members.iter().map(|&site| self.sites[site].op);

        let persistent = ops
            .clone()
            .filter(|&op| site::class(op).ok() == Some(Class::Persistent));
        let known_at = persistent.filter_map(comm::Site::stage).max();
        ops.into_iter()
            .all(|op| op.stage() >= known_at && inputs.iter().all(|input| input.dominates(op)))
    }

    /// The sites that some code may run, in their order.
    pub(super) fn sites_in(&self, nodes: &[Node]) -> Vec<usize> {
        let called = self.outline.reach(nodes).into_iter();
        let bodies = called.map(|procedure| &self.outline.procedures[&procedure][..]);
        let number = |node: &Node| match node {
            Node::Site(op) => self.numbers.get(op).copied(),
            _ => None,
        };
        let all = bodies.chain([nodes]).flat_map(Node::walk);
        let mut sites: Vec<_> = all.filter_map(number).collect();
        sites.sort_unstable();
        sites
    }

    /// Whether any of some sites may use an algorithm, or none is a collective.
    pub(super) fn allows(&self, members: &[usize], algorithm: Algorithm) -> bool {
        let ways = members
            .iter()
            .flat_map(|&site| collective::algorithms(self.sites[site].op, &self.model));
        let ways = Vec::from_iter(ways);
        ways.is_empty() || ways.contains(&algorithm)
    }

    /// Costs sites as one phase. Their collectives use `algorithm` if they may, or else what they use now.
    pub(super) fn trial(&mut self, members: &[usize], algorithm: Option<Algorithm>) -> Trial {
        let load = |&site: &usize| {
            let Site { op, load, .. } = &self.sites[site];
            let way =
                algorithm.filter(|way| collective::algorithms(*op, &self.model).contains(way));
            let way = way.and_then(|way| self.collectives.decompose(*op, way, &self.model));
            way.map_or_else(|| load.clone(), Load::Collective)
        };
        let loads = members.iter().map(load).collect();
        self.trial_with(members, loads)
    }

    /// The quickest [`Self::trial`].
    pub(super) fn best_trial(&mut self, members: &[usize]) -> Trial {
        let mut best = self.trial(members, None);
        let ways = members
            .iter()
            .flat_map(|&site| collective::algorithms(self.sites[site].op, &self.model));
        for algorithm in IndexSet::<_>::from_iter(ways) {
            let differs =
                |load: &Load| matches!(load, Load::Collective(own) if own.algorithm != algorithm);
            if members.iter().any(|&site| differs(&self.sites[site].load)) {
                let trial = self.trial(members, Some(algorithm));
                if trial.time < best.time {
                    best = trial;
                }
            }
        }
        best
    }

    pub(super) fn trial_with(&mut self, members: &[usize], loads: Vec<Load>) -> Trial {
        let pattern = connections(&loads);
        let degree = self.model.degree(&pattern);
        let (mut arrivals, mut renewals, mut time) = (0.0, 0.0f64, 0.0);
        for (&site, load) in members.iter().zip(&loads) {
            let runs = self.frequencies.runs[site];
            let next = self.frequencies.next[site].iter();
            let inside = next.filter(|(to, _)| members.binary_search(to).is_ok());
            arrivals += runs - inside.map(|(_, times)| times).sum::<f64>();
            let Site { op, inputs, .. } = &self.sites[site];
            for &input in inputs.iter().filter(|_| load.is_late()) {
                renewals = renewals.max(runs * self.outline.freshness(input, **op));
            }
            time += runs
                * if members.len() == 1 {
                    load.time_alone(&self.model, degree)
                } else {
                    self.model.time(load.steps(), degree)
                };
        }
        let entries = renewals.max(arrivals);
        Trial {
            members: members.to_vec(),
            loads,
            connections: pattern.len(),
            degree,
            entries,
            time: time + entries * self.model.entry(degree),
        }
    }
}

/// The connections of all the loads, without sizes.
fn connections(loads: &[Load]) -> Pattern {
    let mut seen = HashSet::new();
    let patterns = loads.iter().map(Load::connections);
    let distinct = patterns.filter(|&pattern| seen.insert(std::ptr::from_ref(pattern)));
    let mut pairs: Vec<(Rank, Rank)> = distinct
        .flat_map(|pattern| pattern.connections().iter().map(|c| (c.src, c.dst)))
        .collect();
    // A stable sort merges the runs, which are sorted already.
    pairs.sort();
    pairs.dedup();
    pairs.into_iter().map(|(src, dst)| (src, dst, 0)).collect()
}
