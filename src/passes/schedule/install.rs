//! Turns groups of sites into phases with checked schedules, in place of any earlier ones.

use super::groups::{Groups, Site};
use super::load::Load;
use super::{on_switch, place};
use crate::analysis::collective::Shape;
use crate::analysis::configuration;
use crate::analysis::cost::sized;
use crate::analysis::site::{self, pattern_attr};
use crate::ir::comm::Class;
use crate::ir::{Builder, Dialect, Op, Result, Type, comm, phase};
use ccopt_network::collective::Operation;
use ccopt_network::sim::Step;
use ccopt_network::{Configuration, ConfigurationError, Pattern, Switching, change_time, ocs, tdm};
use std::collections::HashMap;
use std::sync::Arc;

pub(super) fn phases(module: Op, groups: &Groups) -> Result<()> {
    clear(module);
    let all = groups.all();
    let setups = place::setups(groups);
    let mut scheduler = Scheduler::new(groups, &all);
    let names = fresh_names(module, all.len());
    let start = Builder::at_start(module.body(), module.location());
    for (number, (members, name)) in all.iter().zip(&names).enumerate() {
        let own = Vec::from_iter(setups.iter().filter(|(_, s)| s.leader == members[0]));
        // The first loop that a phase serves is a better name for it than its first site.
        let named = own.iter().min_by_key(|(op, _)| site::is_site(**op));
        let location = named.map_or(groups.sites[members[0]].op.location(), |s| s.1.location);
        let schedule = scheduler.schedule(number);
        let schedule = schedule.map_err(|cause| location.error(cause.to_string()))?;
        let class = record(groups, members, name)?;
        let phase = (start.located(location).op::<phase::Phase>())
            .sym_name(name)
            .pattern_class(class)
            .pattern(pattern_attr(&scheduler.patterns[number]));
        configuration::write(phase.build(), &schedule, &groups.model.network);
        place::build(groups, members, &own, name);
    }
    if !all.is_empty() {
        place::flush(groups);
    }
    Ok(())
}

fn clear(module: Op) {
    for op in module.walk() {
        if op.dialect() == Dialect::Phase {
            let mut unused = op.operands();
            op.erase();
            // The copies that were made for a set-up go with it.
            while let Some(value) = unused.pop() {
                let is_copy = |op: &Op| !op.is_erased() && !value.is_used();
                if let Some(op) = value
                    .def()
                    .filter(|_| value.ty() == Type::scd())
                    .filter(is_copy)
                {
                    op.erase();
                }
            }
        } else if site::is_site(op) {
            op.remove(phase::IN);
            op.remove(phase::LATE);
        }
    }
}

/// `p0`, `p1`, …, less those that the module uses already.
fn fresh_names(module: Op, count: usize) -> Vec<String> {
    let symbols = module.body().ops();
    let taken: Vec<_> = symbols.filter_map(|op| op.symbol_name()).collect();
    let names = (0..).map(|number| format!("p{number}"));
    names
        .filter(|name| !taken.contains(&name.as_str()))
        .take(count)
        .collect()
}

/// Notes on each site how its phase serves it. Returns the class of the phase.
fn record(groups: &Groups, members: &[usize], name: &str) -> Result<Class> {
    let mut class = Class::Static;
    for site in members.iter().map(|&site| &groups.sites[site]) {
        site.op.set(phase::IN, name);
        match &site.load {
            Load::Collective(decomposition) => decomposition.record(site.op),
            Load::Late(..) if site.op.pattern().is_some() && !site.op.is(comm::Call) => {
                site.op.mark(phase::LATE);
                class = Class::Dynamic;
            }
            Load::Late(..) => class = class.max(site::class(site.op)?),
            Load::Compiled(..) => {}
        }
    }
    Ok(class)
}

/// Schedules phases in the order of their numbers, and each distinct one once.
struct Scheduler<'a> {
    groups: &'a Groups,
    members: &'a [Vec<usize>],
    patterns: Vec<Pattern>,
    /// Those of an OCS, which are made together.
    planned: Option<Vec<Arc<Configuration>>>,
    known: HashMap<Pattern, Arc<Configuration>>,
}

type Scheduled = std::result::Result<Arc<Configuration>, ConfigurationError>;

impl<'a> Scheduler<'a> {
    fn new(groups: &'a Groups, members: &'a [Vec<usize>]) -> Self {
        Self {
            groups,
            members,
            patterns: members.iter().map(|group| groups.pattern(group)).collect(),
            planned: None,
            known: HashMap::new(),
        }
    }

