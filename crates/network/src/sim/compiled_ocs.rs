//! An OCS under compiled control.
//!
//! An exchange whose circuits all stand needs no agreement between ranks. One that moves any follows
//! the phase's timetable, less the circuits that it does not use. A move takes a barrier of the
//! schedule's ranks and then `reconfig`, and starts as early as the ports that it halts are idle.

use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::moment::{Moment, Words};
use super::ports::PacketPorts;
use super::timer::Circuits;
use super::{DELIVERY_SLOTS, Message, Messages, SimError, barrier_time};
use crate::ocs::switch::{Port, Switch};
use crate::ocs::timetable::{Timetable, Transfer};
use crate::ocs::{Crosspoint, Schedule};
use crate::{Configuration, Network, OcsParameters, Pattern, Picoseconds, Stop};

/// What goes on circuits, and what over the packet network.
type Shares = (Vec<Transfer>, Vec<Message>);

/// The schedule and the messages stay with their shares, so that no others get their addresses.
type Known = (Arc<Configuration>, Messages, Rc<Shares>);

/// One port of one plane.
#[derive(Clone, Copy, Default)]
struct Times {
    /// When it can next send or receive.
    free: Moment,
    /// When it can next move: its last message has arrived.
    idle: Moment,
}

pub(super) struct CompiledOcs<'a> {
    network: &'a Network,
    ocs: &'a OcsParameters,
    /// From the end of a message to its arrival.
    delay: Picoseconds,
    wanted: Option<Arc<Configuration>>,
    barrier: Picoseconds,
    /// Whether the phase's first exchange is still to come.
    is_new: bool,
    earliest: Moment,
    switch: Switch,
    ports: IndexMap<(Port, u32), Times, FxBuildHasher>,
    /// The same for the whole switch. Only `stop=all` halts that.
    whole: Times,
    packet_ports: PacketPorts,
    known: FxHashMap<(*const Configuration, *const Message), Known>,
}

fn timetable(configuration: &Configuration) -> Option<&Schedule> {
    match configuration {
        Configuration::Ocs(schedule) => Some(schedule),
        _ => None,
    }
}

impl<'a> CompiledOcs<'a> {
    pub fn new(network: &'a Network, ocs: &'a OcsParameters) -> Self {
        Self {
            network,
            ocs,
            delay: ocs.slot_time() * DELIVERY_SLOTS + network.latency(),
            wanted: None,
            barrier: Picoseconds(0),
            is_new: false,
            earliest: Moment::default(),
            switch: Switch::default(),
            ports: IndexMap::default(),
            whole: Times::default(),
            packet_ports: PacketPorts::new(ocs.packet_rate.map_or(0, |_| network.nodes())),
            known: FxHashMap::default(),
        }
    }

    /// When the ports that a move of this circuit halts are idle, and have met at the barrier.
    fn agreed(&mut self, circuit: Crosspoint) -> Moment {
        let [out, into] = circuit
            .ends()
            .map(|end| self.ports.entry(end).or_default().idle);
        let idle = if self.ocs.stop == Stop::All {
            self.whole.idle
        } else {
            out.max(into)
        };
        idle.max(self.earliest).after_barrier(self.barrier)
    }

    fn hold(&mut self, circuit: Crosspoint, free: Moment, idle: Moment) {
        self.ports
            .extend(circuit.ends().map(|end| (end, Times { free, idle })));
    }

    /// Makes all the circuits of a schedule that has them stand together. Says whether any moved.
    fn connect_all(&mut self, schedule: &Schedule) -> bool {
        let mut last = None;
        for circuit in schedule.circuits.iter().map(|own| own.crosspoint()) {
            if self.switch.connect(circuit) {
                let made = self
                    .agreed(circuit)
                    .after_reconfiguration(self.ocs.reconfig);
                self.hold(circuit, made, made);
                last = Some(made);
            }
        }
        if let Some(made) = last.filter(|_| self.ocs.stop == Stop::All) {
            self.whole = Times {
                free: made,
                idle: made,
            };
        }
        last.is_some()
    }

    /// Sends once the circuit's ports are free, and have then moved if they must. Gives the end.
    fn send(
        &mut self,
        transfer: &Transfer,
        moves: bool,
        clocks: &[Moment],
        arrivals: &mut [Moment],
    ) -> Moment {
        let [out, into] = transfer
            .at
            .ends()
            .map(|end| self.ports.entry(end).or_default().free);
        let made = out
            .max(into)
            .after_reconfiguration(self.ocs.reconfig * moves.into());
        let start = made
            .max(self.whole.free)
            .max(clocks[transfer.at.src.index()]);
        let end = start.after(self.ocs.rate.time(transfer.bytes));
        self.hold(transfer.at, end, end.after(self.delay));
        self.whole.idle.reach(end.after(self.delay));
        arrivals[transfer.at.dst.index()].reach(end.after(self.delay));
        end
    }

