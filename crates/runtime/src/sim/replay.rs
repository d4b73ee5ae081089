//! Times the trace of a run as it comes, and totals its traffic.
//!
//! Its memory follows the connections that the run uses, not the length of the run. Only dynamic
//! control, in which ranks overtake each other, needs the whole trace kept.

use std::collections::BTreeSet;
use std::rc::Rc;

use ccopt_network::sim::{
    Baseline, Detail, Message, PhaseId, Recorder, Trace, USUAL_DEGREES, USUAL_MESSAGES,
};
use ccopt_network::{Configuration, Pattern, Picoseconds, Rank};
use rustc_hash::FxHashMap;

use crate::fault::{Result, fault};
use crate::{PhaseRun, Program, Request, Run, Slots, Traffic};

/// The schedules made during the run are forgotten when they have more circuits than this.
const KEPT_CIRCUITS: usize = 1 << 20;

type Pair = (Rank, Rank);

/// Times the set-ups and exchanges of a run.
pub struct Replay<'a> {
    program: &'a Program,
    compiled: Recorder,
    detail: Detail,
    baselines: Vec<Baseline>,
    /// Past so many messages, the baselines are given up.
    patience: u64,
    /// Empty unless there are baselines.
    trace: Trace,
    phase: usize,
    /// By phase, and by the connections that a set-up adds to it.
    schedules: FxHashMap<(usize, Vec<Pair>), Rc<Configuration>>,
    kept_circuits: usize,
    /// For each phase, the connections of all its set-ups.
    connections: Vec<BTreeSet<Pair>>,
    /// Messages and bytes, by phase and site.
    traffic: FxHashMap<(usize, usize, Pair), (u64, u64)>,
    run: Run,
}

impl<'a> Replay<'a> {
    pub fn new(program: &'a Program, request: &Request) -> Self {
        let (degrees, patience) = match &request.degrees[..] {
            [] if request.or_usual => (&USUAL_DEGREES[..], USUAL_MESSAGES),
            degrees => (degrees, u64::MAX),
        };
        let detail = request.detail;
        Self {
            program,
            compiled: Recorder::new(&program.network, program.ranks, program.sites.len(), detail),
            detail,
            baselines: Baseline::all(&program.network, degrees),
            patience,
            trace: Trace::default(),
            phase: 0,
            schedules: FxHashMap::default(),
            kept_circuits: 0,
            connections: vec![BTreeSet::new(); program.phases.len()],
            traffic: FxHashMap::default(),
            run: Run {
                phases: vec![PhaseRun::default(); program.phases.len()],
                ..Run::default()
            },
        }
    }

    /// Starts a phase. `added` is what its run-time SCDs send, by source and destination.
    pub fn setup(&mut self, phase: usize, added: &[Message]) -> Result<()> {
        let known = &self.program.phases[phase].connections;
        let pairs = added.iter().map(|c| (c.src, c.dst));
        let new = pairs.filter(|&(src, dst)| known.position(src, dst).is_none());
        let key = (phase, new.collect::<Vec<_>>());
        let schedule = match self.schedules.get(&key) {
            Some(schedule) => schedule.clone(),
            None => {
                let schedule = Rc::new(self.schedule(phase, added, key.1.is_empty())?);
                if self.kept_circuits > KEPT_CIRCUITS {
                    self.schedules.clear();
                    self.kept_circuits = 0;
                }
                self.kept_circuits += schedule.circuits();
                self.schedules.insert(key, schedule.clone());
                schedule
            }
        };
        self.compiled.configure(PhaseId(phase as u32), &schedule)?;
        self.run.phases[phase].setups += 1;
        self.phase = phase;
        Ok(())
    }

    fn schedule(
        &mut self,
        phase: usize,
        added: &[Message],
        all_known: bool,
    ) -> Result<Configuration> {
        let (network, compiled) = (&self.program.network, &self.program.phases[phase]);
        let pattern = (compiled.connections).union(&Pattern::from(added.to_vec()));
        let schedule = match &compiled.schedule {
            Some(schedule) if all_known => schedule.clone(),
            _ => {
                self.run.schedules += 1;
                Configuration::new(network, &pattern, Default::default(), Default::default())?
            }
        };
        self.connections[phase].extend(pattern.connections().iter().map(|c| (c.src, c.dst)));
        let totals = &mut self.run.phases[phase];
        if self.detail > Detail::Totals && schedule.degree() > totals.degree {
            totals.schedule =
                (compiled.schedule.as_ref() != Some(&schedule)).then(|| schedule.clone());
        }
        totals.degree = totals.degree.max(schedule.degree());
        totals.lower_bound = totals.lower_bound.max(schedule.lower_bound());
        Ok(schedule)
    }

    /// Each rank posts its `messages`, then waits for those that are sent to it.
    pub fn exchange(&mut self, site: usize, messages: &[Message]) -> Result<()> {
        self.count(messages.iter().map(|&message| (site, message)))?;
        Ok(self.compiled.exchange(site, messages)?)
    }

