//! The steps of each site and set-up, for the values that the forecast has there.

use super::Interpreter;
use crate::analysis::collective::{self, Shape};
use crate::analysis::concrete::Bindings;
use crate::analysis::cost::largest_message;
use crate::analysis::poly::Poly;
use crate::analysis::{mapping, program, sample, site};
use crate::ir::{Is, Op, Type, Value, comm, phase};
use anyhow::{Result, anyhow};
use ccopt_mapping::Subscript;
use ccopt_network::collective::{Operation, Stage};
use ccopt_network::sim::{Computing, Message, Messages, PhaseId, Step};
use ccopt_network::{Configuration, Pattern, Picoseconds, Rank};
use ccopt_runtime::Replay;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

/// The exchanges of one run, each with how often it happens in a row.
type Exchanges = Rc<[(Messages, u64)]>;

pub(super) struct Sites<'a> {
    pub replay: Replay<'a>,
    phases: Vec<phase::Phase>,
    /// The phase that was set up last, with what the set-up added and its schedule.
    current: Option<(usize, Messages, Arc<Configuration>)>,
    /// An exchange that has been posted early.
    begun: Option<(usize, Messages)>,
    /// For each op, the run-time values that it needs, each with a stand-in.
    inputs: HashMap<Op, Rc<[(Value, i64)]>>,
    /// By op and by those values.
    known: HashMap<(Op, Vec<i64>), Exchanges>,
    /// The schedules that are known to serve some messages.
    served: HashSet<(*const Configuration, *const Message)>,
    schedules: Vec<Arc<Configuration>>,
    spells: HashMap<Picoseconds, Computing>,
}

impl<'a> Sites<'a> {
    pub(super) fn new(module: Op, replay: Replay<'a>) -> Self {
        Self {
            replay,
            phases: program::phases(module),
            current: None,
            begun: None,
            inputs: HashMap::new(),
            known: HashMap::new(),
            served: HashSet::new(),
            schedules: Vec::new(),
            spells: HashMap::new(),
        }
    }
}

fn stand_ins(op: Op) -> Rc<[(Value, i64)]> {
    let mut all = sample::stand_ins(op).0;
    let indices = op
        .operands()
        .into_iter()
        .filter(|own| own.ty() == Type::index());
    let mapping = op
        .cast::<comm::Element>()
        .and_then(|own| mapping::mapping_of(own.array()));
    let others = indices
        .flat_map(|own| Poly::of(own).values())
        .chain(site::inputs(mapping.as_slice()));
    others
        .filter(|own| own.ty().integer_bits().is_some())
        .for_each(|own| _ = all.entry(own).or_insert(1));
    all.into_iter().collect()
}

