//! How a rank's own elements reach its executor.
//!
//! They are copied into the buffer, except that the longest piece may be *borrowed*: the tables
//! then point out of the buffer, into the array's storage.

use std::ops::RangeInclusive;

use super::inspector::NOWHERE;
use super::parts::copy;
use super::route::Route;
use crate::array::Array;

/// Storage that has moved so often is likely to go on, and each move costs a pass over the tables.
const MOST_LOANS: usize = 3;

/// Bytes that lie side by side in the storage and in the buffer.
#[derive(Clone, Copy)]
pub struct Piece {
    pub stored: usize,
    pub buffered: usize,
    pub bytes: usize,
}

pub struct Own {
    /// The most elements that one entry of a table stands for.
    longest_note: usize,
    loans_left: usize,
    /// The shape and the address of the storage that the rest describes.
    storage: Option<(i64, *mut u8)>,
    copied: Vec<Piece>,
    /// The entries that point into the storage, and what was added to them.
    borrowed: Option<(RangeInclusive<i32>, i32)>,
}

impl Own {
    pub fn new(longest_note: usize, borrows: bool) -> Self {
        Self {
            longest_note,
            loans_left: if borrows { MOST_LOANS } else { 0 },
            storage: None,
            copied: Vec::new(),
            borrowed: None,
        }
    }

    pub fn follows(&self, array: &Array) -> bool {
        self.storage == Some((array.shape.id, array.base))
    }

    /// Makes the buffer and the tables give the elements that the array has now.
    pub fn update(
        &mut self,
        route: &mut Route,
        array: &mut Array,
        buffer: &mut Array,
        tables: &mut [Vec<i32>],
    ) {
        if !self.follows(array) {
            self.storage = Some((array.shape.id, array.base));
            if let Some((entries, added)) = self.borrowed.take() {
                shift(tables, entries, -added);
            }
            self.copied = route.own_pieces(array);
            if self.loans_left > 0 {
                self.loans_left -= 1;
                self.borrow(array, buffer, tables);
            }
        }
        let (storage, buffer) = (array.bytes().0, buffer.bytes().0);
        for piece in &self.copied {
            let to = &mut buffer[piece.buffered..][..piece.bytes];
            copy(to, &storage[piece.stored..]);
        }
    }

    /// Does nothing unless an entry of a table can span the distance.
    fn borrow(&mut self, array: &Array, buffer: &Array, tables: &mut [Vec<i32>]) -> Option<()> {
        let size = array.shape.element_bytes;
        // A note that crosses an end of the piece stays in the buffer.
        let margin = self.longest_note.checked_sub(1)? * size;
        let longest = self.copied.iter_mut().max_by_key(|piece| piece.bytes);
        let piece = longest.filter(|piece| piece.bytes > 2 * margin)?;
        let distance = (array.base.addr() + piece.stored)
            .wrapping_sub(buffer.base.addr() + piece.buffered) as isize;
        (distance % size as isize == 0).then_some(())?;
        let added = i32::try_from(distance / size as isize).ok()?;
        let rest = piece.bytes - margin;
        let (first, last) = (piece.buffered / size, (piece.buffered + rest) / size - 1);
        let (first, last) = (first as i32, last as i32);
        let entries = first.checked_add(added)?..=last.checked_add(added)?;
        (added != NOWHERE).then_some(())?;

        shift(tables, first..=last, added);
        self.borrowed = Some((entries, added));
        piece.bytes = margin;
        let end = Piece {
            stored: piece.stored + rest,
            buffered: piece.buffered + rest,
            bytes: margin,
        };
        self.copied.push(end);
        Some(())
    }
}

fn shift(tables: &mut [Vec<i32>], entries: RangeInclusive<i32>, by: i32) {
    let (first, last) = entries.into_inner();
    for table in tables {
        for entry in table {
            *entry += by * i32::from(first <= *entry && *entry <= last);
        }
    }
}
