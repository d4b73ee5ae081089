//! The procedures that run within a call on rank 0: a type's own READ and WRITE, and the procedures
//! that are passed to foreign code.
//!
//! The other ranks do not enter them, so they must not broadcast. Each gets a copy that
//! is marked [`ALONE`] and left as it is. The static variables that it sets count as outputs of the
//! call.

use super::outputs::Output;
use crate::analysis::calls::{ALONE, Callee, IO};
use crate::analysis::memory::{self, Memory};
use crate::ir::{Attr, Builder, Flag, Form, Op, Result, Value};
use indexmap::{IndexMap, IndexSet};

/// A procedure for defined I/O has at least the object, the unit, IOSTAT and IOMSG. The other
/// special bindings of a type, assignments and finalisers, have fewer arguments.
const LEAST_ARGUMENTS: usize = 4;

/// The `fir.address_of` ops by which flang's runtime finds defined I/O.
fn of_defined_io(module: Op) -> Vec<Op> {
    let entries = |kinds: &[&str]| -> Vec<_> {
        let is_table = |op: &Op| {
            let name = op.text("sym_name").unwrap_or_default();
            op.is("fir.global") && kinds.iter().any(|kind| name.contains(kind))
        };
        let tables = module.body().ops().into_iter().filter(is_table);
        let addresses = tables.flat_map(|table| table.find("fir.address_of"));
        addresses.collect()
    };
    let mut addresses = entries(&[".s.", ".nonTbpDefinedIoTable"]);
    addresses.retain(|&address| {
        procedure(address).is_some_and(|f| f.body().arguments().len() >= LEAST_ARGUMENTS)
    });
    // One that is type-bound is called through the type's table of bindings.
    let names: Vec<_> = addresses.iter().map(|op| op.text("symbol")).collect();
    if !names.is_empty() {
        let bindings = entries(&[".v."]).into_iter();
        addresses.extend(bindings.filter(|op| names.contains(&op.text("symbol"))));
    }
    addresses
}

/// The `fir.address_of` ops of the procedures that a call takes as arguments.
fn of_arguments(call: Op) -> Vec<Op> {
    let address = |argument: Value| {
        let wrapped = |op: &Op| match op.name() {
            "fir.convert" | "fir.emboxproc" | "fir.box_addr" => op.operand(0).def(),
            _ => None,
        };
        let last = std::iter::successors(argument.def(), wrapped).last();
        last.filter(|&op| op.is("fir.address_of") && procedure(op).is_some())
    };
    call.operands().into_iter().filter_map(address).collect()
}

/// The attribute by which a call or an address names a procedure.
fn naming(op: Op) -> &'static str {
    if op.is("fir.call") {
        "callee"
    } else {
        "symbol"
    }
}

/// The procedure of the program that a call or an address names.
fn procedure(op: Op) -> Option<Op> {
    let name = op.text(naming(op))?;
    let found = op.lookup(name)?;
    (found.is("func.func") && !found.blocks().is_empty()).then_some(found)
}

fn references(function: Op) -> Vec<Op> {
    [function.find("fir.call"), function.find("fir.address_of")].concat()
}

/// The procedures that `addresses` name, and all that those reach.
fn reached(addresses: &[Op]) -> IndexSet<Op> {
    let mut found: IndexSet<_> = addresses.iter().filter_map(|&op| procedure(op)).collect();
    let mut next = 0;
    while let Some(&function) = found.get_index(next) {
        found.extend(references(function).into_iter().filter_map(procedure));
        next += 1;
    }
    found
}

/// Points every callback at a procedure that does not communicate.
pub(super) fn isolate(module: Op) -> Result<()> {
    let mut addresses = of_defined_io(module);
    for call in module.find("fir.call") {
        let passed = of_arguments(call);
        if !passed.is_empty() && Callee::of(call) == Some(Callee::RootOnly) {
            addresses.extend(passed);
        }
    }
    let mut copies = IndexMap::new();
    for function in reached(&addresses) {
        let is_mapped = |op: &Op| op.name().starts_with("comm.") || op.is("hpf.parallel");
        if let Some(op) = function.walk().into_iter().find(is_mapped) {
            return Err(op.error(
                "defined I/O or foreign code runs this on rank 0 alone, so it cannot use a mapped array",
            ));
        }
        let name = format!("{}.alone", function.text("sym_name").unwrap_or_default());
        let copy = Builder::after(function).copy(function);
        copy.set_attr("sym_name", Attr::string(&name));
        copy.set_attr(ALONE, Attr::unit());
        copy.remove_attr("fir.bindc_name");
        copies.insert(function, (copy, name));
    }
    addresses.extend(copies.values().flat_map(|(copy, _)| references(*copy)));
    for op in addresses {
        if let Some((_, name)) = procedure(op).and_then(|function| copies.get(&function)) {
            op.set_attr(naming(op), Attr::symbol(name));
        }
    }
    Ok(())
}

/// The static variables that the callbacks of a call may set.
pub(super) fn outputs(call: Op) -> Result<Vec<Output>> {
    let addresses = match call.callee().and_then(|name| name.strip_prefix(IO)) {
        Some(step) if step.ends_with("DerivedType") || step.ends_with("Namelist") => {
            of_defined_io(call.module())
        }
        _ => of_arguments(call),
    };
    let (memory, mut set) = (Memory::default(), IndexMap::new());
    for op in reached(&addresses).into_iter().flat_map(Op::walk) {
        for access in memory.accesses(op).iter().filter(|a| a.touch.writes) {
            let (root, whole) = (memory::root(access.address), memory::origin(access.address));
            let is_variable = |name: &&str| op.lookup(name).is_some_and(|g| !g.has("constant"));
            let global = memory::global(root).filter(is_variable);
            let holds_address = whole.ty().element().holds_addresses()
                || whole.ty().loaded().is_some_and(|ty| ty.form() == Form::Box);
            if memory::declared_with(root, &[Flag::HostAssociated])
                || (global.is_some() && holds_address)
            {
                let name = memory::name(root);
                return Err(op.error(format!(
                    "defined I/O or foreign code runs this on rank 0 alone, and the other ranks \
                     cannot be given what it sets in '{name}'"
                )));
            }
            set.extend(global.map(|name| (name, Output::Global(name, whole.ty()))));
        }
    }
    Ok(set.into_values().collect())
}
