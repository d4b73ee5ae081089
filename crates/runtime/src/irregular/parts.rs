//! Scattered bytes of some memory, seen as the consecutive bytes that they take in a message.

use std::ops::Range;

#[derive(Default)]
pub struct Parts {
    /// Where each part starts in the memory, and where it ends in the message.
    parts: Vec<(usize, usize)>,
    /// Where the last one ends in the memory.
    end: usize,
}

impl Parts {
    pub fn push(&mut self, at: usize, bytes: usize) {
        let total = self.bytes() + bytes;
        match self.parts.last_mut() {
            Some(last) if self.end == at => last.1 = total,
            _ => self.parts.push((at, total)),
        }
        self.end = at + bytes;
    }

    pub fn bytes(&self) -> usize {
        self.parts.last().map_or(0, |last| last.1)
    }

    /// Calls `visit` with the start in memory of each part of these bytes of the message, and with
    /// its place among them.
    #[inline]
    pub fn visit(&self, offset: usize, bytes: usize, mut visit: impl FnMut(usize, Range<usize>)) {
        let first = self.parts.partition_point(|part| part.1 <= offset);
        let mut skipped = offset - first.checked_sub(1).map_or(0, |at| self.parts[at].1);
        let mut done = 0;
        for &(at, end) in &self.parts[first..] {
            if done == bytes {
                break;
            }
            let end = bytes.min(end - offset);
            visit(at + skipped, done..end);
            (skipped, done) = (0, end);
        }
    }

    pub fn pack(&self, memory: &[u8], offset: usize, out: &mut [u8]) {
        self.visit(offset, out.len(), |at, range| {
            copy(&mut out[range], &memory[at..]);
        });
    }

    pub fn unpack(&self, memory: &mut [u8], offset: usize, bytes: &[u8]) {
        self.visit(offset, bytes.len(), |at, range| {
            copy(&mut memory[at..][..range.len()], &bytes[range]);
        });
    }
}

/// Fills `to`. Most parts are one number, for which a call of `memcpy` would cost more than the copy.
#[inline]
pub fn copy(to: &mut [u8], from: &[u8]) {
    if let Ok(to) = <&mut [u8; 8]>::try_from(&mut *to) {
        *to = *from.first_chunk().expect("the source is as long");
    } else if let Ok(to) = <&mut [u8; 4]>::try_from(&mut *to) {
        *to = *from.first_chunk().expect("the source is as long");
    } else {
        to.copy_from_slice(&from[..to.len()]);
    }
}

#[cfg(test)]
mod tests {
    use super::Parts;

    #[test]
    fn any_range_of_a_message_is_packed_alone() {
        let (memory, mut parts, mut whole) = (Vec::from_iter(0..99), Parts::default(), Vec::new());
        for (at, bytes) in [(3, 8), (11, 4), (40, 4), (20, 1), (50, 17), (70, 8)] {
            parts.push(at, bytes);
            whole.extend_from_slice(&memory[at..][..bytes]);
        }
        for end in 0..=whole.len() {
            for offset in 0..=end {
                let mut out = vec![0; end - offset];
                parts.pack(&memory, offset, &mut out);
                assert_eq!(out, whole[offset..end]);
            }
        }
    }
}
