//! An OCS under compiled control.
//!
//! An exchange whose circuits all stand needs no agreement between ranks. One that moves any follows
//! the phase's timetable, less the circuits that it does not use. A move takes a barrier of the
//! schedule's ranks and then `reconfig`, and starts as early as the ports that it halts are idle.

use std::borrow::Cow;
use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::legs::{Leg, Legs};
use super::moment::{Moment, Words};
use super::ports::PacketPorts;
use super::timer::Circuits;
use super::{Message, Messages, Move, SimError, barrier_time, hop_time};
use crate::ocs::Crosspoint;
use crate::ocs::switch::{Port, Switch};
use crate::ocs::timetable::{Timetable, Transfer};
use crate::{Configuration, Network, OcsParameters, Picoseconds, Rank, Stop};

/// A transfer, with the positions of its ports and its length.
#[derive(Clone, Copy)]
struct Send {
    src: Rank,
    dst: Rank,
    ends: [u32; 2],
    length: Picoseconds,
}

/// An exchange that is ready to play. The schedule and the messages stay, so that no others get their addresses.
struct Prepared {
    legs: Legs,
    /// For each stage, with the number of changes at which all its circuits were last seen to stand.
    sends: Vec<(Vec<Send>, Cell<u64>)>,
    _keys: (Option<Arc<Configuration>>, Messages),
}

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
    /// One more than the times that a circuit has changed.
    changes: u64,
    moves: Option<Vec<Move>>,
    ports: IndexMap<(Port, u32), Times, FxBuildHasher>,
    /// The same for the whole switch. Only `stop=all` halts that.
    whole: Times,
    /// The start of the last halt in which circuits were made together, once there has been one.
    halt: Option<Moment>,
    packet_ports: PacketPorts,
    domain_ports: PacketPorts,
    known: FxHashMap<(*const Configuration, *const Message), Rc<Prepared>>,
    /// For the schedules of a loop, their barrier, and the `changes` at which all their circuits stood.
    entered: FxHashMap<*const Configuration, (Arc<Configuration>, Picoseconds, u64)>,
}

impl<'a> CompiledOcs<'a> {
    pub fn new(network: &'a Network, ocs: &'a OcsParameters) -> Self {
        Self {
            network,
            ocs,
            delay: hop_time(network),
            wanted: None,
            barrier: Picoseconds(0),
            is_new: false,
            earliest: Moment::default(),
            switch: Switch::default(),
            changes: 1,
            moves: None,
            ports: IndexMap::default(),
            whole: Times::default(),
            halt: None,
            packet_ports: PacketPorts::new(ocs.packet_rate.map_or(0, |_| network.nodes())),
            domain_ports: PacketPorts::in_domains(network),
            known: FxHashMap::default(),
            entered: FxHashMap::default(),
        }
    }

    fn ends(&mut self, circuit: Crosspoint) -> [u32; 2] {
        circuit.ends().map(|end| {
            let entry = self.ports.entry(end);
            let position = entry.index() as u32;
            entry.or_default();
            position
        })
    }

    fn prepare(&mut self, transfer: &Transfer) -> Send {
        let Crosspoint { src, dst, .. } = transfer.at;
        Send {
            src,
            dst,
            ends: self.ends(transfer.at),
            length: self.ocs.rate.time(transfer.bytes),
        }
    }

    fn free(&self, ends: [u32; 2]) -> Moment {
        self.ports[ends[0] as usize]
            .free
            .max(self.ports[ends[1] as usize].free)
    }

    fn hold(&mut self, ends: [u32; 2], free: Moment, idle: Moment) {
        ends.into_iter()
            .for_each(|end| self.ports[end as usize] = Times { free, idle });
    }

    /// When the ports that a move halts are idle, and have met at the barrier.
    fn agreed(&self, ends: &[u32]) -> Moment {
        let idle = match self.ocs.stop {
            Stop::All => self.whole.idle,
            Stop::Ports => ends
                .iter()
                .map(|&end| self.ports[end as usize].idle)
                .max()
                .unwrap_or_default(),
        };
        idle.max(self.earliest).after_barrier(self.barrier)
    }

    /// Makes a circuit, starting at `start`. Says whether that took a move.
    fn connect(&mut self, circuit: Crosspoint, start: Moment) -> bool {
        let moved = self.switch.connect(circuit);
        self.changes += u64::from(moved);
        if let Some(moves) = self.moves.as_mut().filter(|_| moved) {
            moves.push((start.time, circuit));
        }
        moved
    }

