//! Keeps the storage of the large buffers and arrays that a program frees again and again.
//!
//! `free` gives such memory back to the system, which would clear its pages anew in every time step.

use std::collections::VecDeque;
use std::rc::Rc;

use crate::array::{Array, Shape};
use crate::fault::Result;

/// `malloc` keeps smaller blocks itself.
const LARGE: usize = 64 << 10;
/// How many of the last large buffers are remembered.
const REMEMBERED: usize = 64;

#[derive(Default)]
pub struct Spare {
    /// The oldest come first. With the live ones, they are no larger than `peak`.
    kept: VecDeque<Box<Array>>,
    /// The shapes of the last buffers.
    recent: VecDeque<i64>,
    /// The bytes of the large ones that are in use, and the most that have been.
    live: usize,
    peak: usize,
}

fn bytes(shape: &Shape) -> usize {
    shape.elements * shape.element_bytes
}

impl Spare {
    pub fn allocate(&mut self, shape: Rc<Shape>, zeroed: bool) -> Result<Box<Array>> {
        let size = bytes(&shape);
        if size >= LARGE {
            self.live += size;
            self.peak = self.peak.max(self.live);
            let fits = |old: &Array| {
                (old.shape.kind, old.shape.elements, old.shape.element_bytes)
                    == (shape.kind, shape.elements, shape.element_bytes)
            };
            if let Some(mut array) = self
                .kept
                .iter()
                .position(|old| fits(old))
                .and_then(|at| self.kept.remove(at))
            {
                array.reuse(shape, zeroed);
                return Ok(array);
            }
            while self.live + self.kept.iter().map(|old| bytes(&old.shape)).sum::<usize>()
                > self.peak
            {
                self.kept.pop_front();
            }
        }
        Array::allocate(shape, zeroed).map(Box::new)
    }

    /// A buffer whose shape comes for the first time may never come again, and is freed.
    pub fn keep(&mut self, buffer: Box<Array>) {
        let (id, size) = (buffer.shape.id, bytes(&buffer.shape));
        if size < LARGE {
            return;
        }
        if self.recent.contains(&id) {
            self.kept.push_back(buffer);
            if self.kept.len() > REMEMBERED {
                self.kept.pop_front();
            }
        } else {
            self.recent.truncate(REMEMBERED - 1);
            self.recent.push_front(id);
        }
        self.live = self.live.saturating_sub(size);
    }
}
