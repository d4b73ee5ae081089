//! Quick estimates of communication time, for choices that must come before any schedule.
//!
//! Times are in picoseconds, as floats, since they are multiplied by guessed frequencies.

use ccopt_network::collective::Stage;
use ccopt_network::sim::DELIVERY_SLOTS;
use ccopt_network::{Network, OcsParameters, Pattern, Switching, change_time, packet, tdm};
use std::collections::HashMap;

/// What the time of messages that are sent together depends on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    messages: usize,
    largest: u64,
    bytes: f64,
    /// How often they are sent in a row.
    repeats: f64,
    /// The most messages, and the most bytes, that pass through one port.
    port_messages: u32,
    port_bytes: u64,
}

impl Step {
    pub(crate) fn repeated(self, times: u64) -> Self {
        Self {
            repeats: times as f64,
            ..self
        }
    }

    /// Those of all ranks and repeats.
    pub(crate) fn bytes(&self) -> f64 {
        self.bytes * self.repeats
    }
    pub(crate) fn of(pattern: &Pattern) -> Self {
        let mut ports = vec![[(0, 0u64); 2]; pattern.ranks() as usize];
        for c in pattern.connections() {
            for (side, rank) in [c.src, c.dst].into_iter().enumerate() {
                let (messages, bytes) = &mut ports[rank.index()][side];
                (*messages, *bytes) = (*messages + 1, bytes.saturating_add(c.bytes));
            }
        }
        let ports = ports.as_flattened();
        Self {
            messages: pattern.len(),
            largest: largest_message(pattern),
            bytes: pattern.connections().iter().map(|c| c.bytes as f64).sum(),
            repeats: 1.0,
            port_messages: ports.iter().map(|port| port.0).max().unwrap_or(0),
            port_bytes: ports.iter().map(|port| port.1).max().unwrap_or(0),
        }
    }
}

pub(crate) fn largest_message(pattern: &Pattern) -> u64 {
    let sizes = pattern.connections().iter().map(|c| c.bytes);
    sizes.max().unwrap_or(0)
}

/// The same connections, all of that size.
pub(crate) fn sized(pattern: &Pattern, bytes: u64) -> Pattern {
    let all = pattern.connections().iter();
    all.map(|c| (c.src, c.dst, bytes)).collect()
}

pub(crate) struct Model {
    pub network: Network,
    pub ranks: u32,
    degrees: HashMap<Pattern, u32>,
}

impl Model {
    pub(crate) fn new(network: Network, ranks: u32) -> Self {
        Self {
            network,
            ranks,
            degrees: HashMap::new(),
        }
    }

    /// The likely degree of a phase with these connections.
    pub(crate) fn degree(&mut self, pattern: &Pattern) -> u32 {
        let limit = match self.network.switching() {
            Switching::Ocs(ocs) => return Step::of(pattern).port_messages.div_ceil(ocs.planes),
            Switching::Tdm(tdm) => tdm.degree,
            Switching::Packet(_) => return 0,
        };
        let network = &self.network;
        // The search nearly always reaches the bound, but a second round costs too much to risk.
        // A pattern that has no schedule is reported when it is scheduled.
        let likely = |pattern: &Pattern| match tdm::lower_bound(network, pattern).unwrap_or(0) {
            bound if bound > limit || 2 * bound <= limit => bound,
            bound => match tdm::estimate(network, pattern) {
                Ok(degree) if degree > limit => degree,
                _ => bound,
            },
        };
        *self
            .degrees
            .entry(sized(pattern, 0))
            .or_insert_with_key(likely)
    }

    /// Whether the network holds all the circuits of a phase at once.
    pub(crate) fn fits(&self, degree: u32) -> bool {
        degree <= self.network.tdm().map_or(1, |tdm| tdm.degree)
    }

    /// The time to enter a phase. One that does not fit pays as its steps need circuits.
    pub(crate) fn entry(&self, degree: u32) -> f64 {
        match self.network.ocs() {
            Some(_) if !self.fits(degree) => 0.0,
            _ => self.change(),
        }
    }

    pub(crate) fn barrier(&self) -> f64 {
        self.change() - self.network.switching().reconfig().0 as f64
    }

    /// The time of steps, one after another, in a phase of that degree.
    pub(crate) fn time(&self, steps: &[Step], degree: u32) -> f64 {
        let slot = self.network.switching().slot_time().0 as f64;
        let time = |step: &Step| match self.network.switching() {
            Switching::Tdm(tdm) => {
                let rounds = degree.div_ceil(tdm.degree).max(1) as f64;
                let used = rounds.min(step.messages as f64);
                let frame = f64::from(degree) / rounds;
                let slots = frame * tdm.packets(step.largest) as f64;
                used * (slots * slot + self.delivery()) + (used - used / rounds) * self.change()
            }
            Switching::Ocs(ocs) => self.time_on_switch(ocs, step, degree) + self.delivery(),
            Switching::Packet(packet) => {
                packet.rate.time(step.port_bytes).0 as f64 / f64::from(packet.ports)
                    + self.delivery()
            }
        };
        steps
            .iter()
            .filter(|s| s.messages > 0)
            .map(|step| step.repeats * time(step))
            .sum()
    }

    /// The time of exchanges that each have the network to themselves. Unless they are `steady`, that
    /// takes a change of configuration for each, which only a TDM network can make within a phase.
    pub(crate) fn time_in_stages(&self, stages: &[Stage], is_steady: bool) -> Option<f64> {
        let changes = if is_steady {
            0
        } else {
            stages.len().saturating_sub(1)
        };
        (changes == 0 || self.network.ocs().is_none()).then_some(())?;
        let time = |(pattern, repeats): &Stage| {
            *repeats as f64
                * (packet::lower_bound(&self.network, pattern).0 as f64 + self.delivery())
        };
        Some(stages.iter().map(time).sum::<f64>() + changes as f64 * self.change())
    }

    /// From the end of a message to its arrival, if that is near.
    fn delivery(&self) -> f64 {
        (self.network.switching().slot_time() * DELIVERY_SLOTS + self.network.latency()).0 as f64
    }

    fn time_on_switch(&self, ocs: &OcsParameters, step: &Step, degree: u32) -> f64 {
        if self.fits(degree) {
            return ocs.rate.time(step.largest).0 as f64;
        }
        let bytes = step.largest.max(step.port_bytes / u64::from(ocs.planes));
        let moves = step.port_messages.div_ceil(ocs.planes).into();
        let switched = (ocs.reconfig * moves + ocs.rate.time(bytes)).0 as f64 + self.barrier();
        let packets = ocs.packet_rate.map(|rate| rate.time(step.port_bytes));
        packets.map_or(switched, |time| switched.min(time.0 as f64))
    }

    fn change(&self) -> f64 {
        change_time(&self.network, self.ranks).0 as f64
    }
}
