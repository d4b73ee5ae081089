//! Moves payloads between ranks through buffers of fixed size.
//!
//! A sender packs a parcel into its own outbox, a ring, and links it to the
//! receiver's inbox. The receiver unpacks it when it reaches the same transfer.
//!
//! This cannot deadlock. Take the earliest transfer that some rank has not
//! finished. The outbox of a rank in it holds parcels of no later transfer, and
//! their receivers take them in any order, even while they wait for room themselves.

use std::cell::UnsafeCell;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr};

use ccopt_mapping::Rank;

use super::shared::Shared;
use crate::fault::{Result, fault};
use crate::transport::{Envelope, Payloads};

const OUTBOX_BYTES: usize = 256 << 10;
/// The most payload in a parcel.
const PARCEL_BYTES: usize = OUTBOX_BYTES / 4 - size_of::<Parcel>();

#[repr(align(64))]
pub struct Outbox(UnsafeCell<[u8; OUTBOX_BYTES]>);

// SAFETY: the bytes of a parcel belong to its sender until it is linked to an
// inbox, and then to its receiver until it is marked as taken.
unsafe impl Sync for Outbox {}

pub struct Inbox {
    /// The latest parcel, linked to the earlier ones.
    latest: AtomicPtr<Parcel>,
    /// Whether the rank waits for room in its outbox.
    cramped: AtomicBool,
}

/// Part of a message. Its bytes follow it.
#[repr(align(64))]
struct Parcel {
    earlier: AtomicPtr<Parcel>,
    taken: AtomicBool,
    src: Rank,
    transfer: u64,
    message_bytes: usize,
    offset: usize,
    bytes: usize,
}

pub struct Mailbox {
    shared: Shared,
    rank: Rank,
    /// The number of the transfer at hand, which is the same on every rank.
    transfer: u64,
    /// The places in the outbox of the parcels that may not be taken yet, oldest first.
    posted: VecDeque<usize>,
    /// Where the newest of them ends.
    end: usize,
    /// Parcels out of the inbox, by transfer.
    arrived: BinaryHeap<Reverse<(u64, *mut Parcel)>>,
}

impl Mailbox {
    pub fn new(shared: Shared, rank: Rank) -> Self {
        Self {
            shared,
            rank,
            transfer: 0,
            posted: VecDeque::new(),
            end: 0,
            arrived: BinaryHeap::new(),
        }
    }

    /// Starts the next transfer.
    pub fn advance(&mut self) {
        self.transfer += 1;
    }

    /// Moves messages of the transfer at hand.
    pub fn carry(
        &mut self,
        sends: &[Envelope],
        receives: &[Envelope],
        payloads: &mut dyn Payloads,
    ) -> Result<()> {
        let inbox = &self.shared.rank(self.rank).inbox;
        let mut expected: usize = receives.iter().map(|receive| receive.bytes).sum();
        // Each rank starts with the peer after itself, so that not all wait on one.
        let first = sends.partition_point(|send| send.peer < self.rank);
        let mut unsent = (first..sends.len()).chain(0..first).peekable();
        let mut offset = 0;
        loop {
            while let Some(&send) = unsent.peek() {
                let Some(bytes) = self.post(sends[send], offset, |out| {
                    payloads.pack(send, offset, out);
                }) else {
                    break;
                };
                offset += bytes;
                if offset == sends[send].bytes {
                    offset = 0;
                    unsent.next();
                }
            }
            if expected > 0 {
                expected -= self.take(receives, payloads)?;
            }
            let cramped = unsent.peek().is_some();
            if cramped != inbox.cramped.load(Relaxed) {
                // Room may have been made before the receivers could see this, so look again.
                inbox.cramped.store(cramped, SeqCst);
            } else if cramped || expected > 0 {
                self.shared.wait(self.rank);
            } else {
                return Ok(());
            }
        }
    }

    fn parcel_at(&self, place: usize) -> *mut Parcel {
        let outbox = self.shared.outboxes[self.rank as usize].0.get();
        outbox.wrapping_byte_add(place).cast()
    }

    /// Finds `size` adjacent bytes in the outbox.
    fn reserve(&mut self, size: usize) -> Option<usize> {
        while let Some(&oldest) = self.posted.front()
            // SAFETY: a parcel was written there.
            && unsafe { &(*self.parcel_at(oldest)).taken }.load(SeqCst)
        {
            self.posted.pop_front();
        }
        let place = match self.posted.front() {
            None => 0,
            Some(&oldest) if oldest >= self.end => {
                (self.end + size <= oldest).then_some(self.end)?
            }
            Some(_) if self.end + size <= OUTBOX_BYTES => self.end,
            Some(&oldest) => (size <= oldest).then_some(0)?,
        };
        self.posted.push_back(place);
        self.end = place + size;
        Some(place)
    }

    /// Sends the part of a message from `offset` and gives its size, unless the outbox is full.
    fn post(&mut self, to: Envelope, offset: usize, pack: impl FnOnce(&mut [u8])) -> Option<usize> {
        let bytes = PARCEL_BYTES.min(to.bytes - offset);
        let size = (size_of::<Parcel>() + bytes).next_multiple_of(align_of::<Parcel>());
        let place = self.reserve(size)?;
        let (parcel, receiver) = (self.parcel_at(place), self.shared.rank(to.peer));
        // SAFETY: the place is aligned, large enough, and this rank's until it is linked.
        let earlier = unsafe {
            parcel.write(Parcel {
                earlier: AtomicPtr::default(),
                taken: AtomicBool::new(false),
                src: self.rank,
                transfer: self.transfer,
                message_bytes: to.bytes,
                offset,
                bytes,
            });
            pack(std::slice::from_raw_parts_mut(parcel.add(1).cast(), bytes));
            &(*parcel).earlier
        };
        receiver.inbox.latest.update(SeqCst, SeqCst, |latest| {
            earlier.store(latest, Relaxed);
            parcel
        });
        receiver.bell.ring();
        Some(bytes)
    }

    /// Unpacks the parcels of this transfer that have arrived, and gives their bytes.
    fn take(&mut self, receives: &[Envelope], payloads: &mut dyn Payloads) -> Result<usize> {
        let inbox = &self.shared.rank(self.rank).inbox;
        let mut next = inbox.latest.swap(null_mut(), SeqCst);
        // SAFETY: a parcel in the inbox stays until this rank marks it as taken.
        while let Some(parcel) = unsafe { next.as_ref() } {
            self.arrived.push(Reverse((parcel.transfer, next)));
            next = parcel.earlier.load(Relaxed);
        }
        let mut taken = 0;
        while let Some(&Reverse((transfer, at))) = self.arrived.peek()
            && transfer <= self.transfer
        {
            self.arrived.pop();
            // SAFETY: as above, and its bytes follow it.
            let (parcel, bytes) = unsafe {
                let bytes = std::slice::from_raw_parts(at.add(1).cast(), (*at).bytes);
                (&*at, bytes)
            };
            let (src, size) = (parcel.src, parcel.message_bytes);
            let receive = receives.binary_search_by_key(&(src, size), |r| (r.peer, r.bytes));
            let Some(receive) = receive.ok().filter(|_| transfer == self.transfer) else {
                let dst = self.rank;
                fault!("rank {dst} does not expect the {size} bytes that rank {src} sends it");
            };
            payloads.unpack(receive, parcel.offset, bytes);
            taken += bytes.len();
            parcel.taken.store(true, SeqCst);
            let sender = self.shared.rank(src);
            if sender.inbox.cramped.load(SeqCst) {
                sender.bell.ring();
            }
        }
        Ok(taken)
    }
}