    fn schedule(&mut self, phase: usize) -> Scheduled {
        match self.groups.model.network.switching() {
            Switching::Ocs(_) => {
                let planned = self
                    .planned
                    .take()
                    .map_or_else(|| on_switch::plan(self.groups, self.members), Ok)?;
                Ok(self.planned.insert(planned)[phase].clone())
            }
            Switching::Tdm(_) => self.in_slots(phase),
            Switching::Packet(_) => self.cached(self.patterns[phase].clone()),
        }
    }

    /// Heavy connections may get more slots, which suits messages that leave together. A long collective
    /// may get a round for each step. Either is kept only if the phase's sites are quicker with it.
    fn in_slots(&mut self, phase: usize) -> Scheduled {
        let (pattern, network) = (self.patterns[phase].clone(), &self.groups.model.network);
        let mut all = vec![self.cached(sized(&pattern, 1))?];
        let packets = |bytes| network.tdm().map(|tdm| tdm.packets(bytes));
        let sizes = || pattern.connections().iter().map(|c| packets(c.bytes));
        if sizes().min() != sizes().max()
            || network.switching().ports() > 1 && sizes().max() > Some(Some(1))
        {
            all.push(self.cached(pattern.clone())?);
        }
        // A broadcast's rounds may be those of a root that it never has.
        let within = |round: &Pattern| {
            Pattern::from_iter(
                round
                    .connections()
                    .iter()
                    .copied()
                    .filter(|own| pattern.position(own.src, own.dst).is_some()),
            )
        };
        if let [site] = self.members[phase][..]
            && let Load::Collective(own) = &self.groups.sites[site].load
            && own.staged_time.is_some()
            && own.stages.len() > 1
            && let rounds = Vec::from_iter(own.rounds.iter().map(|own| within(&own.0)))
            && let Some(staged) =
                tdm::in_stages(network, rounds.iter().chain([&sized(&pattern, 1)]))?
        {
            let staged = Configuration::Tdm(staged);
            staged.check(network, &pattern)?;
            all.push(staged.into());
        }
        let timed = all.iter().map(|own| {
            (
                if all.len() > 1 {
                    self.time(phase, own)
                } else {
                    0.0
                },
                own,
            )
        });
        Ok(timed
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(&all[0], |best| best.1)
            .clone())
    }

    fn cached(&mut self, pattern: Pattern) -> Scheduled {
        if let Some(known) = self.known.get(&pattern) {
            return Ok(known.clone());
        }
        let (network, context) = (&self.groups.model.network, ocs::Context::default());
        let configuration = Arc::new(Configuration::new(
            network,
            &pattern,
            tdm::Algorithm::Best,
            context,
        )?);
        self.known.insert(pattern, configuration.clone());
        Ok(configuration)
    }

    /// The time of a phase's sites over the whole run.
    fn time(&self, phase: usize, configuration: &Arc<Configuration>) -> f64 {
        let Groups {
            model,
            sites,
            frequencies,
            ..
        } = self.groups;
        let of = |&site: &usize| {
            let load = &sites[site].load;
            let exchange = |own: &Pattern| Step::exchange(0, own.connections());
            let body = match load {
                Load::Collective(own) => Vec::from_iter(
                    own.stages
                        .iter()
                        .map(|(own, times)| Step::Repeat(*times, [exchange(own)].into())),
                ),
                Load::Compiled(..) => vec![exchange(load.connections())],
                Load::Late(..) => return None,
            };
            let cost = configuration
                .cost(&model.network, model.ranks, &body)
                .ok()?;
            let is_staged = matches!(&**configuration, Configuration::Tdm(own) if own.rounds() > 1);
            let entry = change_time(&model.network, model.ranks) * u64::from(!is_staged);
            let latency = cost.setup - entry;
            let (runs, overlapped) = (frequencies.runs[site], self.after_broadcasts(site));
            Some(cost.body.0 as f64 * runs + latency.0 as f64 * (runs - overlapped).max(0.0))
        };
        self.members[phase].iter().filter_map(of).sum()
    }

    /// How often a site follows a broadcast. Its root waits for nothing, so broadcasts in a row overlap.
    fn after_broadcasts(&self, site: usize) -> f64 {
        let is_broadcast = |own: &Site| {
            let shape = Shape::of(own.op, self.groups.model.ranks);
            shape.is_some_and(|own| matches!(own.operation, Operation::Broadcast(_)))
        };
        let before = self.groups.sites.iter().zip(&self.groups.frequencies.next);
        before
            .filter_map(|(own, next)| next.get(&site).filter(|_| is_broadcast(own)))
            .sum()
    }
}
