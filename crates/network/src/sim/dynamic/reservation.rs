//! Forward path reservation: a control packet finds a circuit for a message before any data flows.
//!
//! Going out, a slot a hop, it locks the channels that have been free all along its path. The
//! destination picks one, and the reply unlocks the rest on its way back. A request that runs out of
//! channels turns back in the same way, and is sent again after a wait.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use slab::Slab;

use super::channels::{Channels, Resource, Set};
use crate::routing::{Hop, Router};
use crate::sim::events::{Agenda, Control, Posted, Urgency};
use crate::sim::{Message, SimError};
use crate::{Network, Node, Picoseconds, Rank, Switching};

const SEED: u64 = 0;
/// A request looks for a long blockage after this many failures, and after twice as many, and so on.
const PATIENCE: u64 = 8;
/// The attempts that must fail during a blockage of more slots than this are left out. They could
/// only have hindered other requests.
const LONG_BLOCKAGE: u64 = 256;
/// The waits that are drawn before a blockage ends, so that its end catches a request at a random
/// point of a wait.
const DRAWN_WAITS: u64 = 16;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Event {
    /// A request is at a node on its way out.
    Forward(usize),
    /// A request's reply has come back over one link.
    Back(usize),
    /// A circuit has sent one message.
    Sent(usize),
}

struct Request {
    posted: Posted,
    hops: u64,
    at: Node,
    /// What it has locked: the injection port, then each link.
    locks: Vec<(Resource, Set)>,
    granted: bool,
    failures: u64,
}

#[derive(Clone, Default)]
struct Source {
    /// Messages that have no request yet.
    queue: VecDeque<Posted>,
    /// Requests that have not been granted, those that wait to retry included.
    outstanding: u32,
}

pub(super) struct Reservation<'a> {
    switching: &'a Switching,
    /// The time of a control packet's hop.
    slot: Picoseconds,
    degree: u32,
    /// The planes or ports that one circuit takes, and the requests that a node may have out.
    width: u32,
    most_outstanding: u32,
    router: Router,
    channels: Channels,
    sources: Vec<Source>,
    requests: Slab<Request>,
    /// If circuits are kept: for each pair that is asking for one, the messages that will follow.
    followers: Option<FxHashMap<(Rank, Rank), Vec<Posted>>>,
    rng: fastrand::Rng,
    next_hops: Vec<Hop>,
}

impl Control for Reservation<'_> {
    type Event = Event;

    fn post(&mut self, posted: Posted, agenda: &mut Agenda<Event>) -> Result<(), SimError> {
        let Message { src, dst, .. } = posted.message;
        if let Some(circuit) = self.channels.kept((src, dst)) {
            self.send(circuit, posted, agenda);
            return Ok(());
        }
        if let Some(followers) = &mut self.followers {
            if let Some(followers) = followers.get_mut(&(src, dst)) {
                followers.push(posted);
                return Ok(());
            }
            followers.insert((src, dst), Vec::new());
        }
        if self.router.distance(src.node(), dst.node()).is_none() {
            return Err(SimError::Unreachable { src, dst });
        }
        self.sources[src.index()].queue.push_back(posted);
        self.issue(src, agenda);
        Ok(())
    }

    fn handle(&mut self, event: Event, agenda: &mut Agenda<Event>) {
        match event {
            Event::Forward(request) => self.forward(request, agenda),
            Event::Back(request) => self.back(request, agenda),
            Event::Sent(circuit) => self.channels.finish(circuit),
        }
    }
}

impl<'a> Reservation<'a> {
    /// With `keep`, a circuit stays until a request evicts it.
    pub fn new(network: &'a Network, degree: u32, width: u32, keep: bool) -> Self {
        let router = Router::new(network);
        let (degree, ports) = match network.ocs() {
            Some(_) => (degree / width, 1),
            None => (degree, network.usable_ports() / width),
        };
        Self {
            switching: network.switching(),
            slot: network.switching().slot_time() + network.latency(),
            degree,
            width,
            most_outstanding: degree * ports,
            channels: Channels::new(&router, degree, ports),
            router,
            sources: vec![Source::default(); network.nodes() as usize],
            requests: Slab::new(),
            followers: keep.then(FxHashMap::default),
            rng: fastrand::Rng::with_seed(SEED),
            next_hops: Vec::new(),
        }
    }

    /// Makes a request for the next message of `src`, if it may have one more.
    fn issue(&mut self, src: Rank, agenda: &mut Agenda<Event>) {
        let source = &mut self.sources[src.index()];
        if source.outstanding < self.most_outstanding
            && let Some(posted) = source.queue.pop_front()
        {
            source.outstanding += 1;
            let hops = self.router.distance(src.node(), posted.message.dst.node());
            let request = self.requests.insert(Request {
                posted,
                hops: hops.expect("posting checked the route").into(),
                at: src.node(),
                locks: Vec::new(),
                granted: false,
                failures: 0,
            });
            agenda.add(agenda.now, Urgency::Claim, Event::Forward(request));
        }
    }

    fn forward(&mut self, number: usize, agenda: &mut Agenda<Event>) {
        let request = &self.requests[number];
        if request.at == request.posted.message.dst.node() {
            self.grant(number, agenda);
        } else if let Some((hop, [port, link], set)) = self.choose_hop(number) {
            let request = &mut self.requests[number];
            let port = request.locks.is_empty().then_some(port);
            for resource in port.into_iter().chain([link]) {
                self.channels.lock(resource, set);
                request.locks.push((resource, set));
            }
            request.at = hop.to;
            agenda.add(
                agenda.now + self.slot,
                Urgency::Claim,
                Event::Forward(number),
            );
            return;
        }
        if self.requests[number].locks.is_empty() {
            self.retry(number, agenda);
        } else {
            agenda.add(
                agenda.now + self.slot,
                Urgency::Release,
                Event::Back(number),
            );
        }
    }

