//! The checking of INDEPENDENT loops.

use std::ffi::{CStr, c_char};

use super::{Place, call};
use crate::check::Checker;

fn step(step: impl FnOnce(&mut Checker)) {
    call(Place::Unknown, |runtime| {
        step(&mut runtime.checker);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_check_begin(place: *const c_char) {
    // SAFETY: the text is NUL-terminated, and constant.
    step(|checker| checker.begin(unsafe { CStr::from_ptr(place) }))
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_check_iteration(index: i64) {
    step(|checker| checker.iterate(index))
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_check_end() {
    step(Checker::end)
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_check(
    place: *const c_char,
    name: *const c_char,
    address: usize,
    parts: usize,
    step: usize,
    event: i64,
) {
    // SAFETY: both texts are NUL-terminated, and constant.
    let [line, name] = [place, name].map(|text| unsafe { CStr::from_ptr(text) });
    call(Place::Text(place), |runtime| {
        (0..parts).try_for_each(|part| {
            runtime
                .checker
                .note(line, name, address + part * step, event)
        })
    })
}
