//! Keeps the inspections of each site, and makes a new one from what its inspector notes.
//!
//! All ranks must agree on whether to inspect. So the choice follows only the key and the history
//! of keys, which are alike on all of them, and never a rank's own elements.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::inspection::Inspection;
use super::number;
use crate::array::Shape;
use crate::fault::{Result, fault};

/// A site keeps so many inspections for values that have not come round again…
const FEW: usize = 4;
/// …and starts afresh when it has seen so many values.
const MOST_VALUES: usize = 1024;
/// So many notes are numbered before their table grows.
const BATCH: usize = 128;
/// The entry of a table for a guess that is out of bounds, or for no elements.
pub(super) const NOWHERE: i32 = i32::MIN;

/// The inspections of one site, by the values that they depend on.
#[derive(Default)]
struct Kept {
    inspections: FxHashMap<Box<[i64]>, Box<Inspection>>,
    seen: FxHashSet<Box<[i64]>>,
    /// Those that go when the next is made.
    passing: Option<Box<[i64]>>,
}

/// What an inspector has noted so far.
pub struct Notes {
    values: Box<[i64]>,
    pub(super) versions: Box<[i64]>,
    pub(super) shape: Rc<Shape>,
    /// The lower bound and the extent of each dimension.
    bounds: Vec<(i64, u64)>,
    /// For each reference, the low half of the number of each note's first element, or of -1.
    firsts: Vec<Vec<i32>>,
    /// The high halves, in an array that needs them.
    high_halves: Vec<Vec<i32>>,
    /// The most elements in a note.
    pub(super) longest: i64,
    /// A bit for each element. Pages that no note touches take no memory.
    marks: Vec<u64>,
}

#[derive(Default)]
pub struct Inspector {
    sites: FxHashMap<usize, Kept>,
    notes: Option<Notes>,
    pub inspections: u64,
}

impl Inspector {
    /// The inspection that was made for these values and versions, if it is kept.
    pub fn find(&mut self, site: usize, values: &[i64], versions: &[i64]) -> Option<&Inspection> {
        let found = self.sites.get(&site)?.inspections.get(values)?;
        (*found.versions == *versions).then_some(found)
    }

    pub fn begin(&mut self, shape: Rc<Shape>, references: usize, key: [&[i64]; 2]) {
        let bounds = (0..shape.mapping.rank()).map(|d| shape.mapping.bounds(d));
        let bounds: Vec<_> = bounds.map(|own| (own.lower, own.len())).collect();
        let elements: u64 = bounds.iter().map(|bounds| bounds.1).product();
        let is_huge = i32::try_from(elements).is_err();
        self.inspections += 1;
        self.notes = Some(Notes {
            values: key[0].into(),
            versions: key[1].into(),
            bounds,
            firsts: vec![Vec::new(); references],
            high_halves: vec![Vec::new(); if is_huge { references } else { 0 }],
            longest: 0,
            marks: vec![0; elements.div_ceil(64) as usize],
            shape,
        });
    }

    pub fn notes(&mut self) -> Result<&mut Notes> {
        Ok(self.notes.as_mut().ok_or("no inspection has begun")?)
    }

    /// Ends the inspection that has begun.
    pub fn end(
        &mut self,
        site: usize,
        make: impl FnOnce(Notes) -> Result<Inspection>,
    ) -> Result<&mut Inspection> {
        let mut notes = self.notes.take().ok_or("no inspection has begun")?;
        let (kept, values) = (
            self.sites.entry(site).or_default(),
            std::mem::take(&mut notes.values),
        );
        if kept.seen.len() >= MOST_VALUES {
            *kept = Kept::default();
        }
        kept.inspections.remove(&values);
        if let Some(passing) = kept.passing.take() {
            kept.inspections.remove(&passing);
        }
        if kept.seen.insert(values.clone()) && kept.seen.len() > FEW {
            kept.passing = Some(values.clone());
        }
        let entry = kept.inspections.entry(values);
        Ok(entry.or_insert(Box::new(make(notes)?)))
    }
}

impl Notes {
    pub fn rank(&self) -> usize {
        self.bounds.len()
    }

