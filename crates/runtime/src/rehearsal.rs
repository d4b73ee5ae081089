//! Tests whether the work arrays of a loop are private to an iteration, and keeps the verdicts.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::abi::touch::{READS, SETS};

/// The verdicts are forgotten when there are so many.
const MOST_VERDICTS: usize = 1 << 12;

/// What the iteration has done to one grain of an array.
#[derive(Clone, Copy, PartialEq)]
enum Grain {
    Untouched,
    /// It has read what was there before.
    Exposed,
    Set,
}

#[derive(Default)]
pub struct Rehearsals {
    /// By the number of the test, followed by its key.
    verdicts: FxHashMap<Vec<i64>, bool>,
    pub warnings: FxHashSet<&'static std::ffi::CStr>,
    key: Vec<i64>,
    /// The address of each array of the test that is running, the logarithm of its grain, and its grains.
    arrays: Vec<(usize, u32, Vec<Grain>)>,
    has_conflict: bool,
}

impl Rehearsals {
    /// The verdict, if it is known.
    pub fn begin(&mut self, test: i64, key: &[i64]) -> Option<bool> {
        self.key.clear();
        self.key.push(test);
        self.key.extend(key);
        self.verdicts.get(&self.key).copied()
    }

    pub fn watch(&mut self, address: usize, bytes: usize, grain: usize) {
        let (bytes, shift) = (if address == 0 { 0 } else { bytes }, grain.trailing_zeros());
        self.arrays
            .push((address, shift, vec![Grain::Untouched; bytes >> shift]));
    }

    #[inline]
    pub fn touch(&mut self, address: usize, length: usize, touch: i64) {
        let found = self.arrays.iter_mut().find_map(|(start, shift, grains)| {
            let offset = address
                .checked_sub(*start)
                .filter(|offset| (offset | length).trailing_zeros() >= *shift)?;
            grains
                .get_mut(offset >> *shift..)?
                .get_mut(..length >> *shift)
        });
        let Some(grains) = found else {
            return self.has_conflict = true;
        };
        for grain in grains {
            match (touch, *grain) {
                (_, Grain::Set) => {}
                (READS, _) => *grain = Grain::Exposed,
                (SETS, Grain::Untouched) => *grain = Grain::Set,
                _ => self.has_conflict = true,
            }
        }
    }

    pub fn end(&mut self, holds: bool) -> bool {
        let verdict = !std::mem::take(&mut self.has_conflict) && holds;
        self.arrays.clear();
        if self.verdicts.len() >= MOST_VERDICTS {
            self.verdicts.clear();
        }
        self.verdicts.insert(self.key.clone(), verdict);
        verdict
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::abi::touch::UPDATES;

    fn passes(touches: &[(usize, i64)]) -> bool {
        let mut tests = Rehearsals::default();
        assert_eq!(tests.begin(7, &[3]), None);
        tests.watch(800, 24, 8);
        for &(element, touch) in touches {
            tests.touch(800 + 8 * element, 8, touch);
        }
        let verdict = tests.end(true);
        assert_eq!(tests.begin(7, &[3]), Some(verdict));
        assert_eq!(tests.begin(7, &[4]), None);
        verdict
    }

    #[test]
    fn an_element_must_be_set_before_it_is_read_or_else_never() {
        assert!(passes(&[(0, SETS), (0, READS), (0, UPDATES), (1, READS)]));
        assert!(!passes(&[(0, READS), (0, SETS)]));
        assert!(!passes(&[(0, SETS), (1, UPDATES)]));
        assert!(!passes(&[(3, SETS)]));
    }
}
