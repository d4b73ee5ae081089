//! Where sends and collectives go.

use super::Machine;
use super::communicators::Handle;
use super::findings::Destination;
use super::mpi::{Invocation, Outputs};
use super::path::Path;
use crate::calls::{Effect, Passing};
use crate::collective::Collective;
use crate::formula::Formula;
use crate::operator::Type;
use crate::program::Line;
use crate::value::{Bounds, Cause, Reason, Value};

/// A send, as a call or a persistent request describes it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Send {
    communicator: Value,
    peer: Value,
    tag: Value,
    bytes: Option<u64>,
}

impl Machine<'_> {
    pub(super) fn message(&mut self, at: &Invocation) -> Outputs {
        if at.call.has("source") {
            self.receive(at);
        }
        let send = at.call.has("dest").then(|| Send {
            communicator: at.get("comm"),
            peer: at.get("dest"),
            tag: at.any(&["sendtag", "tag"]),
            bytes: self.payload(at, at.any(&["sendcount", "count"])),
        });
        if at.call.effect == Effect::Persistent {
            let request = self.shared.handles.borrow_mut().add(Handle::Request(send));
            return vec![("request", self.handle_cell(at, request))];
        }
        send.inspect(|&send| self.send(at, send));
        self.status(at)
    }

    pub(super) fn start(&mut self, at: &Invocation, path: &Path) -> Option<Outputs> {
        let requests = match at.call.has("request") {
            true => self.elements(at, "request", Value::number(1), path),
            false => self.elements(at, "array_of_requests", at.get("count"), path),
        };
        for request in requests.unwrap_or(vec![at.get("count")]) {
            let handles = self.shared.handles.borrow();
            let sends = |options: &[Value]| {
                let send = |&option: &Value| match handles.get(option)? {
                    Handle::Request(send) => Some(*send),
                    _ => None,
                };
                let null = self.constant(at, "MPI_REQUEST_NULL");
                options
                    .iter()
                    .filter(|&&own| own != null)
                    .map(send)
                    .collect::<Option<Vec<_>>>()
            };
            let options = self.values().options(request);
            let sends = options.and_then(|options| sends(&options));
            drop(handles);
            let reason = self.values().reason(&[request]);
            match sends {
                Some(sends) => sends
                    .into_iter()
                    .flatten()
                    .for_each(|send| self.send(at, send)),
                None => self.record_unknown(at.tag, reason.unwrap_or(opaque(at))),
            }
            self.explain(at.tag, reason, None);
        }
        None
    }

    /// The bytes of so many of the elements that a call sends.
    fn payload(&self, at: &Invocation, count: Value) -> Option<u64> {
        let size = self.size(at, at.arguments[at.call.payload()?[1]]);
        u64::try_from(self.product(at, count, size).known()?).ok()
    }

    fn receive(&mut self, at: &Invocation) {
        let communicator = self.find(at, at.get("comm")).map(|found| found.0);
        let exact = |value: Value, wildcard| {
            value
                .known()
                .filter(|_| value != self.constant(at, wildcard))
        };
        let source = match (communicator, exact(at.get("source"), "MPI_ANY_SOURCE")) {
            (Some(communicator), Some(source)) => match self.members(communicator).member(source) {
                None => return,
                source => source,
            },
            _ => None,
        };
        let tag = exact(at.any(&["recvtag", "tag"]), "MPI_ANY_TAG");
        self.shared
            .findings
            .borrow_mut()
            .receives
            .insert((self.rank, communicator, source, tag));
    }

    /// The communicators that a value may be. If they are not known, the site may send anywhere.
    fn communicators(&mut self, at: &Invocation, handle: Value) -> Vec<u32> {
        let options = self.values().options(handle);
        let null = self.constant(at, "MPI_COMM_NULL");
        let found: Option<Vec<(u32, Option<Line>)>> = options.and_then(|options| {
            options
                .iter()
                .filter(|&&own| own != null)
                .map(|&own| self.find(at, own))
                .collect()
        });
        let reason = self.values().reason(&[handle]);
        if found.is_none() {
            self.record_unknown(at.tag, reason.unwrap_or(opaque(at)));
        }
        self.explain(at.tag, reason, None);
        let (numbers, lines): (_, Vec<_>) = found.into_iter().flatten().unzip();
        let mut findings = self.shared.findings.borrow_mut();
        findings
            .sites
            .entry(at.tag)
            .or_default()
            .communicators
            .extend(lines);
        numbers
    }

    fn send(&mut self, at: &Invocation, send: Send) {
        let bounds = self.values().bounds(send.peer);
        let reason = self.values().reason(&[send.peer]);
        let reason = reason.or((send.peer == Value::Undefined).then(|| opaque(at)));
        self.explain(at.tag, reason, None);
        for number in self.communicators(at, send.communicator) {
            let communicator = self.members(number);
            if send
                .peer
                .known()
                .is_none_or(|peer| communicator.member(peer).is_some())
            {
                let formula = self.values().formula(send.peer, Type::Integer(32));
                self.explain(at.tag, None, Some(formula));
            }
            let Bounds::OneOf(peers) = &bounds else {
                let to = match bounds == Bounds::Sender(number) {
                    true => Destination::Sender(number),
                    false => Destination::Member(number),
                };
                self.record(at.tag, to, send.bytes);
                continue;
            };
            // One run sends to one of them.
            let weight = self.weight;
            self.weight /= peers.len() as f64;
            for peer in peers.iter().map(|peer| communicator.member(peer.known()?)) {
                self.record(
                    at.tag,
                    peer.map_or(Destination::Nowhere, Destination::Rank),
                    send.bytes,
                );
                if let (Some(peer), Some(tag), None) = (peer, send.tag.known(), reason) {
                    let envelope = (number, self.rank, peer, tag);
                    self.shared
                        .findings
                        .borrow_mut()
                        .envelopes
                        .insert((at.tag, envelope));
                }
            }
            self.weight = weight;
        }
    }

    pub(super) fn collective(&mut self, at: &Invocation, kind: Collective, path: &Path) {
        let root = if at.call.has("root") {
            at.get("root")
        } else {
            Value::number(0)
        };
        let reason = self
            .values()
            .reason(&[root])
            .or((root == Value::Undefined).then(|| opaque(at)));
        self.explain(at.tag, reason, Some(Formula::LOST));
        let count = at
            .call
            .payload()
            .map(|[count, _]| (count, at.call.parameters[count]));
        for number in self.communicators(at, at.get("comm")) {
            let communicator = self.members(number);
            let bytes = match count {
                Some((_, (Passing::Array, name))) => {
                    self.spread(at, kind, number, name, path);
                    continue;
                }
                Some((count, _)) => self.payload(at, at.arguments[count]),
                None => Some(0),
            };
            if kind == Collective::Neighbours {
                for peer in communicator.neighbours(self.rank) {
                    self.record(at.tag, Destination::Rank(peer), bytes);
                }
                continue;
            }
            let options = self.values().options(root);
            let is_member = |root: &Value| communicator.member(root.known()?).and(root.known());
            let roots = options.map(|all| {
                all.iter()
                    .filter_map(is_member)
                    .map(|own| Some(own as u32))
                    .collect()
            });
            for root in roots.unwrap_or(vec![None]) {
                self.record(at.tag, Destination::Collective(kind, number, root), bytes);
            }
        }
    }

    /// A collective with a count for each member. What is empty is not sent.
    fn spread(
        &mut self,
        at: &Invocation,
        kind: Collective,
        number: u32,
        counts: &str,
        path: &Path,
    ) {
        let communicator = self.members(number);
        let Some(me) = communicator.position(self.rank) else {
            return;
        };
        let root = at.get("root").known();
        if kind == Collective::Scatter && root.is_some_and(|root| root != i64::from(me)) {
            return self.record(at.tag, Destination::Nowhere, None);
        }
        let size = Value::number(communicator.members.len() as i64);
        let is_in_place =
            kind == Collective::AllToAll && at.arguments[0] == self.constant(at, "MPI_IN_PLACE");
        let counts = self
            .elements(
                at,
                if is_in_place { "recvcounts" } else { counts },
                size,
                path,
            )
            .unwrap_or_default();
        for (&peer, &count) in communicator.members.iter().zip(&counts) {
            let count = if kind == Collective::AllGather {
                counts[me as usize]
            } else {
                count
            };
            // An all-to-all's counts say who talks to whom. The others' only share data out.
            if kind == Collective::AllToAll && count.known().is_none() {
                let reason = self.values().reason(&[count]);
                self.explain(at.tag, reason.or(Some(opaque(at))), None);
            }
            let to = match count == Value::number(0) {
                true => Destination::Nowhere,
                false => Destination::Rank(peer),
            };
            let bytes = match is_in_place {
                true => self
                    .product(at, count, self.size(at, at.get("recvtype")))
                    .known()
                    .and_then(|own| own.try_into().ok()),
                false => self.payload(at, count),
            };
            self.record(at.tag, to, bytes);
        }
    }
}

fn opaque(at: &Invocation) -> Reason {
    Reason::new(Cause::Opaque, at.line)
}
