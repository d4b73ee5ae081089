//! Arrays that a program finds through its descriptors, and what it asks about their mappings.

use crate::abi::question;
use crate::array::Array;
use ccopt_mapping::Mapping;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::ffi::c_void;

thread_local! {
    /// The array that each address stands for. flang's runtime frees addresses at any time, so this
    /// is no part of a rank's `Runtime`.
    static ATTACHED: RefCell<FxHashMap<i64, *mut Array>> = RefCell::default();
}

/// Forgets the address of an array that is about to be freed.
pub(super) fn forget(array: &Array) {
    if array.address != 0 {
        ATTACHED.with_borrow_mut(|all| all.remove(&array.address));
    }
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_attach(array: &mut Array, address: i64) {
    array.address = address;
    ATTACHED.with_borrow_mut(|all| all.insert(address, array));
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_attached(address: i64) -> *mut Array {
    let found = ATTACHED.with_borrow(|all| all.get(&address).copied());
    found.unwrap_or_default()
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_detach(address: i64) {
    // A Fortran program may free memory as it exits, after the table has gone.
    if let Ok(Some(array)) = ATTACHED.try_with(|all| all.borrow_mut().remove(&address)) {
        // SAFETY: `ccopt_allocate` made the array, and `ccopt_free` would have detached it.
        drop(unsafe { Box::from_raw(array) });
    }
}

/// `Allocator_t` in flang-rt's `runtime/allocator-registry.h`. The registry starts with the one
/// that is `malloc` and `free`, through which `Descriptor::Deallocate` frees an allocatable or a pointer.
#[repr(C)]
pub(crate) struct Allocator {
    allocate: *const c_void,
    free: unsafe extern "C" fn(*mut c_void),
}

unsafe extern "C" fn detach_and_free(address: *mut c_void) {
    ccopt_detach(address as i64);
    // SAFETY: flang's runtime would have made this call.
    unsafe { libc::free(address) }
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_watch_deallocations(registry: &mut Allocator) {
    registry.free = detach_and_free;
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_inquire(
    array: Option<&Array>,
    asked: i64,
    dimension: i64,
    otherwise: i64,
) -> i64 {
    let answer = || {
        let (mapping, dimension) = (array?.shape.mapping, dimension as usize);
        match asked {
            _ if dimension >= mapping.rank() => None,
            question::LOWER => Some(mapping.bounds(dimension).lower),
            question::UPPER => Some(mapping.bounds(dimension).upper),
            question::ORIGIN => Some(mapping.blocks(dimension)?.0),
            _ => Some(mapping.blocks(dimension)?.1),
        }
    };
    answer().unwrap_or(otherwise)
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_fits(array: Option<&Array>, mapping: &Mapping) -> i64 {
    // Mappings are interned.
    array
        .is_none_or(|array| std::ptr::eq(array.shape.mapping, mapping))
        .into()
}
