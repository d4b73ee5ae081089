//! Gives each collective an algorithm, and so makes a workload of a training step.
//!
//! The three that cut a value into shards send the same bytes, and differ in their steps and their peers.
//! On an OCS they are chosen together with the circuits, by the planner's estimate for the whole step.

use std::collections::BTreeMap;

use ccopt_network::collective::{self, Algorithm, Group, Stage};
use ccopt_network::sim::{Messages, Step};
use ccopt_network::workload::{self, Phase, Workload};
use ccopt_network::{MAX_CONNECTIONS, Network, Pattern, Rank, ocs, packet};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::{Collective, Error, Node, Operation, Traffic, Training};

/// Every rank sends straight to every other only if that takes at most so many connections.
const MOST_FLAT: u64 = 1 << 17;
/// Algorithms are tried with the whole plan for so many classes, the heaviest first.
const MOST_TRIED: usize = 4;
const LEAST_GAIN: f64 = 0.02;

/// Collectives that get one algorithm: whether they are rooted, and the size, the stride and the magnitude of each.
type Class = (bool, usize, u32, u32);

impl Collective {
    fn class(&self) -> Class {
        let group = self
            .groups
            .iter()
            .max_by_key(|own| own.len())
            .map_or(&[][..], |own| own);
        let stride = group.get(1).map_or(0, |own| own.0.abs_diff(group[0].0));
        (
            self.operation >= Operation::Broadcast,
            group.len(),
            stride,
            self.bytes.max(1).ilog(64),
        )
    }

    fn pairs(&self) -> u64 {
        self.groups
            .iter()
            .map(|own| (own.len() as u64).pow(2))
            .sum()
    }

    fn group(network: &Network, members: &[Rank]) -> Group {
        let is_first = members.iter().zip(0..).all(|(own, at)| own.0 == at);
        if is_first {
            Group::on(network, members.len() as u32)
        } else {
            Group::any(members.len() as u32)
        }
    }

    fn algorithms(&self, network: &Network) -> Vec<Algorithm> {
        let Some(members) = self.groups.first() else {
            return vec![Algorithm::Flat];
        };
        let splitting =
            |operation| Algorithm::splitting(operation, &Self::group(network, members), self.bytes);
        match self.operation {
            Operation::AllReduce | Operation::AllGather | Operation::ReduceScatter => {
                let torus = splitting(collective::Operation::AllGather)
                    .into_iter()
                    .filter(|&own| own == Algorithm::Torus && self.groups.len() == 1);
                let flat = (self.pairs() <= MOST_FLAT).then_some(Algorithm::Flat);
                [Algorithm::Ring, Algorithm::Halving]
                    .into_iter()
                    .chain(flat)
                    .chain(torus)
                    .collect()
            }
            Operation::Broadcast => [
                vec![Algorithm::Butterfly],
                splitting(collective::Operation::Broadcast(Rank(0))),
            ]
            .concat(),
            Operation::Reduce => vec![Algorithm::Butterfly],
            _ => vec![Algorithm::Flat],
        }
    }

    /// The exchanges of one group, between positions.
    fn stages_of(&self, algorithm: Algorithm, group: &Group) -> Vec<Stage> {
        use collective::Operation as Of;
        let (shard, others) = (
            self.bytes.div_ceil(group.ranks.into()),
            (1..group.ranks).map(Rank),
        );
        let stages = |operation| algorithm.stages(operation, group, self.bytes);
        match self.operation {
            Operation::AllReduce if algorithm == Algorithm::Flat => stages(Of::AllGather)
                .into_iter()
                .map(|own| (own.0, 2))
                .collect(),
            Operation::AllReduce => stages(Of::AllReduce),
            Operation::AllGather | Operation::AllToAll => stages(Of::AllGather),
            Operation::ReduceScatter => stages(Of::ReduceScatter),
            Operation::Broadcast => stages(Of::Broadcast(Rank(0))),
            Operation::Reduce => stages(Of::Reduce(Rank(0))),
            Operation::Gather => vec![(others.map(|own| (own, Rank(0), shard)).collect(), 1)],
            Operation::Scatter => vec![(others.map(|own| (Rank(0), own, shard)).collect(), 1)],
        }
    }

    /// Groups of one size run their steps together.
    fn stages(&self, algorithm: Algorithm, network: &Network) -> Vec<Stage> {
        let mut sizes = BTreeMap::<_, Vec<_>>::new();
        self.groups
            .iter()
            .filter(|own| own.len() > 1)
            .for_each(|own| sizes.entry(own.len()).or_default().push(own));
        let stages = sizes.into_values().flat_map(|groups| {
            let local = self.stages_of(algorithm, &Self::group(network, groups[0]));
            local.into_iter().map(move |(own, repeats)| {
                let sent = groups.iter().flat_map(|members| {
                    own.connections()
                        .iter()
                        .map(|c| (members[c.src.index()], members[c.dst.index()], c.bytes))
                });
                (sent.collect(), repeats)
            })
        });
        stages.collect()
    }

