//! Fine-grain shared memory, after Chandra and Larus, *HPF on Fine-Grain Distributed Shared Memory*.
//!
//! A *block* is a run of elements by their numbers. During a loop, a rank that misses a block asks
//! its owners, who answer with the values from before the loop. Writes stay in the writer's copy,
//! with a flag for each element, until the barrier. So ranks may write to one block at once.

use ccopt_mapping::Rank;
use rustc_hash::FxHashMap;

use super::inspection::store;
use super::locator::{Locator, Stretch};
use super::post::{Letters, Post, read_words, write_words};
use super::window::{Owned, Window};
use crate::array::Array;
use crate::fault::Result;
use crate::operator::Operator;
use crate::transport::{ANSWER_BYTES, Transport};

/// The blocks that are found without a search.
const RECENT: usize = 512;

/// The elements of an array from before the loop, for this rank's answers.
pub struct Source {
    array: *mut Array,
    /// A copy of the storage, if the loop writes to that in place.
    snapshot: Option<Vec<u8>>,
    locator: Locator,
    owned: Owned,
    rank: Rank,
    size: usize,
    /// A block has 2 to this power elements.
    shift: u32,
}

impl Source {
    fn stretches(&mut self, block: i64) -> Vec<Stretch> {
        let first = block << self.shift;
        let count = (self.locator.elements() - first).min(1 << self.shift);
        self.locator.split(first, count).collect()
    }

    fn base(&self) -> *mut u8 {
        // SAFETY: an array outlives its loop, and its storage does not move during it.
        (self.snapshot.as_ref()).map_or(unsafe { (*self.array).base }, |copy| {
            copy.as_ptr().cast_mut()
        })
    }

    /// The bytes of a stretch, if this rank owns it.
    fn own(&self, stretch: &Stretch) -> Option<&[u8]> {
        let base = self.base();
        let bytes = stretch.count as usize * self.size;
        // SAFETY: the storage holds the stretch at that offset.
        Some(unsafe { std::slice::from_raw_parts(base.offset(stretch.offset?), bytes) })
    }

    /// Fills `out` with this rank's part of a block, less its first `skipped` bytes.
    pub(super) fn read(&mut self, block: i64, mut skipped: usize, mut out: &mut [u8]) {
        let stretches = self.stretches(block);
        let parts = stretches.iter().filter(|part| part.owner == self.rank);
        for bytes in parts.filter_map(|part| self.own(part)) {
            let rest = bytes.get(skipped..).unwrap_or_default();
            skipped = skipped.saturating_sub(bytes.len());
            let count = rest.len().min(out.len());
            out[..count].copy_from_slice(&rest[..count]);
            out = &mut out[count..];
        }
    }
}

/// A rank's copy of a block.
struct Block {
    /// In words that are aligned for any type.
    values: Box<[u128]>,
    /// Empty unless the loop stores.
    written: Box<[u8]>,
}

impl Block {
    fn values(&mut self) -> &mut [u8] {
        let (first, bytes) = (self.values.as_mut_ptr(), size_of_val(&*self.values));
        // SAFETY: any bytes make a word.
        unsafe { std::slice::from_raw_parts_mut(first.cast(), bytes) }
    }
}

#[derive(Clone, Copy)]
struct Recent {
    block: i64,
    /// Whether the values are those of the array itself.
    is_own: bool,
    values: *mut u8,
    written: *mut u8,
}

const NONE: Recent = Recent {
    block: -1,
    is_own: false,
    values: std::ptr::null_mut(),
    written: std::ptr::null_mut(),
};

/// The blocks of one array on one rank. They are kept for later loops until the array changes.
pub struct Blocks {
    version: i64,
    shift: u32,
    /// The array's position among those of the loop.
    subject: usize,
    stores: bool,
    operator: Option<Operator>,
    recent: [Recent; RECENT],
    copies: FxHashMap<i64, Block>,
}

impl Post {
    /// Puts an array in shared memory until [`Self::release`].
    pub fn share(
        &mut self,
        rank: Rank,
        array: &mut Array,
        block_bytes: usize,
        [stores, snapshot]: [bool; 2],
        operator: Option<Operator>,
    ) {
        let size = array.shape.element_bytes;
        let shift = (block_bytes / size.max(1)).max(1).ilog2();
        let is_valid = |old: &Blocks| (old.version, old.shift) == (array.version, shift) && !stores;
        let kept = array.blocks.take().filter(|old| is_valid(old));
        array.blocks = Some(Box::new(Blocks {
            version: array.version,
            shift,
            subject: self.sources.len(),
            stores,
            operator,
            recent: [NONE; RECENT],
            copies: kept.map(|old| old.copies).unwrap_or_default(),
        }));
        self.sources.push(Source {
            snapshot: snapshot.then(|| array.bytes().0.to_vec()),
            locator: Locator::new(array.shape.clone(), rank),
            owned: Owned::new(array.shape.clone(), rank),
            array,
            rank,
            size,
            shift,
        });
    }

