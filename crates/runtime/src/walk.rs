//! Strided memory, seen as the consecutive bytes that it takes in a message.
//!
//! Any range of those bytes can be copied on its own, so a message of any size
//! passes through a buffer of fixed size.

use std::ptr::copy_nonoverlapping;

use ccopt_mapping::Span;

use crate::cache::Footprint;

/// A loop nest over runs of adjacent bytes. Offsets count bytes.
pub struct Walk {
    first: isize,
    bytes: usize,
    /// Innermost first. A trip of the innermost is one run; with no loop, all is one run.
    loops: Vec<Loop>,
}

struct Loop {
    spans: Vec<Span>,
    trip_bytes: usize,
}

/// What is left of a copy.
struct Cursor {
    /// The bytes to pass over before it starts.
    skip: usize,
    packed: *mut u8,
    left: usize,
}

/// `count` offsets from `first`, `step` apart.
pub fn span(first: i64, count: i64, step: i64) -> Span {
    Span {
        first,
        count,
        step,
        repeats: 1,
        pitch: 0,
    }
}

impl Walk {
    pub fn contiguous(first: usize, bytes: usize) -> Self {
        Self {
            first: first as isize,
            bytes,
            loops: Vec::new(),
        }
    }

    /// Joins what is adjacent in `loops`, which are innermost first.
    pub fn new(element_bytes: usize, loops: Vec<Vec<Span>>) -> Self {
        let mut walk = Self::contiguous(0, element_bytes);
        for spans in loops {
            let [only] = spans[..] else {
                walk.enclose(spans);
                continue;
            };
            walk.first += only.first as isize;
            for (count, step) in [(only.count, only.step), (only.repeats, only.pitch)] {
                if count == 1 || walk.loops.is_empty() && step == walk.bytes as i64 {
                    walk.bytes *= count as usize;
                } else {
                    walk.enclose(vec![span(0, count, step)]);
                }
            }
        }
        walk
    }

    fn enclose(&mut self, spans: Vec<Span>) {
        let trip_bytes = self.bytes;
        self.bytes *= spans.iter().map(|s| s.count * s.repeats).sum::<i64>() as usize;
        self.loops.push(Loop { spans, trip_bytes });
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The address of the bytes, if they are adjacent.
    pub fn run(&self, base: *mut u8) -> Option<*mut u8> {
        (self.loops.is_empty()).then(|| base.wrapping_offset(self.first))
    }

    /// Copies `bytes` of the walk, from its `skip`-th: to `packed` if `PACK`, else from it.
    ///
    /// # Safety
    /// The walk must lie within the memory at `base`, and apart from the `bytes` at `packed`.
    pub unsafe fn copy<const PACK: bool>(
        &self,
        base: *mut u8,
        skip: usize,
        packed: *mut u8,
        bytes: usize,
    ) {
        assert!(skip + bytes <= self.bytes);
        let cursor = &mut Cursor {
            skip,
            packed,
            left: bytes,
        };
        let first = base.wrapping_offset(self.first);
        // SAFETY: the caller vouches for every run of the walk.
        unsafe {
            match self.loops[..] {
                [] => cursor.part::<PACK>(first, self.bytes),
                _ => cursor.nest::<PACK>(first, &self.loops),
            }
        }
    }
}

impl Footprint for Walk {
    fn footprint(&self) -> usize {
        let spans = self.loops.iter().map(|level| level.spans.footprint());
        size_of_val(&self.loops[..]) + spans.sum::<usize>()
    }
}

impl Cursor {
    unsafe fn nest<const PACK: bool>(&mut self, at: *mut u8, loops: &[Loop]) {
        let Some((Loop { spans, trip_bytes }, inner)) = loops.split_last() else {
            return;
        };
        for span in spans {
            let (count, step) = (span.count as usize, span.step as isize);
            for repeat in
                self.pass(span.repeats as usize, count * trip_bytes)..span.repeats as usize
            {
                let row = at.wrapping_offset((span.first + repeat as i64 * span.pitch) as isize);
                let mut trip = self.pass(count, *trip_bytes);
                while trip < count {
                    if self.left == 0 {
                        return;
                    }
                    let at = row.wrapping_offset(trip as isize * step);
                    // SAFETY: `at` starts a trip of the walk.
                    trip += unsafe {
                        if !inner.is_empty() {
                            self.nest::<PACK>(at, inner);
                            1
                        } else if self.skip > 0 || self.left < *trip_bytes {
                            self.part::<PACK>(at, *trip_bytes);
                            1
                        } else {
                            self.runs::<PACK>(at, count - trip, step, *trip_bytes)
                        }
                    };
                }
            }
        }
    }