impl Interpreter<'_> {
    /// The computing since the last step, which is taken to be the busiest rank's on every rank.
    fn computing(&mut self) -> Option<Computing> {
        let time = Some(Picoseconds(
            (std::mem::take(&mut self.loops.busy) / 1000.0).round() as u64,
        ))
        .filter(|own| own.0 > 0)?;
        let (ranks, effort) = (self.program.ranks, &mut self.effort);
        let spells = self.sites.spells.entry(time).or_insert_with(|| {
            *effort += u64::from(ranks) / 8;
            (0..ranks).map(|rank| (Rank(rank), time)).collect()
        });
        Some(spells.clone())
    }

    /// Makes a step of the computing so far, and ends any early exchange.
    pub(super) fn flush(&mut self) {
        let meanwhile = self.computing();
        self.steps.extend(match self.sites.begun.take() {
            Some((site, messages)) => Some(Step::Exchange {
                site,
                messages,
                meanwhile,
            }),
            None => meanwhile.map(Step::Compute),
        });
    }

    pub(super) fn site(&mut self, op: Op) -> Result<()> {
        self.flush();
        if let Some(setup) = op.cast::<phase::Setup>() {
            let phase = program::phase_number(&self.sites.phases, setup.phase());
            let added = self.exchanges(op).first().map(|own| own.0.clone());
            return phase.map_or(Ok(()), |phase| {
                self.set_up(phase, added.unwrap_or_default())
            });
        }
        let Some(site) = op.cast::<comm::Site>() else {
            return Ok(());
        };
        let number = site.site().unwrap_or_default() as usize;
        let is_dynamic_call =
            op.is(comm::Call) && site.pattern_class() == Some(comm::Class::Dynamic);
        if op.is(comm::Call) && !op.has(comm::Call::MEMBERS) {
            let assumed = || {
                "for the time, each pair is taken to send its largest message, and to wait for it at once"
                    .to_owned()
            };
            self.guess(op, assumed, None, true);
        }
        if site::is_irregular(op) && self.program.ranks > 1 {
            self.guess(
                op,
                || "its messages depend on data, and are left out".to_owned(),
                None,
                true,
            );
        }
        let exchanges = self.exchanges(op);
        for (messages, repeats) in exchanges.iter().filter(|own| !own.0.is_empty()) {
            if let Some((phase, ..)) = self.sites.current.as_ref().filter(|_| is_dynamic_call) {
                let (phase, exchanges) = (PhaseId(*phase as u32), vec![messages.clone()]);
                self.steps.push(Step::Unplanned {
                    phase,
                    site: number,
                    exchanges,
                    ends_in_barrier: false,
                });
                continue;
            }
            self.connect(site, messages)?;
            match *repeats {
                _ if op.is(comm::Pipeline) => {}
                _ if op.has(comm::Exchange::EARLY) => {
                    self.sites.begun = Some((number, messages.clone()))
                }
                1 => self.steps.push(Step::exchange(number, messages.clone())),
                _ => self.steps.push(Step::Repeat(
                    *repeats,
                    [Step::exchange(number, messages.clone())].into(),
                )),
            }
        }
        match op.code() {
            comm::Pipeline => {
                self.region(op.region())?;
                let (messages, computing) = (
                    exchanges.first().map_or(&[][..], |own| &own.0),
                    self.computing(),
                );
                self.effort += messages.len() as u64;
                self.steps
                    .extend(Step::relay(number, messages, computing).unwrap_or_default());
            }
            comm::Cached => _ = self.region(op.region())?,
            comm::Broadcast => {}
            _ => self.forget_writes(op),
        }
        Ok(())
    }

    fn set_up(&mut self, phase: usize, added: Messages) -> Result<()> {
        let step = self
            .sites
            .replay
            .setup(phase, &added)
            .map_err(|cause| anyhow!("{cause}"))?;
        if let Step::Setup { configuration, .. } = &step {
            if self
                .sites
                .served
                .insert((Arc::as_ptr(configuration), std::ptr::null()))
            {
                // A schedule stays, so that no other gets its address. Making one is much work.
                self.sites.schedules.push(configuration.clone());
                self.effort += 100 * added.len() as u64;
            }
            self.sites.current = Some((phase, added, configuration.clone()));
        }
        self.steps.push(step);
        Ok(())
    }

    /// Sets the site's phase up anew, if a guess has left out a circuit that the messages need.
    fn connect(&mut self, site: comm::Site, messages: &Messages) -> Result<()> {
        let Some(phase) = site
            .get(phase::IN)
            .and_then(|name| program::phase_number(&self.sites.phases, name))
        else {
            return Ok(());
        };
        let mut added = Pattern::default();
        if let Some((_, own, schedule)) = self.sites.current.as_ref().filter(|own| own.0 == phase) {
            let key = (Arc::as_ptr(schedule), messages.as_ptr());
            if self.sites.served.contains(&key)
                || messages
                    .iter()
                    .all(|own| schedule.connects(&self.program.network, own.src, own.dst))
            {
                self.sites.served.insert(key);
                return Ok(());
            }
            added = own.to_vec().into();
        }
        self.set_up(
            phase,
            added.union(&messages.to_vec().into()).connections().into(),
        )
    }

    fn exchanges(&mut self, op: Op) -> Exchanges {
        let inputs = self
            .sites
            .inputs
            .entry(op)
            .or_insert_with(|| stand_ins(op))
            .clone();
        let known = Vec::from_iter(inputs.iter().map(|own| self.state.get(own.0)));
        if known.iter().any(|own| own.number().is_none())
            && site::is_site(op)
            && self.program.ranks > 1
        {
            let input = known.iter().filter_map(|own| own.input()).min();
            self.guess(
                op,
                || "the elements that it sends are guessed".to_owned(),
                input,
                true,
            );
        }
        let numbers = Vec::from_iter(
            inputs
                .iter()
                .zip(known)
                .map(|(input, known)| known.number().unwrap_or(input.1)),
        );
        if let Some(exchanges) = self.sites.known.get(&(op, numbers.clone())) {
            return exchanges.clone();
        }
        let bindings = Bindings(
            inputs
                .iter()
                .map(|own| own.0)
                .zip(numbers.iter().copied())
                .collect(),
        );
        let stages = self.stages(op, &bindings);
        self.effort += 4
            * (u64::from(self.program.ranks)
                + stages.iter().map(|own| own.0.len() as u64).sum::<u64>());
        let exchanges = Exchanges::from_iter(
            stages
                .into_iter()
                .map(|(own, repeats)| (own.connections().into(), repeats)),
        );
        self.sites.known.insert((op, numbers), exchanges.clone());
        exchanges
    }

    fn stages(&mut self, op: Op, bindings: &Bindings) -> Vec<Stage> {
        let (network, ranks) = (&self.program.network, self.program.ranks);
        let is_fixed = bindings.0.is_empty()
            && op.has(comm::Site::PATTERN)
            && !op.has(comm::Exchange::BROADCAST);
        let sent = match site::scds(op).is_empty() || is_fixed {
            true => None,
            false => site::connections_with(op, bindings).or_else(|| {
                self.guess(
                    op,
                    || {
                        "its arrays' mappings are not known, so its messages are left out"
                            .to_owned()
                    },
                    None,
                    true,
                );
                None
            }),
        };
        let Some(site) = op.cast::<comm::Site>() else {
            return Vec::from_iter(sent.map(|own| (own, 1)));
        };
        let mut bytes = collective::bytes_with(site, bindings);
        let root = match op.view() {
            Is::CommElement(element) => self.owner(element, bindings),
            _ => sent
                .as_ref()
                .and_then(|own| own.connections().first())
                .map(|own| own.src),
        };
        match (site.algorithm().zip(Shape::of(site, ranks)), root) {
            (Some((algorithm, shape)), _) if shape.operation == Operation::AllGather => {
                shape.stages(algorithm, network, ranks, bytes)
            }
            (Some((algorithm, mut shape)), root) => {
                sent.iter().for_each(|own| bytes = largest_message(own));
                root.into_iter()
                    .for_each(|own| shape.operation = Operation::Broadcast(own));
                shape.stages(algorithm, network, ranks, bytes)
            }
            (None, Some(owner)) if op.is(comm::Element) => {
                vec![([(owner, Rank(0), bytes)].into_iter().collect(), 1)]
            }
            _ if op.is(comm::Element) => vec![(
                site::pattern(op)
                    .iter()
                    .flat_map(|own| own.connections().last())
                    .copied()
                    .collect(),
                1,
            )],
            _ => Vec::from_iter(sent.or_else(|| site::pattern(op)).map(|own| (own, 1))),
        }
    }

    fn owner(&mut self, element: comm::Element, bindings: &Bindings) -> Option<Rank> {
        let mapping = mapping::mapping_of(element.array())?;
        let array = bindings.mapping(mapping).ok()?;
        let array = array.as_ref().or_else(|| self.state.concrete(mapping))?;
        let indices = Poly::each(&element.indices());
        let subscripts: Vec<Subscript> = indices
            .iter()
            .map(|own| bindings.subscript(own, 0))
            .collect::<Option<_>>()?;
        array
            .first_owners(&[], &subscripts)
            .ok()?
            .into_iter()
            .next()
            .map(Rank)
    }
}