    /// Of the allowed next hops, the one that leaves the request the most channels, with the injection
    /// port and the link. Channels that need no eviction count first.
    fn choose_hop(&mut self, number: usize) -> Option<(Hop, [Resource; 2], Set)> {
        let (request, channels) = (&self.requests[number], &self.channels);
        let Message { src, dst, .. } = request.posted.message;
        let port = (request.locks.first()).map_or_else(
            || channels.best(channels.injection(src), Set::MAX),
            |lock| lock.0,
        );
        let so_far = (request.locks.last()).map_or(channels.available(port), |lock| lock.1);
        let vacant = |set, lock: &(Resource, Set)| set & channels.vacant(lock.0);
        let vacant = (request.locks.iter()).fold(channels.vacant(port), vacant);
        (self.router).next_hops(request.at, dst.node(), &mut self.next_hops);
        self.rng.shuffle(&mut self.next_hops);
        let options = self.next_hops.iter().map(|&hop| {
            let link = channels.best(channels.link(hop.link), so_far);
            (hop, [port, link], so_far & channels.available(link))
        });
        options
            .filter(|option| option.2 != 0)
            .max_by_key(|&(_, [_, link], set)| {
                let vacant = set & vacant & channels.vacant(link);
                (vacant.count_ones(), set.count_ones())
            })
    }

    /// The destination opens a circuit if a channel is left. An idle circuit that the request meant
    /// to evict may have been used in the meantime.
    fn grant(&mut self, number: usize, agenda: &mut Agenda<Event>) {
        let request = &mut self.requests[number];
        let Message { src, dst, .. } = request.posted.message;
        let left = |set, &(resource, locked): &_| set & locked & self.channels.not_busy(resource);
        let set = (request.locks.iter()).fold(Set::MAX, left);
        let port = self.channels.best(self.channels.ejection(dst), set);
        let set = set & self.channels.available(port);
        let path = request.locks.iter().map(|lock| lock.0).chain([port]);
        let ready = agenda.now + self.slot * request.hops + self.switching.reconfig();
        let Some(circuit) = self.channels.open((src, dst), path.collect(), set, ready) else {
            return;
        };
        request.granted = true;
        let first = request.posted;
        let followers = self
            .followers
            .as_mut()
            .and_then(|all| all.remove(&(src, dst)));
        if followers.is_some() {
            self.channels.keep(circuit);
        }
        for posted in [first].into_iter().chain(followers.into_iter().flatten()) {
            self.send(circuit, posted, agenda);
        }
    }

    fn send(&mut self, circuit: usize, posted: Posted, agenda: &mut Agenda<Event>) {
        let bytes = posted.message.bytes.div_ceil(self.width.into());
        let length = match self.switching {
            Switching::Tdm(tdm) => tdm.slot_time() * tdm.packets(bytes) * self.degree.into(),
            other => other.rate().time(bytes),
        };
        let sent = self.channels.send(circuit, agenda.now, length);
        agenda.add(sent, Urgency::Release, Event::Sent(circuit));
        agenda.deliver(posted, sent);
    }

    fn back(&mut self, number: usize, agenda: &mut Agenda<Event>) {
        let request = &mut self.requests[number];
        // The first link and the injection port are both at the source.
        let home = request.locks.len() == 2;
        let kept = if home { 0 } else { request.locks.len() - 1 };
        for (resource, set) in request.locks.drain(kept..) {
            self.channels.unlock(resource, set);
        }
        if !home {
            agenda.add(
                agenda.now + self.slot,
                Urgency::Release,
                Event::Back(number),
            );
        } else if request.granted {
            let src = self.requests.remove(number).posted.message.src;
            self.sources[src.index()].outstanding -= 1;
            self.issue(src, agenda);
        } else {
            self.retry(number, agenda);
        }
    }

    fn retry(&mut self, number: usize, agenda: &mut Agenda<Event>) {
        let hopeless = self.hopeless_until(number, agenda.now);
        let request = &mut self.requests[number];
        request.at = request.posted.message.src.node();
        let longest = 2 * request.hops;
        let skipped =
            ((hopeless - agenda.now).0 / self.slot.0).saturating_sub(DRAWN_WAITS * longest);
        let mut time = agenda.now + self.slot * skipped;
        loop {
            time += self.slot * self.rng.u64(1..=longest);
            if time >= hopeless {
                return agenda.add(time, Urgency::Claim, Event::Forward(number));
            }
        }
    }

    /// A time before which no attempt of this request need be played.
    fn hopeless_until(&mut self, number: usize, now: Picoseconds) -> Picoseconds {
        let request = &mut self.requests[number];
        let Message { src, dst, .. } = request.posted.message;
        // An attempt that finds its own port full locks nothing, so leaving it out changes nothing.
        if let Some(until) = self.channels.full_until(self.channels.injection(src)) {
            return until;
        }
        request.failures += 1;
        if request.failures >= PATIENCE && request.failures.is_power_of_two() {
            let blocked = self.channels.blocked_until(&mut self.router, src, dst);
            if blocked - now > self.slot * LONG_BLOCKAGE {
                request.failures = 0;
                return blocked - self.slot * request.hops;
            }
        }
        now
    }
}
