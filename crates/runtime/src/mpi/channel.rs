//! The persistent requests of one transfer.
//!
//! A message passes through a buffer of bounded size, one part in each round. Both ends cut it
//! alike, and a rank starts all its parts of a round before it waits, so no round deadlocks.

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
    buffer: *mut [u8],
    /// For a whole buffer, and for a last part that is shorter.
    requests: [*mut c_void; 2],
}

pub struct Channel {
    library: &'static Library,
    sends: Vec<End>,
    receives: Vec<End>,
}

impl End {
    fn open(library: &Library, sends: bool, envelope: &Envelope, site: usize) -> Self {
        let room = envelope.bytes.min(PART_BYTES);
        let buffer = Box::into_raw(vec![0u8; room].into_boxed_slice());
        let open = |bytes: usize| match bytes {
            0 => std::ptr::null_mut(),
            // SAFETY: the buffer is that long, and is freed after the request.
            _ => unsafe {
                let (peer, tag) = (envelope.peer as c_int, (site % TAGS) as c_int);
                (library.open)(sends.into(), buffer.cast(), bytes as c_int, peer, tag)
            },
        };
        Self {
            bytes: envelope.bytes,
            buffer,
            requests: [room, envelope.bytes % room].map(open),
        }
    }

    /// The request and the memory of the part that starts at `offset`, if the message has one.
    fn part(&self, offset: usize) -> Option<(*mut c_void, *mut [u8])> {
        let bytes = self.bytes.saturating_sub(offset).min(self.buffer.len());
        let part = std::ptr::slice_from_raw_parts_mut(self.buffer.cast(), bytes);
        (bytes > 0).then(|| (self.requests[usize::from(bytes < self.buffer.len())], part))
    }
}

fn parts(ends: &[End], offset: usize) -> impl Iterator<Item = (usize, (*mut c_void, *mut [u8]))> {
    (ends.iter().enumerate()).filter_map(move |(number, end)| Some((number, end.part(offset)?)))
}

impl Channel {
    pub fn open(library: &'static Library, transfer: Transfer) -> Self {
        let open = |sends, envelopes: &[Envelope]| {
            let end = |envelope| End::open(library, sends, envelope, transfer.site);
            envelopes.iter().map(end).collect()
        };
        Self {
            library,
            sends: open(true, transfer.sends),
            receives: open(false, transfer.receives),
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
                    payloads.unpack(number, offset, &*part);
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
            let requests = end
                .requests
                .into_iter()
                .filter(|request| !request.is_null());
            // SAFETY: no request is under way, and the buffer came from a box.
            unsafe {
                requests.for_each(|request| (self.library.close)(request));
                drop(Box::from_raw(end.buffer));
            }
        }
    }
}
