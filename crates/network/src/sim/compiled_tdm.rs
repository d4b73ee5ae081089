//! Times a trace on a TDM network under compiled control, one step at a time.
//!
//! Clocks count the slots spent on transfers. A change of configuration stops every rank for
//! equally long, so it levels the clocks and is charged apart from them.

use std::collections::BTreeMap;

use super::{LATENCY, Message, PhaseId, PhaseTiming, SimError, Timing, barrier_slots};
use crate::tdm::Schedule;
use crate::{Picoseconds, Rank, TdmParameters};

/// The last schedule that had circuits.
struct Held {
    schedule: Schedule,
    /// Its round that the switches hold.
    loaded: Option<u32>,
    /// When each connection is next free, at the position of its first circuit.
    free: Vec<u64>,
}

pub(super) struct CompiledTdm {
    tdm: TdmParameters,
    clocks: Vec<u64>,
    latest: u64,
    /// The time of the last barrier, below which no clock counts.
    floor: u64,
    held: Option<Held>,
    /// Whether the current phase may use `held`.
    connected: bool,
    phase: PhaseId,
    pub phases: BTreeMap<PhaseId, PhaseTiming>,
}

impl CompiledTdm {
    pub fn new(tdm: &TdmParameters, ranks: u32) -> Self {
        Self {
            tdm: tdm.clone(),
            clocks: vec![0; ranks as usize],
            latest: 0,
            floor: 0,
            held: None,
            connected: false,
            phase: PhaseId::default(),
            phases: BTreeMap::new(),
        }
    }

    /// Starts a phase. An empty schedule, or the one already loaded, costs nothing; one of several
    /// rounds loads them as exchanges need them.
    pub fn configure(&mut self, phase: PhaseId, schedule: &Schedule) {
        self.phase = phase;
        self.phases.entry(phase).or_default();
        self.connected = !schedule.circuits.is_empty();
        let same = |held: &Held| {
            held.schedule.degree == schedule.degree && held.schedule.circuits == schedule.circuits
        };
        if !self.connected || self.held.as_ref().is_some_and(same) {
            return;
        }
        let single = schedule.rounds() == 1;
        self.held = Some(Held {
            schedule: schedule.clone(),
            loaded: single.then_some(0),
            free: vec![0; schedule.circuits.len()],
        });
        if single {
            self.reconfigure();
        }
    }

    /// Each rank posts all its sends, then waits for all its receives.
    pub fn exchange(&mut self, messages: &[Message]) -> Result<(), SimError> {
        SimError::check_ranks(messages, self.clocks.len())?;
        let mut transfers = Vec::with_capacity(messages.len());
        for message in messages.iter().filter(|m| m.src != m.dst) {
            transfers.push(self.transfer(message)?);
        }
        let Some(mut held) = self.held.take() else {
            return Ok(());
        };
        // The round that is loaded goes first, which saves one change.
        transfers.sort_by_key(|t| (Some(t.round) != held.loaded, t.round));
        for round in transfers.chunk_by_mut(|a, b| a.round == b.round) {
            if held.loaded.replace(round[0].round) != Some(round[0].round) {
                self.reconfigure();
            }
            self.carry(round, &mut held.free);
        }
        self.held = Some(held);
        Ok(())
    }

    pub fn pause(&mut self, phase: PhaseId, time: Picoseconds) {
        (self.floor, self.held, self.connected) = (self.latest, None, false);
        self.phases.entry(phase).or_default().time.transfer += time;
    }

    pub fn lag(&self, rank: Rank) -> Picoseconds {
        let clock = self.clocks.get(rank.index()).copied().unwrap_or_default();
        self.tdm.slot_time() * (self.latest - clock.max(self.floor))
    }

    pub fn timing(&self) -> Timing {
        Timing::of_phases(self.phases.clone(), self.tdm.slot_time())
    }

    fn transfer(&self, &Message { src, dst, bytes }: &Message) -> Result<Transfer, SimError> {
        let held = self.held.as_ref().filter(|_| self.connected);
        let schedule = &held.ok_or(SimError::NoCircuit { src, dst })?.schedule;
        let circuits = schedule.circuits_between(src, dst);
        let first = circuits.first().ok_or(SimError::NoCircuit { src, dst })?;
        let round = schedule.round_of(first.slot);
        let frames = self.tdm.packets(bytes).div_ceil(circuits.len() as u64);
        Ok(Transfer {
            src,
            dst,
            round,
            circuit: schedule
                .circuits
                .partition_point(|c| (c.src, c.dst) < (src, dst)),
            slots: frames.saturating_mul(schedule.round_slots(round).len() as u64),
            arrival: 0,
        })
    }

    fn carry(&mut self, transfers: &mut [Transfer], free: &mut [u64]) {
        for transfer in transfers.iter_mut() {
            let posted = self.clocks[transfer.src.index()].max(self.floor);
            let free = &mut free[transfer.circuit];
            *free = posted.max(*free).saturating_add(transfer.slots);
            transfer.arrival = free.saturating_add(LATENCY);
        }
        let before = self.latest;
        for transfer in transfers {
            let clock = &mut self.clocks[transfer.dst.index()];
            *clock = transfer.arrival.max(*clock);
            self.latest = self.latest.max(*clock);
        }
        let phase = self.phases.entry(self.phase).or_default();
        phase.time.transfer += self.tdm.slot_time() * (self.latest - before);
    }

    fn reconfigure(&mut self) {
        self.floor = self.latest;
        let barrier = barrier_slots(self.clocks.len() as u32);
        let phase = self.phases.entry(self.phase).or_default();
        phase.time.barrier += self.tdm.slot_time() * barrier;
        phase.time.reconfiguration += self.tdm.reconfig;
        phase.reconfigurations += 1;
    }
}

/// A message on its circuit.
struct Transfer {
    src: Rank,
    dst: Rank,
    round: u32,
    circuit: usize,
    /// How long it occupies the circuit.
    slots: u64,
    arrival: u64,
}