    /// As [`Self::exchange`], with a site for each message. The one with the largest gets the time.
    pub fn exchange_at(&mut self, sent: &[(usize, Message)]) -> Result<()> {
        self.count(sent.iter().copied())?;
        Ok(self
            .compiled
            .exchange(heaviest(sent.iter()), &without_sites(sent))?)
    }

    /// Exchanges in a phase that has no circuits for them, so each message reserves its path. The
    /// network takes the degree that suits them best, and must be set up again afterwards.
    pub fn reserve(&mut self, phase: usize, exchanges: &[Vec<(usize, Message)>]) -> Result<()> {
        if exchanges.is_empty() {
            return Ok(());
        }
        let (network, mut trace) = (&self.program.network, Trace::default());
        self.phase = phase;
        for sent in exchanges {
            self.count(sent.iter().copied())?;
            trace.push(&without_sites(sent), 1)?;
        }
        let most = network.tdm().map_or(u32::MAX, |tdm| tdm.degree);
        let mut best = Picoseconds(u64::MAX);
        for baseline in Baseline::all(network, &USUAL_DEGREES.map(|degree| degree.min(most))) {
            if let Baseline::Reservation { .. } = baseline {
                best = best.min(
                    baseline
                        .time(network, self.program.ranks, &trace, &mut |_| ())?
                        .time,
                );
            }
        }
        self.compiled.pause(
            PhaseId(phase as u32),
            heaviest(exchanges.iter().flatten()),
            best,
        );
        Ok(())
    }

    /// Adds an exchange to the traffic, and to the trace for the baselines.
    fn count(&mut self, sent: impl Iterator<Item = (usize, Message)> + Clone) -> Result<()> {
        for (site, message) in sent.clone() {
            let key = (self.phase, site, (message.src, message.dst));
            let (count, bytes) = self.traffic.entry(key).or_default();
            *count += 1;
            *bytes += message.bytes;
        }
        if !self.baselines.is_empty() {
            self.trace
                .push(&Vec::from_iter(sent.map(|sent| sent.1)), 1)?;
        }
        if self.trace.messages() > self.patience {
            (self.baselines, self.trace) = Default::default();
        }
        Ok(())
    }

    /// Each rank waits for what is sent to it, and only then posts its `messages`, which are sorted
    /// by source.
    pub fn relay(&mut self, site: usize, messages: &[Message]) -> Result<()> {
        let mut awaited = FxHashMap::<Rank, usize>::default();
        for message in messages {
            *awaited.entry(message.dst).or_default() += 1;
        }
        let is_first = |message: &&Message| !awaited.contains_key(&message.src);
        let mut wave: Vec<_> = messages.iter().filter(is_first).copied().collect();
        while !wave.is_empty() {
            self.exchange(site, &wave)?;
            for arrived in std::mem::take(&mut wave) {
                let left = awaited.entry(arrived.dst).or_default();
                *left -= 1;
                if *left == 0 {
                    let own = &messages[messages.partition_point(|m| m.src < arrived.dst)..];
                    wave.extend(own.iter().take_while(|m| m.src == arrived.dst));
                }
            }
            wave.sort_by_key(|message| message.src);
        }
        if awaited.into_values().any(|left| left > 0) {
            fault!("the ranks of a pipeline wait for each other");
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Run> {
        let (mut run, (timing, journal)) = (self.run, self.compiled.finish()?);
        run.journal = journal;
        let Program { network, ranks, .. } = self.program;
        for baseline in self.baselines {
            let time = baseline.time(network, *ranks, &self.trace, &mut |_| ())?;
            run.baselines.push(time);
        }
        run.reconfigurations = timing.reconfigurations;
        run.slots = Slots::new(timing.slots, &run.baselines);
        run.time = timing.time;
        for (id, timing) in timing.phases {
            let phase = &mut run.phases[id.0 as usize];
            phase.reconfigurations = timing.reconfigurations;
            phase.slots = timing.slots;
            phase.time = timing.time;
        }

        let sent = |((phase, site, (src, dst)), (messages, bytes)): ((usize, _, _), _)| {
            run.phases[phase].used.push((src, dst));
            let traffic = Traffic {
                src,
                dst,
                messages,
                bytes,
            };
            (site, traffic)
        };
        let sent: Vec<_> = self.traffic.into_iter().map(sent).collect();
        run.add_traffic(self.program.sites.len(), sent.into_iter());
        for (phase, connections) in run.phases.iter_mut().zip(self.connections) {
            phase.connections = connections.into_iter().collect();
            phase.used.sort_unstable();
            phase.used.dedup();
        }
        Ok(run)
    }
}

fn heaviest<'a>(sent: impl Iterator<Item = &'a (usize, Message)>) -> usize {
    sent.max_by_key(|sent| sent.1.bytes)
        .map_or(0, |sent| sent.0)
}

fn without_sites(sent: &[(usize, Message)]) -> Vec<Message> {
    sent.iter().map(|sent| sent.1).collect()
}
