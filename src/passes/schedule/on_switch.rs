//! The phases of a program on an OCS, as one workload for the planner. It is a likely run: loops have their
//! estimated trips, and the likely arms of branches run.

use super::groups::Groups;
use super::load::Load;
use crate::analysis::collective;
use crate::analysis::outline::{Node, main_program};
use ccopt_network::sim::{Messages, PhaseId, Step};
use ccopt_network::tdm::Algorithm;
use ccopt_network::{Configuration, ConfigurationError, Pattern, ocs};
use indexmap::IndexSet;
use std::sync::Arc;

/// The run is cut off after so many sites and calls, and loops inside so many others run once.
const MOST_NODES: usize = 10_000;
const MOST_LOOPS: usize = 4;
const MOST_CALLS: usize = 32;
const LEAST_CHANCE: f64 = 0.25;
/// So many of the connections that a set-up might add stand for them all.
const MOST_LATE: usize = 4096;
/// Other algorithms are tried for programs of at most so many connections, and must save this part.
const MOST_TRIED: usize = 1 << 16;
const LEAST_GAIN: f64 = 0.05;

struct Run<'a> {
    groups: &'a Groups,
    /// The phases, and then one for each that a set-up adds connections to.
    patterns: Vec<Pattern>,
    /// For each site.
    steps: Vec<Vec<Step>>,
    nodes: usize,
}

impl<'a> Run<'a> {
    fn new(groups: &'a Groups, members: &[Vec<usize>]) -> Self {
        let patterns = members.iter().map(|own| groups.pattern(own)).collect();
        let mut run = Self {
            groups,
            patterns,
            steps: vec![Vec::new(); groups.sites.len()],
            nodes: 0,
        };
        for (mut phase, members) in members.iter().enumerate() {
            let likely = |load: &'a Load| {
                let all = load.connections().connections();
                &all[..all.len().min(if load.is_late() {
                    MOST_LATE
                } else {
                    usize::MAX
                })]
            };
            let late = members
                .iter()
                .map(|&site| &groups.sites[site].load)
                .filter(|own| own.is_late());
            let added: Pattern = late.flat_map(likely).copied().collect();
            let is_late = !added.is_empty();
            if is_late {
                run.patterns.push(run.patterns[phase].union(&added));
                phase = run.patterns.len() - 1;
            }
            for &site in members {
                let exchange = |messages: &[_]| Step::exchange(site, Messages::from(messages));
                run.steps[site].push(Step::Setup {
                    phase: PhaseId(phase as u32),
                    configuration: Configuration::pending(),
                    is_late,
                });
                match &groups.sites[site].load {
                    Load::Collective(own) => {
                        run.steps[site].extend(own.stages.iter().map(|(own, times)| {
                            Step::Repeat(*times, [exchange(own.connections())].into())
                        }))
                    }
                    load => run.steps[site].push(exchange(likely(load))),
                }
            }
        }
        run
    }

    fn whole(&mut self) -> Vec<Step> {
        let procedures = &self.groups.outline.procedures;
        let main = self
            .groups
            .sites
            .first()
            .and_then(|site| procedures.get(&main_program(site.op.module())?));
        let bodies = main.map_or_else(|| procedures.values().collect(), |own| vec![own]);
        bodies
            .into_iter()
            .flat_map(|own| self.list(own, [0, 0]))
            .collect()
    }

    fn list(&mut self, nodes: &[Node], [loops, calls]: [usize; 2]) -> Vec<Step> {
        let (groups, mut steps) = (self.groups, Vec::new());
        for node in nodes {
            self.nodes += 1;
            match node {
                _ if self.nodes > MOST_NODES => break,
                Node::Site(op) => steps.extend(
                    groups
                        .numbers
                        .get(op)
                        .into_iter()
                        .flat_map(|&own| self.steps[own].clone()),
                ),
                Node::Call(_) if calls == MOST_CALLS => {}
                Node::Call(callee) => {
                    steps.extend(self.list(&groups.outline.procedures[callee], [loops, calls + 1]))
                }
                Node::Loop(own) => {
                    let trips = if loops < MOST_LOOPS {
                        own.trips.clamp(1.0, 1e4) as u64
                    } else {
                        1
                    };
                    steps.push(Step::Repeat(
                        trips,
                        self.list(&own.body, [loops + 1, calls]).into(),
                    ));
                }
                Node::Branch(arms) => arms
                    .iter()
                    .filter(|own| own.0 >= LEAST_CHANCE)
                    .for_each(|own| steps.extend(self.list(&own.1, [loops, calls]))),
            }
        }
        steps
    }
}

/// The schedule of each group.
pub(super) fn plan(
    groups: &Groups,
    members: &[Vec<usize>],
) -> Result<Vec<Arc<Configuration>>, ConfigurationError> {
    let mut run = Run::new(groups, members);
    let steps = run.whole();
    ocs::plan::plan(
        &groups.model.network,
        &Vec::from_iter(&run.patterns),
        &steps,
        Algorithm::Best,
        &mut |_| (),
    )
}

/// Gives the collectives another algorithm, if the whole plan is then likely to be quicker.
pub(super) fn choose_algorithms(groups: &mut Groups) {
    let members = groups.all();
    let estimate = |groups: &Groups| {
        let mut run = Run::new(groups, &members);
        let (steps, size) = (
            run.whole(),
            run.patterns.iter().map(Pattern::len).sum::<usize>(),
        );
        (size <= MOST_TRIED).then(|| {
            ocs::plan::estimate(
                &groups.model.network,
                &Vec::from_iter(&run.patterns),
                &steps,
            )
        })
    };
    let algorithms = IndexSet::<_>::from_iter(
        groups
            .sites
            .iter()
            .flat_map(|site| collective::algorithms(site.op, &groups.model)),
    );
    let Some(mut least) = (algorithms.len() > 1).then(|| estimate(groups)).flatten() else {
        return;
    };
    for algorithm in algorithms {
        let before = Vec::from_iter(members.iter().map(|own| groups.trial(own, None)));
        for own in &members {
            let trial = groups.trial(own, Some(algorithm));
            groups.adopt(&trial);
        }
        match estimate(groups) {
            Some(time) if time < least * (1.0 - LEAST_GAIN) => least = time,
            _ => before.iter().for_each(|own| groups.adopt(own)),
        }
    }
}
