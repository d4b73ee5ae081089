//! Copies a section by swapping the storage of two arrays, and then mending the rim around it.

use ccopt_mapping::{Halo, Interval, Rank};

use crate::array::Array;
use crate::fault::{Result, fault};

/// What `ccopt_move` does.
pub fn swap_section(
    rank: Rank,
    from: &mut Array,
    to: &mut Array,
    section: &[Interval],
    copies_rim: bool,
) -> Result<()> {
    let (mapping, bytes) = (from.shape.mapping, from.shape.element_bytes);
    if *mapping != *to.shape.mapping || bytes != to.shape.element_bytes {
        fault!("a move needs two arrays with one mapping and element size");
    }
    std::mem::swap(from, to);
    std::mem::swap(&mut from.address, &mut to.address);
    let own = mapping.layout(rank, &vec![Halo::default(); section.len()]);
    // The slots that are left when the rim of the later dimensions is taken off.
    let mut slots: Vec<_> = own.iter().map(|layout| layout.held).collect();
    for (dimension, range) in section.iter().enumerate().rev() {
        if *range == mapping.bounds(dimension) {
            continue;
        } else if own[dimension].slots.block != 0 {
            fault!("a move takes all of a CYCLIC dimension");
        }
        let held = slots[dimension];
        let first = range
            .lower
            .clamp(held.lower, held.lower.max(held.upper + 1));
        let last = range.upper.min(held.upper).max(first - 1);
        for side in [(held.lower, first - 1), (last + 1, held.upper)] {
            slots[dimension] = Interval::new(side.0, side.1);
            // SAFETY: both arrays hold the slots that this rank owns, in storage of their own.
            columns(&slots, [from, to], |[from, to], bytes| unsafe {
                match copies_rim {
                    true => from.copy_from_nonoverlapping(to, bytes),
                    false => std::ptr::swap_nonoverlapping(from, to, bytes),
                }
            });
        }
        slots[dimension] = Interval::new(first, last);
    }
    Ok(())
}

/// Gives `visit` the addresses and the bytes of each run along the first dimension of a box of slots.
fn columns(slots: &[Interval], arrays: [&Array; 2], visit: impl Fn([*mut u8; 2], usize)) {
    let bytes = slots[0].len() as usize * arrays[0].shape.element_bytes;
    let count: u64 = slots[1..].iter().map(|range| range.len()).product();
    for column in (0..count).filter(|_| bytes > 0) {
        let address = |array: &Array| {
            let (mut rest, mut offset) = (column, 0);
            for (dimension, (range, memory)) in slots.iter().zip(&array.shape.in_bytes).enumerate()
            {
                let length = if dimension == 0 { 1 } else { range.len() };
                offset += (range.lower + (rest % length) as i64 - memory.origin) * memory.stride;
                rest /= length;
            }
            array.base.wrapping_offset(offset as isize)
        };
        visit(arrays.map(address), bytes);
    }
}

#[cfg(test)]
mod tests {
    use std::rc::Rc;

    use ccopt_mapping::Mapping;

    use super::*;
    use crate::array::{Kind, Shape};
    use crate::words::distributions;

    #[test]
    fn agrees_with_a_copy_of_each_element() {
        let dimensions = distributions(&[1, 7, 1, 0, 3, 0, 4, 1, 0, 2]).unwrap();
        let mapping = &*Box::leak(Box::new(Mapping::distribute(&dimensions, 7).unwrap()));
        let sections = [
            [(1, 7), (0, 4)],
            [(2, 6), (1, 3)],
            [(5, 7), (0, 0)],
            [(3, 2), (0, 4)],
        ];
        for (rank, section) in (0..7).flat_map(|rank| sections.map(|section| (rank, section))) {
            let all = (1..=7).flat_map(|i| (0..=4).map(move |j| [i, j]));
            let owned: Vec<_> = all.filter(|at| mapping.owns(rank, at)).collect();
            let value = |array: i64, at: &[i64; 2]| (100 * array + 10 * at[0] + at[1]) as u8;
            for copies_rim in [false, true] {
                let [mut from, mut to] = [0, 1].map(|below| {
                    let layouts = mapping.layout(rank, &[Halo { below, above: 1 }; 2]);
                    let shape = Shape::new(Kind::Part, mapping, 1, layouts).unwrap();
                    let array = Array::allocate(Rc::new(shape), true).unwrap();
                    for at in &owned {
                        // SAFETY: the rank holds the element.
                        unsafe { array.element(at).write(value(below, at)) };
                    }
                    array
                });
                let ranges = section.map(|(lower, upper)| Interval::new(lower, upper));
                swap_section(rank, &mut from, &mut to, &ranges, copies_rim).unwrap();
                for at in &owned {
                    let inside = (0..2).all(|d| (section[d].0..=section[d].1).contains(&at[d]));
                    // SAFETY: the rank holds the element.
                    let (source, target) = unsafe { (*from.element(at), *to.element(at)) };
                    assert_eq!(target, value(i64::from(!inside && !copies_rim), at));
                    assert!(inside || source == value(0, at));
                }
            }
        }
    }
}
