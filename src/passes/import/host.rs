//! Makes the arrays that the main program shares with its procedures static, so that a recursive
//! one can use them when they are mapped.
//!
//! flang keeps arrays of up to 32 bytes on the stack, and hands their addresses to internal
//! procedures. All others are static already.

use crate::analysis::symbol::MAIN;

use super::name_of;
use crate::analysis::memory;
use crate::ir::{Attr, Builder, Form, Op};
use crate::passes::build::rebuild;

pub(super) fn share_statically(functions: &[Op]) {
    let is_internal = |function: &&Op| function.text("fir.host_symbol") == Some(MAIN);
    let internal: Vec<_> = functions.iter().filter(is_internal).copied().collect();
    let Some(main) = functions.iter().find(|&&op| name_of(op) == MAIN) else {
        return;
    };
    for capture in main.find("fir.store") {
        let host = memory::root(capture.operand(0)).def_named("hlfir.declare");
        if let Some(host) = host.filter(|_| memory::is_capture(capture))
            && make_static(host, &internal).is_some()
        {
            // The procedures take the bounds from the descriptor on the list.
            let position = |address| memory::captured_at(address).map(|(_, position)| position);
            for load in internal.iter().flat_map(|op| op.find("fir.load")) {
                if position(load.operand(0)) == position(capture.operand(1)) {
                    load.replace_with(&[rebuild(Builder::before(load), capture.operand(0))]);
                }
            }
            capture.erase();
        }
    }
}

fn make_static(host: Op, internal: &[Op]) -> Option<()> {
    let alloca = host.operand(0).def_named("fir.alloca")?;
    let ty = alloca.attr("in_type")?.as_type()?;
    let name = host.text("uniq_name")?;
    let mut guests: Vec<_> = (internal.iter())
        .flat_map(|function| function.find("hlfir.declare"))
        .collect();
    guests.retain(|guest| guest.text("uniq_name") == Some(name));
    let types = |op: Op| op.results().into_iter().map(|result| result.ty());
    let is_array = ty.form() == Form::Sequence && alloca.operands().is_empty();
    (is_array && guests.iter().all(|&guest| types(guest).eq(types(host)))).then_some(())?;

    let global = (Builder::at_end(host.module().body(), host.location()).op("fir.global"))
        .attr("sym_name", Attr::string(name))
        .attr("symref", Attr::symbol(name))
        .attr("type", Attr::of_type(ty))
        .attr("linkName", Attr::string("internal"))
        .regions(1)
        .build();
    let b = Builder::at_end(global.regions()[0].add_block(&[]), host.location());
    let zero = b.op("fir.zero_bits").value(ty);
    b.op("fir.has_value").operands(&[zero]).build();
    let draft = Builder::before(alloca).op("fir.address_of");
    alloca.replace_with(&[draft
        .attr("symbol", Attr::symbol(name))
        .value(ty.reference())]);
    for guest in guests {
        let copy = rebuild(Builder::before(guest), host.result()).def()?;
        guest.replace_with(&copy.results());
    }
    Some(())
}
