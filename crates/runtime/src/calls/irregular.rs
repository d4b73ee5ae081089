//! Inspectors, executors and shared memory.

use crate::abi::uses::{BORROWS, FETCHES, FLAGGED, SNAPSHOT, STORES};
use std::ffi::{CStr, c_char};

use ccopt_mapping::{Mapping, Membership};

use super::communication::at_site;
use super::{Place, call, items, items_mut};
use crate::array::Array;
use crate::fault::{Result, fault};
use crate::irregular::{Inspection, Uses, Window, number};
use crate::operator::Operator;

/// The operator that three words name, unless they are null.
fn operator(words: Option<&[i64; 3]>) -> Result<Option<Operator>> {
    let new = |&[category, kind, op]: &[i64; 3]| Operator::new(category, kind, op);
    words.map(new).transpose()
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_touch(array: Option<&mut Array>) {
    array.into_iter().for_each(Array::touch);
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_version(array: Option<&Array>) -> i64 {
    array.map_or(-1, |array| array.version)
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_require(
    place: *const c_char,
    array: &Array,
    indices: *const i64,
) {
    // SAFETY: there is an index for each dimension.
    let indices = unsafe { items(indices, array.shape.mapping.rank() as i64) };
    call(Place::Text(place), |_| array.shape.first_owner(indices));
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_outside(
    place: *const c_char,
    name: *const c_char,
    limits: &[i64; 3],
) {
    // SAFETY: the name is a C string.
    let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
    let [index, lower, upper] = limits;
    call::<()>(Place::Text(place), |_| {
        fault!("the index {index} is outside the bounds ({lower}:{upper}) of '{name}'")
    });
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_inspect_begin(
    site: i64,
    array: &Array,
    references: i64,
    values: i64,
    versions: i64,
    key: *const i64,
) -> *const Inspection {
    // SAFETY: the key has so many words.
    let (values, versions) = unsafe { items(key, values + versions) }.split_at(values as usize);
    at_site(site, |runtime, site| {
        if let Some(found) = runtime.inspector.find(site, values, versions) {
            return Ok(std::ptr::from_ref(found));
        }
        (runtime.inspector).begin(array.shape.clone(), references as usize, [values, versions]);
        Ok(std::ptr::null())
    })
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_note(
    place: *const c_char,
    reference: i64,
    words: *const i64,
    count: i64,
    is_guess: i64,
) {
    call(Place::Text(place), |runtime| {
        let notes = runtime.inspector.notes()?;
        // SAFETY: each note has a count, and an index for each dimension.
        let words = unsafe { items(words, count * (notes.rank() as i64 + 1)) };
        notes.add(reference as usize, words, is_guess != 0)
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_inspect_end(
    site: i64,
    home: &Mapping,
    uses: i64,
    combines: Option<&[i64; 3]>,
) -> *mut Inspection {
    at_site(site, |runtime, site| {
        let rank = runtime.rank;
        let uses = Uses {
            fetches: uses & FETCHES != 0,
            stores: uses & STORES != 0,
            borrows: uses & (BORROWS | STORES) == BORROWS,
            flagged: uses & FLAGGED != 0,
            operator: operator(combines)?,
            contributes: home.membership(rank) == Membership::First,
        };
        let (post, transport) = (&mut runtime.post, &mut *runtime.transport);
        let deliver = |letters| post.deliver(transport, (rank, site), letters);
        let make = |notes| Inspection::new(rank, notes, uses, deliver);
        Ok(std::ptr::from_mut(runtime.inspector.end(site, make)?))
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_table(buffer: &Inspection, reference: i64) -> *const i32 {
    buffer.tables[reference as usize].as_ptr()
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_gather(site: i64, array: &mut Array, buffer: &mut Inspection) {
    if buffer.holds(array) {
        return buffer.follow(array);
    }
    at_site(site, |runtime, site| {
        runtime.connect(site, buffer.id(), || buffer.sends_of_gather(array))?;
        buffer.gather(&mut *runtime.transport, site, array)
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_scatter(site: i64, array: &mut Array, buffer: &mut Inspection) {
    at_site(site, |runtime, site| {
        runtime.connect(site, buffer.id(), || buffer.sends_of_scatter())?;
        buffer.scatter(&mut *runtime.transport, site, array)
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_share(
    array: &mut Array,
    block_bytes: i64,
    uses: i64,
    combines: Option<&[i64; 3]>,
) {
    call(Place::Unknown, |runtime| {
        if !(32..=512).contains(&block_bytes) {
            fault!("a block of shared memory has 32 to 512 bytes, not {block_bytes}");
        }
        let flags = [STORES, SNAPSHOT].map(|bit| uses & bit != 0);
        let operator = operator(combines)?;
        (runtime.post).share(runtime.rank, array, block_bytes as usize, flags, operator);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_shared_element(
    place: *const c_char,
    array: *mut Array,
    indices: *const i64,
    writes: i64,
    window: *mut i64,
) -> *mut u8 {
    // SAFETY: the array is live, and there is an index for each dimension. Answers read only its base.
    let (shape, blocks, indices) = unsafe {
        let shape = &*(*array).shape;
        let indices = items(indices, shape.mapping.rank() as i64);
        (shape, &mut (*array).blocks, indices)
    };
    let words = usize::from(!window.is_null()) * Window::words(indices.len());
    // SAFETY: a window has so many words.
    let window = Window::new(unsafe { items_mut(window, words as i64) });
    call(Place::Text(place), |runtime| {
        let number = number(shape, indices).ok_or_else(|| shape.outside(indices))?;
        let blocks = blocks.as_mut().ok_or("the array is not in shared memory")?;
        let (transport, element) = (&mut *runtime.transport, (number, indices));
        (runtime.post).element(transport, blocks, element, writes != 0, window)
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_attend() {
    call(Place::Unknown, |runtime| {
        runtime.transport.attend(&mut runtime.post);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_release(site: i64, home: &Mapping) {
    at_site(site, |runtime, site| {
        let (rank, transport) = (runtime.rank, &mut *runtime.transport);
        let contributes = home.membership(rank) == Membership::First;
        // SAFETY: the caller keeps the arrays until now.
        unsafe { runtime.post.release(transport, (rank, site), contributes) }
    })
}
