//! Turns groups of sites into phases with checked schedules, in place of any earlier ones.

use super::groups::{Groups, Site};
use super::load::Load;
use super::place;
use crate::analysis::collective::Shape;
use crate::analysis::configuration;
use crate::analysis::cost::sized;
use crate::analysis::site::{self, pattern_attr};
use crate::ir::comm::Class;
use crate::ir::{Builder, Dialect, Op, Result, Type, comm, phase};
use ccopt_network::collective::Operation;
use ccopt_network::sim::Step;
use ccopt_network::{Configuration, ConfigurationError, Pattern, Switching, change_time, ocs, tdm};
use std::collections::{BTreeMap, HashMap};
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
    /// How often the second of two phases follows the first.
    changes: BTreeMap<(usize, usize), f64>,
    /// The circuits that each phase so far leaves in a switch.
    standing: Vec<Vec<ocs::Crosspoint>>,
    known: HashMap<Pattern, Arc<Configuration>>,
}

type Scheduled = std::result::Result<Arc<Configuration>, ConfigurationError>;

impl<'a> Scheduler<'a> {
    fn new(groups: &'a Groups, members: &'a [Vec<usize>]) -> Self {
        let number = |site| members.partition_point(|group| group[0] < groups.leader(site));
        let mut changes = BTreeMap::new();
        for (from, next) in groups.frequencies.next.iter().enumerate() {
            for (&to, times) in next.iter().filter(|(to, _)| number(**to) != number(from)) {
                *changes.entry((number(from), number(to))).or_default() += times;
            }
        }
        Self {
            groups,
            members,
            patterns: members.iter().map(|group| pattern(groups, group)).collect(),
            changes,
            standing: Vec::new(),
            known: HashMap::new(),
        }
    }

    fn schedule(&mut self, phase: usize) -> Scheduled {
        match self.groups.model.network.switching() {
            Switching::Ocs(_) => self.on_switch(phase),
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
        if let [site] = self.members[phase][..]
            && let Load::Collective(own) = &self.groups.sites[site].load
            && own.staged_time.is_some()
            && own.stages.len() > 1
            && let Some(staged) = tdm::in_stages(
                network,
                own.rounds
                    .iter()
                    .map(|own| &own.0)
                    .chain([&sized(&pattern, 1)]),
            )?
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

    fn on_switch(&mut self, phase: usize) -> Scheduled {
        let likeliest = |other: &dyn Fn(usize, usize) -> Option<usize>| {
            let changes = self.changes.iter();
            let related = changes.filter_map(|(&(from, to), &n)| Some((other(from, to)?, n)));
            related.max_by(|a, b| a.1.total_cmp(&b.1))
        };
        let before = likeliest(&|from, to| (to == phase && from < phase).then_some(from));
        let after = likeliest(&|from, to| (from == phase).then_some(to));
        let entries = self.changes.iter().filter(|((_, to), _)| *to == phase);
        let entries: f64 = entries.map(|(_, times)| times).sum();
        let context = ocs::Context {
            standing: before.map_or(&[], |(before, _)| &self.standing[before]),
            next: after.map(|(after, _)| &self.patterns[after]),
            repeats: (most_runs(self.groups, &self.members[phase]) / entries.max(1.0)) as u64,
        };
        let (network, pattern) = (&self.groups.model.network, &self.patterns[phase]);
        let configuration = Configuration::new(network, pattern, tdm::Algorithm::Best, context)?;
        self.standing.push(configuration.left_standing());
        Ok(configuration.into())
    }
}

fn most_runs(groups: &Groups, members: &[usize]) -> f64 {
    let runs = members.iter().map(|&site| groups.frequencies.runs[site]);
    runs.fold(f64::MIN_POSITIVE, f64::max)
}

/// The compiled connections of a group, with the bytes of one run of its most frequent site: the
/// largest message where circuits take turns by the slot, and all messages on a switch.
fn pattern(groups: &Groups, members: &[usize]) -> Pattern {
    let most = most_runs(groups, members);
    let mut sizes = BTreeMap::<_, u64>::new();
    for &site in members
        .iter()
        .filter(|&&site| !groups.sites[site].load.is_late())
    {
        let share = groups.frequencies.runs[site] / most;
        for c in groups.sites[site].load.connections().connections() {
            let bytes = site::number((c.bytes as f64 * share).ceil() as u64) as u64;
            let size = sizes.entry((c.src, c.dst)).or_default();
            *size = match groups.model.network.ocs() {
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