    /// The address of this rank's copy of an element, which stays until the barrier.
    #[inline]
    pub fn element(
        &mut self,
        transport: &mut dyn Transport,
        blocks: &mut Blocks,
        (number, indices): (i64, &[i64]),
        writes: bool,
        window: Option<Window>,
    ) -> Result<*mut u8> {
        let block = number >> blocks.shift;
        let line = block as usize % RECENT;
        if blocks.recent[line].block != block {
            blocks.recent[line] = self.find(transport, blocks, block)?;
        }
        let (recent, at) = (blocks.recent[line], number - (block << blocks.shift));
        if writes && blocks.stores {
            // SAFETY: a block that may be stored has a flag for each element.
            unsafe { recent.written.add(at as usize).write(1) };
        }
        let source = &self.sources[blocks.subject];
        let element = recent.values.wrapping_add(at as usize * source.size);
        match window {
            Some(window) if recent.is_own => source.owned.show(window, source.base(), indices),
            Some(window) => {
                let around = [at, (1 << blocks.shift) - at - 1];
                window.show_block(source.owned.shape(), element, indices, around);
            }
            None => {}
        }
        Ok(element)
    }

    fn find(&mut self, way: &mut dyn Transport, blocks: &mut Blocks, block: i64) -> Result<Recent> {
        if !blocks.copies.contains_key(&block) {
            let source = &mut self.sources[blocks.subject];
            let stretches = source.stretches(block);
            if let ([only], false) = (&stretches[..], blocks.stores)
                && let Some(own) = source.own(only)
            {
                let values = own.as_ptr().cast_mut();
                return Ok(Recent {
                    block,
                    is_own: true,
                    values,
                    ..NONE
                });
            }
            let (count, size) = (1 << blocks.shift, source.size);
            let mut copy = Block {
                values: vec![0; (count * size).div_ceil(size_of::<u128>())].into(),
                written: vec![0; count * usize::from(blocks.stores)].into(),
            };
            match &blocks.operator {
                Some(operator) => operator.set_identity(&mut copy.values()[..count * size]),
                None => self.fill(way, blocks.subject, block, &stretches, copy.values())?,
            }
            blocks.copies.insert(block, copy);
        }
        let copy = blocks.copies.get_mut(&block).expect("it was just made");
        Ok(Recent {
            block,
            is_own: false,
            values: copy.values.as_mut_ptr().cast(),
            written: copy.written.as_mut_ptr(),
        })
    }

    /// Gets the values of a block from its owners.
    fn fill(
        &mut self,
        transport: &mut dyn Transport,
        subject: usize,
        block: i64,
        stretches: &[Stretch],
        values: &mut [u8],
    ) -> Result<()> {
        let size = self.sources[subject].size;
        let mut answers = Letters::new();
        for stretch in stretches.iter().filter(|part| part.offset.is_none()) {
            let answer = answers.entry(stretch.owner).or_default();
            answer.resize(answer.len() + stretch.count as usize * size, 0);
        }
        for (&owner, answer) in &mut answers {
            for (at, part) in answer.chunks_mut(ANSWER_BYTES).enumerate() {
                let question = [subject as i64, block, (at * ANSWER_BYTES) as i64];
                transport.ask(owner, question, part, self)?;
            }
        }
        for stretch in stretches.iter().rev() {
            let start = (stretch.first - stretches[0].first) as usize * size;
            let part = &mut values[start..][..stretch.count as usize * size];
            match answers.get_mut(&stretch.owner) {
                Some(answer) => part.copy_from_slice(&answer.split_off(answer.len() - part.len())),
                None => part.copy_from_slice(self.sources[subject].own(stretch).unwrap_or(&[])),
            }
        }
        Ok(())
    }

    /// The barrier of a loop. Owners then take the writes, in the order of the writers' ranks.
    ///
    /// # Safety
    /// The shared arrays must be live, and nothing may borrow them.
    pub unsafe fn release(
        &mut self,
        transport: &mut dyn Transport,
        (rank, site): (Rank, usize),
        contributes: bool,
    ) -> Result<()> {
        let mut letters = Letters::new();
        for (subject, source) in self.sources.iter_mut().enumerate() {
            // SAFETY: the conditions are the caller's.
            let blocks = unsafe { &mut (*source.array).blocks };
            let Some(blocks) = blocks.as_mut().filter(|blocks| blocks.stores) else {
                continue;
            };
            let (replicas, size) = (source.locator.replicas(), source.size);
            for (block, mut copy) in blocks.copies.drain().filter(|_| contributes) {
                for stretch in source.stretches(block) {
                    let at = (stretch.first - (block << source.shift)) as usize;
                    let flags = copy.written[at..][..stretch.count as usize].to_vec();
                    for replica in replicas.iter().filter(|_| flags.contains(&1)) {
                        let letter = letters.entry(stretch.owner + replica).or_default();
                        write_words(letter, &[subject as i64, stretch.first, stretch.count]);
                        letter.extend(&copy.values()[at * size..][..flags.len() * size]);
                        letter.extend(&flags);
                    }
                }
            }
        }
        for letter in self.deliver(transport, (rank, site), letters)?.values() {
            let mut rest = &letter[..];
            while let Some([subject, first, count]) = read_words(&mut rest) {
                let source = &mut self.sources[subject as usize];
                let (values, flags);
                (values, rest) = rest.split_at(count as usize * source.size);
                (flags, rest) = rest.split_at(count as usize);
                let offset = source.locator.split(first, 1).find_map(|own| own.offset);
                // SAFETY: as above, and a writer sends a stretch to its owners.
                let (array, elements) = unsafe {
                    let first = (*source.array).base.offset(offset.unwrap_or_default());
                    let elements = std::slice::from_raw_parts_mut(first, values.len());
                    (&*source.array, elements)
                };
                let operator = array.blocks.as_ref().and_then(|own| own.operator.as_ref());
                store(operator, elements, values, flags);
            }
        }
        self.sources.clear();
        Ok(())
    }
}
