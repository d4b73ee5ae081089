//! The context: this thread's own, or that of `ccopt-opt`'s pass manager.

use super::{Diagnostic, Op, Result, ffi, name, shim, string_ref};
use mlir_sys::*;
use std::cell::Cell;
use std::ffi::{CString, OsString};
use std::os::unix::ffi::OsStringExt;
use std::sync::OnceLock;

thread_local! {
    static CURRENT: Cell<MlirContext> = const { Cell::new(MlirContext { ptr: std::ptr::null_mut() }) };
}

/// The context in which this thread builds types, attributes and ops.
pub(super) fn current() -> MlirContext {
    if CURRENT.get().ptr.is_null() {
        CURRENT.set(owned().to_raw());
    }
    CURRENT.get()
}

/// This thread's own context. It is never destroyed, so that names and types stay valid.
pub(super) fn owned() -> &'static melior::Context {
    thread_local! {
        static OWNED: &'static melior::Context = {
            let context = melior::Context::new();
            context.enable_multi_threading(false);
            ffi!(shim::ccoptLoadDialects(context.to_raw()));
            Box::leak(Box::new(context))
        };
    }
    OWNED.with(|context| *context)
}

/// A pass, as `Passes.td` defines it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Definition {
    pub name: &'static str,
    pub summary: &'static str,
    /// The name and the help of each.
    pub options: &'static [(&'static str, &'static str)],
}

/// Runs the pass of that name on a module, with its options as pairs of name and value.
pub(crate) type PassRunner = fn(&str, Op, &[(&str, &str)]) -> Result<()>;

static RUNNER: OnceLock<PassRunner> = OnceLock::new();

extern "C" fn run_pass(
    pass: MlirStringRef,
    module: MlirOperation,
    words: *const MlirStringRef,
    length: usize,
) -> bool {
    CURRENT.set(ffi!(mlirOperationGetContext(module)));
    Op::forget_symbols();
    let words = ffi!(std::slice::from_raw_parts(words, length));
    let options = Vec::from_iter(words.chunks(2).map(|pair| (name(pair[0]), name(pair[1]))));
    let run = RUNNER.get().expect("opt_main sets the runner");
    run(name(pass), Op(module), &options)
        .map_err(Diagnostic::emit)
        .is_ok()
}

extern "C" fn read_input(text: MlirStringRef) -> MlirStringRef {
    super::bytes_ref(super::text::readable(super::bytes(text)).leak())
}

/// mlir-opt's main, with our dialects and passes. Returns the exit status.
pub(crate) fn opt_main(
    arguments: impl Iterator<Item = OsString>,
    passes: impl Iterator<Item = Definition>,
    run: PassRunner,
) -> i32 {
    RUNNER.get_or_init(|| run);
    let describe = |pass: Definition| {
        let words = pass.options.iter().flat_map(|&(name, help)| [name, help]);
        shim::Pass {
            name: string_ref(pass.name),
            summary: string_ref(pass.summary),
            options: Vec::from_iter(words.map(string_ref)).leak().as_ptr(),
            length: 2 * pass.options.len(),
        }
    };
    let passes = Vec::from_iter(passes.map(describe)).leak();
    let arguments: Vec<_> = arguments
        .filter_map(|argument| CString::new(argument.into_vec()).ok())
        .collect();
    let mut pointers = Vec::from_iter(arguments.iter().map(|word| word.as_ptr().cast_mut()));
    pointers.push(std::ptr::null_mut());
    ffi!(shim::ccoptOptMain(
        arguments.len() as i32,
        pointers.as_mut_ptr(),
        passes.as_ptr(),
        passes.len(),
        Some(run_pass),
        Some(read_input)
    ))
}