    /// Its picoseconds if nothing but the links, the hops and the changes of circuits held it up.
    fn time_alone(&self, algorithm: Algorithm, network: &Network) -> f64 {
        let hop = ccopt_network::sim::hop_time(network).0 as f64;
        let time = |(own, repeats): &Stage| {
            *repeats as f64 * (packet::lower_bound(network, own).0 as f64 + hop)
        };
        let stages = self.stages(algorithm, network);
        let circuits: Pattern = stages
            .iter()
            .flat_map(|own| own.0.connections())
            .copied()
            .collect();
        let peers = circuits
            .connections()
            .chunk_by(|a, b| a.src == b.src)
            .map(<[_]>::len)
            .max()
            .unwrap_or(0);
        let moves = network
            .ocs()
            .map_or(0, |own| peers.saturating_sub(1) / own.planes as usize);
        stages.iter().map(time).sum::<f64>()
            + (network.switching().reconfig() * moves as u64).0 as f64
    }
}

/// The steps of one traffic, and the bytes of all their runs.
type Lowered = (Vec<(Messages, u64)>, Pattern);

struct Lowering<'a> {
    training: &'a Training,
    network: &'a Network,
    /// For each traffic, if it is a collective.
    algorithms: Vec<Option<Algorithm>>,
    known: FxHashMap<(usize, Option<Algorithm>), Lowered>,
}

impl Lowering<'_> {
    fn workload(&mut self) -> Workload {
        let Training {
            ranks,
            sites,
            body,
            warnings,
            traffic,
        } = self.training;
        for (number, (traffic, &algorithm)) in traffic.iter().zip(&self.algorithms).enumerate() {
            self.known
                .entry((number, algorithm))
                .or_insert_with(|| lowered(traffic, algorithm, self.network));
        }
        let (mut phases, mut known) = (IndexMap::new(), FxHashMap::default());
        let sites = Vec::from_iter(sites.iter().map(|site| {
            let location = format!("{}:{}", site.file, site.line);
            let phase = *known.entry(&site.traffic).or_insert_with(|| {
                let entry = phases.entry(largest(
                    site.traffic
                        .iter()
                        .map(|&own| &self.known[&(own, self.algorithms[own])].1),
                ));
                let number = entry.index();
                entry.or_insert((location.clone(), site.name.clone()));
                number
            });
            let first = site.traffic.first().copied();
            workload::Site {
                location,
                kind: first.map_or("p2p", |own| traffic[own].kind()),
                algorithm: first.and_then(|own| self.algorithms[own]),
                phase,
            }
        }));
        let phases = phases.into_iter().map(|(pattern, (location, name))| Phase {
            location,
            name: Some(name),
            repeat: None,
            pattern,
        });
        Workload {
            ranks: *ranks,
            steps: self.steps(body, &sites),
            sites,
            phases: phases.collect(),
            warnings: warnings.clone(),
        }
    }

    fn steps(&self, nodes: &[Node], sites: &[workload::Site]) -> Vec<Step> {
        let mut steps = Vec::new();
        for node in nodes {
            match node {
                Node::Compute(spells) => steps.push(Step::Compute(spells.clone())),
                Node::Await(tickets) => steps.push(Step::Await(tickets.clone())),
                Node::Start(tickets, body) => steps.push(Step::Background {
                    tickets: tickets.clone(),
                    body: self.steps(body, sites).into(),
                }),
                Node::Repeat(times, body) => {
                    steps.push(Step::Repeat(*times, self.steps(body, sites).into()))
                }
                &Node::Send(site, traffic) => {
                    steps.push(Step::setup(sites[site].phase));
                    steps.extend(
                        self.known[&(traffic, self.algorithms[traffic])]
                            .0
                            .iter()
                            .map(|(messages, repeats)| {
                                let exchange = Step::exchange(site, messages.clone());
                                if *repeats == 1 {
                                    exchange
                                } else {
                                    Step::Repeat(*repeats, [exchange].into())
                                }
                            }),
                    );
                }
            }
        }
        steps
    }

    fn estimate(&mut self) -> f64 {
        let workload = self.workload();
        ocs::plan::estimate(self.network, &workload.patterns(), &workload.steps)
    }
}

impl Traffic {
    /// The algorithm with the fewest peers, and all that it sends.
    pub fn usual(&self, network: &Network) -> (Option<Algorithm>, Pattern) {
        let algorithm = if let Self::Collective(own) = self {
            own.algorithms(network).first().copied()
        } else {
            None
        };
        (algorithm, lowered(self, algorithm, network).1)
    }
}

