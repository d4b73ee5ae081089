//! `--presume-mappings`: compiles loops for the mapping that an array behind a handle is likely to have.
//!
//! A presumption is never trusted. The loops *borrow* the array: they get the array itself if it has
//! that mapping when they run, and otherwise a copy that has.

mod entries;
mod likely;
mod scopes;
mod templates;

use super::{mapped, transfers};
use crate::analysis::usage::Usage;
use crate::ir::{Builder, Compare, Op, Result, Type, hpf};
use crate::passes::{build, simplify};
use entries::Entries;
use likely::Sources;

pub(in crate::passes) fn run(module: Op) -> Result<()> {
    let (mut sources, mut entries) = (Sources::of(module), Entries::of(module));
    let mut pending = Vec::from_iter(mapped::functions(module).filter(|op| !op.has(hpf::ENTRY)));
    pending.extend(
        module
            .functions()
            .filter(|&op| !op.has(hpf::ENTRY) && !mapped::is_in(op)),
    );
    let mut callees = scopes::Callees::default();
    while let Some(function) = pending.pop() {
        pending.extend(entries.specialise_calls(function, &mut sources));
        if function.all::<hpf::Bind>().is_empty() && function.all::<hpf::Inherit>().is_empty() {
            continue;
        }
        let mut borrowed = Vec::from_iter(
            function
                .all::<hpf::Bind>()
                .filter(|op| op.has(hpf::EXCLUSIVE)),
        );
        borrowed.extend(scopes::open(function, &sources, &mut callees));
        templates::presume(function, &sources, &borrowed);
        let usage = Usage::default();
        borrowed.into_iter().for_each(|bind| borrow(&usage, bind));
        simplify::sweep(function);
    }
    entries.erase_originals();
    Ok(())
}

/// Adds the test of an array's mapping, and the copies for when it fails.
fn borrow(usage: &Usage, bind: hpf::Bind) {
    let (array, given) = (bind.result(), bind.handle());
    let (ends, users): (Vec<_>, Vec<_>) = array.users().partition(|op| op.is(hpf::Unbind));
    if users.is_empty() {
        return ends.into_iter().for_each(Op::erase);
    }
    let b = Builder::before(bind);
    let fits = b
        .op::<hpf::Fits>()
        .handle(given)
        .mapping(bind.mapping())
        .result(Type::integer(1));
    let (choice, same, other) = b.branch(fits, &[given.ty()]);
    same.give(&[given]);
    let copy = build::handle(other, build::allocate(other, bind.mapping(), array.ty()));
    transfers::copy(other, given, copy, array.ty());
    other.give(&[copy]);
    other.block().ops().for_each(Op::mark_unlikely);
    bind.handle_use().set(choice.result());

    let is_set = users
        .into_iter()
        .any(|op| op.is(hpf::Handle) || usage.touch(op, array).writes);
    for end in ends {
        let b = Builder::after(end);
        let b = b.when(b.compare(Compare::Ne, choice.result(), given));
        if is_set {
            transfers::copy(b, choice.result(), given, array.ty());
        }
        build::free(b, array);
        b.block().ops().for_each(Op::mark_unlikely);
    }
}
