//! A packet network as fluid flows, which share its ports and links max-min fairly.
//!
//! The messages between two nodes flow one after another. Rates are worked out anew when a flow starts or
//! ends. Among many flows that may wait for a small part of the flow's own time, so that changes gather.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::SimError;
use super::events::{Agenda, Control, Posted, Urgency};
use crate::packet::fair::Fair;
use crate::packet::{Paths, Route};
use crate::{Network, Picoseconds, Rank};

/// The most shares of links that the flows under way may have.
const MOST_SHARES: usize = 200_000_000;
/// A change may wait for this part of its flow's time for each share under way, up to a limit.
const SLACK: f64 = 2.5e-8;
const MOST_SLACK: f64 = 0.02;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Event {
    /// The steps that were played before have left the links of this pair's first message.
    Start(Rank, Rank),
    /// The earliest flow ends, if the rates still have this version.
    End(u64),
    Share,
}

struct Flow {
    posted: Posted,
    route: Route,
    start: Picoseconds,
    /// The picoseconds that it still needed at the rate of one link, when the rates were last worked out.
    left: f64,
    /// Over that of one link.
    rate: f64,
    end: Picoseconds,
}

pub(super) struct Flows<'a> {
    network: &'a Network,
    paths: Paths,
    fair: Fair,
    last_uses: Vec<Picoseconds>,
    /// For each pair with a flow, its route and the messages that have not started.
    queues: FxHashMap<(Rank, Rank), (Route, VecDeque<Posted>)>,
    /// Those that have rates, with the earliest end last; and those that wait for one.
    running: Vec<Flow>,
    new: Vec<Flow>,
    /// The shares of all flows, and of those that have started or ended since the rates were worked out.
    shares: usize,
    changed: usize,
    version: u64,
    shared_at: Picoseconds,
    due: Option<Picoseconds>,
}

impl<'a> Flows<'a> {
    pub fn new(network: &'a Network) -> Self {
        let paths = Paths::new(network);
        Self {
            network,
            fair: Fair::new(paths.resources()),
            last_uses: vec![Picoseconds(0); paths.resources()],
            paths,
            queues: FxHashMap::default(),
            running: Vec::new(),
            new: Vec::new(),
            shares: 0,
            changed: 0,
            version: 0,
            shared_at: Picoseconds(0),
            due: None,
        }
    }

    /// Starts the next message of a pair that has no flow.
    fn start(&mut self, pair: (Rank, Rank), agenda: &mut Agenda<Event>) {
        let Entry::Occupied(mut entry) = self.queues.entry(pair) else {
            return;
        };
        let Some(posted) = entry.get_mut().1.pop_front() else {
            return self.shares -= entry.remove().0.len();
        };
        let route = entry.get().0.clone();
        let left = self.network.switching().rate().time(posted.message.bytes).0 as f64;
        self.note_change(
            route.len(),
            left / f64::from(self.network.switching().ports()),
            agenda,
        );
        self.new.push(Flow {
            posted,
            route,
            start: agenda.now,
            left,
            rate: 0.0,
            end: agenda.now,
        });
    }

    /// Has the rates worked out soon, for a flow of so many shares and picoseconds.
    fn note_change(&mut self, shares: usize, length: f64, agenda: &mut Agenda<Event>) {
        self.changed += shares;
        let slack = if 8 * self.changed >= self.shares {
            0.0
        } else {
            MOST_SLACK.min(SLACK * self.shares as f64)
        };
        let due = agenda.now + Picoseconds((slack * length) as u64);
        if self.due.is_none_or(|own| due < own) {
            self.due = Some(due);
            agenda.add(due, Urgency::Claim, Event::Share);
        }
    }

    fn end(&mut self, agenda: &mut Agenda<Event>) {
        while let Some(flow) = self.running.pop_if(|own| own.end <= agenda.now) {
            agenda.deliver(flow.posted, agenda.now);
            (flow.route.iter()).for_each(|share| self.last_uses[share.0 as usize] = agenda.now);
            self.note_change(flow.route.len(), (agenda.now - flow.start).0 as f64, agenda);
            self.start((flow.posted.message.src, flow.posted.message.dst), agenda);
        }
        self.await_end(agenda);
    }

    fn await_end(&self, agenda: &mut Agenda<Event>) {
        if let Some(next) = self.running.last() {
            agenda.add(next.end, Urgency::Release, Event::End(self.version));
        }
    }

    fn share(&mut self, agenda: &mut Agenda<Event>) {
        let passed = (agenda.now - self.shared_at).0 as f64;
        self.running.append(&mut self.new);
        let routes = Vec::from_iter(self.running.iter().map(|own| &*own.route));
        let rates = self
            .fair
            .rates(&routes, |resource| self.paths.capacity(resource));
        for (flow, rate) in self.running.iter_mut().zip(rates) {
            (flow.left, flow.rate) = (flow.left - flow.rate * passed, rate);
            flow.end = agenda.now + Picoseconds((flow.left / rate).round() as u64);
        }
        self.running.sort_by_key(|own| std::cmp::Reverse(own.end));
        (self.shared_at, self.due, self.changed) = (agenda.now, None, 0);
        self.version += 1;
        self.await_end(agenda);
    }
}

impl Control for Flows<'_> {
    type Event = Event;

    const SAMPLE: u64 = 1 << 17;

    fn post(&mut self, posted: Posted, agenda: &mut Agenda<Event>) -> Result<(), SimError> {
        let (src, dst) = (posted.message.src, posted.message.dst);
        if let Some((_, queue)) = self.queues.get_mut(&(src, dst)) {
            queue.push_back(posted);
            return Ok(());
        }
        let route =
            (self.paths.route(src.node(), dst.node())).ok_or(SimError::Unreachable { src, dst })?;
        self.shares += route.len();
        if self.shares > MOST_SHARES {
            return Err(SimError::TooManyPaths(MOST_SHARES));
        }
        let free = route
            .iter()
            .map(|share| self.last_uses[share.0 as usize])
            .max();
        self.queues
            .insert((src, dst), (route, VecDeque::from([posted])));
        match free.filter(|&free| free > agenda.now) {
            Some(free) => agenda.add(free, Urgency::Arrival, Event::Start(src, dst)),
            None => self.start((src, dst), agenda),
        }
        Ok(())
    }

    fn handle(&mut self, event: Event, agenda: &mut Agenda<Event>) {
        match event {
            Event::Start(src, dst) => self.start((src, dst), agenda),
            Event::End(version) if version == self.version => self.end(agenda),
            Event::Share if self.due == Some(agenda.now) => self.share(agenda),
            _ => {}
        }
    }

    fn last_uses(&mut self) -> Option<&mut [Picoseconds]> {
        Some(&mut self.last_uses)
    }
}
