//! The functions of `include/ccopt.h`. Their safety conditions are what that header
//! asks of a caller, and one more: a rank calls them from one thread.

mod arithmetic;
mod check;
mod communication;
mod handles;
mod irregular;
mod loans;
mod rehearsal;
mod storage;

/// The table is checked against all of them. The last is in `ccopt_mpi.c`.
#[cfg(test)]
pub(crate) use {
    arithmetic::*, ccopt_start as ccopt_mpi_start, check::*, communication::*, handles::*,
    irregular::*, loans::*, rehearsal::*, storage::*,
};

use std::cell::UnsafeCell;
use std::ffi::{CStr, c_char};

use crate::fault::{self, Fault, Result, fault};
use crate::runtime::Runtime;
use crate::transport::Totals;
use crate::words::ScdWords;
use crate::{Program, mpi, sim};

struct Global(UnsafeCell<Option<Runtime>>);

// SAFETY: a rank calls the ABI from one thread.
unsafe impl Sync for Global {}

static RUNTIME: Global = Global(UnsafeCell::new(None));

/// Where a fault is reported.
#[derive(Clone, Copy)]
enum Place {
    Unknown,
    Text(*const c_char),
    Site(i64),
    Phase(i64),
}

/// Runs one call of the ABI. A fault ends the run.
#[inline]
fn call<T>(place: Place, body: impl FnOnce(&mut Runtime) -> Result<T>) -> T {
    // SAFETY: calls come from one thread, and none calls another.
    let Some(runtime) = (unsafe { &mut *RUNTIME.0.get() }) else {
        refuse("the runtime was called before ccopt_start".into());
    };
    body(runtime).unwrap_or_else(|cause| fail(runtime, place, cause))
}

#[cold]
fn fail(runtime: &Runtime, place: Place, cause: Fault) -> ! {
    let Program { sites, phases, .. } = runtime.program;
    let location = match place {
        Place::Text(text) if !text.is_null() => {
            // SAFETY: `where` is NUL-terminated.
            Some(unsafe { CStr::from_ptr(text) }.to_string_lossy())
        }
        Place::Site(site) => sites.get(site as usize).map(|s| s.location.as_str().into()),
        Place::Phase(at) => phases.get(at as usize).map(|p| p.location.as_str().into()),
        Place::Unknown | Place::Text(_) => None,
    };
    (runtime.transport).fail(&fault::message(location.as_deref(), cause))
}

/// Ends a program whose ranks have not started.
fn refuse(cause: Fault) -> ! {
    eprint!("{}", fault::message(None, cause));
    std::process::exit(1)
}

/// The caller's `count` items. The pointer may be null if there are none.
unsafe fn items<'a, T>(first: *const T, count: i64) -> &'a [T] {
    match count {
        ..=0 => &[],
        // SAFETY: the caller of the ABI vouches for them.
        _ => unsafe { std::slice::from_raw_parts(first, count as usize) },
    }
}

unsafe fn items_mut<'a, T>(first: *mut T, count: i64) -> &'a mut [T] {
    match count {
        ..=0 => &mut [],
        // SAFETY: the caller of the ABI vouches for them.
        _ => unsafe { std::slice::from_raw_parts_mut(first, count as usize) },
    }
}

unsafe fn scd<'a>(words: *const i64) -> ScdWords<'a> {
    // SAFETY: the first word of an SCD is its length.
    ScdWords(unsafe { items(words, *words) })
}

/// Reads a program description, and makes this rank's runtime.
unsafe fn start(
    description: *const u8,
    length: i64,
    make: impl FnOnce(Program) -> Result<Runtime>,
) {
    // SAFETY: the description is that long, and no other call is under way.
    let (description, runtime) = unsafe { (items(description, length), &mut *RUNTIME.0.get()) };
    if let Some(runtime) = runtime {
        fail(runtime, Place::Unknown, "the ranks started twice".into());
    }
    let program = serde_json::from_slice(description)
        .map_err(|cause| format!("the program description is malformed: {cause}").into());
    *runtime = Some(program.and_then(make).unwrap_or_else(|cause| refuse(cause)));
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_start(description: *const u8, length: i64) {
    let simulate = |program: Program| {
        let (ranks, nodes) = (program.ranks, program.network.nodes());
        if !(1..=nodes).contains(&ranks) {
            let network = program.network.name();
            fault!("{ranks} ranks do not fit {network}, which has {nodes} nodes");
        }
        let program = &*Box::leak(Box::new(program));
        let (rank, transport) = sim::start(program)?;
        Ok(Runtime::new(program, rank, Box::new(transport)))
    };
    // SAFETY: the description is that long.
    unsafe { start(description, length, simulate) }
}

/// What `ccopt_mpi_start` calls once MPI has started.
#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_start_over(
    library: &'static mpi::Library,
    rank: u32,
    ranks: u32,
    description: *const u8,
    length: i64,
) {
    let join = |program| {
        let (program, transport) = mpi::start(library, program, rank, ranks);
        Ok(Runtime::new(program, rank, Box::new(transport)))
    };
    // SAFETY: the description is that long.
    unsafe { start(description, length, join) }
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_finish() {
    if loans::is_alone() {
        return;
    }
    call(Place::Unknown, |runtime| {
        runtime.transport.finish(Totals {
            plans: runtime.derived_plans,
            inspections: runtime.inspector.inspections,
            seconds: &runtime.seconds,
        })
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_rank() -> i64 {
    call(Place::Unknown, |runtime| {
        Ok(if runtime.loans.is_local {
            0
        } else {
            runtime.rank.into()
        })
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_ranks() -> i64 {
    call(Place::Unknown, |runtime| Ok(runtime.program.ranks.into()))
}
