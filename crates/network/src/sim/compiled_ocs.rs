//! Times a trace on an OCS under compiled control.
//!
//! An exchange whose circuits all stand needs no agreement between ranks. One that moves any starts
//! with a barrier and then follows the phase's timetable, less the circuits that it does not use.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::packet::PacketPorts;
use super::{LATENCY, Message, PhaseId, PhaseTiming, SimError, Timing, barrier_slots};
use crate::ocs::switch::Switch;
use crate::ocs::timetable::{Timetable, Transfer};
use crate::ocs::{Circuit, Crosspoint, Schedule};
use crate::{OcsParameters, Pattern, Picoseconds, Rank};

pub(super) struct CompiledOcs {
    ocs: OcsParameters,
    clocks: Vec<Picoseconds>,
    latest: Picoseconds,
    /// The end of the last barrier, below which no clock counts.
    floor: Picoseconds,
    switch: Switch,
    /// When each circuit that has been used since the last barrier is next free.
    free: FxHashMap<Crosspoint, Picoseconds>,
    packet_ports: PacketPorts,
    schedule: Option<Schedule>,
    phase: PhaseId,
    pub phases: BTreeMap<PhaseId, PhaseTiming>,
}

impl CompiledOcs {
    pub fn new(ocs: &OcsParameters, ranks: u32) -> Self {
        Self {
            ocs: ocs.clone(),
            clocks: vec![Picoseconds(0); ranks as usize],
            latest: Picoseconds(0),
            floor: Picoseconds(0),
            switch: Switch::default(),
            free: FxHashMap::default(),
            packet_ports: PacketPorts::new(ranks),
            schedule: None,
            phase: PhaseId::default(),
            phases: BTreeMap::new(),
        }
    }

    /// Circuits that can all stand together are made now; others, as exchanges need them.
    pub fn configure(&mut self, phase: PhaseId, schedule: &Schedule) {
        self.phase = phase;
        self.phases.entry(phase).or_default();
        self.schedule = Some(schedule.clone());
        let crosspoints = schedule.circuits.iter().map(Circuit::crosspoint);
        if schedule.degree <= 1 && crosspoints.filter(|&c| self.switch.connect(c)).count() > 0 {
            self.barrier();
            self.charge_moves(1);
            self.floor = self.latest;
        }
    }

    pub fn exchange(&mut self, messages: &[Message]) -> Result<(), SimError> {
        SimError::check_ranks(messages, self.clocks.len())?;
        let (transfers, mut packets) = self.share_out(&messages.iter().copied().collect())?;
        let mut ends = if transfers.iter().all(|t| self.switch.holds(t.at)) {
            self.send_standing(&transfers)
        } else {
            self.send_in_turn(transfers)
        };
        if let Some(rate) = self.ocs.packet_rate {
            let posted = |message: &Message| self.clocks[message.src.index()].max(self.floor);
            packets.sort_by_key(posted);
            for message in packets {
                let length = rate.time(message.bytes);
                let end = self.packet_ports.send(message, posted(&message), length);
                ends.push((message.dst, end));
            }
        }
        let before = self.latest;
        for (dst, end) in ends {
            let clock = &mut self.clocks[dst.index()];
            *clock = (end + self.ocs.slot_time() * LATENCY).max(*clock);
            self.latest = self.latest.max(*clock);
        }
        self.phases.entry(self.phase).or_default().time.transfer += self.latest - before;
        Ok(())
    }

    pub fn pause(&mut self, phase: PhaseId, time: Picoseconds) {
        self.latest += time;
        (self.floor, self.switch, self.schedule) = (self.latest, Switch::default(), None);
        self.phases.entry(phase).or_default().time.transfer += time;
    }

    pub fn lag(&self, rank: Rank) -> Picoseconds {
        let clock = self.clocks.get(rank.index()).copied().unwrap_or_default();
        self.latest - clock.max(self.floor)
    }

    pub fn timing(&self) -> Timing {
        Timing::of_phases(self.phases.clone(), self.ocs.slot_time())
    }

    /// Divides each connection's bytes as the schedule divides those that it was made for. The
    /// transfers come in the schedule's order.
    fn share_out(&self, sent: &Pattern) -> Result<(Vec<Transfer>, Vec<Message>), SimError> {
        let (mut transfers, mut packets) = (Vec::with_capacity(sent.len()), Vec::new());
        for &message in sent.connections() {
            let Message { src, dst, bytes } = message;
            let missing = SimError::NoCircuit { src, dst };
            let schedule = self.schedule.as_ref().ok_or(missing.clone())?;
            let circuits = schedule.circuits_between(src, dst);
            if circuits.is_empty() {
                if !schedule.is_packet_switched(src, dst) {
                    return Err(missing);
                }
                packets.push(message);
            }
            let mut planned: u128 = circuits.iter().map(|c| u128::from(c.bytes)).sum();
            let mut left = bytes;
            for circuit in circuits {
                let share = match u128::from(circuit.bytes) {
                    part if part == planned => left,
                    part => (u128::from(left) * part).div_ceil(planned) as u64,
                };
                transfers.push(Transfer {
                    at: circuit.crosspoint(),
                    bytes: share,
                    round: circuit.start.0,
                });
                planned -= u128::from(circuit.bytes);
                left -= share;
                if left == 0 {
                    break;
                }
            }
        }
        transfers.sort_by_key(|transfer| (transfer.round, transfer.bytes > 0));
        Ok((transfers, packets))
    }

    fn send_standing(&mut self, transfers: &[Transfer]) -> Vec<(Rank, Picoseconds)> {
        let send = |transfer: &Transfer| {
            let posted = self.clocks[transfer.at.src.index()].max(self.floor);
            let free = self.free.entry(transfer.at).or_default();
            *free = posted.max(*free) + self.ocs.rate.time(transfer.bytes);
            (transfer.at.dst, *free)
        };
        transfers.iter().map(send).collect()
    }

    fn send_in_turn(&mut self, transfers: Vec<Transfer>) -> Vec<(Rank, Picoseconds)> {
        self.barrier();
        let timetable = Timetable::quickest(&self.ocs, &self.switch, transfers);
        self.charge_moves(timetable.end.moves);
        self.switch = timetable.switch;
        let timed = timetable.transfers.iter().zip(timetable.starts);
        let ends = timed.map(|(transfer, start)| {
            let end = self.floor + start + self.ocs.rate.time(transfer.bytes);
            self.free.insert(transfer.at, end);
            (transfer.at.dst, end)
        });
        ends.collect()
    }

    fn barrier(&mut self) {
        let barrier = self.ocs.slot_time() * barrier_slots(self.clocks.len() as u32);
        self.latest += barrier;
        self.floor = self.latest;
        self.free.clear();
        self.phases.entry(self.phase).or_default().time.barrier += barrier;
    }

    /// Charges the moves that delayed the last transfer.
    fn charge_moves(&mut self, moves: u64) {
        self.latest += self.ocs.reconfig * moves;
        let phase = self.phases.entry(self.phase).or_default();
        phase.time.reconfiguration += self.ocs.reconfig * moves;
        phase.reconfigurations += moves.max(1);
    }
}
