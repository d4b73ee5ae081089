//! What an inspector found, and the gathers and scatters of its executor.
//!
//! The buffer holds each element that this rank uses once, its own too, in array element order. So
//! neighbours along the first dimension are neighbours in the buffer.

use ccopt_mapping::{Interval, Layout, Rank};

use super::inspector::Notes;
use super::locator::{Locator, Stretch};
use super::post::{self, Letters, Mail};
use super::route::Route;
use crate::array::{Array, Kind, Shape};
use crate::fault::Result;
use crate::operator::Operator;
use crate::transport::{Envelope, Transfer, Transport};

/// What a loop does with the elements.
pub struct Uses {
    pub fetches: bool,
    pub stores: bool,
    /// Only the elements that are marked as written are stored.
    pub flagged: bool,
    /// The elements start as its identity, and their owners combine them.
    pub operator: Option<Operator>,
    /// Whether this rank is the first of those that run its iterations.
    pub contributes: bool,
}

/// Compiled code sees the buffer.
#[repr(C)]
pub struct Inspection {
    buffer: Array,
    pub tables: Vec<Vec<i32>>,
    pub(super) versions: Box<[i64]>,
    rank: Rank,
    uses: Uses,
    fetch: Route,
    store: Route,
    /// The version of the array whose elements the buffer holds.
    held: Option<i64>,
}

impl Inspection {
    pub fn new(
        rank: Rank,
        mut notes: Notes,
        uses: Uses,
        mut deliver: impl FnMut(Letters) -> Result<Letters>,
    ) -> Result<Self> {
        let mut locator = Locator::new(notes.shape.clone(), rank);
        let mut stretches = Vec::new();
        for (first, count) in notes.runs() {
            stretches.extend(locator.split(first, count));
        }
        let (mut fetch, mut store) = Default::default();
        if uses.fetches {
            let nearest = |stretch: &Stretch| [stretch.offset.map_or(stretch.owner, |_| rank)];
            fetch = Route::new(&stretches, nearest, &mut deliver)?;
        }
        if uses.stores {
            let mut replicas = locator.replicas();
            replicas.retain(|_| uses.contributes);
            let all = |&Stretch { owner, .. }: &Stretch| replicas.iter().map(move |r| r + owner);
            store = Route::new(&stretches, all, &mut deliver)?;
        }
        let count: i64 = stretches.iter().map(|stretch| stretch.count).sum();
        let shape = Shape::new(
            Kind::Buffer {
                flagged: uses.flagged,
            },
            notes.shape.mapping,
            notes.shape.element_bytes,
            vec![Layout::dense(Interval::new(0, count - 1))],
        )?;
        let mut inspection = Self {
            buffer: Array::allocate(shape.into(), false)?,
            tables: notes.tables()?,
            versions: notes.versions,
            rank,
            uses,
            fetch,
            store,
            held: None,
        };
        inspection.clear();
        Ok(inspection)
    }

    /// No other inspection of the run has it.
    pub fn id(&self) -> i64 {
        self.buffer.shape.id
    }

    pub fn holds(&self, array: &Array) -> bool {
        self.held == Some(array.version)
    }

    pub fn sends_of_gather(&self) -> Vec<Envelope> {
        (self.fetch).with_users(self.rank, self.buffer.shape.element_bytes)
    }

    pub fn sends_of_scatter(&self) -> Vec<Envelope> {
        self.store.with_owners(self.rank, self.stored_bytes())
    }

    fn stored_bytes(&self) -> usize {
        self.buffer.shape.element_bytes + usize::from(self.uses.flagged)
    }

