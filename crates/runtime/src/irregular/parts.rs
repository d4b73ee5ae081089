//! Scattered bytes of some memory, seen as the consecutive bytes that they take in a message.

use std::cell::OnceCell;
use std::ops::Range;

#[derive(Default)]
pub struct Parts {
    /// Where each part starts in the memory, and where it ends in the message.
    parts: Vec<(usize, usize)>,
    /// Where the last one ends in the memory.
    end: usize,
    /// If the parts are short: the size of a word, and the number of each word in the memory.
    words: OnceCell<Option<(usize, Vec<u32>)>>,
}

impl Parts {
    pub fn push(&mut self, at: usize, bytes: usize) {
        let total = self.bytes() + bytes;
        match self.parts.last_mut() {
            Some(last) if self.end == at => last.1 = total,
            _ => self.parts.push((at, total)),
        }
        self.end = at + bytes;
        self.words.take();
    }

    pub fn bytes(&self) -> usize {
        self.parts.last().map_or(0, |last| last.1)
    }

    /// Where they start in the memory, if they lie side by side.
    pub fn only_start(&self) -> Option<usize> {
        (self.parts.len() == 1).then(|| self.parts[0].0)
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
        let list = || [8, 4].into_iter().find_map(|size| self.in_words(size));
        let words = self.words.get_or_init(list).as_ref();
        match words.filter(|(size, _)| (offset | out.len()).is_multiple_of(*size)) {
            Some((8, words)) => pick::<8>(memory, &words[offset / 8..], out),
            Some((_, words)) => pick::<4>(memory, &words[offset / 4..], out),
            None => self.visit(offset, out.len(), |at, range| {
                copy(&mut out[range], &memory[at..]);
            }),
        }
    }

    /// The list of words, unless it would take more memory than the parts do.
    fn in_words(&self, size: usize) -> Option<(usize, Vec<u32>)> {
        let is_whole = |&(at, end): &(usize, usize)| (at | end).is_multiple_of(size);
        let is_short = self.bytes() / size * size_of::<u32>() <= size_of_val(&self.parts[..]);
        (is_short && self.parts.iter().all(is_whole)).then_some(())?;
        let (mut words, mut start) = (Vec::with_capacity(self.bytes() / size), 0);
        for &(at, end) in &self.parts {
            words.extend((at / size) as u32..u32::try_from((at + end - start) / size).ok()?);
            start = end;
        }
        Some((size, words))
    }

    pub fn unpack(&self, memory: &mut [u8], offset: usize, bytes: &[u8]) {
        self.visit(offset, bytes.len(), |at, range| {
            copy(&mut memory[at..][..range.len()], &bytes[range]);
        });
    }
}

fn pick<const SIZE: usize>(memory: &[u8], words: &[u32], out: &mut [u8]) {
    let memory = memory.as_chunks::<SIZE>().0;
    for (to, &word) in out.as_chunks_mut().0.iter_mut().zip(words) {
        *to = memory[word as usize];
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
        packs_every_range(&[(3, 8), (11, 4), (40, 4), (20, 1), (50, 17), (70, 8)]);
        packs_every_range(&[(4, 8), (12, 4), (40, 4), (20, 4), (52, 12)]);
        packs_every_range(&[(8, 8), (16, 8), (48, 16), (32, 8), (80, 8)]);
    }

    fn packs_every_range(places: &[(usize, usize)]) {
        let (memory, mut parts, mut whole) = (Vec::from_iter(0..99), Parts::default(), Vec::new());
        for &(at, bytes) in places {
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
