//! Measures a workload as it comes, whether that is of a run, a trace, an estimate or a pattern file.
//!
//! Its memory follows the connections that are used, not the length of the workload. Only the baselines
//! and the break-even `reconfig` need the workload kept.

use std::sync::Arc;

use ccopt_network::sim::{
    Baseline, Detail, Message, Messages, PhaseId, Step, Timer, USUAL_DEGREES, USUAL_MESSAGES,
    break_even, on_free_links,
};
use ccopt_network::{Configuration, Pattern, Rank, packet};
use rustc_hash::{FxHashMap, FxHashSet};

use super::tally::Tally;
use crate::fault::Result;
use crate::{PhaseRun, Program, Request, Run, Slots};

/// The schedules made during the run are forgotten when they have more circuits than this.
const KEPT_CIRCUITS: usize = 1 << 20;
/// Unless baselines were asked for, a workload is kept only while it has at most so many messages and
/// spells of computing, counting each loop once.
const KEPT_SIZE: usize = 1 << 22;

type Pair = (Rank, Rank);

/// Takes what is being timed, and how many messages of how many are done.
pub type Progress<'a> = &'a mut dyn FnMut(&dyn std::fmt::Display, u64, u64);

pub struct Replay<'a> {
    program: &'a Program,
    timer: Timer<'a>,
    tally: Tally,
    detail: Detail,
    baselines: Vec<Baseline>,
    /// Past so many messages, the baselines are given up.
    patience: u64,
    messages: u64,
    /// The workload, unless it has grown too long, with its size and its distinct exchanges.
    kept: Option<(Vec<Step>, usize, FxHashSet<Messages>)>,
    /// By phase, and by the connections that a set-up adds to it.
    schedules: FxHashMap<(usize, Vec<Pair>), Arc<Configuration>>,
    kept_circuits: usize,
    /// For each phase, what its last set-up added.
    last_added: Vec<Vec<Pair>>,
    run: Run,
}

impl<'a> Replay<'a> {
    pub fn new(program: &'a Program, request: &Request) -> Self {
        let (degrees, patience) = match &request.degrees[..] {
            [] if request.or_usual => (&USUAL_DEGREES[..], USUAL_MESSAGES),
            [] => (&[][..], 0),
            degrees => (degrees, u64::MAX),
        };
        let baselines = Baseline::all(&program.network, degrees);
        Self {
            program,
            timer: Timer::new(&program.network, program.ranks, request.detail),
            tally: Tally::default(),
            detail: request.detail,
            kept: (!baselines.is_empty() || request.computes).then(Default::default),
            baselines,
            patience,
            messages: 0,
            schedules: FxHashMap::default(),
            kept_circuits: 0,
            last_added: vec![Vec::new(); program.phases.len()],
            run: Run {
                phases: vec![PhaseRun::default(); program.phases.len()],
                ..Run::default()
            },
        }
    }

    /// The step that starts a phase. `added` is what its run-time SCDs send.
    pub fn setup(&mut self, phase: usize, added: &[Message]) -> Result<Step> {
        let known = &self.program.phases[phase].connections;
        let pairs = added.iter().map(|c| (c.src, c.dst));
        let new = pairs.filter(|&(src, dst)| known.position(src, dst).is_none());
        let key = (phase, new.collect::<Vec<_>>());
        // Circuits that the ranks have only just worked out cannot have been made ahead.
        let is_late = !key.1.is_empty() && key.1 != self.last_added[phase];
        self.last_added[phase].clone_from(&key.1);
        let configuration = match self.schedules.get(&key) {
            Some(schedule) => schedule.clone(),
            None => {
                let schedule = self.schedule(phase, added, &key.1)?;
                if self.kept_circuits > KEPT_CIRCUITS {
                    self.schedules.clear();
                    self.kept_circuits = 0;
                }
                self.kept_circuits += if key.1.is_empty() {
                    0
                } else {
                    schedule.circuits()
                };
                self.schedules.insert(key, schedule.clone());
                schedule
            }
        };
        Ok(Step::Setup {
            phase: PhaseId(phase as u32),
            configuration,
            is_late,
        })
    }