    /// Skips up to `count` whole trips of `bytes`, and says how many.
    fn pass(&mut self, count: usize, bytes: usize) -> usize {
        if self.skip == 0 {
            return 0;
        }
        let passed = count.min(self.skip / bytes);
        self.skip -= passed * bytes;
        passed
    }

    /// Copies what is wanted of one run.
    unsafe fn part<const PACK: bool>(&mut self, run: *mut u8, bytes: usize) {
        let skip = std::mem::take(&mut self.skip);
        // SAFETY: the part lies within the run.
        unsafe { self.strided::<PACK>(run.wrapping_add(skip), 1, 0, self.left.min(bytes - skip)) }
    }

    /// Copies up to `count` whole runs, and says how many.
    unsafe fn runs<const PACK: bool>(
        &mut self,
        first: *mut u8,
        mut count: usize,
        step: isize,
        bytes: usize,
    ) -> usize {
        if count * bytes > self.left {
            count = self.left / bytes;
        }
        // SAFETY: these are runs of the walk. A constant size compiles to one load and store.
        unsafe {
            match bytes {
                1 => self.strided::<PACK>(first, count, step, 1),
                4 => self.strided::<PACK>(first, count, step, 4),
                8 => self.strided::<PACK>(first, count, step, 8),
                16 => self.strided::<PACK>(first, count, step, 16),
                _ => self.strided::<PACK>(first, count, step, bytes),
            }
        }
        count
    }

    #[inline(always)]
    unsafe fn strided<const PACK: bool>(
        &mut self,
        mut run: *mut u8,
        count: usize,
        step: isize,
        bytes: usize,
    ) {
        let mut packed = self.packed;
        for _ in 0..count {
            let (from, to) = if PACK { (run, packed) } else { (packed, run) };
            // SAFETY: the callers keep `count * bytes` within `left`.
            unsafe { copy_nonoverlapping(from, to, bytes) };
            (run, packed) = (run.wrapping_offset(step), packed.wrapping_add(bytes));
        }
        self.packed = packed;
        self.left -= count * bytes;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_range_agrees_with_enumeration() {
        let folded = Span {
            repeats: 2,
            pitch: 20,
            ..span(3, 2, 3)
        };
        let inner = [vec![span(0, 4, 3)], vec![span(30, 3, -6)], vec![folded]];
        let several = vec![folded, span(40, 2, 4)];
        for inner in inner.into_iter().chain([several]) {
            let outer = vec![span(100, 2, -50), span(150, 1, 0)];
            let offsets = |spans: &[Span]| {
                let mut all = Vec::new();
                for s in spans {
                    for r in 0..s.repeats {
                        all.extend((0..s.count).map(|t| s.first + t * s.step + r * s.pitch));
                    }
                }
                all
            };
            let mut expected = Vec::new();
            for o in offsets(&outer) {
                for i in offsets(&inner) {
                    expected.extend((0..3).map(|byte| (o + i + byte) as u8));
                }
            }
            let walk = Walk::new(3, vec![inner, outer]);
            let mut memory: Vec<u8> = (0..=255).collect();
            for from in 0..expected.len() {
                for to in from..=expected.len() {
                    let mut out = vec![0; to - from];
                    // SAFETY: every offset is below 256.
                    unsafe {
                        walk.copy::<true>(memory.as_mut_ptr(), from, out.as_mut_ptr(), out.len());
                    }
                    assert_eq!(out, expected[from..to]);
                }
            }
        }
    }
}
