//! A bounded memo keyed by words, so that a time loop pays for a look-up only.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::fault::Result;

/// A cache starts afresh when it outgrows both of these.
const BUDGET_BYTES: usize = 2 << 20;
const LEAST_ENTRIES: usize = 64;

pub trait Footprint {
    /// Roughly the bytes that the value holds on the heap.
    fn footprint(&self) -> usize;
}

impl<T: Copy> Footprint for Vec<T> {
    fn footprint(&self) -> usize {
        size_of_val(&self[..])
    }
}

pub struct Cache<T> {
    entries: FxHashMap<Box<[i64]>, Rc<T>>,
    bytes: usize,
}

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self {
            entries: FxHashMap::default(),
            bytes: 0,
        }
    }
}

impl<T: Footprint> Cache<T> {
    pub fn get(&mut self, key: &[i64], derive: impl FnOnce() -> Result<T>) -> Result<Rc<T>> {
        if let Some(value) = self.entries.get(key) {
            return Ok(value.clone());
        }
        if self.bytes > BUDGET_BYTES && self.entries.len() >= LEAST_ENTRIES {
            *self = Self::default();
        }
        let value = Rc::new(derive()?);
        self.bytes += size_of_val(key) + size_of::<T>() + value.footprint();
        self.entries.insert(key.into(), value.clone());
        Ok(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn derives_once_and_stays_bounded() {
        let mut cache = Cache::default();
        for key in 0..10_000 {
            let first = cache.get(&[key], || Ok(vec![0u8; 1000])).unwrap();
            let again = cache.get(&[key], || Err("derived twice".into())).unwrap();
            assert!(Rc::ptr_eq(&first, &again));
            assert!(cache.entries.len() <= BUDGET_BYTES / 1000);
        }
    }
}