    /// Fills the buffer.
    pub fn gather(
        &mut self,
        way: &mut dyn Transport,
        site: usize,
        array: &mut Array,
    ) -> Result<()> {
        let (rank, size) = (self.rank, array.shape.element_bytes);
        self.held = Some(array.version);
        self.fetch.locate(rank, array);
        let (route, (storage, _), (buffer, _)) = (&self.fetch, array.bytes(), self.buffer.bytes());
        let mut letters = Letters::new();
        for (&user, spans) in route.stored() {
            let parts = spans.iter().map(|&(at, bytes)| &storage[at..][..bytes]);
            if user == rank {
                for (part, &(place, _)) in parts.zip(&route.used[&rank]) {
                    copy(&mut buffer[place * size..], part);
                }
            } else if size > 0 {
                let letter = letters.entry(user).or_default();
                parts.for_each(|part| letter.extend_from_slice(part));
            }
        }
        let carry = |transfer: Transfer, mail: &mut Mail| way.transfer(transfer, mail);
        for (owner, letter) in post::exchange(site, letters, &route.with_owners(rank, size), carry)?
        {
            let mut rest = &letter[..];
            for &(place, count) in &route.used[&owner] {
                let part;
                (part, rest) = rest.split_at(count * size);
                copy(&mut buffer[place * size..], part);
            }
        }
        Ok(())
    }

    /// Gives the buffer to the owners, who take the users in the order of their ranks.
    pub fn scatter(
        &mut self,
        way: &mut dyn Transport,
        site: usize,
        array: &mut Array,
    ) -> Result<()> {
        let (rank, size) = (self.rank, array.shape.element_bytes);
        let expected = self.store.with_users(rank, self.stored_bytes());
        self.store.locate(rank, array);
        let (route, (storage, _), (buffer, flags)) =
            (&self.store, array.bytes(), self.buffer.bytes());
        let mut letters = Letters::new();
        for (&owner, spans) in route.used.iter().filter(|_| size > 0 || !flags.is_empty()) {
            let letter = letters.entry(owner).or_default();
            for &(place, count) in spans {
                letter.extend_from_slice(&buffer[place * size..][..count * size]);
                letter.extend(flags.iter().skip(place).take(count));
            }
        }
        let own = letters.remove_entry(&rank);
        let carry = |transfer: Transfer, mail: &mut Mail| way.transfer(transfer, mail);
        let mut received = post::exchange(site, letters, &expected, carry)?;
        received.extend(own);
        for (user, letter) in received.into_iter().filter(|_| size > 0) {
            let mut rest = &letter[..];
            for &(at, bytes) in &route.stored()[&user] {
                let (elements, values, flags);
                (values, rest) = rest.split_at(bytes);
                (flags, rest) = rest.split_at(usize::from(self.uses.flagged) * bytes / size);
                elements = &mut storage[at..][..bytes];
                store(self.uses.operator.as_ref(), elements, values, flags);
            }
        }
        self.clear();
        Ok(())
    }

    /// Makes the buffer ready for the stores of a loop.
    fn clear(&mut self) {
        let (buffer, flags) = self.buffer.bytes();
        flags.fill(0);
        self.held = None;
        if let Some(operator) = &self.uses.operator {
            operator.set_identity(buffer);
        }
    }
}

/// Stores or combines values. If there are flags, there is one for each, and only those set count.
pub(super) fn store(operator: Option<&Operator>, elements: &mut [u8], values: &[u8], flags: &[u8]) {
    if let Some(operator) = operator {
        return operator.combine(elements, values);
    } else if !flags.contains(&0) {
        return copy(elements, values);
    }
    let size = values.len() / flags.len();
    for (at, _) in flags.iter().enumerate().filter(|(_, flag)| **flag != 0) {
        copy(&mut elements[at * size..], &values[at * size..][..size]);
    }
}

/// Most parts are one number, for which a call of `memcpy` would cost more than the copy.
#[inline]
fn copy(to: &mut [u8], from: &[u8]) {
    match from.len() {
        4 => to[..4].copy_from_slice(from),
        8 => to[..8].copy_from_slice(from),
        bytes => to[..bytes].copy_from_slice(from),
    }
}
