//! All access to MLIR, behind handles that are cheap to copy.
//!
//! Handles have no lifetimes. Two invariants make that sound: they are used only while their
//! module lives, and an erased op keeps its memory, so no handle dangles. Every `unsafe`
//! block in this module relies on both.

mod affine;
mod attribute;
mod builder;
mod context;
mod draft;
mod fortran;
pub(crate) mod key;
mod list;
pub(crate) mod llvm;
mod location;
mod op;
mod program;

mod text;
mod types;
mod value;
mod view;

#[allow(dead_code, non_upper_case_globals, clippy::all, reason = "generated")]
mod dialects {
    use super::key::{self, Codec, Declared, Key, keywords, numbered};
    use super::view::{Arity, Layout, Single, Typed, view};
    use super::{Attr, Code, Draft, Expressions, Op, Region, Use, Value};

    include!(concat!(env!("OUT_DIR"), "/views.rs"));
}

#[allow(dead_code, reason = "generated")]
mod shim {
    use mlir_sys::*;
    include!(concat!(env!("OUT_DIR"), "/shim.rs"));
}

pub(crate) use affine::{Affine, AffineList, Expressions};
pub(crate) use attribute::Attr;
pub(crate) use builder::{Builder, Compare};
pub(crate) use context::{Definition, opt_main};
pub(crate) use dialects::fir::FortranVariableFlagsEnum as Flag;
pub(crate) use dialects::*;
pub(crate) use draft::Draft;
pub(crate) use fortran::Extent;
pub(crate) use key::{Key, Keyword};
pub(crate) use list::List;
pub(crate) use location::{Diagnostic, Location, Result};
pub(crate) use op::{Block, Op, Region};
pub(crate) use program::outline_loops;
pub(crate) use shim::{ComplexRange, Form, FramePointer, Level, Lowering, Table, Trait};
pub(crate) use types::Type;
pub(crate) use value::{Use, Value};
pub(crate) use view::{Code, Dialect, Typed};

/// Calls MLIR's C API or the shim.
macro_rules! ffi {
    ($call:expr) => {{
        // SAFETY: the arguments are live handles, by the invariants of `ir`.
        unsafe { $call }
    }};
}
use ffi;

/// Declares a copyable wrapper of a C handle that is compared by identity.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident, $raw:ty) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub(crate) struct $name(pub(super) $raw);

        impl $name {
            #[allow(dead_code, reason = "some kinds of handle are never null")]
            pub(super) fn nullable(raw: $raw) -> Option<Self> {
                (!raw.ptr.is_null()).then_some(Self(raw))
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                std::ptr::eq(self.0.ptr, other.0.ptr)
            }
        }

        impl Eq for $name {}

        impl std::hash::Hash for $name {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.0.ptr.hash(state);
            }
        }
    };
}
use handle;

/// Implements `Display` and `Debug` with one of MLIR's printers.
macro_rules! printed_by {
    ($name:ident, $print:ident) => {
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(&super::printed(|sink, data| {
                    ffi!($print(self.0, sink, data))
                }))
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }
    };
}
use printed_by;

use mlir_sys::{MlirStringCallback, MlirStringRef};
use std::ffi::c_void;

fn string_ref(text: &str) -> MlirStringRef {
    bytes_ref(text.as_bytes())
}

fn bytes_ref(text: &[u8]) -> MlirStringRef {
    MlirStringRef {
        data: text.as_ptr().cast(),
        length: text.len(),
    }
}

/// The bytes of a string that the context owns.
fn bytes(text: MlirStringRef) -> &'static [u8] {
    if text.length == 0 {
        return &[];
    }
    ffi!(std::slice::from_raw_parts(text.data.cast(), text.length))
}

/// A name that the context owns.
fn name(text: MlirStringRef) -> &'static str {
    std::str::from_utf8(bytes(text)).unwrap_or_default()
}

fn printed(print: impl FnOnce(MlirStringCallback, *mut c_void)) -> String {
    String::from_utf8_lossy(&written(print)).into_owned()
}

/// Collects what one of MLIR's printers writes.
fn written(print: impl FnOnce(MlirStringCallback, *mut c_void)) -> Vec<u8> {
    unsafe extern "C" fn append(text: MlirStringRef, data: *mut c_void) {
        ffi!((*data.cast::<Vec<u8>>()).extend_from_slice(bytes(text)));
    }
    let mut text = Vec::<u8>::new();
    print(Some(append), (&raw mut text).cast());
    text
}
