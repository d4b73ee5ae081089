//! Makes the arrays that the main program shares with its procedures static, so that a recursive
//! one can use them when they are mapped.
//!
//! flang keeps arrays of up to 32 bytes on the stack, and hands their addresses to internal
//! procedures. All others are static already.

use crate::analysis::memory;
use crate::analysis::symbol::MAIN;
use crate::ir::{Builder, Form, Op, fir, hlfir};
use crate::passes::build::rebuild;

pub(super) fn share_statically(functions: &[Op]) {
    let is_internal = |function: &&Op| function.get(fir::HOST_SYMBOL) == Some(MAIN);
    let internal: Vec<_> = functions.iter().filter(is_internal).copied().collect();
    let Some(main) = functions.iter().find(|&&op| op.symbol_name() == Some(MAIN)) else {
        return;
    };
    for capture in main.all::<fir::Store>() {
        let host = memory::root(capture.value()).def_as::<hlfir::Declare>();
        if let Some(host) = host.filter(|_| memory::is_capture(*capture))
            && make_static(host, &internal).is_some()
        {
            // The procedures take the bounds from the descriptor on the list.
            let position = |address| memory::captured_at(address).map(|(_, position)| position);
            for load in internal.iter().flat_map(|op| op.all::<fir::Load>()) {
                if position(load.memref()) == position(capture.memref()) {
                    load.replace_with(&[rebuild(Builder::before(load), capture.value())]);
                }
            }
            capture.erase();
        }
    }
}

fn make_static(host: hlfir::Declare, internal: &[Op]) -> Option<()> {
    let alloca = host.memref().def_as::<fir::Alloca>()?;
    let ty = alloca.in_type();
    let name = host.variable_name()?;
    let mut guests: Vec<_> = (internal.iter())
        .flat_map(|function| function.all::<hlfir::Declare>())
        .collect();
    guests.retain(|guest| guest.variable_name() == Some(name));
    let types = |op: Op| op.results().into_iter().map(|result| result.ty());
    let is_array = ty.form() == Form::Sequence && alloca.operands().is_empty();
    (is_array && guests.iter().all(|&guest| types(*guest).eq(types(*host)))).then_some(())?;

    let global = (Builder::at_end(host.module().body(), host.location()).op::<fir::Global>())
        .sym_name(name)
        .symref(name)
        .type_(ty)
        .link_name("internal")
        .build();
    let b = Builder::at_end(global.region().add_block(&[]), host.location());
    let zero = b.zero(ty);
    b.op::<fir::HasValue>().resval(zero).build();
    alloca.replace_with(&[Builder::before(alloca).address_of(name, ty.reference())]);
    for guest in guests {
        let copy = rebuild(Builder::before(guest), host.result()).def()?;
        guest.replace_with(&copy.results());
    }
    Some(())
}
