//! Collectives that carry values from rank to rank.
//!
//! Calls meet if they have the same turn in their series, under the same exact conditions. Any
//! other call gets unknown values, so ranks that the analysis has let drift apart do no harm.

use super::Machine;
use super::mpi::{Invocation, Outputs, integers};
use super::path::{Decision, Path, Series};
use crate::collective::Collective;
use crate::formula::Formula;
use crate::memory::{Cell, Object, Piece};
use crate::operator::{Operator, Type};
use crate::value::{Cause, Value};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::rc::Rc;
use std::task::Poll;

/// The most cells that a rank brings, and the most elements that are reduced.
const MOST_CELLS: usize = 1 << 14;

#[derive(Default)]
struct Meeting {
    /// By position in the communicator. `None` is unknown.
    posts: FxHashMap<u32, Option<Rc<Piece>>>,
    waiting: u32,
    is_abandoned: bool,
    /// What is the same for all members: the data, or the communicator of each colour.
    result: Option<Option<Piece>>,
    colours: FxHashMap<i64, u32>,
}

#[derive(Default)]
pub(super) struct Meetings {
    all: IndexMap<(Series, Value, Vec<Decision>), Meeting, FxBuildHasher>,
    /// Grows whenever a rank gets further.
    pub events: u64,
}

impl Meetings {
    pub(super) fn abandon_oldest(&mut self) {
        if let Some(meeting) = self
            .all
            .values_mut()
            .find(|own| own.waiting > 0 && !own.is_abandoned)
        {
            meeting.is_abandoned = true;
        }
    }
}