    /// Each note is a count of elements along the first dimension, and the indices of the first.
    /// A guess may be out of bounds.
    pub fn add(&mut self, reference: usize, notes: &[i64], is_guess: bool) -> Result<()> {
        let (lower, extent) = self.bounds[0];
        let mut firsts = [0; BATCH];
        for batch in notes.chunks(BATCH * (self.rank() + 1)) {
            let (batch, mut longest) = (batch.chunks_exact(self.rank() + 1), self.longest);
            let firsts = &mut firsts[..batch.len()];
            for (note, noted) in batch.zip(&mut *firsts) {
                let length = note[0] as u64;
                let mut first = note[1].wrapping_sub(lower) as u64;
                let mut is_inside = first < extent && length <= extent - first;
                if note.len() > 2 {
                    let column = self.column(&note[2..]);
                    is_inside &= column.is_some();
                    first = first.wrapping_add(column.unwrap_or(0) * extent);
                }
                longest = longest.max(note[0]);
                // Most notes lie in one word of the marks.
                if is_inside && (1..=64 - first % 64).contains(&length) {
                    self.marks[first as usize / 64] |= (u64::MAX >> (64 - length)) << (first % 64);
                    *noted = first as i64;
                } else {
                    *noted = self.mark_run(&note[1..], note[0], is_guess)?;
                }
            }
            self.longest = longest;
            self.firsts[reference].extend(firsts.iter().map(|&first| first as i32));
            if let Some(halves) = self.high_halves.get_mut(reference) {
                halves.extend(firsts.iter().map(|first| (first >> 32) as i32));
            }
        }
        Ok(())
    }

    /// The number of the column at these later indices, if they are in bounds.
    #[inline(never)]
    fn column(&self, at: &[i64]) -> Option<u64> {
        let mut dimensions = self.bounds[1..].iter().zip(at).rev();
        dimensions.try_fold(0, |column, (&(lower, extent), index)| {
            let position = index.wrapping_sub(lower) as u64;
            (position < extent).then(|| column * extent + position)
        })
    }

    /// Gives the number of the first element, or -1 if there is none.
    #[inline(never)]
    fn mark_run(&mut self, at: &[i64], count: i64, is_guess: bool) -> Result<i64> {
        let upper = self.shape.mapping.bounds(0).upper;
        let first = match number(&self.shape, at).filter(|_| count - 1 <= upper - at[0]) {
            _ if count < 1 => return Ok(-1),
            Some(first) => first,
            None if is_guess => return Ok(-1),
            None if number(&self.shape, at).is_none() => return Err(self.shape.outside(at)),
            None => return Err(self.shape.outside(&[&[upper + 1], &at[1..]].concat())),
        };
        let (mut next, end) = (first as usize, (first + count) as usize);
        while next < end {
            let bits = (end - next).min(64 - next % 64);
            self.marks[next / 64] |= (u64::MAX >> (64 - bits)) << (next % 64);
            next += bits;
        }
        Ok(first)
    }

    /// The distinct elements in increasing order, as the first and the count of each run.
    pub(super) fn runs(&self) -> Vec<(i64, i64)> {
        let mut runs = Vec::<(i64, i64)>::new();
        for (at, &word) in self.marks.iter().enumerate() {
            let mut rest = word;
            while rest != 0 {
                let start = rest.trailing_zeros();
                let (first, count) = (
                    at as i64 * 64 + start as i64,
                    (rest >> start).trailing_ones(),
                );
                match runs.last_mut() {
                    Some(last) if last.0 + last.1 == first => last.1 += i64::from(count),
                    _ => runs.push((first, count.into())),
                }
                rest &= u64::MAX.checked_shl(start + count).unwrap_or(0);
            }
        }
        runs
    }

    /// For each reference, the place of each note among the distinct elements.
    pub(super) fn tables(&mut self) -> Result<Vec<Vec<i32>>> {
        let (mut before, mut total) = (vec![0; self.marks.len()], 0i32);
        for (count, word) in before.iter_mut().zip(&self.marks) {
            if *word != 0 {
                *count = total;
                let Some(sum) = total.checked_add(word.count_ones() as i32) else {
                    fault!("a rank uses 2^31 or more elements through indirect subscripts");
                };
                total = sum;
            }
        }
        let place = |first: i64| match usize::try_from(first) {
            Ok(first) => match self.marks[first / 64] {
                u64::MAX => before[first / 64] + (first % 64) as i32,
                word => {
                    before[first / 64] + (word & !(u64::MAX << (first % 64))).count_ones() as i32
                }
            },
            Err(_) => NOWHERE,
        };
        for (reference, table) in self.firsts.iter_mut().enumerate() {
            let halves = self.high_halves.get(reference);
            for (at, entry) in table.iter_mut().enumerate() {
                *entry = place(halves.map_or(i64::from(*entry), |halves| {
                    i64::from(halves[at]) << 32 | i64::from(*entry as u32)
                }));
            }
        }
        Ok(std::mem::take(&mut self.firsts))
    }
}