    fn schedule(
        &mut self,
        phase: usize,
        added: &[Message],
        new: &[Pair],
    ) -> Result<Arc<Configuration>> {
        let (network, compiled) = (&self.program.network, &self.program.phases[phase]);
        let schedule = match &compiled.schedule {
            Some(schedule) if new.is_empty() || network.is_packet_switched() => schedule.clone(),
            _ => {
                self.run.schedules += 1;
                let pattern = (compiled.connections).union(&Pattern::from(added.to_vec()));
                Configuration::new(network, &pattern, Default::default(), Default::default())?
                    .into()
            }
        };
        let totals = &mut self.run.phases[phase];
        if totals.connections.is_empty() {
            totals.connections.extend(
                compiled
                    .connections
                    .connections()
                    .iter()
                    .map(|c| (c.src, c.dst)),
            );
        }
        if !new.is_empty() {
            totals.connections.extend(new);
            totals.connections.sort();
            totals.connections.dedup();
        }
        if self.detail > Detail::Totals && schedule.degree() > totals.degree {
            totals.schedule =
                (compiled.schedule.as_ref() != Some(&schedule)).then(|| schedule.clone());
        }
        totals.degree = totals.degree.max(schedule.degree());
        totals.lower_bound = totals.lower_bound.max(schedule.lower_bound());
        Ok(schedule)
    }

    pub fn play(&mut self, steps: &[Step]) -> Result<()> {
        self.tally.add(steps);
        self.time(steps)
    }

    /// Plays steps whose exchanges mix the messages of several sites. `sent` has all those messages, each with its site.
    pub fn play_mixed(
        &mut self,
        steps: &[Step],
        sent: impl Iterator<Item = (usize, Message)>,
    ) -> Result<()> {
        self.tally.is_mixed = true;
        self.tally.add(steps);
        self.tally.is_mixed = false;
        sent.for_each(|(site, message)| self.tally.send(site, &[message], 1));
        self.time(steps)
    }

    fn time(&mut self, steps: &[Step]) -> Result<()> {
        self.messages = self.messages.saturating_add(Step::messages(steps));
        if self.messages > self.patience {
            self.baselines.clear();
        }
        if let Some((kept, size, distinct)) = &mut self.kept {
            Step::each(steps, 1, &mut |step, _| *size += step.size_once());
            kept.extend(steps.iter().cloned().map(|mut step| {
                if let Step::Exchange { messages, .. } = &mut step {
                    distinct.insert(messages.clone());
                    *messages = distinct.get(messages).unwrap_or(messages).clone();
                }
                step
            }));
            if *size > KEPT_SIZE && self.baselines.is_empty() {
                self.kept = None;
            }
        }
        Ok(self.timer.play(steps)?)
    }

    pub fn finish(self, progress: Progress) -> Result<Run> {
        let Program {
            network,
            ranks,
            sites,
            ..
        } = self.program;
        let (mut run, (timing, journal)) = (self.run, self.timer.finish(sites.len())?);
        let mut computing = self.tally.most_computing() * (!self.tally.overlaps).into();
        if let Some((steps, ..)) = self.kept {
            if self.tally.overlaps {
                computing = on_free_links(network, &steps)?;
            }
            for baseline in self.baselines {
                let progress = &mut |done| progress(&baseline, done, self.messages);
                run.baselines
                    .push(baseline.time(network, *ranks, &steps, progress)?);
            }
            if self.tally.most_computing().0 > 0 && timing.reconfigurations > 0 {
                run.break_even = break_even(network, *ranks, &steps)?;
            }
        }
        (run.journal, run.time) = (journal, timing.time);
        run.reconfigurations = timing.reconfigurations;
        run.slots = Slots::new(timing.slots, &run.baselines);
        for (id, timing) in timing.phases {
            if let Some(phase) = run.phases.get_mut(id.0 as usize) {
                (phase.reconfigurations, phase.slots, phase.time) =
                    (timing.reconfigurations, timing.slots, timing.time);
            }
        }

        self.tally.close(sites.len(), &mut run);
        let traffic = run
            .traffic
            .iter()
            .map(|own| (own.src, own.dst, own.bytes))
            .collect();
        run.lower_bound = packet::lower_bound(network, &traffic).max(computing);
        Ok(run)
    }
}

impl Run {
    /// The traffic of a workload that has so many sites, without any times.
    pub fn untimed(sites: usize, steps: &[Step]) -> Self {
        let (mut run, mut tally) = (Self::default(), Tally::default());
        tally.add(steps);
        tally.close(sites, &mut run);
        run
    }
}