    /// Makes circuits that stand together. Says whether any moved.
    fn connect_all(&mut self, circuits: impl Iterator<Item = Crosspoint>) -> bool {
        let (mut moved, mut halted, halt) = (false, None, self.halt);
        for circuit in circuits {
            if !self.switch.holds(circuit) {
                let both = [
                    circuit,
                    if self.ocs.duplex {
                        circuit.reversed()
                    } else {
                        circuit
                    },
                ];
                let ends = both.map(|own| self.ends(own));
                // Ports that have been idle since an earlier halt move in that one.
                let idle = ends
                    .as_flattened()
                    .iter()
                    .map(|&end| self.ports[end as usize].idle);
                let idle = idle.fold(self.earliest, Ord::max).time;
                let earlier = halt.filter(|own| idle.0 == 0 || idle + self.barrier <= own.time);
                let start = earlier.unwrap_or_else(|| self.agreed(ends.as_flattened()));
                let made = start.after_reconfiguration(self.ocs.reconfig);
                both.into_iter()
                    .for_each(|own| _ = self.connect(own, start));
                ends.into_iter().for_each(|own| self.hold(own, made, made));
                (moved, halted) = (true, halted.or(earlier.is_none().then_some(start)));
            }
        }
        if let Some(start) = halted.filter(|_| self.ocs.stop == Stop::All) {
            let made = self
                .halt
                .insert(start)
                .after_reconfiguration(self.ocs.reconfig);
            self.whole = Times {
                free: made,
                idle: made,
            };
        }
        moved
    }

    /// Makes the circuits of a phase that has just begun, if they stand together. Says whether any moved.
    fn enter(&mut self) -> bool {
        let Some(wanted) = self
            .wanted
            .clone()
            .filter(|_| std::mem::take(&mut self.is_new))
        else {
            return false;
        };
        let (key, changes) = (Arc::as_ptr(&wanted), self.changes);
        let stood = self.entered.get(&key).is_some_and(|own| own.2 == changes);
        let circuits = wanted
            .on_switch()
            .filter(|own| own.degree <= 1 && !stood)
            .map(|own| &own.circuits);
        let moved = self.connect_all(circuits.into_iter().flatten().map(|own| own.crosspoint()));
        self.entered
            .entry(key)
            .and_modify(|own| own.2 = self.changes);
        moved
    }

    /// Sends once the circuit's ports are free, and have then moved if they must. Gives the end.
    fn send(
        &mut self,
        send: &Send,
        moves: bool,
        clocks: &[Moment],
        arrivals: &mut [Moment],
    ) -> Moment {
        let made = self
            .free(send.ends)
            .after_reconfiguration(self.ocs.reconfig * moves.into());
        let end = made
            .max(self.whole.free)
            .max(clocks[send.src.index()])
            .after(send.length);
        let arrival = end.after(self.delay);
        self.hold(send.ends, end, arrival);
        self.whole.idle.reach(arrival);
        arrivals[send.dst.index()].reach(arrival);
        end
    }

    /// The transfers of a flow start when all its circuits and senders are ready, and end together.
    fn send_flows(
        &mut self,
        leg: &Leg,
        mut sends: &[Send],
        clocks: &[Moment],
        arrivals: &mut [Moment],
    ) {
        for flow in &leg.flows {
            let own;
            (own, sends) = sends.split_at(flow.transfers);
            let ready = own
                .iter()
                .map(|own| self.free(own.ends))
                .chain(flow.senders.iter().map(|own| clocks[own.index()]));
            let length = own.iter().map(|own| own.length).max().unwrap_or_default();
            let end = ready.fold(self.whole.free, Ord::max).after(length);
            let arrival = end.after(self.delay * flow.hops.into());
            self.whole.idle.reach(arrival);
            for send in own {
                self.hold(send.ends, end, arrival);
                arrivals[send.dst.index()].reach(arrival);
            }
        }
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
            let mut halt = self.agreed(&[]);
            for round in transfers.chunk_by(|a, b| a.round == b.round) {
                let moves = round
                    .iter()
                    .filter(|own| self.connect(own.at, halt))
                    .count()
                    > 0;
                self.whole.free = halt.after_reconfiguration(self.ocs.reconfig * moves.into());
                for transfer in round {
                    let send = self.prepare(transfer);
                    halt.reach(self.send(&send, false, clocks, arrivals));
                }
            }
        } else {
            let sends = Vec::from_iter(transfers.iter().map(|own| self.prepare(own)));
            for end in sends.iter().flat_map(|own| own.ends) {
                self.ports[end as usize].free = self.agreed(&[end]);
            }
            for (transfer, send) in transfers.iter().zip(&sends) {
                let moves = self.connect(transfer.at, self.free(send.ends));
                self.send(send, moves, clocks, arrivals);
            }
        }
        end.moves.max(1)
    }

    /// Counts the reconfigurations.
    fn send_leg(
        &mut self,
        leg: &Leg,
        (sends, stood): &(Vec<Send>, Cell<u64>),
        clocks: &[Moment],
        arrivals: &mut [Moment],
    ) -> u64 {
        let stands = stood.get() == self.changes
            || leg.transfers.iter().all(|own| self.switch.holds(own.at));
        if !stands && leg.circuits.is_empty() {
            return self.send_in_turn(&leg.transfers, clocks, arrivals);
        }
        let moved = !stands && self.connect_all(leg.circuits.iter().copied());
        stood.set(self.changes);
        match leg.flows.is_empty() {
            true => sends
                .iter()
                .for_each(|own| _ = self.send(own, false, clocks, arrivals)),
            false => self.send_flows(leg, sends, clocks, arrivals),
        }
        moved.into()
    }

    fn prepared(&mut self, messages: &Messages, recurs: bool) -> Result<Rc<Prepared>, SimError> {
        let key = (
            self.wanted.as_ref().map_or(std::ptr::null(), Arc::as_ptr),
            messages.as_ptr(),
        );
        if let Some(known) = self.known.get(&key) {
            return Ok(known.clone());
        }
        let legs = Legs::new(
            self.network,
            self.wanted.as_deref().and_then(Configuration::on_switch),
            messages,
        )?;
        let sends = legs
            .stages
            .iter()
            .map(|leg| {
                (
                    leg.transfers.iter().map(|own| self.prepare(own)).collect(),
                    Cell::new(0),
                )
            })
            .collect();
        let prepared = Rc::new(Prepared {
            legs,
            sends,
            _keys: (self.wanted.clone(), messages.clone()),
        });
        self.known.extend(recurs.then(|| (key, prepared.clone())));
        Ok(prepared)
    }
}