fn lowered(traffic: &Traffic, algorithm: Option<Algorithm>, network: &Network) -> Lowered {
    let stages = match traffic {
        Traffic::Collective(own) => own.stages(algorithm.unwrap_or(Algorithm::Flat), network),
        Traffic::Sends(pattern) => vec![(pattern.clone(), 1)],
    };
    let all = stages.iter().flat_map(|(own, repeats)| {
        own.connections()
            .iter()
            .map(|c| (c.src, c.dst, c.bytes.saturating_mul(*repeats)))
    });
    let pattern = all.collect();
    let posted = stages.into_iter().map(|(own, repeats)| {
        // In plain order, all ranks would turn to the same destination at once.
        let mut messages = own.connections().to_vec();
        messages.sort_by_key(|own| (own.src, own.dst < own.src));
        (messages.into(), repeats)
    });
    (posted.collect(), pattern)
}

/// Each connection of any pattern, with the most bytes that one gives it.
fn largest<'a>(patterns: impl Iterator<Item = &'a Pattern>) -> Pattern {
    let mut all = Vec::from_iter(patterns.flat_map(Pattern::connections).copied());
    all.sort_by(|a, b| (a.src, a.dst, b.bytes).cmp(&(b.src, b.dst, a.bytes)));
    all.dedup_by_key(|own| (own.src, own.dst));
    all.into()
}

fn count_runs(nodes: &[Node], runs: f64, counts: &mut [f64]) {
    for node in nodes {
        match node {
            Node::Send(_, traffic) => counts[*traffic] += runs,
            Node::Start(_, body) => count_runs(body, runs, counts),
            Node::Repeat(times, body) => count_runs(body, runs * *times as f64, counts),
            _ => {}
        }
    }
}

impl Training {
    /// Refuses a step that `network` cannot hold.
    pub fn admit(&self, network: &Network, file: &str) -> Result<(), Error> {
        if self.ranks > network.hosts() {
            return Err(Error::at(
                file,
                format!("its {} ranks do not fit on {}", self.ranks, network.name()),
            ));
        }
        let size = |own: &Traffic| match own {
            Traffic::Collective(own) if own.operation == Operation::AllToAll => own.pairs(),
            Traffic::Collective(own) => own.groups.iter().map(|own| own.len() as u64).sum(),
            Traffic::Sends(own) => own.len() as u64,
        };
        match self.traffic.iter().map(size).sum::<u64>() {
            all if all > MAX_CONNECTIONS as u64 => Err(Error::at(
                file,
                format!(
                    "its distinct collectives have {all} connections; the limit is {MAX_CONNECTIONS}"
                ),
            )),
            _ => Ok(()),
        }
    }

    /// The workload on a network, with a phase for each distinct pattern. `file` is for errors.
    pub fn workload(&self, network: &Network, file: &str) -> Result<Workload, Error> {
        self.admit(network, file)?;
        let mut runs = vec![0.0; self.traffic.len()];
        count_runs(&self.body, 1.0, &mut runs);
        // Each with its bytes in the whole step, and its members.
        let mut classes = IndexMap::<_, (f64, Vec<(usize, &Collective)>)>::new();
        for (number, traffic) in self.traffic.iter().enumerate() {
            if let Traffic::Collective(own) = traffic {
                let class = classes
                    .entry((own.class(), own.algorithms(network).len()))
                    .or_default();
                class.0 += runs[number] * own.bytes.max(1) as f64;
                class.1.push((number, own));
            }
        }
        classes.sort_by(|_, a, _, b| b.0.total_cmp(&a.0));
        let mut lowering = Lowering {
            training: self,
            network,
            algorithms: vec![None; self.traffic.len()],
            known: FxHashMap::default(),
        };
        let adopt = |lowering: &mut Lowering, members: &[(usize, &Collective)], algorithm| {
            for (number, own) in members {
                let all = own.algorithms(network);
                lowering.algorithms[*number] = Some(if all.contains(&algorithm) {
                    algorithm
                } else {
                    all[0]
                });
            }
        };
        let mut rivals = Vec::new();
        for (_, members) in classes.values() {
            let widest = members
                .iter()
                .map(|own| own.1)
                .max_by_key(|own| own.groups.len())
                .expect("a class has a member");
            let mut all = widest.algorithms(network);
            if all.len() > 1 {
                // Within a thousandth, the first is as good, and has the fewest peers.
                let cost = |own| (widest.time_alone(own, network).max(1.0).ln() * 1000.0) as u64;
                all.sort_by_cached_key(|&own| cost(own));
                rivals.push((members, all.clone()));
            }
            adopt(&mut lowering, members, all[0]);
        }
        if network.ocs().is_some() && !rivals.is_empty() {
            let mut least = lowering.estimate();
            for (members, all) in rivals.into_iter().take(MOST_TRIED) {
                for &algorithm in &all[1..] {
                    let before = lowering.algorithms.clone();
                    adopt(&mut lowering, members, algorithm);
                    match lowering.estimate() {
                        time if time < least * (1.0 - LEAST_GAIN) => least = time,
                        _ => lowering.algorithms = before,
                    }
                }
            }
        }
        Ok(lowering.workload())
    }
}
