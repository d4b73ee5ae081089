//! Code that rank 0 runs alone, and the variables that it may set.

use super::{Place, call, ccopt_finish, ccopt_rank};
use crate::fault::Result;
use crate::loans::{Descriptor, Loan, Loans};

fn with_loans<T>(step: impl FnOnce(&mut Loans) -> Result<T>) -> T {
    call(Place::Unknown, |runtime| step(&mut runtime.loans))
}

/// Whether the other ranks take no part in the calls that this one makes.
pub(super) fn is_alone() -> bool {
    with_loans(|loans| Ok(loans.is_alone()))
}

fn lend(loan: Loan) {
    with_loans(|loans| {
        loans.variables.push(loan);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_lend(first: *mut u8, bytes: i64) {
    lend(Loan::Bytes(first, bytes.max(0) as usize));
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_lend_allocatable(descriptor: *const Descriptor) {
    lend(Loan::Allocatable(descriptor));
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_reclaim(count: usize) {
    with_loans(|loans| {
        let kept = loans.variables.len().checked_sub(count);
        loans
            .variables
            .truncate(kept.ok_or("more is reclaimed than was lent")?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_lend_target(descriptor: *const Descriptor) {
    // SAFETY: the pointer has just been allocated.
    let target = unsafe { Loan::described(descriptor) };
    with_loans(|loans| {
        loans.targets.extend((!loans.is_alone()).then_some(target));
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_reclaim_target(descriptor: *const Descriptor) {
    // SAFETY: the pointer is about to be deallocated.
    let start = unsafe { Loan::described(descriptor) }.start();
    with_loans(|loans| {
        let position = loans.targets.iter().rposition(|loan| loan.start() == start);
        position.map(|position| loans.targets.remove(position));
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_leave() {
    with_loans(Loans::leave)
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_return() -> usize {
    with_loans(|loans| loans.come_back().map(|()| loans.changes.len()))
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_changes(bytes: usize) -> *mut u8 {
    with_loans(|loans| {
        loans.changes.resize(bytes, 0);
        Ok(loans.changes.as_mut_ptr())
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_follow() {
    with_loans(Loans::follow)
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_leave_to_root() {
    if ccopt_rank() != 0 {
        ccopt_finish();
        std::process::exit(0);
    }
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_enter_local() {
    crate::sim::swap_output();
    set_local(true);
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_leave_local() {
    set_local(false);
    crate::sim::swap_output();
}

/// What a rank has printed so far comes out first.
fn set_local(is_local: bool) {
    ccopt_records::flush_output();
    with_loans(|loans| {
        loans.is_local = is_local;
        Ok(())
    })
}