/// The most schedules that are remembered. A run may make any number.
const MOST_ENTERED: usize = 64;

impl Circuits for CompiledOcs<'_> {
    fn configure(&mut self, to: &Arc<Configuration>, earliest: Moment) -> Result<(), SimError> {
        to.on_switch().ok_or(SimError::OtherNetwork)?;
        self.earliest.reach(earliest);
        if !self.wanted.as_ref().is_some_and(|own| Arc::ptr_eq(own, to)) {
            if self.entered.len() > MOST_ENTERED {
                self.entered.clear();
            }
            let new = || {
                (
                    to.clone(),
                    barrier_time(self.network, to.ranks_involved()),
                    0,
                )
            };
            self.barrier = self.entered.entry(Arc::as_ptr(to)).or_insert_with(new).1;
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
        let prepared = self.prepared(messages, recurs)?;
        let (Prepared { legs, sends, .. }, mut ready) = (&*prepared, Cow::Borrowed(clocks));
        // Bytes may pass nodes that hold no rank.
        let nodes = self.network.nodes() as usize;
        for &(message, ends_here) in &legs.local {
            let arrival =
                self.domain_ports
                    .cross_domain(self.network, message, clocks[message.src.index()]);
            match ends_here {
                true => arrivals[message.dst.index()].reach(arrival),
                false => {
                    ready.to_mut().resize(nodes, Moment::default());
                    ready.to_mut()[message.dst.index()].reach(arrival);
                }
            }
        }
        if let Some(rate) = self.ocs.packet_rate {
            let mut packets = legs.packets.clone();
            packets.sort_by_key(|own| ready[own.src.index()].time);
            for message in packets {
                let end = self.packet_ports.send(
                    message,
                    ready[message.src.index()],
                    rate.time(message.bytes),
                );
                arrivals[message.dst.index()].reach(end.after(self.delay));
            }
        }
        let mut changes = u64::from(self.enter());
        if self
            .wanted
            .as_deref()
            .and_then(Configuration::on_switch)
            .is_none_or(|own| own.forwarding.is_empty())
        {
            return Ok(changes
                + legs
                    .stages
                    .first()
                    .map_or(0, |leg| self.send_leg(leg, &sends[0], &ready, arrivals)));
        }
        let (mut ready, mut reached) = (ready.into_owned(), vec![Moment::default(); nodes]);
        ready.resize(nodes, Moment::default());
        for (leg, sends) in legs.stages.iter().zip(sends) {
            changes += self.send_leg(leg, sends, &ready, &mut reached);
            sends
                .0
                .iter()
                .for_each(|own| ready[own.dst.index()].reach(reached[own.dst.index()]));
        }
        legs.receivers
            .iter()
            .for_each(|own| arrivals[own.index()].reach(reached[own.index()]));
        Ok(changes)
    }

    fn forget(&mut self) {
        self.known.clear();
    }

    fn lend(&mut self, until: Moment) {
        (self.switch, self.earliest, self.is_new) = (Switch::default(), until, true);
        self.changes += 1;
    }

    fn moves(&mut self) -> Option<&mut Vec<Move>> {
        Some(self.moves.get_or_insert_default())
    }

    fn words(&mut self, visit: Words) {
        self.earliest.words(visit);
        self.halt
            .as_mut()
            .unwrap_or(&mut Moment::default())
            .words(visit);
        self.packet_ports.words(visit);
        self.domain_ports.words(visit);
        for Times { free, idle } in [&mut self.whole].into_iter().chain(self.ports.values_mut()) {
            free.words(visit);
            idle.words(visit);
        }
    }
}
