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
/// The entry of a table for a guess that is out of bounds, or for no elements.
const NOWHERE: i32 = -1;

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
    /// For each reference, the number of the first element of each note, or -1.
    firsts: Vec<Vec<i64>>,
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
        let mapping = shape.mapping;
        let extents = (0..mapping.rank()).map(|d| mapping.bounds(d).len() as usize);
        self.inspections += 1;
        self.notes = Some(Notes {
            values: key[0].into(),
            versions: key[1].into(),
            firsts: vec![Vec::new(); references],
            marks: vec![0; extents.product::<usize>().div_ceil(64)],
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
        self.shape.mapping.rank()
    }

    /// Notes `count` elements along the first dimension. A guess may be out of bounds.
    #[inline]
    pub fn add(&mut self, reference: usize, at: &[i64], count: i64, is_guess: bool) -> Result<()> {
        let upper = self.shape.mapping.bounds(0).upper;
        let first = match number(&self.shape, at).filter(|_| count - 1 <= upper - at[0]) {
            _ if count < 1 => -1,
            Some(first) => first,
            None if is_guess => -1,
            None if number(&self.shape, at).is_none() => return Err(self.shape.outside(at)),
            None => return Err(self.shape.outside(&[&[upper + 1], &at[1..]].concat())),
        };
        self.firsts[reference].push(first);
        if first < 0 {
            return Ok(());
        }
        let (mut next, end) = (first as usize, (first + count) as usize);
        while next < end {
            let bits = (end - next).min(64 - next % 64);
            self.marks[next / 64] |= (u64::MAX >> (64 - bits)) << (next % 64);
            next += bits;
        }
        Ok(())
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
        let place = |&first: &i64| match usize::try_from(first) {
            Ok(first) => {
                let lower = self.marks[first / 64] & !(u64::MAX << (first % 64));
                before[first / 64] + lower.count_ones() as i32
            }
            Err(_) => NOWHERE,
        };
        let table = |firsts: Vec<i64>| firsts.iter().map(place).collect();
        Ok(self.firsts.drain(..).map(table).collect())
    }
}