    /// Counts the moves on the longest chain of transfers.
    fn send_in_turn(
        &mut self,
        transfers: &[Transfer],
        clocks: &[Moment],
        arrivals: &mut [Moment],
    ) -> u64 {
        let Timetable { transfers, end, .. } =
            Timetable::quickest(self.ocs, &self.switch, transfers.to_vec());
        if self.ocs.stop == Stop::All {
            let mut halt = self.agreed(transfers[0].at);
            for round in transfers.chunk_by(|a, b| a.round == b.round) {
                let moves = round
                    .iter()
                    .filter(|own| self.switch.connect(own.at))
                    .count()
                    > 0;
                self.whole.free = halt.after_reconfiguration(self.ocs.reconfig * moves.into());
                (round.iter()).for_each(|own| halt.reach(self.send(own, false, clocks, arrivals)));
            }
        } else {
            for end in transfers.iter().flat_map(|own| own.at.ends()) {
                let port = self.ports.entry(end).or_default();
                port.free = port.idle.max(self.earliest).after_barrier(self.barrier);
            }
            for transfer in &transfers {
                let moves = self.switch.connect(transfer.at);
                self.send(transfer, moves, clocks, arrivals);
            }
        }
        end.moves.max(1)
    }
}

impl Circuits for CompiledOcs<'_> {
    fn configure(&mut self, to: &Arc<Configuration>, earliest: Moment) -> Result<(), SimError> {
        timetable(to).ok_or(SimError::OtherNetwork)?;
        self.earliest.reach(earliest);
        if !self.wanted.as_ref().is_some_and(|own| Arc::ptr_eq(own, to)) {
            self.barrier = barrier_time(self.network, to.ranks_involved());
            (self.wanted, self.is_new) = (Some(to.clone()), true);
        }
        Ok(())
    }

    fn carry(
        &mut self,
        messages: &Messages,
        recurs: bool,
        clocks: &[Moment],
        arrivals: &mut [Moment],
    ) -> Result<u64, SimError> {
        let wanted = self.wanted.clone();
        let schedule = wanted.as_deref().and_then(timetable);
        let key = (
            wanted.as_ref().map_or(std::ptr::null(), Arc::as_ptr),
            messages.as_ptr(),
        );
        let shares = match self.known.get(&key) {
            Some(known) => known.2.clone(),
            None => Rc::new(share_out(schedule, &messages.iter().copied().collect())?),
        };
        if let Some(wanted) = wanted.clone().filter(|_| recurs) {
            self.known
                .insert(key, (wanted, messages.clone(), shares.clone()));
        }
        let (transfers, packets) = &*shares;
        let standing = schedule.filter(|own| std::mem::take(&mut self.is_new) && own.degree <= 1);
        let mut changes = u64::from(standing.is_some_and(|own| self.connect_all(own)));
        if transfers.iter().all(|own| self.switch.holds(own.at)) {
            transfers
                .iter()
                .for_each(|own| _ = self.send(own, false, clocks, arrivals));
        } else {
            changes += self.send_in_turn(transfers, clocks, arrivals);
        }
        if let Some(rate) = self.ocs.packet_rate {
            let mut packets = packets.clone();
            packets.sort_by_key(|own| clocks[own.src.index()].time);
            for message in packets {
                let end = (self.packet_ports).send(
                    message,
                    clocks[message.src.index()],
                    rate.time(message.bytes),
                );
                arrivals[message.dst.index()].reach(end.after(self.delay));
            }
        }
        Ok(changes)
    }

    fn forget(&mut self) {
        self.known.clear();
    }

    fn lend(&mut self, until: Moment) {
        (self.switch, self.earliest, self.is_new) = (Switch::default(), until, true);
    }

    fn words(&mut self, visit: Words) {
        self.earliest.words(visit);
        self.packet_ports.words(visit);
        for Times { free, idle } in [&mut self.whole].into_iter().chain(self.ports.values_mut()) {
            free.words(visit);
            idle.words(visit);
        }
    }
}

/// Divides each connection's bytes as the schedule divides those that it was made for. The
/// transfers come in the schedule's order.
fn share_out(schedule: Option<&Schedule>, sent: &Pattern) -> Result<Shares, SimError> {
    let (mut transfers, mut packets) = (Vec::with_capacity(sent.len()), Vec::new());
    for &message in sent.connections() {
        let Message { src, dst, bytes } = message;
        let missing = SimError::NoCircuit { src, dst };
        let schedule = schedule.ok_or(missing.clone())?;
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
