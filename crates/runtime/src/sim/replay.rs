//! Times the trace of a run as it comes, and totals its traffic.
//!
//! Its memory follows the connections that the run uses, not the length of the run. Only dynamic
//! control, in which ranks overtake each other, needs the whole trace kept.

use std::collections::BTreeSet;
use std::rc::Rc;

use ccopt_network::sim::{
    Baseline, Detail, Message, PhaseId, Recorder, Trace, USUAL_DEGREES, USUAL_MESSAGES,
};
use ccopt_network::{Configuration, Pattern, Picoseconds, Rank, change_time};
use rustc_hash::FxHashMap;

use crate::fault::{Result, fault};
use crate::transport::QUESTION_BYTES;
use crate::{PhaseRun, Program, Request, Run, Slots, Traffic};

/// The schedules made during the run are forgotten when they have more circuits than this.
const KEPT_CIRCUITS: usize = 1 << 20;

type Pair = (Rank, Rank);
/// Each message has its site.
type Exchanges = Vec<Vec<(usize, Message)>>;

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
    /// The schedule of the last set-up, and whether dynamic control has had the network since.
    current: Option<(Rc<Configuration>, bool)>,
    /// The last exchanges of each site that had no circuits, with their time.
    reserved: FxHashMap<usize, (Exchanges, Picoseconds)>,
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
            current: None,
            reserved: FxHashMap::default(),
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
        // A phase with no circuits of its own leaves the network to dynamic control.
        let is_put_off = schedule.circuits() == 0 && !self.reserved.is_empty();
        if !is_put_off {
            self.compiled.configure(PhaseId(phase as u32), &schedule)?;
        }
        self.current = Some((schedule, is_put_off));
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
        if let Some((schedule, is_lost @ true)) = &mut self.current {
            (self.compiled).configure(PhaseId(self.phase as u32), schedule)?;
            *is_lost = false;
        }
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
        self.phase = phase;
        for sent in exchanges {
            self.count(sent.iter().copied())?;
        }
        let (site, time) = (heaviest(exchanges.iter().flatten()), self.time(exchanges)?);
        self.compiled.pause(PhaseId(phase as u32), site, time);
        Ok(())
    }

    /// The questions since the last barrier, and this one. `answers` has each rank's in order, from
    /// the asker to the rank that answered. All ranks' first ones go together, and so on.
    pub(crate) fn barrier(&mut self, site: usize, answers: &[Message]) -> Result<()> {
        let mut exchanges = Exchanges::new();
        for own in answers.chunk_by(|a, b| a.src == b.src) {
            exchanges.resize(exchanges.len().max(2 * own.len()), Vec::new());
            for (pair, &Message { src, dst, bytes }) in exchanges.chunks_mut(2).zip(own) {
                pair[0].push((site, Message::new(src, dst, QUESTION_BYTES as u64)));
                pair[1].push((site, Message::new(dst, src, bytes)));
            }
        }
        for sent in &mut exchanges {
            sent.sort_by_key(|(_, message)| (message.src, message.dst));
            self.count(sent.iter().copied())?;
        }
        // A time loop misses the same blocks in each step.
        let time = match self.reserved.get(&site) {
            Some((last, time)) if *last == exchanges => *time,
            _ => self.time(&exchanges)?,
        };
        self.reserved.insert(site, (exchanges, time));
        let Program { network, ranks, .. } = self.program;
        let barrier = change_time(network, *ranks) - network.switching().reconfig();
        self.lend(site, time + barrier);
        Ok(())
    }

    /// An exchange for which the current phase has no circuits.
    pub(crate) fn unplanned(&mut self, site: usize, messages: &[Message]) -> Result<()> {
        if !messages.is_empty() {
            let sent: Vec<_> = messages.iter().map(|&message| (site, message)).collect();
            self.count(sent.iter().copied())?;
            self.lend(site, self.time(&[sent])?);
        }
        Ok(())
    }

    /// Gives dynamic control the network for a time.
    fn lend(&mut self, site: usize, time: Picoseconds) {
        if self.program.ranks > 1 {
            self.compiled.pause(PhaseId(self.phase as u32), site, time);
            self.current.iter_mut().for_each(|last| last.1 = true);
        }
    }

    /// The time of exchanges under path reservation, at the degree that suits them best.
    fn time(&self, exchanges: &[Vec<(usize, Message)>]) -> Result<Picoseconds> {
        let (network, mut trace) = (&self.program.network, Trace::default());
        for sent in exchanges {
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
        Ok(best)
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
