//! The tests on which parallel loops depend.

use std::ffi::{CStr, c_char};

use super::{Place, call, items};
use crate::rehearsal::Rehearsals;

fn step<T>(step: impl FnOnce(&mut Rehearsals) -> T) -> T {
    call(Place::Unknown, |runtime| Ok(step(&mut runtime.rehearsals)))
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_test_begin(test: i64, count: i64, key: *const i64) -> i64 {
    // SAFETY: the key has so many words.
    let key = unsafe { items(key, count) };
    step(|tests| tests.begin(test, key)).map_or(-1, i64::from)
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_test_array(address: usize, bytes: usize, grain: usize) {
    step(|tests| tests.watch(address, bytes, grain))
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_test_touch(address: usize, bytes: usize, touch: i64) {
    step(|tests| tests.touch(address, bytes, touch))
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_test_end(holds: i64) -> i64 {
    step(|tests| tests.end(holds != 0)).into()
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_warn(line: *const c_char) {
    // SAFETY: the text is NUL-terminated, and constant.
    let line = unsafe { CStr::from_ptr(line) };
    if step(|tests| tests.warnings.insert(line)) && super::ccopt_rank() == 0 {
        eprintln!("{}", line.to_string_lossy());
    }
}
