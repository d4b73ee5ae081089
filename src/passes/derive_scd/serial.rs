//! Mapped data outside parallel regions, where every rank runs the same statements.

use super::{Scd, Section};
use crate::analysis::calls::Callee;
use crate::analysis::dependence::takes_array;
use crate::analysis::mapping::{Mapping, mapping_of};
use crate::analysis::memory::{self, Memory};
use crate::analysis::poly::Poly;
use crate::ir::{Attr, Builder, Op, Result, Value};

/// Gives an element a copy on every rank, which is filled before each read and stored after each
/// write.
pub(super) fn element(memory: &Memory, ranks: i64, op: Op) -> Result<()> {
    let (array, indices) = (op.operand(0), &op.operands()[1..]);
    let uses = memory::terminal_uses(op.result()).into_iter();
    let accesses: Vec<_> = uses
        .flat_map(|(user, address)| {
            memory
                .accesses(user)
                .into_iter()
                .filter(move |a| a.address == address)
        })
        .collect();
    if let Some(access) = accesses
        .iter()
        .find(|&&a| memory::is_call(a.op) && takes_array(a))
    {
        let name = memory::name(array);
        return Err(access.op.error(format!(
            "'{name}' is mapped, so one of its elements cannot be passed as an array"
        )));
    }
    let layout = mapping_of(array).and_then(Mapping::of);
    if layout.is_some_and(|layout| layout.owners(&[]).is_everyone(ranks)) {
        return Ok(());
    }
    let copy = Builder::before(op).local(op.result().ty().element());
    for access in accesses {
        let sets_all = access.address == op.result() && !memory::is_call(access.op);
        if access.touch.reads || !sets_all {
            let mode = if is_only_printed(access.op) {
                "collect"
            } else {
                "broadcast"
            };
            let draft = Builder::before(access.op)
                .located(op.location())
                .op("comm.element");
            draft
                .attr("mode", Attr::string(mode))
                .operands(&[array, copy])
                .operands(indices)
                .build();
        }
        if access.touch.writes {
            if access.op.is_terminator() {
                return Err(op.error("the address of a mapped element cannot be kept"));
            }
            let draft = Builder::after(access.op)
                .located(op.location())
                .op("hpf.store");
            draft.operands(&[array, copy]).operands(indices).build();
        }
    }
    op.replace_with(&[copy]);
    Ok(())
}

/// Whether what an op reads goes nowhere but to rank 0's output.
fn is_only_printed(op: Op) -> bool {
    match op.name() {
        "fir.load" | "fir.convert" | "fir.extract_value" => {
            op.result().users().into_iter().all(is_only_printed)
        }
        _ => {
            op.callee()
                .is_some_and(|name| name.starts_with("_FortranAioOutput"))
                && Callee::of(op) == Some(Callee::ExternalIo)
        }
    }
}

pub(super) fn stream(op: Op) -> Result<()> {
    let (b, array): (_, Value) = (Builder::before(op), op.operand(0));
    let section = Section::of(op)?;
    let corner = section
        .layout
        .bounds
        .iter()
        .map(|range| range.lower.clone());
    let home = Section {
        subscripts: corner.collect(),
        ..section.clone()
    };
    let tracked: Vec<_> = section
        .subscripts
        .iter()
        .map(|s: &Poly| s.variables().first().copied())
        .collect();
    let scd = Scd {
        array,
        section: &section,
        home: &home,
        landing: "stream",
        tracked: &tracked,
    };
    let mode = op.text("mode").unwrap_or_default();
    let scd = scd.build(
        b,
        if mode == "read" { "fetch" } else { "store" },
        mode == "update",
    )?;
    let stream = b
        .op("comm.stream")
        .operands(&[scd, array])
        .regions(1)
        .build();
    op.body().move_to(stream.regions()[0]);
    op.erase();
    Ok(())
}
