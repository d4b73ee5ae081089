//! What an inspector found, and the gathers and scatters of its executor.
//!
//! The buffer holds each element that this rank uses once, its own too, in array element order. So
//! neighbours along the first dimension are neighbours in the buffer.

use ccopt_mapping::{Interval, Layout, Rank};

use super::inspector::Notes;
use super::locator::{Locator, Stretch};
use super::own::Own;
use super::parts::copy;
use super::post::{self, Letters, Mail};
use super::route::Route;
use crate::array::{Array, Kind, Shape};
use crate::fault::Result;
use crate::operator::Operator;
use crate::transport::{Envelope, Payloads, Transfer, Transport};

/// What a loop does with the elements.
pub struct Uses {
    pub fetches: bool,
    pub stores: bool,
    /// The array stays as it is while the buffer is in use.
    pub borrows: bool,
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
    own: Own,
    /// The version of the array whose elements the buffer holds.
    held: Option<i64>,
    was_scattered: bool,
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
        let user = (rank, notes.shape.element_bytes);
        if uses.fetches {
            let nearest = |stretch: &Stretch| [stretch.offset.map_or(stretch.owner, |_| rank)];
            fetch = Route::new(user, &stretches, nearest, &mut deliver)?;
        }
        if uses.stores {
            let mut replicas = locator.replicas();
            replicas.retain(|_| uses.contributes);
            let all = |&Stretch { owner, .. }: &Stretch| replicas.iter().map(move |r| r + owner);
            store = Route::new(user, &stretches, all, &mut deliver)?;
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
            buffer: match uses.borrows {
                true => Array::allocate_beside_arrays(shape.into())?,
                false => Array::allocate(shape.into(), false)?,
            },
            tables: notes.tables()?,
            own: Own::new(notes.longest as usize, uses.borrows),
            versions: notes.versions,
            rank,
            uses,
            fetch,
            store,
            held: None,
            was_scattered: false,
        };
        inspection.clear();
        Ok(inspection)
    }

    /// No other inspection of the run has it.
    pub fn id(&self) -> i64 {
        self.buffer.shape.id
    }

    /// Whether the elements of other ranks are those that the array has now.
    pub fn holds(&self, array: &Array) -> bool {
        self.held == Some(array.version)
    }

    pub fn sends_of_gather(&mut self, array: &Array) -> Vec<Envelope> {
        self.fetch.locate(array);
        self.fetch.with_users()
    }

    pub fn sends_of_scatter(&self) -> Vec<Envelope> {
        self.with_flags(self.store.with_owners())
    }

    fn with_flags(&self, mut envelopes: Vec<Envelope>) -> Vec<Envelope> {
        for envelope in envelopes.iter_mut().filter(|_| self.uses.flagged) {
            envelope.bytes += envelope.bytes / self.buffer.shape.element_bytes;
        }
        envelopes
    }

    /// Fills the buffer.
    pub fn gather(
        &mut self,
        way: &mut dyn Transport,
        site: usize,
        array: &mut Array,
    ) -> Result<()> {
        self.held = Some(array.version);
        self.take_own(array);
        let transfer = Transfer {
            site,
            sends: &self.fetch.with_users(),
            receives: &self.fetch.with_owners(),
        };
        let mut gathering = Gathering {
            transfer,
            route: &self.fetch,
            storage: array.bytes().0,
            buffer: self.buffer.bytes().0,
        };
        way.transfer(transfer, &mut gathering)
    }

    /// Looks again for this rank's own elements, if their storage has moved.
    pub fn follow(&mut self, array: &mut Array) {
        if !self.own.follows(array) {
            self.take_own(array);
        }
    }

    fn take_own(&mut self, array: &mut Array) {
        (self.own).update(&mut self.fetch, array, &mut self.buffer, &mut self.tables);
    }

    /// Gives the buffer to the owners, who take the users in the order of their ranks.
    pub fn scatter(
        &mut self,
        way: &mut dyn Transport,
        site: usize,
        array: &mut Array,
    ) -> Result<()> {
        self.store.locate(array);
        let expected = self.with_flags(self.store.with_users());
        let size = array.shape.element_bytes;
        let ((storage, _), (buffer, flags)) = (array.bytes(), self.buffer.bytes());
        let mut letters = Letters::new();
        // A letter has all its values, and then their flags.
        for (&owner, parts) in &self.store.used {
            let letter = letters.entry(owner).or_insert(vec![0; parts.bytes()]);
            parts.pack(buffer, 0, letter);
            if self.uses.flagged {
                parts.visit(0, parts.bytes(), |at, range| {
                    letter.extend_from_slice(&flags[at / size..][..range.len() / size]);
                });
            }
        }
        let own = letters.remove_entry(&self.rank);
        let carry = |transfer: Transfer, mail: &mut Mail| way.transfer(transfer, mail);
        let mut received = post::exchange(site, letters, &expected, carry)?;
        received.extend(own);
        for (user, letter) in received {
            let parts = &self.store.stored()[&user];
            let (values, flags) = letter.split_at(parts.bytes());
            parts.visit(0, values.len(), |at, range| {
                let flags = match flags {
                    [] => flags,
                    _ => &flags[range.start / size..range.end / size],
                };
                let elements = &mut storage[at..][..range.len()];
                store(self.uses.operator.as_ref(), elements, &values[range], flags);
            });
        }
        if !std::mem::replace(&mut self.was_scattered, true) && self.uses.operator.is_none() {
            // Many such loops set an array up, and never run again.
            self.buffer.discard();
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

struct Gathering<'a> {
    transfer: Transfer<'a>,
    route: &'a Route,
    storage: &'a [u8],
    buffer: &'a mut [u8],
}

impl Payloads for Gathering<'_> {
    fn pack(&mut self, send: usize, offset: usize, out: &mut [u8]) {
        self.route.stored()[&self.transfer.sends[send].peer].pack(self.storage, offset, out);
    }

    fn unpack(&mut self, receive: usize, offset: usize, bytes: &[u8]) {
        self.route.used[&self.transfer.receives[receive].peer].unpack(self.buffer, offset, bytes);
    }

    fn landing(&mut self, receive: usize) -> Option<*mut u8> {
        let start = self.route.used[&self.transfer.receives[receive].peer].only_start()?;
        Some(self.buffer[start..].as_mut_ptr())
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
        copy(&mut elements[at * size..][..size], &values[at * size..]);
    }
}
