//! Mappings, arrays and buffers: the calls that send nothing.

use crate::abi::membership;
use ccopt_mapping::Membership;
use std::ffi::c_char;

use ccopt_mapping::{Interval, Mapping, Runs, default_grid};

use super::{Place, call, items, items_mut, scd};
use crate::array::{self, Array, MAX_DIMENSIONS};
use crate::fault::{Result, fault};
use crate::part::Part;
use crate::{rim, words};

fn check_rank(rank: i64) -> Result<()> {
    if !(0..=MAX_DIMENSIONS as i64).contains(&rank) {
        fault!("an array has rank {rank}, and the limit is {MAX_DIMENSIONS}");
    }
    Ok(())
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_default_extent(axes: i64, axis: i64) -> i64 {
    call(Place::Unknown, |runtime| {
        check_rank(axes)?;
        match default_grid(runtime.program.ranks, axes as usize).get(axis as usize) {
            Some(&extent) => Ok(extent.into()),
            None => fault!("a grid of {axes} axes has no axis {axis}"),
        }
    })
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_distribute(
    place: *const c_char,
    rank: i64,
    words: *const i64,
) -> &'static Mapping {
    call(Place::Text(place), |runtime| {
        check_rank(rank)?;
        // SAFETY: there are five words for each dimension.
        runtime.distribute(unsafe { items(words, 5 * rank) })
    })
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_align(
    place: *const c_char,
    target: &'static Mapping,
    rank: i64,
    words: *const i64,
) -> &'static Mapping {
    call(Place::Text(place), |runtime| {
        check_rank(rank)?;
        // SAFETY: there are two words for each dimension, and three for each of the target's.
        let words = unsafe { items(words, 2 * rank + 3 * target.rank() as i64) };
        let (bounds, subscripts) = words.split_at(2 * rank as usize);
        runtime.align(target, bounds, subscripts)
    })
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_owned_runs(
    mapping: &Mapping,
    dimension: i64,
    lower: i64,
    upper: i64,
    stride: i64,
    offset: i64,
    out: *mut Runs,
) {
    let (rank, range) = (super::ccopt_rank() as u32, Interval::new(lower, upper));
    let runs = mapping.owned_runs(rank, dimension as usize, range, stride, offset);
    // SAFETY: `out` has room for the runs.
    unsafe { out.write(runs) }
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_owns_index(mapping: &Mapping, dimension: i64, index: i64) -> i64 {
    let rank = super::ccopt_rank() as u32;
    mapping.owns_index(rank, dimension as usize, index).into()
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_membership(mapping: &Mapping) -> i64 {
    match mapping.membership(super::ccopt_rank() as u32) {
        Membership::Outside => membership::OUTSIDE,
        Membership::Replica => membership::REPLICA,
        Membership::First => membership::FIRST,
    }
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_allocate(
    place: *const c_char,
    mapping: &'static Mapping,
    element_bytes: i64,
    halo: *const i64,
    zeroed: i64,
) -> Box<Array> {
    // SAFETY: there are two words for each dimension.
    let halo = unsafe { items(halo, 2 * mapping.rank() as i64) };
    call(Place::Text(place), |runtime| {
        let shape = runtime.part_shape(mapping, element_bytes.max(0) as usize, halo)?;
        runtime.spare.allocate(shape, zeroed != 0)
    })
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_try_allocate(
    place: *const c_char,
    mapping: &'static Mapping,
    element_bytes: i64,
    halo: *const i64,
    zeroed: i64,
) -> Box<Array> {
    let extents = (0..mapping.rank()).map(|dimension| mapping.bounds(dimension).len() as f64);
    let share = extents.product::<f64>() * element_bytes as f64 * f64::from(mapping.copies())
        / f64::from(mapping.processors());
    match array::allocate(share as usize, false).map(std::hint::black_box) {
        // SAFETY: the memory is from `malloc`, and the other conditions are the caller's.
        Ok(trial) => unsafe {
            libc::free(trial.cast());
            ccopt_allocate(place, mapping, element_bytes, halo, zeroed)
        },
        Err(_) => call(Place::Text(place), |runtime| {
            let nothing = runtime.distribute(&[1, 0, 0, 1, 1].repeat(mapping.rank()))?;
            let shape = runtime.part_shape(
                nothing,
                element_bytes.max(0) as usize,
                &vec![0; 2 * mapping.rank()],
            )?;
            Ok(Box::new(Array::at(std::ptr::null_mut(), shape)))
        }),
    }
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_bind(
    array: *mut Array,
    mapping: &'static Mapping,
    element_bytes: i64,
) -> *mut Array {
    // SAFETY: an array that is not null is live.
    match unsafe { array.as_ref() }.is_some_and(|array| !array.base.is_null()) {
        true => array,
        false => call(Place::Unknown, |runtime| {
            runtime.stand_in(mapping, element_bytes.max(0) as usize)
        }),
    }
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_inherit(
    array: Option<&Array>,
    rank: i64,
    bounds: *const i64,
) -> &'static Mapping {
    array.map(|array| array.shape.mapping).unwrap_or_else(|| {
        // SAFETY: there are two words for each dimension.
        let bounds = unsafe { items(bounds, 2 * rank) }.chunks(2);
        let collapsed: Vec<_> = bounds
            .flat_map(|ends| [ends[0], ends[1], 0, 1, 1])
            .collect();
        call(Place::Unknown, |runtime| runtime.distribute(&collapsed))
    })
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_view(
    mapping: &'static Mapping,
    element_bytes: i64,
    first: *mut u8,
    byte_strides: *const i64,
) -> Box<Array> {
    // SAFETY: there is a stride for each dimension.
    let strides = unsafe { items(byte_strides, mapping.rank() as i64) };
    call(Place::Unknown, |runtime| {
        let shape = runtime.view_shape(mapping, element_bytes.max(0) as usize, strides)?;
        Ok(Box::new(Array::at(first, shape)))
    })
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_buffer(words: *const i64) -> Box<Array> {
    call(Place::Unknown, |runtime| {
        // SAFETY: the words are an SCD.
        let shape = runtime.buffer_shape(unsafe { scd(words) })?;
        runtime.spare.allocate(shape, false)
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_free(array: Option<Box<Array>>) {
    if let Some(array) = array {
        super::handles::forget(&array);
        if array.shape.kind != array::Kind::View && !array.base.is_null() {
            call(Place::Unknown, |runtime| {
                runtime.spare.keep(array);
                Ok(())
            })
        }
    }
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_store_element(
    place: *const c_char,
    array: &Array,
    indices: *const i64,
    value: *const u8,
) {
    let shape = &array.shape;
    // SAFETY: there is an index for each dimension.
    let indices = unsafe { items(indices, shape.mapping.rank() as i64) };
    call(Place::Text(place), |runtime| {
        if shape.mapping.owns(runtime.rank, indices) {
            // SAFETY: this rank holds the element, and `value` is as long.
            unsafe { value.copy_to(array.element(indices), shape.element_bytes) };
            return Ok(());
        }
        shape.first_owner(indices).map(drop)
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_mapping_of(array: Option<&Array>) -> Option<&'static Mapping> {
    array.map(|array| array.shape.mapping)
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_move(
    from: &mut Array,
    to: &mut Array,
    ranges: *const i64,
    all: i64,
) {
    // SAFETY: there are two words for each dimension.
    let ranges = words::intervals(unsafe { items(ranges, 2 * from.shape.mapping.rank() as i64) });
    call(Place::Unknown, |runtime| {
        rim::swap_section(runtime.rank, from, to, &ranges, all != 0)
    })
}

/// This rank's part of the section that `words` give.
unsafe fn part(array: &Array, words: *const i64) -> Part {
    // SAFETY: the words are a section of the array.
    let (ranges, subscripts) = unsafe {
        let ranges = items(words.add(1), 2 * *words);
        let length = 3 * array.shape.mapping.rank() as i64;
        (ranges, items(words.add(1 + ranges.len()), length))
    };
    let (rank, ranges) = (super::ccopt_rank() as u32, words::intervals(ranges));
    Part::new(&array.shape, rank, &ranges, subscripts.as_chunks().0)
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_pack(
    place: *const c_char,
    array: &Array,
    section: *const i64,
    extents: *mut i64,
) -> *mut u8 {
    // SAFETY: there is an extent for each variable of the section, and the copy has room for all.
    unsafe {
        let (part, extents) = (part(array, section), items_mut(extents, *section));
        extents.copy_from_slice(&part.extents());
        let copy = call(Place::Text(place), |_| array::allocate(part.bytes(), false));
        part.visit(|own, packed, bytes| array.base.offset(own).copy_to(copy.add(packed), bytes));
        copy
    }
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_unpack(
    array: &Array,
    section: *const i64,
    copy: *mut u8,
    stores: i64,
) {
    // SAFETY: `ccopt_pack` made the copy, of the same section.
    unsafe {
        if stores != 0 {
            let store =
                |own, packed, bytes| array.base.offset(own).copy_from(copy.add(packed), bytes);
            part(array, section).visit(store);
        }
        libc::free(copy.cast());
    }
}
