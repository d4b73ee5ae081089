//! Passes a section through rank 0 in chunks. Each chunk is an exchange over a
//! part of the box: whole leading variables, a range of the next, one value of the rest.

use ccopt_mapping::{Direction, Interval, Landing};

use crate::abi::{direction, scd_head};
use crate::array::Array;
use crate::fault::{Result, fault};
use crate::runtime::Runtime;
use crate::words::ScdWords;

/// A chunk is no larger, unless one element is.
const CHUNK_BYTES: u64 = 1 << 20;

pub struct Stream {
    pub site: usize,
    array: *mut Array,
    /// The SCD of the chunk at hand.
    words: Vec<i64>,
    fetches: bool,
    stores: bool,
    /// The range of each variable, and how many of its values a chunk takes.
    variables: Vec<(Interval, i64)>,
    /// The first point of the next chunk, if there is one.
    next: Option<Vec<i64>>,
    chunk: Option<Array>,
}

impl Stream {
    pub fn open(site: usize, words: ScdWords, array: *mut Array) -> Result<Self> {
        let scd = words.decode()?;
        if scd.landing != Landing::Stream {
            fault!("a stream needs a STREAM SCD");
        }
        let mut room = (CHUNK_BYTES / scd.element_bytes.max(1)).max(1);
        let share = |&range: &Interval| {
            let taken = range.len().clamp(1, room);
            room = if taken < range.len() { 1 } else { room / taken };
            (range, taken as i64)
        };
        let empty = scd.variables.iter().any(|range| range.is_empty());
        let mut words = words.0.to_vec();
        words[scd_head::FLAGGED as usize] = 0;
        Ok(Self {
            site,
            array,
            words,
            fetches: scd.direction == Direction::Fetch || scd.flagged,
            stores: scd.direction == Direction::Store,
            variables: scd.variables.iter().map(share).collect(),
            next: (!empty).then(|| scd.variables.iter().map(|range| range.lower).collect()),
            chunk: None,
        })
    }

    /// The number of elements in the next chunk and its address, or `None` at the end.
    ///
    /// # Safety
    /// The stream's array must be live.
    pub unsafe fn advance(&mut self, runtime: &mut Runtime) -> Result<Option<(i64, *mut u8)>> {
        if let Some(mut chunk) = self.chunk.take().filter(|_| self.stores) {
            // SAFETY: the caller vouches for the array.
            unsafe { self.exchange(runtime, Direction::Store, &mut chunk)? };
        }
        let Some(mut point) = self.next.take() else {
            return Ok(None);
        };
        let (mut elements, mut carry) = (1, true);
        let bounds = self.words[scd_head::WORDS as usize..].as_chunks_mut().0;
        for ((first, &(range, taken)), bounds) in point.iter_mut().zip(&self.variables).zip(bounds)
        {
            let last = range.upper.min(first.saturating_add(taken - 1));
            *bounds = [*first, last];
            elements *= last - *first + 1;
            if carry {
                carry = last == range.upper;
                *first = if carry { range.lower } else { last + 1 };
            }
        }
        self.next = (!carry).then_some(point);

        let mut chunk = Array::allocate(runtime.buffer_shape(ScdWords(&self.words))?, true)?;
        if runtime.rank == 0 && chunk.shape.elements as i64 != elements {
            fault!("each variable of a stream must be tracked by one dimension");
        }
        if self.fetches {
            // SAFETY: the caller vouches for the array.
            unsafe { self.exchange(runtime, Direction::Fetch, &mut chunk)? };
        }
        Ok(Some((elements, self.chunk.insert(chunk).base)))
    }

    unsafe fn exchange(
        &mut self,
        runtime: &mut Runtime,
        direction: Direction,
        chunk: &mut Array,
    ) -> Result<()> {
        self.words[scd_head::DIRECTION as usize] = match direction {
            Direction::Fetch => direction::FETCH,
            Direction::Store => direction::STORE,
        };
        let scds = std::iter::once(ScdWords(&self.words));
        // SAFETY: the caller vouches for the array, and the chunk is borrowed.
        let bound = unsafe { runtime.bind(scds, &[self.array, chunk], None)? };
        runtime.exchange(self.site, bound)
    }
}
