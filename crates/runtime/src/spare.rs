//! Keeps the large buffers of loops that run again and again.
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
    /// The oldest come first. Together they are no larger than `peak`.
    kept: VecDeque<Box<Array>>,
    /// The shapes of the last buffers.
    recent: VecDeque<i64>,
    /// The bytes of the large buffers that are in use, and the most that have been since one was freed twice.
    live: usize,
    peak: usize,
}

fn bytes(shape: &Shape) -> usize {
    shape.elements * shape.element_bytes
}

impl Spare {
    pub fn buffer(&mut self, shape: Rc<Shape>) -> Result<Box<Array>> {
        let size = bytes(&shape);
        if size >= LARGE {
            self.live += size;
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
                array.reuse(shape);
                return Ok(array);
            }
        }
        Array::allocate(shape, false).map(Box::new)
    }

    /// A buffer whose shape comes for the first time may never come again, and is freed.
    pub fn keep(&mut self, buffer: Box<Array>) {
        let (id, size) = (buffer.shape.id, bytes(&buffer.shape));
        if size < LARGE {
            return;
        }
        if self.recent.contains(&id) {
            self.peak = self.peak.max(self.live);
            self.kept.push_back(buffer);
            while self.kept.iter().map(|old| bytes(&old.shape)).sum::<usize>() > self.peak {
                self.kept.pop_front();
            }
        } else {
            self.recent.truncate(REMEMBERED - 1);
            self.recent.push_front(id);
        }
        self.live = self.live.saturating_sub(size);
    }
}