impl Machine<'_> {
    /// Takes the next turn in a series and leaves `post`. Gives the meeting's number, if it has one.
    fn attend(
        &mut self,
        at: &Invocation,
        post: Option<Piece>,
        path: &mut Path,
        doubts: &mut Vec<Value>,
    ) -> Option<usize> {
        let number = self.find(at, at.get("comm")).map(|found| found.0);
        let series: Series = (number, &at.call.name);
        let turn = path.turns.get(&series).copied().unwrap_or(Value::number(0));
        let mut values = self.values();
        let next = values.apply(
            Operator::Add,
            Type::Integer(64),
            [turn, Value::number(1)],
            at.line,
        );
        path.turns.insert(series, next);
        let is_lost = path.turns.contains_key(&(None, series.1));
        let mut conditions = path.guard.iter().map(|decision| decision.0).chain([turn]);
        doubts.extend(number.is_none().then(|| at.get("comm")));
        if is_lost || !conditions.all(|condition| values.is_exact(condition)) {
            return None;
        }
        let me = self.members(number?).position(self.rank)?;
        let mut meetings = self.shared.meetings.borrow_mut();
        meetings.events += 1;
        let entry = meetings.all.entry((series, turn, path.guard.clone()));
        let number = entry.index();
        let post = post.filter(|piece| piece.len() <= MOST_CELLS).map(Rc::new);
        // Paths that exclude each other may both get here, if a condition has been forgotten.
        let merge =
            |old: &mut Option<Rc<Piece>>| _ = old.take_if(|old| Some(&*old) != post.as_ref());
        entry
            .or_default()
            .posts
            .entry(me)
            .and_modify(merge)
            .or_insert(post);
        Some(number)
    }

    /// Waits for the post of one member, or of all of so many.
    async fn wait(&mut self, meeting: usize, from: Option<u32>, size: usize) -> Option<()> {
        self.waits += 1;
        let meetings = &self.shared.meetings;
        meetings.borrow_mut().all[meeting].waiting += 1;
        let arrived = std::future::poll_fn(|_| {
            let meeting = &meetings.borrow().all[meeting];
            match from.map_or(meeting.posts.len() == size, |from| {
                meeting.posts.contains_key(&from)
            }) {
                true => Poll::Ready(Some(())),
                false if meeting.is_abandoned => Poll::Ready(None),
                false => Poll::Pending,
            }
        });
        let arrived = arrived.await;
        let mut meetings = meetings.borrow_mut();
        meetings.all[meeting].waiting -= 1;
        meetings.events += 1;
        arrived
    }

    /// The posts of all members, in order.
    fn posts(&self, meeting: usize) -> Option<Vec<Rc<Piece>>> {
        let posts = &self.shared.meetings.borrow().all[meeting].posts;
        (0..posts.len() as u32)
            .map(|member| posts.get(&member)?.clone())
            .collect()
    }

    pub(super) async fn split(
        &mut self,
        at: &Invocation<'_>,
        path: &mut Path,
        doubts: &mut Vec<Value>,
    ) -> Option<Outputs> {
        let meeting = self.attend(
            at,
            Some(integers([at.get("color"), at.get("key")])),
            path,
            doubts,
        )?;
        if at.get("color") == self.constant(at, "MPI_UNDEFINED") {
            return Some(self.joined(at, "newcomm", None));
        }
        let (colour, old) = (
            at.get("color").known()?,
            self.members(self.find(at, at.get("comm"))?.0),
        );
        self.wait(meeting, None, old.members.len()).await?;
        let known = self.shared.meetings.borrow().all[meeting]
            .colours
            .get(&colour)
            .copied();
        if known.is_some() {
            return Some(self.joined(at, "newcomm", known));
        }
        let mut members = Vec::new();
        for (post, &rank) in self.posts(meeting)?.iter().zip(&*old.members) {
            doubts.extend(
                post.iter()
                    .map(|cell| cell.value)
                    .filter(|own| own.known().is_none()),
            );
            if post[0].value.known()? == colour {
                members.push((post[1].value.known()?, rank));
            }
        }
        members.sort_by_key(|member| member.0);
        let members = members.into_iter().map(|member| member.1).collect();
        let number = self.shared.handles.borrow_mut().communicator(members, None);
        self.shared.meetings.borrow_mut().all[meeting]
            .colours
            .insert(colour, number);
        Some(self.joined(at, "newcomm", Some(number)))
    }

    /// The bytes of a count and a datatype, if they lie together.
    fn dense(&self, at: &Invocation, counts: &[&str], types: &[&str]) -> Option<i64> {
        let (size, _, _) = self.layout(at, at.any(types)).filter(|layout| layout.1)?;
        self.product(at, at.any(counts), size)
            .known()
            .filter(|&bytes| bytes >= 0)
    }

    pub(super) async fn share(
        &mut self,
        at: &Invocation<'_>,
        kind: Collective,
        path: &mut Path,
        doubts: &mut Vec<Value>,
    ) -> Option<Outputs> {
        use Collective::*;
        self.shared
            .slice
            .meetings
            .contains(&*at.call.name)
            .then_some(())?;
        let own = self
            .find(at, at.get("comm"))
            .map(|found| self.members(found.0));
        let place = own.and_then(|own| Some((own.position(self.rank)?, own.members.len() as i64)));
        let (me, size) = place.unwrap_or_default();
        let root = at
            .get("root")
            .known()
            .and_then(|root| u32::try_from(root).ok());
        let sent = self.dense(at, &["sendcount", "count"], &["sendtype", "datatype"]);
        let received = self.dense(at, &["recvcount", "count"], &["recvtype", "datatype"]);
        let is_in_place = at.arguments[0] == self.constant(at, "MPI_IN_PLACE");
        let mut post = match kind {
            Broadcast | Scatter if root != Some(me) => None,
            Reduce | AllReduce if is_in_place => {
                sent.and_then(|bytes| self.read(at.get("recvbuf"), bytes, path))
            }
            Gather | AllGather if is_in_place => received.and_then(|bytes| {
                let start = self.values().offset(
                    at.get("recvbuf"),
                    Value::number(me.into()),
                    bytes,
                    at.line,
                );
                self.read(start, bytes, path)
            }),
            Broadcast | Scatter => {
                let parts = if kind == Scatter { size } else { 1 };
                let all = sent.and_then(|bytes| {
                    self.read(at.arguments[0], bytes.saturating_mul(parts), path)
                });
                Some(all.unwrap_or_else(|| vec![Cell::uniform(0, self.gist(at, path))]))
            }
            AllToAll => {
                sent.and_then(|bytes| self.read(at.arguments[0], bytes.saturating_mul(size), path))
            }
            _ => sent.and_then(|bytes| self.read(at.arguments[0], bytes, path)),
        };
        // A formula is in the terms of its own rank.
        for cell in post.iter_mut().flatten() {
            if let Value::Known(_, formula) | Value::Symbol(_, formula) = &mut cell.value
                && !(kind == Broadcast && self.values().formulas.is_shared(*formula))
            {
                *formula = Formula::LOST;
            }
        }
        let own: Vec<_> = post.iter().flatten().map(|cell| cell.value).collect();
        let meeting = self.attend(at, post, path, doubts);

        let position = at.call.position(&["recvbuf", "buffer"])?;
        let name = at.call.parameters[position].1;
        let is_passive = match kind {
            Broadcast => root == Some(me),
            Reduce | Gather => root.is_some_and(|root| root != me),
            _ => false,
        };
        if is_passive && place.is_some()
            || !self.shared.slice.deliveries.contains(&(at.tag, position))
        {
            return Some(vec![(name, Piece::new())]);
        }
        let is_rooted = matches!(kind, Broadcast | Scatter);
        let mut piece = None;
        if let Some(meeting) = meeting.filter(|_| root.is_some() || !at.call.has("root"))
            && self
                .wait(meeting, root.filter(|_| is_rooted), size as usize)
                .await
                .is_some()
        {
            let part = received.map(|bytes| i64::from(me) * bytes..i64::from(me + 1) * bytes);
            piece = self.collect(at, (kind, meeting), root, part);
        }
        // The root did not know its own address or count.
        let gist = piece.take_if(|piece| matches!(piece[..], [Cell { length: 0, .. }]));
        doubts.extend(gist.map(|gist| gist[0].value));
        let arrived = piece.iter().flatten().map(|cell| cell.value).chain(own);
        let sources: Vec<_> = arrived.chain(doubts.iter().copied()).collect();
        if self
            .values()
            .reason(&sources)
            .is_some_and(|reason| reason.cause == Cause::Input)
        {
            self.shared.findings.borrow_mut().arrivals.insert(at.line);
        }
        let all = if matches!(kind, Gather | AllGather | AllToAll) {
            size
        } else {
            1
        };
        let unknown = || {
            let reason = self.values().reason(doubts);
            let value = reason.map_or_else(
                || self.unknown(Cause::Received, at.line),
                |own| self.values().unknown(own),
            );
            Some(vec![Cell::uniform(
                received.filter(|_| place.is_some())?.saturating_mul(all),
                value,
            )])
        };
        Some(vec![(name, piece.or_else(unknown)?)])
    }

    /// What this rank gets. `part` is its share of a post that holds one for each member.
    fn collect(
        &mut self,
        at: &Invocation,
        (kind, meeting): (Collective, usize),
        root: Option<u32>,
        part: Option<std::ops::Range<i64>>,
    ) -> Option<Piece> {
        let object = |piece: &Piece| {
            let mut object = Object::new(0, Value::Undefined);
            object.write(0, piece, &mut self.values());
            object
        };
        let share = |piece: &Piece| Some(object(piece).read(part.clone()?, &mut self.values()));
        let of_root = || {
            self.shared.meetings.borrow().all[meeting]
                .posts
                .get(&root?)?
                .clone()
        };
        let known = self.shared.meetings.borrow().all[meeting].result.clone();
        let result = match kind {
            Collective::Broadcast => return of_root().map(Rc::unwrap_or_clone),
            Collective::Scatter => {
                let post = of_root()?;
                return if post.first()?.length == 0 {
                    Some(post.to_vec())
                } else {
                    share(&post)
                };
            }
            Collective::AllToAll => {
                let posts = self.posts(meeting)?;
                let shares = posts
                    .iter()
                    .map(|post| share(post))
                    .collect::<Option<Vec<_>>>();
                self.steps += posts.iter().map(|post| post.len() as u64).sum::<u64>();
                return shares.map(|shares| shares.concat());
            }
            _ if known.is_some() => known?,
            Collective::Gather | Collective::AllGather => self
                .posts(meeting)
                .map(|posts| posts.iter().flat_map(|post| post.iter().copied()).collect()),
            _ => self.posts(meeting).and_then(|posts| {
                self.reduce(at, &Vec::from_iter(posts.iter().map(|post| object(post))))
            }),
        };
        self.shared.meetings.borrow_mut().all[meeting].result = Some(result.clone());
        result
    }

    fn reduce(&self, at: &Invocation, posts: &[Object]) -> Option<Piece> {
        use Operator::*;
        let ty = self.layout(at, at.get("datatype"))?.2?;
        let operators = [
            ("MPI_MAX", Max),
            ("MPI_MIN", Min),
            ("MPI_SUM", Add),
            ("MPI_PROD", Multiply),
            ("MPI_BAND", And),
            ("MPI_BOR", Or),
            ("MPI_BXOR", Xor),
            ("MPI_LAND", And),
            ("MPI_LOR", Or),
        ];
        let (name, operator) = operators
            .into_iter()
            .find(|own| self.constant(at, own.0) == at.get("op"))?;
        // A sum of reals depends on its order, which is the library's.
        (!ty.is_real() || matches!(operator, Max | Min)).then_some(())?;
        let count = at
            .get("count")
            .known()
            .filter(|&count| count <= MOST_CELLS as i64)?;
        let (values, bytes) = (&mut *self.values(), ty.bytes());
        let element = |index: i64| {
            let mut all = None;
            for post in posts {
                let mut own = post.load(index * bytes, bytes, values, at.line);
                if name.starts_with("MPI_L") {
                    own = values.apply(NotEqual, ty, [own, Value::number(0)], at.line);
                }
                all = Some(all.map_or(own, |all| values.apply(operator, ty, [all, own], at.line)));
            }
            all.map(|all| Cell::scalar(bytes, all.known().map_or(all, Value::number)))
        };
        (0..count).map(element).collect()
    }
}
