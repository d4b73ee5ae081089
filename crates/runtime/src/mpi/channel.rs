//! The persistent requests of one transfer.
//!
//! A message passes through a buffer of bounded size, one part in each round, unless it
//! lands in place. Both ends cut it alike, and a rank starts all its parts of a round before it
//! waits, so no round deadlocks.

use std::ffi::{c_int, c_void};

use super::Library;
use crate::cache::Footprint;
use crate::transport::{Envelope, Payloads, Transfer};

/// The largest part. It stays in the cache between the copy and the send.
const PART_BYTES: usize = 256 << 10;
/// The greatest tag that every MPI takes, plus 1.
const TAGS: usize = 1 << 15;

/// One end of a message.
struct End {
    bytes: usize,
    /// Empty if the message lands in place.
    buffer: *mut [u8],
    /// With a buffer, for all of it and for a last part that is shorter. Otherwise for each part.
    requests: Vec<*mut c_void>,
}

pub struct Channel {
    library: &'static Library,
    sends: Vec<End>,
    receives: Vec<End>,
}

impl End {
    fn open(
        envelope: &Envelope,
        landing: Option<*mut u8>,
        open: impl Fn(*mut u8, usize) -> *mut c_void,
    ) -> Self {
        let bytes = envelope.bytes;
        let room = landing.map_or(bytes.min(PART_BYTES), |_| 0);
        let buffer = Box::into_raw(vec![0u8; room].into_boxed_slice());
        let requests = match landing {
            Some(first) => (0..bytes)
                .step_by(PART_BYTES)
                .map(|at| open(first.wrapping_add(at), PART_BYTES.min(bytes - at)))
                .collect(),
            None => [room, bytes % room]
                .into_iter()
                .filter(|&bytes| bytes > 0)
                .map(|bytes| open(buffer.cast(), bytes))
                .collect(),
        };
        Self {
            bytes,
            buffer,
            requests,
        }
    }

    /// The request of the part that starts at `offset`, if the message has one, and its bytes in the
    /// buffer.
    fn part(&self, offset: usize) -> Option<(*mut c_void, *mut [u8])> {
        (offset < self.bytes).then_some(())?;
        let bytes = (self.bytes - offset).min(self.buffer.len());
        let request = match self.buffer.len() {
            0 => offset / PART_BYTES,
            room => usize::from(bytes < room),
        };
        let part = std::ptr::slice_from_raw_parts_mut(self.buffer.cast(), bytes);
        Some((self.requests[request], part))
    }
}

fn parts(ends: &[End], offset: usize) -> impl Iterator<Item = (usize, (*mut c_void, *mut [u8]))> {
    (ends.iter().enumerate()).filter_map(move |(number, end)| Some((number, end.part(offset)?)))
}

impl Channel {
    /// The channel serves only payloads with the same landings.
    pub fn open(
        library: &'static Library,
        transfer: Transfer,
        payloads: &mut dyn Payloads,
    ) -> Self {
        let end = |sends: bool, envelope: &Envelope, landing| {
            let (peer, tag) = (envelope.peer as c_int, (transfer.site % TAGS) as c_int);
            // SAFETY: the memory is that long whenever the request is started.
            End::open(envelope, landing, |first, bytes| unsafe {
                (library.open)(sends.into(), first.cast(), bytes as c_int, peer, tag)
            })
        };
        let receive = |(number, envelope)| end(false, envelope, payloads.landing(number));
        Self {
            library,
            sends: transfer
                .sends
                .iter()
                .map(|to| end(true, to, None))
                .collect(),
            receives: transfer.receives.iter().enumerate().map(receive).collect(),
        }
    }

    /// Starts the first round. The next call is [`Self::complete`].
    pub fn start(&self, payloads: &mut dyn Payloads) {
        self.start_round(0, payloads);
    }

    pub fn complete(&self, payloads: &mut dyn Payloads) {
        let ends = self.sends.iter().chain(&self.receives);
        let longest = ends.map(|end| end.bytes).max().unwrap_or(0);
        for offset in (0..longest).step_by(PART_BYTES) {
            if offset > 0 {
                self.start_round(offset, payloads);
            }
            // SAFETY: the requests were started, and a buffer is ours again once its own has ended.
            unsafe {
                for (number, (request, part)) in parts(&self.receives, offset) {
                    (self.library.wait)(request);
                    if !part.is_empty() {
                        payloads.unpack(number, offset, &*part);
                    }
                }
                parts(&self.sends, offset)
                    .for_each(|(_, (request, _))| (self.library.wait)(request));
            }
        }
    }

    fn start_round(&self, offset: usize, payloads: &mut dyn Payloads) {
        // SAFETY: no request is under way, so the buffers are ours.
        unsafe {
            for (_, (request, _)) in parts(&self.receives, offset) {
                (self.library.start)(request);
            }
            for (number, (request, part)) in parts(&self.sends, offset) {
                payloads.pack(number, offset, &mut *part);
                (self.library.start)(request);
            }
        }
    }
}

impl Footprint for Channel {
    fn footprint(&self) -> usize {
        /// About what MPI keeps for a request.
        const REQUEST_BYTES: usize = 1 << 10;
        let ends = self.sends.iter().chain(&self.receives);
        ends.map(|end| end.buffer.len() + REQUEST_BYTES).sum()
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        for end in self.sends.iter().chain(&self.receives) {
            let requests = end.requests.iter().copied();
            // SAFETY: no request is under way, and the buffer came from a box.
            unsafe {
                requests.for_each(|request| (self.library.close)(request));
                drop(Box::from_raw(end.buffer));
            }
        }
    }
}
