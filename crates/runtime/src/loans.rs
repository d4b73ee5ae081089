//! The variables that code which rank 0 runs alone may set, and the changes that it makes to them.
//!
//! Every rank lends the same variables in the same order, so a position names one on all ranks.

use std::slice;

use crate::fault::{Result, fault};

/// Unchanged bytes are skipped in blocks of this size.
const BLOCK: usize = 64;

/// The start of `CFI_cdesc_t` in flang's `ISO_Fortran_binding.h`. Its dimensions follow.
#[repr(C)]
pub struct Descriptor {
    base: *mut u8,
    element_bytes: usize,
    version: i32,
    rank: u8,
    other: [u8; 3],
}

#[derive(Clone, Copy)]
pub enum Loan {
    Bytes(*mut u8, usize),
    /// Whatever this descriptor of an allocatable variable holds at the time.
    Allocatable(*const Descriptor),
}

#[derive(Default)]
pub struct Loans {
    pub variables: Vec<Loan>,
    /// What pointers have allocated.
    pub targets: Vec<Loan>,
    /// How many calls deep rank 0 is in code that it runs alone.
    depth: usize,
    /// Whether this rank is in an HPF_LOCAL procedure, where it acts as rank 0.
    pub is_local: bool,
    before: Vec<u8>,
    /// For each run of changed bytes: its loan, its offset and its length as words, and then itself.
    pub changes: Vec<u8>,
}

impl Loan {
    /// The memory that a contiguous variable has now.
    ///
    /// # Safety
    /// The descriptor must be live.
    pub unsafe fn described(descriptor: *const Descriptor) -> Self {
        // SAFETY: each dimension is a lower bound, an extent and a stride.
        unsafe {
            let Descriptor {
                base,
                element_bytes,
                rank,
                ..
            } = *descriptor;
            let rank = if base.is_null() { 0 } else { rank.into() };
            let dimensions = slice::from_raw_parts(descriptor.add(1).cast::<[isize; 3]>(), rank);
            let extents = dimensions
                .iter()
                .map(|dimension| dimension[1].max(0) as usize);
            Self::Bytes(base, extents.product::<usize>() * element_bytes)
        }
    }

    pub fn start(self) -> *mut u8 {
        self.memory().as_mut_ptr()
    }

    fn memory<'a>(self) -> &'a mut [u8] {
        match self {
            Self::Bytes(first, _) if first.is_null() => &mut [],
            // SAFETY: the program reclaims a loan before its memory goes.
            Self::Bytes(first, bytes) => unsafe { slice::from_raw_parts_mut(first, bytes) },
            // SAFETY: the same holds for its descriptor.
            Self::Allocatable(descriptor) => unsafe { Self::described(descriptor) }.memory(),
        }
    }
}

impl Loans {
    pub fn is_alone(&self) -> bool {
        self.depth > 0 || self.is_local
    }

    fn all(&self) -> impl Iterator<Item = Loan> {
        self.variables.iter().chain(&self.targets).copied()
    }

    pub fn leave(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth == 1 && !self.is_local {
            let mut before = std::mem::take(&mut self.before);
            before.clear();
            before.try_reserve_exact(self.all().map(|loan| loan.memory().len()).sum())?;
            self.all()
                .for_each(|loan| before.extend_from_slice(loan.memory()));
            self.before = before;
        }
        Ok(())
    }

    /// Finds the changes since the matching [`Self::leave`], if that was the outermost.
    pub fn come_back(&mut self) -> Result<()> {
        self.depth = self
            .depth
            .checked_sub(1)
            .ok_or("rank 0 returns without having left")?;
        let mut changes = Vec::new();
        let mut before = &self.before[..];
        for (number, loan) in self.all().enumerate().filter(|_| !self.is_alone()) {
            let now = loan.memory();
            let Some(old) = before.split_off(..now.len()) else {
                fault!("foreign code has changed the allocation of a variable");
            };
            for run in differences(old, now) {
                changes.extend(
                    [number, run.start, run.len()]
                        .map(usize::to_ne_bytes)
                        .as_flattened(),
                );
                changes.extend_from_slice(&now[run]);
            }
        }
        self.changes = changes;
        Ok(())
    }

    /// Makes the changes that rank 0 found.
    pub fn follow(&mut self) -> Result<()> {
        let (loans, mut rest) = (Vec::from_iter(self.all()), &self.changes[..]);
        while let Some(head) = rest.split_off(..3 * size_of::<usize>()) {
            let [number, start, length] =
                [0, 1, 2].map(|at| usize::from_ne_bytes(head.as_chunks().0[at]));
            let own = loans
                .get(number)
                .and_then(|loan| loan.memory().get_mut(start..start + length));
            let Some((own, new)) = own.zip(rest.split_off(..length)) else {
                fault!("the ranks disagree on the variables that foreign code may set");
            };
            own.copy_from_slice(new);
        }
        Ok(())
    }
}

/// The stretches in which two lists of bytes differ. One holds no equal word, since that may be an
/// address, which is another on each rank.
fn differences(old: &[u8], new: &[u8]) -> Vec<std::ops::Range<usize>> {
    let mut runs: Vec<std::ops::Range<usize>> = Vec::new();
    let blocks = (0..)
        .step_by(BLOCK)
        .zip(old.chunks(BLOCK).zip(new.chunks(BLOCK)));
    for (block, (old, new)) in blocks.filter(|(_, (old, new))| old != new) {
        let words = (block..).step_by(8).zip(old.chunks(8).zip(new.chunks(8)));
        for (start, (word, _)) in words.filter(|(_, (old, new))| old != new) {
            match runs.last_mut() {
                Some(last) if last.end == start => last.end += word.len(),
                _ => runs.push(start..start + word.len()),
            }
        }
    }
    runs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_rank_gets_the_words_that_changed_and_keeps_the_rest() {
        let (mut own, mut other) = ([[1u8; 150], [2; 150]], [[1u8; 150], [9; 150]]);
        let lend = |variables: &mut [[u8; 150]; 2]| Loans {
            variables: variables
                .iter_mut()
                .map(|bytes| Loan::Bytes(bytes.as_mut_ptr(), 150))
                .collect(),
            ..Loans::default()
        };
        let (mut root, mut replica) = (lend(&mut own), lend(&mut other));
        root.leave().unwrap();
        root.variables[0].memory()[60..70].fill(5);
        root.variables[1].memory()[149] = 6;
        root.come_back().unwrap();
        replica.changes = root.changes;
        replica.follow().unwrap();
        assert_eq!(other[0], own[0]);
        assert_eq!(other[1][140..], [9, 9, 9, 9, 2, 2, 2, 2, 2, 6]);
    }
}
